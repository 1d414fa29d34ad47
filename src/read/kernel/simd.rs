//! The primitives that a CPU supplies.

/// The text from some place on. It is long enough for a load of 64 bytes at any offset below 256, so none needs a check.
pub(super) type TextView = [u8; 320];

/// The bytes that are compared at once.
pub(super) type TextBlock = [u8; 32];

/// The bytes from `at` on, which must be below 256.
#[inline(always)]
pub(super) fn bytes_at<const N: usize>(text: &TextView, at: usize) -> &[u8; N] {
    debug_assert!(at < 256);
    text[at % 256..].first_chunk().expect("a view has room after every offset")
}

/// A value of this type proves that the CPU has the instruction set. In a bit mask, bit 0 stands for the first byte.
pub(crate) trait Simd: Copy {
    /// Whether `f64::mul_add` is one instruction.
    const HAS_FMA: bool;

    /// Runs `work` in a function compiled for the instruction set. `work` must be `#[inline(always)]` to gain by it.
    fn with_features<R>(self, work: impl FnOnce() -> R) -> R;

    /// Asks for the memory at `address` to be brought into the cache.
    fn prefetch(self, _address: *const u8) {}

    /// Asks for text that will soon follow. A CPU's own prefetching stops at the end of each page.
    #[inline(always)]
    fn prefetch_after(self, text: &TextView) {
        self.prefetch(text.as_ptr().wrapping_add(2048));
    }

    /// A bit for each byte that is below `limit`, or is not ASCII.
    fn below(self, text: &TextBlock, limit: u8) -> u32;

    /// A bit for each occurrence of `byte`.
    fn equal(self, text: &TextBlock, byte: u8) -> u32;

    /// A bit for each digit.
    fn digits(self, text: &TextBlock) -> u32;

    /// Whether each byte of the first `N` blocks exceeds its `least` by at most its `span`.
    fn within<const N: usize>(self, text: &[u8; 128], least_and_span: &[[TextBlock; 2]]) -> bool;

    /// The whole number that each shuffle picks from its text, and a fourth that is zero. A shuffle picks at most
    /// fifteen bytes, and puts them last. A minus sign among them counts as the digit 0.
    fn mantissas(self, texts: [&[u8; 16]; 3], shuffles: [&[u8; 16]; 3]) -> [f64; 4];

    /// The whole number that each word ends with. The byte before its digits, if the word has one, must be below `0`.
    fn integers(self, words: [&[u8; 8]; 4]) -> [u32; 4];
}

/// [`Simd::digits`] for the 64 bytes from `at` on.
#[inline(always)]
pub(super) fn digits_of_64(simd: impl Simd, text: &TextView, at: usize) -> u64 {
    let blocks = bytes_at::<64>(text, at).as_chunks().0;
    u64::from(simd.digits(&blocks[0])) | u64::from(simd.digits(&blocks[1])) << 32
}

/// [`Simd::equal`] for the first 64 bytes.
#[inline(always)]
pub(super) fn equal_of_64(simd: impl Simd, text: &TextView, byte: u8) -> u64 {
    let blocks = text.as_chunks().0;
    u64::from(simd.equal(&blocks[0], byte)) | u64::from(simd.equal(&blocks[1], byte)) << 32
}

/// Returns the place of the lowest set bit, or 64 if there is none, and clears that bit.
#[inline(always)]
pub(super) fn take_lowest(mask: &mut u64) -> usize {
    let place = mask.trailing_zeros() as usize;
    *mask &= mask.wrapping_sub(1);
    place
}

/// Like `std::array::from_fn`, but certain to be inlined, so that the compiler can make one vector of the four.
#[inline(always)]
pub(super) fn lanes<T>(value: impl Fn(usize) -> T) -> [T; 4] {
    [value(0), value(1), value(2), value(3)]
}

/// Evaluates `work` in a function of its own, compiled for the instruction set. That keeps a loop's values in registers,
/// and rare code out of the loop.
macro_rules! out_of_line {
    ($simd:expr, $work:expr) => {
        $simd.with_features(
            #[inline(always)]
            move || $work,
        )
    };
}
pub(super) use out_of_line;
