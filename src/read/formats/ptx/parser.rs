//! Reads the lines of one chunk: rows of `x y z intensity`, perhaps with `r g b`, and the headers between them.

use super::header::{ScanHeader, content, lone_count};
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::printable::quoted;
use crate::diagnostics::warning::WarningKind;
use crate::mesh::origin::is_finite;
use crate::mesh::schema::{ArrayId, List};
use crate::read::formats::rows::{Dialect, MemberTarget, is_level};
use crate::read::ingest::{ChunkMesh, DecodeParams};
use crate::read::input::{Chunk, Ending};
use crate::read::kernel::scan::Grammar;
use crate::read::kernel::{FastReader, GroupSyntax, Isa, MOST_ROWS, NumberRows};
use crate::text::decimal::Real;
use crate::text::fields::{offset_in, words};
use crate::text::lines::{Cursor, LONGEST_LINE};
use crate::text::spelling::{self, Spelling};

/// What is wrong with a row, and the field or line to point at.
type PtxFault<'a> = (String, &'a [u8]);
type RowResult<'a, T> = std::result::Result<T, PtxFault<'a>>;

/// Adds rows to a part.
struct PtxSink<'a> {
    /// The number and header of the scan that the next row belongs to.
    scan: Option<(usize, ScanHeader)>,
    params: &'a DecodeParams,
    part: &'a mut ChunkMesh,
}

pub(super) struct PtxParser<'a> {
    text: &'a [u8],
    /// Whether no further text can finish a header.
    is_last: bool,
    sink: PtxSink<'a>,
    /// The fast readers of rows without a colour, and of rows with one.
    readers: [NumberRows; 2],
    /// Whether to try the second of them.
    expects_colors: bool,
}

/// A scanner writes zeros for a direction from which no light came back.
#[inline(always)]
fn is_miss(position: [f64; 3]) -> bool {
    position == [0.0; 3] || !is_finite(position)
}

/// Some programs write no colour for a miss, even where the points have one.
fn is_bare_miss(line: &[u8]) -> bool {
    let is_zero = |field: &[u8]| spelling::number::<f64>(field).is_some_and(|(value, _)| value == 0.0);
    words(line).count() == 4 && words(line).take(3).all(is_zero)
}

impl PtxSink<'_> {
    /// Adds up to [`MOST_ROWS`] rows, less the misses. `colors` is empty if they have none.
    #[inline(always)]
    fn add(&mut self, positions: &[[f64; 3]], intensities: &[f32], colors: &[[f32; 3]]) {
        let Some((number, ScanHeader { pose, .. })) = self.scan else { return };
        let mut placed = [[0.0; 3]; MOST_ROWS];
        let mut kept = [0; MOST_ROWS];
        let mut count = 0;
        for (row, &position) in positions.iter().enumerate() {
            placed[count] = pose.place(position);
            kept[count] = row;
            count += usize::from(!is_miss(position));
        }
        let part = &mut *self.part;
        if !colors.is_empty() && count > 0 {
            let slots = part.padded(ArrayId::Colors, part.count(List::Position)).lengthen(3 * count);
            slots.as_chunks_mut().0.iter_mut().zip(&kept).for_each(|(slot, &row)| *slot = colors[row]);
            MemberTarget::Colors(Some(255)).scale(slots, self.params);
        }
        part.push_f64_positions(&placed[..count], self.params);
        part.extra_columns[0].lengthen(count).iter_mut().zip(&kept).for_each(|(slot, &row)| *slot = intensities[row]);
        part.extra_columns[1].lengthen(count).fill(number as u16);
    }
}

fn row_reader(has_colors: bool) -> NumberRows {
    let mut rows = NumberRows::default();
    let syntax = |ends_line| {
        let mut syntax = GroupSyntax::new("", ends_line);
        syntax.has_comments = false;
        syntax
    };
    rows.add_group(syntax(false), 3, true);
    rows.add_group(syntax(!has_colors), 1, false);
    if has_colors {
        rows.add_group(syntax(true), 3, false);
    }
    rows
}

fn number<'a, F: Real>(field: &'a [u8], has_comma: &mut bool) -> RowResult<'a, F> {
    let (value, spelling) = Dialect::MESH.number(field).map_err(|message| (message, field))?;
    *has_comma |= spelling == Spelling::DecimalComma;
    Ok(value)
}

impl<'a> PtxParser<'a> {
    pub fn new(
        chunk: &'a Chunk,
        scan: Option<(usize, ScanHeader)>,
        params: &'a DecodeParams,
        part: &'a mut ChunkMesh,
    ) -> Self {
        Self {
            text: chunk.bytes(),
            is_last: chunk.ending == Ending::Last,
            sink: PtxSink { scan, params, part },
            readers: [false, true].map(row_reader),
            expects_colors: scan.is_some_and(|(_, header)| header.has_colors),
        }
    }

