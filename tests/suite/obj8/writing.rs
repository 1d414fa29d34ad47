//! Other meshes as OBJ8.

use objrush::obj8::Document;
use objrush::{Format, Options, Warning, WarningKind};

use super::text;
use crate::support::{Folder, positions};

const ROOF: &str = "v 0 0 0\nv 0 1 0\nv -1 0 -1\nv 1 0 -1\nvt 0 0\n";

fn convert(options: &Options, folder: &Folder, text: &str) -> Vec<Warning> {
    options.convert(folder.write("in.obj", text), folder.path("out.obj"), Format::Obj8).unwrap().warnings().to_vec()
}

fn textures(folder: &Folder, name: &str) -> Vec<String> {
    let document = Document::load(folder.path(name)).unwrap();
    document.textures().map(|(_, path)| String::from_utf8_lossy(path).into()).collect()
}

#[test]
fn faces_outside_smoothing_groups_stay_flat() {
    let folder = Folder::new();
    for (smoothing, vertices) in [("s off", 6), ("s 0", 6), ("s 1", 4), ("", 4)] {
        convert(&Options::new(), &folder, &format!("{ROOF}{smoothing}\nf 1 2 3\nf 1 4 2\n"));
        assert_eq!(Document::load(folder.path("out.obj")).unwrap().vertices.len(), vertices, "{smoothing}");
    }
}

#[test]
fn a_texture_that_x_plane_cannot_load_earns_a_warning() {
    let folder = Folder::new();
    for (name, is_unusable) in [("a.PNG", false), ("a.dds", false), ("a.jpg", true), ("a b.png", true)] {
        folder.write(name, "");
        folder.write("in.mtl", format!("newmtl m\nmap_Kd {name}\n"));
        let warnings = convert(&Options::new(), &folder, &format!("mtllib in.mtl\nusemtl m\n{ROOF}f 1/1 2/1 3/1\n"));
        assert_eq!(warnings.iter().any(|own| own.kind() == WarningKind::UnusableTexture), is_unusable, "{name}");
        assert_eq!(textures(&folder, "out.obj"), [name]);
    }
}

#[test]
fn several_textures_earn_a_warning_or_a_file_each() {
    let folder = Folder::new();
    folder.write("in.mtl", "newmtl a\nmap_Kd a.png\nnewmtl b\nmap_Kd b.png\nnewmtl c\nmap_Kd a.png\n");
    for name in ["a.png", "b.png", "out.1.obj"] {
        folder.write(name, "kept");
    }
    let faces = "f 2 3 4\nusemtl a\nf 1/1 2/1 3/1\nusemtl b\nf 1/1 4/1 2/1\nusemtl c\nf 1/1 3/1 4/1";
    let text = format!("mtllib in.mtl\n{ROOF}{faces}\n");
    assert_eq!(convert(&Options::new(), &folder, &text)[0].related_options(), ["split_textures"]);
    assert_eq!(textures(&folder, "out.obj"), ["a.png"]);

    // The second time, it replaces its own files.
    for _ in 0..2 {
        assert!(convert(&Options::new().split_textures(true), &folder, &text).is_empty());
    }
    assert_eq!((folder.names().len(), folder.read("out.1.obj")), (8, b"kept".to_vec()));
    for (name, texture, faces) in [("out.obj", &["a.png"][..], 2), ("out.2.obj", &["b.png"], 1), ("out.3.obj", &[], 1)]
    {
        assert_eq!(textures(&folder, name), texture);
        assert_eq!(objrush::load(folder.path(name)).unwrap().faces().len(), faces);
    }
    let part = objrush::load(folder.path("out.2.obj")).unwrap();
    assert_eq!(positions(&part), [[0.0; 3], [0.0, 1.0, 0.0], [1.0, 0.0, -1.0]]);
}

#[test]
fn a_document_in_another_folder_still_finds_its_textures() {
    let folder = Folder::new();
    folder.write("in/t.png", "");
    let input =
        folder.write("in/a.obj", text("TEXTURE t.png; IF A; TEXTURE_DRAPED_NORMAL 2 t.png # bumps; ENDIF; TRIS 0 3"));
    Options::new().convert(input, folder.path("a.obj"), Format::Obj8).unwrap();
    assert_eq!(textures(&folder, "a.obj"), ["in/t.png"; 2]);
    assert!(String::from_utf8(folder.read("a.obj")).unwrap().contains("TEXTURE_DRAPED_NORMAL 2 in/t.png # bumps\n"));
}

#[test]
fn the_origin_reads_back() {
    let folder = Folder::new();
    let origin = [612000.0, 5432000.0, 0.0];
    convert(&Options::new().origin(objrush::Origin::At(origin)), &folder, &format!("{ROOF}f 1 2 3\n"));
    let mesh = objrush::load(folder.path("out.obj")).unwrap();
    assert_eq!((mesh.origin(), positions(&mesh)[0]), (Some(origin), origin.map(|own| -own as f32)));
}
