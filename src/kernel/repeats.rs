//! Converts a run of lines that differ only in their digits, as the faces of a large mesh do.
//!
//! Comparing the text with itself one line earlier proves that every line is spelled like the first. Their numbers are
//! then at known places, and need neither an index nor further checks.

use std::ops::Range;

use bytemuck::Zeroable;

use super::floats::store;
use super::scalar::Real;
use super::simd::{MAX_LANES, Simd, Vector};
use super::window::{array_at, array_at_mut};

/// The numbers that a column converts in one step: whole lines of two, three or four, and whole vectors.
const STEP: usize = 24;
/// Twelve such lines fit a block.
const LONGEST_LINE: usize = 160;
const BLOCK: usize = 2048;
/// A row of sixteen bytes may start this far before its line.
const LEAD: usize = 16;
/// A shorter run does not repay its plan.
const SHORTEST_RUN: usize = 1024;
/// Batches double up to this many bytes, whose values are still in cache for what follows.
const LARGEST_BATCH: usize = 16 << 10;
const PREFETCH_DISTANCE: usize = 4096;

type Block = [u8; BLOCK + 2 * LEAD];

/// Whether `later`, which is whole blocks of 64 bytes, differs from `earlier` in more than its digits.
#[inline(always)]
fn differs<S: Simd>(simd: S, earlier: &[u8], later: &[u8]) -> bool {
    let (zeros, nine, mut difference) = (simd.splat_byte(b'0'), simd.splat_byte(9), simd.splat(0));
    for (earlier, later) in earlier.as_chunks::<64>().0.iter().zip(later.as_chunks::<64>().0) {
        simd.prefetch(later.as_ptr().wrapping_add(PREFETCH_DISTANCE));
        for at in (0..64).step_by(8 * S::LANES) {
            let earlier = (simd.load(&earlier[at..]) ^ zeros).excess_bytes(nine);
            difference = difference | (earlier ^ (simd.load(&later[at..]) ^ zeros).excess_bytes(nine));
        }
    }
    difference.nonzero_lanes() != 0
}

/// The line at `start`, with its line feed, if enough like it follow.
pub(crate) fn repeated_line<S: Simd>(simd: S, text: &[u8], start: usize) -> Option<&[u8]> {
    let ahead = text.get(start..start + SHORTEST_RUN + BLOCK)?;
    let length = memchr::memchr(b'\n', &ahead[..LONGEST_LINE])? + 1;
    let differs = simd.enter(
        #[inline(always)]
        || differs(simd, ahead, &ahead[length..][..128]) || differs(simd, ahead, &ahead[length..][..SHORTEST_RUN]),
    );
    (!differs).then_some(&ahead[..length])
}

/// Where the numbers that go to one array are, in the lines of one step.
#[derive(Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Plan {
    /// The digits among each number's sixteen bytes.
    masks: [[u64; STEP]; 2],
    signs: [u64; STEP],
    /// Where those bytes start in a block.
    rows: [u32; STEP],
}

/// One number of a line.
#[derive(Clone, Copy, Default)]
pub(crate) struct Field {
    row: usize,
    mask: u128,
    negative: bool,
}

/// The low halves of the bytes in `range`.
fn digit_mask(range: Range<usize>) -> u128 {
    let from = |byte: usize| u128::from_ne_bytes([0x0F; 16]).unbounded_shl(8 * byte as u32);
    from(range.start) & !from(range.end)
}

impl Field {
    /// Up to nine digits, which end its row.
    pub fn integer(digits: Range<usize>) -> Option<Self> {
        let start = (digits.len() <= 9).then(|| 16 - digits.len())?;
        Some(Self { row: LEAD + digits.end - 16, mask: digit_mask(start..16), negative: false })
    }

    /// A valid `number` with up to seven digits before its point and eight after. The point is the row's eighth byte.
    pub fn decimal(number: &[u8], start: usize) -> Option<Self> {
        let sign = usize::from(number.starts_with(b"-"));
        let whole = number[sign..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        let fraction = if sign + whole < number.len() { number[sign + whole..].strip_prefix(b".")? } else { &[] };
        (whole <= 7 && fraction.len() <= 8 && fraction.iter().all(u8::is_ascii_digit)).then(|| Self {
            row: LEAD + start + sign + whole - 7,
            mask: digit_mask(7 - whole..7) | digit_mask(8..8 + fraction.len()),
            negative: sign == 1,
        })
    }
}

/// Lines like the one that ends at `start`, each with `width` numbers for each of `N` arrays.
pub(crate) struct Run<'a, const N: usize> {
    text: &'a [u8],
    pub start: usize,
    line_length: usize,
    lines_a_step: usize,
    batch: usize,
    plans: [Plan; N],
}

