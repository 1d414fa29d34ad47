//! Point text: XYZ, PTS, ASC and CSV, as scanners and spreadsheets save them.

mod columns;
mod decimal_marks;
mod guess;
mod names;
mod prescan;
mod titles;

use self::prescan::{Prescan, is_comment, lone_count};
use super::rows::text::TextRows;
use super::rows::{Dialect, LineKind, cut_message};
use super::{Decoded, FormatReader, ReadRequest};
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::read::ingest::{Consumer, Deferred, InputLayout, Pass};
use crate::read::input::{Chunking, Head, Input, LineRule};
use crate::text::fields::trim;

pub(super) const READER: FormatReader = FormatReader { recognise, count_positions: None, read };

/// How much may be looked at for the first thousand rows.
const LONGEST_HEAD: usize = 4 << 20;

fn recognise(head: Head) -> Result<Option<bool>> {
    Ok((head.is_final || Prescan::has_enough(head))
        .then(|| Prescan::of(head).is_some_and(|prescan| prescan.is_convincing())))
}

fn read(request: &ReadRequest, mut input: Input, consumer: Option<Consumer>) -> Result<Decoded> {
    let mut layout = InputLayout::default();
    let mut warnings = Warnings::default();
    let (table, syntax) = input.examine(LONGEST_HEAD, |head| {
        if !head.is_final && !Prescan::has_enough(head) {
            return Ok(None);
        }
        let message = "this is not point text: it has no rows of three or more numbers";
        let prescan = Prescan::of(head).ok_or_else(|| Error::new(ErrorKind::Unsupported, message))?;
        Ok(Some((columns::table(&prescan, request, &mut layout, &mut warnings)?, prescan.syntax)))
    })?;
    let mut pass = Pass::new(request.setup, input, &layout, consumer)?;
    pass.skip_header(syntax.header_bytes, syntax.header_lines);
    pass.warnings().absorb(&mut warnings, 0);

    let classify = |line: &[u8]| {
        let mut fields = syntax.separator.split(line);
        let is_title = || syntax.titles.iter().any(|title| title == trim(line));
        if is_comment(line) || is_title() || fields.clone().all(<[u8]>::is_empty) {
            LineKind::Nothing
        } else if lone_count(fields.clone()).is_some() {
            LineKind::Count
        } else if fields.any(prescan::is_numeric) {
            LineKind::Row
        } else {
            LineKind::Words
        }
    };
    let dialect = Dialect { classify: Some(&classify), ..syntax.dialect() };
    let mut scans = PtsScans {
        open: syntax.first_count.map(|(declared, line)| PtsScan { declared, line, first_row: 0 }),
        skip_invalid: request.setup.settings.skip_invalid,
    };
    let rows = TextRows { tables: &[table], layout: &layout, dialect };
    pass.run_deferring(
        Chunking::Lines(LineRule::Any),
        &rows,
        &mut |Deferred { text, line, tag, before }, warnings| {
            let first_row = before.rows + u64::from(tag);
            scans.close(first_row, warnings)?;
            scans.open = lone_count(syntax.separator.split(text)).map(|declared| PtsScan { declared, line, first_row });
            Ok(())
        },
    )?;
    if !pass.is_stopped() {
        scans.close(pass.totals().rows, pass.warnings())?;
    }
    Ok(request.conclude(pass.finish()?))
}

/// One scan of a PTS file: a line with a count, and the rows after it.
struct PtsScan {
    declared: u64,
    line: u64,
    first_row: u64,
}

struct PtsScans {
    open: Option<PtsScan>,
    skip_invalid: bool,
}

impl PtsScans {
    /// Ends the open scan before row `end`.
    fn close(&mut self, end: u64, warnings: &mut Warnings) -> Result<()> {
        let Some(PtsScan { declared, line, first_row }) = self.open.take() else { return Ok(()) };
        let found = end - first_row;
        if found > declared {
            warnings.add(WarningKind::SurplusData, Some(line), || {
                format!("read {found} points, although the count is {declared}")
            });
        } else if found < declared && self.skip_invalid {
            warnings.add(WarningKind::SkippedInvalid, Some(line), || cut_message("points", declared, found));
        } else if found < declared {
            return Err(Error::new(ErrorKind::Syntax, cut_message("points", declared, found))
                .at_line(line)
                .skippable());
        }
        Ok(())
    }
}
