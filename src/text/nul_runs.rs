//! Runs of zero bytes, as a crash or a bad copy leaves them. One that covers a line end joins two lines, so that a
//! comment or a name swallows the statement after it.

use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::text::fields::{is_blank, split_word, trim_end, trim_padding};

pub(crate) const NUL_RUN_MESSAGE: &str = "NUL bytes stand inside the line: part of the file may be lost";
/// Fewer NULs than this cannot hide a statement. A C program may leave a few after a name.
const SHORTEST_SUSPECT: usize = 5;

/// The offset in `line` of a run of NULs that has text after it. A run that reaches the line end may be padding, and
/// only gives a warning.
#[inline]
pub(crate) fn find_nul_run(line: &[u8], is_terminated: bool, number: u64, warnings: &mut Warnings) -> Option<usize> {
    let first = memchr::memchr(0, line)?;
    let content = trim_padding(line);
    // A single NUL is harmless, unless what follows looks like a new statement, whose line end it has replaced.
    let is_suspect = |&at: &usize| {
        let (word, rest) = split_word(&content[at + 1..content.len().min(at + 32)]);
        word.starts_with(&[0])
            || (word.len() <= 6 && !rest.is_empty())
            || content.get(at + 1).is_some_and(|&next| is_blank(next))
    };
    if let Some(nul_run) = memchr::memchr_iter(0, content).find(is_suspect) {
        return Some(nul_run);
    }
    let length = trim_end(line).len() - first.max(content.len());
    if is_terminated && length >= SHORTEST_SUSPECT {
        let message = || format!("the line ends in {length} NUL bytes: part of the file may be lost");
        warnings.add(WarningKind::LooseSyntax, Some(number), message);
    }
    None
}
