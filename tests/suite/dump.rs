//! The dump: its promise to stay readable, and its behaviour when damaged.

use objrush::{ErrorKind, Format, Io, Label, Options, Origin, Precision, Source};
use serde_json::Value;

use crate::support::{Folder, labels, positions, repository};

fn fixture() -> Vec<u8> {
    std::fs::read(repository("tests/fixtures/version-1.rush")).unwrap()
}

/// The fixture with its header changed, and `appended` after its data.
fn edited(edit: impl FnOnce(&mut Value, usize), appended: &[u8]) -> Vec<u8> {
    let dump = fixture();
    let start = 8 + u64::from_le_bytes(dump[..8].try_into().unwrap()) as usize;
    let mut header = serde_json::from_slice(&dump[8..start]).unwrap();
    edit(&mut header, dump.len() - start);
    [&8000u64.to_le_bytes(), format!("{:8000}", header.to_string()).as_bytes(), &dump[start..], appended].concat()
}

#[test]
fn the_version_1_fixture_opens_whole() {
    for io in [Io::Mmap, Io::Read] {
        let mesh = Options::new().io(io).load(repository("tests/fixtures/version-1.rush")).unwrap();
        mesh.verify().unwrap();
        assert_eq!(
            (positions(&mesh)[2], mesh.origin(), mesh.color_scale().maximum()),
            ([1.0, 1.0, 0.0], Some([1000.0, 2000.0, 3000.0]), 255)
        );
        assert_eq!(
            (mesh.colors()[2], mesh.alphas()[2], mesh.weights()[0], mesh.texcoord_depths()[1]),
            ([0.0, 0.2, 0.0], 0.4, 2.0, 0.25)
        );
        assert_eq!(labels(&mesh, mesh.points(), Label::Material), ["glass", "plain"]);
        assert_eq!(
            mesh.materials()[0].map("map_Kd").map(|map| (map.path(), map.options())),
            Some((&b"tiles/pane 1.png"[..], "-s 2 2"))
        );
        // Every array but `point_sizes`, which no mesh needs.
        assert_eq!(mesh.arrays().count(), 41);
    }
}

#[test]
fn todays_dump_of_the_same_text_is_the_fixture() {
    let (folder, options) = (Folder::new(), Options::new().origin(Origin::At([1000.0, 2000.0, 3000.0])));
    options.convert(repository("tests/fixtures/everything.obj"), folder.path("a"), Format::Dump).unwrap();
    assert!(folder.read("a") == fixture());
}

#[test]
fn every_cut_is_refused() {
    let dump = fixture();
    for length in 1..dump.len() {
        assert!(objrush::load(Source::bytes(&dump[..length])).is_err(), "cut at {length}");
    }
}

#[test]
fn no_changed_byte_goes_unnoticed() {
    let (dump, whole) = (fixture(), objrush::load(Source::bytes(&fixture())).unwrap());
    for (place, flip) in (0..dump.len()).flat_map(|place| [(place, 1), (place, 0x80)]) {
        let mut damaged = dump.clone();
        damaged[place] ^= flip;
        let Ok(mesh) = objrush::load(Source::bytes(&damaged)) else { continue };
        // Unverified, it must still be safe to walk.
        assert!(mesh.faces().corners().all(|corners| corners.end <= mesh.faces().position_indices().len()));
        assert!(mesh.faces().runs(Label::Group).all(|run| run.elements.end <= mesh.faces().len()));
        if mesh.render_buffers().is_ok() {
            assert!(
                mesh.origin() == whole.origin()
                    && mesh.arrays().map(|array| array.bytes).eq(whole.arrays().map(|array| array.bytes)),
                "byte {place}"
            );
        }
    }
}

#[test]
fn an_index_out_of_range_fails_verification_despite_its_checksum() {
    let bad = [9u32, 0].map(u32::to_le_bytes).concat();
    let dump = edited(
        |header, end| {
            header["old"] = header["point_position_indices"].clone();
            header["point_position_indices"]["data_offsets"] =
                serde_json::json!([end.next_multiple_of(4), end.next_multiple_of(4) + 8]);
            header["padding"] =
                serde_json::json!({"dtype": "U8", "shape": [], "data_offsets": [end, end.next_multiple_of(4)]});
            header["__metadata__"]["crc32.point_position_indices"] = format!("{:08x}", crc32fast::hash(&bad)).into();
        },
        &[&[0; 3][..fixture().len().next_multiple_of(4) - fixture().len()], &bad].concat(),
    );
    let found = objrush::load(Source::bytes(&dump)).unwrap().verify().unwrap_err();
    assert!(found.kind() == ErrorKind::Corrupt && found.message().contains("holds 9"), "{found}");
}

