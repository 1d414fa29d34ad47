//! The vertices and materials of a baked pose.

use objrush::obj8::Pose;
use objrush::{ErrorKind, Material, Property, Source};

use super::{document, text};
use crate::support::{kinds, positions};

fn material(commands: &str, pose: &Pose) -> Material {
    document(&format!("{commands}; TRIS 0 3")).bake(pose).unwrap().materials()[0].clone()
}

fn path<'a>(material: &'a Material, keyword: &str) -> Option<&'a str> {
    material.map(keyword).map(|map| str::from_utf8(map.path()).unwrap())
}

#[test]
fn batches_that_move_as_one_share_their_vertices() {
    let mesh =
        document("TRIS 0 3; ATTR_no_cull; TRIS 0 3; ANIM_trans 0 0 1 0 0 1; TRIS 0 3").bake(&Pose::new()).unwrap();
    assert_eq!(mesh.faces().position_indices(), [0, 2, 1, 0, 2, 1, 3, 5, 4]);
}

/// Loading may reuse the tables as the mesh's arrays, while baking a document always copies them.
#[test]
fn large_and_scattered_batches_bake_like_their_draws() {
    const ROWS: usize = 420_000;
    let vertices: String = (0..ROWS).map(|row| format!("VT {row} 1 2 0 1 0 {row} 0\n")).collect();
    let indices: String =
        (0..ROWS).map(|entry| format!("IDX {}\n", if entry < 9 { entry * 40_000 } else { entry })).collect();
    let ordered: String = (0..ROWS).map(|entry| format!("IDX {}\n", entry ^ 1)).collect();
    let turn = "ANIM_rotate 1 0 0 90 90";
    for (indices, commands) in [
        (&ordered, format!("TRIS 0 6\n{turn}\nTRIS 6 {}", ROWS - 12)),
        (&indices, format!("TRIS 0 9\n{turn}\nTRIS 300 {}\nTRIS 30 30\n{turn}\nTRIS 9 3", ROWS - 300)),
    ] {
        let text = format!("I\n800\nOBJ\n{vertices}{indices}{commands}");
        let model = objrush::obj8::Document::load(Source::bytes(&text)).unwrap();
        let mut expected = Vec::new();
        for draw in model.draw_list(&Pose::new()).unwrap() {
            let objrush::obj8::Command::Triangles { offset, count } = *draw.command else { unreachable!() };
            for triangle in model.indices[offset as usize..][..count as usize].chunks(3) {
                expected.extend([0, 2, 1].map(|corner| model.vertices[triangle[corner] as usize]).map(|vertex| {
                    (draw.matrix.transform_point(vertex.position.map(f64::from)).map(|own| own as f32), vertex.texcoord)
                }));
            }
        }
        let mesh = objrush::load(Source::bytes(&text)).unwrap();
        let corner = |&own: &u32| (positions(&mesh)[own as usize], mesh.texcoords()[own as usize]);
        assert!(mesh.faces().position_indices().iter().map(corner).eq(expected));
        assert_eq!(mesh, model.bake(&Pose::new()).unwrap());
    }
}

#[test]
fn colours_are_factors_and_the_panel_has_no_texture() {
    let tinted = material("TEXTURE t.png; ATTR_diffuse_rgb 0.5 0.5 0.5; ATTR_emission_rgb 0 1 0", &Pose::new());
    assert_eq!((tinted.color("Kd"), tinted.color("Ke")), (Some([0.5; 3]), Some([0.0, 1.0, 0.0])));
    assert_eq!(material("GLOBAL_specular 0.75", &Pose::new()).number("Pr"), Some(0.25));
    for panel in ["ATTR_cockpit", "ATTR_cockpit_region 0", "ATTR_cockpit_device GNS430_1 1 0 1"] {
        let material = material(&format!("TEXTURE t.png; TEXTURE_LIT l.png; {panel}"), &Pose::new());
        assert_eq!(
            (material.name(), path(&material, "map_Kd"), path(&material, "map_Ke")),
            (&b"panel_0"[..], None, None)
        );
    }
}

#[test]
fn a_lit_texture_glows_by_its_light_level() {
    let glow = |commands: &str, value: f64| {
        let material = material(&format!("TEXTURE_LIT l.png; {commands}"), &Pose::new().dataref("a", value));
        path(&material, "map_Ke").and(material.color("Ke")).map(|color| color[0])
    };
    let levels = [0.0, 2.0, 3.0, 9.0].map(|value| glow("ATTR_light_level 2 6 a", value));
    assert_eq!(levels, [None, None, Some(0.25), Some(1.0)]);
    assert_eq!(glow("ATTR_light_level 2 6 a; ATTR_light_level_reset", 0.0), Some(1.0));
}

#[test]
fn draped_triangles_have_their_own_maps_cutoff_and_metalness() {
    let header = "TEXTURE t.png; TEXTURE_NORMAL n.png; TEXTURE_DRAPED d.png; TEXTURE_DRAPED_NORMAL 1.0 e.png; NORMAL_METALNESS; NO_BLEND 0.25";
    let described = |commands: &str| {
        let material = material(&format!("{header}; {commands}"), &Pose::new());
        let is_metal = material.property("normal_channels") == Some(Property::Text(b"metalness"));
        (path(&material, "norm").unwrap().to_owned(), material.alpha_cutoff(), is_metal)
    };
    assert_eq!(described("ATTR_draped"), ("e.png".into(), Some(0.25), true));
    assert_eq!(described("ATTR_no_draped"), ("n.png".into(), None, false));
    let mapped = material("TEXTURE_MAP normal n.png; TEXTURE_MAP material_gloss g.png", &Pose::new());
    assert_eq!([path(&mapped, "norm"), path(&mapped, "map_material_gloss")], [Some("n.png"), Some("g.png")]);
}

#[test]
fn a_pose_that_hides_everything_names_its_datarefs() {
    let model = document("ANIM_begin; ANIM_hide 0 0 a; TRIS 0 3; ANIM_end; ANIM_hide 1 2 c; ANIM_hide 0 0 b; TRIS 0 3");
    let mesh = model.bake(&Pose::new()).unwrap();
    assert_eq!(kinds(mesh.warnings()), [("invisible", 1, None)]);
    assert!(mesh.warnings()[0].message().ends_with("`a`, `b`"));
    assert!(model.bake(&Pose::new().dataref("a", 1.0)).unwrap().warnings().is_empty());
}

#[test]
fn a_material_for_every_batch_is_refused() {
    let commands: String = (0..70_000).map(|step| format!("ATTR_diffuse_rgb 0 0 {step}e-5; TRIS 0 3; ")).collect();
    assert_eq!(objrush::load(Source::bytes(&text(&commands))).unwrap_err().kind(), ErrorKind::Limit);
}
