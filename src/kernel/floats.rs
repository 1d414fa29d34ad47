//! Converts queued tokens to correctly rounded floats.
//!
//! A lane holds eight bytes of its token, starting one byte early so that the separator before it is checked too.
//! Digits stay left-aligned: bytes past the end count as zeros, the whole part moves up one byte over the point, and
//! the point's place picks the power of ten.

use bytemuck::cast_slice_mut;

use super::powers::{SPLIT, SPLIT_BIAS};
use super::scalar::{self, DROPPED_BITS, Real, TIE};
use super::simd::{GROUP, MAX_LANES, Simd, Token, Vector};
use super::window::{Queue, Text, Window, array_at_mut};

/// By the point's place, the divisor of sixteen digit slots.
const SHORT_DIVISORS: [f64; 8] = [1e15, 1e14, 1e13, 1e12, 1e11, 1e10, 1e9, 1e8];

/// Appends the queue's values to `out`. Returns how many needed the scalar fallback, or `None`, leaving rubbish in
/// `out`, if a token is not a plain finite number.
pub(crate) fn convert<S: Simd, F: Real>(simd: S, window: &Window, queue: &Queue, out: &mut Vec<F>) -> Option<usize> {
    if queue.len == 0 {
        return Some(0);
    }
    let start = out.len();
    out.resize(start + queue.len + MAX_LANES, F::zeroed());
    let values = &mut out[start..];
    let (mut done, mut misses, mut fallbacks) = (0, 0, 0);
    while done < queue.len {
        // Where the short form keeps missing, stop trying it.
        let give_up = misses * S::LANES * 4 > done + 8 * S::LANES;
        if !give_up {
            done = simd.enter(
                #[inline(always)]
                || convert_short(simd, window, queue, done, values),
            );
            misses += 1;
        }
        let until = if give_up { queue.len } else { queue.len.min(done + S::LANES) };
        if done < until {
            fallbacks += simd.enter(
                #[inline(always)]
                || convert_long(simd, window, queue, done..until, values),
            )?;
        }
        done = until;
    }
    out.truncate(start + queue.len);
    Some(fallbacks)
}

/// Converts from `first` on, and returns the start of the first group that needs the long form.
#[inline(always)]
fn convert_short<S: Simd, F: Real>(simd: S, window: &Window, queue: &Queue, first: usize, out: &mut [F]) -> usize {
    let (text, queued, count, mut first) = (window.text(), queue.tokens(), queue.len, first);
    while first < count {
        let (value, bad) = short_form(simd, text, queued.group(first as u16));
        let failed = (bad | store(simd, value, array_at_mut(out, first))).nonzero_lanes();
        if failed != 0 && failed & live_lanes(count - first) != 0 {
            break;
        }
        first += S::LANES;
    }
    first
}

#[inline(always)]
fn convert_long<S: Simd, F: Real>(
    simd: S,
    window: &Window,
    queue: &Queue,
    range: std::ops::Range<usize>,
    out: &mut [F],
) -> Option<usize> {
    let (text, queued, mut first, mut fallbacks) = (window.text(), queue.tokens(), range.start, 0);
    while first < range.end {
        let (tokens, values) = (queued.group(first as u16), array_at_mut(out, first));
        let (value, bad) = long_form::<S, F>(simd, text, tokens);
        let failed = (bad | store(simd, value, values)).nonzero_lanes();
        if failed != 0 {
            fallbacks += convert_singly(text, tokens, failed & live_lanes(queue.len - first), values)?;
        }
        first += S::LANES;
    }
    Some(fallbacks)
}

/// One bit for each lane that holds one of the `remaining` tokens, and not a stale one.
fn live_lanes(remaining: usize) -> u32 {
    (1 << remaining.min(MAX_LANES)) - 1
}

#[cold]
fn convert_singly<F: Real>(text: &Text, tokens: &[Token], lanes: u32, out: &mut [F]) -> Option<usize> {
    for lane in (0..MAX_LANES).filter(|lane| lanes >> lane & 1 == 1) {
        if text.bytes(tokens[lane][0], -1) == b"/" {
            return None;
        }
        out[lane] = scalar::finite(text.of(tokens[lane]))?;
    }
    Some(lanes.count_ones() as usize)
}

