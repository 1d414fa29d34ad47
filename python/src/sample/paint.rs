//! The colour that a mesh shows at a spot.

use objrush::Label;
use objrush::internals::SurfaceColors;

use super::surface::{Attribute, Spot};

type FaceColor<'a> = Box<dyn Fn(usize) -> [f32; 4] + Sync + 'a>;

pub struct Paint<'a> {
    surface: &'a SurfaceColors,
    /// Where each run of triangles ends, and its material.
    materials: Vec<(usize, Option<usize>)>,
    texcoords: Attribute<'a, 2>,
    colors: Attribute<'a, 3>,
    alphas: Attribute<'a, 1>,
    of_faces: Option<FaceColor<'a>>,
}

impl<'a> Paint<'a> {
    /// `None` if nothing gives the mesh a colour.
    pub fn new(surface: &'a SurfaceColors) -> Option<Self> {
        let mesh = surface.mesh();
        let of_faces = surface.of_faces().map(|color| Box::new(color) as FaceColor);
        let is_painted = mesh.materials().iter().any(|own| own.color("Kd").is_some() || own.map("map_Kd").is_some());
        (is_painted || of_faces.is_some() || !mesh.colors().is_empty()).then(|| Self {
            surface,
            materials: mesh.faces().runs(Label::Material).map(|run| (run.elements.end, run.name)).collect(),
            texcoords: Attribute::new(mesh, mesh.texcoords(), mesh.faces().texcoord_indices()),
            colors: Attribute::new(mesh, mesh.colors(), &[]),
            alphas: Attribute::new(mesh, mesh.alphas().as_chunks().0, &[]),
            of_faces,
        })
    }

    pub fn at(&self, spot: Spot) -> [f32; 4] {
        let (_, material) = self.materials[self.materials.partition_point(|&(end, _)| end <= spot.triangle)];
        let uv = self.texcoords.at(spot).map(|uv| uv.map(|coordinate| coordinate as f32));
        let own = self.of_faces.as_ref().map(|color| color(spot.triangle)).or_else(|| self.of_vertices(spot));
        self.surface.color(material, uv, own)
    }

    /// White is what a vertex without a colour has.
    fn of_vertices(&self, spot: Spot) -> Option<[f32; 4]> {
        let [red, green, blue] = self.colors.at(spot)?;
        let [alpha] = self.alphas.at(spot).unwrap_or([1.0]);
        Some([red, green, blue, alpha].map(|channel| channel as f32)).filter(|&color| color != [1.0; 4])
    }
}
