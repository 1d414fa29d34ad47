//! Triangulation, single-index buffers, normals and the builder.

use std::collections::HashSet;

use data_gen::{Style, generate_in_memory};
use objrush::{
    ErrorKind, Label, Layout, Mesh, MeshBuilder, Options, Origin, Precision, Shading, Source, VertexAttribute,
};

use crate::support::{TRIANGLE, labels, load, positions, repository};

fn doubled_area(points: &[[f32; 2]]) -> f32 {
    points.iter().zip(points.iter().cycle().skip(1)).map(|(a, b)| a[0] * b[1] - a[1] * b[0]).sum()
}

/// Triangles that all wind like the polygon and add up to its area cover it and nothing else.
fn assert_covered(outline: &[[f32; 2]]) {
    let count = outline.len();
    for (start, reversed, axis) in
        (0..count).flat_map(|start| [(start, false, start % 3), (start, true, (start + 1) % 3)])
    {
        let mut order: Vec<u32> = (0..count).map(|corner| ((start + corner) % count) as u32).collect();
        if reversed {
            order.reverse();
        }
        let area =
            |indices: &[u32]| doubled_area(&indices.iter().map(|&index| outline[index as usize]).collect::<Vec<_>>());
        let lifted = outline.iter().map(|&[x, y]| [0, 1, 2].map(|own| [x, y, 0.25 * x][(own + axis) % 3])).collect();
        let mesh =
            MeshBuilder::new(lifted).faces(order.clone(), vec![count as u32]).build().unwrap().triangulated().unwrap();
        let areas: Vec<f32> = mesh.faces().position_indices().chunks(3).map(area).collect();
        assert_eq!(areas.len(), count - 2);
        assert!(
            areas.iter().all(|own| own * area(&order) >= 0.0) && areas.iter().sum::<f32>() == area(&order),
            "{order:?} of {outline:?}: {areas:?}"
        );
    }
}

#[test]
fn concave_collinear_and_repeated_corners() {
    let outlines: [&[[i8; 2]]; 6] = [
        &[[-1, 0], [0, 10], [1, 0], [0, 1]],
        &[[0, 0], [1, 0], [2, 0], [1, 1]],
        &[[0, 0], [3, 0], [3, 3], [2, 3], [2, 1], [1, 1], [1, 3], [0, 3]],
        &[[0, 0], [1, 0], [2, 0], [3, 0], [3, 1], [3, 2], [1, 1], [0, 2], [0, 1]],
        &[[0, 0], [2, 0], [2, 0], [2, 2], [1, 1], [1, 1], [0, 2], [0, 0]],
        &[[0, 0], [4, 0], [4, 4], [0, 4], [0, 0], [1, 1], [1, 3], [3, 3], [3, 1], [1, 1]],
    ];
    for outline in outlines {
        assert_covered(&outline.iter().map(|point| point.map(f32::from)).collect::<Vec<_>>());
    }
}

#[test]
fn random_skylines() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..60 {
        let width = rng.u8(2..30);
        let roofs = (0..=width).rev().map(|x| [f32::from(x), f32::from(rng.u8(1..4))]);
        assert_covered(&(0..=width).map(|x| [f32::from(x), 0.0]).chain(roofs).collect::<Vec<_>>());
    }
}

#[test]
fn tangled_polygons_still_give_n_minus_two_triangles() {
    let mut rng = fastrand::Rng::with_seed(2);
    for size in (0..2000).map(|round| 4 + round % 20) {
        let points = (0..size)
            .map(|_| [0; 3].map(|_| if rng.u8(..200) == 0 { f32::NAN } else { f32::from(rng.u8(..4)) }))
            .collect();
        let mesh =
            MeshBuilder::new(points).faces((0..size).collect(), vec![size]).build().unwrap().triangulated().unwrap();
        assert!(
            mesh.faces()
                .position_indices()
                .chunks(3)
                .all(|triangle| triangle[0] < triangle[1] && triangle[1] < triangle[2])
        );
        assert_eq!(mesh.faces().len() as u32, size - 2);
    }
}

#[test]
fn triangulation_carries_attributes_and_labels() {
    let mesh = load(format!("{TRIANGLE}v 1 1 0\nvt 0 0\nvt 1 1\ng a\nf 1/1 2/2 4/2 3/1\ng b\nf 1 2 3\n"))
        .triangulated()
        .unwrap();
    assert_eq!(mesh.faces().texcoord_indices()[..6], [0, 1, 1, 0, 1, 0]);
    assert_eq!(labels(&mesh, mesh.faces(), Label::Group), ["a", "a", "b"]);
}

