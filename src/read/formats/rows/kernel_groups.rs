//! The kernel reads a row as groups of up to three neighbouring numbers of one type. This divides a table's members
//! into such groups, and stores the values that the kernel has read.

use std::ops::Range;

use super::fields::is_level;
use super::row::{RowSink, range_of};
use super::{Dialect, MemberGroup, MemberTarget, RowTable, Separator};
use crate::mesh::DataType;
use crate::mesh::properties::with_scalar;
use crate::read::kernel::{GroupSyntax, MOST_ROWS, NumberRows};
use crate::text::decimal::Real;

pub(super) struct KernelGroups<'a> {
    pub table: &'a RowTable,
    pub rows: NumberRows,
    /// For each member, the index of its kernel group and the range of members in that group.
    member_places: Vec<(usize, Range<u16>)>,
}

fn reads_f64(group: &MemberGroup, sink: &RowSink) -> bool {
    match group.target {
        MemberTarget::Positions => sink.params.reads_f64(),
        MemberTarget::Extra(index) => sink.layout.extra_columns[index].data_type != DataType::F32,
        _ => false,
    }
}

impl<'a> KernelGroups<'a> {
    /// Divides a row so that a position, normal or colour is one kernel group if its members are neighbours. Every
    /// member must be in a [`MemberGroup`].
    pub fn new(table: &'a RowTable, dialect: &Dialect, sink: &RowSink) -> Self {
        let mut members: Vec<(u16, &MemberGroup)> =
            table.groups.iter().flat_map(|group| group.members.iter().map(move |&member| (member, group))).collect();
        members.sort_by_key(|&(member, _)| member);
        let go_together = |&(_, one): &(u16, &MemberGroup), &(_, next): &(u16, &MemberGroup)| {
            let are_single = one.members.len() == 1 && next.members.len() == 1;
            one.target == next.target || (are_single && reads_f64(one, sink) == reads_f64(next, sink))
        };
        let delimiter = if let Separator::Delimiter(delimiter) = dialect.separator { Some(delimiter) } else { None };
        let (mut rows, mut member_places) = (NumberRows::default(), Vec::new());
        for (place, together) in members.chunk_by(go_together).flat_map(|members| members.chunks(3)).enumerate() {
            let ((first, group), count) = (together[0], together.len() as u8);
            member_places.resize(member_places.len() + together.len(), (place, first..first + u16::from(count)));
            let mut syntax = GroupSyntax::new("", member_places.len() == members.len());
            (syntax.delimiter, syntax.point, syntax.has_comments) = (delimiter, dialect.point, dialect.has_comments);
            rows.add_group(syntax, count, reads_f64(group, sink));
        }
        Self { table, rows, member_places }
    }

    /// The values of `group`, row by row. They are gathered in `spare`, unless one kernel group holds exactly those
    /// members.
    #[inline(always)]
    fn values<'s, F: Real>(&'s self, group: &MemberGroup, spare: &'s mut [F; 3 * MOST_ROWS]) -> &'s [F] {
        let width = group.members.len();
        for (column, &member) in group.members.iter().enumerate() {
            let (kernel_group, members) = &self.member_places[usize::from(member)];
            let values = self.rows.values(*kernel_group);
            if members.clone().eq(group.members.iter().copied()) {
                return values;
            }
            let own = values.chunks_exact(members.len()).map(|row| row[usize::from(member - members.start)]);
            spare.chunks_exact_mut(width).zip(own).for_each(|(row, value)| row[column] = value);
        }
        &spare[..self.rows.count() * width]
    }

    /// Adds the rows to the part. Returns false, and adds nothing, if there are none or a value does not fit its type.
    #[inline(always)]
    pub fn store(&self, RowSink { layout, params, part, .. }: &mut RowSink) -> bool {
        let rows = self.rows.count();
        if rows == 0 {
            return false;
        }
        let (mut spare_f32, mut spare_f64) = ([0f32; _], [0f64; _]);
        for group in &self.table.groups {
            let fit_their_type = match (group.target, group.target.full_brightness()) {
                (_, Some(full)) => {
                    self.values(group, &mut spare_f32).iter().fold(true, |all, &value| all & is_level(value, full))
                }
                (MemberTarget::Extra(index), _) => {
                    range_of(layout.extra_columns[index].data_type).is_none_or(|range| {
                        // From 2^53 on, f64 may have rounded a whole number.
                        let range = (*range.start() as f64).max(-9e15)..=(*range.end() as f64).min(9e15);
                        let is_whole = |value: &f64| range.contains(value) & (*value as i64 as f64 == *value);
                        self.values(group, &mut spare_f64).iter().all(is_whole)
                    })
                }
                _ => true,
            };
            if !fit_their_type {
                return false;
            }
        }
        for group in &self.table.groups {
            if let Some(array) = group.target.floats(part, params) {
                let slots = array.lengthen(rows * group.members.len());
                slots.copy_from_slice(self.values(group, &mut spare_f32));
                group.target.scale(slots, params);
            } else if let MemberTarget::Extra(index) = group.target {
                let array = &mut part.extra_columns[index];
                match layout.extra_columns[index].data_type {
                    DataType::F32 => array.lengthen(rows).copy_from_slice(self.values(group, &mut spare_f32)),
                    data_type => with_scalar!(data_type, T => {
                        let pairs = array.lengthen::<T>(rows).iter_mut().zip(self.values(group, &mut spare_f64));
                        pairs.for_each(|(slot, &value)| *slot = value as T)
                    }),
                }
            } else {
                part.push_f64_positions(self.values(group, &mut spare_f64).as_chunks().0, params);
            }
        }
        true
    }
}
