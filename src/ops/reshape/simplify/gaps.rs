//! Closes hairline gaps between triangles that were meant to share corners, but whose positions differ by rounding.
//! Left open, such gaps are borders, which resist simplifying.

use hashbrown::HashMap;

use super::patch::{Patch, PatchJoiner, VertexFormat};
use super::topology::{NONE, Topology};
use crate::ops::vector::{dot, sub};

/// The widest gap to close, as a share of the median length of the border nodes' shortest edges.
const SMALL_GAP_SHARE: f64 = 0.02;
/// The share that applies instead if most nodes are on a border, as in a triangle soup, or if the caller's error limit
/// caps the width anyway.
const LARGE_GAP_SHARE: f64 = 0.125;
/// No node moves by more than this share of its shortest edge, so no triangle can vanish.
const MOST_SHARE: f64 = 0.25;
/// Near nodes are found through a grid of cubes. This is a cube's side, as a multiple of the widest gap.
const CUBE_SIDE: f64 = 8.0;
/// The most nodes of one cube that another node is compared with.
const MOST_COMPARED: usize = 32;

/// Bounds on the width of the gaps to close.
#[derive(Clone, Copy)]
pub(super) struct GapLimits {
    /// The width that earlier rounds have closed. Gaps this wide are closed again, even between short edges.
    pub known: f64,
    /// The width that the caller's error limit still allows.
    pub most: f64,
}

/// Snaps border nodes onto others that are very near. Returns the new patch and the widest gap, or `None` if no node
/// moved.
pub(super) fn closed(
    patch: &Patch,
    format: &VertexFormat,
    topology: &Topology,
    gaps: GapLimits,
) -> Option<(Patch, f64)> {
    let (targets, widest) = targets(topology, gaps)?;
    let mut vertices = patch.vertices.clone();
    let by_position = format.values_by_position();
    for (words, &node) in vertices.chunks_exact_mut(format.width).zip(&topology.node_of) {
        if targets[node as usize] != NONE {
            let target = patch.vertex(targets[node as usize], format);
            words[..format.class].copy_from_slice(&target[..format.class]);
            // The position index also selects the attributes that go by position, so it may change only if those are
            // equal.
            if by_position.iter().all(|&word| words[word] == target[word]) {
                words[format.values.end] = target[format.values.end];
            }
        }
    }
    let mut joiner = PatchJoiner::new(format, patch.triangles());
    joiner.add([&vertices, &patch.corners, &patch.locked, &patch.faces, &patch.samples]);
    Some((joiner.finish(), widest))
}

/// Returns the node that each node snaps to, or [`NONE`], and the widest gap. It is `None` if no node moves.
fn targets(topology: &Topology, gaps: GapLimits) -> Option<(Vec<u32>, f64)> {
    let count = topology.nodes.len();
    let nodes = || 0..count as u32;
    let free: Vec<u32> =
        nodes().filter(|&node| topology.is_border[node as usize] && !topology.is_locked[node as usize]).collect();
    if free.is_empty() {
        return None;
    }
    let distance = |a: u32, b: u32| {
        let offset = sub(topology.position(a), topology.position(b));
        dot(offset, offset).sqrt()
    };
    let mut shortest = vec![f64::INFINITY; count];
    for (_, [a, b, c]) in topology.triangles() {
        for [own, next, previous] in [[a, b, c], [b, c, a], [c, a, b]] {
            if topology.is_border[own as usize] {
                shortest[own as usize] = shortest[own as usize].min(distance(own, next)).min(distance(own, previous));
            }
        }
    }
    let mut lengths: Vec<f64> = free.iter().map(|&node| shortest[node as usize]).collect();
    let usual = *lengths.select_nth_unstable_by(free.len() / 2, f64::total_cmp).1;
    let share = if gaps.most.is_finite() || free.len() > topology.count { LARGE_GAP_SHARE } else { SMALL_GAP_SHARE };
    let radius = (share * usual).max(gaps.known).min(gaps.most);
    if !radius.is_normal() {
        return None;
    }

    // Each cube has a linked list of the nodes that stay where they are. Locked nodes go in first, since they cannot
    // move.
    let cube = |node: u32, shift: f64| {
        topology.position(node).map(|own| ((own + shift) / (CUBE_SIDE * radius)).floor() as i64)
    };
    let mut firsts = HashMap::<[i64; 3], u32>::new();
    let mut links = vec![NONE; count];
    let mut targets = vec![NONE; count];
    let mut widest = 0f64;
    for node in nodes().filter(|&node| topology.is_locked[node as usize]).chain(free) {
        let mut nearest = (radius.min(MOST_SHARE * shortest[node as usize]), NONE);
        let [low, high] = [cube(node, -radius), cube(node, radius)];
        for corner in 0..8 {
            let is_high = [corner & 1 != 0, corner & 2 != 0, corner & 4 != 0];
            if topology.is_locked[node as usize] || (0..3).any(|axis| is_high[axis] && low[axis] == high[axis]) {
                continue;
            }
            let first = firsts.get(&[0, 1, 2].map(|axis| if is_high[axis] { high[axis] } else { low[axis] })).copied();
            let others =
                std::iter::successors(first, |&other| Some(links[other as usize]).filter(|&link| link != NONE));
            for other in others.take(MOST_COMPARED) {
                let gap = distance(node, other);
                if gap < nearest.0 && gap <= MOST_SHARE * shortest[other as usize] {
                    nearest = (gap, other);
                }
            }
        }
        if nearest.1 == NONE {
            links[node as usize] = firsts.insert(cube(node, 0.0), node).unwrap_or(NONE);
        } else {
            targets[node as usize] = nearest.1;
            widest = widest.max(nearest.0);
        }
    }
    if widest > 0.0 { Some((targets, widest)) } else { None }
}
