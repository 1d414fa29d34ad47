//! The primitives for any CPU: eight bytes at a time, or as many as the compiler can make of a plain loop.

use super::powers::WHOLE;
use super::scalar::eight_digits;
use super::simd::{Block, Integers, Mantissas, Simd, View, bytes_at};

#[derive(Clone, Copy)]
pub(super) struct Portable;

#[inline(always)]
fn bit_for_each(text: &Block, holds: impl Fn(u8) -> bool) -> u32 {
    let flags: Block = std::array::from_fn(|at| u8::from(holds(text[at])));
    let gathered = |word: &[u8; 8]| (u64::from_le_bytes(*word).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u32;
    flags.as_chunks().0.iter().rev().fold(0, |bits, word| bits << 8 | gathered(word))
}

/// The number that `count` digits from `start` on spell. There are at most eight.
#[inline(always)]
fn spelled(text: &View, start: u8, count: u8) -> u64 {
    eight_digits(u64::from_le_bytes(*bytes_at(text, start)) & 0x0F0F_0F0F_0F0F_0F0F, count.into())
}

impl Simd for Portable {
    const FUSES: bool = false;

    #[inline(never)]
    fn enter<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }

    #[inline(always)]
    fn below(self, text: &Block, limit: u8) -> u32 {
        bit_for_each(text, |byte| (byte as i8) < limit as i8)
    }

    #[inline(always)]
    fn equal(self, text: &Block, wanted: u8) -> u32 {
        bit_for_each(text, |byte| byte == wanted)
    }

    #[inline(always)]
    fn within<const N: usize>(self, text: &View, least_and_span: &[[Block; 2]]) -> bool {
        let mut excess = [0u8; 32];
        for (block, [least, span]) in text.as_chunks::<32>().0.iter().zip(&least_and_span[..N]) {
            (0..32).for_each(|at| excess[at] |= block[at].wrapping_sub(least[at]).saturating_sub(span[at]));
        }
        excess == [0; 32]
    }

    #[inline(always)]
    fn mantissas(self, text: &View, Mantissas { starts, wholes, counts, .. }: &Mantissas) -> [f64; 4] {
        let mut mantissas = [0.0; 4];
        for lane in 0..3 {
            let mut value = 0;
            let fraction = (starts[lane] + wholes[lane] + 1, counts[lane] - wholes[lane]);
            for (mut start, mut count) in [(starts[lane], wholes[lane]), fraction] {
                if count > 8 {
                    value = value * WHOLE[8] + spelled(text, start, 8);
                    (start, count) = (start + 8, count - 8);
                }
                value = value * WHOLE[usize::from(count)] + spelled(text, start, count);
            }
            mantissas[lane] = value as i64 as f64;
        }
        mantissas
    }

    #[inline(always)]
    fn integers<const HAS_FOURTH: bool>(self, text: &View, Integers { starts, counts, .. }: &Integers) -> [u32; 4] {
        std::array::from_fn(
            |lane| if HAS_FOURTH || lane < 3 { spelled(text, starts[lane], counts[lane]) as u32 } else { 0 },
        )
    }
}
