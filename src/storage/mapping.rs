//! The calls that map memory and files.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::ops::Range;

use memmap2::{Mmap, MmapMut};

use crate::storage::bytes::Backing;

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
pub(super) fn anonymous(length: usize) -> io::Result<MmapMut> {
    let map = MmapMut::map_anon(length)?;
    #[cfg(target_os = "linux")]
    let _ = map.advise(memmap2::Advice::HugePage);
    Ok(map)
}

/// Brings in the page at `offset`, leaving its contents alone.
pub(super) fn populate(_map: &MmapMut, _offset: usize) {
    #[cfg(target_os = "linux")]
    let _ = _map.advise_range(memmap2::Advice::PopulateWrite, _offset, 1);
}

/// Maps a temporary file that has no name.
pub(super) fn private_file(file: &File) -> io::Result<MmapMut> {
    // SAFETY: nothing else can open a file that has no name, so only this mapping changes it.
    unsafe { MmapMut::map_mut(file) }
}

/// Resizes anonymous memory by moving page tables instead of bytes.
#[cfg(target_os = "linux")]
pub(super) fn resize(map: &mut MmapMut, length: usize) -> io::Result<()> {
    // SAFETY: the mapping is anonymous, so its whole new length is backed, and `&mut` shows that nothing borrows it.
    unsafe { map.remap(length, memmap2::RemapOptions::new().may_move(true)) }
}

#[cfg(not(target_os = "linux"))]
pub(super) fn resize(map: &mut MmapMut, length: usize) -> io::Result<()> {
    if length > map.len() {
        let mut larger = anonymous(length)?;
        larger[..map.len()].copy_from_slice(map);
        *map = larger;
    }
    Ok(())
}
