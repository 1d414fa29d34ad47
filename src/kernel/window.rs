//! Finds the numbers in a few kilobytes of text.
//!
//! Only their ends are indexed: each place where a separator follows a digit. A token reaches from one end to the next,
//! so tokens leave no gap, and converting them checks every byte of a line. Keywords and line ends are checked by the
//! grammar, which moves the start of a line's first token past them.

use bytemuck::zeroed_box;

use super::engine::Engine;
use crate::text::fields::is_blank;

/// Small enough for the text, its tokens and their values to stay in the first-level cache.
pub(crate) const WINDOW_BYTES: usize = 8192;

// The buffers have room for any `u16` index and a margin, so that no access needs a bounds check or can leave its
// buffer. Only their first pages are ever touched.
const MARGIN: usize = 128;
pub(super) const ROOM: usize = (1 << 16) + 4 * MARGIN;

/// Where the text starts. The byte before it can stand for a separator.
const FIRST: u16 = 1;
/// What follows the text: no separator, and the start of no line that a grammar knows.
const PADDING: u8 = b'~';

pub(crate) struct Window {
    text: Box<[u8; ROOM]>,
    /// Token `k` reaches from entry `k` to entry `k + 1`. Entries past the last token point into the padding.
    ends: Box<[u16; ROOM]>,
    tokens: u16,
    end: u16,
}

/// The start of a line.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub at: u16,
    /// The first token that ends after it.
    pub token: u16,
    /// The lines before it, in the chunk.
    pub line: u32,
}

/// Consecutive lines with the same keyword, line end and number of numbers.
#[derive(Clone, Copy)]
pub(crate) struct Rows {
    pub first_token: u16,
    /// The numbers in each.
    pub width: u16,
    pub count: u16,
    /// Where the separator before the first number is.
    pub first_lead: u16,
    /// For the later lines, how far that is from the end of the line before.
    pub later_lead: u16,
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

#[derive(Clone, Copy)]
pub(crate) struct Text<'a>(&'a [u8; ROOM]);

impl<'a> Text<'a> {
    /// `N` bytes from `shift` bytes past `at`. With constants of up to 128, the bounds check folds away.
    #[inline(always)]
    pub fn bytes<const N: usize>(self, at: u16, shift: isize) -> &'a [u8; N] {
        array_at(self.0, usize::from(at) + MARGIN.wrapping_add_signed(shift))
    }

    #[inline(always)]
    pub fn byte(self, at: u16) -> u8 {
        self.bytes::<1>(at, 0)[0]
    }

    #[inline(always)]
    pub fn word(self, at: u16) -> u64 {
        u64::from_le_bytes(*self.bytes(at, 0))
    }

    /// From `at` on, into the padding and beyond.
    #[inline(always)]
    pub fn from(self, at: u16) -> &'a [u8] {
        &self.0[MARGIN + usize::from(at)..]
    }

    /// The last of the blanks that follow `at`, or `at` itself.
    #[inline(always)]
    pub fn last_blank(self, mut at: u16) -> u16 {
        while is_blank(self.byte(at + 1)) {
            at += 1;
        }
        at
    }
}

impl Window {
    pub fn new() -> Self {
        Self { text: zeroed_box(), ends: zeroed_box(), tokens: 0, end: FIRST }
    }

    /// Copies and indexes `lines`: at most [`WINDOW_BYTES`], ending at a line end. Blanks, line ends and `separator`
    /// end a number. Returns the place of the first line, which `line` lines precede.
    #[inline(always)]
    pub fn fill<E: Engine>(&mut self, engine: E, lines: &[u8], separator: u8, line: u32) -> Place {
        let text = &mut *self.text;
        let ends = &mut *self.ends;
        let start = MARGIN + usize::from(FIRST);
        text[start..][..lines.len()].copy_from_slice(lines);
        text[start + lines.len()..][..72].fill(PADDING);
        self.end = FIRST + lines.len() as u16;
        let mut tokens = 0u16;
        for base in (0..self.end).step_by(64) {
            engine.prefetch(lines.as_ptr().wrapping_add(WINDOW_BYTES + usize::from(base)));
            let block = array_at(text, MARGIN + usize::from(base));
            tokens += engine.find_ends(block, separator, base + 1, array_at_mut(ends, usize::from(tokens) + 1));
        }
        ends[usize::from(tokens) + 1..][..32].fill(self.end);
        self.tokens = tokens;
        Place { at: FIRST, token: 0, line }
    }

