//! Geometry under the caller's choice of threads, progress and cancelling.

use super::options::Options;
use crate::diagnostics::error::Result;
use crate::geometry::{Layout, Packed, RenderBuffers, Shading};
use crate::mesh::Mesh;
use crate::mesh::schema::Shape;
use crate::pipeline::Workspace;

impl Options {
    /// [`Mesh::verify`], with these threads and this cancel flag.
    pub fn verify(&self, mesh: &Mesh) -> Result<()> {
        mesh.verify_with(&self.control)
    }

    /// [`Mesh::triangulated`], with these threads, progress and cancel flag.
    pub fn triangulate(&self, mesh: &Mesh) -> Result<Mesh> {
        mesh.subdivided(Shape::Face, &self.workspace_in_memory()?)
    }

    /// [`Mesh::with_normals`], with these threads, progress and cancel flag.
    pub fn compute_normals(&self, mesh: &Mesh, shading: Shading) -> Result<Mesh> {
        mesh.with_normals_in(shading, &self.workspace_in_memory()?)
    }

    /// [`Mesh::render_buffers`], with these threads, progress and cancel flag.
    pub fn render_buffers(&self, mesh: &Mesh) -> Result<RenderBuffers> {
        RenderBuffers::new(mesh, &self.workspace_in_memory()?)
    }

    /// [`Mesh::pack`], with these threads, progress and cancel flag, which writing the result obeys too.
    pub fn pack(&self, mesh: &Mesh, layout: &Layout) -> Result<Packed> {
        Packed::new(mesh, layout, self.workspace_in_memory()?)
    }

    fn workspace_in_memory(&self) -> Result<Workspace> {
        self.control.check_cancelled().map(|()| Workspace::new(&self.control, None))
    }
}