#[test]
fn buffers_that_need_no_change_are_shared() {
    let mesh = load(format!("{TRIANGLE}vn 0 0 1\nvn 0 1 0\nvn 1 0 0\nf 3//3 1//1 2//2\n"));
    let buffers = mesh.render_buffers().unwrap();
    assert!(
        std::ptr::eq(buffers.indices(), mesh.faces().position_indices())
            && std::ptr::eq(buffers.positions(), positions(&mesh))
    );
    assert!(std::ptr::eq(buffers.normals(), mesh.normals()));
}

#[test]
fn the_cube_has_fourteen_vertices() {
    let buffers = objrush::load(repository("samples/cube.obj")).unwrap().render_buffers().unwrap();
    assert_eq!((buffers.positions().len(), buffers.texcoords().len(), buffers.indices().len()), (14, 14, 36));
}

#[test]
fn every_corner_keeps_its_values_on_any_number_of_threads() {
    let mesh = Options::new().load(Source::bytes(&generate_in_memory(Style::Textured, 22_000_000, 1).0)).unwrap();
    let on = |threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| mesh.render_buffers().unwrap())
    };
    let (buffers, other, faces) = (on(1), on(5), mesh.faces());
    assert!(buffers.indices() == other.indices() && buffers.texcoords() == other.texcoords());
    assert_eq!(buffers.positions().len(), mesh.texcoords().len());
    let sources: Vec<u32> = buffers.source_positions().collect();
    for (corner, vertex) in buffers.indices().iter().map(|&vertex| vertex as usize).enumerate() {
        assert_eq!(
            (sources[vertex], buffers.positions()[vertex]),
            (faces.position_indices()[corner], positions(&mesh)[sources[vertex] as usize])
        );
        assert_eq!(buffers.texcoords()[vertex], mesh.texcoords()[faces.texcoord_indices()[corner] as usize]);
        assert_eq!(buffers.normals()[vertex], mesh.normals()[faces.normal_indices()[corner] as usize]);
    }
}

#[test]
fn flat_faces_get_each_distinct_corner_once_and_in_order() {
    let mut rng = fastrand::Rng::with_seed(2);
    // The cases have many corners at each position, a few, and so few that hardly any vertex splits.
    for (count, corners) in [(3, 900), (150_000, 600_000), (400_000, 30_000)] {
        let at: Vec<u32> = (0..corners).map(|_| rng.u32(..count)).collect();
        let facing: Vec<u32> = (0..corners).map(|_| rng.u32(..20)).collect();
        let numbered = |count: u32| (0..count).map(|number| [number as f32, 0.0, 1.0]).collect::<Vec<_>>();
        let builder = MeshBuilder::new(numbered(count)).faces(at.clone(), vec![]);
        let buffers = builder.normals(numbered(20), facing.clone()).build().unwrap().render_buffers().unwrap();
        let pair = |vertex: usize| (buffers.positions()[vertex][0] as u32, buffers.normals()[vertex][0] as u32);
        let wanted = at.iter().copied().zip(facing);
        assert!(buffers.indices().iter().map(|&vertex| pair(vertex as usize)).eq(wanted.clone()));
        let splits = count as usize..buffers.positions().len();
        assert!(splits.clone().map(pair).is_sorted_by(|one, next| one < next));
        assert_eq!(splits.len(), wanted.collect::<HashSet<_>>().len() - at.iter().collect::<HashSet<_>>().len());
    }
}

#[test]
fn each_material_gets_one_range() {
    let buffers =
        load(format!("{TRIANGLE}usemtl a\nf 1 2 3\nusemtl\nf 2 3 1\nusemtl a\nf 3 1 2\n")).render_buffers().unwrap();
    let ranges: Vec<_> = buffers
        .material_ranges()
        .iter()
        .map(|range| (range.material, &buffers.indices()[range.indices.clone()]))
        .collect();
    assert_eq!(ranges, [(Some(0), &[0, 1, 2, 2, 0, 1][..]), (None, &[1, 2, 0])]);
}

