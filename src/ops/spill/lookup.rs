//! Gathers rows by index from a table that may be larger than memory.
//!
//! The indices are taken in pieces. A piece that touches only a few regions of the table, as in a file in spatial
//! order, reads its rows directly. Any other piece would map too many pages. Its indices are grouped by *window*, a
//! part of the table that fits the budget, and its rows are gathered ahead of time, one window after another.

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

/// The system may map this many bytes when one is read.
const REGION: usize = HUGE_PAGE;
const MOST_REGIONS: usize = 4;

/// How the rows of one piece are read.
enum Access {
    /// Straight from the table. These are the regions to release afterwards.
    Direct(Vec<usize>),
    /// From one stored block for each window that the piece touches. A block first holds the indices into that window,
    /// and later their rows.
    Windowed(Vec<(usize, BlockId)>),
}

/// Gives the rows of a table, of type `T`, for each piece of an index array.
pub(in crate::ops) struct RowLookup<'a, T> {
    entries: &'a [T],
    plan: LookupPlan<'a>,
}

/// The part of a lookup that does not depend on the type of the rows, so that it is compiled only once.
struct LookupPlan<'a> {
    table: &'a Bytes,
    row_bytes: usize,
    indices: &'a Bytes,
    pieces: Vec<(Range<usize>, Access)>,
    window_rows: usize,
    /// The rows that were gathered ahead of time.
    gathered_rows: SpillStore,
}

/// Stores the rows at some indices as one block.
type StoreRows<'a> = &'a (dyn Fn(&[u32], &SpillStore) -> Result<BlockId> + Sync);

impl LookupPlan<'_> {
    fn row_count(&self) -> usize {
        self.table.len() / self.row_bytes
    }

    fn windows(&self) -> usize {
        self.row_count().div_ceil(self.window_rows)
    }

    /// Chooses how each piece is read, and gathers the rows of those that cannot be read directly.
    fn gather_ahead(&mut self, store_rows: StoreRows, context: &Context) -> Result<()> {
        let requests = SpillStore::new(context);
        let accesses =
            context.map_with_progress(&self.pieces, |(piece, _)| self.choose_access(piece.clone(), &requests))?;
        for (piece, access) in self.pieces.iter_mut().zip(accesses) {
            piece.1 = access;
        }
        for window in 0..self.windows() {
            let blocks = self.pieces.iter_mut().filter_map(|(_, access)| match access {
                Access::Direct(_) => None,
                Access::Windowed(blocks) => blocks.iter_mut().find(|block| block.0 == window),
            });
            context.for_each_with_progress(blocks, |(_, block_id)| {
                *block_id = store_rows(&requests.get::<u32>(*block_id)?, &self.gathered_rows)?;
                Ok(())
            })?;
            release(self.table, 0..self.table.len());
        }
        Ok(())
    }

    fn choose_access(&self, piece: Range<usize>, requests: &SpillStore) -> Result<Access> {
        let row_count = self.row_count();
        let mut indices = read::<u32>(self.indices, piece);
        indices.retain(|&index| (index as usize) < row_count);
        let mut is_touched = vec![false; self.table.len().div_ceil(REGION)];
        for &index in &indices {
            is_touched[index as usize * self.row_bytes / REGION] = true;
        }
        let regions: Vec<usize> = (0..is_touched.len()).filter(|&region| is_touched[region]).collect();
        if regions.len() <= MOST_REGIONS {
            return Ok(Access::Direct(regions));
        }
        let sorted = BinnedWords::new(&indices, 1, self.windows(), |index| index[0] as usize / self.window_rows);
        let mut blocks = Vec::new();
        for (window, indices) in sorted.bins() {
            blocks.push((window, requests.put(indices)?));
        }
        Ok(Access::Windowed(blocks))
    }
}

