//! The models in `tests/cases/looks`, `field` and `wild`, held to their `expected.json`.

use objrush::Options;
use serde_json::{Value, json};

use super::{Glb, index};
use crate::support::repository;

/// A null in an array matches anything.
fn is_close(found: &Value, wanted: &Value, slack: f64) -> bool {
    match (found, wanted) {
        (Value::Array(found), Value::Array(wanted)) => {
            let matches = |(found, wanted): (&Value, &Value)| wanted.is_null() || is_close(found, wanted, slack);
            found.len() == wanted.len() && found.iter().zip(wanted).all(matches)
        }
        (Value::Number(_), Value::Number(_)) => (found.as_f64().unwrap() - wanted.as_f64().unwrap()).abs() <= slack,
        _ => found == wanted,
    }
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn observed(glb: &Glb, material: &Value, key: &str) -> Value {
    let finish = &material["pbrMetallicRoughness"];
    let or = |value: &Value, default: Value| if value.is_null() { default } else { value.clone() };
    match key {
        "base" => json!(glb.corners(&finish["baseColorTexture"])),
        "packed" => json!(glb.corners(&finish["metallicRoughnessTexture"])),
        "normal" => json!(glb.corners(&material["normalTexture"])),
        "factor" => finish["baseColorFactor"].clone(),
        "roughness" => finish["roughnessFactor"].clone(),
        "metal" => finish["metallicFactor"].clone(),
        "mode" => or(&material["alphaMode"], json!("OPAQUE")),
        "strength" => material["normalTexture"]["scale"].clone(),
        "glow" => material["emissiveFactor"].clone(),
        "name" => material["name"].clone(),
        "extensions" => json!(material["extensions"].as_object().unwrap().keys().collect::<Vec<_>>()),
        _ => panic!("no case has {key}"),
    }
}

#[test]
fn every_case_looks_as_expected() {
    let mut count = 0;
    for folder in ["tests/cases/looks", "tests/cases/field", "tests/cases/wild"].map(repository) {
        let cases: Value = serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap();
        for (name, wanted) in cases.as_object().unwrap() {
            if wanted["format"] == "outcome" {
                continue;
            }
            let input = folder.join(name);
            let options = match items(&wanted["options"]).map(|word| word.as_str().unwrap()).collect::<Vec<_>>()[..] {
                ["--assets", assets] => {
                    Options::new().assets(input.with_file_name(assets.strip_prefix("{}/").unwrap()))
                }
                ["--encoding", label] => Options::new().encoding(label).unwrap(),
                _ => Options::new(),
            };
            let glb = Glb::of(&options, &input);
            let primitives = glb.primitives();
            assert!(wanted["says"].is_null() || !glb.warnings.is_empty(), "{name}");
            for words in items(&wanted["says"]).map(|words| words.as_str().unwrap()) {
                let suggests = |option| glb.warnings.iter().any(|warning| warning.related_options().contains(&option));
                assert!(words.strip_prefix("--").map_or(super::says(&glb.warnings, words), suggests), "{name}");
            }
            for attribute in items(&wanted["attributes"]).map(|attribute| attribute.as_str().unwrap()) {
                assert!(primitives.iter().all(|primitive| primitive["attributes"][attribute].is_u64()), "{name}");
            }
            let nodes: Vec<_> = items(&glb.json["nodes"]).map(|node| &node["name"]).collect();
            assert!(wanted["nodes"].is_null() || json!(nodes) == wanted["nodes"], "{name}");
            let corners = |primitive: &&Value| index(&glb.json["accessors"][index(&primitive["indices"])]["count"]);
            let triangles = || primitives.iter().map(corners).sum::<usize>() / 3;
            assert!(wanted["triangles"].is_null() || wanted["triangles"] == triangles(), "{name}");
            for (place, material) in items(&wanted["materials"]).enumerate() {
                for (key, value) in material.as_object().unwrap() {
                    let found = observed(&glb, &glb.json["materials"][place], key);
                    let slack = if ["base", "packed", "normal"].contains(&&key[..]) { 8.0 } else { 0.01 };
                    assert!(is_close(&found, value, slack), "{name}: {key} is {found}, not {value}");
                }
            }
            count += 1;
        }
    }
    assert_eq!(count, 40);
}
