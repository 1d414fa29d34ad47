//! Finds the tokens and lines of a few kilobytes of text.
//!
//! A token is a run of bytes between separators. Blanks and line ends separate, and so do one or two slashes that
//! have a token on each side. Any other slash stays inside a token, where it fails conversion.

use bytemuck::{Zeroable, cast_slice_mut, zeroed_box};

use super::simd::{GROUP, Simd, Token};

/// Small enough for the text, its tokens and their values to stay in the first-level cache.
pub(crate) const WINDOW_BYTES: usize = 8192;

// The buffers have room for any `u16` index and a margin, so that no access needs a bounds check or can leave its
// buffer. Only their first pages are ever touched.
const MARGIN: usize = 64;
const ROOM: usize = (1 << 16) + 2 * MARGIN;

#[derive(Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Text([u8; ROOM]);

#[derive(Zeroable)]
#[repr(transparent)]
pub(crate) struct Tokens([Token; ROOM]);

pub(crate) struct Window {
    text: Box<Text>,
    index: Box<Index>,
}

#[derive(Zeroable)]
struct Index {
    tokens: Tokens,
    /// The number of tokens before each line. Two more entries make an empty line after the last.
    ranks: [u16; ROOM],
    lines: u16,
}

/// The first `N` items from `start` on.
#[inline(always)]
pub(crate) fn array_at<T, const N: usize>(items: &[T], start: usize) -> &[T; N] {
    items[start..start + N].try_into().expect("the slice has N items")
}

#[inline(always)]
pub(crate) fn array_at_mut<T, const N: usize>(items: &mut [T], start: usize) -> &mut [T; N] {
    (&mut items[start..start + N]).try_into().expect("the slice has N items")
}

impl Text {
    /// `N` bytes from `shift` bytes past `offset`. Both `N` and `shift` stay within 32 either way.
    #[inline(always)]
    pub fn bytes<const N: usize>(&self, offset: u16, shift: isize) -> &[u8; N] {
        array_at(&self.0, usize::from(offset) + MARGIN.wrapping_add_signed(shift))
    }

    pub fn of(&self, [start, end]: Token) -> &[u8] {
        &self.0[MARGIN + usize::from(start)..MARGIN + usize::from(end)]
    }
}

impl Tokens {
    /// The tokens from `first` on. Those past the last real one are stale.
    #[inline(always)]
    pub fn group(&self, first: u16) -> &[Token; GROUP] {
        array_at(&self.0, first.into())
    }

    pub fn slice(&self, first: u16, count: u16) -> &[Token] {
        &self.0[first.into()..][..count.into()]
    }

    /// Copies `tokens` to place `at`. A move of fixed size beats a loop; the caller counts only those it means.
    #[inline(always)]
    pub fn put(&mut self, at: u16, tokens: &[Token]) {
        self.0[at.into()..][..tokens.len()].copy_from_slice(tokens);
    }
}

/// What one block's last byte means for the next block.
#[derive(Default)]
struct Carry {
    edges: u16,
    lines: u16,
    in_token: u64,
    after_return: u64,
    /// Whether it is anything but a blank or a line end.
    after_other: u64,
    slashes: u64,
}

impl Window {
    pub fn new() -> Self {
        Self { text: zeroed_box(), index: zeroed_box() }
    }

    /// Copies and indexes `lines`: at most [`WINDOW_BYTES`], ending at a line end.
    #[inline(always)]
    pub fn fill<S: Simd>(&mut self, simd: S, lines: &[u8]) {
        let (text, index, mut carry) = (&mut self.text.0, &mut *self.index, Carry::default());
        text[MARGIN..][..lines.len()].copy_from_slice(lines);
        text[MARGIN + lines.len()..][..65].fill(b' ');
        for base in (0..lines.len() as u16).step_by(64) {
            let start = MARGIN + usize::from(base);
            simd.prefetch(lines.as_ptr().wrapping_add(WINDOW_BYTES + start));
            index.add(simd, array_at(text, start), text[start + 64], base, &mut carry);
        }
        index.lines = carry.lines;
        index.ranks[usize::from(carry.lines) + 1] = index.ranks[usize::from(carry.lines)];
    }

