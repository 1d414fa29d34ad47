//! Physical lines: they end at LF, CRLF or a lone CR.

/// The longest statement that is read, continuation lines included.
pub(crate) const LONGEST_LINE: usize = 64 << 20;

pub(crate) const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

/// A place in a chunk: a byte offset, and the number of lines before it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cursor {
    pub offset: usize,
    pub line: u32,
}

impl Cursor {
    /// The next line, which starts at `offset`.
    #[inline(always)]
    pub fn next_at(self, offset: usize) -> Self {
        Self { offset, line: self.line + 1 }
    }

    /// Moves past the line, and returns it without its end and whether it had one.
    #[inline]
    pub fn next_line<'a>(&mut self, text: &'a [u8]) -> (&'a [u8], bool) {
        let rest = &text[self.offset..];
        let length = memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
        let ending = line_end_length(&rest[length..]);
        self.offset += length + ending;
        self.line += 1;
        (&rest[..length], ending > 0)
    }
}

/// The length of the line end that `text` starts with.
#[inline]
pub(crate) fn line_end_length(text: &[u8]) -> usize {
    match text {
        [b'\r', b'\n', ..] => 2,
        [b'\r' | b'\n', ..] => 1,
        _ => 0,
    }
}

/// The length of the LF or CRLF that `text` starts with. Unlike [`line_end_length`] it declines a lone CR, so it is
/// safe on a window of text that may end between a CR and its LF.
#[inline(always)]
pub(crate) fn lf_or_crlf_length(text: &[u8]) -> Option<usize> {
    match text {
        [b'\n', ..] => Some(1),
        [b'\r', b'\n', ..] => Some(2),
        _ => None,
    }
}

/// The number of line ends in `text`.
pub(crate) fn count_line_ends(text: &[u8]) -> u64 {
    let lone_returns = memchr::memchr_iter(b'\r', text).filter(|&at| text.get(at + 1) != Some(&b'\n'));
    (memchr::memchr_iter(b'\n', text).count() + lone_returns.count()) as u64
}

/// The line that holds `offset`, and the offset within it.
pub(crate) fn line_around(text: &[u8], offset: usize) -> (&[u8], usize) {
    let start = memchr::memrchr2(b'\n', b'\r', &text[..offset]).map_or(0, |end| end + 1);
    (Cursor { offset: start, line: 0 }.next_line(text).0, offset - start)
}

/// The lines of `text`.
pub(crate) fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    let mut cursor = Cursor::default();
    std::iter::from_fn(move || (cursor.offset < text.len()).then(|| cursor.next_line(text).0))
}

/// The complete lines of the start of a text, each with the offset of the next. A last line that may go on is left out,
/// unless the text `has_ended`.
pub(crate) fn whole_lines(text: &[u8], has_ended: bool) -> impl Iterator<Item = (&[u8], usize)> {
    let mut cursor =
        Cursor { offset: if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 }, line: 0 };
    std::iter::from_fn(move || {
        if cursor.offset >= text.len() {
            return None;
        }
        let (line, _) = cursor.next_line(text);
        (has_ended || cursor.offset < text.len() || text.ends_with(b"\n")).then_some((line, cursor.offset))
    })
}
