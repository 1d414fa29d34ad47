//! The places that files can come from, and one file in any of them.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek};
use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::paths::{to_bytes, to_path};
use crate::assets::archive::Archive;
use crate::diagnostics::printable::printable_path;
use crate::exec::storage::bytes::Bytes;

/// Supplies a model's material libraries and textures from somewhere other than a folder, such as a pak file.
///
/// A path is relative to the model, with `/` between its parts. It may start with `../`, unless
/// [`Options::confine_assets`](crate::Options::confine_assets) is set. A closure that reads a path is a source.
///
/// ```
/// use objrush::{Options, Source};
///
/// let options = Options::new().asset_source(|path: &str| match path {
///     "paints.mtl" => Ok(b"newmtl red\nKd 1 0 0".to_vec()),
///     _ => Err(std::io::ErrorKind::NotFound.into()),
/// });
/// let mesh = options.load(Source::bytes("mtllib paints.mtl\nusemtl red\nv 0 0 0\np 1"))?;
/// assert_eq!(mesh.materials()[0].color("Kd"), Some([1.0, 0.0, 0.0]));
/// # Ok::<(), objrush::Error>(())
/// ```
pub trait AssetSource: Send + Sync {
    /// The contents of a file, or [`io::ErrorKind::NotFound`]. It may be called more than once, on any thread.
    fn read(&self, path: &str) -> io::Result<Vec<u8>>;

    /// Whether there is such a file. The default tries to read it.
    fn contains(&self, path: &str) -> bool {
        !self.read(path).is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
    }

    /// The paths of all files, if they are known. Only then is a file found that has another letter case, extension or
    /// folder than the model says.
    fn names(&self) -> Vec<String> {
        Vec::new()
    }
}

impl<F: Fn(&str) -> io::Result<Vec<u8>> + Send + Sync> AssetSource for F {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self(path)
    }
}

/// The wrapper keeps a mesh, which holds one, safe to unwind past.
pub(crate) type Supplier = Arc<AssertUnwindSafe<Box<dyn AssetSource>>>;

#[derive(Clone)]
pub(super) enum Store {
    Disk,
    Archive(Archive),
    Memory(Arc<BTreeMap<PathBuf, Arc<[u8]>>>),
    Caller(Supplier),
    /// The images inside a model.
    Embedded(Arc<BTreeMap<PathBuf, Bytes>>),
}

impl Store {
    /// The paths of all files, where they are known without listing folders.
    pub fn names(&self) -> Vec<PathBuf> {
        let to_paths = |names: &[String]| names.iter().map(|name| to_path(name.as_bytes())).collect();
        match self {
            Self::Disk => Vec::new(),
            Self::Archive(archive) => to_paths(archive.names()),
            Self::Memory(files) => files.keys().cloned().collect(),
            Self::Embedded(files) => files.keys().cloned().collect(),
            Self::Caller(source) => to_paths(&source.names()),
        }
    }
}

pub(super) fn to_text(path: &Path) -> String {
    String::from_utf8_lossy(&to_bytes(path)).into_owned()
}

pub(crate) trait AssetContents: BufRead + Seek {}

impl<T: BufRead + Seek> AssetContents for T {}

/// A file that was found.
#[derive(Clone)]
pub(crate) struct Asset {
    pub(super) store: Store,
    pub(super) path: PathBuf,
    /// Its place in [`Store::names`].
    pub(super) entry: usize,
}

impl Asset {
    pub fn on_disk(&self) -> Option<&Path> {
        matches!(self.store, Store::Disk).then_some(&self.path)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn shown(&self) -> String {
        printable_path(&self.path)
    }

    /// Its contents and their length, which may be at most `limit`. A pipe or device is never opened, as that could hang.
    pub fn open(&self, limit: u64) -> io::Result<(Box<dyn AssetContents>, u64)> {
        let check = |length: u64| {
            if length <= limit {
                Ok(length)
            } else {
                Err(io::Error::other(format!("it is larger than the limit of {} MiB", limit >> 20)))
            }
        };
        let in_memory = |bytes: Vec<u8>| -> io::Result<(Box<dyn AssetContents>, u64)> {
            let length = check(bytes.len() as u64)?;
            Ok((Box::new(Cursor::new(bytes)), length))
        };
        match &self.store {
            Store::Disk => {
                let metadata = fs::metadata(&self.path)?;
                if !metadata.is_file() {
                    return Err(io::Error::other("it is not a regular file"));
                }
                // Special files that claim to be empty can be endless, or block.
                match check(metadata.len())? {
                    0 => in_memory(Vec::new()),
                    length => Ok((Box::new(BufReader::new(File::open(&self.path)?).take(length)), length)),
                }
            }
            Store::Archive(archive) => in_memory(archive.read(self.entry, limit)?),
            Store::Memory(files) => {
                let bytes = files.get(&self.path).ok_or(io::ErrorKind::NotFound)?;
                Ok((Box::new(Cursor::new(bytes.clone())), check(bytes.len() as u64)?))
            }
            Store::Caller(source) => in_memory(source.read(&to_text(&self.path))?),
            Store::Embedded(files) => {
                let bytes = files.get(&self.path).ok_or(io::ErrorKind::NotFound)?;
                let length = check(bytes.len() as u64)?;
                in_memory(bytes.visit(0..bytes.len(), |bytes| read_whole(bytes, length))?)
            }
        }
    }

    /// Lends `consume` a reader of its contents, of any length. An archive's file is not held in memory for that.
    pub fn stream<R>(&self, consume: impl FnOnce(&mut dyn Read) -> R) -> io::Result<R> {
        if let Store::Archive(archive) = &self.store {
            return Ok(consume(&mut archive.entry(self.entry).reader()?.0));
        }
        Ok(consume(&mut self.open(u64::MAX)?.0))
    }

    pub fn read(&self, limit: u64) -> io::Result<Vec<u8>> {
        let (contents, length) = self.open(limit)?;
        read_whole(contents, length)
    }
}

pub(super) fn read_whole(mut contents: impl Read, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(length as usize)?;
    contents.read_to_end(&mut bytes)?;
    Ok(bytes)
}
