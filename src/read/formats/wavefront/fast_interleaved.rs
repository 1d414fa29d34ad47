//! The fast path for faces that stand among the vertices, as in a triangle soup.
//!
//! Ending a batch at each of them would cost more than reading it. So their lines are copied aside, and are read as one
//! run after the vertices.

use super::fast_faces::{add_index_slots, greatest_index, list_at, note_negative_indices, store_positive_indices};
use crate::read::ingest::ChunkMesh;
use crate::read::kernel::{CornerForm, FastReader, IndexRows, Isa, NumberRows};
use crate::text::lines::{Cursor, lf_or_crlf_length};

const MOST_FACES: usize = 128;
const LONGEST_LINE: usize = 64;
/// More faces in a row than this are left for a run of their own.
const MOST_IN_A_ROW: usize = 6;
/// The kernel looks a little before a line, and some way past it.
const BEFORE: usize = 8;
const AFTER: usize = 384;
/// When a face cannot be read, the vertices after it must be read again. So no face is set aside for this many batches
/// after that.
const PAUSE: u32 = 256;

#[derive(Clone, Copy)]
struct Face {
    /// How much of the text is left from its line on.
    left: usize,
    /// How many positions, texture coordinates and normals of the batch precede it.
    rows: [u8; 3],
}

impl Face {
    /// How many lines of the batch precede it, given the number of `faces` that do.
    fn lines_before(&self, faces: usize) -> u32 {
        faces as u32 + self.rows.iter().map(|&rows| u32::from(rows)).sum::<u32>()
    }
}

/// The faces among one batch of vertices.
#[derive(Default)]
pub(super) struct InterleavedFaces {
    faces: Vec<Face>,
    /// A copy of their lines, from [`BEFORE`] to `end`. It is allocated for the first face.
    text: Vec<u8>,
    end: usize,
    pause: u32,
    has_declined: bool,
}

impl InterleavedFaces {
    #[inline(always)]
    pub fn clear(&mut self) {
        self.faces.clear();
        (self.end, self.pause) = (BEFORE, self.pause.saturating_sub(1));
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.faces.len()
    }

    /// Copies the line that `text` starts with, if it may be a face, and returns its length.
    #[inline(always)]
    pub fn set_aside(&mut self, isa: impl Isa, text: &[u8], kinds: &[NumberRows]) -> Option<usize> {
        let line: &[u8; LONGEST_LINE] = text.first_chunk()?;
        let rows = [kinds[0].count() as u8, kinds[1].count() as u8, kinds[2].count() as u8];
        let is_long_run = self.faces.iter().rev().nth(MOST_IN_A_ROW - 1).is_some_and(|face| face.rows == rows);
        if line[0] != b'f' || self.pause > 0 || self.faces.len() == MOST_FACES || is_long_run {
            return None;
        }
        let halves = line.as_chunks().0;
        let stop = match isa.find_stop(&halves[0], [0; 2]) {
            Some(stop) => stop,
            None => 32 + isa.find_stop(&halves[1], [0; 2])?,
        };
        let length = stop + lf_or_crlf_length(&line[stop..])?;
        if self.text.is_empty() {
            self.text.resize(BEFORE + MOST_FACES * LONGEST_LINE + AFTER, 0);
        }
        self.text[self.end..][..LONGEST_LINE].copy_from_slice(line);
        self.end += length;
        self.faces.push(Face { left: text.len(), rows });
        Some(length)
    }

    /// Reads the faces into `rows`. If one cannot be read, the batch ends before it, and this returns where that is.
    #[inline(always)]
    pub fn read<I: Isa>(
        &mut self,
        reader: &mut FastReader<I>,
        rows: &mut IndexRows,
        kinds: &mut [NumberRows],
    ) -> Option<usize> {
        let (own, most) = (FastReader { text: &self.text, cache: reader.cache, ..*reader }, self.faces.len());
        let start = Cursor { offset: BEFORE, line: 0 };
        reader.isa.enter(
            #[inline(always)]
            || match rows.syntax().form {
                CornerForm::Single => own.index_rows::<1>(start, rows, most),
                CornerForm::Pair | CornerForm::SpacedPair => own.index_rows::<2>(start, rows, most),
                CornerForm::Triple => own.index_rows::<3>(start, rows, most),
            },
        );
        let are_valid = (0..rows.syntax().form.lists()).all(|place| greatest_index(rows.list(place)).is_some());
        let read = if are_valid { rows.sizes().len() } else { 0 };
        let declined = *self.faces.get(read)?;
        self.faces.truncate(read);
        // The first failure in a chunk usually only means that the form of its corners was not known yet.
        self.pause = if self.has_declined { PAUSE } else { 0 };
        self.has_declined = true;
        kinds.iter_mut().zip(declined.rows).for_each(|(rows, count)| rows.truncate(count.into()));
        Some(reader.text.len() - declined.left)
    }

    /// Stores the faces that were read. The part had `counts` of each list before the batch, which starts on `line`.
    #[inline(always)]
    pub fn store(&self, part: &mut ChunkMesh, rows: &IndexRows, counts: [usize; 3], line: u32) {
        let sizes = &rows.sizes()[..self.faces.len()];
        let (first, start) = (part.faces().count(), part.faces().corners());
        let corners = sizes.iter().map(|&size| usize::from(size)).sum();
        for place in 0..rows.syntax().form.lists() {
            let (list, written) = (list_at(rows.syntax().form, place) as usize, &rows.list(place)[..corners]);
            if !rows.syntax().is_negative {
                store_positive_indices(part, list, start, written, greatest_index(written).unwrap_or(0));
                continue;
            }
            // A negative index counts back from its own line, so each face has a different base.
            let mut pairs = add_index_slots(part, list, start, corners).iter_mut().zip(written);
            let mut earlier = 0;
            for (face, &size) in self.faces.iter().zip(sizes) {
                let count = counts[list] + usize::from(face.rows[list]);
                for (slot, &index) in pairs.by_ref().take(size.into()) {
                    *slot = (count as u32).wrapping_sub(index);
                    earlier = earlier.max(u64::from(index).saturating_sub(count as u64));
                }
            }
            note_negative_indices(part, list, start..start + corners, earlier);
        }
        for (number, face) in self.faces.iter().enumerate() {
            part.faces().note_line(first + number, line + face.lines_before(number));
        }
        part.faces().add_sizes(sizes, corners);
    }
}
