//! Nodes, accessors and the modes of primitives.

use std::ops::ControlFlow;

use objrush::{Attribute, InputFormat, NO_INDEX, Origin, Precision};

use super::*;

const HALF: f64 = std::f64::consts::FRAC_1_SQRT_2;

#[test]
fn an_untransformed_scene_keeps_its_bits() {
    let odd = [[-0.0, 1e-42, 5_400_000.5], [0.1, f32::MAX, -1.0], [f32::INFINITY, 3.0, 0.0]];
    let mut model = Model::of(&odd);
    model.json["nodes"][0]["rotation"] = json!([0, 0, 0, 1]);
    model.attribute("NORMAL", &[[0.1f32, 0.2, 3.0]; 3], F32);
    let mesh = model.load();
    assert_eq!(mesh.positions().as_bytes(), bytemuck::cast_slice::<_, u8>(&odd));
    assert_eq!((mesh.normals(), mesh.format()), (&[[0.1, 0.2, 3.0]; 3][..], Some(InputFormat::Gltf)));
}

#[test]
fn a_node_scales_rotates_and_translates_inside_its_parent() {
    let mut model = Model::of(&CORNERS);
    model.json["nodes"] = json!([
        {"children": [1], "matrix": [0, 0, 1, 0,  0, 1, 0, 0,  -1, 0, 0, 0,  10, 20, 30, 1]},
        {"mesh": 0, "scale": [3, 1, 1], "rotation": [0, 0, HALF, HALF], "translation": [1, 0, 0]},
    ]);
    assert_near(&corners(&model.load()), &[[10.0, 20.0, 31.0], [10.0, 23.0, 31.0], [10.0, 20.0, 29.0]], 1e-6);
}

