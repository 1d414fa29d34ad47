//! Comments, continuations and names, which OBJ and MTL share.

use std::borrow::Cow;

use crate::diagnostics::error::{Error, Result, reserve};
use crate::text::fields::{is_blank, offset_in, trim, trim_end, trim_padding};
use crate::text::lines::{Cursor, LONGEST_LINE};
use crate::text::spelling::is_inside_number;

/// The next physical line, and whether it has a line end. The last one loses its NUL padding.
#[inline(always)]
pub(crate) fn physical_line<'a>(text: &'a [u8], cursor: &mut Cursor) -> (&'a [u8], bool) {
    let (line, terminated) = cursor.next_line(text);
    (if terminated { line } else { trim_padding(line) }, terminated)
}

/// The arguments of a numeric statement, with its continuation lines joined.
pub(crate) struct NumericArguments<'a> {
    /// Backslashes and line ends are blanked, not removed, so every field keeps its offset.
    pub text: Cow<'a, [u8]>,
    /// Where `text` starts in the chunk.
    pub offset: usize,
    pub terminated: bool,
}

/// The part of a numeric line before its comment or continuation mark, and whether it has such a mark.
#[inline(always)]
fn numeric_content(line: &[u8]) -> (&[u8], bool) {
    match memchr::memchr_iter(b'#', line).find(|&at| !is_inside_number(line, at)) {
        Some(comment) => (&line[..comment], false),
        None => trim_end(line).strip_suffix(b"\\").map_or((line, false), |content| (content, true)),
    }
}

/// `rest` is what follows the keyword on the line that `cursor` has just passed.
#[inline(always)]
pub(crate) fn numeric_arguments<'a>(
    text: &'a [u8],
    rest: &'a [u8],
    mut terminated: bool,
    cursor: &mut Cursor,
) -> Result<NumericArguments<'a>> {
    let offset = offset_in(text, rest);
    let (mut content, mut continues) = numeric_content(rest);
    if !continues {
        return Ok(NumericArguments { text: content.into(), offset, terminated });
    }
    let mut joined = content.to_vec();
    while continues && cursor.offset < text.len() {
        let start = cursor.offset;
        let line = physical_line(text, cursor);
        ((content, continues), terminated) = (numeric_content(line.0), line.1);
        check_length(text, offset, start + line.0.len())?;
        let blanks = start - offset - joined.len();
        reserve(&mut joined, blanks + content.len())?;
        joined.resize(start - offset, b' ');
        joined.extend_from_slice(content);
    }
    Ok(NumericArguments { text: joined.into(), offset, terminated: terminated && !continues })
}

/// The part of a name's line before its comment or continuation mark, and whether it has such a mark.
fn name_content(line: &[u8]) -> (&[u8], bool) {
    let is_comment =
        |&at: &usize| at > 0 && is_blank(line[at - 1]) && line.get(at + 1).is_some_and(|&next| is_blank(next));
    match (memchr::memchr_iter(b'#', line).find(is_comment), trim_end(line)) {
        (Some(comment), _) => (&line[..comment], false),
        (None, [content @ .., b' ' | b'\t', b'\\']) => (content, true),
        (None, _) => (line, false),
    }
}

/// The trimmed rest of a statement that holds a name or path. Continuation lines join with one blank.
pub(crate) fn name_argument<'a>(text: &'a [u8], rest: &'a [u8], cursor: &mut Cursor) -> Result<Cow<'a, [u8]>> {
    let (mut content, mut continues) = name_content(rest);
    if !continues {
        return Ok(trim(content).into());
    }
    let mut joined = trim(content).to_vec();
    while continues && cursor.offset < text.len() {
        let (start, (line, _)) = (cursor.offset, physical_line(text, cursor));
        check_length(text, offset_in(text, rest), start + line.len())?;
        (content, continues) = name_content(line);
        reserve(&mut joined, content.len() + 1)?;
        if !joined.is_empty() && !trim(content).is_empty() {
            joined.push(b' ');
        }
        joined.extend_from_slice(trim(content));
    }
    Ok(joined.into())
}

#[inline(always)]
pub(crate) fn check_length(text: &[u8], start: usize, end: usize) -> Result<()> {
    if end - start > LONGEST_LINE { Err(Error::line_too_long().at_offset(text, start)) } else { Ok(()) }
}
