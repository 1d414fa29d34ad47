//! Scratch arrays that are filled, cleared and filled again.

use std::ops::{Deref, DerefMut};

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use crate::diagnostics::error::{Result, reserve};

/// Like a `Vec`, but what it once held stays initialised, so lengthening it again costs nothing.
#[derive(Default)]
pub(crate) struct Growing<T> {
    initialised: Vec<T>,
    len: usize,
}

impl<T: Pod> Growing<T> {
    /// Adds `count` entries of any value, for the caller to fill.
    #[inline(always)]
    pub fn lengthen(&mut self, count: usize) -> &mut [T] {
        let start = self.len;
        self.len += count;
        if self.len > self.initialised.len() {
            self.enlarge(self.len);
        }
        &mut self.initialised[start..self.len]
    }

    #[cold]
    fn enlarge(&mut self, length: usize) {
        self.initialised.reserve(length - self.initialised.len());
        self.initialised.resize(self.initialised.capacity().min(length + 1024), T::zeroed());
    }

    /// Makes sure that `additional` more entries cannot exhaust the memory.
    pub fn reserve(&mut self, additional: usize) -> Result<()> {
        let missing = (self.len + additional).saturating_sub(self.initialised.len());
        reserve(&mut self.initialised, missing)
    }

    pub fn capacity(&self) -> usize {
        self.initialised.capacity()
    }

    #[inline(always)]
    pub fn push(&mut self, value: T) {
        self.lengthen(1)[0] = value;
    }

    #[inline(always)]
    pub fn extend_from_slice(&mut self, values: &[T]) {
        self.lengthen(values.len()).copy_from_slice(values);
    }

    /// Fills it with `value` up to `length`, unless it is that long already.
    #[inline(always)]
    pub fn pad(&mut self, length: usize, value: T) {
        if self.len < length {
            self.lengthen(length - self.len).fill(value);
        }
    }

    #[inline(always)]
    pub fn truncate(&mut self, length: usize) {
        self.len = self.len.min(length);
    }

    pub fn clear(&mut self) {
        self.len = 0;
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }
}

impl<T> Deref for Growing<T> {
    type Target = [T];
    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.initialised[..self.len]
    }
}

impl<T> DerefMut for Growing<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.initialised[..self.len]
    }
}

/// A [`Growing`] array whose type is known only at run time. It must always be filled with the same one.
#[derive(Default)]
pub(crate) struct Untyped {
    words: Growing<u64>,
    len: usize,
}

impl Untyped {
    #[inline]
    pub fn lengthen<T: Pod>(&mut self, count: usize) -> &mut [T] {
        let start = self.len;
        self.len += count * size_of::<T>();
        self.words.clear();
        cast_slice_mut(&mut cast_slice_mut::<u64, u8>(self.words.lengthen(self.len.div_ceil(8)))[start..self.len])
    }

    pub fn bytes(&self) -> &[u8] {
        &cast_slice(&self.words)[..self.len]
    }

    pub fn truncate(&mut self, bytes: usize) {
        self.len = self.len.min(bytes);
    }
}
