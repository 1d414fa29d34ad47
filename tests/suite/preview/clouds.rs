//! The shading of point clouds, and colours that stand for a property.

use objrush::{Options, Preview, Source, View};

use super::Picture;

const VIOLET: [u8; 3] = [68, 1, 84];
const TEAL: [u8; 3] = [33, 145, 140];
const YELLOW: [u8; 3] = [253, 231, 37];

/// A PLY of 60 × 60 points, with what `row` gives for each after its x and y.
fn cloud(properties: &str, row: impl Fn(i32, i32) -> String) -> String {
    let names = ["x", "y"].into_iter().chain(properties.split(' '));
    let header: String = names.map(|name| format!("property float {name}\n")).collect();
    let rows: String =
        (0..3600).map(|own| format!("{} {} {}\n", own % 60, own / 60, row(own % 60, own / 60))).collect();
    format!("ply\nformat ascii 1.0\nelement vertex 3600\n{header}end_header\n{rows}")
}

fn colored_by(name: &str, text: &str) -> Picture {
    Picture::of_text_with(text, &Options::new(), Preview::new().view(View::Front).color_by(name))
}

#[test]
fn a_cloud_whose_normals_are_all_zero_is_shaded_like_one_with_none() {
    let step = |x: i32| if x < 30 { 0 } else { 20 };
    let bare = Picture::of_text(&cloud("z", |x, _| step(x).to_string()), View::Front);
    let zeros = Picture::of_text(&cloud("z nx ny nz", |x, _| format!("{} 0 0 0", step(x))), View::Front);
    assert!(zeros.pixels == bare.pixels);
    assert!((45..52).any(|x| zeros.at(x, 50)[0] + 40 < zeros.at(25, 50)[0]));
}

#[test]
fn a_splat_shows_its_colour() {
    let splat = cloud("z nx ny nz f_dc_0 f_dc_1 f_dc_2", |_, _| "0 0 0 0 1 -1 9".into());
    assert_eq!(Picture::of_text(&splat, View::Front).at(50, 50), [199, 56, 255]);
}

#[test]
fn a_propertys_range_is_spread_over_the_colours_whatever_a_few_values_are() {
    let value = |x: i32, y: i32| match (x, y) {
        (9, 9) => -9999.0,
        (20..40, 40..) => f64::NAN,
        _ => f64::from(x.clamp(10, 49)) / 8.0,
    };
    let text = cloud("z red green blue Intensity", |x, y| format!("0 1 0 0 {}", value(x, y)));
    let picture = colored_by("intensity", &text);
    assert_eq!([[8, 50], [92, 50], [50, 15]].map(|[x, y]| picture.at(x, y)), [VIOLET, YELLOW, [128; 3]]);
    assert!((20..80).step_by(5).all(|x| picture.at(x, 50)[1] < picture.at(x + 5, 50)[1]));
    let by_height = colored_by("y", &text);
    assert_eq!([by_height.at(50, 95), by_height.at(50, 4)], [VIOLET, YELLOW]);
}

#[test]
fn classes_are_spaced_evenly() {
    let picture = colored_by("class", &cloud("z class", |x, _| format!("0 {}", [1, 2, 64][x as usize / 20])));
    assert_eq!([15, 50, 85].map(|x| picture.at(x, 50)), [VIOLET, TEAL, YELLOW]);
    assert_eq!(colored_by("class", &cloud("z class", |_, _| "0 7".into())).at(50, 50), TEAL);
}

const TWO_QUADS: &str = "ply\nformat ascii 1.0\nelement vertex 6\nproperty float x\nproperty float y\n\
    property float z\nelement face 2\nproperty list uchar int vertex_indices\nproperty float quality\nend_header\n\
    0 0 0\n1 0 0\n2 0 0\n0 2 0\n1 2 0\n2 2 0\n4 0 1 4 3 0.5\n4 1 2 5 4 0.25\n";

#[test]
fn a_property_of_faces_colours_them_and_hides_the_material() {
    assert_eq!(colored_by("quality", TWO_QUADS).quarters(), ["rg", "", "rg", ""]);
    let options = Options::new().asset("m.mtl", "newmtl a\nKd 0 0 1\nKe 0 0 1\nd 0");
    let text = "mtllib m.mtl\nusemtl a\nv 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nf 1 2 3 4\n";
    assert_eq!(Picture::of_text_with(text, &options, Preview::new().view(View::Front).color_by("x")).hue(94, 50), "rg");
}

#[test]
fn an_unknown_property_is_refused_with_those_that_there_are() {
    let mesh = objrush::load(Source::bytes(TWO_QUADS)).unwrap();
    let refusal = |name: &str| Options::new().draw(&mesh, &Preview::new().color_by(name), Vec::new()).unwrap_err();
    assert!(refusal("depth").to_string().ends_with("`depth` to colour by; the mesh has `x`, `y`, `z`, `quality`"));
    assert!(refusal(&"é".repeat(65)).to_string().contains("past 128 bytes"));
}
