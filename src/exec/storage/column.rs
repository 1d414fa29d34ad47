//! An array that grows in file order while threads fill it: in memory, in a temporary file, or nowhere.

mod spool;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use self::spool::Spool;
use super::arena::{Arena, Claim};
use super::block::Buffer;
use super::file::temporary_error;
use crate::diagnostics::error::{Error, Result};
use crate::exec::Context;
use crate::exec::storage::bytes::{BLOCK_BYTES, Bytes, blocks};

/// Where a column keeps its contents.
#[derive(Clone, Debug)]
pub(crate) enum Destination {
    /// The contents are only counted.
    Nowhere,
    Memory,
    /// Temporary files in this folder.
    Spool(PathBuf),
}

impl Destination {
    /// Where temporary files go, if arrays do.
    pub fn folder(&self) -> Option<PathBuf> {
        if let Self::Spool(folder) = self { Some(folder.clone()) } else { None }
    }
}

pub(crate) struct Column<'a> {
    length: AtomicU64,
    store: ColumnStore<'a>,
}

enum ColumnStore<'a> {
    Nowhere,
    Memory(Arena),
    Spool(&'a Path, OnceLock<Spool>),
}

/// A range of a column that one thread is to fill.
pub(crate) struct Slot<'a>(SlotTarget<'a>);

enum SlotTarget<'a> {
    Nowhere,
    Memory(Claim<'a>),
    Spool(&'a Path, &'a Spool, u64),
}

impl<'a> Column<'a> {
    pub fn new(destination: &'a Destination) -> Self {
        Self::for_input_of(0, destination)
    }

    /// A column for one of the arrays of an input of this many `bytes`.
    pub fn for_input_of(bytes: u64, destination: &'a Destination) -> Self {
        let store = match destination {
            Destination::Nowhere => ColumnStore::Nowhere,
            Destination::Memory => ColumnStore::Memory(Arena::for_input_of(bytes)),
            Destination::Spool(folder) => ColumnStore::Spool(folder, OnceLock::new()),
        };
        Self { length: AtomicU64::new(0), store }
    }

    /// The bytes claimed so far.
    pub fn len(&self) -> u64 {
        self.length.load(Relaxed)
    }

    /// Lengthens the column. The order of the calls is the order of the contents.
    pub fn claim(&self, length: u64) -> Result<Slot<'_>> {
        let start = self.length.fetch_add(length, Relaxed);
        Ok(Slot(match &self.store {
            ColumnStore::Nowhere => SlotTarget::Nowhere,
            ColumnStore::Memory(arena) => SlotTarget::Memory(arena.claim(length)?),
            ColumnStore::Spool(folder, file) => match file.get() {
                Some(file) => SlotTarget::Spool(folder, file, start),
                None => SlotTarget::Spool(folder, Spool::new(folder).map(|made| file.get_or_init(|| made))?, start),
            },
        }))
    }

    /// Changes the contents in place, a block at a time and in parallel. `change` also gets the block's offset.
    pub fn rewrite(&mut self, context: &Context, change: impl Fn(usize, &mut [u8]) -> Result<()> + Sync) -> Result<()> {
        let length = self.len() as usize;
        match &mut self.store {
            ColumnStore::Nowhere => Ok(()),
            ColumnStore::Memory(arena) => context
                .for_each(arena.bytes_mut().chunks_mut(BLOCK_BYTES).enumerate(), |(index, block)| {
                    change(index * BLOCK_BYTES, block)
                }),
            ColumnStore::Spool(folder, file) => context.for_each(blocks(length, BLOCK_BYTES), |block| {
                let (file, failed) =
                    (file.get().expect("a claim made the file"), |error| temporary_error(folder, error));
                let mut words = vec![0u32; block.len() / 4];
                let bytes = bytemuck::cast_slice_mut(&mut words);
                file.read_at(bytes, block.start as u64).map_err(failed)?;
                change(block.start, bytes)?;
                file.write_at(bytes, block.start as u64).map_err(failed)
            }),
        }
    }

    pub fn finish(self) -> Stored {
        match self.store {
            ColumnStore::Nowhere => Stored::default(),
            ColumnStore::Memory(arena) => Stored::Bytes(arena.into_buffer::<u8>().into_bytes()),
            ColumnStore::Spool(_, file) => match file.into_inner() {
                Some(file) if self.length.load(Relaxed) > 0 => {
                    Stored::File(file.into(), self.length.into_inner() as usize)
                }
                _ => Stored::default(),
            },
        }
    }

    /// The contents of a column in memory, to be changed further. Any other column gives an empty buffer.
    pub fn into_buffer<T>(self) -> Buffer<T> {
        if let ColumnStore::Memory(arena) = self.store { arena.into_buffer() } else { Buffer::default() }
    }
}

impl Slot<'_> {
    /// Fills the next bytes of the slot.
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        match &mut self.0 {
            SlotTarget::Nowhere => Ok(()),
            SlotTarget::Memory(claim) => claim.write(bytes),
            SlotTarget::Spool(folder, file, offset) => {
                file.write_at(bytes, *offset).map_err(|error| temporary_error(folder, error))?;
                *offset += bytes.len() as u64;
                Ok(())
            }
        }
    }

    /// Fills the next `length` bytes with copies of `word`.
    pub fn repeat(&mut self, word: u32, length: u64) -> Result<()> {
        if length == 0 || matches!(self.0, SlotTarget::Nowhere) {
            return Ok(());
        }
        let words = vec![word; length.div_ceil(4).min(1 << 14) as usize];
        let bytes: &[u8] = bytemuck::cast_slice(&words);
        blocks(length as usize, bytes.len()).try_for_each(|block| self.write(&bytes[..block.len()]))
    }
}

/// A finished array.
#[derive(Clone)]
pub(crate) enum Stored {
    Bytes(Bytes),
    File(Arc<Spool>, usize),
}

impl Default for Stored {
    fn default() -> Self {
        Self::Bytes(Bytes::default())
    }
}

impl Stored {
    pub fn len(&self) -> usize {
        match self {
            Self::Bytes(bytes) => bytes.len(),
            Self::File(_, length) => *length,
        }
    }

    /// Shows `range` to `visit`, keeping none of a file in memory but `buffer`.
    pub fn visit<R>(&self, range: Range<usize>, buffer: &mut Vec<u8>, visit: impl FnOnce(&[u8]) -> R) -> Result<R> {
        match self {
            Self::Bytes(bytes) => Ok(bytes.visit(range, visit)),
            Self::File(file, _) => {
                buffer.resize(range.len(), 0);
                file.read_at(buffer, range.start as u64).map_err(|error| Error::io("read a temporary file", error))?;
                Ok(visit(buffer))
            }
        }
    }

    pub fn into_bytes(self) -> Result<Bytes> {
        match self {
            Self::Bytes(bytes) => Ok(bytes),
            Self::File(file, length) => file.map(length),
        }
    }
}
