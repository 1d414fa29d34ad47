//! Chooses between memory and temporary files for data that is copied or unpacked.
//!
//! The length of the input says little here: a small file can name a huge buffer, or place one mesh many times.

use std::io::Read;

use crate::diagnostics::error::{Error, Result};
use crate::exec::storage::block::CAN_MAP;
use crate::exec::storage::bytes::Bytes;
use crate::exec::storage::column::{Column, Destination};
use crate::read::formats::ReadRequest;

/// Less than this is not worth a file of its own.
const SMALLEST_FILE: u64 = 1 << 16;

pub(super) struct CopyStorage<'a> {
    request: &'a ReadRequest<'a>,
    /// The bytes that have been put in memory.
    held: u64,
}

impl<'a> CopyStorage<'a> {
    pub fn new(request: &'a ReadRequest<'a>) -> Self {
        Self { request, held: 0 }
    }

    fn spool(request: &ReadRequest) -> Option<Destination> {
        request.scratch.filter(|_| CAN_MAP).map(|folder| Destination::Spool(folder.to_owned()))
    }

    /// Where a mesh of about this many bytes must go, if it was meant for memory and is too large for that.
    pub fn spool_for_arrays(request: &ReadRequest, bytes: u64) -> Option<Destination> {
        let is_too_large = bytes > request.setup.context.budget.largest_mesh() as u64 / 2;
        Self::spool(request).filter(|_| is_too_large && matches!(request.setup.destination, Destination::Memory))
    }

    /// Where about this many more bytes go.
    pub fn destination(&self, bytes: u64) -> Destination {
        let fits = self.held.saturating_add(bytes) <= self.request.setup.context.budget.held_blocks();
        Self::spool(self.request).filter(|_| !fits && bytes >= SMALLEST_FILE).unwrap_or(Destination::Memory)
    }

    /// Adds to a column that was made for `destination`.
    pub fn append(&mut self, column: &Column, destination: &Destination, bytes: &[u8]) -> Result<()> {
        if matches!(destination, Destination::Memory) {
            self.held += bytes.len() as u64;
        }
        match self.request.setup.settings.memory_limit {
            Some(limit) if self.held > limit => Err(Error::over_memory_limit(limit)),
            _ if bytes.is_empty() => Ok(()),
            _ => column.claim(bytes.len() as u64)?.write(bytes),
        }
    }

    /// All that `reader` gives, which is about `expected` bytes.
    pub fn copy(
        &mut self,
        reader: &mut dyn Read,
        expected: u64,
        unreadable: &dyn Fn(std::io::Error) -> Error,
    ) -> Result<Bytes> {
        let destination = self.destination(expected);
        let column = Column::new(&destination);
        let mut block = Vec::new();
        while reader.take(1 << 20).read_to_end(&mut block).map_err(unreadable)? > 0 {
            self.request.setup.context.check_cancelled()?;
            self.append(&column, &destination, &block)?;
            block.clear();
        }
        column.finish().into_bytes()
    }
}
