//! Simplifying keeps to the error that was asked for, and reports no less than a third of the true one.

use objrush::{Format, Mesh, MeshBuilder, Options, Source, Target};

use super::{corner_positions, reshape, torus_arrays};

type Point = [f64; 3];

fn sub(a: Point, b: Point) -> Point {
    [0, 1, 2].map(|axis| a[axis] - b[axis])
}

fn dot(a: Point, b: Point) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn cross(a: Point, b: Point) -> Point {
    [0, 1, 2].map(|axis| a[(axis + 1) % 3] * b[(axis + 2) % 3] - a[(axis + 2) % 3] * b[(axis + 1) % 3])
}

fn squared_distance(point: Point, triangle: &[Point; 3]) -> f64 {
    let normal = cross(sub(triangle[1], triangle[0]), sub(triangle[2], triangle[0]));
    let mut is_inside = true;
    let mut to_edges = f64::INFINITY;
    for corner in 0..3 {
        let edge = sub(triangle[(corner + 1) % 3], triangle[corner]);
        let offset = sub(point, triangle[corner]);
        is_inside &= dot(cross(edge, offset), normal) > 0.0;
        let along = (dot(offset, edge) / dot(edge, edge)).clamp(0.0, 1.0);
        let rest = sub(offset, edge.map(|own| own * along));
        to_edges = to_edges.min(dot(rest, rest));
    }
    if is_inside { dot(sub(point, triangle[0]), normal).powi(2) / dot(normal, normal) } else { to_edges }
}

/// The largest distance from a vertex of the input to the simplified surface.
fn true_error(input: &Mesh, result: &Mesh) -> f64 {
    let corners = corner_positions(result);
    let triangles: &[[Point; 3]] = corners.as_chunks().0;
    let mut largest = 0.0;
    let mut last = 0;
    for point in (0..).map_while(|index| input.positions().get(index)) {
        // A triangle as near as the largest distance so far ends the search, and is a good start for the next.
        let mut nearest = f64::INFINITY;
        for number in (last..triangles.len()).chain(0..last) {
            nearest = nearest.min(squared_distance(point, &triangles[number]));
            if nearest <= largest {
                last = number;
                break;
            }
        }
        largest = nearest.max(largest);
    }
    largest.sqrt()
}

fn simplified(options: Options, mesh: &Mesh, most_error: f64) -> Mesh {
    let reshaped = reshape(options, mesh);
    let [found, reported] = [true_error(mesh, &reshaped.mesh), reshaped.simplification.unwrap().error];
    assert!(found <= 2.0 * most_error && found <= 3.0 * reported + 1e-12, "{found} is reported as {reported}");
    reshaped.mesh
}

fn within(error: f64, mesh: &Mesh) -> Mesh {
    simplified(Options::new().max_error(error), mesh, error)
}

fn to(count: u64, mesh: &Mesh) -> Mesh {
    simplified(Options::new().simplify(Target::Count(count)), mesh, f64::INFINITY)
}

/// The positions and triangles of `side` × `side` squares.
fn grid(side: u32, position: impl Fn(f64, f64) -> Point) -> (Vec<Point>, Vec<u32>) {
    let point = |vertex: u32| position(f64::from(vertex % (side + 1)), f64::from(vertex / (side + 1)));
    let square = |first: u32| [first, first + 1, first + side + 2, first, first + side + 2, first + side + 1];
    ((0..(side + 1).pow(2)).map(point).collect(), (0..side * side).flat_map(|own| square(own + own / side)).collect())
}

fn built((points, corners): (Vec<Point>, Vec<u32>)) -> Mesh {
    MeshBuilder::new_f64(points).faces(corners, vec![]).build().unwrap()
}

#[test]
fn a_thin_pole_on_a_sheet_stays() {
    // The larger sheet is simplified in cells.
    for side in [100, 400] {
        let pole = |x, y| [x / 1000.0, y / 1000.0, if [x, y] == [40.0, 50.0] { 0.5 } else { 0.0 }];
        let sheet = built(grid(side, pole));
        let result = within(0.01, &sheet);
        assert!(result.bounds().unwrap()[1][2] == 0.5 && result.faces().len() < 100, "{}", result.faces().len());
        assert_eq!(to(200, &sheet).bounds().unwrap()[1][2], 0.5);
    }
}

