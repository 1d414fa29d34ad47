//! The fast path for rows of text: tables of plain numbers, and triangles or quads with nothing else.

use super::stretches::Stretches;
use super::text::RowParser;
use super::{Member, Role, Table, Target};
use crate::diagnostics::error::Result;
use crate::kernel::scan::Grammar;
use crate::kernel::{IndexLine, IndexSyntax, Reader, Simd};
use crate::text::lines::Cursor;

/// The number of corners, and then their indices.
pub(super) static COUNTED_FACE: IndexSyntax = IndexSyntax { code: b'3', counts_from_one: false, parse: parse_face };

fn parse_face(line: &mut IndexLine) -> Option<u8> {
    line.take_gap();
    let size = [3, 4].into_iter().find(|size| line.take(&[b'0' + size]))?;
    while line.take_gap() {
        line.take_index(0)?;
    }
    (line.count(0) == size).then_some(0)
}

fn is_plain_faces(table: &Table) -> bool {
    matches!(table.members[..], [Member::List { role: Role::Corners, .. }])
}

/// Whether every member is a number that is kept.
fn is_plain_numbers(table: &Table) -> bool {
    table.has_target(Target::Positions)
        && table.groups.iter().map(|group| group.members.len()).sum::<usize>() == table.members.len()
}

impl Grammar for RowParser<'_> {
    fn statement(&mut self, cursor: &mut Cursor) -> Result<()> {
        self.read_line(cursor)
    }

    #[inline(always)]
    fn ordinary_lines<S: Simd>(&mut self, reader: &mut Reader<S>, cursor: Cursor) -> Option<Cursor> {
        let (table, before) = self.table()?;
        let most = usize::try_from(table.rows - before).unwrap_or(usize::MAX);
        let next = if is_plain_faces(table) {
            self.face_lines(reader, cursor, table, most)?
        } else if is_plain_numbers(table) {
            self.stretches.take_if(|stretches| !std::ptr::eq(stretches.table, table));
            let stretches =
                self.stretches.get_or_insert_with(|| Stretches::new(table, &self.format.dialect, &self.sink));
            let next = reader.number_rows(cursor, std::slice::from_mut(&mut stretches.rows), most);
            stretches.store(&mut self.sink).map(|()| next)?
        } else {
            return None;
        };
        self.sink.part.rows += u64::from(next.line - cursor.line);
        Some(next)
    }
}

impl RowParser<'_> {
    #[inline(always)]
    fn face_lines<S: Simd>(
        &mut self,
        reader: &mut Reader<S>,
        cursor: Cursor,
        table: &Table,
        most: usize,
    ) -> Option<Cursor> {
        let rows = &mut self.faces;
        let tag = reader.start_index_rows(cursor.offset, rows)?;
        let next = reader.index_rows::<1>(cursor, rows, tag, most);
        let greatest = rows.list(0).iter().copied().fold(0, u32::max);
        (u64::from(greatest) < table.vertex_count).then_some(())?;
        let faces = self.sink.part.faces();
        faces.indices[0].extend_from_slice(rows.list(0));
        rows.runs_of_sizes(0).for_each(|(size, count)| faces.add(size, count));
        Some(next)
    }
}
