//! An affine map, and what it does to directions.

use crate::diagnostics::error::{Error, Result};
use crate::ops::vector::{Vector, add, cross, dot, unit};

/// A 3 × 3 matrix, stored as rows. It multiplies column vectors.
pub(super) type Matrix3 = [Vector; 3];

pub(super) const IDENTITY: Matrix3 = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];

/// How far from orthogonal a rotation may be. One that was printed with four decimals must pass.
const ROUNDING: f64 = 3e-4;

/// Multiplies a vector by a matrix. Zero entries are skipped, so that a coordinate that is not finite does not turn the
/// others into NaN.
#[inline]
pub(super) fn times(matrix: &Matrix3, vector: Vector) -> Vector {
    let term = |entry: f64, coordinate: f64| if entry == 0.0 { 0.0 } else { entry * coordinate };
    matrix.map(|row| term(row[0], vector[0]) + term(row[1], vector[1]) + term(row[2], vector[2]))
}

pub(super) fn determinant([a, b, c]: Matrix3) -> f64 {
    dot(a, cross(b, c))
}

#[derive(Clone, Copy)]
pub(super) struct Affine {
    pub linear: Matrix3,
    pub translation: Vector,
}

impl Affine {
    pub fn new([x, y, z, last]: [[f64; 4]; 4]) -> Result<Self> {
        if ![x, y, z, last].as_flattened().iter().all(|entry| entry.is_finite()) {
            return Err(Error::invalid("the matrix has an entry that is not finite"));
        }
        // The tolerance allows for the rounding that inverting a matrix leaves in its last row.
        if last.iter().zip([0.0, 0.0, 0.0, 1.0]).any(|(entry, wanted)| (entry - wanted).abs() > 1e-9) {
            let error = Error::invalid(format!("the matrix is not affine: its last row is {last:?}, not [0, 0, 0, 1]"));
            return Err(error
                .with_help("the translation goes in the last column; if it is in the last row, transpose the matrix"));
        }
        let rows = [x, y, z];
        let affine = Self { linear: rows.map(|[a, b, c, _]| [a, b, c]), translation: rows.map(|row| row[3]) };
        let directions = affine.normalised().1.map(|row| unit(row).unwrap_or_default());
        if determinant(directions).abs() < 1e-14 {
            return Err(Error::invalid("the matrix has no inverse: it would flatten the mesh"));
        }
        Ok(affine)
    }

    pub fn moved(&self, point: Vector) -> Vector {
        add(times(&self.linear, point), self.translation)
    }

    /// Returns the largest entry, and the linear part divided by it. Products of the divided entries cannot overflow.
    fn normalised(&self) -> (f64, Matrix3) {
        let largest = self.linear.as_flattened().iter().fold(0.0, |largest, entry| entry.abs().max(largest));
        (largest, self.linear.map(|row| row.map(|entry| entry / largest)))
    }

    pub fn mirrors(&self) -> bool {
        determinant(self.normalised().1) < 0.0
    }

    /// A positive multiple of the inverse transpose, which keeps normals at right angles to their surface.
    pub fn for_normals(&self) -> Matrix3 {
        let [a, b, c] = self.normalised().1;
        let sign = if self.mirrors() { -1.0 } else { 1.0 };
        [cross(b, c), cross(c, a), cross(a, b)].map(|row| row.map(|entry| entry * sign))
    }

    /// Splits the linear part into a scale factor and an orthogonal matrix. Returns `None` if it shears or scales
    /// unevenly.
    pub fn as_similarity(&self) -> Option<(f64, Matrix3)> {
        let (largest, matrix) = self.normalised();
        let length = determinant(matrix).abs().cbrt();
        let turn = matrix.map(|row| row.map(|entry| entry / length));
        let fits = |row: usize, other: usize| (dot(turn[row], turn[other]) - IDENTITY[row][other]).abs() < ROUNDING;
        let is_orthogonal = (0..3).all(|row| (0..3).all(|other| fits(row, other)));
        if is_orthogonal { Some((largest * length, turn)) } else { None }
    }
}
