//! The writers. Independent readers check them in `tests/interop`.

use data_gen::{Style, generate_in_memory};
use objrush::{Format, Mesh, Options, Origin, Precision, Source};
use serde_json::{Value, json};

use crate::support::{Folder, TRIANGLE, kinds, load, random_text, repository};

fn floats(bytes: &[u8]) -> Vec<f32> {
    bytemuck::pod_collect_to_vec(bytes)
}

fn assert_round_trip(mesh: &Mesh, options: Options) {
    let folder = Folder::new();
    mesh.save(folder.path("a.obj"), Format::Obj).unwrap();
    let again = options.load(folder.path("a.obj")).unwrap();
    let contents =
        |mesh: &Mesh| mesh.arrays().map(|array| (array.name.to_owned(), array.bytes.to_vec())).collect::<Vec<_>>();
    assert!(contents(&again) == contents(mesh), "{again:?} is not {mesh:?}");
}

#[test]
fn obj_reads_back_as_the_same_arrays() {
    let cases = repository("tests/cases").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let meshes =
        cases.filter(|path| path.extension() == Some("obj".as_ref())).filter_map(|path| objrush::load(path).ok());
    assert!(meshes.map(|mesh| assert_round_trip(&mesh, Options::new())).count() > 50);
    assert_round_trip(&objrush::load(repository("tests/fixtures/version-1.rush")).unwrap(), Options::new());
    assert_round_trip(
        &objrush::load(Source::bytes(&generate_in_memory(Style::Zbrush, 4_000_000, 1).0)).unwrap(),
        Options::new(),
    );
    let wide = Options::new().precision(Precision::F64);
    assert_round_trip(&wide.load(Source::bytes(&random_text::mesh(1, 200, 30))).unwrap(), wide);
}

#[test]
fn obj_never_replaces_the_library_that_it_was_read_from() {
    let (folder, library) = (Folder::new(), "newmtl a\nNs 1\nnewmtl unused\n");
    folder.write("out.mtl", library);
    Options::new()
        .convert(
            folder.write("in.obj", format!("mtllib out.mtl\nusemtl a\n{TRIANGLE}")),
            folder.path("out.obj"),
            Format::Obj,
        )
        .unwrap();
    assert_eq!(folder.read("out.mtl"), library.as_bytes());
    assert_eq!(objrush::load(folder.path("out.obj")).unwrap().materials()[0].number("Ns"), Some(1.0));
}

#[test]
fn stl_has_unit_normals_keeps_flat_triangles_and_drops_broken_ones() {
    let folder = Folder::new();
    let warnings = load("v 0 0 0\nv 2 0 0\nv 0 2 0\nv nan 0 0\nvt 0 0\nf 1 2 3\nf 1 2 4\nf 1 1 2\n")
        .save(folder.path("a"), Format::Stl)
        .unwrap();
    let stl = folder.read("a");
    assert_eq!((stl.len(), &stl[80..84]), (184, &[2, 0, 0, 0][..]));
    assert_eq!(
        (floats(&stl[84..132]), floats(&stl[134..146])),
        (vec![0., 0., 1., 0., 0., 0., 2., 0., 0., 0., 2., 0.], vec![0.0; 3])
    );
    assert_eq!(kinds(&warnings), [("not-written", 1, None), ("value-replaced", 1, None)]);
}

#[test]
fn ply_keeps_a_point_cloud_in_order_and_in_f64() {
    let (folder, text) = (Folder::new(), "v 612345.671 2 3 1 0.2 0\nvn 0 0 1\nv 4 5 6 0 0 1\nvn 0 1 0\n");
    Options::new().precision(Precision::F64).convert(Source::bytes(text), folder.path("a"), Format::Ply).unwrap();
    let ply = folder.read("a");
    let (header, rows) = ply.split_at(ply.len() - 2 * 39);
    let header = str::from_utf8(header).unwrap();
    assert!(
        header.contains("element vertex 2\nproperty double x\n")
            && header.ends_with("property uchar blue\nend_header\n"),
        "{header}"
    );
    assert_eq!(
        (&rows[..8], floats(&rows[24..36]), &rows[36..39]),
        (&612345.671f64.to_le_bytes()[..], vec![0.0, 0.0, 1.0], &[255, 51, 0][..])
    );
}

/// The JSON, and the binary chunk.
fn parse_glb(glb: &[u8]) -> (Value, &[u8]) {
    let word = |at: usize| u32::from_le_bytes(glb[at..at + 4].try_into().unwrap()) as usize;
    assert_eq!((&glb[..4], word(8)), (&b"glTF"[..], glb.len()));
    (serde_json::from_slice(&glb[20..20 + word(12)]).unwrap(), glb.get(28 + word(12)..).unwrap_or_default())
}

fn view<'a>(document: &Value, data: &'a [u8], owner: &Value) -> &'a [u8] {
    let view = &document["bufferViews"][owner["bufferView"].as_u64().unwrap() as usize];
    &data[view["byteOffset"].as_u64().unwrap() as usize..][..view["byteLength"].as_u64().unwrap() as usize]
}

