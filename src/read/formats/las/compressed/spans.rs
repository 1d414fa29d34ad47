//! Finds where the chunks lie, and how many points each has.

use std::io::BufReader;
use std::ops::Range;

use laz::laszip::ChunkTable;

use super::codec::{ChunkStyle, LazCodec};
use super::decompressor::RangeReader;
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::exec::Context;
use crate::mesh::las::value_at;
use crate::read::formats::guarded::guarded;
use crate::read::formats::las::LasFile;
use crate::read::formats::las::counts::{DeclaredCounts, warn_of_surplus};
use crate::read::input::RandomAccess;

/// Layered chunks are joined up to this many points, because COPC has many small ones.
const JOINED_POINTS: u64 = 1 << 15;
/// A table of more chunks is ignored. Four billion points in the usual chunks need a twentieth of this.
const MOST_TABLE_ENTRIES: u64 = 1 << 21;

/// One chunk, or several that follow each other.
#[derive(Clone, Copy)]
pub(super) struct ChunkSpan {
    pub start: u64,
    pub end: u64,
    /// How many of its points are to be read.
    pub points: u64,
    /// Whether only the file's header says how many points it has, so that it may have more.
    pub is_last: bool,
}

pub(super) struct SpanPlan {
    pub spans: Vec<ChunkSpan>,
    /// How many points the file should have. The spans have no more.
    pub count: u64,
    /// If not, there is one span, whose end only decoding can find.
    pub has_chunk_ends: bool,
}

impl SpanPlan {
    pub fn new(
        file: &LasFile,
        codec: &LazCodec,
        bytes: RandomAccess,
        context: &Context,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let declared = DeclaredCounts::of(&file.header);
        let points_start = u64::from(file.header.points_start);
        let end = file.vlrs.points_end(bytes.len());
        let in_order = |start: u64, end: u64, warnings: &mut Warnings| {
            let count = declared.choose_nearest(|_| 0, warnings);
            if count == 0 && end.saturating_sub(start) > codec.record_bytes as u64 + 16 {
                let message = "the file is unfinished: it has compressed points, but its header declares none";
                return Err(Error::new(ErrorKind::Corrupt, message).at_byte(107));
            }
            let spans = vec![ChunkSpan { start, end: end.max(start), points: count, is_last: true }];
            Ok(Self { spans, count, has_chunk_ends: false })
        };
        if codec.style == ChunkStyle::Unchunked {
            return in_order(points_start, end, warnings);
        }
        // The points start with the offset of the chunk table.
        let start = points_start + 8;
        let table_start = table_start(bytes, start, end)?;
        if codec.style == ChunkStyle::Layered {
            let spans = walk_layered(codec, bytes, start..end, table_start, context)?;
            return Ok(Self::of_counted(spans, declared, warnings));
        }
        let table = match table_start {
            Some(table_start) => read_table(codec, bytes, start..table_start)?,
            None => None,
        };
        if let (ChunkStyle::Fixed(size), Some(chunks)) = (codec.style, &table)
            && let Some(plan) = Self::of_fixed(chunks, size, declared, warnings)
        {
            return Ok(plan);
        }
        match (codec.style, table) {
            (ChunkStyle::Variable, Some(spans)) => Ok(Self::of_counted(spans, declared, warnings)),
            (ChunkStyle::Variable, None) if declared.preferred() > 0 => {
                let message =
                    "the file is cut or damaged: its chunks vary in size, and their table is missing or wrong";
                Err(Error::new(ErrorKind::Corrupt, message).at_byte(points_start))
            }
            _ => {
                if declared.preferred() > 0 {
                    let note = "the chunk table is missing or wrong, so the points were decoded in order";
                    warnings.add_note(WarningKind::LooseSyntax, note.into());
                }
                in_order(start, end, warnings)
            }
        }
    }

    /// The plan for chunks whose numbers of points are known.
    fn of_counted(mut spans: Vec<ChunkSpan>, declared: DeclaredCounts, warnings: &mut Warnings) -> Self {
        let room = spans.iter().map(|span| span.points).sum();
        let count = declared.choose(room, warnings);
        warn_of_surplus(count, room, warnings);
        let mut left = count;
        for span in &mut spans {
            span.is_last = span.points > left;
            span.points = span.points.min(left);
            left -= span.points;
        }
        spans.retain(|span| span.points > 0);
        Self { spans, count, has_chunk_ends: true }
    }

