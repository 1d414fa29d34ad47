//! Rows of numbers whose meaning a header gives, as PLY, OFF and point text have them.
//!
//! A format describes its rows as [`RowTable`]s. [`text`] and [`binary`] decode them.

pub(super) mod binary;
mod dialect;
mod fast;
mod fields;
mod kernel_groups;
mod row;
mod split;
mod table;
pub(super) mod text;
mod wrapped;

pub(super) use dialect::{Dialect, LineKind, OtherMark};
pub(super) use fields::is_level;
pub(super) use split::Separator;
pub(super) use table::{ListRole, Member, MemberGroup, MemberTarget, RowTable};
pub(super) use wrapped::is_face;

use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::warning::WarningKind;
use crate::mesh::schema::List;
use crate::read::ingest::Pass;

pub(super) fn cut_message(noun: &str, declared: u64, found: u64) -> String {
    format!("the file is cut: it declares {declared} {noun}, but has {found}")
}

/// Fails if the pass has read fewer rows than `tables` declare. Skipping turns that into a warning, unless elements
/// would then refer to missing vertices.
pub(super) fn check_counts(pass: &mut Pass, tables: &[RowTable], skip_invalid: bool) -> Result<()> {
    let totals = *pass.totals();
    let Some((table, found)) = RowTable::at_row(tables, totals.rows).filter(|_| !pass.is_stopped()) else {
        return Ok(());
    };
    let message = cut_message(&table.noun, table.rows, found);
    let dangles = totals.lists[List::Position as usize] < table.vertex_count && totals.elements != [0; 3];
    match (dangles, skip_invalid) {
        (true, _) => Err(Error::new(ErrorKind::Syntax, message)),
        (false, false) => Err(Error::new(ErrorKind::Syntax, message).skippable()),
        (false, true) => {
            pass.warnings().add(WarningKind::SkippedInvalid, None, || message);
            Ok(())
        }
    }
}
