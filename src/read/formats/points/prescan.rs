//! Finds out from the first rows how a file is written.

use std::collections::HashMap;

use super::decimal_marks;
use crate::read::formats::rows::{Dialect, OtherMark, Separator};
use crate::read::input::Head;
use crate::text::fields::{trim, words};
use crate::text::grouping::Grouped;
use crate::text::lines::whole_lines;
use crate::text::spelling;

const SAMPLE_ROWS: usize = 1000;
/// The sample has some more lines than rows, to allow for titles.
const SAMPLE_LINES: usize = SAMPLE_ROWS + 100;
/// The separators to try. Of those that fit equally well, the first is taken.
pub(super) const SEPARATORS: [Separator; 5] = [
    Separator::Delimiter(b';'),
    Separator::Delimiter(b','),
    Separator::Delimiter(b'|'),
    Separator::Delimiter(b'\t'),
    Separator::Blanks,
];

/// How the rows are written, and where they start.
pub(super) struct RowSyntax {
    pub separator: Separator,
    pub point: u8,
    pub other_mark: OtherMark,
    /// Whether `#` starts a comment inside a row. It does not where a row can have words.
    pub has_comments: bool,
    pub header_bytes: usize,
    pub header_lines: u64,
    /// The lines before the rows. They are skipped if they occur again, as in files that were joined.
    pub titles: Vec<Vec<u8>>,
    /// A PTS count before the rows, and its line.
    pub first_count: Option<(u64, u64)>,
}

impl RowSyntax {
    pub fn dialect(&self) -> Dialect<'static> {
        Dialect {
            separator: self.separator,
            point: self.point,
            other_mark: Some(self.other_mark),
            has_comments: self.has_comments,
            wraps: false,
            ..Dialect::MESH
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ColumnContent {
    Numbers,
    Words,
    Nothing,
}

/// What the first rows of a file show.
pub(super) struct Prescan<'a> {
    pub syntax: RowSyntax,
    pub columns: Vec<ColumnContent>,
    /// The fields of the first rows that have the usual number of fields.
    pub rows: Vec<Vec<&'a [u8]>>,
    /// How many lines of the sample, from the first row on, have more than one field.
    lines: usize,
}

pub(super) fn is_comment(line: &[u8]) -> bool {
    // A spreadsheet quotes a comment that holds its separator.
    matches!(trim(line), [b'#', ..] | [b'/', b'/', ..] | [b'"', b'#', ..] | [b'"', b'/', b'/', ..])
        && !starts_with_cell_error(trim(line))
}

/// Whether a row starts with what a spreadsheet writes for a failed formula, such as `#N/A` or `#DIV/0!`.
fn starts_with_cell_error(line: &[u8]) -> bool {
    let mut fields = line.split(|byte| b" \t,;".contains(byte));
    let first = fields.next().unwrap_or_default();
    let is_error = matches!(first, [b'#', .., b'!' | b'?'] | b"#N/A" | b"#N/D" | b"#NV");
    is_error && !first.iter().any(u8::is_ascii_lowercase) && fields.any(is_numeric)
}

/// The line's value, if its only field is a whole number.
pub(super) fn lone_count<'a>(fields: impl Iterator<Item = &'a [u8]>) -> Option<u64> {
    let mut filled = fields.filter(|field| !field.is_empty());
    let only = filled.next().filter(|only| only.iter().all(u8::is_ascii_digit) && filled.next().is_none())?;
    str::from_utf8(only).ok()?.parse().ok()
}

pub(super) fn is_numeric(field: &[u8]) -> bool {
    spelling::number::<f32>(field).is_some() || Grouped::parse(field).is_some()
}

