//! Keeps the solid faces of an X-Plane object out of blending.
//!
//! One picture holds an object's walls and its glass. X-Plane writes depth as it blends, but viewers do not, so a blended
//! wall shows what is behind it.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{Surface, TextureCache};
use crate::assets::pixels::Pixels;
use crate::diagnostics::error::Result;
use crate::diagnostics::warning::Warnings;
use crate::exec::Context;
use crate::mesh::material::ALPHA_CUTOFF;
use crate::mesh::schema::{ArrayId, Shape};
use crate::mesh::{Label, Material, Mesh};

/// Cells along each side of a picture.
const CELLS: usize = 256;
/// The alphas that a cutoff would visibly change.
const PARTIAL: Range<u8> = 8..248;

/// Where a picture is partly transparent: for each corner of a cell, how many such cells lie below and left of it.
struct TranslucencyTable(Vec<[u32; CELLS + 1]>);

impl TranslucencyTable {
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
        (sums[CELLS][CELLS] > 0).then_some(Self(sums))
    }

    /// Whether there is any within the bounds of these texture coordinates.
    fn touches<'a>(&self, texcoords: impl Iterator<Item = &'a [f32; 2]> + Clone) -> bool {
        let [across, up] = [0, 1].map(|axis| {
            let values = texcoords.clone().map(|own| own[axis]);
            let least = values.clone().fold(f32::INFINITY, f32::min);
            let greatest = values.fold(f32::NEG_INFINITY, f32::max);
            let [start, end] = [least, greatest].map(|own| (own - least.floor()) * CELLS as f32);
            let first = (start as usize).min(CELLS - 1);
            // A face that passes the picture's edge is taken to see all of it.
            if end <= CELLS as f32 { first..(end.ceil() as usize).max(first + 1) } else { 0..CELLS }
        });
        let between = |row: usize| self.0[row][across.end] - self.0[row][across.start];
        between(up.end) > between(up.start)
    }
}

impl Mesh {
    /// The mesh with a second, unblended material for the faces that see no glass in their X-Plane texture.
    pub(crate) fn with_solid_faces_apart(&self, context: &Context) -> Result<Mesh> {
        // The writer gives the warnings about these pictures.
        let warnings = &mut Warnings::default();
        let mut cache = TextureCache::new(&self.assets);
        let mut picture_of = |material: &Material| {
            let is_blended = material.is_x_plane() && material.alpha_cutoff().is_none();
            let picture = is_blended.then(|| Surface::of(material, &mut cache, warnings))?.base?.picture;
            cache.sources(picture).any(|image| image.header.has_alpha).then_some(picture)
        };
        let pictures: BTreeMap<usize, usize> =
            self.materials().iter().enumerate().filter_map(|(index, own)| Some((index, picture_of(own)?))).collect();
        let mut glass = BTreeMap::new();
        let keep = |picture: usize, found: Option<TranslucencyTable>| {
            glass.extend(found.map(|found| (picture, found)));
            Ok(())
        };
        cache.decode(context, pictures.values().copied(), warnings, |_, own| Ok(TranslucencyTable::of(&own)), keep)?;
        let mut mesh = self.clone();
        if glass.is_empty() {
            return Ok(mesh);
        }
        let mut materials = self.materials().to_vec();
        let mut twins = BTreeMap::new();
        let choose = |material: Option<usize>, corners: Range<usize>| {
            let index = material?;
            let indices = self.faces().texcoord_indices().get(corners).unwrap_or_default();
            let texcoords = indices.iter().filter_map(|&own| self.texcoords().get(own as usize));
            if pictures.get(&index).and_then(|picture| glass.get(picture)).is_none_or(|own| own.touches(texcoords)) {
                return material;
            }
            Some(*twins.entry(index).or_insert_with(|| {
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
