//! No output destroys a file that was not named, and nothing is dropped or rounded without a word.

use objrush::{ErrorKind, Format, Options, Precision, Source};

use crate::support::{Folder, TRIANGLE, error, kinds, load};

#[test]
fn a_side_file_replaces_only_that_of_the_earlier_output() {
    for (format, name, side) in [(Format::Obj, "a.obj", "mtl"), (Format::Gltf, "a.gltf", "bin")] {
        let (folder, mesh) = (Folder::new(), load(format!("{TRIANGLE}usemtl m\nf 1 2 3\n")));
        let [taken, numbered] = [format!("a.{side}"), format!("a.1.{side}")];
        folder.write(&taken, "precious");
        folder.write(name, format!("\nmtllib {taken}\n\"uri\":\"{taken}\""));
        for _ in 0..2 {
            mesh.save(folder.path(name), format).unwrap();
        }
        assert_eq!((folder.read(&taken), folder.names().len()), (b"precious".to_vec(), 3));
        assert!(String::from_utf8(folder.read(name)).unwrap().contains(&numbered));
    }
}

#[test]
fn an_output_never_replaces_a_library_or_texture() {
    let folder = Folder::new();
    let (library, texture) = (folder.write("m/a.mtl", "newmtl a\nmap_Kd a.png\n"), folder.write("m/a.png", "picture"));
    let input = folder.write("a.obj", format!("mtllib m/a.mtl\nusemtl a\n{TRIANGLE}f 1 2 3\n"));
    let mesh = objrush::load(&input).unwrap();
    assert_eq!(
        mesh.find_texture(&mesh.materials()[0], mesh.materials()[0].map("map_Kd").unwrap()),
        Some(texture.clone())
    );
    for (output, format) in [(&library, Format::Dump), (&texture, Format::Ply)] {
        assert_eq!(Options::new().convert(&input, output, format).unwrap_err().kind(), ErrorKind::Invalid);
        assert_eq!(mesh.save(output, format).unwrap_err().kind(), ErrorKind::Invalid);
    }
    #[cfg(feature = "preview")]
    assert!(Options::new().preview(&input, &texture, &objrush::Preview::new()).is_err());
    assert_eq!(folder.read("m/a.png"), b"picture");
}

#[test]
fn each_writer_names_what_it_leaves_out() {
    let (plain, partial) = ("f 1 2 3\n", "vn 1 0 0\nf 1//1 2//1 3//1\nf 3 2 1\n");
    let cases = [
        (Format::Ply, "", partial, "given zeros"),
        (Format::Obj8, "map_Kd -s 4 4 t.png", plain, "all of the materials"),
        (Format::Obj8, "map_Kd t.png\nd 0.3", plain, "all of the materials"),
        (Format::Glb, "Tf 1 0 0", plain, "material values"),
        (Format::Glb, "map_Kd t.png", plain, "no texture coordinates"),
        (Format::Glb, "", "p 1\n", "positions that nothing uses"),
        (Format::Stl, "", "f 1 2 2\n", "positions that nothing uses"),
    ];
    for (format, material, elements, expected) in cases {
        let folder = Folder::new();
        folder.write("t.png", b"\xFF\xD8\xFF.");
        folder.write("a.mtl", format!("newmtl a\n{material}\n"));
        let input = folder.write("a.obj", format!("mtllib a.mtl\nusemtl a\n{TRIANGLE}{elements}"));
        let summary = Options::new().convert(input, folder.path("out"), format).unwrap();
        assert!(summary.warnings().iter().any(|warning| warning.message().contains(expected)), "{format}: {expected}");
    }
}

#[test]
fn narrowing_a_dump_or_posing_an_obj8_warns_as_text_does() {
    let (folder, text) = (Folder::new(), "v 1e300 0 0\nv 5000000.123 0 0\nv 1 2 3\n");
    Options::new().precision(Precision::F64).convert(Source::bytes(text), folder.path("a"), Format::Dump).unwrap();
    let narrowed = Options::new().precision(Precision::F32).load(folder.path("a")).unwrap();
    let expected = [("non-finite", 1, None), ("large-coordinate", 1, None)];
    assert_eq!(kinds(narrowed.warnings()), expected);
    let posed =
        load("I\n800\nOBJ\nVLIGHT 5000000.123 0 0 1 1 1\nLIGHTS 0 1\nANIM_trans 1e39 0 0 1e39 0 0\nLIGHTS 0 1\n");
    assert_eq!(kinds(posed.warnings()), expected);
}

#[test]
fn an_archive_or_a_hole_cannot_swallow_a_vertex() {
    let tar = format!("{:\0<257}{:\0<255}{TRIANGLE}", "a.obj", "ustar");
    for archive in [tar, format!("PK\x03\x04a.obj{TRIANGLE}")] {
        assert!(error(archive).message().contains("archive"));
    }
    assert_eq!(error(format!("{TRIANGLE}lost\0\0v 1 1 1\n")).line(), Some(4));
}

#[test]
fn a_texture_path_that_starts_with_a_number_reads_back() {
    let (folder, options) = (Folder::new(), Options::new());
    folder.write("a.mtl", "newmtl a\nmap_Kd 2 x.png -s 1\n");
    options
        .convert(
            folder.write("a.obj", format!("mtllib a.mtl\nusemtl a\n{TRIANGLE}")),
            folder.path("b.obj"),
            Format::Obj,
        )
        .unwrap();
    assert_eq!(objrush::load(folder.path("b.obj")).unwrap().materials()[0].map("map_Kd").unwrap().path(), b"2 x.png");
}

#[test]
fn an_ordinary_survey_earns_no_warning() {
    let folder = crate::support::Folder::new();
    folder.write("t.png", std::fs::read(crate::support::repository("docs/preview.png")).unwrap());
    folder.write("m.mtl", "newmtl a\nKa 0.2 0.2 0.2\nKd 1 1 1\nKs 1 1 1\nTr 1\nNi 1\nillum 2\nNs 0\nmap_Kd t.png\n");
    let positions = "v 500000.125 5400000.5 101\nv 500010 5400000 101\nv 500000 5400010 102\n";
    let model =
        folder.write("m.obj", format!("mtllib m.mtl\nusemtl a\n{positions}vt 0 0\nvt 1 0\nvt 0 1\nf 1/1 2/2 3/3\n"));
    for format in [objrush::Format::Glb, objrush::Format::Ply, objrush::Format::Obj, objrush::Format::Dump] {
        let summary = objrush::Options::new().convert(&model, folder.path("out"), format).unwrap();
        assert!(summary.warnings().is_empty(), "{format:?}: {:?}", summary.warnings());
    }
}
