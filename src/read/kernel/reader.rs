//! What the fast path of a format works with.

use super::decimals::StencilCache;
use super::isa::Isa;
use crate::text::fields::is_blank;
use crate::text::lines::line_end_length;

/// Longer comments, names and runs of blanks are left to the grammar.
const LONGEST_REST: usize = 4096;

/// A text, and the instruction set to read it with. Every method declines input that it does not know. It may also
/// decline the last bytes of the text, where a [`TextView`](super::simd::TextView) does not fit.
pub(crate) struct FastReader<'a, I> {
    pub isa: I,
    pub text: &'a [u8],
    /// Where `text` starts in the chunk.
    pub origin: usize,
    pub cache: &'a mut StencilCache,
}

/// The first offset from `at` on that is not a blank.
#[inline(always)]
pub(super) fn after_blanks(text: &[u8], at: usize) -> usize {
    at + text[at..].iter().take(LONGEST_REST).take_while(|&&byte| is_blank(byte)).count()
}

/// The start of the next line, if only blanks, and perhaps a comment, stand from `at` on.
#[inline(always)]
pub(super) fn next_line(text: &[u8], at: usize, has_comments: bool) -> Option<usize> {
    let end = after_blanks(text, at);
    match text.get(end)? {
        b'#' if has_comments && end > at => pass_line(text, end),
        _ => after_line_end(text, end),
    }
}

#[inline(always)]
fn pass_line(text: &[u8], at: usize) -> Option<usize> {
    let rest = &text[at..text.len().min(at + LONGEST_REST)];
    after_line_end(text, at + memchr::memchr3(b'\n', b'\r', 0, rest)?)
}

#[inline(always)]
fn after_line_end(text: &[u8], at: usize) -> Option<usize> {
    Some(at + line_end_length(&text[at..])).filter(|&next| next > at)
}

impl<'a, I: Isa> FastReader<'a, I> {
    #[inline(always)]
    pub fn peek<const N: usize>(&self, at: usize) -> Option<&'a [u8; N]> {
        self.text.get(at..)?.first_chunk()
    }

    /// The first offset from `at` on that is not a blank.
    #[inline(always)]
    pub fn after_blanks(&self, at: usize) -> usize {
        after_blanks(self.text, at)
    }

    /// The start of the next line, skipping whatever stands from `at` on. `None` if that includes a NUL.
    #[inline(always)]
    pub fn pass_line(&self, at: usize) -> Option<usize> {
        pass_line(self.text, at)
    }

    /// The start of the next line, if a line ends at `at`.
    #[inline(always)]
    pub fn after_line_end(&self, at: usize) -> Option<usize> {
        after_line_end(self.text, at)
    }

    /// The first place from `at` on that has a control byte or one of `stops`.
    #[inline(always)]
    pub fn find_stop(&self, at: usize, stops: [u8; 2]) -> Option<usize> {
        for start in (at..at + LONGEST_REST).step_by(32) {
            if let Some(place) = self.isa.find_stop(self.peek(start)?, stops) {
                return Some(start + place);
            }
        }
        None
    }
}
