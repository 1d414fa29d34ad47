//! Formats a file's pieces in parallel, and writes them in order.

use std::ops::{ControlFlow, Range};
use std::path::Path;

use super::Export;
use crate::diagnostics::error::Result;
use crate::exec::Stage;
use crate::publish::output::Output;

/// Rows in a piece: about a megabyte of output.
const PIECE_ROWS: usize = 1 << 15;
/// The most pieces in memory at once.
const MOST_OPEN: usize = 64;

type Fill<'a> = Box<dyn Fn(usize, &mut Vec<u8>) + Sync + 'a>;

/// A stretch of a file, made of pieces that can be formatted apart.
pub(super) struct Section<'a> {
    pieces: usize,
    fill: Fill<'a>,
}

impl<'a> Section<'a> {
    pub fn pieces(pieces: usize, fill: impl Fn(usize, &mut Vec<u8>) + Sync + 'a) -> Self {
        Self { pieces, fill: Box::new(fill) }
    }

    pub fn rows(count: usize, fill: impl Fn(Range<usize>, &mut Vec<u8>) + Sync + 'a) -> Self {
        Self::pieces(count.div_ceil(PIECE_ROWS), move |piece, out| {
            fill(piece * PIECE_ROWS..count.min((piece + 1) * PIECE_ROWS), out)
        })
    }

    pub fn fixed(bytes: impl Into<Vec<u8>>) -> Self {
        let bytes = bytes.into();
        Self::pieces(1, move |_, out| out.extend_from_slice(&bytes))
    }
}

#[derive(Default)]
struct Piece {
    bytes: Vec<u8>,
    offset: u64,
}

impl Export<'_> {
    /// Writes `sections` to the main output.
    pub(super) fn write_sections(&mut self, sections: &[Section]) -> Result<&Output> {
        self.write_sections_to(self.path, sections)
    }

    /// Writes `sections` to the main output, or to a file that goes with it.
    pub(super) fn write_sections_to(&mut self, path: &Path, sections: &[Section]) -> Result<&Output> {
        let output = self.create(path)?;
        let total = sections.iter().map(|section| section.pieces as u64).sum();
        let mut pieces = sections.iter().flat_map(|section| (0..section.pieces).map(move |piece| (section, piece)));
        let mut length = 0;
        let mut done = 0;
        self.context.run(
            if sections.iter().all(|section| section.pieces <= 1) { 1 } else { MOST_OPEN },
            || Ok(pieces.next()),
            |(section, index), piece: &mut Piece| {
                piece.bytes.clear();
                (section.fill)(index, &mut piece.bytes);
                Ok(())
            },
            |piece| {
                piece.offset = length;
                length += piece.bytes.len() as u64;
                done += 1;
                self.context.report(Stage::Writing, done, Some(total));
                Ok(ControlFlow::Continue(()))
            },
            |piece| output.write_at(&piece.bytes, piece.offset),
        )?;
        self.outputs.push(output);
        Ok(&self.outputs[self.outputs.len() - 1])
    }
}
