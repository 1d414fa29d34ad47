//! Gives a whole simplified mesh a new atlas, baked from the mesh that it was made of.

use super::bake::PageBaker;
use super::generated::GeneratedImages;
use super::paints::{Paints, has_other_maps, used_surfaces};
use super::repacking::move_into_image;
use super::store::StoredTexture;
use super::unwrap::{AtlasPage, mapped_to_pages, unwrapped};
use crate::assets::Resolver;
use crate::assets::images::ImageEncoding;
use crate::diagnostics::error::Result;
use crate::diagnostics::warning::Warnings;
use crate::exec::Context;
use crate::exec::storage::bytes::Bytes;
use crate::mesh::origin::is_finite;
use crate::mesh::schema::{ArrayId, List, Shape};
use crate::mesh::{Label, Mesh};
use crate::ops::appearance::TextureCache;
use crate::ops::disjoint_sets::DisjointSets;
use crate::ops::labels::LabelChanges;
use crate::ops::patches::{NO_TEXTURE, PatchTriangle, PatchVertex, SpatialPartition, SurfacePatch, WHITE};

/// The original surface is kept in pieces of about this many triangles.
const PIECE_TRIANGLES: usize = 30_000;
/// Every device can show a page of this side, and baking one takes about 140 MB.
const LONGEST_SIDE: usize = 2048;
const BAKING_BYTES_PER_TEXEL: usize = 36;
/// What unwrapping takes for each triangle of the simplified mesh.
const BYTES_PER_TRIANGLE: usize = 250;
/// An atlas with fewer charts than this was laid out by a person, and is worth keeping.
const MANY_CHARTS: usize = 100;
/// A chart's outline needs about this many triangles to keep its shape.
const TRIANGLES_PER_CHART: usize = 20;
/// Charts of fewer texels than this are mostly border.
const SMALL_CHART_TEXELS: f64 = 64.0 * 64.0;

/// How a mesh uses its textures, if a baked atlas could stand in for them: they hold only colours, and none repeats.
pub(crate) struct TextureUse {
    charts: usize,
    sizes: Vec<[usize; 2]>,
}

impl TextureUse {
    /// `mesh` must be [resolved](Mesh::with_implicit_resolved).
    pub fn of(mesh: &Mesh, context: &Context) -> Result<Option<Self>> {
        let faces = mesh.faces();
        if faces.texcoord_indices().is_empty() || !mesh.lines().is_empty() || !mesh.points().is_empty() {
            return Ok(None);
        }
        let mut cache = TextureCache::new(mesh.resolver());
        let surfaces = used_surfaces(mesh, &mut cache, &mut Warnings::default());
        if cache.count() == 0 || surfaces.iter().flatten().any(has_other_maps) {
            return Ok(None);
        }
        let mut zeros = context.for_arrays_of(mesh.array_bytes()).zeroed::<u32>(mesh.texcoords().len())?;
        let mut sets = DisjointSets::new(&mut zeros);
        let mut charts = mesh.texcoords().len();
        let mut all_corners = faces.corners();
        let mut texcoords = Vec::new();
        for run in faces.runs(Label::Material) {
            let texture = run.name.and_then(|material| surfaces[material].as_ref()?.base);
            for (face, corners) in run.elements.zip(&mut all_corners) {
                if face % (1 << 20) == 0 {
                    context.check_cancelled()?;
                    mesh.release_pages();
                }
                let indices = &faces.texcoord_indices()[corners];
                if indices.iter().any(|&index| index as usize >= mesh.texcoords().len()) {
                    continue;
                }
                charts -= indices[1..].iter().filter(|&&index| sets.join(indices[0], index)).count();
                let Some(texture) = texture else { continue };
                texcoords.clear();
                texcoords.extend(indices.iter().map(|&index| texture.place(mesh.texcoords()[index as usize])));
                if !move_into_image(&mut texcoords) {
                    return Ok(None);
                }
            }
        }
        let sizes = (0..cache.count()).filter_map(|picture| Some(cache.sources(picture).next()?.header.size));
        Ok(Some(Self { charts, sizes: sizes.collect() }))
    }

    /// The most triangles that a mesh may have to get a new atlas within the memory budget.
    pub fn most_triangles(context: &Context) -> usize {
        context.budget.bytes() / BYTES_PER_TRIANGLE
    }

    /// By how much the textures shrink, in each direction, if no side may be longer than `longest_side`.
    pub fn shrinking(&self, longest_side: usize) -> f64 {
        let shrunk = |&[width, height]: &[usize; 2]| {
            (width * height) as f64 * (longest_side as f64 / width.max(height) as f64).min(1.0).powi(2)
        };
        (self.texels() / self.sizes.iter().map(shrunk).sum::<f64>()).sqrt()
    }

    /// Whether a program laid the atlas out, as for a scan.
    pub fn has_many_charts(&self) -> bool {
        self.charts >= MANY_CHARTS
    }

    fn texels(&self) -> f64 {
        self.sizes.iter().map(|[width, height]| (width * height) as f64).sum()
    }

    /// Whether the seams of the charts would take most of this many triangles, or the charts would bleed into each other
    /// in textures of `longest_side`.
    pub fn suffers_at(&self, triangles: usize, longest_side: usize) -> bool {
        let shrinking = self.shrinking(longest_side);
        let would_bleed =
            shrinking >= 2.0 && self.texels() / shrinking.powi(2) < SMALL_CHART_TEXELS * self.charts as f64;
        self.has_many_charts() && (would_bleed || triangles < TRIANGLES_PER_CHART * self.charts)
    }
}

