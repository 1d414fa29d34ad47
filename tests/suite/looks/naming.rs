//! Outputs that only name their textures.

use image::{GenericImageView, ImageFormat};
use objrush::{Format, Options, Source};
use serde_json::Value;

use super::{BLUE, Glb, RED, SQUARE, encoded, halves, kinds, model, png};
use crate::support::Folder;

const NAMING: [(Format, &str); 4] =
    [(Format::Obj, "out/a.obj"), (Format::Ply, "out/a.ply"), (Format::Obj8, "out/a.obj"), (Format::Dump, "out/a.rush")];

fn with_library_apart() -> (Folder, std::path::PathBuf) {
    let folder = Folder::new();
    folder.write("in/m/a.mtl", "newmtl a\nmap_Kd \"wood.png\"\n");
    folder.write("in/m/wood.png", png(RED, BLUE));
    std::fs::create_dir(folder.path("out")).unwrap();
    let input = folder.write("in/a.obj", format!("mtllib m/a.mtl\nusemtl a\n{SQUARE}"));
    (folder, input)
}

#[test]
fn paths_work_from_the_outputs_folder() {
    for (format, output) in &NAMING[..3] {
        let (folder, input) = with_library_apart();
        Options::new().convert(input, folder.path(output), *format).unwrap();
        let glb = Glb::of(&Options::new(), folder.path(output));
        assert!(glb.base() == Some([RED, BLUE]) && !kinds(&glb.warnings).contains(&"guessed-texture"), "{format}");
    }
}

#[test]
fn a_folder_or_output_whose_name_would_start_a_comment_is_still_reached() {
    let folder = Folder::new();
    folder.write("job # 3/t.png", png(RED, BLUE));
    Options::new().convert(model(&folder, "job # 3/", "map_Kd t.png"), folder.path("a # b.obj"), Format::Obj).unwrap();
    let glb = Glb::of(&Options::new(), folder.path("a # b.obj"));
    assert_eq!((glb.base(), &glb.warnings[..]), (Some([RED, BLUE]), &[][..]));
}

#[test]
fn a_dump_keeps_its_bytes_and_says_when_its_textures_stay_behind() {
    let (folder, input) = with_library_apart();
    let warnings =
        |output| kinds(Options::new().convert(&input, folder.path(output), Format::Dump).unwrap().warnings());
    assert_eq!([warnings("in/a.rush"), warnings("out/a.rush")], [vec![], vec!["missing-texture"]]);
    assert_eq!(folder.read("in/a.rush"), folder.read("out/a.rush"));
}

#[test]
fn copies_let_the_output_stand_alone() {
    for (format, output) in NAMING {
        let (folder, input) = with_library_apart();
        Options::new().copy_textures(true).convert(input, folder.path(output), format).unwrap();
        std::fs::remove_dir_all(folder.path("in")).unwrap();
        assert_eq!(Glb::of(&Options::new(), folder.path(output)).base(), Some([RED, BLUE]), "{format}");
    }
}

#[test]
fn a_copy_replaces_nothing_and_is_made_once() {
    let folder = Folder::new();
    folder.write("t.png", "precious");
    let library = "newmtl a\nmap_Kd one/t.png\nmap_Ke two/t.png\nmap_Ka one\\t.png\nmap_Ks key";
    let options = Options::new().asset("m.mtl", library).asset("key", "a secret, and no image").copy_textures(true);
    let options = options.asset("one/t.png", png(RED, RED)).asset("two/t.png", png(BLUE, BLUE));
    let text = format!("mtllib m.mtl\nusemtl a\n{SQUARE}");
    assert!(options.clone().strict(true).convert(Source::bytes(&text), folder.path("a.obj"), Format::Obj).is_err());
    assert_eq!(folder.names(), ["t.png"]);
    for _ in 0..2 {
        options.convert(Source::bytes(&text), folder.path("a.obj"), Format::Obj).unwrap();
    }
    assert_eq!(folder.names(), ["a.mtl", "a.obj", "t.png", "t_1.png", "t_2.png"]);
    assert_eq!([folder.read("t.png"), folder.read("t_2.png")], [b"precious".to_vec(), png(BLUE, BLUE)]);
    assert!(
        String::from_utf8(folder.read("a.mtl")).unwrap().contains("map_Kd t_1.png\nmap_Ke t_2.png\nmap_Ka t_1.png")
    );
}

#[test]
fn tiles_keep_their_pattern_and_a_lone_material_stays_implied() {
    let folder = Folder::new();
    folder.write("in/t.1001.png", png(RED, BLUE));
    folder.write("in/t.1002.png", png(BLUE, BLUE));
    folder.write("out/t.1002.png", "precious");
    folder.write("in/m.mtl", "newmtl a\nmap_Kd t.<UDIM>.png");
    let input = folder.write("in/m.obj", format!("mtllib m.mtl\n{SQUARE}"));
    for (copy, path) in [(false, "../in/t.<UDIM>.png"), (true, "t.<UDIM>_1.png")] {
        Options::new().copy_textures(copy).convert(&input, folder.path("out/a.obj"), Format::Obj).unwrap();
        assert!(String::from_utf8(folder.read("out/a.mtl")).unwrap().contains(&format!("map_Kd {path}\n")));
        assert_eq!(Glb::of(&Options::new(), folder.path("out/a.obj")).base(), Some([RED, BLUE]));
    }
}

#[test]
fn a_texture_that_is_too_large_gets_a_shrunk_copy() {
    let folder = Folder::new();
    folder.write("t.png", png(RED, BLUE));
    Options::new()
        .max_texture(2)
        .convert(model(&folder, "", "map_Kd t.png"), folder.path("a.obj"), Format::Obj)
        .unwrap();
    assert_eq!(folder.read("t.png"), png(RED, BLUE));
    assert_eq!(image::load_from_memory(&folder.read("t_1.png")).unwrap().dimensions(), (2, 2));
}

#[test]
fn gltf_points_to_what_it_can_hold_and_stores_the_rest() {
    let folder = Folder::new();
    folder.write("in/a b.png", png(RED, BLUE));
    folder.write("in/e.tga", encoded(halves(RED, RED), ImageFormat::Tga));
    let input = model(&folder, "in/", "map_Kd a b.png\nmap_Ke e.tga");
    for (copy, uri) in [(false, "in/a%20b.png"), (true, "a%20b.png")] {
        Options::new().copy_textures(copy).convert(&input, folder.path("a.gltf"), Format::Gltf).unwrap();
        let json: Value = serde_json::from_slice(&folder.read("a.gltf")).unwrap();
        assert!(json["images"][0]["uri"] == uri && json["images"][1]["bufferView"].is_u64());
        assert_eq!(json["buffers"][0]["byteLength"], folder.read("a.bin").len());
    }
}
