//! Shared, immutable bytes, wherever they live.

use std::ops::{Deref, Range};
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

use bytemuck::Pod;

/// Memory that arrays can borrow.
pub(crate) trait Backing: Send + Sync + UnwindSafe + RefUnwindSafe {
    fn bytes(&self) -> &[u8];

    /// A hint that `range` need not stay resident. The contents do not change.
    fn release(&self, _range: Range<usize>) {}
}

impl<T: Pod + Send + Sync + UnwindSafe + RefUnwindSafe> Backing for Vec<T> {
    fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(self)
    }
}

/// A range of some [`Backing`].
#[derive(Clone, Default)]
pub(crate) struct Bytes {
    owner: Option<Arc<dyn Backing>>,
    range: Range<usize>,
}

impl Bytes {
    pub fn new(owner: impl Backing + 'static) -> Self {
        match owner.bytes().len() {
            0 => Self::default(),
            length => Self { range: 0..length, owner: Some(Arc::new(owner)) },
        }
    }

    pub fn slice(&self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.len());
        Self { owner: self.owner.clone(), range: self.range.start + range.start..self.range.start + range.end }
    }

    /// The bytes as `T`, for which they are aligned by construction.
    pub fn cast<T: Pod>(&self) -> &[T] {
        cast(self)
    }

    /// Calls `visit` on `range`, then lets a mapped file drop it from memory.
    pub fn visit<R>(&self, range: Range<usize>, visit: impl FnOnce(&[u8]) -> R) -> R {
        let result = visit(&self[range.clone()]);
        if let Some(owner) = &self.owner {
            owner.release(self.range.start + range.start..self.range.start + range.end);
        }
        result
    }
}

impl Deref for Bytes {
    type Target = [u8];
    fn deref(&self) -> &[u8] {
        self.owner.as_ref().map_or(&[], |owner| &owner.bytes()[self.range.clone()])
    }
}

/// Like `cast_slice`, but an empty slice need not be aligned.
pub(crate) fn cast<T: Pod>(bytes: &[u8]) -> &[T] {
    if bytes.is_empty() { &[] } else { bytemuck::cast_slice(bytes) }
}

/// A unit of parallel work on an array: a multiple of every row size.
pub(crate) const BLOCK_BYTES: usize = 3 << 20;

/// Cuts `0..length` into pieces of `step`.
pub(crate) fn blocks(length: usize, step: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    (0..length).step_by(step).map(move |start| start..length.min(start + step))
}
