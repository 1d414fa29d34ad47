//! Which file a path in a model leads to.

use std::sync::{Arc, Mutex};

use objrush::{Label, Options, Source};

use super::{BLUE, Glb, RED, SQUARE, kinds, model, png, says};
use crate::support::Folder;

#[test]
fn a_texture_is_found_as_written_or_by_a_guess_that_is_reported() {
    let cases = [
        ("\"old wall.png\"", "in/old wall.png", false),
        ("old%20wall.png", "in/old wall.png", false),
        ("sub\\old\\ wall.png", "in/sub/old wall.png", false),
        ("100%25.png", "in/100%25.png", false),
        ("../t.png", "t.png", false),
        ("/sub/t.png", "in/sub/t.png", true),
        ("file:///C:/jobs/sub/t.png", "in/sub/t.png", true),
        ("\\\\server\\share\\T.PNG", "in/Textures/t.png", true),
        ("t.psd", "in/t.png", true),
        ("t", "in/t.png", true),
        ("t.v2", "in/t.v2.png", true),
        ("t.tga", "in/t.tga.png", true),
        ("C:\\x\\stone\\t.tif", "Materials/MAPS/stone/t.png", true),
        #[cfg(all(feature = "encodings", target_os = "linux"))]
        ("\u{C9}t\u{E9}.png", "in/e\u{301}te\u{301}.png", true),
    ];
    for (written, file, is_guess) in cases {
        let folder = Folder::new();
        folder.write(file, png(RED, BLUE));
        let glb = Glb::of(&Options::new(), model(&folder, "in/", format!("map_Kd {written}")));
        assert_eq!(glb.base(), Some([RED, BLUE]), "{written}");
        assert_eq!(kinds(&glb.warnings), ["guessed-texture"][..usize::from(is_guess)], "{written}");
    }
}

#[test]
fn the_longest_tail_wins_and_the_librarys_folder_comes_before_the_asset_folder() {
    let folder = Folder::new();
    for wrong in ["in/t.png", "assets/t.png", "assets/stone/t.png"] {
        folder.write(wrong, png(BLUE, BLUE));
    }
    folder.write("in/stone/t.png", png(RED, RED));
    let options = Options::new().assets(folder.path("assets"));
    for written in ["D:\\stone\\t.png", "stone/t.png"] {
        assert_eq!(Glb::of(&options, model(&folder, "in/", format!("map_Kd {written}"))).base(), Some([RED, RED]));
    }
}

#[test]
fn a_numbered_file_does_not_stand_in_for_another() {
    let glb = Glb::square("map_Kd t.1001", &[("t.png", png(RED, RED)), ("t.1002.png", png(RED, RED))]);
    assert_eq!((glb.base(), kinds(&glb.warnings)), (None, vec!["missing-texture"]));
}

#[test]
fn each_library_of_a_list_is_guessed_apart_and_a_model_with_none_tries_its_own() {
    let folder = Folder::new();
    folder.write("A.MTL", "newmtl a\nNs 1\n");
    folder.write("b.mtl", "newmtl b\nNs 2\n");
    let exponents = |name: &str, libraries: &str| {
        let mesh = objrush::load(folder.write(name, format!("{libraries}\nusemtl a\nusemtl b\n{SQUARE}"))).unwrap();
        assert!(kinds(mesh.warnings()).contains(&"guessed-library"));
        mesh.materials().iter().map(|material| material.number("Ns")).collect::<Vec<_>>()
    };
    assert_eq!(exponents("m.obj", "mtllib old/a.mtl old/b.mtl"), [Some(1.0), Some(2.0)]);
    assert_eq!(exponents("b.obj", ""), [None, Some(2.0)]);
}

#[test]
fn a_backslash_inside_a_shift_jis_character_is_no_separator() {
    let folder = Folder::new();
    folder.write("表.png", png(RED, BLUE));
    folder.write("表.mtl", b"newmtl \x95\x5C\nmap_Kd \x95\x5C.png\n");
    let input =
        folder.write("m.obj", [b"mtllib \x95\x5C.mtl\ng \x95\x5C\nusemtl \x95\x5C\n", SQUARE.as_bytes()].concat());
    let options = Options::new().encoding("shift_jis").unwrap();
    let glb = Glb::of(&options, &input);
    assert_eq!((glb.base(), &glb.warnings[..]), (Some([RED, BLUE]), &[][..]));
    assert_eq!(options.load(&input).unwrap().names(Label::Group).get(0), Some("表".as_bytes()));
    assert!(Options::new().encoding("klingon").is_err() && Options::new().encoding("utf-16le").is_err());
}

#[test]
fn the_callers_source_serves_libraries_and_textures_by_relative_paths() {
    let asked = Arc::new(Mutex::new(Vec::new()));
    let log = asked.clone();
    let source = move |path: &str| {
        log.lock().unwrap().push(path.to_owned());
        match path {
            "lib/m.mtl" => Ok(b"newmtl a\nmap_Kd ..\\art\\t.png\nmap_Ke ../../up.png\nnorm /root/n.png".to_vec()),
            "art/t.png" => Ok(png(RED, BLUE)),
            _ => Err(std::io::ErrorKind::NotFound.into()),
        }
    };
    let options = Options::new().asset_source(source).confine_assets(true);
    let text = format!("mtllib ./lib/m.mtl\nusemtl a\n{SQUARE}");
    let glb = Glb::of(&options, Source::bytes(&text));
    assert!(glb.base() == Some([RED, BLUE]) && says(&glb.warnings, "up.png"));
    assert!(asked.lock().unwrap().iter().all(|path| !path.starts_with(['/', '.'])));
    let mesh = options.load(Source::bytes(&text)).unwrap();
    let material = &mesh.materials()[0];
    assert_eq!(mesh.read_texture(material, material.map("map_Kd").unwrap()).unwrap(), Some(png(RED, BLUE)));
}

#[test]
fn a_file_in_memory_is_found_in_any_folder_and_case() {
    let glb = Glb::square("map_Kd C:\\wall.TGA", &[("scan/pages/Wall.png", png(RED, BLUE))]);
    assert_eq!((glb.base(), kinds(&glb.warnings)), (Some([RED, BLUE]), vec!["guessed-texture"]));
}

#[test]
fn a_file_made_after_a_search_is_found_by_the_next() {
    let folder = Folder::new();
    let options = Options::new();
    let input = model(&folder, "", "map_Kd T.tga");
    std::fs::File::open(folder.path("")).and_then(|own| own.set_modified(std::time::UNIX_EPOCH)).unwrap_or_default();
    assert_eq!(Glb::of(&options, &input).base(), None);
    folder.write("t.png", png(RED, BLUE));
    assert_eq!(Glb::of(&options, &input).base(), Some([RED, BLUE]));
}
