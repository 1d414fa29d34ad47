//! Hands out an input as chunks of whole statements or records.
//!
//! Where any offset can be reached, a ticket is just a stretch, and its worker finds the chunk: the statements that
//! start within it. A stream is read and cut by the thread that issues the tickets.

use std::io::Read;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use super::body::{Body, Direct, Input, lengthen};
use super::cut::{Cut, LOOK_BACK, LineRule};
use super::open::{Settings, read_error};
use super::tap::read_some;
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::exec::Next;
use crate::exec::storage::file;
use crate::text::lines::{BYTE_ORDER_MARK, LONGEST_LINE};

/// Mapped input is released in stretches of this size. A release interrupts every core.
const STRIDE: u64 = 8 << 20;
/// One record can be all the triangle strips of a mesh.
const LONGEST_RECORD: usize = 1 << 30;

/// Why a chunk ends where it does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Ending {
    /// At a cut, or at the end of the input.
    #[default]
    Whole,
    /// No cut came within the limit, so the last statement is incomplete.
    Overlong,
    /// It is the unfinished row that the input ends with.
    Last,
}

#[derive(Default)]
pub(crate) struct Chunk<'a> {
    borrowed: Option<&'a [u8]>,
    buffer: Vec<u8>,
    /// Where in the body `borrowed` or `buffer` starts.
    base: u64,
    range: Range<usize>,
    /// The stretch of the source that this chunk accounts for.
    stretch: Range<u64>,
    pub ending: Ending,
}

impl Chunk<'_> {
    pub fn bytes(&self) -> &[u8] {
        &self.borrowed.unwrap_or(&self.buffer)[self.range.clone()]
    }

    /// Where in the body it starts.
    pub fn offset(&self) -> u64 {
        self.base + self.range.start as u64
    }

    /// The bytes of the source up to and including this chunk.
    pub fn consumed(&self) -> u64 {
        self.stretch.end
    }

    /// A copy from `start` on, as the last chunk of the input. It is [put before](Self::prepend) the next, if one comes.
    pub fn remainder(&self, start: usize) -> Chunk<'static> {
        let buffer = self.bytes()[start..].to_vec();
        let base = self.offset() + start as u64;
        Chunk {
            borrowed: None,
            range: 0..buffer.len(),
            buffer,
            base,
            stretch: self.stretch.clone(),
            ending: Ending::Last,
        }
    }

    pub fn prepend(&mut self, remainder: Chunk) {
        let Chunk { mut buffer, base, .. } = remainder;
        buffer.extend_from_slice(self.bytes());
        self.borrowed = None;
        self.base = base;
        self.range = 0..buffer.len();
        self.buffer = buffer;
    }

    fn drop_byte_order_mark(&mut self) {
        if self.offset() == 0 && self.bytes().starts_with(BYTE_ORDER_MARK) {
            self.range.start += BYTE_ORDER_MARK.len();
        }
    }
}

pub(crate) enum Ticket<'a> {
    Stretch(Range<u64>),
    Ready(Chunk<'a>),
}

type Buffers = Arc<Mutex<Vec<Vec<u8>>>>;

/// Issues tickets, in order.
pub(crate) struct Feed<'a> {
    /// For a stream, its head is what has been read beyond the last cut.
    input: Input<'a>,
    spare: Buffers,
    chunk_bytes: usize,
    /// Where in the body the next chunk starts.
    position: u64,
    /// How much of a stream's head has been handed out.
    used: usize,
    consumed: u64,
    /// Whether no ticket has been issued since the last pause.
    is_settled: bool,
}

/// Turns tickets into chunks, on any thread.
pub(crate) struct Fetcher<'a> {
    direct: Option<Direct<'a>>,
    rule: Option<LineRule>,
    /// Where the first chunk starts.
    start: u64,
    spare: Buffers,
}

impl<'a> Input<'a> {
    pub fn into_feed(self, settings: &Settings) -> Feed<'a> {
        if let Body::Direct(Direct::Mapped(_, file) | Direct::File(file, _)) = self.body {
            file::expect_sequential(file);
        }
        if let Body::Direct(Direct::Mapped(mapping, _)) = self.body {
            mapping.expect_sequential();
        }
        let chunk_bytes = settings.chunk_bytes;
        Feed {
            input: self,
            spare: Buffers::default(),
            chunk_bytes,
            position: 0,
            used: 0,
            consumed: 0,
            is_settled: true,
        }
    }
}

