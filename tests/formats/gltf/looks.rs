//! Materials, images and vertex colours, and that they reach every output.

use std::fs;
use std::io::Cursor;

use objrush::Material;

use super::*;

const RED: [u8; 4] = [255, 0, 0, 255];
const GREEN: [u8; 4] = [0, 255, 0, 255];

fn png(color: [u8; 4]) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    image::RgbaImage::from_pixel(4, 4, color.into()).write_to(&mut file, image::ImageFormat::Png).unwrap();
    file.into_inner()
}

/// A triangle with a material whose base colour is an image inside the file.
fn textured(color: [u8; 4]) -> Model {
    let mut model = Model::of(&CORNERS);
    model.attribute("TEXCOORD_0", &[[0f32, 0.0], [1.0, 0.0], [0.0, 1.0]], F32);
    let view = model.view(&png(color));
    model.add("images", json!({"bufferView": view, "mimeType": "image/png"}));
    model.add("textures", json!({"source": 0}));
    model.add("materials", json!({"name": "paint", "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}));
    model.primitive()["material"] = 0.into();
    model
}

/// The first pixel of each material's texture.
fn shown(mesh: &Mesh) -> Vec<[u8; 4]> {
    let first_pixel = |material: &Material| {
        let file = mesh.read_texture(material, material.map("map_Kd").unwrap()).unwrap().unwrap();
        image::load_from_memory(&file).unwrap().to_rgba8().get_pixel(0, 0).0
    };
    mesh.materials().iter().map(first_pixel).collect()
}

/// The materials of a GLB, as JSON.
fn materials_of(glb: &[u8]) -> Value {
    let length = u32::from_le_bytes(glb[12..16].try_into().unwrap()) as usize;
    serde_json::from_slice::<Value>(&glb[20..][..length]).unwrap()["materials"].take()
}

#[test]
fn an_image_inside_the_model_reaches_every_output() {
    let folder = tempfile::tempdir().unwrap();
    let input = folder.path().join("a.glb");
    fs::write(&input, textured(RED).glb()).unwrap();
    // A file that happens to have the image's name is neither used nor replaced.
    fs::write(folder.path().join("image0.png"), png(GREEN)).unwrap();
    assert_eq!(shown(&objrush::load(&input).unwrap()), [RED]);
    for format in [Format::Glb, Format::Gltf, Format::Obj, Format::Ply, Format::Dump] {
        let output = folder.path().join(format!("out.{}", format.extension()));
        Options::new().convert(&input, &output, format).unwrap();
        assert_eq!(shown(&objrush::load(&output).unwrap()), [RED], "{format}");
    }
    assert_eq!(fs::read(folder.path().join("image0.png")).unwrap(), png(GREEN));

    let mut baked = Vec::new();
    Options::new().bake_colors(true).convert_to(&input, &mut baked, Format::Ply).unwrap();
    assert_eq!(objrush::load(Source::bytes(&baked)).unwrap().colors(), [[1.0, 0.0, 0.0]; 3]);
    for is_hit in [false, true] {
        let cached = Options::new().load_cached(&input, folder.path().join("a.cache")).unwrap();
        assert_eq!((cached.is_hit, shown(&cached.mesh)), (is_hit, vec![RED]));
    }
    #[cfg(feature = "preview")]
    {
        let mut picture = Vec::new();
        Options::new().preview_to(&input, &mut picture, &objrush::Preview::new().size(32, 32)).unwrap();
        let pixels = image::load_from_memory(&picture).unwrap().to_rgb8();
        assert!(pixels.pixels().any(|pixel| pixel[0] > 100 && pixel[1] < 30));
    }
}

#[test]
fn merged_models_keep_their_own_images() {
    let folder = tempfile::tempdir().unwrap();
    let inputs = [("a.glb", RED), ("b.glb", GREEN)].map(|(name, color)| {
        fs::write(folder.path().join(name), textured(color).glb()).unwrap();
        folder.path().join(name)
    });
    for (name, format) in [("both.glb", Format::Glb), ("both.obj", Format::Obj)] {
        Options::new().merge(&inputs, folder.path().join(name), format).unwrap();
        assert_eq!(shown(&objrush::load(folder.path().join(name)).unwrap()), [RED, GREEN]);
    }
}

#[test]
fn an_image_may_be_a_data_uri_a_file_or_an_extensions() {
    let mut model = textured(RED);
    model.json["images"][0] = json!({"uri": data_uri(&png(GREEN)), "name": "../<UDIM> wall.jpg"});
    let mesh = model.load();
    assert_eq!(shown(&mesh), [GREEN]);
    assert_eq!(mesh.materials()[0].map("map_Kd").unwrap().path(), b"_UDIM__wall.png");

    model.json["images"][0] = json!({"uri": "maps/old%20wall.png"});
    model.json["textures"][0] = json!({"extensions": {"EXT_texture_webp": {"source": 0}}});
    assert_eq!(shown(&load_with(&Options::new().asset("maps/old wall.png", png(RED)), &model.glb()).unwrap()), [RED]);
    #[cfg(feature = "zip")]
    {
        let archive = zipped(&[("a.glb", &model.glb()), ("maps/old wall.png", &png(GREEN))]);
        assert_eq!(shown(&objrush::load(Source::bytes(&archive)).unwrap()), [GREEN]);
    }
    model.json["images"][0] = json!({"uri": "data:image/png;base64,???"});
    assert_says(said(&model.load()), "missing-texture: left out `textures[0]`: the data URI of `images[0]`");
}

#[test]
fn the_first_textures_transform_is_applied_and_the_others_are_relative_to_it() {
    let mut model = textured(RED);
    let used = |transform: Value| json!({"index": 0, "extensions": {"KHR_texture_transform": transform}});
    let quarter = std::f64::consts::FRAC_PI_2;
    model.attribute("TEXCOORD_1", &[[0u16, 0], [100, 0], [0, 100]], U16);
    model.json["materials"][0] = json!({
        "pbrMetallicRoughness": {
            "baseColorTexture": used(json!({"texCoord": 1, "scale": [0.01, 0.02], "rotation": quarter, "offset": [0.5, 0]})),
        },
        "emissiveFactor": [1, 1, 1],
        "emissiveTexture": used(json!({"texCoord": 1, "scale": [0.02, 0.04], "rotation": quarter})),
        "normalTexture": {"index": 0},
    });
    let mesh = model.load();
    assert_near(mesh.texcoords(), &[[0.5, 1.0], [0.5, 2.0], [2.5, 1.0]], 1e-6);
    let glow = mesh.materials()[0].map("map_Ke").unwrap();
    let option = |name: &str| [0, 1].map(|axis| glow.option(name).unwrap()[axis].parse::<f64>().unwrap());
    assert_near(&[option("-s"), option("-o")], &[[2.0, 2.0], [-1.0, -1.0]], 1e-6);
    assert!(mesh.materials()[0].map("norm").is_none());
    assert_says(said(&mesh), "differ from their material's first");
}

#[test]
fn vertex_colours_become_srgb_and_take_the_materials_factor() {
    let mut model = Model::of(&CORNERS);
    model.attribute("COLOR_0", &[[0u8, 55, 255, 51]; 3], U8)["normalized"] = true.into();
    let mesh = model.load();
    assert_near(mesh.colors(), &[[0.0, 0.5016, 1.0]; 3], 1e-3);
    assert!(mesh.alphas().is_empty());
    model.add("materials", json!({"alphaMode": "BLEND", "pbrMetallicRoughness": {"baseColorFactor": [1, 1, 0.5, 1]}}));
    model.primitive()["material"] = 0.into();
    let mesh = model.load();
    assert_near(mesh.colors(), &[[0.0, 0.5016, 0.7354]; 3], 1e-3);
    assert_eq!(mesh.alphas(), [0.2; 3]);
}

#[test]
fn a_coloured_cloud_reads_back() {
    let text = "v 0 0 0 0.2 0.4 0.6\nv 1 2 3 1 0 0.5\n";
    let cloud = objrush::load(Source::bytes(text)).unwrap();
    let mesh = load_with(&Options::new(), &written(&cloud, Format::Glb)).unwrap();
    assert_eq!((positions(&mesh), mesh.points().len()), (positions(&cloud), 0));
    assert_near(mesh.colors(), &[[0.2, 0.4, 0.6], [1.0, 0.0, 0.5]], 1e-3);
}

#[test]
fn materials_of_one_name_stay_apart_unless_they_are_alike() {
    let mut model = Model::of(&CORNERS);
    let paint = json!({"name": "paint"});
    model.json["materials"] = json!([paint, {"name": "paint", "doubleSided": true}, paint, {}]);
    let primitives = (0..5).map(|material| json!({"attributes": {"POSITION": 0}, "material": material}));
    model.json["meshes"][0]["primitives"] = primitives.collect();
    let mesh = model.load();
    assert_eq!(labels(&mesh, Label::Material), ["paint", "paint.1", "paint", "material3", ""]);
    assert_says(said(&mesh), "undefined-material: `materials[4]` does not exist");
    let bare = load_with(&Options::new().load_materials(false), &textured(RED).glb()).unwrap();
    assert_eq!(bare.materials(), [Material::new("paint")]);
}

#[test]
fn our_own_materials_read_back_to_the_same() {
    let statements = [
        "Kd 0.1 0.2 0.3\nd 0.5\nPr 0.25\nPm 0.75\nKe 4 2 0\ndouble_sided 1",
        "Kd 1 0.5 0.25\nmap_Kd -clamp on red.png\nillum 0",
        "map_Kd glass.png\nalpha_cutoff 0.25\nnorm -bm 2 normal.png\nmap_Ke red.png\nmap_Pr red.png\nmap_Pm glass.png",
        "map_Kd glass.png",
    ];
    for statements in statements {
        let options = Options::new()
            .asset("m.mtl", format!("newmtl a\n{statements}"))
            .asset("red.png", png(RED))
            .asset("glass.png", png([9, 9, 200, 128]))
            .asset("normal.png", png([128, 128, 255, 255]));
        let text = "mtllib m.mtl\nusemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 0 1\nf 1/1 2/2 3/3\n";
        let first = written(&options.load(Source::bytes(text)).unwrap(), Format::Glb);
        let mesh = load_with(&Options::new().strict(true), &first).unwrap();
        assert_eq!(mesh.texcoords(), [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]]);
        assert_eq!(materials_of(&written(&mesh, Format::Glb)), materials_of(&first), "{statements}");
    }
}

#[test]
fn the_alpha_of_an_opaque_materials_texture_does_not_show() {
    let material = materials_of(&written(&textured([9, 9, 9, 128]).load(), Format::Glb))[0].take();
    assert_eq!((&material["alphaMode"], material["alphaCutoff"].as_f64()), (&json!("MASK"), Some(0.0)));
}

#[test]
fn factors_still_multiply_their_textures() {
    let mut model = textured(RED);
    let finish = json!({
        "baseColorFactor": [0.5, 0.5, 0.5, 1.0], "baseColorTexture": {"index": 0},
        "metallicFactor": 0.25, "roughnessFactor": 0.75, "metallicRoughnessTexture": {"index": 0},
    });
    model.json["materials"][0]["pbrMetallicRoughness"] = finish.clone();
    let again = materials_of(&written(&model.load(), Format::Glb))[0]["pbrMetallicRoughness"].take();
    for factor in ["baseColorFactor", "metallicFactor", "roughnessFactor"] {
        assert_eq!(again[factor], finish[factor]);
    }
}
