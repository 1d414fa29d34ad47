//! Parses a chunk: the tables in full, and every other line only as far as noting where it is.

use std::ops::Range;

use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::kernel::floats;
use crate::kernel::integers::{self, Column};
use crate::kernel::scan::Grammar;
use crate::kernel::simd::Simd;
use crate::kernel::spelling::{self, Spelling};
use crate::kernel::window::{Queue, Window};
use crate::text::fields::{offset_in, split_word, trim, trim_padding, words};
use crate::text::lines::{Cursor, LONGEST_LINE};
use crate::text::printable::quoted;

/// The keyword and width of each table of floats.
pub(super) const FLOAT_TABLES: [(&str, usize); 3] = [("VT", 8), ("VLINE", 6), ("VLIGHT", 6)];

/// A line that is no table record.
pub(super) struct Other {
    pub line: u32,
    pub text: Range<usize>,
    pub follows_table: bool,
}

#[derive(Default)]
pub(super) struct Part {
    pub floats: [Vec<f32>; 3],
    pub indices: Vec<u32>,
    pub others: Vec<Other>,
    pub warnings: Warnings,
    float_queues: [Queue; 3],
    index_queue: Queue,
}

impl Part {
    pub fn clear(&mut self) {
        self.truncate(&Mark::default());
        self.warnings = Warnings::default();
    }

    pub fn has_records(&self) -> bool {
        !self.indices.is_empty() || self.floats.iter().any(|table| !table.is_empty())
    }

    fn truncate(&mut self, mark: &Mark) {
        self.floats.iter_mut().zip(mark.floats).for_each(|(table, length)| table.truncate(length));
        self.indices.truncate(mark.indices);
        self.others.truncate(mark.others);
        self.float_queues.iter_mut().chain([&mut self.index_queue]).for_each(|queue| queue.len = 0);
    }
}

#[derive(Default)]
pub(super) struct Mark {
    floats: [usize; 3],
    indices: usize,
    others: usize,
}

pub(super) struct TableParser<'a> {
    pub text: &'a [u8],
    pub part: &'a mut Part,
    pub skip_invalid: bool,
}

/// A whole number, which exporters often write as `2.000000`.
pub(super) fn whole_number(word: &[u8]) -> Option<u32> {
    spelling::number::<f64>(word)
        .filter(|&(value, spelling)| spelling == Spelling::Plain && f64::from(value as u32) == value)
        .map(|(value, _)| value as u32)
}

impl TableParser<'_> {
    /// Reads `width` fields. In a bad record that is to be skipped, `bad` keeps the slots.
    fn record<T: Copy>(
        &mut self,
        rest: &[u8],
        line: u64,
        width: usize,
        bad: T,
        read: impl Fn(&[u8]) -> Option<T>,
    ) -> Result<[T; 10]> {
        let (mut fields, mut values) = (words(rest).take_while(|word| !word.starts_with(b"#")), [bad; 10]);
        for (count, slot) in values[..width].iter_mut().enumerate() {
            let (place, message) = match fields.next().map(|word| (word, read(word))) {
                Some((_, Some(value))) => {
                    *slot = value;
                    continue;
                }
                Some((word, None)) => (word, format!("{} is not a valid number here", quoted(word))),
                None => (rest, format!("the record needs {width} numbers, but has {count}")),
            };
            if !self.skip_invalid {
                return Err(Error::new(ErrorKind::Syntax, message)
                    .at_offset(self.text, offset_in(self.text, place))
                    .skippable());
            }
            self.part.warnings.add(WarningKind::SkippedInvalid, Some(line), || format!("skipped: {message}"));
            return Ok([bad; 10]);
        }
        if fields.next().is_some() {
            self.part.warnings.add(WarningKind::Obj8Deviation, Some(line), || {
                format!("ignored what follows a record's {width} numbers")
            });
        }
        Ok(values)
    }

    fn float_record(&mut self, table: usize, rest: &[u8], line: u64) -> Result<()> {
        let width = FLOAT_TABLES[table].1;
        let values = self.record(rest, line, width, (f32::NAN, Spelling::Plain), spelling::number)?;
        if values[..width].iter().any(|(value, _)| !value.is_finite()) {
            self.part
                .warnings
                .add(WarningKind::NonFinite, Some(line), || "a record has a number that is not finite".into());
        }
        if values.iter().any(|&(_, spelling)| spelling == Spelling::DecimalComma) {
            self.part.warnings.add(WarningKind::DecimalComma, Some(line), || "read a comma as a decimal mark".into());
        }
        self.part.floats[table].extend(values[..width].iter().map(|&(value, _)| value));
        Ok(())
    }
}

