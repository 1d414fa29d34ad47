//! Reads rows of numbers with a sieve.

use bytemuck::cast_slice_mut;

use super::number_rows::{NumberRows, Stretch};
use super::reader::Reader;
use super::scalar::Real;
use super::sieve::{Decimals, Run, Sieve};
use super::simd::{Mantissas, Simd};
use super::skeleton::{Field, LANES, Skeleton, group_size};
use crate::text::lines::Cursor;

impl<S: Simd> Reader<'_, S> {
    /// Reads rows like the one from `previous` up to the cursor, which stencils have accepted, until there are `most`.
    #[inline(always)]
    pub(super) fn sift_rows(&mut self, previous: usize, cursor: Cursor, rows: &mut NumberRows, most: usize) -> Cursor {
        let is_restless = || rows.stretches.iter().any(|stretch| stretch.guide.habit.is_restless);
        let Some(sieve) = self.simd.sieve().filter(|_| rows.lines == 1 && is_restless()) else { return cursor };
        let (line, text) = self.text[previous..].split_at(cursor.offset - previous);
        match rows.stretches.len() {
            1 => self.sift::<1>(sieve, line, text, cursor, rows, most),
            2 => self.sift::<2>(sieve, line, text, cursor, rows, most),
            3 => self.sift::<3>(sieve, line, text, cursor, rows, most),
            4 => self.sift::<4>(sieve, line, text, cursor, rows, most),
            _ => cursor,
        }
    }

    #[inline(always)]
    fn sift<const STRETCHES: usize>(
        &mut self,
        sieve: impl Sieve,
        line: &[u8],
        text: &[u8],
        cursor: Cursor,
        NumberRows { stretches, sifting, count, .. }: &mut NumberRows,
        most: usize,
    ) -> Cursor {
        let Some(stretches) = stretches.first_chunk_mut::<STRETCHES>() else { return cursor };
        let (first, most) = (*count, most - *count);
        let Some(skeleton) = sifting.skeleton(most, || trace(line, stretches)) else { return cursor };
        // With more decimals, narrowing the quotient could round it the wrong way.
        let finest = if stretches.iter().all(|stretch| stretch.is_wide) { Mantissas::MOST_DIGITS } else { 12 };
        let sifted = sieve.decimals(
            Run { text, skeleton, most },
            Decimals { point: stretches[0].form.point, finest },
            #[inline(always)]
            move |lines, lanes| {
                for (stretch, lanes) in stretches.iter_mut().zip(lanes.chunks_exact(group_size(STRETCHES))) {
                    match stretch.is_wide {
                        true => store::<f64>(stretch, first + lines, lanes),
                        false => store::<f32>(stretch, first + lines, lanes),
                    }
                }
            },
        );
        sifting.review(sifted, most);
        *count += sifted.lines;
        self.tally.sifted_lines += sifted.lines as u64;
        Cursor { offset: cursor.offset + sifted.bytes, line: cursor.line + sifted.lines as u32 }
    }
}

#[inline(always)]
fn store<F: Real>(Stretch { form, values, .. }: &mut Stretch, row: usize, lanes: &[f64]) {
    let slots: &mut [F] = &mut cast_slice_mut(values)[row * usize::from(form.count)..][..LANES];
    slots.iter_mut().zip(lanes).for_each(|(slot, &value)| *slot = F::from_f64(value));
}

/// `None` if the line has more than a keyword, separators and plain decimals.
#[inline(never)]
fn trace(line: &[u8], stretches: &[Stretch]) -> Option<Skeleton> {
    let (form, group_size) = (stretches[0].form, group_size(stretches.len()));
    let is_numeric = |byte: u8| byte.is_ascii_digit() || byte == b'-' || byte == form.point;
    let is_foreign = |&&byte: &&u8| !(is_numeric(byte) || byte.is_ascii_whitespace() || Some(byte) == form.mark);
    (line.iter().filter(is_foreign).count() == form.keyword.len()).then_some(())?;
    let mut fields = Vec::with_capacity(LANES);
    let mut end = 0;
    for (group, stretch) in stretches.iter().enumerate() {
        let stride = usize::from(stretch.form.count);
        for lane in group * group_size..group * group_size + stride {
            let start = end + line[end..].iter().position(|&byte| is_numeric(byte))?;
            end = start + line[start..].iter().position(|&byte| !is_numeric(byte))?;
            let longest = Mantissas::MOST_DIGITS.into();
            fields.push(Field { bytes: start..end, longest, values: 0..=0, lane: Some((lane, stride)) });
        }
    }
    Skeleton::trace(line, &fields, group_size)
}
