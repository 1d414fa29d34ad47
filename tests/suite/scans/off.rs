use objrush::{ErrorKind, InputFormat, Options, Source};

use super::random_ply::Model;
use super::{damage, property, read, read_with, refusal};
use crate::support::positions;

fn off(model: &Model) -> String {
    let value = |name: &str, row: usize| model.column(name).unwrap()[row] as f32;
    let count = model.columns[0].2.len();
    let vertex = |row: usize| format!("{} {} {}\n", value("x", row), value("y", row), value("z", row));
    let face = |face: &Vec<u32>| {
        format!("{}{}\n", face.len(), face.iter().map(|index| format!(" {index}")).collect::<String>())
    };
    let rows: String = (0..count).map(vertex).chain(model.faces.iter().map(face)).collect();
    format!("# a comment\nOFF\n{count} {} 0\n{rows}", model.faces.len())
}

#[test]
fn random_files_read_like_their_ply() {
    for seed in 0..12 {
        let model = Model::new(seed, 200);
        let expected = read(model.write("binary_little_endian"));
        for text in [off(&model), off(&model).replace('\n', " # note 1\r\n\r\n").replace(' ', "  ")] {
            let mesh = read(text);
            assert!(positions(&mesh) == positions(&expected) && mesh.faces().sizes() == expected.faces().sizes());
            assert_eq!(mesh.faces().position_indices(), expected.faces().position_indices());
        }
    }
}

#[test]
fn damaged_files_give_the_same_result_everywhere() {
    assert!((60..290).contains(&damage(off(&Model::new(2, 50)).as_bytes(), InputFormat::Off, 0)));
}

#[test]
fn vertices_and_faces_can_have_colours() {
    let mesh = read(format!(
        "cnoff 3 3\n{}3 0 1 2\n3 0 1 2 255 0 51\n3 0 1 2 0.5 1 1\n",
        "1 2 3 0 0 1 255 0 51 102\n".repeat(3)
    ));
    assert_eq!((mesh.normals()[2], mesh.colors()[2], mesh.alphas()[2]), ([0.0, 0.0, 1.0], [1.0, 0.0, 0.2], 0.4));
    assert_eq!((property(&mesh, "red"), property(&mesh, "green")), (vec![1.0, 1.0, 0.5], vec![1.0, 0.0, 1.0]));
    assert_eq!(mesh.face_properties().count(), 3);
    assert!(refusal("OFF\n2 0 0\n1 2 3\n").message().contains("declares 2 vertices, but has 1"));
    assert_eq!(refusal("OFF\n1 1 0\n1 2 3\n3 0 0 1\n").line(), Some(4));
}

const CORNERS: [[f32; 3]; 3] = [[0.5, 0.0, 0.0], [2.0, 0.0, 0.0], [0.0, 3.0, 1.0]];

/// A triangle whose vertices all have `rest` after their position.
fn triangle(keyword: &str, rest: &str) -> String {
    let vertices: String = CORNERS.iter().map(|[x, y, z]| format!("{x} {y} {z} {rest}\n")).collect();
    format!("{keyword}\n3 1 0\n{vertices}3 0 1 2\n")
}

#[test]
fn each_writer_s_order_of_colour_and_normal_is_read() {
    for (keyword, rest) in [
        ("NCSTOFF", "255 0 51 255 0 0.6 0.8 0.25 0.75"),
        ("STCNOFF", "0 0.6 0.8 1 0 0.2 1 0.25 0.75"),
        ("STCNOFF", "0 0.6 0.8 255 0 51 0.25 0.75"),
        ("STCNOFF", "255 0 51 255 0 0.6 0.8 0.25 0.75"),
        ("STNCOFF", "0 0.6 0.8 255 0 51 0.25 0.75"),
        ("STCNOFF", "\n0 0.6 0.8 # normal\n255 0 51 255\n0.25 0.75"),
    ] {
        let mesh = read(triangle(keyword, rest));
        assert_eq!(
            (positions(&mesh), mesh.colors()[2], mesh.normals()[2], mesh.texcoords()[2]),
            (&CORNERS[..], [1.0, 0.0, 0.2], [0.0, 0.6, 0.8], [0.25, 0.75]),
            "{keyword} {rest}"
        );
        assert_eq!(mesh.faces().texcoord_indices(), [0, 1, 2]);
    }
    // Where the values could be either, the keyword decides.
    assert_eq!(read(triangle("CNOFF", "0 0 1 1 0 0")).colors()[0], [1.0, 0.0, 0.0]);
    assert_eq!(read(triangle("NCOFF", "0 0 1 1 0 0")).colors()[0], [0.0, 0.0, 1.0]);
}

