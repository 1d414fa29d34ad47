//! Makes the tiles that hold the input's own triangles and texels.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::Ordering::Relaxed;

use super::content::TileImage;
use super::{BuiltTile, LARGEST_TILE, StoredPatch, TILE_POINTS, TILE_TEXELS, TILE_TRIANGLES, Tile, Tiler};
use crate::assets::pixels::Light;
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::mesh::Bounds;
use crate::ops::atlas::repacking::{Repacking, TexelCoverage, move_into_image};
use crate::ops::patches::{NO_TEXTURE, SurfacePatch};

/// Every device can show a texture of this side.
const LONGEST_SIDE: usize = 4096;
/// Cutting a tile in two is no use if a half still needs more than this share of its texels.
const USEFUL_SHARE: f64 = 0.85;
/// A tile of no more triangles than this is too large only because of its textures.
const FEW_TRIANGLES: usize = 4000;

/// The texels that a patch needs of each of the input's textures.
struct TexelNeeds {
    /// Those of which the used parts can be cut out.
    parts: BTreeMap<u32, TexelCoverage>,
    /// Those that repeat.
    whole: BTreeSet<u32>,
}

impl Tiler<'_> {
    /// Writes a piece of the input as one tile or, if it is too large for one, as a tree of them. `others` are the
    /// bounds of the pieces around it, and `leaf` is its index in the partition if it is a whole leaf of that.
    pub(super) fn leaf(
        &self,
        mut patch: SurfacePatch,
        leaf: Option<usize>,
        name: String,
        others: &[Bounds],
    ) -> Result<BuiltTile> {
        self.context.check_cancelled()?;
        let usual = if patch.triangles.is_empty() { TILE_POINTS } else { TILE_TRIANGLES };
        if !patch.triangles.is_empty() {
            patch.weld(|vertex| *vertex);
        }
        if patch.elements() <= 2 * usual
            && let Some(file) = self.leaf_file(&patch)?
        {
            self.writer.write(&name, &file)?;
            let tile = Tile {
                name,
                bounds: patch.bounds().unwrap_or_default(),
                error: 0.0,
                has_content: true,
                children: Vec::new(),
            };
            let patch = leaf.map_or_else(|| self.store(&patch), |leaf| Ok(StoredPatch::Leaf(leaf)))?;
            return Ok(BuiltTile { tile, patch, textures: None, distance: 0.0 });
        }
        let halves = patch.halves().into_iter();
        drop(patch);
        let quarters: Vec<SurfacePatch> =
            halves.flat_map(|half| if half.elements() > 1 { half.halves() } else { vec![half] }).collect();
        let bounds: Vec<Bounds> = quarters.iter().map(|quarter| quarter.bounds().unwrap_or_default()).collect();
        let mut children = Vec::new();
        for (digit, quarter) in quarters.into_iter().enumerate() {
            let around = [others, &bounds[..digit], &bounds[digit + 1..]].concat();
            children.push(self.leaf(quarter, None, format!("{name}{digit}"), &around)?);
        }
        self.parent(children, name, others)
    }

    /// `None` if the patch should be cut.
    fn leaf_file(&self, patch: &SurfacePatch) -> Result<Option<Vec<u8>>> {
        if patch.triangles.is_empty() {
            return Ok(Some(self.encode(patch, Vec::new())?).filter(|file| file.len() <= LARGEST_TILE));
        }
        let needs = self.texel_needs(patch);
        let texels = self.texel_count(&needs);
        let cutting_saves_texels = || {
            let is_smaller =
                |half: &SurfacePatch| (self.texel_count(&self.texel_needs(half)) as f64) < USEFUL_SHARE * texels as f64;
            patch.elements() > 1 && patch.halves().iter().any(is_smaller)
        };
        if texels > 2 * TILE_TEXELS && cutting_saves_texels() {
            return Ok(None);
        }
        let pages: Vec<u32> = needs.parts.keys().copied().collect();
        let repacking =
            Repacking::new(needs.parts.into_values().collect(), LONGEST_SIDE.min(self.settings.longest_side));
        let Some(repacking) = repacking else {
            // A lone texture always fits, so there are several triangles to cut between.
            return Ok(None);
        };
        let whole: Vec<u32> = needs.whole.into_iter().collect();
        let mapped = patch.retextured(|_, triangle| {
            let mut texcoords = patch.texcoords(triangle);
            if let Ok(page) = pages.binary_search(&triangle.texture) {
                move_into_image(&mut texcoords);
                repacking.relocate(page, &mut texcoords);
                return (whole.len() as u32, texcoords);
            }
            (whole.binary_search(&triangle.texture).map_or(NO_TEXTURE, |image| image as u32), texcoords)
        });
        let mut side = LONGEST_SIDE;
        loop {
            let mut images = self.leaf_images(&whole, &pages, &repacking)?;
            let longest = images.iter().map(|image| image.pixels.width.max(image.pixels.height)).max().unwrap_or(0);
            let shrink = |image: TileImage| Ok(TileImage { pixels: image.pixels.shrunk(side, Light::Srgb)?, ..image });
            images = images.into_iter().map(shrink).collect::<Result<_>>()?;
            let file = self.encode(&mapped, images)?;
            if file.len() <= LARGEST_TILE {
                self.shrunk.fetch_add((longest > side).into(), Relaxed);
                return Ok(Some(file));
            }
            if patch.elements() > FEW_TRIANGLES || cutting_saves_texels() {
                return Ok(None);
            }
            let fitting = side.min(longest) as f64 * (LARGEST_TILE as f64 / file.len() as f64).sqrt();
            side = (0.9 * fitting) as usize;
            if side == 0 {
                return Err(Error::new(
                    ErrorKind::Limit,
                    format!("a few triangles need more than the {LARGEST_TILE} bytes of a tile"),
                ));
            }
        }
    }

    /// The textures that stay whole, and then the atlas of the others if there are any.
    fn leaf_images(&self, whole: &[u32], pages: &[u32], repacking: &Repacking) -> Result<Vec<TileImage>> {
        let texture = |index: u32| &self.paints.textures[index as usize];
        let mut images = Vec::new();
        for &index in whole {
            images.push(TileImage { pixels: self.paints.store.pixels(texture(index))?, clamps: texture(index).clamps });
        }
        if !pages.is_empty() {
            let mut reader = self.paints.store.reader();
            let pixels =
                repacking.paint(&mut |page, place, texels| reader.read(texture(pages[page]), place, texels))?;
            images.push(TileImage { pixels, clamps: true });
        }
        Ok(images)
    }

    fn texel_needs(&self, patch: &SurfacePatch) -> TexelNeeds {
        let mut needs = TexelNeeds { parts: BTreeMap::new(), whole: BTreeSet::new() };
        for triangle in patch.triangles.iter().filter(|triangle| triangle.texture != NO_TEXTURE) {
            let texture = &self.paints.textures[triangle.texture as usize];
            let written = patch.texcoords(triangle);
            let mut texcoords = written;
            if move_into_image(&mut texcoords) && (!texture.clamps || texcoords == written) {
                needs
                    .parts
                    .entry(triangle.texture)
                    .or_insert_with(|| TexelCoverage::new(texture.size))
                    .add_triangle(texcoords);
            } else {
                needs.whole.insert(triangle.texture);
            }
        }
        needs.parts.retain(|texture, _| !needs.whole.contains(texture));
        needs
    }

    fn texel_count(&self, needs: &TexelNeeds) -> usize {
        let whole =
            needs.whole.iter().map(|&texture| self.paints.textures[texture as usize].size.iter().product::<usize>());
        whole.chain(needs.parts.values().map(TexelCoverage::area)).sum()
    }
}
