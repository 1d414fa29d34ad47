//! What may stand before, between and after the numbers of a group.

use crate::read::kernel::literal::Literal;
use crate::read::kernel::simd::TextView;
use crate::text::fields::is_blank;

/// No number starts later in a view, so that the group ends within its first 256 bytes.
const LATEST_START: usize = 180;

/// How a format writes a group of numbers. A group takes in the one separator, or the line end, that follows it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct GroupSyntax {
    /// Its first eight bytes, and the rest.
    keyword: [Literal; 2],
    pub ends_line: bool,
    /// What stands once between two numbers. With none, any blanks do.
    pub delimiter: Option<u8>,
    /// The decimal mark.
    pub point: u8,
    /// Whether `#` starts a comment.
    pub has_comments: bool,
}

impl GroupSyntax {
    /// Numbers with blanks between them, after a keyword that may be empty.
    pub fn new(keyword: &str, ends_line: bool) -> Self {
        let (first, rest) = keyword.as_bytes().split_at(keyword.len().min(8));
        Self { keyword: [first, rest].map(Literal::new), ends_line, delimiter: None, point: b'.', has_comments: true }
    }

    /// Whether a line that starts with these two bytes, after its indent, may have the keyword.
    #[inline(always)]
    pub(super) fn may_start(&self, [first, second]: [u8; 2]) -> bool {
        let [own_first, own_second, ..] = self.keyword[0].bytes();
        first == own_first && (second == own_second || (own_second == 0 && is_blank(second)))
    }

    #[inline(always)]
    pub(super) fn after_keyword(&self, text: &TextView, has_numbers: bool) -> Option<usize> {
        let [first, rest] = &self.keyword;
        if first.len() == 0 {
            return Some(0);
        }
        let start = if text[0] > b' ' { 0 } else { self.after_padding(text, 0)? };
        if !first.is_at(text, start) || (rest.len() > 0 && !rest.is_at(text, start + 8)) {
            return None;
        }
        let end = start + first.len() + rest.len();
        if !has_numbers {
            return Some(end);
        }
        if is_blank(text[end]) { Some(end + 1) } else { None }
    }

    #[inline(always)]
    fn is_separator(&self, byte: u8) -> bool {
        byte == self.delimiter.unwrap_or(b' ') || (byte == b'\t' && self.delimiter.is_none())
    }

    #[inline(always)]
    pub(super) fn after_padding(&self, text: &TextView, mut at: usize) -> Option<usize> {
        while at <= LATEST_START {
            let byte = text[at];
            if byte > b' '
                || !is_blank(byte)
                || self.delimiter.is_some_and(|delimiter| byte != b' ' || delimiter == b' ')
            {
                return Some(at);
            }
            at += 1;
        }
        None
    }

    /// Where the number starts that follows one that ends at `at`.
    #[inline(always)]
    pub(super) fn after_gap(&self, text: &TextView, at: usize) -> Option<usize> {
        if self.is_separator(text[at]) { self.after_padding(text, at + 1) } else { None }
    }

    /// The length of a group whose last number ends at `at`. Where a line does not end in blanks and LF or CRLF, the
    /// group takes in only the next byte, from which the rest of the line is then checked.
    #[inline(always)]
    pub(super) fn after_end(&self, text: &TextView, at: usize) -> Option<usize> {
        if !self.ends_line {
            return if self.is_separator(text[at]) { Some(at + 1) } else { None };
        }
        if text[at] == b'\n' {
            return Some(at + 1);
        }
        let last = at + text[at..250].iter().take_while(|&&byte| is_blank(byte)).count();
        match text[last..] {
            [b'\n', ..] => Some(last + 1),
            [b'\r', b'\n', ..] => Some(last + 2),
            _ if is_blank(text[at]) || text[at] == b'\r' => Some(at + 1),
            _ => None,
        }
    }
}
