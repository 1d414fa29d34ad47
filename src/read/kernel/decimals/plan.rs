//! Where the digits of three numbers stand, and what they are to be divided by.

use crate::text::powers::EXACT;

/// A mantissa is taken from at most this many bytes. One of them is the point, and fifteen digits stay below 2^53,
/// beyond which f64 would round.
pub(super) const MANTISSA_BYTES: usize = 16;

/// How to convert a number that has a certain sign, length and place of the point.
#[derive(Clone, Copy)]
#[repr(C, align(32))]
pub(super) struct NumberShape {
    /// A byte shuffle that drops the point and aligns the other bytes to the right. The lanes before them are `0x80`,
    /// which selects a zero.
    pub shuffle: [u8; MANTISSA_BYTES],
    /// Ten to the power of `decimals`, with the number's sign.
    pub divisor: f64,
    /// One if the number has more digits than its mantissa, and else zero.
    pub has_tail: f32,
    /// The mantissa's digits after the point.
    pub decimals: u8,
}

/// A negative and a positive shape at `16 * length + whole`. The last length stands for all greater ones.
static SHAPES: [[NumberShape; 2]; 18 * 16] = {
    let mut table = [[NumberShape::new(0, 0, false); 2]; 18 * 16];
    let mut index = 0;
    while index < table.len() {
        table[index] =
            [NumberShape::new(index / 16, index % 16, true), NumberShape::new(index / 16, index % 16, false)];
        index += 1;
    }
    table
};

impl NumberShape {
    const fn new(length: usize, whole: usize, is_negative: bool) -> Self {
        let (length, has_tail) = if length > MANTISSA_BYTES { (MANTISSA_BYTES, 1.0) } else { (length, 0.0) };
        let (count, decimals) = if whole < length { (length - 1, length - 1 - whole) } else { (length, 0) };
        let mut shuffle = [0x80; MANTISSA_BYTES];
        let mut digit = 0;
        while digit < count {
            shuffle[MANTISSA_BYTES - count + digit] = if digit < whole { digit as u8 } else { digit as u8 + 1 };
            digit += 1;
        }
        let divisor = if is_negative { -EXACT[decimals] } else { EXACT[decimals] };
        Self { shuffle, divisor, has_tail, decimals: decimals as u8 }
    }

    /// The shape of a number of `length` bytes, of which `whole`, at most fifteen, come before the point. Both include
    /// the sign.
    #[inline(always)]
    pub fn of(length: usize, whole: usize, is_positive: bool) -> &'static Self {
        &SHAPES[16 * length.min(MANTISSA_BYTES + 1) + whole % 16][usize::from(is_positive)]
    }
}

/// Each number is its *mantissa*, the digits in its first sixteen bytes, divided by a power of ten. Any further digits
/// are its *tail*. The arrays of four become vectors, whose last lane is unused.
#[derive(Clone, Copy)]
pub(super) struct ConversionPlan<'a> {
    /// Ten to the power of `decimals`, with the number's sign.
    pub divisors: [f64; 4],
    pub shuffles: [&'a [u8; MANTISSA_BYTES]; 3],
    pub starts: [usize; 3],
    /// Whether a division gives every number correctly rounded. Only otherwise are the fields below used.
    pub is_exact: bool,
    /// One for each number that has a tail, and else zero.
    pub has_tails: [f32; 4],
    /// The bytes of each number before its exponent.
    pub lengths: [usize; 3],
    /// The digits of each mantissa after the point, less the exponent.
    pub decimals: [isize; 3],
}

impl ConversionPlan<'static> {
    pub const ZEROS: Self = Self {
        divisors: [1.0; 4],
        shuffles: [&SHAPES[0][1].shuffle; 3],
        starts: [0; 3],
        is_exact: true,
        has_tails: [0.0; 4],
        lengths: [0; 3],
        decimals: [0; 3],
    };

    #[inline(always)]
    pub fn set(&mut self, lane: usize, start: usize, shape: &'static NumberShape) {
        (self.starts[lane], self.shuffles[lane]) = (start, &shape.shuffle);
        (self.divisors[lane], self.has_tails[lane], self.decimals[lane]) =
            (shape.divisor, shape.has_tail, shape.decimals.into());
    }
}
