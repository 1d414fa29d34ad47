//! Gives each column its meaning: by the caller's names, by the file's, or by its place.

use super::survey::{Content, SEPARATORS, Survey};
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::formats::Request;
use crate::formats::rows::{Member, Table, Target};
use crate::ingest::Layout;
use crate::kernel::spelling;
use crate::mesh::properties::Owner;
use crate::mesh::{DataType, Precision};
use crate::text::printable::quoted;

const MOST_COLUMNS: usize = 900;
const POSITIONS: [[&str; 3]; 5] = [
    ["x", "y", "z"],
    ["easting", "northing", "elevation"],
    ["easting", "northing", "height"],
    ["x", "y", "elevation"],
    ["x", "y", "height"],
];
const COLORS: [[&str; 3]; 2] = [["r", "g", "b"], ["red", "green", "blue"]];
const NORMALS: [[&str; 3]; 2] = [["nx", "ny", "nz"], ["normal_x", "normal_y", "normal_z"]];
/// The name of a column that is to be passed over.
const UNWANTED: &str = "_";

/// The columns that have the first of these sets of names that is there whole. Case, and a unit in brackets, do not matter.
fn find(names: &[String], spellings: &[[&str; 3]]) -> Option<[u16; 3]> {
    let place = |wanted: &str| {
        let is_it =
            |name: &String| name.split(['(', '[']).next().is_some_and(|bare| bare.trim().eq_ignore_ascii_case(wanted));
        names.iter().position(is_it).map(|place| place as u16)
    };
    spellings.iter().find_map(|[x, y, z]| Some([place(x)?, place(y)?, place(z)?]))
}

/// The names that the file gives its columns: the last title that names a position, or else the last of all if it fits.
fn own_names(survey: &Survey, request: &Request) -> Option<Vec<String>> {
    let width = survey.columns.len();
    let filled_width = survey.columns.iter().rposition(|&own| own != Content::Nothing).map_or(0, |last| last + 1);
    let names_in = |title: &Vec<u8>| {
        let text = request.assets.decoded(title);
        let line = text.strip_prefix(b"//").or(text.strip_prefix(b"#")).unwrap_or(&text);
        [survey.form.separator].into_iter().chain(SEPARATORS).find_map(|separator| {
            let name = |field: &[u8]| String::from_utf8_lossy(field).replace("\"\"", "\"");
            let mut names: Vec<String> = separator.split(line).take(width + 2).map(name).collect();
            while names.len() > filled_width && names.last().is_some_and(String::is_empty) {
                names.pop();
            }
            let is_full = names.iter().filter(|name| !name.is_empty()).count() >= 3;
            (is_full && (filled_width..=width).contains(&names.len())).then(|| {
                names.resize(width, String::new());
                names
            })
        })
    };
    let titles = &survey.form.titles;
    let last_words = titles.last().filter(|title| !title.starts_with(b"#")).and_then(names_in);
    titles.iter().rev().take(8).filter_map(names_in).find(|names| find(names, &POSITIONS).is_some()).or(last_words)
}

/// The names that columns have by their number and their values, and whether that leaves any without a meaning.
fn guessed_names(survey: &Survey, numeric: &[usize]) -> (Vec<String>, bool) {
    let all_rows = |columns: &[usize], test: &dyn Fn([f64; 3]) -> bool| {
        let value =
            |row: &Vec<&[u8]>, place: usize| spelling::number(row[columns[place]]).map_or(f64::NAN, |read| read.0);
        survey.rows.iter().all(|row| test([0, 1, 2].map(|place| value(row, place))))
    };
    let is_unit = |vector: [f64; 3]| (vector.iter().map(|own| own * own).sum::<f64>().sqrt() - 1.0).abs() < 0.02;
    let is_color = |color: [f64; 3]| color.iter().all(|own| own.fract() == 0.0 && (0.0..=255.0).contains(own));
    let rest: &[&str] = match numeric.len() {
        4 => &["intensity"],
        6 if all_rows(&numeric[3..], &is_unit) => &NORMALS[0],
        6 if all_rows(&numeric[3..], &is_color) => &COLORS[0],
        7 if survey.form.first_count.is_some() => &["intensity", "r", "g", "b"],
        _ => &[],
    };
    let mut names = vec![String::new(); survey.columns.len()];
    numeric.iter().zip(POSITIONS[0].iter().chain(rest)).for_each(|(&column, &name)| names[column] = name.into());
    (names, numeric.len() > 3 + rest.len())
}

