//! Decodes a chunk: its tables are read, and every other line is deferred.

use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::printable::quoted;
use crate::diagnostics::warning::WarningKind;
use crate::obj8::keywords::FLOAT_TABLES;
use crate::read::ingest::{ChunkMesh, DecodeParams, Decoder};
use crate::read::input::Chunk;
use crate::read::kernel::scan::{Grammar, LineCounts, scan};
use crate::read::kernel::{
    CornerCount, CornerForm, FastReader, GroupSyntax, IndexRows, IndexSyntax, Isa, MOST_ROWS, NumberRows,
};
use crate::text::fields::{offset_in, split_word, trim, trim_padding, words};
use crate::text::lines::{Cursor, LONGEST_LINE};
use crate::text::nul_runs::{NUL_RUN_MESSAGE, find_nul_run};
use crate::text::spelling::{self, Spelling};

// The indices of the part's extra columns. The first three are the tables of `FLOAT_TABLES`. The last two hold the
// normals and texture coordinates of `VT`, if those are split from its positions.
const VERTICES: usize = 0;
const INDICES: usize = 3;
const NORMALS: usize = 4;
const TEXCOORDS: usize = 5;
pub(super) const TABLE_COUNT: usize = 6;
/// The table, the first number and the count of numbers of each piece of a split `VT`.
const VERTEX_PIECES: [(usize, usize, usize); 3] = [(VERTICES, 0, 3), (NORMALS, 3, 3), (TEXCOORDS, 6, 2)];

/// The tag of a deferred line that comes after a table record of its chunk. An empty line with this tag marks the end
/// of a chunk that has records.
pub(super) const FOLLOWS_TABLE: u32 = 1;

pub(super) struct TableDecoder {
    pub splits_vertices: bool,
}

impl Decoder for TableDecoder {
    fn decode(&self, chunk: &Chunk, params: &DecodeParams, part: &mut ChunkMesh) -> Result<LineCounts> {
        let text = chunk.bytes();
        let Self { splits_vertices } = *self;
        let mut vertices = NumberRows::default();
        for (keyword, count, ends_line) in [("VT", 3, false), ("", 3, false), ("", 2, true)] {
            vertices.add_group(GroupSyntax::new(keyword, ends_line), count, false);
        }
        let indices = IndexRows::new(index_record("IDX10", 10), &[]);
        let mut parser =
            TableParser { text, part, vertices, indices, splits_vertices, skip_invalid: params.skip_invalid };
        let tally = scan(params.fast_path, text, &mut parser)?;
        if has_records(part) {
            part.defer(b"", tally.lines as u32, FOLLOWS_TABLE)?;
        }
        Ok(tally)
    }
}

fn has_records(part: &ChunkMesh) -> bool {
    part.extra_columns.iter().any(|table| !table.bytes().is_empty())
}

struct TableParser<'a> {
    text: &'a [u8],
    part: &'a mut ChunkMesh,
    vertices: NumberRows,
    indices: IndexRows,
    splits_vertices: bool,
    skip_invalid: bool,
}

/// A whole number, which exporters often write as `2.000000`.
pub(super) fn whole_number(word: &[u8]) -> Option<u32> {
    spelling::number::<f64>(word)
        .filter(|&(value, spelling)| spelling == Spelling::Plain && f64::from(value as u32) == value)
        .map(|(value, _)| value as u32)
}

impl TableParser<'_> {
    fn reject(&mut self, message: String, place: &[u8], line: u64) -> Result<()> {
        if !self.skip_invalid {
            return Err(Error::new(ErrorKind::Syntax, message)
                .at_offset(self.text, offset_in(self.text, place))
                .skippable());
        }
        self.part.warnings.add(WarningKind::SkippedInvalid, Some(line), || format!("skipped: {message}"));
        Ok(())
    }

    /// Reads a record of `width` fields. An invalid one that is skipped is filled with `bad`, so that later indices
    /// stay right.
    fn record<T: Copy>(
        &mut self,
        rest: &[u8],
        line: u64,
        width: usize,
        bad: T,
        read: impl Fn(&[u8]) -> Option<T>,
    ) -> Result<[T; 10]> {
        let mut fields = words(rest).take_while(|word| !word.starts_with(b"#"));
        let mut values = [bad; 10];
        for (count, slot) in values[..width].iter_mut().enumerate() {
            let (place, message) = match fields.next().map(|word| (word, read(word))) {
                Some((_, Some(value))) => {
                    *slot = value;
                    continue;
                }
                Some((word, None)) => (word, format!("{} is not a valid number here", quoted(word))),
                None => (rest, format!("the record needs {width} numbers, but has {count}")),
            };
            self.reject(message, place, line)?;
            return Ok([bad; 10]);
        }
        if fields.next().is_some() {
            self.part.warnings.add(WarningKind::Obj8Deviation, Some(line), || {
                format!("ignored what follows a record's {width} numbers")
            });
        }
        Ok(values)
    }

    fn float_record(&mut self, table: usize, rest: &[u8], line: u64) -> Result<()> {
        let width = FLOAT_TABLES[table].1;
        let values = self.record(rest, line, width, (f32::NAN, Spelling::Plain), spelling::number)?;
        if values[..width].iter().any(|(value, _)| !value.is_finite()) {
            self.part
                .warnings
                .add(WarningKind::NonFinite, Some(line), || "a record has a number that is not finite".into());
        }
        if values.iter().any(|&(_, spelling)| spelling == Spelling::DecimalComma) {
            self.part.warnings.add(WarningKind::DecimalComma, Some(line), || "read a comma as a decimal mark".into());
        }
        let values = values.map(|(value, _)| value);
        let whole = [(table, 0, width)];
        for &(table, first, count) in
            if table == VERTICES && self.splits_vertices { &VERTEX_PIECES[..] } else { &whole }
        {
            self.part.extra_columns[table].lengthen(count).copy_from_slice(&values[first..][..count]);
        }
        Ok(())
    }
}