    #[inline(always)]
    pub fn text(&self) -> Text<'_> {
        Text(&self.text)
    }

    /// Makes the byte at `at` a separator, for a token whose line or padding starts there.
    #[inline(always)]
    pub fn overwrite(&mut self, at: u16, separator: u8) {
        self.text[MARGIN + usize::from(at)] = separator;
    }

    /// Where the separator before the first number of a row is.
    #[inline(always)]
    pub fn lead_of(&self, rows: Rows, row: u16) -> u16 {
        if row == 0 {
            rows.first_lead
        } else {
            self.ends[usize::from(rows.first_token + row * rows.width)] + rows.later_lead
        }
    }

    /// How far `at` is into the lines that the window was filled with.
    #[inline(always)]
    pub fn offset(&self, at: u16) -> usize {
        usize::from(at - FIRST)
    }

    /// The bounds of `N - 1` tokens from `first` on.
    #[inline(always)]
    pub fn bounds<const N: usize>(&self, first: u16) -> &[u16; N] {
        array_at(&*self.ends, first.into())
    }

    /// Where the first `count` tokens from `first` on end, or the padding if there are fewer.
    #[inline(always)]
    pub fn end_of(&self, first: u16, count: u16) -> u16 {
        self.ends[usize::from(first.saturating_add(count).min(self.tokens + 1))]
    }

    /// The place `offset` bytes into the lines, which lies at or after `from`.
    pub fn place_at(&self, from: Place, offset: usize, line: u32) -> Place {
        self.skip_to(Place { line, ..from }, FIRST + offset as u16)
    }

    #[inline(always)]
    fn skip_to(&self, mut place: Place, at: u16) -> Place {
        while place.token < self.tokens && self.ends[usize::from(place.token) + 1] < at {
            place.token += 1;
        }
        Place { at, ..place }
    }

    /// The line after that of `place`, whose line end is at `at`. `None` if something else is there.
    #[inline(always)]
    pub fn next_line(&self, place: Place, at: u16) -> Option<Place> {
        let length = match self.text().bytes(at, 0) {
            [b'\r', b'\n'] => 2,
            [b'\n' | b'\r', _] => 1,
            _ => return None,
        };
        Some(self.skip_to(Place { line: place.line + 1, ..place }, at + length))
    }

    /// The line after that of `place`, whatever stands from `at` on. `None` if a NUL does.
    pub fn pass_line(&self, place: Place, at: u16) -> Option<Place> {
        let rest = &self.text().from(at)[..usize::from(self.end - at)];
        self.next_line(place, at + memchr::memchr3(b'\n', b'\r', 0, rest)? as u16)
    }

    /// The line after that of `place`, if only blanks, and perhaps a comment, follow its first `width` tokens.
    #[inline(always)]
    fn after_numbers(&self, place: Place, width: u16, has_comments: bool) -> Option<Place> {
        let end = self.end_of(place.token, width);
        let next = Place { at: end + 1, token: place.token.wrapping_add(width), line: place.line + 1 };
        match *self.text().bytes(end, 0) {
            [b'\n', _] => Some(next),
            [b'\r', b'\n'] => Some(Place { at: end + 2, ..next }),
            [b'\r', _] => Some(next),
            [b' ', b'\r' | b'\n'] => self.next_line(Place { line: place.line, ..next }, end + 1),
            [b' ' | b'\t', ..=b'#'] => self.after_blanks(Place { line: place.line, ..next }, end, has_comments),
            _ => None,
        }
    }

    #[inline(never)]
    fn after_blanks(&self, place: Place, first_blank: u16, has_comments: bool) -> Option<Place> {
        match self.text().last_blank(first_blank) + 1 {
            at if has_comments && self.text().byte(at) == b'#' => self.pass_line(place, at),
            at => self.next_line(place, at),
        }
    }

    /// The first of `widths` after which the line at `place` may end.
    #[inline(always)]
    pub fn width_among(&self, place: Place, widths: impl IntoIterator<Item = u16>) -> Option<u16> {
        let may_end = |&width: &u16| match *self.text().bytes(self.end_of(place.token, width), 0) {
            [b'\n' | b'\r', _] => true,
            [b' ', b'\r' | b'\n'] => true,
            [b' ' | b'\t', ..=b'#'] => self.after_blanks(place, self.end_of(place.token, width), true).is_some(),
            _ => false,
        };
        widths.into_iter().find(may_end)
    }

    /// Takes the line at `place` if it has `width` numbers after the separator at `lead`, and up to `most` lines in all
    /// that are like it. Moves `place` past them.
    ///
    /// A line with fewer numbers may pass, but then a token holds a line end, and fails conversion.
    #[inline(always)]
    pub fn take_rows(&self, place: &mut Place, lead: u16, width: u16, most: u16, has_comments: bool) -> Option<Rows> {
        let next = self.after_numbers(*place, width, has_comments)?;
        let mut rows = Rows { first_token: place.token, width, count: 1, first_lead: lead, later_lead: 0 };
        let text = self.text();
        let end = self.end_of(place.token, width);
        let keyword_length = lead + 1 - place.at;
        let joint_length = next.at - end + keyword_length;
        let low_bytes = |count: u16| !u64::MAX.unbounded_shl(8 * u32::from(count));
        let is_followed = (text.word(next.at) ^ text.word(place.at)) & low_bytes(keyword_length) == 0;
        *place = next;
        // A comment may hold digits, and a CR alone may be the first half of a later line's end.
        let is_plain = next.token == rows.first_token + width && text.byte(next.at + keyword_length - 1) != b'\r';
        if most == 1 || !is_followed || !is_plain || joint_length > 8 {
            return Some(rows);
        }
        // A line is taken once its own end shows that it is whole, and that the next is like it too.
        let mask = low_bytes(joint_length);
        let joint = text.word(end) & mask;
        let mut token = next.token;
        let last = token + (most - 1).min((self.tokens - token) / width) * width;
        while token < last && text.word(self.ends[usize::from(token.wrapping_add(width))]) & mask == joint {
            token += width;
            rows.count += 1;
        }
        if rows.count > 1 {
            rows.later_lead = joint_length - 1;
            let at = self.ends[usize::from(token)] + (next.at - end);
            *place = Place { at, token, line: next.line + u32::from(rows.count) - 1 };
        }
        Some(rows)
    }
}
