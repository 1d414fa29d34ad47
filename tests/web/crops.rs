use image::RgbImage;
use objrush::{Format, Mesh, Options, Source};

use crate::scan::{as_it_is, color_errors, png, scan};
use crate::{glb, images, read, shown, write};

const CORNER: [[f64; 3]; 2] = [[0.0, 0.0, -100.0], [20.0, 20.0, 100.0]];

fn texels(mesh: &Mesh) -> Vec<[u8; 4]> {
    images(mesh, "map_Kd")
        .into_iter()
        .flatten()
        .flat_map(|image| image.pixels().map(|own| own.0).collect::<Vec<_>>())
        .collect()
}

#[test]
fn every_output_of_a_crop_shows_the_same_texels_and_holds_no_others() {
    let (mesh, folder) = (scan(12, 4), tempfile::tempdir().unwrap());
    let options = Options::new().crop(CORNER);
    let whole = options.clone().keep_atlases(true).reshape(&mesh).unwrap().mesh;
    assert_eq!(texels(&whole).len(), texels(&mesh).len());
    assert_eq!(shown(&options.reshape(&mesh).unwrap().mesh, "map_Kd"), shown(&whole, "map_Kd"));
    for format in [Format::Glb, Format::Gltf, Format::Obj, Format::Ply, Format::Dump] {
        let path = write(folder.path(), &format!("{format}/crop.{}", format.extension()), "");
        assert_eq!(
            options.save(&mesh, &path, format).unwrap().iter().filter(|own| own.kind().name() != "not-written").count(),
            0
        );
        let output = objrush::load(&path).unwrap();
        assert!(color_errors(&output, as_it_is).1 <= 3, "{format}");
        // Red and green tell where a texel is from. The crop ends at 96, and a face may reach a little past it.
        assert!(
            texels(&output).iter().all(|&[red, green, blue, _]| red < 102 && green < 102 && blue > 100),
            "{format}"
        );
        assert!(texels(&output).len() < texels(&mesh).len() / 8, "{format}");
    }
}

/// Two squares side by side, at x from 0 to 1 and from 2 to 3, that share their texture coordinates.
fn squares(library: &str, texcoords: &str) -> Mesh {
    let image = |side: u32| {
        png(&RgbImage::from_fn(side, side, |x, y| [(255 * x / side) as u8, (255 * y / side) as u8, 200].into()))
    };
    let options = Options::new()
        .asset("m.mtl", library)
        .asset("large.png", image(256))
        .asset("small.png", image(128))
        .asset("other.png", image(64));
    let square = |x: u32, name: &str| {
        format!("v {x} 0 0\nv {0} 0 0\nv {0} 1 0\nv {x} 1 0\nusemtl {name}\nf -4/1 -3/2 -2/3 -1/4\n", x + 1)
    };
    let text = format!("mtllib m.mtl\n{texcoords}{}{}{}", square(0, "a"), square(2, "b"), square(9, "c"));
    options.load(Source::bytes(&text)).unwrap()
}

fn first_two(mesh: &Mesh) -> Mesh {
    Options::new().crop([[-1.0; 3], [5.0; 3]]).reshape(mesh).unwrap().mesh
}

fn assert_alike(first: &Mesh, second: &Mesh, keyword: &str) {
    let [first, second] = [first, second].map(|mesh| shown(mesh, keyword));
    assert!(!second.is_empty());
    for ((_, first), (_, second)) in first.iter().zip(&second) {
        assert!(first.iter().zip(second).all(|(a, b)| a.abs_diff(*b) <= 3), "{first:?} and {second:?}");
    }
}

const SMALL_SQUARE: &str = "vt .51 .52\nvt .61 .52\nvt .61 .63\nvt .51 .63\n";

#[test]
fn the_maps_of_a_material_move_together_and_an_unused_material_loses_its_own() {
    let library =
        "newmtl a\nmap_Kd large.png\nmap_Ks small.png\nnewmtl b\nmap_Kd other.png\nnewmtl c\nmap_Kd large.png\n";
    let mesh = squares(library, SMALL_SQUARE);
    let crop = first_two(&mesh);
    assert_alike(&mesh, &crop, "map_Kd");
    assert_alike(&mesh, &crop, "map_Ks");
    assert!(images(&crop, "map_Kd")[0].as_ref().unwrap().width() < 64);
    assert!(crop.materials()[2].map("map_Kd").is_none());
}

#[test]
fn a_texture_that_repeats_stays_whole() {
    let library = "newmtl a\nmap_Kd large.png\nnewmtl b\nmap_Kd -s 9 9 1 small.png\nnewmtl c\n";
    let repeating = squares(library, "vt 0 0\nvt 3 0\nvt 3 3\nvt 0 3\n");
    assert_eq!(images(&first_two(&repeating), "map_Kd"), images(&repeating, "map_Kd"));
    // Only `b` repeats here, and its texture coordinates must not follow those of `a`.
    let mixed = squares(library, SMALL_SQUARE);
    let crop = first_two(&mixed);
    assert_eq!(images(&crop, "map_Kd")[1], images(&mixed, "map_Kd")[1]);
    assert_ne!(images(&crop, "map_Kd")[0], images(&mixed, "map_Kd")[0]);
    assert_alike(&mixed, &crop, "map_Kd");
}

#[test]
fn a_face_within_another_tile_of_the_plane_is_repacked() {
    let mesh = squares("newmtl a\nmap_Kd large.png\n", "vt 2.51 -.52\nvt 2.61 -.52\nvt 2.61 -.43\nvt 2.51 -.43\n");
    let crop = first_two(&mesh);
    assert!(images(&crop, "map_Kd")[0].as_ref().unwrap().width() < 64);
    assert_alike(&mesh, &crop, "map_Kd");
}

#[test]
fn a_crop_that_cuts_nothing_changes_nothing_and_an_empty_one_has_no_image() {
    let mesh = scan(4, 2);
    assert_eq!(glb(&Options::new().crop([[-1e3; 3], [1e3; 3]]), &mesh), glb(&Options::new(), &mesh));
    assert!(texels(&read(&glb(&Options::new().crop([[500.0; 3], [600.0; 3]]), &mesh))).is_empty());
}
