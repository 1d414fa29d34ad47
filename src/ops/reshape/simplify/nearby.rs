//! Finds nodes that are near a given node in space, whether or not edges connect them.

use super::partition::longest_axis;
use super::topology::Topology;
use crate::ops::vector::{dot, sub};

/// How many nodes are compared on each side of the given one in the order, and how many entries are read to find them.
const COMPARED: usize = 16;
const MOST_READ: usize = 1024;
/// How many nodes a search returns.
const FOUND: usize = 3;

/// The nodes in the order of a k-d tree's leaves, where neighbours in the list are mostly near each other in space.
#[derive(Default)]
pub(super) struct Nearby {
    order: Vec<u32>,
    /// The place of each node in `order`.
    ranks: Vec<u32>,
    /// The number of triangles when the order was built. It is rebuilt when half of them are gone.
    triangles: usize,
}

fn arrange(nodes: &mut [u32], topology: &Topology) {
    if nodes.len() > 2 {
        let axis = longest_axis(nodes.iter().map(|&node| topology.position(node)));
        let middle = nodes.len() / 2;
        nodes
            .select_nth_unstable_by(middle, |&a, &b| topology.position(a)[axis].total_cmp(&topology.position(b)[axis]));
        let (low, high) = nodes.split_at_mut(middle);
        arrange(low, topology);
        arrange(high, topology);
    }
}

impl Nearby {
    /// A few nodes near `node` that have triangles and are not `excluded`. They need not be the very nearest.
    pub fn others(&mut self, topology: &Topology, node: u32, excluded: &[u32]) -> Vec<u32> {
        if self.order.is_empty() || 2 * topology.count < self.triangles {
            self.triangles = topology.count;
            self.order = (0..topology.nodes.len() as u32).filter(|&own| topology.valence(own) > 0).collect();
            arrange(&mut self.order, topology);
            self.ranks.resize(topology.nodes.len(), 0);
            for (rank, &own) in (0..).zip(&self.order) {
                self.ranks[own as usize] = rank;
            }
        }
        let (before, after) = self.order.split_at(self.ranks[node as usize] as usize);
        let is_other = |&&own: &&u32| own != node && topology.valence(own) > 0 && !excluded.contains(&own);
        let before = before.iter().rev().take(MOST_READ).filter(is_other).take(COMPARED);
        let after = after.iter().take(MOST_READ).filter(is_other).take(COMPARED);
        let mut others: Vec<u32> = before.chain(after).copied().collect();
        others.sort_by_cached_key(|&own| {
            let offset = sub(topology.position(own), topology.position(node));
            dot(offset, offset).to_bits()
        });
        others.truncate(FOUND);
        others
    }
}
