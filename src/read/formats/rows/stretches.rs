//! Cuts a table of plain numbers into the stretches that the kernel reads, and stores what it has read.

use std::ops::Range;

use super::fields::is_level;
use super::row::{Sink, range_of};
use super::{Dialect, Group, Separator, Table, Target};
use crate::mesh::DataType;
use crate::mesh::properties::with_scalar;
use crate::read::kernel::{GroupSyntax, MOST_ROWS, NumberRows};
use crate::text::decimal::Real;

pub(super) struct Stretches<'a> {
    pub table: &'a Table,
    pub rows: NumberRows,
    /// For each member, the stretch that has it, and all the members of that.
    homes: Vec<(usize, Range<u16>)>,
}

fn is_wide(group: &Group, sink: &Sink) -> bool {
    match group.target {
        Target::Positions => sink.chunk_setup.is_wide(),
        Target::Side(index) => sink.layout.sides[index].data_type != DataType::F32,
        _ => false,
    }
}

impl<'a> Stretches<'a> {
    /// Cuts a row so that the usual groups are one stretch each. Every member must be in a group.
    pub fn new(table: &'a Table, dialect: &Dialect, sink: &Sink) -> Self {
        let mut members: Vec<(u16, &Group)> =
            table.groups.iter().flat_map(|group| group.members.iter().map(move |&member| (member, group))).collect();
        members.sort_by_key(|&(member, _)| member);
        let go_together = |&(_, one): &(u16, &Group), &(_, next): &(u16, &Group)| {
            let are_single = one.members.len() == 1 && next.members.len() == 1;
            one.target == next.target || (are_single && is_wide(one, sink) == is_wide(next, sink))
        };
        let mark = if let Separator::Mark(mark) = dialect.separator { Some(mark) } else { None };
        let (mut rows, mut homes) = (NumberRows::default(), Vec::new());
        for (place, together) in members.chunk_by(go_together).flat_map(|members| members.chunks(3)).enumerate() {
            let ((first, group), count) = (together[0], together.len() as u8);
            homes.resize(homes.len() + together.len(), (place, first..first + u16::from(count)));
            let mut syntax = GroupSyntax::new("", homes.len() == members.len());
            (syntax.mark, syntax.point, syntax.has_comments) = (mark, dialect.point, dialect.has_comments);
            rows.add_group(syntax, count, is_wide(group, sink));
        }
        Self { table, rows, homes }
    }

    /// The values of a group, row by row. They are gathered in `spare` unless one stretch has just them.
    #[inline(always)]
    fn values<'s, F: Real>(&'s self, group: &Group, spare: &'s mut [F; 3 * MOST_ROWS]) -> &'s [F] {
        let width = group.members.len();
        for (column, &member) in group.members.iter().enumerate() {
            let (stretch, members) = &self.homes[usize::from(member)];
            let values = self.rows.values(*stretch);
            if members.clone().eq(group.members.iter().copied()) {
                return values;
            }
            let own = values.chunks_exact(members.len()).map(|row| row[usize::from(member - members.start)]);
            spare.chunks_exact_mut(width).zip(own).for_each(|(row, value)| row[column] = value);
        }
        &spare[..self.rows.count() * width]
    }

    /// Adds the rows to the part, unless there are none or a value does not suit its type.
    #[inline(always)]
    pub fn store(&self, Sink { layout, chunk_setup, part, .. }: &mut Sink) -> Option<()> {
        let rows = Some(self.rows.count()).filter(|&rows| rows > 0)?;
        let (mut narrow, mut wide) = ([0f32; _], [0f64; _]);
        for group in &self.table.groups {
            let suit = match (group.target, group.target.full_brightness()) {
                (_, Some(full)) => {
                    self.values(group, &mut narrow).iter().fold(true, |all, &value| all & is_level(value, full))
                }
                (Target::Side(index), _) => range_of(layout.sides[index].data_type).is_none_or(|range| {
                    // From 2^53 on, f64 may have rounded a whole number.
                    let range = (*range.start() as f64).max(-9e15)..=(*range.end() as f64).min(9e15);
                    let is_whole = |value: &f64| range.contains(value) & (*value as i64 as f64 == *value);
                    self.values(group, &mut wide).iter().all(is_whole)
                }),
                _ => true,
            };
            suit.then_some(())?;
        }
        for group in &self.table.groups {
            if let Some(array) = group.target.floats(part, chunk_setup) {
                let slots = array.lengthen(rows * group.members.len());
                slots.copy_from_slice(self.values(group, &mut narrow));
                group.target.scale(slots, chunk_setup);
            } else if let Target::Side(index) = group.target {
                let array = &mut part.sides[index];
                match layout.sides[index].data_type {
                    DataType::F32 => array.lengthen(rows).copy_from_slice(self.values(group, &mut narrow)),
                    data_type => with_scalar!(data_type, T => {
                        let pairs = array.lengthen::<T>(rows).iter_mut().zip(self.values(group, &mut wide));
                        pairs.for_each(|(slot, &value)| *slot = value as T)
                    }),
                }
            } else {
                part.push_wide_positions(self.values(group, &mut wide).as_chunks().0, chunk_setup);
            }
        }
        Some(())
    }
}
