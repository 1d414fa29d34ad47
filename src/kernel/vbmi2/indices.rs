//! Converts the indices of a run, and deals them out to their lists.

use std::arch::x86_64::*;

use bytemuck::{cast, cast_slice};

use super::heaps::Heaps;
use super::vectors::{bytes, eights, load};
use crate::kernel::skeleton::{LANES, Skeleton};

#[inline(never)]
#[target_feature(enable = "avx512vbmi2,avx512vbmi,avx512dq,avx512vl,bmi1,bmi2,popcnt")]
pub(super) fn convert(Heaps { codes, starts, lengths, values, .. }: &mut Heaps, count: usize) {
    let digits = |starts: &[u16; 8], lengths: &[u8; 8]| {
        let [low, high] = load(codes, starts[0].into());
        let own_starts = _mm512_shuffle_epi8(_mm512_broadcast_i32x4(cast(*starts)), bytes!(|place| place / 8 * 2));
        let places = _mm512_sub_epi8(bytes!(|place| place % 8), _mm512_set1_epi8(starts[0] as i8));
        let from_start = _mm512_permutex2var_epi8(low, _mm512_add_epi8(own_starts, places), high);
        let bits = _mm512_slli_epi64::<3>(_mm512_cvtepu8_epi64(_mm_cvtsi64_si128(cast(*lengths))));
        _mm512_sllv_epi64(from_start, _mm512_sub_epi64(_mm512_set1_epi64(64), bits))
    };
    let (starts, lengths) = (starts.as_chunks().0.as_chunks::<2>().0, lengths.as_chunks().0.as_chunks::<2>().0);
    for ((starts, lengths), values) in
        starts.iter().zip(lengths).zip(values.as_chunks_mut::<8>().0).take(count.div_ceil(16))
    {
        let pairs = eights(digits(&starts[0], &lengths[0]), digits(&starts[1], &lengths[1]));
        *values = cast(_mm512_permutexvar_epi64(cast([0u64, 2, 4, 6, 1, 3, 5, 7]), pairs));
    }
}

/// Returns how many of the `lines` come before one with an index that the skeleton does not allow.
#[inline(never)]
#[target_feature(enable = "avx512vbmi2,avx512vbmi,avx512dq,avx512vl,bmi1,bmi2,popcnt")]
pub(super) fn deal(
    heaps: &Heaps,
    skeleton: &Skeleton,
    lines: usize,
    mut keep: impl FnMut(usize, [u32; LANES]),
) -> usize {
    let (lanes, width) = (_mm512_cvtepu8_epi32(cast(skeleton.lanes.values)), skeleton.number_count);
    let least = cast(skeleton.least.values);
    let spans = _mm512_sub_epi32(cast(skeleton.greatest.values), least);
    let mut line = 0;
    while line < lines {
        let values = load(cast_slice::<_, u32>(&heaps.values), line * width);
        keep(line, cast(_mm512_maskz_permutexvar_epi32(skeleton.used_lanes, lanes, values)));
        let wrong = _mm512_cmpgt_epu32_mask(_mm512_sub_epi32(values, least), spans);
        if wrong != 0 && (wrong.trailing_zeros() as usize) < skeleton.lanes.lines * width {
            return lines.min(line + wrong.trailing_zeros() as usize / width);
        }
        line += skeleton.lanes.lines;
    }
    lines
}
