//! Reads rows of numbers with a sieve, if their shape keeps changing.

use bytemuck::cast_slice_mut;

use super::number_rows::{NumberRows, Stretch};
use super::numbers::Form;
use super::reader::Reader;
use super::scalar::Real;
use super::sieve::{Decimals, Run, Sieve, Sifting};
use super::simd::{Mantissas, Simd, View};
use super::skeleton::{Field, LANES, Skeleton, group_size};
use crate::text::fields::is_blank;
use crate::text::lines::Cursor;

/// A stretch, and the row of it that comes next.
type Target<'a> = (&'a mut Stretch, usize);

impl<S: Simd> Reader<'_, S> {
    /// Reads until there are `most`. If there is a `lead`, a row of it comes before each of `rows`.
    #[inline(always)]
    pub(super) fn sift_rows(
        &mut self,
        cursor: Cursor,
        lead: Option<&mut NumberRows>,
        rows: &mut NumberRows,
        most: usize,
    ) -> Cursor {
        let is_restless = |rows: &NumberRows| rows.stretches.iter().any(|stretch| stretch.guide.habit.is_restless);
        match self.simd.sieve() {
            Some(sieve) if is_restless(rows) || lead.as_deref().is_some_and(is_restless) => {
                self.sift_restless_rows(sieve, cursor, lead, rows, most)
            }
            _ => cursor,
        }
    }

    #[inline(never)]
    fn sift_restless_rows(
        &mut self,
        sieve: impl Sieve,
        cursor: Cursor,
        mut lead: Option<&mut NumberRows>,
        rows: &mut NumberRows,
        most: usize,
    ) -> Cursor {
        let text = &self.text[cursor.offset..];
        let room = most - lead.iter().fold(rows.count, |count, lead| count.max(lead.count));
        let (sifting, row) = (&mut rows.sifting, rows.count);
        let leading = lead.as_deref_mut().map(|lead| (&mut lead.stretches[..], lead.count));
        let (count, bytes) = match (leading, &mut rows.stretches[..]) {
            (None, [a]) => sift(sieve, text, [(a, row)], sifting, room),
            (None, [a, b]) => sift(sieve, text, [(a, row), (b, row)], sifting, room),
            (None, [a, b, c]) => sift(sieve, text, [(a, row), (b, row), (c, row)], sifting, room),
            (Some(([lead], own)), [a]) => sift(sieve, text, [(lead, own), (a, row)], sifting, room),
            (Some(([lead], own)), [a, b]) => sift(sieve, text, [(lead, own), (a, row), (b, row)], sifting, room),
            _ => return cursor,
        };
        let mut lines = 0;
        for rows in lead.into_iter().chain([rows]) {
            (rows.count, rows.sifted) = (rows.count + count, rows.sifted + count);
            lines += count as u32 * rows.lines;
        }
        self.tally.sifted_lines += u64::from(lines);
        Cursor { offset: cursor.offset + bytes, line: cursor.line + lines }
    }
}

/// Returns the rows and the bytes that it has read.
#[inline(always)]
fn sift<const N: usize>(
    sieve: impl Sieve,
    text: &[u8],
    mut targets: [Target; N],
    sifting: &mut Sifting<Form>,
    most: usize,
) -> (usize, usize) {
    let forms = targets.each_ref().map(|(stretch, _)| stretch.form);
    // The first form tells whether there is a lead, and which.
    let Some(skeleton) = sifting.skeleton(forms[0], most, || trace(text.first_chunk()?, &forms)) else { return (0, 0) };
    // With more decimals, narrowing the quotient could round it the wrong way.
    let finest = if targets.iter().all(|(stretch, _)| stretch.is_wide) { Mantissas::MOST_DIGITS } else { 12 };
    let sifted = sieve.decimals(
        Run { text, skeleton, most },
        Decimals { point: forms[0].point, finest },
        #[inline(always)]
        move |before, lanes| {
            for ((stretch, first), lanes) in targets.iter_mut().zip(lanes.chunks_exact(group_size(N))) {
                match stretch.is_wide {
                    true => store::<f64>(stretch, *first + before, lanes),
                    false => store::<f32>(stretch, *first + before, lanes),
                }
            }
        },
    );
    sifting.review(sifted, most);
    (sifted.lines, sifted.bytes)
}

#[inline(always)]
fn store<F: Real>(Stretch { form, values, .. }: &mut Stretch, row: usize, lanes: &[f64]) {
    let slots: &mut [F] = &mut cast_slice_mut(values)[row * usize::from(form.count)..][..LANES];
    slots.iter_mut().zip(lanes).for_each(|(slot, &value)| *slot = F::from_f64(value));
}

/// For rows like the one that `text` starts with, if that has the `forms` and no comment. The sieve checks the numbers.
#[inline(never)]
fn trace(text: &View, forms: &[Form]) -> Option<Skeleton> {
    let after =
        |at: usize, is_part: &dyn Fn(u8) -> bool| Some(at + text[at..].iter().position(|&byte| !is_part(byte))?);
    let past = |at: usize, literal: &str| text[at..].starts_with(literal.as_bytes()).then_some(at + literal.len());
    let (mut at, mut fields) = (0, Vec::with_capacity(LANES));
    for (form, first_lane) in forms.iter().zip((0..).step_by(group_size(forms.len()))) {
        if !form.keyword.is_empty() {
            at = past(after(at, &is_blank)?, form.keyword)?;
        }
        for number in 0..form.count.into() {
            let start = form.after_gap(text, at, number > 0 || form.is_led)?;
            at = after(start, &|byte| byte.is_ascii_digit() || byte == b'-' || byte == form.point)?;
            let (longest, lane) = (Mantissas::MOST_DIGITS.into(), Some((first_lane + number, form.count.into())));
            fields.push((at > start).then_some(Field { bytes: start..at, longest, values: 0..=0, lane })?);
        }
        if form.ends_line {
            let end = after(at, &is_blank)?;
            at = past(end, "\n").or(past(end, "\r\n"))?;
        }
    }
    Skeleton::trace(&text[..at], &fields, group_size(forms.len()))
}
