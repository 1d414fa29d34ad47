//! Tools for working on arrays that need not fit in memory. What exceeds the budget spills to temporary files.
//!
//! The mapped pages of a file count against the budget too, so arrays are copied out a piece at a time, and their pages
//! are released afterwards.

mod bins;
mod lookup;
mod selection;
mod store;

use std::ops::Range;

use bytemuck::Pod;

pub(super) use self::bins::{BinnedWords, Bins};
pub(super) use self::lookup::{CornerPositions, RowLookup, gathered};
pub(super) use self::selection::{Selection, SelectionBuilder};
pub(super) use self::store::{BlockId, SpillStore};
use crate::diagnostics::error::Result;
use crate::exec::Context;
use crate::exec::storage::block::HUGE_PAGE;
use crate::exec::storage::bytes::{Bytes, blocks};
use crate::mesh::origin::is_finite;
use crate::mesh::schema::{ArrayId, Shape};
use crate::mesh::{Mesh, Span};

/// The number of rows, or of corners, in one parallel task.
pub(super) const PIECE: usize = 3 << 15;

/// Applies `change` to each row of an array, in parallel.
pub(super) fn map_rows<T: Pod, P: Pod + Send>(
    array: &Bytes,
    context: &Context,
    change: impl Fn(T) -> P + Sync,
) -> Result<Bytes> {
    let rows = array.len() / size_of::<T>();
    context.array(rows * size_of::<P>(), blocks(rows, PIECE), |piece| {
        Ok(read(array, piece).into_iter().map(&change).collect())
    })
}

/// Lets the system drop the pages of `range` in a mapped array, and the neighbouring pages that it mapped with them.
fn release(array: &Bytes, range: Range<usize>) {
    array.visit(range.start.saturating_sub(HUGE_PAGE)..array.len().min(range.end + HUGE_PAGE), |_| ());
}

/// Copies some rows and releases their pages. An empty array, which means an absent attribute, gives no rows.
pub(super) fn read<T: Pod>(array: &Bytes, rows: Range<usize>) -> Vec<T> {
    if array.is_empty() {
        return Vec::new();
    }
    let copy = array.cast()[rows.clone()].to_vec();
    release(array, rows.start * size_of::<T>()..rows.end * size_of::<T>());
    copy
}

/// A copy of some positions, in f64.
pub(super) fn read_positions(mesh: &Mesh, rows: Range<usize>) -> Vec<[f64; 3]> {
    let positions = mesh.positions();
    let size = ArrayId::Positions.row_bytes(mesh.encoding.precision);
    let copy = rows.clone().map(|row| positions.at(row as u32)).collect();
    release(&mesh.arrays[ArrayId::Positions], rows.start * size..rows.end * size);
    copy
}

/// Cuts the elements into spans of about [`PIECE`] corners.
pub(super) fn spans(mesh: &Mesh, shape: Shape) -> Vec<Span> {
    let count = mesh.elements(shape).len();
    let sizes = &mesh.arrays[ArrayId::Sizes(shape)];
    let size = shape.least_corners();
    if sizes.is_empty() {
        let span = |elements: Range<usize>| Span { corners: elements.start * size..elements.end * size, elements };
        return blocks(count, PIECE / size).map(span).collect();
    }
    let mut spans = Vec::new();
    let mut open = Span { elements: 0..0, corners: 0..0 };
    for size in blocks(count, PIECE).flat_map(|piece| read::<u32>(sizes, piece)) {
        open.elements.end += 1;
        open.corners.end += size as usize;
        if open.corners.len() >= PIECE || open.elements.end == count {
            spans.push(open.clone());
            open.elements.start = open.elements.end;
            open.corners.start = open.corners.end;
        }
    }
    spans
}

/// For each element of a span, its corners, counted from the span's first.
pub(super) fn corners_in(mesh: &Mesh, shape: Shape, span: &Span) -> impl Iterator<Item = Range<usize>> + use<> {
    let sizes = read::<u32>(&mesh.arrays[ArrayId::Sizes(shape)], span.elements.clone());
    let mut end = 0;
    (0..span.elements.len()).map(move |element| {
        let start = end;
        end += sizes.get(element).map_or(shape.least_corners(), |&size| size as usize);
        start..end
    })
}

/// Picks about `count` finite positions from all over the mesh.
pub(super) fn sample_positions(mesh: &Mesh, count: usize, context: &Context) -> Result<Vec<[f64; 3]>> {
    let rows = mesh.positions().len();
    let sample = context.map_with_progress(blocks(rows, PIECE), |piece| {
        let positions = read_positions(mesh, piece.clone());
        let picked = sampled(piece.clone(), (rows / count).max(1)).map(|row| positions[row - piece.start]);
        Ok(picked.filter(|&position| is_finite(position)).collect::<Vec<_>>())
    })?;
    Ok(sample.concat())
}

/// Picks about one in `step` of the numbers in `range`. The gaps are pseudo-random, so that the picks cannot line up
/// with a regular grid.
pub(super) fn sampled(range: Range<usize>, step: usize) -> impl Iterator<Item = usize> {
    let pick = move |interval: usize| {
        let mixed = (interval as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        interval * step + ((mixed ^ mixed >> 29).wrapping_mul(0xBF58_476D_1CE4_E5B9) >> 32) as usize % step
    };
    (range.start / step..range.end.div_ceil(step)).map(pick).filter(move |number| range.contains(number))
}
