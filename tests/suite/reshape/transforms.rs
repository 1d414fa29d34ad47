//! Affine matrices, and what they do to Gaussian splats.

use objrush::{ErrorKind, Mesh, MeshBuilder, Options, Up};

use super::reshape;
use crate::support::{load, positions, repository};

type Vector = [f64; 3];
type Matrix = [Vector; 3];

const IDENTITY: Matrix = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];

fn affine(linear: Matrix, translation: Vector) -> [[f64; 4]; 4] {
    let [x, y, z] = [0, 1, 2].map(|row| [linear[row][0], linear[row][1], linear[row][2], translation[row]]);
    [x, y, z, [0.0, 0.0, 0.0, 1.0]]
}

fn dot(a: Vector, b: Vector) -> f64 {
    (0..3).map(|axis| a[axis] * b[axis]).sum()
}

fn times(matrix: Matrix, vector: Vector) -> Vector {
    matrix.map(|row| dot(row, vector))
}

fn scaled(matrix: Matrix, factor: f64) -> Matrix {
    matrix.map(|row| row.map(|entry| entry * factor))
}

fn rotation(quaternion: [f64; 4]) -> Matrix {
    let length = quaternion.into_iter().fold(0.0, f64::hypot);
    let [w, x, y, z] = quaternion.map(|part| part / length);
    [
        [1.0 - 2.0 * (y * y + z * z), 2.0 * (x * y - w * z), 2.0 * (x * z + w * y)],
        [2.0 * (x * y + w * z), 1.0 - 2.0 * (x * x + z * z), 2.0 * (y * z - w * x)],
        [2.0 * (x * z - w * y), 2.0 * (y * z + w * x), 1.0 - 2.0 * (x * x + y * y)],
    ]
}

#[test]
fn normals_stay_at_right_angles_under_a_shear() {
    let mesh = load("v 0 0 0\nv 1 0 0\nv 0 1 0\nvn 0 0 2\nvn 0 0 0\nf 1//1 2//1 3//1\n");
    let sheared = mesh.transformed(affine([[4.0, 0.0, 0.0], [0.0, 1.0, 0.0], [3.0, 0.0, 1.0]], [1.0; 3])).unwrap();
    assert_eq!(positions(&sheared), [[1.0, 1.0, 1.0], [5.0, 1.0, 4.0], [1.0, 2.0, 1.0]]);
    assert_eq!(sheared.normals(), [[-1.2, 0.0, 1.6], [0.0; 3]]);
}

#[test]
fn a_mirror_keeps_the_outside_out() {
    let mirror = affine([[-2.0, 0.0, 0.0], IDENTITY[1], IDENTITY[2]], [0.0; 3]);
    let cube = objrush::load(repository("samples/cube.obj")).unwrap().transformed(mirror).unwrap();
    assert!((Options::new().measure(&cube).unwrap().volume.unwrap() - 16.0).abs() < 1e-12);
    let text =
        "v 0 0 0\nv 0 1 0\nv 0 1 1\nv 0 0 1\nvt 0 0\nvt 1 1\nvn 1 0 0\nf 1/1/1 2/2/1 3/1/1 4/1/1\nf 1 2 3\nl 1 2 3\n";
    let mirrored = load(text).transformed(mirror).unwrap();
    assert_eq!(mirrored.faces().position_indices(), [0, 3, 2, 1, 0, 2, 1]);
    assert_eq!(mirrored.faces().texcoord_indices()[..4], [0, 0, 0, 1]);
    assert_eq!((mirrored.normals(), mirrored.lines().position_indices()), (&[[-1.0, 0.0, 0.0]][..], &[0, 1, 2][..]));
}

#[test]
fn a_far_translation_costs_no_digits() {
    let matrix = affine(scaled(IDENTITY, 2.0), [612_000.0, 5_432_000.0, 0.0]);
    let builder = || MeshBuilder::new(vec![[0.0625, 0.0625, 1.0]]);
    let far = builder().build().unwrap().transformed(matrix).unwrap();
    assert_eq!(far.positions().as_f64().unwrap(), [[612_000.125, 5_432_000.125, 2.0]]);
    let shifted = builder().origin([1.0, 2.0, 3.0]).build().unwrap().transformed(matrix).unwrap();
    assert_eq!(positions(&shifted), [[0.125, 0.125, 2.0]]);
    assert_eq!(shifted.origin(), Some([612_002.0, 5_432_004.0, 6.0]));
}

#[test]
fn a_matrix_that_cannot_be_used_is_refused() {
    let mut transposed = affine(IDENTITY, [0.0; 3]);
    transposed[3][0] = 5.0;
    for (matrix, cause) in [
        (transposed, "not affine"),
        (affine(IDENTITY, [f64::NAN; 3]), "not finite"),
        (affine([[1.0, 2.0, 3.0], [2.0, 4.0, 6.0], IDENTITY[2]], [0.0; 3]), "no inverse"),
        (affine(scaled(IDENTITY, 0.0), [0.0; 3]), "no inverse"),
        (affine(scaled(IDENTITY, 1e40), [0.0; 3]), "out of the range"),
    ] {
        let error = load("v 1 2 3\n").transformed(matrix).unwrap_err();
        assert!(error.kind() == ErrorKind::Invalid && error.message().contains(cause), "{error}");
    }
}

