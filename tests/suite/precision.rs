//! Coordinates keep their digits with no option.

use std::ops::ControlFlow;

use objrush::{Attribute, Format, Mesh, Options, Origin, Precision, Source, Up, WarningKind};
use serde_json::{Value, json};

use crate::support::{Folder, kinds, load};

const SURVEY: [[f64; 3]; 3] =
    [[612345.671, 5432109.013, 231.457], [612446.002, 5432109.517, 233.1], [612345.113, 5432210.771, 230.9]];
const DEGREES: [[f64; 3]; 3] =
    [[8.54123451, 47.37123452, 402.1], [8.54223453, 47.37123454, 455.7], [8.54123455, 47.37223456, 391.3]];

fn obj(positions: &[[f64; 3]]) -> String {
    positions.iter().map(|[x, y, z]| format!("v {x} {y} {z}\n")).collect::<String>() + "f 1 2 3\n"
}

/// Loads from memory, which can be read twice, and asserts that a pipe gives the same.
fn load_both_ways(text: &str) -> Mesh {
    let mesh = load(text);
    for chunk in [16, 300, 1 << 20] {
        let options = Options::new().chunk_size(chunk);
        let piped = options.load(Source::reader(text.as_bytes())).unwrap();
        assert_eq!(piped.positions().as_bytes(), mesh.positions().as_bytes());
        assert_eq!(piped.warnings().len(), mesh.warnings().len());
        for source in [Source::reader(text.as_bytes()), Source::bytes(text)] {
            let summary = options.summarize(source).unwrap();
            assert_eq!(summary.bounds(), mesh.bounds());
            assert_eq!(summary.precision() == Precision::F64, mesh.positions().as_f64().is_some());
        }
    }
    mesh
}

fn true_positions(mesh: &Mesh) -> Vec<[f64; 3]> {
    let origin = mesh.origin().unwrap_or_default();
    let positions = (0..).map_while(|index| mesh.positions().get(index));
    positions.map(|own| [0, 1, 2].map(|axis| own[axis] + origin[axis])).collect()
}

fn assert_near(found: &[[f64; 3]], expected: &[[f64; 3]], tolerance: [f64; 3]) {
    for wanted in expected {
        let is_near = |own: &[f64; 3]| (0..3).all(|axis| (own[axis] - wanted[axis]).abs() <= tolerance[axis]);
        assert!(found.iter().any(is_near), "{wanted:?} is not in {found:?}");
    }
}

fn glb_json(glb: &[u8]) -> Value {
    let length = u32::from_le_bytes(glb[12..16].try_into().unwrap()) as usize;
    serde_json::from_slice(&glb[20..20 + length]).unwrap()
}

#[test]
fn far_meshes_are_f64_and_earn_no_warning() {
    let small_and_remote = [[500.0001, 0.0, 0.0], [500.0002, 0.5, 0.0], [500.0003, 0.0, 0.5]];
    let large = [[0.0, 0.0, 0.1], [0.0, -10000.0, 0.0], [1.0, 0.0, 0.0]];
    let beyond_f32 = [[0.0, 0.0, 0.1], [0.0, 1e39, 0.0], [1.0, 0.0, 0.0]];
    let collapsed_in_f32 = [[1.000000001, 1.0, 1.0], [1.0, 1.000000001, 1.0], [1.0, 1.0, 1.000000001]];
    for positions in [SURVEY, DEGREES, small_and_remote, large, beyond_f32, collapsed_in_f32, [DEGREES[0]; 3]] {
        let mesh = load_both_ways(&obj(&positions));
        assert_eq!((mesh.positions().as_f64(), mesh.origin()), (Some(&positions[..]), None));
        assert_eq!(mesh.warnings(), []);
    }
}

#[test]
fn far_positions_count_however_late_they_come() {
    let mut positions: Vec<[f64; 3]> = (0..500).map(|index| [0.1 * f64::from(index), 0.123456789012, 0.7]).collect();
    positions.push(SURVEY[0]);
    assert_eq!(load_both_ways(&obj(&positions)).positions().as_f64().unwrap(), positions);
}

