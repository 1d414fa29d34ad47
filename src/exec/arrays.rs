//! Makes arrays in parallel, in memory or in temporary files as the context says.

use bytemuck::Pod;

use super::Context;
use super::storage::block::{Buffer, HUGE_PAGE};
use super::storage::bytes::Bytes;
use super::storage::column::{Column, Destination};
use crate::diagnostics::error::Result;

impl Context {
    /// A working array, which is a mapped temporary file if it is large and the context spills.
    pub fn zeroed<T: Pod>(&self, length: usize) -> Result<Buffer<T>> {
        Buffer::zeroed(length, self.spill_folder().as_deref())
    }

    /// An array of `entry(index)`, filled in parallel.
    pub fn collect<T: Pod + Send>(&self, length: usize, entry: impl Fn(usize) -> T + Sync) -> Result<Bytes> {
        let mut buffer = self.zeroed::<T>(length)?;
        // A thread takes whole huge pages, so that no two fault on the same one.
        let step = 3 * HUGE_PAGE / size_of::<T>();
        self.for_each_with_progress(buffer.chunks_mut(step).enumerate(), |(block, entries)| {
            for (offset, slot) in entries.iter_mut().enumerate() {
                *slot = entry(block * step + offset);
            }
            Ok(())
        })?;
        Ok(buffer.into_bytes())
    }

    /// What `make` gives for each item, end to end. `bytes` is about how much that will be, and decides whether it goes
    /// to a temporary file.
    pub fn array<T: Send, P: Pod + Send>(
        &self,
        bytes: usize,
        items: impl IntoIterator<Item = T>,
        make: impl Fn(T) -> Result<Vec<P>> + Sync,
    ) -> Result<Bytes> {
        let destination = match self.scratch_folder() {
            Some(folder) if bytes > self.budget.largest_array() => Destination::Spool(folder),
            _ => Destination::Memory,
        };
        let column = Column::new(&destination);
        self.map_in_order_with_progress(items, make, |rows| match bytemuck::cast_slice::<P, u8>(&rows) {
            [] => Ok(()),
            piece => column.claim(piece.len() as u64)?.write(piece),
        })?;
        column.finish().into_bytes()
    }
}
