//! A column's bytes in a temporary file.
//!
//! A process may often have only 256 files open, and a table can have more columns than that. So only the first
//! columns get a file of their own, which can be mapped as it is. The others share one, and are copied out to be mapped.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use crate::diagnostics::error::{Error, Result};
use crate::exec::storage::bytes::{BLOCK_BYTES, Bytes, blocks};
use crate::exec::storage::file::{read_at, temporary, temporary_error, write_at};
use crate::exec::storage::mapping::Mapping;

const MOST_OWN_FILES: usize = 96;
/// The size of a column's first segment in a shared file. Each later one is twice as long.
const FIRST_SEGMENT: u64 = 64 << 10;

/// These are global, because the limit on open files is that of the whole process.
static OWN_FILES: AtomicUsize = AtomicUsize::new(0);
static SHARED_FILES: Mutex<Vec<Weak<SharedFile>>> = Mutex::new(Vec::new());

struct SharedFile {
    file: File,
    /// The address of its columns' folder, which tells one load from another, so that each frees its own disk space.
    load: usize,
    folder: PathBuf,
    length: AtomicU64,
}

impl SharedFile {
    fn of(folder: &Path) -> Result<Arc<Self>> {
        let load = std::ptr::from_ref(folder).addr();
        let mut all = SHARED_FILES.lock().unwrap_or_else(PoisonError::into_inner);
        all.retain(|shared| shared.strong_count() > 0);
        if let Some(shared) = all.iter().filter_map(Weak::upgrade).find(|own| own.load == load && own.folder == folder)
        {
            return Ok(shared);
        }
        let shared = Arc::new(Self { file: temporary(folder)?, load, folder: folder.into(), length: 0.into() });
        all.push(Arc::downgrade(&shared));
        Ok(shared)
    }
}

enum Place {
    Own(File),
    /// With the offset of each segment in the file.
    Shared(Arc<SharedFile>, Box<[OnceLock<u64>; 48]>),
}

pub(crate) struct Spool(Place);

impl Drop for Spool {
    fn drop(&mut self) {
        if let Place::Own(_) = self.0 {
            OWN_FILES.fetch_sub(1, Relaxed);
        }
    }
}

impl Spool {
    pub fn new(folder: &Path) -> Result<Self> {
        if OWN_FILES.load(Relaxed) >= MOST_OWN_FILES {
            return Ok(Self(Place::Shared(SharedFile::of(folder)?, Box::new([const { OnceLock::new() }; 48]))));
        }
        let file = temporary(folder)?;
        OWN_FILES.fetch_add(1, Relaxed);
        Ok(Self(Place::Own(file)))
    }

    /// The file and the offset that hold the column's byte `offset`, and how many of `wanted` bytes follow there.
    fn locate(&self, offset: u64, wanted: usize) -> (&File, u64, usize) {
        let (shared, segments) = match &self.0 {
            Place::Own(file) => return (file, offset, wanted),
            Place::Shared(shared, segments) => (shared, segments),
        };
        let number = (offset / FIRST_SEGMENT + 1).ilog2();
        let size = FIRST_SEGMENT << number;
        let within = offset - (size - FIRST_SEGMENT);
        let start = segments[number as usize].get_or_init(|| shared.length.fetch_add(size, Relaxed));
        (&shared.file, start + within, (size - within).min(wanted as u64) as usize)
    }

    pub fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        let mut done = 0;
        while done < bytes.len() {
            let (file, start, count) = self.locate(offset + done as u64, bytes.len() - done);
            write_at(file, &bytes[done..done + count], start)?;
            done += count;
        }
        Ok(())
    }

    pub fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        let mut done = 0;
        while done < buffer.len() {
            let (file, start, count) = self.locate(offset + done as u64, buffer.len() - done);
            read_at(file, &mut buffer[done..done + count], start)?;
            done += count;
        }
        Ok(())
    }

    /// Maps the column, which has `length` bytes. A mapping keeps no file open.
    pub fn map(&self, length: usize) -> Result<Bytes> {
        let mapped =
            |file| Mapping::new(file).map(Bytes::new).map_err(|error| Error::io("map a temporary file", error));
        let folder = match &self.0 {
            Place::Own(file) => return mapped(file),
            Place::Shared(shared, _) => &shared.folder,
        };
        let copy = temporary(folder)?;
        let mut buffer = vec![0; length.min(BLOCK_BYTES)];
        for block in blocks(length, BLOCK_BYTES) {
            let bytes = &mut buffer[..block.len()];
            self.read_at(bytes, block.start as u64).map_err(|error| Error::io("read a temporary file", error))?;
            write_at(&copy, bytes, block.start as u64).map_err(|error| temporary_error(folder, error))?;
        }
        mapped(&copy)
    }
}
