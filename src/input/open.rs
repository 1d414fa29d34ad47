//! Opens a source, and decides how its bytes will be reached.

use std::borrow::Cow;
use std::cell::Cell;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::decode::{self, HEAD_BYTES, is_encoded};
use super::source::{Io, Kind, Source};
use crate::diagnostics::error::{Error, Result, reserve};
use crate::pipeline::Control;
use crate::storage::bytes::{Backing, Bytes};
use crate::storage::column::{Column, Destination};
use crate::storage::file::{self, folder_of};
use crate::storage::mapping::Mapping;
use crate::text::lines::Cursor;

/// Up to this size, one read is cheaper than setting up a mapping.
const SMALL_FILE: u64 = 256 << 10;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings {
    pub io: Io,
    /// Small enough for a chunk's arrays to stay in the second-level cache until they are copied.
    pub chunk_bytes: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self { io: Io::Auto, chunk_bytes: 256 << 10 }
    }
}

/// An open source, before any decoding.
pub(crate) struct Raw<'a> {
    store: Store<'a>,
    pub path: Option<PathBuf>,
    /// Where its material libraries and textures are, unless the caller says otherwise.
    pub folder: Option<PathBuf>,
}

enum Store<'a> {
    Memory(Cow<'a, [u8]>),
    Mapped(Mapping, File),
    File(File, u64),
    Once(Box<dyn Read + 'a>),
}

/// One pass over a source's decoded bytes.
pub(crate) struct Input<'a> {
    pub(super) body: Body<'a>,
    /// The first bytes of the body, by which its format is known.
    pub head: Vec<u8>,
    /// The size of the source, which for a stream is not that of the body.
    pub(super) total: Option<u64>,
}

pub(super) enum Body<'a> {
    Direct(Direct<'a>),
    /// With a count of the source's bytes consumed.
    Stream(Box<dyn Read + 'a>, Rc<Cell<u64>>),
}

/// Bytes that any thread can reach at any offset.
#[derive(Clone, Copy)]
pub(super) enum Direct<'a> {
    Memory(&'a [u8]),
    Mapped(&'a Mapping, &'a File),
    File(&'a File, u64),
}

pub(super) fn read_error(error: io::Error) -> Error {
    Error::io("read", error)
}

impl<'a> Raw<'a> {
    pub fn open(source: Source<'a>, io: Io) -> Result<Self> {
        let (store, path, folder) = match source.kind {
            Kind::Bytes(bytes) => (Store::Memory(bytes.into()), None, None),
            Kind::Reader(reader) => (Store::Once(reader), None, None),
            Kind::Stdin => (Store::Once(Box::new(io::stdin().lock())), None, Some(".".into())),
            Kind::Path(path) => {
                let file = File::open(&path).map_err(|error| Error::io("open the file", error))?;
                let folder = folder_of(&path).to_owned();
                (Store::of_file(file, io)?, Some(path), Some(folder))
            }
        };
        Ok(Self { store, path, folder })
    }

    /// Copies a source that can be read only once into a temporary file.
    pub fn make_repeatable(&mut self, folder: &Path, control: &Control) -> Result<()> {
        let Store::Once(reader) = &mut self.store else { return Ok(()) };
        let (file, mut length) = (file::temporary(folder)?, 0);
        drain(reader, control, |bytes| {
            file::write_at(&file, bytes, length).map_err(|error| file::temporary_error(folder, error))?;
            length += bytes.len() as u64;
            Ok(())
        })?;
        self.store = Store::File(file, length);
        Ok(())
    }

    /// Starts a pass from the beginning.
    pub fn input(&mut self) -> Result<Input<'_>> {
        let direct = match &mut self.store {
            Store::Once(reader) => return Input::decoded(reader, None),
            Store::Memory(bytes) => Direct::Memory(bytes),
            Store::Mapped(mapping, file) => Direct::Mapped(mapping, file),
            Store::File(file, length) => Direct::File(file, *length),
        };
        let (mut buffer, total) = (Vec::new(), Some(direct.len()));
        let head = direct.view(0..direct.len().min(HEAD_BYTES as u64), &mut buffer)?.to_vec();
        match is_encoded(&head) {
            true => Input::decoded(direct.reader()?, total),
            false => Ok(Input { body: Body::Direct(direct), head, total }),
        }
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

    /// Line `number` of the text, if the source can be read again.
    pub fn line(&mut self, number: u64) -> Option<Vec<u8>> {
        if matches!(self.store, Store::Once(_)) {
            return None;
        }
        let (mut feed, fetcher) = self.input().ok()?.into_chunks(Settings::default(), false);
        let (mut chunk, mut passed) = (super::Chunk::default(), 0);
        loop {
            fetcher.fetch(feed.next().ok()??, &mut chunk).ok()?;
            let (text, mut cursor) = (chunk.text(), Cursor::default());
            while cursor.offset < text.len() {
                let (line, _) = cursor.next_line(text);
                if passed + u64::from(cursor.line) == number {
                    return Some(line.to_vec());
                }
            }
            passed += u64::from(cursor.line);
            fetcher.release_before(&chunk);
        }
    }
}

pub(super) fn truncated() -> Error {
    read_error(io::Error::new(io::ErrorKind::UnexpectedEof, "the file was truncated while it was being read"))
}

impl Store<'_> {
    fn of_file(file: File, io: Io) -> Result<Self> {
        let metadata = file.metadata().map_err(read_error)?;
        let length = metadata.len();
        if !metadata.is_file() {
            return Ok(Self::Once(Box::new(file)));
        }
        // Some special files claim to be empty, so the claimed length is only a hint here.
        if length == 0 || (length <= SMALL_FILE && io != Io::Mmap) {
            let mut bytes = Vec::with_capacity(length as usize + 1);
            (&file).take(2 * SMALL_FILE).read_to_end(&mut bytes).map_err(read_error)?;
            return Ok(match (bytes.len() as u64) < 2 * SMALL_FILE {
                true => Self::Memory(bytes.into()),
                false => Self::Once(Box::new(io::Cursor::new(bytes).chain(file))),
            });
        }
        if io == Io::Read || (io == Io::Auto && file::is_remote(&file)) {
            return Ok(Self::File(file, length));
        }
        match Mapping::new(&file) {
            Ok(mapping) => Ok(Self::Mapped(mapping, file)),
            Err(_) if io == Io::Auto => Ok(Self::File(file, length)),
            Err(error) => {
                Err(Error::io("map the file", error).with_help("reading it needs no mapping").suggesting(&["io"]))
            }
        }
    }
}

impl<'a> Direct<'a> {
    pub fn len(self) -> u64 {
        match self {
            Self::Memory(bytes) => bytes.len() as u64,
            Self::Mapped(mapping, _) => mapping.bytes().len() as u64,
            Self::File(_, length) => length,
        }
    }

    pub fn slice(self) -> Option<&'a [u8]> {
        match self {
            Self::Memory(bytes) => Some(bytes),
            Self::Mapped(mapping, _) => Some(mapping.bytes()),
            Self::File(..) => None,
        }
    }

    /// The bytes of `range`, read into the start of `buffer` if they are not in memory.
    pub fn view<'b>(self, range: std::ops::Range<u64>, buffer: &'b mut Vec<u8>) -> Result<&'b [u8]>
    where
        'a: 'b,
    {
        let Self::File(file, _) = self else {
            return Ok(&self.slice().unwrap_or_default()[range.start as usize..range.end as usize]);
        };
        let length = (range.end - range.start) as usize;
        lengthen(buffer, length)?;
        match file::read_at(file, &mut buffer[..length], range.start) {
            Ok(()) => Ok(&buffer[..length]),
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Err(truncated()),
            Err(error) => Err(read_error(error)),
        }
    }

    fn reader(self) -> Result<Box<dyn Read + 'a>> {
        match self {
            Self::Memory(bytes) => Ok(Box::new(bytes)),
            Self::Mapped(_, mut file) | Self::File(mut file, _) => {
                file.rewind().map(|()| Box::new(file) as _).map_err(read_error)
            }
        }
    }
}

