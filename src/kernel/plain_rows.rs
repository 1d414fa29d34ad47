//! Reads on for as long as rows of numbers need nothing unusual. That keeps the loop small, and many rows under way.

use std::ops::Range;

use super::floats;
use super::number_rows::{NumberRows, Stretch, slots};
use super::numbers::NumberStencil;
use super::reader::{PREFETCH_DISTANCE, Reader};
use super::scalar::Real;
use super::shelf::Shelf;
use super::simd::{Simd, View};
use crate::text::lines::Cursor;

impl<S: Simd> Reader<'_, S> {
    /// Rows of one kind, until it has `most`.
    #[inline(always)]
    pub(super) fn read_run(&self, cursor: Cursor, rows: &mut NumberRows, most: usize) -> Cursor {
        match (rows.stretches.len(), rows.is_narrow, rows.stretches[0].guide.is_long) {
            (1, true, false) => self.read_plain::<f32, 0, 1, 2>(cursor, [], rows, most),
            (1, true, true) => self.read_plain::<f32, 0, 1, 3>(cursor, [], rows, most),
            (2, true, false) => self.read_plain::<f32, 0, 2, 2>(cursor, [], rows, most),
            (3, true, false) => self.read_plain::<f32, 0, 3, 2>(cursor, [], rows, most),
            (1, false, false) => self.read_plain::<f64, 0, 1, 2>(cursor, [], rows, most),
            _ => cursor,
        }
    }

    /// Rows of two kinds in turn, as where each position has its normal before it.
    #[inline(always)]
    pub(super) fn read_pairs(
        &self,
        cursor: Cursor,
        lead: &mut NumberRows,
        rows: &mut NumberRows,
        most: usize,
    ) -> Cursor {
        if lead.stretches.len() > 1 || !lead.is_narrow || !rows.is_narrow {
            return cursor;
        }
        match (rows.stretches.len(), lead.stretches[0].guide.is_long || rows.stretches[0].guide.is_long) {
            (1, false) => self.read_plain::<f32, 1, 1, 2>(cursor, [lead], rows, most),
            (1, true) => self.read_plain::<f32, 1, 1, 3>(cursor, [lead], rows, most),
            (2, false) => self.read_plain::<f32, 1, 2, 2>(cursor, [lead], rows, most),
            (2, true) => self.read_plain::<f32, 1, 2, 3>(cursor, [lead], rows, most),
            _ => cursor,
        }
    }

    /// Each of the `leads` has one stretch, and a row before each of `rows`.
    #[inline(always)]
    fn read_plain<F: Real, const LEADS: usize, const STRETCHES: usize, const BLOCKS: usize>(
        &self,
        cursor: Cursor,
        mut leads: [&mut NumberRows; LEADS],
        rows: &mut NumberRows,
        most: usize,
    ) -> Cursor {
        let (simd, text, shelf) = (self.simd, &self.text[cursor.offset..], &self.stencils.numbers);
        let room = most - leads.iter().fold(rows.count, |count, lead| count.max(lead.count));
        let Some(stretches) = rows.stretches.first_chunk_mut::<STRETCHES>() else { return cursor };
        let lead = leads.first_mut().map(|lead| (&mut lead.stretches[0], lead.count.wrapping_sub(rows.count)));
        let wanted = rows.count..rows.count + room;
        let (rest, end) = simd.enter(
            #[inline(always)]
            move || {
                plain_rows::<S, F, STRETCHES, BLOCKS>(simd, text, shelf, lead.filter(|_| LEADS > 0), stretches, wanted)
            },
        );
        let added = end - rows.count;
        let mut line = cursor.line;
        for rows in leads.into_iter().chain([rows]) {
            rows.count += added;
            line += added as u32 * rows.lines;
        }
        Cursor { offset: self.text.len() - rest, line }
    }
}

/// Returns how much of `text` is left, and the first of `rows` that it has not read. The `lead` is so many rows ahead.
#[inline(always)]
fn plain_rows<S: Simd, F: Real, const STRETCHES: usize, const BLOCKS: usize>(
    simd: S,
    mut text: &[u8],
    shelf: &Shelf<NumberStencil>,
    mut lead: Option<(&mut Stretch, usize)>,
    stretches: &mut [Stretch; STRETCHES],
    rows: Range<usize>,
) -> (usize, usize) {
    for row in rows.clone() {
        let mut rest = Some(text);
        if let Some((lead, ahead)) = &mut lead {
            rest = read::<S, F, BLOCKS>(simd, rest, shelf, lead, row.wrapping_add(*ahead));
        }
        rest = read::<S, F, BLOCKS>(simd, rest, shelf, &mut stretches[0], row);
        if STRETCHES > 1 {
            rest = read::<S, F, BLOCKS>(simd, rest, shelf, &mut stretches[1], row);
        }
        if STRETCHES > 2 {
            rest = read::<S, F, BLOCKS>(simd, rest, shelf, &mut stretches[2], row);
        }
        let Some(rest) = rest else { return (text.len(), row) };
        text = rest;
    }
    (text.len(), rows.end)
}

/// Reads one stretch from the start of `text`, and returns the rest.
#[inline(always)]
fn read<'t, S: Simd, F: Real, const BLOCKS: usize>(
    simd: S,
    text: Option<&'t [u8]>,
    shelf: &Shelf<NumberStencil>,
    Stretch { form, guide, values, .. }: &mut Stretch,
    row: usize,
) -> Option<&'t [u8]> {
    let view: &View = text?.first_chunk()?;
    simd.prefetch(view.as_ptr().wrapping_add(PREFETCH_DISTANCE));
    let (stencil, length) = guide.look_up::<BLOCKS>(simd, view, form.mark, shelf)?;
    (stencil.ends_line == form.ends_line).then_some(())?;
    *slots(values, form, row) = floats::convert_quickly::<S, F>(simd, view, stencil)?;
    Some(&text?[length.into()..])
}
