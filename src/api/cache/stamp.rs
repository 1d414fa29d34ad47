//! Tells whether a source and its buffers are those that were loaded before.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::assets::{Asset, Finder, Resolver, Sought};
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

    /// One for each buffer that a glTF names, if that can be found.
    pub fn of_buffers(resolver: &Resolver) -> Vec<Option<Self>> {
        if resolver.buffers().is_empty() {
            return Vec::new();
        }
        let mut finder = Finder::new(resolver);
        resolver.buffers().iter().map(|path| Self::of_asset(&finder.find(Sought::Buffer, b"", path)?.asset)).collect()
    }

    fn of_asset(asset: &Asset) -> Option<Self> {
        if let Some(path) = asset.on_disk() {
            return Self::of_file(path).ok()?;
        }
        let summarize = |reader: &mut dyn Read| {
            let mut length = 0;
            let mut checksums = Vec::new();
            let mut block = Vec::new();
            while reader.take(BLOCK_BYTES as u64).read_to_end(&mut block).ok()? > 0 {
                length += block.len();
                checksums.push(crc32fast::hash(&block));
                block.clear();
            }
            Some(Self::Bytes { length, checksums })
        };
        asset.stream(summarize).ok()?
    }

    /// File times advance in ticks, so a change just after another may not show. This is how long after `moment` any
    /// change would.
    fn unsettled_after(&self, moment: SystemTime) -> Duration {
        let Self::File { changed, .. } = self else { return Duration::ZERO };
        let has_fraction = changed.duration_since(SystemTime::UNIX_EPOCH).is_ok_and(|since| since.subsec_nanos() > 0);
        let tick = Duration::from_millis(if has_fraction { 50 } else { 2000 });
        tick.saturating_sub(moment.duration_since(*changed).unwrap_or_default())
    }

    /// Whether the file has certainly not changed since `moment`.
    pub fn was_settled_at(&self, moment: SystemTime) -> bool {
        self.unsettled_after(moment).is_zero()
    }

    /// Waits until any change would show.
    pub fn settle(&self) {
        if matches!(self, Self::File { .. }) {
            std::thread::sleep(self.unsettled_after(SystemTime::now()));
        }
    }

    pub fn check_unchanged(&self, source: &Source) -> Result<()> {
        match source.as_path().is_none_or(|path| Self::of_file(path).ok().flatten().as_ref() == Some(self)) {
            true => Ok(()),
            false => Err(Error::invalid("the file changed while it was read").in_file(source.name())),
        }
    }
}
