//! Cropping, welding, scaling and turning.

use objrush::{ErrorKind, Label, MeshBuilder, Options, Origin, Source, Target, Up};

use super::{LEAST_MEMORY, corner_positions, reshape, soup, torus};
use crate::support::{TRIANGLE, kinds, labels, load, positions};

const FAR: f64 = f64::INFINITY;

fn between(low: f64, high: f64) -> Options {
    Options::new().crop([[low, -FAR, -FAR], [high, FAR, FAR]])
}

#[test]
fn a_crop_keeps_elements_with_all_that_they_have() {
    let mesh = load(
        "v 0 0 0 1 0 0\nv 2 0 0 0 1 0\nv 2 1 0 0 0 1\nv 0 1 0 1 1 0\nv 4 0 0 0 1 1\nv 2.5 9 9 1 1 1\nvt 0 0\nvt 1 1\nvn 0 0 1\n\
         g left\nf 1/1/1 2/1/1 3/1/1 4/1/1\nl 1 4\np 1\ng right\nf 2/2 5/2 3/2\nl 2 5 3\np 5\n",
    );
    let right = reshape(between(2.0, 9.0), &mesh).mesh;
    assert_eq!(positions(&right), [[2.0, 0.0, 0.0], [2.0, 1.0, 0.0], [4.0, 0.0, 0.0]]);
    assert_eq!(right.colors(), [[0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [0.0, 1.0, 1.0]]);
    assert_eq!((right.texcoords(), right.faces().texcoord_indices()), (&[[1.0; 2]][..], &[0; 3][..]));
    assert!(
        right.normals().is_empty() && right.faces().normal_indices().is_empty() && right.faces().sizes().is_empty()
    );
    for (elements, corners) in [(right.faces(), &[0, 2, 1][..]), (right.lines(), &[0, 2, 1]), (right.points(), &[2])] {
        assert_eq!(elements.position_indices(), corners);
        assert_eq!(labels(&right, elements, Label::Group), ["right"]);
    }
    // The quad's mean is at 1, which only the upper box includes.
    assert_eq!(reshape(between(1.0, 2.0), &mesh).mesh.faces().sizes(), [4]);
    assert!(reshape(between(0.0, 1.0), &mesh).mesh.faces().is_empty());
}

#[test]
fn a_crop_is_in_the_files_coordinates_and_keeps_properties() {
    let text = "v 612000.25 0 0\nv 612000.75 0 0\nv nan 0 0\nvn 1 0 0\nvn 0 1 0\nvn 0 0 1\n";
    let cloud = Options::new().origin(Origin::Auto).load(Source::bytes(text)).unwrap();
    let kept = reshape(between(612000.5, FAR), &cloud).mesh;
    assert_eq!((positions(&kept), kept.normals()), (&[[0.75, 0.0, 0.0]][..], &[[0.0, 1.0, 0.0]][..]));

    let builder =
        MeshBuilder::new((0..4).map(|x| [x as f32, 0.0, 0.0]).collect()).faces(vec![0, 1, 2, 1, 2, 3], vec![]);
    let mesh = builder.position_property("a", vec![1u8, 2, 3, 4]).face_property("b", vec![0.5, 1.5]).build().unwrap();
    let kept = reshape(between(1.5, FAR), &mesh).mesh;
    assert_eq!(kept.position_properties().next().unwrap().bytes, [2, 3, 4]);
    assert_eq!(kept.face_properties().next().unwrap().as_slice::<f64>().unwrap(), [1.5]);
}

#[test]
fn a_crop_that_leaves_nothing_says_where_the_mesh_is() {
    let mesh = load(format!("{TRIANGLE}f 1 2 3\n"));
    let reshaped = reshape(between(5.0, 6.0), &mesh);
    assert_eq!(kinds(&reshaped.warnings), [("empty-crop", 1, None)]);
    assert!(reshaped.warnings[0].message().ends_with("from [0.0, 0.0, 0.0] to [1.0, 1.0, 0.0]"));
    assert_eq!(between(5.0, 6.0).strict(true).reshape(&mesh).unwrap_err().kind(), ErrorKind::Strict);
}

#[test]
fn a_shuffled_mesh_larger_than_the_budget_is_cropped_exactly() {
    let mesh = torus(2_000_000, true);
    let corners = corner_positions(&mesh);
    let is_inside = |[a, b, c]: &&[[f64; 3]; 3]| (a[0] + b[0] + c[0]) / 3.0 >= 0.25;
    let expected: Vec<_> = corners.as_chunks().0.iter().filter(is_inside).flatten().copied().collect();
    assert!(corner_positions(&reshape(between(0.25, FAR).memory(LEAST_MEMORY), &mesh).mesh) == expected);
}

#[test]
fn a_weld_joins_only_what_is_equal_in_everything() {
    let points =
        vec![[1.0, 0.0, 0.0], [0.0; 3], [1.0, -0.0, 0.0], [0.0; 3], [0.0; 3], [f32::NAN; 3], [f32::NAN; 3], [0.0; 3]];
    let mut colors = vec![[1.0; 3]; 8];
    colors[3] = [0.5; 3];
    let builder = MeshBuilder::new(points).colors(colors).position_property("class", vec![0u8, 0, 0, 0, 9, 0, 0, 0]);
    let mesh = builder.faces(vec![7, 6, 5, 4, 3, 2], vec![]).lines(vec![2, 7], vec![]).build().unwrap();
    let welded = reshape(Options::new().weld(true), &mesh).mesh;
    assert_eq!(welded.faces().position_indices(), [1, 5, 4, 3, 2, 0]);
    assert_eq!(welded.lines().position_indices(), [0, 1]);
    assert_eq!(welded.position_properties().next().unwrap().bytes, [0, 0, 0, 9, 0, 0]);
}

#[test]
fn a_soup_larger_than_the_budget_welds_in_order_of_first_occurrence() {
    let loose = soup(&torus(1_000_000, true));
    let welded = reshape(Options::new().weld(true).memory(LEAST_MEMORY), &loose).mesh;
    assert_eq!(welded.positions().len(), loose.faces().len() / 2);
    assert!(corner_positions(&welded) == corner_positions(&loose));
    let unseen = |next: u32, &index: &u32| (index <= next).then_some(next.max(index + 1));
    assert!(welded.faces().position_indices().iter().try_fold(0, unseen).is_some());
    assert!(welded == Options::new().weld(true).reshape(&loose).unwrap().mesh);
}

#[test]
fn scaling_and_turning_reach_normals_and_the_origin() {
    let builder = MeshBuilder::new(vec![[1.0, 2.0, 3.0]]).normals(vec![[0.0, 0.6, 0.8]], vec![]);
    let mesh = builder.origin([10.0, 20.0, 30.0]).build().unwrap();
    let turned = reshape(Options::new().scale(0.5).up(Up::Z).to_up(Up::Y), &mesh).mesh;
    assert_eq!((positions(&turned), turned.normals()), (&[[0.5, 1.5, -1.0]][..], &[[0.0, 0.8, -0.6]][..]));
    assert_eq!(turned.origin(), Some([5.0, 15.0, -10.0]));
    assert_eq!(reshape(Options::new().scale(2.0).to_up(Up::Z), &turned).mesh, mesh);
    assert_eq!(reshape(Options::new().up(Up::Z), &mesh).mesh, mesh);
    for scale in [1e40, 1e-50] {
        assert_eq!(kinds(&reshape(Options::new().scale(scale), &mesh).warnings), [("value-replaced", 1, None)]);
    }
}

#[test]
fn bad_values_name_their_option() {
    let new = Options::new;
    let cases = [
        (between(1.0, 1.0), "crop"),
        (between(f64::NAN, 1.0), "crop"),
        (new().scale(0.0), "scale"),
        (new().scale(FAR), "scale"),
        (new().memory(1000), "memory"),
        (new().max_error(-1.0), "max_error"),
        (new().simplify(Target::Count(0)), "simplify"),
        (new().simplify(Target::Percent(101.0)), "simplify"),
    ];
    for (options, name) in cases {
        let error = options.reshape(&load(TRIANGLE)).unwrap_err();
        assert_eq!((error.kind(), error.related_options()), (ErrorKind::Invalid, &[name][..]));
    }
}
