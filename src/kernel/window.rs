//! Finds the tokens and lines of a few kilobytes of text.
//!
//! A token is a run of bytes between separators. Blanks and line ends separate, and so do one or two slashes that
//! have a token on each side. Any other slash stays inside a token, where it fails conversion.

use bytemuck::{cast_slice, zeroed_box};

use super::simd::{MAX_LANES, Simd, Token};

/// Small enough for the text, its tokens and their values to stay in the first-level cache.
pub(crate) const WINDOW_BYTES: usize = 8192;
/// Every second byte can start a token; blind copies and vector tails run a little further.
pub(crate) const TOKEN_CAPACITY: usize = WINDOW_BYTES / 2 + 64;
const MARGIN: usize = 64;

/// Room for any `u16` offset and a margin on each side, so that no load needs a bounds check or leaves the buffer.
/// Only the first pages are ever touched.
type Text = [u8; MARGIN + (1 << 16) + MARGIN];

pub(crate) struct Window {
    text: Box<Text>,
    /// Starts and ends of tokens, alternating.
    edges: Box<[u16; 2 * TOKEN_CAPACITY]>,
    /// The number of tokens before each line, and after the last.
    ranks: Box<[u16; WINDOW_BYTES + 128]>,
    lines: usize,
    /// The address of the text that the next window will copy.
    upcoming: usize,
}

impl Default for Window {
    fn default() -> Self {
        Self { text: zeroed_box(), edges: zeroed_box(), ranks: zeroed_box(), lines: 0, upcoming: 0 }
    }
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

impl Window {
    /// Copies and indexes `lines`: at most [`WINDOW_BYTES`], ending at a line end.
    #[inline(always)]
    pub fn fill<S: Simd>(&mut self, simd: S, lines: &[u8]) {
        self.upcoming = lines.as_ptr_range().end.addr();
        self.text[MARGIN..][..lines.len()].copy_from_slice(lines);
        self.text[MARGIN + lines.len()..][..65].fill(b' ');
        let (text, edges, ranks) = (&*self.text, &mut *self.edges, &mut *self.ranks);
        let (mut edge_count, mut line_count) = (0, 0);
        let (mut in_token, mut after_return, mut after_blank, mut last_slashes) = (0u64, 0u64, 1u64, 0u64);
        for base in (0..lines.len().min(WINDOW_BYTES)).step_by(64) {
            let classes = simd.classify(array_at(text, MARGIN + base));
            let (slash, blank) = (classes.slash, classes.separator & !classes.slash);
            let mut token = !classes.separator;
            if slash != 0 {
                let blank_follows = blank >> 1 | u64::from(text[MARGIN + base + 64] <= b' ') << 63;
                let third = (slash << 1 | last_slashes >> 63) & (slash << 2 | last_slashes >> 62);
                token |= slash & (blank << 1 | after_blank | blank_follows | third);
            }
            let changes = token ^ (token << 1 | in_token);
            let line_ends =
                classes.carriage_return | classes.line_feed & !(classes.carriage_return << 1 | after_return);
            let started = usize::div_ceil(edge_count, 2) as u16;
            simd.write_positions(changes, base as u16, array_at_mut(edges, edge_count));
            simd.write_ranks(line_ends, changes & token, started, array_at_mut(ranks, line_count + 1));
            edge_count += changes.count_ones() as usize;
            line_count += line_ends.count_ones() as usize;
            (in_token, after_return) = (token >> 63, classes.carriage_return >> 63);
            (after_blank, last_slashes) = (blank >> 63, slash);
        }
        self.lines = line_count;
    }

    #[inline(always)]
    pub fn line_count(&self) -> usize {
        self.lines
    }

    /// For each line and one more, the index of its first token.
    #[inline(always)]
    pub fn ranks(&self) -> &[u16] {
        &self.ranks[..=self.lines]
    }

    /// The tokens, followed by stale ones up to [`TOKEN_CAPACITY`].
    #[inline(always)]
    pub fn tokens(&self) -> &[Token; TOKEN_CAPACITY] {
        array_at(cast_slice(&self.edges[..]), 0)
    }

    /// `N` bytes from `shift` bytes past `offset`. Both `N` and `shift` stay within 32 either way.
    #[inline(always)]
    pub fn bytes<const N: usize>(&self, offset: u16, shift: isize) -> &[u8; N] {
        array_at(&self.text[..], usize::from(offset) + MARGIN.wrapping_add_signed(shift))
    }

    pub fn token_text(&self, [start, end]: Token) -> &[u8] {
        &self.text[MARGIN + usize::from(start)..MARGIN + usize::from(end)]
    }

    /// Asks for the next window's byte at `offset`. Called once a line, it spreads memory traffic over the work.
    #[inline(always)]
    pub fn prefetch<S: Simd>(&self, simd: S, offset: u16) {
        simd.prefetch(std::ptr::without_provenance(self.upcoming.wrapping_add(offset.into())));
    }
}

/// Tokens that await conversion.
pub(crate) struct Queue {
    tokens: Box<[Token; TOKEN_CAPACITY]>,
    pub len: usize,
}

impl Default for Queue {
    fn default() -> Self {
        Self { tokens: zeroed_box(), len: 0 }
    }
}

impl Queue {
    /// Copies `WIDTH` tokens to place `at`. One fixed-size move beats a loop; the caller counts only those it means.
    #[inline(always)]
    pub fn put<const WIDTH: usize>(&mut self, at: usize, tokens: &[Token], first: usize) {
        *array_at_mut::<_, WIDTH>(&mut self.tokens[..], at) = *array_at(tokens, first);
    }

    /// Appends `count` tokens, where `count` is at most `WIDTH`.
    #[inline(always)]
    pub fn push<const WIDTH: usize>(&mut self, tokens: &[Token], first: usize, count: usize) {
        self.put::<WIDTH>(self.len, tokens, first);
        self.len += count;
    }

    pub fn put_slice(&mut self, at: usize, tokens: &[Token]) {
        self.tokens[at..at + tokens.len()].copy_from_slice(tokens);
    }

    #[inline(always)]
    pub fn first(&self, count: usize) -> &[Token] {
        &self.tokens[..count]
    }

    /// The tokens from `first` on. Those past `len` are stale.
    #[inline(always)]
    pub fn group(&self, first: usize) -> &[Token; MAX_LANES] {
        array_at(&self.tokens[..], first)
    }

    /// One bit for each lane of the group at `first` that holds a queued token.
    #[inline(always)]
    pub fn live_lanes(&self, first: usize) -> u32 {
        (1 << (self.len - first).min(MAX_LANES)) - 1
    }
}
