//! The primitives that a CPU supplies, and the parts of a stencil that they read.

use std::convert::Infallible;

use super::sieve::Sieve;

/// The text from some place on: so much that no load of sixteen bytes at a `u8` offset can leave it.
pub(super) type View = [u8; 272];

/// The bytes that are compared at once.
pub(super) type Block = [u8; 32];

/// In a shuffle, it picks a zero.
const NOTHING: u8 = 0x80;

#[inline(always)]
pub(super) fn bytes_at<const N: usize>(text: &View, at: u8) -> &[u8; N] {
    text[at.into()..].first_chunk().expect("a view has room after every offset")
}

/// Where up to fifteen digits of each of three numbers stand, with perhaps a point among them.
#[derive(Clone, Copy)]
#[repr(C, align(32))]
pub(crate) struct Mantissas {
    /// They bring the digits to the end of sixteen bytes. The second number's is last, which saves AVX2 a step.
    pub(super) shuffles: [[u8; 16]; 3],
    pub(super) starts: [u8; 4],
    /// The digits before the point.
    pub(super) wholes: [u8; 4],
    pub(super) counts: [u8; 4],
}

impl Mantissas {
    pub(super) const ZEROS: Self =
        Self { starts: [0; 4], wholes: [0; 4], counts: [0; 4], shuffles: [[NOTHING; 16]; 3] };
    pub(super) const MOST_DIGITS: u8 = 15;
    pub(super) const SHUFFLE_OF: [usize; 3] = [0, 2, 1];

    #[inline(always)]
    pub(super) fn set(&mut self, lane: usize, start: u8, whole: u8, count: u8) {
        (self.starts[lane], self.wholes[lane], self.counts[lane]) = (start, whole, count);
        let places = u128::from_le_bytes(std::array::from_fn(|place| place as u8));
        let past_point = u128::from_ne_bytes([1; 16]) << (8 * (whole % 16));
        // The flips turn the zeros that the shift brings in to `NOTHING`.
        let flips = u128::from_ne_bytes([NOTHING; 16]);
        let shuffle = ((places + past_point) ^ flips).unbounded_shl(128 - 8 * u32::from(count)) ^ flips;
        self.shuffles[Self::SHUFFLE_OF[lane]] = shuffle.to_le_bytes();
    }
}

/// Where up to eight digits of each of four whole numbers stand.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Integers {
    /// They bring the digits to the end of eight bytes. Each picks from the sixteen of a pair of numbers.
    pub(super) shuffles: [[u8; 8]; 4],
    pub(super) starts: [u8; 4],
    pub(super) counts: [u8; 4],
}

impl Integers {
    pub(super) const ZEROS: Self = Self { shuffles: [[NOTHING; 8]; 4], starts: [0; 4], counts: [0; 4] };

    #[inline(always)]
    pub(super) fn set(&mut self, lane: usize, start: u8, count: u8) {
        (self.starts[lane], self.counts[lane]) = (start, count);
        // The flips turn the zeros that the shift brings in to `NOTHING`.
        let flips = u64::from_ne_bytes([NOTHING; 8]);
        let places = if lane.is_multiple_of(2) { 0x0706_0504_0302_0100 } else { 0x0F0E_0D0C_0B0A_0908 };
        self.shuffles[lane] = ((places ^ flips).unbounded_shl(64 - 8 * u32::from(count)) ^ flips).to_le_bytes();
    }
}

/// A value of this type proves that the CPU has the instruction set.
pub(crate) trait Simd: Copy {
    /// Whether `f64::mul_add` is one instruction.
    const FUSES: bool;

    /// Runs `work` in a function compiled for the instruction set. `work` must be `#[inline(always)]` to gain by it.
    fn enter<R>(self, work: impl FnOnce() -> R) -> R;
    fn prefetch(self, _address: *const u8) {}
    fn sieve(self) -> Option<impl Sieve> {
        None::<Infallible>
    }

    /// A bit for each byte below `limit`, or from 128 on.
    fn below(self, text: &Block, limit: u8) -> u32;
    fn equal(self, text: &Block, byte: u8) -> u32;
    /// Whether each byte of the first `N` blocks exceeds its `least` by at most its `span`.
    fn within<const N: usize>(self, text: &View, least_and_span: &[[Block; 2]]) -> bool;
    /// The fourth is zero.
    fn mantissas(self, text: &View, places: &Mantissas) -> [f64; 4];
    /// Unless `HAS_FOURTH`, that one must have no digits.
    fn integers<const HAS_FOURTH: bool>(self, text: &View, places: &Integers) -> [u32; 4];
}

/// Joins the bits of the first `BLOCKS` blocks. As a loop, it is not always unrolled.
#[inline(always)]
fn joined<const BLOCKS: usize>(text: &View, bits_of: impl Fn(&Block) -> u32) -> u128 {
    let blocks = text.as_chunks().0;
    let mut halves = [u64::from(bits_of(&blocks[0])), 0];
    if BLOCKS > 1 {
        halves[0] |= u64::from(bits_of(&blocks[1])) << 32;
    }
    if BLOCKS > 2 {
        halves[1] = bits_of(&blocks[2]).into();
    }
    if BLOCKS > 3 {
        halves[1] |= u64::from(bits_of(&blocks[3])) << 32;
    }
    u128::from(halves[0]) | u128::from(halves[1]) << 64
}

#[inline(always)]
pub(super) fn below<const BLOCKS: usize>(simd: impl Simd, text: &View, limit: u8) -> u128 {
    joined::<BLOCKS>(
        text,
        #[inline(always)]
        |block| simd.below(block, limit),
    )
}

#[inline(always)]
pub(super) fn equal<const BLOCKS: usize>(simd: impl Simd, text: &View, byte: u8) -> u128 {
    joined::<BLOCKS>(
        text,
        #[inline(always)]
        |block| simd.equal(block, byte),
    )
}
