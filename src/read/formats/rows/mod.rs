//! Rows of numbers whose meaning a header gives, as PLY, OFF and point text have them.
//!
//! A format describes its rows as [`Table`]s. [`text`] and [`binary`] decode them.

pub(super) mod binary;
mod dialect;
mod fast;
mod fields;
mod row;
mod split;
mod stretches;
mod table;
pub(super) mod text;
mod wrapped;

pub(super) use dialect::{Dialect, Line, OtherMark};
pub(super) use split::Separator;
pub(super) use table::{Group, Member, Role, Table, Target};
pub(super) use wrapped::is_face;

use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::warning::WarningKind;
use crate::mesh::schema::List;
use crate::read::ingest::Pass;

pub(super) fn cut_message(noun: &str, declared: u64, found: u64) -> String {
    format!("the file is cut: it declares {declared} {noun}, but has {found}")
}

/// Fails if the pass has had fewer rows than `tables` declare. Skipping gets past that where no index is left dangling.
pub(super) fn check_counts(pass: &mut Pass, tables: &[Table], skip_invalid: bool) -> Result<()> {
    let extent = *pass.extent();
    let Some((table, found)) = Table::at_row(tables, extent.rows).filter(|_| !pass.is_stopped()) else { return Ok(()) };
    let message = cut_message(&table.noun, table.rows, found);
    let dangles = extent.lists[List::Position as usize] < table.vertex_count && extent.elements != [0; 3];
    match (dangles, skip_invalid) {
        (true, _) => Err(Error::new(ErrorKind::Syntax, message)),
        (false, false) => Err(Error::new(ErrorKind::Syntax, message).skippable()),
        (false, true) => {
            pass.warnings().add(WarningKind::SkippedInvalid, None, || message);
            Ok(())
        }
    }
}
