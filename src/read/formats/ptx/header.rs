//! The ten lines before each scan's points.

use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::printable::quoted;
use crate::read::formats::pose::ScanPose;
use crate::read::input::Head;
use crate::text::fields::{offset_in, trim, trim_padding, words};
use crate::text::lines::{BYTE_ORDER_MARK, Cursor, whole_lines};
use crate::text::spelling;

/// The numbers in each line: the columns, the rows, the scanner's position, its three axes, and the matrix.
const LINE_WIDTHS: [usize; 10] = [1, 1, 3, 3, 3, 3, 4, 4, 4, 4];
/// Only blank lines and comments could make a header longer.
const LONGEST: usize = 64 << 10;

#[derive(Clone, Copy)]
pub(super) struct ScanHeader {
    /// The size of the grid, misses included.
    pub points: u64,
    pub pose: ScanPose,
    /// Whether the first row has a colour, so that every point must.
    pub has_colors: bool,
}

/// A line without the marks and comments around its numbers. Files that were joined have a byte order mark at each seam.
pub(super) fn content(line: &[u8]) -> &[u8] {
    let line = trim(trim_padding(line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line)));
    if line.starts_with(b"#") { &line[..0] } else { line }
}

/// The number of columns or rows, if that is all of a line's content.
pub(super) fn lone_count(content: &[u8]) -> Option<u64> {
    str::from_utf8(content).ok()?.parse().ok()
}

pub(super) fn recognise(head: Head) -> Result<Option<bool>> {
    let start = head.bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(head.bytes).trim_ascii_start();
    if start.first().is_some_and(|&first| !first.is_ascii_digit() && first != b'#' && first != BYTE_ORDER_MARK[0]) {
        return Ok(Some(false));
    }
    let mut lines =
        whole_lines(head.bytes, head.is_whole).map(|(line, _)| content(line)).filter(|line| !line.is_empty());
    for width in LINE_WIDTHS {
        let Some(line) = lines.next() else { return Ok(head.is_final.then_some(false)) };
        if words(line).count() != width || (width == 1 && lone_count(line).is_none()) {
            return Ok(Some(false));
        }
    }
    Ok(Some(true))
}

impl ScanHeader {
    /// Parses the header at `cursor` and moves past it. `None` if `text` ends before the first row and more may follow.
    pub fn parse(text: &[u8], cursor: &mut Cursor, is_last: bool) -> Result<Option<Self>> {
        let start = cursor.offset;
        let fault = |message: String, place: &[u8]| {
            Error::new(ErrorKind::Syntax, message).at_offset(text, offset_in(text, place))
        };
        let next_line = |cursor: &mut Cursor| {
            while cursor.offset < text.len() {
                if cursor.offset - start > LONGEST {
                    return Err(fault("the header of the scan is longer than 64 KiB".into(), &text[start..]));
                }
                let line = content(cursor.next_line(text).0);
                if !line.is_empty() {
                    return Ok(Some(line));
                }
            }
            Ok(None)
        };
        let mut points = 1u64;
        let mut matrix = [[0.0; 4]; 4];
        for (index, width) in LINE_WIDTHS.into_iter().enumerate() {
            let Some(line) = next_line(cursor)? else {
                let message = format!("the file is cut: the header of a scan has {index} of its 10 lines");
                return if is_last { Err(fault(message, &text[start..])) } else { Ok(None) };
            };
            let found = words(line).count();
            if found != width {
                let message =
                    format!("line {} of a scan's header has {found} fields, where {width} are expected", index + 1);
                return Err(fault(message, line));
            }
            if width == 1 {
                let count = lone_count(line);
                let count = count.ok_or_else(|| fault(format!("{} is not a count of rows", quoted(line)), line))?;
                points = points.saturating_mul(count);
                continue;
            }
            for (column, field) in words(line).enumerate() {
                let value = spelling::number::<f64>(field).map(|(value, _)| value).filter(|value| value.is_finite());
                let value = value.ok_or_else(|| fault(format!("{} is not a finite number", quoted(field)), field))?;
                // The scanner's position and axes say again what the matrix says, or nothing.
                let Some(row) = index.checked_sub(6) else { continue };
                if column == 3 && row < 3 && value.abs() > 1e-6 {
                    let message = "the matrix must end its first three rows in 0, and have its translation in the last";
                    return Err(fault(message.into(), field));
                }
                matrix[row][column] = value;
            }
        }
        let first_row = next_line(&mut cursor.clone())?;
        if first_row.is_none() && !is_last {
            return Ok(None);
        }
        let [x, y, z, translation] = matrix.map(|[x, y, z, _]| [x, y, z]);
        let has_colors = first_row.is_some_and(|row| words(row).count() >= 7);
        Ok(Some(Self { points, pose: ScanPose { axes: [x, y, z], translation }, has_colors }))
    }
}
