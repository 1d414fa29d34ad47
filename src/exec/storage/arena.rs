//! The growable output buffer, which many threads fill at once.
#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{PoisonError, RwLock};

use self::shared_block::SharedBlock;
use super::block::{Buffer, CAN_MAP, HUGE_PAGE};
use crate::diagnostics::error::{Error, Result};
use crate::exec::timing::exclusive;

/// Writers hold the read lock while they copy. Growing may move the block, so it takes the write lock.
#[derive(Default)]
pub(super) struct Arena {
    /// Only ever rises, and never wraps, so no two claims overlap.
    claimed: AtomicUsize,
    space: RwLock<SharedBlock>,
    /// The size to grow to at once, when the first claims show that the array is not a tiny one.
    likely_bytes: usize,
}

/// The sole right to write a range of an arena.
pub(super) struct Claim<'a> {
    arena: &'a Arena,
    range: Range<usize>,
}

/// This is a module of its own, so that nothing else can reach the block while a pointer into it is in use.
mod shared_block {
    use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

    use crate::exec::storage::block::Block;

    /// A block that is written through a pointer. No method that takes `&self` makes a reference to its contents.
    #[derive(Default)]
    pub struct SharedBlock {
        block: Block,
        /// The start and size of `block`, or a size of 0 once a reference may have invalidated the pointer.
        start: AtomicPtr<u8>,
        capacity: usize,
    }

    impl SharedBlock {
        pub fn capacity(&self) -> usize {
            self.capacity
        }

        /// The block itself. Nothing can be written through the pointer until [`Self::share`] is called again.
        pub fn block_mut(&mut self) -> &mut Block {
            self.capacity = 0;
            &mut self.block
        }

        pub fn share(&mut self) {
            let bytes = self.block.bytes_mut();
            self.capacity = bytes.len();
            self.start = AtomicPtr::new(bytes.as_mut_ptr());
        }

        /// # Safety
        ///
        /// No other thread may write any of the same bytes meanwhile.
        pub unsafe fn write(&self, offset: usize, bytes: &[u8]) {
            assert!(offset <= self.capacity && bytes.len() <= self.capacity - offset, "a write leaves its block");
            if !bytes.is_empty() {
                // SAFETY: the range lies within the block, which `&self` keeps in place and free of references, so
                // `bytes` lies elsewhere. The caller rules out a race.
                unsafe {
                    std::ptr::copy_nonoverlapping(bytes.as_ptr(), self.start.load(Relaxed).add(offset), bytes.len())
                };
                self.block.prepare_after(offset..offset + bytes.len());
            }
        }
    }
}

impl Arena {
    /// An arena for one of the arrays of an input of this many `bytes`.
    pub fn for_input_of(bytes: u64) -> Self {
        // Growing through the heap's small pages costs a fault for each, and keeps every thread waiting.
        let likely_bytes = match bytes >> 20 {
            _ if !CAN_MAP => 0,
            0..2 => 0,
            2..32 => HUGE_PAGE,
            32.. => 4 * HUGE_PAGE,
        };
        Self { likely_bytes, ..Self::default() }
    }

    pub fn claim(&self, length: u64) -> Result<Claim<'_>> {
        let length = usize::try_from(length).map_err(|_| Error::out_of_memory())?;
        let start = self.claimed.fetch_update(Relaxed, Relaxed, |claimed| claimed.checked_add(length));
        start.map(|start| Claim { arena: self, range: start..start + length }).map_err(|_| Error::out_of_memory())
    }

    fn grow(&self, needed: usize) -> Result<()> {
        let mut space = self.space.write().unwrap_or_else(PoisonError::into_inner);
        if space.capacity() >= needed {
            return Ok(());
        }
        // Untouched address space is free, except under `ulimit -v` or strict overcommit.
        let generous = needed.max(space.capacity().saturating_add(space.capacity() / if CAN_MAP { 1 } else { 2 }));
        let generous = if needed >= 16 << 10 { generous.max(self.likely_bytes) } else { generous };
        let block = space.block_mut();
        let grown = block.grow(generous).or_else(|_| block.grow(needed));
        space.share();
        grown
    }

    /// Everything claimed, once every claim has been written.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        let block = self.space.get_mut().unwrap_or_else(PoisonError::into_inner).block_mut();
        &mut block.bytes_mut()[..*self.claimed.get_mut()]
    }

    /// Like [`Self::bytes_mut`], but gives up the arena.
    pub fn into_buffer<T>(mut self) -> Buffer<T> {
        let length = self.bytes_mut().len();
        let block = self.space.get_mut().unwrap_or_else(PoisonError::into_inner).block_mut();
        std::mem::take(block).into_buffer(length)
    }
}

impl Claim<'_> {
    /// Fills the next bytes of the claim.
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        assert!(bytes.len() <= self.range.len(), "a write exceeds its claim");
        loop {
            let space = self.arena.space.read().unwrap_or_else(PoisonError::into_inner);
            if self.range.end <= space.capacity() {
                // SAFETY: the bytes lie within this claim, which overlaps no other and is borrowed exclusively.
                unsafe { space.write(self.range.start, bytes) };
                self.range.start += bytes.len();
                return Ok(());
            }
            drop(space);
            exclusive(|| self.arena.grow(self.range.end))?;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threads_fill_their_claims_while_the_block_moves() {
        const CLAIM: usize = 300_000;
        let mut arena = Arena::default();
        for round in 0..2 {
            let claims: Vec<_> = (0..12).map(|_| arena.claim(CLAIM as u64).unwrap()).collect();
            std::thread::scope(|scope| {
                for (number, mut claim) in claims.into_iter().enumerate() {
                    let half = vec![(12 * round + number) as u8; CLAIM / 2];
                    scope.spawn(move || [(); 2].map(|()| claim.write(&half).unwrap()));
                }
            });
            let mut written = arena.bytes_mut().chunks(CLAIM).enumerate();
            assert!(written.all(|(number, claim)| claim.iter().all(|&byte| usize::from(byte) == number)));
        }
        assert_eq!(arena.into_buffer::<u32>().len(), 24 * CLAIM / 4);
    }

    #[test]
    fn claims_cannot_wrap_around() {
        let arena = Arena::default();
        arena.claim(8).unwrap();
        assert!(arena.claim(u64::MAX - 4).is_err());
    }

    #[test]
    #[should_panic = "exceeds its claim"]
    fn a_write_stays_within_its_claim() {
        let _ = Arena::default().claim(3).unwrap().write(&[0; 4]);
    }
}