    #[inline(always)]
    pub fn line_count(&self) -> u16 {
        self.index.lines
    }

    /// A line's first token and its number of tokens. The line after the last is empty.
    #[inline(always)]
    pub fn line(&self, index: u16) -> Line {
        let [first, end] = *array_at(&self.index.ranks, index.into());
        Line { first, count: end.wrapping_sub(first) }
    }

    /// The first `N` bytes of a line that is not empty.
    #[inline(always)]
    pub fn head<const N: usize>(&self, line: Line) -> &[u8; N] {
        self.text.bytes(self.index.tokens.group(line.first)[0][0], 0)
    }

    #[inline(always)]
    pub fn text(&self) -> &Text {
        &self.text
    }

    #[inline(always)]
    pub fn tokens(&self) -> &Tokens {
        &self.index.tokens
    }
}

impl Index {
    /// Indexes the block at `base`, which the byte `next` follows.
    #[inline(always)]
    fn add<S: Simd>(&mut self, simd: S, block: &[u8; 64], next: u8, base: u16, carry: &mut Carry) {
        let classes = simd.classify(block);
        let (slash, mut token) = (classes.slash, !classes.separator);
        let other = token | slash;
        if slash != 0 {
            let has_neighbours = (other << 1 | carry.after_other) & (other >> 1 | u64::from(next > b' ') << 63);
            let is_third = (slash << 1 | carry.slashes >> 1) & (slash << 2 | carry.slashes);
            token |= slash & (!has_neighbours | is_third);
        }
        let changes = token ^ (token << 1 | carry.in_token);
        let line_ends =
            classes.carriage_return | classes.line_feed & !(classes.carriage_return << 1 | carry.after_return);
        let edges = array_at_mut(cast_slice_mut(&mut self.tokens.0), carry.edges.into());
        simd.write_positions(changes, base, edges);
        let started = (carry.edges + carry.in_token as u16) / 2;
        simd.write_ranks(
            line_ends,
            changes & token,
            started,
            array_at_mut(&mut self.ranks, usize::from(carry.lines) + 1),
        );
        *carry = Carry {
            edges: carry.edges + changes.count_ones() as u16,
            lines: carry.lines + line_ends.count_ones() as u16,
            in_token: token >> 63,
            after_return: classes.carriage_return >> 63,
            after_other: other >> 63,
            slashes: slash >> 62,
        };
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Line {
    pub first: u16,
    pub count: u16,
}

/// Tokens that await conversion.
pub(crate) struct Queue {
    tokens: Box<Tokens>,
    pub len: usize,
}

impl Default for Queue {
    fn default() -> Self {
        Self { tokens: zeroed_box(), len: 0 }
    }
}

impl Queue {
    /// Appends the first `count` of `tokens`.
    #[inline(always)]
    pub fn push(&mut self, tokens: &[Token], count: usize) {
        self.tokens.put(self.len as u16, tokens);
        self.len += count;
    }

    /// Appends the `COUNT` numbers of each line from `from` on that has just those and starts with `head`. Returns the
    /// first line that does not.
    #[inline(always)]
    pub fn push_run<const COUNT: usize, const HEAD: usize>(
        &mut self,
        window: &Window,
        from: u16,
        head: &[u8; HEAD],
    ) -> u16 {
        let (tokens, mut index, mut queued) = (&mut *self.tokens, from, self.len as u16);
        loop {
            let line = window.line(index);
            if usize::from(line.count) != COUNT + 1 || window.head(line) != head {
                self.len = queued.into();
                return index;
            }
            tokens.put(queued, &window.tokens().group(line.first)[1..=COUNT.next_power_of_two()]);
            (index, queued) = (index + 1, queued + COUNT as u16);
        }
    }

    #[inline(always)]
    pub fn tokens(&self) -> &Tokens {
        &self.tokens
    }

    #[inline(always)]
    pub fn tokens_mut(&mut self) -> &mut Tokens {
        &mut self.tokens
    }
}
