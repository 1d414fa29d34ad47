//! Faces, lines or points: corners that index the vertex data, and runs of names over them.

use std::ops::Range;

use super::schema::{ArrayId, Label, List, NO_INDEX, NO_NAME, Shape};
use crate::exec::storage::bytes::{blocks, cast};

/// Consecutive elements that share a name.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Run {
    /// The elements, counted within their mesh or batch.
    pub elements: Range<usize>,
    /// An index into the label's [`Names`](crate::Names), if they have a name.
    pub name: Option<usize>,
}

/// Consecutive elements and their corners.
#[derive(Clone, Debug)]
pub(crate) struct Span {
    pub elements: Range<usize>,
    pub corners: Range<usize>,
}

/// The faces, the lines or the points of a mesh or batch, in file order. Indices count from 0.
#[derive(Clone, Copy, Debug)]
pub struct Elements<'a> {
    pub(crate) shape: Shape,
    pub(crate) indices: [&'a [u32]; 3],
    pub(crate) sizes: &'a [u32],
    /// For each label, where the name changes: the first element that has the new name, and that name.
    pub(crate) changes: [&'a [[u64; 2]]; 4],
    /// For each label, the name before the first change.
    pub(crate) initial: [u64; 4],
    /// The elements and corners of earlier batches.
    pub(crate) before: [u64; 2],
}

impl<'a> Elements<'a> {
    pub(crate) fn new(shape: Shape, array: impl Fn(ArrayId) -> &'a [u8]) -> Self {
        Self {
            shape,
            indices: List::ALL.map(|list| cast(array(ArrayId::Indices(shape, list)))),
            sizes: cast(array(ArrayId::Sizes(shape))),
            changes: Label::ALL.map(|label| cast(array(ArrayId::Runs(shape, label)))),
            initial: [NO_NAME; 4],
            before: [0; 2],
        }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        if self.sizes.is_empty() { self.indices[0].len() / self.shape.least_corners() } else { self.sizes.len() }
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many elements earlier batches had. Zero for a mesh.
    pub fn first_element(&self) -> u64 {
        self.before[0]
    }

    /// How many corners earlier batches had. Zero for a mesh.
    pub fn first_corner(&self) -> u64 {
        self.before[1]
    }

    /// The position of each corner.
    pub fn position_indices(&self) -> &'a [u32] {
        self.indices[0]
    }

    /// The texture coordinate of each corner, or [`NO_INDEX`]. Empty if no corner has one.
    pub fn texcoord_indices(&self) -> &'a [u32] {
        self.indices[1]
    }

    /// The normal of each corner, or [`NO_INDEX`]. Empty if no corner has one.
    pub fn normal_indices(&self) -> &'a [u32] {
        self.indices[2]
    }

    /// The number of corners of each element. Empty if all faces have three, or all lines two; points have one.
    pub fn sizes(&self) -> &'a [u32] {
        self.sizes
    }

    /// For each element, the range of its corners in the index arrays.
    pub fn corners(&self) -> impl ExactSizeIterator<Item = Range<usize>> + use<'a> {
        self.corners_of(0..self.len(), 0)
    }

    /// Runs that cover all elements, in order. Neighbours differ in name.
    pub fn runs(&self, label: Label) -> impl Iterator<Item = Run> + use<'a> {
        self.runs_in(label, 0..self.len())
    }

    pub(crate) fn size(&self, element: usize) -> usize {
        self.sizes.get(element).map_or(self.shape.least_corners(), |&size| size as usize)
    }

    /// The corners of `elements`, the first of which starts at `corner`. Clamped, as sizes may be unverified.
    pub(crate) fn corners_of(
        &self,
        elements: Range<usize>,
        mut corner: usize,
    ) -> impl ExactSizeIterator<Item = Range<usize>> + use<'a> {
        let this = *self;
        elements.map(move |element| {
            let start = corner;
            corner = start.saturating_add(this.size(element)).min(this.indices[0].len());
            start..corner
        })
    }

    /// Cuts the elements into units of parallel work.
    pub(crate) fn spans(&self) -> Vec<Span> {
        let mut end = 0;
        let span = |elements: Range<usize>| {
            let start = end;
            end += match self.sizes.get(elements.clone()) {
                Some(sizes) => sizes.iter().map(|&size| size as usize).sum(),
                None => elements.len() * self.shape.least_corners(),
            };
            Span { elements, corners: start..end }
        };
        blocks(self.len(), 1 << 14).map(span).collect()
    }

    /// The runs within `elements`.
    pub(crate) fn runs_in(&self, label: Label, elements: Range<usize>) -> impl Iterator<Item = Run> + use<'a> {
        let changes = self.changes[label as usize];
        let base = self.before[0];
        let passed = changes.partition_point(|change| change[0] <= base + elements.start as u64);
        let mut name = passed.checked_sub(1).map_or(self.initial[label as usize], |last| changes[last][1]);
        let mut changes = changes[passed..].iter();
        let mut start = elements.start;
        std::iter::from_fn(move || {
            (start < elements.end).then(|| {
                let [next, next_name] = changes.next().copied().unwrap_or([u64::MAX, NO_NAME]);
                let end = next.saturating_sub(base).clamp(start as u64, elements.end as u64) as usize;
                let run = Run { elements: start..end, name: (name != NO_NAME).then_some(name as usize) };
                (start, name) = (end, next_name);
                run
            })
        })
    }

    /// The three indices of a corner.
    #[inline]
    pub(crate) fn corner(&self, corner: usize) -> [u32; 3] {
        self.indices.map(|indices| indices.get(corner).copied().unwrap_or(NO_INDEX))
    }
}
