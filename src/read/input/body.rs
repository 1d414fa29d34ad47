//! A source's bytes after any decompression, here called its body, and the means to look at their start.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::ops::Range;
use std::rc::Rc;

use super::counting::{ReadCounter, read_some};
use super::decode::{self, BoxedReader};
use super::open::{read_error, truncated};
use crate::diagnostics::error::{Error, Result, reserve};
use crate::exec::Context;
use crate::exec::storage::bytes::{Backing, Bytes};
use crate::exec::storage::column::{Column, Destination};
use crate::exec::storage::file;
use crate::exec::storage::mapping::Mapping;

/// How much of an input is examined first. The amount doubles until it is enough.
const FIRST_HEAD_BYTES: usize = 2048;

/// A source that is ready to be read once from its start.
pub(crate) struct Input<'a> {
    pub(super) body: Body<'a>,
    /// The first bytes of the body. For a stream, they have been taken from it already.
    pub(super) head: Vec<u8>,
    /// Whether they are the whole body.
    pub(super) has_ended: bool,
    /// The size of the source, which for a compressed one is not that of the body.
    pub(super) total: Option<u64>,
    length: Option<u64>,
}

/// The start of an input.
#[derive(Clone, Copy)]
pub(crate) struct Head<'a> {
    pub bytes: &'a [u8],
    /// Whether the input ends here.
    pub is_whole: bool,
    /// Whether no longer head will follow, because the input or the limit has been reached.
    pub is_final: bool,
    /// The length of the input, where that is known.
    pub length: Option<u64>,
}

