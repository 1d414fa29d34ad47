//! Divides a mesh among primitives.

use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::hash_table::Entry;
use hashbrown::{DefaultHashBuilder, HashTable};

use crate::diagnostics::error::{Result, reserve};
use crate::encode::Nodes;
use crate::exec::Context;
use crate::exec::storage::block::Buffer;
use crate::exec::storage::bytes::blocks;
use crate::mesh::schema::Shape;
use crate::mesh::{Label, Mesh};

/// The most elements in a primitive.
const LARGEST_PIECE: usize = 1 << 18;

/// An index into a label's names, or none, which sorts first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct NameIndex(pub u32);

impl NameIndex {
    pub const NONE: Self = Self(0);

    pub fn new(index: Option<usize>) -> Self {
        Self(index.map_or(0, |index| index as u32 + 1))
    }

    pub fn index(self) -> Option<usize> {
        (self.0 as usize).checked_sub(1)
    }
}

/// What the elements of a primitive have in common.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct PrimitiveKey {
    pub object: NameIndex,
    pub group: NameIndex,
    shape: u8,
    pub material: NameIndex,
}

impl PrimitiveKey {
    pub fn shape(self) -> Shape {
        Shape::ALL[self.shape as usize]
    }
}

#[derive(Clone, Copy)]
pub(super) struct Piece<'a> {
    pub key: PrimitiveKey,
    ranges: &'a [[u64; 2]],
    pub length: usize,
}

impl Piece<'_> {
    /// Elements; or positions, if the mesh is a point cloud.
    pub fn ranges(&self) -> impl Iterator<Item = Range<usize>> {
        self.ranges.iter().map(|&[start, end]| start as usize..end as usize)
    }
}

pub(super) struct Plan {
    /// Sorted, each with the end of its ranges.
    keys: Vec<(PrimitiveKey, usize)>,
    ranges: Buffer<[u64; 2]>,
}

/// No more ranges than this can come of the mesh.
pub(super) fn most_ranges(mesh: &Mesh) -> usize {
    let of_shape = |shape: Shape| {
        let elements = mesh.elements(shape);
        let changes =
            [Label::Object, Label::Group, Label::Material].map(|label| elements.changes[label as usize].len());
        changes.iter().sum::<usize>() + 1 + elements.len() / LARGEST_PIECE
    };
    Shape::ALL.into_iter().map(of_shape).sum::<usize>() + 1 + mesh.positions().len() / LARGEST_PIECE
}

/// Shows `visit` each stretch of elements with one key, in order.
fn for_each_range(
    mesh: &Mesh,
    nodes: Nodes,
    mut visit: impl FnMut(PrimitiveKey, Range<usize>) -> Result<()>,
) -> Result<()> {
    let objects = mesh.names(Label::Object);
    let groups = mesh.names(Label::Group);
    let mut visit = |key: PrimitiveKey, range: Range<usize>| match range.len() {
        0..=LARGEST_PIECE => visit(key, range),
        length => {
            blocks(length, LARGEST_PIECE).try_for_each(|own| visit(key, range.start + own.start..range.start + own.end))
        }
    };
    if mesh.is_point_cloud() && !mesh.positions().is_empty() {
        let object = NameIndex::new((objects.len() == 1 && nodes != Nodes::None).then_some(0));
        visit(
            PrimitiveKey { object, group: NameIndex::NONE, shape: Shape::Point as u8, material: NameIndex::NONE },
            0..mesh.positions().len(),
        )?;
    }
    let labels =
        [(Label::Object, nodes != Nodes::None), (Label::Group, nodes == Nodes::Group), (Label::Material, true)];
    for shape in Shape::ALL {
        let elements = mesh.elements(shape);
        let mut runs = labels.map(|(label, counts)| counts.then(|| elements.runs(label)));
        // The name and the end of each label's present run.
        let mut present = [(None, 0); 3];
        let mut start = 0;
        while start < elements.len() {
            for (runs, present) in runs.iter_mut().zip(&mut present).filter(|(_, present)| present.1 == start) {
                let next = runs.as_mut().and_then(Iterator::next);
                *present = next.map_or((None, elements.len()), |run| (run.name, run.elements.end));
            }
            let end = present[0].1.min(present[1].1).min(present[2].1);
            let [object, group, material] = present.map(|(name, _)| name);
            // Some exporters repeat an object's name as its group.
            let group = group.filter(|&group| object.is_none_or(|object| objects.get(object) != groups.get(group)));
            let [object, group, material] = [object, group, material].map(NameIndex::new);
            visit(PrimitiveKey { object, group, shape: shape as u8, material }, start..end)?;
            start = end;
        }
    }
    Ok(())
}

impl Plan {
    /// A counting sort, since some exporters change the group at nearly every face.
    pub fn new(mesh: &Mesh, nodes: Nodes, context: &Context) -> Result<Self> {
        let mut keys = Vec::<(PrimitiveKey, usize)>::new();
        let mut key_of_range = context.zeroed::<u32>(most_ranges(mesh))?;
        let mut count = 0;
        let mut table = HashTable::<u32>::new();
        let hasher = DefaultHashBuilder::default();
        for_each_range(mesh, nodes, |key, _| {
            let key_of = |&index: &u32| keys[index as usize].0;
            let index =
                match table.entry(hasher.hash_one(key), |own| key_of(own) == key, |own| hasher.hash_one(key_of(own))) {
                    Entry::Occupied(known) => *known.get(),
                    Entry::Vacant(slot) => {
                        slot.insert(keys.len() as u32);
                        reserve(&mut keys, 1)?;
                        keys.push((key, 0));
                        keys.len() as u32 - 1
                    }
                };
            keys[index as usize].1 += 1;
            key_of_range[count] = index;
            count += 1;
            Ok(())
        })?;
        drop(table);
        context.check_cancelled()?;

        let mut order: Vec<u32> = (0..keys.len() as u32).collect();
        order.sort_unstable_by_key(|&index| keys[index as usize].0);
        let mut start = 0;
        for index in order {
            start += std::mem::replace(&mut keys[index as usize].1, start);
        }
        let mut ranges = context.zeroed::<[u64; 2]>(count)?;
        let slots = &mut *ranges;
        let mut indices = key_of_range.iter();
        for_each_range(mesh, nodes, |_, range| {
            let next = &mut keys[*indices.next().expect("the ranges are the same") as usize].1;
            slots[*next] = [range.start as u64, range.end as u64];
            *next += 1;
            Ok(())
        })?;
        keys.sort_unstable();
        Ok(Self { keys, ranges })
    }

    /// In the order of their keys.
    pub fn pieces(&self) -> impl Iterator<Item = Piece<'_>> {
        let mut keys = self.keys.iter().peekable();
        let mut start = 0;
        std::iter::from_fn(move || {
            let &&(key, end) = keys.peek()?;
            let mut length = 0;
            let fits = |&&[first, last]: &&[u64; 2]| {
                let fits = length + (last - first) as usize <= LARGEST_PIECE;
                length += if fits { (last - first) as usize } else { 0 };
                fits
            };
            let ranges = &self.ranges[start..end];
            let ranges = &ranges[..ranges.iter().take_while(fits).count()];
            start += ranges.len();
            keys.next_if(|_| start == end);
            Some(Piece { key, ranges, length })
        })
    }
}
