//! The fast path for triangles and quads, and for polygons of up to twelve corners that have only positions.

use super::parser::Parser;
use crate::ingest::Part;
use crate::kernel::{IndexLine, IndexSyntax, Reader, Simd};
use crate::mesh::NO_INDEX;
use crate::mesh::schema::List;
use crate::text::lines::Cursor;

// The bits of a face's tag, which all its corners must share.
const HAS_TEXCOORD: u8 = 1;
const HAS_NORMAL: u8 = 2;
const IS_NEGATIVE: u8 = 4;
/// The bits from this one up have the number of corners, if that is above four.
const POLYGON_SHIFT: u8 = 3;

pub(super) static FACE: IndexSyntax = IndexSyntax { code: b'f', counts_from_one: true, parse: parse_face };

fn parse_face(line: &mut IndexLine) -> Option<u8> {
    line.take_gap();
    line.take(b"f").then_some(())?;
    let (mut shared, mut corners) = (None, 0);
    while line.take_gap() {
        let tag = parse_corner(line, corners / 4)?;
        (*shared.get_or_insert(tag) == tag).then_some(())?;
        corners += 1;
    }
    shared.filter(|_| corners >= 3).map(|tag| if corners > 4 { tag | (corners as u8) << POLYGON_SHIFT } else { tag })
}

/// Its indices go to the line's lists in turn. A polygon needs them all for its positions, so any other overflows one.
fn parse_corner(line: &mut IndexLine, position_list: usize) -> Option<u8> {
    let is_negative = line.take(b"-");
    line.take_index(position_list)?;
    let further = |line: &mut IndexLine, list: usize| {
        (line.take(b"-") == is_negative).then_some(())?;
        line.take_index(list)
    };
    let lists = if line.take(b"//") {
        further(line, 1).map(|()| HAS_NORMAL)?
    } else if line.take(b"/") {
        further(line, 1)?;
        if line.take(b"/") { further(line, 2).map(|()| HAS_TEXCOORD | HAS_NORMAL)? } else { HAS_TEXCOORD }
    } else {
        0
    };
    Some(if is_negative { lists | IS_NEGATIVE } else { lists })
}

impl Parser<'_> {
    /// Reads faces whose corners are written like those of the first, and the labels among them.
    #[inline(always)]
    pub(super) fn face_lines<S: Simd>(&mut self, reader: &mut Reader<S>, cursor: Cursor) -> Option<Cursor> {
        let tag = reader.start_index_rows(cursor.offset, &mut self.batches.faces)?;
        if tag >> POLYGON_SHIFT > 0 {
            return Some(self.polygon_lines(reader, cursor, tag));
        }
        let lists: &[List] = match tag & !IS_NEGATIVE {
            0 => &[List::Position],
            HAS_TEXCOORD => &[List::Position, List::Texcoord],
            HAS_NORMAL => &[List::Position, List::Normal],
            _ => &List::ALL,
        };
        let cursor = match lists.len() {
            1 => self.faces_and_labels::<S, 1>(reader, cursor, tag),
            2 => self.faces_and_labels::<S, 2>(reader, cursor, tag),
            _ => self.faces_and_labels::<S, 3>(reader, cursor, tag),
        };
        let start = self.part.faces().corners();
        for (place, &list) in lists.iter().enumerate() {
            store(self.part, list, start, self.batches.faces.list(place), tag);
        }
        Some(cursor)
    }

    #[inline(always)]
    fn faces_and_labels<S: Simd, const LISTS: usize>(
        &mut self,
        reader: &mut Reader<S>,
        mut cursor: Cursor,
        tag: u8,
    ) -> Cursor {
        // Some exporters write a label for every face or two, so the first few after one are read singly.
        const FEW: usize = 3;
        let mut since_label = FEW;
        loop {
            let (rows, mut line) = (&mut self.batches.faces, cursor.line + 1);
            if since_label < FEW && reader.peek(cursor.offset) == Some(b"f") {
                let Some((next, size)) = reader.index_row::<LISTS>(cursor, rows, tag) else { return cursor };
                self.part.faces().add_from_line(size, 1, line);
                (cursor, since_label) = (next, since_label + 1);
                continue;
            }
            if since_label == FEW {
                let counted = rows.lines();
                cursor = reader.index_rows::<LISTS>(cursor, rows, tag, usize::MAX);
                for (size, count) in rows.runs_of_sizes(counted) {
                    self.part.faces().add_from_line(size, count, line);
                    line += count as u32;
                }
            }
            let Some(next) = self.label_line(reader, cursor) else { return cursor };
            (cursor, since_label) = (next, 0);
        }
    }

    #[inline(always)]
    fn polygon_lines<S: Simd>(&mut self, reader: &mut Reader<S>, cursor: Cursor, tag: u8) -> Cursor {
        let (rows, size) = (&mut self.batches.faces, tag >> POLYGON_SHIFT);
        let next = reader.index_rows::<3>(cursor, rows, tag, usize::MAX);
        let mut written = vec![0; usize::from(size) * rows.lines()];
        rows.join_lists(size.into(), &mut written);
        let start = self.part.faces().corners();
        self.part.faces().add_from_line(size.into(), rows.lines(), cursor.line + 1);
        store(self.part, List::Position, start, &written, tag);
        next
    }
}

/// Gives the corners from `start` on the indices that were `written`, none of which is zero.
#[inline(always)]
fn store(part: &mut Part, list: List, start: usize, written: &[u32], tag: u8) {
    let count = part.count(list);
    let list = list as usize;
    let farthest = u64::from(written.iter().copied().fold(0, u32::max));
    let target = &mut part.faces().indices[list];
    target.pad(start, NO_INDEX);
    let pairs = target.lengthen(written.len()).iter_mut().zip(written);
    if tag & IS_NEGATIVE == 0 {
        pairs.for_each(|(slot, index)| *slot = index - 1);
        part.demands.total[list] = part.demands.total[list].max(farthest);
    } else {
        pairs.for_each(|(slot, &index)| *slot = (count as u32).wrapping_sub(index));
        part.demands.earlier[list] = part.demands.earlier[list].max(farthest.saturating_sub(count as u64));
        part.faces().note_relative(list, start..start + written.len());
    }
}
