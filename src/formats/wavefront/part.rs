//! What one chunk parses to. Workers reuse it, so it stays in cache.

use std::ops::Range;

use bytemuck::cast_slice;

use super::colors::{Evidence, NO_COLOR};
use super::labels::PartLabels;
use crate::diagnostics::error::Result;
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::ingest::Attribute;
use crate::mesh::NO_INDEX;
use crate::mesh::names::Strings;
use crate::mesh::schema::{ArrayId, List, Shape};

#[derive(Default)]
pub(super) struct Part {
    /// Positions, in the one of the two that the precision picks.
    pub narrow: Vec<f32>,
    pub wide: Vec<f64>,
    pub texcoords: Vec<f32>,
    pub normals: Vec<f32>,
    // These four are padded only when a value arrives, so unused ones stay empty.
    pub colors: Vec<f32>,
    pub alphas: Vec<f32>,
    pub weights: Vec<f32>,
    pub depths: Vec<f32>,
    pub zbrush_colors: Vec<u32>,
    pub elements: [PartElements; 3],
    pub demands: Demands,
    pub labels: PartLabels,
    /// The text of each `mtllib`, and its line.
    pub libraries: (Strings, Vec<u32>),
    pub evidence: Evidence,
    pub warnings: Warnings,
}

/// What a part's indices need of the rest of the file, for each list.
#[derive(Clone, Copy, Default)]
pub(super) struct Demands {
    /// The entries that the file must have, for the positive indices to land.
    pub total: [u64; 3],
    /// The entries that must precede the chunk, for the negative ones to.
    pub earlier: [u64; 3],
}

impl Demands {
    #[inline]
    pub fn include(&mut self, other: &Self) {
        for list in 0..3 {
            self.total[list] = self.total[list].max(other.total[list]);
            self.earlier[list] = self.earlier[list].max(other.earlier[list]);
        }
    }
}

#[derive(Default)]
pub(super) struct PartElements {
    pub sizes: Vec<u32>,
    /// The line of each element, for an index that turns out to be out of range.
    pub lines: Vec<u32>,
    /// The second and third are padded only when an index arrives.
    pub indices: [Vec<u32>; 3],
    /// The corners whose index counts from the chunk's start, wrapping, instead of from the file's.
    pub relative: [Vec<Range<u32>>; 3],
}

/// The lengths of a [`PartElements`], to return to.
#[derive(Clone, Copy)]
pub(super) struct ElementsMark {
    elements: usize,
    indices: [usize; 3],
}

impl PartElements {
    #[inline]
    pub fn corners(&self) -> usize {
        self.indices[0].len()
    }

    #[inline]
    pub fn note_relative(&mut self, list: usize, corners: Range<usize>) {
        match self.relative[list].last_mut() {
            Some(last) if last.end as usize == corners.start => last.end = corners.end as u32,
            _ => self.relative[list].push(corners.start as u32..corners.end as u32),
        }
    }

    #[inline]
    pub fn mark(&self) -> ElementsMark {
        ElementsMark {
            elements: self.sizes.len(),
            indices: [self.indices[0].len(), self.indices[1].len(), self.indices[2].len()],
        }
    }

    pub fn rewind(&mut self, mark: ElementsMark) {
        self.sizes.truncate(mark.elements);
        self.lines.truncate(mark.elements);
        for ((indices, relative), length) in self.indices.iter_mut().zip(&mut self.relative).zip(mark.indices) {
            indices.truncate(length);
            relative.truncate(relative.partition_point(|range| (range.start as usize) < length));
            if let Some(last) = relative.last_mut() {
                last.end = last.end.min(length as u32);
            }
        }
    }
}

/// What fills an array where a statement gave no value, as bits.
pub(super) fn filler(id: ArrayId) -> u32 {
    match id {
        ArrayId::Colors | ArrayId::Alphas => NO_COLOR,
        ArrayId::Weights => 1f32.to_bits(),
        ArrayId::Sizes(shape) => shape.least_corners() as u32,
        ArrayId::Indices(..) => NO_INDEX,
        _ => 0,
    }
}

impl Part {
    #[inline(always)]
    pub fn count(&self, list: List) -> usize {
        match list {
            List::Position => (self.narrow.len() + self.wide.len()) / 3,
            List::Texcoord => self.texcoords.len() / 2,
            List::Normal => self.normals.len() / 3,
        }
    }

