//! Decodes rows of text: one a line, unless a row lacks fields that the next lines give.
//!
//! Which table a line belongs to depends on its row number, which a worker does not know yet. The worker assumes the
//! number of the last row that was merged. Its result is kept if the true numbers lie in the same table.

use super::fast::face_rows;
use super::fields::{FieldFault, RowWarnings, syntax};
use super::kernel_groups::KernelGroups;
use super::row::{RowFault, RowSink, RowValues};
use super::wrapped::{self, WrappedRow};
use super::{Dialect, LineKind, MemberTarget, RowTable, Separator, cut_message};
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::printable::quoted;
use crate::diagnostics::warning::WarningKind;
use crate::read::ingest::{ChunkMesh, DecodeParams, Decoder, InputLayout, RunningTotals};
use crate::read::input::{Chunk, Ending};
use crate::read::kernel::IndexRows;
use crate::read::kernel::scan::{LineCounts, scan};
use crate::text::fields::{offset_in, trim, trim_padding, words};
use crate::text::lines::{BYTE_ORDER_MARK, Cursor, LONGEST_LINE, lines};
use crate::text::nul_runs::{NUL_RUN_MESSAGE, find_nul_run};

pub(crate) struct TextRows<'a> {
    pub tables: &'a [RowTable],
    pub layout: &'a InputLayout,
    pub dialect: Dialect<'a>,
}

impl Decoder for TextRows<'_> {
    fn decode(&self, chunk: &Chunk, params: &DecodeParams, part: &mut ChunkMesh) -> Result<LineCounts> {
        let text = chunk.bytes();
        let sink = RowSink { layout: self.layout, params, part, row: RowValues::default() };
        let mut parser = RowParser {
            text,
            is_last: chunk.ending == Ending::Last,
            searched: 0,
            format: self,
            sink,
            kernel_groups: None,
            faces: face_rows(&self.dialect),
            member_targets: Vec::new(),
            targets_table: None,
            row_warnings: RowWarnings::default(),
        };
        // Where the decimal mark also separates the fields, the numbers are quoted.
        let is_quoted = self.dialect.separator == Separator::Delimiter(self.dialect.point);
        scan(params.fast_path.filter(|_| !is_quoted), text, &mut parser)
    }

    fn is_still_valid(&self, part: &ChunkMesh, guessed: &RunningTotals, actual: &RunningTotals) -> bool {
        let table_of = |row: u64| RowTable::at_row(self.tables, row).map(|(table, _)| std::ptr::from_ref(table));
        guessed.rows == actual.rows || table_of(guessed.rows) == table_of(actual.rows + part.rows.max(1) - 1)
    }
}

pub(super) struct RowParser<'a> {
    text: &'a [u8],
    /// Whether no further text can finish a row.
    is_last: bool,
    /// How far the end of a wrapped row has been searched for in vain. Rows before this offset are not searched again.
    searched: usize,
    pub format: &'a TextRows<'a>,
    pub sink: RowSink<'a>,
    pub kernel_groups: Option<KernelGroups<'a>>,
    pub faces: IndexRows,
    /// For each member of `targets_table`, where its value goes.
    pub member_targets: Vec<Option<MemberTarget>>,
    pub targets_table: Option<&'a RowTable>,
    pub row_warnings: RowWarnings,
}

impl<'a> RowParser<'a> {
    /// The table of the next row, and how many of its rows precede that.
    pub fn table(&self) -> Option<(&'a RowTable, u64)> {
        RowTable::at_row(self.format.tables, self.sink.params.before.rows + self.sink.part.rows)
    }

