//! Stands in for a map projection over a small area, where it is nearly linear. Projecting a point exactly takes dozens
//! of sines and logarithms, and interpolating it takes a few multiplications.

use crate::mesh::Bounds;
use crate::ops::vector::{Vector, dot, sub};

/// The most that an interpolated point may be from the exact one, in metres.
const TOLERANCE: f64 = 5e-5;
const MOST_CELLS_A_SIDE: usize = 512;
/// A grid pays only if it serves this many points for each of its cells.
const POINTS_PER_CELL: usize = 16;

/// The exact results at the bottom and the top of a box, on a grid over x and y.
pub(super) struct ProjectionGrid {
    low: Vector,
    cells_per_unit: Vector,
    cells_a_side: usize,
    nodes: Vec<[Vector; 2]>,
}

impl ProjectionGrid {
    /// The coarsest grid that is within the tolerance at the centre of each cell, where it errs most. `None` if there
    /// is none that is worth making for so many `points`, or if `project` fails somewhere in the box.
    pub fn new(bounds: Bounds, points: usize, project: &dyn Fn(Vector) -> Option<Vector>) -> Option<Self> {
        let [low, high] = bounds;
        let size = sub(high, low);
        let sides = (0..).map(|power| 1 << power).take_while(|&side| side <= MOST_CELLS_A_SIDE);
        for side in sides.take_while(|side| side * side * POINTS_PER_CELL <= points) {
            let cells = [side as f64, side as f64, 1.0];
            let point_at = |place: Vector| [0, 1, 2].map(|axis| low[axis] + size[axis] * place[axis] / cells[axis]);
            let node = |index: usize| {
                let [x, y] = [index % (side + 1), index / (side + 1)].map(|own| own as f64);
                Some([project(point_at([x, y, 0.0]))?, project(point_at([x, y, 1.0]))?])
            };
            let grid = Self {
                low,
                cells_per_unit: [0, 1, 2].map(|axis| if size[axis] > 0.0 { cells[axis] / size[axis] } else { 0.0 }),
                cells_a_side: side,
                nodes: (0..(side + 1).pow(2)).map(node).collect::<Option<_>>()?,
            };
            let is_exact_in = |cell: usize| {
                let centre = point_at([(cell % side) as f64 + 0.5, (cell / side) as f64 + 0.5, 0.5]);
                let error = project(centre).map(|exact| sub(exact, grid.at(centre)));
                error.is_some_and(|error| dot(error, error) <= TOLERANCE * TOLERANCE)
            };
            if (0..side * side).all(is_exact_in) {
                return Some(grid);
            }
        }
        None
    }

    /// The point must lie in the box.
    #[inline]
    pub fn at(&self, point: Vector) -> Vector {
        let place = |axis: usize| (point[axis] - self.low[axis]) * self.cells_per_unit[axis];
        let cell = |axis: usize| (place(axis) as u32).min(self.cells_a_side as u32 - 1);
        let (column, row) = (cell(0), cell(1));
        let width = self.cells_a_side + 1;
        let nodes = &self.nodes[row as usize * width + column as usize..][..width + 2];
        let at_height = |index: usize| between(nodes[index][0], nodes[index][1], place(2));
        let along_row = |start: usize| between(at_height(start), at_height(start + 1), place(0) - f64::from(column));
        between(along_row(0), along_row(width), place(1) - f64::from(row))
    }
}

#[inline]
fn between(from: Vector, to: Vector, share: f64) -> Vector {
    let along = |axis: usize| from[axis] + (to[axis] - from[axis]) * share;
    [along(0), along(1), along(2)]
}
