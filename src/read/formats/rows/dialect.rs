//! How a format writes its rows of text.

use super::Separator;
use crate::diagnostics::printable::quoted;
use crate::text::decimal::Real;
use crate::text::fields::split_word;
use crate::text::grouping::Grouped;
use crate::text::spelling::{self, Spelling};

#[derive(Clone, Copy)]
pub(crate) struct Dialect<'a> {
    pub separator: Separator,
    /// The usual decimal mark.
    pub point: u8,
    /// What the other of point and comma means. `None` for a format that spreadsheets do not save, where a decimal
    /// comma is read with a warning.
    pub other_mark: Option<OtherMark>,
    /// Whether `#` starts a comment.
    pub has_comments: bool,
    /// Whether `comment` lines and comments in braces may stand among the rows, as in hand-written PLY. The fast path
    /// leaves those to the grammar.
    pub has_ply_comments: bool,
    /// Whether fields after a row's last member give a warning instead of an error. MeshLab writes such faces.
    pub allows_surplus: bool,
    /// Whether a row that lacks fields may go on in the next line.
    pub wraps: bool,
    /// Tells rows from other lines. Without it, every line that is not blank is a row.
    pub classify: Option<Classify<'a>>,
}

type Classify<'a> = &'a (dyn Fn(&[u8]) -> LineKind + Sync);

/// What the point or comma that is not a file's usual decimal mark means in a field such as `1,234`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum OtherMark {
    Decimal,
    Thousands,
    /// Such a field is an error.
    Unknown,
}

#[derive(PartialEq)]
pub(crate) enum LineKind {
    Row,
    Nothing,
    /// Words, which may have been meant as data.
    Words,
    /// The number of points in the next scan of a PTS file. It is deferred, with the number of the part's rows before
    /// it as its tag.
    Count,
}

impl Dialect<'_> {
    /// What PLY and OFF share.
    pub const MESH: Self = Self {
        separator: Separator::Blanks,
        point: b'.',
        other_mark: None,
        has_comments: false,
        has_ply_comments: false,
        allows_surplus: false,
        wraps: true,
        classify: None,
    };

    pub fn uncommented<'t>(&self, line: &'t [u8]) -> &'t [u8] {
        if !self.has_comments && !self.has_ply_comments {
            return line;
        }
        let is_comment_word = |word: &[u8]| word.eq_ignore_ascii_case(b"comment") || word == b"obj_info";
        if self.has_ply_comments && is_comment_word(split_word(line).0) {
            return &line[..0];
        }
        // The examples in PLY's description have their comments in braces.
        let brace = if self.has_ply_comments { b'{' } else { b'#' };
        let start = memchr::memchr2_iter(b'#', brace, line).find(|&at| !spelling::is_inside_number(line, at));
        &line[..start.unwrap_or(line.len())]
    }

    /// The value of a field, or the message for a field that has none.
    #[inline]
    pub fn number<F: Real>(&self, field: &[u8]) -> Result<(F, Spelling), String> {
        let plain = spelling::number::<F>(field);
        let other = if self.point == b'.' { b',' } else { b'.' };
        let value = match self.other_mark {
            Some(meaning) if plain.is_none() || field.contains(&other) => {
                spreadsheet_number(field, other, meaning)?.map(|value| (value, Spelling::Plain))
            }
            _ => plain,
        };
        match value {
            Some(value) => Ok(value),
            None if field.is_empty() => Err("a field that needs a number is empty".into()),
            None => Err(format!("{} is not a number", quoted(field))),
        }
    }
}

#[cold]
fn spreadsheet_number<F: Real>(field: &[u8], other: u8, meaning: OtherMark) -> Result<Option<F>, String> {
    let plain = match Grouped::parse(field) {
        Some(grouped) if !grouped.is_ambiguous() || meaning == OtherMark::Thousands => grouped.plain,
        Some(_) if meaning == OtherMark::Unknown => {
            let mark = if other == b',' { "comma" } else { "point" };
            return Err(format!(
                "{} is ambiguous: its {mark} could mark decimals or thousands; save the file without thousands separators",
                quoted(field)
            ));
        }
        // A decimal comma needs no digit before it.
        _ => field.iter().map(|&byte| if byte == b',' { b'.' } else { byte }).collect(),
    };
    Ok(spelling::number(&plain).map(|(value, _)| value))
}
