//! Reads the fields of one row of text as the numbers that its table calls for.

use super::row::{Fault, Number, range_of};
use super::text::RowParser;
use super::{Member, Role, Table, Target};
use crate::diagnostics::error::{Error, ErrorKind, reserve};
use crate::diagnostics::printable::quoted;
use crate::mesh::DataType;
use crate::text::decimal::Real;
use crate::text::spelling::Spelling;

/// What earns a row a warning, if it is kept.
#[derive(Default)]
pub(super) struct Oddities {
    pub comma: bool,
    pub surplus: bool,
}

/// A fault, and the field that it lies in, unless the row ends too soon.
pub(super) type Flaw<'t> = (Fault, Option<&'t [u8]>);

pub(super) fn syntax(message: String, field: Option<&[u8]>) -> Flaw<'_> {
    (Fault { kind: ErrorKind::Syntax, message }, field)
}

impl<'a> RowParser<'a> {
    fn real<F: Real>(&mut self, field: &'a [u8]) -> Result<F, Flaw<'a>> {
        let (value, spelling) = self.format.dialect.number(field).map_err(|message| syntax(message, Some(field)))?;
        self.oddities.comma |= spelling == Spelling::DecimalComma;
        Ok(value)
    }

    fn number(&mut self, field: &'a [u8], data_type: DataType) -> Result<Number, Flaw<'a>> {
        let Some(range) = range_of(data_type) else {
            return if data_type == DataType::F32 {
                self.real(field).map(Number::Narrow)
            } else {
                self.real(field).map(Number::Wide)
            };
        };
        let value = match str::from_utf8(field).ok().and_then(|digits| digits.parse().ok()) {
            Some(value) => Some(value),
            // A `bool` is kept as a byte.
            None if data_type == DataType::U8 && field.eq_ignore_ascii_case(b"true") => Some(1),
            None if data_type == DataType::U8 && field.eq_ignore_ascii_case(b"false") => Some(0),
            None => Number::Wide(self.real(field)?).whole(),
        };
        value.filter(|value| range.contains(value)).map(Number::Whole).ok_or_else(|| {
            syntax(
                format!("{} is no whole number from {} to {}", quoted(field), range.start(), range.end()),
                Some(field),
            )
        })
    }

    fn scalar(&mut self, field: &'a [u8], target: Target, table: &Table, own: DataType) -> Result<Number, Flaw<'a>> {
        match target {
            Target::Side(_) if field.is_empty() && table.allows_empty => Ok(Number::Wide(f64::NAN)),
            Target::Side(_) => self.number(field, own),
            Target::Ends | Target::Texture => self.number(field, DataType::I64),
            Target::Positions if self.sink.chunk_setup.is_wide() => self.number(field, DataType::F64),
            _ => match (self.real(field)?, target.full_brightness()) {
                (value, Some(full)) if !is_level(value, full) => Err(syntax(
                    format!("the colour {} is no whole number from 0 to {full}", quoted(field)),
                    Some(field),
                )),
                (value, _) => Ok(Number::Narrow(value)),
            },
        }
    }

    /// Fills the sink's row.
    pub(super) fn parse(
        &mut self,
        table: &'a Table,
        all: impl Iterator<Item = &'a [u8]> + Clone,
    ) -> Result<(), Flaw<'a>> {
        if !self.readings_for.replace(table).is_some_and(|known| std::ptr::eq(known, table)) {
            self.readings = vec![None; table.members.len()];
            for group in &table.groups {
                group.members.iter().for_each(|&member| self.readings[usize::from(member)] = Some(group.target));
            }
        }
        self.sink.row.start(table);
        let mut fields = all.clone();
        let width = table.members.len();
        let miscounted = |field: Option<&'a [u8]>| {
            let found = all.clone().count();
            let message = match (table.has_lists(), field) {
                (false, _) => format!("the row has {found} fields, where {width} are expected"),
                (true, None) => format!("the row has {found} fields, fewer than its counts call for"),
                (true, Some(_)) => format!("the row has {found} fields, more than its counts call for"),
            };
            syntax(message, field)
        };
        for (place, &member) in table.members.iter().enumerate() {
            let field = match fields.next() {
                None if table.allows_empty && self.readings[place].is_none() => continue,
                field => field.ok_or_else(|| miscounted(None))?,
            };
            let role = match (member, self.readings[place]) {
                (Member::List { role, .. }, _) => role,
                (Member::Scalar(_), None) => continue,
                (Member::Scalar(own), Some(target)) => {
                    self.sink.row.scalars[place] = self.scalar(field, target, table, own)?;
                    continue;
                }
            };
            let length = self.number(field, DataType::U32)?.whole().unwrap_or(0);
            if length > role.longest() {
                return Err((Fault::overlong_list(role, length), Some(field)));
            }
            for _ in 0..length {
                self.list_item(fields.next().ok_or_else(|| miscounted(None))?, role)?;
            }
        }
        if table.has_trailing_color {
            // One more than a colour can have is enough to refuse the row.
            return fields.take(5).try_for_each(|field| self.list_item(field, Role::Color));
        }
        match fields.find(|field| !field.is_empty()) {
            Some(field) if !self.format.dialect.allows_surplus => Err(miscounted(Some(field))),
            surplus => {
                self.oddities.surplus = surplus.is_some();
                Ok(())
            }
        }
    }

    fn list_item(&mut self, field: &'a [u8], role: Role) -> Result<(), Flaw<'a>> {
        let exhausted = |error: Error| (Fault { kind: error.kind(), message: error.message().into() }, Some(field));
        match role {
            Role::Corners | Role::Line | Role::Strips => {
                let index = self.number(field, DataType::I64)?.whole().unwrap_or(0) as i64;
                reserve(&mut self.sink.row.indices, 1).map_err(exhausted)?;
                self.sink.row.indices.push(index);
            }
            Role::Texcoords => {
                let value = self.real(field)?;
                reserve(&mut self.sink.row.texcoords, 1).map_err(exhausted)?;
                self.sink.row.texcoords.push(value);
            }
            Role::Color => {
                let value = self.real(field)?;
                self.sink.row.color.push(value);
            }
            Role::Unused => {}
        }
        Ok(())
    }
}

/// Whether `value` is a whole number from 0 to `full`.
#[inline(always)]
pub(super) fn is_level(value: f32, full: f32) -> bool {
    // Adding 2^23 rounds to a whole number without a call into the maths library.
    (value >= 0.0) & (value <= full) & ((value + 8388608.0) - 8388608.0 == value)
}