pub(super) fn table(survey: &Survey, request: &Request, layout: &mut Layout, warnings: &mut Warnings) -> Result<Table> {
    let width = survey.columns.len();
    let first_line = survey.form.header_lines + 1;
    if width > MOST_COLUMNS {
        let message = format!("the rows have {width} columns, more than the limit of {MOST_COLUMNS}");
        return Err(Error::new(ErrorKind::Limit, message).at_line(first_line));
    }
    let numeric: Vec<usize> = (0..width).filter(|&column| survey.columns[column] == Content::Numbers).collect();
    let refuse = |kind: ErrorKind, message: String| {
        Error::new(kind, message).at_line(first_line).with_help("name the columns").suggesting(&["columns"])
    };
    let (names, is_ambiguous) = match (&request.settings.columns, own_names(survey, request)) {
        (Some(given), _) => {
            let fits = given.len() <= width && survey.columns[given.len()..].iter().all(|&own| own == Content::Nothing);
            if !fits || find(given, &POSITIONS).is_none() {
                return Err(refuse(
                    ErrorKind::Invalid,
                    format!("the rows have {width} columns, which need as many names, x, y and z among them"),
                ));
            }
            (given.clone(), false)
        }
        (None, Some(own)) => {
            let is_ambiguous = find(&own, &POSITIONS).is_none() && numeric.len() > 3;
            (own, is_ambiguous)
        }
        (None, None) => guessed_names(survey, &numeric),
    };
    let first_three = numeric.first_chunk().map(|three: &[usize; 3]| three.map(|column| column as u16));
    let position = find(&names, &POSITIONS)
        .or(first_three)
        .ok_or_else(|| refuse(ErrorKind::Unsupported, "fewer than three columns hold numbers".into()))?;
    if is_ambiguous {
        let message = || {
            "took the first three columns of numbers as the position, and the others as properties; naming the columns gives them their meaning".into()
        };
        warnings.add(WarningKind::UnnamedColumns, Some(first_line), message);
    }

    let data_type =
        if request.setup.settings.precision == Some(Precision::F64) { DataType::F64 } else { DataType::F32 };
    let members = vec![Member::Scalar(data_type); width];
    let mut table = Table { noun: "points".into(), rows: u64::MAX, members, allows_empty: true, ..Table::default() };
    table.add_group(Target::Positions, position);
    let is_free = |columns: &[u16; 3]| {
        columns.iter().all(|column| !position.contains(column) && numeric.contains(&usize::from(*column)))
    };
    if let Some(normals) = find(&names, &NORMALS).filter(is_free) {
        table.add_group(Target::Normals, normals);
    }
    if let Some(colors) = find(&names, &COLORS).filter(is_free) {
        table.add_colors(colors, None, layout);
    }
    for (column, &content) in (0u16..).zip(&survey.columns) {
        let given = names.get(usize::from(column)).filter(|name| !name.is_empty());
        let name = given.cloned().unwrap_or_else(|| format!("column{}", column + 1));
        match content {
            _ if name == UNWANTED || table.groups.iter().any(|group| group.members.contains(&column)) => {}
            Content::Nothing if given.is_none() => {}
            Content::Numbers | Content::Nothing => table.add_property(column, Owner::Position, &name, layout),
            Content::Words => {
                let message = || format!("skipped the column {}, which holds words", quoted(name.as_bytes()));
                warnings.add(WarningKind::SkippedData, Some(first_line), message);
            }
        }
    }
    Ok(table)
}
