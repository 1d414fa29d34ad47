//! Partitions space into cells with about equal numbers of vertices, and sorts triangles into them.

use super::patch::{Patch, VertexFormat};
use crate::ops::spill::BinnedWords;
use crate::ops::vector::Vector;

/// A k-d tree whose leaves are the cells. Its axes are rotated differently in each round, so that no two rounds lock
/// the same vertices.
pub(super) struct Partition {
    centre: Vector,
    frame: [Vector; 3],
    /// The axis and the place of each split. Node n has the children 2n and 2n + 1, and node 0 is unused.
    nodes: Vec<(usize, f64)>,
}

/// A rotation matrix for each round. It is made from a quaternion of small integers, because sines and cosines round
/// differently from system to system.
fn frame(round: usize) -> [Vector; 3] {
    let [w, x, y, z] = [7, round * 2 % 11, round * 3 % 7, round * 4 % 13].map(|part| part as f64);
    let rows = [
        [w * w + x * x - y * y - z * z, 2.0 * (x * y - w * z), 2.0 * (x * z + w * y)],
        [2.0 * (x * y + w * z), w * w - x * x + y * y - z * z, 2.0 * (y * z - w * x)],
        [2.0 * (x * z - w * y), 2.0 * (y * z + w * x), w * w - x * x - y * y + z * z],
    ];
    rows.map(|row| row.map(|entry| entry / (w * w + x * x + y * y + z * z)))
}

/// The axis along which the bounding box of the points is longest.
pub(super) fn longest_axis(points: impl Iterator<Item = Vector>) -> usize {
    let mut low = [f64::MAX; 3];
    let mut high = [f64::MIN; 3];
    for point in points {
        for axis in 0..3 {
            low[axis] = low[axis].min(point[axis]);
            high[axis] = high[axis].max(point[axis]);
        }
    }
    (0..3).max_by(|&a, &b| (high[a] - low[a]).total_cmp(&(high[b] - low[b]))).unwrap_or(0)
}

impl Partition {
    /// Splits at the medians of a `sample` of positions. `cells` must be a power of two.
    pub fn new(mut sample: Vec<Vector>, cells: usize, round: usize) -> Self {
        let centre = sample.get(sample.len() / 2).copied().unwrap_or_default();
        let mut partition = Self { centre, frame: frame(round), nodes: vec![(0, 0.0); cells] };
        for point in &mut sample {
            *point = partition.rotated(*point);
        }
        partition.split(1, &mut sample);
        partition
    }

    fn split(&mut self, node: usize, points: &mut [Vector]) {
        if node >= self.nodes.len() || points.is_empty() {
            return;
        }
        let axis = longest_axis(points.iter().copied());
        let middle = points.len() / 2;
        let (below, median, _) = points.select_nth_unstable_by(middle, |a, b| a[axis].total_cmp(&b[axis]));
        // The split goes between two points. One through the median would separate it from near copies, whose gap could
        // then not be closed.
        let before = below.iter().map(|point| point[axis]).reduce(f64::max).unwrap_or(median[axis]);
        self.nodes[node] = (axis, before.midpoint(median[axis]));
        let (low, high) = points.split_at_mut(middle);
        self.split(2 * node, low);
        self.split(2 * node + 1, high);
    }

    #[inline]
    fn rotated(&self, point: Vector) -> Vector {
        let [x, y, z] = [point[0] - self.centre[0], point[1] - self.centre[1], point[2] - self.centre[2]];
        self.frame.map(|row| row[0] * x + row[1] * y + row[2] * z)
    }

    /// The cell that holds a rotated point, and the bounds of that cell.
    fn cell_of(&self, point: Vector) -> (u32, [Vector; 2]) {
        let (mut node, mut bounds) = (1, [[f64::NEG_INFINITY; 3], [f64::INFINITY; 3]]);
        while let Some(&(axis, place)) = self.nodes.get(node) {
            let is_above = point[axis] >= place;
            let bound = &mut bounds[usize::from(!is_above)][axis];
            *bound = if is_above { bound.max(place) } else { bound.min(place) };
            node = 2 * node + usize::from(is_above);
        }
        ((node - self.nodes.len()) as u32, bounds)
    }

