//! Converts queued tokens to correctly rounded floats.
//!
//! A lane holds eight bytes of its token, the first of which is the separator, so that is checked too. Digits stay
//! left-aligned: bytes past the end count as zeros, the whole part moves up one byte over the point, and the point's
//! place picks the power of ten.

use bytemuck::cast_slice_mut;

use super::powers::{SPLIT, SPLIT_BIAS};
use super::queue::Queue;
use super::scalar::{DROPPED_BITS, Real, TIE, decimal_prefix};
use super::simd::{GROUP, MAX_LANES, Simd, Token, Vector};
use super::spelling;
use super::window::{Text, Window, array_at_mut};

/// By the point's place, the divisor of sixteen digit slots.
const SHORT_DIVISORS: [f64; 8] = [1e15, 1e14, 1e13, 1e12, 1e11, 1e10, 1e9, 1e8];

/// How numbers are set apart and written.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Marks {
    /// The separator before each.
    pub lead: u8,
    /// The decimal mark.
    pub point: u8,
    /// Whether the separator stands once, even if it is a blank.
    pub is_strict: bool,
}

impl Marks {
    pub fn after(lead: u8) -> Self {
        Self { lead, point: b'.', is_strict: false }
    }
}

// The forms of number that a vector can take. Each is dearer than the one before.
const SHORT: u8 = 0;
const TAILED: u8 = 1;
const LONG: u8 = 2;

#[inline]
pub(super) fn one<F: Real>(text: Text, [start, end]: Token, marks: Marks) -> Option<F> {
    let (&lead, rest) = text.from(start).split_first()?;
    let length = usize::from(end - start).checked_sub(1).filter(|_| lead == marks.lead)?;
    let value = match marks.point {
        b'.' => decimal_prefix::<F>(rest).filter(|&(_, read)| read == length)?.0,
        _ => spelling::number::<F>(&rest[..length])?.0,
    };
    value.into().is_finite().then_some(value)
}

/// Returns how many tokens needed the scalar fallback.
pub(super) fn convert<S: Simd, F: Real>(
    simd: S,
    window: &mut Window,
    queue: &mut Queue,
    marks: Marks,
    out: &mut [F],
) -> Option<usize> {
    let dearer = |form: u8| if form == SHORT && F::IS_NARROW { TAILED } else { LONG };
    let starts_long = queue.as_slice().iter().take(3).any(|&[start, end]| end - start > 16);
    let mut form = if starts_long { dearer(SHORT) } else { SHORT };
    let mut is_tidy = false;
    let mut done = 0;
    let mut misses = 0;
    let mut fallbacks = 0;
    loop {
        let text = window.text();
        let mut failed;
        (done, failed) = match form {
            SHORT => convert_from::<S, F, SHORT>(simd, text, queue, marks, done..queue.len(), out),
            TAILED => convert_from::<S, F, TAILED>(simd, text, queue, marks, done..queue.len(), out),
            _ => convert_from::<S, F, LONG>(simd, text, queue, marks, done..queue.len(), out),
        };
        if failed == 0 {
            return Some(fallbacks);
        }
        let [start, _] = queue.group(done as u16)[failed.trailing_zeros() as usize];
        let is_padded = matches!(*text.bytes(start, 0), [lead, next] if lead != marks.lead || next <= b' ');
        if is_padded && !std::mem::replace(&mut is_tidy, true) {
            queue.tidy(window, marks, 1);
            form = SHORT;
            continue;
        }
        if form != LONG {
            failed = convert_from::<S, F, LONG>(simd, text, queue, marks, done..done + 1, out).1;
        }
        for lane in (0..S::LANES).filter(|lane| failed >> lane & 1 == 1) {
            out[done + lane] = one(text, queue.group(done as u16)[lane], marks)?;
            fallbacks += 1;
        }
        done += S::LANES;
        misses += 1;
        // Where a form keeps missing, stop trying it.
        if misses * S::LANES * 4 > done + 8 * S::LANES {
            form = dearer(form);
            misses = 0;
        }
    }
}

/// Converts the vectors that start within `range`, up to the first that has tokens of another form. Returns its start,
/// and a bit for each such token.
#[inline(always)]
fn convert_from<S: Simd, F: Real, const FORM: u8>(
    simd: S,
    text: Text,
    queue: &Queue,
    marks: Marks,
    range: std::ops::Range<usize>,
    out: &mut [F],
) -> (usize, u32) {
    simd.with_features(
        #[inline(always)]
        move || {
            // Knowing these to be the same tokens, the compiler would pull each offset out of a vector, which is slower.
            let measured = std::hint::black_box(queue);
            let mut first = range.start;
            while first < range.end {
                let tokens = queue.group(first as u16);
                let bits = simd.token_bits::<1>(measured.group(first as u16));
                let (value, mut bad) = match FORM {
                    LONG => long_form::<S, F>(simd, text, tokens, bits, marks),
                    _ => short_form::<S, FORM>(simd, text, tokens, bits, marks),
                };
                let on_tie = store(simd, value, array_at_mut(out, first));
                if FORM != TAILED {
                    bad = bad | on_tie;
                }
                if !bad.is_zero() {
                    // Lanes past the end hold stale tokens.
                    let failed = bad.nonzero_lanes() & ((1 << (queue.len() - first).min(MAX_LANES)) - 1);
                    if failed != 0 {
                        return (first, failed);
                    }
                }
                first += S::LANES;
            }
            (first, 0)
        },
    )
}

