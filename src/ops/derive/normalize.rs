//! Finds the matrix that fits a mesh into a unit cube or sphere.

use crate::diagnostics::error::Result;
use crate::exec::Context;
use crate::mesh::{Mesh, Positions};
use crate::ops::vector::{Vector, dot, sub};
use crate::text::choice::choices;

/// What [`Mesh::normalized`] fits a mesh into. Both have their centre at 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum UnitShape {
    /// A cube with sides of 1.
    #[default]
    Cube,
    /// A sphere with a radius of 1.
    Sphere,
}

choices!(UnitShape { Cube = "cube", Sphere = "sphere" });

/// The matrix that moves the centre of the stored positions' bounds to 0, and scales them to just fit `shape`.
pub(crate) fn fitting_matrix(mesh: &Mesh, shape: UnitShape, context: &Context) -> Result<[[f64; 4]; 4]> {
    let [low, high] = mesh.bounds_with(context)?.unwrap_or_default();
    // Halving first keeps the sum from overflowing.
    let centre = [0, 1, 2].map(|axis| low[axis] / 2.0 + high[axis] / 2.0);
    let size = match shape {
        UnitShape::Cube => sub(high, low).into_iter().fold(0.0, f64::max),
        UnitShape::Sphere => {
            let squares = mesh.map_position_blocks(context, |block| greatest_squared_distance(block, centre))?;
            squares.into_iter().fold(0.0, f64::max).sqrt()
        }
    };
    let scale = if size == 0.0 { 1.0 } else { 1.0 / size };
    let [x, y, z] = centre.map(|coordinate| -coordinate * scale);
    Ok([[scale, 0.0, 0.0, x], [0.0, scale, 0.0, y], [0.0, 0.0, scale, z], [0.0, 0.0, 0.0, 1.0]])
}

fn greatest_squared_distance(positions: Positions, centre: Vector) -> f64 {
    let mut greatest = 0f64;
    for position in (0..positions.len()).filter_map(|index| positions.get(index)) {
        if position.iter().all(|coordinate| coordinate.is_finite()) {
            let offset = sub(position, centre);
            greatest = greatest.max(dot(offset, offset));
        }
    }
    greatest
}
