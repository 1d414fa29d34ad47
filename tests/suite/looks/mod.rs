//! Finding textures, and how a converted model looks.
#![cfg(feature = "images")]

mod boundary;
mod cases;
mod colors;
mod finding;
mod images;
mod materials;
mod metadata;
mod naming;
mod primitives;
mod safety;
mod tiffs;

use std::io::Cursor;

use image::{DynamicImage, ImageFormat, RgbaImage};
use objrush::{Format, Options, Source, Warning};
use serde_json::Value;

use crate::support::Folder;

const RED: [u8; 4] = [200, 40, 40, 255];
const BLUE: [u8; 4] = [40, 120, 200, 255];
/// A unit square that shows a whole texture.
const SQUARE: &str = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n";

fn encoded(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

/// 8 × 8 pixels, with one colour in each half.
fn halves(top: [u8; 4], bottom: [u8; 4]) -> RgbaImage {
    RgbaImage::from_fn(8, 8, |_, y| if y < 4 { top } else { bottom }.into())
}

fn png(top: [u8; 4], bottom: [u8; 4]) -> Vec<u8> {
    encoded(halves(top, bottom), ImageFormat::Png)
}

/// Writes the square as `m.obj` in the folder `within`, with one material that has these statements.
fn model(folder: &Folder, within: &str, statements: impl AsRef<[u8]>) -> std::path::PathBuf {
    folder.write(&format!("{within}m.mtl"), [b"newmtl a\n", statements.as_ref()].concat());
    folder.write(&format!("{within}m.obj"), format!("mtllib m.mtl\nusemtl a\n{SQUARE}"))
}

fn kinds(warnings: &[Warning]) -> Vec<&'static str> {
    warnings.iter().map(|warning| warning.kind().name()).collect()
}

fn says(warnings: &[Warning], words: &str) -> bool {
    warnings.iter().any(|warning| warning.message().contains(words))
}

fn index(value: &Value) -> usize {
    value.as_u64().unwrap() as usize
}

struct Glb {
    json: Value,
    /// The blanks after the JSON.
    padding: usize,
    data: Vec<u8>,
    warnings: Vec<Warning>,
}

impl Glb {
    fn of<'a>(options: &Options, source: impl Into<Source<'a>>) -> Self {
        let mut bytes = Vec::new();
        let warnings = options.convert_to(source, &mut bytes, Format::Glb).unwrap().warnings().to_vec();
        Self { warnings, ..Self::parse(&bytes) }
    }

    fn parse(bytes: &[u8]) -> Self {
        let word = |at: usize| u32::from_le_bytes(bytes[at..at + 4].try_into().unwrap()) as usize;
        assert_eq!(word(8), bytes.len());
        let text = &bytes[20..20 + word(12)];
        let data = bytes.get(28 + text.len()..).unwrap_or_default().to_vec();
        let padding = text.len() - text.trim_ascii_end().len();
        Self { json: serde_json::from_slice(text).unwrap(), padding, data, warnings: Vec::new() }
    }

    /// Of the square with these statements, and these files in memory.
    fn square(statements: &str, files: &[(&str, Vec<u8>)]) -> Self {
        let options = Options::new().asset("m.mtl", format!("newmtl a\n{statements}"));
        let options = files.iter().fold(options, |options, (name, bytes)| options.asset(*name, bytes));
        Self::of(&options, Source::bytes(&format!("mtllib m.mtl\nusemtl a\n{SQUARE}")))
    }

    fn view(&self, owner: &Value) -> &[u8] {
        let view = &self.json["bufferViews"][index(&owner["bufferView"])];
        &self.data[index(&view["byteOffset"])..][..index(&view["byteLength"])]
    }

    fn primitives(&self) -> Vec<&Value> {
        self.json["meshes"].as_array().unwrap().iter().flat_map(|mesh| mesh["primitives"].as_array().unwrap()).collect()
    }

    /// Of the first primitive.
    fn attribute(&self, name: &str) -> Vec<f32> {
        bytemuck::pod_collect_to_vec(
            self.view(&self.json["accessors"][index(&self.primitives()[0]["attributes"][name])]),
        )
    }

    fn material(&self) -> &Value {
        &self.json["materials"][0]
    }

    fn finish(&self) -> &Value {
        &self.material()["pbrMetallicRoughness"]
    }

    fn image_file(&self, reference: &Value) -> Option<&[u8]> {
        let texture = &self.json["textures"][reference["index"].as_u64()? as usize];
        Some(self.view(&self.json["images"][index(&texture["source"])]))
    }

    /// The top left and bottom right pixels of a texture.
    fn corners(&self, reference: &Value) -> Option<[[u8; 4]; 2]> {
        let image = image::load_from_memory(self.image_file(reference)?).unwrap().into_rgba8();
        Some([image[(0, 0)].0, image[(image.width() - 1, image.height() - 1)].0])
    }

    fn base(&self) -> Option<[[u8; 4]; 2]> {
        self.corners(&self.finish()["baseColorTexture"])
    }
}

#[cfg(feature = "zip")]
fn zipped(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, contents) in entries {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        std::io::Write::write_all(&mut archive, contents).unwrap();
    }
    archive.finish().unwrap().into_inner()
}
