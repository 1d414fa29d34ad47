//! Converts queued tokens to `u32`, checking the slashes and the sign before each.

use super::simd::{MAX_LANES, Simd, Vector};
use super::window::{Queue, Window, array_at_mut};

/// Every `STRIDE`th token of a queue, and what must stand before its digits.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Column<const STRIDE: usize> {
    pub first: usize,
    pub slashes: u8,
    pub negative: bool,
    /// Subtracted from each magnitude. One that is smaller is refused.
    pub base: u32,
}

/// Appends the column's magnitudes to `out`. `None`, leaving rubbish there, if a token has the wrong slashes or sign,
/// has more than digits, or does not fit.
pub(crate) fn convert<S: Simd, const STRIDE: usize>(
    simd: S,
    window: &Window,
    queue: &Queue,
    column: Column<STRIDE>,
    out: &mut Vec<u32>,
) -> Option<()> {
    let (start, count) = (out.len(), queue.len / STRIDE);
    out.resize(start + count + MAX_LANES, 0);
    let values = &mut out[start..];
    match column.negative {
        true => simd.enter(
            #[inline(always)]
            move || convert_signed::<S, STRIDE, 1>(simd, window, queue, column, values),
        ),
        false => simd.enter(
            #[inline(always)]
            move || convert_signed::<S, STRIDE, 0>(simd, window, queue, column, values),
        ),
    }?;
    out.truncate(start + count);
    Some(())
}

#[inline(always)]
fn convert_signed<S: Simd, const STRIDE: usize, const SIGN: isize>(
    simd: S,
    window: &Window,
    queue: &Queue,
    column: Column<STRIDE>,
    out: &mut [u32],
) -> Option<()> {
    // The eight bytes before the digits are compared with these. Only the column's own slashes and sign may match.
    let lead = simd.splat(u64::from_le_bytes(if SIGN == 0 { *b"......//" } else { *b".....//-" }));
    let compared = simd.splat(u64::MAX << (48 - 8 * SIGN));
    let expected = simd.splat(!(u64::MAX >> (8 * (u32::from(column.slashes) + SIGN as u32))));
    let (zeros, nine, word, base) =
        (simd.splat_byte(b'0'), simd.splat_byte(9), simd.splat(64), simd.splat(column.base.into()));
    let (text, queued, count, mut done) = (window.text(), queue.tokens(), out.len() - MAX_LANES, 0);
    // Knowing these to be the same tokens, the compiler would pull each offset out of a vector, which is slower.
    let measured = std::hint::black_box(queued);
    while done < count {
        let first = (column.first + STRIDE * done) as u16;
        let tokens = queued.group(first);
        let bits = simd.token_bits::<STRIDE>(measured.group(first)) - simd.splat(8 * SIGN as u64);
        let (before, digits) = simd.gather(
            #[inline(always)]
            |lane| text.bytes(tokens[STRIDE * lane][0], SIGN - 8),
        );
        let mut bad = before.equal_bytes(lead) & compared ^ expected;
        if SIGN == 1 {
            bad = bad | bits.equals(simd.splat(0));
        }
        // Shifting drops what follows the token and right-aligns it.
        let low = (digits ^ zeros).shl(word.excess(bits));
        let mut value = low.decimal() - base;
        let surplus = bits.excess(word);
        if (bad | surplus | low.excess_bytes(nine) | value & simd.splat(1 << 63)).nonzero_lanes() != 0 {
            let (last, _) = simd.gather(
                #[inline(always)]
                |lane| text.bytes(tokens[STRIDE * lane][1], -8),
            );
            let last = (last ^ zeros) & simd.splat(!0).shl(word.excess(bits));
            let high = (digits ^ zeros).shl(word.excess(surplus));
            value = high.decimal().mul_low(simd.splat(100_000_000)) + last.decimal() - base;
            bad = bad | last.excess_bytes(nine) | high.excess_bytes(nine) | surplus.excess(word);
            let failed = (bad | value.shr(simd.splat(32))).nonzero_lanes();
            // Lanes past the end hold stale tokens.
            if failed != 0 && done + (failed.trailing_zeros() as usize) < count {
                return None;
            }
        }
        value.store_low(array_at_mut(out, done));
        done += S::LANES;
    }
    Some(())
}
