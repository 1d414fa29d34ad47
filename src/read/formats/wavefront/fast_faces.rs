//! The fast path for faces whose corners are all written alike.

use std::ops::Range;

use super::fast::LABELS;
use super::parser::ObjParser;
use crate::mesh::NO_INDEX;
use crate::mesh::schema::{List, MOST_VERTICES, Shape};
use crate::read::ingest::ChunkMesh;
use crate::read::kernel::{CornerCount, CornerForm, FastReader, IndexRows, IndexSyntax, Isa};
use crate::text::fields::{offset_in, trim, words};
use crate::text::lines::Cursor;

fn syntax(form: CornerForm, is_negative: bool) -> IndexSyntax {
    IndexSyntax { keyword: "f", count: CornerCount::ThreeOrMore, form, is_negative, has_comments: true }
}

pub(super) fn face_rows() -> IndexRows {
    IndexRows::new(syntax(CornerForm::Single, false), &LABELS.map(|(keyword, _)| keyword))
}

/// The syntax of the face that `text` starts with, by its first corner.
#[cold]
fn syntax_of(text: &[u8; 64]) -> Option<IndexSyntax> {
    let corner = words(text).nth(1)?;
    let form = match corner.iter().filter(|&&byte| byte == b'/').count() {
        0 => CornerForm::Single,
        1 => CornerForm::Pair,
        _ if corner.windows(2).any(|pair| pair == b"//") => CornerForm::SpacedPair,
        _ => CornerForm::Triple,
    };
    Some(syntax(form, corner.starts_with(b"-")))
}

impl ObjParser<'_> {
    /// Reads a run of faces whose corners are written like those of the first.
    #[inline(always)]
    pub(super) fn face_lines<I: Isa>(&mut self, reader: &mut FastReader<I>, cursor: Cursor) -> Option<Cursor> {
        loop {
            let next = match self.fast_path.faces.syntax().form {
                CornerForm::Single => self.face_run::<I, 1>(reader, cursor),
                CornerForm::Pair | CornerForm::SpacedPair => self.face_run::<I, 2>(reader, cursor),
                CornerForm::Triple => self.face_run::<I, 3>(reader, cursor),
            };
            if next.is_some() || !self.fast_path.faces.change_syntax(syntax_of(reader.peek(cursor.offset)?)?) {
                return next;
            }
        }
    }

    #[inline(always)]
    fn face_run<I: Isa, const LISTS: usize>(&mut self, reader: &mut FastReader<I>, cursor: Cursor) -> Option<Cursor> {
        let (rows, part) = (&mut self.fast_path.faces, &mut *self.part);
        reader.isa.enter(
            #[inline(always)]
            move || {
                let next = reader.index_rows::<LISTS>(cursor, rows, usize::MAX);
                let faces_before = part.faces().count();
                store::<LISTS>(part, rows, cursor.line + 1)?;
                note_labels(part, rows, reader, (faces_before, cursor.line));
                Some(next)
            },
        )
    }
}

/// Records the labels among a run of faces that has been stored. The chunk has `faces` faces and `lines` lines before
/// the run.
#[inline(always)]
fn note_labels(part: &mut ChunkMesh, rows: &IndexRows, reader: &FastReader<impl Isa>, (faces, lines): (usize, u32)) {
    let mut counts = part.element_counts();
    for (line, label) in (lines + 1..).zip(rows.labels()) {
        let (face, line) = (faces + usize::from(label.lines_before), line + u32::from(label.lines_before));
        let name = trim(&reader.text[label.start..][..label.length.into()]);
        counts[Shape::Face as usize] = face as u32;
        let start = reader.origin + offset_in(reader.text, name);
        part.labels.note(LABELS[usize::from(label.keyword)].1, start, name.len(), counts, line);
        if face < part.faces().count() {
            part.faces().note_line(face, line + 1);
        }
    }
}

/// The greatest of some indices as they are written, unless one is zero or too large for any mesh.
#[inline(always)]
pub(super) fn greatest_index(written: &[u32]) -> Option<u64> {
    // Zero wraps around to the greatest value.
    let greatest = u64::from(written.iter().fold(0, |most, index| index.wrapping_sub(1).max(most))) + 1;
    Some(greatest).filter(|&greatest| greatest <= MOST_VERTICES)
}

/// The list that the index at a `place` in a corner is for.
#[inline(always)]
pub(super) fn list_at(form: CornerForm, place: usize) -> List {
    if form == CornerForm::SpacedPair && place == 1 { List::Normal } else { List::ALL[place] }
}

/// Makes room for `count` more indices into `list`, from the corner `start` on. Earlier corners that lack one get none.
#[inline(always)]
pub(super) fn add_index_slots(part: &mut ChunkMesh, list: usize, start: usize, count: usize) -> &mut [u32] {
    let indices = &mut part.faces().indices[list];
    indices.pad(start, NO_INDEX);
    indices.lengthen(count)
}

/// Stores indices that were written counting from 1. `greatest` is the greatest of them.
#[inline(always)]
pub(super) fn store_positive_indices(part: &mut ChunkMesh, list: usize, start: usize, written: &[u32], greatest: u64) {
    for (slot, index) in add_index_slots(part, list, start, written.len()).iter_mut().zip(written) {
        *slot = index - 1;
    }
    part.index_bounds.total[list] = part.index_bounds.total[list].max(greatest);
}

/// Records that `corners` have negative indices, which reach back to `earlier` entries before the chunk.
#[inline(always)]
pub(super) fn note_negative_indices(part: &mut ChunkMesh, list: usize, corners: Range<usize>, earlier: u64) {
    part.index_bounds.earlier[list] = part.index_bounds.earlier[list].max(earlier);
    part.faces().note_relative(list, corners);
}

/// Adds the faces that start on `line`. Returns `None` if there are none, or one has an index that the grammar must
/// report.
#[inline(always)]
fn store<const LISTS: usize>(part: &mut ChunkMesh, rows: &IndexRows, line: u32) -> Option<()> {
    if rows.sizes().is_empty() {
        return None;
    }
    let mut greatest = [0; LISTS];
    for (place, greatest) in greatest.iter_mut().enumerate() {
        *greatest = greatest_index(rows.list(place))?;
    }
    let IndexSyntax { form, is_negative, .. } = *rows.syntax();
    let start = part.faces().corners();
    for (place, greatest) in greatest.into_iter().enumerate() {
        let list = list_at(form, place);
        let (written, count, list) = (rows.list(place), part.count(list), list as usize);
        if is_negative {
            for (slot, &index) in add_index_slots(part, list, start, written.len()).iter_mut().zip(written) {
                *slot = (count as u32).wrapping_sub(index);
            }
            note_negative_indices(part, list, start..start + written.len(), greatest.saturating_sub(count as u64));
        } else {
            store_positive_indices(part, list, start, written, greatest);
        }
    }
    let first = part.faces().count();
    part.faces().note_line(first, line);
    part.faces().add_sizes(rows.sizes(), rows.list(0).len());
    Some(())
}
