//! The primitives for AVX2.
#![allow(unsafe_code)]

use std::arch::asm;
use std::arch::x86_64::*;

use bytemuck::cast;

use super::simd::{Simd, TextBlock};

#[derive(Clone, Copy)]
pub(crate) struct Avx2(());

impl Avx2 {
    pub fn detect() -> Option<Self> {
        let has_avx2 = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("fma")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("popcnt");
        has_avx2.then_some(Self(()))
    }

    #[inline(always)]
    fn bits(self, flags: __m256i) -> u32 {
        // SAFETY: `self` proves AVX2, the intrinsic touches no memory, and the assembly is empty.
        unsafe {
            let mut bits = _mm256_movemask_epi8(flags) as u32;
            // Knowing where the bits come from, the compiler may carry each one across a branch by itself.
            asm!("/* {0:e} */", inout(reg) bits, options(pure, nomem, nostack, preserves_flags));
            bits
        }
    }

    /// Picks digits by `shuffle`, and combines each four into one number.
    #[inline(always)]
    fn quads(self, text: __m256i, shuffle: __m256i) -> __m256i {
        // SAFETY: `self` proves AVX2, and these intrinsics touch no memory.
        unsafe {
            let digits = _mm256_shuffle_epi8(_mm256_subs_epu8(text, _mm256_set1_epi8(b'0' as i8)), shuffle);
            _mm256_madd_epi16(_mm256_maddubs_epi16(digits, _mm256_set1_epi16(0x010A)), _mm256_set1_epi32(0x0001_0064))
        }
    }
}

#[target_feature(enable = "avx2,fma,bmi1,bmi2,popcnt")]
fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
    work()
}

// These methods avoid closures: a closure does not inherit the CPU's features, so every intrinsic in it would become a
// call.
impl Simd for Avx2 {
    const HAS_FMA: bool = true;

    // The compiler ignores `inline(never)` on a function that has target features, but not on this one.
    #[inline(never)]
    fn with_features<R>(self, work: impl FnOnce() -> R) -> R {
        // SAFETY: `detect` found every one of the function's features before `self` was made.
        unsafe { with_avx2(work) }
    }

    #[inline(always)]
    fn prefetch(self, address: *const u8) {
        // SAFETY: a prefetch is a hint, which reads nothing and cannot fault.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
    }

    #[inline(always)]
    fn below(self, text: &TextBlock, limit: u8) -> u32 {
        // SAFETY: `self` proves AVX2, and these intrinsics touch no memory.
        unsafe { self.bits(_mm256_cmpgt_epi8(_mm256_set1_epi8(limit as i8), cast(*text))) }
    }

    #[inline(always)]
    fn equal(self, text: &TextBlock, byte: u8) -> u32 {
        // SAFETY: `self` proves AVX2, and these intrinsics touch no memory.
        unsafe { self.bits(_mm256_cmpeq_epi8(_mm256_set1_epi8(byte as i8), cast(*text))) }
    }

    #[inline(always)]
    fn digits(self, text: &TextBlock) -> u32 {
        // SAFETY: `self` proves AVX2, and these intrinsics touch no memory.
        unsafe {
            // Bytes compare as signed only, so the digits are moved to the ten greatest values.
            let moved = _mm256_add_epi8(cast(*text), _mm256_set1_epi8(127 - b'9' as i8));
            self.bits(_mm256_cmpgt_epi8(moved, _mm256_set1_epi8(117)))
        }
    }

    #[inline(always)]
    fn within<const N: usize>(self, text: &[u8; 128], least_and_span: &[[TextBlock; 2]]) -> bool {
        // SAFETY: `self` proves AVX2, and these intrinsics touch no memory.
        unsafe {
            let mut excess = _mm256_setzero_si256();
            for (&block, &[least, span]) in text.as_chunks::<32>().0.iter().zip(&least_and_span[..N]) {
                let above = _mm256_sub_epi8(cast(block), cast(least));
                excess = _mm256_or_si256(excess, _mm256_subs_epu8(above, cast(span)));
            }
            _mm256_testz_si256(excess, excess) != 0
        }
    }

    #[inline(always)]
    fn mantissas(self, texts: [&[u8; 16]; 3], shuffles: [&[u8; 16]; 3]) -> [f64; 4] {
        // SAFETY: `self` proves AVX2, and these intrinsics touch no memory.
        unsafe {
            let outer = self.quads(
                _mm256_set_m128i(cast(*texts[2]), cast(*texts[0])),
                _mm256_set_m128i(cast(*shuffles[2]), cast(*shuffles[0])),
            );
            let inner = self.quads(_mm256_zextsi128_si256(cast(*texts[1])), _mm256_zextsi128_si256(cast(*shuffles[1])));
            let eights = _mm256_madd_epi16(_mm256_packus_epi32(outer, inner), _mm256_set1_epi32(0x0001_2710));
            let upper = _mm256_mul_epu32(eights, _mm256_set1_epi64x(100_000_000));
            let whole = _mm256_add_epi64(upper, _mm256_srli_epi64::<32>(eights));
            let magic = _mm256_set1_pd((1u64 << 52) as f64);
            cast(_mm256_sub_pd(_mm256_or_pd(cast(whole), magic), magic))
        }
    }

    #[inline(always)]
    fn integers(self, words: [&[u8; 8]; 4]) -> [u32; 4] {
        // SAFETY: `self` proves AVX2, and these intrinsics touch no memory.
        unsafe {
            let text = _mm256_set_epi64x(cast(*words[3]), cast(*words[2]), cast(*words[1]), cast(*words[0]));
            let reversed = _mm256_shuffle_epi8(text, cast([[0x0001_0203_0405_0607u64, 0x0809_0A0B_0C0D_0E0F]; 2]));
            let is_digit = _mm256_cmpgt_epi8(reversed, _mm256_set1_epi8(b'0' as i8 - 1));
            // Adding one clears the run of set bytes at the low end of each word, which are the number's digits.
            let kept = _mm256_andnot_si256(_mm256_add_epi64(is_digit, _mm256_set1_epi64x(1)), is_digit);
            let digits = _mm256_and_si256(kept, _mm256_and_si256(reversed, _mm256_set1_epi8(0x0F)));
            let pairs = _mm256_maddubs_epi16(digits, _mm256_set1_epi16(0x0A01));
            let quads = _mm256_madd_epi16(pairs, _mm256_set1_epi32(0x0064_0001));
            let packed = _mm_packus_epi32(_mm256_castsi256_si128(quads), _mm256_extracti128_si256::<1>(quads));
            cast(_mm_madd_epi16(packed, _mm_set1_epi32(0x2710_0001)))
        }
    }
}