impl<'a, T: Pod + Send + Sync> RowLookup<'a, T> {
    /// `pieces` are ranges of `indices`. `sharing` is the size in bytes of all tables in use at once, including
    /// this one.
    pub fn new(
        table: &'a Bytes,
        indices: &'a Bytes,
        pieces: impl Iterator<Item = Range<usize>>,
        sharing: usize,
        context: &Context,
    ) -> Result<Self> {
        let most_resident = context.budget.bytes() / 5 * 3;
        let entries: &[T] = table.cast();
        let mut plan = LookupPlan {
            table,
            row_bytes: size_of::<T>(),
            indices,
            pieces: pieces.map(|piece| (piece, Access::Direct(Vec::new()))).collect(),
            window_rows: (most_resident / size_of::<T>()).max(1),
            gathered_rows: SpillStore::new(context),
        };
        if sharing > most_resident && context.scratch_folder().is_some() && !table.is_empty() {
            let store_rows = |indices: &[u32], store: &SpillStore| {
                let rows: Vec<T> = indices.iter().map(|&index| entries[index as usize]).collect();
                store.put(&rows)
            };
            plan.gather_ahead(&store_rows, context)?;
        }
        Ok(Self { entries, plan })
    }

    /// Returns the indices of a piece, and the row for each. The row is zero where the index is not in the table.
    pub fn rows(&self, piece: usize) -> Result<(Vec<u32>, Vec<T>)> {
        let plan = &self.plan;
        let (range, access) = &plan.pieces[piece];
        let indices = read::<u32>(plan.indices, range.clone());
        let rows = match access {
            Access::Direct(regions) => {
                let rows = indices
                    .iter()
                    .map(|&index| self.entries.get(index as usize).copied().unwrap_or(T::zeroed()))
                    .collect();
                for region in regions {
                    release(plan.table, region * REGION..(region + 1) * REGION);
                }
                rows
            }
            Access::Windowed(block_ids) => {
                // Each window's rows are in the order of its indices, so the next one is always the right one.
                let mut by_window = vec![Vec::new().into_iter(); plan.windows()];
                for &(window, block_id) in block_ids {
                    by_window[window] = plan.gathered_rows.get::<T>(block_id)?.into_iter();
                }
                let row = |&index: &u32| match index as usize {
                    index if index < self.entries.len() => by_window[index / plan.window_rows].next(),
                    _ => None,
                };
                indices.iter().map(row).map(|row| row.unwrap_or(T::zeroed())).collect()
            }
        };
        Ok((indices, rows))
    }
}

impl Drop for LookupPlan<'_> {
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
    context.array(count * size_of::<T>(), 0..lookup.plan.pieces.len(), |piece| Ok(lookup.rows(piece)?.1))
}

/// Gathers the position at each corner of a span of elements, in the mesh's precision.
pub(in crate::ops) enum CornerPositions<'a> {
    F32(RowLookup<'a, [f32; 3]>),
    F64(RowLookup<'a, Vector>),
}

impl<'a> CornerPositions<'a> {
    /// `others` is the size in bytes of the other tables that are in use at the same time.
    pub fn new(mesh: &'a Mesh, shape: Shape, spans: &[Span], others: usize, context: &Context) -> Result<Self> {
        let table = &mesh.arrays[ArrayId::Positions];
        let indices = &mesh.arrays[ArrayId::Indices(shape, List::Position)];
        let pieces = spans.iter().map(|span| span.corners.clone());
        match mesh.encoding.precision {
            Precision::F32 => RowLookup::new(table, indices, pieces, table.len() + others, context).map(Self::F32),
            Precision::F64 => RowLookup::new(table, indices, pieces, table.len() + others, context).map(Self::F64),
        }
    }

    /// Calls `visit` with the position index and the position of each corner of a span.
    pub fn visit<R>(&self, span: usize, visit: impl FnOnce(&[u32], Positions) -> R) -> Result<R> {
        match self {
            Self::F32(lookup) => lookup.rows(span).map(|(indices, rows)| visit(&indices, Positions::F32(&rows))),
            Self::F64(lookup) => lookup.rows(span).map(|(indices, rows)| visit(&indices, Positions::F64(&rows))),
        }
    }
}