/// Whether a person would read the field as a number, as they would `(1,234.5)`. Such a column must fail to parse: if
/// it were skipped as words, the next column would silently take its place.
fn looks_like_number(field: &[u8]) -> bool {
    let text = String::from_utf8_lossy(field);
    let digits = text.trim_start_matches(['-', '+', '\u{2212}', '(']).trim_end_matches([')', '-']);
    let is_mark = |own: char| matches!(own, '.' | ',' | '\'' | '\u{2019}' | ' ' | '\u{A0}' | '\u{202F}');
    let is_date = digits.matches('.').count() == 2 && digits.split('.').nth(1).is_some_and(|month| month.len() < 3);
    is_numeric(field)
        || (digits.starts_with(|own: char| own.is_ascii_digit())
            && digits.chars().all(|own| own.is_ascii_digit() || is_mark(own))
            && !is_date)
}

/// The part of a line before a comment that follows its numbers.
fn uncommented(line: &[u8]) -> &[u8] {
    let start = line
        .windows(2)
        .position(|pair| matches!(pair, [b' ' | b'\t', b'#']))
        .filter(|&at| !line[..at].iter().any(u8::is_ascii_alphabetic));
    start.map_or(line, |start| &line[..start])
}

/// The usual number of fields in the rows that have three or more numbers, and how many numbers those rows have in all.
fn fit(lines: &[&[u8]], separator: Separator) -> Option<(usize, usize)> {
    let mut numbers_by_width = HashMap::<usize, (usize, usize)>::new();
    for line in lines {
        let fields = separator.split(line);
        if fields.clone().filter(|field| is_numeric(field)).count() >= 3 {
            let (rows, total) = numbers_by_width.entry(fields.clone().count()).or_default();
            *rows += 1;
            // `1 234,5` between tabs counts as two, or else blanks would seem to separate more numbers.
            *total += fields.filter(|field| is_numeric(field)).map(|field| words(field).count()).sum::<usize>();
        }
    }
    numbers_by_width
        .into_iter()
        .max_by_key(|&(width, tally)| (tally, std::cmp::Reverse(width)))
        .map(|(width, (_, total))| (width, total))
}

impl<'a> Prescan<'a> {
    /// Whether the head holds the whole sample.
    pub fn has_enough(head: Head) -> bool {
        whole_lines(head.bytes, false)
            .filter(|(line, _)| !is_comment(line) && !trim(line).is_empty())
            .nth(SAMPLE_LINES)
            .is_some()
    }

    /// `None` if no line has three numbers.
    pub fn of(head: Head<'a>) -> Option<Self> {
        let all = || whole_lines(head.bytes, head.is_whole);
        let filled = all().map(|(line, _)| line).filter(|line| !is_comment(line) && !trim(line).is_empty());
        let sample: Vec<&[u8]> = filled.take(SAMPLE_LINES).map(uncommented).collect();
        let occurs = |separator: &Separator| match *separator {
            Separator::Blanks => true,
            Separator::Delimiter(delimiter) => sample.iter().any(|line| line.contains(&delimiter)),
        };
        let separators = SEPARATORS.into_iter().rev().filter(occurs);
        let fits = separators.filter_map(|separator| Some((separator, fit(&sample, separator)?)));
        let (separator, (width, _)) = fits.max_by_key(|&(_, (_, numbers))| numbers)?;

        let count = |line: &[u8], test: fn(&[u8]) -> bool| separator.split(line).filter(|field| test(field)).count();
        let is_usual = |line: &[u8]| separator.split(line).count() == width && count(line, is_numeric) >= 3;
        let rows: Vec<Vec<&[u8]>> = sample
            .iter()
            .filter(|line| is_usual(line))
            .take(SAMPLE_ROWS)
            .map(|line| separator.split(line).collect())
            .collect();
        let columns: Vec<ColumnContent> =
            (0..width).map(|column| content(rows.iter().map(|row| row[column]))).collect();
        // A damaged first row must be reported as a bad row, and not be skipped as a title.
        let numeric_columns = columns.iter().filter(|&&own| own == ColumnContent::Numbers).count();
        let is_row = |line: &[u8]| {
            let numbers = count(line, is_numeric);
            let is_all_numbers = numbers >= 2 && numbers == count(line, |field| !field.is_empty());
            is_usual(line)
                || is_all_numbers
                || (separator.split(line).count() == width && 2 * numbers > numeric_columns)
                || line.contains(&0)
        };

        let (point, other_mark) = decimal_marks::decide(&rows, separator);
        let has_comments = columns.iter().all(|&own| own != ColumnContent::Words);
        let mut syntax = RowSyntax {
            separator,
            point,
            other_mark,
            has_comments,
            header_bytes: 0,
            header_lines: 0,
            titles: Vec::new(),
            first_count: None,
        };
        for (line, next) in
            all().take_while(|(line, _)| !line.contains(&0) && (is_comment(line) || !is_row(uncommented(line))))
        {
            syntax.header_bytes = next;
            syntax.header_lines += 1;
            match lone_count(separator.split(line)) {
                Some(count) => syntax.first_count = Some((count, syntax.header_lines)),
                None if count(line, |field| !field.is_empty()) > 0 => syntax.titles.push(trim(line).to_vec()),
                None => {}
            }
        }
        let lines = sample
            .iter()
            .skip_while(|line| !is_row(line))
            .filter(|line| count(line, |field| !field.is_empty()) > 1)
            .count();
        Some(Self { syntax, columns, rows, lines })
    }

