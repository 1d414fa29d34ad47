//! A subset of the rows of an array, as a bit set that can also give each selected row's new index.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::{PIECE, read};
use crate::diagnostics::error::{Result, reserve};
use crate::exec::Context;
use crate::exec::storage::bytes::{Bytes, blocks};

/// A running count of set bits is stored once for this many words.
const GROUP: usize = 4;

/// Builds a [`Selection`]. Many threads can select rows at once.
pub(in crate::ops) struct SelectionBuilder {
    words: Vec<AtomicU64>,
    rows: usize,
}

impl SelectionBuilder {
    pub fn new(rows: usize) -> Result<Self> {
        let mut words = Vec::new();
        reserve(&mut words, rows / 64 + 1)?;
        words.resize_with(rows / 64 + 1, AtomicU64::default);
        Ok(Self { words, rows })
    }

    #[inline]
    pub fn select(&self, row: usize) {
        if !self.has(row) {
            self.words[row / 64].fetch_or(1 << (row % 64), Relaxed);
        }
    }

    #[inline]
    fn has(&self, row: usize) -> bool {
        self.words[row / 64].load(Relaxed) >> (row % 64) & 1 == 1
    }

    pub fn finish(self) -> Selection {
        let mut count = 0;
        let running = |group: &[AtomicU64]| {
            let before = count;
            count += ones(group);
            before
        };
        let before = self.words.chunks(GROUP).map(running).collect();
        Selection { selected: self, before, count }
    }
}

#[inline]
fn ones(words: &[AtomicU64]) -> usize {
    words.iter().map(|word| word.load(Relaxed).count_ones() as usize).sum()
}

pub(in crate::ops) struct Selection {
    selected: SelectionBuilder,
    /// The number of selected rows before each group of words.
    before: Vec<usize>,
    count: usize,
}

impl Selection {
    pub fn count(&self) -> usize {
        self.count
    }

    pub fn is_all(&self) -> bool {
        self.count == self.selected.rows
    }

    #[inline]
    pub fn has(&self, row: usize) -> bool {
        self.selected.has(row)
    }

    /// The number of selected rows before `row`, which is its index after filtering. `row` may be one past the last.
    #[inline]
    pub fn rank(&self, row: usize) -> usize {
        let words = &self.selected.words;
        let word = row / 64;
        let below = words[word].load(Relaxed) & ((1 << (row % 64)) - 1);
        self.before[word / GROUP] + ones(&words[word / GROUP * GROUP..word]) + below.count_ones() as usize
    }

    /// Copies the selected rows of an array. An empty array stays empty.
    pub fn filter(&self, array: &Bytes, context: &Context) -> Result<Bytes> {
        if array.is_empty() || self.is_all() {
            return Ok(array.clone());
        }
        let size = array.len() / self.selected.rows;
        let pieces = blocks(self.selected.rows, PIECE).filter(|piece| self.rank(piece.start) < self.rank(piece.end));
        context.array(self.count * size, pieces, |piece| {
            let bytes = read::<u8>(array, piece.start * size..piece.end * size);
            let mut kept = Vec::with_capacity(bytes.len());
            for (values, row) in bytes.chunks_exact(size).zip(piece) {
                if self.has(row) {
                    kept.extend_from_slice(values);
                }
            }
            Ok(kept)
        })
    }
}
