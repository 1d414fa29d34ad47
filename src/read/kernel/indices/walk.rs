//! Reads a line of indices one index at a time, with any padding.

use std::ops::RangeInclusive;

use super::{CornerCount, CornerForm, IndexRun, IndexSyntax, MOST_CORNERS_IN_LINE};
use crate::read::kernel::reader::{after_blanks, next_line};
use crate::text::decimal::digits;

/// Where the pieces of a line start, as places in the text.
pub(super) struct LineOffsets {
    pub start: usize,
    pub first_corner: usize,
    /// What follows the last corner.
    pub tail: usize,
    pub next: usize,
}

/// The place after `at`, if `text` has `byte` there.
#[inline(always)]
fn after(text: &[u8], at: usize, byte: u8) -> Option<usize> {
    if *text.get(at)? == byte { Some(at + 1) } else { None }
}

/// The number at `at`, and where it ends.
#[inline(always)]
fn number(text: &[u8], at: usize) -> Option<(u32, usize)> {
    let mut value = 0;
    let end = digits(text, at, &mut value);
    if (1..=10).contains(&(end - at)) { Some((u32::try_from(value).ok()?, end)) } else { None }
}

/// Reads what precedes the corners of the line at `at`. Returns where they start, and how many there may be.
#[inline(always)]
pub(super) fn read_head(syntax: &IndexSyntax, text: &[u8], at: usize) -> Option<(usize, RangeInclusive<usize>)> {
    let end = syntax.keyword.bytes().try_fold(after_blanks(text, at), |at, byte| after(text, at, byte))?;
    let (end, allowed) = match syntax.count {
        CornerCount::ThreeOrMore => (end, 3..=MOST_CORNERS_IN_LINE),
        CornerCount::Exactly(count) => (end, count.into()..=count.into()),
        CornerCount::Stated => {
            let (count, end) = number(text, end)?;
            (end, 3.max(count as usize)..=count as usize)
        }
    };
    let start = after_blanks(text, end);
    if start > end { Some((start, allowed)) } else { None }
}

/// Adds the next line to the run, which must have room.
#[inline(always)]
pub(super) fn read_line<const LISTS: usize>(
    syntax: &IndexSyntax,
    text: &[u8],
    run: &mut IndexRun,
) -> Option<LineOffsets> {
    let (first_corner, allowed) = read_head(syntax, text, run.at)?;
    let mut at = first_corner;
    for corner in 0..MOST_CORNERS_IN_LINE {
        for list in 0..LISTS {
            if list > 0 {
                at = after(text, at, b'/')?;
            }
            if LISTS == 2 && list > 0 && syntax.form == CornerForm::SpacedPair {
                at = after(text, at, b'/')?;
            }
            if syntax.is_negative {
                at = after(text, at, b'-')?;
            }
            (run.lists[list][run.corners + corner], at) = number(text, at)?;
        }
        let next = match *text.get(at..)?.first_chunk()? {
            [b' ', b'-'..=b'9'] => {
                at += 1;
                continue;
            }
            [b'\n', _] => at + 1,
            _ => match after_blanks(text, at) {
                start if start > at && matches!(text.get(start)?, b'-'..=b'9') => {
                    at = start;
                    continue;
                }
                _ => next_line(text, at, syntax.has_comments)?,
            },
        };
        if !allowed.contains(&(corner + 1)) {
            return None;
        }
        let line = LineOffsets { start: run.at, first_corner, tail: at, next };
        run.add(corner + 1, next);
        return Some(line);
    }
    None
}
