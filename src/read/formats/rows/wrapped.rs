//! Finds the end of a row of text that spans lines.

use super::{Dialect, Member, RowTable};
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::text::fields::{trim_padding, words};
use crate::text::lines::Cursor;

/// An unfinished row is read again with each further chunk, so its length is bounded.
const LONGEST: usize = 4 << 20;

pub(super) enum WrappedRow {
    /// The row ends at a line end, and the next row starts here.
    Ends(Cursor),
    /// The text ends before the row does.
    Unfinished,
    /// The row lacks fields: the line that starts at this offset does not complete it.
    Misfit(usize),
}

fn count(field: &[u8]) -> Option<u64> {
    str::from_utf8(field).ok()?.parse().ok()
}

/// Follows the row that starts at `start`. It must end where a line does: otherwise one lost number would shift all later
/// ones into other columns.
pub(super) fn find_end(text: &[u8], start: Cursor, table: &RowTable, dialect: &Dialect) -> Result<WrappedRow> {
    let mut cursor = start;
    let mut members = table.members.iter();
    let mut items_left = 0;
    while cursor.offset < text.len() {
        let misfit = WrappedRow::Misfit(cursor.offset);
        let line = trim_padding(cursor.next_line(text).0);
        if cursor.offset - start.offset > LONGEST {
            let message = format!("a row that spans lines is longer than the limit of {} MiB", LONGEST >> 20);
            return Err(Error::new(ErrorKind::Limit, message).at_offset(text, start.offset));
        }
        if line.contains(&0) {
            return Ok(misfit);
        }
        let line = dialect.uncommented(line);
        let mut surplus = 0;
        for field in words(line) {
            if items_left > 0 {
                items_left -= 1;
                continue;
            }
            match (members.next(), count(field)) {
                (Some(Member::Scalar(_)), _) => {}
                (Some(Member::List { .. }), Some(count)) => items_left = count,
                (Some(Member::List { .. }), None) => return Ok(misfit),
                (None, _) => surplus += 1,
            }
        }
        if items_left == 0 && members.len() == 0 {
            let ends_in_color = table.has_trailing_color && matches!(surplus, 1 | 3 | 4) && !is_face(line);
            return Ok(if surplus == 0 || ends_in_color { WrappedRow::Ends(cursor) } else { misfit });
        }
    }
    Ok(WrappedRow::Unfinished)
}

/// Whether the line could be a whole face of an OFF: a count, that many indices, and perhaps a colour.
pub(crate) fn is_face(line: &[u8]) -> bool {
    let mut fields = words(line);
    let Some(corners @ 3..) = fields.next().and_then(count) else { return false };
    let surplus = (fields.clone().count() as u64).checked_sub(corners);
    matches!(surplus, Some(0 | 1 | 3 | 4)) && fields.take(corners as usize).all(|field| count(field).is_some())
}
