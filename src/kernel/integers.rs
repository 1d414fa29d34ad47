//! Converts queued tokens to `u32`, checking the slashes and the sign before each.

use super::simd::{MAX_LANES, Simd, Vector};
use super::window::{Queue, Window, array_at, array_at_mut};

/// What must stand before the digits of each token, repeating.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Pattern {
    /// How many slashes come before each token of a repeat.
    pub slashes: &'static [u8],
    /// Every token has a minus sign, or none has.
    pub negative: bool,
}

impl Pattern {
    pub const PLAIN: Self = Self { slashes: &[0], negative: false };
}

/// Writes the queue's magnitudes to `out`, which needs [`MAX_LANES`] of slack. False if a token breaks the pattern,
/// has more than digits, or exceeds `u32`.
pub(crate) fn convert<S: Simd>(simd: S, window: &Window, queue: &Queue, pattern: Pattern, out: &mut [u32]) -> bool {
    simd.enter(
        #[inline(always)]
        || match pattern.negative {
            true => convert_signed::<S, 1>(simd, window, queue, pattern.slashes, out),
            false => convert_signed::<S, 0>(simd, window, queue, pattern.slashes, out),
        },
    )
}

#[inline(always)]
fn convert_signed<S: Simd, const SIGN: isize>(
    simd: S,
    window: &Window,
    queue: &Queue,
    slashes: &[u8],
    out: &mut [u32],
) -> bool {
    // The eight bytes before the digits end in `//` or `//-`. Each lane knows which of those bytes must match.
    let (lead, compared) = match SIGN {
        0 => (*b"......//", 0xFFFF << 48),
        _ => (*b".....//-", 0xFF_FFFF << 40),
    };
    let (mut expected, mut phase) = ([0u64; 2 * MAX_LANES], 0);
    for (matches, &count) in expected.iter_mut().zip(slashes.iter().cycle()) {
        *matches = !(u64::MAX >> (8 * (u32::from(count) + SIGN as u32)));
    }
    let (zeros, nine, word) = (simd.splat_byte(b'0'), simd.splat_byte(9), simd.splat(64));
    let (step, mut first) = (S::LANES % slashes.len(), 0);
    while first < queue.len {
        let tokens = queue.group(first);
        let bits = simd.token_bits(tokens) - simd.splat(8 * SIGN as u64);
        let (before, digits) = simd.gather(
            #[inline(always)]
            |lane| window.bytes(tokens[lane][0], SIGN - 8),
        );
        let matches = before.equal_bytes(simd.splat(u64::from_le_bytes(lead))) & simd.splat(compared);
        let mut bad = matches ^ simd.load(array_at(&expected, phase % MAX_LANES));
        if SIGN == 1 {
            bad = bad | bits.equals(simd.splat(0));
        }
        // Shifting drops what follows the token and right-aligns it.
        let low = (digits ^ zeros).shl(word.excess(bits));
        let mut value = low.decimal();
        let surplus = bits.excess(word);
        if (bad | surplus | low.excess_bytes(nine)).nonzero_lanes() != 0 {
            let (last, _) = simd.gather(
                #[inline(always)]
                |lane| window.bytes(tokens[lane][1], -8),
            );
            let last = (last ^ zeros) & simd.splat(!0).shl(word.excess(bits));
            let high = (digits ^ zeros).shl(word.excess(surplus));
            value = high.decimal().mul_low(simd.splat(100_000_000)) + last.decimal();
            bad = bad | last.excess_bytes(nine) | high.excess_bytes(nine) | surplus.excess(word);
            if (bad | value.shr(simd.splat(32))).nonzero_lanes() & queue.live_lanes(first) != 0 {
                return false;
            }
        }
        value.store_low(array_at_mut(out, first));
        first += S::LANES;
        phase += step;
        phase -= if phase >= slashes.len() { slashes.len() } else { 0 };
    }
    true
}
