//! Reads a run of lines whatever the lengths of their numbers, on a CPU that can pack chosen bytes together.
//!
//! The bytes of a line that are in no number are its *marks*. A sieve packs together the marks of some kilobytes, and
//! the places where numbers end. As far as the marks are a [`Skeleton`]'s, it converts all the numbers in a row. Where it
//! stops, stencils go on.

use std::convert::Infallible;

use super::skeleton::{LANES, Skeleton};

/// How far a sieve got.
#[derive(Clone, Copy, Default)]
pub(crate) struct Sifted {
    pub(super) lines: usize,
    pub(super) bytes: usize,
}

/// Up to `most` lines from the start of `text`.
#[derive(Clone, Copy)]
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
pub(crate) struct Run<'a> {
    pub(super) text: &'a [u8],
    pub(super) skeleton: &'a Skeleton,
    pub(super) most: usize,
}

/// How decimals are spelt.
#[derive(Clone, Copy)]
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
pub(crate) struct Decimals {
    pub(super) point: u8,
    /// The most digits after it.
    pub(super) finest: u8,
}

/// Both methods give `keep` the lanes of a few lines at a time, and the count of lines before those.
pub(crate) trait Sieve: Copy {
    /// Of up to eight digits. An unused lane is zero.
    fn indices(self, run: Run, keep: impl FnMut(usize, [u32; LANES])) -> Sifted;
    /// Of up to fifteen bytes, correctly rounded.
    fn decimals(self, run: Run, spelling: Decimals, keep: impl FnMut(usize, [f64; LANES])) -> Sifted;
}

/// For the CPUs that have none.
impl Sieve for Infallible {
    fn indices(self, _: Run, _: impl FnMut(usize, [u32; LANES])) -> Sifted {
        match self {}
    }

    fn decimals(self, _: Run, _: Decimals, _: impl FnMut(usize, [f64; LANES])) -> Sifted {
        match self {}
    }
}

/// Keeps a skeleton for as long as it fits, and pauses where runs are too short to repay a sieve.
pub(super) struct Sifting<Kind> {
    skeleton: Option<Skeleton>,
    /// Of the lines that the skeleton is for.
    kind: Option<Kind>,
    pause: u32,
    turns_to_wait: u32,
}

impl<Kind: Copy + PartialEq> Sifting<Kind> {
    const LEAST_RUN: usize = 8;
    const LONGEST_PAUSE: u32 = 255;

    pub fn new() -> Self {
        Self { skeleton: None, kind: None, pause: 0, turns_to_wait: 0 }
    }

    /// The skeleton to sift up to `most` lines with, unless it is time for a pause.
    #[inline(always)]
    pub fn skeleton(&mut self, kind: Kind, most: usize, trace: impl FnOnce() -> Option<Skeleton>) -> Option<&Skeleton> {
        if self.turns_to_wait > 0 || most == 0 {
            self.turns_to_wait = self.turns_to_wait.saturating_sub(1);
            return None;
        }
        if self.kind.replace(kind) != Some(kind) || self.skeleton.is_none() {
            self.skeleton = trace();
        }
        if self.skeleton.is_none() {
            self.review(Sifted::default(), most);
        }
        self.skeleton.as_ref()
    }

    #[inline(always)]
    pub fn review(&mut self, sifted: Sifted, most: usize) {
        if sifted.lines >= Self::LEAST_RUN.min(most) {
            self.pause = 0;
        } else {
            self.turns_to_wait = self.pause;
            self.pause = (2 * self.pause + 1).min(Self::LONGEST_PAUSE);
            self.skeleton.take_if(|_| sifted.lines == 0);
        }
    }
}
