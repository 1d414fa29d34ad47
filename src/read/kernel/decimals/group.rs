//! Up to three numbers that stand at the same place in many rows.

use bytemuck::{cast_slice, cast_slice_mut};

use super::short::{self, Surroundings};
use super::stencil::{GroupKind, NumberStencil, StencilCache, StencilKey, StencilTable};
use super::{GroupSyntax, MOST_ROWS, any, floats};
use crate::read::kernel::miss_statistics::MissStatistics;
use crate::read::kernel::reader::next_line;
use crate::read::kernel::simd::{Simd, TextView, bytes_at, out_of_line};
use crate::text::decimal::{Real, decimal_prefix_with};

/// An index that no stencil in the cache has.
const NO_STENCIL: u16 = u16::MAX;

/// The group's values in the rows that were read last, and the statistics that choose how to read the next.
pub(super) struct NumberGroup {
    pub key: StencilKey,
    /// The cache index of the last row's stencil, and of the one to try first. The latter is the same, or none while
    /// shapes change too often.
    last: u16,
    expected: u16,
    /// How often the expected stencil has not fitted since the last review.
    changes: usize,
    has_long_runs: bool,
    /// How often a row has the last row's shape. A miss costs a mispredicted branch.
    repeats: MissStatistics<3, 24, 1000>,
    /// How often the cache has a row's shape. A miss costs the making of a stencil.
    lookups: MissStatistics<5, 24, 4000>,
    /// The text around the numbers in the last row that had only short ones.
    surroundings: Option<Surroundings>,
    /// Row by row, as f32 or f64. Each row is written as four values, so the last needs spare room.
    values: [f64; 4 * MOST_ROWS + 3],
}

impl NumberGroup {
    pub fn new(syntax: GroupSyntax, count: u8, is_f64: bool) -> Self {
        Self {
            key: StencilKey::new(GroupKind {
                syntax,
                count,
                is_f64,
                is_long: false,
                has_rest: false,
                has_exponents: false,
            }),
            last: NO_STENCIL,
            expected: NO_STENCIL,
            changes: 0,
            has_long_runs: false,
            repeats: MissStatistics::NEW,
            lookups: MissStatistics::NEW,
            surroundings: None,
            values: [0.0; _],
        }
    }

    #[inline(always)]
    pub fn values<F: Real>(&self, rows: usize) -> &[F] {
        &cast_slice(&self.values)[..rows * usize::from(self.key.kind.count)]
    }

    #[inline(always)]
    pub fn count(&self) -> usize {
        self.key.kind.count.into()
    }

    #[inline(always)]
    fn store<F: Real>(&mut self, row: usize, values: [F; 4]) {
        self.store_at(row * self.count(), values);
    }

    /// Stores a row's values from the place `start` on.
    #[inline(always)]
    pub fn store_at<F: Real>(&mut self, start: usize, values: [F; 4]) {
        cast_slice_mut(&mut self.values)[start % (4 * MOST_ROWS)..][..4].copy_from_slice(&values);
    }

    /// Whether many rows in a row are expected to have the last one's shape.
    #[inline(always)]
    pub fn is_steady(&self) -> bool {
        self.expected != NO_STENCIL && self.has_long_runs
    }

    /// Whether stencils are in use, and not paused.
    #[inline(always)]
    pub fn uses_stencils(&self) -> bool {
        self.lookups.pause() == 0
    }

    /// Updates the statistics after `rows` rows were read in `runs` runs, and chooses how to read the next.
    #[inline(always)]
    pub fn review(&mut self, rows: usize, runs: usize) {
        self.has_long_runs = rows >= 8 * runs;
        self.lookups.note_lines(rows);
        self.repeats.note_lines(rows);
        let is_steady = self.repeats.pay(std::mem::take(&mut self.changes)) && self.repeats.pause() == 0;
        self.expected = if is_steady { self.last } else { NO_STENCIL };
    }

