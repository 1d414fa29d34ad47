//! The nodes, primitives and framing of glTF.

use objrush::{ErrorKind, Format, MeshBuilder, Nodes, Options, Origin, Source};
use serde_json::json;

use super::{Glb, SQUARE, index, kinds};
use crate::support::{Folder, TRIANGLE};

#[test]
fn groups_are_nodes_under_their_objects() {
    let text = format!(
        "{TRIANGLE}g loose\nf 1 2 3\no car\ng door\nf 1 2 3\ng roof\nf 1 2 3\no box\ng box\nf 1 2 3\no car\ng door\nl 1 2\n"
    );
    let of =
        |nodes| Glb::of(&Options::new().nodes(nodes).origin(Origin::At([1.0, 0.0, 0.0])), Source::bytes(&text)).json;
    let shift = [1.0, 0.0, 0.0];
    let expected = json!([
        {"name": "loose", "mesh": 0, "translation": shift},
        {"name": "car", "children": [2, 3], "translation": shift},
        {"name": "door", "mesh": 1},
        {"name": "roof", "mesh": 2},
        {"name": "box", "mesh": 3, "translation": shift},
    ]);
    let grouped = of(Nodes::Group);
    assert_eq!([&grouped["nodes"], &grouped["scenes"][0]["nodes"]], [&expected, &json!([0, 1, 4])]);
    assert_eq!([Nodes::Object, Nodes::None].map(|nodes| of(nodes)["nodes"].as_array().unwrap().len()), [3, 1]);
}

fn written(mesh: &objrush::Mesh) -> Glb {
    let mut bytes = Vec::new();
    let warnings = Options::new().write(mesh, &mut bytes, Format::Glb).unwrap();
    Glb { warnings, ..Glb::parse(&bytes) }
}

#[test]
fn indices_have_16_bits_unless_one_would_be_the_reserved_value() {
    for (vertices, component, last) in [(65_535, 5123, &[0xFE, 0xFF][..]), (65_536, 5125, &[0xFF, 0xFF, 0, 0])] {
        let glb = written(
            &MeshBuilder::new(vec![[0.0; 3]; vertices]).points((0..vertices as u32).collect()).build().unwrap(),
        );
        let accessor = &glb.json["accessors"][index(&glb.primitives()[0]["indices"])];
        assert!(accessor["componentType"] == component && glb.view(accessor).ends_with(last));
    }
}

#[test]
fn many_small_objects_get_their_own_data_and_no_padding() {
    let object = |number: usize| format!("o part{number}\nv {number} 0 0\nv 0 1 0\nv 0 0 1\nf -3 -2 -1\n");
    let glb = Glb::of(&Options::new(), Source::bytes(&(0..5000).map(object).collect::<String>()));
    assert!(glb.padding < 4);
    for (number, primitive) in glb.primitives().into_iter().enumerate() {
        let positions = glb.view(&glb.json["accessors"][index(&primitive["attributes"]["POSITION"])]);
        assert_eq!(positions[..4], (number as f32).to_le_bytes());
    }
}

#[test]
fn json_that_outgrows_its_room_moves_the_data() {
    // Each of these bytes takes six in JSON.
    for name in [vec![b'a'; 10], vec![1; 20_000]] {
        let positions: Vec<[f32; 3]> = (0..600_000).map(|index| [index as f32, 0.0, 0.0]).collect();
        let builder = MeshBuilder::new(positions.clone()).points((0..600_000).collect());
        let mesh = builder.label_points(objrush::Label::Object, 0, name).build().unwrap();
        let folder = Folder::new();
        mesh.save(folder.path("a"), Format::Glb).unwrap();
        let glb = Glb::parse(&folder.read("a"));
        assert!(glb.padding <= glb.data.len() / 200 && folder.names() == ["a"]);
        assert!(glb.attribute("POSITION") == positions[..1 << 18].as_flattened());
    }
}

#[test]
fn faces_without_normals_get_their_own_beside_those_with() {
    let text = format!("{TRIANGLE}v 0 0 1\nvn 0 1 0\nf 1//1 2//1 3//1\nf 1 3 4\n");
    let glb = Glb::of(&Options::new(), Source::bytes(&text));
    assert_eq!(glb.attribute("NORMAL"), [[0.0, 1.0, 0.0].repeat(3), [1.0, 0.0, 0.0].repeat(3)].concat());
    assert!(
        Glb::of(&Options::new(), Source::bytes(&format!("s off\n{SQUARE}"))).primitives()[0]["attributes"]["NORMAL"]
            .is_null()
    );
}

#[test]
fn face_colours_split_vertices_and_other_properties_are_reported() {
    let square = MeshBuilder::new(vec![[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [0.0, 1.0, 0.0]]);
    let builder = square.faces(vec![0, 1, 2, 3, 0, 2, 3], vec![4, 3]).face_property("red", vec![255u8, 0]);
    let builder = builder.face_property("green", vec![0u8, 0]).face_property("blue", vec![0u8, 255]);
    let glb = written(&builder.clone().build().unwrap());
    assert_eq!(glb.attribute("COLOR_0"), [[1.0, 0.0, 0.0].repeat(4), [0.0, 0.0, 1.0].repeat(3)].concat());
    assert_eq!(glb.warnings, []);
    assert_eq!(kinds(&written(&builder.face_property("label", vec![1, 2]).build().unwrap()).warnings), ["not-written"]);
}

#[test]
fn a_cloud_is_points_with_its_colours_and_normals() {
    let glb = Glb::of(&Options::new(), Source::bytes("v 0 0 0 1 0 0\nvn 0 2 0\nv 1 0 0 0 0 1\nvn 0 0 1\n"));
    assert!(glb.primitives()[0]["mode"] == 0 && glb.primitives()[0]["indices"].is_null());
    assert_eq!(
        [glb.attribute("NORMAL"), glb.attribute("COLOR_0")],
        [[0., 1., 0., 0., 0., 1.], [1., 0., 0., 0., 0., 1.]]
    );
}

#[test]
fn a_writer_gets_the_bytes_that_a_file_would_or_none() {
    let folder = Folder::new();
    let mesh = objrush::load(Source::bytes(SQUARE)).unwrap();
    for format in [Format::Dump, Format::Ply, Format::Stl, Format::Glb, Format::Obj, Format::Obj8] {
        let mut bytes = Vec::new();
        Options::new().write(&mesh, &mut bytes, format).unwrap();
        mesh.save(folder.path("a"), format).unwrap();
        assert_eq!(bytes, folder.read("a"), "{format}");
        assert_eq!(Options::new().write(&mesh, &mut [0; 20][..], format).unwrap_err().kind(), ErrorKind::Io);
    }
    let mut bytes = Vec::new();
    assert_eq!(Options::new().write(&mesh, &mut bytes, Format::Gltf).unwrap_err().kind(), ErrorKind::Invalid);
    assert_eq!(
        Options::new().strict(true).write(&mesh, &mut bytes, Format::Stl).unwrap_err().kind(),
        ErrorKind::Strict
    );
    assert_eq!(bytes, [0u8; 0]);
}
