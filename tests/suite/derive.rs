//! Sampling, normalising and selecting.

use objrush::{Crs, ErrorKind, Label, Material, MeshBuilder, Options, Positions, Source, UnitShape, Up};

use crate::support::{labels, load, positions};

const SQUARE: [[f32; 3]; 4] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [0.0, 1.0, 0.0]];

/// A triangle, a quad and a triangle in a row, with a line along them.
const STRIP: &str = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 2 0 0\nv 2 1 0\nv 3 0 0\nvt 0 0\nvt 0.5 0\nvt 1 0\n\
    usemtl a\nf 1/1 2/1 3/1\nusemtl b\nf 2/2 4/2 5/2 3/2\nusemtl c\nf 4/3 6/3 5/3\nl 4 6\n";

fn square() -> MeshBuilder {
    MeshBuilder::new(SQUARE.to_vec()).faces(vec![0, 1, 2, 0, 2, 3], Vec::new())
}

#[test]
fn samples_are_even_and_depend_on_the_seed_alone() {
    let mesh = square().face_property("half", vec![5u8, 6]).build().unwrap();
    let cloud = mesh.sample(40_000, 1).unwrap();
    assert_eq!(cloud, Options::new().threads(1).sample(&mesh, 40_000, 1).unwrap());
    assert_ne!(cloud, mesh.sample(40_000, 2).unwrap());
    assert!(cloud.normals().iter().all(|&normal| normal == [0.0, 0.0, 1.0]));

    let halves: &[u8] = cloud.position_properties().next().unwrap().as_slice().unwrap();
    let mut counts = [0; 16];
    for (&[x, y, _], &half) in positions(&cloud).iter().zip(halves) {
        assert!(x == y || half == if x > y { 5 } else { 6 });
        counts[(x * 3.9999) as usize * 4 + (y * 3.9999) as usize] += 1;
    }
    // Independent points would have a deviation of 48.
    assert!(counts.iter().all(|count| (2450..2550).contains(count)), "{counts:?}");
}

#[test]
fn a_cloud_has_no_surface_to_sample() {
    let error = MeshBuilder::new(SQUARE.to_vec()).build().unwrap().sample(5, 0).unwrap_err();
    assert_eq!((error.kind(), error.message()), (ErrorKind::Invalid, "the mesh has no surface to sample"));
}

#[test]
fn normalising_fits_the_finite_positions() {
    let points = vec![[10.0, 0.0, 0.0], [16.0, 8.0, 0.0], [f32::INFINITY, 0.0, 0.0]];
    let mesh = MeshBuilder::new(points).origin([7.0, 0.0, 0.0]).build().unwrap();
    let cube = mesh.normalized(UnitShape::Cube).unwrap();
    assert_eq!((cube.bounds(), cube.origin()), (Some([[-0.375, -0.5, 0.0], [0.375, 0.5, 0.0]]), None));
    assert_eq!(positions(&mesh.normalized(UnitShape::Sphere).unwrap())[1], [0.6, 0.8, 0.0]);
}

#[test]
fn selected_faces_keep_their_vertices_and_labels() {
    let kept = load(STRIP).select_faces(&[false, true, true]).unwrap();
    assert_eq!(positions(&kept), &positions(&load(STRIP))[1..]);
    assert_eq!((kept.faces().position_indices(), kept.faces().sizes()), (&[0, 2, 3, 1, 2, 4, 3][..], &[4, 3][..]));
    assert_eq!(kept.texcoords(), [[0.5, 0.0], [1.0, 0.0]]);
    assert_eq!(kept.faces().texcoord_indices(), [0, 0, 0, 0, 1, 1, 1]);
    assert_eq!(labels(&kept, kept.faces(), Label::Material), ["b", "c"]);
    assert!(kept.lines().is_empty());
    assert!(load(STRIP).select_faces(&[false; 3]).unwrap().positions().is_empty());
}