    /// The cell of each vertex of a patch.
    fn cells_of(&self, patch: &Patch, format: &VertexFormat) -> Vec<u32> {
        let points: Vec<Vector> = patch.positions(format).map(|point| self.rotated(point)).collect();
        let mut cells = vec![1; points.len()];
        for (nodes, points) in cells.chunks_mut(32).zip(points.chunks(32)) {
            // Vertices that follow each other mostly share a cell.
            let (cell, [low, high]) = self.cell_of(points[0]);
            if points.iter().all(|point| (0..3).all(|axis| low[axis] <= point[axis] && point[axis] < high[axis])) {
                nodes.fill(cell);
                continue;
            }
            // The points descend the tree one level at a time together, so that their memory loads overlap.
            for _ in 0..self.nodes.len().ilog2() {
                for (node, point) in nodes.iter_mut().zip(points) {
                    let (axis, place) = self.nodes[*node as usize];
                    *node = 2 * *node + u32::from(point[axis] >= place);
                }
            }
            for node in nodes {
                *node -= self.nodes.len() as u32;
            }
        }
        cells
    }

    /// Splits a patch into one serialised patch for each cell that it reaches.
    ///
    /// A triangle goes to the cell that holds most of its corners. A corner that lies in another cell is locked in
    /// both: that cell is sent the vertex without a triangle. So the locked vertices are those that two cells use.
    pub fn distribute(&self, patch: &Patch, format: &VertexFormat) -> BinnedWords {
        let cells = self.cells_of(patch, format);
        let triangles = patch.corners.as_chunks::<3>().0;
        let mut is_locked = vec![false; cells.len()];
        // An item is the number of a triangle, or the number of triangles plus that of a locked vertex.
        let mut items: Vec<u32> = (0..triangles.len() as u32).collect();
        let mut item_cells = Vec::with_capacity(triangles.len() + cells.len());
        for triangle in triangles {
            let [a, b, c] = triangle.map(|vertex| cells[vertex as usize]);
            let owner = if b == c { b } else { a };
            item_cells.push(owner);
            if a != b || b != c {
                for &vertex in triangle.iter().filter(|&&vertex| cells[vertex as usize] != owner) {
                    if !std::mem::replace(&mut is_locked[vertex as usize], true) {
                        items.push(triangles.len() as u32 + vertex);
                    }
                }
            }
        }
        item_cells.extend_from_slice(&cells);
        let items = BinnedWords::new(&items, 1, self.nodes.len(), |item| item_cells[item[0] as usize] as usize);

        let mut distributed = BinnedWords::default();
        distributed.words.reserve((patch.vertices.len() + patch.corners.len()) / 4 * 5);
        let samples = BinnedWords::new(&patch.samples, format.sample_width(), self.nodes.len(), |sample| {
            item_cells[sample[0] as usize] as usize
        });
        let mut samples = samples.bins().peekable();
        // Each triangle's number in its cell.
        let mut numbers = vec![0; triangles.len()];
        let mut piece = Patch::default();
        // The last cell that each vertex went to, and its number there.
        let mut sent = vec![(usize::MAX, 0); cells.len()];
        for (cell, items) in items.bins() {
            piece.clear();
            let mut count = 0;
            let mut send = |vertex: u32, piece: &mut Patch| {
                let sent = &mut sent[vertex as usize];
                if sent.0 != cell {
                    *sent = (cell, count);
                    piece.vertices.extend_from_slice(patch.vertex(vertex, format));
                    if is_locked[vertex as usize] {
                        piece.locked.push(count);
                    }
                    count += 1;
                }
                sent.1
            };
            for &item in items {
                if let Some(&[a, b, c]) = triangles.get(item as usize) {
                    let triangle = [send(a, &mut piece), send(b, &mut piece), send(c, &mut piece)];
                    numbers[item as usize] = piece.triangles() as u32;
                    piece.corners.extend(triangle);
                    if format.face_width > 0 {
                        piece.faces.extend_from_slice(patch.face(item, format));
                    }
                } else {
                    send(item - triangles.len() as u32, &mut piece);
                }
            }
            if let Some((_, own)) = samples.next_if(|(bin, _)| *bin == cell) {
                piece.samples.extend_from_slice(own);
                for sample in piece.samples.chunks_exact_mut(format.sample_width()) {
                    sample[0] = numbers[sample[0] as usize];
                }
            }
            piece.write(&mut distributed.words);
            distributed.end_bin(cell);
        }
        distributed
    }
}
