//! Hands out an input as chunks of whole statements or records.
//!
//! For an input with random access, a task is only a range of bytes. The worker finds the chunk itself: the statements
//! that start within that range. A stream is read and split by the thread that hands out the tasks.

use std::io::Read;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use super::body::{Body, Input, RandomAccess, lengthen};
use super::chunking::{Chunking, LOOK_BACK, LineRule};
use super::counting::read_some;
use super::open::{InputSettings, read_error};
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::exec::Next;
use crate::exec::storage::file;
use crate::text::lines::{BYTE_ORDER_MARK, LONGEST_LINE};

/// Mapped input is released in pieces of this size, because each release interrupts every core.
const RELEASE_BYTES: u64 = 8 << 20;
/// One record can be all the triangle strips of a mesh.
const LONGEST_RECORD: usize = 1 << 30;

/// Why a chunk ends where it does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Ending {
    /// It ends after a whole statement or record, or at the end of the input.
    #[default]
    Whole,
    /// No line ended within the limit on its length, so the last statement is incomplete.
    Overlong,
    /// It is the unfinished row that the input ends with.
    Last,
}

/// A piece of the input that one worker decodes.
#[derive(Default)]
pub(crate) struct Chunk<'a> {
    borrowed: Option<&'a [u8]>,
    buffer: Vec<u8>,
    /// Where in the body `borrowed` or `buffer` starts.
    base: u64,
    range: Range<usize>,
    /// The range of the source, before any decompression, that this chunk accounts for.
    source_range: Range<u64>,
    pub ending: Ending,
    /// Its number under [`Chunking::Tasks`].
    pub task_number: usize,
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
        self.source_range.end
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
            source_range: self.source_range.clone(),
            ending: Ending::Last,
            task_number: 0,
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

/// What a worker needs to get its chunk: a range of an input with random access, or a chunk that was read from a
/// stream.
pub(crate) enum ChunkTask<'a> {
    Range(Range<u64>),
    Ready(Chunk<'a>),
    /// A number under [`Chunking::Tasks`], and how much of the source counts as read after that task.
    Numbered(usize, u64),
}

type Buffers = Arc<Mutex<Vec<Vec<u8>>>>;

/// Hands out tasks in file order.
pub(crate) struct Feed<'a> {
    /// For a stream, `input.head` holds what has been read beyond the last chunk.
    input: Input<'a>,
    spare: Buffers,
    chunk_bytes: usize,
    /// Where in the body the next chunk starts.
    position: u64,
    /// How much of a stream's head has been handed out.
    used: usize,
    consumed: u64,
    /// Whether no task has been handed out since the last pause, so that waiting for the stream delays nothing.
    is_idle: bool,
}

/// Turns tasks into chunks, on any thread.
pub(crate) struct Fetcher<'a> {
    random_access: Option<RandomAccess<'a>>,
    rule: Option<LineRule>,
    /// Where the first chunk starts.
    start: u64,
    spare: Buffers,
}

impl<'a> Input<'a> {
    pub fn into_feed(self, settings: &InputSettings) -> Feed<'a> {
        if let Body::RandomAccess(RandomAccess::Mapped(_, file) | RandomAccess::File(file, _)) = self.body {
            file::expect_sequential(file);
        }
        if let Body::RandomAccess(RandomAccess::Mapped(mapping, _)) = self.body {
            mapping.expect_sequential();
        }
        let chunk_bytes = settings.chunk_bytes;
        Feed { input: self, spare: Buffers::default(), chunk_bytes, position: 0, used: 0, consumed: 0, is_idle: true }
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

    pub fn is_random_access(&self) -> bool {
        self.input.is_random_access()
    }

    /// Moves to `position`. A stream can only move forward, and only within the head that has been examined.
    pub fn seek(&mut self, position: u64) {
        if !self.is_random_access() {
            self.used += (position - self.position) as usize;
        }
        self.position = position;
    }

    /// How many chunks may be under way at once.
    pub fn most_open(&self) -> usize {
        let is_small = self.input.len().is_some_and(|length| length <= self.chunk_bytes as u64);
        if is_small { 1 } else { usize::MAX }
    }

