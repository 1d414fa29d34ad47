//! The fast path for rows of text: tables of plain numbers, and triangles or quads with nothing else.

use super::row::range_of;
use super::text::{RowParser, is_level};
use super::{Group, Member, Role, Separator, Table, Target};
use crate::diagnostics::error::Result;
use crate::ingest::Mark;
use crate::kernel::queue::Queue;
use crate::kernel::scalar::Real;
use crate::kernel::scan::Grammar;
use crate::kernel::window::{Place, Rows, Window};
use crate::kernel::{Engine, Marks, Prefix, SLACK, Selection};
use crate::mesh::DataType;
use crate::mesh::properties::with_scalar;
use crate::storage::growing::Growing;
use crate::text::lines::Cursor;

#[derive(Default)]
pub(super) struct Scratch {
    /// The lines that are taken and not yet converted, all of one table.
    taken: Vec<Rows>,
    queue: Queue,
    wide: Growing<f64>,
}

impl Scratch {
    pub fn clear(&mut self) {
        self.taken.clear();
        self.queue.clear();
    }

    fn convert<E: Engine, F: Real>(
        &mut self,
        engine: E,
        window: &mut Window,
        marks: Marks,
        out: &mut [F],
    ) -> Option<usize> {
        engine.floats(window, &mut self.queue, marks, out)
    }
}

fn is_plain_faces(table: &Table) -> bool {
    matches!(table.members[..], [Member::List { role: Role::Corners, .. }])
}

/// Every member must be converted, as that is what checks the line.
fn is_plain_numbers(table: &Table) -> bool {
    table.has_target(Target::Positions)
        && table.groups.iter().map(|group| group.members.len()).sum::<usize>() == table.members.len()
}

impl Grammar for RowParser<'_> {
    type Mark = Mark;

    fn separator(&self) -> u8 {
        if let Separator::Mark(mark) = self.format.dialect.separator { mark } else { b' ' }
    }

    fn statement(&mut self, cursor: &mut Cursor) -> Result<()> {
        self.read_line(cursor)
    }

    #[inline(never)]
    fn queue(&mut self, window: &mut Window, mut place: Place, _: usize) -> Place {
        let Some((table, before)) = self.table() else { return place };
        let has_faces = is_plain_faces(table);
        if !has_faces && !is_plain_numbers(table) {
            return place;
        }
        let mut left = (table.rows - before).min(u16::MAX.into()) as u16;
        while left > 0 {
            let text = window.text();
            let width = match *text.bytes(text.last_blank(place.at - 1) + 1, 0) {
                [size @ (b'3' | b'4'), b' '] if has_faces && text.byte(place.at) == size => u16::from(size - b'0') + 1,
                [b'0'..=b'9' | b'-' | b'+' | b'.', _] if !has_faces => table.members.len() as u16,
                _ => break,
            };
            let lead = place.at - 1;
            let Some(rows) = window.take_rows(&mut place, lead, width, left, self.format.dialect.has_comments) else {
                break;
            };
            self.scratch.taken.push(rows);
            left -= rows.count;
        }
        place
    }

    fn flush<E: Engine>(&mut self, engine: E, window: &mut Window) -> Option<usize> {
        let (table, _) = self.table()?;
        let fallbacks = match is_plain_faces(table) {
            true => self.flush_faces(engine, window, table).map(|()| 0)?,
            false => self.flush_numbers(engine, window, table)?,
        };
        self.sink.part.rows += self.scratch.taken.iter().map(|rows| u64::from(rows.count)).sum::<u64>();
        self.scratch.clear();
        Some(fallbacks)
    }

    fn mark(&self) -> Mark {
        self.sink.part.mark()
    }

    fn rewind(&mut self, mark: &Mark) {
        self.sink.part.rewind(mark);
        self.scratch.clear();
    }
}

