//! Checks drawing commands against the tables, in time that does not grow with the ranges they name.

use std::ops::Range;

use super::{Command, Document};
use crate::diagnostics::error::{Result, reserve};
use crate::exec::Context;

pub(crate) struct RangeChecker<'a> {
    indices: &'a [u32],
    /// The lengths of the `VT`, `VLINE` and `VLIGHT` tables.
    pub lengths: [usize; 3],
    /// For triangles and for lines, the ranges of the index table whose entries lie outside that kind's vertex table.
    unusable: [Vec<Range<usize>>; 2],
}

fn ranges_reaching(indices: &[u32], limit: usize) -> Result<Vec<Range<usize>>> {
    let mut ranges = Vec::<Range<usize>>::new();
    for (place, _) in indices.iter().enumerate().filter(|&(_, &index)| index as usize >= limit) {
        match ranges.last_mut().filter(|last| last.end == place) {
            Some(last) => last.end += 1,
            None => {
                reserve(&mut ranges, 1)?;
                ranges.push(place..place + 1);
            }
        }
    }
    Ok(ranges)
}

impl<'a> RangeChecker<'a> {
    pub fn new(document: &'a Document, context: &Context) -> Result<Self> {
        let lengths = [document.vertices.len(), document.line_vertices.len(), document.light_points.len()];
        Self::of(&document.indices, lengths, context)
    }

    pub fn of(indices: &'a [u32], lengths: [usize; 3], context: &Context) -> Result<Self> {
        let highest_of = |block: &[u32]| block.iter().copied().fold(0, u32::max);
        let highest = highest_of(&context.map(indices.chunks(1 << 20), |block| Ok(highest_of(block)))?) as usize;
        let unusable = |limit: usize| match limit {
            0 => Ok(std::iter::once(0..indices.len()).collect()),
            _ if highest < limit => Ok(Vec::new()),
            _ => ranges_reaching(indices, limit),
        };
        Ok(Self { indices, lengths, unusable: [unusable(lengths[0])?, unusable(lengths[1])?] })
    }

    pub fn index_count(&self) -> usize {
        self.indices.len()
    }

    /// What is wrong with the command, if it is one that draws.
    pub fn fault(&self, command: &Command) -> Option<String> {
        let (table, offset, count) = match *command {
            Command::Triangles { offset, count } => (0, offset as usize, count as usize),
            Command::Lines { offset, count } => (1, offset as usize, count as usize),
            Command::Lights { offset, count } => (2, offset as usize, count as usize),
            _ => return None,
        };
        let name = super::keywords::FLOAT_TABLES[table].0;
        let (ranged, length) = if table == 2 { (name, self.lengths[2]) } else { ("index", self.indices.len()) };
        if offset.saturating_add(count) > length {
            return Some(format!("{count} entries from {offset} lie outside the {ranged} table, which has {length}"));
        }
        let ranges = self.unusable.get(table)?;
        let first = ranges.get(ranges.partition_point(|range| range.end <= offset))?.start.max(offset);
        let index = self.indices.get(first).filter(|_| first < offset + count)?;
        Some(format!("index entry {first} is {index}, outside the {name} table, which has {}", self.lengths[table]))
    }
}