    pub fn fetcher(&self, chunking: &Chunking) -> Fetcher<'a> {
        Fetcher {
            random_access: if let Body::RandomAccess(random_access) = self.input.body {
                Some(random_access)
            } else {
                None
            },
            rule: if let Chunking::Lines(rule) = chunking { Some(*rule) } else { None },
            start: self.position,
            spare: self.spare.clone(),
        }
    }

    /// The next task. There is none once `chunking` has had all its records, or the input has no further whole one.
    pub fn next(&mut self, chunking: &mut Chunking) -> Result<Next<ChunkTask<'a>>> {
        match self.input.body {
            _ if chunking.left() == 0 => Ok(Next::End),
            Body::RandomAccess(random_access) => self.next_range(random_access, chunking),
            Body::Stream(..) => self.next_of_stream(chunking),
        }
    }

    /// The next `length` bytes, or as many as the input has. Later chunks still hold them.
    pub fn peek(&mut self, length: usize) -> Result<&[u8]> {
        let Input { body, head, has_ended, .. } = &mut self.input;
        match body {
            Body::RandomAccess(random_access) => {
                random_access.view(self.position..random_access.len().min(self.position + length as u64), head)
            }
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
        let mut chunking = Chunking::Records { size: 1, left: u64::MAX };
        let fetcher = self.fetcher(&chunking);
        let start = self.position;
        let mut chunk = Chunk::default();
        let mut is_blank = true;
        loop {
            match self.next(&mut chunking)? {
                Next::Task(task) if is_blank || !self.is_random_access() => fetcher.fetch(task, &mut chunk)?,
                Next::Task(_) | Next::Pause => continue,
                Next::End => return Ok((self.position - start, is_blank)),
            }
            is_blank &= chunk.bytes().trim_ascii().is_empty();
        }
    }

    fn next_range(&mut self, random_access: RandomAccess<'a>, chunking: &mut Chunking) -> Result<Next<ChunkTask<'a>>> {
        let start = self.position;
        let rest = random_access.len().saturating_sub(start);
        self.position += match chunking {
            Chunking::Lines(_) => rest.min(self.chunk_bytes as u64),
            Chunking::Records { size, left } => {
                let count = (self.chunk_bytes.div_ceil(*size) as u64).min(*left).min(rest / *size as u64);
                *left -= count;
                count * *size as u64
            }
            Chunking::Tasks { count, next } => {
                *next += 1;
                let consumed = u128::from(self.total().unwrap_or(0)) * *next as u128 / *count as u128;
                return Ok(Next::Task(ChunkTask::Numbered(*next - 1, consumed as u64)));
            }
            Chunking::VariableRecords { .. } => {
                let mut reach = self.chunk_bytes;
                loop {
                    let ahead = random_access.view(start..start + rest.min(reach as u64), &mut self.input.head)?;
                    match chunking.take_records(ahead) {
                        0 if (reach as u64) < rest => reach = further(reach, start)?,
                        length => break length as u64,
                    }
                }
            }
        };
        Ok(if start < self.position { Next::Task(ChunkTask::Range(start..self.position)) } else { Next::End })
    }

    fn next_of_stream(&mut self, chunking: &mut Chunking) -> Result<Next<ChunkTask<'a>>> {
        let Input { body: Body::Stream(reader, counter), head: carried, has_ended, .. } = &mut self.input else {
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
            let mut would_block = false;
            while filled < wanted && !*has_ended && !would_block {
                would_block = !std::mem::take(&mut must_read) && counter.may_block();
                if !would_block {
                    let count = read_some(reader, &mut buffer[filled..wanted]).map_err(read_error)?;
                    *has_ended = count == 0;
                    filled += count;
                }
            }
            let is_last = *has_ended && self.used == carried.len();
            let end = match chunking {
                Chunking::Lines(_) if is_last => filled,
                Chunking::Lines(rule) => rule.last_cut(&buffer[..filled], searched).unwrap_or(0),
                _ => chunking.take_records(&buffer[..filled]),
            };
            searched = filled;
            match chunking {
                _ if end > 0 || is_last => break (end, Ending::Whole),
                Chunking::Lines(_) if filled > LONGEST_LINE + 2 => break (filled, Ending::Overlong),
                _ if would_block && self.is_idle => must_read = true,
                // Work that is under way may hold an error, which must not wait for the pipe.
                _ if would_block => break (0, Ending::Whole),
                Chunking::Lines(_) => wanted += self.chunk_bytes,
                _ => wanted = further(wanted, self.position)?,
            }
        };
        // The bytes after the end of the chunk are kept for the next one.
        match self.used.checked_sub(filled - end).filter(|_| self.used < carried.len()) {
            Some(used) => self.used = used,
            None => {
                carried.clear();
                carried.extend_from_slice(&buffer[end..filled]);
                self.used = 0;
            }
        }
        self.is_idle = end == 0;
        if end == 0 {
            self.spare.lock().unwrap_or_else(PoisonError::into_inner).push(buffer);
            return Ok(if *has_ended { Next::End } else { Next::Pause });
        }
        *has_ended |= ending == Ending::Overlong;
        let source_range = std::mem::replace(&mut self.consumed, counter.consumed())..self.consumed;
        let chunk =
            Chunk { borrowed: None, buffer, base: self.position, range: 0..end, source_range, ending, task_number: 0 };
        self.position += end as u64;
        Ok(Next::Task(ChunkTask::Ready(chunk)))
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
    pub fn fetch(&self, task: ChunkTask<'a>, chunk: &mut Chunk<'a>) -> Result<()> {
        match (task, self.random_access) {
            (ChunkTask::Range(source_range), Some(random_access)) => {
                (chunk.base, chunk.range, chunk.ending) = match self.rule {
                    Some(rule) => self.find_lines(random_access, rule, &source_range, &mut chunk.buffer)?,
                    None => (
                        source_range.start,
                        0..random_access.view(source_range.clone(), &mut chunk.buffer)?.len(),
                        Ending::Whole,
                    ),
                };
                chunk.borrowed = random_access.slice().map(|bytes| &bytes[chunk.base as usize..]);
                chunk.source_range = source_range;
            }
            (ChunkTask::Numbered(task_number, consumed), _) => {
                *chunk = Chunk { task_number, source_range: consumed..consumed, ..Chunk::default() };
            }
            (ChunkTask::Range(_), None) => unreachable!("a stream's tasks hold their chunks"),
            (ChunkTask::Ready(ready), _) => {
                let used = std::mem::replace(chunk, ready).buffer;
                self.spare.lock().unwrap_or_else(PoisonError::into_inner).push(used);
            }
        }
        if self.rule.is_some() {
            chunk.drop_byte_order_mark();
        }
        Ok(())
    }

    /// Finds the statements that start within `source_range`. Returns an offset in the input, their range counted from
    /// that offset, and how they end.
    fn find_lines(
        &self,
        random_access: RandomAccess<'a>,
        rule: LineRule,
        source_range: &Range<u64>,
        buffer: &mut Vec<u8>,
    ) -> Result<(u64, Range<usize>, Ending)> {
        let base = source_range.start.saturating_sub(LOOK_BACK as u64 + 2).max(self.start);
        let from = (source_range.start - base) as usize;
        let until = (source_range.end - base) as usize;
        let mut reach = 1024;
        loop {
            let limit = random_access.len().min(source_range.end + reach as u64);
            let text = random_access.view(base..limit, buffer)?;
            let start = if source_range.start == self.start { Some(0) } else { rule.first_cut(text, from, until) };
            let Some(start) = start else { return Ok((base, 0..0, Ending::Whole)) };
            match rule.first_cut(text, until, usize::MAX) {
                Some(end) => return Ok((base, start..end, Ending::Whole)),
                None if limit == random_access.len() => return Ok((base, start..text.len(), Ending::Whole)),
                None if reach > LONGEST_LINE => return Ok((base, start..text.len(), Ending::Overlong)),
                None => reach = (8 * reach).min(LONGEST_LINE + 3),
            }
        }
    }

    /// Releases the pages of mapped input before a chunk that has been committed.
    pub fn release_before(&self, chunk: &Chunk) {
        let [start, end] =
            [chunk.source_range.start, chunk.source_range.end].map(|offset| offset / RELEASE_BYTES * RELEASE_BYTES);
        if let Some(random_access) = self.random_access.filter(|_| start < end) {
            // Earlier pages may be back in memory: a worker reads a little before its range, and the system maps pages
            // around a fault.
            random_access.release(start.saturating_sub(RELEASE_BYTES)..end);
        }
    }
}