impl<'a, const N: usize> Run<'a, N> {
    /// `field` gives each array's numbers in the line. `width` is two, three or four.
    pub fn new(text: &'a [u8], line: Range<usize>, width: usize, field: impl Fn(usize, usize) -> Field) -> Self {
        let plans = std::array::from_fn(|array| {
            let mut plan = Plan::zeroed();
            for place in 0..width {
                let Field { row, mask, negative } = field(array, place);
                for (later, lane) in (place..STEP).step_by(width).enumerate() {
                    (plan.masks[0][lane], plan.masks[1][lane]) = (mask as u64, (mask >> 64) as u64);
                    (plan.rows[lane], plan.signs[lane]) =
                        ((row + later * line.len()) as u32, u64::from(negative) << 63);
                }
            }
            plan
        });
        Self { text, start: line.end, line_length: line.len(), lines_a_step: STEP / width, batch: BLOCK, plans }
    }

    /// Appends the next batch's integers, less one, wrapping. Returns its number of lines, which is 0 at the run's end.
    pub fn indices<S: Simd>(&mut self, simd: S, out: [&mut Vec<u32>; N]) -> usize {
        let is_long = self.plans.iter().any(|plan| plan.masks[0] != [0; STEP]);
        match is_long {
            true => self.convert(
                simd,
                out,
                #[inline(always)]
                |high, low, _, out| {
                    (high.decimal().mul_low(simd.splat(100_000_000)) + low.decimal() - simd.splat(1)).store_low(out);
                    simd.splat(0)
                },
            ),
            false => self.convert(
                simd,
                out,
                #[inline(always)]
                |_, low, _, out| {
                    (low.decimal() - simd.splat(1)).store_low(out);
                    simd.splat(0)
                },
            ),
        }
    }

    /// Like [`Self::indices`]. Fifteen digits and 10^8 are exact in f64, so one division rounds correctly.
    pub fn decimals<S: Simd, F: Real>(&mut self, simd: S, out: [&mut Vec<F>; N]) -> usize {
        self.convert(
            simd,
            out,
            #[inline(always)]
            |high, low, sign, out| {
                let mantissa = high.decimal().mul_low(simd.splat(10_000_000)) + low.decimal();
                store(simd, simd.to_float(mantissa).float_div(simd.splat(1e8f64.to_bits())) | sign, out)
            },
        )
    }

    /// `finish` stores the values of two words of digits and a sign, and flags the lanes that it is unsure of.
    fn convert<S: Simd, T: Zeroable + Copy>(
        &mut self,
        simd: S,
        mut out: [&mut Vec<T>; N],
        finish: impl Fn(S::Vector, S::Vector, S::Vector, &mut [T; MAX_LANES]) -> S::Vector,
    ) -> usize {
        let step_bytes = self.lines_a_step * self.line_length;
        let (most, starts) = (self.batch / step_bytes, out.each_ref().map(|out| out.len()));
        let mut room = out.each_mut().map(|out| {
            let start = out.len();
            out.resize(start + most * STEP + MAX_LANES, T::zeroed());
            &mut out[start..]
        });
        let steps = simd.enter(
            #[inline(always)]
            || {
                for step in 0..most {
                    let Some(block) = self.block(simd, self.start + step * step_bytes, step_bytes) else { return step };
                    let mut doubt = simd.splat(0);
                    for (plan, room) in self.plans.iter().zip(&mut room) {
                        let values: &mut [T; STEP + MAX_LANES] = array_at_mut(room, step * STEP);
                        for first in (0..STEP).step_by(S::LANES) {
                            let (high, low) = simd.gather(
                                #[inline(always)]
                                |lane| array_at(block, plan.rows[first + lane] as usize),
                            );
                            let high = high & simd.load(bytemuck::cast_slice(&plan.masks[0][first..]));
                            let low = low & simd.load(bytemuck::cast_slice(&plan.masks[1][first..]));
                            let sign = simd.load(bytemuck::cast_slice(&plan.signs[first..]));
                            doubt = doubt | finish(high, low, sign, array_at_mut(values, first));
                        }
                    }
                    if doubt.nonzero_lanes() != 0 {
                        return step;
                    }
                }
                most
            },
        );
        out.iter_mut().zip(starts).for_each(|(out, start)| out.truncate(start + steps * STEP));
        self.start += steps * step_bytes;
        self.batch = if steps == most { LARGEST_BATCH.min(2 * self.batch) } else { 0 };
        steps * self.lines_a_step
    }

    /// The block whose lines start at `start`, if `length` bytes of them are like the line before.
    #[inline(always)]
    fn block<S: Simd>(&self, simd: S, start: usize, length: usize) -> Option<&'a Block> {
        let block: &Block = self.text.get(start.checked_sub(LEAD)?..)?.first_chunk()?;
        let later = &block[LEAD..][..length.next_multiple_of(64)];
        (!differs(simd, &self.text[start - self.line_length..], later)).then_some(block)
    }
}
