//! Leica's PTX: scans as text, each with a matrix and a row for every direction of its grid.

mod header;
mod parser;

use std::sync::{PoisonError, RwLock};

use self::header::ScanHeader;
use self::parser::PtxParser;
use super::pose::{MOST_SCANS, scan_property};
use super::rows::cut_message;
use super::{Decoded, FormatReader, ReadRequest};
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::mesh::properties::Owner;
use crate::mesh::{DataType, Metadata};
use crate::read::ingest::{ChunkMesh, Consumer, DecodeParams, Decoder, ExtraColumn, InputLayout, Pass, RunningTotals};
use crate::read::input::{Chunk, Chunking, Input, LineRule};
use crate::read::kernel::scan::{LineCounts, scan};
use crate::text::lines::Cursor;

pub(super) const READER: FormatReader = FormatReader { recognise: header::recognise, count_positions: None, read };

#[derive(Clone, Copy)]
struct PtxScan {
    number: usize,
    header: ScanHeader,
    /// The line on which its header starts.
    line: u64,
    /// The rows of the earlier scans.
    first_row: u64,
}

/// The scans whose headers have been merged.
///
/// A worker cannot know which scan its chunk starts in, and assumes the last of these. After each new header, the few
/// chunks that were under way are decoded again.
#[derive(Default)]
struct PtxScans(RwLock<Vec<PtxScan>>);

impl PtxScans {
    /// The scan that is open after this many lines.
    fn after(&self, lines: u64) -> Option<PtxScan> {
        let scans = self.0.read().unwrap_or_else(PoisonError::into_inner);
        scans[..scans.partition_point(|scan| scan.line <= lines)].last().copied()
    }

    fn open(&self, header: ScanHeader, line: u64, first_row: u64) -> Result<()> {
        let mut scans = self.0.write().unwrap_or_else(PoisonError::into_inner);
        let number = scans.len();
        if number == MOST_SCANS {
            let message = format!("the file has more scans than the limit of {MOST_SCANS}");
            return Err(Error::new(ErrorKind::Limit, message).at_line(line));
        }
        scans.push(PtxScan { number, header, line, first_row });
        Ok(())
    }

    /// Compares the rows of the last scan, which ends before row `end`, with its header.
    fn close(&self, end: u64, skip_invalid: bool, warnings: &mut Warnings) -> Result<()> {
        let Some(PtxScan { number, header, line, first_row }) = self.after(u64::MAX) else { return Ok(()) };
        let (declared, found) = (header.points, end - first_row);
        let message = || cut_message(&format!("points in scan {number}"), declared, found);
        if found > declared {
            let message = || format!("read {found} points in scan {number}, although its header declares {declared}");
            warnings.add(WarningKind::SurplusData, Some(line), message);
        } else if found < declared && skip_invalid {
            warnings.add(WarningKind::SkippedInvalid, Some(line), message);
        } else if found < declared {
            return Err(Error::new(ErrorKind::Syntax, message()).at_line(line).skippable());
        }
        Ok(())
    }
}

impl Decoder for PtxScans {
    fn decode(&self, chunk: &Chunk, params: &DecodeParams, part: &mut ChunkMesh) -> Result<LineCounts> {
        let open = self.after(params.before.lines).map(|scan| (scan.number, scan.header));
        scan(params.fast_path, chunk.bytes(), &mut PtxParser::new(chunk, open, params, part))
    }

    fn is_still_valid(&self, _: &ChunkMesh, guessed: &RunningTotals, actual: &RunningTotals) -> bool {
        self.after(guessed.lines).map(|scan| scan.number) == self.after(actual.lines).map(|scan| scan.number)
    }
}

fn read(request: &ReadRequest, input: Input, consumer: Option<Consumer>) -> Result<Decoded> {
    let layout = InputLayout {
        metadata: Metadata::z_up(None),
        extra_columns: vec![ExtraColumn::property(Owner::Position, "intensity", DataType::F32), scan_property()],
        color_limit: Some(255),
        ..InputLayout::default()
    };
    let skip_invalid = request.setup.settings.skip_invalid;
    let scans = PtxScans::default();
    let mut pass = Pass::new(request.setup, input, &layout, consumer)?;
    pass.run_deferring(Chunking::Lines(LineRule::Any), &scans, &mut |deferred, warnings| {
        let first_row = deferred.before.rows + u64::from(deferred.tag);
        scans.close(first_row, skip_invalid, warnings)?;
        let header = ScanHeader::parse(deferred.text, &mut Cursor::default(), true)?;
        header.map_or(Ok(()), |header| scans.open(header, deferred.line, first_row))
    })?;
    if !pass.is_stopped() {
        scans.close(pass.totals().rows, skip_invalid, pass.warnings())?;
    }
    Ok(request.conclude(pass.finish()?))
}