    /// The number of columns, not counting empty ones at the end.
    pub fn filled_width(&self) -> usize {
        self.columns.iter().rposition(|&own| own != ColumnContent::Nothing).map_or(0, |last| last + 1)
    }

    /// The values of a column in the first rows. A field that is no number gives NaN.
    pub fn values(&self, column: usize) -> impl Iterator<Item = f64> {
        let dialect = self.syntax.dialect();
        self.rows.iter().map(move |row| dialect.number(row[column]).map_or(f64::NAN, |read| read.0))
    }

    /// Whether a column is written as whole numbers that are not negative. `1.0` is not.
    pub fn has_only_digits(&self, column: usize) -> bool {
        let is_whole = |field: &[u8]| match Grouped::parse(field) {
            Some(own) => own.decimal_mark.is_none() && own.separator != Some(self.syntax.point) && field[0] != b'-',
            None => field.iter().all(u8::is_ascii_digit),
        };
        self.rows.iter().all(|row| is_whole(row[column]))
    }

    /// Whether a column numbers the rows, perhaps with gaps where points were deleted.
    pub fn counts_up(&self, column: usize) -> bool {
        let values: Vec<f64> = self.values(column).collect();
        let steps = || values.windows(2).map(|pair| pair[1] - pair[0]);
        let single_steps = steps().filter(|&step| step == 1.0).count();
        // NumPy writes a row number as `1.000e+00`. The x of a grid looks the same, but then the y does not change.
        let next_varies = self.rows.windows(2).any(|pair| pair[0].get(column + 1) != pair[1].get(column + 1));
        let is_written_as_count = self.has_only_digits(column) || (values[0] <= 1.0 && values.len() > 2 && next_varies);
        steps().all(|step| step >= 1.0) && 2 * single_steps >= values.len() && is_written_as_count
    }

    /// Whether the file is mostly such rows, and not some other text that has a few.
    pub fn is_convincing(&self) -> bool {
        let numeric = self.columns.iter().filter(|&&own| own == ColumnContent::Numbers).count();
        let words = self.columns.iter().filter(|&&own| own == ColumnContent::Words).count();
        let has_keyword = self.columns[0] == ColumnContent::Words
            && self.syntax.separator == Separator::Blanks
            && self.syntax.titles.is_empty();
        2 * self.rows.len() >= self.lines && numeric >= 3 && numeric >= words / 4 && !has_keyword
    }
}

fn content<'a>(fields: impl Iterator<Item = &'a [u8]> + Clone) -> ColumnContent {
    let filled = fields.filter(|field| !field.is_empty());
    match filled.clone().count() {
        0 => ColumnContent::Nothing,
        count if 2 * filled.filter(|field| looks_like_number(field)).count() >= count => ColumnContent::Numbers,
        _ => ColumnContent::Words,
    }
}
