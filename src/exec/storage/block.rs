//! Zeroed, aligned, writable memory whose allocation can fail without aborting.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::path::Path;
use std::sync::atomic::AtomicU64;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use memmap2::MmapMut;

use super::mapping::{Anonymous, Temporary};
use crate::diagnostics::error::{Error, Result};
use crate::exec::storage::bytes::{Backing, Bytes};

pub(crate) const HUGE_PAGE: usize = 2 << 20;
/// WebAssembly has neither mappings nor files.
pub(crate) const CAN_MAP: bool = !cfg!(target_family = "wasm");
/// The address space that a large block must leave free. The threads' small buffers would abort if they found none.
const HEADROOM: usize = 32 << 20;

/// Memory that can grow. Small blocks come from the allocator, which reuses memory; large ones are mapped.
pub(super) enum Block {
    Heap(Vec<u64>),
    Mapped(Anonymous),
}

impl Default for Block {
    fn default() -> Self {
        Self::Heap(Vec::new())
    }
}

impl Block {
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        match self {
            Self::Heap(words) => cast_slice_mut(words),
            Self::Mapped(map) => map.bytes_mut(),
        }
    }

    /// Grows to at least `length` bytes, keeping the contents.
    pub fn grow(&mut self, length: usize) -> Result<()> {
        if length <= self.bytes().len() {
            return Ok(());
        }
        let whole_pages = length.checked_next_multiple_of(HUGE_PAGE).ok_or_else(Error::out_of_memory)?;
        let is_large = length > HUGE_PAGE / 2 && CAN_MAP;
        if is_large {
            let trial = (whole_pages - self.bytes().len()).saturating_add(HEADROOM);
            MmapMut::map_anon(trial).map_err(|_| Error::out_of_memory())?;
        }
        match self {
            Self::Heap(words) if !is_large => {
                words.try_reserve_exact(length.div_ceil(8) - words.len()).map_err(|_| Error::out_of_memory())?;
                words.resize(length.div_ceil(8), 0);
            }
            Self::Heap(words) => {
                let mut map = Anonymous::new(whole_pages).map_err(|_| Error::out_of_memory())?;
                map.bytes_mut()[..8 * words.len()].copy_from_slice(cast_slice(words));
                *self = Self::Mapped(map);
            }
            Self::Mapped(map) => map.resize(whole_pages).map_err(|_| Error::out_of_memory())?,
        }
        Ok(())
    }

    /// Faults in the next huge page when a write passes the middle of one. Otherwise several threads would fault on
    /// that page together, and the system would zero a page for each. It makes no reference to the contents.
    pub fn prepare_after(&self, written: std::ops::Range<usize>) {
        let [before, after] = [written.start, written.end].map(|offset| (offset + HUGE_PAGE / 2) / HUGE_PAGE);
        match self {
            Self::Mapped(map) if before < after && after > 1 => map.populate(after * HUGE_PAGE),
            _ => {}
        }
    }

    /// The first `length` bytes, with unused address space given back.
    pub fn into_buffer<T>(mut self, length: usize) -> Buffer<T> {
        match &mut self {
            // Keeping the larger mapping is harmless. Splitting a huge page takes time, so it needs a real saving.
            Self::Mapped(map) if length < HUGE_PAGE / 2 => drop(map.resize(length.max(1))),
            Self::Mapped(map) => drop(map.resize(length.next_multiple_of(HUGE_PAGE))),
            Self::Heap(words) if !CAN_MAP => {
                words.truncate(length.div_ceil(8));
                words.shrink_to_fit();
            }
            Self::Heap(_) => {}
        }
        Buffer { memory: Memory::Block(self), length: length / size_of::<T>(), entries: PhantomData }
    }

    fn bytes(&self) -> &[u8] {
        match self {
            Self::Heap(words) => cast_slice(words),
            Self::Mapped(map) => map.bytes(),
        }
    }
}

/// The memory of a buffer. A file's mapping cannot be resized, so it is not a [`Block`].
enum Memory {
    Block(Block),
    File(Temporary),
}

impl Memory {
    fn bytes_mut(&mut self) -> &mut [u8] {
        match self {
            Self::Block(block) => block.bytes_mut(),
            Self::File(map) => map.bytes_mut(),
        }
    }
}

impl Backing for Memory {
    fn bytes(&self) -> &[u8] {
        match self {
            Self::Block(block) => block.bytes(),
            Self::File(map) => map.bytes(),
        }
    }

    fn release(&self, range: std::ops::Range<usize>) {
        if let Self::File(map) = self {
            map.release(range);
        }
    }
}

/// A fixed number of `T`.
pub(crate) struct Buffer<T> {
    memory: Memory,
    length: usize,
    entries: PhantomData<T>,
}

impl<T> Default for Buffer<T> {
    fn default() -> Self {
        Self { memory: Memory::Block(Block::default()), length: 0, entries: PhantomData }
    }
}

impl<T: Pod> Deref for Buffer<T> {
    type Target = [T];
    fn deref(&self) -> &[T] {
        cast_slice(&self.memory.bytes()[..self.length * size_of::<T>()])
    }
}

impl<T: Pod> DerefMut for Buffer<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        cast_slice_mut(&mut self.memory.bytes_mut()[..self.length * size_of::<T>()])
    }
}

impl<T: Pod> Buffer<T> {
    /// With a `folder`, a large buffer is a mapped temporary file there, which the system can page out.
    pub fn zeroed(length: usize, folder: Option<&Path>) -> Result<Self> {
        let bytes = length.checked_mul(size_of::<T>()).ok_or_else(Error::out_of_memory)?;
        let memory = match folder {
            Some(folder) if bytes > HUGE_PAGE => Memory::File(Temporary::new(folder, bytes)?),
            _ => {
                let mut block = Block::default();
                block.grow(bytes)?;
                Memory::Block(block)
            }
        };
        Ok(Self { memory, length, entries: PhantomData })
    }

    /// Lets the system drop the pages of a mapped file, which come back when they are needed.
    pub fn release_pages(&self) {
        self.memory.release(0..self.memory.bytes().len());
    }

    pub fn truncate(&mut self, length: usize) {
        self.length = self.length.min(length);
    }

    pub fn into_bytes(self) -> Bytes {
        Bytes::new(self.memory).slice(0..self.length * size_of::<T>())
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
