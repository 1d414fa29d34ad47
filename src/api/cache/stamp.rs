//! Tells whether a source is the one that was loaded before.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::diagnostics::error::{Error, Result};
use crate::exec::Context;
use crate::exec::storage::bytes::BLOCK_BYTES;
use crate::read::input::Source;

#[derive(Debug, PartialEq)]
pub(super) enum Stamp {
    File {
        path: PathBuf,
        length: u64,
        modified: SystemTime,
        /// On Unix, a time that no program can set back.
        changed: SystemTime,
        inode: u64,
    },
    Bytes {
        length: usize,
        checksums: Vec<u32>,
    },
}

pub(super) fn unrepeatable(source: &Source) -> Error {
    Error::invalid("only a regular file or bytes can be cached").in_file(source.name())
}

impl Stamp {
    pub fn of(source: &Source, context: &Context) -> Result<Self> {
        match (source.as_path(), source.as_bytes()) {
            (Some(path), _) => {
                let stamp =
                    Self::of_file(path).map_err(|error| Error::io("open the file", error).in_file(source.name()));
                stamp?.ok_or_else(|| unrepeatable(source))
            }
            (_, Some(bytes)) => {
                let checksums = context.map(bytes.chunks(BLOCK_BYTES), |block| Ok(crc32fast::hash(block)))?;
                Ok(Self::Bytes { length: bytes.len(), checksums })
            }
            _ => Err(unrepeatable(source)),
        }
    }

    fn of_file(path: &Path) -> std::io::Result<Option<Self>> {
        let metadata = std::fs::metadata(path)?;
        if !metadata.is_file() {
            return Ok(None);
        }
        let modified = metadata.modified()?;
        #[cfg(unix)]
        let (changed, inode) = {
            use std::os::unix::fs::MetadataExt;
            let since = Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32);
            (SystemTime::UNIX_EPOCH + since, metadata.ino())
        };
        #[cfg(not(unix))]
        let (changed, inode) = (modified, 0);
        Ok(Some(Self::File { path: path.canonicalize()?, length: metadata.len(), modified, changed, inode }))
    }

    /// File times advance in ticks, so a change just after another may not show. Waits until any change would.
    pub fn settle(&self) {
        let Self::File { changed, .. } = self else { return };
        let has_fraction = changed.duration_since(SystemTime::UNIX_EPOCH).is_ok_and(|since| since.subsec_nanos() > 0);
        let tick = Duration::from_millis(if has_fraction { 50 } else { 2000 });
        std::thread::sleep(tick.saturating_sub(changed.elapsed().unwrap_or_default()));
    }

    pub fn check_unchanged(&self, source: &Source) -> Result<()> {
        match source.as_path().is_none_or(|path| Self::of_file(path).ok().flatten().as_ref() == Some(self)) {
            true => Ok(()),
            false => Err(Error::invalid("the file changed while it was read").in_file(source.name())),
        }
    }
}