    /// One of the arrays that accompany the positions or texture coordinates, padded to `rows`.
    #[inline]
    pub fn padded(&mut self, id: ArrayId, rows: usize) -> &mut Vec<f32> {
        let array = match id {
            ArrayId::Colors => &mut self.colors,
            ArrayId::Alphas => &mut self.alphas,
            ArrayId::Weights => &mut self.weights,
            _ => &mut self.depths,
        };
        if array.len() < rows * id.width() {
            self.evidence.has_gaps |= filler(id) == NO_COLOR;
            array.resize(rows * id.width(), f32::from_bits(filler(id)));
        }
        array
    }

    pub fn clear(&mut self) {
        // Scratch that a huge line has stretched is not worth keeping.
        if self.elements.iter().any(|elements| elements.indices[0].capacity() > 1 << 22) {
            *self = Self::default();
        }
        let floats = [&mut self.narrow, &mut self.texcoords, &mut self.normals, &mut self.colors];
        floats.into_iter().chain([&mut self.alphas, &mut self.weights, &mut self.depths]).for_each(Vec::clear);
        self.wide.clear();
        self.zbrush_colors.clear();
        self.elements.iter_mut().for_each(|elements| elements.rewind(ElementsMark { elements: 0, indices: [0; 3] }));
        self.labels.clear();
        (self.demands, self.libraries, self.evidence, self.warnings) = Default::default();
    }

    /// Brings the arrays to their final form: each is whole or empty, and empty if it says nothing.
    pub fn seal(&mut self, text: &[u8], skipped: &[Attribute]) -> Result<()> {
        skipped.iter().for_each(|&attribute| self.discard(attribute));
        let owners = [ArrayId::Colors, ArrayId::Alphas, ArrayId::Weights].map(|id| (id, List::Position));
        for (id, owner) in owners.into_iter().chain([(ArrayId::TexcoordDepths, List::Texcoord)]) {
            let array = self.padded(id, 0);
            if array.iter().all(|value| value.to_bits() == filler(id)) {
                array.clear();
            } else {
                self.padded(id, self.count(owner));
            }
        }
        for elements in &mut self.elements {
            let corners = elements.corners();
            elements
                .indices
                .iter_mut()
                .filter(|indices| !indices.is_empty())
                .for_each(|indices| indices.resize(corners, NO_INDEX));
        }
        self.evidence.examine(&self.colors, &self.alphas);
        self.labels.seal(text, self.elements.each_ref().map(|elements| elements.sizes.len() as u32))
    }

    fn discard(&mut self, attribute: Attribute) {
        let (list, warning) = match attribute {
            Attribute::Colors => {
                (self.colors, self.alphas, self.zbrush_colors) = Default::default();
                return self.warnings.remove(WarningKind::VertexColors);
            }
            Attribute::Texcoords => {
                [&mut self.texcoords, &mut self.depths].into_iter().for_each(Vec::clear);
                (List::Texcoord as usize, WarningKind::TexcoordIndex)
            }
            Attribute::Normals => {
                self.normals.clear();
                (List::Normal as usize, WarningKind::NormalIndex)
            }
        };
        for elements in &mut self.elements {
            elements.indices[list].clear();
            elements.relative[list].clear();
        }
        (self.demands.total[list], self.demands.earlier[list]) = (0, 0);
        self.warnings.remove(warning);
    }

    /// Makes the relative indices global. Doing it twice is harmless.
    pub fn rebase(&mut self, before: [u64; 3]) {
        for elements in &mut self.elements {
            for ((indices, relative), base) in elements.indices.iter_mut().zip(&mut elements.relative).zip(before) {
                for range in relative.drain(..) {
                    let indices = &mut indices[range.start as usize..range.end as usize];
                    indices.iter_mut().for_each(|index| *index = index.wrapping_add(base as u32));
                }
            }
        }
    }

    /// The part's share of an array of the mesh.
    pub fn array(&self, id: ArrayId) -> &[u8] {
        let of = |shape: Shape| &self.elements[shape as usize];
        match id {
            ArrayId::Positions if self.wide.is_empty() => cast_slice(&self.narrow),
            ArrayId::Positions => cast_slice(&self.wide),
            ArrayId::Texcoords => cast_slice(&self.texcoords),
            ArrayId::Normals => cast_slice(&self.normals),
            ArrayId::Colors => cast_slice(&self.colors),
            ArrayId::Alphas => cast_slice(&self.alphas),
            ArrayId::Weights => cast_slice(&self.weights),
            ArrayId::TexcoordDepths => cast_slice(&self.depths),
            ArrayId::Indices(shape, list) => cast_slice(&of(shape).indices[list as usize]),
            ArrayId::Sizes(shape) if of(shape).corners() > shape.least_corners() * of(shape).sizes.len() => {
                cast_slice(&of(shape).sizes)
            }
            ArrayId::Runs(shape, label) => cast_slice(self.labels.runs(shape, label)),
            _ => &[],
        }
    }
}