#[test]
fn normals_honour_smoothing_groups() {
    let at_the_fold = |first: &str, second: &str, shading| {
        let mesh = load(format!("{TRIANGLE}v 0 0 1\ns {first}\nf 1 2 3\ns {second}\nf 1 4 2\n"))
            .with_normals(shading)
            .unwrap();
        [0, 3].map(|corner| mesh.normals()[mesh.faces().normal_indices()[corner] as usize])
    };
    let (sharp, smooth) = ([[0.0, 0.0, 1.0], [0.0, 1.0, 0.0]], [[0.0, 0.5f32.sqrt(), 0.5f32.sqrt()]; 2]);
    assert_eq!([at_the_fold("1", "1", Shading::Groups), at_the_fold("off", "2", Shading::Smooth)], [smooth; 2]);
    assert_eq!(
        [
            at_the_fold("1", "2", Shading::Groups),
            at_the_fold("off", "off", Shading::Groups),
            at_the_fold("1", "1", Shading::Flat)
        ],
        [sharp; 3]
    );
}

#[test]
fn the_builder_validates_and_matches_a_load() {
    let base = || MeshBuilder::new(vec![[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]).faces(vec![0, 1, 2], vec![3]);
    assert_eq!(
        base()
            .label_faces(Label::Object, 0, "a")
            .lines(vec![0, 1], vec![])
            .label_lines(Label::Object, 0, "a")
            .build()
            .unwrap(),
        load(format!("{TRIANGLE}o a\nf 1 2 3\nl 1 2\n"))
    );
    let faults = [
        base().faces(vec![0, 1, 3], vec![]),
        base().faces(vec![0, 1], vec![]),
        base().faces(vec![0, 1, 2, 0], vec![2, 2]),
        base().faces(vec![0, 1, 2], vec![4]),
        base().colors(vec![[0.0; 3]]),
        base().normals(vec![[0.0; 3]], vec![0, 0, 1]),
        base().label_faces(Label::Group, 1, "late"),
    ];
    for builder in faults {
        assert_eq!(builder.build().unwrap_err().kind(), ErrorKind::Invalid);
    }
}

#[test]
fn a_huge_face_is_cut_or_refused_but_never_hangs() {
    let coiled = load(format!("v 0 0 0\nv 1 0 0\nv 0 1 0\nf{}\n", " 1 2 3".repeat(50_000)));
    assert_eq!(coiled.triangulated().unwrap().faces().len(), 149_998);
    // With teeth on two sides, the polygon is monotone along neither axis.
    let comb = |teeth: usize| {
        let tooth = |number: usize| 1.0 + (number % 2) as f32;
        let top = (0..teeth).map(|number| [(teeth - number) as f32, tooth(number)]);
        let notch = [[1.0, 0.0], [teeth as f32, 0.0], [teeth as f32 - 0.5, 0.5]];
        notch.into_iter().chain(top).collect::<Vec<_>>()
    };
    assert_cut_exactly(&comb(501));
    assert!(polygon(&comb(1 << 17)).triangulated().unwrap_err().message().contains("face 1, of 131075 corners"));
}

fn polygon(outline: &[[f32; 2]]) -> Mesh {
    let corners = outline.len() as u32;
    let points = outline.iter().map(|&[x, y]| [x, y, 0.0]).collect();
    MeshBuilder::new(points).faces((0..corners).collect(), vec![corners]).build().unwrap()
}

/// Checks the triangulation of a counter-clockwise outline. Returns the number of triangles that have no area.
fn assert_cut_exactly(outline: &[[f32; 2]]) -> usize {
    let area = |corners: &[u32; 3]| {
        let [a, b, c] = corners.map(|index| outline[index as usize].map(f64::from));
        (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
    };
    let cut = polygon(outline).triangulated().unwrap();
    let areas: Vec<f64> = cut.faces().position_indices().as_chunks().0.iter().map(area).collect();
    let whole: f64 = (2..outline.len() as u32).map(|last| area(&[0, last - 1, last])).sum();
    assert_eq!(areas.len(), outline.len() - 2);
    assert_eq!(areas.iter().filter(|&&own| own < 0.0).count(), 0);
    assert!((areas.iter().sum::<f64>() / whole - 1.0).abs() < 1e-9);
    areas.iter().filter(|&&own| own == 0.0).count()
}

#[test]
fn convex_outlines_have_no_limit() {
    let side = 50_000;
    let square: Vec<[f32; 2]> = (0..4 * side)
        .map(|corner| {
            [[corner, 0], [side, corner - side], [3 * side - corner, side], [0, 4 * side - corner]]
                [(corner / side) as usize]
        })
        .map(|point: [i32; 2]| point.map(|coordinate| coordinate as f32))
        .collect();
    assert_eq!(assert_cut_exactly(&square), 0);
    for angle in [0.001f64, 0.3, std::f64::consts::FRAC_PI_4] {
        let (sine, cosine) = angle.sin_cos();
        let turned = |[x, y]: [f64; 2]| [(x * cosine - y * sine) as f32, (x * sine + y * cosine) as f32];
        assert_cut_exactly(&square.iter().map(|point| turned(point.map(f64::from))).collect::<Vec<_>>());
    }
    for (corners, centre) in [(200_000, 0.0), (300_001, 0.0), (200_000, 100.0), (200_000, 5000.0)] {
        let point = |corner| (f64::from(corner) / f64::from(corners) * std::f64::consts::TAU).sin_cos();
        assert_cut_exactly(&(0..corners).map(point).map(|(y, x)| [(x + centre) as f32, y as f32]).collect::<Vec<_>>());
    }
}

#[test]
fn triangles_repeat_the_properties_of_their_face() {
    let builder = MeshBuilder::new(vec![[0.0; 3]; 5]).faces(vec![0, 1, 2, 3, 4, 0, 1, 2, 0, 1, 2, 3], vec![5, 3, 4]);
    let mesh = builder.face_property("class", vec![7u16, 8, 9]).build().unwrap().triangulated().unwrap();
    assert_eq!(mesh.face_properties().next().unwrap().as_slice::<u16>().unwrap(), [7, 7, 7, 8, 9, 9]);
}

#[test]
fn faces_without_normals_get_computed_ones() {
    let buffers =
        load(format!("{TRIANGLE}v 0 0 1\nvn 0.6 0 0.8\nf 1//1 2//1 3//1\nf 1 4 2\n")).render_buffers().unwrap();
    let normals: Vec<[f32; 3]> = buffers.indices().iter().map(|&vertex| buffers.normals()[vertex as usize]).collect();
    assert_eq!(normals[..3], [[0.6, 0.0, 0.8]; 3]);
    assert_eq!(normals[3..], [[0.0, 1.0, 0.0]; 3]);
}

#[test]
fn buffers_of_a_far_mesh_take_an_origin_and_keep_the_digits() {
    let survey =
        [[612345.671, 5432109.013, 231.457], [612346.672, 5432109.014, 231.5], [612345.673, 5432110.015, 232.0]];
    let degrees =
        [[8.54169401, 47.37688702, 408.0], [8.54179403, 47.37688704, 409.0], [8.54169405, 47.37698706, 450.0]];
    for (points, tolerance) in [(survey, 1e-4), (degrees, 1e-9)] {
        let mesh = MeshBuilder::new_f64(points.to_vec()).faces(vec![0, 1, 2], vec![]).build().unwrap();
        let buffers = mesh.render_buffers().unwrap();
        let origin = buffers.origin().unwrap();
        for (near, point) in buffers.positions().iter().zip(points) {
            assert!((0..2).all(|axis| (f64::from(near[axis]) + origin[axis] - point[axis]).abs() < tolerance));
        }
        let packed = mesh.pack(&Layout::new([VertexAttribute::Position])).unwrap();
        let mut written = [[0f32; 3]; 3];
        packed.write_vertices(bytemuck::cast_slice_mut(&mut written)).unwrap();
        assert_eq!((packed.origin(), &written[..]), (Some(origin), buffers.positions()));
    }
}

#[test]
fn buffers_keep_a_chosen_origin_and_take_none_near_zero() {
    let wide = Options::new().precision(Precision::F64);
    assert_eq!(wide.load(Source::bytes(TRIANGLE)).unwrap().render_buffers().unwrap().origin(), None);
    let chosen = [-50_000.0, 0.0, 0.0];
    let buffers = wide.origin(Origin::At(chosen)).load(Source::bytes(TRIANGLE)).unwrap().render_buffers().unwrap();
    assert_eq!((buffers.origin(), buffers.positions()[1]), (Some(chosen), [50_001.0, 0.0, 0.0]));
}

#[test]
fn draw_ranges_keep_groups_apart() {
    let mesh = load(format!("{TRIANGLE}o car\nf 1 2 3\ng door\nf 2 3 1\ng wheel\nf 1 3 2\ng door\nf 3 1 2\n"));
    let packed = mesh.pack(&Layout::new([VertexAttribute::Position])).unwrap();
    let name = |group: Option<usize>| mesh.names(Label::Group).get(group?);
    let ranges: Vec<_> = packed.ranges().iter().map(|own| (name(own.group), own.indices.clone())).collect();
    assert_eq!(ranges, [(None, 0..3), (Some(&b"door"[..]), 3..9), (Some(&b"wheel"[..]), 9..12)]);
}
