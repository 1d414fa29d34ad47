//! Stores blocks of numbers for later: in memory up to a share of the budget, and then in a temporary file.

use std::fs::File;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{OnceLock, PoisonError, RwLock};

use bytemuck::Pod;

use crate::diagnostics::error::{Error, Result, reserve};
use crate::diagnostics::printable::printable_path;
use crate::exec::Context;
use crate::exec::storage::file::{read_at, temporary, temporary_error, write_at};

/// An append-only store of blocks. Any number of threads can put and get at once.
pub(in crate::ops) struct SpillStore {
    held: RwLock<Vec<Box<[u8]>>>,
    most_held_bytes: u64,
    folder: Option<PathBuf>,
    file: OnceLock<File>,
    /// The total size of all blocks, in memory and in the file.
    bytes: AtomicU64,
}

/// Identifies a block in a [`SpillStore`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::ops) struct BlockId {
    /// For a block in memory, its index in `held`. For one in the file, its offset plus `most_held_bytes`.
    place: u64,
    bytes: usize,
}

impl BlockId {
    pub fn bytes(self) -> usize {
        self.bytes
    }
}

impl SpillStore {
    pub fn new(context: &Context) -> Self {
        Self {
            held: RwLock::default(),
            most_held_bytes: context.budget.held_blocks(),
            folder: context.scratch_folder(),
            file: OnceLock::new(),
            bytes: AtomicU64::new(0),
        }
    }

    /// The folder, if a block at this place is in the file.
    fn folder_at(&self, place: u64) -> Option<&PathBuf> {
        self.folder.as_ref().filter(|_| place >= self.most_held_bytes)
    }

    pub fn put<T: Pod>(&self, block: &[T]) -> Result<BlockId> {
        let block: &[u8] = bytemuck::cast_slice(block);
        // An empty block counts as one byte, so that the index of a block in memory stays below `most_held_bytes`.
        let place = self.bytes.fetch_add(block.len().max(1) as u64, Relaxed);
        if let Some(folder) = self.folder_at(place) {
            let file = match self.file.get() {
                Some(file) => file,
                None => temporary(folder).map(|made| self.file.get_or_init(|| made))?,
            };
            write_at(file, block, place - self.most_held_bytes).map_err(|error| temporary_error(folder, error))?;
            return Ok(BlockId { place, bytes: block.len() });
        }
        let mut copy = Vec::new();
        reserve(&mut copy, block.len())?;
        copy.extend_from_slice(block);
        let mut held = self.held.write().unwrap_or_else(PoisonError::into_inner);
        held.push(copy.into());
        Ok(BlockId { place: held.len() as u64 - 1, bytes: block.len() })
    }

    pub fn get<T: Pod>(&self, block_id: BlockId) -> Result<Vec<T>> {
        let mut block =
            bytemuck::try_zeroed_vec(block_id.bytes / size_of::<T>()).map_err(|()| Error::out_of_memory())?;
        let bytes = bytemuck::cast_slice_mut(&mut block);
        match self.folder_at(block_id.place).zip(self.file.get()) {
            Some((folder, file)) => read_at(file, bytes, block_id.place - self.most_held_bytes)
                .map_err(|error| Error::io(&format!("read a temporary file in {}", printable_path(folder)), error))?,
            None => bytes
                .copy_from_slice(&self.held.read().unwrap_or_else(PoisonError::into_inner)[block_id.place as usize]),
        }
        Ok(block)
    }
}
