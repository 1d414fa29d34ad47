//! Area, volume, edges and components.

use objrush::{Mesh, MeshBuilder, Options};

use super::{LEAST_MEMORY, torus};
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
            (measures.area / side.powi(2) - 6.0).abs() < 1e-12 && (measures.volume / side.powi(3) - 1.0).abs() < 1e-12
        );
        assert_eq!(counts(Options::new(), &mesh), ([1, 0, 0], true));
    }
}

#[test]
fn open_and_shared_edges_are_counted() {
    let of = |faces: &str| counts(Options::new(), &load(format!("{TRIANGLE}{TRIANGLE}v nan 0 0\n{faces}")));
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
            && (measures.volume / (2.0 * std::f64::consts::PI.powi(2) * 0.35 * 0.35) - 1.0).abs() < 1e-3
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
    let mesh = MeshBuilder::new(vec![[0.0; 3]; count as usize]).faces(corners, vec![]).build().unwrap();
    let chains = chains.len() as u64;
    assert_eq!(counts(Options::new().memory(LEAST_MEMORY), &mesh), ([chains, 1500 * chains, 0], false));
}
