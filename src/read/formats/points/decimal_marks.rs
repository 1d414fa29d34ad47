//! Finds out from the first rows what points and commas mean in a file's numbers.

use crate::read::formats::rows::{OtherMark, Separator};
use crate::text::grouping::Grouped;
use crate::text::spelling;

/// How a point, or a comma, is used.
#[derive(Default)]
struct Uses {
    /// It is certainly a decimal mark in some field, such as `0,5` or `1.234,5`.
    decimal: bool,
    /// It certainly separates thousands in some field, such as `1,234,567` or `1,234.5`.
    thousands: bool,
    /// It could be either in some field, such as `1,234`.
    either: bool,
}

/// The usual decimal mark, and what the other mark means.
pub(super) fn decide(rows: &[Vec<&[u8]>], separator: Separator) -> (u8, OtherMark) {
    let mut uses = [Uses::default(), Uses::default()];
    let slot = |mark: u8| usize::from(mark == b',');
    for field in rows.iter().flatten() {
        match Grouped::parse(field) {
            Some(grouped) => {
                if let Some(mark) = grouped.separator {
                    uses[slot(mark)].either |= grouped.is_ambiguous();
                    uses[slot(mark)].thousands |= !grouped.is_ambiguous();
                }
                if let Some(mark) = grouped.decimal_mark {
                    uses[slot(mark)].decimal = true;
                }
            }
            None if spelling::number::<f32>(field).is_some() => {
                uses[0].decimal |= field.contains(&b'.');
                uses[1].decimal |= field.contains(&b',');
            }
            None => {}
        }
    }
    let [point, comma] = uses;
    let as_other = |own: &Uses| match (own.decimal, own.thousands) {
        (true, false) => OtherMark::Decimal,
        (false, _) if own.thousands || own.either => OtherMark::Thousands,
        _ => OtherMark::Unknown,
    };
    if comma.decimal && !comma.thousands || (point.thousands && !point.decimal) {
        return (b',', as_other(&point));
    }
    if point.decimal || comma.thousands {
        return (b'.', as_other(&comma));
    }
    // Every mark has three digits after it. Those are probably decimals, unless the same column also has numbers
    // without a mark.
    let is_grouped = |field: &[u8]| field.contains(&b',') && Grouped::parse(field).is_some();
    let is_mixed = |column: usize| {
        let is_whole = |field: &[u8]| field.len() > 1 && !field.contains(&b',');
        rows.iter().any(|row| is_grouped(row[column])) && rows.iter().any(|row| is_whole(row[column]))
    };
    if separator == Separator::Delimiter(b',') || (comma.either && (point.either || (0..rows[0].len()).any(is_mixed))) {
        return (b'.', OtherMark::Unknown);
    }
    (if comma.either { b',' } else { b'.' }, OtherMark::Decimal)
}
