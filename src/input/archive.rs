//! Zip archives.

use std::io;

/// An open archive. Clones share it, and can read on any thread.
#[derive(Clone)]
pub(crate) struct Archive {
    names: std::sync::Arc<[String]>,
}

impl Archive {
    /// The names of its files, with `/` between their parts.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The contents of the file with this index into [`Self::names`], which may have at most `limit` bytes.
    pub fn read(&self, _index: usize, _limit: u64) -> io::Result<Vec<u8>> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