#[test]
fn selected_points_keep_the_elements_that_use_no_others() {
    let mesh = load(STRIP);
    let kept = mesh.select_points(&[true, false, false, true, true, true]).unwrap();
    assert_eq!(positions(&kept), [0, 3, 4, 5].map(|index| positions(&mesh)[index]));
    assert_eq!((kept.faces().position_indices(), kept.lines().position_indices()), (&[1, 3, 2][..], &[1, 3][..]));
    assert_eq!((kept.texcoords(), kept.faces().texcoord_indices()), (&[[1.0, 0.0]][..], &[0; 3][..]));
    // Three texture coordinates beside three positions would seem to belong to them.
    let loose = mesh.select_points(&[true, false, false, false, true, true]).unwrap();
    assert_eq!((loose.positions().len(), loose.faces().len(), loose.texcoords().len()), (3, 0, 0));
    assert_eq!(mesh.select_points(&[true; 6]).unwrap(), mesh);
}

#[test]
fn selected_points_of_a_large_cloud_keep_their_values() {
    let cloud = |numbers: Vec<u32>| {
        let rows: Vec<[f32; 3]> = numbers.iter().map(|&number| [number as f32, 0.0, 1.0]).collect();
        let builder = MeshBuilder::new(rows.clone()).normals(rows.clone(), Vec::new()).colors(rows);
        builder.position_property("number", numbers).build().unwrap()
    };
    let mask: Vec<bool> = (0..200_000).map(|number| number % 7 == 0).collect();
    let kept = cloud((0..200_000).collect()).select_points(&mask).unwrap();
    assert_eq!(kept, cloud((0..200_000).step_by(7).collect()));
}

#[test]
fn a_mask_of_another_length_is_refused() {
    let mesh = load(STRIP);
    assert_eq!(mesh.select_faces(&[true]).unwrap_err().message(), "the mask has 1 entries, but the mesh has 3 faces");
    assert_eq!(mesh.select_points(&[true; 7]).unwrap_err().kind(), ErrorKind::Invalid);
}

#[test]
fn only_normalising_drops_the_coordinate_system() {
    let crs = Crs::from_epsg(32632);
    let mesh = square().origin([500_000.0, 0.0, 0.0]).crs(crs.clone()).build().unwrap();
    let derived = [
        mesh.sample(3, 0),
        mesh.select_faces(&[true, false]),
        mesh.select_points(&[true; 4]),
        mesh.with_positions(Positions::F32(&SQUARE)),
    ];
    for made in derived.map(Result::unwrap) {
        assert_eq!((made.crs(), made.origin()), (Some(&crs), mesh.origin()));
    }
    assert_eq!(mesh.normalized(UnitShape::Cube).unwrap().crs(), None);
}

#[test]
fn a_normalised_survey_stays_z_up() {
    let survey = square().crs(Crs::from_epsg(32632)).build().unwrap().normalized(UnitShape::Cube).unwrap();
    let turned = Options::new().to_up(Up::Y).reshape(&survey).unwrap().mesh;
    assert_eq!(turned.bounds(), Some([[-0.5, 0.0, -0.5], [0.5, 0.0, 0.5]]));
}

#[test]
fn a_selected_scan_stays_z_up() {
    let text = "2\n1\n0 0 0\n1 0 0\n0 1 0\n0 0 1\n1 0 0 0\n0 1 0 0\n0 0 1 0\n0 0 0 1\n1 2 3 0.5\n4 5 6 0.5\n";
    let point = objrush::load(Source::bytes(text).named("scan.ptx")).unwrap().select_points(&[true, false]).unwrap();
    let turned = Options::new().to_up(Up::Y).reshape(&point).unwrap().mesh;
    assert_eq!(turned.positions().get(0), Some([1.0, 3.0, -2.0]));
}

#[test]
fn a_built_mesh_finds_the_textures_that_the_options_supply() {
    let builder = square().material(Material::new("wood").with_map("map_Kd", "wood.png"));
    let mesh = Options::new().asset("wood.png", b"pixels").build(builder).unwrap();
    let wood = &mesh.materials()[0];
    assert_eq!(mesh.read_texture(wood, wood.map("map_Kd").unwrap()).unwrap().unwrap(), b"pixels");
}