#[test]
fn other_meshes_are_f32_rounded_once_from_their_text() {
    // The first vertices seem remote. The third has numbers that f64 rounds to exactly between two f32.
    let text = "v 900.1 900.2 900.3\nv 900.2 900.3 900.1\nv 1.00000005960464477539063 1.00000017881393432617187 1e-40\n\
                v 9999.5 inf 0\nv 9999.9 0 0\n";
    for text in [text, "v 1 2 3\n", "v 0.1 0.2 0.3\n"] {
        let numbers = text.split_whitespace().filter(|&word| word != "v");
        let expected: Vec<f32> = numbers.map(|word| word.parse().unwrap()).collect();
        assert_eq!(load_both_ways(text).positions().as_f32().unwrap().as_flattened(), expected);
    }
}

#[test]
fn binary_f32_stays_f32_and_other_tables_follow_their_values() {
    let header = |format: &str, kind: &str| {
        let properties: String = ["x", "y", "z"].map(|axis| format!("property {kind} {axis}\n")).concat();
        format!("ply\nformat {format} 1.0\nelement vertex 3\n{properties}end_header\n").into_bytes()
    };
    let narrow = SURVEY.map(|position| position.map(|own| own as f32));
    let floats = narrow.as_flattened().iter().flat_map(|own| own.to_le_bytes());
    let floats = [header("binary_little_endian", "float"), floats.collect()].concat();
    assert_eq!((load(&floats).positions().as_f32(), load(&floats).warnings()), (Some(&narrow[..]), &[][..]));
    let checked = Options::new().check(Source::reader(&floats[..])).unwrap();
    assert_eq!((checked.precision(), checked.warnings()), (Precision::F32, &[][..]));

    let doubles = SURVEY.as_flattened().iter().flat_map(|own| own.to_le_bytes());
    let rows: String = SURVEY.map(|[x, y, z]| format!("{x} {y} {z}\n")).concat();
    let facet: String = SURVEY.map(|[x, y, z]| format!("vertex {x} {y} {z}\n")).concat();
    for bytes in [
        [header("binary_little_endian", "double"), doubles.collect()].concat(),
        [header("ascii", "float"), rows.clone().into_bytes()].concat(),
        format!("OFF\n3 0 0\n{rows}").into_bytes(),
        format!("solid\nfacet normal 0 0 1\nouter loop\n{facet}endloop\nendfacet\nendsolid\n").into_bytes(),
        rows.into_bytes(),
    ] {
        assert_eq!(load(&bytes).positions().as_f64().unwrap(), SURVEY);
        assert_eq!(Options::new().check(Source::reader(&bytes[..])).unwrap().precision(), Precision::F64);
    }
}

#[test]
fn a_stream_turns_to_f64_when_the_positions_need_it() {
    let text = "v 0 0 0\nv 1 1 1\n".to_owned() + &obj(&SURVEY) + "v 0.1 0.1 0.1\n";
    let mut wide = Vec::<[f64; 3]>::new();
    let summary = Options::new().chunk_size(1).stream(Source::bytes(&text), |batch| {
        wide.extend(batch.positions().as_f64().unwrap_or_default());
        ControlFlow::Continue(())
    });
    assert_eq!(summary.unwrap().precision(), Precision::F64);
    assert_eq!(wide, [&SURVEY[..], &[[0.1; 3]]].concat());
}

#[test]
fn asking_for_f32_warns_of_the_worst_axis() {
    for (positions, step) in [(SURVEY, "rounds y, which reaches 5432211, to steps of 0.5"), (DEGREES, "rounds y")] {
        let mesh = Options::new().precision(Precision::F32).load(Source::bytes(&obj(&positions))).unwrap();
        assert_eq!(kinds(mesh.warnings()), [("large-coordinate", 1, None)]);
        assert!(mesh.warnings()[0].message().contains(step), "{}", mesh.warnings()[0]);
    }
}

#[test]
fn every_output_keeps_the_place() {
    let folder = Folder::new();
    for (positions, tolerance) in [(SURVEY, [1e-4; 3]), (DEGREES, [1e-8, 1e-8, 1e-4])] {
        for format in [Format::Ply, Format::Obj, Format::Dump, Format::Stl, Format::Obj8] {
            let options = Options::new().up(Up::Y);
            let summary = options.convert(Source::bytes(&obj(&positions)), folder.path("out"), format).unwrap();
            assert_eq!(summary.warnings(), [], "{format}");
            let mesh = objrush::load(folder.path("out")).unwrap();
            match format {
                Format::Stl | Format::Obj8 => assert_near(&true_positions(&mesh), &positions, tolerance),
                _ => assert_eq!((mesh.positions().as_f64(), mesh.origin()), (Some(&positions[..]), None)),
            }
        }
    }
}