/// Stores the lanes, and flags those on an f32 tie, where rounding a second time could go the wrong way.
#[inline(always)]
fn store<S: Simd, F: Real>(simd: S, value: S::Vector, out: &mut [F; MAX_LANES]) -> S::Vector {
    if F::IS_NARROW {
        value.store_narrowed(array_at_mut(cast_slice_mut(out), 0));
        (value & simd.splat(DROPPED_BITS)).equals(simd.splat(TIE))
    } else {
        value.store(array_at_mut(cast_slice_mut(out), 0));
        simd.splat(0)
    }
}

/// The digit values of the word that starts `skipped` bits into a span of `bits`, and a mask of the bytes past its end.
#[inline(always)]
fn digit_word<S: Simd>(simd: S, word: S::Vector, bits: S::Vector, skipped: u64) -> (S::Vector, S::Vector) {
    let past = simd.splat(!0).shl(bits.excess(simd.splat(skipped)));
    ((word ^ simd.splat_byte(b'0')).without(past), past)
}

/// A mask of the bytes before the point, or before the end if that comes first.
#[inline(always)]
fn before_point<S: Simd>(simd: S, digits: S::Vector, past: S::Vector, marks: Marks) -> S::Vector {
    let stop = digits.equal_bytes(simd.splat_byte(marks.point ^ b'0')) | past;
    (stop - simd.splat(1)).without(stop)
}

/// Moves the bytes of `whole` up by one, over the point.
#[inline(always)]
fn close_point<S: Simd>(simd: S, digits: S::Vector, whole: S::Vector) -> S::Vector {
    let byte = simd.splat(8);
    (digits & whole).shl(byte) | digits.without(whole.shl(byte) | simd.splat(0xFF))
}

/// A mask of the separator and the minus sign that `first` starts with. Any other separator stays, and is no digit.
#[inline(always)]
fn head<S: Simd>(simd: S, first: S::Vector, marks: Marks) -> S::Vector {
    first.equal_bytes(simd.splat(u16::from_le_bytes([marks.lead, b'-']).into())) & simd.splat(0xFFFF)
}

/// Up to sixteen bytes with the point among the first eight, no plus and no exponent. Fourteen digits and their power
/// of ten are exact in f64, so one division rounds correctly. Returns the value and the lanes that are not of this form.
///
/// If `FORM` is [`TAILED`], sixteen more digits may follow. They add less than one to the last of the others, so they
/// matter to an f32 only if a tie lies that near.
#[inline(always)]
fn short_form<S: Simd, const FORM: u8>(
    simd: S,
    text: Text,
    tokens: &[Token; GROUP],
    bits: S::Vector,
    marks: Marks,
) -> (S::Vector, S::Vector) {
    let (first, second) = simd.rows::<1, 0>(text, tokens, 0);
    let head = head(simd, first, marks);
    let (high, past) = digit_word(simd, first, bits, 0);
    let (low, _) = digit_word(simd, second, bits, 64);
    let high = high.without(head);
    let whole = before_point(simd, high, past, marks);
    let high = close_point(simd, high, whole);

    let mantissa = high.decimal().mul_low(simd.splat(100_000_000)) + low.decimal();
    let divisor = (whole & simd.splat_byte(1)).sum_bytes().look_up(&SHORT_DIVISORS);
    let value = simd.to_float(mantissa).float_div(divisor);
    let sign = head.shl(simd.splat(48)) & simd.splat(1 << 63);
    let mut greatest_digits = high.max_bytes(low);
    let mut bad = whole & simd.splat(1 << 63) | bits.excess(simd.splat(if FORM == TAILED { 256 } else { 128 }));
    if FORM == TAILED {
        let (third, fourth) = simd.rows::<1, 0>(text, tokens, 16);
        let tail = digit_word(simd, third, bits, 128).0.max_bytes(digit_word(simd, fourth, bits, 192).0);
        greatest_digits = greatest_digits.max_bytes(tail);
        let bound = simd.to_float(mantissa + simd.splat(1) + tail.equals(simd.splat(0))).float_div(divisor);
        bad = bad | ((value + simd.splat(TIE - 1)) ^ (bound + simd.splat(TIE))).without(simd.splat(DROPPED_BITS));
    }
    (value | sign, bad | greatest_digits.excess_bytes(simd.splat_byte(9)))
}

