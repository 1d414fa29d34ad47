//! Converts the decimals of a run, and deals them out to their stretches.

use std::arch::x86_64::*;

use bytemuck::cast;

use super::heaps::{Heaps, POINT, SIGN};
use super::vectors::{bytes, eights, load};
use crate::kernel::powers::EXACT;
use crate::kernel::skeleton::{LANES, Skeleton};

/// The codes of eight numbers, sixteen bytes each: the even numbers, then the odd ones. A fact about each of the eight
/// takes one vector of 64-bit lanes, in order.
type Codes = [__m512i; 2];

/// By the bytes from the point on.
const DIVISORS: [f64; 16] = {
    let mut divisors = [1.0; 16];
    divisors.split_at_mut(1).1.copy_from_slice(EXACT.split_at(15).0);
    divisors
};

/// Returns how many of the `count` numbers come before one that is no plain decimal, or has too many decimals.
#[inline(never)]
#[target_feature(enable = "avx512vbmi2,avx512vbmi,avx512dq,avx512vl,bmi1,bmi2,popcnt")]
pub(super) fn convert(Heaps { codes, starts, lengths, values, .. }: &mut Heaps, count: usize, finest: u8) -> usize {
    let [small_divisors, large_divisors]: [__m512d; 2] = cast(DIVISORS);
    let one = _mm512_set1_epi64(1);
    let groups = starts.as_chunks::<8>().0.iter().zip(lengths.as_chunks::<8>().0).zip(values.as_chunks_mut::<8>().0);
    for (group, ((starts, &lengths), values)) in groups.take(count.div_ceil(8)).enumerate() {
        let lengths = _mm512_cvtepu8_epi64(_mm_cvtsi64_si128(cast(lengths)));
        let from_start = |numbers: [usize; 4]| cast(numbers.map(|own| load::<__m128i>(codes, starts[own].into())));
        let (numbers, are_negative) = without_signs([from_start([0, 2, 4, 6]), from_start([1, 3, 5, 7])], lengths);
        let weights = weigh(numbers);
        let from_point = _mm512_subs_epu16(weights, _mm512_set1_epi64(32));
        let decimals = _mm512_sub_epi64(from_point, one);

        let divisors = _mm512_permutex2var_pd(small_divisors, from_point, large_divisors);
        let divisors = _mm512_mask_xor_pd(divisors, are_negative, divisors, _mm512_set1_pd(-0.0));
        *values = cast(_mm512_div_pd(mantissas(numbers, decimals), divisors));

        let are_integers = _mm512_testn_epi64_mask(weights, weights);
        let have_decimals = _mm512_cmplt_epu64_mask(_mm512_sub_epi64(decimals, one), _mm512_set1_epi64(finest.into()));
        let start_with_digits =
            _mm512_cmpgt_epu64_mask(_mm512_mask_sub_epi64(lengths, are_negative, lengths, one), from_point);
        let are_right = (are_integers | have_decimals) & start_with_digits;
        if are_right != u8::MAX {
            return count.min(8 * group + are_right.trailing_ones() as usize);
        }
    }
    count
}

/// Gives each byte the lowest of its number's fact.
#[inline]
#[target_feature(enable = "avx512bw")]
fn spread(facts: __m512i) -> Codes {
    [_mm512_shuffle_epi8(facts, _mm512_setzero_si512()), _mm512_shuffle_epi8(facts, _mm512_set1_epi8(8))]
}

/// Moves each number from the start of its bytes to their end, behind zeros. Returns which had a sign, too.
#[inline]
#[target_feature(enable = "avx512bw")]
fn without_signs([even, odd]: Codes, lengths: __m512i) -> (Codes, __mmask8) {
    let first_bytes = _mm512_and_si512(_mm512_unpacklo_epi64(even, odd), _mm512_set1_epi64(0xFF));
    let moved = |codes, lengths| {
        let unsigned = _mm512_andnot_si512(bytes!(|place| if place % 16 == 0 { SIGN } else { 0 }), codes);
        _mm512_shuffle_epi8(unsigned, _mm512_sub_epi8(lengths, bytes!(|place| 16 - place % 16)))
    };
    let lengths = spread(lengths);
    (
        [moved(even, lengths[0]), moved(odd, lengths[1])],
        _mm512_cmpeq_epi64_mask(first_bytes, _mm512_set1_epi64(SIGN.into())),
    )
}

/// A point weighs 32 and the bytes from it on, and a sign 16. So only a single point gives a sum from 33 to 47.
#[inline]
#[target_feature(enable = "avx512bw")]
fn weigh([even, odd]: Codes) -> __m512i {
    let halves = |codes| {
        let others = _mm512_and_si512(codes, _mm512_set1_epi8(POINT as i8));
        _mm512_sad_epu8(_mm512_min_epu8(others, bytes!(|place| 48 - place % 16)), _mm512_setzero_si512())
    };
    let (even, odd) = (halves(even), halves(odd));
    _mm512_add_epi64(_mm512_unpacklo_epi64(even, odd), _mm512_unpackhi_epi64(even, odd))
}

/// A number with no point has -1 decimals.
#[inline]
#[target_feature(enable = "avx512bw,avx512dq")]
fn mantissas([even, odd]: Codes, decimals: __m512i) -> __m512d {
    let without_point = |codes, decimals| {
        let are_whole = _mm512_cmpge_epu8_mask(bytes!(|place| 15 - place % 16), decimals);
        _mm512_mask_alignr_epi8::<15>(codes, are_whole, codes, _mm512_setzero_si512())
    };
    let decimals = spread(decimals);
    let halves = eights(without_point(even, decimals[0]), without_point(odd, decimals[1]));
    let upper = _mm512_mul_epu32(halves, _mm512_set1_epi64(100_000_000));
    _mm512_cvtepu64_pd(_mm512_add_epi64(upper, _mm512_srli_epi64::<32>(halves)))
}

#[inline(never)]
#[target_feature(enable = "avx512vbmi2,avx512vbmi,avx512dq,avx512vl,bmi1,bmi2,popcnt")]
pub(super) fn deal(heaps: &Heaps, skeleton: &Skeleton, lines: usize, mut keep: impl FnMut(usize, [f64; LANES])) {
    let [low_lanes, high_lanes]: [__m512i; 2] = cast(skeleton.lanes.values.map(u64::from));
    for line in (0..lines).step_by(skeleton.lanes.lines) {
        let [low, high] = load(&heaps.values, line * skeleton.number_count);
        keep(line, cast([_mm512_permutex2var_pd(low, low_lanes, high), _mm512_permutex2var_pd(low, high_lanes, high)]));
    }
}