#[test]
fn a_mirror_reverses_triangles_and_normals_stay_perpendicular() {
    let mut model = Model::of(&[[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]);
    model.attribute("NORMAL", &[[0.577_350_3f32; 3]; 3], F32);
    model.json["nodes"][0]["scale"] = json!([-2, 1, 1]);
    let mesh = model.load();
    assert_eq!((mesh.faces().position_indices(), mesh.faces().normal_indices()), (&[0, 2, 1][..], &[0, 2, 1][..]));
    assert_near(mesh.normals(), &[[-1.0 / 3.0, 2.0 / 3.0, 2.0 / 3.0]; 3], 1e-6);
}

#[test]
fn instances_apply_before_their_node() {
    let mut model = Model::of(&CORNERS);
    let translations = model.accessor(&[[0f32, 0.0, 5.0], [7.0, 0.0, 0.0]], F32);
    let rotations = model.accessor(&[[0i16, 0, 0, 32767], [0, 0, 32767, 0]], I16);
    model.json["accessors"][rotations]["normalized"] = true.into();
    let attributes = json!({"TRANSLATION": translations, "ROTATION": rotations});
    model.json["nodes"][0] =
        json!({"mesh": 0, "scale": [2, 2, 2], "extensions": {"EXT_mesh_gpu_instancing": {"attributes": attributes}}});
    let want = [[0, 0, 10], [2, 0, 10], [0, 4, 10], [14, 0, 0], [12, 0, 0], [14, -4, 0]];
    assert_eq!(corners(&model.load()), want.map(|corner| corner.map(f64::from)));
}

#[test]
fn names_become_objects_and_groups_and_a_node_may_have_two_parents() {
    let mut model = Model::of(&CORNERS);
    model.json["meshes"][0]["name"] = "part".into();
    model.json["scenes"] = json!([{"nodes": [5]}, {"nodes": [0, 1, 4, 5]}]);
    model.json["scene"] = 1.into();
    model.json["nodes"] = json!([
        {"name": "car", "mesh": 0, "children": [2]},
        {"name": "van\nv 1 2 3", "children": [2]},
        {"name": "axle", "children": [3]},
        {"name": "wheel", "mesh": 0},
        {"mesh": 0},
        {"mesh": 0, "extensions": {"KHR_node_visibility": {"visible": false}}},
    ]);
    let mesh = model.load();
    assert_eq!(labels(&mesh, Label::Object), ["car", "car", "van v 1 2 3", "part"]);
    assert_eq!(labels(&mesh, Label::Group), ["", "wheel", "wheel", ""]);
    assert_says(said(&mesh), "other than the default one; left out the hidden nodes");
}

#[test]
fn a_file_without_scenes_or_nodes_shows_what_it_has() {
    let mut model = Model::of(&CORNERS);
    model.json["scenes"] = json!([]);
    model.json["nodes"] = json!([{"mesh": 0}, {"children": [0], "translation": [0, 0, 1]}]);
    assert_eq!(corners(&model.load()), [[0.0, 0.0, 1.0], [1.0, 0.0, 1.0], [0.0, 2.0, 1.0]]);
    model.json["nodes"] = json!([]);
    assert_eq!(model.load().positions().as_f32().unwrap(), CORNERS);
}

#[test]
fn a_long_chain_of_nodes_needs_no_deep_stack() {
    let mut model = Model::of(&CORNERS);
    let chain = (1..=50_000).map(|next| json!({"children": [next], "translation": [0, 0, 0.125]}));
    model.json["nodes"] = chain.chain([json!({"mesh": 0})]).collect();
    assert_eq!(positions(&objrush::load(Source::bytes(&model.glb())).unwrap())[0], [0.0, 0.0, 6250.0]);
}

#[test]
fn a_skinned_mesh_follows_its_first_joint_and_what_moves_it_is_left_out() {
    let mut model = Model::of(&CORNERS);
    let inverse_bind = [2f32, 0.0, 0.0, 0.0, 0.0, 2.0, 0.0, 0.0, 0.0, 0.0, 2.0, 0.0, 0.0, -1.0, 0.0, 1.0];
    let matrices = model.accessor(&[inverse_bind], F32);
    model.json["skins"] = json!([{"joints": [1], "inverseBindMatrices": matrices}]);
    model.json["nodes"] = json!([{"mesh": 0, "skin": 0, "translation": [9, 9, 9]}, {"translation": [0, 1, 3]}]);
    model.json["scenes"][0]["nodes"] = json!([0, 1]);
    model.json["animations"] = json!([{}]);
    model.primitive()["targets"] = json!([{"POSITION": 0}]);
    model.attribute("_HEAT", &[[1f32]; 3], F32);
    let mesh = model.load();
    assert_eq!(corners(&mesh), [[0.0, 0.0, 3.0], [2.0, 0.0, 3.0], [0.0, 4.0, 3.0]]);
    for part in ["the animations", "the skins", "the morph targets", "`_HEAT`"] {
        assert_says(said(&mesh), part);
    }
}

#[test]
fn every_mode_becomes_separate_elements() {
    let read = |mode: u32, indices: &[u16]| {
        let mut model = Model::of(&[[0.0; 3]; 5]);
        model.primitive()["mode"] = mode.into();
        if !indices.is_empty() {
            model.indices(indices);
        }
        let mesh = model.load();
        [mesh.faces(), mesh.lines(), mesh.points()].map(|elements| elements.position_indices().to_vec())
    };
    assert_eq!(read(0, &[3, 1]), [vec![], vec![], vec![3, 1]]);
    assert_eq!(read(1, &[4, 3, 2, 1])[1], [4, 3, 2, 1]);
    assert_eq!(read(2, &[4, 3, 2])[1], [4, 3, 3, 2, 2, 4]);
    assert_eq!(read(3, &[])[1], [0, 1, 1, 2, 2, 3, 3, 4]);
    assert_eq!(read(5, &[])[0], [0, 1, 2, 1, 3, 2, 2, 3, 4]);
    assert_eq!(read(5, &[0, 1, 2, 2, 3, 3, 4, 0])[0], [0, 1, 2, 3, 0, 4]);
    assert_eq!(read(6, &[4, 0, 1, 2])[0], [0, 1, 4, 1, 2, 4]);
    assert_says(said(&Model::of(&[[0.0; 3]; 5]).load()), "ends inside a face");
}

#[test]
fn quantized_rows_may_be_interleaved() {
    let mut model = Model::of(&CORNERS);
    let rows: [[i8; 12]; 3] = [
        [-128, 127, 0, 0, 0, 90, 90, 0, -1, 0, 0, 0],
        [-127, 0, 0, 0, 127, 0, 0, 0, 0, -1, 0, 0],
        [0, 0, 127, 0, 0, 0, -128, 0, 51, 51, 0, 0],
    ];
    let view = model.view(bytemuck::cast_slice(&rows));
    model.json["bufferViews"][view]["byteStride"] = 12.into();
    for (name, component, width, offset) in [("POSITION", I8, 3, 0), ("NORMAL", I8, 3, 4), ("TEXCOORD_0", U8, 2, 8)] {
        let accessor = model.accessor_of(view, component, width, 3);
        model.json["accessors"][accessor]["byteOffset"] = offset.into();
        model.json["accessors"][accessor]["normalized"] = true.into();
        model.primitive()["attributes"][name] = accessor.into();
    }
    let mesh = model.load();
    assert_eq!(positions(&mesh), [[-1.0, 1.0, 0.0], [-1.0, 0.0, 0.0], [0.0, 0.0, 1.0]]);
    assert_near(mesh.normals(), &[[0.0, HALF, HALF], [1.0, 0.0, 0.0], [0.0, 0.0, -1.0]], 1e-6);
    assert_near(mesh.texcoords(), &[[1.0, 1.0], [0.0, 0.0], [0.2, 0.8]], 1e-6);
}

#[test]
fn sparse_rows_replace_those_of_a_view_or_zeros() {
    let mut model = Model::of(&CORNERS);
    let indices = model.view(&[0, 2]);
    let values = model.view(bytemuck::cast_slice(&[[7f32; 3], [8.0; 3]]));
    model.json["accessors"][0]["sparse"] =
        json!({"count": 2, "indices": {"bufferView": indices, "componentType": U8}, "values": {"bufferView": values}});
    assert_eq!(positions(&model.load()), [[7.0; 3], [1.0, 0.0, 0.0], [8.0; 3]]);
    model.json["accessors"][0]["bufferView"].take();
    assert_eq!(positions(&model.load()), [[7.0; 3], [0.0; 3], [8.0; 3]]);
    model.json["accessors"][0]["count"] = 2.into();
    assert_says(model.error(), "`accessors[0].sparse` do not ascend");
}

#[test]
fn primitives_share_vertices_and_may_differ_in_their_attributes() {
    let mut model = Model::of(&CORNERS);
    let normals = model.accessor(&[[0f32, 0.0, 1.0]; 3], F32);
    let reversed = model.accessor(&[[2u32], [1], [0]], U32);
    let lit = json!({"POSITION": 0, "NORMAL": normals});
    model.json["meshes"][0]["primitives"] =
        json!([{"attributes": {"POSITION": 0}}, {"attributes": lit}, {"attributes": lit, "indices": reversed}]);
    let mesh = model.load();
    assert_eq!(mesh.faces().position_indices(), [0, 1, 2, 3, 4, 5, 5, 4, 3]);
    assert_eq!(mesh.faces().normal_indices(), [NO_INDEX, NO_INDEX, NO_INDEX, 0, 1, 2, 2, 1, 0]);
    let plain = load_with(&Options::new().without(Attribute::Normals), &model.glb()).unwrap();
    assert!(plain.normals().is_empty() && corners(&plain) == corners(&mesh));
}

#[test]
fn a_point_cloud_has_no_elements_and_streams_in_batches() {
    let points: Vec<[f32; 3]> = (0..1000).map(|own| [own as f32, 0.0, 1.0]).collect();
    let mut model = Model::of(&points);
    model.primitive()["mode"] = 0.into();
    let bare = model.primitive().clone();
    model.attribute("NORMAL", &vec![[0f32, 1.0, 0.0]; 1000], F32);
    model.json["meshes"][0]["primitives"].as_array_mut().unwrap().insert(0, bare);
    let mesh = model.load();
    assert_eq!((mesh.points().len(), mesh.normals().len()), (0, 2000));
    assert_eq!(mesh.normals()[999..=1000], [[0.0; 3], [0.0, 1.0, 0.0]]);

    let mut batches = Vec::new();
    let options = Options::new().chunk_size(1600);
    let file = model.glb();
    let summary = options.stream(Source::bytes(&file), |batch| {
        batches.push(batch.positions().as_f32().unwrap().to_vec());
        if batches.len() < 10 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    assert!(!summary.unwrap().is_complete());
    assert_eq!((batches.len(), batches.concat()), (10, points));
}

#[test]
fn far_coordinates_keep_their_digits() {
    let mut model = Model::of(&[[0.125, 0.0, 0.0], [1.0, 0.001953125, 0.0], [0.0, 2.0, 0.0]]);
    model.json["nodes"][0]["translation"] = json!([500_000.25, 5_400_000, 0]);
    let want =
        [[500_000.375, 5_400_000.0, 0.0], [500_001.25, 5_400_000.001953125, 0.0], [500_000.25, 5_400_002.0, 0.0]];
    assert_eq!(model.load().positions().as_f64().unwrap(), want);
    let options = Options::new().origin(Origin::At([500_000.0, 5_400_000.0, 0.0])).precision(Precision::F32);
    assert_eq!(positions(&load_with(&options, &model.glb()).unwrap())[1], [1.25, 0.001953125, 0.0]);
}

#[test]
fn a_centre_is_added_as_cesium_or_opendronemap_means_it() {
    let mut model = Model::of(&[[1.0, 2.0, 3.0]; 3]);
    model.json["extensions"] = json!({"CESIUM_RTC": {"center": [4_000_000, 500_000, 4_900_000.5]}});
    assert_eq!(positions(&model.load())[0], [4_000_001.0, 499_997.0, 4_900_002.5]);
    model.json["extensions"]["CESIUM_RTC"]["center"] = json!([500_000, 5_400_000, 0]);
    assert_eq!(positions(&model.load())[0], [500_001.0, 5_400_002.0, 3.0]);
}

#[test]
fn a_survey_reads_back_in_its_own_coordinates() {
    let text = "v 500000.125 5400000.5 310.25\nv 500040 5400000 311\nv 500000 5400030.75 312\nvn 0 0.6 0.8\n\
                o plot\ng north\nf 1//1 2//1 3//1\n";
    let survey = Options::new().crs("EPSG:25832".parse().unwrap()).load(Source::bytes(text)).unwrap();
    let mesh = load_with(&Options::new(), &written(&survey, Format::Glb)).unwrap();
    assert_eq!((corners(&mesh), mesh.crs()), (corners(&survey), survey.crs()));
    assert_near(mesh.normals(), &[[0.0, 0.6, 0.8]; 3], 1e-6);
    assert_eq!((labels(&mesh, Label::Object), labels(&mesh, Label::Group)), (vec!["plot"], vec!["north"]));
    let again = load_with(&Options::new(), &written(&mesh, Format::Glb)).unwrap();
    assert_eq!((corners(&again), again.crs()), (corners(&survey), survey.crs()));
}

#[test]
fn a_translation_is_read_to_its_last_bit() {
    let mut random = fastrand::Rng::with_seed(1);
    let translations: Vec<[f64; 3]> = (0..50).map(|_| [(); 3].map(|()| 6e6 * random.f64())).collect();
    let mut model = Model::of(&[[0.0; 3]]);
    model.primitive()["mode"] = 0.into();
    model.json["scenes"] = json!([]);
    model.json["nodes"] = translations.iter().map(|own| json!({"mesh": 0, "translation": own})).collect();
    assert_eq!(positions(&model.load()), translations);
}
