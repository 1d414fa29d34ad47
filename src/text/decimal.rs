//! Parses one decimal number at a time, for the grammars and for the fast path without vectors.

use bytemuck::Pod;
use lexical_core::FromLexical;

use super::powers::{EXACT, WHOLE};

/// The 29 bits that rounding to f32 drops from an f64, and their value when it lies exactly between two f32.
pub(crate) const DROPPED_BITS: u64 = (1 << 29) - 1;
pub(crate) const TIE: u64 = 1 << 28;

/// f32 or f64.
pub(crate) trait Real: Pod + FromLexical + Into<f64> + std::ops::Neg<Output = Self> {
    const IS_F32: bool;
    /// Dividing fifteen digits by up to this power of ten, in f64, gives a number of this type correctly rounded.
    const MOST_EXACT_DECIMALS: usize;
    fn from_f64(value: f64) -> Self;
}

impl Real for f32 {
    const IS_F32: bool = true;
    // The quotient is either on a tie or more than 5^-12 of a step away from it, so rounding it twice does no harm.
    const MOST_EXACT_DECIMALS: usize = 12;
    #[inline(always)]
    fn from_f64(value: f64) -> Self {
        value as f32
    }
}

impl Real for f64 {
    const IS_F32: bool = false;
    const MOST_EXACT_DECIMALS: usize = 22;
    #[inline(always)]
    fn from_f64(value: f64) -> Self {
        value
    }
}

/// The first eight bytes of `text` as digit values, and how many of them are digits before the first that is not.
#[inline(always)]
fn leading_digits(text: &[u8]) -> Option<(u64, u32)> {
    let word = u64::from_le_bytes(*text.first_chunk()?) ^ 0x3030_3030_3030_3030;
    Some((word, ((word.wrapping_add(0x7676_7676_7676_7676) | word) & 0x8080_8080_8080_8080).trailing_zeros() / 8))
}

/// The number that the lowest `count` bytes of `word` spell as digit values.
#[inline(always)]
fn eight_digits(word: u64, count: u32) -> u64 {
    let pairs = word.unbounded_shl(64 - 8 * count).wrapping_mul(0x0A01) >> 8 & 0x00FF_00FF_00FF_00FF;
    let quads = pairs.wrapping_mul(0x0064_0001) >> 16 & 0x0000_FFFF_0000_FFFF;
    quads.wrapping_mul(0x2710_0000_0001) >> 32
}

/// Adds the digits from `at` on to `value`, wrapping, and returns where they end.
#[inline(always)]
pub(crate) fn digits(text: &[u8], mut at: usize, value: &mut u64) -> usize {
    // Eight bytes at a time, so that the number of digits costs no mispredicted branch.
    while let Some((word, count)) = text.get(at..).and_then(leading_digits) {
        *value = value.wrapping_mul(WHOLE[count as usize]).wrapping_add(eight_digits(word, count));
        at += count as usize;
        if count < 8 {
            return at;
        }
    }
    while let Some(digit @ 0..=9) = text.get(at).map(|byte| byte.wrapping_sub(b'0')) {
        *value = value.wrapping_mul(10).wrapping_add(digit.into());
        at += 1;
    }
    at
}

/// The correctly rounded decimal number that `text` starts with, and its length. Overflow gives infinity.
#[inline(always)]
pub(crate) fn decimal_prefix<F: Real>(text: &[u8]) -> Option<(F, usize)> {
    decimal_prefix_with(text, b'.')
}

/// Like [`decimal_prefix`], for any decimal mark. A mark other than a point must stand between digits, and then the
/// rare number that needs lexical-core is declined.
#[inline(always)]
pub(crate) fn decimal_prefix_with<F: Real>(text: &[u8], point: u8) -> Option<(F, usize)> {
    let first = *text.first()?;
    let start = usize::from((first == b'-') | (first == b'+'));
    let mut mantissa = 0;
    let mut end = digits(text, start, &mut mantissa);
    let mut count = end - start;
    let mut exponent = 0i64;
    if text.get(end) == Some(&point) {
        let fraction = end + 1;
        let mut leading = mantissa;
        end = digits(text, fraction, &mut mantissa);
        let mut kept = end - fraction;
        if point != b'.' && (count == 0 || kept == 0) {
            return None;
        }
        // f32 needs no more than the first sixteen significant digits, except near a tie.
        if F::IS_F32 && count < 19 && count + kept > 19 {
            digits(&text[..fraction + 19 - count], fraction, &mut leading);
            if leading >= 10u64.pow(15) {
                (mantissa, kept) = (leading, 19 - count);
            }
        }
        (count, exponent) = (count + kept, -(kept as i64));
    }
    if count == 0 {
        return None;
    }
    if let Some(b'e' | b'E') = text.get(end) {
        let sign = text.get(end + 1).copied();
        let from = end + 1 + usize::from(matches!(sign, Some(b'-' | b'+')));
        let mut written = 0;
        end = digits(text, from, &mut written);
        match end - from {
            0 => return None,
            1..=4 if sign == Some(b'-') => exponent -= written as i64,
            1..=4 => exponent += written as i64,
            _ => exponent = i64::MAX,
        }
    }
    if count <= 19
        && let Some(power) = EXACT.get(exponent.unsigned_abs().min(99) as usize)
    {
        let value = if exponent < 0 { mantissa as f64 / power } else { mantissa as f64 * power };
        // Up to 2^53 the f64 is correctly rounded. Beyond, it is within twelve units: enough for f32 away from ties.
        let trusted = if F::IS_F32 { (value.to_bits() & DROPPED_BITS).abs_diff(TIE) > 16 } else { mantissa <= 1 << 53 };
        if trusted {
            return Some((F::from_f64(f64::from_bits(value.to_bits() | u64::from(first == b'-') << 63)), end));
        }
    }
    Some((lexical_core::parse(&text[..end]).ok()?, end))
}
