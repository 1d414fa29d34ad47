//! The fast path for rows of text: tables of plain numbers, and faces that have nothing but their corners.

use super::kernel_groups::KernelGroups;
use super::text::RowParser;
use super::{Dialect, ListRole, Member, MemberTarget, RowTable};
use crate::diagnostics::error::Result;
use crate::read::kernel::scan::Grammar;
use crate::read::kernel::{CornerCount, CornerForm, FastReader, IndexRows, IndexSyntax, Isa};
use crate::text::lines::Cursor;

/// A reader of faces that are written as the number of their corners, and then the indices.
pub(super) fn face_rows(dialect: &Dialect) -> IndexRows {
    IndexRows::new(
        IndexSyntax {
            keyword: "",
            count: CornerCount::Stated,
            form: CornerForm::Single,
            is_negative: false,
            has_comments: dialect.has_comments,
        },
        &[],
    )
}

fn is_plain_faces(table: &RowTable) -> bool {
    matches!(table.members[..], [Member::List { role: ListRole::Corners, .. }])
}

/// Whether every member is a number that is kept.
fn is_plain_numbers(table: &RowTable) -> bool {
    table.has_target(MemberTarget::Positions)
        && table.groups.iter().map(|group| group.members.len()).sum::<usize>() == table.members.len()
}

impl Grammar for RowParser<'_> {
    fn statement(&mut self, cursor: &mut Cursor) -> Result<()> {
        self.read_line(cursor)
    }

    #[inline(always)]
    fn ordinary_lines<I: Isa>(&mut self, reader: &mut FastReader<I>, cursor: Cursor) -> Option<Cursor> {
        let (table, before) = self.table()?;
        let most = usize::try_from(table.rows - before).unwrap_or(usize::MAX);
        let next = if is_plain_faces(table) {
            self.face_lines(reader, cursor, table, most)?
        } else if is_plain_numbers(table) {
            self.kernel_groups.take_if(|kernel_groups| !std::ptr::eq(kernel_groups.table, table));
            let kernel_groups =
                self.kernel_groups.get_or_insert_with(|| KernelGroups::new(table, &self.format.dialect, &self.sink));
            let next = reader.number_rows(cursor, &mut kernel_groups.rows, most);
            if !kernel_groups.store(&mut self.sink) {
                return None;
            }
            next
        } else {
            return None;
        };
        self.sink.part.rows += u64::from(next.line - cursor.line);
        Some(next)
    }
}

impl RowParser<'_> {
    #[inline(always)]
    fn face_lines<I: Isa>(
        &mut self,
        reader: &mut FastReader<I>,
        cursor: Cursor,
        table: &RowTable,
        most: usize,
    ) -> Option<Cursor> {
        let rows = &mut self.faces;
        let next = reader.isa.enter(
            #[inline(always)]
            || reader.index_rows::<1>(cursor, rows, most),
        );
        let greatest = rows.list(0).iter().copied().fold(0, u32::max);
        if u64::from(greatest) >= table.vertex_count {
            return None;
        }
        let faces = self.sink.part.faces();
        faces.indices[0].extend_from_slice(rows.list(0));
        faces.add_sizes(rows.sizes(), rows.list(0).len());
        Some(next)
    }
}
