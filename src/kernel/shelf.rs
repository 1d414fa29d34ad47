//! Keeps stencils under a hash of their shape.
//!
//! The hash only proposes a stencil. Its template decides, so what a thread has read before cannot change a result.

const SLOTS: usize = 16384;
/// Past this many, all are forgotten.
const MOST_STENCILS: usize = 4096;
/// The lines to a change of shape from which stencils are faster than a sieve.
const LEAST_CALM_RUN: u32 = 12;

pub(super) struct Shelf<T> {
    slots: Box<[u16; SLOTS]>,
    pub stencils: Vec<T>,
}

/// `marks` has a bit for each byte that is no digit, and the lowest of `ends` is the last that counts. `salt` tells what is
/// looked for.
#[inline(always)]
pub(super) fn slot_of(marks: u128, ends: u128, salt: u64) -> usize {
    let shape = !marks & (ends ^ ends.wrapping_sub(1));
    let low = (shape as u64 ^ salt).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let high = ((shape >> 64) as u64).wrapping_mul(0xD6E8_FEB8_6659_FD93);
    ((low ^ high) >> (64 - SLOTS.ilog2())) as usize
}

impl<T> Shelf<T> {
    pub fn new() -> Self {
        Self { slots: bytemuck::zeroed_box(), stencils: Vec::new() }
    }

    #[inline(always)]
    pub fn proposal(&self, slot: usize) -> Option<(u16, &T)> {
        Some((self.slots[slot], self.stencils.get(usize::from(self.slots[slot]))?))
    }

    /// Returns the stencil's place.
    #[inline(always)]
    pub fn add(&mut self, slot: usize, stencil: T) -> Option<u16> {
        self.slots[slot] = self.stencils.len().try_into().ok()?;
        self.stencils.push(stencil);
        Some(self.slots[slot])
    }

    /// Until the next call, each stencil keeps its place.
    pub fn make_room(&mut self) {
        if self.stencils.len() > MOST_STENCILS {
            self.stencils.clear();
        }
    }
}

/// What one place in a format's lines has been like lately.
#[derive(Clone, Copy, Default)]
pub(super) struct Habit {
    /// The place of the last stencil on its shelf.
    pub last: u16,
    /// Whether the shape repeats so often that it pays to try that stencil first, and to mispredict where it changes.
    pub is_steady: bool,
    /// Whether it changes so often that a sieve is faster.
    pub is_restless: bool,
    changes: u32,
    lines: u32,
}

impl Habit {
    #[inline(always)]
    pub fn note(&mut self, place: u16) {
        self.changes += u32::from(place != self.last);
        self.last = place;
    }

    /// Counts some more lines. It is steady if there are at least `least_run` of them to a change.
    #[inline(always)]
    pub fn review(&mut self, lines: usize, least_run: u32) {
        self.lines += lines as u32;
        if self.lines >= 64 {
            self.is_steady = self.changes * least_run <= self.lines;
            self.is_restless = self.changes * LEAST_CALM_RUN > self.lines;
            (self.changes, self.lines) = (0, 0);
        }
    }
}