#[test]
fn a_model_that_is_merely_large_is_not_moved() {
    let building = [[0.0, 0.0, 0.0], [50000.0, 0.0, 0.0], [0.0, 30000.0, 12000.0]];
    let mut stl = Vec::new();
    let summary = Options::new().convert_to(Source::bytes(&obj(&building)), &mut stl, Format::Stl).unwrap();
    assert_eq!((summary.warnings(), load(&stl).origin()), (&[][..], None));
}

#[test]
fn a_stray_vertex_at_zero_does_not_cost_the_others_their_digits() {
    let mut positions = vec![[0.0; 3]];
    positions.extend(SURVEY.repeat(20));
    let mut stl = Vec::new();
    Options::new().convert_to(Source::bytes(&(obj(&positions) + "f 2 3 4\n")), &mut stl, Format::Stl).unwrap();
    assert_near(&true_positions(&load(&stl)), &SURVEY, [1e-4; 3]);
}

#[test]
fn a_survey_lies_flat_in_gltf_unless_its_up_axis_is_given() {
    let translation = |options: Options, positions: &[[f64; 3]]| {
        let mut glb = Vec::new();
        assert_eq!(options.convert_to(Source::bytes(&obj(positions)), &mut glb, Format::Glb).unwrap().warnings(), []);
        glb_json(&glb)["nodes"][0]["translation"].clone()
    };
    assert_eq!(translation(Options::new(), &SURVEY), json!([612000.0, 0.0, -5432000.0]));
    assert_eq!(translation(Options::new().origin(Origin::Auto), &SURVEY), json!([612000.0, 0.0, -5432000.0]));
    assert_eq!(translation(Options::new().up(Up::Y), &SURVEY), json!([612000.0, 5432000.0, 0.0]));
    let already_y_up = SURVEY.map(|[x, y, z]| [x, z, -y]);
    assert_eq!(translation(Options::new(), &already_y_up), json!([612000.0, 0.0, -5432000.0]));
}

#[test]
fn saving_obeys_the_precision_the_origin_and_what_to_leave_out() {
    let mesh = load(obj(&SURVEY) + "vn 0 0 1\n");
    let options = Options::new().origin(Origin::Auto).precision(Precision::F32).without(Attribute::Normals);
    let mut dump = Vec::new();
    options.write(&mesh, &mut dump, Format::Dump).unwrap();
    let saved = load(&dump);
    assert_eq!((saved.origin(), saved.normals().len()), (Some([612000.0, 5432000.0, 0.0]), 0));
    assert_eq!(saved.positions().as_f32().unwrap()[0], [345.671, 109.013, 231.457]);
    let warnings = Options::new().precision(Precision::F32).write(&mesh, Vec::new(), Format::Ply).unwrap();
    assert!(warnings.iter().any(|warning| warning.kind() == WarningKind::LargeCoordinate));
}

#[cfg(feature = "cli")]
#[test]
fn the_tiles_of_a_batch_share_one_origin() {
    use crate::cli::{command, finish};

    let folder = Folder::new();
    let moved = |by: f64| SURVEY.map(|[x, y, z]| [x + by, y, z]);
    let tiles = [("b", SURVEY), ("c", moved(3000.0)), ("d", moved(400_000.0))];
    folder.write("in/a.obj", crate::support::TRIANGLE.to_owned() + "f 1 2 3\n");
    for (name, positions) in tiles {
        folder.write(&format!("in/{name}.obj"), obj(&positions));
    }
    let (status, _, errors) = finish(&mut command(&folder, "convert in --out-dir out --to stl"));
    assert!(status == 0 && errors.lines().count() == 1 && errors.contains("d.stl: the mesh is too far"), "{errors}");
    let output = |name: &str| objrush::load(folder.path(&format!("out/{name}.stl"))).unwrap();
    let eastings = ["a", "b", "c", "d"].map(|name| output(name).origin().map(|origin| origin[0]));
    assert_eq!(eastings, [None, Some(612000.0), Some(612000.0), Some(1012000.0)]);
    for (name, positions) in tiles {
        assert_near(&true_positions(&output(name)), &positions, [3e-4; 3]);
    }
}