impl Grammar for TableParser<'_> {
    fn statement(&mut self, cursor: &mut Cursor) -> Result<()> {
        let (whole, is_terminated) = cursor.next_line(self.text);
        let line = trim(trim_padding(whole));
        let number = cursor.line.into();
        let (keyword, rest) = split_word(line);
        if line.len() > LONGEST_LINE {
            return Err(Error::line_too_long().at_offset(self.text, offset_in(self.text, line)));
        }
        let nul_run = find_nul_run(whole, is_terminated, number, &mut self.part.warnings);
        if let Some(table) = FLOAT_TABLES.iter().position(|(known, _)| known.as_bytes() == keyword) {
            self.float_record(table, rest, number)?;
        } else if let b"IDX" | b"IDX10" = keyword {
            let width = if keyword == b"IDX" { 1 } else { 10 };
            let values = self.record(rest, number, width, u32::MAX, whole_number)?;
            self.part.extra_columns[INDICES].lengthen(width).copy_from_slice(&values[..width]);
        } else if !line.is_empty() && nul_run.is_none() {
            self.part.defer(line, cursor.line, u32::from(has_records(self.part)))?;
        }
        if let Some(start) = nul_run {
            self.reject(NUL_RUN_MESSAGE.into(), &whole[start..], number)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn ordinary_lines<I: Isa>(&mut self, reader: &mut FastReader<I>, cursor: Cursor) -> Option<Cursor> {
        match reader.peek(cursor.offset)? {
            b"VT" => Some(self.vertex_lines(reader, cursor)),
            b"ID" => self.index_lines(reader, cursor),
            _ => Some(cursor.next_at(reader.after_line_end(cursor.offset)?)),
        }
    }
}

fn index_record(keyword: &'static str, count: u8) -> IndexSyntax {
    IndexSyntax {
        keyword,
        count: CornerCount::Exactly(count),
        form: CornerForm::Single,
        is_negative: false,
        has_comments: true,
    }
}

/// The fast path.
impl TableParser<'_> {
    #[inline(always)]
    fn vertex_lines<I: Isa>(&mut self, reader: &mut FastReader<I>, cursor: Cursor) -> Cursor {
        let next = reader.number_rows(cursor, &mut self.vertices, MOST_ROWS);
        if self.splits_vertices {
            for (group, (table, _, _)) in VERTEX_PIECES.into_iter().enumerate() {
                let values: &[f32] = self.vertices.values(group);
                self.part.extra_columns[table].lengthen(values.len()).copy_from_slice(values);
            }
        } else {
            let records =
                self.part.extra_columns[VERTICES].lengthen::<f32>(8 * self.vertices.count()).as_chunks_mut::<8>().0;
            for (group, (_, first, count)) in VERTEX_PIECES.into_iter().enumerate() {
                let pairs = records.iter_mut().zip(self.vertices.values(group).chunks_exact(count));
                pairs.for_each(|(record, piece)| record[first..first + count].copy_from_slice(piece));
            }
        }
        next
    }

    #[inline(always)]
    fn index_lines<I: Isa>(&mut self, reader: &mut FastReader<I>, cursor: Cursor) -> Option<Cursor> {
        let rows = &mut self.indices;
        let has_ten = reader.peek(cursor.offset)? == b"IDX1";
        rows.change_syntax(if has_ten { index_record("IDX10", 10) } else { index_record("IDX", 1) });
        let next = reader.index_rows::<1>(cursor, rows, usize::MAX);
        self.part.extra_columns[INDICES].lengthen(rows.list(0).len()).copy_from_slice(rows.list(0));
        Some(next)
    }
}
