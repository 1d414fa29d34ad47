//! What work on whole arrays needs: threads, and room for its results.

use std::path::{Path, PathBuf};

use bytemuck::Pod;

use super::{Control, Stage};
use crate::diagnostics::error::Result;
use crate::storage::block::{Buffer, HUGE_PAGE};
use crate::storage::bytes::Bytes;

#[derive(Clone, Default)]
pub(crate) struct Workspace {
    control: Control,
    folder: Option<PathBuf>,
}

impl Workspace {
    /// With a `folder`, large arrays are mapped temporary files there.
    pub fn new(control: &Control, folder: Option<PathBuf>) -> Self {
        Self { control: control.clone(), folder }
    }

    pub fn control(&self) -> &Control {
        &self.control
    }

    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    pub fn zeroed<T: Pod>(&self, length: usize) -> Result<Buffer<T>> {
        Buffer::zeroed(length, self.folder())
    }

    /// Like [`Control::map`], and reports its progress.
    pub fn map<T: Send, R: Send>(
        &self,
        items: impl IntoIterator<Item = T>,
        work: impl Fn(T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let items: Vec<T> = items.into_iter().collect();
        let total = items.len() as u64;
        let mut results = Vec::with_capacity(items.len());
        self.control.map_in_order(items, work, |result| {
            results.push(result);
            self.control.report(Stage::Computing, results.len() as u64, Some(total));
            Ok(())
        })?;
        Ok(results)
    }

    pub fn for_each<T: Send>(
        &self,
        items: impl IntoIterator<Item = T>,
        work: impl Fn(T) -> Result<()> + Sync,
    ) -> Result<()> {
        self.map(items, work).map(drop)
    }

    /// An array of `entry(index)`, filled in parallel.
    pub fn collect<T: Pod + Send>(&self, length: usize, entry: impl Fn(usize) -> T + Sync) -> Result<Bytes> {
        let mut buffer = self.zeroed::<T>(length)?;
        // A thread takes whole huge pages, so that no two fault on the same one.
        let step = 3 * HUGE_PAGE / size_of::<T>();
        self.for_each(buffer.chunks_mut(step).enumerate(), |(block, entries)| {
            entries.iter_mut().enumerate().for_each(|(offset, slot)| *slot = entry(block * step + offset));
            Ok(())
        })?;
        Ok(buffer.into_bytes())
    }
}
