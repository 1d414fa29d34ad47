//! Opens a source, and decides how its bytes will be reached.

use std::borrow::Cow;
use std::cell::Cell;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use encoding_rs::Encoding;

use super::body::{Input, RandomAccess, drain};
use super::counting::{ReadCounter, StreamKind, stdin_kind};
use super::decode::{self, BoxedReader, LONGEST_SIGNATURE};
use super::source::{Io, Source, SourceKind};
use super::{Chunk, Chunking, LineRule};
use crate::assets::archive::{Archive, ArchiveEntry, Volume, is_zip};
use crate::diagnostics::error::{Error, Result};
use crate::exec::storage::bytes::Backing;
use crate::exec::storage::file::{self, folder_of};
use crate::exec::storage::mapping::Mapping;
use crate::exec::{Context, Next};
use crate::text::lines::Cursor;

/// Up to this size, one read is cheaper than setting up a mapping.
const SMALL_FILE: u64 = 256 << 10;

#[derive(Clone, Debug)]
pub(crate) struct InputSettings {
    pub io: Io,
    /// The size of a chunk. The default lets a chunk's arrays stay in the second-level cache until they are copied.
    pub chunk_bytes: usize,
    /// The name of the file to read, if the input is an archive.
    pub entry: Option<String>,
}

impl Default for InputSettings {
    fn default() -> Self {
        Self { io: Io::Auto, chunk_bytes: 256 << 10, entry: None }
    }
}

/// An open source, before any decoding.
pub(crate) struct Raw<'a> {
    store: Store<'a>,
    pub path: Option<PathBuf>,
    /// Where its material libraries and textures are, unless the caller says otherwise.
    pub folder: Option<PathBuf>,
    has_trailing_bytes: Rc<Cell<bool>>,
}

/// Where the bytes are.
enum Store<'a> {
    Memory(Cow<'a, [u8]>),
    Mapped(Mapping, File),
    File(File, u64),
    /// A stream, which can be read only once.
    Once(BoxedReader<'a>, Rc<ReadCounter>),
    /// One file of an archive.
    Entry(ArchiveEntry),
}

/// Converts an error of reading. If a decompressor wrapped an [`Error`] in it, that one is returned.
pub(super) fn read_error(error: io::Error) -> Error {
    error.downcast().unwrap_or_else(|error| Error::io("read", error))
}

pub(super) fn truncated() -> Error {
    read_error(io::Error::new(io::ErrorKind::UnexpectedEof, "the file was truncated while it was being read"))
}

impl<'a> Raw<'a> {
    pub fn open(source: Source<'a>, io: Io) -> Result<Self> {
        let unplaced = |store: Store<'a>| Self { store, path: None, folder: None, has_trailing_bytes: Rc::default() };
        Ok(match source.kind {
            SourceKind::Bytes(bytes) => unplaced(Store::Memory(bytes.into())),
            SourceKind::Reader(reader) => unplaced(Store::once(reader, StreamKind::Unknown)),
            SourceKind::Stdin => {
                Self { folder: Some(".".into()), ..unplaced(Store::once(io::stdin().lock(), stdin_kind())) }
            }
            SourceKind::Path(path) => {
                let file = File::open(&path).map_err(|error| Error::io("open the file", error))?;
                Self {
                    folder: Some(folder_of(&path).to_owned()),
                    path: Some(path),
                    ..unplaced(Store::of_file(file, io)?)
                }
            }
        })
    }

    /// The archive that the source is, if it is one. One that can be read only once is copied into `folder`.
    ///
    /// `encoding` is that of the names which the archive does not mark as UTF-8.
    pub fn archive(
        &mut self,
        encoding: Option<&'static Encoding>,
        folder: impl FnOnce() -> PathBuf,
        context: &Context,
    ) -> Result<Option<Archive>> {
        if !is_zip(&self.signature()?) {
            return Ok(None);
        }
        self.make_repeatable(folder, context)?;
        let volume = match &self.store {
            Store::Memory(bytes) => Volume::Memory(bytes.to_vec()),
            Store::Mapped(_, file) | Store::File(file, _) => {
                Volume::File(file.try_clone().map_err(read_error)?, file.metadata().map_err(read_error)?.len())
            }
            Store::Once(..) | Store::Entry(_) => return Ok(None),
        };
        Archive::open(volume, encoding).map(Some)
    }

    /// Makes one file of the source's archive the thing to be read.
    pub fn enter(&mut self, archive: &Archive, index: usize) {
        self.store = Store::Entry(archive.entry(index));
    }

    /// The first bytes, without consuming them. For a binary STL it returns none, since its title could look like any
    /// signature.
    fn signature(&mut self) -> Result<Vec<u8>> {
        if let Store::Once(reader, _) = &mut self.store {
            let (signature, has_ended) = decode::read_signature(reader)?;
            *reader = decode::rejoined(signature.clone(), has_ended, std::mem::replace(reader, Box::new(io::empty())));
            return Ok(signature);
        }
        let Some(random_access) = self.store.random_access() else { return Ok(Vec::new()) };
        let signature =
            random_access.view(0..random_access.len().min(LONGEST_SIGNATURE as u64), &mut Vec::new())?.to_vec();
        Ok(if decode::has_length_of_stl(&signature, random_access.len()) { Vec::new() } else { signature })
    }

    /// Copies a source that can be read only once into a temporary file in `folder`.
    pub fn make_repeatable(&mut self, folder: impl FnOnce() -> PathBuf, context: &Context) -> Result<()> {
        let Store::Once(reader, _) = &mut self.store else { return Ok(()) };
        let (file, length) = copied_to_file(reader, &folder(), context)?;
        self.store = Store::File(file, length);
        Ok(())
    }

    pub fn is_repeatable(&self) -> bool {
        !matches!(self.store, Store::Once(..))
    }

    /// Starts a pass from the beginning.
    pub fn input(&mut self, context: &Context) -> Result<Input<'_>> {
        let layer = if matches!(self.store, Store::Once(..)) { None } else { decode::layer(&self.signature()?) };
        let trailing = &self.has_trailing_bytes;
        let of_stream = |reader, counter, total, length: Option<u64>| {
            let (reader, was_wrapped) = decode::unwrap_noting_trailing(reader, trailing)?;
            Input::of_stream(reader, counter, total, length.filter(|_| !was_wrapped))
        };
        match &mut self.store {
            Store::Once(reader, counter) => of_stream(Box::new(reader), counter.clone(), None, None),
            Store::Entry(entry) => {
                let (reader, length) = entry.reader().map_err(read_error)?;
                let counter = ReadCounter::new(StreamKind::NeverBlocks);
                of_stream(counter.wrap(reader), counter, Some(length), Some(length))
            }
            store => {
                let random_access = store.random_access().expect("the other stores are streams");
                let Some(layer) = layer else { return Ok(Input::of_random_access(random_access)) };
                let counter = ReadCounter::new(StreamKind::NeverBlocks);
                of_stream(
                    decode::opened(random_access, layer, context, &counter, trailing)?,
                    counter,
                    Some(random_access.len()),
                    None,
                )
            }
        }
    }

    /// Whether a pass has met bytes after the end of a gzip stream.
    pub fn has_trailing_bytes(&self) -> bool {
        self.has_trailing_bytes.get()
    }

    /// Fails if a mapped file was cut during the pass: the rest of its last page then reads as zeros, with no fault.
    pub fn check_unchanged(&self) -> Result<()> {
        match &self.store {
            Store::Mapped(mapping, file)
                if file.metadata().map_err(read_error)?.len() < mapping.bytes().len() as u64 =>
            {
                Err(truncated())
            }
            _ => Ok(()),
        }
    }

    /// Line `number` of the text and the offset of its start, if the source can be read again.
    pub fn line(&mut self, number: u64, context: &Context) -> Option<(Vec<u8>, u64)> {
        if matches!(self.store, Store::Once(..)) {
            return None;
        }
        let mut feed = self.input(context).ok()?.into_feed(&InputSettings::default());
        let mut chunking = Chunking::Lines(LineRule::Any);
        let fetcher = feed.fetcher(&chunking);
        let mut chunk = Chunk::default();
        let mut passed = 0;
        loop {
            let Next::Task(task) = feed.next(&mut chunking).ok()? else { return None };
            fetcher.fetch(task, &mut chunk).ok()?;
            let mut cursor = Cursor::default();
            while cursor.offset < chunk.bytes().len() {
                let start = chunk.offset() + cursor.offset as u64;
                let (line, _) = cursor.next_line(chunk.bytes());
                if passed + u64::from(cursor.line) == number {
                    return Some((line.to_vec(), start));
                }
            }
            passed += u64::from(cursor.line);
            fetcher.release_before(&chunk);
        }
    }
}