#[test]
fn unknown_arrays_are_ignored_and_a_newer_version_is_named() {
    let extended = edited(
        |header, end| {
            header["later"] = serde_json::json!({"dtype": "I8", "shape": [2], "data_offsets": [end, end + 2]})
        },
        &[1, 2],
    );
    assert_eq!(objrush::load(Source::bytes(&extended)).unwrap(), objrush::load(Source::bytes(&fixture())).unwrap());
    let newer = objrush::load(Source::bytes(&edited(|header, _| header["__metadata__"]["version"] = "2".into(), &[])))
        .unwrap_err();
    assert!(newer.kind() == ErrorKind::Unsupported && newer.message().contains("version 2"), "{newer}");
}

#[test]
fn precision_and_origin_apply_to_a_dump_too() {
    let mesh =
        Options::new().precision(Precision::F64).origin(Origin::At([0.0; 3])).load(Source::bytes(&fixture())).unwrap();
    assert_eq!(mesh.positions().as_f64().unwrap()[2], [1001.0, 2001.0, 3000.0]);
}

/// Has `s off` and no smoothing group, and a material that no face names.
fn flat() -> objrush::Mesh {
    objrush::load(repository("tests/fixtures/flat.obj")).unwrap()
}

fn as_text(mesh: &objrush::Mesh) -> [String; 2] {
    let folder = Folder::new();
    mesh.save(folder.path("a.obj"), Format::Obj).unwrap();
    ["a.obj", "a.mtl"].map(|name| String::from_utf8(folder.read(name)).unwrap())
}

#[test]
fn a_dump_keeps_flat_shading_and_the_material_that_no_face_names() {
    let fixture = std::fs::read(repository("tests/fixtures/flat-0.2.rush")).unwrap();
    let mut dump = Vec::new();
    Options::new().write(&flat(), &mut dump, Format::Dump).unwrap();
    assert!(dump == fixture);
    let opened = objrush::load(Source::bytes(&fixture)).unwrap();
    let normals = crate::support::shown_normals(&opened);
    assert!(normals[..3] == [[0.0, 0.0, 1.0]; 3] && normals == crate::support::shown_normals(&flat()));
    let [model, library] = as_text(&opened);
    assert!(model.contains("\ns off\n") && library.contains("newmtl roof\nKd 1 0.5 0.25\nmap_Kd -s 2 2 roof.png\n"));
}

#[test]
fn damage_to_the_shading_or_the_implied_material_is_noticed() {
    let fixture = std::fs::read(repository("tests/fixtures/flat-0.2.rush")).unwrap();
    for text in ["\"smoothing\"", "\"off\"", "\"implied_material_text\"", "\"implied_material_text_ends\"", "roof.png"]
    {
        let mut damaged = fixture.clone();
        damaged[memchr::memmem::find(&fixture, text.as_bytes()).unwrap() + 1] ^= 1;
        assert!(objrush::load(Source::bytes(&damaged)).and_then(|mesh| mesh.verify()).is_err(), "{text}");
    }
}

#[test]
fn a_dump_of_the_first_release_opens_whole() {
    let mesh = objrush::load(repository("tests/fixtures/flat-0.1.rush")).unwrap();
    mesh.verify().unwrap();
    assert!(mesh.arrays().map(|array| array.bytes).eq(flat().arrays().map(|array| array.bytes)));
}

#[test]
fn a_cache_hit_has_the_buffers_and_materials_of_a_miss() {
    let folder = Folder::new();
    for is_hit in [false, true] {
        let cached = Options::new().load_cached(repository("tests/fixtures/flat.obj"), folder.path("cache")).unwrap();
        assert_eq!((cached.is_hit, as_text(&cached.mesh)), (is_hit, as_text(&flat())));
        assert_eq!(cached.mesh.render_buffers().unwrap().normals(), cached.buffers.normals());
    }
}

#[test]
fn a_dump_of_a_laser_scan_keeps_its_system_and_its_records() {
    let mesh = objrush::load(repository("tests/fixtures/laser-0.3.rush")).unwrap();
    mesh.verify().unwrap();
    assert_eq!(mesh.crs().unwrap().epsg(), Some(25832));
    assert_eq!(mesh.positions().get(1), Some([512_001.25, 5_412_002.5, 210.125]));
    let mut las = Vec::new();
    Options::new().write(&mesh, &mut las, Format::Las).unwrap();
    assert!(memchr::memmem::find(&las, b"a note of the surveyor").is_some());
}
