//! Follows indices into a table that may be larger than memory.
//!
//! A piece of indices that keeps to a few regions of the table, as in a file in spatial order, reads them directly. The
//! indices of any other piece are sorted by window, and answered ahead of time, one window of the table after another.

use std::ops::Range;

use bytemuck::Pod;

use super::{BinnedWords, BlockId, PIECE, SpillStore, read, release};
use crate::diagnostics::error::Result;
use crate::exec::Context;
use crate::exec::storage::block::HUGE_PAGE;
use crate::exec::storage::bytes::{Bytes, blocks};
use crate::mesh::schema::{ArrayId, List, Shape};
use crate::mesh::{Mesh, Positions, Precision, Span};
use crate::ops::vector::Vector;

/// Touching one byte can map this much.
const REGION: usize = HUGE_PAGE;
const MOST_REGIONS: usize = 4;

enum Access {
    /// The regions to release afterwards.
    Direct(Vec<usize>),
    /// The windows that the piece reaches, each with the questions or later the answers.
    Windowed(Vec<(usize, BlockId)>),
}

pub(in crate::ops) struct RowLookup<'a, T> {
    table: &'a Bytes,
    entries: &'a [T],
    indices: &'a Bytes,
    pieces: Vec<(Range<usize>, Access)>,
    window_rows: usize,
    answers: SpillStore,
}

impl<'a, T: Pod + Send + Sync> RowLookup<'a, T> {
    /// `sharing` is the size of all tables that are in use at once, this one included.
    pub fn new(
        table: &'a Bytes,
        indices: &'a Bytes,
        pieces: impl Iterator<Item = Range<usize>>,
        sharing: usize,
        context: &Context,
    ) -> Result<Self> {
        let most_resident = context.budget.bytes() / 5 * 3;
        let mut lookup = Self {
            table,
            entries: table.cast(),
            indices,
            pieces: pieces.map(|piece| (piece, Access::Direct(Vec::new()))).collect(),
            window_rows: (most_resident / size_of::<T>()).max(1),
            answers: SpillStore::new(context),
        };
        if sharing > most_resident && context.scratch_folder().is_some() && !table.is_empty() {
            let questions = SpillStore::new(context);
            let plans =
                context.map_with_progress(&lookup.pieces, |(piece, _)| lookup.plan(piece.clone(), &questions))?;
            lookup.pieces.iter_mut().zip(plans).for_each(|(piece, plan)| piece.1 = plan);
            (0..lookup.windows()).try_for_each(|window| lookup.answer(window, &questions, context))?;
        }
        Ok(lookup)
    }

    fn windows(&self) -> usize {
        self.entries.len().div_ceil(self.window_rows)
    }

    fn plan(&self, piece: Range<usize>, questions: &SpillStore) -> Result<Access> {
        let mut indices = read::<u32>(self.indices, piece);
        indices.retain(|&index| (index as usize) < self.entries.len());
        let mut is_touched = vec![false; self.table.len().div_ceil(REGION)];
        indices.iter().for_each(|&index| is_touched[index as usize * size_of::<T>() / REGION] = true);
        let regions: Vec<usize> = (0..is_touched.len()).filter(|&region| is_touched[region]).collect();
        if regions.len() <= MOST_REGIONS {
            return Ok(Access::Direct(regions));
        }
        let sorted = BinnedWords::new(&indices, 1, self.windows(), |index| index[0] as usize / self.window_rows);
        sorted
            .bins()
            .map(|(window, indices)| Ok((window, questions.put(indices)?)))
            .collect::<Result<_>>()
            .map(Access::Windowed)
    }

    fn answer(&mut self, window: usize, questions: &SpillStore, context: &Context) -> Result<()> {
        let asked = self.pieces.iter_mut().filter_map(|(_, plan)| match plan {
            Access::Direct(_) => None,
            Access::Windowed(block_ids) => block_ids.iter_mut().find(|own| own.0 == window),
        });
        context.for_each_with_progress(asked, |(_, block_id)| {
            let rows: Vec<T> =
                questions.get::<u32>(*block_id)?.into_iter().map(|index| self.entries[index as usize]).collect();
            self.answers.put(&rows).map(|answered| *block_id = answered)
        })?;
        release(self.table, 0..self.table.len());
        Ok(())
    }

    /// The indices of a piece, and the row of each. It is zero where the index is not in the table.
    pub fn rows(&self, piece: usize) -> Result<(Vec<u32>, Vec<T>)> {
        let (range, plan) = &self.pieces[piece];
        let indices = read::<u32>(self.indices, range.clone());
        let rows = match plan {
            Access::Direct(regions) => {
                let rows = indices
                    .iter()
                    .map(|&index| self.entries.get(index as usize).copied().unwrap_or(T::zeroed()))
                    .collect();
                regions.iter().for_each(|region| release(self.table, region * REGION..(region + 1) * REGION));
                rows
            }
            Access::Windowed(block_ids) => {
                let mut answers = vec![Vec::new().into_iter(); self.windows()];
                for &(window, block_id) in block_ids {
                    answers[window] = self.answers.get::<T>(block_id)?.into_iter();
                }
                let row = |&index: &u32| match index as usize {
                    index if index < self.entries.len() => answers[index / self.window_rows].next(),
                    _ => None,
                };
                indices.iter().map(row).map(|row| row.unwrap_or(T::zeroed())).collect()
            }
        };
        Ok((indices, rows))
    }
}

impl<T> Drop for RowLookup<'_, T> {
    fn drop(&mut self) {
        release(self.table, 0..self.table.len());
    }
}

/// The row of `table` for each of `indices`.
pub(in crate::ops) fn gathered<T: Pod + Send + Sync>(
    table: &Bytes,
    indices: &Bytes,
    context: &Context,
) -> Result<Bytes> {
    let count = indices.len() / 4;
    let lookup = RowLookup::<T>::new(table, indices, blocks(count, PIECE), table.len(), context)?;
    context.array(count * size_of::<T>(), 0..lookup.pieces.len(), |piece| Ok(lookup.rows(piece)?.1))
}

/// The positions at the corners of each span.
pub(in crate::ops) enum CornerPositions<'a> {
    F32(RowLookup<'a, [f32; 3]>),
    F64(RowLookup<'a, Vector>),
}

impl<'a> CornerPositions<'a> {
    /// `others` is the size of the other tables that are in use meanwhile.
    pub fn new(mesh: &'a Mesh, shape: Shape, spans: &[Span], others: usize, context: &Context) -> Result<Self> {
        let table = &mesh.arrays[ArrayId::Positions];
        let indices = &mesh.arrays[ArrayId::Indices(shape, List::Position)];
        let pieces = spans.iter().map(|span| span.corners.clone());
        match mesh.encoding.precision {
            Precision::F32 => RowLookup::new(table, indices, pieces, table.len() + others, context).map(Self::F32),
            Precision::F64 => RowLookup::new(table, indices, pieces, table.len() + others, context).map(Self::F64),
        }
    }

    /// Shows `visit` the index and the position of each corner of a span.
    pub fn visit<R>(&self, span: usize, visit: impl FnOnce(&[u32], Positions) -> R) -> Result<R> {
        match self {
            Self::F32(lookup) => lookup.rows(span).map(|(indices, rows)| visit(&indices, Positions::F32(&rows))),
            Self::F64(lookup) => lookup.rows(span).map(|(indices, rows)| visit(&indices, Positions::F64(&rows))),
        }
    }
}
