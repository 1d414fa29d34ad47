//! X-Plane OBJ8: reading, posing and writing.

mod animation;
mod baking;
mod writing;

use objrush::obj8::{Blend, Command, Document, Pose, Statement, Track};
use objrush::{ErrorKind, Format, Options, Source};

use crate::support::{Folder, error, kinds, load, positions, repository, try_load_with};

/// Commands start on line 10. The first vertex is (1, 0, 0).
fn text(commands: &str) -> String {
    format!(
        "I\n800\nOBJ\nVT 1 0 0 0 0 1 0 0\nVT 0 0 0 0 0 1 0 0\nVT 0 1 0 0 0 1 0 0\nIDX 0\nIDX 1\nIDX 2\n{}\n",
        commands.replace("; ", "\n")
    )
}

fn document(commands: &str) -> Document {
    Document::load(Source::bytes(&text(commands))).unwrap()
}

fn every_command() -> Document {
    Document::load(repository("tests/fixtures/every-command.obj")).unwrap()
}

fn first_vertex(commands: &str, pose: &Pose) -> [f32; 3] {
    positions(&document(commands).bake(pose).unwrap())[0].map(|value| (value * 1e4).round() / 1e4)
}

#[test]
fn keys_interpolate_extrapolate_and_loop() {
    let clamped = Track::new(None, [(2.0, 90.0), (0.0, 0.0), (1.0, 90.0)]);
    assert_eq!([-1.0, 0.5, 5.0].map(|value| clamped.at(value)), [-90.0, 45.0, 90.0]);
    let mut looped = Track::new(None, [(0.0, 0.0), (2.0, 360.0)]);
    looped.period = Some(2.0);
    assert_eq!([5.0, -1.0].map(|value| looped.at(value)), [180.0, -180.0]);
    let edges = [vec![], vec![(3.0, 7.0)], vec![(1.0, 5.0), (1.0, 6.0)]];
    assert_eq!(edges.map(|keys| Track::<f64>::new(None, keys).at(9.0)), [0.0, 7.0, 6.0]);
}

#[test]
fn the_transform_written_last_acts_first() {
    let slide = "ANIM_trans 1 0 0 1 0 0";
    let turn = "ANIM_rotate 0 2 0 90 90";
    let rest = &Pose::new();
    assert_eq!(first_vertex(&format!("ANIM_begin; {slide}; {turn}; TRIS 0 3; ANIM_end"), rest), [1.0, 0.0, -1.0]);
    assert_eq!(
        first_vertex(&format!("ANIM_begin; {turn}; ANIM_begin; {slide}; TRIS 0 3; ANIM_end; ANIM_end"), rest),
        [0.0, 0.0, -2.0]
    );
    assert_eq!(
        first_vertex(&format!("ANIM_begin; {slide}; ANIM_end; ANIM_rotate 0 0 0 90 90; TRIS 0 3; {turn}"), rest),
        [1.0, 0.0, 0.0]
    );
    let table = "ANIM_rotate_begin 0 0 1 a; ANIM_rotate_key 0 0; ANIM_rotate_key 2 360; ANIM_keyframe_loop 2; ANIM_rotate_end; TRIS 0 3";
    assert_eq!(first_vertex(table, &Pose::new().dataref("a", 4.5)), [0.0, 1.0, 0.0]);
}

#[test]
fn the_last_matching_show_or_hide_wins_and_attributes_pass_through() {
    let model = document("ANIM_begin; ANIM_hide 0 10 a; ANIM_show 4 6 a; ATTR_no_cull; TRIS 0 3; ANIM_end; TRIS 0 3");
    for (value, visible) in [(2.0, false), (5.0, true), (11.0, true)] {
        let draws = model.draw_list(&Pose::new().dataref("a", value)).unwrap();
        assert_eq!((draws[0].visible, draws[1].visible, draws[1].state.is_double_sided()), (visible, true, true));
    }
    for (name, faces) in [("hidden-attribute.obj", 2), ("loose-batches.obj", 3)] {
        assert_eq!(objrush::load(repository("tests/cases/obj8").join(name)).unwrap().faces().len(), faces);
    }
}

