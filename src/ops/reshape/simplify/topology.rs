//! The adjacency of a patch: which triangles meet at each position. It is kept up to date as edges collapse.
//!
//! Vertices that share a position but differ in class or attributes are the *wedges* of one *node*. A node is
//! identified by the vertex number of its first wedge.

use hashbrown::{HashMap, HashSet};

use super::patch::{Patch, VertexFormat};
use crate::ops::vector::Vector;

pub(super) const NONE: u32 = u32::MAX;
/// Work on one node looks at no more triangles than this. Otherwise a large fan would take quadratic time.
pub(super) const MOST_VALENCE: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct PositionNode {
    pub position: Vector,
    /// The head of the linked list of its corners, which may still include those of removed triangles.
    first: u32,
    /// The number of remaining triangles that use it.
    pub valence: u32,
}

#[derive(Clone, Copy)]
struct Triangle {
    /// The first is [`NONE`] once the triangle is removed.
    nodes: [u32; 3],
    /// For each corner, the next corner in its node's list. A corner's number is four times its triangle's, plus 0, 1
    /// or 2.
    links: [u32; 3],
}

/// One triangle of a node's fan.
#[derive(Clone, Copy)]
pub(super) struct Corner {
    pub triangle: u32,
    /// Which of the triangle's three corners is at the node.
    pub index: u32,
    /// The triangle's other two nodes, in winding order.
    pub next: u32,
    pub previous: u32,
}

impl Corner {
    #[inline]
    pub fn touches(&self, node: u32) -> bool {
        (self.next == node) | (self.previous == node)
    }
}

pub(super) struct Topology {
    pub nodes: Vec<PositionNode>,
    pub is_locked: Vec<bool>,
    /// Whether each node is on a border, which here means an edge with an odd number of triangles.
    pub is_border: Vec<bool>,
    /// Each vertex's node.
    pub node_of: Vec<u32>,
    /// Each triangle's vertices. It is empty if each node is one vertex.
    pub wedges: Vec<[u32; 3]>,
    /// The number of triangles that are left.
    pub count: usize,
    triangles: Vec<Triangle>,
}

