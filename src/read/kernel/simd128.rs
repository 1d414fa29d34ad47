//! The primitives for WebAssembly's SIMD128. A module that has them does not load without them.

use std::arch::wasm32::*;

use bytemuck::cast;

use super::simd::{Simd, TextBlock};

#[derive(Clone, Copy)]
pub(crate) struct Simd128;

#[inline(always)]
fn bits(text: &TextBlock, flags: impl Fn(v128) -> v128) -> u32 {
    let [low, high]: [v128; 2] = cast(*text);
    u32::from(u8x16_bitmask(flags(low))) | u32::from(u8x16_bitmask(flags(high))) << 16
}

/// Combines each four of the `digits` into one number, a quad.
#[inline(always)]
fn quads(digits: v128) -> v128 {
    i32x4_dot_i16x8(u16x8_shr(u16x8_mul(digits, u16x8_splat(0x0A01)), 8), u32x4_splat(0x0001_0064))
}

/// Combines each two quads into one number of eight digits.
#[inline(always)]
fn eights(first: v128, second: v128) -> v128 {
    i32x4_dot_i16x8(u16x8_narrow_i32x4(first, second), u32x4_splat(0x0001_2710))
}

impl Simd for Simd128 {
    const HAS_FMA: bool = false;

    #[inline(never)]
    fn with_features<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }

    #[inline(always)]
    fn below(self, text: &TextBlock, limit: u8) -> u32 {
        bits(text, |half| i8x16_lt(half, u8x16_splat(limit)))
    }

    #[inline(always)]
    fn equal(self, text: &TextBlock, byte: u8) -> u32 {
        bits(text, |half| u8x16_eq(half, u8x16_splat(byte)))
    }

    #[inline(always)]
    fn digits(self, text: &TextBlock) -> u32 {
        bits(text, |half| u8x16_lt(u8x16_sub(half, u8x16_splat(b'0')), u8x16_splat(10)))
    }

    #[inline(always)]
    fn within<const N: usize>(self, text: &[u8; 128], least_and_span: &[[TextBlock; 2]]) -> bool {
        let mut excess = u8x16_splat(0);
        for (&block, &[least, span]) in text.as_chunks::<32>().0.iter().zip(&least_and_span[..N]) {
            let [block, least, span]: [[v128; 2]; 3] = [cast(block), cast(least), cast(span)];
            for half in 0..2 {
                excess = v128_or(excess, u8x16_sub_sat(u8x16_sub(block[half], least[half]), span[half]));
            }
        }
        !v128_any_true(excess)
    }

    #[inline(always)]
    fn mantissas(self, texts: [&[u8; 16]; 3], shuffles: [&[u8; 16]; 3]) -> [f64; 4] {
        let number = |lane: usize| {
            quads(u8x16_swizzle(u8x16_sub_sat(cast(*texts[lane]), u8x16_splat(b'0')), cast(*shuffles[lane])))
        };
        let joined = |eights: v128| {
            let upper = f64x2_convert_low_i32x4(i32x4_shuffle::<0, 2, 0, 2>(eights, eights));
            let lower = f64x2_convert_low_i32x4(i32x4_shuffle::<1, 3, 1, 3>(eights, eights));
            f64x2_add(f64x2_mul(upper, f64x2_splat(1e8)), lower)
        };
        cast([joined(eights(number(0), number(1))), joined(eights(number(2), u32x4_splat(0)))])
    }

    #[inline(always)]
    fn integers(self, words: [&[u8; 8]; 4]) -> [u32; 4] {
        let pair = |first: usize| {
            let values = u8x16_sub(cast([*words[first], *words[first + 1]]), u8x16_splat(b'0'));
            // Each byte that is no digit hides those before it in its word.
            let mut hidden = u8x16_gt(values, u8x16_splat(9));
            for bits in [8, 16, 32] {
                hidden = v128_or(hidden, u64x2_shr(hidden, bits));
            }
            quads(v128_andnot(values, hidden))
        };
        cast(eights(pair(0), pair(2)))
    }
}