#[test]
fn baking_turns_fronts_counter_clockwise() {
    assert_eq!(load(text("TRIS 0 3")).faces().position_indices(), [0, 2, 1]);
    let mesh = every_command().bake(&Pose::new().dataref("demo/slide", 3.5).dataref("typo", 1.0)).unwrap();
    assert_eq!(
        (mesh.faces().len(), mesh.lines().len(), mesh.points().len(), positions(&mesh)[0]),
        (2, 1, 2, [0.0, 2.5, 0.0])
    );
    let materials: Vec<_> = mesh
        .materials()
        .iter()
        .map(|material| (material.map("map_Kd").unwrap().path(), material.is_double_sided()))
        .collect();
    assert_eq!(materials, [(&b"day texture.png"[..], true), (b"bright.png", false)]);
    assert_eq!(
        (mesh.colors()[mesh.lines().position_indices()[1] as usize], kinds(mesh.warnings())),
        ([0.0, 1.0, 0.0], vec![("unused-dataref", 1, None)])
    );
}

#[test]
fn slots_are_independent_but_for_the_panel() {
    let in_force = |commands: &str| {
        let model = document(&format!("GLOBAL_specular 1; {commands}; TRIS 0 3"));
        model.draw_list(&Pose::new()).unwrap()[0]
            .state
            .iter()
            .map(|(slot, own)| format!("{slot}={}", own.keyword()))
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(
        in_force("ATTR_hard grass; ATTR_hard_deck; ATTR_shiny_rat 0; ATTR_emission_rgb 1 1 1; ATTR_reset"),
        "hard=ATTR_hard_deck shininess=GLOBAL_specular"
    );
    assert_eq!(
        in_force("ATTR_manip_noop; ATTR_cockpit"),
        "shininess=GLOBAL_specular cockpit=ATTR_cockpit manipulator=ATTR_cockpit"
    );
    assert_eq!(
        in_force("ATTR_cockpit; ATTR_manip_noop; ATTR_no_cockpit; ATTR_new 1"),
        "shininess=GLOBAL_specular ATTR_new=ATTR_new"
    );
    assert_eq!(in_force("ATTR_LOD 0 5; ATTR_no_depth; ATTR_LOD 0 9"), "shininess=GLOBAL_specular");
}

#[test]
fn batches_and_items_carry_their_statements() {
    let model = every_command();
    let draws = model.draw_list(&Pose::new().dataref("demo/hide", 1.0)).unwrap();
    let state = &draws[0].state;
    let lever = state.manipulator().unwrap();
    assert_eq!(
        (lever.argument("tip"), lever.number("dy"), state.manipulator_amendments()[0].number("delta")),
        (Some("Pull #2 lever"), Some(1.0), Some(0.1))
    );
    assert_eq!((state.blend(), state.get("HEADER_OF_THE_FUTURE").unwrap().text()), (Blend::Test(0.25), &b"1 2"[..]));
    let items: Vec<&Statement> = draws
        .iter()
        .filter(|draw| !draw.visible)
        .filter_map(|draw| if let Command::Item(item) = draw.command { Some(item) } else { None })
        .collect();
    assert_eq!((items.len(), items[0].position(), items[2].number("size")), (8, Some([1.0, 2.0, 3.0]), Some(500.0)));
    assert_eq!(model.datarefs(), ["demo/hide", "demo/lever", "demo/slide", "demo/spill"]);
    assert_eq!(
        (model.property("ATTR_layer_group").unwrap().number("offset"), kinds(model.warnings())),
        (Some(1.0), vec![("unknown-statement", 1, Some(11))])
    );
}

#[test]
fn selective_and_additive_levels() {
    let drawn = |ranges: [&str; 2], pose: Pose| {
        let model = document(&ranges.map(|range| format!("ATTR_LOD {range}; TRIS 0 3")).join("; "));
        model.draw_list(&pose).map(|draws| draws.iter().map(|draw| draw.lod).collect::<Vec<_>>()).unwrap_or_default()
    };
    let poses = || [Pose::new(), Pose::new().lod(0), Pose::new().lod(1), Pose::new().lod(2)];
    assert_eq!(poses().map(|pose| drawn(["0 500", "500 2000"], pose)), [vec![0], vec![0], vec![1], vec![]]);
    assert_eq!(poses().map(|pose| drawn(["0 200", "0 400"], pose)), [vec![0, 1], vec![0, 1], vec![1], vec![]]);
}

#[test]
fn only_the_taken_branch_sets_attributes() {
    let model = every_command();
    let last = |pose: Pose| {
        model.draw_list(&pose).unwrap().last().map(|draw| (draw.state.is_draped(), draw.state.is_drawn())).unwrap()
    };
    assert_eq!(last(Pose::new()), (false, true));
    assert_eq!(last(Pose::new().condition("GLOBAL_SHADOWS", false)), (true, true));
    assert_eq!(last(Pose::new().condition("GLOBAL_LIGHTING", false)), (false, false));
}

#[test]
fn what_is_written_reads_back_equal() {
    let folder = Folder::new();
    let mut model = every_command();
    model.vertices.to_mut()[0].position = [1e-20, 3e20, -0.0];
    model.lods[1].commands.push(Command::Item(Statement::new("LIGHT_NAMED", "beacon 1 2 3")));
    model.save(folder.path("a.obj")).unwrap();
    let written = String::from_utf8(folder.read("a.obj")).unwrap();
    assert!(written.contains("VT 0.00000000000000000001 300000000000000000000 -0 "), "{written}");
    for line_end in ["\n", "\r\n", "\r"] {
        assert_eq!(
            Options::new().chunk_size(33).load_obj8(Source::bytes(&written.replace('\n', line_end))).unwrap(),
            model
        );
    }
    Options::new().convert(folder.path("a.obj"), folder.path("b.obj"), Format::Obj8).unwrap();
    assert_eq!(folder.read("b.obj"), model.to_bytes().unwrap());
}

#[test]
fn a_changed_document_is_checked() {
    let misplaced =
        [Statement::new("TRIS", "0 3"), Statement::new("ATTR_hard", "a\nb"), Statement::new("TEXTURE", "a.png")]
            .map(Command::Attribute);
    for command in
        misplaced.into_iter().chain([Command::Triangles { offset: 1, count: 3 }, Command::Conditional(Vec::new())])
    {
        let mut model = document("TRIS 0 3");
        model.lods[0].commands.push(command);
        assert_eq!(
            [model.to_bytes().unwrap_err().kind(), model.bake(&Pose::new()).unwrap_err().kind()],
            [ErrorKind::Invalid; 2]
        );
    }
}

#[test]
fn any_mesh_becomes_obj8() {
    let folder = Folder::new();
    let summary = Options::new()
        .convert(repository("tests/fixtures/everything.obj"), folder.path("a.obj"), Format::Obj8)
        .unwrap();
    assert!(summary.warnings().iter().any(|warning| warning.message().contains("point elements")));
    let mesh = Options::new().strict(true).load(folder.path("a.obj")).unwrap();
    assert_eq!((mesh.faces().len(), mesh.lines().len()), (3, 3));
    assert_eq!(mesh.with_normals(objrush::Shading::Flat).unwrap().normals(), [[0.0, 0.0, 1.0]; 3]);
}

#[test]
fn bad_input_names_its_line() {
    let faults = [
        "TRIS 1 3",
        "TRIS 4294967295 3",
        "LINES 0 2",
        "LIGHTS 0 1",
        "TRIS -1 3",
        "ANIM_end",
        "ENDIF",
        "ELSE",
        "VT 1 2 3",
        "IDX x",
        "IDX10 1 2",
    ];
    for bad in
        faults.into_iter().chain(["ANIM_trans 1 2", "ANIM_rotate_key 0 0", "LIGHT_NAMED a 1 2", "ANIM_hide nan 1 a"])
    {
        let found = error(text(bad));
        let skipped = try_load_with(&Options::new().skip_invalid(true), text(bad)).unwrap();
        assert_eq!((found.line(), found.excerpt(), skipped.warnings()[0].line()), (Some(10), Some(bad), Some(10)));
    }
    assert!(error(text("IDX 3; TRIS 0 3; TRIS 1 3")).to_string().contains(":12:1: index entry 3 is 3"));
    for version in ["700", "2"] {
        assert!(error(format!("A\n{version}\nOBJ\n")).message().contains(&format!("version {version} ")));
    }
}

/// Such a name could not be written back, and NULs before a record would shift every later index.
#[test]
fn nul_bytes_inside_a_line_are_refused() {
    for bad in ["ANIM_hide 0 1 name\0 surplus", "\0\0VT 0 0 0 0 0 1 0 0"] {
        assert_eq!(error(text(bad)).line(), Some(10));
    }
    assert_eq!(load(text("TRIS 0 3\0\0")).faces().len(), 1);
}

#[test]
fn excess_is_refused_before_it_costs_anything() {
    let deep = objrush::load(Source::bytes(&text(&"ANIM_begin; ".repeat(100_000)))).unwrap_err();
    assert_eq!((deep.kind(), deep.line()), (ErrorKind::Limit, Some(266)));
    let repeated = text(&("IDX10 0 1 2 0 1 2 0 1 2 0; ".repeat(9000) + &"TRIS 0 90000; ".repeat(40_000)));
    assert_eq!(objrush::load(Source::bytes(&repeated)).unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
fn the_deviations_of_real_files_load() {
    let commands = "POINT_COUNTS 4000000000 0 0 9; NORMAL METALNESS; ATTR_LOD 1500; ATTR_nocull; LIGHT_NAMED a 1 2 3 4 5; ATTR_manip_toggle hand; TRIS 0 2";
    let model = Document::load(Source::bytes(&[b"???", text(commands).as_bytes(), b"// caf\xE9\nANIM_begin"].concat()))
        .unwrap();
    assert_eq!(kinds(model.warnings()), [("obj8-deviation", 5, Some(10)), ("short-element", 1, Some(16))]);
    assert!(
        model.property("NORMAL_METALNESS").is_some()
            && model.draw_list(&Pose::new()).unwrap()[1].state.is_double_sided()
    );
    assert_eq!((model.lods[0].range, load("\u{FEFF}A\n\n800\nOBJ").positions().len()), (Some([0.0, 1500.0]), 0));
}

#[test]
fn a_property_in_a_header_conditional_holds_for_every_level() {
    let model = document("IF A; TEXTURE t.png\t# day; ENDIF; ATTR_LOD 0 9; TRIS 0 3; ATTR_LOD 9 9; TRIS 0 3");
    assert!(model.warnings().is_empty());
    for pose in [Pose::new(), Pose::new().lod(1)] {
        let mesh = model.bake(&pose).unwrap();
        assert_eq!((mesh.faces().len(), mesh.materials()[0].map("map_Kd").unwrap().path()), (1, &b"t.png"[..]));
    }
    let mesh = model.bake(&Pose::new().condition("A", false).condition("TYPO", true)).unwrap();
    assert_eq!((mesh.materials()[0].map("map_Kd"), kinds(mesh.warnings())), (None, vec![("unused-option", 1, None)]));
}

#[cfg(feature = "images")]
#[test]
fn transparency_and_the_normal_map_reach_gltf() {
    let folder = Folder::new();
    image::RgbaImage::from_pixel(1, 1, image::Rgba([128; 4])).save(folder.path("t.png")).unwrap();
    let input =
        folder.write("a.obj", text("TEXTURE t.png; TEXTURE_MAP normal t.png; TRIS 0 3; ATTR_no_blend 0.25; TRIS 0 3"));
    Options::new().convert(input, folder.path("a.gltf"), Format::Gltf).unwrap();
    let written: serde_json::Value = serde_json::from_slice(&folder.read("a.gltf")).unwrap();
    let [blended, tested] = [0, 1].map(|index| &written["materials"][index]);
    assert!(blended["alphaMode"] == "BLEND" && blended["normalTexture"].is_object());
    assert!(tested["alphaMode"] == "MASK" && tested["alphaCutoff"] == 0.25);
}

#[cfg(feature = "images")]
#[test]
fn only_faces_that_see_glass_are_blended() {
    let folder = Folder::new();
    // The top right quarter is glass.
    let atlas = image::RgbaImage::from_fn(8, 8, |x, y| image::Rgba([9, 9, 9, if x >= 4 && y < 4 { 128 } else { 255 }]));
    atlas.save(folder.path("t.png")).unwrap();
    let mode = |[u, v]: [f32; 2]| {
        let corners =
            [[u, v], [u + 0.5, v], [u, v + 0.5]].map(|[u, v]| format!("VT {u} {v} 0 0 0 1 {u} {v}\n")).concat();
        let input =
            folder.write("a.obj", format!("I\n800\nOBJ\nTEXTURE t.png\n{corners}IDX 0\nIDX 1\nIDX 2\nTRIS 0 3\n"));
        Options::new().convert(input, folder.path("a.gltf"), Format::Gltf).unwrap();
        let written: serde_json::Value = serde_json::from_slice(&folder.read("a.gltf")).unwrap();
        written["materials"][0]["alphaMode"].as_str().unwrap().to_owned()
    };
    assert_eq!([[0.0, 0.0], [0.5, 0.0], [0.0, 0.5], [-2.0, 3.5]].map(mode), ["MASK"; 4]);
    assert_eq!([[0.5, 0.5], [0.25, 0.25], [-0.5, 1.5], [-0.25, 0.5]].map(mode), ["BLEND"; 4]);
}

#[test]
fn rewriting_keeps_latin_1_comments_and_says_what_it_cannot_keep() {
    let folder = Folder::new();
    folder.write("in/t.png", "");
    let input = [text("TEXTURE t.png; TRIS 0 3").as_bytes(), b"#Cr\xE9\xE9\nANIM_hide 1 2 t\xFCr\n"].concat();
    let summary = Options::new().convert(folder.write("in/a.obj", input), folder.path("a.obj"), Format::Obj8).unwrap();
    assert_eq!(kinds(summary.warnings()), [("obj8-deviation", 1, Some(13))]);
    assert_eq!(summary.counts().faces, 1);
    assert!(folder.read("a.obj").windows(4).any(|bytes| bytes == b"Cr\xE9\xE9"));
}

#[test]
fn a_skipped_transform_passes_nothing_to_the_one_before() {
    let text = text("ANIM_trans 0 0 0 1 0 0 0 1 a; ANIM_rotate_begin 0 1 x a; ANIM_keyframe_loop 0.3");
    let model = Options::new().skip_invalid(true).load_obj8(Source::bytes(&text)).unwrap();
    assert!(matches!(model.lods[0].commands[..], [Command::Translate(Track { period: None, .. })]));
}

#[test]
fn many_batches_with_many_attributes_are_refused() {
    let attributes: String = (0..500).map(|number| format!("ATTR_x{number}; ")).collect();
    let model = document(&(attributes + &"ATTR_cull; TRIS 0 0; ".repeat(3000)));
    assert_eq!(model.draw_list(&Pose::new()).unwrap_err().kind(), ErrorKind::Limit);
}
