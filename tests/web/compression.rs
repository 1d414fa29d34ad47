use objrush::{Mesh, MeshBuilder, Options};

use crate::scan::{as_it_is, color_errors, scan};
use crate::{Point, glb, json_of, read, true_positions};

/// Asserts that each mesh has a position within `slack` of each of the other's.
fn assert_near(first: &Mesh, second: &Mesh, slack: f64) {
    let [first, second] = [first, second].map(true_positions);
    let has_near = |all: &[Point], point: &Point| {
        all.iter().any(|own| (0..3).all(|axis| (own[axis] - point[axis]).abs() <= slack))
    };
    assert!(first.iter().all(|point| has_near(&second, point)) && second.iter().all(|point| has_near(&first, point)));
}

#[test]
fn a_compressed_scan_is_small_and_looks_the_same() {
    let mesh = scan(8, 4).with_normals(objrush::Shading::Smooth).unwrap();
    let bytes = glb(&Options::new().compress(true), &mesh);
    assert_eq!(
        json_of(&bytes)["extensionsRequired"],
        serde_json::json!(["EXT_meshopt_compression", "KHR_mesh_quantization"])
    );
    assert!(bytes.len() < glb(&Options::new(), &mesh).len() * 2 / 3);
    let back = read(&bytes);
    assert_eq!(back.faces().len(), mesh.faces().len());
    assert_near(&mesh, &back, 0.005);
    assert!(color_errors(&back, as_it_is).1 <= 3);
    assert!(back.normals().iter().all(|&[x, y, z]| z > 0.0 && (x * x + y * y + z * z - 1.0).abs() < 0.05));
}

#[test]
fn fine_detail_in_a_large_site_keeps_its_shape() {
    let triangle = |x: f64| [[x, 5_412_000.0, 0.0], [x + 0.01, 5_412_000.0, 0.0], [x, 5_412_000.01, 0.0]];
    let mesh =
        MeshBuilder::new_f64([triangle(512_000.0), triangle(512_900.0)].concat()).faces((0..6).collect(), Vec::new());
    let mesh = mesh.build().unwrap();
    assert_near(&mesh, &read(&glb(&Options::new().compress(true), &mesh)), 0.0005);
}

#[test]
fn lines_points_and_colours_are_compressed_too() {
    for text in
        ["v 0 0 0 1 0 0\nv 1 2 3 0 0 1\nv 3 1 2 0 1 0\n", "v 0 0 0\nv 1 2 3\nv 3 1 2\nl 1 2 3\np 2\n", "v 5 5 5\n"]
    {
        let mesh = read(text.as_bytes());
        let back = read(&glb(&Options::new().compress(true), &mesh));
        assert_near(&mesh, &back, 1e-3);
        assert_eq!(back.lines().position_indices().len(), 4 * mesh.lines().len());
        assert!(
            mesh.colors()
                .iter()
                .all(|color| back.colors().iter().any(|own| (0..3).all(|at| (own[at] - color[at]).abs() < 1e-3)))
        );
    }
}

#[test]
fn neither_a_stray_point_nor_heights_beside_degrees_make_a_clouds_points_collapse() {
    let mut random = fastrand::Rng::with_seed(3);
    for (corner, side, stray) in [([512e3, 5412e3], 50.0, "0 0 0\n"), ([11.5, 48.1], 1e-3, "")] {
        let mut text = String::from(stray);
        for _ in 0..2000 {
            let [x, y] = corner.map(|own| own + side * random.f64());
            text += &format!("{x} {y} {}\n", 200.0 + 20.0 * random.f64());
        }
        let cloud = read(text.as_bytes());
        let folder = tempfile::tempdir().unwrap();
        let options = Options::new().compress(true);
        options.save(&cloud, folder.path().join("site"), objrush::Format::Tiles3d).unwrap();
        for file in [glb(&options, &cloud), std::fs::read(folder.path().join("site/tiles/r.glb")).unwrap()] {
            let positions = true_positions(&read(&file));
            let distinct: std::collections::HashSet<u64> = positions.iter().map(|own| own[0].to_bits()).collect();
            assert!(distinct.len() > 300, "{} values of x", distinct.len());
        }
    }
}
