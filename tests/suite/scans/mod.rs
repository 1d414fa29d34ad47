//! PLY, STL, OFF, point text and zip archives.

#[cfg(feature = "zip")]
mod archives;
mod off;
mod ply;
mod points;
mod random_ply;
mod recognition;
mod stl;
#[cfg(all(feature = "zip", feature = "gzip"))]
mod wild;
mod writing;

use std::ops::ControlFlow;

use fastrand::Rng;
use objrush::internals::grammar_only;
use objrush::{InputFormat, Mesh, Options, Origin, Precision, Source};
use serde_json::Value;

use crate::support::{backends, outcome, repository, try_load_with};

/// Loads `bytes` in every way, from a stream and in batches too, and asserts that all agree.
fn read_with(options: &Options, bytes: impl AsRef<[u8]>) -> Result<Mesh, objrush::Error> {
    let bytes = bytes.as_ref();
    let loaded = try_load_with(options, bytes);
    let options = options.clone().chunk_size(9 + bytes.len() / 30);
    let streamed = options.load(Source::reader(bytes).named("<bytes>"));
    let verdict = |result: &Result<Mesh, objrush::Error>| {
        result.as_ref().cloned().map_err(|error| (error.message().to_owned(), error.line()))
    };
    assert_eq!(verdict(&streamed), verdict(&loaded));
    let mesh = loaded?;
    let mut positions = Vec::new();
    let mut normal_indices = Vec::new();
    let mut first_property = Vec::<u8>::new();
    let summary = options.stream(Source::bytes(bytes), |batch| {
        match (batch.positions().as_f64(), mesh.positions().as_f32()) {
            // A batch may be f64 where the whole mesh is not.
            (Some(wide), Some(_)) => {
                positions.extend(wide.iter().flatten().flat_map(|&own| (own as f32).to_le_bytes()))
            }
            _ => positions.extend_from_slice(batch.positions().as_bytes()),
        }
        normal_indices.extend_from_slice(batch.faces().normal_indices());
        first_property.extend(batch.position_properties().take(1).flat_map(|property| property.bytes));
        ControlFlow::Continue(())
    })?;
    assert!(positions == mesh.positions().as_bytes() && normal_indices == mesh.faces().normal_indices());
    assert!(first_property == mesh.position_properties().next().map_or(&[][..], |property| property.bytes));
    assert_eq!((summary.counts().faces as usize, summary.color_scale()), (mesh.faces().len(), mesh.color_scale()));
    Ok(mesh)
}

fn read(bytes: impl AsRef<[u8]>) -> Mesh {
    read_with(&Options::new(), bytes).unwrap()
}

fn refusal(bytes: impl AsRef<[u8]>) -> objrush::Error {
    read_with(&Options::new(), bytes).unwrap_err()
}

fn property(mesh: &Mesh, name: &str) -> Vec<f64> {
    let found = mesh.position_properties().chain(mesh.face_properties()).find(|own| own.name == name).unwrap();
    (0..).map_while(|index| found.get(index)).collect()
}

/// Asserts that whatever damage makes of `bytes`, every back end and chunk size agrees with the grammar alone, and that
/// what loads is valid. Returns how many of the 300 trials fail.
fn damage(bytes: &[u8], format: InputFormat, seed: u64) -> usize {
    let mut rng = Rng::with_seed(seed);
    let trial = |round: usize| {
        let mut damaged = bytes.to_vec();
        let place = rng.usize(..damaged.len());
        let byte = rng.choice(*b"  \t\n\r#-+.e,;\"039\0\xFF").unwrap();
        match round % 4 {
            0 => damaged.insert(place, byte),
            1 => drop(damaged.remove(place)),
            2 if round.is_multiple_of(3) => damaged.truncate(place),
            _ => damaged[place] = byte,
        }
        let options = match round % 5 {
            0 => Options::new().skip_invalid(true),
            1 => Options::new().origin(Origin::Auto),
            2 => Options::new().precision(Precision::F64),
            _ => Options::new(),
        }
        .input_format(format);
        let expected = outcome(&grammar_only(options.clone()), &damaged);
        for &backend in backends() {
            let options = options.clone().backend(backend).chunk_size(rng.usize(20..3000));
            assert_eq!(outcome(&options, &damaged), expected, "{backend}: {}", damaged.escape_ascii());
        }
        if let Ok((mesh, _)) = &expected {
            assert!(mesh.faces().position_indices().iter().all(|&index| (index as usize) < mesh.positions().len()));
        }
        expected.is_err()
    };
    (0..300).map(trial).filter(|&has_failed| has_failed).count()
}

#[test]
fn each_case_gives_its_expected_result() {
    let folder = repository("tests/cases/scans");
    let listing: Value = serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap();
    assert!(listing.as_object().unwrap().len() > 25);
    for (name, expected) in listing.as_object().unwrap() {
        let loaded = objrush::load(folder.join(name));
        if expected["refused"] == true {
            let message = loaded.unwrap_err().to_string();
            let mut words = expected["says"].as_array().into_iter().flatten();
            assert!(words.all(|word| message.contains(word.as_str().unwrap())), "{message}");
            continue;
        }
        let mesh = loaded.unwrap();
        assert_eq!(mesh.format().unwrap().name(), expected["format"], "{name}");
        assert_eq!(
            [mesh.positions().len(), mesh.faces().len()],
            ["positions", "faces"].map(|key| expected[key].as_u64().unwrap() as usize),
            "{name}"
        );
        assert!(
            expected.get("warns").is_none_or(|warns| *warns != mesh.warnings().is_empty()),
            "{name}: {:?}",
            mesh.warnings()
        );
        let triangles = vec![3u32; mesh.faces().len()];
        for (key, checksum) in expected["crc32"].as_object().unwrap() {
            let usual = mesh.arrays().find(|array| array.name == key).map(|array| array.bytes);
            let mut properties = mesh.position_properties().chain(mesh.face_properties());
            let named = properties.find(|own| key.split_once('.').is_some_and(|(_, name)| name == own.name));
            let absent = if key == "face_sizes" { bytemuck::cast_slice(&triangles) } else { &[][..] };
            // The checksums of point text's columns are those of f32.
            let narrowed: Option<Vec<u8>> = named.filter(|_| expected["format"] == "points").map(|column| {
                property(&mesh, column.name).into_iter().flat_map(|value| (value as f32).to_le_bytes()).collect()
            });
            assert_eq!(
                crc32fast::hash(usual.or(narrowed.as_deref()).or(named.map(|own| own.bytes)).unwrap_or(absent)),
                *checksum,
                "{key} of {name}"
            );
        }
    }
}
