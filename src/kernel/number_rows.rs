//! Reads runs of rows of numbers.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};

use super::floats;
use super::guide::Guide;
use super::numbers::{Form, NumberStencil};
use super::reader::{PREFETCH_DISTANCE, Reader};
use super::scalar::Real;
use super::shelf::Shelf;
use super::simd::{Simd, View};
use crate::text::fields::is_blank;
use crate::text::lines::Cursor;

/// The rows of one kind that are checked and stored together.
pub(crate) const MOST_ROWS: usize = 128;
/// The rows to a change of shape from which it pays to expect none.
const LEAST_STEADY_RUN: u32 = 3;

/// Up to three numbers that are read at once, and their values in the rows so far.
pub(crate) struct Stretch {
    form: Form,
    is_wide: bool,
    guide: Guide,
    /// Unless it is wide, they are f32.
    values: [f64; 3 * MOST_ROWS + 1],
}

/// Rows of one kind, each of one or more stretches.
pub(crate) struct NumberRows {
    stretches: Vec<Stretch>,
    has_comments: bool,
    count: usize,
    /// The line ends in a row.
    lines: u32,
    is_narrow: bool,
}

impl Stretch {
    pub fn new(form: Form, is_wide: bool) -> Self {
        Self { form, is_wide, guide: Guide::new(&form), values: [0.0; _] }
    }
}

impl NumberRows {
    pub fn new(stretches: Vec<Stretch>, has_comments: bool) -> Self {
        let lines = stretches.iter().filter(|stretch| stretch.form.ends_line).count() as u32;
        let is_narrow = stretches.iter().all(|stretch| !stretch.is_wide);
        Self { stretches, has_comments, count: 0, lines, is_narrow }
    }

    /// How many were read last.
    #[inline(always)]
    pub fn count(&self) -> usize {
        self.count
    }

    /// Those of one stretch, row by row, in the type that it was made for.
    #[inline(always)]
    pub fn values<F: Real>(&self, stretch: usize) -> &[F] {
        let Stretch { form, values, .. } = &self.stretches[stretch];
        &cast_slice(values)[..self.count * usize::from(form.count)]
    }

    /// Whether the line that `text` starts with is one of these, as far as two bytes tell.
    #[inline(always)]
    fn may_start(&self, text: [u8; 2]) -> bool {
        match *self.stretches[0].form.keyword.as_bytes() {
            [only] => text[0] == only && is_blank(text[1]),
            [first, second, ..] => text == [first, second],
            [] => true,
        }
    }
}