/// The exponent among a token's last eight bytes: its value, its length in bits, and the lanes where it is malformed.
#[inline(always)]
fn exponent<S: Simd>(simd: S, last: S::Vector, bits: S::Vector) -> (S::Vector, S::Vector, S::Vector) {
    let zero = simd.splat(0);
    let byte = simd.splat(8);
    let inside = simd.splat(!0).shl(simd.splat(64).excess(bits));
    let letter = (last | simd.splat_byte(0x20)).equal_bytes(simd.splat_byte(b'e')) & inside;
    let suffix = letter | (zero - letter);
    let after = suffix.shl(byte);
    let sign_place = after.without(after.shl(byte));
    let minus = last.equal_bytes(simd.splat_byte(b'-')) & sign_place;
    let places = after.without(minus | last.equal_bytes(simd.splat_byte(b'+')) & sign_place);
    let digits = (last ^ simd.splat_byte(b'0')) & places;
    let bad = digits.excess_bytes(simd.splat_byte(9)) | suffix & places.equals(zero);
    let positive = minus.equals(zero);
    (positive - (digits.decimal() ^ positive), (suffix & simd.splat_byte(8)).sum_bytes(), bad)
}

/// Up to 24 bytes with the point among the first sixteen, and then an exponent.
#[inline(always)]
fn long_form<S: Simd, F: Real>(
    simd: S,
    text: Text,
    tokens: &[Token; GROUP],
    token_bits: S::Vector,
    marks: Marks,
) -> (S::Vector, S::Vector) {
    let zero = simd.splat(0);
    let byte = simd.splat(8);
    let (first, second) = simd.rows::<1, 0>(text, tokens, 0);
    let (third, _) = simd.rows::<1, 0>(text, tokens, 16);
    let (last, _) = simd.rows::<1, 1>(text, tokens, -8);
    let (exponent, exponent_bits, mut bad) = exponent(simd, last, token_bits);
    let bits = token_bits - exponent_bits;

    let head = head(simd, first, marks);
    let prefix = head | first.equal_bytes(simd.splat_byte(b'+')) & simd.splat(0xFF00);
    let (high, high_past) = digit_word(simd, first, bits, 0);
    let (middle, middle_past) = digit_word(simd, second, bits, 64);
    let (low, _) = digit_word(simd, third, bits, 128);
    let high = high.without(prefix);
    let whole = before_point(simd, high, high_past, marks);
    let spills = whole.equals(simd.splat(!0));
    let more = before_point(simd, middle, middle_past, marks) & spills;
    let middle = middle.without(spills) | (close_point(simd, middle, more) | high.shr(simd.splat(56))) & spills;
    let high = close_point(simd, high, whole);
    let point = ((whole & simd.splat_byte(1)) + (more & simd.splat_byte(1))).sum_bytes();

    let no_digits = whole.equals(prefix) & bits.excess(point.shl(simd.splat(3)) + byte).equals(zero);
    bad = bad | high.max_bytes(middle).max_bytes(low).excess_bytes(simd.splat_byte(9)) | no_digits;
    bad = bad | bits.excess(simd.splat(192)) | more & simd.splat(1 << 63);

    let upper = simd.to_float(high.decimal().mul_low(simd.splat(100_000_000)) + middle.decimal());
    let index = exponent + point + simd.splat(SPLIT_BIAS as u64 - 23);
    let mut indices = [0; MAX_LANES];
    index.store(&mut indices);
    let power = simd.gather(
        #[inline(always)]
        |lane| bytemuck::cast_ref(&SPLIT[indices[lane] as usize % SPLIT.len()]),
    );
    let (value, doubt) = scale::<S, F>(simd, upper, simd.to_float(low.decimal()), power);
    let sign = head.shl(simd.splat(48)) & simd.splat(1 << 63);
    (value | sign, bad | doubt | index.without(simd.splat(SPLIT.len() as u64 - 1)))
}

/// `(upper * 10^8 + lower) * power`, and the lanes where it may not round to the right `F`.
#[inline(always)]
fn scale<S: Simd, F: Real>(
    simd: S,
    upper: S::Vector,
    lower: S::Vector,
    (power, power_rest): (S::Vector, S::Vector),
) -> (S::Vector, S::Vector) {
    let zero = simd.splat(0);
    let hundred_million = simd.splat(1e8f64.to_bits());
    let product = upper.float_mul(hundred_million);
    if F::IS_NARROW {
        // Three roundings and a truncated power put this within eight units of the truth; f32 cares only near a tie.
        let value = product.float_add(lower).float_mul(power);
        let near_tie = ((value + simd.splat(16)) & simd.splat(DROPPED_BITS & !31)).equals(simd.splat(TIE));
        let binade = value.shr(simd.splat(52));
        let abnormal = simd.splat(1023 - 125).excess(binade) | binade.excess(simd.splat(1023 + 125));
        return (value, near_tie | abnormal.without(value.equals(zero)));
    }
    // Carry each rounding error along, which leaves an error near 2^-100, then see that 2^-90 would not matter.
    let rest = upper.product_error(hundred_million, product).float_add(lower);
    let mantissa = product.float_add(rest);
    let rest = rest.float_sub(mantissa.float_sub(product));
    let value = mantissa.float_mul(power);
    let cross = mantissa.float_mul(power_rest).float_add(rest.float_mul(power));
    let error = mantissa.product_error(power, value).float_add(cross);
    let margin = value.float_mul(simd.splat((1023 - 90) << 52));
    let above = value.float_add(error.float_add(margin));
    (above, above ^ value.float_add(error.float_sub(margin)))
}
