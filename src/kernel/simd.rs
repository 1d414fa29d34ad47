//! The primitives that a CPU supplies. Each 64-bit lane of a vector works on one token.

use std::ops::{Add, BitAnd, BitOr, BitXor, Sub};

use super::window::Text;

/// The most lanes of any back end, and so the slack that queues and outputs keep past their ends.
pub(crate) const MAX_LANES: usize = 8;

/// The tokens that one vector's work may look at.
pub(crate) const GROUP: usize = 32;

/// The start and end of a token, as offsets into its window.
pub(crate) type Token = [u16; 2];

/// Writes `base` plus the place of each set bit. The rest of `out` is scratch.
#[inline(always)]
pub(super) fn write_positions_singly(mut bits: u64, base: u16, out: &mut [u16; 64]) {
    // Several at a time, needed or not, so that the branch is predictable.
    let (first, later) = out.split_at_mut(8);
    let mut write = |group: &mut [u16]| {
        for slot in group {
            *slot = base + bits.trailing_zeros() as u16;
            bits &= bits.wrapping_sub(1);
        }
        bits == 0
    };
    if !write(first) {
        let _ = later.as_chunks_mut::<4>().0.iter_mut().any(|group| write(group));
    }
}

/// A value of this type proves that the CPU has the instruction set.
pub(crate) trait Simd: Copy {
    const LANES: usize;
    type Vector: Vector;

    /// Runs `work` in a function compiled for the instruction set.
    fn with_features<R>(self, work: impl FnOnce() -> R) -> R;
    fn prefetch_line(self, address: *const u8);
    /// A bit for each of the first 64 bytes that is a digit, and is followed by `separator` or a byte up to the blank.
    /// Bytes from 128 on may count as separators too.
    fn number_ends(self, text: &[u8; 65], separator: u8) -> u64;

    #[inline(always)]
    fn write_positions(self, bits: u64, base: u16, out: &mut [u16; 64]) {
        write_positions_singly(bits, base, out);
    }

    fn splat(self, value: u64) -> Self::Vector;
    /// The first vector's worth of `bytes`.
    fn load(self, bytes: &[u8]) -> Self::Vector;
    /// The length in bits of every `STRIDE`th token. `STRIDE` is at most three.
    fn token_bits<const STRIDE: usize>(self, tokens: &[Token; GROUP]) -> Self::Vector;
    /// The first and the second eight bytes that `fetch` gives for each lane.
    fn gather<'a>(self, fetch: impl Fn(usize) -> &'a [u8; 16]) -> (Self::Vector, Self::Vector);

    /// For every `STRIDE`th token, the first and the second eight bytes from `shift` past its start or, if `EDGE` is 1,
    /// its end.
    #[inline(always)]
    fn rows<const STRIDE: usize, const EDGE: usize>(
        self,
        text: Text,
        tokens: &[Token; GROUP],
        shift: isize,
    ) -> (Self::Vector, Self::Vector) {
        self.gather(
            #[inline(always)]
            |lane| text.bytes(tokens[STRIDE * lane][EDGE], shift),
        )
    }

    #[inline(always)]
    fn splat_byte(self, byte: u8) -> Self::Vector {
        self.splat(u64::from_ne_bytes([byte; 8]))
    }

    /// Lanes below 2^52, as f64.
    #[inline(always)]
    fn to_float(self, integers: Self::Vector) -> Self::Vector {
        let magic = self.splat(((1u64 << 52) as f64).to_bits());
        (integers | magic).float_sub(magic)
    }
}

/// Lanes of 64 bits. Only a [`Simd`] makes one, so it too proves that the CPU has the instruction set.
pub(crate) trait Vector:
    Copy + Add<Output = Self> + Sub<Output = Self> + BitAnd<Output = Self> + BitOr<Output = Self> + BitXor<Output = Self>
{
    /// `self & !mask`.
    fn without(self, mask: Self) -> Self;
    /// A shift by 64 or more gives zero.
    fn shl(self, bits: Self) -> Self;
    fn shr(self, bits: Self) -> Self;
    /// All ones in the lanes that are equal.
    fn equals(self, other: Self) -> Self;
    /// All ones in the bytes that are equal.
    fn equal_bytes(self, other: Self) -> Self;
    /// Saturating subtraction of each byte.
    fn excess_bytes(self, other: Self) -> Self;
    /// Saturating subtraction of each 16 bits, and so of lanes that are small.
    fn excess(self, other: Self) -> Self;
    fn max_bytes(self, other: Self) -> Self;
    /// The greater of the low 32 bits of each lane. The high ones are anything.
    fn max_low(self, other: Self) -> Self;
    fn sum_bytes(self) -> Self;
    /// The number that a lane's eight digit values spell, its lowest byte first.
    fn decimal(self) -> Self;
    /// The product of the low 32 bits of each lane.
    fn mul_low(self, other: Self) -> Self;
    /// The table's entry for each lane below eight; anything for other lanes.
    fn look_up(self, table: &[f64; 8]) -> Self;
    fn float_add(self, other: Self) -> Self;
    fn float_sub(self, other: Self) -> Self;
    fn float_mul(self, other: Self) -> Self;
    fn float_div(self, other: Self) -> Self;
    /// `self * factor - product`, exactly, where `product` is the rounded `self * factor`.
    fn product_error(self, factor: Self, product: Self) -> Self;
    fn is_zero(self) -> bool;
    /// One bit for each lane that is not zero.
    fn nonzero_lanes(self) -> u32;
    fn store(self, out: &mut [u64; MAX_LANES]);
    fn store_low(self, out: &mut [u32; MAX_LANES]);
    fn store_narrowed(self, out: &mut [f32; MAX_LANES]);
}

/// Defines methods whose bodies are intrinsics of the instruction set that `self` proves.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! primitives {
    ($(fn $name:ident($this:ident $(, $argument:ident: $kind:ty)*) $(-> $output:ty)? $body:block)*) => {$(
        #[inline(always)]
        fn $name($this $(, $argument: $kind)*) $(-> $output)? {
            // SAFETY: `self` exists only once the CPU is known to have these instructions. Loads and stores are
            // unaligned ones through references to arrays that are at least as large as the access.
            unsafe { $body }
        }
    )*};
}

/// Implements operators for a vector type, each by one intrinsic.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! operators {
    ($vector:ident: $($operator:ident $method:ident $intrinsic:ident),*) => {$(
        impl std::ops::$operator for $vector {
            type Output = Self;
            primitives! { fn $method(self, other: Self) -> Self { Self($intrinsic(self.0, other.0)) } }
        }
    )*};
}

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
pub(super) use {operators, primitives};