/// A temporary file with all that `reader` gives, and its length.
pub(super) fn copied_to_file(reader: &mut dyn Read, folder: &Path, context: &Context) -> Result<(File, u64)> {
    let file = file::temporary(folder)?;
    let mut length = 0;
    drain(reader, context, |bytes| {
        file::write_at(&file, bytes, length).map_err(|error| file::temporary_error(folder, error))?;
        length += bytes.len() as u64;
        Ok(())
    })?;
    Ok((file, length))
}

impl<'a> Store<'a> {
    fn once(reader: impl Read + 'a, kind: StreamKind) -> Self {
        let counter = ReadCounter::new(kind);
        Self::Once(counter.wrap(reader), counter)
    }

    fn random_access(&self) -> Option<RandomAccess<'_>> {
        match self {
            Self::Memory(bytes) => Some(RandomAccess::Memory(bytes)),
            Self::Mapped(mapping, file) => Some(RandomAccess::Mapped(mapping, file)),
            Self::File(file, length) => Some(RandomAccess::File(file, *length)),
            Self::Once(..) | Self::Entry(_) => None,
        }
    }

    fn of_file(file: File, io: Io) -> Result<Self> {
        let metadata = file.metadata().map_err(read_error)?;
        let length = metadata.len();
        if !metadata.is_file() {
            let kind = file.try_clone().map_or(StreamKind::Unknown, StreamKind::Pipe);
            return Ok(Self::once(file, kind));
        }
        // Some special files claim to be empty, so the claimed length is only a hint here.
        if length == 0 || (length <= SMALL_FILE && io != Io::Mmap) {
            let mut bytes = Vec::with_capacity(length as usize + 1);
            (&file).take(2 * SMALL_FILE).read_to_end(&mut bytes).map_err(read_error)?;
            return Ok(if (bytes.len() as u64) < 2 * SMALL_FILE {
                Self::Memory(bytes.into())
            } else {
                Self::once(io::Cursor::new(bytes).chain(file), StreamKind::NeverBlocks)
            });
        }
        if io == Io::Read || (io == Io::Auto && file::is_remote(&file)) {
            return Ok(Self::File(file, length));
        }
        match Mapping::new(&file) {
            Ok(mapping) => Ok(Self::Mapped(mapping, file)),
            Err(_) if io == Io::Auto => Ok(Self::File(file, length)),
            Err(error) => Err(Error::io("map the file", error)
                .with_help("read the file instead of mapping it")
                .suggesting(&["io"])),
        }
    }
}
