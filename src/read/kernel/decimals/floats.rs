//! Carries out a plan, giving correctly rounded floats. The compiler makes vectors of the arrays of four.

use super::plan::{ConversionPlan, MANTISSA_BYTES, NumberShape};
use crate::read::kernel::simd::{Simd, TextView, bytes_at, lanes, out_of_line};
use crate::text::decimal::{DROPPED_BITS, Real, TIE};
use crate::text::powers::{EXACT, split_power};

type Lanes = [f64; 4];

/// The values that `plan` locates in `text`. It declines the rare number that is too near halfway between two floats to
/// round with certainty.
#[inline(always)]
pub(super) fn convert<S: Simd, F: Real>(simd: S, text: &TextView, plan: &ConversionPlan) -> Option<[F; 4]> {
    let quick = convert_quickly(simd, text, plan);
    if quick.is_some() || !F::IS_F32 {
        return quick;
    }
    // With a copy, the quick cases need not keep the plan in memory.
    let plan = *plan;
    out_of_line!(simd, rounded_to_f32(with_tails(simd, text, &plan, digits(simd, text, plan.starts, plan.shuffles))?))
}

/// Like [`convert`], but for f32 it also declines a number whose first sixteen bytes do not decide its value, such as
/// one with many leading zeros.
#[inline(always)]
pub(super) fn convert_quickly<S: Simd, F: Real>(simd: S, text: &TextView, plan: &ConversionPlan) -> Option<[F; 4]> {
    let mantissas = digits(simd, text, plan.starts, plan.shuffles);
    if plan.is_exact {
        Some(lanes(|lane| F::from_f64(mantissas[lane] / plan.divisors[lane])))
    } else if F::IS_F32 {
        let values = between_bounds(mantissas, plan)?;
        Some(lanes(|lane| F::from_f64(values[lane].into())))
    } else {
        let values = with_tails(simd, text, plan, mantissas)?;
        Some(lanes(|lane| F::from_f64(values[lane])))
    }
}

#[inline(always)]
fn with_tails<S: Simd>(simd: S, text: &TextView, plan: &ConversionPlan, mantissas: Lanes) -> Option<Lanes> {
    let tails = lanes(|lane| plan.lengths[lane % 3].saturating_sub(MANTISSA_BYTES) % 16);
    let [starts @ .., _] = lanes(|lane| plan.starts[lane % 3] + MANTISSA_BYTES);
    let [shuffles @ .., _] = lanes(|lane| &NumberShape::of(tails[lane], tails[lane], true).shuffle);
    let exponents = lanes(|lane| -plan.decimals[lane % 3] - tails[lane] as isize);
    let magnitudes = in_two_parts::<S>(mantissas, digits(simd, text, starts, shuffles), tails, exponents)?;
    Some(lanes(|lane| magnitudes[lane].copysign(plan.divisors[lane])))
}

/// The whole numbers that the `shuffles` pick.
#[inline(always)]
fn digits(simd: impl Simd, text: &TextView, starts: [usize; 3], shuffles: [&[u8; MANTISSA_BYTES]; 3]) -> Lanes {
    simd.mantissas([bytes_at(text, starts[0]), bytes_at(text, starts[1]), bytes_at(text, starts[2])], shuffles)
}

/// A number with a tail lies between its mantissa and the next. If both give the same f32, so does the number.
#[inline(always)]
fn between_bounds(mantissas: Lanes, plan: &ConversionPlan) -> Option<[f32; 4]> {
    /// More than the roundings of the divisor and of the steps below come to.
    const ERROR: f64 = 4.0 * f64::EPSILON;
    let units: Lanes = lanes(|lane| 1.0 / plan.divisors[lane]);
    let lower: [f32; 4] = lanes(|lane| (mantissas[lane] * (1.0 - ERROR) * units[lane]) as f32);
    let upper: [f32; 4] =
        lanes(|lane| ((mantissas[lane] + f64::from(plan.has_tails[lane])) * (1.0 + ERROR) * units[lane]) as f32);
    let agree = (0..4).fold(true, |all, lane| all & (lower[lane] == upper[lane]));
    if agree { Some(lower) } else { None }
}

/// `one * other - product`, exactly, where `product` is the rounded `one * other`.
#[inline(always)]
fn product_error<S: Simd>(one: f64, other: f64, product: f64) -> f64 {
    if S::HAS_FMA {
        return one.mul_add(other, -product);
    }
    // Dekker's method: the products of halves are exact.
    let halves = |whole: f64| {
        let scaled = whole * 134_217_729.0;
        let high = scaled - (scaled - whole);
        (high, whole - high)
    };
    let ((one_high, one_low), (high, low)) = (halves(one), halves(other));
    one_high * high - product + one_high * low + one_low * high + one_low * low
}

/// Multiplies all the digits by their power of ten in double-double arithmetic, which leaves a relative error near
/// 2^-100. It declines a number whose f64 would change under an error of 2^-90.
#[inline(always)]
fn in_two_parts<S: Simd>(upper: Lanes, lower: Lanes, tails: [usize; 4], exponents: [isize; 4]) -> Option<Lanes> {
    const MARGIN: f64 = f64::from_bits((1023 - 90) << 52);
    let (mut power, mut power_rest, mut shift) = ([1.0; 4], [0.0; 4], [1.0; 4]);
    for lane in 0..3 {
        [power[lane], power_rest[lane]] = split_power(exponents[lane])?;
        shift[lane] = EXACT[tails[lane]];
    }
    let product: Lanes = lanes(|lane| upper[lane] * shift[lane]);
    let rest: Lanes = lanes(|lane| product_error::<S>(upper[lane], shift[lane], product[lane]) + lower[lane]);
    let mantissa: Lanes = lanes(|lane| product[lane] + rest[lane]);
    let rest: Lanes = lanes(|lane| rest[lane] - (mantissa[lane] - product[lane]));
    let value: Lanes = lanes(|lane| mantissa[lane] * power[lane]);
    let cross: Lanes = lanes(|lane| mantissa[lane] * power_rest[lane] + rest[lane] * power[lane]);
    let error: Lanes = lanes(|lane| product_error::<S>(mantissa[lane], power[lane], value[lane]) + cross[lane]);
    let above: Lanes = lanes(|lane| value[lane] + (error[lane] + value[lane] * MARGIN));
    let below: Lanes = lanes(|lane| value[lane] + (error[lane] - value[lane] * MARGIN));
    let agree = (0..4).fold(true, |all, lane| all & (above[lane] == below[lane]));
    if agree { Some(above) } else { None }
}

/// Rounds to `F`. For f32 it declines a value that is subnormal or halfway between two f32, where rounding a second
/// time could go the wrong way.
#[inline(always)]
fn rounded_to_f32<F: Real>(values: Lanes) -> Option<[F; 4]> {
    let is_safe = |value: f64| value == 0.0 || (value.abs() >= 1e-37 && value.to_bits() & DROPPED_BITS != TIE);
    if !F::IS_F32 || values.into_iter().all(is_safe) { Some(lanes(|lane| F::from_f64(values[lane]))) } else { None }
}
