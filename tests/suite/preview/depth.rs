//! Which surface is in front.

use std::fmt::Write;

use objrush::{Options, View};

use super::Picture;
use crate::support::Folder;

/// A tilted square of `cells` by `cells` quads at map coordinates, a kilometre wide.
fn sheet(cells: usize, lift: f64, color: &str) -> String {
    let mut text = String::new();
    for cell in 0..cells * cells {
        for [right, up] in [[0, 0], [1, 0], [1, 1], [0, 1]] {
            let [x, y] = [cell % cells + right, cell / cells + up].map(|step| 1000.0 * step as f64 / cells as f64);
            writeln!(text, "v {} {} {} {color}", 612_345.0 + x, 5_432_109.0 + y, 0.3 * x - 0.2 * y + lift).unwrap();
        }
        text += "f -4 -3 -2 -1\n";
    }
    text
}

#[test]
fn a_thin_wall_at_map_coordinates_shows_only_its_near_side() {
    // Both large and small triangles, and in either order.
    for [near, far] in [[1, 3], [3, 1], [1, 40], [37, 1], [37, 40]] {
        let sheets = [sheet(near, 0.0001, "1 0 0"), sheet(far, 0.0, "0 0 1")];
        for text in [sheets.concat(), sheets[1].clone() + &sheets[0]] {
            for (view, seen, hidden) in [(View::Front, "r", "b"), (View::Corner, "r", "b"), (View::Back, "b", "r")] {
                let picture = Picture::of_text(&text, view);
                assert!(picture.count(seen) > 2500, "{near} {far} {view:?}");
                assert_eq!(picture.count(hidden) + picture.count("rb"), 0, "{near} {far} {view:?}");
            }
        }
    }
}

#[test]
fn in_one_plane_the_later_material_and_the_front_win() {
    let folder = Folder::new();
    folder.write("m.mtl", "newmtl red\nKd 1 0 0\nnewmtl blue\nKd 0 0 1\n");
    for [under, over] in [[1, 3], [40, 1], [1, 40]] {
        for [first, second] in [["red", "blue"], ["blue", "red"]] {
            let sheets = [sheet(under, 0.0, ""), sheet(over, 0.0, "")];
            folder.write("m.obj", format!("mtllib m.mtl\nusemtl {first}\n{}usemtl {second}\n{}", sheets[0], sheets[1]));
            assert_eq!(Picture::of(&folder, View::Front).count(&second[..1]), 92 * 92);
        }
    }
    let square = "mtllib m.mtl\nv 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n";
    folder.write("m.obj", format!("{square}usemtl red\nf 1 2 3 4\nusemtl blue\nf 2 1 4 3\n"));
    assert_eq!([View::Front, View::Back].map(|view| Picture::of(&folder, view).hue(30, 60)), ["r", "b"]);
}

#[test]
fn fine_triangles_and_slivers_leave_no_cracks() {
    let rim: String = (0..=6000).map(|step| format!("v {} 1 0 1 0 0\n", f64::from(step) / 6000.0)).collect();
    let fan: String = (3..6003).map(|step| format!("f 1 {} {step}\n", step + 1)).collect();
    for text in [sheet(250, 0.0, "1 0 0"), format!("v 0 0 0 1 0 0\nv 1 0 0 1 0 0\n{rim}{fan}f 1 2 6003\n")] {
        let picture = Picture::of_text(&text, View::Front);
        assert!((5..95).all(|x| (5..95).all(|y| picture.at(x, y)[2] == 0)));
    }
}

/// Triangles in the unit cube, each red, green or blue, with the corners that frame the cube.
fn scattered(count: usize) -> (Vec<[[f64; 3]; 3]>, String) {
    let mut random = fastrand::Rng::with_seed(7);
    let triangles: Vec<_> = (0..count).map(|_| [(); 3].map(|()| [(); 3].map(|()| random.f64()))).collect();
    let mut text = "v 0 0 0\nv 1 1 1\np 1 2\n".to_owned();
    for (index, triangle) in triangles.iter().enumerate() {
        let color = ["1 0 0", "0 1 0", "0 0 1"][index % 3];
        triangle.iter().for_each(|[x, y, z]| writeln!(text, "v {x} {y} {z} {color}").unwrap());
        text += "f -3 -2 -1\n";
    }
    (triangles, text)
}

#[test]
fn skipping_hidden_triangles_changes_nothing() {
    let (triangles, text) = scattered(20_000);
    let height_at = |[a, b, c]: &[[f64; 3]; 3], x: f64, y: f64| {
        let side = |from: &[f64; 3], to: &[f64; 3]| (from[0] - x) * (to[1] - y) - (from[1] - y) * (to[0] - x);
        let sides = [side(b, c), side(c, a), side(a, b)];
        let [first, second, third] = sides.map(|own| own / sides.iter().sum::<f64>());
        (first.min(second).min(third) >= 0.0).then_some(first * a[2] + second * b[2] + third * c[2])
    };
    let nearest = |across: f64, down: f64| {
        let height = |(index, own)| Some((height_at(own, (across - 4.0) / 92.0, (96.0 - down) / 92.0)?, index));
        triangles.iter().enumerate().filter_map(height).max_by(|a, b| a.0.total_cmp(&b.0)).map(|found| found.1 % 3)
    };
    let folder = Folder::new();
    folder.write("m.obj", text);
    let picture = Picture::of(&folder, View::Front);
    for (x, y) in (10..90).step_by(3).flat_map(|x| (10..90).step_by(3).map(move |y| (x, y))) {
        let samples = [[0.25, 0.25], [0.75, 0.25], [0.25, 0.75], [0.75, 0.75]];
        let seen = samples.map(|[right, down]| nearest(f64::from(x) + right, f64::from(y) + down));
        assert_eq!(picture.at(x, y).map(|value| value > 0), [0, 1, 2].map(|own| seen.contains(&Some(own))), "{x} {y}");
    }
    assert_eq!(Picture::with(&Options::new().threads(1), &folder, View::Front).pixels, picture.pixels);
}

#[test]
fn a_deep_stack_shows_its_top() {
    let layer = |z: usize, color: &str| {
        format!("v 0 0 {z}e-5 {color}\nv 1 0 {z}e-5 {color}\nv 0 1 {z}e-5 {color}\nf -3 -2 -1\n")
    };
    let stack: String = (0..50_000).map(|z| layer(z, "0 0 1")).collect();
    let top = layer(50_000, "1 0 0");
    assert_eq!(Picture::of_text(&(stack + &top), View::Front).pixels, Picture::of_text(&top, View::Front).pixels);
}
