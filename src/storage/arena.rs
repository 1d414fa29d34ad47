//! The growable output buffer, which many threads fill at once.
#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering::Relaxed};
use std::sync::{PoisonError, RwLock};

use super::block::Block;
use crate::diagnostics::error::{Error, Result};
use crate::storage::bytes::Bytes;

/// Writers share the lock while they copy; growth, which may move the block, takes it alone.
#[derive(Default)]
pub(super) struct Arena {
    claimed: AtomicU64,
    space: RwLock<Space>,
}

#[derive(Default)]
struct Space {
    block: Block,
    /// The start and size of `block`, taken from it under the write lock.
    start: AtomicPtr<u8>,
    capacity: usize,
}

/// The sole right to write a stretch of an arena.
pub(super) struct Claim<'a> {
    arena: &'a Arena,
    range: Range<u64>,
}

impl Arena {
    pub fn claim(&self, length: u64) -> Claim<'_> {
        let start = self.claimed.fetch_add(length, Relaxed);
        Claim { arena: self, range: start..start + length }
    }

    fn grow(&self, needed: usize) -> Result<()> {
        let mut space = self.space.write().unwrap_or_else(PoisonError::into_inner);
        if space.capacity < needed {
            // Untouched address space is free, except under `ulimit -v` or strict overcommit.
            let generous = needed.max(space.capacity.saturating_mul(2));
            space.block.grow(generous).or_else(|_| space.block.grow(needed))?;
            let bytes = space.block.bytes_mut();
            (space.capacity, space.start) = (bytes.len(), AtomicPtr::new(bytes.as_mut_ptr()));
        }
        Ok(())
    }

    /// Everything claimed, once every claim has been written.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        let space = self.space.get_mut().unwrap_or_else(PoisonError::into_inner);
        // The slice below invalidates the stored pointer, so the next write must go through `grow`.
        space.capacity = 0;
        &mut space.block.bytes_mut()[..*self.claimed.get_mut() as usize]
    }

    pub fn freeze(self) -> Bytes {
        let space = self.space.into_inner().unwrap_or_else(PoisonError::into_inner);
        space.block.freeze(self.claimed.into_inner() as usize)
    }
}

impl Claim<'_> {
    /// Fills the next bytes of the claim.
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        assert!(bytes.len() as u64 <= self.range.end - self.range.start, "a write exceeds its claim");
        let end = usize::try_from(self.range.end).map_err(|_| Error::out_of_memory())?;
        loop {
            let space = self.arena.space.read().unwrap_or_else(PoisonError::into_inner);
            if end <= space.capacity {
                // SAFETY: the stretch lies within the block, which the read lock keeps in place. Claims never overlap,
                // and no reference into the block exists while one borrows the arena.
                unsafe {
                    let target = space.start.load(Relaxed).add(self.range.start as usize);
                    std::ptr::copy_nonoverlapping(bytes.as_ptr(), target, bytes.len());
                }
                let start = self.range.start as usize;
                space.block.prepare_after(start..start + bytes.len());
                self.range.start += bytes.len() as u64;
                return Ok(());
            }
            drop(space);
            self.arena.grow(end)?;
        }
    }
}