impl<'a> Feed<'a> {
    /// The size of the source, for progress.
    pub fn total(&self) -> Option<u64> {
        self.input.total
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    pub fn is_direct(&self) -> bool {
        self.input.is_direct()
    }

    /// Passes over a header that has been examined. Only a [direct](Self::is_direct) input can go anywhere else.
    pub fn seek(&mut self, position: u64) {
        if !self.is_direct() {
            self.used += (position - self.position) as usize;
        }
        self.position = position;
    }

    /// How many chunks may be under way at once.
    pub fn most_open(&self) -> usize {
        let is_small = self.input.len().is_some_and(|length| length <= self.chunk_bytes as u64);
        if is_small { 1 } else { usize::MAX }
    }

    pub fn fetcher(&self, cut: &Cut) -> Fetcher<'a> {
        Fetcher {
            direct: if let Body::Direct(direct) = self.input.body { Some(direct) } else { None },
            rule: if let Cut::Lines(rule) = cut { Some(*rule) } else { None },
            start: self.position,
            spare: self.spare.clone(),
        }
    }

    /// Ends when `cut` has had all its records, or the input has no further whole one.
    pub fn next(&mut self, cut: &mut Cut) -> Result<Next<Ticket<'a>>> {
        match self.input.body {
            _ if cut.left() == 0 => Ok(Next::End),
            Body::Direct(direct) => self.next_stretch(direct, cut),
            Body::Stream(..) => self.next_of_stream(cut),
        }
    }

    /// The next `length` bytes, or as many as the input has. Later chunks still hold them.
    pub fn peek(&mut self, length: usize) -> Result<&[u8]> {
        let Input { body, head, has_ended, .. } = &mut self.input;
        match body {
            Body::Direct(direct) => direct.view(self.position..direct.len().min(self.position + length as u64), head),
            Body::Stream(reader, _) => {
                let end = self.used + length;
                if !*has_ended && head.len() < end {
                    reader.take((end - head.len()) as u64).read_to_end(head).map_err(read_error)?;
                    *has_ended = head.len() < end;
                }
                Ok(&head[self.used..end.min(head.len())])
            }
        }
    }

    /// Reads to the end, and returns how many bytes were left and whether they were all blank.
    pub fn drain(&mut self) -> Result<(u64, bool)> {
        let mut cut = Cut::Records { size: 1, left: u64::MAX };
        let fetcher = self.fetcher(&cut);
        let start = self.position;
        let mut chunk = Chunk::default();
        let mut is_blank = true;
        loop {
            match self.next(&mut cut)? {
                Next::Task(ticket) if is_blank || !self.is_direct() => fetcher.fetch(ticket, &mut chunk)?,
                Next::Task(_) | Next::Pause => continue,
                Next::End => return Ok((self.position - start, is_blank)),
            }
            is_blank &= chunk.bytes().trim_ascii().is_empty();
        }
    }

    fn next_stretch(&mut self, direct: Direct<'a>, cut: &mut Cut) -> Result<Next<Ticket<'a>>> {
        let start = self.position;
        let rest = direct.len().saturating_sub(start);
        self.position += match cut {
            Cut::Lines(_) => rest.min(self.chunk_bytes as u64),
            Cut::Records { size, left } => {
                let count = (self.chunk_bytes.div_ceil(*size) as u64).min(*left).min(rest / *size as u64);
                *left -= count;
                count * *size as u64
            }
            Cut::Walk { .. } => {
                let mut reach = self.chunk_bytes;
                loop {
                    let ahead = direct.view(start..start + rest.min(reach as u64), &mut self.input.head)?;
                    match cut.take_records(ahead) {
                        0 if (reach as u64) < rest => reach = further(reach, start)?,
                        length => break length as u64,
                    }
                }
            }
        };
        Ok(if start < self.position { Next::Task(Ticket::Stretch(start..self.position)) } else { Next::End })
    }

    fn next_of_stream(&mut self, cut: &mut Cut) -> Result<Next<Ticket<'a>>> {
        let Input { body: Body::Stream(reader, gauge), head: carried, has_ended, .. } = &mut self.input else {
            unreachable!("only a stream comes here")
        };
        let mut buffer = self.spare.lock().unwrap_or_else(PoisonError::into_inner).pop().unwrap_or_default();
        let mut filled = 0;
        let mut searched = 0;
        let mut wanted = self.chunk_bytes;
        let mut must_read = false;
        let (end, ending) = loop {
            lengthen(&mut buffer, wanted)?;
            let known = (wanted - filled).min(carried.len() - self.used);
            buffer[filled..filled + known].copy_from_slice(&carried[self.used..self.used + known]);
            filled += known;
            self.used += known;
            let mut is_dry = false;
            while filled < wanted && !*has_ended && !is_dry {
                is_dry = !std::mem::take(&mut must_read) && gauge.may_block();
                if !is_dry {
                    let count = read_some(reader, &mut buffer[filled..wanted]).map_err(read_error)?;
                    *has_ended = count == 0;
                    filled += count;
                }
            }
            let is_last = *has_ended && self.used == carried.len();
            let end = match cut {
                Cut::Lines(_) if is_last => filled,
                Cut::Lines(rule) => rule.last_cut(&buffer[..filled], searched).unwrap_or(0),
                _ => cut.take_records(&buffer[..filled]),
            };
            searched = filled;
            match cut {
                _ if end > 0 || is_last => break (end, Ending::Whole),
                Cut::Lines(_) if filled > LONGEST_LINE + 2 => break (filled, Ending::Overlong),
                _ if is_dry && self.is_settled => must_read = true,
                // Work that is under way may hold an error, which must not wait for the pipe.
                _ if is_dry => break (0, Ending::Whole),
                Cut::Lines(_) => wanted += self.chunk_bytes,
                _ => wanted = further(wanted, self.position)?,
            }
        };
        // What lies beyond the cut goes back in front of what is still carried.
        match self.used.checked_sub(filled - end).filter(|_| self.used < carried.len()) {
            Some(used) => self.used = used,
            None => {
                carried.clear();
                carried.extend_from_slice(&buffer[end..filled]);
                self.used = 0;
            }
        }
        self.is_settled = end == 0;
        if end == 0 {
            self.spare.lock().unwrap_or_else(PoisonError::into_inner).push(buffer);
            return Ok(if *has_ended { Next::End } else { Next::Pause });
        }
        *has_ended |= ending == Ending::Overlong;
        let stretch = std::mem::replace(&mut self.consumed, gauge.consumed())..self.consumed;
        let chunk = Chunk { borrowed: None, buffer, base: self.position, range: 0..end, stretch, ending };
        self.position += end as u64;
        Ok(Next::Task(Ticket::Ready(chunk)))
    }
}

