//! Outputs that only name their textures.

use image::{GenericImageView, ImageFormat};
use objrush::{Format, Options, Source};
use serde_json::Value;

#[cfg(feature = "zip")]
use super::zipped;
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
    for (format, output) in NAMING {
        for (place, is_copied) in [("", false), ("in/", false), ("in/m/deeper/", false), ("out/", true), ("x/y/", true)]
        {
            let (folder, input) = with_library_apart();
            std::fs::create_dir_all(folder.path(place)).unwrap();
            let output = folder.path(&output.replace("out/a", &format!("{place}b")));
            Options::new().convert(input, &output, format).unwrap();
            assert_shows_texture(&output, [RED, BLUE]);
            assert_eq!(output.with_file_name("wood.png").exists(), is_copied, "{format} in {place}");
        }
    }
}

fn assert_shows_texture(model: &std::path::Path, colors: [[u8; 4]; 2]) {
    let glb = Glb::of(&Options::new(), model);
    assert_eq!(glb.base(), Some(colors), "{model:?}");
    assert!(!kinds(&glb.warnings).contains(&"guessed-texture"), "{model:?}");
}

#[test]
fn another_picture_of_the_same_name_beside_the_output_is_neither_taken_nor_replaced() {
    for (format, output) in NAMING {
        let folder = Folder::new();
        folder.write("in/t.png", png(RED, BLUE));
        folder.write("out/t.png", png(BLUE, BLUE));
        Options::new().convert(model(&folder, "in/", "map_Kd t.png"), folder.path(output), format).unwrap();
        assert_shows_texture(&folder.path(output), [RED, BLUE]);
        assert_eq!(folder.read("out/t.png"), png(BLUE, BLUE));
    }
}

#[cfg(feature = "zip")]
#[test]
fn an_output_of_an_archive_has_its_textures() {
    let text = format!("mtllib m.mtl\nusemtl a\n{SQUARE}");
    let entries =
        [("s/m.obj", text.as_bytes()), ("s/m.mtl", b"newmtl a\nmap_Kd x/t.png"), ("s/x/t.png", &png(RED, BLUE))];
    for (format, output) in NAMING {
        let folder = Folder::new();
        Options::new().convert(folder.write("out/a.zip", zipped(&entries)), folder.path(output), format).unwrap();
        assert_shows_texture(&folder.path(output), [RED, BLUE]);
    }
}

#[test]
fn an_obj8_keeps_its_texture_wherever_it_is_saved() {
    let folder = Folder::new();
    folder.write("in/t.png", png(RED, BLUE));
    Options::new().convert(model(&folder, "in/", "map_Kd t.png"), folder.path("in/x.obj"), Format::Obj8).unwrap();
    let [converted, saved] = ["converted/x.obj", "saved/x.obj"].map(|name| folder.write(name, ""));
    Options::new().convert(folder.path("in/x.obj"), &converted, Format::Obj8).unwrap();
    Options::new().load_obj8(folder.path("in/x.obj")).unwrap().save(&saved).unwrap();
    assert_shows_texture(&converted, [RED, BLUE]);
    assert_shows_texture(&saved, [RED, BLUE]);
}

#[test]
fn a_copy_has_a_safe_name_the_extension_of_its_kind_and_no_trailing_bytes() {
    let long = "é".repeat(200);
    let cases = [
        (".bashrc", "bashrc.png".to_owned()),
        ("index.html", "index.png".into()),
        ("photo.jpg", "photo.png".into()),
        ("Wall.PNG", "Wall.PNG".into()),
        ("tile.1001", "tile.1001.png".into()),
        ("--help", "help.png".into()),
        ("NUL.png", "_NUL.png".into()),
        ("a:b$(c).png", "a_b_(c).png".into()),
        (&long, format!("_{}.png", &long[..200])),
    ];
    for (name, copy) in cases {
        let folder = Folder::new();
        let options = Options::new().asset("m.mtl", format!("newmtl a\nmap_Kd ./{name}"));
        let options = options.asset(name, [&png(RED, BLUE)[..], b"<script>"].concat());
        let text = format!("mtllib m.mtl\nusemtl a\n{SQUARE}");
        options.convert(Source::bytes(&text), folder.path("a.obj"), Format::Obj).unwrap();
        assert_eq!((folder.read(&copy), folder.names().len()), (png(RED, BLUE), 3), "{name}");
        assert_shows_texture(&folder.path("a.obj"), [RED, BLUE]);
    }
}

