//! Hands out an input as chunks of whole statements.
//!
//! Where any offset can be reached, a ticket is just a number, and its worker finds the chunk: the statements that
//! start within its stretch. A stream is read and cut by the thread that issues the tickets.

use std::io::Read;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use super::cut::{LOOK_BACK, first_cut, last_cut};
use super::open::{Body, Direct, Input, Settings, lengthen, read_error};
use crate::diagnostics::error::Result;
use crate::storage::bytes::Backing;
use crate::storage::file;
use crate::text::lines::LONGEST_LINE;

/// Mapped input is released in stretches of this size. A release interrupts every core.
const STRIDE: u64 = 16 << 20;
const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

/// Why a chunk ends where it does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Ending {
    /// At a line end, or at the end of the input.
    #[default]
    Whole,
    /// No cut came within the limit, so the last statement is incomplete.
    Overlong,
}

#[derive(Default)]
pub(crate) struct Chunk<'a> {
    borrowed: Option<&'a [u8]>,
    buffer: Vec<u8>,
    range: Range<usize>,
    /// The stretch of the source that this chunk accounts for.
    stretch: Range<u64>,
    pub ending: Ending,
}

impl Chunk<'_> {
    pub fn text(&self) -> &[u8] {
        let text = &self.borrowed.unwrap_or(&self.buffer)[self.range.clone()];
        if self.stretch.start == 0 { text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text) } else { text }
    }

    /// The bytes of the source up to and including this chunk.
    pub fn consumed(&self) -> u64 {
        self.stretch.end
    }
}

pub(crate) enum Ticket<'a> {
    Stretch(Range<u64>),
    Ready(Chunk<'a>),
}

type Buffers = Arc<Mutex<Vec<Vec<u8>>>>;

/// Issues tickets, in order.
pub(crate) struct Feed<'a> {
    input: Input<'a>,
    fetcher: Fetcher<'a>,
    chunk_bytes: usize,
    position: u64,
    /// What a stream gave beyond its last cut.
    carried: Vec<u8>,
    ended: bool,
}

/// Turns tickets into chunks, on any thread.
#[derive(Clone)]
pub(crate) struct Fetcher<'a> {
    direct: Option<Direct<'a>>,
    continuations: bool,
    spare: Buffers,
}

impl<'a> Input<'a> {
    /// With `continuations`, no chunk ends at a line whose last character is a backslash.
    pub fn into_chunks(self, settings: Settings, continuations: bool) -> (Feed<'a>, Fetcher<'a>) {
        let direct = if let Body::Direct(direct) = self.body { Some(direct) } else { None };
        if let Some(Direct::Mapped(_, file) | Direct::File(file, _)) = direct {
            file::expect_sequential(file);
        }
        if let Some(Direct::Mapped(mapping, _)) = direct {
            mapping.expect_sequential();
        }
        let (fetcher, chunk_bytes) =
            (Fetcher { direct, continuations, spare: Buffers::default() }, settings.chunk_bytes);
        (
            Feed { input: self, fetcher: fetcher.clone(), chunk_bytes, position: 0, carried: Vec::new(), ended: false },
            fetcher,
        )
    }
}

impl<'a> Feed<'a> {
    /// The size of the source, for progress.
    pub fn total(&self) -> Option<u64> {
        self.input.total
    }

    /// How many chunks may be under way at once.
    pub fn most_open(&self) -> usize {
        let is_small = self.input.len().is_some_and(|length| length <= self.chunk_bytes as u64);
        if is_small { 1 } else { usize::MAX }
    }

