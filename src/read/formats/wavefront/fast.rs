//! The fast path. It knows the common forms of line only, and declines anything else for the grammar to read.

use super::fast_faces::face_rows;
use super::fast_interleaved::InterleavedFaces;
use super::fast_vertices::VertexRows;
use super::parser::ObjParser;
use crate::diagnostics::error::Result;
use crate::mesh::Label;
use crate::read::kernel::scan::Grammar;
use crate::read::kernel::{FastReader, IndexRows, Isa};
use crate::text::fields::trim_end;
use crate::text::lines::Cursor;

pub(super) const LABELS: [(&str, Label); 4] =
    [("g ", Label::Group), ("s ", Label::Smoothing), ("usemtl ", Label::Material), ("o ", Label::Object)];

/// The fast path's readers, which remember how the lines of each kind have looked so far.
pub(super) struct FastPathState {
    pub vertices: VertexRows,
    pub faces: IndexRows,
    pub interleaved: InterleavedFaces,
}

impl FastPathState {
    pub fn new(has_f64_positions: bool) -> Self {
        Self {
            vertices: VertexRows::new(has_f64_positions),
            faces: face_rows(),
            interleaved: InterleavedFaces::default(),
        }
    }
}

impl Grammar for ObjParser<'_> {
    fn statement(&mut self, cursor: &mut Cursor) -> Result<()> {
        self.read_statement(cursor)
    }

    #[inline(always)]
    fn ordinary_lines<I: Isa>(&mut self, reader: &mut FastReader<I>, cursor: Cursor) -> Option<Cursor> {
        let mut at = cursor.offset;
        if let [b' ' | b'\t'] = reader.peek(at)? {
            at = reader.after_blanks(at);
        }
        match reader.peek(at)? {
            [b'v', _] => self.vertex_lines(reader, cursor),
            [b'f', _] => self.face_lines(reader, cursor),
            [b'#', b'M'] => None,
            [b'#', _] => Some(cursor.next_at(reader.pass_line(at)?)),
            [b'\r' | b'\n', _] => Some(cursor.next_at(reader.after_line_end(at)?)),
            _ => self.label_line(reader, Cursor { offset: at, ..cursor }),
        }
    }
}

impl ObjParser<'_> {
    #[inline(always)]
    fn label_line<I: Isa>(&mut self, reader: &mut FastReader<I>, cursor: Cursor) -> Option<Cursor> {
        let start = reader.peek::<7>(cursor.offset)?;
        let (keyword, label) = LABELS.into_iter().find(|(keyword, _)| start.starts_with(keyword.as_bytes()))?;
        let start = reader.after_blanks(cursor.offset + keyword.len());
        let end = reader.find_stop(start, [b'#', b'\\'])?;
        let next = cursor.next_at(reader.after_line_end(end)?);
        let length = trim_end(&reader.text[start..end]).len();
        self.part.labels.note(label, reader.origin + start, length, self.part.element_counts(), next.line);
        Some(next)
    }
}
