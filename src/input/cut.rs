//! Where text may be cut.

use crate::text::fields::trim_end;

/// How far before a line end a backslash is looked for. A line end behind this many blanks is never a cut.
pub(super) const LOOK_BACK: usize = 1024;

/// Whether a chunk may end at `end`. That depends on the [`LOOK_BACK`] + 2 bytes before it and the one after it, so
/// threads that look at different stretches agree.
fn is_cut(text: &[u8], end: usize, continuations: bool) -> bool {
    let line = match &text[..end] {
        [.., b'\r'] if text.get(end).is_none_or(|&next| next == b'\n') => return false,
        [line @ .., b'\r', b'\n'] | [line @ .., _] => line,
        [] => return false,
    };
    let tail = &line[line.len().saturating_sub(LOOK_BACK)..];
    // Any backslash may be a continuation; only the grammar knows.
    !continuations || trim_end(tail).last().map_or(tail.len() < LOOK_BACK, |&last| last != b'\\')
}

/// The first cut at or after `from` and before `until`.
pub(super) fn first_cut(text: &[u8], from: usize, until: usize, continuations: bool) -> Option<usize> {
    let start = from.saturating_sub(1);
    let ends = memchr::memchr2_iter(b'\n', b'\r', text.get(start..until.saturating_sub(1).min(text.len()))?);
    ends.map(|at| start + at + 1).find(|&end| is_cut(text, end, continuations))
}

/// The last cut at or after `from`.
pub(super) fn last_cut(text: &[u8], from: usize, continuations: bool) -> Option<usize> {
    let start = from.saturating_sub(1);
    let ends = memchr::memchr2_iter(b'\n', b'\r', &text[start..]);
    ends.rev().map(|at| start + at + 1).find(|&end| is_cut(text, end, continuations))
}
