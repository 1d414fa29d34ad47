//! Rows of numbers, and the reading of a run of them.

use super::GroupSyntax;
use super::group::NumberGroup;
use crate::read::kernel::isa::Isa;
use crate::read::kernel::reader::{FastReader, after_blanks};
use crate::text::decimal::Real;
use crate::text::lines::Cursor;

/// How many rows of one kind are read before they are stored.
pub(crate) const MOST_ROWS: usize = 128;

/// A reader of rows of one kind, such as the `vn` lines of an OBJ. A row has one or more groups of numbers, and may
/// span lines.
#[derive(Default)]
pub(crate) struct NumberRows {
    pub(super) groups: Vec<NumberGroup>,
    /// The line ends in a row.
    lines: u32,
    pub(super) count: usize,
}

impl NumberRows {
    /// Adds a group of up to three numbers to the end of every row.
    pub fn add_group(&mut self, syntax: GroupSyntax, count: u8, is_f64: bool) {
        self.lines += u32::from(syntax.ends_line);
        self.groups.push(NumberGroup::new(syntax, count, is_f64));
    }

    /// How many rows were read last.
    #[inline(always)]
    pub fn count(&self) -> usize {
        self.count
    }

    /// Forgets all but the first `count` rows.
    pub fn truncate(&mut self, count: usize) {
        self.count = self.count.min(count);
    }

    /// The values of one group, row by row. `F` must be the type that it was added with.
    #[inline(always)]
    pub fn values<F: Real>(&self, group: usize) -> &[F] {
        self.groups[group].values(self.count)
    }

    /// Like [`Isa::numbers`].
    #[inline(always)]
    pub(in crate::read::kernel) fn read_without_vectors<'t>(
        kinds: &mut [Self],
        mut text: &'t [u8],
        most: usize,
        mut other: impl OtherLine,
    ) -> &'t [u8] {
        while let Some(kind) = kind_of(kinds, &mut text, most, &mut other) {
            let Self { groups, count, .. } = &mut kinds[kind];
            let row = groups.iter_mut().try_fold(text, |text, group| {
                if group.key.kind.is_f64 {
                    group.read_without_vectors::<f64>(text, *count)
                } else {
                    group.read_without_vectors::<f32>(text, *count)
                }
            });
            let Some(rest) = row else { break };
            (text, *count) = (rest, *count + 1);
        }
        text
    }
}

/// Handles a line that is of none of the kinds being read. It gets the text from that line on and the rows so far. It
/// returns the line's length to go on after it, or `None` to stop.
pub(crate) trait OtherLine: FnMut(&[u8], &[NumberRows]) -> Option<usize> {}

impl<F: FnMut(&[u8], &[NumberRows]) -> Option<usize>> OtherLine for F {}

/// Moves to the next row, and returns which of the `kinds` its keyword belongs to. `None` if that kind has `most` rows
/// already.
#[inline(always)]
pub(super) fn kind_of(
    kinds: &[NumberRows],
    text: &mut &[u8],
    most: usize,
    other: &mut impl OtherLine,
) -> Option<usize> {
    let mut kind = Some(0).filter(|_| kinds.len() == 1);
    while kind.is_none() {
        let indent = if *text.first()? > b' ' { 0 } else { after_blanks(text, 0) };
        let start = *text[indent..].first_chunk()?;
        kind = kinds.iter().position(|rows| rows.groups[0].key.kind.syntax.may_start(start));
        if kind.is_none() {
            *text = &text[other(text, kinds)?..];
        }
    }
    kind.filter(|&kind| kinds[kind].count < most)
}

impl<I: Isa> FastReader<'_, I> {
    /// Reads up to `most` rows in place of those that `rows` holds.
    #[inline(always)]
    pub fn number_rows(&mut self, cursor: Cursor, rows: &mut NumberRows, most: usize) -> Cursor {
        rows.count = 0;
        let (kinds, text) = (std::slice::from_mut(rows), &self.text[cursor.offset..]);
        let rest = self.isa.numbers(kinds, self.cache, text, most.min(MOST_ROWS), |_: &[u8], _: &[NumberRows]| None);
        Cursor { offset: self.text.len() - rest.len(), line: cursor.line + rows.count as u32 * rows.lines }
    }

    /// Reads rows of several `kinds`, which differ in the first two bytes of their keywords. Returns where it stopped.
    #[inline(always)]
    pub fn mixed_rows(&mut self, at: usize, kinds: &mut [NumberRows], other: impl OtherLine) -> usize {
        kinds.iter_mut().for_each(|rows| rows.count = 0);
        self.text.len() - self.isa.numbers(kinds, self.cache, &self.text[at..], MOST_ROWS, other).len()
    }
}
