//! Sorts and deduplicates the extra vertices that a [`SingleIndex`](super::single_index::SingleIndex) needs, and finds
//! them again quickly.

use crate::diagnostics::error::Result;
use crate::exec::Context;
use crate::exec::storage::block::{Buffer, split_into};

/// A position, and the two halves of a key.
pub(super) type Split = [u32; 3];

/// The number of splits, or of buckets, in one task.
const PIECE: usize = 1 << 17;

/// Splits, bucket-sorted by position. A bucket holds only a few, so sorting takes linear time and a search constant
/// time.
pub(super) struct Splits {
    pub entries: Buffer<Split>,
    /// Where each bucket starts, and where the last ends.
    starts: Buffer<usize>,
    /// A position index shifted right by this many bits is its bucket.
    shift: u32,
}

impl Splits {
    /// `found` may have duplicates. Its position indices must be below `positions`.
    pub fn new(found: Buffer<Split>, positions: usize, context: &Context) -> Result<Self> {
        let shift = (positions / found.len().max(1)).max(1).ilog2().min(u32::BITS - 1);
        let starts = context.zeroed((positions >> shift) + 2)?;
        let mut splits = Self { entries: found, starts, shift };
        splits.count();
        splits.distribute(context)?;
        splits.sort_buckets(context)?;
        splits.drop_repeats();
        splits.count();
        Ok(splits)
    }

    /// Returns a function that gives a split's index in `entries`. The split must be there.
    pub fn finder(&self) -> impl Fn(Split) -> usize {
        let (entries, starts) = (&*self.entries, &*self.starts);
        move |sought| {
            let bucket = sought[0] as usize >> self.shift;
            let first = starts[bucket];
            first + entries[first..starts[bucket + 1]].partition_point(|split| order(split) < order(&sought))
        }
    }

    /// Sets `starts` to where each bucket begins once the entries are sorted.
    fn count(&mut self) {
        let starts = &mut *self.starts;
        starts.fill(0);
        for split in &*self.entries {
            starts[(split[0] as usize >> self.shift) + 1] += 1;
        }
        let mut total = 0;
        for start in starts {
            total += *start;
            *start = total;
        }
    }

    /// Moves each entry to its bucket. Afterwards `starts` holds the end of each bucket.
    fn distribute(&mut self, context: &Context) -> Result<()> {
        let mut distributed = context.zeroed(self.entries.len())?;
        let (slots, starts) = (&mut *distributed, &mut *self.starts);
        for piece in self.entries.chunks(PIECE) {
            context.check_cancelled()?;
            for &split in piece {
                let next = &mut starts[split[0] as usize >> self.shift];
                slots[*next] = split;
                *next += 1;
            }
        }
        self.entries = distributed;
        Ok(())
    }

    fn sort_buckets(&mut self, context: &Context) -> Result<()> {
        let mut sorted = 0;
        let lengths = self.starts.chunks(PIECE).map(|ends| {
            let end = ends[ends.len() - 1];
            end - std::mem::replace(&mut sorted, end)
        });
        let shift = self.shift;
        context.for_each_with_progress(split_into(&mut self.entries, lengths), |piece| {
            for bucket in piece.chunk_by_mut(|one, other| one[0] >> shift == other[0] >> shift) {
                bucket.sort_unstable_by_key(order);
            }
            Ok(())
        })
    }

    fn drop_repeats(&mut self) {
        let entries = &mut *self.entries;
        let mut distinct = 0;
        for next in 0..entries.len() {
            if distinct == 0 || entries[distinct - 1] != entries[next] {
                entries[distinct] = entries[next];
                distinct += 1;
            }
        }
        self.entries.truncate(distinct);
    }
}

#[inline]
fn order(&[position, first, second]: &Split) -> (u32, u64) {
    (position, u64::from(first) << 32 | u64::from(second))
}