/// How much to look at next, for the end of the record at `start`.
fn further(reach: usize, start: u64) -> Result<usize> {
    if reach >= LONGEST_RECORD {
        let message = format!("the row at byte {start} is longer than the limit of {} MiB", LONGEST_RECORD >> 20);
        return Err(Error::new(ErrorKind::Limit, message).at_byte(start));
    }
    Ok(LONGEST_RECORD.min(2 * reach))
}

impl<'a> Fetcher<'a> {
    pub fn fetch(&self, ticket: Ticket<'a>, chunk: &mut Chunk<'a>) -> Result<()> {
        match (ticket, self.direct) {
            (Ticket::Stretch(stretch), Some(direct)) => {
                (chunk.base, chunk.range, chunk.ending) = match self.rule {
                    Some(rule) => self.find_lines(direct, rule, &stretch, &mut chunk.buffer)?,
                    None => (stretch.start, 0..direct.view(stretch.clone(), &mut chunk.buffer)?.len(), Ending::Whole),
                };
                chunk.borrowed = direct.slice().map(|bytes| &bytes[chunk.base as usize..]);
                chunk.stretch = stretch;
            }
            (Ticket::Stretch(_), None) => unreachable!("a stream's tickets hold their chunks"),
            (Ticket::Ready(ready), _) => {
                let used = std::mem::replace(chunk, ready).buffer;
                self.spare.lock().unwrap_or_else(PoisonError::into_inner).push(used);
            }
        }
        if self.rule.is_some() {
            chunk.drop_byte_order_mark();
        }
        Ok(())
    }

    /// Where what was viewed starts, and the statements in it that start within `stretch`.
    fn find_lines(
        &self,
        direct: Direct<'a>,
        rule: LineRule,
        stretch: &Range<u64>,
        buffer: &mut Vec<u8>,
    ) -> Result<(u64, Range<usize>, Ending)> {
        let base = stretch.start.saturating_sub(LOOK_BACK as u64 + 2).max(self.start);
        let from = (stretch.start - base) as usize;
        let until = (stretch.end - base) as usize;
        let mut reach = 1024;
        loop {
            let limit = direct.len().min(stretch.end + reach as u64);
            let text = direct.view(base..limit, buffer)?;
            let start = if stretch.start == self.start { Some(0) } else { rule.first_cut(text, from, until) };
            let Some(start) = start else { return Ok((base, 0..0, Ending::Whole)) };
            match rule.first_cut(text, until, usize::MAX) {
                Some(end) => return Ok((base, start..end, Ending::Whole)),
                None if limit == direct.len() => return Ok((base, start..text.len(), Ending::Whole)),
                None if reach > LONGEST_LINE => return Ok((base, start..text.len(), Ending::Overlong)),
                None => reach = (8 * reach).min(LONGEST_LINE + 3),
            }
        }
    }

    /// Lets go of mapped input behind a chunk that has been committed.
    pub fn release_before(&self, chunk: &Chunk) {
        let [start, end] = [chunk.stretch.start, chunk.stretch.end].map(|offset| offset / STRIDE * STRIDE);
        if let Some(direct) = self.direct.filter(|_| start < end) {
            // A neighbour's look back, or the kernel's mapping around a fault, may have brought in earlier pages.
            direct.release(start.saturating_sub(STRIDE)..end);
        }
    }
}