impl RowParser<'_> {
    fn flush_faces<E: Engine>(&mut self, engine: E, window: &mut Window, table: &Table) -> Option<()> {
        let Scratch { taken, queue, .. } = &mut *self.scratch;
        let faces = self.sink.part.faces();
        let has_sizes = engine.enter(
            #[inline(always)]
            || {
                taken.iter().fold(true, |all, &rows| {
                    let size = rows.width - 1;
                    queue.push_columns(window, rows, 1, size);
                    faces.add(size.into(), rows.count.into());
                    let states_size =
                        |row: u16| *window.text().bytes(window.lead_of(rows, row), 1) == [b'0' + size as u8, b' '];
                    (1..rows.count).fold(all, |all, row| all & states_size(row))
                })
            },
        );
        let selection = Selection { first: 0, prefix: Prefix::new(b" ", false), base: 0 };
        let slots = faces.indices[0].lengthen_with_slack(queue.len(), SLACK);
        let greatest = engine.integers::<1>(window, queue, selection, slots)?;
        (has_sizes && u64::from(greatest) < table.vertex_count.min(u32::MAX.into())).then_some(())
    }

    fn flush_numbers<E: Engine>(&mut self, engine: E, window: &mut Window, table: &Table) -> Option<usize> {
        let first_gap = window.text().byte(window.end_of(self.scratch.taken.first()?.first_token, 1));
        let lead = match self.format.dialect.separator {
            Separator::Mark(mark) => mark,
            Separator::Blanks => {
                if first_gap == b'\t' {
                    b'\t'
                } else {
                    b' '
                }
            }
        };
        // Where an empty field lies between two marks, neither may count as padding.
        let marks = Marks {
            lead,
            point: self.format.dialect.point,
            is_strict: self.format.dialect.separator != Separator::Blanks,
        };
        for &rows in &self.scratch.taken {
            (0..rows.count).for_each(|row| window.overwrite(window.lead_of(rows, row), lead));
        }
        table.groups.iter().try_fold(0, |fallbacks, group| {
            let Scratch { taken, queue, .. } = &mut *self.scratch;
            queue.clear();
            let count = group.members.len() as u16;
            let is_consecutive = (group.members[0]..).zip(&group.members).all(|(expected, &member)| member == expected);
            engine.enter(
                #[inline(always)]
                || {
                    for &rows in taken.iter() {
                        match is_consecutive {
                            true if count == rows.width => queue.push_rows(window, rows),
                            true => queue.push_columns(window, rows, group.members[0], count),
                            false => queue.push_scattered(window, rows, &group.members),
                        }
                    }
                },
            );
            Some(fallbacks + self.convert_group(engine, window, marks, group)?)
        })
    }

    fn convert_group<E: Engine>(
        &mut self,
        engine: E,
        window: &mut Window,
        marks: Marks,
        group: &Group,
    ) -> Option<usize> {
        let part = &mut *self.sink.part;
        let context = self.sink.context;
        let count = self.scratch.queue.len();
        if let Some(array) = group.target.floats(part, context) {
            let slots = array.lengthen_with_slack(count, SLACK);
            let fallbacks = self.scratch.convert(engine, window, marks, slots)?;
            return engine.enter(
                #[inline(always)]
                || {
                    let are_levels =
                        |full: f32| slots[..count].iter().fold(true, |all, &value| all & is_level(value, full));
                    group.target.full_brightness().is_none_or(are_levels).then_some(())?;
                    group.target.scale(&mut slots[..count], context);
                    Some(fallbacks)
                },
            );
        }
        let side = if let Target::Side(index) = group.target {
            Some((index, self.sink.layout.sides[index].data_type))
        } else {
            None
        };
        if let Some((index, DataType::F32)) = side {
            return self.scratch.convert::<E, f32>(
                engine,
                window,
                marks,
                part.sides[index].lengthen_with_slack(count, SLACK),
            );
        }
        let Scratch { queue, wide, .. } = &mut *self.scratch;
        wide.clear();
        let fallbacks = engine.floats(window, queue, marks, wide.lengthen_with_slack(count, SLACK))?;
        let Some((index, data_type)) = side else {
            part.push_wide_positions(wide.as_chunks().0, context);
            return Some(fallbacks);
        };
        // From 2^53 on, f64 may have rounded a whole number.
        let is_exact = |value: f64| range_of(data_type).is_none() || value.abs() < 9e15;
        with_scalar!(data_type, T => {
            let mut pairs = part.sides[index].lengthen::<T>(count).iter_mut().zip(wide.iter());
            pairs.try_for_each(|(slot, &value)| {
                *slot = value as T;
                (*slot as f64 == value && is_exact(value)).then_some(())
            })?
        });
        Some(fallbacks)
    }
}
