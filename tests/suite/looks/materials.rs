//! What a material becomes in glTF.

use objrush::{Options, Source};
use serde_json::{Value, json};

use super::{BLUE, Glb, RED, SQUARE, kinds, png, says};

const FLAT_NORMAL: [u8; 4] = [128, 128, 255, 255];

fn grey(value: u8) -> [u8; 4] {
    [value, value, value, 255]
}

#[test]
fn roughness_follows_the_highlight() {
    let cases =
        [("Ns 250", 0.5), ("Ns 250\nPr 0.25", 0.25), ("Ns 250\nKs 0 0 0", 1.0), ("Ns 250\nillum 1", 1.0), ("", 1.0)];
    for (statements, roughness) in cases {
        assert_eq!(Glb::square(statements, &[]).finish()["roughnessFactor"], roughness, "{statements}");
    }
}

#[test]
fn each_value_out_of_range_is_clamped_and_named() {
    let glb = Glb::square("Kd 1.5 -1 0.5\nd 2\nNs 5000\nPm 3", &[]);
    assert_eq!(
        glb.finish(),
        &json!({"baseColorFactor": [1.0, 0.0, 0.5, 1.0], "metallicFactor": 1.0, "roughnessFactor": 0.0})
    );
    assert!(["`Kd`", "`d`", "`Ns`", "`Pm`"].iter().all(|keyword| says(&glb.warnings, keyword)));
    assert_eq!(kinds(&Glb::square("d 0", &[]).warnings), ["invisible"]);
}

#[test]
fn alpha_is_decided_by_its_values() {
    let mode = |statements: &str, alpha: u8| {
        Glb::square(statements, &[("t.png", png(RED, [0, 0, 0, alpha]))]).material()["alphaMode"].clone()
    };
    for statements in ["map_Kd t.png", "map_Kd t.png\nmap_d ./t.png"] {
        assert_eq!([255, 0, 100].map(|alpha| mode(statements, alpha)), [Value::Null, json!("MASK"), json!("BLEND")]);
    }
    assert_eq!(mode("map_Kd t.png\nalpha_cutoff 0.3", 100), "MASK");
    assert_eq!(mode("map_Kd t.png\nd 0.5", 0), "BLEND");

    let mut keyed = Vec::new();
    let mut encoder = png::Encoder::new(&mut keyed, 2, 1);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_trns(vec![0, 1, 0, 2, 0, 3]);
    encoder.write_header().unwrap().write_image_data(&[1, 2, 3, 9, 9, 9]).unwrap();
    assert_eq!(Glb::square("map_Kd t.png", &[("t.png", keyed)]).material()["alphaMode"], "MASK");

    let of_vertices = |alpha: &str| {
        let glb = Glb::of(&Options::new(), Source::bytes(&format!("v 0 0 0 1 0 0 1\nv 1 0 0 1 0 0 {alpha}\nl 1 2\n")));
        (glb.material()["alphaMode"].clone(), glb.attribute("COLOR_0").len())
    };
    assert_eq!([of_vertices("1"), of_vertices("0.5")], [(Value::Null, 6), (json!("BLEND"), 8)]);
}

#[test]
fn a_mask_gives_its_alpha_if_that_varies_and_else_its_luminance() {
    let alphas = |statements: &str, mask: Vec<u8>| {
        Glb::square(statements, &[("t.png", png(RED, BLUE)), ("a.png", mask)]).base().unwrap().map(|pixel| pixel[3])
    };
    assert_eq!(alphas("map_Kd t.png\nmap_d a.png", png([9, 9, 9, 200], [9, 9, 9, 30])), [200, 30]);
    assert_eq!(alphas("map_Kd t.png\nmap_d a.png", png(grey(255), grey(30))), [255, 30]);
    assert_eq!(alphas("map_d -imfchan b a.png", png(RED, BLUE)), [40, 200]);
}

#[test]
fn a_missing_texture_leaves_no_black_and_no_glow() {
    let glb = Glb::square("Kd 0 0 0\nmap_Kd gone.png\nKe 1 1 1\nmap_Ke gone.png", &[]);
    assert!(
        glb.finish()["baseColorFactor"] == json!([0.8, 0.8, 0.8, 1.0]) && glb.material()["emissiveFactor"].is_null()
    );
    let glb = Glb::square("Ke 0 0 0\nmap_Ke t.png", &[("t.png", png(RED, BLUE))]);
    assert_eq!(glb.material()["emissiveFactor"], json!([1.0, 1.0, 1.0]));
}

#[test]
fn a_lamp_with_whole_numbers_is_bright() {
    let strength = &Glb::square("Ke 16 8 4", &[]).json["materials"][0]["extensions"]["KHR_materials_emissive_strength"];
    assert_eq!(strength["emissiveStrength"], 16.0);
    assert_eq!(Glb::square("Ke 255 0 51", &[]).material()["emissiveFactor"], json!([1.0, 0.0, 0.2]));
}

