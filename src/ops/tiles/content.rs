//! Makes the file of one tile.

use super::Tiler;
use crate::assets::pixels::Pixels;
use crate::diagnostics::error::Result;
use crate::mesh::{Label, Mesh, MeshBuilder, NO_INDEX};
use crate::ops::atlas::GeneratedImages;
use crate::ops::patches::{NO_TEXTURE, PatchTriangle, PatchVertex, SurfacePatch, WHITE};
use crate::ops::vector::{Vector, narrow, sub};

/// A tile's origin is a multiple of this. Within it f32 is exact to a twentieth of a millimetre, and neighbouring tiles
/// mostly share their origin, so that the vertices that they share have the same bits.
const ORIGIN_STEP: f64 = 1024.0;
const ORIGIN_SAMPLES: usize = 64;

/// An image of a tile.
pub(super) struct TileImage {
    pub pixels: Pixels,
    pub clamps: bool,
}

fn to_y_up<T: std::ops::Neg<Output = T>>([x, y, z]: [T; 3]) -> [T; 3] {
    [x, z, -y]
}

impl Tiler<'_> {
    /// The file of a patch whose triangles index `images`.
    pub(super) fn encode(&self, patch: &SurfacePatch, images: Vec<TileImage>) -> Result<Vec<u8>> {
        let mut generated = GeneratedImages::new(&self.context);
        let mut builder = self.geometry(patch);
        let material_name =
            |texture: u32| if texture == NO_TEXTURE { "plain".to_owned() } else { format!("atlas_{texture}") };
        for (texture, TileImage { pixels, clamps }) in (0..).zip(images) {
            let (file, kind) = self.settings.encoding.encode(pixels)?;
            let path = generated.add("atlas", kind, &file)?;
            let material = self.paints.finish.renamed(material_name(texture).as_bytes());
            builder = builder.material(if clamps {
                material.with_clamped_map("map_Kd", &path)
            } else {
                material.with_map("map_Kd", path)
            });
        }
        let mut triangles = patch.triangles.clone();
        triangles.sort_by_key(|triangle| triangle.texture);
        let mut first = 0;
        for run in triangles.chunk_by(|a, b| a.texture == b.texture) {
            if run[0].texture == NO_TEXTURE {
                builder = builder.material(self.paints.finish.renamed(material_name(NO_TEXTURE).as_bytes()));
            }
            builder = builder.label_faces(Label::Material, first, material_name(run[0].texture));
            first += run.len();
        }
        let mut mesh: Mesh = with_attributes(builder, &patch.vertices, &triangles).build_with(&self.context)?;
        mesh.set_resolver(generated.into_resolver());
        self.writer.encode(&mesh)
    }

    fn geometry(&self, patch: &SurfacePatch) -> MeshBuilder {
        // The median keeps a stray vertex from costing all others their precision.
        let origin = [0, 1, 2].map(|axis| {
            let sample = patch.vertices.iter().step_by(patch.vertices.len() / ORIGIN_SAMPLES + 1);
            let mut sample: Vec<f64> = sample.map(|vertex| vertex.position[axis]).collect();
            sample.sort_by(f64::total_cmp);
            sample.get(sample.len() / 2).map_or(0.0, |median| (median / ORIGIN_STEP).round() * ORIGIN_STEP + 0.0)
        });
        // Rounding before the origin is subtracted gives a shared vertex the same place in every tile.
        let on_grid = |position: Vector| {
            self.settings.grid.map_or(position, |step| position.map(|own| (own / step).round() * step))
        };
        let positions = patch.vertices.iter().map(|vertex| to_y_up(narrow(sub(on_grid(vertex.position), origin))));
        let builder = MeshBuilder::new(positions.collect());
        if origin == [0.0; 3] { builder } else { builder.origin(to_y_up(origin).map(|own| own + 0.0)) }
    }
}

fn with_attributes(mut builder: MeshBuilder, vertices: &[PatchVertex], triangles: &[PatchTriangle]) -> MeshBuilder {
    let indices: Vec<u32> = triangles.iter().flat_map(|triangle| triangle.corners).collect();
    if triangles.iter().any(|triangle| triangle.texture != NO_TEXTURE) {
        let mapped =
            triangles.iter().flat_map(|own| if own.texture == NO_TEXTURE { [NO_INDEX; 3] } else { own.corners });
        builder = builder.texcoords(vertices.iter().map(|vertex| vertex.texcoord).collect(), mapped.collect());
    }
    if vertices.iter().any(|vertex| vertex.normal != [0.0; 3]) {
        let own =
            indices.iter().map(|&index| if vertices[index as usize].normal == [0.0; 3] { NO_INDEX } else { index });
        builder = builder.normals(vertices.iter().map(|vertex| to_y_up(vertex.normal)).collect(), own.collect());
    }
    let channel = |vertex: &PatchVertex, channel: usize| f32::from(vertex.color[channel]) / 255.0;
    if vertices.iter().any(|vertex| vertex.color != WHITE) {
        builder =
            builder.colors(vertices.iter().map(|own| [channel(own, 0), channel(own, 1), channel(own, 2)]).collect());
    }
    if vertices.iter().any(|vertex| vertex.color[3] < 255) {
        builder = builder.alphas(vertices.iter().map(|vertex| channel(vertex, 3)).collect());
    }
    builder.faces(indices, Vec::new())
}
