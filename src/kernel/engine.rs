//! What a grammar asks of a back end.

use super::floats::{self, Marks};
use super::integers::{self, Prefix, Selection};
use super::queue::Queue;
use super::scalar::Real;
use super::simd::{MAX_LANES, Simd, write_positions_singly};
use super::window::Window;

/// How far past its last value a conversion may write.
pub(crate) const SLACK: usize = MAX_LANES;

/// Conversions only accept or decline. One that declines leaves rubbish in `out`, which has [`SLACK`] to spare.
pub(crate) trait Engine: Copy {
    /// Runs `work` in a function compiled for the instruction set. `work` must be `#[inline(always)]` to gain by it.
    fn enter<R>(self, work: impl FnOnce() -> R) -> R;

    /// For each of the first 64 bytes that is a digit and ends a number, writes `base` plus its place. Returns how many.
    fn find_ends(self, text: &[u8; 65], separator: u8, base: u16, out: &mut [u16; 64]) -> u16;

    fn prefetch(self, address: *const u8);

    /// Converts plain finite numbers. Returns how many took a slower way than this back end's own.
    fn floats<F: Real>(self, window: &mut Window, queue: &mut Queue, marks: Marks, out: &mut [F]) -> Option<usize>;

    /// Converts every `STRIDE`th token. Returns the greatest result.
    fn integers<const STRIDE: usize>(
        self,
        window: &mut Window,
        queue: &mut Queue,
        selection: Selection,
        out: &mut [u32],
    ) -> Option<u32>;
}

impl<S: Simd> Engine for S {
    #[inline(always)]
    fn enter<R>(self, work: impl FnOnce() -> R) -> R {
        self.with_features(work)
    }

    #[inline(always)]
    fn find_ends(self, text: &[u8; 65], separator: u8, base: u16, out: &mut [u16; 64]) -> u16 {
        let bits = self.number_ends(text, separator);
        self.write_positions(bits, base, out);
        bits.count_ones() as u16
    }

    #[inline(always)]
    fn prefetch(self, address: *const u8) {
        self.prefetch_line(address);
    }

    fn floats<F: Real>(self, window: &mut Window, queue: &mut Queue, marks: Marks, out: &mut [F]) -> Option<usize> {
        floats::convert(self, window, queue, marks, out)
    }

    fn integers<const STRIDE: usize>(
        self,
        window: &mut Window,
        queue: &mut Queue,
        selection: Selection,
        out: &mut [u32],
    ) -> Option<u32> {
        retry_tidied(window, queue, selection.prefix, STRIDE, |window, queue| {
            integers::convert::<S, STRIDE>(self, window.text(), queue, selection, out)
        })
    }
}

/// Columns that are aligned with blanks are rare enough to be looked for only after a failure.
fn retry_tidied(
    window: &mut Window,
    queue: &mut Queue,
    prefix: Prefix,
    stride: usize,
    mut convert: impl FnMut(&Window, &Queue) -> Option<u32>,
) -> Option<u32> {
    convert(window, queue).or_else(|| {
        let was_untidy = prefix.blank().is_some_and(|blank| queue.tidy(window, Marks::after(blank), stride));
        was_untidy.then(|| convert(window, queue))?
    })
}

/// The back end for any CPU: eight bytes at a time to find the numbers, and one number at a time to convert them.
#[derive(Clone, Copy)]
pub(super) struct Portable;

impl Engine for Portable {
    #[inline(always)]
    fn enter<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }

    #[inline(always)]
    fn find_ends(self, text: &[u8; 65], separator: u8, base: u16, out: &mut [u16; 64]) -> u16 {
        // Written so that the compiler can use whatever vectors every CPU of the target has.
        let flags: [u8; 64] = std::array::from_fn(|at| {
            u8::from(text[at].is_ascii_digit() & ((text[at + 1] <= b' ') | (text[at + 1] == separator)))
        });
        let gathered = |word: &[u8; 8]| u64::from_le_bytes(*word).wrapping_mul(0x0102_0408_1020_4080) >> 56;
        let bits = flags.as_chunks().0.iter().rev().fold(0, |bits, word| bits << 8 | gathered(word));
        write_positions_singly(bits, base, out);
        bits.count_ones() as u16
    }

    #[inline(always)]
    fn prefetch(self, _: *const u8) {}

    fn floats<F: Real>(self, window: &mut Window, queue: &mut Queue, marks: Marks, out: &mut [F]) -> Option<usize> {
        let mut convert = |window: &Window, queue: &Queue| {
            let mut pairs = queue.as_slice().iter().zip(&mut *out);
            pairs.try_for_each(|(&token, slot)| floats::one(window.text(), token, marks).map(|value| *slot = value))
        };
        convert(window, queue).or_else(|| queue.tidy(window, marks, 1).then(|| convert(window, queue))?).map(|()| 0)
    }

    fn integers<const STRIDE: usize>(
        self,
        window: &mut Window,
        queue: &mut Queue,
        selection: Selection,
        out: &mut [u32],
    ) -> Option<u32> {
        retry_tidied(window, queue, selection.prefix, STRIDE, |window, queue| {
            let mut pairs = queue.as_slice().as_chunks::<STRIDE>().0.iter().zip(&mut *out);
            pairs.try_fold(0, |greatest: u32, (tokens, slot)| {
                *slot = integers::one(window.text(), tokens[selection.first], selection)?;
                Some(greatest.max(*slot))
            })
        })
    }
}
