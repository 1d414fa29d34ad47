//! Reads runs of rows whose columns are known only at run time.

use bytemuck::{cast_slice, cast_slice_mut};

use super::{GroupSyntax, NumberGroup};
use crate::kernel::isa::Isa;
use crate::kernel::reader::Reader;
use crate::kernel::scalar::Real;
use crate::text::lines::Cursor;

/// The rows that are read before any is stored.
pub(crate) const MOST_ROWS: usize = 128;

/// A group of a row, and its values in the rows so far.
struct Columns {
    group: NumberGroup,
    count: u8,
    is_f64: bool,
    /// Row by row, in the group's type. Each row is written as four values, so the last needs spare room.
    values: [f64; 3 * MOST_ROWS + 1],
}

/// Rows of one kind, each of one or more groups and lines.
#[derive(Default)]
pub(crate) struct NumberRows {
    groups: Vec<Columns>,
    /// The line ends in a row.
    lines: u32,
    count: usize,
}

impl NumberRows {
    /// Adds a group of up to three numbers to the end of every row.
    pub fn add_group(&mut self, syntax: GroupSyntax, count: u8, is_f64: bool) {
        self.lines += u32::from(syntax.ends_line);
        self.groups.push(Columns { group: NumberGroup::new(syntax), count, is_f64, values: [0.0; _] });
    }

    /// How many rows were read last.
    #[inline(always)]
    pub fn count(&self) -> usize {
        self.count
    }

    /// The values of one group, row by row. `F` must be the type that it was added with.
    #[inline(always)]
    pub fn values<F: Real>(&self, group: usize) -> &[F] {
        let Columns { values, count, .. } = &self.groups[group];
        &cast_slice(values)[..self.count * usize::from(*count)]
    }
}

impl<I: Isa> Reader<'_, I> {
    /// Reads up to `most` rows in place of those that `rows` holds.
    pub fn number_rows(self, cursor: Cursor, rows: &mut NumberRows, most: usize) -> Cursor {
        self.isa.enter(
            #[inline(always)]
            move || {
                let (mut offset, mut count) = (cursor.offset, 0);
                while count < most.min(MOST_ROWS)
                    && let Some(next) = self.row(offset, &mut rows.groups, count)
                {
                    (offset, count) = (next, count + 1);
                }
                rows.count = count;
                Cursor { offset, line: cursor.line + count as u32 * rows.lines }
            },
        )
    }

    #[inline(always)]
    fn row(&self, mut at: usize, groups: &mut [Columns], row: usize) -> Option<usize> {
        for columns in groups {
            at = match (columns.count, columns.is_f64) {
                (3, false) => self.columns::<f32, 3>(at, columns, row)?,
                (3, true) => self.columns::<f64, 3>(at, columns, row)?,
                (2, false) => self.columns::<f32, 2>(at, columns, row)?,
                (2, true) => self.columns::<f64, 2>(at, columns, row)?,
                (1, false) => self.columns::<f32, 1>(at, columns, row)?,
                (1, true) => self.columns::<f64, 1>(at, columns, row)?,
                _ => self.columns::<f32, 0>(at, columns, row)?,
            };
        }
        Some(at)
    }

    #[inline(always)]
    fn columns<F: Real, const COUNT: usize>(&self, at: usize, columns: &mut Columns, row: usize) -> Option<usize> {
        let values = cast_slice_mut(&mut columns.values)[row % MOST_ROWS * COUNT..].first_chunk_mut()?;
        self.numbers::<F, COUNT>(at, &mut columns.group, values)
    }
}
