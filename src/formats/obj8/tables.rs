//! Decodes a chunk: its tables are read, and every other line is deferred.

use std::cell::RefCell;

use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::warning::WarningKind;
use crate::ingest::{Context, Decoder, Mark, Part};
use crate::input::Chunk;
use crate::kernel::queue::Queue;
use crate::kernel::scan::{Grammar, Tally, scan};
use crate::kernel::spelling::{self, Spelling};
use crate::kernel::window::{Place, Window};
use crate::kernel::{Engine, Marks, Prefix, SLACK, Selection};
use crate::text::fields::{offset_in, split_word, trim, trim_padding, words};
use crate::text::holes::{HOLE, find_hole};
use crate::text::lines::{Cursor, LONGEST_LINE};
use crate::text::printable::quoted;

/// The keyword and width of each table of floats.
pub(super) const FLOAT_TABLES: [(&str, usize); 3] = [("VT", 8), ("VLINE", 6), ("VLIGHT", 6)];

// The part's tables are those, the indices, and the normals and texture coordinates of `VT` where they are split off.
const VERTICES: usize = 0;
const INDICES: usize = 3;
const NORMALS: usize = 4;
const TEXCOORDS: usize = 5;
pub(super) const TABLE_COUNT: usize = 6;
/// The table, the first number and the count of numbers of each piece of a split `VT`.
const VERTEX_PIECES: [(usize, u16, u16); 3] = [(VERTICES, 0, 3), (NORMALS, 3, 3), (TEXCOORDS, 6, 2)];

/// The tag of a deferred line that a record of its chunk precedes. An empty one stands for the chunk's end.
pub(super) const FOLLOWS_TABLE: u32 = 1;

pub(super) struct Tables {
    pub splits_vertices: bool,
}

thread_local! {
    static QUEUES: RefCell<[Queue; TABLE_COUNT]> = RefCell::default();
}

impl Decoder for Tables {
    fn decode(&self, chunk: &Chunk, context: &Context, part: &mut Part) -> Result<Tally> {
        let text = chunk.bytes();
        let tally = QUEUES.with_borrow_mut(|queues| {
            queues.iter_mut().for_each(Queue::clear);
            let Self { splits_vertices } = *self;
            let mut parser = TableParser { text, part, queues, splits_vertices, skip_invalid: context.skip_invalid };
            scan(context.fast_path, text, &mut parser)
        })?;
        if has_records(part) {
            part.defer(b"", tally.lines as u32, FOLLOWS_TABLE)?;
        }
        Ok(tally)
    }
}

fn has_records(part: &Part) -> bool {
    part.sides.iter().any(|table| !table.bytes().is_empty())
}

struct TableParser<'a> {
    text: &'a [u8],
    part: &'a mut Part,
    queues: &'a mut [Queue; TABLE_COUNT],
    splits_vertices: bool,
    skip_invalid: bool,
}

/// A whole number, which exporters often write as `2.000000`.
pub(super) fn whole_number(word: &[u8]) -> Option<u32> {
    spelling::number::<f64>(word)
        .filter(|&(value, spelling)| spelling == Spelling::Plain && f64::from(value as u32) == value)
        .map(|(value, _)| value as u32)
}

impl TableParser<'_> {
    fn reject(&mut self, message: String, place: &[u8], line: u64) -> Result<()> {
        if !self.skip_invalid {
            return Err(Error::new(ErrorKind::Syntax, message)
                .at_offset(self.text, offset_in(self.text, place))
                .skippable());
        }
        self.part.warnings.add(WarningKind::SkippedInvalid, Some(line), || format!("skipped: {message}"));
        Ok(())
    }

    /// Reads `width` fields. In a bad record that is to be skipped, `bad` keeps the slots.
    fn record<T: Copy>(
        &mut self,
        rest: &[u8],
        line: u64,
        width: usize,
        bad: T,
        read: impl Fn(&[u8]) -> Option<T>,
    ) -> Result<[T; 10]> {
        let mut fields = words(rest).take_while(|word| !word.starts_with(b"#"));
        let mut values = [bad; 10];
        for (count, slot) in values[..width].iter_mut().enumerate() {
            let (place, message) = match fields.next().map(|word| (word, read(word))) {
                Some((_, Some(value))) => {
                    *slot = value;
                    continue;
                }
                Some((word, None)) => (word, format!("{} is not a valid number here", quoted(word))),
                None => (rest, format!("the record needs {width} numbers, but has {count}")),
            };
            return self.reject(message, place, line).map(|()| [bad; 10]);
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
        let values = values.map(|(value, _)| value);
        let whole = [(table, 0, width as u16)];
        for &(table, first, count) in
            if table == VERTICES && self.splits_vertices { &VERTEX_PIECES[..] } else { &whole }
        {
            self.part.sides[table].lengthen(count.into()).copy_from_slice(&values[first.into()..][..count.into()]);
        }
        Ok(())
    }

    /// Queues the records of `table` from `place` on. `blank` is the one after the keyword.
    #[inline(always)]
    fn queue_records(
        &mut self,
        window: &Window,
        place: &mut Place,
        blank: u16,
        table: usize,
        width: u16,
    ) -> Option<()> {
        let rows = window.take_rows(place, window.text().last_blank(blank), width, u16::MAX, true)?;
        if table == VERTICES && self.splits_vertices {
            VERTEX_PIECES
                .iter()
                .for_each(|&(table, first, count)| self.queues[table].push_columns(window, rows, first, count));
        } else {
            self.queues[table].push_rows(window, rows);
        }
        Some(())
    }
}

