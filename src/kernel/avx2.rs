//! The primitives for AVX2: four tokens a vector.
#![allow(unsafe_code)]

use std::arch::x86_64::*;

use bytemuck::cast;

use super::simd::{GROUP, MAX_LANES, Simd, Token, Vector, operators, primitives};
use super::window::array_at;

#[derive(Clone, Copy)]
pub(crate) struct Avx2(());

#[derive(Clone, Copy)]
pub(crate) struct Lanes(__m256i);

impl Avx2 {
    pub fn detect() -> Option<Self> {
        let present = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("fma")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("popcnt");
        present.then_some(Self(()))
    }
}

impl Simd for Avx2 {
    const LANES: usize = 4;
    type Vector = Lanes;

    #[inline(always)]
    fn with_features<R>(self, work: impl FnOnce() -> R) -> R {
        #[inline(never)]
        #[target_feature(enable = "avx2,fma,bmi1,bmi2,popcnt")]
        fn enabled<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: `detect` found every one of these features before it made `self`.
        unsafe { enabled(work) }
    }

    #[inline(always)]
    fn load(self, bytes: &[u8]) -> Lanes {
        Lanes(bytemuck::pod_read_unaligned(&bytes[..32]))
    }

    #[inline(always)]
    fn token_bits<const STRIDE: usize>(self, tokens: &[Token; GROUP]) -> Lanes {
        let from = |first: usize| cast::<[Token; 8], __m256i>(*array_at(tokens, first));
        // SAFETY: `self` proves AVX2, and these intrinsics touch no memory.
        unsafe {
            let picked = match STRIDE {
                1 => _mm256_cvtepu32_epi64(_mm256_castsi256_si128(from(0))),
                2 => from(0),
                _ => _mm256_shuffle_epi32::<0b0011_0000>(_mm256_blend_epi32::<0xF0>(from(0), from(2))),
            };
            Lanes(_mm256_madd_epi16(picked, cast([[-8i16, 8, 0, 0]; 4])))
        }
    }

    #[inline(always)]
    fn gather<'a>(self, fetch: impl Fn(usize) -> &'a [u8; 16]) -> (Lanes, Lanes) {
        let rows: [__m128i; 4] = [cast(*fetch(0)), cast(*fetch(1)), cast(*fetch(2)), cast(*fetch(3))];
        // SAFETY: `self` proves AVX2, and these intrinsics touch no memory.
        unsafe {
            let even = _mm256_set_m128i(rows[2], rows[0]);
            let odd = _mm256_set_m128i(rows[3], rows[1]);
            (Lanes(_mm256_unpacklo_epi64(even, odd)), Lanes(_mm256_unpackhi_epi64(even, odd)))
        }
    }

    primitives! {
        fn prefetch_line(self, address: *const u8) { _mm_prefetch::<_MM_HINT_T1>(address.cast()) }
        fn number_ends(self, text: &[u8; 65], separator: u8) -> u64 {
            let mut ends = 0;
            // A closure would not inherit the CPU's features, and every intrinsic in it would be a call.
            for at in [0, 32] {
                let own: __m256i = cast(*array_at::<u8, 32>(text, at));
                let next: __m256i = cast(*array_at::<u8, 32>(text, at + 1));
                // The sum moves the digits to the ten least signed values.
                let is_digit = _mm256_cmpgt_epi8(_mm256_set1_epi8(-118), _mm256_add_epi8(own, _mm256_set1_epi8(80)));
                let is_low = _mm256_cmpgt_epi8(_mm256_set1_epi8(33), next);
                let separates = _mm256_or_si256(is_low, _mm256_cmpeq_epi8(next, _mm256_set1_epi8(separator as i8)));
                ends |= u64::from(_mm256_movemask_epi8(_mm256_and_si256(is_digit, separates)) as u32) << at;
            }
            ends
        }
        fn splat(self, value: u64) -> Lanes { Lanes(_mm256_set1_epi64x(value as i64)) }
    }
}

operators!(Lanes: Add add _mm256_add_epi64, Sub sub _mm256_sub_epi64);
operators!(Lanes: BitAnd bitand _mm256_and_si256, BitOr bitor _mm256_or_si256, BitXor bitxor _mm256_xor_si256);

