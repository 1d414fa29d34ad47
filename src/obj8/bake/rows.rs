//! Finds the rows of a vertex table that a part uses, and renumbers its corners to count only those.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::diagnostics::error::{Result, reserve};
use crate::exec::Context;

/// A unit of parallel work: a multiple of every element's size.
pub(super) const BLOCK: usize = 3 << 17;

/// The rows that are used, in ascending order.
pub(crate) enum Rows {
    /// Every row of a range. This is usual, as exporters write each part's vertices together.
    Span(Range<usize>),
    Listed(Vec<u32>),
}

/// Whether a table over `span` rows costs less than sorting or searching.
fn is_dense(span: usize, corners: usize) -> bool {
    span <= 8 * corners
}

fn filled<T>(length: usize, entry: impl FnMut() -> T) -> Result<Vec<T>> {
    let mut items = Vec::new();
    reserve(&mut items, length)?;
    items.resize_with(length, entry);
    Ok(items)
}

/// Like [`Context::for_each`], but a single block runs on this thread without the cost of scheduling.
pub(super) fn for_each_block<T: Send>(
    context: &Context,
    mut blocks: impl ExactSizeIterator<Item = T>,
    work: impl Fn(T) + Sync,
) -> Result<()> {
    let work = |block| {
        work(block);
        Ok(())
    };
    if blocks.len() > 1 { context.for_each(blocks, work) } else { blocks.try_for_each(work) }
}

impl Rows {
    pub fn used_by(corners: &[u32], context: &Context) -> Result<Self> {
        let widen = |[least, greatest]: [u32; 2], row: u32| [least.min(row), greatest.max(row)];
        let extremes = |rows: &[u32]| rows.iter().copied().fold([u32::MAX, 0], widen);
        let [least, greatest] = if corners.len() > BLOCK {
            extremes(context.map(corners.chunks(BLOCK), |block| Ok(extremes(block)))?.as_flattened())
        } else {
            extremes(corners)
        };
        let span = least as usize..greatest as usize + 1;
        let mut rows = Vec::new();
        if is_dense(span.len(), corners.len()) {
            let used = filled(span.len(), || AtomicBool::new(false))?;
            for_each_block(context, corners.chunks(BLOCK), |block| {
                block.iter().for_each(|&row| used[(row - least) as usize].store(true, Relaxed))
            })?;
            let used: Vec<bool> = used.into_iter().map(AtomicBool::into_inner).collect();
            if !used.contains(&false) {
                return Ok(Self::Span(span));
            }
            reserve(&mut rows, used.iter().filter(|&&is_used| is_used).count())?;
            rows.extend((least..=greatest).zip(used).filter_map(|(row, is_used)| is_used.then_some(row)));
        } else {
            reserve(&mut rows, corners.len())?;
            rows.extend_from_slice(corners);
            rows.sort_unstable();
            rows.dedup();
        }
        Ok(Self::Listed(rows))
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Span(span) => span.len(),
            Self::Listed(rows) => rows.len(),
        }
    }

    #[inline]
    pub fn at(&self, place: usize) -> usize {
        match self {
            Self::Span(span) => span.start + place,
            Self::Listed(rows) => rows[place] as usize,
        }
    }

    /// Turns rows into vertices, which count from `first`. With `flips`, triangles change their winding too.
    pub fn renumber(&self, corners: &mut [u32], first: u32, flips: bool, context: &Context) -> Result<()> {
        let least = self.at(0) as u32;
        let span = self.at(self.len() - 1) + 1 - self.at(0);
        match self {
            Self::Span(_) => rewrite(corners, flips, context, |row| row - least + first),
            Self::Listed(rows) if is_dense(span, corners.len()) => {
                let mut vertices = filled(span, || 0)?;
                rows.iter().zip(first..).for_each(|(&row, vertex)| vertices[(row - least) as usize] = vertex);
                rewrite(corners, flips, context, |row| vertices[(row - least) as usize])
            }
            Self::Listed(rows) => {
                rewrite(corners, flips, context, |row| first + rows.partition_point(|&own| own < row) as u32)
            }
        }
    }
}

/// Not generic, so that the scheduling is compiled once for all the ways of renumbering.
fn for_each_block_of(corners: &mut [u32], context: &Context, work: &(dyn Fn(&mut [u32]) + Sync)) -> Result<()> {
    for_each_block(context, corners.chunks_mut(BLOCK), work)
}

fn rewrite(corners: &mut [u32], flips: bool, context: &Context, vertex: impl Fn(u32) -> u32 + Sync) -> Result<()> {
    for_each_block_of(corners, context, &|block| {
        if flips {
            for triangle in block.as_chunks_mut::<3>().0 {
                let [a, b, c] = *triangle;
                *triangle = [vertex(a), vertex(c), vertex(b)];
            }
        } else {
            block.iter_mut().for_each(|corner| *corner = vertex(*corner));
        }
    })
}
