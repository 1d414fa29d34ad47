//! Converts the numbers under a stencil to correctly rounded floats. The compiler makes vectors of the arrays of four.

use std::array::from_fn;

use super::numbers::NumberStencil;
use super::powers::{EXACT, SPLIT, SPLIT_BIAS};
use super::scalar::{DROPPED_BITS, Real, TIE, decimal_prefix};
use super::simd::{Simd, View};
use super::spelling;

type Lanes = [f64; 4];

/// Declines numbers that need more than a few steps.
#[inline(always)]
pub(super) fn convert_quickly<S: Simd, F: Real>(simd: S, text: &View, stencil: &NumberStencil) -> Option<[F; 4]> {
    // A mantissa and its divisor are exact, so their quotient is correctly rounded. With at most twelve decimals it is
    // either on an f32 tie or more than 5^-12 of a step away from it, so rounding it once more does no harm.
    if stencil.traits & !(if F::IS_NARROW { 0 } else { NumberStencil::IS_FINE }) == 0 {
        let mantissas = simd.mantissas(text, &stencil.mantissas);
        return Some(from_fn(|lane| F::from_f64(mantissas[lane] / stencil.divisors[lane])));
    }
    if stencil.traits & NumberStencil::HAS_EXPONENT != 0 {
        None
    } else if F::IS_NARROW {
        Some(between_bounds(simd, text, stencil, [1.0; 4])?.map(|value| F::from_f64(value.into())))
    } else {
        Some(in_two_parts(simd, text, stencil, [0; 4])?.map(F::from_f64))
    }
}

/// `None` if a number is not finite. `fallbacks` counts those that are left to scalar code.
#[inline(always)]
pub(super) fn convert<S: Simd, F: Real>(
    simd: S,
    text: &View,
    stencil: &NumberStencil,
    values: &mut [F; 4],
    fallbacks: &mut u64,
) -> Option<()> {
    if let Some(quick) = convert_quickly(simd, text, stencil) {
        *values = quick;
        return Some(());
    }
    simd.enter(
        #[inline(always)]
        move || {
            let exponents = exponents(simd, text, stencil)?;
            // Fifteen digits and this exponent cannot overflow.
            if F::IS_NARROW
                && let Some(powers) = powers(exponents, 23)
                && let Some(narrow) = between_bounds(simd, text, stencil, powers.map(|[power, _]| power))
            {
                *values = narrow.map(|value| F::from_f64(value.into()));
            } else if let Some(exact) = in_two_parts(simd, text, stencil, exponents).and_then(narrowed) {
                *values = exact;
            } else {
                *values = singly(text, stencil, fallbacks)?;
            }
            Some(())
        },
    )
}

#[inline(always)]
fn exponents(simd: impl Simd, text: &View, stencil: &NumberStencil) -> Option<[i32; 4]> {
    let magnitudes = simd.integers::<false>(text, &stencil.exponents);
    let mut exponents = [0; 4];
    let mut are_signs = true;
    for lane in 0..3 {
        let at = stencil.exponent_signs[lane];
        let sign = if at == 0 { 1 } else { i32::from(b',') - i32::from(text[usize::from(at)]) };
        are_signs &= sign != 0;
        exponents[lane] = sign * magnitudes[lane] as i32;
    }
    are_signs.then_some(exponents)
}

/// The entry of [`SPLIT`] for each exponent, unless one is above `greatest` or below the table.
#[inline(always)]
fn powers(exponents: [i32; 4], greatest: i32) -> Option<[[f64; 2]; 4]> {
    let indices = exponents.map(|exponent| (exponent + SPLIT_BIAS as i32) as u32);
    let are_known = indices.iter().fold(true, |all, &index| all & (index <= (SPLIT_BIAS as i32 + greatest) as u32));
    are_known.then(|| from_fn(|lane| SPLIT[indices[lane] as usize % SPLIT.len()]))
}

/// Each number lies between its mantissa and, if that is cut, the next. If both give one f32, so does the number.
#[inline(always)]
fn between_bounds(simd: impl Simd, text: &View, stencil: &NumberStencil, scales: Lanes) -> Option<[f32; 4]> {
    /// More than the roundings below and a truncated power come to.
    const ERROR: f64 = 4.0 * f64::EPSILON;
    let units: Lanes = from_fn(|lane| scales[lane] / stencil.divisors[lane]);
    let mantissas = simd.mantissas(text, &stencil.mantissas);
    let lower: [f32; 4] = from_fn(|lane| (mantissas[lane] * (units[lane] * (1.0 - ERROR))) as f32);
    let upper: [f32; 4] =
        from_fn(|lane| ((mantissas[lane] + f64::from(stencil.cuts[lane])) * (units[lane] * (1.0 + ERROR))) as f32);
    (0..4).fold(true, |all, lane| all & (lower[lane] == upper[lane])).then_some(lower)
}