impl Vector for Lanes {
    primitives! {
        fn without(self, mask: Self) -> Self { Self(_mm256_andnot_si256(mask.0, self.0)) }
        fn shl(self, bits: Self) -> Self { Self(_mm256_sllv_epi64(self.0, bits.0)) }
        fn shr(self, bits: Self) -> Self { Self(_mm256_srlv_epi64(self.0, bits.0)) }
        fn equals(self, other: Self) -> Self { Self(_mm256_cmpeq_epi64(self.0, other.0)) }
        fn equal_bytes(self, other: Self) -> Self { Self(_mm256_cmpeq_epi8(self.0, other.0)) }
        fn excess_bytes(self, other: Self) -> Self { Self(_mm256_subs_epu8(self.0, other.0)) }
        fn excess(self, other: Self) -> Self { Self(_mm256_subs_epu16(self.0, other.0)) }
        fn max_bytes(self, other: Self) -> Self { Self(_mm256_max_epu8(self.0, other.0)) }
        fn max_low(self, other: Self) -> Self { Self(_mm256_max_epu32(self.0, other.0)) }
        fn is_zero(self) -> bool { _mm256_testz_si256(self.0, self.0) != 0 }
        fn sum_bytes(self) -> Self { Self(_mm256_sad_epu8(self.0, _mm256_setzero_si256())) }
        fn decimal(self) -> Self {
            let pairs = _mm256_maddubs_epi16(self.0, _mm256_set1_epi16(0x010A));
            let quads = _mm256_madd_epi16(pairs, _mm256_set1_epi32(0x0001_0064));
            let packed = _mm256_shuffle_epi8(quads, cast([[0x8080_8080_0504_0100u64, 0x8080_8080_0D0C_0908]; 2]));
            Self(_mm256_madd_epi16(packed, _mm256_set1_epi64x(0x0001_2710)))
        }
        fn mul_low(self, other: Self) -> Self { Self(_mm256_mul_epu32(self.0, other.0)) }
        fn look_up(self, table: &[f64; 8]) -> Self {
            // A permute picks among eight 32-bit entries, so the halves of each f64 are looked up apart.
            let words: [u32; 16] = cast(*table);
            let low: [u32; 8] = std::array::from_fn(|entry| words[2 * entry]);
            let high: [u32; 8] = std::array::from_fn(|entry| words[2 * entry + 1]);
            let indices = _mm256_shuffle_epi32::<0b1010_0000>(self.0);
            let low = _mm256_permutevar8x32_epi32(cast(low), indices);
            Self(_mm256_blend_epi32::<0b1010_1010>(low, _mm256_permutevar8x32_epi32(cast(high), indices)))
        }
        fn float_add(self, other: Self) -> Self { Self(cast(_mm256_add_pd(cast(self.0), cast(other.0)))) }
        fn float_sub(self, other: Self) -> Self { Self(cast(_mm256_sub_pd(cast(self.0), cast(other.0)))) }
        fn float_mul(self, other: Self) -> Self { Self(cast(_mm256_mul_pd(cast(self.0), cast(other.0)))) }
        fn float_div(self, other: Self) -> Self { Self(cast(_mm256_div_pd(cast(self.0), cast(other.0)))) }
        fn product_error(self, factor: Self, product: Self) -> Self {
            Self(cast(_mm256_fmsub_pd(cast(self.0), cast(factor.0), cast(product.0))))
        }
        fn nonzero_lanes(self) -> u32 {
            _mm256_movemask_pd(cast(_mm256_cmpeq_epi64(self.0, _mm256_setzero_si256()))) as u32 ^ 0xF
        }
        fn store(self, out: &mut [u64; MAX_LANES]) { _mm256_storeu_si256(out.as_mut_ptr().cast(), self.0) }
        fn store_low(self, out: &mut [u32; MAX_LANES]) {
            let packed = _mm256_permutevar8x32_epi32(self.0, cast([0u32, 2, 4, 6, 0, 0, 0, 0]));
            _mm_storeu_si128(out.as_mut_ptr().cast(), _mm256_castsi256_si128(packed))
        }
        fn store_narrowed(self, out: &mut [f32; MAX_LANES]) {
            _mm_storeu_ps(out.as_mut_ptr(), _mm256_cvtpd_ps(cast(self.0)))
        }
    }
}
