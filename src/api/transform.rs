//! Moves a mesh by a matrix.

use super::options::Options;
use crate::diagnostics::error::Result;
use crate::mesh::Mesh;

impl Mesh {
    /// The mesh under an affine matrix, which is given by rows and has its translation in the last column.
    ///
    /// - The matrix applies to the file's own coordinates. If the mesh has an [origin](Self::origin), that takes the
    ///   translation. Otherwise f32 positions become f64 where the translation would cost them digits.
    /// - Normals stay at right angles to the surface, and keep their lengths.
    /// - Under a matrix that mirrors, the corners of each face are reversed, so that the outside stays the outside.
    /// - Gaussian splats get their new sizes, rotations and spherical harmonics.
    /// - The result has no [coordinate system](Self::crs).
    ///
    /// ```
    /// let cube = objrush::load("samples/cube.obj")?;
    /// let matrix = [[2.0, 0.0, 0.0, 5.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0], [0.0, 0.0, 0.0, 1.0]];
    /// assert_eq!(cube.transformed(matrix)?.bounds(), Some([[3.0, -1.0, -1.0], [7.0, 1.0, 1.0]]));
    /// # Ok::<(), objrush::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::ErrorKind::Invalid) if the matrix is not affine or has no inverse, or if it would shear splats
    /// or scale them unevenly.
    pub fn transformed(&self, matrix: [[f64; 4]; 4]) -> Result<Mesh> {
        Options::new().transform(self, matrix)
    }
}

impl Options {
    /// [`Mesh::transformed`], with these threads, progress, cancel flag and [`memory`](Self::memory).
    ///
    /// # Errors
    ///
    /// As for [`Mesh::transformed`], and [`Cancelled`](crate::ErrorKind::Cancelled).
    pub fn transform(&self, mesh: &Mesh, matrix: [[f64; 4]; 4]) -> Result<Mesh> {
        mesh.transformed_in(matrix, &self.context_for_steps(&self.context)?)
    }
}
