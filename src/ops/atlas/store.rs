//! Keeps decoded textures in small square blocks, so that any region can be read without its whole page in memory.

use hashbrown::HashMap;

use super::raster::{double_area, image_point};
use crate::assets::pixels::{Pixels, zeroed};
use crate::diagnostics::error::Result;
use crate::exec::Context;
use crate::ops::spill::{BlockId, SpillStore};

const BLOCK_SIDE: usize = 64;
/// A block repeats a column and a row of its neighbours, so that bilinear filtering needs only one block.
const STORED_SIDE: usize = BLOCK_SIDE + 1;
/// About 17 MB.
const MOST_CACHED_BLOCKS: usize = 1024;

type Texel = [u8; 4];

pub(in crate::ops) struct TextureStore(SpillStore);

#[derive(Clone)]
pub(in crate::ops) struct StoredTexture {
    pub size: [usize; 2],
    /// Whether texture coordinates beyond the edges take the edge's colour, and do not repeat the image.
    pub clamps: bool,
    /// Row after row.
    blocks: Vec<BlockId>,
}

impl StoredTexture {
    /// The area of a triangle in this texture.
    #[inline]
    pub fn texels_in(&self, [a, b, c]: [[f32; 2]; 3]) -> f64 {
        double_area([image_point(a, self.size), image_point(b, self.size), image_point(c, self.size)]).abs() / 2.0
    }
}

impl TextureStore {
    pub fn new(context: &Context) -> Self {
        Self(SpillStore::new(context))
    }

    /// Stores an image with each channel's values changed by its `table`, if there is one.
    pub fn add(&self, pixels: &Pixels, clamps: bool, tables: Option<&[[u8; 256]; 4]>) -> Result<StoredTexture> {
        let mut blocks = Vec::new();
        let mut block = vec![[0; 4]; STORED_SIDE * STORED_SIDE];
        for top in (0..pixels.height).step_by(BLOCK_SIDE) {
            for left in (0..pixels.width).step_by(BLOCK_SIDE) {
                let width = STORED_SIDE.min(pixels.width - left);
                for (row, texels) in block.chunks_mut(STORED_SIDE).enumerate() {
                    copy_row(pixels, [left, (top + row).min(pixels.height - 1)], &mut texels[..width]);
                    let last = texels[width - 1];
                    texels[width..].fill(last);
                }
                if let Some(tables) = tables {
                    for texel in &mut block {
                        *texel = [0, 1, 2, 3].map(|channel| tables[channel][usize::from(texel[channel])]);
                    }
                }
                blocks.push(self.0.put(&block)?);
            }
        }
        Ok(StoredTexture { size: [pixels.width, pixels.height], clamps, blocks })
    }

    pub fn reader(&self) -> TexelReader<'_> {
        TexelReader { store: &self.0, blocks: Vec::new(), slots: HashMap::new(), last: None }
    }

    /// A whole texture, in RGBA.
    pub fn pixels(&self, texture: &StoredTexture) -> Result<Pixels> {
        let [width, height] = texture.size;
        let mut data = zeroed(4 * width * height)?;
        let mut reader = self.reader();
        for (y, row) in data.as_chunks_mut().0.chunks_mut(width).enumerate() {
            for (column, texels) in row.chunks_mut(BLOCK_SIDE).enumerate() {
                reader.read(texture, [column * BLOCK_SIDE, y], texels)?;
            }
        }
        Ok(Pixels { width, height, channels: 4, data })
    }
}

fn copy_row(pixels: &Pixels, [left, y]: [usize; 2], texels: &mut [Texel]) {
    let row = &pixels.data[(y * pixels.width + left) * pixels.channels..];
    match pixels.channels {
        4 => texels.copy_from_slice(&row.as_chunks().0[..texels.len()]),
        3 => texels.iter_mut().zip(row.as_chunks().0).for_each(|(texel, &[r, g, b])| *texel = [r, g, b, 255]),
        _ => texels.iter_mut().enumerate().for_each(|(column, texel)| *texel = pixels.rgba(left + column, y)),
    }
}

/// Reads texels on one thread, through a cache of blocks.
pub(in crate::ops) struct TexelReader<'a> {
    store: &'a SpillStore,
    blocks: Vec<Vec<Texel>>,
    slots: HashMap<BlockId, usize>,
    last: Option<(BlockId, usize)>,
}

impl TexelReader<'_> {
    /// The texels of a block from this one on.
    #[inline]
    fn block_from(&mut self, texture: &StoredTexture, [x, y]: [usize; 2]) -> Result<&[Texel]> {
        let id = texture.blocks[y / BLOCK_SIDE * texture.size[0].div_ceil(BLOCK_SIDE) + x / BLOCK_SIDE];
        let slot = match self.last {
            Some((last, slot)) if last == id => slot,
            _ => self.load(id)?,
        };
        Ok(&self.blocks[slot][y % BLOCK_SIDE * STORED_SIDE + x % BLOCK_SIDE..])
    }

    fn load(&mut self, id: BlockId) -> Result<usize> {
        if self.blocks.len() > MOST_CACHED_BLOCKS {
            self.blocks.clear();
            self.slots.clear();
            self.last = None;
        }
        let slot = *self.slots.entry(id).or_insert(self.blocks.len());
        if slot == self.blocks.len() {
            self.blocks.push(self.store.get(id)?);
        }
        self.last = Some((id, slot));
        Ok(slot)
    }

    /// Fills `texels` from a row of the texture. They must lie within one block.
    pub fn read(&mut self, texture: &StoredTexture, place: [usize; 2], texels: &mut [Texel]) -> Result<()> {
        texels.copy_from_slice(&self.block_from(texture, place)?[..texels.len()]);
        Ok(())
    }

    /// The bilinear blend of the four texels around a texture coordinate.
    #[inline]
    pub fn sample(&mut self, texture: &StoredTexture, [u, v]: [f64; 2]) -> Result<Texel> {
        // A texel's index, and in the lowest eight bits the weight of the next one.
        let fixed = |place: f64, side: usize| {
            let within = if texture.clamps || (0.0..=1.0).contains(&place) { place } else { place - place.floor() };
            (((within * side as f64 - 0.5) * 256.0) as i32).clamp(0, (side as i32 - 1) * 256) as usize
        };
        let (x, y) = (fixed(u, texture.size[0]), fixed(1.0 - v, texture.size[1]));
        let block = &self.block_from(texture, [x / 256, y / 256])?[..STORED_SIDE + 2];
        let upper = blend(spread(block[0]), spread(block[1]), x % 256);
        let lower = blend(spread(block[STORED_SIDE]), spread(block[STORED_SIDE + 1]), x % 256);
        let [red, _, blue, _, green, _, alpha, _] = blend(upper, lower, y % 256).to_le_bytes();
        Ok([red, green, blue, alpha])
    }
}

/// The lower byte of each 16 bits.
const CHANNELS: u64 = 0x00FF_00FF_00FF_00FF;

/// Red, blue, green and alpha in 16 bits each, so that one multiplication scales all four.
#[inline]
fn spread(texel: Texel) -> u64 {
    let bits = u64::from(u32::from_le_bytes(texel));
    (bits | bits << 24) & CHANNELS
}

/// `weight` is that of `second`, in 256ths.
#[inline]
fn blend(first: u64, second: u64, weight: usize) -> u64 {
    const HALVES: u64 = 0x0080_0080_0080_0080;
    (first * (256 - weight as u64) + second * weight as u64 + HALVES) >> 8 & CHANNELS
}
