//! The primitives for NEON.
#![allow(unsafe_code)]

use std::arch::aarch64::*;

use bytemuck::cast;

use super::simd::{Block, Integers, Mantissas, Simd, View, bytes_at};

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

    /// The numbers that each four of the picked digits spell.
    #[inline(always)]
    fn quads(self, text: uint8x16_t, shuffle: uint8x16_t) -> uint32x4_t {
        // SAFETY: `self` proves NEON, and these intrinsics touch no memory.
        unsafe {
            let digits = vqtbl1q_u8(vandq_u8(text, vdupq_n_u8(0x0F)), shuffle);
            vpaddlq_u16(vmulq_u16(vpaddlq_u8(vmulq_u8(digits, cast([0x010Au16; 8]))), cast([0x0001_0064u32; 4])))
        }
    }

    /// The numbers that each two of the quads spell.
    #[inline(always)]
    fn eights(self, first: uint32x4_t, second: uint32x4_t) -> uint32x4_t {
        let weights: uint32x4_t = cast([10_000u32, 1, 10_000, 1]);
        // SAFETY: `self` proves NEON, and these intrinsics touch no memory.
        unsafe { vpaddq_u32(vmulq_u32(first, weights), vmulq_u32(second, weights)) }
    }

    #[inline(always)]
    fn mantissa_quads(self, text: &View, places: &Mantissas, lane: usize) -> uint32x4_t {
        self.quads(cast(*bytes_at::<16>(text, places.starts[lane])), cast(places.shuffles[Mantissas::SHUFFLE_OF[lane]]))
    }

    #[inline(always)]
    fn pair_quads(self, text: &View, Integers { starts, shuffles, .. }: &Integers, first: usize) -> uint32x4_t {
        let pair = [*bytes_at::<8>(text, starts[first]), *bytes_at::<8>(text, starts[first + 1])];
        self.quads(cast(pair), cast([shuffles[first], shuffles[first + 1]]))
    }
}

impl Simd for Neon {
    const FUSES: bool = true;

    #[inline(always)]
    fn enter<R>(self, work: impl FnOnce() -> R) -> R {
        #[inline(never)]
        #[target_feature(enable = "neon")]
        fn enabled<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: `detect` found NEON before it made `self`.
        unsafe { enabled(work) }
    }

    #[inline(always)]
    fn below(self, text: &Block, limit: u8) -> u32 {
        let [low, high]: [int8x16_t; 2] = cast(*text);
        // SAFETY: `self` proves NEON, and these intrinsics touch no memory.
        unsafe { self.bits(vcltq_s8(low, vdupq_n_s8(limit as i8)), vcltq_s8(high, vdupq_n_s8(limit as i8))) }
    }

    #[inline(always)]
    fn equal(self, text: &Block, byte: u8) -> u32 {
        let [low, high]: [uint8x16_t; 2] = cast(*text);
        // SAFETY: `self` proves NEON, and these intrinsics touch no memory.
        unsafe { self.bits(vceqq_u8(low, vdupq_n_u8(byte)), vceqq_u8(high, vdupq_n_u8(byte))) }
    }

    #[inline(always)]
    fn within<const N: usize>(self, text: &View, least_and_span: &[[Block; 2]]) -> bool {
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
    fn mantissas(self, text: &View, places: &Mantissas) -> [f64; 4] {
        let first = self.eights(self.mantissa_quads(text, places, 0), self.mantissa_quads(text, places, 1));
        let second = self.eights(self.mantissa_quads(text, places, 2), cast([0u32; 4]));
        // SAFETY: `self` proves NEON, and these intrinsics touch no memory.
        unsafe {
            let (upper, lower) = (vuzp1q_u32(first, second), vuzp2q_u32(first, second));
            let early = vmlal_n_u32(vmovl_u32(vget_low_u32(lower)), vget_low_u32(upper), 100_000_000);
            let late = vmlal_high_n_u32(vmovl_high_u32(lower), upper, 100_000_000);
            cast([vcvtq_f64_u64(early), vcvtq_f64_u64(late)])
        }
    }

    #[inline(always)]
    fn integers<const HAS_FOURTH: bool>(self, text: &View, places: &Integers) -> [u32; 4] {
        cast(self.eights(self.pair_quads(text, places, 0), self.pair_quads(text, places, 2)))
    }
}
