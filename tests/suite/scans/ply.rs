mod colors;

use std::io::Read;

use objrush::{ErrorKind, Format, InputFormat, Label, Mesh, NO_INDEX, Options, Source};

use super::random_ply::Model;
use super::{damage, property, read, read_with, refusal};
use crate::support::{Folder, kinds, labels, positions};

const ENCODINGS: [&str; 3] = ["ascii", "binary_little_endian", "binary_big_endian"];
const XYZ: &str = "property float x\nproperty float y\nproperty float z\n";
const CORNERS: &str = "property list uchar int vertex_indices\n";

fn text(header: &str, rows: &str) -> String {
    format!("ply\nformat ascii 1.0\nelement vertex 3\n{XYZ}{header}end_header\n0 0 0\n1 0 0\n0 1 0\n{rows}")
}

fn assert_holds(mesh: &Mesh, model: &Model) {
    let triples = |names: [&str; 3], divisor: f32| -> Vec<[f32; 3]> {
        let rows = 0..model.column(names[0]).map_or(0, <[f64]>::len);
        rows.map(|row| names.map(|name| model.column(name).unwrap()[row] as f32 / divisor)).collect()
    };
    assert_eq!(positions(mesh), triples(["x", "y", "z"], 1.0));
    assert_eq!(mesh.normals(), triples(["nx", "ny", "nz"], 1.0));
    assert_eq!(mesh.colors(), triples(["red", "green", "blue"], 255.0));
    let faces = mesh.faces();
    assert!(faces.corners().map(|corners| &faces.position_indices()[corners]).eq(&model.faces));
    assert_eq!(faces.normal_indices(), if mesh.normals().is_empty() { &[] } else { faces.position_indices() });
    let extras: Vec<_> = model.columns.iter().filter(|column| column.0.starts_with("extra")).collect();
    assert!(mesh.position_properties().map(|own| own.name).eq(extras.iter().map(|column| &column.0)));
    extras.iter().for_each(|(name, _, values)| assert_eq!(property(mesh, name), *values, "{name}"));
    assert!(model.flags.is_empty() || property(mesh, "flags") == model.flags);
}

#[test]
fn random_files_give_their_values_in_every_encoding() {
    for seed in 0..36 {
        let model = Model::new(seed, 150);
        ENCODINGS.iter().for_each(|encoding| assert_holds(&read(model.write(encoding)), &model));
    }
}

#[test]
fn damaged_files_give_the_same_result_everywhere() {
    for (seed, encoding) in (0..).zip(ENCODINGS.repeat(2)) {
        let failures = damage(&Model::new(seed, 40).write(encoding), InputFormat::Ply, seed);
        assert!((30..290).contains(&failures), "{encoding}: {failures}");
    }
}

#[test]
fn properties_survive_a_dump_and_ply_again() {
    let folder = Folder::new();
    for seed in [5, 10, 12, 13] {
        let mut model = Model::new(seed, 50);
        model.faces.iter_mut().for_each(|face| face.truncate(3));
        let bytes = model.write("binary_big_endian");
        Options::new().convert(Source::bytes(&bytes), folder.path("held"), Format::Dump).unwrap();
        Options::new().convert(Source::reader(&bytes[..]), folder.path("spooled"), Format::Dump).unwrap();
        assert!(folder.read("held") == folder.read("spooled"));
        Options::new().convert(folder.path("held"), folder.path("again"), Format::Ply).unwrap();
        assert_holds(&objrush::load(folder.path("again")).unwrap(), &model);
    }
}

#[test]
fn a_cut_file_gives_both_counts_and_no_count_sizes_anything() {
    let model = Model::new(1, 50);
    for encoding in ENCODINGS {
        let bytes = model.write(encoding);
        let cut = &bytes[..bytes.len() - 4];
        assert!(refusal(cut).message().contains("declares 100 faces, but has 99"), "{}", refusal(cut));
        assert_eq!(read_with(&Options::new().skip_invalid(true), cut).unwrap().faces().len(), 99);
        let absurd =
            format!("ply\nformat {encoding} 1.0\nelement vertex {}\n{XYZ}end_header\n1 2 3 \t\t\t\t\t\n", u64::MAX - 1);
        assert!(refusal(absurd).message().ends_with("vertices, but has 1"));
    }
}

