//! Counts the sets of faces that shared positions join, by union-find over one window of the positions at a time.
//!
//! A set is named by its least position. Windows are taken from the last to the first, so a link between two names
//! that both lie below the window can wait for the window of the greater.

use super::CORNERS;
use crate::diagnostics::error::Result;
use crate::exec::Context;
use crate::exec::storage::block::Buffer;
use crate::mesh::schema::Shape;
use crate::mesh::{Mesh, Span};
use crate::ops::spill::{Bins, Marks, corners_in, read};

struct Sets {
    /// The first position of the window.
    start: usize,
    /// For each position of the window, how far below it another of its set is; zero for the set's name.
    gaps: Buffer<u32>,
    waiting: Bins,
    unions: u64,
}

impl Sets {
    /// The least position of the set that the window knows of.
    #[inline]
    fn name(&mut self, mut position: usize) -> usize {
        let gaps = &mut *self.gaps;
        while let Some(offset) =
            position.checked_sub(self.start).filter(|&offset| offset < gaps.len() && gaps[offset] > 0)
        {
            // Each step skips a link, which halves the path for the next search.
            gaps[offset] += offset.checked_sub(gaps[offset] as usize).map_or(0, |next| gaps[next]);
            position -= gaps[offset] as usize;
        }
        position
    }

    fn join(&mut self, links: &[u32]) -> Result<()> {
        for link in links.as_chunks::<2>().0 {
            let [one, other] = link.map(|position| self.name(position as usize));
            let [low, high] = [one.min(other), one.max(other)];
            if low < high && high >= self.start {
                self.gaps[high - self.start] = (high - low) as u32;
                self.unions += 1;
            } else if low < high {
                self.waiting.push(high / self.gaps.len(), &[low as u32, high as u32])?;
            }
        }
        Ok(())
    }
}

pub(super) fn count(mesh: &Mesh, spans: &[Span], context: &Context) -> Result<u64> {
    let positions = mesh.positions().len();
    let windows = positions.div_ceil(context.budget.bytes() / 8).max(1);
    let window = positions.div_ceil(windows).max(1);
    let mut sets = Sets {
        start: (windows - 1) * window,
        gaps: Buffer::zeroed(window, None)?,
        waiting: Bins::new(windows, context),
        unions: 0,
    };
    let used = Marks::new(positions)?;
    let links = |span: &Span| {
        let indices = read::<u32>(&mesh.arrays[CORNERS], span.corners.clone());
        indices.iter().for_each(|&index| used.mark(index as usize));
        let faces = corners_in(mesh, Shape::Face, span);
        Ok(faces.flat_map(|corners| indices[corners].windows(2)).flatten().copied().collect::<Vec<u32>>())
    };
    context.map_in_order_with_progress(spans, links, |links| sets.join(&links))?;
    for number in (0..windows - 1).rev() {
        sets.start = number * window;
        sets.gaps.fill(0);
        sets.waiting.flush(number)?;
        let tickets = sets.waiting.tickets(number).to_vec();
        context.map_in_order_with_progress(tickets, Ok, |ticket| sets.join(&sets.waiting.block(ticket)?))?;
    }
    Ok(used.finish().count() as u64 - sets.unions)
}
