//! The files of `tests/cases/wild`, which are written as other programs write them.

use objrush::{Format, Mesh, Options, Source};
use serde_json::Value;

use super::property;
use crate::support::repository;

fn assert_near(name: &str, found: impl IntoIterator<Item = f64>, wanted: &Value, slack: f64) {
    let Some(rows) = wanted.as_array() else { return };
    let wanted: Vec<f64> = rows.iter().flat_map(|row| row.as_array().unwrap()).flat_map(Value::as_f64).collect();
    let found: Vec<f64> = found.into_iter().collect();
    let are_near = found.len() == wanted.len() && found.iter().zip(&wanted).all(|(a, b)| (a - b).abs() <= slack);
    assert!(are_near, "{name}: {found:?}, not {wanted:?}");
}

fn face_colors_in_ply(mesh: &Mesh) -> Vec<f64> {
    let mut ply = Vec::new();
    Options::new().write(mesh, &mut ply, Format::Ply).unwrap();
    let again = objrush::load(Source::bytes(&ply)).unwrap();
    let channels = ["red", "green", "blue"].map(|name| property(&again, name));
    (0..again.faces().len()).flat_map(|face| channels.each_ref().map(|channel| channel[face])).collect()
}

#[test]
fn each_case_gives_its_expected_values() {
    let folder = repository("tests/cases/wild");
    let listing: Value = serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap();
    let cases: Vec<_> = listing.as_object().unwrap().iter().filter(|(_, own)| own["format"] == "outcome").collect();
    assert_eq!(cases.len(), 26);
    for (name, wanted) in cases {
        let loaded = objrush::load(folder.join(name));
        if let Some(words) = wanted["refused"].as_array() {
            let error = loaded.unwrap_err();
            let message = format!("{} {}", error.message(), error.help().unwrap_or_default());
            assert!(words.iter().all(|word| message.contains(word.as_str().unwrap())), "{message}");
            continue;
        }
        let mesh = loaded.unwrap();
        for (key, count) in [("faces", mesh.faces().len()), ("lines", mesh.lines().len())] {
            assert!(wanted[key].is_null() || wanted[key] == count, "{key} of {name}");
        }
        let positions = (0..).map_while(|index| mesh.positions().get(index)).flatten();
        assert_near(name, positions, &wanted["positions"], wanted["slack"].as_f64().unwrap_or(1e-6));
        assert_near(name, mesh.normals().iter().flatten().map(|&own| own.into()), &wanted["normals"], 1e-6);
        assert_near(name, mesh.colors().iter().flatten().map(|&own| 255.0 * f64::from(own)), &wanted["colors"], 1.5);
        for (key, values) in wanted["properties"].as_object().into_iter().flatten() {
            assert_eq!(Value::from(property(&mesh, key)), *values, "{name}");
        }
        if wanted["face_colors"].is_array() {
            assert_near(name, face_colors_in_ply(&mesh), &wanted["face_colors"], 0.0);
        }
    }
}

#[test]
fn bytes_after_a_gzip_stream_earn_a_warning() {
    let mesh = objrush::load(repository("tests/cases/wild/trailing-bytes.obj.gz")).unwrap();
    assert_eq!(mesh.warnings()[0].kind().name(), "surplus-data");
}
