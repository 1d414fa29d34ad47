//! Simplifying and thinning.

use std::collections::HashSet;
use std::fmt::Write;

use data_gen::Torus;
use objrush::{Label, Mesh, MeshBuilder, Options, Shading, Source, Target};

use super::{LEAST_MEMORY, corner_positions, narrowed, reshape, soup, torus, torus_arrays};
use crate::support::{kinds, labels, load, positions, repository};

fn to(count: u64) -> Options {
    Options::new().simplify(Target::Count(count))
}

/// The root mean square distance of the triangles' centres from the true surface.
fn distance(mesh: &Mesh, centre: f64) -> f64 {
    let middle = |[a, b, c]: &[[f64; 3]; 3]| [0, 1, 2].map(|axis| (a[axis] + b[axis] + c[axis]) / 3.0 - centre);
    let corners = corner_positions(mesh);
    let squares = corners.as_chunks().0.iter().map(|triangle| Torus::distance(middle(triangle)).powi(2));
    (squares.sum::<f64>() / mesh.faces().len() as f64).sqrt()
}

fn assert_closed_with(mesh: &Mesh, target: usize) {
    let measures = Options::new().measure(mesh).unwrap();
    assert!(measures.watertight && measures.components == 1, "{measures:?}");
    assert!((target / 10 * 9..=target).contains(&mesh.faces().len()), "{} of {target}", mesh.faces().len());
}

/// A square of `side` × `side` quads, with this height.
fn terrain(side: u32, height: impl Fn(f32, f32) -> f32) -> MeshBuilder {
    let point = |vertex: u32| [vertex % (side + 1), vertex / (side + 1)].map(|step| step as f32 / side as f32);
    let points = (0..(side + 1).pow(2)).map(point).map(|[x, y]| [x, y, height(x, y)]).collect();
    let quad = |first: u32| [first, first + 1, first + side + 2, first + side + 1];
    let corners = (0..side * side).flat_map(|face| quad(face + face / side)).collect();
    MeshBuilder::new(points).faces(corners, vec![4; (side * side) as usize])
}

#[test]
fn cells_cost_little_accuracy_and_leave_no_cracks() {
    // This one is small enough to be simplified whole.
    let reference = distance(&reshape(to(10_000), &torus(190_000, false)).mesh, 0.0);
    for is_shuffled in [false, true] {
        let mesh = torus(500_000, is_shuffled);
        let reshaped = reshape(to(10_000).memory(100_000_000), &mesh);
        assert_closed_with(&reshaped.mesh, 10_000);
        let distance = distance(&reshaped.mesh, 0.0);
        let error = reshaped.simplification.unwrap().error;
        assert!(
            distance < 1.15 * reference && (distance..10.0 * distance).contains(&error),
            "{distance} {reference} {error}"
        );
        assert!(reshaped.mesh == to(10_000).memory(100_000_000).threads(1).reshape(&mesh).unwrap().mesh);
    }
}

#[test]
fn a_result_larger_than_the_budget_still_meets_its_target() {
    let reshaped =
        reshape(Options::new().simplify(Target::Percent(10.0)).memory(LEAST_MEMORY), &torus(2_000_000, true));
    assert_closed_with(&reshaped.mesh, reshaped.simplification.unwrap().before as usize / 10);
    assert!(distance(&reshaped.mesh, 0.0) < 5e-4 && reshaped.warnings.is_empty());
}

#[test]
fn soups_and_map_coordinates_simplify_too() {
    assert_closed_with(&reshape(to(5000), &soup(&torus(250_000, false))).mesh, 5000);
    let (points, corners) = torus_arrays(50_000, false);
    let far = points.iter().map(|point| point.map(|coordinate| coordinate + 5e6)).collect();
    let simplified = reshape(to(10_000), &MeshBuilder::new_f64(far).faces(corners, vec![]).build().unwrap()).mesh;
    assert_closed_with(&simplified, 10_000);
    assert!(distance(&simplified, 5e6) < 4e-3);
}

#[test]
fn triangles_go_where_the_shape_needs_them() {
    let half_flat = terrain(400, |x, y| (x - 0.5).max(0.0) * 0.05 * (40.0 * x).sin() * (40.0 * y).sin());
    let simplified = reshape(to(150_000).memory(LEAST_MEMORY), &half_flat.build().unwrap()).mesh;
    assert!((135_000..=150_000).contains(&simplified.faces().len()));
    let on_the_plain = positions(&simplified).iter().filter(|point| point[0] < 0.45).count();
    assert!(on_the_plain < positions(&simplified).len() / 20, "{on_the_plain}");
}

#[test]
fn a_plane_keeps_its_outline_and_its_count() {
    for target in [2000, 200_000] {
        let simplified = reshape(to(target).memory(LEAST_MEMORY), &terrain(400, |_, _| 0.0).build().unwrap()).mesh;
        assert!(
            (target / 10 * 9..=target).contains(&(simplified.faces().len() as u64)),
            "{}",
            simplified.faces().len()
        );
        assert!((Options::new().measure(&simplified).unwrap().area - 1.0).abs() < 1e-4);
    }
}

