//! Deals records into bins, each of which is then small enough to work on in memory.

use super::{BlockId, SpillStore};
use crate::diagnostics::error::Result;
use crate::exec::Context;

/// Smaller blocks would cost more in system calls than in copying.
const LEAST_BLOCK_BYTES: usize = 7 << 10;
const MOST_BLOCK_BYTES: usize = 256 << 10;
/// A bin of this size, and a table of it, stay in cache.
const BIN_BYTES: usize = 2 << 20;

/// Words for several bins, those of each together.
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
        chosen.iter().for_each(|&bin| places[bin as usize] += width);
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

    /// Gives the words that have no bin yet to this one.
    pub fn end_bin(&mut self, bin: usize) {
        self.ends.push((bin, self.words.len()));
    }

    pub fn bins(&self) -> impl Iterator<Item = (usize, &[u32])> {
        let mut start = 0;
        self.ends.iter().map(move |&(bin, end)| (bin, &self.words[std::mem::replace(&mut start, end)..end]))
    }
}

/// A bin keeps its words in order, in blocks that never divide what one call pushed.
pub(in crate::ops) struct Bins {
    store: SpillStore,
    block_words: usize,
    waiting: Vec<Vec<u32>>,
    block_ids: Vec<Vec<BlockId>>,
}

impl Bins {
    /// The most bins whose waiting blocks fit in a quarter of the budget.
    pub fn most(context: &Context) -> usize {
        (context.budget.bytes() / 4 / LEAST_BLOCK_BYTES).clamp(1, 1 << 16)
    }

    /// How many bins suit records of this size in all.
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

    /// Makes a block of what waits in a bin, so that it can be read.
    pub fn flush(&mut self, bin: usize) -> Result<()> {
        if !self.waiting[bin].is_empty() {
            self.block_ids[bin].push(self.store.put(&self.waiting[bin])?);
            self.waiting[bin].clear();
        }
        Ok(())
    }

    /// Flushes every bin, and frees the memory that they waited in.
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
