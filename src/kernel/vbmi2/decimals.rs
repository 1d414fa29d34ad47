//! Converts the decimals of a run, and deals them out to their stretches.

use std::arch::x86_64::*;

use bytemuck::cast;

use super::heaps::{Heaps, POINT, SIGN};
use super::vectors::{bytes, eights, load};
use crate::kernel::powers::EXACT;
use crate::kernel::skeleton::{LANES, Skeleton};

/// Returns how many of the `count` numbers come before one that is no plain decimal, or has too many decimals.
#[inline(never)]
#[target_feature(enable = "avx512vbmi2,avx512vbmi,avx512dq,avx512vl,bmi1,bmi2,popcnt")]
pub(super) fn convert(Heaps { codes, starts, lengths, values, .. }: &mut Heaps, count: usize, finest: u8) -> usize {
    /// By the bytes from the point on.
    const DIVISORS: [f64; 16] = {
        let mut divisors = [1.0; 16];
        divisors.split_at_mut(1).1.copy_from_slice(EXACT.split_at(15).0);
        divisors
    };
    let [small_divisors, large_divisors]: [__m512d; 2] = cast(DIVISORS);
    let (zero, one) = (_mm512_setzero_si512(), _mm512_set1_epi64(1));
    let groups = starts.as_chunks::<8>().0.iter().zip(lengths.as_chunks::<8>().0).zip(values.as_chunks_mut::<8>().0);
    for (group, ((starts, &lengths), values)) in groups.take(count.div_ceil(8)).enumerate() {
        // Each quarter of a vector has a number, from the even or the odd ones. Facts about them are in eighths.
        let (even, odd) = (zero, _mm512_set1_epi8(8));
        let lengths = _mm512_cvtepu8_epi64(_mm_cvtsi64_si128(cast(lengths)));
        let from_start = |numbers: [usize; 4]| cast(numbers.map(|own| load::<__m128i>(codes, starts[own].into())));
        let (left_even, left_odd) = (from_start([0, 2, 4, 6]), from_start([1, 3, 5, 7]));
        let are_negative = _mm512_cmpeq_epi64_mask(
            _mm512_and_si512(_mm512_unpacklo_epi64(left_even, left_odd), _mm512_set1_epi64(0xFF)),
            _mm512_set1_epi64(SIGN.into()),
        );
        let unsigned_lengths = _mm512_mask_sub_epi64(lengths, are_negative, lengths, one);
        let to_end = |left, which| {
            let places = _mm512_sub_epi8(_mm512_shuffle_epi8(lengths, which), bytes!(|place| 16 - place % 16));
            let unsigned = _mm512_andnot_si512(bytes!(|place| if place % 16 == 0 { SIGN } else { 0 }), left);
            _mm512_shuffle_epi8(unsigned, places)
        };
        let (right_even, right_odd) = (to_end(left_even, even), to_end(left_odd, odd));

        // A point weighs 32 and the bytes from it on. A sign that is left weighs 16, so no sum with one passes.
        let weights = |codes| {
            let weights = _mm512_min_epu8(
                _mm512_and_si512(codes, _mm512_set1_epi8(POINT as i8)),
                bytes!(|place| 48 - place % 16),
            );
            _mm512_sad_epu8(weights, zero)
        };
        let (weights_even, weights_odd) = (weights(right_even), weights(right_odd));
        let weights = _mm512_add_epi64(
            _mm512_unpacklo_epi64(weights_even, weights_odd),
            _mm512_unpackhi_epi64(weights_even, weights_odd),
        );
        let from_point = _mm512_subs_epu16(weights, _mm512_set1_epi64(32));
        let decimals = _mm512_sub_epi64(from_point, one);
        let are_fine = _mm512_cmplt_epu64_mask(_mm512_sub_epi64(decimals, one), _mm512_set1_epi64(finest.into()))
            | _mm512_testn_epi64_mask(weights, weights);
        let are_right = _mm512_mask_cmpgt_epu64_mask(are_fine, unsigned_lengths, from_point);

        let digits = |codes, which| {
            let are_whole =
                _mm512_cmpge_epu8_mask(bytes!(|place| 15 - place % 16), _mm512_shuffle_epi8(decimals, which));
            _mm512_mask_alignr_epi8::<15>(codes, are_whole, codes, zero)
        };
        let halves = eights(digits(right_even, even), digits(right_odd, odd));
        let upper = _mm512_mul_epu32(halves, _mm512_set1_epi64(100_000_000));
        let mantissas = _mm512_cvtepu64_pd(_mm512_add_epi64(upper, _mm512_srli_epi64::<32>(halves)));
        let divisors = _mm512_permutex2var_pd(small_divisors, from_point, large_divisors);
        *values =
            cast(_mm512_div_pd(mantissas, _mm512_mask_xor_pd(divisors, are_negative, divisors, _mm512_set1_pd(-0.0))));
        if are_right != u8::MAX {
            return count.min(8 * group + are_right.trailing_ones() as usize);
        }
    }
    count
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
