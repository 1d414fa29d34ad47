//! The steps of the fast path that depend on the instruction set.

use super::decimals::{NumberRows, OtherLine, StencilCache, read_with_vectors};
use super::indices::IndexRows;
use super::simd::Simd;

/// An instruction set: any [`Simd`], or [`NoSimd`]. Each step stops at what it does not know.
pub(crate) trait Isa: Copy {
    /// Runs `work` in a function compiled for the instruction set. `work` must be `#[inline(always)]` to gain by it.
    fn enter<R>(self, work: impl FnOnce() -> R) -> R;

    /// Adds rows of any of the `kinds`, until one has `most`. Returns the rest of the text.
    fn numbers<'t>(
        self,
        kinds: &mut [NumberRows],
        cache: &mut StencilCache,
        text: &'t [u8],
        most: usize,
        other: impl OtherLine,
    ) -> &'t [u8];

    /// Adds lines to the run of `rows`, until it has `most`.
    fn indices<const LISTS: usize>(self, rows: &mut IndexRows, text: &[u8], most: usize);

    /// The place of the first control byte or one of `stops`.
    fn find_stop(self, text: &[u8; 32], stops: [u8; 2]) -> Option<usize>;
}

impl<S: Simd> Isa for S {
    #[inline(always)]
    fn enter<R>(self, work: impl FnOnce() -> R) -> R {
        self.with_features(work)
    }

    #[inline(always)]
    fn numbers<'t>(
        self,
        kinds: &mut [NumberRows],
        cache: &mut StencilCache,
        text: &'t [u8],
        most: usize,
        other: impl OtherLine,
    ) -> &'t [u8] {
        read_with_vectors(self, kinds, cache, text, most, other)
    }

    #[inline(always)]
    fn indices<const LISTS: usize>(self, rows: &mut IndexRows, text: &[u8], most: usize) {
        rows.read_with_vectors::<S, LISTS>(self, text, most);
    }

    #[inline(always)]
    fn find_stop(self, text: &[u8; 32], stops: [u8; 2]) -> Option<usize> {
        let controls = self.below(text, b' ') & !self.below(text, 0);
        let found = controls | self.equal(text, stops[0]) | self.equal(text, stops[1]);
        if found == 0 { None } else { Some(found.trailing_zeros() as usize) }
    }
}

/// Code that needs no vectors.
#[derive(Clone, Copy)]
pub(super) struct NoSimd;

impl Isa for NoSimd {
    #[inline(never)]
    fn enter<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }

    #[inline(always)]
    fn numbers<'t>(
        self,
        kinds: &mut [NumberRows],
        _: &mut StencilCache,
        text: &'t [u8],
        most: usize,
        other: impl OtherLine,
    ) -> &'t [u8] {
        NumberRows::read_without_vectors(kinds, text, most, other)
    }

    #[inline(always)]
    fn indices<const LISTS: usize>(self, rows: &mut IndexRows, text: &[u8], most: usize) {
        rows.read_without_vectors::<LISTS>(self, text, most);
    }

    #[inline(always)]
    fn find_stop(self, text: &[u8; 32], stops: [u8; 2]) -> Option<usize> {
        text.iter().position(|&byte| byte < b' ' || byte == stops[0] || byte == stops[1])
    }
}