#[test]
fn the_largest_error_stops_it() {
    let mesh = torus(400_000, false);
    for memory in [LEAST_MEMORY, 1 << 30] {
        let within = |error| reshape(Options::new().max_error(error).memory(memory), &mesh);
        let [fine, coarse] = [2e-4, 2e-3].map(within);
        assert!(coarse.mesh.faces().len() * 3 < fine.mesh.faces().len() && fine.mesh.faces().len() < 300_000);
        assert!(distance(&coarse.mesh, 0.0) < 2e-3 && (1e-3..=2e-3).contains(&coarse.simplification.unwrap().error));
        assert!(coarse.warnings.is_empty() && Options::new().measure(&fine.mesh).unwrap().watertight);
    }
    let stopped = reshape(to(100).max_error(1e-3), &mesh);
    assert_eq!(kinds(&stopped.warnings), [("target-missed", 1, None)]);
    assert_eq!(stopped.warnings[0].related_options(), ["max_error"]);
}

/// A square cut into `islands` × `islands` patches, each shifted in the texture by its number; the left half is `a`.
fn atlas(side: usize, islands: usize) -> Mesh {
    let mut text = String::new();
    for (y, x) in (0..=side).flat_map(|y| (0..=side).map(move |x| (y as f32 / side as f32, x as f32 / side as f32))) {
        writeln!(text, "v {x} {y} {}", 0.05 * (9.0 * x).sin() * (7.0 * y).cos()).unwrap();
    }
    for (y, x) in (0..side).flat_map(|y| (0..side).map(move |x| (y, x))) {
        let corners = [[x, y], [x + 1, y], [x + 1, y + 1], [x, y + 1]];
        for [u, v] in corners {
            let shifted = |own: usize, face: usize| own as f32 / side as f32 + (face * islands / side) as f32;
            writeln!(text, "vt {} {}", shifted(u, x), shifted(v, y)).unwrap();
        }
        let [a, b, c, d] = corners.map(|[x, y]| 1 + y * (side + 1) + x);
        writeln!(text, "usemtl {}\nf {a}/-4 {b}/-3 {c}/-2 {d}/-1", if x < side / 2 { "a" } else { "b" }).unwrap();
    }
    objrush::load(Source::bytes(&text)).unwrap()
}

#[test]
fn texture_seams_and_material_borders_hold() {
    let mesh = atlas(330, 3).with_normals(Shading::Smooth).unwrap();
    let simplified = reshape(to(3000), &mesh).mesh;
    let faces = simplified.faces();
    assert!((2700..=3000).contains(&faces.len()) && faces.runs(Label::Material).count() == 2);
    let points = corner_positions(&simplified);
    for (face, material) in labels(&simplified, faces, Label::Material).iter().enumerate() {
        let corners = [0, 1, 2].map(|corner| 3 * face + corner);
        let island = |corner: usize| {
            let texcoord = simplified.texcoords()[faces.texcoord_indices()[corner] as usize];
            [0, 1].map(|axis| ((f64::from(texcoord[axis]) - points[corner][axis]) * 1000.0).round())
        };
        assert!(corners.iter().all(|&corner| island(corner) == island(3 * face) && island(corner)[0] % 1000.0 == 0.0));
        assert!(corners.iter().all(|&corner| if material == "a" {
            points[corner][0] <= 0.5
        } else {
            points[corner][0] >= 0.5
        }));
        assert!(corners.iter().all(|&corner| simplified.normals()[faces.normal_indices()[corner] as usize][2] > 0.8));
    }
    let on_the_outline = points.iter().filter(|point| point[..2].iter().any(|&own| own == 0.0 || own == 1.0));
    let outline: HashSet<_> = on_the_outline.map(|point| point.map(f64::to_bits)).collect();
    assert_eq!(Options::new().measure(&simplified).unwrap().boundary_edges, outline.len() as u64);
}

#[test]
fn many_islands_keep_the_target_out_of_reach() {
    let reshaped = reshape(to(100), &atlas(120, 30));
    let reached = reshaped.mesh.faces().len();
    assert!((1800..2100).contains(&reached), "{reached}");
    let warning = &reshaped.warnings[0];
    assert!(warning.message().starts_with(&format!("simplifying stopped at {reached} triangles, not 100: seams")));
    assert_eq!((warning.kind().name(), warning.related_options()), ("target-missed", &["bake_colors"][..]));
}