impl Grammar for TableParser<'_> {
    type Mark = Mark;

    fn statement(&mut self, cursor: &mut Cursor) -> Result<()> {
        let (whole, is_terminated) = cursor.next_line(self.text);
        let line = trim(trim_padding(whole));
        let number = cursor.line.into();
        let (keyword, rest) = split_word(line);
        if line.len() > LONGEST_LINE {
            return Err(Error::line_too_long().at_offset(self.text, offset_in(self.text, line)));
        }
        let hole = find_hole(whole, is_terminated, number, &mut self.part.warnings);
        if let Some(table) = FLOAT_TABLES.iter().position(|(known, _)| known.as_bytes() == keyword) {
            self.float_record(table, rest, number)?;
        } else if let b"IDX" | b"IDX10" = keyword {
            let width = if keyword == b"IDX" { 1 } else { 10 };
            let values = self.record(rest, number, width, u32::MAX, whole_number)?;
            self.part.sides[INDICES].lengthen(width).copy_from_slice(&values[..width]);
        } else if !line.is_empty() && hole.is_none() {
            self.part.defer(line, cursor.line, u32::from(has_records(self.part)))?;
        }
        hole.map_or(Ok(()), |hole| self.reject(HOLE.into(), &whole[hole..], number))
    }

    #[inline(never)]
    fn queue(&mut self, window: &mut Window, mut place: Place, _: usize) -> Place {
        loop {
            let at = place.at;
            let taken = match window.text().bytes::<7>(at, 0) {
                [b'V', b'T', b' ' | b'\t', ..] => self.queue_records(window, &mut place, at + 2, VERTICES, 8),
                [b'I', b'D', b'X', b'1', b'0', b' ' | b'\t', _] => {
                    // The keyword ends like a number, so it has a token of its own.
                    let mut numbers = Place { token: place.token + 1, ..place };
                    window.take_rows(&mut numbers, window.text().last_blank(at + 5), 10, 1, true).map(|rows| {
                        self.queues[INDICES].push_rows(window, rows);
                        place = numbers;
                    })
                }
                [b'I', b'D', b'X', b' ' | b'\t', ..] => self.queue_records(window, &mut place, at + 3, INDICES, 1),
                [b'V', b'L', b'I', b'N', b'E', b' ' | b'\t', _] => self.queue_records(window, &mut place, at + 5, 1, 6),
                [b'V', b'L', b'I', b'G', b'H', b'T', b' ' | b'\t'] => {
                    self.queue_records(window, &mut place, at + 6, 2, 6)
                }
                _ => window.next_line(place, at).map(|next| place = next),
            };
            if taken.is_none() {
                return place;
            }
        }
    }

    fn flush<E: Engine>(&mut self, engine: E, window: &mut Window) -> Option<usize> {
        let mut fallbacks = 0;
        for (table, queue) in self.queues.iter_mut().enumerate().filter(|(_, queue)| !queue.is_empty()) {
            let blank = queue.blank(window);
            let count = queue.len();
            let out = &mut self.part.sides[table];
            if table == INDICES {
                let selection = Selection { first: 0, prefix: Prefix::new(&[blank], false), base: 0 };
                engine.integers::<1>(window, queue, selection, out.lengthen_with_slack(count, SLACK))?;
            } else {
                fallbacks +=
                    engine.floats::<f32>(window, queue, Marks::after(blank), out.lengthen_with_slack(count, SLACK))?;
            }
            queue.clear();
        }
        Some(fallbacks)
    }

    fn mark(&self) -> Mark {
        self.part.mark()
    }

    fn rewind(&mut self, mark: &Mark) {
        self.part.rewind(mark);
        self.queues.iter_mut().for_each(Queue::clear);
    }
}