impl<S: Simd> Reader<'_, S> {
    /// Reads rows of any of the `kinds`, until one has `most`.
    pub fn number_rows(&mut self, cursor: Cursor, kinds: &mut [NumberRows], most: usize) -> Cursor {
        self.stencils.numbers.make_room();
        kinds.iter_mut().for_each(|rows| rows.count = 0);
        let cursor = self.simd.enter(
            #[inline(always)]
            || self.read_rows(cursor, kinds, most.min(MOST_ROWS)),
        );
        for NumberRows { stretches, count, .. } in kinds.iter_mut().filter(|rows| rows.count > 0) {
            stretches.iter_mut().for_each(|stretch| stretch.guide.habit.review(*count, LEAST_STEADY_RUN));
        }
        cursor
    }

    #[inline(always)]
    fn read_rows(&mut self, mut cursor: Cursor, kinds: &mut [NumberRows], most: usize) -> Cursor {
        let is_only = kinds.len() == 1;
        loop {
            let at = if is_only { cursor.offset } else { self.after_blanks(cursor.offset) };
            let Some(&start) = self.peek(at) else { return cursor };
            let kind = kinds.iter_mut().find(|rows| is_only || rows.may_start(start));
            let Some(rows) = kind.filter(|rows| rows.count < most) else { return cursor };
            let Some(offset) = self.read_row(at, rows) else { return cursor };
            cursor = Cursor { offset, line: cursor.line + rows.lines };
            rows.count += 1;
            if is_only || self.peek(offset) == Some(&start) {
                let first = &rows.stretches[0];
                cursor = match (rows.stretches.len(), rows.is_narrow, first.guide.is_long) {
                    (1, true, false) => self.read_plain_rows::<f32, 1, 2>(cursor, rows, most),
                    (1, true, true) => self.read_plain_rows::<f32, 1, 3>(cursor, rows, most),
                    (2, true, false) => self.read_plain_rows::<f32, 2, 2>(cursor, rows, most),
                    (3, true, false) => self.read_plain_rows::<f32, 3, 2>(cursor, rows, most),
                    (1, false, false) => self.read_plain_rows::<f64, 1, 2>(cursor, rows, most),
                    _ => cursor,
                };
            }
        }
    }

    /// Returns the start of the next line.
    #[inline(always)]
    fn read_row(&mut self, mut at: usize, rows: &mut NumberRows) -> Option<usize> {
        let simd = self.simd;
        for Stretch { form, is_wide, guide, values } in &mut rows.stretches {
            let text: &View = self.peek(at)?;
            simd.prefetch(text.as_ptr().wrapping_add(PREFETCH_DISTANCE));
            let found = match guide.is_long {
                true => guide.look_up::<3>(simd, text, form.mark, &self.stencils.numbers),
                false => guide.look_up::<2>(simd, text, form.mark, &self.stencils.numbers),
            };
            let (stencil, length) = match found {
                Some(found) => found,
                None => {
                    let place = guide.search(simd, text, form, self.stencils)?;
                    let stencil = &self.stencils.numbers.stencils[usize::from(place)];
                    (stencil, stencil.length())
                }
            };
            match is_wide {
                true => {
                    floats::convert::<S, f64>(simd, text, stencil, slots(values, form, rows.count), self.fallbacks)?
                }
                false => {
                    floats::convert::<S, f32>(simd, text, stencil, slots(values, form, rows.count), self.fallbacks)?
                }
            }
            at += usize::from(length);
            if form.ends_line != stencil.ends_line {
                at = self.next_line(at, rows.has_comments)?;
            }
        }
        Some(at)
    }

    /// Reads on for as long as the rows need nothing unusual. That keeps its loop small, and many rows under way.
    #[inline(always)]
    fn read_plain_rows<F: Real, const STRETCHES: usize, const BLOCKS: usize>(
        &self,
        cursor: Cursor,
        rows: &mut NumberRows,
        most: usize,
    ) -> Cursor {
        let (simd, text, shelf) = (self.simd, &self.text[cursor.offset..], &self.stencils.numbers);
        let Some(stretches) = rows.stretches.first_chunk_mut::<STRETCHES>() else { return cursor };
        let first = rows.count;
        let (rest, count) = simd.enter(
            #[inline(always)]
            move || plain_rows::<S, F, STRETCHES, BLOCKS>(simd, text, shelf, stretches, first..most),
        );
        rows.count = count;
        Cursor { offset: self.text.len() - rest, line: cursor.line + (count - first) as u32 * rows.lines }
    }
}

/// Returns how much of `text` is left, and the first of `rows` that it has not read.
#[inline(always)]
fn plain_rows<S: Simd, F: Real, const STRETCHES: usize, const BLOCKS: usize>(
    simd: S,
    mut text: &[u8],
    shelf: &Shelf<NumberStencil>,
    stretches: &mut [Stretch; STRETCHES],
    rows: Range<usize>,
) -> (usize, usize) {
    #[inline(always)]
    fn read<'t, S: Simd, F: Real, const BLOCKS: usize>(
        simd: S,
        text: &'t [u8],
        shelf: &Shelf<NumberStencil>,
        stretch: &mut Stretch,
        row: usize,
    ) -> Option<&'t [u8]> {
        let Stretch { form, guide, values, .. } = stretch;
        let view = text.first_chunk()?;
        let (stencil, length) = guide.look_up::<BLOCKS>(simd, view, form.mark, shelf)?;
        (stencil.ends_line == form.ends_line).then_some(())?;
        *slots(values, form, row) = floats::convert_quickly::<S, F>(simd, view, stencil)?;
        Some(&text[length.into()..])
    }
    for row in rows.clone() {
        simd.prefetch(text.as_ptr().wrapping_add(PREFETCH_DISTANCE));
        let mut rest = read::<S, F, BLOCKS>(simd, text, shelf, &mut stretches[0], row);
        if STRETCHES > 1
            && let Some(text) = rest
        {
            rest = read::<S, F, BLOCKS>(simd, text, shelf, &mut stretches[1], row);
        }
        if STRETCHES > 2
            && let Some(text) = rest
        {
            simd.prefetch(text.as_ptr().wrapping_add(PREFETCH_DISTANCE));
            rest = read::<S, F, BLOCKS>(simd, text, shelf, &mut stretches[2], row);
        }
        let Some(rest) = rest else { return (text.len(), row) };
        text = rest;
    }
    (text.len(), rows.end)
}

#[inline(always)]
fn slots<'v, F: Real>(values: &'v mut [f64; 3 * MOST_ROWS + 1], form: &Form, row: usize) -> &'v mut [F; 4] {
    cast_slice_mut(values)[row % MOST_ROWS * usize::from(form.count % 4)..]
        .first_chunk_mut()
        .expect("there is room for every row")
}
