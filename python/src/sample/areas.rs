//! The triangles' areas laid end to end, so that a number picks a triangle with the chance of its area.

use objrush::internals::map_in_parallel;
use objrush::{Options, Result};

use super::surface::{Surface, length};

const BLOCK: usize = 1 << 12;
/// Blocks a unit of parallel work.
const BLOCKS_A_PIECE: usize = 4;
/// So many triangles after the last one found are tried before a search.
const NEAR: usize = 8;

pub struct Areas {
    /// Where each triangle ends within its block. The blocks are fixed, so no sum depends on the threads.
    ends: Vec<f64>,
    /// Where each block starts, and where the last ends.
    starts: Vec<f64>,
}

impl Areas {
    pub fn new(options: &Options, surface: &Surface) -> Result<Self> {
        let mut ends = vec![0.0; surface.len()];
        map_in_parallel(options, ends.chunks_mut(BLOCK * BLOCKS_A_PIECE).enumerate(), |(piece, ends)| {
            for (block, ends) in (piece * BLOCKS_A_PIECE..).zip(ends.chunks_mut(BLOCK)) {
                let mut sum = 0.0;
                for (triangle, end) in (block * BLOCK..).zip(ends) {
                    let area = length(Surface::cross(surface.corners(triangle)));
                    sum += if area.is_finite() { area } else { 0.0 };
                    *end = sum;
                }
            }
        })?;
        let mut starts = vec![0.0];
        for block in ends.chunks(BLOCK) {
            starts.push(starts[starts.len() - 1] + block[block.len() - 1]);
        }
        Ok(Self { ends, starts })
    }

    pub fn total(&self) -> f64 {
        self.starts[self.starts.len() - 1]
    }

    /// Finds places in rising order. The total must be positive.
    pub fn walk(&self) -> Walk<'_> {
        Walk { areas: self, block: 0, index: 0 }
    }
}

pub struct Walk<'a> {
    areas: &'a Areas,
    block: usize,
    /// Of the last triangle found, within the block.
    index: usize,
}

impl Walk<'_> {
    /// The triangle at `place`, which is never one without area, and how far into it that is, from 0 to 1.
    #[inline]
    pub fn find(&mut self, place: f64) -> (usize, f64) {
        let Areas { ends, starts } = self.areas;
        let place = place.min(self.areas.total().next_down());
        while starts[self.block + 1] <= place {
            self.block += 1;
            self.index = 0;
        }
        let first = self.block * BLOCK;
        let ends = &ends[first..ends.len().min(first + BLOCK)];
        let place = (place - starts[self.block]).min(ends[ends.len() - 1].next_down());
        let ahead = &ends[self.index..];
        self.index += match ahead.first_chunk::<NEAR>() {
            Some(near) if near[NEAR - 1] > place => near.iter().filter(|&&end| end <= place).count(),
            _ => ahead.partition_point(|&end| end <= place),
        };
        let index = self.index;
        let start = index.checked_sub(1).map_or(0.0, |before| ends[before]);
        (first + index, (place - start) / (ends[index] - start))
    }
}