#[test]
fn equal_parts_far_apart_get_equal_shares() {
    let (mut points, mut corners) = torus_arrays(40_000, false);
    let count = points.len() as u32;
    points.extend(points.clone().iter().map(|&[x, y, z]| [x + 1000.0, y, z]));
    corners.extend(corners.clone().iter().map(|index| index + count));
    let result = to(4000, &built((points, corners)));
    let near = corner_positions(&result).iter().filter(|point| point[0] < 500.0).count() / 3;
    assert!((1900..2100).contains(&near), "{near}");
}

#[test]
fn a_large_slope_with_a_stray_triangle_keeps_to_the_error() {
    let slope = |x: f64, y: f64| [5.0 * x, 5.0 * y, 2.0 * x + y + 0.3 * (x / 30.0).sin() * (y / 40.0).cos()];
    let (mut points, mut corners) = grid(400, slope);
    corners.extend([0, 1, 2].map(|corner| points.len() as u32 + corner));
    points.extend([[1e6, 0.0, 0.0], [1e6, 1.0, 0.0], [1e6, 0.0, 1.0]]);
    let faces = within(0.02, &built((points, corners))).faces().len();
    assert!((200..4000).contains(&faces), "{faces}");
}

#[test]
fn triangles_that_just_miss_each_other_are_joined() {
    let (points, corners) = torus_arrays(20_000, false);
    let mut rng = fastrand::Rng::with_seed(1);
    let loose = corners.iter().map(|&index| points[index as usize].map(|own| own + 1e-6 * rng.f64())).collect();
    let soup = built((loose, (0..corners.len() as u32).collect()));
    let area = Options::new().measure(&soup).unwrap().area;
    for result in [within(0.01, &soup), to(3000, &soup)] {
        let measures = Options::new().measure(&result).unwrap();
        assert!(measures.watertight && result.faces().len() < 6000 && measures.area > 0.95 * area, "{measures:?}");
    }
}

#[test]
fn face_colours_keep_their_border() {
    let (points, corners) = grid(100, |x, y| [x, y, 0.0]);
    let level = |face: u32| if face / 2 % 100 < 37 { 255u8 } else { 0 };
    let mut builder = MeshBuilder::new_f64(points).faces(corners, vec![]);
    for name in ["red", "green", "blue"] {
        builder = builder.face_property(name, (0..20_000).map(level).collect());
    }
    let result = to(50, &builder.build().unwrap());
    let red = result.face_properties().next().unwrap().bytes;
    for (&level, triangle) in red.iter().zip(corner_positions(&result).chunks(3)) {
        assert!(triangle.iter().all(|point| if level == 255 { point[0] <= 37.0 } else { point[0] >= 37.0 }));
    }
}

#[test]
fn seams_that_the_output_drops_do_not_hold_it_up() {
    let (points, corners) = grid(60, |x, y| [x, y, 0.0]);
    let mut text: String = points.iter().map(|[x, y, z]| format!("v {x} {y} {z}\n")).collect();
    for (face, [a, b, c]) in corners.iter().map(|index| index + 1).collect::<Vec<_>>().as_chunks().0.iter().enumerate()
    {
        text += &format!("vt {face} 0\nvt {face} 1\nvt {face}.5 0\nf {a}/-3 {b}/-2 {c}/-1\n");
    }
    let options = Options::new().simplify(Target::Count(20));
    let summary = options.convert_to(Source::bytes(&text), Vec::new(), Format::Stl).unwrap();
    assert!(summary.simplification().unwrap().after <= 20);
}

/// Quadratic time would take hours here.
#[test]
fn many_faces_on_one_vertex_or_edge_are_no_trouble() {
    const COUNT: u32 = 150_000;
    let rim = (0..COUNT).map(|step| (std::f64::consts::TAU * f64::from(step) / f64::from(COUNT)).sin_cos());
    let mut points: Vec<Point> = rim.map(|(x, y)| [x, y, 0.0]).chain([[0.0; 3]]).collect();
    let fan = (0..COUNT).flat_map(|step| [COUNT, step, (step + 1) % COUNT]).collect();
    assert!(within(0.01, &built((points.clone(), fan))).faces().len() < 100);
    points.push([0.0, 0.0, 1.0]);
    let pages = (0..COUNT).flat_map(|step| [COUNT, COUNT + 1, step]).collect();
    assert!(!reshape(Options::new().max_error(0.01), &built((points, pages))).mesh.faces().is_empty());
}
