//! Selects a part of a mesh by a mask.

use crate::api::options::Options;
use crate::diagnostics::error::Result;
use crate::mesh::Mesh;
use crate::ops::derive::select::{select_faces, select_positions};

impl Mesh {
    /// The faces for which `mask` is true, in order, with the vertices that they use. Lines and points are left out.
    /// Materials, labels, properties, the origin and the coordinate system stay.
    ///
    /// ```
    /// let side = objrush::load("samples/cube.obj")?.select_faces(&[true, false, false, false, false, false])?;
    /// assert_eq!((side.faces().len(), side.positions().len()), (1, 4));
    /// # Ok::<(), objrush::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::ErrorKind::Invalid) unless the mask has one entry for each face, and
    /// [`Corrupt`](crate::ErrorKind::Corrupt) if the mesh is from a damaged dump.
    pub fn select_faces(&self, mask: &[bool]) -> Result<Mesh> {
        Options::new().select_faces(self, mask)
    }

    /// The positions for which `mask` is true, in order, with their colours, normals and properties. A face, line or
    /// point stays if all its corners do.
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::ErrorKind::Invalid) unless the mask has one entry for each position, and
    /// [`Corrupt`](crate::ErrorKind::Corrupt) if the mesh is from a damaged dump.
    pub fn select_points(&self, mask: &[bool]) -> Result<Mesh> {
        Options::new().select_points(self, mask)
    }
}

impl Options {
    /// [`Mesh::select_faces`], with these threads, progress, cancel flag and [`memory`](Self::memory).
    ///
    /// # Errors
    ///
    /// As for [`Mesh::select_faces`], and [`Cancelled`](crate::ErrorKind::Cancelled).
    pub fn select_faces(&self, mesh: &Mesh, mask: &[bool]) -> Result<Mesh> {
        self.verify(mesh)?;
        select_faces(mesh, mask, &self.context_for_steps(&self.context)?)
    }

    /// [`Mesh::select_points`], with these threads, progress, cancel flag and [`memory`](Self::memory).
    ///
    /// # Errors
    ///
    /// As for [`Mesh::select_points`], and [`Cancelled`](crate::ErrorKind::Cancelled).
    pub fn select_points(&self, mesh: &Mesh, mask: &[bool]) -> Result<Mesh> {
        self.verify(mesh)?;
        select_positions(mesh, mask, &self.context_for_steps(&self.context)?)
    }
}
