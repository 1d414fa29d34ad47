//! The running sum of the triangles' areas. A uniform number up to the total picks each triangle in proportion to its area.

use super::triangles::{SampledTriangles, length};
use crate::diagnostics::error::Result;
use crate::exec::Context;

/// The number of triangles whose areas are summed together.
const BLOCK: usize = 1 << 12;
/// The number of blocks in one parallel task.
const BLOCKS_PER_TASK: usize = 4;
/// This many triangles after the last one found are tried before a binary search.
const NEAR: usize = 8;

pub struct CumulativeAreas {
    /// Where each triangle ends within its block. The blocks are fixed, so no sum depends on the threads.
    ends: Vec<f64>,
    /// Where each block starts, and where the last ends.
    starts: Vec<f64>,
}

impl CumulativeAreas {
    pub fn new(triangles: &SampledTriangles, context: &Context) -> Result<Self> {
        let mut ends = vec![0.0; triangles.len()];
        context.for_each(ends.chunks_mut(BLOCK * BLOCKS_PER_TASK).enumerate(), |(task, ends)| {
            for (block, ends) in (task * BLOCKS_PER_TASK..).zip(ends.chunks_mut(BLOCK)) {
                let mut sum = 0.0;
                for (triangle, end) in (block * BLOCK..).zip(ends) {
                    let area = length(SampledTriangles::cross(triangles.corners(triangle)));
                    sum += if area.is_finite() { area } else { 0.0 };
                    *end = sum;
                }
            }
            Ok(())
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

    /// Starts a search for places that come in rising order. The total must be positive.
    pub fn cursor(&self) -> AreaCursor<'_> {
        AreaCursor { areas: self, block: 0, index: 0 }
    }
}

pub struct AreaCursor<'a> {
    areas: &'a CumulativeAreas,
    block: usize,
    /// The index of the last triangle found, within the block.
    index: usize,
}

impl AreaCursor<'_> {
    /// The triangle at `place`, which is never one without area, and how far into it that is, from 0 to 1.
    #[inline]
    pub fn find(&mut self, place: f64) -> (usize, f64) {
        let CumulativeAreas { ends, starts } = self.areas;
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
