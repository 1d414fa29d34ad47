//! How a mesh should look, for programs that hand it to another library.

use crate::api::options::Options;
use crate::diagnostics::error::Result;
use crate::diagnostics::warning::Warnings;
use crate::mesh::Mesh;
use crate::ops::appearance::FaceColors;

impl Mesh {
    /// The sRGB colour and the opacity of each face, from the face properties `red`, `green`, `blue` and `alpha`.
    ///
    /// It is `None` if there are no such properties, or if all faces have one colour and the vertices have their own.
    pub fn face_colors(&self) -> Option<Vec<[u8; 4]>> {
        let colors = FaceColors::of(self)?;
        Some((0..self.faces().len()).map(|face| colors.at(face)).collect())
    }
}

impl Options {
    /// The same faces, with everything spelt out that the file only implies, as the writers and the preview see it.
    ///
    /// Texture coordinates and normals that go with the positions get indices, the
    /// [implied material](Mesh::implied_material) is assigned to its faces, and each UDIM tile gets a material of its
    /// own. It fails if the mesh comes from a damaged dump.
    pub fn resolve_implicit(&self, mesh: &Mesh) -> Result<Mesh> {
        let mut warnings = Warnings::default();
        let mut resolved = mesh.with_implicit_resolved(&self.context, &mut warnings)?;
        resolved.warnings.extend(warnings.into_vec());
        Ok(resolved)
    }
}