    /// The stencil that fits `text`, and its length. A long kind needs three `BLOCKS`.
    #[inline(always)]
    pub fn find_stencil<'c, const BLOCKS: usize>(
        &mut self,
        simd: impl Simd,
        table: StencilTable<'c>,
        text: &TextView,
    ) -> Option<(&'c NumberStencil, usize)> {
        let expected = table.stencil(self.expected);
        if let Some(stencil) = expected
            && stencil.fits::<BLOCKS>(simd, text)
        {
            return Some((stencil, stencil.length()));
        }
        let (place, stencil, length) = table.find::<BLOCKS>(simd, text, &self.key)?;
        self.last = place;
        if expected.is_some() {
            (self.expected, self.changes) = (place, self.changes + 1);
        }
        Some((stencil, length))
    }

    /// Reads the group that `text` starts with in any way that it needs, and returns the text after it.
    #[inline(always)]
    pub fn read<'t, S: Simd, F: Real>(
        &mut self,
        simd: S,
        cache: &mut StencilCache,
        text: &'t [u8],
        row: usize,
    ) -> Option<&'t [u8]> {
        let view: &TextView = text.first_chunk()?;
        simd.prefetch_after(view);
        let found = if !self.uses_stencils() {
            None
        } else if self.key.kind.is_long {
            self.find_stencil::<3>(simd, cache.table(), view)
        } else {
            self.find_stencil::<2>(simd, cache.table(), view)
        };
        let Some((stencil, length)) = found else {
            let length = match self.key.kind.count {
                0 => self.read_without_stencil::<S, f32, 0>(simd, cache, view, row),
                1 => self.read_without_stencil::<S, F, 1>(simd, cache, view, row),
                2 => self.read_without_stencil::<S, F, 2>(simd, cache, view, row),
                _ => self.read_without_stencil::<S, F, 3>(simd, cache, view, row),
            };
            return self.after(text, length?);
        };
        if self.key.kind.count > 0 {
            self.store::<F>(row, floats::convert(simd, view, &stencil.plan())?);
        }
        if self.key.kind.has_rest { self.after_rest(text, length) } else { Some(&text[length..]) }
    }

    /// Reads a group that no stencil fits, and returns its length. Unless stencils are paused, it makes one for the
    /// next rows.
    #[inline(always)]
    fn read_without_stencil<S: Simd, F: Real, const COUNT: usize>(
        &mut self,
        simd: S,
        cache: &mut StencilCache,
        text: &TextView,
        row: usize,
    ) -> Option<usize> {
        if !self.uses_stencils() {
            return out_of_line!(simd, self.read_any_shape::<S, F, COUNT>(simd, text, row));
        }
        out_of_line!(simd, {
            let found = any::locate::<F, COUNT>(simd, text, &self.key.kind.syntax)?;
            if let Some(surroundings) = Surroundings::of::<COUNT>(text, &found) {
                self.surroundings = Some(surroundings);
            }
            let place = if self.lookups.pay(1) { cache.add(simd, text, &found, &mut self.key) } else { None };
            self.last = place.unwrap_or(NO_STENCIL);
            self.expected = if self.repeats.pause() == 0 { self.last } else { NO_STENCIL };
            self.store::<F>(row, floats::convert(simd, text, &found.plan)?);
            Some(found.length)
        })
    }

    /// Reads a group without using or making a stencil, and returns its length.
    #[inline(always)]
    pub fn read_any_shape<S: Simd, F: Real, const COUNT: usize>(
        &mut self,
        simd: S,
        text: &TextView,
        row: usize,
    ) -> Option<usize> {
        let syntax = &self.key.kind.syntax;
        let (values, length) = if COUNT > 0
            && let Some(surroundings) = &self.surroundings
            && let Some((plan, length)) = short::locate::<COUNT>(simd, text, surroundings, syntax.point)
        {
            (floats::convert(simd, text, &plan)?, length)
        } else {
            let found = any::locate::<F, COUNT>(simd, text, syntax)?;
            (floats::convert(simd, text, &found.plan)?, found.length)
        };
        self.store::<F>(row, values);
        Some(length)
    }

    /// Like [`Self::read`].
    #[inline(always)]
    pub fn read_without_vectors<'t, F: Real>(&mut self, text: &'t [u8], row: usize) -> Option<&'t [u8]> {
        let (GroupKind { syntax, count, .. }, view) = (&self.key.kind, text.first_chunk()?);
        let mut at = syntax.after_keyword(view, *count > 0)?;
        let slots = &mut cast_slice_mut::<_, F>(&mut self.values)[row * usize::from(*count)..][..(*count).into()];
        for (lane, slot) in slots.iter_mut().enumerate() {
            let start = if lane == 0 { syntax.after_padding(view, at)? } else { syntax.after_gap(view, at)? };
            let (value, length) = decimal_prefix_with::<F>(bytes_at::<64>(view, start), syntax.point)?;
            if !value.into().is_finite() {
                return None;
            }
            (*slot, at) = (value, start + length);
        }
        self.after(text, syntax.after_end(view, at)?)
    }

    /// The text of the next group or line, after a group of `length` bytes.
    #[inline(always)]
    pub fn after<'t>(&self, text: &'t [u8], length: usize) -> Option<&'t [u8]> {
        let (own, rest) = text.split_at_checked(length)?;
        let is_whole = own.last() == Some(&b'\n') || !self.key.kind.syntax.ends_line;
        if is_whole { Some(rest) } else { self.after_rest(text, length) }
    }

    /// Passes the comment or the lone CR that ends a line.
    #[inline(never)]
    fn after_rest<'t>(&self, text: &'t [u8], length: usize) -> Option<&'t [u8]> {
        text.get(next_line(text, length - 1, self.key.kind.syntax.has_comments)?..)
    }
}
