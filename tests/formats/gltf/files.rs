//! Buffers beside the model: where they are found, and that nothing replaces them.

use std::fs;

use objrush::{ErrorKind, Io};

use super::*;

#[test]
fn a_buffer_comes_from_a_uri_a_folder_an_archive_or_the_caller() {
    // Large enough to be mapped.
    let points: Vec<[f32; 3]> = (0..30_000).map(|own| [own as f32, 1.0, 2.0]).collect();
    let model = Model::of(&points);
    let want = objrush::load(Source::bytes(&model.glb())).unwrap();
    assert_eq!(objrush::load(Source::bytes(&model.text(Some(&data_uri(&model.buffer))))).unwrap(), want);

    let text = model.text(Some("my%20data.bin"));
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.gltf"), &text).unwrap();
    fs::write(folder.path().join("my data.bin"), &model.buffer).unwrap();
    for io in [Io::Auto, Io::Read] {
        assert_eq!(Options::new().io(io).load(folder.path().join("a.gltf")).unwrap(), want);
    }
    assert_eq!(Options::new().asset("my data.bin", &model.buffer).load(Source::bytes(&text)).unwrap(), want);
    assert_says(objrush::load(Source::bytes(&text)).unwrap_err(), "`my%20data.bin`: no folder to look in");
    #[cfg(feature = "zip")]
    {
        let archive = zipped(&[("in/a.gltf", &text), ("in/my data.bin", &model.buffer)]);
        assert_eq!(objrush::load(Source::bytes(&archive)).unwrap(), want);
    }
}

#[test]
fn a_scene_past_the_memory_budget_gives_the_same_dump() {
    let points: Vec<[f32; 3]> = (0..90_000).map(|own| [own as f32, 1.0, 2.0]).collect();
    let model = Model::of(&points);
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    fs::write(path("a.gltf"), model.text(Some("a.bin"))).unwrap();
    fs::write(path("a.bin"), &model.buffer).unwrap();
    let small = Options::new().memory(16_000_000).io(Io::Read);
    small.convert(path("a.gltf"), path("a.rush"), Format::Dump).unwrap();
    assert_eq!(objrush::load(path("a.rush")).unwrap(), objrush::load(path("a.gltf")).unwrap());
    // With nowhere to put temporary files it fails, which shows that they are used.
    assert!(small.scratch(path("a.bin")).convert(path("a.gltf"), path("b.rush"), Format::Dump).is_err());
}

#[test]
fn a_buffer_is_opened_only_near_the_model_and_under_a_buffers_name() {
    let model = Model::of(&CORNERS);
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    fs::create_dir_all(path("up/model")).unwrap();
    for name in ["far.bin", "up/near.bin", "up/model/notes.txt"] {
        fs::write(path(name), &model.buffer).unwrap();
    }
    let load = |options: Options, uri: &str| {
        fs::write(path("up/model/a.gltf"), model.text(Some(uri))).unwrap();
        options.load(path("up/model/a.gltf"))
    };
    assert_eq!(load(Options::new(), "../near.bin").unwrap(), model.load());
    assert_says(load(Options::new().confine_assets(true), "../near.bin").unwrap_err(), "confined");
    assert_says(load(Options::new(), "../../far.bin").unwrap_err(), "--assets");
    assert_eq!(load(Options::new().assets(folder.path()), "../../far.bin").unwrap(), model.load());
    assert_says(load(Options::new(), "notes.txt").unwrap_err(), "only if its name ends in .bin");
    assert_eq!(load(Options::new(), "gone.bin").unwrap_err().kind(), ErrorKind::Io);
}

#[test]
fn no_output_replaces_a_buffer_or_an_image() {
    let mut model = Model::of(&CORNERS);
    model.view(b"bytes that no output has");
    model.json["images"] = json!([{"uri": "unused.png"}]);
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    fs::write(path("a.gltf"), model.text(Some("b.bin"))).unwrap();
    fs::write(path("b.bin"), &model.buffer).unwrap();
    fs::write(path("unused.png"), "a picture").unwrap();
    for output in ["b.bin", "unused.png"] {
        assert!(Options::new().convert(path("a.gltf"), path(output), Format::Ply).is_err(), "{output}");
    }
    // Its buffer must take another name than the usual one.
    Options::new().convert(path("a.gltf"), path("b.gltf"), Format::Gltf).unwrap();
    assert!(Options::new().merge([path("a.gltf"), path("a.gltf")], path("b.bin"), Format::Ply).is_err());
    assert_eq!(fs::read(path("b.bin")).unwrap(), model.buffer);
    assert_eq!(fs::read(path("unused.png")).unwrap(), b"a picture");
    assert_eq!(corners(&objrush::load(path("b.gltf")).unwrap()), corners(&model.load()));
}

#[test]
fn the_cache_notices_a_changed_buffer() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    fs::write(path("a.gltf"), Model::of(&CORNERS).text(Some("a.bin"))).unwrap();
    for supplied in [false, true] {
        for model in [Model::of(&CORNERS), Model::of(&[[5.0; 3]; 3])] {
            fs::write(path("a.bin"), if supplied { &[][..] } else { &model.buffer }).unwrap();
            let options = if supplied { Options::new().asset("a.bin", &model.buffer) } else { Options::new() };
            for is_hit in [false, true] {
                let cached = options.load_cached(path("a.gltf"), path("a.cache")).unwrap();
                assert_eq!((cached.is_hit, cached.mesh), (is_hit, model.load()));
            }
        }
    }
}
