//! The primitives for AVX-512: eight tokens a vector.
#![allow(unsafe_code)]

use std::arch::x86_64::*;

use bytemuck::cast;

use super::simd::{GROUP, MAX_LANES, Simd, Token, Vector, operators, primitives};
use super::window::array_at;

#[derive(Clone, Copy)]
pub(crate) struct Avx512(());

#[derive(Clone, Copy)]
pub(crate) struct Lanes(__m512i);

const COUNTING: [u8; 64] = {
    let mut bytes = [0; 64];
    let mut index = 0;
    while index < 64 {
        bytes[index] = index as u8;
        index += 1;
    }
    bytes
};

impl Avx512 {
    pub fn detect() -> Option<Self> {
        let present = super::avx2::Avx2::detect().is_some()
            && is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512dq")
            && is_x86_feature_detected!("avx512vl")
            && is_x86_feature_detected!("avx512vbmi2");
        present.then_some(Self(()))
    }

    primitives! {
        fn write_widened(self, bytes: __m512i, count: u32, base: u16, out: &mut [u16; 64]) {
            let widen = |half: __m256i| _mm512_add_epi16(_mm512_cvtepu8_epi16(half), _mm512_set1_epi16(base as i16));
            _mm512_storeu_si512(out.as_mut_ptr().cast(), widen(_mm512_castsi512_si256(bytes)));
            if count > 32 {
                _mm512_storeu_si512(out[32..].as_mut_ptr().cast(), widen(_mm512_extracti64x4_epi64::<1>(bytes)));
            }
        }
    }
}

impl Simd for Avx512 {
    const LANES: usize = 8;
    type Vector = Lanes;

    #[inline(always)]
    fn with_features<R>(self, work: impl FnOnce() -> R) -> R {
        #[inline(never)]
        #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi2,avx2,fma,bmi1,bmi2,popcnt")]
        fn enabled<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: `detect` found every one of these features before it made `self`.
        unsafe { enabled(work) }
    }

    #[inline(always)]
    fn load(self, bytes: &[u8]) -> Lanes {
        Lanes(bytemuck::pod_read_unaligned(&bytes[..64]))
    }

    #[inline(always)]
    fn token_bits<const STRIDE: usize>(self, tokens: &[Token; GROUP]) -> Lanes {
        let ([low, high], places): ([__m512i; 2], [u64; 8]) =
            (cast(*tokens), if STRIDE == 1 { [0, 1, 2, 3, 4, 5, 6, 7] } else { [0, 3, 6, 9, 12, 15, 18, 21] });
        // SAFETY: `self` proves AVX-512, and these intrinsics touch no memory.
        unsafe {
            let picked = if STRIDE == 2 { low } else { _mm512_permutex2var_epi32(low, cast(places), high) };
            Lanes(_mm512_madd_epi16(picked, cast([[-8i16, 8, 0, 0]; 8])))
        }
    }

    #[inline(always)]
    fn gather<'a>(self, fetch: impl Fn(usize) -> &'a [u8; 16]) -> (Lanes, Lanes) {
        let rows: [__m128i; 8] = [
            cast(*fetch(0)),
            cast(*fetch(1)),
            cast(*fetch(2)),
            cast(*fetch(3)),
            cast(*fetch(4)),
            cast(*fetch(5)),
            cast(*fetch(6)),
            cast(*fetch(7)),
        ];
        // SAFETY: `self` proves AVX-512, and these intrinsics touch no memory.
        unsafe {
            let mut even = _mm512_castsi128_si512(rows[0]);
            let mut odd = _mm512_castsi128_si512(rows[1]);
            (even, odd) = (_mm512_inserti32x4::<1>(even, rows[2]), _mm512_inserti32x4::<1>(odd, rows[3]));
            (even, odd) = (_mm512_inserti32x4::<2>(even, rows[4]), _mm512_inserti32x4::<2>(odd, rows[5]));
            (even, odd) = (_mm512_inserti32x4::<3>(even, rows[6]), _mm512_inserti32x4::<3>(odd, rows[7]));
            (Lanes(_mm512_unpacklo_epi64(even, odd)), Lanes(_mm512_unpackhi_epi64(even, odd)))
        }
    }

    primitives! {
        fn prefetch_line(self, address: *const u8) { _mm_prefetch::<_MM_HINT_T1>(address.cast()) }
        fn number_ends(self, text: &[u8; 65], separator: u8) -> u64 {
            let own: __m512i = cast(*array_at::<u8, 64>(text, 0));
            let next: __m512i = cast(*array_at::<u8, 64>(text, 1));
            let is_digit = _mm512_cmplt_epu8_mask(_mm512_sub_epi8(own, cast([b'0'; 64])), cast([10u8; 64]));
            let is_low = _mm512_cmple_epu8_mask(next, cast([b' '; 64]));
            is_digit & (is_low | _mm512_cmpeq_epi8_mask(next, _mm512_set1_epi8(separator as i8)))
        }
        fn write_positions(self, bits: u64, base: u16, out: &mut [u16; 64]) {
            self.write_widened(_mm512_maskz_compress_epi8(bits, cast(COUNTING)), bits.count_ones(), base, out)
        }
        fn splat(self, value: u64) -> Lanes { Lanes(_mm512_set1_epi64(value as i64)) }
        fn to_float(self, integers: Lanes) -> Lanes { Lanes(cast(_mm512_cvtepi64_pd(integers.0))) }
    }
}

