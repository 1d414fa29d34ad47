//! The rules for where one chunk may end and the next begin.

use crate::text::fields::trim_end;

/// How many bytes before a line end a rule looks. After this many blanks, only [`LineRule::Any`] lets a chunk end.
pub(super) const LOOK_BACK: usize = 1024;

/// How to split the next section of an input into chunks.
pub(crate) enum Chunking<'a> {
    /// At line ends, up to the end of the input.
    Lines(LineRule),
    /// After records of `size` bytes, of which `left` are still to come.
    Records { size: usize, left: u64 },
    /// After records of varying size. `measure` gives the size of the record that some bytes start with, or `None` if
    /// they are too few to tell.
    VariableRecords { measure: &'a dyn Fn(&[u8]) -> Option<usize>, left: u64 },
    /// Into `count` chunks that have a number and no bytes, for a format that finds its data itself.
    Tasks { count: usize, next: usize },
}

/// The lines after which a chunk may end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum LineRule {
    Any,
    /// Lines that do not end in a backslash. Only the grammar can tell whether a backslash continues a statement, so
    /// each is assumed to.
    Uncontinued,
    /// Lines that end in this word, in any letter case.
    EndingIn(&'static str),
}

impl LineRule {
    /// Whether a chunk may end at `end`. That depends only on the [`LOOK_BACK`] + 2 bytes before it and the one after
    /// it, so threads that look at different ranges agree.
    fn allows(self, text: &[u8], end: usize) -> bool {
        let line = match &text[..end] {
            [.., b'\r'] if text.get(end).is_none_or(|&next| next == b'\n') => return false,
            [line @ .., b'\r', b'\n'] | [line @ .., _] => line,
            [] => return false,
        };
        self.allows_after(line)
    }

    /// Whether a chunk may end after `line`, which lacks its line end. Earlier text may come with it.
    pub(crate) fn allows_after(self, line: &[u8]) -> bool {
        let tail = &line[line.len().saturating_sub(LOOK_BACK)..];
        let content = trim_end(tail);
        match self {
            Self::Any => true,
            Self::Uncontinued => content.last().map_or(tail.len() < LOOK_BACK, |&last| last != b'\\'),
            Self::EndingIn(word) => {
                content[content.len().saturating_sub(word.len())..].eq_ignore_ascii_case(word.as_bytes())
            }
        }
    }

    /// The first place where a chunk may end, at or after `from` and before `until`.
    pub(super) fn first_cut(self, text: &[u8], from: usize, until: usize) -> Option<usize> {
        let start = from.saturating_sub(1);
        let ends = memchr::memchr2_iter(b'\n', b'\r', text.get(start..until.saturating_sub(1).min(text.len()))?);
        ends.map(|at| start + at + 1).find(|&end| self.allows(text, end))
    }

    /// The last place where a chunk may end, at or after `from`.
    pub(super) fn last_cut(self, text: &[u8], from: usize) -> Option<usize> {
        let start = from.saturating_sub(1);
        let ends = memchr::memchr2_iter(b'\n', b'\r', &text[start..]);
        ends.rev().map(|at| start + at + 1).find(|&end| self.allows(text, end))
    }
}

impl Chunking<'_> {
    /// The records that are still to come.
    pub fn left(&self) -> u64 {
        match *self {
            Self::Lines(_) => u64::MAX,
            Self::Tasks { count, next } => (count - next) as u64,
            Self::Records { left, .. } | Self::VariableRecords { left, .. } => left,
        }
    }

    /// Takes the whole records that `bytes` starts with, and returns their length.
    pub(super) fn take_records(&mut self, bytes: &[u8]) -> usize {
        match self {
            Self::Lines(_) | Self::Tasks { .. } => 0,
            Self::Records { size, left } => {
                let count = (*left).min((bytes.len() / *size) as u64);
                *left -= count;
                count as usize * *size
            }
            Self::VariableRecords { measure, left } => {
                let mut end = 0;
                while *left > 0
                    && let Some(size) = measure(&bytes[end..]).filter(|&size| size <= bytes.len() - end)
                {
                    end += size;
                    *left -= 1;
                }
                end
            }
        }
    }
}
