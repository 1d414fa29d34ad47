//! Area, volume, edges and components.

use objrush::{Mesh, MeshBuilder, Options, Up};

use super::{LEAST_MEMORY, corner_positions, soup, torus};
use crate::support::{TRIANGLE, load, repository};

fn counts(options: Options, mesh: &Mesh) -> ([u64; 3], bool) {
    let measures = options.measure(mesh).unwrap();
    ([measures.components, measures.boundary_edges, measures.non_manifold_edges], measures.watertight)
}

#[test]
fn a_cube_measures_the_same_at_map_coordinates() {
    let cube = objrush::load(repository("samples/cube.obj")).unwrap();
    let far =
        (0..8).map(|index| cube.positions().get(index).unwrap().map(|coordinate| coordinate / 128.0 + 5e6)).collect();
    let far = MeshBuilder::new_f64(far).faces(cube.faces().position_indices().to_vec(), vec![4; 6]).build().unwrap();
    for (mesh, side) in [(cube, 2.0), (far, 2.0 / 128.0f64)] {
        let measures = Options::new().measure(&mesh).unwrap();
        assert!(
            (measures.area / side.powi(2) - 6.0).abs() < 1e-12
                && (measures.volume.unwrap() / side.powi(3) - 1.0).abs() < 1e-12
        );
        assert_eq!(counts(Options::new(), &mesh), ([1, 0, 0], true));
    }
}

#[test]
fn open_and_shared_edges_are_counted() {
    let of =
        |faces: &str| counts(Options::new(), &load(format!("{TRIANGLE}v 0 0 1\nv 1 0 1\nv 0 1 1\nv nan 0 0\n{faces}")));
    assert_eq!(of(""), ([0, 0, 0], false));
    assert_eq!(of("f 1 2 3\nf 4 5 6\nl 1 4\n"), ([2, 6, 0], false));
    assert_eq!(of("f 1 2 3\nf 2 1 4\nf 1 2 5\n"), ([1, 6, 1], false));
    assert_eq!(of("f 1 2 2 3\nf 3 2 1\n"), ([1, 0, 0], true));
    assert_eq!(Options::new().measure(&load(format!("{TRIANGLE}v nan 0 0\nf 1 2 3\nf 1 2 4\n"))).unwrap().area, 0.5);
}

#[test]
fn the_budget_changes_no_measure() {
    let mesh = torus(2_000_000, true);
    let measures = Options::new().memory(LEAST_MEMORY).measure(&mesh).unwrap();
    assert_eq!(measures, Options::new().measure(&mesh).unwrap());
    // The ripples add little to a plain torus's 2π²Rr².
    assert!(
        measures.watertight
            && (measures.volume.unwrap() / (2.0 * std::f64::consts::PI.powi(2) * 0.35 * 0.35) - 1.0).abs() < 1e-3
    );
}

#[test]
fn components_are_joined_across_windows() {
    // Chains of triangles over more positions than the budget has room for.
    let count = 5_000_000;
    let mut order: Vec<u32> = (0..count).step_by(7).collect();
    fastrand::Rng::with_seed(4).shuffle(&mut order);
    let chains: Vec<&[u32]> = order.chunks_exact(1001).collect();
    let corners = chains.iter().flat_map(|chain| chain.windows(3).step_by(2)).flatten().copied().collect();
    let mesh =
        MeshBuilder::new((0..count).map(|x| [x as f32, 0.0, 0.0]).collect()).faces(corners, vec![]).build().unwrap();
    let chains = chains.len() as u64;
    assert_eq!(counts(Options::new().memory(LEAST_MEMORY), &mesh), ([chains, 1500 * chains, 0], false));
}

fn cube() -> Mesh {
    objrush::load(repository("samples/cube.obj")).unwrap().triangulated().unwrap()
}

fn of_triangles(corners: Vec<[f64; 3]>) -> Mesh {
    let indices = (0..corners.len() as u32).collect();
    MeshBuilder::new_f64(corners).faces(indices, vec![]).build().unwrap()
}

fn assert_volume(options: Options, mesh: &Mesh, expected: f64) {
    let volume = options.measure(mesh).unwrap().volume.unwrap();
    assert!((volume - expected).abs() < 1e-6, "{volume}, not {expected}");
}

