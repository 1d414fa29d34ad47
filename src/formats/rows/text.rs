//! Decodes rows of text, one a line.
//!
//! What a line means depends on its row's number, which a worker does not know. It goes by the last number that was
//! committed, and its part stands if that lies in the same table.

use super::fast::COUNTED_FACE;
use super::row::{Fault, Number, Row, Sink, range_of};
use super::stretches::Stretches;
use super::{Member, Role, Separator, Table, Target, cut_message};
use crate::diagnostics::error::{Error, ErrorKind, Result, reserve};
use crate::diagnostics::warning::WarningKind;
use crate::ingest::{Context, Decoder, Extent, Layout, Part};
use crate::input::Chunk;
use crate::kernel::IndexRows;
use crate::kernel::scalar::Real;
use crate::kernel::scan::{Tally, scan};
use crate::kernel::spelling::{self, Spelling};
use crate::mesh::DataType;
use crate::text::fields::{offset_in, trim, trim_padding};
use crate::text::holes::{HOLE, find_hole};
use crate::text::lines::{BYTE_ORDER_MARK, Cursor, LONGEST_LINE};
use crate::text::printable::quoted;

/// How a format writes its rows.
#[derive(Clone, Copy)]
pub(crate) struct Dialect<'a> {
    pub separator: Separator,
    /// The usual decimal mark.
    pub point: u8,
    /// Whether a decimal comma earns a warning, is as good as a point, or is no number.
    pub comma: Comma,
    /// Whether `#` starts a comment.
    pub has_comments: bool,
    /// Whether fields past a row's last member earn a warning instead of an error. MeshLab writes such faces.
    pub allows_surplus: bool,
    /// Tells the lines that are no rows.
    pub classify: Option<Classify<'a>>,
}

type Classify<'a> = &'a (dyn Fn(&[u8]) -> Line + Sync);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Comma {
    Odd,
    Usual,
    Refused,
}

#[derive(PartialEq)]
pub(crate) enum Line {
    Row,
    Nothing,
    /// Words, which may have been meant as data.
    Words,
    /// To be deferred, tagged with the part's rows before it.
    Count,
}

impl Dialect<'_> {
    pub const PLAIN: Self = Self {
        separator: Separator::Blanks,
        point: b'.',
        comma: Comma::Odd,
        has_comments: false,
        allows_surplus: false,
        classify: None,
    };
}

pub(crate) struct TextRows<'a> {
    pub tables: &'a [Table],
    pub layout: &'a Layout,
    pub dialect: Dialect<'a>,
}

impl Decoder for TextRows<'_> {
    fn decode(&self, chunk: &Chunk, context: &Context, part: &mut Part) -> Result<Tally> {
        let text = chunk.bytes();
        let sink = Sink { layout: self.layout, context, part, row: Row::default() };
        let mut parser = RowParser {
            text,
            format: self,
            sink,
            stretches: None,
            faces: IndexRows::new(&COUNTED_FACE),
            readings: Vec::new(),
            readings_for: None,
            oddities: Oddities::default(),
        };
        scan(context.fast_path, text, &mut parser)
    }

    fn holds(&self, part: &Part, guessed: &Extent, actual: &Extent) -> bool {
        let table_of = |row: u64| Table::at_row(self.tables, row).map(|(table, _)| std::ptr::from_ref(table));
        guessed.rows == actual.rows || table_of(guessed.rows) == table_of(actual.rows + part.rows.max(1) - 1)
    }
}

pub(super) struct RowParser<'a> {
    text: &'a [u8],
    pub format: &'a TextRows<'a>,
    pub sink: Sink<'a>,
    pub stretches: Option<Stretches<'a>>,
    pub faces: IndexRows,
    /// For each member of a table, the target that it is read for.
    readings: Vec<Option<Target>>,
    readings_for: Option<&'a Table>,
    oddities: Oddities,
}

/// What earns a row a warning, if it is kept.
#[derive(Default)]
struct Oddities {
    comma: bool,
    surplus: bool,
}

/// A fault, and the field that it lies in, unless the row ends too soon.
type Flaw<'t> = (Fault, Option<&'t [u8]>);

fn syntax<'t>(message: String, field: Option<&'t [u8]>) -> Flaw<'t> {
    (Fault { kind: ErrorKind::Syntax, message }, field)
}

