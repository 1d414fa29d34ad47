//! The small files of `tests/cases`, most modelled on public bug reports, against a separate reader's results.

use objrush::{NO_INDEX, Options};
use serde_json::Value;

use crate::support::{backends, repository};

fn is_close(found: &Value, expected: &Value) -> bool {
    match (found, expected) {
        (Value::Array(found), Value::Array(expected)) => {
            found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| is_close(a, b))
        }
        (Value::Object(found), Value::Object(expected)) => {
            expected.iter().all(|(key, value)| is_close(&found[key], value))
        }
        (Value::Number(a), Value::Number(b)) => {
            (a.as_f64().unwrap() - b.as_f64().unwrap()).abs() <= 1e-6 * b.as_f64().unwrap().abs()
        }
        _ => found == expected,
    }
}

#[test]
fn each_case_gives_its_expected_result() {
    let listing: Value =
        serde_json::from_slice(&std::fs::read(repository("tests/cases/expected.json")).unwrap()).unwrap();
    assert!(listing.as_object().unwrap().len() > 50);
    for ((name, expected), &backend) in
        listing.as_object().unwrap().iter().flat_map(|case| backends().iter().map(move |backend| (case, backend)))
    {
        let path = repository("tests/cases").join(name);
        // The checksums are those of f32.
        let options = Options::new().backend(backend).chunk_size(40).precision(objrush::Precision::F32);
        if let Some(line) = expected.get("error_line") {
            assert_eq!(options.load(&path).unwrap_err().line(), line.as_u64(), "{name}");
            continue;
        }
        let info: Value = serde_json::from_str(&options.summarize(&path).unwrap().to_json()).unwrap();
        for key in [
            "positions",
            "texcoords",
            "normals",
            "colors",
            "faces",
            "corners",
            "lines",
            "points",
            "bounds",
            "materials",
        ] {
            assert!(is_close(&info[key], &expected[key]), "{key} of {name} is {}", info[key]);
        }
        let mesh = options.load(&path).unwrap();
        assert_eq!(!mesh.warnings().is_empty(), expected["warns"], "{name}");
        for (array, checksum) in expected["crc32"].as_object().unwrap() {
            let mut words: Vec<u32> = match (mesh.arrays().find(|own| own.name == array), array.as_str()) {
                (Some(own), _) => bytemuck::cast_slice(own.bytes).to_vec(),
                (None, "face_sizes") => vec![3; mesh.faces().len()],
                (None, _) => {
                    vec![NO_INDEX; if array.ends_with("indices") { mesh.faces().position_indices().len() } else { 0 }]
                }
            };
            if !array.contains('_') {
                words
                    .iter_mut()
                    .filter(|word| !f32::from_bits(**word).is_finite())
                    .for_each(|word| *word = f32::NAN.to_bits());
            }
            assert_eq!(crc32fast::hash(bytemuck::cast_slice(&words)), *checksum, "{array} of {name}");
        }
    }
}
