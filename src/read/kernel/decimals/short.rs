//! Locates short numbers without exponents, whatever their shape, with no branch that depends on it.
//!
//! ```text
//! text      v -12.5 7 0.25↵
//! digits    ...11.1.1.1.11.
//! minuses   ..1............
//! points    .....1.....1...
//! ends      .......1.1....1   in none of those masks, but after a byte that is
//! starts    ..1.....1.1....   after the keyword, or an end and its separator
//! anchors   .....1...1.1...   where adding `starts` to `digits | minuses` stops carrying
//! ```
//!
//! The first number is negative and has 5 bytes, 3 of them before its anchor. The table of shapes gives it the shuffle
//! `… 0 1 2 4`, which picks `-125` with the sign as a leading zero, and the divisor -10.

use super::any::Located;
use super::plan::{ConversionPlan, NumberShape};
use crate::read::kernel::literal::Literal;
use crate::read::kernel::simd::{Simd, TextView, digits_of_64, equal_of_64, take_lowest};

/// A number of this many bytes has at most twelve decimals, so one division is exact for f32 too.
const LONGEST: usize = 14;

/// The text before, between and after the numbers of a group, as an earlier line had it.
pub(super) struct Surroundings {
    before: Literal,
    between: Literal,
    after: Literal,
}

impl Surroundings {
    /// The surroundings of the group that was `found`, if its numbers are of the kind that [`locate`] can find.
    #[inline(always)]
    pub fn of<const COUNT: usize>(text: &TextView, found: &Located) -> Option<Self> {
        let Located { plan: ConversionPlan { starts, lengths, .. }, ends, length, .. } = found;
        let is_short = |lane: usize| lengths[lane] <= LONGEST && starts[lane] + lengths[lane] == ends[lane];
        // Wider gaps are padding, which changes with the numbers.
        if COUNT == 0 || !(0..COUNT).all(is_short) || (1..COUNT).any(|lane| starts[lane] > ends[lane - 1] + 2) {
            return None;
        }
        Some(Self {
            before: Literal::new(&text[..starts[0]]),
            between: if COUNT > 1 { Literal::new(&text[ends[0]..starts[1]]) } else { Literal::NEVER },
            after: Literal::new(&text[ends[COUNT.max(1) - 1]..*length]),
        })
    }
}

/// The plan and the length of the group that `text` starts with, if it has these `surroundings`.
#[inline(always)]
pub(super) fn locate<const COUNT: usize>(
    simd: impl Simd,
    text: &TextView,
    Surroundings { before, between, after }: &Surroundings,
    point: u8,
) -> Option<(ConversionPlan<'static>, usize)> {
    let digits = digits_of_64(simd, text, 0);
    let (minuses, points) = (equal_of_64(simd, text, b'-'), equal_of_64(simd, text, point));
    let wholes = digits | minuses;
    let mut ends = (wholes | points) << 1 & !(wholes | points);
    let mut start = before.len();
    let starts = 1 << (start % 64) | if COUNT > 1 { ends << (between.len() % 64) } else { 0 };
    let mut anchors = wholes.wrapping_add(starts) & !wholes;
    // A sign must come first, and a point between two digits. A number that is empty has no digit before its anchor.
    let faults = minuses & !starts | points & !(anchors & digits >> 1) | anchors & !(digits << 1);

    let mut plan = ConversionPlan::ZEROS;
    let mut end = 0;
    for lane in 0..COUNT {
        if lane > 0 && !between.is_at(text, end) {
            return None;
        }
        end = take_lowest(&mut ends);
        let (length, whole) = (end.wrapping_sub(start), take_lowest(&mut anchors).wrapping_sub(start));
        if length > LONGEST {
            return None;
        }
        // Bit 4 is set in a digit, and not in a minus sign.
        plan.set(lane, start, NumberShape::of(length, whole, text[start] & 16 != 0));
        start = end + between.len();
    }
    if faults.trailing_zeros() as usize > end && before.is_at(text, 0) && after.is_at(text, end) {
        return Some((plan, end + after.len()));
    }
    None
}
