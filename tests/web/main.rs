//! Tests of atlases, small models and 3D Tiles. What is written is read back with the glTF reader.
#![cfg(all(feature = "web", feature = "gltf", feature = "zip"))]

mod compression;
mod crops;
mod georeference;
mod scan;
mod small_models;
mod tiles;

use std::path::Path;

use image::RgbaImage;
use objrush::{Format, Label, Mesh, Options, Source};
use serde_json::Value;

type Point = [f64; 3];

fn write(folder: &Path, name: &str, contents: impl AsRef<[u8]>) -> std::path::PathBuf {
    let path = folder.join(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(&path, contents).unwrap();
    path
}

fn glb(options: &Options, mesh: &Mesh) -> Vec<u8> {
    let mut bytes = Vec::new();
    options.write(mesh, &mut bytes, Format::Glb).unwrap();
    bytes
}

fn read(bytes: &[u8]) -> Mesh {
    objrush::load(Source::bytes(bytes)).unwrap()
}

fn json_of(glb: &[u8]) -> Value {
    let length = u32::from_le_bytes(glb[12..16].try_into().unwrap()) as usize;
    serde_json::from_slice(&glb[20..20 + length]).unwrap()
}

/// The positions with the origin added.
fn true_positions(mesh: &Mesh) -> Vec<Point> {
    let origin = mesh.origin().unwrap_or_default();
    let positions = (0..).map_while(|index| mesh.positions().get(index));
    positions.map(|own| [0, 1, 2].map(|axis| own[axis] + origin[axis])).collect()
}

/// The image of each material's map of this keyword.
fn images(mesh: &Mesh, keyword: &str) -> Vec<Option<RgbaImage>> {
    let image = |material| {
        let file = mesh.read_texture(material, objrush::Material::map(material, keyword)?).unwrap().unwrap();
        Some(image::load_from_memory(&file).unwrap().into_rgba8())
    };
    mesh.materials().iter().map(image).collect()
}

/// The position and the nearest texel at the centre and near each corner of every textured triangle.
fn shown(mesh: &Mesh, keyword: &str) -> Vec<(Point, [u8; 4])> {
    let mesh = mesh.triangulated().unwrap();
    let (images, positions, faces) = (images(&mesh, keyword), true_positions(&mesh), mesh.faces());
    let mut samples = Vec::new();
    for run in faces.runs(Label::Material) {
        let Some(image) = run.name.and_then(|material| images[material].as_ref()) else { continue };
        for face in run.elements {
            for weights in [[1.0 / 3.0; 3], [0.98, 0.01, 0.01], [0.01, 0.98, 0.01], [0.01, 0.01, 0.98]] {
                let blend =
                    |value: &dyn Fn(usize) -> f64| (0..3).map(|own| weights[own] * value(3 * face + own)).sum::<f64>();
                let point =
                    [0, 1, 2].map(|axis| blend(&|corner| positions[faces.position_indices()[corner] as usize][axis]));
                let [u, v] = [0, 1].map(|axis| {
                    blend(&|corner| mesh.texcoords()[faces.texcoord_indices()[corner] as usize][axis].into())
                });
                let texel = |place: f64, side: u32| ((place.rem_euclid(1.0) * f64::from(side)) as u32).min(side - 1);
                samples.push((point, image[(texel(u, image.width()), texel(1.0 - v, image.height()))].0));
            }
        }
    }
    samples
}
