//! What a picture is fitted to, and which way is up.

use objrush::{Options, Preview, Up, View};

use super::Picture;

/// 20 × 20 red points on a slope, from this corner.
fn points([x, y, z]: [f64; 3]) -> String {
    let point = |step: i32| (f64::from(step % 20), f64::from(step / 20));
    (0..400).map(point).map(|(right, up)| format!("v {} {} {} 1 0 0\n", x + right, y + up, z + up / 4.0)).collect()
}

fn terrain(corner: [f64; 3]) -> String {
    let corners = (1..380).filter(|first| first % 20 != 0);
    points(corner) + &corners.map(|a| format!("f {a} {} {} {}\n", a + 1, a + 21, a + 20)).collect::<String>()
}

fn corner_view(text: &str) -> Picture {
    Picture::of_text_with(text, &Options::new(), Preview::new())
}

#[test]
fn a_vertex_that_nothing_uses_is_not_framed() {
    let triangle = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";
    for unused in ["v 2 2 2\n", "v 1e6 0 0\n"] {
        let picture = corner_view(&format!("{triangle}{unused}"));
        assert!(picture.pixels == corner_view(triangle).pixels && picture.warnings.is_empty());
    }
}

#[test]
fn a_stray_point_or_triangle_is_not_framed_and_is_reported() {
    let survey = [612_000.0, 5_432_000.0, 300.0];
    for (model, stray) in [
        (points(survey), "v 0 0 0 1 0 0\n"),
        (points([0.0; 3]), "v 200 0 0 1 0 0\nv 0 -1e9 0 1 0 0\n"),
        (terrain(survey), "v 0 0 0\np -1\n"),
        (terrain(survey), "v 0 0 0\nv 1 0 0\nv 0 1 0\nf -3 -2 -1\n"),
    ] {
        let [clean, picture] = [model.clone(), model + stray].map(|text| corner_view(&text));
        assert!(clean.count("r") > 1500 && clean.warnings.is_empty());
        assert!(picture.count("r").abs_diff(clean.count("r")) < 30, "{stray}");
        assert!(picture.warnings.iter().any(|own| own.message().contains("far from all the rest")), "{stray}");
    }
}

#[test]
fn a_wide_ground_a_long_line_and_a_second_part_are_framed() {
    let ground = "v -500 -500 -1 0 0 1\nv 500 -500 -1 0 0 1\nv 500 500 -1 0 0 1\nv -500 500 -1 0 0 1\nf -4 -3 -2 -1\n";
    let line = "v 500 500 0 0 0 1\nv -500 -500 0 0 0 1\nl -1 -2\n";
    let second = points([1000.0, 1000.0, 0.0]).replace("1 0 0\n", "0 0 1\n");
    for text in [terrain([0.0; 3]) + ground, terrain([0.0; 3]) + line, points([0.0; 3]) + &second] {
        let picture = Picture::of_text(&text, View::Front);
        assert!(picture.hue(94, 5) == "b" && picture.count("r") < 100 && picture.warnings.is_empty());
    }
}

#[test]
fn map_coordinates_are_z_up_unless_the_caller_says_otherwise() {
    let [map, local] = [[612_000.0, 5_432_000.0, 300.0], [0.0; 3]].map(terrain);
    let top = Preview::new().view(View::Top);
    // From above the square fills the picture, and on its edge it is a quarter as high.
    let is_z_up =
        |text: &str, options: Options, preview| Picture::of_text_with(text, &options, preview).hue(50, 10) == "r";
    assert!(is_z_up(&map, Options::new(), top));
    assert!(is_z_up(&map, Options::new().origin(objrush::Origin::Auto), top));
    assert!(!is_z_up(&map, Options::new().up(Up::Y), top));
    assert!(!is_z_up(&local, Options::new(), top));
    assert!(is_z_up(&local, Options::new().up(Up::Z), top));
}