#[test]
fn an_error_in_binary_data_names_its_element_row_and_byte() {
    let header =
        format!("ply\nformat binary_little_endian 1.0\nelement vertex 1\n{XYZ}element face 900\n{CORNERS}end_header\n");
    let mut faces = [[3, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]; 900];
    faces[700][5..9].fill(0xFF);
    let found = refusal([header.as_bytes(), &[0; 12], faces.as_flattened()].concat());
    let offset = header.len() + 12 + 13 * 700;
    assert_eq!((found.kind(), found.byte_offset()), (ErrorKind::Index, Some(offset as u64)));
    assert!(found.message().starts_with(&format!("row 701 of the faces, at byte {offset}: the index -1")), "{found}");
}

#[test]
fn faces_take_their_own_texture_coordinates_and_textures() {
    let header = format!("comment TextureFile a b.png\ncomment TextureFile c.png\nelement face 3\n{CORNERS}");
    let header = header + "property list uchar float texcoord\nproperty int texnumber\n";
    let mesh = read(text(&header, "3 0 1 2 0 -1\n3 0 1 2 6 1 2 3 4 5 6 1\n3 2 1 0 6 7 8 9 10 11 12 0\n"));
    assert_eq!(labels(&mesh, mesh.faces(), Label::Material), ["", "c.png", "a b.png"]);
    assert_eq!(mesh.faces().texcoord_indices(), [NO_INDEX, NO_INDEX, NO_INDEX, 0, 1, 2, 3, 4, 5]);
    assert_eq!(
        (mesh.texcoords()[5], mesh.materials()[0].map("map_Kd").unwrap().path()),
        ([11.0, 12.0], &b"a b.png"[..])
    );
}

#[test]
fn strips_turn_every_second_triangle() {
    let mesh = read(text("element tristrips 1\nproperty list int int vertex_indices\n", "9 0 1 2 0 -1 1 1 2 0\n"));
    assert_eq!(mesh.faces().position_indices(), [0, 1, 2, 2, 1, 0, 2, 1, 0]);
}