#[test]
fn colours_count_in_the_error_and_properties_follow() {
    let points = positions(&terrain(100, |_, _| 0.0).build().unwrap()).to_vec();
    let shade = |&[x, y, _]: &[f32; 3]| [f32::from((x - 0.5).hypot(y - 0.5) < 0.3); 3];
    let builder = terrain(100, |_, _| 0.0).colors(points.iter().map(shade).collect());
    let builder = builder.position_property("x", points.iter().map(|point| point[0]).collect());
    let mesh = builder.face_property("row", (0..10_000).map(|face| (face / 100) as u8).collect()).build().unwrap();
    let simplified = reshape(to(600), &mesh).mesh;
    let points = positions(&simplified);
    let at_the_rim = points.iter().filter(|[x, y, _]| ((x - 0.5).hypot(y - 0.5) - 0.3).abs() < 0.02).count();
    assert!(at_the_rim > points.len() / 2 && simplified.colors().iter().copied().eq(points.iter().map(shade)));
    let x = simplified.position_properties().next().unwrap().as_slice::<f32>().unwrap();
    assert!(x.iter().eq(points.iter().map(|point| &point[0])));
    let rows = simplified.face_properties().next().unwrap().bytes;
    let is_beside = |(&row, triangle): (&u8, &[[f64; 3]])| {
        let offsets = || triangle.iter().map(|corner| corner[1] * 100.0 - f64::from(row));
        offsets().any(|offset| offset < 4.0) && offsets().any(|offset| offset > -3.0)
    };
    let beside = rows.iter().zip(corner_positions(&simplified).chunks(3)).filter(|&pair| is_beside(pair)).count();
    assert_eq!(beside, rows.len());
}

#[test]
fn flat_shading_stays_flat() {
    let simplified = reshape(to(1000), &torus(20_000, false).with_normals(Shading::Flat).unwrap()).mesh;
    assert_closed_with(&simplified, 1000);
    assert_eq!(simplified, simplified.with_normals(Shading::Flat).unwrap());
}

#[test]
fn small_and_broken_meshes_are_no_trouble() {
    let cube = objrush::load(repository("samples/cube.obj")).unwrap();
    assert_eq!(reshape(to(12), &cube).mesh, cube);
    let least = reshape(to(1), &torus(2000, false));
    assert!(!least.mesh.faces().is_empty() && least.warnings[0].kind().name() == "target-missed");
    let broken =
        reshape(to(2), &load("v 0 0 0\nv 1 0 0\nv 0 1 0\nv nan 0 0\nv 5 5 5\nf 1 2 3\nf 1 2 4\nf 4 2 3\nl 1 5\n"));
    assert_eq!(kinds(&broken.warnings), [("value-replaced", 2, None)]);
    assert_eq!((corner_positions(&broken.mesh).len(), broken.mesh.lines().position_indices()), (3, &[0, 3][..]));
    let mut rng = fastrand::Rng::with_seed(5);
    for round in 0..200 {
        let values = [0.0, 1.0, -1.0, 0.5, 3e38, f32::NAN];
        let points: Vec<[f32; 3]> = (0..12).map(|_| [0; 3].map(|_| values[rng.usize(..4 + round % 3)])).collect();
        let builder =
            MeshBuilder::new(points.clone()).colors(points).faces((0..120).map(|_| rng.u32(..12)).collect(), vec![]);
        assert!(to(rng.u64(1..40)).reshape(&builder.build().unwrap()).unwrap().mesh.faces().len() <= 40);
    }
}

#[test]
fn a_cloud_is_thinned_evenly_to_points_of_its_own() {
    // Nine in ten points crowd into a hundredth of the square.
    let mut rng = fastrand::Rng::with_seed(6);
    let mut point = |number| [rng.f64(), rng.f64(), 0.0].map(|own| if number % 10 == 0 { own } else { own / 10.0 });
    let points = narrowed(&(0..600_000).map(&mut point).collect::<Vec<_>>());
    let cloud =
        MeshBuilder::new(points.clone()).position_property("number", (0..600_000u32).collect()).build().unwrap();
    let thinned = reshape(to(5000).memory(LEAST_MEMORY), &cloud).mesh;
    let numbers = thinned.position_properties().next().unwrap().as_slice::<u32>().unwrap();
    assert!(numbers.len() == 5000 && numbers.iter().map(|&number| &points[number as usize]).eq(positions(&thinned)));
    let mut counts = [[0; 10]; 10];
    for [x, y, _] in positions(&thinned) {
        counts[(x * 10.0) as usize][(y * 10.0) as usize] += 1;
    }
    assert!(counts.as_flattened().iter().all(|count| (30..80).contains(count)), "{counts:?}");
    assert!(thinned == to(5000).reshape(&cloud).unwrap().mesh);

    let spaced = reshape(Options::new().max_error(0.1), &cloud);
    assert_eq!(spaced.mesh.positions().len(), 16 * 16);
    let listed = reshape(to(2), &load("v 0 0 0\nv 0.001 0 0\nv 1 0 0\nv 7 7 7\nv nan 0 0\np 1 2 3 5\n"));
    assert_eq!((positions(&listed.mesh), listed.mesh.points().len()), (&[[0.0; 3], [1.0, 0.0, 0.0]][..], 2));
}
