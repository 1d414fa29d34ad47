//! Keeps the opaque faces of an X-Plane object out of alpha blending.
//!
//! One texture holds both an object's walls and its windows. X-Plane writes depth while it blends, but other viewers do
//! not, so a blended wall would show what is behind it.

use std::collections::HashMap;
use std::ops::Range;

use super::{Surface, TextureCache};
use crate::assets::pixels::Pixels;
use crate::diagnostics::error::Result;
use crate::diagnostics::warning::Warnings;
use crate::exec::Context;
use crate::mesh::material::ALPHA_CUTOFF;
use crate::mesh::schema::{ArrayId, Shape};
use crate::mesh::{Label, Material, Mesh};

/// A texture is divided into a grid with this many cells along each side.
const CELLS: usize = 256;
/// The alphas that a cutoff would visibly change.
const PARTIAL: Range<u8> = 8..248;

/// A summed-area table of the grid cells that have translucent pixels. The entry for a grid corner counts such cells
/// below it and to its left.
struct TranslucencyTable(Vec<[u32; CELLS + 1]>);

impl TranslucencyTable {
    /// Returns `None` if no pixel is translucent.
    fn of(pixels: &Pixels) -> Option<Self> {
        let cells = |pixel: usize, side: usize| pixel * CELLS / side..((pixel + 1) * CELLS).div_ceil(side);
        let mut sums = vec![[0; CELLS + 1]; CELLS + 1];
        for (index, _) in pixels.alphas().enumerate().filter(|&(_, alpha)| PARTIAL.contains(&alpha)) {
            for row in cells(pixels.height - 1 - index / pixels.width, pixels.height) {
                sums[row + 1][1..][cells(index % pixels.width, pixels.width)].fill(1);
            }
        }
        let mut below = [0; CELLS + 1];
        for row in &mut sums {
            let mut left = 0;
            for (cell, below) in row.iter_mut().zip(&mut below) {
                left += *cell;
                *below += left;
                *cell = *below;
            }
        }
        if sums[CELLS][CELLS] > 0 { Some(Self(sums)) } else { None }
    }

    /// Whether the bounding box of these texture coordinates overlaps a translucent cell.
    fn touches<'a>(&self, texcoords: impl Iterator<Item = &'a [f32; 2]> + Clone) -> bool {
        let [across, up] = [0, 1].map(|axis| {
            let values = texcoords.clone().map(|own| own[axis]);
            let least = values.clone().fold(f32::INFINITY, f32::min);
            let greatest = values.fold(f32::NEG_INFINITY, f32::max);
            let [start, end] = [least, greatest].map(|own| (own - least.floor()) * CELLS as f32);
            let first = (start as usize).min(CELLS - 1);
            // A face that crosses the edge of the texture is taken to cover all of it along that axis.
            if end <= CELLS as f32 { first..(end.ceil() as usize).max(first + 1) } else { 0..CELLS }
        });
        let between = |row: usize| self.0[row][across.end] - self.0[row][across.start];
        between(up.end) > between(up.start)
    }
}

impl Mesh {
    /// The same mesh with a second, unblended material for the faces that use no translucent part of their X-Plane
    /// texture.
    pub(crate) fn with_solid_faces_apart(&self, context: &Context) -> Result<Mesh> {
        // These warnings are discarded, because the writer decodes the same pictures and reports them.
        let warnings = &mut Warnings::default();
        let mut cache = TextureCache::new(self.resolver());
        let mut picture_of = |material: &Material| {
            if !material.is_x_plane() || material.alpha_cutoff().is_some() {
                return None;
            }
            let picture = Surface::of(material, &mut cache, warnings).base?.picture;
            let has_alpha = cache.sources(picture).any(|image| image.header.has_alpha);
            if has_alpha { Some(picture) } else { None }
        };
        let pictures: Vec<Option<usize>> = self.materials().iter().map(&mut picture_of).collect();
        let mut tables = HashMap::new();
        let keep = |picture: usize, table: Option<TranslucencyTable>| {
            if let Some(table) = table {
                tables.insert(picture, table);
            }
            Ok(())
        };
        cache.decode(
            context,
            pictures.iter().flatten().copied(),
            warnings,
            |_, pixels| Ok(TranslucencyTable::of(&pixels)),
            keep,
        )?;
        let mut mesh = self.clone();
        if tables.is_empty() {
            return Ok(mesh);
        }
        let mut materials = self.materials().to_vec();
        let mut solid_copies = vec![None; materials.len()];
        let choose = |material: Option<usize>, corners: Range<usize>| {
            let index = material?;
            let indices = self.faces().texcoord_indices().get(corners).unwrap_or_default();
            let texcoords = indices.iter().filter_map(|&own| self.texcoords().get(own as usize));
            if pictures[index].and_then(|picture| tables.get(&picture)).is_none_or(|table| table.touches(texcoords)) {
                return material;
            }
            Some(*solid_copies[index].get_or_insert_with(|| {
                let solid = materials[index].renamed(&[materials[index].name(), b"_solid"].concat());
                materials.push(solid.with(ALPHA_CUTOFF, b"0.5".to_vec()));
                materials.len() - 1
            }))
        };
        mesh.arrays[ArrayId::Runs(Shape::Face, Label::Material)] = self.material_runs(context, choose)?;
        mesh.set_materials(materials)?;
        Ok(mesh)
    }
}
