//! Distributes records into bins, each of which is then small enough to work on in memory. A record is a fixed number
//! of 32-bit words.

use super::{BlockId, SpillStore};
use crate::diagnostics::error::Result;
use crate::exec::Context;

/// Smaller blocks would cost more in system calls than in copying.
const LEAST_BLOCK_BYTES: usize = 7 << 10;
const MOST_BLOCK_BYTES: usize = 256 << 10;
/// The size to aim for, at which a bin and a hash table of it fit in the CPU cache.
const BIN_BYTES: usize = 2 << 20;

/// Words grouped by bin, which one task prepares for [`Bins::add`].
#[derive(Default)]
pub(in crate::ops) struct BinnedWords {
    pub words: Vec<u32>,
    /// Each bin that has words, and where they end.
    ends: Vec<(usize, usize)>,
}

impl BinnedWords {
    /// Sorts records of `width` words by their bin, and otherwise keeps their order.
    pub fn new(records: &[u32], width: usize, bins: usize, bin_of: impl Fn(&[u32]) -> usize) -> Self {
        let chosen: Vec<u32> = records.chunks_exact(width).map(|record| bin_of(record) as u32).collect();
        let mut places = vec![0; bins];
        for &bin in &chosen {
            places[bin as usize] += width;
        }
        let mut ends = Vec::new();
        let mut end = 0;
        for (bin, place) in places.iter_mut().enumerate().filter(|(_, length)| **length > 0) {
            end += std::mem::replace(place, end);
            ends.push((bin, end));
        }
        let mut words = vec![0; records.len()];
        for (record, &bin) in records.chunks_exact(width).zip(&chosen) {
            let place = &mut places[bin as usize];
            match record {
                &[word] => words[*place] = word,
                _ => words[*place..*place + width].copy_from_slice(record),
            }
            *place += width;
        }
        Self { words, ends }
    }

    /// Assigns the words appended since the last call to `bin`.
    pub fn end_bin(&mut self, bin: usize) {
        self.ends.push((bin, self.words.len()));
    }

    pub fn bins(&self) -> impl Iterator<Item = (usize, &[u32])> {
        let mut start = 0;
        self.ends.iter().map(move |&(bin, end)| (bin, &self.words[std::mem::replace(&mut start, end)..end]))
    }
}

/// Each bin is a list of blocks in a [`SpillStore`]. It keeps its words in order, and the words of one push stay in one
/// block.
pub(in crate::ops) struct Bins {
    store: SpillStore,
    block_words: usize,
    /// For each bin, the words that are not in a block yet.
    waiting: Vec<Vec<u32>>,
    block_ids: Vec<Vec<BlockId>>,
}

impl Bins {
    /// The most bins whose write buffers fit in a quarter of the budget.
    pub fn most(context: &Context) -> usize {
        (context.budget.bytes() / 4 / LEAST_BLOCK_BYTES).clamp(1, 1 << 16)
    }

    /// How many bins to use for records that total `bytes`.
    pub fn count_for(bytes: usize, context: &Context) -> usize {
        bytes.div_ceil(BIN_BYTES).clamp(1, Self::most(context))
    }

    pub fn new(count: usize, context: &Context) -> Self {
        let block_bytes = (context.budget.bytes() / 4 / count.max(1)).clamp(LEAST_BLOCK_BYTES, MOST_BLOCK_BYTES);
        Self {
            store: SpillStore::new(context),
            block_words: block_bytes / 4,
            waiting: vec![Vec::new(); count],
            block_ids: vec![Vec::new(); count],
        }
    }

    pub fn count(&self) -> usize {
        self.block_ids.len()
    }

    pub fn push(&mut self, bin: usize, words: &[u32]) -> Result<()> {
        if self.waiting[bin].len() + words.len() > self.block_words {
            self.flush(bin)?;
        }
        if words.len() > self.block_words / 2 && self.waiting[bin].is_empty() {
            self.block_ids[bin].push(self.store.put(words)?);
        } else {
            let waiting = &mut self.waiting[bin];
            waiting.reserve_exact(self.block_words - waiting.len());
            waiting.extend_from_slice(words);
        }
        Ok(())
    }

    pub fn add(&mut self, sorted: &BinnedWords) -> Result<()> {
        sorted.bins().try_for_each(|(bin, words)| self.push(bin, words))
    }

    /// Stores a bin's buffered words as a block, so that they can be read.
    pub fn flush(&mut self, bin: usize) -> Result<()> {
        if !self.waiting[bin].is_empty() {
            self.block_ids[bin].push(self.store.put(&self.waiting[bin])?);
            self.waiting[bin].clear();
        }
        Ok(())
    }

    /// Flushes every bin, and frees the write buffers.
    pub fn close(&mut self) -> Result<()> {
        (0..self.count()).try_for_each(|bin| self.flush(bin))?;
        self.waiting.fill(Vec::new());
        Ok(())
    }

    pub fn block_ids(&self, bin: usize) -> &[BlockId] {
        &self.block_ids[bin]
    }

    pub fn block(&self, block_id: BlockId) -> Result<Vec<u32>> {
        self.store.get(block_id)
    }

    pub fn blocks(&self, bin: usize) -> impl ExactSizeIterator<Item = Result<Vec<u32>>> {
        self.block_ids[bin].iter().map(|&block_id| self.block(block_id))
    }

    pub fn bytes(&self, bin: usize) -> usize {
        self.block_ids[bin].iter().map(|block_id| block_id.bytes()).sum()
    }
}
