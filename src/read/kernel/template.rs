//! The part of a stencil that checks whether a line has its shape.
//!
//! Each byte must lie between a least value and that plus a span. Only digits have a span, and anything may follow:
//!
//! ```text
//! traced from   v -1.25 7↵
//! least         v -0.00 0↵
//! span          ...9.99.9.   and 255 for each byte after the line
//! ```

use super::simd::{Simd, TextBlock};

/// For each block, the least value of each byte, and its span.
#[derive(Clone, Copy)]
#[repr(align(32))]
pub(super) struct Template<const BLOCKS: usize>([[TextBlock; 2]; BLOCKS]);

impl<const BLOCKS: usize> Template<BLOCKS> {
    pub const ZEROS: Self = Self([[[0; 32]; 2]; BLOCKS]);
    pub const LONGEST: usize = 32 * BLOCKS;

    /// A template that matches the first `length` bytes of `text`, with any digit in place of each digit, and anything
    /// after them.
    #[inline(always)]
    pub fn trace(text: &[u8; 128], length: u8) -> Self {
        let mut template = Self::ZEROS;
        const OUTSIDE: [[u8; 128]; 2] = [[0; 128], [u8::MAX; 128]];
        let outside = &OUTSIDE.as_flattened()[128 - usize::from(length)..][..128];
        let (text, outside) = (text.as_chunks::<32>().0, outside.as_chunks::<32>().0);
        for block in 0..BLOCKS {
            let (bytes, outside) = (text[block], outside[block]);
            let [mut least, mut span] = [[0; 32]; 2];
            for at in 0..32 {
                let digit = 0u8.wrapping_sub(bytes[at].is_ascii_digit().into());
                least[at] = bytes[at] & !(digit & 0x0F);
                span[at] = digit & 9 | outside[at];
            }
            template.0[block] = [least, span];
        }
        template
    }

    /// Allows only the digit that `text` has at `at`.
    #[inline(always)]
    pub fn pin(&mut self, text: &[u8; 128], at: usize) {
        let [least, span] = &mut self.0[at / 32];
        (least[at % 32], span[at % 32]) = (text[at], 0);
    }

    /// Whether `text` matches. Only the first `N` blocks are checked.
    #[inline(always)]
    pub fn fits<const N: usize>(&self, simd: impl Simd, text: &[u8; 128]) -> bool {
        simd.within::<N>(text, &self.0)
    }
}