#[test]
fn an_option_keeps_the_paths_and_copies_nothing() {
    let keeping = Options::new().keep_texture_paths(true);
    for (format, output) in NAMING {
        let (folder, input) = with_library_apart();
        keeping.convert(&input, folder.path(output), format).unwrap();
        assert!(!folder.path("out/wood.png").exists(), "{format}");
        assert_eq!(Glb::of(&Options::new().assets(folder.path("in")), folder.path(output)).base(), Some([RED, BLUE]));
        assert!(keeping.clone().copy_textures(true).convert(&input, folder.path(output), format).is_err());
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
fn a_dump_keeps_its_paths_beside_its_model_or_when_asked() {
    let (folder, input) = with_library_apart();
    Options::new().convert(&input, folder.path("in/a.rush"), Format::Dump).unwrap();
    Options::new().keep_texture_paths(true).convert(&input, folder.path("out/a.rush"), Format::Dump).unwrap();
    assert_eq!(objrush::load(folder.path("in/a.rush")).unwrap(), objrush::load(input).unwrap());
    assert_eq!(folder.read("in/a.rush"), folder.read("out/a.rush"));
}

#[test]
fn a_dump_in_another_folder_shows_the_material_that_no_face_names() {
    let folder = Folder::new();
    folder.write("in/t.png", png(RED, BLUE));
    folder.write("in/m.mtl", "newmtl a\nmap_Kd t.png");
    let input = folder.write("in/m.obj", format!("mtllib m.mtl\n{SQUARE}"));
    for options in [Options::new(), Options::new().double_sided(true)] {
        options.convert(&input, folder.write("out/a.rush", ""), Format::Dump).unwrap();
        assert_shows_texture(&folder.path("out/a.rush"), [RED, BLUE]);
    }
}

#[test]
fn a_cached_load_finds_the_same_texture_and_copies_nothing() {
    let folder = Folder::new();
    folder.write("in/t.png", png(RED, BLUE));
    folder.write("assets/t.png", png(BLUE, BLUE));
    let unused = folder.write("in/unused.png", "precious");
    let input = model(&folder, "in/", "map_Kd t.png\nnewmtl b\nmap_Kd unused.png");
    let cache = folder.write("cache/m", "");
    for is_hit in [false, true] {
        let cached = Options::new().assets(folder.path("assets")).load_cached(&input, &cache).unwrap();
        let material = &cached.mesh.materials()[0];
        let texture = cached.mesh.read_texture(material, material.map("map_Kd").unwrap()).unwrap();
        assert_eq!((cached.is_hit, texture), (is_hit, Some(png(RED, BLUE))));
        assert!(cached.mesh.save(&unused, Format::Stl).is_err());
    }
    assert_eq!(folder.path("cache").read_dir().unwrap().count(), 1);
}

#[test]
fn merged_meshes_from_memory_keep_their_own_textures_of_one_name() {
    let text = format!("mtllib m.mtl\nusemtl a\n{SQUARE}");
    let colors = [RED, BLUE, [0, 255, 0, 255]];
    let [red, blue, green] = colors.map(|color| {
        let options = Options::new().asset("m.mtl", "newmtl a\nmap_Kd t.png").asset("t.png", png(color, color));
        options.load(Source::bytes(&text)).unwrap()
    });
    let inner = Options::new().merge_meshes([("1", &red), ("2", &blue), ("3", &red)]).unwrap();
    assert_eq!(inner.materials().len(), 2);
    let merged = Options::new().merge_meshes([("inner", &inner), ("4", &green)]).unwrap();
    let folder = Folder::new();
    for (name, format) in [("a.obj", Format::Obj), ("a.rush", Format::Dump), ("a.glb", Format::Glb)] {
        merged.save(folder.path(name), format).unwrap();
        let glb = match format {
            Format::Glb => Glb::parse(&folder.read(name)),
            _ => Glb::of(&Options::new(), folder.path(name)),
        };
        let base = |material: &Value| glb.corners(&material["pbrMetallicRoughness"]["baseColorTexture"]).unwrap()[0];
        assert_eq!(glb.json["materials"].as_array().unwrap().iter().map(base).collect::<Vec<_>>(), colors, "{name}");
    }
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
    for (output, path) in [("a", "in/t.<UDIM>.png"), ("out/a", "t.<UDIM>_1.png")] {
        Options::new().convert(&input, folder.path(&format!("{output}.obj")), Format::Obj).unwrap();
        assert!(
            String::from_utf8(folder.read(&format!("{output}.mtl"))).unwrap().contains(&format!("map_Kd {path}\n"))
        );
        assert_eq!(Glb::of(&Options::new(), folder.path(&format!("{output}.obj"))).base(), Some([RED, BLUE]));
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
