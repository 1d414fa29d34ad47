//! Short, fixed pieces of text, such as a keyword or a line end.

use super::simd::{TextView, bytes_at};

/// Up to eight bytes, which are compared with the text in one step.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Literal {
    word: u64,
    /// The bits of `word` that the bytes fill.
    mask: u64,
    length: u8,
}

impl Literal {
    /// A literal that no text matches.
    pub const NEVER: Self = Self { word: 1, mask: 0, length: 0 };

    /// More than eight bytes give [`Self::NEVER`].
    pub fn new(bytes: &[u8]) -> Self {
        let length = bytes.len();
        if length > 8 {
            return Self::NEVER;
        }
        let word = bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
        Self { word, mask: !u64::MAX.unbounded_shl(8 * length as u32), length: length as u8 }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.length.into()
    }

    /// The bytes, padded with zeros.
    #[inline(always)]
    pub fn bytes(&self) -> [u8; 8] {
        self.word.to_le_bytes()
    }

    /// The same, but with `amount` added to its bytes, taken as one little-endian number.
    #[inline(always)]
    pub fn plus(self, amount: u64) -> Self {
        Self { word: self.word.wrapping_add(amount), ..self }
    }

    #[inline(always)]
    pub fn is_at(&self, text: &TextView, at: usize) -> bool {
        u64::from_le_bytes(*bytes_at(text, at)) & self.mask == self.word
    }
}
