//! Reads the fields of one row of text as the numbers that its table calls for.

use super::row::{Number, RowFault, range_of};
use super::text::RowParser;
use super::{ListRole, Member, MemberTarget, RowTable};
use crate::diagnostics::error::{Error, ErrorKind, reserve};
use crate::diagnostics::printable::quoted;
use crate::mesh::DataType;
use crate::text::decimal::Real;
use crate::text::spelling::Spelling;

/// What to warn of, if the row is kept.
#[derive(Default)]
pub(super) struct RowWarnings {
    pub comma: bool,
    pub surplus: bool,
}

/// What is wrong with a row, and in which field. There is no field if the row ends too soon.
pub(super) type FieldFault<'t> = (RowFault, Option<&'t [u8]>);

pub(super) fn syntax(message: String, field: Option<&[u8]>) -> FieldFault<'_> {
    (RowFault { kind: ErrorKind::Syntax, message }, field)
}

impl<'a> RowParser<'a> {
    fn real<F: Real>(&mut self, field: &'a [u8]) -> Result<F, FieldFault<'a>> {
        let (value, spelling) = self.format.dialect.number(field).map_err(|message| syntax(message, Some(field)))?;
        self.row_warnings.comma |= spelling == Spelling::DecimalComma;
        Ok(value)
    }

    fn number(&mut self, field: &'a [u8], data_type: DataType) -> Result<Number, FieldFault<'a>> {
        let Some(range) = range_of(data_type) else {
            return if data_type == DataType::F32 {
                self.real(field).map(Number::F32)
            } else {
                self.real(field).map(Number::F64)
            };
        };
        let value = match str::from_utf8(field).ok().and_then(|digits| digits.parse().ok()) {
            Some(value) => Some(value),
            // A `bool` is kept as a byte.
            None if data_type == DataType::U8 && field.eq_ignore_ascii_case(b"true") => Some(1),
            None if data_type == DataType::U8 && field.eq_ignore_ascii_case(b"false") => Some(0),
            None => Number::F64(self.real(field)?).whole(),
        };
        value.filter(|value| range.contains(value)).map(Number::Whole).ok_or_else(|| {
            syntax(
                format!("{} is not a whole number from {} to {}", quoted(field), range.start(), range.end()),
                Some(field),
            )
        })
    }

    fn scalar(
        &mut self,
        field: &'a [u8],
        target: MemberTarget,
        table: &RowTable,
        own: DataType,
    ) -> Result<Number, FieldFault<'a>> {
        match target {
            MemberTarget::Extra(_) if field.is_empty() && table.allows_empty => Ok(Number::F64(f64::NAN)),
            MemberTarget::Extra(_) => self.number(field, own),
            MemberTarget::Ends | MemberTarget::Texture => self.number(field, DataType::I64),
            MemberTarget::Positions if self.sink.params.reads_f64() => self.number(field, DataType::F64),
            _ => match (self.real(field)?, target.full_brightness()) {
                (value, Some(full)) if !is_level(value, full) => Err(syntax(
                    format!("the colour {} is not a whole number from 0 to {full}", quoted(field)),
                    Some(field),
                )),
                (value, _) => Ok(Number::F32(value)),
            },
        }
    }

    /// Fills the sink's row.
    pub(super) fn parse(
        &mut self,
        table: &'a RowTable,
        all: impl Iterator<Item = &'a [u8]> + Clone,
    ) -> Result<(), FieldFault<'a>> {
        if !self.targets_table.replace(table).is_some_and(|known| std::ptr::eq(known, table)) {
            self.member_targets = vec![None; table.members.len()];
            for group in &table.groups {
                group.members.iter().for_each(|&member| self.member_targets[usize::from(member)] = Some(group.target));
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
                None if table.allows_empty && self.member_targets[place].is_none() => continue,
                field => field.ok_or_else(|| miscounted(None))?,
            };
            let role = match (member, self.member_targets[place]) {
                (Member::List { role, .. }, _) => role,
                (Member::Scalar(_), None) => continue,
                (Member::Scalar(own), Some(target)) => {
                    self.sink.row.scalars[place] = self.scalar(field, target, table, own)?;
                    continue;
                }
            };
            let length = self.number(field, DataType::U32)?.whole().unwrap_or(0);
            if length > role.longest() {
                return Err((RowFault::overlong_list(role, length), Some(field)));
            }
            for _ in 0..length {
                self.list_item(fields.next().ok_or_else(|| miscounted(None))?, role)?;
            }
        }
        if table.has_trailing_color {
            // One more than a colour can have is enough to refuse the row.
            return fields.take(5).try_for_each(|field| self.list_item(field, ListRole::Color));
        }
        match fields.find(|field| !field.is_empty()) {
            Some(field) if !self.format.dialect.allows_surplus => Err(miscounted(Some(field))),
            surplus => {
                self.row_warnings.surplus = surplus.is_some();
                Ok(())
            }
        }
    }

    fn list_item(&mut self, field: &'a [u8], role: ListRole) -> Result<(), FieldFault<'a>> {
        let exhausted = |error: Error| (RowFault { kind: error.kind(), message: error.message().into() }, Some(field));
        match role {
            ListRole::Corners | ListRole::Line | ListRole::Strips => {
                let index = self.number(field, DataType::I64)?.whole().unwrap_or(0) as i64;
                reserve(&mut self.sink.row.indices, 1).map_err(exhausted)?;
                self.sink.row.indices.push(index);
            }
            ListRole::Texcoords => {
                let value = self.real(field)?;
                reserve(&mut self.sink.row.texcoords, 1).map_err(exhausted)?;
                self.sink.row.texcoords.push(value);
            }
            ListRole::Color => {
                let value = self.real(field)?;
                self.sink.row.color.push(value);
            }
            ListRole::Unused => {}
        }
        Ok(())
    }
}

/// Whether `value` is a whole number from 0 to `full`.
#[inline(always)]
pub(crate) fn is_level(value: f32, full: f32) -> bool {
    // Adding 2^23 rounds to a whole number without a call into the maths library.
    (value >= 0.0) & (value <= full) & ((value + 8388608.0) - 8388608.0 == value)
}