#[test]
fn glb_flips_v_linearises_colours_and_records_the_origin() {
    let (folder, options) = (Folder::new(), Options::new().origin(Origin::At([10.0, 0.0, 0.0])));
    let text =
        "o a\nv 10 0 0 0.5 1 0\nv 11 0 0\nv 10 1 0\nvt 0.5 0.25\nvn 0 0 0\nf 1/1/1 2/1/1 3/1/1\no b\nl 1 2 3\np 2\n";
    options.convert(Source::bytes(text), folder.path("a"), Format::Glb).unwrap();
    let glb = folder.read("a");
    let (document, data) = parse_glb(&glb);
    let accessor = |name: &str| {
        &document["accessors"][document["meshes"][0]["primitives"][0]["attributes"][name].as_u64().unwrap() as usize]
    };
    let values = |name: &str| floats(view(&document, data, accessor(name)));
    assert_eq!((&values("TEXCOORD_0")[..2], &values("NORMAL")[..3]), (&[0.5, 0.75][..], &[0.0, 0.0, 1.0][..]));
    assert!((values("COLOR_0")[0] - 0.214).abs() < 1e-3 && accessor("POSITION")["max"] == json!([1.0, 1.0, 0.0]));
    assert_eq!(document["nodes"][1], json!({"name": "b", "mesh": 1, "translation": [10.0, 0.0, 0.0]}));
    assert_eq!([0, 1].map(|place| document["meshes"][1]["primitives"][place]["mode"].clone()), [1, 0]);
    assert_eq!(document["materials"][0]["pbrMetallicRoughness"]["metallicFactor"], 0.0);
}

#[test]
fn a_mesh_that_passes_through_temporary_files_is_written_the_same() {
    let (folder, text) = (Folder::new(), generate_in_memory(Style::Blender, 8_000_000, 1).0);
    for format in [Format::Ply, Format::Stl, Format::Glb, Format::Obj8] {
        Options::new().threads(1).convert(Source::bytes(&text), folder.path("memory"), format).unwrap();
        Options::new().threads(3).convert(Source::reader(&text[..]), folder.path("spooled"), format).unwrap();
        assert!(folder.read("memory") == folder.read("spooled"), "{format}");
    }
    assert_eq!(folder.names(), ["memory", "spooled"]);
}

#[test]
fn strict_writes_nothing_when_something_would_be_lost() {
    let folder = Folder::new();
    assert!(
        Options::new().strict(true).save(&load(format!("{TRIANGLE}l 1 2\n")), folder.path("a"), Format::Stl).is_err()
    );
    assert!(folder.names().is_empty());
}

#[cfg(feature = "preview")]
#[test]
fn a_preview_shows_the_nearest_colour_framed() {
    use objrush::{Preview, View};
    let (folder, square) = (Folder::new(), |z: i32, color: &str| {
        ["-1 -1", "1 -1", "1 1", "-1 1"].map(|xy| format!("v {xy} {z} {color}\n")).concat()
    });
    let cloud = square(1, "1 0 0") + &square(-1, "0 0 1");
    let channels = |text: &str, view, [x, y]: [usize; 2]| {
        Options::new()
            .preview(Source::bytes(text), folder.path("a.png"), &Preview::new().size(200, 100).view(view))
            .unwrap();
        let mut pixels = vec![0; 200 * 100 * 3];
        png::Decoder::new(std::io::Cursor::new(folder.read("a.png")))
            .read_info()
            .unwrap()
            .next_frame(&mut pixels)
            .unwrap();
        [0, 1, 2].map(|channel| pixels[3 * (200 * y + x) + channel] > 100)
    };
    let faces = format!("{cloud}f 1 2 3 4\nf 5 6 7 8\n");
    assert_eq!(
        [channels(&faces, View::Front, [60, 10]), channels(&faces, View::Back, [140, 90])],
        [[true, false, false], [false, false, true]]
    );
    assert_eq!([channels(&faces, View::Front, [40, 50]), channels(&cloud, View::Front, [100, 50])], [[false; 3]; 2]);
    assert_eq!(channels(&cloud, View::Front, [54, 4]), [true, false, false]);
}

#[test]
fn polygons_in_temporary_files_are_cut_like_those_in_memory() {
    // So many that they are cut in several rounds, between which their pages are given back.
    let faces = "f 1 2 3 4\nf 5 1 2\nf 2 3 4 5 1\n".repeat(360_000);
    let text = "v 0 0 0\nv 2 0 0\nv 3 2 0\nv 1 3 0\nv -1 2 0\n".to_owned() + &faces;
    let folder = Folder::new();
    Options::new().convert(Source::reader(text.as_bytes()), folder.path("a.ply"), Format::Ply).unwrap();
    let expected = Options::new().load(Source::bytes(&text)).unwrap().triangulated().unwrap();
    assert!(
        objrush::load(folder.path("a.ply")).unwrap().faces().position_indices() == expected.faces().position_indices()
    );
}
