//! Reads runs of rows of numbers.

use bytemuck::{cast_slice, cast_slice_mut};

use super::floats;
use super::guide::Guide;
use super::numbers::Form;
use super::reader::{PREFETCH_DISTANCE, Reader};
use super::scalar::Real;
use super::sieve::Sifting;
use super::simd::{Simd, View};
use super::skeleton::LANES;
use crate::text::fields::is_blank;
use crate::text::lines::Cursor;

/// The rows of one kind that are checked and stored together.
pub(crate) const MOST_ROWS: usize = 128;
/// The rows to a change of shape from which it pays to expect none.
const LEAST_STEADY_RUN: u32 = 3;

type Values = [f64; 3 * MOST_ROWS + LANES];

/// Up to three numbers that are read at once, and their values in the rows so far.
pub(crate) struct Stretch {
    pub(super) form: Form,
    pub(super) is_wide: bool,
    pub(super) guide: Guide,
    /// Unless it is wide, they are f32.
    pub(super) values: Values,
}

/// Rows of one kind, each of one or more stretches.
pub(crate) struct NumberRows {
    pub(super) stretches: Vec<Stretch>,
    has_comments: bool,
    pub(super) count: usize,
    /// The line ends in a row.
    pub(super) lines: u32,
    pub(super) is_narrow: bool,
    pub(super) sifting: Sifting<Form>,
    /// Of the count.
    pub(super) sifted: usize,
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
        Self { stretches, has_comments, count: 0, lines, is_narrow, sifting: Sifting::new(), sifted: 0 }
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
        for NumberRows { stretches, count, sifted, .. } in kinds.iter_mut().filter(|rows| rows.count > 0) {
            let stencilled = *count - std::mem::take(sifted);
            stretches.iter_mut().for_each(|stretch| stretch.guide.habit.review(stencilled, LEAST_STEADY_RUN));
        }
        cursor
    }

    #[inline(always)]
    fn read_rows(&mut self, mut cursor: Cursor, kinds: &mut [NumberRows], most: usize) -> Cursor {
        let is_only = kinds.len() == 1;
        let mut kind = 0;
        loop {
            let at = if is_only { cursor.offset } else { self.after_blanks(cursor.offset) };
            let Some(&start) = self.peek(at) else { return cursor };
            let found = kinds.iter().position(|rows| is_only || rows.may_start(start));
            let Some(found) = found.filter(|&found| kinds[found].count < most) else { return cursor };
            let previous = std::mem::replace(&mut kind, found);
            let rows = &mut kinds[kind];
            let Some(offset) = self.read_row(at, rows) else { return cursor };
            cursor = Cursor { offset, line: cursor.line + rows.lines };
            rows.count += 1;
            let Some(&next) = self.peek(offset) else { return cursor };
            if is_only || next == start {
                cursor = self.sift_rows(cursor, None, rows, most);
                cursor = self.read_run(cursor, rows, most);
            } else if let Ok([lead, rows]) = kinds.get_disjoint_mut([previous, kind])
                && lead.may_start(next)
            {
                cursor = self.sift_rows(cursor, Some(lead), rows, most);
                cursor = self.read_pairs(cursor, lead, rows, most);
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
            let fallbacks = &mut self.tally.slow_numbers;
            match is_wide {
                true => floats::convert::<S, f64>(simd, text, stencil, slots(values, form, rows.count), fallbacks)?,
                false => floats::convert::<S, f32>(simd, text, stencil, slots(values, form, rows.count), fallbacks)?,
            }
            at += usize::from(length);
            if form.ends_line != stencil.ends_line {
                at = self.next_line(at, rows.has_comments)?;
            }
        }
        Some(at)
    }
}

#[inline(always)]
pub(super) fn slots<'v, F: Real>(values: &'v mut Values, form: &Form, row: usize) -> &'v mut [F; 4] {
    cast_slice_mut(values)[row % MOST_ROWS * usize::from(form.count % 4)..]
        .first_chunk_mut()
        .expect("there is room for every row")
}