/// `one * other - product`, exactly, where `product` is the rounded `one * other`.
#[inline(always)]
fn product_error<S: Simd>(one: f64, other: f64, product: f64) -> f64 {
    if S::FUSES {
        return one.mul_add(other, -product);
    }
    // Dekker's way: the products of halves are exact.
    let halves = |whole: f64| {
        let scaled = whole * 134_217_729.0;
        let high = scaled - (scaled - whole);
        (high, whole - high)
    };
    let ((one_high, one_low), (high, low)) = (halves(one), halves(other));
    one_high * high - product + one_high * low + one_low * high + one_low * low
}

/// Carries each rounding error along, which leaves an error near 2^-100, then sees that 2^-90 would not matter.
#[inline(always)]
fn in_two_parts<S: Simd>(simd: S, text: &View, stencil: &NumberStencil, exponents: [i32; 4]) -> Option<Lanes> {
    const MARGIN: f64 = f64::from_bits((1023 - 90) << 52);
    if stencil.traits & NumberStencil::IS_ENDLESS != 0 {
        return None;
    }
    let counts = stencil.tails.counts;
    let powers = powers(from_fn(|lane| exponents[lane] - i32::from(stencil.fractions[lane] + counts[lane])), 31)?;
    let (power, power_rest): (Lanes, Lanes) = (powers.map(|parts| parts[0]), powers.map(|parts| parts[1]));
    let shift: Lanes = counts.map(|count| EXACT[usize::from(count % 16)]);
    let upper = simd.mantissas(text, &stencil.mantissas);
    let lower = simd.integers::<false>(text, &stencil.tails).map(|tail| f64::from(tail as i32));

    let product: Lanes = from_fn(|lane| upper[lane] * shift[lane]);
    let rest: Lanes = from_fn(|lane| product_error::<S>(upper[lane], shift[lane], product[lane]) + lower[lane]);
    let mantissa: Lanes = from_fn(|lane| product[lane] + rest[lane]);
    let rest: Lanes = from_fn(|lane| rest[lane] - (mantissa[lane] - product[lane]));
    let value: Lanes = from_fn(|lane| mantissa[lane] * power[lane]);
    let cross: Lanes = from_fn(|lane| mantissa[lane] * power_rest[lane] + rest[lane] * power[lane]);
    let error: Lanes = from_fn(|lane| product_error::<S>(mantissa[lane], power[lane], value[lane]) + cross[lane]);
    let above: Lanes = from_fn(|lane| value[lane] + (error[lane] + value[lane] * MARGIN));
    let below: Lanes = from_fn(|lane| value[lane] + (error[lane] - value[lane] * MARGIN));
    let agree = (0..4).fold(true, |all, lane| all & (above[lane] == below[lane]));
    agree.then(|| from_fn(|lane| above[lane].copysign(stencil.divisors[lane])))
}

/// Declines a value on an f32 tie, where rounding a second time could go the wrong way.
#[inline(always)]
fn narrowed<F: Real>(values: Lanes) -> Option<[F; 4]> {
    let is_safe =
        |value: f64| value == 0.0 || ((1e-37..1e38).contains(&value.abs()) && value.to_bits() & DROPPED_BITS != TIE);
    (!F::IS_NARROW || values.into_iter().all(is_safe)).then(|| values.map(F::from_f64))
}

#[cold]
fn singly<F: Real>(text: &View, stencil: &NumberStencil, fallbacks: &mut u64) -> Option<[F; 4]> {
    let mut values = [F::zeroed(); 4];
    for (lane, value) in values.iter_mut().enumerate().filter(|&(lane, _)| stencil.ends[lane] > 0) {
        let field = &text[stencil.mantissas.starts[lane].into()..stencil.ends[lane].into()];
        let plain = decimal_prefix::<F>(field).filter(|&(_, length)| length == field.len()).map(|(value, _)| value);
        let magnitude = plain.or_else(|| Some(spelling::number::<F>(field)?.0))?;
        if !magnitude.into().is_finite() {
            return None;
        }
        *value = if stencil.divisors[lane] < 0.0 { -magnitude } else { magnitude };
        *fallbacks += 1;
    }
    Some(values)
}
