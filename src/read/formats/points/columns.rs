//! Gives each column its meaning: by the caller's names, by the file's, or by a guess.

use super::guess::{Guess, guess};
use super::names::ColumnNames;
use super::prescan::{ColumnContent, Prescan};
use super::titles::{self, Title};
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::printable::quoted;
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::mesh::DataType;
use crate::mesh::properties::Owner;
use crate::read::formats::ReadRequest;
use crate::read::formats::rows::{Member, MemberTarget, RowTable, Separator};
use crate::read::ingest::InputLayout;

const MOST_COLUMNS: usize = 900;
/// The name of a column that is to be passed over.
const UNWANTED: &str = "_";

fn refusal(kind: ErrorKind, message: String) -> Error {
    Error::new(kind, message).with_help("name the columns").suggesting(&["columns"])
}

/// The error for a file in which x, y and z could be several columns. `likely` is the most likely name of each column.
fn in_doubt(cause: &str, likely: &[String], prescan: &Prescan) -> Error {
    let name = |(column, name): (usize, &String)| match prescan.columns[column] {
        // The names go into a command to copy, so any text that a shell would interpret is left out.
        ColumnContent::Numbers if !name.is_empty() && name.bytes().all(|own| own.is_ascii_alphanumeric()) => {
            name.clone()
        }
        ColumnContent::Numbers => format!("column{}", column + 1),
        _ => UNWANTED.into(),
    };
    let names: Vec<String> = likely.iter().enumerate().map(name).collect();
    refusal(ErrorKind::Unsupported, format!("it is not clear which columns are x, y and z: {cause}"))
        .with_help(format!("name them, as in --columns {} (x is the easting, and y the northing)", names.join(",")))
}

/// The title's names, with x, y and z where they most likely are.
fn with_position(mut names: Vec<String>, guess: &Guess, numeric: &[usize]) -> Vec<String> {
    let guessed = |axis: &str| guess.names.iter().position(|own| own == axis).unwrap_or(0);
    let columns = match ColumnNames::new(&names).horizontal().map(|horizontal| horizontal.map(usize::from)) {
        Some([x, y]) => {
            let mut others = numeric.iter().copied().filter(|&own| own != x && own != y);
            [x, y, others.clone().find(|&own| own > x.max(y)).or(others.next_back()).unwrap_or(0)]
        }
        None => ["x", "y", "z"].map(guessed),
    };
    for (column, axis) in columns.into_iter().zip(["x", "y", "z"]) {
        names[column] = axis.into();
    }
    names
}

/// The names of the columns, of which three are a position's.
fn names(prescan: &Prescan, numeric: &[usize], request: &ReadRequest, warnings: &mut Warnings) -> Result<Vec<String>> {
    let width = prescan.columns.len();
    if let Some(given) = &request.settings.columns {
        if !(prescan.filled_width()..=width).contains(&given.len()) || ColumnNames::new(given).position().is_none() {
            let message = format!("the rows have {width} columns, which need as many names, x, y and z among them");
            return Err(refusal(ErrorKind::Invalid, message));
        }
        return Ok(given.clone());
    }
    let title = match titles::find(prescan, request.assets) {
        Title::Fits(names) if ColumnNames::new(&names).position().is_some() => return Ok(names),
        title => title,
    };
    if numeric.len() < 3 {
        return Err(refusal(ErrorKind::Unsupported, "fewer than three columns hold numbers".into()));
    }
    let guess = guess(prescan, numeric, request.name);
    match title {
        Title::Fits(names) => {
            let cause = match ColumnNames::new(&names).horizontal() {
                Some(_) => "the title names no height",
                None if numeric.len() == 3 && guess.doubt.is_none() => {
                    return Ok(with_position(names, &guess, numeric));
                }
                None => "the title names no position",
            };
            return Err(in_doubt(cause, &with_position(names, &guess, numeric), prescan));
        }
        Title::Misfit(names) => {
            // Thousands separators that are not quoted make more fields than there are names.
            let may_be_split = prescan.syntax.separator == Separator::Delimiter(b',') && names.len() < width;
            let has_blanks = prescan.syntax.separator == Separator::Blanks && names.len() > width;
            if may_be_split
                || !(has_blanks && numeric.len() == 3 || ColumnNames::new(&names).position() == Some([0, 1, 2]))
            {
                let cause = format!("the title has {} names, but the rows have {width} fields", names.len());
                return Err(in_doubt(&cause, &guess.names, prescan));
            }
        }
        Title::None => {}
    }
    if let Some(cause) = guess.doubt {
        return Err(in_doubt(cause, &guess.names, prescan));
    }
    if !guess.is_complete {
        let message = || {
            "took the first three columns of numbers as the position, and the others as properties; naming the columns gives them their meaning".into()
        };
        warnings.add(WarningKind::UnnamedColumns, Some(prescan.syntax.header_lines + 1), message);
    }
    Ok(guess.names)
}

pub(super) fn table(
    prescan: &Prescan,
    request: &ReadRequest,
    layout: &mut InputLayout,
    warnings: &mut Warnings,
) -> Result<RowTable> {
    let width = prescan.columns.len();
    let first_line = prescan.syntax.header_lines + 1;
    if width > MOST_COLUMNS {
        let message = format!("the rows have {width} columns, more than the limit of {MOST_COLUMNS}");
        return Err(Error::new(ErrorKind::Limit, message).at_line(first_line));
    }
    let numeric: Vec<usize> = (0..width).filter(|&column| prescan.columns[column] == ColumnContent::Numbers).collect();
    let names = names(prescan, &numeric, request, warnings).map_err(|error| error.at_line(first_line))?;
    let meanings = ColumnNames::new(&names);
    let position = meanings.position().expect("names without a position are refused");

    let members = vec![Member::Scalar(DataType::F64); width];
    let mut table =
        RowTable { noun: "points".into(), rows: u64::MAX, members, allows_empty: true, ..RowTable::default() };
    table.add_group(MemberTarget::Positions, position);
    let is_free = |column: &u16| !position.contains(column) && numeric.contains(&usize::from(*column));
    if let Some(normals) = meanings.normal().filter(|columns| columns.iter().all(is_free)) {
        table.add_group(MemberTarget::Normals, normals);
    }
    if let Some(colors) = meanings.color().filter(|columns| columns.iter().all(is_free)) {
        table.add_colors(colors, meanings.alpha().filter(is_free), layout);
    }
    for (column, &content) in (0u16..).zip(&prescan.columns) {
        let given = names.get(usize::from(column)).filter(|name| !name.is_empty());
        let name = given.cloned().unwrap_or_else(|| format!("column{}", column + 1));
        match content {
            _ if name == UNWANTED || table.groups.iter().any(|group| group.members.contains(&column)) => {}
            ColumnContent::Nothing if given.is_none() => {}
            ColumnContent::Numbers | ColumnContent::Nothing => {
                table.add_property(column, Owner::Position, &name, layout)
            }
            ColumnContent::Words => {
                let message = || format!("skipped the column {}, which holds words", quoted(name.as_bytes()));
                warnings.add(WarningKind::SkippedData, Some(first_line), message);
            }
        }
    }
    Ok(table)
}