operators!(Lanes: Add add _mm512_add_epi64, Sub sub _mm512_sub_epi64);
operators!(Lanes: BitAnd bitand _mm512_and_si512, BitOr bitor _mm512_or_si512, BitXor bitxor _mm512_xor_si512);

impl Vector for Lanes {
    primitives! {
        fn without(self, mask: Self) -> Self { Self(_mm512_andnot_si512(mask.0, self.0)) }
        fn shl(self, bits: Self) -> Self { Self(_mm512_sllv_epi64(self.0, bits.0)) }
        fn shr(self, bits: Self) -> Self { Self(_mm512_srlv_epi64(self.0, bits.0)) }
        fn equals(self, other: Self) -> Self { Self(_mm512_movm_epi64(_mm512_cmpeq_epi64_mask(self.0, other.0))) }
        fn equal_bytes(self, other: Self) -> Self { Self(_mm512_movm_epi8(_mm512_cmpeq_epi8_mask(self.0, other.0))) }
        fn excess_bytes(self, other: Self) -> Self { Self(_mm512_subs_epu8(self.0, other.0)) }
        fn excess(self, other: Self) -> Self { Self(_mm512_subs_epu16(self.0, other.0)) }
        fn max_bytes(self, other: Self) -> Self { Self(_mm512_max_epu8(self.0, other.0)) }
        fn max_low(self, other: Self) -> Self { Self(_mm512_max_epu32(self.0, other.0)) }
        fn is_zero(self) -> bool { _mm512_test_epi64_mask(self.0, self.0) == 0 }
        fn sum_bytes(self) -> Self { Self(_mm512_sad_epu8(self.0, _mm512_setzero_si512())) }
        fn decimal(self) -> Self {
            let pairs = _mm512_maddubs_epi16(self.0, _mm512_set1_epi16(0x010A));
            let quads = _mm512_madd_epi16(pairs, _mm512_set1_epi32(0x0001_0064));
            // Bring the two halves side by side as 16-bit numbers, for one more multiply-add.
            let packed = _mm512_shuffle_epi8(quads, cast([[0x8080_8080_0504_0100u64, 0x8080_8080_0D0C_0908]; 4]));
            Self(_mm512_madd_epi16(packed, _mm512_set1_epi64(0x0001_2710)))
        }
        fn mul_low(self, other: Self) -> Self { Self(_mm512_mul_epu32(self.0, other.0)) }
        fn look_up(self, table: &[f64; 8]) -> Self { Self(_mm512_permutexvar_epi64(self.0, cast(*table))) }
        fn float_add(self, other: Self) -> Self { Self(cast(_mm512_add_pd(cast(self.0), cast(other.0)))) }
        fn float_sub(self, other: Self) -> Self { Self(cast(_mm512_sub_pd(cast(self.0), cast(other.0)))) }
        fn float_mul(self, other: Self) -> Self { Self(cast(_mm512_mul_pd(cast(self.0), cast(other.0)))) }
        fn float_div(self, other: Self) -> Self { Self(cast(_mm512_div_pd(cast(self.0), cast(other.0)))) }
        fn product_error(self, factor: Self, product: Self) -> Self {
            Self(cast(_mm512_fmsub_pd(cast(self.0), cast(factor.0), cast(product.0))))
        }
        fn nonzero_lanes(self) -> u32 { _mm512_test_epi64_mask(self.0, self.0).into() }
        fn store(self, out: &mut [u64; MAX_LANES]) { _mm512_storeu_si512(out.as_mut_ptr().cast(), self.0) }
        fn store_low(self, out: &mut [u32; MAX_LANES]) { *out = cast(_mm512_cvtepi64_epi32(self.0)) }
        fn store_narrowed(self, out: &mut [f32; MAX_LANES]) { *out = cast(_mm512_cvtpd_ps(cast(self.0))) }
    }
}