#[test]
fn the_rows_overrule_the_keyword() {
    assert_eq!(read(triangle("OFF", "255 0 51")).colors()[1], [1.0, 0.0, 0.2]);
    assert_eq!(read(triangle("OFF", "0 -1 0")).normals()[1], [0.0, -1.0, 0.0]);
    assert_eq!(read(triangle("COFF", "\n255 0 51")).colors()[1], [1.0, 0.0, 0.2]);
    let mesh = read(triangle("COFF", "").replace("3 0 1 2", "3 0 1 2 255 0 51"));
    assert_eq!((positions(&mesh), mesh.colors().len(), property(&mesh, "red")), (&CORNERS[..], 0, vec![1.0]));
}

#[test]
fn other_dimensions_are_refused_by_name() {
    for (keyword, name) in [("4OFF", "`4OFF`"), ("C4OFF", "`C4OFF`"), ("nOFF\n5", "`nOFF`")] {
        let error = refusal(triangle(keyword, "1"));
        assert!(error.kind() == ErrorKind::Unsupported && error.message().contains(name), "{error}");
    }
    assert_eq!(positions(&read(triangle("nOFF\n3", ""))), CORNERS);
}

#[test]
fn a_file_needs_no_keyword_and_whole_points_are_no_counts() {
    for vertices in [50, 20_000] {
        let text = off(&Model::new(1, vertices)).replace("OFF\n", "");
        let mesh = objrush::load(Source::bytes(&text)).unwrap();
        assert_eq!((mesh.format(), mesh.faces().len()), (Some(InputFormat::Off), 2 * vertices));
    }
    let grid: String = (0..30_000).map(|row| format!("{} {} 0\n", 50_000 + row % 200, 90_000 + row / 200)).collect();
    for text in ["3 1 0\n0 0 0\n2 0 0\n0 3 1\n3 0 1\n", &grid] {
        assert_eq!(objrush::load(Source::bytes(text)).unwrap().format(), Some(InputFormat::Points));
    }
}

#[test]
fn rows_can_span_lines_but_a_short_one_takes_nothing_from_the_next() {
    let clean = off(&Model::new(3, 120));
    let (header, rows) = clean.split_at(clean.find(" 0\n").unwrap() + 3);
    let wrapped = format!("{header}{}", rows.replace(' ', "\n"));
    assert!(read(&wrapped) == read(&clean));
    assert!(damage(wrapped.as_bytes(), InputFormat::Off, 1) > 60);
    let start = "OFF\n4 2 0\n0 0 0\n1 0 0\n0 1 0\n1 1 0\n";
    assert_eq!(property(&read(format!("{start}3\n0 1 2 255 0 0\n3 0\n1 3")), "green"), [0.0, 1.0]);
    let short = format!("{start}3 0 1\n3 0 1 2\n");
    assert_eq!(refusal(&short).line(), Some(7));
    assert_eq!(read_with(&Options::new().skip_invalid(true), &short).unwrap().faces().position_indices(), [0, 1, 2]);
    assert!(refusal(format!("{start}3 0 1 2\n3\n0\n1\n")).message().contains("declares 2 faces, but has 1"));
}

#[test]
fn the_scale_of_face_colours_is_decided_once() {
    let reds = |colors: &[&str]| {
        let faces: String = colors.iter().map(|color| format!("3 0 0 0 {color}\n")).collect();
        let mesh = read(format!("OFF\n1 {} 0\n0 0 0\n{faces}", colors.len()));
        property(&mesh, "red").iter().map(|red| (255.0 * red).round()).collect::<Vec<_>>()
    };
    assert_eq!(reds(&["1 1 1", "", "51 0 0"]), [1.0, 255.0, 51.0]);
    assert_eq!(reds(&["1 0 0", "0 1 0"]), [255.0, 0.0]);
    assert_eq!(reds(&["257 0 0", "65535 0 0"]), [1.0, 255.0]);
}

#[test]
fn binary_files_are_read_in_either_writer_s_layout() {
    let model = Model::new(5, 256);
    let expected = read(off(&model));
    for (is_big_endian, counts_colors) in [(true, true), (true, false), (false, true), (false, false)] {
        let mut words = vec![256, 512, 0];
        words.extend(positions(&expected).as_flattened().iter().map(|value| value.to_bits()));
        for (number, face) in model.faces.iter().enumerate() {
            words.push(face.len() as u32);
            words.extend(face);
            match number {
                _ if !counts_colors => {}
                300 => words.extend([3, 0.5f32.to_bits(), 0, 0]),
                _ => words.push(0),
            }
        }
        let mut bytes = b"OFF BINARY\n".to_vec();
        bytes.extend(words.iter().flat_map(|word| if is_big_endian { word.to_be_bytes() } else { word.to_le_bytes() }));
        let mesh = read(&bytes);
        assert!(positions(&mesh) == positions(&expected) && mesh.warnings().is_empty());
        assert_eq!(mesh.faces().position_indices(), expected.faces().position_indices());
        if counts_colors {
            assert_eq!(property(&mesh, "red")[299..302], [1.0, 0.5, 1.0]);
        }
        assert!(refusal(&bytes[..bytes.len() - 2]).message().contains("declares 512 faces, but has 511"));
    }
}
