//! Bytes that stay in memory up to a limit, and then move to a temporary file.
//!
//! `tempfile::SpooledTempFile` does the same for one thread. This one takes writes at any offset from many.

use std::fs::File;
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock, PoisonError};

use crate::diagnostics::error::{Error, Result, reserve};
use crate::exec::storage::file::{self, temporary_error};

pub(super) struct SpooledBytes {
    memory: Mutex<Vec<u8>>,
    /// It is set while `memory` is locked, and holds all the bytes from then on.
    file: OnceLock<File>,
    /// `None` on a platform without files, where there is no limit.
    folder: Option<PathBuf>,
    limit: u64,
}

impl SpooledBytes {
    pub fn new(folder: Option<PathBuf>, limit: u64) -> Result<Self> {
        let file = match &folder {
            Some(folder) if limit == 0 => OnceLock::from(file::temporary(folder)?),
            _ => OnceLock::new(),
        };
        Ok(Self { memory: Mutex::default(), file, folder, limit })
    }

    /// The temporary file, if the bytes have moved there.
    pub fn file(&self) -> Option<&File> {
        self.file.get()
    }

    /// Stores the bytes in memory and returns `None`, or returns the file in which the caller must write them.
    pub fn write_in_memory(&self, bytes: &[u8], offset: u64) -> Result<Option<&File>> {
        let mut memory = self.memory.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(file) = self.file() {
            return Ok(Some(file));
        }
        let end = offset + bytes.len() as u64;
        if let Some(folder) = self.folder.as_deref().filter(|_| end > self.limit) {
            let file = file::temporary(folder)?;
            file::write_at(&file, &memory, 0).map_err(|error| temporary_error(folder, error))?;
            *memory = Vec::new();
            return Ok(Some(self.file.get_or_init(|| file)));
        }
        let end = usize::try_from(end).map_err(|_| Error::out_of_memory())?;
        if let Some(more) = end.checked_sub(memory.len()) {
            reserve(&mut memory, more)?;
            memory.resize(end, 0);
        }
        memory[end - bytes.len()..end].copy_from_slice(bytes);
        Ok(None)
    }

    /// Shows `visit` the bytes that are in memory.
    pub fn read_memory<R>(&self, visit: impl FnOnce(&[u8]) -> R) -> R {
        visit(&self.memory.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
