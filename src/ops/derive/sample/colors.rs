//! The colour that a mesh shows at a point of its surface, by the same rules as baking colours.

use super::triangles::{CornerValues, SurfacePoint};
use crate::diagnostics::error::Result;
use crate::diagnostics::warning::Warnings;
use crate::exec::Context;
use crate::mesh::{Label, Mesh};
use crate::ops::appearance::{FaceColors, Sampler};

pub struct SurfaceColors<'a> {
    sampler: Sampler,
    /// Where each run of triangles ends, and its material.
    materials: Vec<(usize, Option<usize>)>,
    texcoords: CornerValues<'a, 2>,
    colors: CornerValues<'a, 3>,
    alphas: CornerValues<'a, 1>,
    face_colors: Option<FaceColors<'a>>,
}

impl<'a> SurfaceColors<'a> {
    /// Decodes the textures. It gives `None` if nothing gives the mesh a colour.
    pub fn new(mesh: &'a Mesh, context: &Context, warnings: &mut Warnings) -> Result<Option<Self>> {
        let sampler = Sampler::new(mesh, context, warnings)?;
        let face_colors = FaceColors::of(mesh);
        let has_colored_material =
            mesh.materials().iter().any(|material| material.color("Kd").is_some() || material.map("map_Kd").is_some());
        if !has_colored_material && face_colors.is_none() && mesh.colors().is_empty() {
            return Ok(None);
        }
        Ok(Some(Self {
            sampler,
            materials: mesh.faces().runs(Label::Material).map(|run| (run.elements.end, run.name)).collect(),
            texcoords: CornerValues::new(mesh, mesh.texcoords(), mesh.faces().texcoord_indices()),
            colors: CornerValues::new(mesh, mesh.colors(), &[]),
            alphas: CornerValues::new(mesh, mesh.alphas().as_chunks().0, &[]),
            face_colors,
        }))
    }

    /// Whether the face property with this name is a channel of the faces' colours.
    pub fn uses_face_property(&self, name: &str) -> bool {
        self.face_colors.is_some() && FaceColors::NAMES.iter().any(|channel| channel.eq_ignore_ascii_case(name))
    }

    /// The sRGB colour and the opacity.
    pub fn at(&self, point: SurfacePoint) -> [f32; 4] {
        let (_, material) = self.materials[self.materials.partition_point(|&(end, _)| end <= point.triangle)];
        let uv = self.texcoords.at(point).map(|uv| uv.map(|coordinate| coordinate as f32));
        let own = match &self.face_colors {
            Some(colors) => Some(colors.at(point.triangle).map(|byte| f32::from(byte) / 255.0)),
            None => self.vertex_color(point),
        };
        self.sampler.color(material, uv, own)
    }

    /// White counts as no colour, because that is what a vertex without one has.
    fn vertex_color(&self, point: SurfacePoint) -> Option<[f32; 4]> {
        let [red, green, blue] = self.colors.at(point)?;
        let [alpha] = self.alphas.at(point).unwrap_or([1.0]);
        Some([red, green, blue, alpha].map(|channel| channel as f32)).filter(|&color| color != [1.0; 4])
    }
}
