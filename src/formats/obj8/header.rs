//! The three lines by which OBJ8 is recognised.

use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::text::fields::{split_word, trim};
use crate::text::lines::lines;

/// The number of lines in the header, or `None` if the file that starts with `head` is not one of X-Plane's.
pub(crate) fn length(head: &[u8]) -> Result<Option<u64>> {
    // Three question marks are a byte order mark that an editor damaged.
    let text = head.strip_prefix(b"\xEF\xBB\xBF").or(head.strip_prefix(b"???")).unwrap_or(head);
    let mut filled = (1..)
        .zip(lines(text))
        .filter(|(_, line)| !trim(line).is_empty())
        .map(|(number, line)| (number, split_word(line).0));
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
