//! Counts the connected components of the faces by union-find, with one window of the positions in memory at a time.
//!
//! The root of a set is its least position. Windows are taken from the last to the first. A link between two roots that
//! both lie below the current window is put off until the window of the greater one.

use super::CORNERS;
use crate::diagnostics::error::Result;
use crate::exec::Context;
use crate::exec::storage::block::Buffer;
use crate::mesh::schema::Shape;
use crate::mesh::{Mesh, Span};
use crate::ops::spill::{Bins, SelectionBuilder, corners_in, read};

struct WindowedSets {
    /// The first position of the window.
    start: usize,
    /// For each position of the window, its index minus its parent's. It is zero for a root.
    parent_offsets: Buffer<u32>,
    /// The links that were put off, with one bin for each window.
    waiting: Bins,
    unions: u64,
}

impl WindowedSets {
    /// Follows the parents up to a root, or to the first position below the window.
    #[inline]
    fn find(&mut self, mut position: usize) -> usize {
        let parent_offsets = &mut *self.parent_offsets;
        while let Some(offset) = position
            .checked_sub(self.start)
            .filter(|&offset| offset < parent_offsets.len() && parent_offsets[offset] > 0)
        {
            // Each step skips a link, which halves the path for the next search.
            parent_offsets[offset] +=
                offset.checked_sub(parent_offsets[offset] as usize).map_or(0, |next| parent_offsets[next]);
            position -= parent_offsets[offset] as usize;
        }
        position
    }

    fn join(&mut self, links: &[u32]) -> Result<()> {
        for link in links.as_chunks::<2>().0 {
            let [one, other] = link.map(|position| self.find(position as usize));
            let [low, high] = [one.min(other), one.max(other)];
            if low < high && high >= self.start {
                self.parent_offsets[high - self.start] = (high - low) as u32;
                self.unions += 1;
            } else if low < high {
                self.waiting.push(high / self.parent_offsets.len(), &[low as u32, high as u32])?;
            }
        }
        Ok(())
    }
}

pub(super) fn count(mesh: &Mesh, spans: &[Span], context: &Context) -> Result<u64> {
    let positions = mesh.positions().len();
    let windows = positions.div_ceil(context.budget.bytes() / 8).max(1);
    let window = positions.div_ceil(windows).max(1);
    let mut sets = WindowedSets {
        start: (windows - 1) * window,
        parent_offsets: Buffer::zeroed(window, None)?,
        waiting: Bins::new(windows, context),
        unions: 0,
    };
    let used = SelectionBuilder::new(positions)?;
    let links = |span: &Span| {
        let indices = read::<u32>(&mesh.arrays[CORNERS], span.corners.clone());
        for &index in &indices {
            used.select(index as usize);
        }
        let faces = corners_in(mesh, Shape::Face, span);
        Ok(faces.flat_map(|corners| indices[corners].windows(2)).flatten().copied().collect::<Vec<u32>>())
    };
    context.map_in_order_with_progress(spans, links, |links| sets.join(&links))?;
    for number in (0..windows - 1).rev() {
        sets.start = number * window;
        sets.parent_offsets.fill(0);
        sets.waiting.flush(number)?;
        let block_ids = sets.waiting.block_ids(number).to_vec();
        context.map_in_order_with_progress(block_ids, Ok, |block_id| sets.join(&sets.waiting.block(block_id)?))?;
    }
    Ok(used.finish().count() as u64 - sets.unions)
}