/// Makes `buffer` at least `length` long. It never shrinks, so that reuse costs no zeroing.
pub(super) fn lengthen(buffer: &mut Vec<u8>, length: usize) -> Result<()> {
    if buffer.len() < length {
        reserve(buffer, length - buffer.len())?;
        buffer.resize(length, 0);
    }
    Ok(())
}

fn drain(reader: &mut dyn Read, control: &Control, mut take: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
    let mut buffer = Vec::new();
    while reader.take(1 << 20).read_to_end(&mut buffer).map_err(read_error)? > 0 {
        control.check_cancelled().and_then(|()| take(&buffer))?;
        buffer.clear();
    }
    Ok(())
}

impl<'a> Input<'a> {
    fn decoded(reader: impl Read + 'a, total: Option<u64>) -> Result<Self> {
        let consumed = Rc::new(Cell::new(0));
        let (reader, head) = decode::unwrap_layers(reader, consumed.clone())?;
        Ok(Self { body: Body::Stream(reader, consumed), head, total })
    }

    /// The length of the body, unless it is a stream.
    pub fn len(&self) -> Option<u64> {
        if let Body::Direct(direct) = self.body { Some(direct.len()) } else { None }
    }

    /// The whole body, aligned: the mapping itself if there is one, else a copy of at most `limit` bytes at `destination`.
    pub fn into_bytes(self, destination: &Destination, limit: Option<u64>, control: &Control) -> Result<Bytes> {
        let mut reader = match self.body {
            Body::Direct(Direct::Mapped(_, file)) => {
                return Mapping::new(file).map(Bytes::new).map_err(|error| Error::io("map the file", error));
            }
            Body::Direct(direct) => direct.reader()?,
            Body::Stream(reader, _) => reader,
        };
        let column = Column::new(destination);
        drain(&mut reader, control, |bytes| match limit.filter(|&limit| column.len() + bytes.len() as u64 > limit) {
            Some(limit) => Err(Error::over_memory_limit(limit)),
            None => column.claim(bytes.len() as u64)?.write(bytes),
        })?;
        column.finish().into_bytes()
    }
}
