//! Point text: XYZ, PTS, ASC and CSV, as scanners and spreadsheets save them.

mod columns;
mod guess;
mod marks;
mod names;
mod survey;
mod titles;

use self::survey::{Survey, is_comment, is_count};
use super::rows::text::TextRows;
use super::rows::{Dialect, Line, cut_message};
use super::{Decoded, Reader, Request};
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::read::ingest::{Consumer, Deferred, Layout, Pass};
use crate::read::input::{Cut, Head, Input, LineRule};
use crate::text::fields::trim;

pub(super) const READER: Reader = Reader { recognise, count_positions: None, read };

/// How much may be looked at for the first thousand rows.
const LONGEST_LOOK: usize = 4 << 20;

fn recognise(head: Head) -> Result<Option<bool>> {
    Ok((head.is_final || Survey::has_enough(head))
        .then(|| Survey::of(head).is_some_and(|survey| survey.is_convincing())))
}

fn read(request: &Request, mut input: Input, consumer: Option<Consumer>) -> Result<Decoded> {
    let mut layout = Layout::default();
    let mut warnings = Warnings::default();
    let (table, form) = input.examine(LONGEST_LOOK, |head| {
        if !head.is_final && !Survey::has_enough(head) {
            return Ok(None);
        }
        let message = "this is not point text: it has no rows of three or more numbers";
        let survey = Survey::of(head).ok_or_else(|| Error::new(ErrorKind::Unsupported, message))?;
        Ok(Some((columns::table(&survey, request, &mut layout, &mut warnings)?, survey.form)))
    })?;
    let mut pass = Pass::new(request.setup, input, &layout, consumer)?;
    pass.skip_header(form.header_bytes, form.header_lines);
    pass.warnings().absorb(&mut warnings, 0);

    let classify = |line: &[u8]| match form.separator.split(line) {
        _ if is_comment(line) || form.titles.iter().any(|title| title == trim(line)) => Line::Nothing,
        fields if fields.clone().all(<[u8]>::is_empty) => Line::Nothing,
        fields if is_count(fields.clone()).is_some() => Line::Count,
        mut fields => {
            if fields.any(survey::is_numeric) {
                Line::Row
            } else {
                Line::Words
            }
        }
    };
    let dialect = Dialect { classify: Some(&classify), ..form.dialect() };
    let mut scans = Scans {
        open: form.first_count.map(|(declared, line)| Scan { declared, line, first_row: 0 }),
        skip_invalid: request.setup.settings.skip_invalid,
    };
    let rows = TextRows { tables: &[table], layout: &layout, dialect };
    pass.run_deferring(Cut::Lines(LineRule::Any), &rows, &mut |Deferred { text, line, tag, before }, warnings| {
        let first_row = before.rows + u64::from(tag);
        scans.close(first_row, warnings)?;
        scans.open = is_count(form.separator.split(text)).map(|declared| Scan { declared, line, first_row });
        Ok(())
    })?;
    if !pass.is_stopped() {
        scans.close(pass.extent().rows, pass.warnings())?;
    }
    Ok(request.conclude(pass.finish()?))
}

/// The rows after a PTS count.
struct Scan {
    declared: u64,
    line: u64,
    first_row: u64,
}

struct Scans {
    open: Option<Scan>,
    skip_invalid: bool,
}

impl Scans {
    /// Ends the open scan before row `end`.
    fn close(&mut self, end: u64, warnings: &mut Warnings) -> Result<()> {
        let Some(Scan { declared, line, first_row }) = self.open.take() else { return Ok(()) };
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