#[test]
fn only_a_mapped_channel_loses_its_factor() {
    let glb = Glb::square("Pr 0.5\nPm 0.25\nmap_Pr r.png", &[("r.png", png(grey(10), grey(90)))]);
    assert_eq!(
        glb.corners(&glb.finish()["metallicRoughnessTexture"]),
        Some([[255, 10, 255, 255], [255, 90, 255, 255]])
    );
    assert_eq!([&glb.finish()["roughnessFactor"], &glb.finish()["metallicFactor"]], [1.0, 0.25]);
}

#[cfg(feature = "tangents")]
#[test]
fn tangents_follow_u_and_are_split_at_a_mirror() {
    let options = Options::new().asset("m.mtl", "newmtl a\nnorm n.png").asset("n.png", png(FLAT_NORMAL, FLAT_NORMAL));
    let plain = Glb::of(&options, Source::bytes(&format!("mtllib m.mtl\nusemtl a\ns 1\n{SQUARE}")));
    assert_eq!(plain.attribute("TANGENT"), [1.0, 0.0, 0.0, 1.0].repeat(4));
    let text = "mtllib m.mtl\nusemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nv -1 0 0\nvt 0 0\nvt 1 0\nvt 0 1\nvn 0 0 1\n\
                f 1/1/1 2/2/1 3/3/1\nf 1/1/1 3/3/1 4/2/1\n";
    let tangents = Glb::of(&options, Source::bytes(text)).attribute("TANGENT");
    assert_eq!(tangents, [[1.0, 0.0, 0.0, 1.0].repeat(3), [-1.0, 0.0, 0.0, -1.0].repeat(3)].concat());
}

#[cfg(feature = "tangents")]
#[test]
fn a_huge_fan_gets_a_tangent_at_every_vertex() {
    let options = Options::new().asset("m.mtl", "newmtl a\nnorm n.png").asset("n.png", png(FLAT_NORMAL, FLAT_NORMAL));
    let text = format!("mtllib m.mtl\nusemtl a\ns 1\n{SQUARE}{}", "f 1/1 2/2 3/3\n".repeat(1500));
    assert_eq!(Glb::of(&options, Source::bytes(&text)).attribute("TANGENT"), [1.0, 0.0, 0.0, 1.0].repeat(4));
}

#[test]
fn a_height_map_is_left_out_and_adds_no_normals() {
    for keyword in ["bump", "norm"] {
        let glb = Glb::square(&format!("{keyword} h.png"), &[("h.png", png(grey(100), grey(200)))]);
        assert!(glb.json["images"].is_null() && glb.primitives()[0]["attributes"]["NORMAL"].is_null());
        assert!(says(&glb.warnings, "height map"));
    }
    assert!(Glb::square("bump t.png", &[("t.png", png(RED, RED))]).json["images"].is_null());
    let half_used = Glb::square("bump n.png", &[("n.png", png(FLAT_NORMAL, grey(0)))]);
    assert!(half_used.material()["normalTexture"].is_object());
}

#[test]
fn each_face_takes_the_tile_of_its_centre() {
    let options = Options::new().asset("m.mtl", "newmtl a\nmap_Kd -clamp on t_<udim>.png");
    let options = options.asset("t_1001.png", png(RED, RED)).asset("t_1013.png", png(BLUE, BLUE));
    let text = format!("mtllib m.mtl\nusemtl a\n{SQUARE}vt 2 1\nvt 3 1\nvt 3 2\nf 1/5 2/6 3/7\nf 1/1 2/2 3/3\n");
    let glb = Glb::of(&options, Source::bytes(&text));
    let tile = |place: usize| glb.corners(&glb.json["materials"][place]["pbrMetallicRoughness"]["baseColorTexture"]);
    assert_eq!([tile(0), tile(1)], [Some([RED; 2]), Some([BLUE; 2])]);
    assert!(glb.warnings.is_empty() && glb.primitives().len() == 2 && glb.json["textures"][1]["sampler"] == 0);
}

#[test]
fn a_lone_material_is_taken_only_if_it_is_textured_and_alone() {
    let is_textured = |library: &str| {
        let options = Options::new().asset("m.mtl", library).asset("t.png", png(RED, BLUE));
        let text = format!("mtllib m.mtl\n{SQUARE}");
        assert!(options.load(Source::bytes(&text)).unwrap().materials().is_empty());
        Glb::of(&options, Source::bytes(&text)).material()["name"] == "a"
    };
    let libraries = ["newmtl a\nmap_Kd t.png", "newmtl a\nKd 1 0 0", "newmtl a\nmap_Kd t.png\nnewmtl b"];
    assert_eq!(libraries.map(is_textured), [true, false, false]);
}

#[test]
fn double_sided_marks_faces_with_no_material_too() {
    let options = Options::new().double_sided(true);
    assert_eq!(Glb::of(&options, Source::bytes(SQUARE)).material()["doubleSided"], true);
    let mut dump = Vec::new();
    options.convert_to(Source::bytes(SQUARE), &mut dump, objrush::Format::Dump).unwrap();
    assert!(objrush::load(Source::bytes(&dump)).unwrap().materials()[0].is_double_sided());
}
