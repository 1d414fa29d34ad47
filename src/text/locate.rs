//! Finds the line and the column of an error in text.

use super::fields::{offset_in, words};
use super::lines::{LONGEST_LINE, count_line_ends, line_around};
use crate::diagnostics::error::{Error, ErrorKind};

impl Error {
    pub(crate) fn line_too_long() -> Self {
        Self::new(ErrorKind::Limit, format!("the line is longer than the limit of {} MiB", LONGEST_LINE >> 20))
    }

    /// Places the error at a byte of `text`, counting lines from the start of `text`.
    pub(crate) fn at_offset(self, text: &[u8], offset: usize) -> Self {
        let (line, column) = line_around(text, offset);
        self.at_line(count_line_ends(&text[..offset]) + 1).with_excerpt(line, column).at_byte(offset as u64)
    }

    /// Adds the excerpt to an error that was found after its line had passed.
    pub(crate) fn with_line_text(self, line: &[u8]) -> Self {
        let sought = self.field().map(str::as_bytes);
        let field = words(line).find(|word| word.split(|&byte| byte == b'/').next() == sought).or(words(line).next());
        let fault = field.map_or(0, |field| offset_in(line, field));
        self.with_excerpt(line, fault)
    }

    /// Adds the excerpt and the byte, whichever is missing, from the error's line, which starts at byte `start`.
    pub(crate) fn on_line(mut self, line: &[u8], start: u64) -> Self {
        if self.excerpt().is_none() {
            self = self.with_line_text(line);
        }
        match (self.byte_offset(), self.column()) {
            (None, Some(column)) => self.at_byte(start + column - 1),
            _ => self,
        }
    }
}
