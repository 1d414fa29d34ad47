//! The primitives for WebAssembly's SIMD128: two tokens a vector. A module that has them does not load without them.

use std::arch::wasm32::*;
use std::ops::{Add, BitAnd, BitOr, BitXor, Sub};

use bytemuck::cast;

use super::simd::{GROUP, MAX_LANES, Simd, Token, Vector};
use super::window::array_at;

#[derive(Clone, Copy)]
pub(crate) struct Simd128;

#[derive(Clone, Copy)]
pub(crate) struct Lanes(v128);

/// Like the other back ends' `primitives!`, for intrinsics that are safe.
macro_rules! inlined {
    ($($item:item)*) => {$(
        #[inline(always)]
        $item
    )*};
}

impl Simd for Simd128 {
    const LANES: usize = 2;
    type Vector = Lanes;

    inlined! {
        fn with_features<R>(self, work: impl FnOnce() -> R) -> R { work() }
        fn prefetch_line(self, _: *const u8) {}
        fn number_ends(self, text: &[u8; 65], separator: u8) -> u64 {
            let quarter = |at: usize| {
                let own: v128 = cast(*array_at::<u8, 16>(text, at));
                let next: v128 = cast(*array_at::<u8, 16>(text, at + 1));
                let is_digit = i8x16_lt(i8x16_add(own, i8x16_splat(80)), i8x16_splat(-118));
                let separates = v128_or(i8x16_lt(next, i8x16_splat(33)), u8x16_eq(next, u8x16_splat(separator)));
                u64::from(u8x16_bitmask(v128_and(is_digit, separates))) << at
            };
            quarter(0) | quarter(16) | quarter(32) | quarter(48)
        }
        fn splat(self, value: u64) -> Lanes { Lanes(u64x2_splat(value)) }
        fn load(self, bytes: &[u8]) -> Lanes { Lanes(bytemuck::pod_read_unaligned(&bytes[..16])) }
        fn token_bits<const STRIDE: usize>(self, tokens: &[Token; GROUP]) -> Lanes {
            let pair = u32x4(cast(tokens[0]), 0, cast(tokens[STRIDE]), 0);
            Lanes(i32x4_dot_i16x8(pair, i16x8(-8, 8, 0, 0, -8, 8, 0, 0)))
        }
        fn gather<'a>(self, fetch: impl Fn(usize) -> &'a [u8; 16]) -> (Lanes, Lanes) {
            let rows: [v128; 2] = [cast(*fetch(0)), cast(*fetch(1))];
            (Lanes(u64x2_shuffle::<0, 2>(rows[0], rows[1])), Lanes(u64x2_shuffle::<1, 3>(rows[0], rows[1])))
        }
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $intrinsic:ident),*) => {$(
        impl $operator for Lanes {
            type Output = Self;
            inlined! { fn $method(self, other: Self) -> Self { Self($intrinsic(self.0, other.0)) } }
        }
    )*};
}

operators!(Add add u64x2_add, Sub sub u64x2_sub, BitAnd bitand v128_and, BitOr bitor v128_or, BitXor bitxor v128_xor);

impl Lanes {
    inlined! {
        fn each(self) -> [u64; 2] { [u64x2_extract_lane::<0>(self.0), u64x2_extract_lane::<1>(self.0)] }
        /// There is no shift by a different count in each lane. Constant counts fold to a single one.
        fn shifted(self, bits: Self, shift: fn(v128, u32) -> v128) -> Self {
            let [first, second] = bits.each().map(|count| shift(self.0, count as u32));
            let is_kept = i64x2_eq(v128_andnot(bits.0, u64x2_splat(63)), u64x2_splat(0));
            Self(v128_and(u64x2_shuffle::<0, 3>(first, second), is_kept))
        }
        /// The high and low halves of each f64, whose products with others' are exact.
        fn split(self) -> (Self, Self) {
            let scaled = self.float_mul(Self(f64x2_splat(134_217_729.0)));
            let high = scaled.float_sub(scaled.float_sub(self));
            (high, self.float_sub(high))
        }
    }
}