#[test]
fn text_rows_can_span_lines_and_have_comments_among_them() {
    let clean = String::from_utf8(Model::new(6, 60).write("ascii")).unwrap();
    let (header, rows) = clean.split_once("end_header\n").unwrap();
    for rows in [
        rows.replace(' ', " \r\n"),
        rows.replacen(' ', "\ncomment 1 2\n", 150),
        rows.replace('\n', " { a note }\n# 1 2 3\ncomment by hand\n"),
    ] {
        let mesh = read(format!("{header}end_header\n{rows}"));
        assert!(mesh == read(&clean) && mesh.warnings().is_empty());
    }
    assert_eq!(refusal(text("", "").replace("1 0 0", "1 0")).line(), Some(9));
    assert_eq!(refusal(text("", "").replace("1 0 0", "1\n0\nx")).line(), Some(11));
    let endless = text("", "").replace("1 0 0", &format!("1{}0 0", "\n".repeat(5 << 20)));
    assert_eq!(objrush::load(Source::bytes(&endless)).unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
fn rare_names_and_types_are_read() {
    let properties =
        |own: &str| ["x", "y", "z", "NormalX", "NormalY", "NormalZ"].map(|name| format!("property {own} {name}\n"));
    let header = |encoding: &str| {
        format!(
            "ply\nformat {encoding} 1.0\nelement vertex 5\n{}property bool kept\nend_header\n",
            properties("half").concat()
        )
    };
    let row = [0x00, 0x3C, 0x00, 0xC0, 0x00, 0x38, 0, 0, 0, 0, 0x00, 0x3C, 1];
    let mesh = read([header("binary_little_endian").into_bytes(), row.repeat(5)].concat());
    assert_eq!((positions(&mesh)[4], mesh.normals()[4]), ([1.0, -2.0, 0.5], [0.0, 0.0, 1.0]));
    assert_eq!(property(&mesh, "kept"), [1.0; 5]);
    assert!(mesh == read(header("ascii") + &"1 -2 0.5 0 0 1 1\n".repeat(5)));

    let mesh = read(text(&format!("element edge 2\n{CORNERS}"), "2 0 1\n3 1 2 0\n"));
    assert_eq!((mesh.lines().len(), mesh.lines().position_indices()), (2, &[0, 1, 1, 2, 0][..]));
    let packed =
        "ply\nformat binary_little_endian 1.0\nelement vertex 1\nproperty uint packed_position\nend_header\n1234";
    assert!(refusal(packed).message().contains("Gaussian splat"));
}

#[test]
fn binary_rows_that_are_longer_than_declared_are_an_error() {
    let file = |faces: &str, data: &[u8]| {
        let header = format!("ply\nformat binary_little_endian 1.0\nelement vertex 5\n{XYZ}{faces}end_header\n");
        [header.as_bytes(), data].concat()
    };
    assert!(refusal(file("", &[1; 5 * 16])).message().contains("4 for each of the 5 vertices"));
    let faces = format!("element face 2\n{CORNERS}");
    let data = [&[0; 5 * 13][..], &[3, 0, 0, 0, 0, 1, 0, 0, 0, 2, 0, 0, 0].repeat(2)].concat();
    assert!(refusal(file(&faces, &data)).message().contains("longer than the header declares"));
    assert_eq!(kinds(read(file("", &[1; 5 * 12 + 7])).warnings()), [("surplus-data", 1, None)]);
}

#[test]
fn a_face_has_a_limit_on_its_corners_in_every_format() {
    const LIMIT: usize = 1 << 22;
    let header = format!("ply\nformat binary_little_endian 1.0\nelement vertex 1\n{XYZ}element face 1\n")
        + "property list uint uchar vertex_indices\nend_header\n";
    let start = |corners: usize| [header.as_bytes(), &[0; 12], &(corners as u32).to_le_bytes()].concat();
    // The input has no end, so it must be refused by the count alone.
    let over = start(LIMIT + 1);
    let mut errors = vec![objrush::load(Source::reader(over.chain(std::io::repeat(0)))).unwrap_err()];
    for text in [
        text(&format!("element face 1\n{CORNERS}"), "4194305 0 1 2\n"),
        "OFF\n1 1 0\n0 0 0\n4194305 0 0 0\n".into(),
        format!("v 0 0 0\nf{}\n", " 1".repeat(LIMIT + 1)),
    ] {
        errors.push(objrush::load(Source::bytes(&text)).unwrap_err());
    }
    for error in errors {
        assert!(error.kind() == ErrorKind::Limit && error.message().contains("4194305 corners"), "{error}");
    }
    let most = [start(LIMIT), vec![0; LIMIT]].concat();
    assert_eq!(objrush::load(Source::bytes(&most)).unwrap().faces().position_indices().len(), LIMIT);
}

#[test]
fn what_has_no_place_earns_a_warning() {
    let mesh = read(text(
        &format!("made by hand\nelement camera 1\nproperty float f\nelement face 1\n{CORNERS}"),
        "35\n2 0 1\n9 9\n",
    ));
    let expected = [
        ("loose-syntax", 1, Some(7)),
        ("skipped-data", 1, Some(8)),
        ("short-element", 1, Some(17)),
        ("surplus-data", 1, Some(18)),
    ];
    assert_eq!(kinds(mesh.warnings()), expected);
}

#[test]
fn a_header_has_limits() {
    for filling in ["property float p\n".repeat(1000), "element e 0\n".repeat(2000), "comment x\n".repeat(500_000)] {
        assert_eq!(objrush::load(Source::bytes(&text(&filling, ""))).unwrap_err().kind(), ErrorKind::Limit);
    }
}

#[test]
fn no_break_spaces_in_a_header_are_blanks() {
    let clean = String::from_utf8(Model::new(6, 20).write("ascii")).unwrap();
    let mesh = read(clean.replace("property ", "property\u{A0}"));
    assert!(mesh == read(&clean) && mesh.warnings().is_empty());
}
