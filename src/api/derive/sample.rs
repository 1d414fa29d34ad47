//! Samples points from a mesh's surface.

use crate::api::options::Options;
use crate::diagnostics::error::Result;
use crate::diagnostics::warning::Warnings;
use crate::mesh::Mesh;
use crate::ops::derive::sample::sample;

impl Mesh {
    /// A cloud of `count` points that are spread evenly over the faces.
    ///
    /// - The points are in random order, so the first few cover the whole surface too.
    /// - Each has a normal, the colour that the mesh shows there, and the properties of its face and nearest corner.
    /// - The same seed gives the same points on any number of threads.
    /// - The cloud has the mesh's origin, coordinate system and up axis.
    /// - The cloud's [warnings](Self::warnings) are about textures that could not be used.
    ///
    /// It fails with [`Invalid`](crate::ErrorKind::Invalid) if the faces have no area, and with
    /// [`Memory`](crate::ErrorKind::Memory) if the cloud does not fit in memory.
    ///
    /// ```
    /// let cloud = objrush::load("samples/cube.obj")?.sample(1000, 7)?;
    /// assert_eq!((cloud.positions().len(), cloud.normals().len()), (1000, 1000));
    /// # Ok::<(), objrush::Error>(())
    /// ```
    pub fn sample(&self, count: u32, seed: u64) -> Result<Mesh> {
        Options::new().sample(self, count, seed)
    }
}

impl Options {
    /// [`Mesh::sample`], with these threads, progress, cancel flag and [`strict`](Self::strict).
    pub fn sample(&self, mesh: &Mesh, count: u32, seed: u64) -> Result<Mesh> {
        let mut warnings = Warnings::default();
        let triangles = self.triangulate(mesh)?.with_implicit_resolved(&self.context, &mut warnings)?;
        let mut cloud = sample(&triangles, count as usize, seed, &self.context, &mut warnings)?;
        if self.strict {
            warnings.deny()?;
        }
        cloud.metadata = mesh.metadata.clone();
        cloud.warnings = warnings.into_vec();
        Ok(cloud)
    }
}