/// One splat with random values, and the given number of `f_rest` properties.
fn splat(coefficients: usize) -> Mesh {
    let mut rng = fastrand::Rng::with_seed(5);
    let mut builder = MeshBuilder::new(vec![[1.0, 2.0, 3.0]]);
    for (prefix, count) in [("f_dc_", 3), ("f_rest_", coefficients), ("scale_", 3), ("rot_", 4)] {
        for number in 0..count {
            builder = builder.position_property(&format!("{prefix}{number}"), vec![2.0 * rng.f32() - 1.0]);
        }
    }
    builder.build().unwrap()
}

fn values(mesh: &Mesh, prefix: &str) -> Vec<f64> {
    mesh.position_properties().filter(|own| own.name.starts_with(prefix)).map(|own| own.get(0).unwrap()).collect()
}

/// The square of the distance from the splat's centre, in its own standard deviations.
fn deviations(mesh: &Mesh, offset: Vector) -> f64 {
    let axes = rotation(values(mesh, "rot_").try_into().unwrap());
    let along = |(axis, size): (usize, f64)| (dot(axes.map(|row| row[axis]), offset) / size.exp()).powi(2);
    values(mesh, "scale_").into_iter().enumerate().map(along).sum()
}

/// The colour that a renderer adds in a direction, from the textbook polynomials up to degree 4.
fn glint(mesh: &Mesh, [x, y, z]: Vector) -> Vec<f64> {
    let (xx, yy, zz) = (x * x, y * y, z * z);
    let terms = [
        (3.0 / 4.0, -y),
        (3.0 / 4.0, z),
        (3.0 / 4.0, -x),
        (15.0 / 4.0, x * y),
        (15.0 / 4.0, -y * z),
        (5.0 / 16.0, 3.0 * zz - 1.0),
        (15.0 / 4.0, -x * z),
        (15.0 / 16.0, xx - yy),
        (35.0 / 32.0, -y * (3.0 * xx - yy)),
        (105.0 / 4.0, x * y * z),
        (21.0 / 32.0, -y * (5.0 * zz - 1.0)),
        (7.0 / 16.0, z * (5.0 * zz - 3.0)),
        (21.0 / 32.0, -x * (5.0 * zz - 1.0)),
        (105.0 / 16.0, z * (xx - yy)),
        (35.0 / 32.0, -x * (xx - 3.0 * yy)),
        (315.0 / 16.0, x * y * (xx - yy)),
        (315.0 / 32.0, -y * z * (3.0 * xx - yy)),
        (45.0 / 16.0, x * y * (7.0 * zz - 1.0)),
        (45.0 / 32.0, -y * z * (7.0 * zz - 3.0)),
        (9.0 / 256.0, 35.0 * zz * zz - 30.0 * zz + 3.0),
        (45.0 / 32.0, -x * z * (7.0 * zz - 3.0)),
        (45.0 / 64.0, (xx - yy) * (7.0 * zz - 1.0)),
        (315.0 / 32.0, -x * z * (xx - 3.0 * yy)),
        (315.0 / 256.0, xx * xx - 6.0 * xx * yy + yy * yy),
    ];
    let basis = terms.map(|(square, polynomial)| (square / std::f64::consts::PI).sqrt() * polynomial);
    let all = values(mesh, "f_rest_");
    all.chunks((all.len() / 3).max(1)).map(|channel| channel.iter().zip(basis).map(|(a, b)| a * b).sum()).collect()
}

fn assert_looks_alike(before: &Mesh, after: &Mesh, turn: Matrix, scale: f64) {
    assert_eq!(values(before, "f_dc_"), values(after, "f_dc_"));
    for step in 0..12 {
        let direction = rotation([1.0, f64::from(step).sin(), f64::from(step).cos(), 0.3 * f64::from(step)])[0];
        let ratio = deviations(after, times(scaled(turn, scale), direction)) / deviations(before, direction);
        assert!((ratio - 1.0).abs() < 1e-5, "{ratio}");
        for (old, new) in glint(before, direction).into_iter().zip(glint(after, times(turn, direction))) {
            assert!((old - new).abs() < 1e-5, "{old} became {new}");
        }
    }
}

#[test]
fn splats_look_the_same_from_where_the_viewer_was_moved() {
    for coefficients in [0, 9, 24, 45, 72] {
        let before = splat(coefficients);
        let upright = reshape(Options::new().scale(0.25).up(Up::Z).to_up(Up::Y), &before).mesh;
        assert_looks_alike(&before, &upright, [IDENTITY[0], IDENTITY[2], [0.0, -1.0, 0.0]], 0.25);
        for quaternion in [[3.0, 1.0, -2.0, 0.5], [0.0, 1.0, 0.2, 0.1], [0.1, 0.2, -1.0, 0.3], [0.0, 0.1, 0.2, 1.0]] {
            for turn in [1.0, -1.0].map(|sign| scaled(rotation(quaternion), sign)) {
                assert_looks_alike(
                    &before,
                    &before.transformed(affine(scaled(turn, 3.0), [1.0; 3])).unwrap(),
                    turn,
                    3.0,
                );
            }
        }
    }
}

#[test]
fn splats_that_cannot_follow_are_refused() {
    let stretch = affine([[2.0, 0.0, 0.0], IDENTITY[1], IDENTITY[2]], [0.0; 3]);
    assert!(splat(9).transformed(stretch).unwrap_err().message().contains("unequally"));
    assert!(Options::new().to_up(Up::Z).reshape(&splat(10)).unwrap_err().message().contains("10 `f_rest`"));
}