impl Vector for Lanes {
    inlined! {
        fn without(self, mask: Self) -> Self { Self(v128_andnot(self.0, mask.0)) }
        fn shl(self, bits: Self) -> Self { self.shifted(bits, u64x2_shl) }
        fn shr(self, bits: Self) -> Self { self.shifted(bits, u64x2_shr) }
        fn equals(self, other: Self) -> Self { Self(u64x2_eq(self.0, other.0)) }
        fn equal_bytes(self, other: Self) -> Self { Self(u8x16_eq(self.0, other.0)) }
        fn excess_bytes(self, other: Self) -> Self { Self(u8x16_sub_sat(self.0, other.0)) }
        fn excess(self, other: Self) -> Self { Self(u16x8_sub_sat(self.0, other.0)) }
        fn max_bytes(self, other: Self) -> Self { Self(u8x16_max(self.0, other.0)) }
        fn max_low(self, other: Self) -> Self { Self(u32x4_max(self.0, other.0)) }
        fn sum_bytes(self) -> Self {
            let quads = u32x4_extadd_pairwise_u16x8(u16x8_extadd_pairwise_u8x16(self.0));
            Self(u64x2_shr(u64x2_add(quads, u64x2_shl(quads, 32)), 32))
        }
        fn decimal(self) -> Self {
            let pairs = u16x8_shr(u16x8_mul(self.0, u16x8_splat(0x0A01)), 8);
            let quads = i32x4_dot_i16x8(pairs, u32x4_splat(0x0001_0064));
            let packed = v128_or(quads, u64x2_shr(quads, 16));
            Self(i32x4_dot_i16x8(packed, u64x2_splat(0x0001_2710)))
        }
        fn mul_low(self, other: Self) -> Self {
            let [own, other] = [self, other].map(|lanes| u32x4_shuffle::<0, 2, 0, 2>(lanes.0, lanes.0));
            Self(u64x2_extmul_low_u32x4(own, other))
        }
        fn look_up(self, table: &[f64; 8]) -> Self { Self(cast(self.each().map(|entry| table[entry as usize % 8]))) }
        fn float_add(self, other: Self) -> Self { Self(f64x2_add(self.0, other.0)) }
        fn float_sub(self, other: Self) -> Self { Self(f64x2_sub(self.0, other.0)) }
        fn float_mul(self, other: Self) -> Self { Self(f64x2_mul(self.0, other.0)) }
        fn float_div(self, other: Self) -> Self { Self(f64x2_div(self.0, other.0)) }
        /// Dekker's product, as there is no fused multiply-add.
        fn product_error(self, factor: Self, product: Self) -> Self {
            let (own_high, own_low) = self.split();
            let (high, low) = factor.split();
            let error = own_high.float_mul(high).float_sub(product).float_add(own_high.float_mul(low));
            error.float_add(own_low.float_mul(high)).float_add(own_low.float_mul(low))
        }
        fn is_zero(self) -> bool { !v128_any_true(self.0) }
        fn nonzero_lanes(self) -> u32 { u64x2_bitmask(u64x2_ne(self.0, u64x2_splat(0))).into() }
        fn store(self, out: &mut [u64; MAX_LANES]) { out[..2].copy_from_slice(&self.each()) }
        fn store_low(self, out: &mut [u32; MAX_LANES]) {
            out[..4].copy_from_slice(&cast::<_, [u32; 4]>(u32x4_shuffle::<0, 2, 0, 2>(self.0, self.0)))
        }
        fn store_narrowed(self, out: &mut [f32; MAX_LANES]) {
            out[..4].copy_from_slice(&cast::<_, [f32; 4]>(f32x4_demote_f64x2_zero(self.0)))
        }
    }
}
