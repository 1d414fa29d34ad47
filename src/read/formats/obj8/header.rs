//! The three lines by which OBJ8 is recognised.

use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::read::input::Head;
use crate::text::fields::{split_word, trim};
use crate::text::lines::whole_lines;

/// The header is this short, blank lines and comments included.
pub(super) const LONGEST: usize = 1024;

pub(super) fn recognise(head: Head) -> Result<Option<bool>> {
    let mut filled = filled_lines(head);
    let is_decided = match filled.next() {
        Some((_, b"I" | b"A")) => filled.nth(1).is_some(),
        first => first.is_some(),
    };
    if is_decided || head.is_final || head.bytes.len() >= LONGEST {
        Ok(Some(length(head)?.is_some()))
    } else {
        Ok(None)
    }
}

/// The number and the first word of each line that is not blank.
fn filled_lines(head: Head<'_>) -> impl Iterator<Item = (u64, &[u8])> {
    let start = &head.bytes[..head.bytes.len().min(LONGEST)];
    // Three question marks are a byte order mark that an editor damaged.
    let lines = whole_lines(start.strip_prefix(b"???").unwrap_or(start), head.is_whole || start.len() == LONGEST);
    (1..)
        .zip(lines)
        .filter(|(_, (line, _))| !trim(line).is_empty())
        .map(|(number, (line, _))| (number, split_word(line).0))
}

/// The number of lines in the header, or `None` if the file is not one of X-Plane's.
pub(super) fn length(head: Head) -> Result<Option<u64>> {
    let mut filled = filled_lines(head);
    let (Some((_, b"I" | b"A")), Some((line, version))) = (filled.next(), filled.next()) else { return Ok(None) };
    let refuse = |line: u64, message: String| Err(Error::new(ErrorKind::Unsupported, message).at_line(line));
    match (version, filled.next()) {
        (b"800", Some((last, b"OBJ"))) => Ok(Some(last)),
        (b"800", third) => refuse(
            third.map_or(line, |third| third.0),
            "this X-Plane file is not a model: its third line is not `OBJ`".into(),
        ),
        _ if version.len() < 8 && version.iter().all(u8::is_ascii_digit) => refuse(
            line,
            format!("X-Plane format version {} is not supported, only version 800 (OBJ8)", version.escape_ascii()),
        ),
        _ => Ok(None),
    }
}
