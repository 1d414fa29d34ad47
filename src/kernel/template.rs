//! What each byte of a stretch of text may be.

use super::simd::{Block, Simd, View};

/// For each block, the least value of each byte, and by how much it may be more.
#[derive(Clone, Copy)]
#[repr(align(32))]
pub(super) struct Template<const BLOCKS: usize>([[Block; 2]; BLOCKS]);

impl<const BLOCKS: usize> Template<BLOCKS> {
    pub const BLANK: Self = Self([[[0; 32]; 2]; BLOCKS]);

    /// Allows the first `length` bytes of `text` with any digits for its own, and anything after them.
    #[inline(always)]
    pub fn trace(text: &View, length: u8) -> Self {
        const OUTSIDE: [[u8; 128]; 2] = [[0; 128], [u8::MAX; 128]];
        let outside = &OUTSIDE.as_flattened()[128 - usize::from(length)..][..128];
        let mut template = Self::BLANK;
        for (number, [least, span]) in template.0.iter_mut().enumerate() {
            for at in 0..32 {
                let byte = text[32 * number + at];
                let digit = 0u8.wrapping_sub(byte.is_ascii_digit().into());
                least[at] = byte & !(digit & 0x0F);
                span[at] = digit & 9 | outside[32 * number + at];
            }
        }
        template
    }

    /// The range may wrap around.
    #[inline(always)]
    pub fn allow(&mut self, at: u8, least: u8, greatest: u8) {
        let [leasts, spans] = &mut self.0[usize::from(at / 32)];
        (leasts[usize::from(at % 32)], spans[usize::from(at % 32)]) = (least, greatest.wrapping_sub(least));
    }

    /// The least that it may be.
    #[inline(always)]
    pub fn first_byte(&self) -> u8 {
        self.0[0][0][0]
    }

    /// Checks only the first `N` blocks.
    #[inline(always)]
    pub fn fits_blocks<const N: usize>(&self, simd: impl Simd, text: &View) -> bool {
        simd.within::<N>(text, &self.0)
    }

    /// Checks all of the first `length` bytes, which usually lie within `USUAL` blocks.
    #[inline(always)]
    pub fn fits<const USUAL: usize>(&self, simd: impl Simd, text: &View, length: u8) -> bool {
        match usize::from(length) <= 32 * USUAL {
            true => self.fits_blocks::<USUAL>(simd, text),
            false => self.fits_blocks::<BLOCKS>(simd, text),
        }
    }
}
