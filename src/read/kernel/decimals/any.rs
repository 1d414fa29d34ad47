//! Locates numbers one after another, with any padding, sign and exponent, and up to 31 bytes before the exponent.
//!
//! ```text
//! text        -3.14159265358979323e+02 1
//! non_digits  ..1.................11..1.   neither a digit nor the first sign
//! ```
//!
//! The first of `non_digits` is the point, and the next ends the digits. The mantissa is 314159265358979, and the tail 323.
//! Fourteen decimals less the exponent give the divisor -10^12.

use super::plan::{ConversionPlan, MANTISSA_BYTES, NumberShape};
use super::syntax::GroupSyntax;
use crate::read::kernel::simd::{Simd, TextView, bytes_at};
use crate::text::decimal::{Real, digits};
use crate::text::powers::split_power;

/// With fewer decimals than this, a mantissa could overflow f32. The grammar reads such numbers.
const LEAST_DECIMALS: isize = -23;

/// Where the numbers of a group are, and how to convert them.
#[derive(Clone, Copy)]
pub(super) struct Located {
    pub plan: ConversionPlan<'static>,
    pub after_keyword: usize,
    /// Where each number ends, with its exponent.
    pub ends: [usize; 3],
    pub length: usize,
}

#[inline(always)]
pub(super) fn locate<F: Real, const COUNT: usize>(
    simd: impl Simd,
    text: &TextView,
    syntax: &GroupSyntax,
) -> Option<Located> {
    let mut at = syntax.after_keyword(text, COUNT > 0)?;
    let mut found = Located { plan: ConversionPlan::ZEROS, after_keyword: at, ends: [0; 3], length: 0 };
    // As a loop this is not unrolled, and the plan would go through memory.
    if COUNT > 0 {
        at = found.add::<F>(simd, text, syntax.point, 0, syntax.after_padding(text, at)?)?;
    }
    if COUNT > 1 {
        at = found.add::<F>(simd, text, syntax.point, 1, syntax.after_gap(text, at)?)?;
    }
    if COUNT > 2 {
        at = found.add::<F>(simd, text, syntax.point, 2, syntax.after_gap(text, at)?)?;
    }
    found.length = syntax.after_end(text, at)?;
    Some(found)
}

impl Located {
    /// Adds the number at `start`, and returns where it ends.
    #[inline(always)]
    fn add<F: Real>(
        &mut self,
        simd: impl Simd,
        text: &TextView,
        point: u8,
        lane: usize,
        start: usize,
    ) -> Option<usize> {
        let number: &[u8; 64] = bytes_at(text, start);
        let sign = u32::from(number[0].wrapping_sub(b'+') & !2 == 0);
        let non_digits = !simd.digits(bytes_at(text, start)) & !sign;
        let whole = non_digits.trailing_zeros() as usize;
        let mut length = whole;
        if number[whole] == point {
            length = (non_digits & non_digits.wrapping_sub(1)).trailing_zeros() as usize;
        }
        if length >= 32 || whole >= MANTISSA_BYTES {
            return None;
        }
        // One side of a point may lack digits, unless the point is a comma.
        let (lacks_whole, lacks_decimals) = (whole == sign as usize, length == whole + 1);
        if (lacks_whole || lacks_decimals) && (point != b'.' || (lacks_whole && length <= whole + 1)) {
            return None;
        }

        let (plan, shape) = (&mut self.plan, NumberShape::of(length, whole, number[0] != b'-'));
        plan.set(lane, start, shape);
        plan.lengths[lane] = length;
        plan.is_exact &= length <= MANTISSA_BYTES.min(F::MOST_EXACT_DECIMALS + 2);
        if number[length] | 0x20 == b'e' {
            let (power, end) = exponent(number, length + 1)?;
            let decimals = plan.decimals[lane] - power;
            (plan.decimals[lane], length) = (decimals, end);
            if decimals < LEAST_DECIMALS {
                return None;
            }
            plan.divisors[lane] = split_power(decimals)?[0].copysign(shape.divisor);
            plan.is_exact &= decimals as usize <= F::MOST_EXACT_DECIMALS;
        }
        self.ends[lane] = start + length;
        Some(start + length)
    }
}

/// The value of the exponent whose sign or first digit is at `start`, and where it ends.
#[inline(always)]
fn exponent(number: &[u8; 64], start: usize) -> Option<(isize, usize)> {
    let [sign, tens, units, next] = *number[start..].first_chunk()?;
    // As C writes it, a sign and two digits.
    if sign.wrapping_sub(b'+') & !2 == 0 && tens.is_ascii_digit() && units.is_ascii_digit() && next < b'0' {
        let magnitude = isize::from(tens & 15) * 10 + isize::from(units & 15);
        return Some((if sign == b'-' { -magnitude } else { magnitude }, start + 3));
    }
    let (first, mut magnitude) = (start + usize::from(matches!(sign, b'+' | b'-')), 0);
    let end = digits(number, first, &mut magnitude);
    if !(1..=3).contains(&(end - first)) {
        return None;
    }
    Some((if sign == b'-' { -(magnitude as isize) } else { magnitude as isize }, end))
}