impl<'a> RowParser<'a> {
    /// The table of the next row, and how many of its rows precede that.
    pub fn table(&self) -> Option<(&'a Table, u64)> {
        Table::at_row(self.format.tables, self.sink.context.before.rows + self.sink.part.rows)
    }

    pub fn read_line(&mut self, cursor: &mut Cursor) -> Result<()> {
        let (whole, is_terminated) = cursor.next_line(self.text);
        let number = u64::from(cursor.line);
        if whole.len() > LONGEST_LINE {
            return Err(Error::line_too_long().at_line(number));
        }
        let hole = find_hole(whole, is_terminated, number, &mut self.sink.part.warnings);
        let dialect = self.format.dialect;
        let mut line = if whole.ends_with(&[0]) { trim_padding(whole) } else { whole };
        // Files that were joined end to end have a byte order mark at each seam.
        line = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line);
        let is_spoilt_row =
            line.starts_with(b"#") && dialect.classify.is_some_and(|classify| classify(line) == Line::Row);
        if dialect.has_comments && !is_spoilt_row {
            line = &line[..memchr::memchr_iter(b'#', line)
                .find(|&at| !spelling::is_inside_number(line, at))
                .unwrap_or(line.len())];
        }
        let part = &mut *self.sink.part;
        match dialect.classify.map_or(Line::Row, |classify| classify(line)) {
            _ if hole.is_some() => {}
            Line::Row if !trim(line).is_empty() => {}
            Line::Row | Line::Nothing => return Ok(()),
            // It may be what a hole left of a row.
            Line::Count if whole.contains(&0) => {}
            Line::Count => return part.defer(line, cursor.line, part.rows as u32),
            Line::Words => {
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
        let flaw = match hole {
            Some(hole) => Some(syntax(HOLE.into(), Some(&whole[hole..]))),
            None => self.parse(table, line).err().or_else(|| self.sink.judge(table).map(|fault| (fault, Some(line)))),
        };
        let oddities = std::mem::take(&mut self.oddities);
        let Some((Fault { kind, message }, field)) = flaw else {
            let message = || "passed over fields that the header does not declare".to_owned();
            self.sink.part.warnings.add_many(WarningKind::SurplusData, oddities.surplus.into(), Some(number), message);
            if oddities.comma && dialect.comma == Comma::Odd {
                self.sink
                    .part
                    .warnings
                    .add(WarningKind::DecimalComma, Some(number), || "read a comma as a decimal mark".into());
            }
            return self.sink.keep(table, Some(number));
        };
        if self.sink.context.skip_invalid && kind != ErrorKind::Memory {
            self.sink.part.warnings.add(WarningKind::SkippedInvalid, Some(number), || format!("skipped: {message}"));
            return self.sink.keep_slot(table);
        }
        let is_cut = field.is_none() && !is_terminated && table.rows != u64::MAX;
        let message = if is_cut { cut_message(&table.noun, table.rows, before) } else { message };
        Err(Error::new(kind, message).at_offset(self.text, offset_in(self.text, field.unwrap_or(line))).skippable())
    }

    fn real<F: Real>(&mut self, field: &'a [u8]) -> std::result::Result<F, Flaw<'a>> {
        let pointed = || field.iter().map(|&byte| if byte == b',' { b'.' } else { byte }).collect::<Vec<u8>>();
        // Where commas are usual, one needs no digit before it.
        let bare_comma = || (self.format.dialect.comma == Comma::Usual).then(|| spelling::number(&pointed()))?;
        match spelling::number::<F>(field).or_else(bare_comma) {
            Some((_, Spelling::DecimalComma)) if self.format.dialect.comma == Comma::Refused => {
                let message = format!("{} is ambiguous: in this file commas separate the fields", quoted(field));
                Err(syntax(message, Some(field)))
            }
            Some((value, spelling)) => {
                self.oddities.comma |= spelling == Spelling::DecimalComma;
                Ok(value)
            }
            None if field.is_empty() => Err(syntax("a field that needs a number is empty".into(), Some(field))),
            None => Err(syntax(format!("{} is not a number", quoted(field)), Some(field))),
        }
    }

    fn number(&mut self, field: &'a [u8], data_type: DataType) -> std::result::Result<Number, Flaw<'a>> {
        let Some(range) = range_of(data_type) else {
            return if data_type == DataType::F32 {
                self.real(field).map(Number::Narrow)
            } else {
                self.real(field).map(Number::Wide)
            };
        };
        let value = match str::from_utf8(field).ok().and_then(|digits| digits.parse().ok()) {
            Some(value) => Some(value),
            None => Number::Wide(self.real(field)?).whole(),
        };
        value.filter(|value| range.contains(value)).map(Number::Whole).ok_or_else(|| {
            syntax(
                format!("{} is no whole number from {} to {}", quoted(field), range.start(), range.end()),
                Some(field),
            )
        })
    }

    fn scalar(
        &mut self,
        field: &'a [u8],
        target: Target,
        table: &Table,
        own: DataType,
    ) -> std::result::Result<Number, Flaw<'a>> {
        match target {
            Target::Side(_) if field.is_empty() && table.allows_empty => Ok(Number::Narrow(f32::NAN)),
            Target::Side(_) => self.number(field, own),
            Target::Ends | Target::Texture => self.number(field, DataType::I64),
            Target::Positions if self.sink.context.is_wide() => self.number(field, DataType::F64),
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
    fn parse(&mut self, table: &'a Table, line: &'a [u8]) -> std::result::Result<(), Flaw<'a>> {
        if !self.readings_for.replace(table).is_some_and(|known| std::ptr::eq(known, table)) {
            self.readings = vec![None; table.members.len()];
            for group in &table.groups {
                group.members.iter().for_each(|&member| self.readings[usize::from(member)] = Some(group.target));
            }
        }
        self.sink.row.start(table);
        let mut fields = self.format.dialect.separator.split(line);
        let separator = self.format.dialect.separator;
        let width = table.members.len();
        let miscounted = |field: Option<&'a [u8]>| {
            let found = separator.split(line).count();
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
            for _ in 0..self.number(field, DataType::U32)?.whole().unwrap_or(0) {
                self.list_item(fields.next().ok_or_else(|| miscounted(None))?, role)?;
            }
        }
        if table.trailing_color.is_some() {
            return self
                .trailing_color(fields)
                .ok_or_else(|| syntax("a face's colour needs 3 or 4 numbers".into(), Some(line)));
        }
        match fields.find(|field| !field.is_empty()) {
            Some(field) if !self.format.dialect.allows_surplus => Err(miscounted(Some(field))),
            surplus => {
                self.oddities.surplus = surplus.is_some();
                Ok(())
            }
        }
    }

    fn list_item(&mut self, field: &'a [u8], role: Role) -> std::result::Result<(), Flaw<'a>> {
        let exhausted = |error: Error| (Fault { kind: error.kind(), message: error.message().into() }, Some(field));
        match role {
            Role::Corners | Role::Strips => {
                let index = self.number(field, DataType::I64)?.whole().unwrap_or(0) as i64;
                reserve(&mut self.sink.row.indices, 1).map_err(exhausted)?;
                self.sink.row.indices.push(index);
            }
            Role::Texcoords => {
                let value = self.real(field)?;
                reserve(&mut self.sink.row.texcoords, 1).map_err(exhausted)?;
                self.sink.row.texcoords.push(value);
            }
            Role::Unused => {}
        }
        Ok(())
    }

    /// Whole numbers of which one is above 1 are on the 0–255 scale. A single one names a colour of a map that no file has.
    fn trailing_color(&mut self, fields: impl Iterator<Item = &'a [u8]>) -> Option<()> {
        let mut color = [1f32; 4];
        let mut count = 0;
        for field in fields {
            *color.get_mut(count)? = self.real(field).ok()?;
            count += 1;
        }
        let is_bytes = color.iter().all(|value| value.fract() == 0.0) && color.iter().any(|&value| value > 1.0);
        color[..count].iter_mut().filter(|_| is_bytes).for_each(|value| *value /= 255.0);
        self.sink.row.trailing_color = (count >= 3).then_some(color);
        self.sink.row.has_alpha = count == 4;
        if count == 1 {
            self.sink
                .part
                .warnings
                .add(WarningKind::SkippedData, None, || "passed over a face's index into a colour map".into());
        }
        (count != 2).then_some(())
    }
}

/// Whether `value` is a whole number from 0 to `full`.
#[inline(always)]
pub(super) fn is_level(value: f32, full: f32) -> bool {
    // Adding 2^23 rounds to a whole number without a call into the maths library.
    (value >= 0.0) & (value <= full) & ((value + 8388608.0) - 8388608.0 == value)
}
