//! The fast path for `v`, `vt` and `vn`, in any order.

use super::fast::FastPathState;
use super::parser::ObjParser;
use crate::mesh::schema::{ArrayId, List};
use crate::read::ingest::{ChunkMesh, DecodeParams};
use crate::read::kernel::{FastReader, GroupSyntax, Isa, NumberRows};
use crate::text::fields::words;
use crate::text::lines::Cursor;

/// A reader of rows for each list, and how many numbers it expects. A line with a different count starts a new batch.
pub(super) struct VertexRows {
    kinds: [NumberRows; 3],
    widths: [u8; 3],
    has_f64_positions: bool,
}

fn rows_of(list: List, width: u8, has_f64_positions: bool) -> NumberRows {
    let mut rows = NumberRows::default();
    for before in (0..width).step_by(3) {
        let keyword = if before == 0 { ["v", "vt", "vn"][list as usize] } else { "" };
        let is_f64 = has_f64_positions && keyword == "v";
        rows.add_group(GroupSyntax::new(keyword, width - before <= 3), (width - before).min(3), is_f64);
    }
    rows
}

impl VertexRows {
    pub fn new(has_f64_positions: bool) -> Self {
        let widths = [3, 2, 3];
        let kinds = List::ALL.map(|list| rows_of(list, widths[list as usize], has_f64_positions));
        Self { kinds, widths, has_f64_positions }
    }

    /// Expects lines with as many numbers as `line` from now on. Returns `None` if that changes nothing.
    #[cold]
    fn adapt_to(&mut self, line: &[u8]) -> Option<()> {
        let mut fields = words(line).take_while(|field| !field.starts_with(b"#"));
        let (list, width) = match (fields.next()?, fields.count()) {
            (b"v", width @ (3 | 4 | 6 | 7)) => (List::Position, width as u8),
            (b"vt", width @ (2 | 3)) => (List::Texcoord, width as u8),
            _ => return None,
        };
        if std::mem::replace(&mut self.widths[list as usize], width) == width {
            return None;
        }
        self.kinds[list as usize] = rows_of(list, width, self.has_f64_positions);
        Some(())
    }

    /// Stores the positions. Returns `None`, and stores nothing, if one needs a warning, which only the grammar can
    /// give.
    #[inline(always)]
    fn store_positions(&self, part: &mut ChunkMesh, params: &DecodeParams) -> Option<()> {
        let rows = &self.kinds[List::Position as usize];
        let (row, f32_start, f64_start) =
            (part.count(List::Position), part.positions_f32.len(), part.positions_f64.len());
        if self.has_f64_positions {
            part.push_f64_positions(rows.values(0).as_chunks().0, params)
        } else {
            part.positions_f32.extend_from_slice(rows.values(0))
        }
        // The kernel gives only finite numbers, but subtracting the origin can overflow.
        if params.shift.is_some()
            && !(part.positions_f64[f64_start..].iter().all(|coordinate| coordinate.is_finite())
                && part.positions_f32[f32_start..].iter().all(|coordinate| coordinate.is_finite()))
        {
            part.positions_f32.truncate(f32_start);
            part.positions_f64.truncate(f64_start);
            return None;
        }
        let companions: &[ArrayId] = match self.widths[List::Position as usize] {
            4 => &[ArrayId::Weights],
            6 => &[ArrayId::Colors],
            7 => &[ArrayId::Colors, ArrayId::Alphas],
            _ => &[],
        };
        for (group, &array) in (1..).zip(companions) {
            part.padded(array, row).extend_from_slice(rows.values(group));
        }
        Some(())
    }

    #[inline(always)]
    fn store_texcoords(&self, part: &mut ChunkMesh) {
        let values: &[f32] = self.kinds[List::Texcoord as usize].values(0);
        if self.widths[List::Texcoord as usize] == 2 {
            return part.texcoords.extend_from_slice(values);
        }
        let triples = values.as_chunks::<3>().0;
        let row = part.count(List::Texcoord);
        let slots = part.texcoords.lengthen(2 * triples.len()).as_chunks_mut().0;
        slots.iter_mut().zip(triples).for_each(|(slot, &[u, v, _])| *slot = [u, v]);
        // Missing depths are filled with zero, so zeros need not be stored.
        if triples.iter().any(|[_, _, depth]| depth.to_bits() != 0) {
            let slots = part.padded(ArrayId::TexcoordDepths, row).lengthen(triples.len());
            slots.iter_mut().zip(triples).for_each(|(slot, &[_, _, depth])| *slot = depth);
        }
    }
}

impl ObjParser<'_> {
    #[inline(always)]
    pub(super) fn vertex_lines<I: Isa>(&mut self, reader: &mut FastReader<I>, cursor: Cursor) -> Option<Cursor> {
        let FastPathState { vertices: rows, faces, interleaved } = &mut self.fast_path;
        let isa = reader.isa;
        let mut offset = loop {
            interleaved.clear();
            let offset = reader.mixed_rows(
                cursor.offset,
                &mut rows.kinds,
                #[inline(always)]
                |text: &[u8], kinds: &[NumberRows]| interleaved.set_aside(isa, text, kinds),
            );
            if offset != cursor.offset {
                break offset;
            }
            rows.adapt_to(reader.text[cursor.offset..reader.pass_line(cursor.offset)?].trim_ascii_end())?;
        };
        if interleaved.len() > 0 {
            offset = interleaved.read(reader, faces, &mut rows.kinds).unwrap_or(offset);
        }
        let counts = List::ALL.map(|list| self.part.count(list));
        let [positions, texcoords, normals] = &rows.kinds;
        if positions.count() > 0 {
            rows.store_positions(self.part, &self.params)?;
        }
        if texcoords.count() > 0 {
            rows.store_texcoords(self.part);
        }
        if normals.count() > 0 {
            self.part.normals.extend_from_slice(normals.values(0));
        }
        if interleaved.len() > 0 {
            interleaved.store(self.part, faces, counts, cursor.line + 1);
        }
        let lines = positions.count() + texcoords.count() + normals.count() + interleaved.len();
        Some(Cursor { offset, line: cursor.line + lines as u32 })
    }
}
