//! What a caller can read from.

use std::fmt;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::diagnostics::printable::{printable, printable_path};
use crate::text::choice::choices;

/// How a regular file is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Io {
    /// Map large local files. Read small ones, those on network file systems, and those that cannot be mapped.
    #[default]
    Auto,
    /// Map the file. See [the risk of mapping](crate#mapped-files).
    Mmap,
    /// Read the file, in parallel. Safe even if another program changes it.
    Read,
}

choices!(Io { Auto = "auto", Mmap = "mmap", Read = "read" });

/// A file, bytes in memory, or a reader. Its format and compression are recognised by content.
///
/// Paths convert to this, so `load("scan.obj")` needs no wrapping.
pub struct Source<'a> {
    pub(super) kind: SourceKind<'a>,
    pub(super) name: String,
}

pub(super) enum SourceKind<'a> {
    Path(PathBuf),
    Bytes(&'a [u8]),
    Reader(Box<dyn Read + 'a>),
    Stdin,
}

impl<'a> Source<'a> {
    /// A file, pipe or device. Material libraries are looked for beside it.
    pub fn path(path: impl AsRef<Path>) -> Self {
        Self { name: printable_path(path.as_ref()), kind: SourceKind::Path(path.as_ref().to_owned()) }
    }

    /// Bytes in memory. No file is opened for them unless [`Options::assets`](crate::Options::assets) is set.
    pub fn bytes(bytes: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        Self { kind: SourceKind::Bytes(bytes.as_ref()), name: "<bytes>".into() }
    }

    /// Any reader; it is used on the calling thread only, and needs no buffering. No file is opened for it unless
    /// [`Options::assets`](crate::Options::assets) is set.
    pub fn reader(reader: impl Read + 'a) -> Self {
        Self { kind: SourceKind::Reader(Box::new(reader)), name: "<reader>".into() }
    }

    /// Standard input. Material libraries are looked for in the current folder.
    pub fn stdin() -> Self {
        Self { kind: SourceKind::Stdin, name: "<stdin>".into() }
    }

    /// Sets the name that errors and warnings show.
    pub fn named(self, name: &str) -> Self {
        Self { name: printable(name.as_bytes()), ..self }
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn as_path(&self) -> Option<&Path> {
        if let SourceKind::Path(path) = &self.kind { Some(path) } else { None }
    }

    pub(crate) fn as_bytes(&self) -> Option<&'a [u8]> {
        if let SourceKind::Bytes(bytes) = self.kind { Some(bytes) } else { None }
    }

    /// The same source again, if it can be read twice.
    pub(crate) fn twin(&self) -> Option<Self> {
        let kind = match &self.kind {
            SourceKind::Path(path) if path.is_file() => SourceKind::Path(path.clone()),
            SourceKind::Bytes(bytes) => SourceKind::Bytes(bytes),
            _ => return None,
        };
        Some(Self { kind, name: self.name.clone() })
    }

    /// The file behind the source, for checking that no output overwrites it.
    pub(crate) fn identity(&self) -> Option<same_file::Handle> {
        match &self.kind {
            SourceKind::Path(path) if path.is_file() => same_file::Handle::from_path(path).ok(),
            SourceKind::Stdin => same_file::Handle::stdin().ok(),
            _ => None,
        }
    }
}

impl<P: AsRef<Path>> From<P> for Source<'_> {
    fn from(path: P) -> Self {
        Self::path(path)
    }
}

impl fmt::Debug for Source<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Source").field(&self.name).finish()
    }
}
