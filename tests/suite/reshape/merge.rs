//! Merging.

use objrush::{Format, Label, Material, Mesh, MeshBuilder, NO_INDEX, Options, Origin, Scalar};

use super::reshape;
use crate::support::{Folder, TRIANGLE, kinds, labels, load, positions};

#[test]
fn what_one_input_lacks_gets_its_default() {
    let plain = load(format!("{TRIANGLE}f 1 2 3\n"));
    let rich =
        load("v 0 0 1 1 0 0\nv 1 0 1 1 0 0\nv 1 1 1 1 0 0\nv 0 1 1 1 0 0\nvt 0 1\no own\nf 1/1 2/1 3/1 4/1\nl 1 2\n");
    let cloud = load("v 5 5 5\nvn 1 0 0\n");
    let merged = Options::new().merge_meshes([("a", &plain), ("b", &rich), ("a", &plain), ("c", &cloud)]).unwrap();
    let merged = reshape(Options::new(), &merged).mesh;
    let faces = merged.faces();
    assert_eq!((faces.position_indices(), faces.sizes()), (&[0, 1, 2, 3, 4, 5, 6, 7, 8, 9][..], &[3, 4, 3][..]));
    assert_eq!(faces.texcoord_indices()[2..4], [NO_INDEX, 0]);
    assert_eq!(merged.colors()[2..4], [[1.0; 3], [1.0, 0.0, 0.0]]);
    assert_eq!(labels(&merged, faces, Label::Object), ["a", "own", "a.2"]);
    assert_eq!(merged.lines().position_indices(), [3, 4]);
    assert_eq!((merged.points().position_indices(), merged.points().normal_indices()), (&[10][..], &[0][..]));
}

#[test]
fn materials_are_shared_only_if_they_are_equal() {
    let [red, blue] = [[1.0, 0.0, 0.0], [0.0, 0.0, 1.0]].map(|color| {
        let builder = MeshBuilder::new(vec![[0.0; 3]]).faces(vec![0; 3], vec![]).label_faces(Label::Material, 0, "m");
        builder.material(Material::new("m").with_color("Kd", color)).build().unwrap()
    });
    let merged = Options::new().merge_meshes([("1", &red), ("2", &blue), ("3", &red), ("4", &blue)]).unwrap();
    assert_eq!(labels(&merged, merged.faces(), Label::Material), ["m", "m.2", "m", "m.2"]);
    assert_eq!(merged.materials()[1].color("Kd"), Some([0.0, 0.0, 1.0]));
}

#[test]
fn clouds_stay_a_cloud_with_the_properties_of_all() {
    let point = || MeshBuilder::new(vec![[0.0; 3]]);
    let one = point().position_property("a", vec![1u8]).position_property("b", vec![2i16]).build().unwrap();
    let other = point().position_property("a", vec![0.5f32]).origin([0.0, 0.0, 8.0]).build().unwrap();
    let merged = Options::new().merge_meshes([("other", &other), ("one", &one)]).unwrap();
    let properties: Vec<_> = merged.position_properties().collect();
    assert_eq!(properties[0].as_slice::<f64>().unwrap(), [0.5, 1.0]);
    assert_eq!(properties[1].as_slice::<i16>().unwrap(), [0, 2]);
    assert_eq!(kinds(merged.warnings()), [("value-replaced", 1, None)]);
    assert!(merged.points().is_empty() && positions(&merged) == [[0.0; 3], [0.0, 0.0, -8.0]]);
}

#[test]
fn tiles_line_up_and_keep_their_own_textures() {
    let folder = Folder::new();
    let inputs = [("west", "612499.125"), ("east", "612999.001")].map(|(tile, x)| {
        folder.write(&format!("{tile}/tile.mtl"), "newmtl m\nmap_Kd t.png\n");
        folder.write(&format!("{tile}/t.png"), tile);
        folder.write(
            &format!("{tile}/tile.obj"),
            format!("mtllib tile.mtl\nv {x} 0 0\nvt 0 0\nusemtl m\nf 1/1 1/1 1/1\n"),
        )
    });
    let options = Options::new().origin(Origin::Auto);
    assert_eq!(options.merge(&inputs, folder.path("site.obj"), Format::Obj).unwrap().counts().faces, 2);
    let site = objrush::load(folder.path("site.obj")).unwrap();
    assert_eq!(positions(&site), [[499.125, 0.0, 0.0], [999.001, 0.0, 0.0]]);
    assert_eq!(labels(&site, site.faces(), Label::Object), ["tile", "tile.2"]);
    let texture = |material: &Material| folder.read(str::from_utf8(material.map("map_Kd").unwrap().path()).unwrap());
    assert_eq!(site.materials().iter().map(texture).collect::<Vec<_>>(), [b"west", b"east"]);
    for taken in ["east/tile.obj", "west/t.png"] {
        assert!(options.merge(&inputs, folder.path(taken), Format::Ply).is_err(), "{taken}");
    }
}

