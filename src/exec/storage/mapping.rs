//! The calls that map memory and files.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::Path;

use memmap2::{Mmap, MmapMut, MmapRaw};

use super::bytes::Backing;
use super::file;
use crate::diagnostics::error::Result;

/// A file mapped for reading.
pub(crate) struct Mapping(Mmap);

impl Mapping {
    pub fn new(file: &File) -> io::Result<Self> {
        // SAFETY: the mapping is only read. That nobody changes the file meanwhile cannot be enforced; the crate's
        // documentation states this condition and the way around it. No unchecked access depends on the contents.
        unsafe { Mmap::map(file) }.map(Self)
    }

    /// Has a cold file read ahead, in huge pages where the file system can.
    pub fn expect_sequential(&self) {
        #[cfg(target_os = "linux")]
        let _ = self.0.advise(memmap2::Advice::HugePage);
        #[cfg(unix)]
        let _ = self.0.advise(memmap2::Advice::Sequential);
    }
}

impl Backing for Mapping {
    fn bytes(&self) -> &[u8] {
        &self.0
    }

    fn release(&self, _range: Range<usize>) {
        #[cfg(unix)]
        if !_range.is_empty() && _range.end <= self.0.len() {
            // SAFETY: the range is within a shared mapping of a file, whose dropped pages come back unchanged.
            let _ = unsafe {
                self.0.unchecked_advise_range(memmap2::UncheckedAdvice::DontNeed, _range.start, _range.len())
            };
        }
    }
}

/// Zeroed memory, in huge pages where the system has them: filling small ones costs as much as parsing.
///
/// Only [`Self::bytes`] and [`Self::bytes_mut`] make references to the contents.
pub(crate) struct Anonymous(MmapRaw);

impl Anonymous {
    pub(super) fn new(length: usize) -> io::Result<Self> {
        let map = MmapRaw::from(MmapMut::map_anon(length)?);
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        Ok(Self(map))
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn bytes(&self) -> &[u8] {
        // SAFETY: the mapping is this value's own and is initialised, and writing to it takes `&mut self`.
        unsafe { std::slice::from_raw_parts(self.0.as_ptr(), self.0.len()) }
    }

    pub(super) fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: the mapping is this value's own and is initialised, and `&mut self` rules out any other access.
        unsafe { std::slice::from_raw_parts_mut(self.0.as_mut_ptr(), self.0.len()) }
    }

    /// Brings in the page at `offset`, leaving its contents alone.
    pub(super) fn populate(&self, _offset: usize) {
        #[cfg(target_os = "linux")]
        if _offset < self.len() {
            let _ = self.0.advise_range(memmap2::Advice::PopulateWrite, _offset, 1);
        }
    }

    /// Moves page tables instead of bytes.
    #[cfg(target_os = "linux")]
    pub(super) fn resize(&mut self, length: usize) -> io::Result<()> {
        // SAFETY: this type maps no file, so the whole new length is backed, and `&mut` shows that nothing borrows it.
        unsafe { self.0.remap(length, memmap2::RemapOptions::new().may_move(true)) }
    }

    #[cfg(not(target_os = "linux"))]
    pub(super) fn resize(&mut self, length: usize) -> io::Result<()> {
        if length > self.len() {
            let mut larger = Self::new(length)?;
            larger.bytes_mut()[..self.len()].copy_from_slice(self.bytes());
            *self = larger;
        }
        Ok(())
    }
}

/// A temporary file, mapped for writing.
pub(super) struct Temporary(MmapMut);

impl Temporary {
    /// Maps `length` zeros in a new file in `folder`.
    pub fn new(folder: &Path, length: usize) -> Result<Self> {
        let file = file::temporary(folder)?;
        let map = file::allocate(&file, length as u64).and_then(|()| {
            // SAFETY: the file has no name, and its only handle is dropped below, so only this mapping changes it.
            unsafe { MmapMut::map_mut(&file) }
        });
        map.map(Self).map_err(|error| file::temporary_error(folder, error))
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.0
    }
}

impl Backing for Temporary {
    fn bytes(&self) -> &[u8] {
        &self.0
    }

    fn release(&self, _range: Range<usize>) {
        #[cfg(unix)]
        if !_range.is_empty() && _range.end <= self.0.len() {
            // SAFETY: the range is within a shared mapping of a file, whose dropped pages come back as last written.
            let _ = unsafe {
                self.0.unchecked_advise_range(memmap2::UncheckedAdvice::DontNeed, _range.start, _range.len())
            };
        }
    }
}
