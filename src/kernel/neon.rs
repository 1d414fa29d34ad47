//! The primitives for NEON: two tokens a vector.
#![allow(unsafe_code)]

use std::arch::aarch64::*;

use bytemuck::cast;

use super::simd::{GROUP, MAX_LANES, Simd, Token, Vector, operators, primitives};
use super::window::array_at;

#[derive(Clone, Copy)]
pub(crate) struct Neon(());

#[derive(Clone, Copy)]
pub(crate) struct Lanes(uint64x2_t);

impl Neon {
    pub fn detect() -> Option<Self> {
        std::arch::is_aarch64_feature_detected!("neon").then_some(Self(()))
    }
}

impl Simd for Neon {
    const LANES: usize = 2;
    type Vector = Lanes;

    #[inline(always)]
    fn with_features<R>(self, work: impl FnOnce() -> R) -> R {
        #[inline(never)]
        #[target_feature(enable = "neon")]
        fn enabled<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: `detect` found NEON before it made `self`.
        unsafe { enabled(work) }
    }

    /// Stable Rust has no prefetch intrinsic for ARM.
    #[inline(always)]
    fn prefetch_line(self, _address: *const u8) {}

    #[inline(always)]
    fn load(self, bytes: &[u8]) -> Lanes {
        Lanes(bytemuck::pod_read_unaligned(&bytes[..16]))
    }

    #[inline(always)]
    fn token_bits<const STRIDE: usize>(self, tokens: &[Token; GROUP]) -> Lanes {
        Lanes(cast([tokens[0], tokens[STRIDE]].map(|[start, end]| 8 * u64::from(end.wrapping_sub(start)))))
    }

    #[inline(always)]
    fn gather<'a>(self, fetch: impl Fn(usize) -> &'a [u8; 16]) -> (Lanes, Lanes) {
        let (first, second): (uint64x2_t, uint64x2_t) = (cast(*fetch(0)), cast(*fetch(1)));
        // SAFETY: `self` proves NEON, and these intrinsics touch no memory.
        unsafe { (Lanes(vzip1q_u64(first, second)), Lanes(vzip2q_u64(first, second))) }
    }

    primitives! {
        fn number_ends(self, text: &[u8; 65], separator: u8) -> u64 {
            // NEON has no byte mask: give each byte its bit's weight, and add neighbours three times.
            let weighed = |at: usize| {
                let own: uint8x16_t = cast(*array_at::<u8, 16>(text, at));
                let next: uint8x16_t = cast(*array_at::<u8, 16>(text, at + 1));
                let is_digit = vcltq_u8(vsubq_u8(own, vdupq_n_u8(b'0')), vdupq_n_u8(10));
                let separates = vorrq_u8(vcleq_u8(next, vdupq_n_u8(b' ')), vceqq_u8(next, vdupq_n_u8(separator)));
                vandq_u8(vandq_u8(is_digit, separates), cast([0x8040_2010_0804_0201u64; 2]))
            };
            let sums = vpaddq_u8(vpaddq_u8(weighed(0), weighed(16)), vpaddq_u8(weighed(32), weighed(48)));
            vgetq_lane_u64::<0>(cast(vpaddq_u8(sums, sums)))
        }
        fn splat(self, value: u64) -> Lanes { Lanes(vdupq_n_u64(value)) }
    }
}

operators!(Lanes: Add add vaddq_u64, Sub sub vsubq_u64);
operators!(Lanes: BitAnd bitand vandq_u64, BitOr bitor vorrq_u64, BitXor bitxor veorq_u64);

impl Lanes {
    primitives! {
        // A NEON shift reads only the low byte of its count, as a signed number.
        fn shift_count(self) -> int64x2_t { cast(vminq_u32(cast(self.0), cast([64u64; 2]))) }
    }
}

impl Vector for Lanes {
    primitives! {
        fn without(self, mask: Self) -> Self { Self(vbicq_u64(self.0, mask.0)) }
        fn shl(self, bits: Self) -> Self { Self(vshlq_u64(self.0, bits.shift_count())) }
        fn shr(self, bits: Self) -> Self { Self(vshlq_u64(self.0, vnegq_s64(bits.shift_count()))) }
        fn equals(self, other: Self) -> Self { Self(vceqq_u64(self.0, other.0)) }
        fn equal_bytes(self, other: Self) -> Self { Self(cast(vceqq_u8(cast(self.0), cast(other.0)))) }
        fn excess_bytes(self, other: Self) -> Self { Self(cast(vqsubq_u8(cast(self.0), cast(other.0)))) }
        fn excess(self, other: Self) -> Self { Self(cast(vqsubq_u16(cast(self.0), cast(other.0)))) }
        fn max_bytes(self, other: Self) -> Self { Self(cast(vmaxq_u8(cast(self.0), cast(other.0)))) }
        fn max_low(self, other: Self) -> Self { Self(cast(vmaxq_u32(cast(self.0), cast(other.0)))) }
        fn is_zero(self) -> bool { vmaxvq_u32(cast(self.0)) == 0 }
        fn sum_bytes(self) -> Self { Self(vpaddlq_u32(vpaddlq_u16(vpaddlq_u8(cast(self.0))))) }
        fn decimal(self) -> Self {
            let pairs = vpaddlq_u8(vmulq_u8(cast(self.0), cast([0x010Au16; 8])));
            let quads = vpaddlq_u16(vmulq_u16(pairs, cast([0x0001_0064u32; 4])));
            Self(vpaddlq_u32(vmulq_u32(quads, cast([0x0000_0001_0000_2710u64; 2]))))
        }
        fn mul_low(self, other: Self) -> Self { Self(vmull_u32(vmovn_u64(self.0), vmovn_u64(other.0))) }
        fn look_up(self, table: &[f64; 8]) -> Self {
            let [first, second] = [vgetq_lane_u64::<0>(self.0), vgetq_lane_u64::<1>(self.0)];
            Self(cast([table[first as usize % 8], table[second as usize % 8]]))
        }
        fn float_add(self, other: Self) -> Self { Self(cast(vaddq_f64(cast(self.0), cast(other.0)))) }
        fn float_sub(self, other: Self) -> Self { Self(cast(vsubq_f64(cast(self.0), cast(other.0)))) }
        fn float_mul(self, other: Self) -> Self { Self(cast(vmulq_f64(cast(self.0), cast(other.0)))) }
        fn float_div(self, other: Self) -> Self { Self(cast(vdivq_f64(cast(self.0), cast(other.0)))) }
        fn product_error(self, factor: Self, product: Self) -> Self {
            Self(cast(vfmaq_f64(vnegq_f64(cast(product.0)), cast(self.0), cast(factor.0))))
        }
        fn nonzero_lanes(self) -> u32 { vaddvq_u64(vandq_u64(vtstq_u64(self.0, self.0), cast([1u64, 2]))) as u32 }
        fn store(self, out: &mut [u64; MAX_LANES]) { vst1q_u64(out.as_mut_ptr(), self.0) }
        fn store_low(self, out: &mut [u32; MAX_LANES]) { vst1_u32(out.as_mut_ptr(), vmovn_u64(self.0)) }
        fn store_narrowed(self, out: &mut [f32; MAX_LANES]) { vst1_f32(out.as_mut_ptr(), vcvt_f32_f64(cast(self.0))) }
    }
}
