//! What the steps of the sieve share.

use std::arch::x86_64::*;

use bytemuck::{Pod, cast_slice, cast_slice_mut, pod_read_unaligned};

/// A constant vector, from an expression of each byte's place.
macro_rules! bytes {
    (|$place:ident| $byte:expr) => {
        bytemuck::cast::<[u8; 64], __m512i>(
            const {
                let (mut bytes, mut $place) = ([0; 64], 0u8);
                while $place < 64 {
                    bytes[$place as usize] = $byte;
                    $place += 1;
                }
                bytes
            },
        )
    };
}
pub(super) use bytes;

#[inline(always)]
pub(super) fn load<V: Pod>(from: &[impl Pod], at: usize) -> V {
    pod_read_unaligned(&cast_slice(&from[at..])[..size_of::<V>()])
}

#[inline(always)]
pub(super) fn store<V: Pod>(to: &mut [impl Pod], at: usize, vector: V) {
    cast_slice_mut(&mut to[at..])[..size_of::<V>()].copy_from_slice(bytemuck::bytes_of(&vector));
}

/// The numbers that each eight digits spell. In each quarter, two of `first` come before two of `second`.
#[inline]
#[target_feature(enable = "avx512bw")]
pub(super) fn eights(first: __m512i, second: __m512i) -> __m512i {
    let quads = |digits| {
        _mm512_madd_epi16(_mm512_maddubs_epi16(digits, _mm512_set1_epi16(0x010A)), _mm512_set1_epi32(0x0001_0064))
    };
    _mm512_madd_epi16(_mm512_packus_epi32(quads(first), quads(second)), _mm512_set1_epi32(0x0001_2710))
}