    fn read_header(&mut self, cursor: &mut Cursor) -> Result<()> {
        let start = *cursor;
        let part = &mut *self.sink.part;
        let Some(header) = ScanHeader::parse(self.text, cursor, self.is_last)? else {
            part.unfinished = Some(start.offset);
            *cursor = Cursor { offset: self.text.len(), ..start };
            return Ok(());
        };
        // The header is parsed again in file order, for which it needs its first row.
        let mut end = *cursor;
        while end.offset < self.text.len() && content(end.next_line(self.text).0).is_empty() {}
        part.defer(&self.text[start.offset..end.offset], start.line + 1, part.rows as u32)?;
        self.sink.scan = Some((self.sink.scan.map_or(0, |(number, _)| number + 1), header));
        self.expects_colors = header.has_colors;
        Ok(())
    }

    fn read_row(&mut self, line: &'a [u8], line_number: u64, needs_color: bool) -> RowResult<'a, ()> {
        let width = words(line).count();
        if width < 7 && (width != 4 || needs_color) && !is_bare_miss(line) {
            let expected = if needs_color { "7" } else { "4 or 7" };
            return Err((format!("the row has {width} fields between blanks, where {expected} are expected"), line));
        }
        let mut has_comma = false;
        let (mut position, mut intensity, mut color) = ([0.0; 3], 0.0, [0.0; 3]);
        for (index, field) in words(line).enumerate() {
            match index {
                0..3 => position[index] = number(field, &mut has_comma)?,
                3 => intensity = number(field, &mut has_comma)?,
                4..7 => {
                    color[index - 4] = number(field, &mut has_comma)?;
                    if !is_level(color[index - 4], 255.0) {
                        return Err((
                            format!("the colour {} is not a whole number from 0 to 255", quoted(field)),
                            field,
                        ));
                    }
                }
                _ => drop(number::<f32>(field, &mut has_comma)?),
            }
        }
        let warnings = &mut self.sink.part.warnings;
        if has_comma {
            warnings.add(WarningKind::DecimalComma, Some(line_number), || "read a comma as a decimal mark".into());
        }
        if width > 7 {
            warnings.add(WarningKind::SkippedData, Some(line_number), || "passed over fields after the colour".into());
        }
        self.expects_colors = needs_color || width > 4;
        self.sink.add(&[position], &[intensity], &[color][..usize::from(width > 4)]);
        Ok(())
    }
}

impl Grammar for PtxParser<'_> {
    fn statement(&mut self, cursor: &mut Cursor) -> Result<()> {
        let start = *cursor;
        let (whole, is_terminated) = cursor.next_line(self.text);
        let line_number = u64::from(cursor.line);
        if whole.len() > LONGEST_LINE {
            return Err(Error::line_too_long().at_line(line_number));
        }
        let line = content(whole);
        if line.is_empty() {
            return Ok(());
        }
        let is_short = |(_, header): (usize, ScanHeader)| words(line).count() < if header.has_colors { 7 } else { 4 };
        if !is_terminated && self.sink.scan.is_some_and(is_short) && !is_bare_miss(line) {
            // The file is cut, which the count of the scan's rows will tell.
            let message = || "passed over the last line, which is cut".into();
            self.sink.part.warnings.add(WarningKind::SkippedData, Some(line_number), message);
            return Ok(());
        }
        if lone_count(line).is_some() {
            *cursor = start;
            return self.read_header(cursor);
        }
        let text = self.text;
        let fault =
            |(message, place): PtxFault| Error::new(ErrorKind::Syntax, message).at_offset(text, offset_in(text, place));
        let Some((_, header)) = self.sink.scan else {
            return Err(fault(("this is not PTX: it does not start with a number of columns".into(), line)));
        };
        self.sink.part.rows += 1;
        match self.read_row(line, line_number, header.has_colors) {
            Err((message, _)) if self.sink.params.skip_invalid => {
                self.sink
                    .part
                    .warnings
                    .add(WarningKind::SkippedInvalid, Some(line_number), || format!("skipped: {message}"));
                Ok(())
            }
            outcome => outcome.map_err(|found| fault(found).skippable()),
        }
    }

    #[inline(always)]
    fn ordinary_lines<I: Isa>(&mut self, reader: &mut FastReader<I>, cursor: Cursor) -> Option<Cursor> {
        self.sink.scan?;
        let rows = &mut self.readers[usize::from(self.expects_colors)];
        let next = reader.number_rows(cursor, rows, MOST_ROWS);
        let colors: &[f32] = if self.expects_colors { rows.values(2) } else { &[] };
        if rows.count() == 0 || !colors.iter().fold(true, |all, &value| all & is_level(value, 255.0)) {
            return None;
        }
        self.sink.add(rows.values::<f64>(0).as_chunks().0, rows.values(1), colors.as_chunks().0);
        self.sink.part.rows += rows.count() as u64;
        Some(next)
    }
}