pub(super) enum Body<'a> {
    RandomAccess(RandomAccess<'a>),
    Stream(BoxedReader<'a>, Rc<ReadCounter>),
}

/// Bytes that any thread can reach at any offset.
#[derive(Clone, Copy)]
pub(crate) enum RandomAccess<'a> {
    Memory(&'a [u8]),
    Mapped(&'a Mapping, &'a File),
    File(&'a File, u64),
}

impl<'a> Input<'a> {
    pub(super) fn of_random_access(random_access: RandomAccess<'a>) -> Self {
        let length = Some(random_access.len());
        Self { body: Body::RandomAccess(random_access), head: Vec::new(), has_ended: false, total: length, length }
    }

    /// Stands in for an input of `length` bytes that a format has taken [whole](Self::into_bytes), in a pass of
    /// numbered tasks.
    #[cfg_attr(not(feature = "laz"), allow(dead_code))]
    pub fn for_tasks(length: usize) -> Self {
        let length = Some(length as u64);
        Self { total: length, length, ..Self::of_random_access(RandomAccess::Memory(&[])) }
    }

    /// `length` is the number of bytes that `reader` will give, where that is known.
    pub(super) fn of_stream(
        reader: BoxedReader<'a>,
        counter: Rc<ReadCounter>,
        total: Option<u64>,
        length: Option<u64>,
    ) -> Result<Self> {
        let (reader, was_wrapped) = decode::unwrap_layers(reader)?;
        let length = length.filter(|_| !was_wrapped);
        Ok(Self { body: Body::Stream(reader, counter), head: Vec::new(), has_ended: false, total, length })
    }

    /// The `length` bytes that a format's own decoder gives. Reading them never blocks, and they are not unpacked further.
    #[cfg(feature = "laz")]
    pub fn of_decoded(reader: impl Read + 'a, length: u64) -> Self {
        let counter = ReadCounter::new(super::counting::StreamKind::NeverBlocks);
        let body = Body::Stream(counter.wrap(reader), counter);
        Self { body, head: Vec::new(), has_ended: false, total: Some(length), length: Some(length) }
    }

    /// The means to read at any offset from any thread, unless it is a stream. A mapped file is read and not mapped, so
    /// that scattered reads leave no pages in memory.
    pub fn random_access(&self) -> Option<RandomAccess<'a>> {
        match self.body {
            Body::RandomAccess(whole @ RandomAccess::Mapped(_, file)) => Some(RandomAccess::File(file, whole.len())),
            Body::RandomAccess(whole) => Some(whole),
            Body::Stream(..) => None,
        }
    }

    /// The length of the body, where that is known.
    pub fn len(&self) -> Option<u64> {
        self.length
    }

    /// Whether any offset can be reached, so that the input can be read again.
    pub fn is_random_access(&self) -> bool {
        matches!(self.body, Body::RandomAccess(_))
    }

    /// Calls `decide` with ever more of the start, up to `limit` bytes, until it returns an answer. It must return one
    /// for a [final](Head::is_final) head. A pipe is asked for no more than the answer needs.
    pub fn examine<T>(&mut self, limit: usize, mut decide: impl FnMut(Head) -> Result<Option<T>>) -> Result<T> {
        let mut answer = None;
        self.examine_until(limit, &mut |head| {
            answer = decide(head)?;
            Ok(answer.is_some())
        })?;
        Ok(answer.expect("the head grows until there is an answer"))
    }

    /// Like [`Self::examine`], for a caller that only needs to say when it has seen enough.
    pub(super) fn examine_until(
        &mut self,
        limit: usize,
        is_enough: &mut dyn FnMut(Head) -> Result<bool>,
    ) -> Result<()> {
        let mut wanted = FIRST_HEAD_BYTES.min(limit);
        // The bytes that an earlier call has read may be enough.
        let mut needs_more = self.head.is_empty();
        loop {
            if needs_more {
                self.extend_head(wanted)?;
            }
            needs_more = true;
            let bytes = &self.head[..self.head.len().min(wanted)];
            let is_whole = self.has_ended && bytes.len() == self.head.len();
            let length = self.length.or(is_whole.then_some(bytes.len() as u64));
            let head = Head { bytes, is_whole, is_final: is_whole || bytes.len() == limit, length };
            if is_enough(head)? {
                return Ok(());
            }
            assert!(!head.is_final, "a final head needs an answer");
            if bytes.len() == wanted {
                wanted = limit.min(2 * wanted);
            }
        }
    }

    /// Lengthens the head to `wanted` bytes. If a pipe has no more for now, one more line is enough.
    fn extend_head(&mut self, wanted: usize) -> Result<()> {
        if self.has_ended || self.head.len() >= wanted {
            return Ok(());
        }
        let (reader, counter) = match &mut self.body {
            Body::Stream(reader, counter) => (reader, counter),
            Body::RandomAccess(random_access) => {
                self.head = random_access.view(0..random_access.len().min(wanted as u64), &mut Vec::new())?.to_vec();
                self.has_ended = self.head.len() as u64 == random_access.len();
                return Ok(());
            }
        };
        let known = self.head.len();
        let mut filled = known;
        self.head.resize(wanted, 0);
        while filled < wanted && !self.has_ended {
            let count = read_some(reader, &mut self.head[filled..]).map_err(read_error)?;
            self.has_ended = count == 0;
            filled += count;
            // Examining a long head again after every line would take quadratic time.
            let is_worth_a_look = filled <= FIRST_HEAD_BYTES || filled - known >= known / 16;
            if is_worth_a_look && self.head[filled - count..filled].contains(&b'\n') && counter.may_block() {
                break;
            }
        }
        self.head.truncate(filled);
        Ok(())
    }

    /// The whole body, aligned: the mapping itself if there is one, else a copy of at most `limit` bytes at `destination`.
    pub fn into_bytes(self, destination: &Destination, limit: Option<u64>, context: &Context) -> Result<Bytes> {
        let mut reader = match self.body {
            Body::RandomAccess(RandomAccess::Mapped(_, file)) => {
                return Mapping::new(file).map(Bytes::new).map_err(|error| Error::io("map the file", error));
            }
            Body::RandomAccess(random_access) => random_access.reader_from(0)?,
            Body::Stream(reader, _) => decode::rejoined(self.head, self.has_ended, reader),
        };
        let column = Column::new(destination);
        drain(&mut reader, context, |bytes| match limit.filter(|&limit| column.len() + bytes.len() as u64 > limit) {
            Some(limit) => Err(Error::over_memory_limit(limit)),
            None => column.claim(bytes.len() as u64)?.write(bytes),
        })?;
        column.finish().into_bytes()
    }
}

impl<'a> RandomAccess<'a> {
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
    pub fn view<'b>(self, range: Range<u64>, buffer: &'b mut Vec<u8>) -> Result<&'b [u8]>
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

    /// A hint that `range` need not stay in memory.
    pub fn release(self, range: Range<u64>) {
        if let Self::Mapped(mapping, _) = self {
            mapping.release(range.start as usize..range.end as usize);
        }
    }

    pub(super) fn reader_from(self, start: u64) -> Result<BoxedReader<'a>> {
        match self {
            Self::Memory(bytes) => Ok(Box::new(&bytes[start as usize..])),
            Self::Mapped(_, mut file) | Self::File(mut file, _) => {
                file.seek(io::SeekFrom::Start(start)).map(|_| Box::new(file) as _).map_err(read_error)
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

pub(super) fn drain(reader: &mut dyn Read, context: &Context, mut take: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
    let mut buffer = Vec::new();
    while reader.take(1 << 20).read_to_end(&mut buffer).map_err(read_error)? > 0 {
        context.check_cancelled()?;
        take(&buffer)?;
        buffer.clear();
    }
    Ok(())
}
