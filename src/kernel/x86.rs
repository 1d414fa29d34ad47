//! The primitives for AVX2. The AVX-512 back end adds a sieve to them.
#![allow(unsafe_code)]

use std::arch::asm;
use std::arch::x86_64::*;

use bytemuck::cast;

use super::sieve::Sieve;
use super::simd::{Block, Integers, Mantissas, Simd, View, bytes_at};
use super::vbmi2::Vbmi2;

#[derive(Clone, Copy)]
pub(crate) struct X86 {
    sieve: Option<Vbmi2>,
}

impl X86 {
    pub fn avx2() -> Option<Self> {
        let has_avx2 = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("fma")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("popcnt");
        has_avx2.then_some(Self { sieve: None })
    }

    /// Without VBMI2, AVX-512 has nothing that pays for the lower clock, so this is AVX2 alone.
    pub fn avx512() -> Option<Self> {
        Self::avx2().filter(|_| is_x86_feature_detected!("avx512bw")).map(|_| Self { sieve: Vbmi2::detect() })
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

    /// The numbers that each four of the picked digits spell.
    #[inline(always)]
    fn quads(self, text: __m256i, shuffle: __m256i) -> __m256i {
        // SAFETY: `self` proves AVX2, and these intrinsics touch no memory.
        unsafe {
            let digits = _mm256_shuffle_epi8(_mm256_and_si256(text, _mm256_set1_epi8(0x0F)), shuffle);
            _mm256_madd_epi16(_mm256_maddubs_epi16(digits, _mm256_set1_epi16(0x010A)), _mm256_set1_epi32(0x0001_0064))
        }
    }
}

#[inline(always)]
pub(super) fn prefetch(address: *const u8) {
    // SAFETY: a prefetch is a hint, which reads nothing and cannot fault.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
}

#[inline(never)]
#[target_feature(enable = "avx2,fma,bmi1,bmi2,popcnt")]
fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
    work()
}

// A closure in these would not inherit the CPU's features, and every intrinsic in it would be a call.
impl Simd for X86 {
    const FUSES: bool = true;

    #[inline(always)]
    fn enter<R>(self, work: impl FnOnce() -> R) -> R {
        // SAFETY: `avx2` found every one of the function's features before `self` was made.
        unsafe { with_avx2(work) }
    }

    #[inline(always)]
    fn sieve(self) -> Option<impl Sieve> {
        self.sieve
    }

    #[inline(always)]
    fn prefetch(self, address: *const u8) {
        prefetch(address);
    }

    #[inline(always)]
    fn below(self, text: &Block, limit: u8) -> u32 {
        // SAFETY: `self` proves AVX2, and these intrinsics touch no memory.
        unsafe { self.bits(_mm256_cmpgt_epi8(_mm256_set1_epi8(limit as i8), cast(*text))) }
    }

    #[inline(always)]
    fn equal(self, text: &Block, byte: u8) -> u32 {
        // SAFETY: `self` proves AVX2, and these intrinsics touch no memory.
        unsafe { self.bits(_mm256_cmpeq_epi8(_mm256_set1_epi8(byte as i8), cast(*text))) }
    }

    #[inline(always)]
    fn within<const N: usize>(self, text: &View, least_and_span: &[[Block; 2]]) -> bool {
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
    fn mantissas(self, text: &View, Mantissas { starts, shuffles, .. }: &Mantissas) -> [f64; 4] {
        let first: __m128i = cast(*bytes_at::<16>(text, starts[0]));
        let second: __m128i = cast(*bytes_at::<16>(text, starts[1]));
        let third: __m128i = cast(*bytes_at::<16>(text, starts[2]));
        // SAFETY: `self` proves AVX2, and these intrinsics touch no memory.
        unsafe {
            let outer = self.quads(_mm256_set_m128i(third, first), cast([shuffles[0], shuffles[1]]));
            let inner = self.quads(_mm256_zextsi128_si256(second), _mm256_zextsi128_si256(cast(shuffles[2])));
            let eights = _mm256_madd_epi16(_mm256_packus_epi32(outer, inner), _mm256_set1_epi32(0x0001_2710));
            let upper = _mm256_mul_epu32(eights, _mm256_set1_epi64x(100_000_000));
            let whole = _mm256_add_epi64(upper, _mm256_srli_epi64::<32>(eights));
            let magic = _mm256_set1_pd((1u64 << 52) as f64);
            cast(_mm256_sub_pd(_mm256_or_pd(cast(whole), magic), magic))
        }
    }

    #[inline(always)]
    fn integers<const HAS_FOURTH: bool>(self, text: &View, Integers { starts, shuffles, .. }: &Integers) -> [u32; 4] {
        let first: i64 = cast(*bytes_at::<8>(text, starts[0]));
        let second: i64 = cast(*bytes_at::<8>(text, starts[1]));
        let third: i64 = cast(*bytes_at::<8>(text, starts[2]));
        let fourth: i64 = if HAS_FOURTH { cast(*bytes_at::<8>(text, starts[3])) } else { third };
        // SAFETY: `self` proves AVX2, and these intrinsics touch no memory.
        unsafe {
            let quads = self.quads(_mm256_set_epi64x(fourth, third, second, first), cast(*shuffles));
            let packed = _mm_packus_epi32(_mm256_castsi256_si128(quads), _mm256_extracti128_si256::<1>(quads));
            cast(_mm_madd_epi16(packed, _mm_set1_epi32(0x0001_2710)))
        }
    }
}
