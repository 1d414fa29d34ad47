//! Remembers indices of vertices that have not been read yet, until the end of the file shows whether those exist.

use super::part::ChunkMesh;
use crate::diagnostics::warning::WarningKind;
use crate::mesh::NO_INDEX;
use crate::mesh::schema::List;

/// References beyond this many are only summarised, so that memory stays bounded.
const MOST_LISTED: usize = 1 << 19;

pub(crate) fn index_warning(list: List) -> WarningKind {
    if list == List::Texcoord { WarningKind::TexcoordIndex } else { WarningKind::NormalIndex }
}

pub(crate) fn dropped_index_message(list: List) -> String {
    format!("a {} index is 0 or out of range, so its corner has none", list.noun())
}

pub(crate) fn out_of_range_message(index: u64, total: u64) -> String {
    format!("the position index {index} is out of range: the file has {total} positions")
}

/// An index, counted from 0, and the line that holds it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Reference {
    pub index: u32,
    pub line: u64,
}

/// A summary of the references that did not fit in the list.
#[derive(Clone, Copy)]
struct Overflow {
    first: Reference,
    greatest: Reference,
    least: u32,
    count: u64,
}

/// The references into one list (positions, texture coordinates or normals) that are not yet known to be in range.
#[derive(Default)]
pub(super) struct ForwardReferences {
    listed: Vec<Reference>,
    overflow: Option<Overflow>,
    /// When `listed` reaches this length, the references that have come into range are removed from it.
    prune_at: usize,
}

impl ForwardReferences {
    /// Records the indices of `part`, which must be absolute, that lie beyond the `available` entries. `lines` lines
    /// precede the part.
    pub fn collect(&mut self, part: &ChunkMesh, list: usize, available: u64, lines: u64) {
        self.overflow.take_if(|overflow| u64::from(overflow.greatest.index) < available);
        if self.overflow.is_none() && self.listed.len() >= self.prune_at {
            self.listed.retain(|reference| u64::from(reference.index) >= available);
            self.prune_at = (2 * self.listed.len()).min(MOST_LISTED);
        }
        for elements in &part.elements {
            let mut indices = elements.indices[list].iter().copied();
            for (size, line) in elements.sizes_and_lines() {
                let ahead = indices
                    .by_ref()
                    .take(size as usize)
                    .filter(|&index| index != NO_INDEX && u64::from(index) >= available);
                ahead.for_each(|index| self.note(Reference { index, line: lines + u64::from(line) }));
            }
        }
    }

    #[inline]
    fn note(&mut self, reference: Reference) {
        if self.listed.len() < MOST_LISTED {
            return self.listed.push(reference);
        }
        let overflow =
            self.overflow.get_or_insert(Overflow { first: reference, greatest: reference, least: u32::MAX, count: 0 });
        if reference.index > overflow.greatest.index {
            overflow.greatest = reference;
        }
        (overflow.least, overflow.count) = (overflow.least.min(reference.index), overflow.count + 1);
    }

    /// The first reference that is out of range for a list of `total` entries, and how many are. If only some of the
    /// summarised ones are, the greatest is reported for them all.
    pub fn misses(&self, total: u64) -> Option<(Reference, u64)> {
        let misses = |index: u32| u64::from(index) >= total;
        let listed = self.listed.iter().filter(|reference| misses(reference.index)).map(|&reference| (reference, 1));
        let summarised = self.overflow.filter(|overflow| misses(overflow.greatest.index)).map(|overflow| {
            if misses(overflow.least) { (overflow.first, overflow.count) } else { (overflow.greatest, 1) }
        });
        listed
            .chain(summarised)
            .reduce(|(first, count), (next, more)| (if next.line < first.line { next } else { first }, count + more))
    }
}