/// Stores the lanes, and flags those on an f32 tie, where rounding a second time could go the wrong way.
#[inline(always)]
pub(super) fn store<S: Simd, F: Real>(simd: S, value: S::Vector, out: &mut [F; MAX_LANES]) -> S::Vector {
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
fn before_point<S: Simd>(simd: S, digits: S::Vector, past: S::Vector) -> S::Vector {
    let stop = digits.equal_bytes(simd.splat_byte(b'.' ^ b'0')) | past;
    (stop - simd.splat(1)).without(stop)
}

/// Moves the bytes of `whole` up by one, over the point.
#[inline(always)]
fn close_point<S: Simd>(simd: S, digits: S::Vector, whole: S::Vector) -> S::Vector {
    let byte = simd.splat(8);
    (digits & whole).shl(byte) | digits.without(whole.shl(byte) | simd.splat(0xFF))
}

/// Up to fifteen bytes with the point among the first seven, no plus and no exponent. Fourteen digits and their power
/// of ten are exact in f64, so one division rounds correctly. Returns the value and the lanes that are not of this form.
#[inline(always)]
fn short_form<S: Simd>(simd: S, text: &Text, tokens: &[Token; GROUP]) -> (S::Vector, S::Vector) {
    let bits = simd.token_bits::<1>(tokens) + simd.splat(8);
    let (first, second) = simd.gather(
        #[inline(always)]
        |lane| text.bytes(tokens[lane][0], -1),
    );
    let head = first.equal_bytes(simd.splat(u16::from_le_bytes(*b"/-").into())) & simd.splat(0xFFFF);
    let prefix = head | simd.splat(0xFF);
    let ((high, past), (low, _)) = (digit_word(simd, first, bits, 0), digit_word(simd, second, bits, 64));
    let high = high.without(prefix);
    let whole = before_point(simd, high, past);
    let high = close_point(simd, high, whole);

    let nine = simd.splat_byte(9);
    let bad = (high.excess_bytes(nine) | low.excess_bytes(nine) | bits.excess(simd.splat(128)))
        | (head & simd.splat(0xFF) | whole & simd.splat(1 << 63) | whole.equals(prefix));

    let mantissa = high.decimal().mul_low(simd.splat(100_000_000)) + low.decimal();
    let divisor = (whole & simd.splat_byte(1)).sum_bytes().look_up(&SHORT_DIVISORS);
    let sign = head.shl(simd.splat(48)) & simd.splat(1 << 63);
    (simd.to_float(mantissa).float_div(divisor) | sign, bad)
}

/// The exponent among a token's last eight bytes: its value, its length in bits, and the lanes where it is malformed.
#[inline(always)]
fn exponent<S: Simd>(simd: S, last: S::Vector, bits: S::Vector) -> (S::Vector, S::Vector, S::Vector) {
    let (zero, byte) = (simd.splat(0), simd.splat(8));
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

/// Up to 23 bytes with the point among the first fifteen, and then an exponent.
#[inline(always)]
fn long_form<S: Simd, F: Real>(simd: S, text: &Text, tokens: &[Token; GROUP]) -> (S::Vector, S::Vector) {
    let (zero, byte, nine) = (simd.splat(0), simd.splat(8), simd.splat_byte(9));
    let token_bits = simd.token_bits::<1>(tokens);
    let (first, second) = simd.gather(
        #[inline(always)]
        |lane| text.bytes(tokens[lane][0], -1),
    );
    let (third, _) = simd.gather(
        #[inline(always)]
        |lane| text.bytes(tokens[lane][0], 15),
    );
    let (last, _) = simd.gather(
        #[inline(always)]
        |lane| text.bytes(tokens[lane][1], -8),
    );
    let (exponent, exponent_bits, mut bad) = exponent(simd, last, token_bits);
    let bits = token_bits + byte - exponent_bits;

    let head = first.equal_bytes(simd.splat(u16::from_le_bytes(*b"/-").into())) & simd.splat(0xFFFF);
    let prefix = head | first.equal_bytes(simd.splat_byte(b'+')) & simd.splat(0xFF00) | simd.splat(0xFF);
    let ((high, high_past), (middle, middle_past)) =
        (digit_word(simd, first, bits, 0), digit_word(simd, second, bits, 64));
    let (high, (low, _)) = (high.without(prefix), digit_word(simd, third, bits, 128));
    let whole = before_point(simd, high, high_past);
    let spills = whole.equals(simd.splat(!0));
    let more = before_point(simd, middle, middle_past) & spills;
    let middle = middle.without(spills) | (close_point(simd, middle, more) | high.shr(simd.splat(56))) & spills;
    let high = close_point(simd, high, whole);
    let point = ((whole & simd.splat_byte(1)) + (more & simd.splat_byte(1))).sum_bytes();

    let no_digits = whole.equals(prefix) & bits.excess(point.shl(simd.splat(3)) + byte).equals(zero);
    bad = bad | high.excess_bytes(nine) | middle.excess_bytes(nine) | low.excess_bytes(nine) | no_digits;
    bad = bad | bits.excess(simd.splat(192)) | head & simd.splat(0xFF) | more & simd.splat(1 << 63);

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
    let (zero, hundred_million) = (simd.splat(0), simd.splat(1e8f64.to_bits()));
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
    let rest = upper.float_mul_sub(hundred_million, product).float_add(lower);
    let mantissa = product.float_add(rest);
    let rest = rest.float_sub(mantissa.float_sub(product));
    let value = mantissa.float_mul(power);
    let cross = mantissa.float_mul(power_rest).float_add(rest.float_mul(power));
    let error = mantissa.float_mul_sub(power, value).float_add(cross);
    let margin = value.float_mul(simd.splat((1023 - 90) << 52));
    let above = value.float_add(error.float_add(margin));
    (above, above ^ value.float_add(error.float_sub(margin)))
}