impl Grammar for TableParser<'_> {
    type Mark = Mark;

    fn statement(&mut self, cursor: &mut Cursor) -> Result<()> {
        let line = trim(trim_padding(cursor.next_line(self.text).0));
        let (start, (keyword, rest)) = (offset_in(self.text, line), split_word(line));
        if line.len() > LONGEST_LINE {
            return Err(Error::line_too_long().at_offset(self.text, start));
        }
        if let Some(table) = FLOAT_TABLES.iter().position(|(known, _)| known.as_bytes() == keyword) {
            self.float_record(table, rest, cursor.line.into())?;
        } else if let b"IDX" | b"IDX10" = keyword {
            let width = if keyword == b"IDX" { 1 } else { 10 };
            let values = self.record(rest, cursor.line.into(), width, u32::MAX, whole_number)?;
            self.part.indices.extend_from_slice(&values[..width]);
        } else if !line.is_empty() {
            let follows_table = self.part.has_records();
            self.part.others.push(Other { line: cursor.line, text: start..start + line.len(), follows_table });
        }
        Ok(())
    }

    #[inline(always)]
    fn queue(&mut self, window: &Window, from: u16, _: Cursor) -> u16 {
        let part = &mut *self.part;
        for index in from..window.line_count() {
            let line = window.line(index);
            let (numbers, count) = (&window.tokens().group(line.first)[1..], usize::from(line.count));
            // Exporters number their vertices in a trailing comment.
            let is_comment = |place: usize| matches!(window.text().bytes(numbers[place][0], -1), [b' ' | b'\t', b'#']);
            let has = |width: usize| count == width + 1 || (count > width + 1 && is_comment(width));
            match window.head::<7>(line) {
                _ if count == 0 => {}
                [b'V', b'T', b' ' | b'\t', ..] if has(8) => part.float_queues[0].push(&numbers[..8], 8),
                [b'I', b'D', b'X', b'1', b'0', b' ' | b'\t', _] if has(10) => part.index_queue.push(&numbers[..12], 10),
                [b'I', b'D', b'X', b' ' | b'\t', ..] if has(1) => part.index_queue.push(&numbers[..1], 1),
                [b'V', b'L', b'I', b'N', b'E', b' ' | b'\t', _] if has(6) => {
                    part.float_queues[1].push(&numbers[..8], 6)
                }
                [b'V', b'L', b'I', b'G', b'H', b'T', b' ' | b'\t'] if has(6) => {
                    part.float_queues[2].push(&numbers[..8], 6)
                }
                _ => return index,
            }
        }
        window.line_count()
    }

    fn can_overtake(_: &[u8]) -> bool {
        false
    }

    fn flush<S: Simd>(&mut self, simd: S, window: &Window) -> Option<usize> {
        let (part, mut fallbacks) = (&mut *self.part, 0);
        for (queue, table) in part.float_queues.iter_mut().zip(&mut part.floats) {
            fallbacks += floats::convert(simd, window, queue, table)?;
            queue.len = 0;
        }
        integers::convert(simd, window, &part.index_queue, Column::<1>::default(), &mut part.indices)?;
        part.index_queue.len = 0;
        Some(fallbacks)
    }

    fn mark(&self) -> Mark {
        Mark {
            floats: self.part.floats.each_ref().map(Vec::len),
            indices: self.part.indices.len(),
            others: self.part.others.len(),
        }
    }

    fn rewind(&mut self, mark: &Mark) {
        self.part.truncate(mark);
    }
}