/// A cheap hash of a vertex or node number.
#[inline]
pub(super) fn hash_index(number: u32) -> u64 {
    let product = (u64::from(number) + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    product ^ product >> 29
}

impl Topology {
    pub fn new(patch: &Patch, format: &VertexFormat) -> Self {
        let nodes: Vec<PositionNode> =
            patch.positions(format).map(|position| PositionNode { position, first: NONE, valence: 0 }).collect();
        let corners = patch.corners.as_chunks::<3>().0;
        let mut node_of: Vec<u32> = (0..nodes.len() as u32).collect();
        let mut wedges = Vec::new();
        if format.has_wedges {
            let mut firsts = HashMap::with_capacity(nodes.len());
            for node in &mut node_of {
                *node = *firsts.entry(&patch.vertex(*node, format)[..format.class]).or_insert(*node);
            }
            wedges = corners.to_vec();
        }
        let mut is_locked = vec![false; nodes.len()];
        for &vertex in &patch.locked {
            is_locked[node_of[vertex as usize] as usize] = true;
        }
        let triangles = Vec::with_capacity(corners.len());
        let mut topology = Self { nodes, is_locked, is_border: Vec::new(), node_of, wedges, count: 0, triangles };
        for vertices in corners {
            topology.push(vertices.map(|vertex| topology.node_of[vertex as usize]));
        }
        if patch.samples.is_empty() {
            topology.remove_copies(corners);
        }
        topology.find_borders();
        topology
    }

    /// Adds a triangle. A degenerate one keeps its number, but counts as removed.
    #[inline]
    fn push(&mut self, nodes: [u32; 3]) {
        let [a, b, c] = nodes;
        let mut triangle = Triangle { nodes: [NONE; 3], links: [NONE; 3] };
        if a != b && b != c && c != a {
            triangle.nodes = nodes;
            for (index, node) in nodes.into_iter().enumerate() {
                let node = &mut self.nodes[node as usize];
                triangle.links[index] = std::mem::replace(&mut node.first, (4 * self.triangles.len() + index) as u32);
                node.valence += 1;
            }
            self.count += 1;
        }
        self.triangles.push(triangle);
    }

    /// Removes duplicate triangles whose nodes all exceed [`MOST_VALENCE`], since such nodes could never collapse.
    fn remove_copies(&mut self, corners: &[[u32; 3]]) {
        let is_crowded = |node: &PositionNode| node.valence as usize > MOST_VALENCE;
        if !self.nodes.iter().any(is_crowded) {
            return;
        }
        let mut seen = HashSet::new();
        let mut copies = Vec::new();
        for (triangle, nodes) in self.triangles() {
            let [a, b, c] = corners[triangle as usize];
            if nodes.iter().all(|&node| is_crowded(&self.nodes[node as usize]))
                && !seen.insert([a, b, c].min([b, c, a]).min([c, a, b]))
            {
                copies.push(triangle);
            }
        }
        for triangle in copies {
            self.remove(triangle);
        }
    }

    /// The fan of an interior node lists each neighbour twice, so the XOR of their hashes is zero. On a border it is
    /// not.
    fn find_borders(&mut self) {
        let mut sums = vec![0; self.nodes.len()];
        for (_, nodes) in self.triangles() {
            let hashes = nodes.map(hash_index);
            for (node, hash) in nodes.into_iter().zip(hashes) {
                sums[node as usize] ^= hashes[0] ^ hashes[1] ^ hashes[2] ^ hash;
            }
        }
        self.is_border = sums.into_iter().map(|sum| sum != 0).collect();
    }

    /// The number and the nodes of each triangle that is left.
    pub fn triangles(&self) -> impl Iterator<Item = (u32, [u32; 3])> {
        (0..).zip(self.triangles.iter().map(|triangle| triangle.nodes)).filter(|(_, nodes)| nodes[0] != NONE)
    }

    #[inline]
    pub fn position(&self, node: u32) -> Vector {
        self.nodes[node as usize].position
    }

    #[inline]
    pub fn valence(&self, node: u32) -> usize {
        self.nodes[node as usize].valence as usize
    }

    #[inline]
    pub fn positions(&self, [a, b, c]: [u32; 3]) -> [Vector; 3] {
        [self.position(a), self.position(b), self.position(c)]
    }

    #[inline]
    pub fn vertices(&self, triangle: u32) -> [u32; 3] {
        self.wedges.get(triangle as usize).copied().unwrap_or(self.triangles[triangle as usize].nodes)
    }

    /// Replaces `fan` with a node's corners, up to [`MOST_VALENCE`].
    #[inline]
    pub fn fan(&mut self, node: u32, fan: &mut Vec<Corner>) {
        fan.clear();
        self.visit_fan(node, |corner| fan.push(corner));
    }

    /// Visits the corners of [`Self::fan`], and unlinks those of removed triangles on the way.
    #[inline(always)]
    pub fn visit_fan(&mut self, node: u32, mut visit: impl FnMut(Corner)) {
        let mut wanted = self.valence(node).min(MOST_VALENCE);
        let mut before = NONE;
        let mut corner = self.nodes[node as usize].first;
        let triangles = &mut self.triangles[..];
        while wanted > 0 {
            let (triangle, index) = (corner / 4, (corner as usize % 4).min(2));
            let Triangle { nodes, links } = &triangles[triangle as usize];
            let link = links[index];
            if nodes[0] != NONE {
                let around = [nodes[1], nodes[2], nodes[0], nodes[1]];
                let (next, previous) = (around[index], around[index + 1]);
                visit(Corner { triangle, index: index as u32, next, previous });
                (before, wanted) = (corner, wanted - 1);
            } else if before == NONE {
                self.nodes[node as usize].first = link;
            } else {
                triangles[before as usize / 4].links[(before as usize % 4).min(2)] = link;
            }
            corner = link;
        }
    }

    #[inline]
    fn remove(&mut self, triangle: u32) {
        let nodes = &mut self.triangles[triangle as usize].nodes;
        for node in *nodes {
            self.nodes[node as usize].valence -= 1;
        }
        nodes[0] = NONE;
        self.count -= 1;
    }

    /// Moves `from`, whose triangles are `fan`, onto `to`. Each pair is a wedge of `from` and the wedge of `to` that
    /// replaces it.
    #[inline]
    pub fn collapse(&mut self, from: u32, fan: &[Corner], to: u32, pairs: &[[u32; 2]]) {
        for corner in fan {
            if corner.touches(to) {
                self.remove(corner.triangle);
                continue;
            }
            let index = corner.index as usize;
            let (triangle, node) = (&mut self.triangles[corner.triangle as usize], &mut self.nodes[to as usize]);
            triangle.nodes[index] = to;
            triangle.links[index] = std::mem::replace(&mut node.first, 4 * corner.triangle + corner.index);
            node.valence += 1;
            if let Some(wedges) = self.wedges.get_mut(corner.triangle as usize) {
                wedges[index] = pairs.iter().find(|pair| pair[0] == wedges[index]).expect("each wedge is paired")[1];
            }
        }
        self.nodes[from as usize].valence = 0;
    }
}
