//! What the fast path of a format works with.

use super::indices::IndexStencil;
use super::numbers::{Form, NumberStencil};
use super::scan::Tally;
use super::shelf::Shelf;
use super::simd::{Block, Simd};
use crate::text::fields::is_blank;
use crate::text::lines::line_end_length;

pub(super) const PREFETCH_DISTANCE: usize = 2048;
/// Longer comments and names are left to the grammar.
const LONGEST_REST: usize = 4096;

/// What a thread has learnt.
pub(super) struct Stencils {
    pub numbers: Shelf<NumberStencil>,
    /// The place of each, from one on, is its code.
    pub forms: Vec<Form>,
    pub indices: Shelf<IndexStencil>,
}

impl Stencils {
    pub fn new() -> Self {
        Self { numbers: Shelf::new(), forms: Vec::new(), indices: Shelf::new() }
    }
}

/// Every method declines what it does not know, and what lies within a view of the text's end.
pub(crate) struct Reader<'a, S> {
    pub simd: S,
    pub text: &'a [u8],
    /// Where `text` starts in the chunk.
    pub origin: usize,
    pub(super) stencils: &'a mut Stencils,
    pub(super) tally: &'a mut Tally,
}

impl<'a, S: Simd> Reader<'a, S> {
    #[inline(always)]
    pub fn peek<const N: usize>(&self, at: usize) -> Option<&'a [u8; N]> {
        self.text.get(at..)?.first_chunk()
    }

    /// The first place from `at` on that is no blank.
    #[inline(always)]
    pub fn after_blanks(&self, at: usize) -> usize {
        at + self.text[at..].iter().take(LONGEST_REST).take_while(|&&byte| is_blank(byte)).count()
    }

    /// The start of the next line, if only blanks, and perhaps a comment, stand from `at` on.
    #[inline(always)]
    pub(super) fn next_line(&self, at: usize, has_comments: bool) -> Option<usize> {
        let end = self.after_blanks(at);
        match self.text.get(end)? {
            b'#' if has_comments && end > at => self.pass_line(end),
            _ => self.after_line_end(end),
        }
    }

    /// The start of the next line, whatever stands from `at` on. `None` if a NUL does.
    #[inline(always)]
    pub fn pass_line(&self, at: usize) -> Option<usize> {
        let rest = &self.text[at..self.text.len().min(at + LONGEST_REST)];
        self.after_line_end(at + memchr::memchr3(b'\n', b'\r', 0, rest)?)
    }

    #[inline(always)]
    pub fn after_line_end(&self, at: usize) -> Option<usize> {
        Some(at + line_end_length(&self.text[at..])).filter(|&next| next > at)
    }

    /// The first place from `at` on that has a control byte or one of `stops`.
    #[inline(always)]
    pub fn find_stop(&self, at: usize, stops: [u8; 2]) -> Option<usize> {
        for start in (at..at + LONGEST_REST).step_by(size_of::<Block>()) {
            let block = self.peek(start)?;
            let controls = self.simd.below(block, b' ') & !self.simd.below(block, 0);
            let found = controls | self.simd.equal(block, stops[0]) | self.simd.equal(block, stops[1]);
            if found != 0 {
                return Some(start + found.trailing_zeros() as usize);
            }
        }
        None
    }
}
