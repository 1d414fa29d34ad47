//! Formats a file's pieces in parallel, and writes them in order.

use std::ops::{ControlFlow, Range};

use crate::diagnostics::error::Result;
use crate::exec::{Context, Stage};
use crate::mesh::Mesh;
use crate::mesh::properties::Owner;
use crate::mesh::schema::ArrayId;
use crate::publish::OutputFile;

/// Rows in a piece: about a megabyte of output.
const PIECE_ROWS: usize = 1 << 15;
/// The most pieces in memory at once.
const MOST_OPEN: usize = 64;
/// The memory budget that each of them needs. Rows of text can be several times as long as usual.
const BUDGET_PER_PIECE: usize = 4_000_000;
/// Mapped arrays are released after this many pieces, because each release interrupts every core.
const PIECES_PER_RELEASE: usize = 8;

type Fill<'a> = Box<dyn Fn(usize, &mut Vec<u8>) + Sync + 'a>;

/// A part of a file, made of pieces that different threads can format.
pub(super) struct Section<'a> {
    pieces: usize,
    fill: Fill<'a>,
}

impl<'a> Section<'a> {
    /// `fill` appends the piece with the given index to an empty buffer.
    pub fn pieces(pieces: usize, fill: impl Fn(usize, &mut Vec<u8>) + Sync + 'a) -> Self {
        Self { pieces, fill: Box::new(fill) }
    }

    /// `fill` appends the given rows to an empty buffer.
    pub fn rows(count: usize, fill: impl Fn(Range<usize>, &mut Vec<u8>) + Sync + 'a) -> Self {
        Self::pieces(count.div_ceil(PIECE_ROWS), move |piece, out| {
            fill(piece * PIECE_ROWS..count.min((piece + 1) * PIECE_ROWS), out)
        })
    }

    /// Like [`Self::rows`], for the positions of `mesh` in pieces of `rows`. Those that are done leave memory, if the
    /// mesh is mapped.
    pub fn positions(mesh: &'a Mesh, rows: usize, fill: impl Fn(Range<usize>, &mut Vec<u8>) + Sync + 'a) -> Self {
        let count = mesh.positions().len();
        Self::pieces(count.div_ceil(rows), move |piece, out| {
            fill(piece * rows..count.min((piece + 1) * rows), out);
            if piece > 0 && piece % PIECES_PER_RELEASE == 0 {
                // Pieces that were under way at an earlier release have brought their pages back.
                release_positions(mesh, piece.saturating_sub(2 * MOST_OPEN) * rows..piece * rows);
            }
        })
    }

    pub fn fixed(bytes: impl Into<Vec<u8>>) -> Self {
        let bytes = bytes.into();
        Self::pieces(1, move |_, out| out.extend_from_slice(&bytes))
    }
}

/// Lets the system drop these rows of each mapped array that has one for each position.
fn release_positions(mesh: &Mesh, rows: Range<usize>) {
    let count = mesh.positions().len();
    let ids = [ArrayId::Positions, ArrayId::Colors, ArrayId::Alphas, ArrayId::Normals];
    let arrays = ids.into_iter().filter(|&id| mesh.rows(id) == count).map(|id| &mesh.arrays[id]);
    for bytes in arrays.chain(mesh.properties_of(Owner::Position).map(|property| &property.bytes)) {
        let size = bytes.len() / count;
        bytes.visit(rows.start * size..rows.end * size, |_| ());
    }
}

#[derive(Default)]
struct Piece {
    bytes: Vec<u8>,
    offset: u64,
}

/// A piece's offset is known once those before it are formatted. Any thread then writes it, so writing is parallel too.
pub(super) fn write_sections(sections: &[Section], file: &OutputFile, context: &Context) -> Result<()> {
    let most_open = (context.budget.bytes() / BUDGET_PER_PIECE).min(MOST_OPEN);
    let total = sections.iter().map(|section| section.pieces as u64).sum();
    let mut pieces = sections.iter().flat_map(|section| (0..section.pieces).map(move |piece| (section, piece)));
    let mut length = 0;
    let mut done = 0;
    context.run(
        if sections.iter().all(|section| section.pieces <= 1) { 1 } else { most_open },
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
            context.report(Stage::Writing, done, Some(total));
            Ok(ControlFlow::Continue(()))
        },
        |piece| file.write_at(&piece.bytes, piece.offset),
    )
}
