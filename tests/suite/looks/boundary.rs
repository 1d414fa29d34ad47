//! Which files on the disk a model may open.

use std::path::{Path, PathBuf};

use objrush::{Format, Options};

#[cfg(feature = "zip")]
use super::zipped;
use super::{BLUE, Glb, RED, SQUARE, kinds, model, png, says};
use crate::support::Folder;

/// Paths from `a/b/model`, each with whether it may be opened.
const PLACES: [(&str, bool); 10] = [
    ("t.png", true),
    ("deep/er/t.png", true),
    ("../t.png", true),
    ("../Textures/t.png", true),
    ("../materials/maps/t.png", true),
    ("../photos/t.png", false),
    ("../model2/t.png", false),
    ("../photos/textures/t.png", false),
    ("../../t.png", false),
    ("../../textures/t.png", false),
];

/// The square in each format that names textures, with the path `written`.
fn models(folder: &Folder, written: &str) -> Vec<PathBuf> {
    let input = model(folder, "a/b/model/", format!("map_Kd {written}"));
    let mut models = vec![input.clone()];
    for (name, format) in [("m.ply", Format::Ply), ("x.obj", Format::Obj8), ("m.rush", Format::Dump)] {
        // A stream keeps the path as written.
        let mut bytes = Vec::new();
        Options::new().convert_to(&input, &mut bytes, format).unwrap();
        models.push(folder.write(&format!("a/b/model/{name}"), bytes));
    }
    models
}

/// Asserts that the texture is left out, and that the warning's advice brings it in.
fn assert_refused(input: &Path, texture: &Path) {
    let real = texture.canonicalize().unwrap();
    let glb = Glb::of(&Options::new(), input);
    assert_eq!(glb.base(), None, "{input:?}");
    assert!(kinds(&glb.warnings).contains(&"outside-asset"), "{input:?}: {:?}", glb.warnings);
    assert!(says(&glb.warnings, &format!("`{}`", real.display())));
    assert!(says(&glb.warnings, &format!("`--assets {}`", real.parent().unwrap().display())));
    let allowed = Glb::of(&Options::new().assets(real.parent().unwrap()), input);
    assert!(allowed.base().is_some() && !kinds(&allowed.warnings).contains(&"outside-asset"), "{input:?}");
}

#[test]
fn every_format_opens_only_the_textures_in_and_beside_its_folder() {
    for (written, is_allowed) in PLACES {
        let folder = Folder::new();
        let inputs = models(&folder, written);
        let texture = folder.write(&format!("a/b/model/{written}"), png(RED, BLUE));
        for input in inputs {
            if is_allowed {
                assert_eq!(Glb::of(&Options::new(), &input).base(), Some([RED, BLUE]), "{written} in {input:?}");
            } else {
                assert_refused(&input, &texture);
            }
            let confined = Glb::of(&Options::new().confine_assets(true), &input);
            assert_eq!(confined.base().is_some(), !written.starts_with(".."), "{written}");
            assert!(!kinds(&confined.warnings).contains(&"outside-asset"));
        }
    }
}

#[cfg(unix)]
#[test]
fn neither_an_absolute_path_nor_a_link_nor_a_guess_leads_outside() {
    use std::os::unix::fs::symlink;
    let folder = Folder::new();
    let private = folder.write("private/t.png", png(RED, RED));
    std::fs::create_dir_all(folder.path("a/b/model")).unwrap();
    symlink(&private, folder.path("a/b/model/link.png")).unwrap();
    let refuse = |written: &str| assert_refused(&model(&folder, "a/b/model/", format!("map_Kd {written}")), &private);
    for written in [private.to_str().unwrap(), "link.png", "LINK.tga", "../../../private/T.png"] {
        refuse(written);
    }
    symlink(folder.path("private"), folder.path("a/b/textures")).unwrap();
    refuse("../textures/t.png");
    refuse("t.png");
}

#[test]
fn a_texture_outside_is_not_copied_baked_or_read() {
    let folder = Folder::new();
    folder.write("private.png", png(RED, RED));
    let input = model(&folder, "a/b/", "map_Kd ../../private.png");
    for options in [Options::new(), Options::new().copy_textures(true), Options::new().bake_colors(true)] {
        for format in [Format::Dump, Format::Obj, Format::Ply, Format::Obj8, Format::Gltf] {
            let output = Folder::new();
            let summary = options.convert(&input, output.path("out"), format).unwrap();
            assert!(kinds(summary.warnings()).contains(&"outside-asset"), "{format}");
            assert!(output.names().iter().all(|name| name.starts_with("out")), "{format}");
        }
    }
    let mesh = objrush::load(&input).unwrap();
    let material = &mesh.materials()[0];
    assert_eq!(mesh.read_texture(material, material.map("map_Kd").unwrap()).unwrap(), None);
}

#[test]
fn a_library_outside_is_named_and_not_read() {
    let folder = Folder::new();
    folder.write("private/secret.mtl", "newmtl a\nNs 1\n");
    let input = folder.write("a/m.obj", format!("mtllib ../private/secret.mtl\nusemtl a\n{SQUARE}"));
    let mesh = objrush::load(&input).unwrap();
    assert_eq!(mesh.materials()[0].number("Ns"), None);
    assert_eq!(kinds(mesh.warnings()), ["outside-asset", "undefined-material"]);
    assert!(says(mesh.warnings(), "secret.mtl"));
    let allowed = Options::new().assets(folder.path("private")).load(&input).unwrap();
    assert_eq!((allowed.materials()[0].number("Ns"), allowed.warnings()), (Some(1.0), &[][..]));
}

#[test]
fn a_guess_in_place_of_a_file_outside_names_both() {
    let folder = Folder::new();
    folder.write("t.png", png(RED, RED));
    folder.write("a/b/t.png", png(BLUE, BLUE));
    let glb = Glb::of(&Options::new(), model(&folder, "a/b/", "map_Kd ../../t.png"));
    assert_eq!((glb.base(), kinds(&glb.warnings)), (Some([BLUE; 2]), vec!["guessed-texture", "outside-asset"]));
}

#[cfg(feature = "zip")]
#[test]
fn an_archive_opens_nothing_beside_it() {
    let folder = Folder::new();
    let texture = folder.write("in/t.png", png(RED, BLUE));
    let text = format!("mtllib m.mtl\nusemtl a\n{SQUARE}");
    for written in ["t.png", "../in/t.png", texture.to_str().unwrap()] {
        let library = format!("newmtl a\nmap_Kd {written}");
        let archive = zipped(&[("m.obj", text.as_bytes()), ("m.mtl", library.as_bytes())]);
        assert_refused(&folder.write("in/a.zip", archive), &texture);
    }
}
