//! The pages of a file. Each has 1,020 bytes of data and then their checksum.
//!
//! A *physical* offset counts the checksums, and a *logical* one does not.

use std::fmt::Display;
use std::ops::Range;

use crate::diagnostics::error::{Error, ErrorKind, Result};

pub(super) const PAGE_BYTES: usize = 1024;
const DATA_BYTES: usize = 1020;

pub(super) fn damaged(cause: impl Display) -> Error {
    Error::new(ErrorKind::Corrupt, format!("the E57 file is damaged: {cause}"))
}

pub(super) fn logical(physical: u64) -> u64 {
    physical - 4 * (physical / PAGE_BYTES as u64)
}

pub(super) fn physical(logical: u64) -> u64 {
    logical.saturating_add(4 * (logical / DATA_BYTES as u64))
}

/// Copies data out of pages, and verifies each page that it touches.
pub(super) struct PageReader<'a> {
    pages: &'a [[u8; PAGE_BYTES]],
    /// The page that was verified last, in which the next read often starts.
    verified: Option<usize>,
}

impl<'a> PageReader<'a> {
    pub fn new(file: &'a [u8]) -> Self {
        Self { pages: file.as_chunks().0, verified: None }
    }

    /// The logical length of the file.
    pub fn len(&self) -> u64 {
        (self.pages.len() * DATA_BYTES) as u64
    }

    /// Appends a logical range to `out`.
    pub fn append(&mut self, range: Range<u64>, out: &mut Vec<u8>) -> Result<()> {
        if range.end > self.len() {
            return Err(damaged(format!("it refers to byte {}, which is past its end", physical(range.end - 1))));
        }
        let mut number = range.start as usize / DATA_BYTES;
        let mut start = range.start as usize % DATA_BYTES;
        let mut left = (range.end - range.start) as usize;
        while left > 0 {
            let (data, checksum) = self.pages[number].split_at(DATA_BYTES);
            if self.verified != Some(number) && crc32c::crc32c(data).to_be_bytes() != checksum {
                let offset = (number * PAGE_BYTES) as u64;
                return Err(damaged(format!("the page at byte {offset} has a wrong checksum")).at_byte(offset));
            }
            self.verified = Some(number);
            let length = left.min(DATA_BYTES - start);
            out.extend_from_slice(&data[start..start + length]);
            left -= length;
            number += 1;
            start = 0;
        }
        Ok(())
    }

    pub fn read(&mut self, start: u64, length: usize) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.append(start..start.saturating_add(length as u64), &mut bytes)?;
        Ok(bytes)
    }
}

/// The little-endian number at `offset` of a header.
pub(super) fn u64_at(header: &[u8], offset: usize) -> u64 {
    u64::from_le(bytemuck::pod_read_unaligned(&header[offset..offset + 8]))
}
