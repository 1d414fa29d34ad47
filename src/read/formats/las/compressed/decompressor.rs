//! Decodes the chunks of one span into plain records, a block at a time.

use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;

use laz::record::{LayeredPointRecordDecompressor, RecordDecompressor, SequentialPointRecordDecompressor};

use super::codec::{ChunkStyle, LazCodec};
use super::spans::ChunkSpan;
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::read::formats::guarded::guarded;
use crate::read::input::RandomAccess;

const BUFFER_BYTES: usize = 64 << 10;

/// Reads a range of an input. Its positions are those of the whole input.
pub(super) struct RangeReader<'a> {
    bytes: RandomAccess<'a>,
    rest: Range<u64>,
    buffer: Vec<u8>,
}

impl<'a> RangeReader<'a> {
    pub fn new(bytes: RandomAccess<'a>, range: Range<u64>) -> Self {
        Self { bytes, rest: range.start..range.end.min(bytes.len()), buffer: Vec::new() }
    }
}

impl Read for RangeReader<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.rest.end.saturating_sub(self.rest.start).min(out.len().min(BUFFER_BYTES) as u64);
        if count > 0 {
            let bytes = self.bytes.view(self.rest.start..self.rest.start + count, &mut self.buffer);
            out[..count as usize].copy_from_slice(bytes.map_err(io::Error::other)?);
            self.rest.start += count;
        }
        Ok(count as usize)
    }
}

impl Seek for RangeReader<'_> {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        self.rest.start = match target {
            SeekFrom::Start(position) => position,
            SeekFrom::Current(distance) => self.rest.start.saturating_add_signed(distance),
            SeekFrom::End(distance) => self.rest.end.saturating_add_signed(distance),
        };
        Ok(self.rest.start)
    }
}

pub(super) struct SpanDecompressor<'a> {
    codec: &'a LazCodec,
    bytes: RandomAccess<'a>,
    span: ChunkSpan,
    records: Box<dyn RecordDecompressor<BufReader<RangeReader<'a>>> + 'a>,
    left_in_span: u64,
    left_in_chunk: u64,
    chunk_start: u64,
    /// Whether the span's bytes ended before its points did.
    is_cut: bool,
}

impl<'a> SpanDecompressor<'a> {
    pub fn new(codec: &'a LazCodec, bytes: RandomAccess<'a>, span: ChunkSpan) -> Self {
        let reader = BufReader::with_capacity(BUFFER_BYTES, RangeReader::new(bytes, span.start..span.end));
        let records: Box<dyn RecordDecompressor<_>> = match codec.style {
            ChunkStyle::Layered => Box::new(LayeredPointRecordDecompressor::new(reader)),
            _ => Box::new(SequentialPointRecordDecompressor::new(reader)),
        };
        let (left_in_span, chunk_start) = (span.points, span.start);
        Self { codec, bytes, span, records, left_in_span, left_in_chunk: 0, chunk_start, is_cut: false }
    }

    /// Replaces `block` with the next records, at most `most` of them. Returns whether there were any.
    pub fn fill(&mut self, block: &mut Vec<u8>, most: usize) -> Result<bool> {
        block.clear();
        if self.left_in_chunk == 0 && self.left_in_span > 0 {
            self.start_chunk()?;
        }
        let count = self.left_in_chunk.min(most as u64);
        block.resize(count as usize * self.codec.record_bytes, 0);
        let length = guarded(&self.subject(), || Ok(self.records.decompress_until_end_of_file(block)));
        let length = length.map_err(|error| error.at_byte(self.chunk_start))?.map_err(|error| self.failure(error))?;
        if length < block.len() {
            block.truncate(length);
            self.is_cut = true;
            self.left_in_chunk = 0;
            self.left_in_span = 0;
        } else {
            self.left_in_chunk -= count;
            self.left_in_span -= count;
        }
        Ok(length > 0)
    }

    fn start_chunk(&mut self) -> Result<()> {
        self.chunk_start = self.position()?;
        let points = match self.codec.style {
            ChunkStyle::Unchunked | ChunkStyle::Variable => self.left_in_span,
            ChunkStyle::Fixed(size) => size,
            ChunkStyle::Layered => {
                let header = self.chunk_start..self.chunk_start + self.codec.layered_header_bytes() as u64;
                if header.end > self.span.end {
                    return Err(self.damaged("it has no end"));
                }
                self.codec.layered_chunk(self.bytes.view(header, &mut Vec::new())?).points
            }
        };
        self.left_in_chunk = points.min(self.left_in_span);
        self.records.reset();
        self.records.set_fields_from(&self.codec.items).map_err(|error| self.damaged(error))?;
        self.records.set_selection(self.codec.selection);
        Ok(())
    }

    /// Checks that the points took exactly the span's bytes. LAZ has no checksums, so that is the only sign of damage.
    pub fn check_end(&mut self, warnings: &mut Warnings) -> Result<()> {
        if self.is_cut {
            return Err(self.damaged(format!("it ends before its {} points do", self.span.points)));
        }
        match self.span.end.saturating_sub(self.position()?) {
            0 => {}
            rest if self.span.is_last => warnings.add(WarningKind::SurplusData, None, || {
                format!("passed over {rest} compressed bytes after the last point that the header declares")
            }),
            rest => return Err(self.damaged(format!("{rest} bytes follow its last point"))),
        }
        Ok(())
    }

    fn position(&mut self) -> Result<u64> {
        self.records.get_mut().stream_position().map_err(|error| self.failure(error))
    }

    fn subject(&self) -> String {
        format!("the LAZ chunk at byte {}", self.chunk_start)
    }

    fn damaged(&self, cause: impl std::fmt::Display) -> Error {
        Error::new(ErrorKind::Corrupt, format!("{} is damaged: {cause}", self.subject())).at_byte(self.chunk_start)
    }

    /// A failure to read the file passes through the crate unchanged. Any other error is the crate's own.
    fn failure(&self, error: io::Error) -> Error {
        error.downcast().unwrap_or_else(|error| self.damaged(error))
    }
}