#[test]
fn each_input_is_shaded_as_it_is_alone() {
    let roof = |head: &str, normal: &str| {
        load(format!("{head}\n{TRIANGLE}v 1 1 1\nf 1{normal} 2{normal} 3{normal}\nf 3{normal} 2{normal} 4{normal}\n"))
    };
    let corner_normals = crate::support::shown_normals;
    let scan = roof("", "");
    assert_ne!(corner_normals(&scan), corner_normals(&roof("s off", "")));
    for other in [roof("s off", ""), roof("s 1", ""), roof("vn 1 0 0", "//1"), scan.clone()] {
        let merged = Options::new().merge_meshes([("scan", &scan), ("other", &other)]).unwrap();
        assert_eq!(corner_normals(&merged), [corner_normals(&scan), corner_normals(&other)].concat());
    }
}

#[test]
fn properties_of_different_types_keep_their_values_or_say_that_they_do_not() {
    fn merge(first: impl Scalar, second: impl Scalar) -> Mesh {
        let point = || MeshBuilder::new(vec![[0.0; 3]]);
        let first = point().position_property("id", vec![first]).build().unwrap();
        let second = point().position_property("id", vec![second]).build().unwrap();
        Options::new().merge_meshes([("a", &first), ("b", &second)]).unwrap()
    }
    fn values<T: Scalar>(mesh: Mesh) -> (Vec<T>, usize) {
        (mesh.position_properties().next().unwrap().as_slice().unwrap().to_vec(), mesh.warnings().len())
    }
    let odd = (1i64 << 53) + 1;
    assert_eq!(values(merge(odd as u64, -1i8)), (vec![odd, -1], 0));
    assert_eq!(values(merge(odd, 2f32)), (vec![odd, 2], 0));
    assert_eq!(values(merge(u64::MAX, 7i32)), (vec![u64::MAX, 7], 0));
    assert_eq!(values(merge(3u64, 0.5f32)), (vec![3.0, 0.5], 0));
    for rounded in [merge(odd, 0.5f64), merge(u64::MAX, -1i64), merge(odd, f32::NAN)] {
        assert!(rounded.warnings()[0].message().contains("`id`, so f64 rounds 1 "), "{:?}", rounded.warnings());
    }
}

#[test]
fn no_position_is_rounded_to_suit_another_input() {
    let narrow = MeshBuilder::new(vec![[0.1, 0.0, 0.0]]).build().unwrap();
    let wide = MeshBuilder::new_f64(vec![[612_499.123, 0.0, 0.0]]).build().unwrap();
    let shifted = MeshBuilder::new(vec![[0.0; 3]]).origin([-612_000.0, 0.0, 0.0]).build().unwrap();
    let xs = |other: &Mesh| {
        let merged = Options::new().merge_meshes([("a", &narrow), ("b", other)]).unwrap();
        merged.positions().as_f64().unwrap().iter().map(|position| position[0]).collect::<Vec<_>>()
    };
    assert_eq!(xs(&wide), [f64::from(0.1f32), 612_499.123]);
    assert_eq!(xs(&shifted), [612_000.0 + f64::from(0.1f32), 0.0]);

    let folder = Folder::new();
    wide.save(folder.path("wide.rush"), Format::Dump).unwrap();
    let inputs = [folder.write("near.obj", "v 0 0 0\nv 9999.123 0 0\n"), folder.path("wide.rush")];
    Options::new().merge(&inputs, folder.path("all.rush"), Format::Dump).unwrap();
    let merged = objrush::load(folder.path("all.rush")).unwrap();
    assert_eq!(merged.positions().as_f64().unwrap()[1..], [[9999.123, 0.0, 0.0], [612_499.123, 0.0, 0.0]]);
}
