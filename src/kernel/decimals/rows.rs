//! Rows of numbers, and the reading of a run of them.

use super::GroupSyntax;
use super::group::Group;
use crate::kernel::isa::Isa;
use crate::kernel::reader::{Reader, after_blanks};
use crate::kernel::scalar::Real;
use crate::text::lines::Cursor;

/// The rows of one kind that are read before any is stored.
pub(crate) const MOST_ROWS: usize = 128;

/// Rows of one kind, each of one or more groups and lines.
#[derive(Default)]
pub(crate) struct NumberRows {
    pub(super) groups: Vec<Group>,
    /// The line ends in a row.
    lines: u32,
    pub(super) count: usize,
}

impl NumberRows {
    /// Adds a group of up to three numbers to the end of every row.
    pub fn add_group(&mut self, syntax: GroupSyntax, count: u8, is_f64: bool) {
        self.lines += u32::from(syntax.ends_line);
        self.groups.push(Group::new(syntax, count, is_f64));
    }

    /// How many rows were read last.
    #[inline(always)]
    pub fn count(&self) -> usize {
        self.count
    }

    /// The values of one group, row by row. `F` must be the type that it was added with.
    #[inline(always)]
    pub fn values<F: Real>(&self, group: usize) -> &[F] {
        self.groups[group].values(self.count)
    }

    /// Adds rows of any of the `kinds`, until one has `most`. Returns the rest of the text.
    #[inline(always)]
    pub(in crate::kernel) fn read_without_vectors<'t>(kinds: &mut [Self], mut text: &'t [u8], most: usize) -> &'t [u8] {
        while let Some(kind) = kind_of(kinds, text, most) {
            let Self { groups, count, .. } = &mut kinds[kind];
            let row = groups.iter_mut().try_fold(text, |text, group| match group.key.kind.is_f64 {
                false => group.read_without_vectors::<f32>(text, *count),
                true => group.read_without_vectors::<f64>(text, *count),
            });
            let Some(rest) = row else { break };
            (text, *count) = (rest, *count + 1);
        }
        text
    }
}

/// Which of the `kinds` the next row can be, by its keyword, unless that has `most` rows already.
#[inline(always)]
pub(super) fn kind_of(kinds: &[NumberRows], text: &[u8], most: usize) -> Option<usize> {
    let mut kind = 0;
    if kinds.len() > 1 {
        let indent = if *text.first()? > b' ' { 0 } else { after_blanks(text, 0) };
        let start = *text[indent..].first_chunk()?;
        kind = kinds.iter().position(|rows| rows.groups[0].key.kind.syntax.may_start(start))?;
    }
    if kinds[kind].count < most { Some(kind) } else { None }
}

impl<I: Isa> Reader<'_, I> {
    /// Reads rows of any of the `kinds`, in place of those that they hold, until one has `most`. Several kinds must
    /// differ in the first two bytes of their keywords.
    #[inline(always)]
    pub fn number_rows(&mut self, cursor: Cursor, kinds: &mut [NumberRows], most: usize) -> Cursor {
        kinds.iter_mut().for_each(|rows| rows.count = 0);
        let rest = self.isa.numbers(kinds, self.cache, &self.text[cursor.offset..], most.min(MOST_ROWS));
        let lines: u32 = kinds.iter().map(|rows| rows.count as u32 * rows.lines).sum();
        Cursor { offset: self.text.len() - rest.len(), line: cursor.line + lines }
    }
}
