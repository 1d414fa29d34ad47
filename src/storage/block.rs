//! Zeroed, aligned, writable memory whose allocation can fail without aborting.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::path::Path;
use std::sync::atomic::AtomicU64;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use memmap2::MmapMut;

use super::{file, mapping};
use crate::diagnostics::error::{Error, Result};
use crate::storage::bytes::{Backing, Bytes};

pub(crate) const HUGE_PAGE: usize = 2 << 20;
/// What a large block must leave for the threads' scratch, whose failure to allocate would abort.
const HEADROOM: usize = 32 << 20;

/// Small blocks come from the allocator, which reuses memory; large ones are mapped.
pub(crate) enum Block {
    Heap(Vec<u64>),
    Mapped(MmapMut),
}

impl Default for Block {
    fn default() -> Self {
        Self::Heap(Vec::new())
    }
}

impl Block {
    pub(super) fn bytes_mut(&mut self) -> &mut [u8] {
        match self {
            Self::Heap(words) => cast_slice_mut(words),
            Self::Mapped(map) => map,
        }
    }

    /// Grows to at least `length` bytes, keeping the contents.
    pub(super) fn grow(&mut self, length: usize) -> Result<()> {
        if length <= self.bytes().len() {
            return Ok(());
        }
        let whole_pages = length.checked_next_multiple_of(HUGE_PAGE).ok_or_else(Error::out_of_memory)?;
        if length > HUGE_PAGE / 2 {
            let trial = (whole_pages - self.bytes().len()).saturating_add(HEADROOM);
            MmapMut::map_anon(trial).map_err(|_| Error::out_of_memory())?;
        }
        match self {
            Self::Heap(words) if length <= HUGE_PAGE / 2 => {
                words.try_reserve_exact(length.div_ceil(8) - words.len()).map_err(|_| Error::out_of_memory())?;
                words.resize(length.div_ceil(8), 0);
            }
            Self::Heap(words) => {
                let mut map = mapping::anonymous(whole_pages).map_err(|_| Error::out_of_memory())?;
                map[..8 * words.len()].copy_from_slice(cast_slice(words));
                *self = Self::Mapped(map);
            }
            Self::Mapped(map) => mapping::resize(map, whole_pages).map_err(|_| Error::out_of_memory())?,
        }
        Ok(())
    }

    /// Has the write that passes the middle of a huge page bring in the next. Left to faults, several threads would
    /// reach that page together, and each would clear one.
    pub(super) fn prepare_after(&self, written: std::ops::Range<usize>) {
        let [before, after] = [written.start, written.end].map(|offset| (offset + HUGE_PAGE / 2) / HUGE_PAGE);
        match self {
            Self::Mapped(map) if before < after && after > 2 && after * HUGE_PAGE < map.len() => {
                mapping::populate(map, after * HUGE_PAGE)
            }
            _ => {}
        }
    }

    /// The first `length` bytes, with unused address space given back.
    pub(super) fn freeze(mut self, length: usize) -> Bytes {
        if let Self::Mapped(map) = &mut self {
            // Keeping the larger mapping is harmless.
            let _ = mapping::resize(map, length.max(1).next_multiple_of(HUGE_PAGE));
        }
        Bytes::new(self).slice(0..length)
    }
}

impl Backing for Block {
    fn bytes(&self) -> &[u8] {
        match self {
            Self::Heap(words) => cast_slice(words),
            Self::Mapped(map) => map,
        }
    }
}

/// A fixed number of `T`, all zero at first.
pub(crate) struct Buffer<T> {
    block: Block,
    length: usize,
    entries: PhantomData<T>,
}

impl<T> Default for Buffer<T> {
    fn default() -> Self {
        Self { block: Block::default(), length: 0, entries: PhantomData }
    }
}

impl<T: Pod> Deref for Buffer<T> {
    type Target = [T];
    fn deref(&self) -> &[T] {
        cast_slice(&self.block.bytes()[..self.length * size_of::<T>()])
    }
}

impl<T: Pod> DerefMut for Buffer<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        cast_slice_mut(&mut self.block.bytes_mut()[..self.length * size_of::<T>()])
    }
}

impl<T: Pod> Buffer<T> {
    /// With a `folder`, a large buffer is a mapped temporary file there, which the system can page out.
    pub fn zeroed(length: usize, folder: Option<&Path>) -> Result<Self> {
        let bytes = length.checked_mul(size_of::<T>()).ok_or_else(Error::out_of_memory)?;
        let mut block = Block::default();
        match folder {
            Some(folder) if bytes > HUGE_PAGE => {
                let file = file::temporary(folder)?;
                let mapped = file::allocate(&file, bytes as u64).and_then(|()| mapping::private_file(&file));
                block = Block::Mapped(mapped.map_err(|error| file::temporary_error(folder, error))?);
            }
            _ => block.grow(bytes)?,
        }
        Ok(Self { block, length, entries: PhantomData })
    }

    pub fn truncate(&mut self, length: usize) {
        self.length = self.length.min(length);
    }

    pub fn into_bytes(self) -> Bytes {
        Bytes::new(self.block).slice(0..self.length * size_of::<T>())
    }
}

impl Buffer<u64> {
    /// The entries, for many threads to update at once.
    #[allow(unsafe_code)]
    pub fn as_atomic(&mut self) -> &[AtomicU64] {
        let entries: &mut [u64] = self;
        if entries.is_empty() {
            return &[];
        }
        assert!(entries.as_ptr().cast::<AtomicU64>().is_aligned());
        // SAFETY: `AtomicU64` has the size and valid values of `u64`, the alignment is checked, and the exclusive
        // borrow rules out plain access for as long as the result lives.
        unsafe { std::slice::from_raw_parts(entries.as_mut_ptr().cast(), entries.len()) }
    }
}

/// Cuts `items` into consecutive pieces of the given lengths, for threads to fill.
pub(crate) fn split_into<T>(mut items: &mut [T], lengths: impl Iterator<Item = usize>) -> Vec<&mut [T]> {
    lengths.map(|length| items.split_off_mut(..length).expect("the lengths fit the items")).collect()
}
