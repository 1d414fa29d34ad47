//! A page that is being painted. What is left unpainted takes the colours near it, so that no filter finds black.

use crate::assets::pixels::Pixels;
use crate::diagnostics::error::{Error, Result};

/// This many rings of texels around the painted ones repeat their neighbours exactly.
const EXACT_RINGS: usize = 2;
/// Further out, texels take the mean of a square of this side, or else of a square of such squares, and so on.
const BLOCK: usize = 4;
const GREY: [u8; 4] = [128, 128, 128, 255];

/// A grid in which only some cells have a value.
pub(super) struct PartialGrid<T> {
    pub width: usize,
    pub values: Vec<T>,
    pub is_known: Vec<bool>,
}

pub(super) type PageCanvas = PartialGrid<[u8; 4]>;

impl<T: bytemuck::Pod> PartialGrid<T> {
    pub fn new([width, height]: [usize; 2]) -> Result<Self> {
        let values = bytemuck::try_zeroed_vec(width * height).map_err(|()| Error::out_of_memory())?;
        let is_known = bytemuck::try_zeroed_vec(width * height).map_err(|()| Error::out_of_memory())?;
        Ok(Self { width, values, is_known })
    }

    fn height(&self) -> usize {
        self.values.len() / self.width
    }

    #[inline]
    pub fn set(&mut self, index: usize, value: T) {
        self.values[index] = value;
        self.is_known[index] = true;
    }

    /// Gives each unknown cell beside a known one that cell's value, `rings` times over.
    pub fn dilate(&mut self, rings: usize) {
        let (width, length) = (self.width, self.values.len());
        let mut copies = Vec::new();
        for (row, known) in self.is_known.chunks(width).enumerate() {
            let start = row * width;
            for_each_difference(&known[..width - 1], &known[1..], |x| copies.push((start + x, start + x + 1)));
            if let Some(below) = self.is_known.get(start + width..start + 2 * width) {
                for_each_difference(known, below, |x| copies.push((start + x, start + width + x)));
            }
        }
        for (from, to) in &mut copies {
            if self.is_known[*to] {
                std::mem::swap(from, to);
            }
        }
        for _ in 0..rings {
            for (from, to) in std::mem::take(&mut copies) {
                if self.is_known[to] {
                    continue;
                }
                self.set(to, self.values[from]);
                let left = if to % width > 0 { to - 1 } else { length };
                let right = if to % width + 1 < width { to + 1 } else { length };
                let neighbours = [left, right, to.wrapping_sub(width), to + width].into_iter();
                copies.extend(neighbours.filter(|&own| self.is_known.get(own) == Some(&false)).map(|own| (to, own)));
            }
        }
    }
}

/// Calls `visit` with each index at which two rows differ. Most of a row does not, so it is compared in blocks first.
fn for_each_difference(first: &[bool], second: &[bool], mut visit: impl FnMut(usize)) {
    for (block, (first, second)) in first.chunks(32).zip(second.chunks(32)).enumerate() {
        if first != second {
            (0..first.len()).filter(|&at| first[at] != second[at]).for_each(|at| visit(32 * block + at));
        }
    }
}

impl PageCanvas {
    /// The page in RGBA, with every texel given a colour.
    pub fn into_pixels(mut self) -> Result<Pixels> {
        self.dilate(EXACT_RINGS);
        self.fill()?;
        Ok(Pixels { width: self.width, height: self.height(), channels: 4, data: self.values.into_flattened() })
    }

    fn fill(&mut self) -> Result<()> {
        if !self.is_known.contains(&false) {
            return Ok(());
        }
        if self.values.len() == 1 {
            self.set(0, GREY);
            return Ok(());
        }
        let mut coarse = self.block_means()?;
        coarse.fill()?;
        let rows = self.values.chunks_mut(self.width).zip(self.is_known.chunks(self.width));
        for (row, (texels, known)) in rows.enumerate() {
            let means = &coarse.values[row / BLOCK * coarse.width..][..coarse.width];
            for (column, (texel, &is_known)) in texels.iter_mut().zip(known).enumerate() {
                if !is_known {
                    *texel = means[column / BLOCK];
                }
            }
        }
        Ok(())
    }

    fn block_means(&self) -> Result<Self> {
        let mut coarse = Self::new([self.width.div_ceil(BLOCK), self.height().div_ceil(BLOCK)])?;
        let bands = self.values.chunks(BLOCK * self.width).zip(self.is_known.chunks(BLOCK * self.width));
        for (band, (texels, known)) in bands.enumerate() {
            // The four channels are summed side by side, in 16 bits each. An unknown texel is zero.
            let mut sums = vec![(0u64, 0u16); coarse.width];
            for (texels, known) in texels.chunks(self.width).zip(known.chunks(self.width)) {
                for ((sum, count), (texels, known)) in
                    sums.iter_mut().zip(texels.chunks(BLOCK).zip(known.chunks(BLOCK)))
                {
                    for (&[red, green, blue, alpha], &is_known) in texels.iter().zip(known) {
                        *sum += bytemuck::cast::<[u16; 4], u64>([red.into(), green.into(), blue.into(), alpha.into()]);
                        *count += u16::from(is_known);
                    }
                }
            }
            for (column, (sum, count)) in sums.into_iter().enumerate().filter(|(_, (_, count))| *count > 0) {
                let mean = bytemuck::cast::<u64, [u16; 4]>(sum).map(|channel| ((channel + count / 2) / count) as u8);
                coarse.set(band * coarse.width + column, mean);
            }
        }
        Ok(coarse)
    }
}