    pub fn read_line(&mut self, cursor: &mut Cursor) -> Result<()> {
        let start = *cursor;
        let (whole, is_terminated) = cursor.next_line(self.text);
        let number = u64::from(cursor.line);
        if whole.len() > LONGEST_LINE {
            return Err(Error::line_too_long().at_line(number));
        }
        let nul_run = find_nul_run(whole, is_terminated, number, &mut self.sink.part.warnings);
        let dialect = self.format.dialect;
        let mut line = if whole.ends_with(&[0]) { trim_padding(whole) } else { whole };
        // Files that were joined end to end have a byte order mark at each seam.
        line = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line);
        let starts_with_cell_error =
            line.starts_with(b"#") && dialect.classify.is_some_and(|classify| classify(line) == LineKind::Row);
        if !starts_with_cell_error {
            line = dialect.uncommented(line);
        }
        let part = &mut *self.sink.part;
        match dialect.classify.map_or(LineKind::Row, |classify| classify(line)) {
            _ if nul_run.is_some() => {}
            LineKind::Row if !trim(line).is_empty() => {}
            LineKind::Row | LineKind::Nothing => return Ok(()),
            // It may be what is left of a row that NUL bytes have overwritten.
            LineKind::Count if whole.contains(&0) => {}
            LineKind::Count => return part.defer(line, cursor.line, part.rows as u32),
            LineKind::Words => {
                let message = || format!("passed over the line {}", quoted(line));
                part.warnings.add(WarningKind::SkippedData, Some(number), message);
                return Ok(());
            }
        }
        let place = self.table();
        self.sink.part.rows += 1;
        let Some((table, before)) = place else {
            let message = || "passed over rows that the header does not declare".to_owned();
            self.sink.part.warnings.add(WarningKind::SurplusData, Some(number), message);
            return Ok(());
        };
        let mut fault = match nul_run {
            Some(nul_run) => Some(syntax(NUL_RUN_MESSAGE.into(), Some(&whole[nul_run..]))),
            None => self.parse(table, dialect.separator.split(line)).err(),
        };
        let lacks_fields = matches!(fault, Some((_, None)));
        let mut is_cut = lacks_fields && !is_terminated && table.rows != u64::MAX;
        if lacks_fields && is_terminated && dialect.wraps && start.offset >= self.searched && !whole.contains(&0) {
            match wrapped::find_end(self.text, start, table, &dialect)? {
                WrappedRow::Ends(end) => {
                    fault = self.parse_wrapped(table, &self.text[start.offset..end.offset]);
                    *cursor = end;
                }
                WrappedRow::Unfinished if !self.is_last => {
                    self.sink.part.rows -= 1;
                    self.sink.part.unfinished = Some(start.offset);
                    *cursor = Cursor { offset: self.text.len(), ..start };
                    return Ok(());
                }
                WrappedRow::Unfinished => {
                    is_cut = !self.text[cursor.offset..].trim_ascii().is_empty();
                    self.searched = self.text.len();
                }
                WrappedRow::Misfit(offset) => self.searched = offset,
            }
        }
        let fault = fault.or_else(|| self.sink.validate(table).map(|fault| (fault, Some(line))));
        let row_warnings = std::mem::take(&mut self.row_warnings);
        let Some((RowFault { kind, message }, field)) = fault else {
            let message = || "passed over fields that the header does not declare".to_owned();
            self.sink.part.warnings.add_many(
                WarningKind::SurplusData,
                row_warnings.surplus.into(),
                Some(number),
                message,
            );
            if row_warnings.comma && dialect.other_mark.is_none() {
                self.sink
                    .part
                    .warnings
                    .add(WarningKind::DecimalComma, Some(number), || "read a comma as a decimal mark".into());
            }
            return self.sink.keep(table, Some(number));
        };
        if self.sink.params.skip_invalid && kind != ErrorKind::Memory {
            self.sink.part.warnings.add(WarningKind::SkippedInvalid, Some(number), || format!("skipped: {message}"));
            return self.sink.keep_placeholder(table);
        }
        let message = if is_cut { cut_message(&table.noun, table.rows, before) } else { message };
        Err(Error::new(kind, message).at_offset(self.text, offset_in(self.text, field.unwrap_or(line))).skippable())
    }

    /// Fills the sink's row from several lines.
    fn parse_wrapped(&mut self, table: &'a RowTable, row: &'a [u8]) -> Option<FieldFault<'a>> {
        let dialect = self.format.dialect;
        let fields = lines(row).flat_map(move |line| words(dialect.uncommented(trim_padding(line))));
        self.parse(table, fields).err()
    }
}
