//! The steps and the measures, from the command line.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::Folder;

/// The exit status, standard output and standard error.
fn run(folder: &Folder, line: &str) -> (i32, String, String) {
    let done = Command::new(env!("CARGO_BIN_EXE_objrush"))
        .args(line.split(' '))
        .current_dir(folder.path(""))
        .output()
        .unwrap();
    (done.status.code().unwrap(), String::from_utf8(done.stdout).unwrap(), String::from_utf8(done.stderr).unwrap())
}

fn json(folder: &Folder, line: &str) -> Value {
    let (status, out, errors) = run(folder, line);
    assert_eq!(status, 0, "{errors}");
    serde_json::from_str(&out).unwrap()
}

fn with_torus(triangles: u64) -> Folder {
    let folder = Folder::new();
    let mut text = Vec::new();
    data_gen::Torus::new(triangles, false).write(&mut text).unwrap();
    folder.write("torus.obj", text);
    folder
}

#[test]
fn crops_merge_back_into_a_closed_mesh() {
    let folder = with_torus(15_000);
    assert_eq!(run(&folder, "convert torus.obj west.ply --crop -inf,-9,-9,0.1,9,9").0, 0);
    assert_eq!(run(&folder, "convert torus.obj east.stl --crop 0.1,-9,-9,inf,9,9").0, 0);
    let measures = &json(&folder, "info east.stl --measure --json")["measures"];
    assert_eq!([&measures["components"], &measures["watertight"]], [&json!(1), &json!(false)]);
    assert_eq!(run(&folder, "merge west.ply east.stl whole.rush --weld").0, 0);
    let whole = json(&folder, "info whole.rush --measure --json");
    assert_eq!(
        [&whole["faces"], &whole["objects"], &whole["measures"]["watertight"]],
        [&json!(15_000), &json!(2), &json!(true)]
    );
    assert!(run(&folder, "info whole.rush --measure").1.contains("watertight yes"));

    let (_, _, notes) = run(&folder, "convert whole.rush small.obj --to-up y --scale 1000 --simplify 10% --up z");
    assert!(notes.contains("simplified 15000 triangles to "), "{notes}");
    let small = json(&folder, "info small.obj --json");
    assert!((1350..=1500).contains(&small["faces"].as_u64().unwrap()));
    assert!((340.0..380.0).contains(&small["bounds"][1][1].as_f64().unwrap()));
}

#[test]
fn gltf_is_turned_to_y_unless_told_otherwise() {
    let folder = Folder::new();
    folder.write("a.obj", "v 1 2 3\nv 1 2 3\nv 1 2 3\nf 1 2 3\n");
    for (flags, expected) in [("--up z", [1.0, 3.0, -2.0]), ("--up z --to-up z", [1.0, 2.0, 3.0])] {
        assert_eq!(run(&folder, &format!("convert a.obj a.gltf {flags}")).0, 0);
        let gltf: Value = serde_json::from_slice(&folder.read("a.gltf")).unwrap();
        let position =
            &gltf["accessors"][gltf["meshes"][0]["primitives"][0]["attributes"]["POSITION"].as_u64().unwrap() as usize];
        assert_eq!([0, 1, 2].map(|axis| position["max"][axis].as_f64().unwrap()), expected);
    }
}

#[test]
fn bad_values_are_faults_of_usage() {
    let folder = Folder::new();
    for flags in [
        "--scale 0",
        "--simplify 0",
        "--simplify 0%",
        "--memory 1M",
        "--crop 1,0,0,0,1,1",
        "--crop 1,2",
        "--max-error -1",
    ] {
        let (status, _, errors) = run(&folder, &format!("convert absent.obj a.ply {flags}"));
        assert!(status == 2 && errors.contains(flags.split(' ').next().unwrap()), "{errors}");
    }
}

#[test]
fn small_triangles_at_map_coordinates_are_not_degenerate() {
    let text = "v 612345.67 5432109.01 0\nv 612345.68 5432109.01 0\nv 612345.67 5432109.02 0\nf 1 2 3\nf 1 2 2\n";
    for source in [objrush::Source::bytes(text), objrush::Source::reader(text.as_bytes())] {
        let summary = objrush::Options::new().precision(objrush::Precision::F32).check(source).unwrap();
        assert_eq!((summary.defects().unwrap().degenerate_faces, summary.precision()), (1, objrush::Precision::F32));
        assert_eq!(summary.warnings()[0].kind().name(), "large-coordinate");
        assert_eq!(summary.bounds().unwrap()[0][1], 5432109.0);
    }
}

#[test]
fn info_lists_properties_and_the_options_of_warnings() {
    let folder = Folder::new();
    let header = "ply\nformat ascii 1.0\nelement vertex 1\nproperty float x\nproperty float y\nproperty float z\n";
    folder.write("a.ply", format!("{header}property ushort in\"tensity\nend_header\n612345 0 0 7\n"));
    let summary = json(&folder, "info a.ply --json --precision f32");
    assert_eq!(summary["position_properties"], json!([{"name": "in\"tensity", "type": "U16"}]));
    assert_eq!(summary["warnings"][0]["options"], json!(["precision", "origin"]));
    assert!(run(&folder, "info a.ply").1.contains("in\"tensity: u16 for each position"));
}

#[test]
fn an_open_surface_has_a_volume_only_above_a_base() {
    let folder = Folder::new();
    folder.write("roof.obj", "v 0 0 3\nv 2 0 3\nv 2 2 3\nv 0 2 3\nf 1 2 3 4\n");
    assert_eq!(json(&folder, "info roof.obj --measure --json")["measures"].get("volume"), Some(&Value::Null));
    assert!(run(&folder, "info roof.obj --measure").1.contains("--base"));
    let measures = &json(&folder, "info roof.obj --measure --base -1 --json")["measures"];
    assert_eq!([&measures["volume"], &measures["base"], &measures["up"]], [&json!(16.0), &json!(-1.0), &json!("z")]);
    assert!(run(&folder, "info roof.obj --base 1 --up y").1.contains("0 above y = 1"));
}
