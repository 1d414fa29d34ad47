//! LAZ: finds the chunks, and has the `laz` crate decode them.
//!
//! Chunks are decoded in parallel if their places are known and each fits in memory. Otherwise they are decoded in
//! order, into a stream of plain records.

mod codec;
mod decompressor;
mod spans;

use std::cell::Cell;
use std::io::{self, Read};

use self::codec::LazCodec;
use self::decompressor::SpanDecompressor;
use self::spans::{ChunkSpan, SpanPlan};
use super::unpack::BLOCK_POINTS;
use super::{LasFile, counts};
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::read::formats::ReadRequest;
use crate::read::ingest::{ChunkMesh, Consumer, DecodeParams, Merged, Pass};
use crate::read::input::{Chunking, Input, RandomAccess};

/// The parts that are under way may take one in so many bytes of the memory budget.
const BUDGET_SHARE: u64 = 8;

pub(super) fn read(
    request: &ReadRequest,
    file: &LasFile,
    bytes: RandomAccess,
    mut warnings: Warnings,
    consumer: Option<Consumer>,
) -> Result<Merged> {
    let codec = LazCodec::of(file)?;
    let plan = SpanPlan::new(file, &codec, bytes, request.setup.context, &mut warnings)?;
    let present = plan.spans.iter().map(|span| span.points).sum();
    counts::check(request, plan.count, present, plan.spans.last().map_or(bytes.len(), |span| span.end), &mut warnings)?;

    let property_bytes: usize = file.layout.extra_columns.iter().map(|column| column.data_type.size()).sum();
    let part_bytes =
        |span: &ChunkSpan| span.points * (size_of::<[f64; 3]>() + size_of::<[f32; 3]>() + property_bytes) as u64;
    let largest = plan.spans.iter().map(part_bytes).max().unwrap_or(0);
    let most_open = request.setup.context.budget.bytes() as u64 / BUDGET_SHARE / largest.max(1);
    let reader = LazReader { request, file, codec: &codec, bytes, spans: &plan.spans };
    if plan.has_chunk_ends && most_open >= 2 {
        reader.read_in_parallel(most_open as usize, warnings, consumer)
    } else {
        reader.read_in_order(present, plan.has_chunk_ends, warnings, consumer)
    }
}

#[derive(Clone, Copy)]
struct LazReader<'a> {
    request: &'a ReadRequest<'a>,
    file: &'a LasFile,
    codec: &'a LazCodec,
    bytes: RandomAccess<'a>,
    spans: &'a [ChunkSpan],
}

impl LazReader<'_> {
    fn read_in_parallel(self, most_open: usize, mut warnings: Warnings, consumer: Option<Consumer>) -> Result<Merged> {
        let Self { request, file, codec, bytes, spans } = self;
        let decode = |index: usize, params: &DecodeParams, part: &mut ChunkMesh| {
            let span = spans[index];
            let Err(error) = decode_span(file, SpanDecompressor::new(codec, bytes, span), params, part) else {
                return Ok(());
            };
            part.clear(file.layout.extra_columns.len());
            if error.kind() != ErrorKind::Corrupt {
                return Err(error);
            }
            if !params.skip_invalid {
                return Err(error.skippable());
            }
            let message = || format!("skipped {} points: {}", span.points, error.message());
            part.warnings.add(WarningKind::SkippedInvalid, None, message);
            Ok(())
        };
        let mut pass = Pass::new(request.setup, Input::for_tasks(bytes.len() as usize), &file.layout, consumer)?;
        pass.warnings().absorb(&mut warnings, 0);
        pass.limit_open_chunks(most_open);
        pass.run_tasks(spans.len(), &decode)?;
        pass.finish()
    }

    fn read_in_order(
        self,
        count: u64,
        has_chunk_ends: bool,
        mut warnings: Warnings,
        consumer: Option<Consumer>,
    ) -> Result<Merged> {
        let size = usize::from(self.file.header.record_bytes);
        let failure = Cell::new(None);
        let stream = RecordStream {
            reader: self,
            has_chunk_ends,
            current: None,
            block: io::Cursor::default(),
            failure: &failure,
        };
        let input = Input::of_decoded(stream, count * size as u64);
        let mut pass = Pass::new(self.request.setup, input, &self.file.layout, consumer)?;
        pass.warnings().absorb(&mut warnings, 0);
        pass.run(Chunking::Records { size, left: count }, &self.file.unpacker)?;
        if !pass.is_stopped() {
            let found = pass.totals().rows;
            match failure.take() {
                None => counts::check(self.request, count, found, self.bytes.len(), pass.warnings())?,
                Some(error) if error.kind() != ErrorKind::Corrupt => return Err(error),
                Some(error) if !self.request.setup.settings.skip_invalid => return Err(error.skippable()),
                Some(error) => {
                    let note = format!("stopped after {found} of {count} points: {}", error.message());
                    pass.warnings().add_note(WarningKind::SkippedInvalid, note);
                }
            }
        }
        pass.finish()
    }
}

fn decode_span(
    file: &LasFile,
    mut decompressor: SpanDecompressor,
    params: &DecodeParams,
    part: &mut ChunkMesh,
) -> Result<()> {
    let mut block = Vec::new();
    let mut greatest = 0;
    while decompressor.fill(&mut block, BLOCK_POINTS)? {
        greatest = greatest.max(file.unpacker.add_block(&block, params, part));
    }
    file.unpacker.finish(greatest, params, part);
    decompressor.check_end(&mut part.warnings)
}

/// The plain records of all spans. It ends early at a cut, and at a `failure`.
struct RecordStream<'a> {
    /// Its spans are those that have not been started.
    reader: LazReader<'a>,
    has_chunk_ends: bool,
    current: Option<SpanDecompressor<'a>>,
    block: io::Cursor<Vec<u8>>,
    failure: &'a Cell<Option<Error>>,
}

impl RecordStream<'_> {
    /// Leaves the block empty if there are no more points.
    fn refill(&mut self) -> Result<()> {
        self.block.set_position(0);
        self.block.get_mut().clear();
        loop {
            if let Some(current) = &mut self.current {
                if current.fill(self.block.get_mut(), BLOCK_POINTS)? {
                    return Ok(());
                }
                if self.has_chunk_ends {
                    current.check_end(&mut Warnings::default())?;
                }
            }
            let Some(&span) = self.reader.spans.split_off_first() else { return Ok(()) };
            self.current = Some(SpanDecompressor::new(self.reader.codec, self.reader.bytes, span));
        }
    }
}

impl Read for RecordStream<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.block.position() == self.block.get_ref().len() as u64
            && let Err(error) = self.refill()
        {
            self.failure.set(Some(error));
            self.block.get_mut().clear();
            self.current = None;
            self.reader.spans = &[];
        }
        self.block.read(buffer)
    }
}
