//! Textures and colours.

use image::{Rgba, RgbaImage};
use objrush::{Options, Preview, View};

use super::Picture;
use crate::support::{Folder, kinds};

const SQUARE: &str = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n";
const RED: [u8; 4] = [255, 0, 0, 255];
const GREEN: [u8; 4] = [0, 255, 0, 255];
const BLUE: [u8; 4] = [0, 0, 255, 255];
const WHITE: [u8; 4] = [255; 4];

fn save_quarters(folder: &Folder, name: &str, colors: [[u8; 4]; 4]) {
    RgbaImage::from_fn(64, 64, |x, y| Rgba(colors[(y / 32 * 2 + x / 32) as usize])).save(folder.path(name)).unwrap();
}

fn square_of(material: &str) -> Folder {
    let folder = Folder::new();
    folder.write("m.obj", format!("mtllib m.mtl\nusemtl m\n{SQUARE}"));
    folder.write("m.mtl", format!("newmtl m\n{material}\nnewmtl behind\nKd 1 0 1\n"));
    save_quarters(&folder, "t.png", [RED, GREEN, BLUE, WHITE]);
    folder
}

#[test]
fn a_texture_is_upright_and_follows_its_options() {
    let quarters = |material: &str, view| Picture::of(&square_of(material), view).quarters();
    assert_eq!(quarters("Kd 0 0 0\nmap_Kd t.png", View::Front), ["r", "g", "b", "rgb"]);
    assert_eq!(quarters("map_Kd t.png", View::Back), ["g", "r", "rgb", "b"]);
    assert_eq!(quarters("map_Kd -o 0.5 0 t.png", View::Front), ["g", "r", "rgb", "b"]);
    assert_eq!(quarters("Kd 1 1 0\nmap_Kd t.png", View::Front), ["r", "g", "", "rg"]);
    assert_eq!(quarters("Kd 0 0 0\nmap_Ke t.png", View::Front), ["r", "g", "b", "rgb"]);
}

#[test]
fn an_unlit_texture_keeps_its_values() {
    let folder = square_of("illum 0\nmap_Kd t.png");
    save_quarters(&folder, "t.png", [[200, 90, 7, 255]; 4]);
    assert_eq!(Picture::of(&folder, View::Corner).at(50, 50), [200, 90, 7]);
}

#[test]
fn a_fine_texture_is_averaged_in_linear_light() {
    let folder = square_of("illum 0\nmap_Kd t.png");
    let checks = RgbaImage::from_fn(1024, 1024, |x, y| Rgba(if (x + y) % 2 == 0 { WHITE } else { [0, 0, 0, 255] }));
    checks.save(folder.path("t.png")).unwrap();
    let picture = Picture::of(&folder, View::Front);
    assert!((10..90).all(|x| picture.at(x, 40)[0].abs_diff(188) <= 1));
}

#[test]
fn what_lies_behind_shows_through_holes_and_glass() {
    let with_backdrop = |material: &str| {
        let folder = square_of(material);
        save_quarters(&folder, "holes.png", [RED, [0, 255, 0, 0], [0; 4], BLUE]);
        let backdrop = b"usemtl behind\nv 0 0 -1\nv 1 0 -1\nv 1 0.5 -1\nv 0 0.5 -1\nf 5 6 7 8\n";
        folder.write("m.obj", [&folder.read("m.obj"), &backdrop[..]].concat());
        Picture::of(&folder, View::Front).quarters()
    };
    assert_eq!(with_backdrop("map_Kd holes.png\nmap_d holes.png"), ["r", "", "rb", "b"]);
    assert_eq!(with_backdrop("Kd 0 1 0\nd 0.5"), ["g", "g", "rgb", "rgb"]);
}

#[test]
fn a_broken_texture_is_a_warning_and_the_colour_shows() {
    let folder = square_of("Kd 0 0 1\nmap_Kd t.png");
    folder.write("t.png", &folder.read("t.png")[..50]);
    let picture = Picture::of(&folder, View::Front);
    assert_eq!((picture.hue(50, 50), kinds(&picture.warnings)), ("b".into(), vec![("missing-texture", 1, None)]));
}

#[test]
fn vertex_and_face_colours_show() {
    let corners = "v 0 0 0 0 0 1\nv 1 0 0 1 1 0\nv 1 1 0 0 1 0\nv 0 1 0 1 0 0\n";
    for elements in ["", "f 1 2 3 4\n", "l 1 2 3 4 1\n"] {
        let picture = Picture::of_text(&format!("{corners}{elements}"), View::Front);
        assert_eq!([[4, 4], [95, 4], [4, 95], [95, 95]].map(|[x, y]| picture.hue(x, y)), ["r", "g", "b", "rg"]);
        assert_eq!(picture.hue(50, 50).is_empty(), !elements.starts_with('f'));
    }
    let ply = "ply\nformat ascii 1.0\nelement vertex 6\nproperty float x\nproperty float y\nproperty float z\n\
        element face 2\nproperty list uchar int vertex_indices\nproperty uchar red\nproperty uchar green\n\
        property uchar blue\nend_header\n0 0 0\n1 0 0\n2 0 0\n0 2 0\n1 2 0\n2 2 0\n4 0 1 4 3 255 0 0\n4 1 2 5 4 0 0 255\n";
    assert_eq!(Picture::of_text(ply, View::Front).quarters(), ["r", "b", "r", "b"]);
}

#[test]
fn x_plane_cuts_out_by_its_cutoff_and_keeps_its_texture_off_the_panel() {
    let folder = Folder::new();
    save_quarters(&folder, "t.png", [[255, 0, 0, 200], [255, 0, 0, 100], BLUE, BLUE]);
    let tables =
        "VT 0 0 0 0 0 1 0 0\nVT 0 1 0 0 0 1 0 1\nVT 1 1 0 0 0 1 1 1\nVT 1 0 0 0 0 1 1 0\nIDX10 0 1 2 0 2 3 0 0 0 0";
    for (attribute, expected) in [("ATTR_no_blend", ["r", "", "b", "b"]), ("ATTR_cockpit", [""; 4])] {
        folder.write("m.obj", format!("I\n800\nOBJ\nTEXTURE t.png\n{tables}\n{attribute}\nTRIS 0 6\n"));
        assert_eq!(Picture::of(&folder, View::Front).quarters(), expected);
    }
}

#[test]
fn a_loaded_mesh_is_drawn_like_its_file() {
    let folder = square_of("map_Kd t.png");
    let mut png = Vec::new();
    let mesh = objrush::load(folder.path("m.obj")).unwrap();
    Options::new().draw(&mesh, &Preview::new().size(super::SIDE, super::SIDE), &mut png).unwrap();
    assert_eq!(image::load_from_memory(&png).unwrap().into_rgb8(), Picture::of(&folder, View::Corner).pixels);
}

#[test]
fn what_has_no_extent_or_no_place_is_no_failure() {
    for text in [
        "",
        "v 1 2 3\n",
        "v nan 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\nl 1 2\np 1\n",
        "v 1e308 0 0\nv -1e308 1 0\nv 0 0 1\nf 1 2 3\n",
    ] {
        assert_eq!(Picture::of_text(text, View::Corner).hue(1, 1), "");
    }
    assert_eq!(Picture::of_text("v 1 2 3 0 1 0\n", View::Corner).hue(50, 50), "g");
}
