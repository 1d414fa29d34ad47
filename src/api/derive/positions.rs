//! Gives a mesh other positions.

use crate::api::options::Options;
use crate::diagnostics::error::Result;
use crate::mesh::far::origin_for_f32;
use crate::mesh::{Bounds, Mesh, Positions};
use crate::ops::derive::normalize::{UnitShape, fitting_matrix};
use crate::ops::derive::positions::with_positions;

impl Mesh {
    /// The same mesh with other positions, which count from the same [origin](Self::origin).
    ///
    /// The normals of faces are computed again, and hard edges stay hard. A point cloud loses its normals. It fails with
    /// [`Invalid`](crate::ErrorKind::Invalid) unless there are as many positions as before.
    pub fn with_positions(&self, positions: Positions) -> Result<Mesh> {
        Options::new().replace_positions(self, positions)
    }

    /// The same mesh with the centre of its bounds at 0, scaled to just fit a unit cube or sphere. It has no
    /// [origin](Self::origin) and no [coordinate system](Self::crs). Normals and Gaussian splats follow, as in
    /// [`transformed`](Self::transformed).
    ///
    /// It fails with [`Invalid`](crate::ErrorKind::Invalid) if the mesh is so large or small that its scale overflows.
    ///
    /// ```
    /// let cube = objrush::load("samples/cube.obj")?.normalized(objrush::UnitShape::Cube)?;
    /// assert_eq!(cube.bounds(), Some([[-0.5; 3], [0.5; 3]]));
    /// # Ok::<(), objrush::Error>(())
    /// ```
    pub fn normalized(&self, into: UnitShape) -> Result<Mesh> {
        Options::new().normalize(self, into)
    }

    /// The point that [`render_buffers`](Self::render_buffers) subtracts from the positions so that they keep their
    /// digits in f32. It is `None` if the mesh lies near 0, or already has an [origin](Self::origin).
    pub fn automatic_origin(&self) -> Option<[f64; 3]> {
        if self.origin().is_some() { None } else { origin_for_f32(self) }
    }
}

impl Options {
    /// [`Mesh::bounds`], with these threads. It fails only if it is cancelled.
    pub fn bounds(&self, mesh: &Mesh) -> Result<Option<Bounds>> {
        mesh.bounds_with(&self.context)
    }

    /// [`Mesh::with_positions`], with these threads, progress and cancel flag.
    pub fn replace_positions(&self, mesh: &Mesh, positions: Positions) -> Result<Mesh> {
        with_positions(mesh, positions, &self.context)
    }

    /// [`Mesh::normalized`], with these threads, progress, cancel flag and [`memory`](Self::memory).
    pub fn normalize(&self, mesh: &Mesh, into: UnitShape) -> Result<Mesh> {
        let matrix = fitting_matrix(mesh, into, &self.context)?;
        let mut local = mesh.clone();
        local.encoding.origin = None;
        Ok(Mesh { metadata: mesh.metadata.moved(), ..self.transform(&local, matrix)? })
    }
}