    pub fn next(&mut self) -> Result<Option<Ticket<'a>>> {
        let start = self.position;
        let (reader, consumed) = match &mut self.input.body {
            Body::Direct(direct) => {
                self.position = direct.len().min(start + self.chunk_bytes as u64);
                return Ok((start < self.position).then_some(Ticket::Stretch(start..self.position)));
            }
            Body::Stream(..) if self.ended => return Ok(None),
            Body::Stream(reader, consumed) => (reader, consumed),
        };
        let mut buffer = self.fetcher.spare.lock().unwrap_or_else(PoisonError::into_inner).pop().unwrap_or_default();
        let mut filled = self.carried.len();
        lengthen(&mut buffer, filled)?;
        buffer[..filled].copy_from_slice(&self.carried);
        let (end, ending) = loop {
            let (searched, wanted) = (filled, filled + self.chunk_bytes);
            lengthen(&mut buffer, wanted)?;
            filled += read_fully(reader, &mut buffer[filled..wanted])?;
            self.ended = filled < wanted;
            if self.ended {
                break (filled, Ending::Whole);
            } else if let Some(cut) = last_cut(&buffer[..filled], searched, self.fetcher.continuations) {
                break (cut, Ending::Whole);
            } else if filled > LONGEST_LINE + 2 {
                self.ended = true;
                break (filled, Ending::Overlong);
            }
        };
        self.carried.clear();
        self.carried.extend_from_slice(&buffer[end..filled]);
        self.position = consumed.get();
        Ok(Some(Ticket::Ready(Chunk { borrowed: None, buffer, range: 0..end, stretch: start..self.position, ending })))
    }
}

fn read_fully(reader: &mut dyn Read, buffer: &mut [u8]) -> Result<usize> {
    let mut filled = 0;
    while filled < buffer.len() {
        match reader.read(&mut buffer[filled..]) {
            Ok(0) => break,
            Ok(count) => filled += count,
            Err(error) if error.kind() == std::io::ErrorKind::Interrupted => {}
            Err(error) => return Err(read_error(error)),
        }
    }
    Ok(filled)
}

impl<'a> Fetcher<'a> {
    pub fn fetch(&self, ticket: Ticket<'a>, chunk: &mut Chunk<'a>) -> Result<()> {
        match (ticket, self.direct) {
            (Ticket::Stretch(stretch), Some(direct)) => self.find(direct, stretch, chunk),
            (Ticket::Stretch(_), None) => unreachable!("a stream's tickets hold their chunks"),
            (Ticket::Ready(ready), direct) => {
                let used = std::mem::replace(chunk, ready).buffer;
                if direct.is_none() {
                    self.spare.lock().unwrap_or_else(PoisonError::into_inner).push(used);
                }
                Ok(())
            }
        }
    }

    fn find(&self, direct: Direct<'a>, stretch: Range<u64>, chunk: &mut Chunk<'a>) -> Result<()> {
        let base = stretch.start.saturating_sub(LOOK_BACK as u64 + 2);
        let (from, until) = ((stretch.start - base) as usize, (stretch.end - base) as usize);
        let mut reach = 1024;
        let (range, ending) = loop {
            let limit = direct.len().min(stretch.end + reach as u64);
            let text = direct.view(base..limit, &mut chunk.buffer)?;
            let start = if stretch.start == 0 { Some(0) } else { first_cut(text, from, until, self.continuations) };
            let Some(start) = start else { break (0..0, Ending::Whole) };
            match first_cut(text, until, usize::MAX, self.continuations) {
                Some(end) => break (start..end, Ending::Whole),
                None if limit == direct.len() => break (start..text.len(), Ending::Whole),
                None if reach > LONGEST_LINE => break (start..text.len(), Ending::Overlong),
                None => reach = (8 * reach).min(LONGEST_LINE + 3),
            }
        };
        chunk.borrowed = direct.slice().map(|bytes| &bytes[base as usize..]);
        (chunk.range, chunk.stretch, chunk.ending) = (range, stretch, ending);
        Ok(())
    }

    /// Lets go of mapped input behind a chunk that has been committed.
    pub fn release_before(&self, chunk: &Chunk) {
        if let Some(Direct::Mapped(mapping, _)) = self.direct
            && crosses_stride(&chunk.stretch)
        {
            let [start, end] = [chunk.stretch.start, chunk.stretch.end].map(|offset| offset / STRIDE * STRIDE);
            // A neighbour's look back, or the kernel's mapping around a fault, may have brought in earlier pages.
            mapping.release(start.saturating_sub(STRIDE) as usize..end as usize);
        }
    }
}

fn crosses_stride(stretch: &Range<u64>) -> bool {
    stretch.start / STRIDE != stretch.end / STRIDE
}
