//! The colour of any spot on a mesh, by the rules of baking.

use crate::diagnostics::warning::Warnings;
use crate::ops::appearance::{FaceColors, Sampler};
use crate::{Mesh, Options, Result, Warning};

/// The mesh as triangles, with the materials and texture coordinates that its file leaves implied.
pub fn dressed_triangles(options: &Options, mesh: &Mesh) -> Result<Mesh> {
    options.triangulate(mesh)?.with_implicit_resolved(&options.context, &mut Warnings::default())
}

/// The sRGB colour and opacity of each face, if the faces have their own.
pub fn face_colors(mesh: &Mesh) -> Option<Vec<[u8; 4]>> {
    FaceColors::of(mesh).map(|colors| (0..mesh.faces().len()).map(|face| colors.at(face)).collect())
}

pub struct SurfaceColors {
    mesh: Mesh,
    sampler: Sampler,
}

impl SurfaceColors {
    /// Decodes the textures. The warnings are about them.
    pub fn new(options: &Options, mesh: &Mesh) -> Result<(Self, Vec<Warning>)> {
        let mut warnings = Warnings::default();
        let mesh = mesh.with_implicit_resolved(&options.context, &mut warnings)?;
        let sampler = Sampler::new(&mesh, &options.context, &mut warnings)?;
        Ok((Self { mesh, sampler }, warnings.into_vec()))
    }

    /// The same faces, with the materials and texture coordinates that [`Self::color`] is about.
    pub fn mesh(&self) -> &Mesh {
        &self.mesh
    }

    /// The colour of a face, if the faces have their own.
    pub fn of_faces(&self) -> Option<impl Fn(usize) -> [f32; 4] + Sync> {
        FaceColors::of(&self.mesh).map(|colors| move |face| colors.at(face).map(|byte| f32::from(byte) / 255.0))
    }

    /// Whether the face property with this name is part of [`Self::of_faces`].
    pub fn is_face_color(&self, name: &str) -> bool {
        self.of_faces().is_some() && FaceColors::NAMES.iter().any(|own| own.eq_ignore_ascii_case(name))
    }

    /// In sRGB, with opacity. `own` is the colour of the face or its vertices.
    pub fn color(&self, material: Option<usize>, uv: Option<[f32; 2]>, own: Option<[f32; 4]>) -> [f32; 4] {
        self.sampler.color(material, uv, own)
    }
}
