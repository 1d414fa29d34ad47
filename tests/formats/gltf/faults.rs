//! Files that are damaged, cut, too large or merely odd.

use objrush::ErrorKind;

use super::*;

#[test]
fn an_error_names_its_cause_and_place() {
    let cases = [
        ("/nodes/0", json!({"children": [0]}), ErrorKind::Corrupt, "`nodes[0]` is its own ancestor"),
        ("/nodes/0/mesh", json!(3), ErrorKind::Index, "`meshes[3]` does not exist"),
        ("/accessors/0/count", json!(4_000_000_000u32), ErrorKind::Corrupt, "4000000000 rows, but its view has 3"),
        ("/accessors/0/count", json!(-1), ErrorKind::Syntax, "-1.0 is not an index, count or offset at line 1"),
        ("/accessors/0/count", json!(2), ErrorKind::Index, "the index 2 is out of range for 2 vertices"),
        ("/accessors/0/type", json!("VEC2"), ErrorKind::Corrupt, "its POSITION has 2 numbers"),
        ("/accessors/0/componentType", json!(7), ErrorKind::Corrupt, "unknown component type 7"),
        ("/bufferViews/0/byteOffset", json!(40), ErrorKind::Corrupt, "`bufferViews[0]` ends at byte 76"),
        ("/meshes/0/primitives/0/indices", json!(0), ErrorKind::Corrupt, "primitives[0]`: its indices are not"),
        ("/asset/version", json!("3.0"), ErrorKind::Unsupported, "version `3.0`"),
    ];
    for (pointer, value, kind, message) in cases {
        let mut model = Model::of(&CORNERS);
        model.indices(&[0, 1, 2]);
        *model.json.pointer_mut(pointer).unwrap() = value;
        assert_says(model.error(), message);
        assert_eq!(model.error().kind(), kind, "{message}");
    }
    let old = br#"{"accessors": {"a": {}}, "asset": {"version": "1.0"}}"#;
    assert_says(load_with(&Options::new(), old).unwrap_err(), "version `1.0`");
}

#[test]
fn a_required_extension_is_named_and_refused_unless_only_the_look_needs_it() {
    let mut model = Model::of(&CORNERS);
    model.json["extensionsRequired"] = json!(["KHR_materials_sheen", "KHR_mesh_quantization"]);
    assert_eq!(said(&model.load()), "skipped-data: left out the extension `KHR_materials_sheen`\n");
    model.add("extensionsRequired", "ACME_voxels".into());
    assert_says(model.error(), "requires `ACME_voxels`, which");
    assert_eq!(model.error().kind(), ErrorKind::Unsupported);
}

#[test]
fn every_cut_is_an_error() {
    let model = Model::of(&CORNERS);
    let glb = model.glb();
    for length in 12..glb.len() {
        let error = objrush::load(Source::bytes(&glb[..length])).unwrap_err();
        assert_says(error, &format!("declares {} bytes, but has {length}", glb.len()));
    }
    let text = model.text(Some(&data_uri(&model.buffer)));
    for length in 20..text.len() {
        assert_says(objrush::load(Source::bytes(&text[..length])).unwrap_err(), "the file is cut");
    }
    let short = model.text(Some(&data_uri(&model.buffer[..30])));
    assert_says(load_with(&Options::new(), &short).unwrap_err(), "declares 36 bytes, but has 30");
}

#[test]
fn skipping_keeps_what_is_whole() {
    let mut model = Model::of(&CORNERS);
    model.indices(&[0, 1, 2, 0, 1, 9, 2, 1, 0]);
    let last = model.accessor(&CORNERS, F32);
    model.json["meshes"][0]["primitives"].as_array_mut().unwrap().push(json!({"attributes": {"POSITION": last}}));
    assert_eq!(model.error().related_options(), ["skip_invalid"]);
    let glb = model.glb();
    let mesh = load_with(&Options::new().skip_invalid(true), &glb[..glb.len() - 5]).unwrap();
    assert_eq!(mesh.faces().position_indices(), [0, 1, 2, 2, 1, 0]);
    assert_eq!((mesh.warnings()[0].kind().name(), mesh.warnings()[0].count()), ("skipped-invalid", 3));
}

#[test]
fn a_small_file_cannot_stand_for_a_huge_scene() {
    let refusal = |model: &Model| objrush::load(Source::bytes(&model.glb())).unwrap_err().kind();
    let mut doubling = Model::of(&CORNERS);
    let levels = (1..60).map(|next| json!({"children": [next, next]}));
    doubling.json["nodes"] = levels.chain([json!({"mesh": 0})]).collect();
    assert_eq!(refusal(&doubling), ErrorKind::Limit);

    let mut instanced = Model::of(&CORNERS);
    let zeros = instanced.add("accessors", json!({"componentType": F32, "type": "VEC3", "count": 1_000_000_000}));
    instanced.json["nodes"][0]["extensions"] =
        json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": zeros}}});
    assert_eq!(refusal(&instanced), ErrorKind::Limit);
    instanced.json["accessors"][zeros]["count"] = 100_000.into();
    let limited = Options::new().memory_limit(1 << 20).load(Source::bytes(&instanced.glb()));
    assert_eq!(limited.unwrap_err().kind(), ErrorKind::Memory);
    assert_eq!(Options::new().summarize(Source::bytes(&instanced.glb())).unwrap().counts().faces, 100_000);

    let mut empty = Model::of(&CORNERS);
    empty.json["accessors"][0] = json!({"componentType": F32, "type": "VEC3", "count": 3_000_000_000u32});
    assert_eq!(refusal(&empty), ErrorKind::Limit);
}

#[test]
fn text_as_people_save_it_reads_like_clean_text() {
    let mut model = Model::of(&CORNERS);
    model.json["nodes"][0]["name"] = "NAME".into();
    let text = String::from_utf8(model.text(Some(&data_uri(&model.buffer)))).unwrap();
    let loose = text.replace("{\"", "{\r\n\t\"").replace("\"count\":3", "\"count\":3.0").replace('/', "\\/");
    assert_eq!(load_with(&Options::new(), format!("\u{FEFF}\r\n{loose}\0\0").as_bytes()).unwrap(), model.load());

    let (before, after) = text.split_once("NAME").unwrap();
    let latin = [before.as_bytes(), b"T\xFCr", after.as_bytes()].concat();
    assert_says(said(&load_with(&Options::new(), &latin).unwrap()), "name-encoding");
    let decoded = load_with(&Options::new().encoding("windows-1252").unwrap(), &latin).unwrap();
    assert_eq!(labels(&decoded, Label::Object), ["Tür"]);
}

#[test]
fn other_json_is_not_taken_for_gltf() {
    let tileset = br#"{"asset": {"version": "1.1"}, "geometricError": 5, "root": {}}"#;
    for text in [&tileset[..], br#"{"type": "FeatureCollection"}"#] {
        assert_says(load_with(&Options::new(), text).unwrap_err(), "JSON other than glTF");
    }
}
