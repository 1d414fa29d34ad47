//! Converts queued tokens to `u32`, checking what stands before the digits of each.

use super::queue::Queue;
use super::scalar::digits;
use super::simd::{GROUP, MAX_LANES, Simd, Token, Vector};
use super::window::{Text, array_at_mut};
use crate::text::fields::is_blank;

const ZEROS: u64 = u64::from_ne_bytes([b'0'; 8]);
const NINES: u64 = u64::from_ne_bytes([9; 8]);

/// The few bytes before a number's digits: its separator, and perhaps a sign.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Prefix {
    /// Its bytes, and then zero digits.
    pattern: u64,
    bits: u32,
}

impl Prefix {
    /// `separator` has one or two bytes.
    #[inline(always)]
    pub fn new(separator: &[u8], is_negative: bool) -> Self {
        let bytes = separator.iter().copied().chain(is_negative.then_some(b'-'));
        let prepend =
            |Self { pattern, bits }, byte: u8| Self { pattern: pattern << 8 | u64::from(byte), bits: bits + 8 };
        bytes.rev().fold(Self { pattern: ZEROS, bits: 0 }, prepend)
    }

    pub(super) fn blank(self) -> Option<u8> {
        Some(self.pattern as u8).filter(|&first| is_blank(first))
    }
}

/// The tokens of a queue that one conversion takes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Selection {
    /// The place of the first, which is less than the stride.
    pub first: usize,
    pub prefix: Prefix,
    /// 0 or 1, which is subtracted from each. One that is less becomes `u32::MAX`.
    pub base: u32,
}

pub(super) fn one(text: Text, [start, end]: Token, Selection { prefix, base, .. }: Selection) -> Option<u32> {
    let mut value = 0;
    let length = digits(text.from(start), prefix.bits as usize / 8, &mut value);
    let has_prefix = (text.word(start) ^ prefix.pattern) << (64 - prefix.bits) == 0;
    let value =
        u32::try_from(value).ok().filter(|_| has_prefix && length == usize::from(end - start) && length <= 16)?;
    Some(value.wrapping_sub(base))
}

pub(super) fn convert<S: Simd, const STRIDE: usize>(
    simd: S,
    text: Text,
    queue: &Queue,
    selection: Selection,
    out: &mut [u32],
) -> Option<u32> {
    let is_long = |&[start, end]: &Token| end.wrapping_sub(start) > 8;
    let starts_long = queue.as_slice().get(selection.first).is_some_and(is_long);
    let mut done = Done { count: 0, greatest: 0 };
    if !starts_long {
        done = simd.with_features(
            #[inline(always)]
            || convert_from::<S, STRIDE, false>(simd, text, queue, selection, done, out),
        );
    }
    if done.count < queue.len() / STRIDE {
        done = simd.with_features(
            #[inline(always)]
            || convert_from::<S, STRIDE, true>(simd, text, queue, selection, done, out),
        );
    }
    (done.count >= queue.len() / STRIDE).then_some(done.greatest)
}

#[derive(Clone, Copy)]
struct Done {
    count: usize,
    greatest: u32,
}

/// All ones in the first lanes, as many as the distance from the end of the ones.
static LIVE: [[u64; MAX_LANES]; 2] = [[u64::MAX; MAX_LANES], [0; MAX_LANES]];

/// Goes on up to the first vector that has a token of another form.
#[inline(always)]
fn convert_from<S: Simd, const STRIDE: usize, const LONG: bool>(
    simd: S,
    text: Text,
    queue: &Queue,
    selection: Selection,
    from: Done,
    out: &mut [u32],
) -> Done {
    let total = queue.len() / STRIDE;
    let mut count = from.count;
    let mut greatest = simd.splat(from.greatest.into());
    // Knowing these to be the same tokens, the compiler would pull each offset out of a vector, which is slower.
    let measured = std::hint::black_box(queue);
    while count < total {
        let first = (selection.first + STRIDE * count) as u16;
        let bits = simd.token_bits::<STRIDE>(measured.group(first));
        let (mut value, mut bad) = lanes::<S, STRIDE, LONG>(simd, text, queue.group(first), bits, selection);
        if total - count < S::LANES {
            let live = simd.load(bytemuck::cast_slice(&LIVE.as_flattened()[MAX_LANES - (total - count)..]));
            value = value & live;
            bad = bad & live;
        }
        if !bad.is_zero() {
            break;
        }
        greatest = greatest.max_low(value);
        value.store_low(array_at_mut(out, count));
        count += S::LANES;
    }
    let mut each = [0; MAX_LANES];
    greatest.store_low(&mut each);
    Done { count, greatest: each[..S::LANES].iter().copied().fold(0, u32::max) }
}

/// The values of tokens of up to eight bytes, or sixteen if `LONG`, and the lanes that are not of this form.
#[inline(always)]
fn lanes<S: Simd, const STRIDE: usize, const LONG: bool>(
    simd: S,
    text: Text,
    tokens: &[Token; GROUP],
    bits: S::Vector,
    Selection { prefix, base, .. }: Selection,
) -> (S::Vector, S::Vector) {
    let ones = simd.splat(!0);
    let pattern = simd.splat(prefix.pattern);
    // A prefix that matches leaves zeros, which count as leading ones. Nothing else may stand in its place.
    let limits = simd.splat(NINES << prefix.bits);
    let (before, last) = simd.rows::<STRIDE, 1>(text, tokens, -16);
    if !LONG {
        let spare = simd.splat(64).excess(bits);
        let digits = (last ^ pattern.shl(spare)) & ones.shl(spare);
        let bad = digits.excess_bytes(limits.shl(spare)) | bits.excess(simd.splat(64));
        return (digits.decimal() - simd.splat(base.into()), bad);
    }
    let spare = simd.splat(128).excess(bits);
    let high = (before ^ pattern.shl(spare)) & ones.shl(spare);
    let low_spare = simd.splat(64).excess(bits);
    // The part of the prefix that reaches into the last word. Shifting by 64 or more leaves none.
    let passed = bits.excess(simd.splat(64));
    let low_pattern = (pattern ^ simd.splat(ZEROS)).shl(low_spare).shr(passed) ^ simd.splat(ZEROS);
    let low_limits = simd.splat(NINES).without(simd.splat(!(u64::MAX << prefix.bits)).shl(low_spare).shr(passed));
    let low = (last ^ low_pattern) & ones.shl(low_spare);
    let value = high.decimal().mul_low(simd.splat(100_000_000)) + low.decimal();
    let bad = high.excess_bytes(limits.shl(spare)) | low.excess_bytes(low_limits) | bits.excess(simd.splat(128));
    (value - simd.splat(base.into()), bad | value.shr(simd.splat(32)))
}