/// The mesh without what a baked atlas replaces, so that none of that holds simplifying up.
pub(crate) fn without_textures(mesh: &Mesh) -> Result<Mesh> {
    let mut bare = mesh.clone();
    let of_faces = [ArrayId::Indices(Shape::Face, List::Texcoord), ArrayId::Runs(Shape::Face, Label::Material)];
    for id in
        [ArrayId::Texcoords, ArrayId::TexcoordDepths, ArrayId::Colors, ArrayId::Alphas].into_iter().chain(of_faces)
    {
        bare.arrays[id] = Bytes::default();
    }
    bare.set_materials(Vec::new())?;
    Ok(bare)
}

/// A textured mesh, ready to be sampled region by region.
pub(crate) struct OriginalSurface {
    paints: Paints,
    partition: SpatialPartition,
    resolver: Resolver,
}

/// A mesh with new texture coordinates and a material for each page, whose images are not encoded yet.
pub(crate) struct BakedSurface {
    mesh: Mesh,
    pages: Vec<StoredTexture>,
}

impl OriginalSurface {
    /// `mesh` must be [resolved](Mesh::with_implicit_resolved).
    pub fn new(mesh: &Mesh, context: &Context, warnings: &mut Warnings) -> Result<Self> {
        let paints = Paints::of(mesh, usize::MAX, context, warnings)?;
        // Simplifying reports the triangles that are dropped.
        let partition = SpatialPartition::new(mesh, &paints, PIECE_TRIANGLES, context, &mut Warnings::default())?;
        Ok(Self { paints, partition, resolver: mesh.resolver().clone() })
    }

    /// The number of texels on its triangles. It is at least 1.
    pub fn texels(&self) -> f64 {
        self.partition.textured_area[1].max(1.0)
    }

    /// Bakes about `texels` onto a mesh of triangles [without textures](without_textures) that lies within `error` of
    /// this surface.
    pub fn bake(
        &self,
        simplified: &Mesh,
        error: f64,
        texels: f64,
        longest_side: usize,
        context: &Context,
    ) -> Result<BakedSurface> {
        let surface = welded_surface(simplified);
        let texel = (surface.area() / texels).sqrt().max(f64::MIN_POSITIVE.sqrt());
        let fitting_side = (context.budget.bytes() / 2 / BAKING_BYTES_PER_TEXEL).isqrt();
        let side = longest_side.min(LONGEST_SIDE).min(fitting_side);
        let pages = unwrapped(&surface, texel, side, context)?;
        let bake = |page: &AtlasPage| {
            let mut baker = PageBaker::new(page, &surface, error)?;
            let mut reader = self.paints.store.reader();
            for (leaf, _) in self.partition.leaves_near(&baker.region(), 0.0) {
                context.check_cancelled()?;
                baker.add(&self.partition.patch(leaf)?, &self.paints.textures, &mut reader)?;
            }
            self.paints.store.add(&baker.finish()?, true, None)
        };
        let stored = context.for_tasks_of(2 * BAKING_BYTES_PER_TEXEL * side * side).map_with_progress(&pages, bake)?;

        let mapped = mapped_to_pages(&surface, &pages);
        let mut mesh = simplified.clone();
        let mut materials = LabelChanges::default();
        for (face, triangle) in mapped.triangles.iter().enumerate() {
            materials.name_from(face, Some(triangle.texture as usize));
        }
        let indices: Vec<u32> = mapped.triangles.iter().flat_map(|triangle| triangle.corners).collect();
        mesh.arrays[ArrayId::Texcoords] =
            Bytes::new(mapped.vertices.iter().map(|own| own.texcoord).collect::<Vec<_>>());
        mesh.arrays[ArrayId::Indices(Shape::Face, List::Texcoord)] = Bytes::new(indices);
        mesh.arrays[ArrayId::Runs(Shape::Face, Label::Material)] = materials.into_bytes();
        Ok(BakedSurface { mesh, pages: stored })
    }

    /// The baked mesh with its images, and the bytes of those.
    pub fn textured(&self, baked: &BakedSurface, encoding: ImageEncoding, context: &Context) -> Result<(Mesh, usize)> {
        let mut images = GeneratedImages::new(context);
        let mut materials = Vec::new();
        let mut bytes = 0;
        let encode = |page: &StoredTexture| encoding.encode(self.paints.store.pixels(page)?);
        context.map_in_order_with_progress(&baked.pages, encode, |(file, kind)| {
            bytes += file.len();
            let material = self.paints.finish.renamed(format!("atlas_{}", materials.len()).as_bytes());
            materials.push(material.with_clamped_map("map_Kd", &images.add("atlas", kind, &file)?));
            Ok(())
        })?;
        let mut resolver = Resolver::default();
        let materials = resolver.adopt(&images.into_resolver(), &materials);
        // The original's files stay known, so that no output replaces them.
        resolver.adopt(&self.resolver, &[]);
        let mut mesh = baked.mesh.clone();
        mesh.set_resolver(resolver);
        mesh.set_materials(materials)?;
        Ok((mesh, bytes))
    }
}

fn welded_surface(mesh: &Mesh) -> SurfacePatch {
    let positions = mesh.positions();
    let vertex = |index: u32| {
        // The writers drop the triangles on such a position, so any place will do.
        let position = Some(positions.at(index)).filter(|&own| is_finite(own)).unwrap_or_default();
        PatchVertex { position, normal: [0.0; 3], texcoord: [0.0; 2], color: WHITE }
    };
    let triangles = mesh.faces().position_indices().as_chunks().0.iter();
    let mut surface = SurfacePatch {
        vertices: (0..positions.len() as u32).map(vertex).collect(),
        triangles: triangles.map(|&corners| PatchTriangle { corners, texture: NO_TEXTURE }).collect(),
    };
    surface.weld(|vertex| vertex.position);
    surface
}
