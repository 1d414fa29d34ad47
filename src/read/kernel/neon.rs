//! The primitives for NEON.
#![allow(unsafe_code)]

use std::arch::aarch64::*;

use bytemuck::cast;

use super::simd::{Simd, TextBlock};

#[derive(Clone, Copy)]
pub(crate) struct Neon(());

impl Neon {
    pub fn detect() -> Option<Self> {
        std::arch::is_aarch64_feature_detected!("neon").then_some(Self(()))
    }

    /// NEON has no byte mask, so each byte gets its bit's weight, and neighbours are added three times.
    #[inline(always)]
    fn bits(self, low: uint8x16_t, high: uint8x16_t) -> u32 {
        let weights: uint8x16_t = cast([0x8040_2010_0804_0201u64; 2]);
        // SAFETY: `self` proves NEON, and these intrinsics touch no memory.
        unsafe {
            let pairs = vpaddq_u8(vandq_u8(low, weights), vandq_u8(high, weights));
            let quads = vpaddq_u8(pairs, pairs);
            vgetq_lane_u32::<0>(cast(vpaddq_u8(quads, quads)))
        }
    }

    /// Combines each four of the `digits` into one number, a quad.
    #[inline(always)]
    fn quads(self, digits: uint8x16_t) -> uint32x4_t {
        // SAFETY: `self` proves NEON, and these intrinsics touch no memory.
        unsafe { vpaddlq_u16(vmulq_u16(vpaddlq_u8(vmulq_u8(digits, cast([0x010Au16; 8]))), cast([0x0001_0064u32; 4]))) }
    }

    /// Combines each two quads into one number of eight digits.
    #[inline(always)]
    fn eights(self, first: uint32x4_t, second: uint32x4_t) -> uint32x4_t {
        let weights: uint32x4_t = cast([10_000u32, 1, 10_000, 1]);
        // SAFETY: `self` proves NEON, and these intrinsics touch no memory.
        unsafe { vpaddq_u32(vmulq_u32(first, weights), vmulq_u32(second, weights)) }
    }

    #[inline(always)]
    fn picked_quads(self, text: &[u8; 16], shuffle: &[u8; 16]) -> uint32x4_t {
        // SAFETY: `self` proves NEON, and these intrinsics touch no memory.
        self.quads(unsafe { vqtbl1q_u8(vqsubq_u8(cast(*text), vdupq_n_u8(b'0')), cast(*shuffle)) })
    }

    /// The quads of the digits that each of two words ends with.
    #[inline(always)]
    fn trailing_quads(self, first: &[u8; 8], second: &[u8; 8]) -> uint32x4_t {
        // SAFETY: `self` proves NEON, and these intrinsics touch no memory.
        unsafe {
            let reversed = vsubq_u8(vrev64q_u8(cast([*first, *second])), vdupq_n_u8(b'0'));
            let is_digit = vcltq_u8(reversed, vdupq_n_u8(10));
            // Adding one clears the run of set bytes at the low end of each word, which are the number's digits.
            let kept = vbicq_u8(is_digit, cast(vaddq_u64(cast(is_digit), vdupq_n_u64(1))));
            self.quads(vrev64q_u8(vandq_u8(kept, reversed)))
        }
    }
}

impl Simd for Neon {
    const HAS_FMA: bool = true;

    #[inline(never)]
    fn with_features<R>(self, work: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "neon")]
        fn enabled<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: `detect` found NEON before it made `self`.
        unsafe { enabled(work) }
    }

    #[inline(always)]
    fn below(self, text: &TextBlock, limit: u8) -> u32 {
        let [low, high]: [int8x16_t; 2] = cast(*text);
        // SAFETY: `self` proves NEON, and these intrinsics touch no memory.
        unsafe { self.bits(vcltq_s8(low, vdupq_n_s8(limit as i8)), vcltq_s8(high, vdupq_n_s8(limit as i8))) }
    }

    #[inline(always)]
    fn equal(self, text: &TextBlock, byte: u8) -> u32 {
        let [low, high]: [uint8x16_t; 2] = cast(*text);
        // SAFETY: `self` proves NEON, and these intrinsics touch no memory.
        unsafe { self.bits(vceqq_u8(low, vdupq_n_u8(byte)), vceqq_u8(high, vdupq_n_u8(byte))) }
    }

    #[inline(always)]
    fn digits(self, text: &TextBlock) -> u32 {
        let [low, high]: [uint8x16_t; 2] = cast(*text);
        // SAFETY: `self` proves NEON, and these intrinsics touch no memory.
        unsafe {
            let (zeros, tens) = (vdupq_n_u8(b'0'), vdupq_n_u8(10));
            self.bits(vcltq_u8(vsubq_u8(low, zeros), tens), vcltq_u8(vsubq_u8(high, zeros), tens))
        }
    }

    #[inline(always)]
    fn within<const N: usize>(self, text: &[u8; 128], least_and_span: &[[TextBlock; 2]]) -> bool {
        // SAFETY: `self` proves NEON, and these intrinsics touch no memory.
        unsafe {
            let mut excess = vdupq_n_u8(0);
            for (&block, &[least, span]) in text.as_chunks::<32>().0.iter().zip(&least_and_span[..N]) {
                let [block, least, span]: [[uint8x16_t; 2]; 3] = cast([block, least, span]);
                for half in 0..2 {
                    excess = vorrq_u8(excess, vqsubq_u8(vsubq_u8(block[half], least[half]), span[half]));
                }
            }
            vmaxvq_u32(cast(excess)) == 0
        }
    }

    #[inline(always)]
    fn mantissas(self, texts: [&[u8; 16]; 3], shuffles: [&[u8; 16]; 3]) -> [f64; 4] {
        let first = self.eights(self.picked_quads(texts[0], shuffles[0]), self.picked_quads(texts[1], shuffles[1]));
        let second = self.eights(self.picked_quads(texts[2], shuffles[2]), cast([0u32; 4]));
        // SAFETY: `self` proves NEON, and these intrinsics touch no memory.
        unsafe {
            let (upper, lower) = (vuzp1q_u32(first, second), vuzp2q_u32(first, second));
            let early = vmlal_n_u32(vmovl_u32(vget_low_u32(lower)), vget_low_u32(upper), 100_000_000);
            let late = vmlal_high_n_u32(vmovl_high_u32(lower), upper, 100_000_000);
            cast([vcvtq_f64_u64(early), vcvtq_f64_u64(late)])
        }
    }

    #[inline(always)]
    fn integers(self, words: [&[u8; 8]; 4]) -> [u32; 4] {
        cast(self.eights(self.trailing_quads(words[0], words[1]), self.trailing_quads(words[2], words[3])))
    }
}