    /// The plan for chunks of `size` points, unless they are too few or too many for the header's count.
    fn of_fixed(chunks: &[ChunkSpan], size: u64, declared: DeclaredCounts, warnings: &mut Warnings) -> Option<Self> {
        let distance = |count: u64| count.div_ceil(size).abs_diff(chunks.len() as u64);
        if distance(declared.choose_nearest(distance, &mut Warnings::default())) > 0 {
            return None;
        }
        let count = declared.choose_nearest(distance, warnings);
        let span = |(index, chunk): (u64, &ChunkSpan)| {
            let left = count - index * size;
            ChunkSpan { points: left.min(size), is_last: left < size, ..*chunk }
        };
        Some(Self { spans: (0..).zip(chunks).map(span).collect(), count, has_chunk_ends: true })
    }
}

/// Where the chunk table starts, if that is between `start` and `end`.
fn table_start(bytes: RandomAccess, start: u64, end: u64) -> Result<Option<u64>> {
    if start > end {
        return Ok(None);
    }
    let offset_before = |at: u64| bytes.view(at - 8..at, &mut Vec::new()).map(|bytes| value_at::<u64>(bytes, 0));
    // A writer that cannot seek puts -1 first, and the offset last.
    let offsets = [offset_before(start)?, offset_before(bytes.len())?, offset_before(end)?];
    Ok(offsets.into_iter().find(|offset| (start..=end - 8).contains(offset)))
}

/// The chunks that are not empty, if the table at the end of `data` accounts for all its bytes.
fn read_table(codec: &LazCodec, bytes: RandomAccess, data: Range<u64>) -> Result<Option<Vec<ChunkSpan>>> {
    let [version, entries]: [u32; 2] = value_at(bytes.view(data.end..data.end + 8, &mut Vec::new())?, 0);
    // The crate reserves memory for the entries. A chunk has at least its first point, though a last one may be empty.
    let most = MOST_TABLE_ENTRIES.min((data.end - data.start) / codec.record_bytes as u64 + 1);
    if version != 0 || u64::from(entries) > most {
        return Ok(None);
    }
    let mut reader = BufReader::new(RangeReader::new(bytes, data.end..bytes.len()));
    let has_counts = codec.style == ChunkStyle::Variable;
    let Ok(Some(table)) = guarded("the chunk table", || Ok(ChunkTable::read(&mut reader, has_counts).ok())) else {
        return Ok(None);
    };
    let mut spans = Vec::new();
    let mut start = data.start;
    for entry in &table {
        // The numbers have 32 bits, which the crate extends as if they had a sign.
        let [points, length] = [entry.point_count, entry.byte_count].map(|number| u64::from(number as u32));
        if length >= codec.record_bytes as u64 {
            spans.push(ChunkSpan { start, end: start + length, points, is_last: false });
        }
        start += length;
    }
    Ok((start == data.end).then_some(spans))
}

/// Follows the sizes that layered chunks state, up to the table or a cut. That needs no table, which may be wrong, and
/// it checks the sizes before the crate reserves memory by them.
fn walk_layered(
    codec: &LazCodec,
    bytes: RandomAccess,
    data: Range<u64>,
    table_start: Option<u64>,
    context: &Context,
) -> Result<Vec<ChunkSpan>> {
    let header_bytes = codec.layered_header_bytes() as u64;
    let mut spans: Vec<ChunkSpan> = Vec::new();
    let mut buffer = Vec::new();
    let mut start = data.start;
    while Some(start) != table_start && start + header_bytes <= data.end {
        context.check_cancelled()?;
        let chunk = codec.layered_chunk(bytes.view(start..start + header_bytes, &mut buffer)?);
        let end = start + chunk.bytes;
        if chunk.points == 0 || end > data.end {
            break;
        }
        match spans.last_mut() {
            Some(last) if last.points + chunk.points <= JOINED_POINTS => {
                last.end = end;
                last.points += chunk.points;
            }
            _ => spans.push(ChunkSpan { start, end, points: chunk.points, is_last: false }),
        }
        start = end;
    }
    Ok(spans)
}