/// The four sides of a pyramid with z up, 6 wide and 3 high.
fn pile(foot: [f64; 3]) -> Vec<[f64; 3]> {
    let rim = [[-3.0, -3.0, 0.0], [3.0, -3.0, 0.0], [3.0, 3.0, 0.0], [-3.0, 3.0, 0.0]];
    let corners = (0..4).flat_map(|side| [rim[side], rim[(side + 1) % 4], [0.0, 0.0, 3.0]]);
    corners.map(|corner| [0, 1, 2].map(|axis| corner[axis] + foot[axis])).collect()
}

#[test]
fn equal_positions_are_joined_whatever_else_they_have() {
    let loose = soup(&cube());
    let builder = MeshBuilder::new(crate::support::positions(&loose).to_vec()).faces((0..36).collect(), vec![]);
    let labelled = builder.position_property("id", (0..36u8).collect::<Vec<_>>()).build().unwrap();
    assert_eq!(counts(Options::new(), &labelled), ([1, 0, 0], true));
    assert_volume(Options::new(), &labelled, 8.0);
}

#[test]
fn only_a_surface_with_an_inside_has_a_volume() {
    let volume = |corners: Vec<[f64; 3]>| Options::new().measure(&of_triangles(corners)).unwrap().volume;
    let closed = corner_positions(&cube());
    assert_eq!(volume(closed[3..].to_vec()), None);
    let mut flipped = closed.clone();
    flipped.swap(0, 1);
    assert_eq!(volume(flipped), None);
    assert_eq!(volume(Vec::new()), None);

    let touching = closed.iter().flat_map(|&[x, y, z]| [[x + 2.0, y + 2.0, z]]).chain(closed.clone());
    let touching = of_triangles(touching.collect());
    assert_eq!(counts(Options::new(), &touching), ([1, 0, 1], false));
    assert_volume(Options::new(), &touching, 16.0);
}

#[test]
fn a_base_gives_the_volume_above_it() {
    for foot in [[0.0, 0.0, 100.0], [612_000.0, 5_432_000.0, 100.0]] {
        let upward = pile(foot);
        let downward = upward.iter().rev().copied().collect();
        let y_up = upward.iter().map(|&[x, y, z]| [x, z, -y]).collect();
        for (mesh, up) in [(upward, Up::Z), (downward, Up::Z), (y_up, Up::Y)] {
            let mesh = of_triangles(mesh);
            assert_eq!(Options::new().base(100.0).measure(&mesh).unwrap().base, Some((up, 100.0)));
            for (height, volume) in [(100.0, 36.0), (99.0, 72.0), (102.0, 4.0 / 3.0), (103.5, 0.0)] {
                assert_volume(Options::new().base(height), &mesh, volume);
            }
        }
    }
    let shifted = MeshBuilder::new_f64(pile([0.0; 3])).faces((0..12).collect(), vec![]).origin([0.0, 0.0, 100.0]);
    assert_volume(Options::new().base(102.0), &shifted.build().unwrap(), 4.0 / 3.0);
    let mut mixed = pile([0.0; 3]);
    mixed.swap(0, 1);
    assert_eq!(Options::new().base(0.0).measure(&of_triangles(mixed)).unwrap().volume, None);
}

#[test]
fn a_base_cuts_a_solid_and_a_slope() {
    let slab = of_triangles(corner_positions(&cube()).into_iter().map(|[x, y, z]| [x, y, 3.0 * z]).collect());
    assert_volume(Options::new().base(0.5), &slab, 6.0);
    assert_volume(Options::new().base(0.5).up(Up::Z), &slab, 10.0);
    assert_volume(Options::new().base(-9.0), &slab, 24.0);
    // One triangle has two corners above the level, and the other has one.
    let [a, b, c, d] = [[0.0, 0.0, -1.0], [4.0, 0.0, 1.0], [4.0, 5.0, 1.0], [0.0, 5.0, -1.0]];
    assert_volume(Options::new().base(0.0), &of_triangles(vec![a, b, c, a, c, d]), 5.0);
}
