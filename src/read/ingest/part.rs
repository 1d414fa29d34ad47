//! The piece of a mesh that one chunk decodes to. Workers reuse it from chunk to chunk, so that it stays in the CPU's
//! cache.

use bytemuck::{Pod, cast_slice};

use super::colors::{ColorEvidence, ColorStats, NO_COLOR};
use super::elements::{ElementsMark, PartElements};
use super::labels::PartLabels;
use super::{Attribute, DecodeParams, ExtraColumn, InputLayout};
use crate::diagnostics::error::{Result, reserve};
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::exec::storage::growing::{Growing, Untyped};
use crate::mesh::names::Strings;
use crate::mesh::origin::{is_finite, shifted};
use crate::mesh::properties::Owner;
use crate::mesh::schema::{ArrayId, List, Shape};
use crate::mesh::{NO_INDEX, Positions, Precision};

pub(crate) struct ChunkMesh {
    /// Only one of these two is filled, depending on the precision.
    pub positions_f32: Growing<f32>,
    pub positions_f64: Growing<f64>,
    /// `positions_f64` rounded to f32, in a pass that keeps both precisions.
    pub(super) rounded: Growing<f32>,
    pub texcoords: Growing<f32>,
    pub normals: Growing<f32>,
    // These four stay empty until a vertex has such a value.
    pub colors: Growing<f32>,
    pub alphas: Growing<f32>,
    pub weights: Growing<f32>,
    pub depths: Growing<f32>,
    /// The colours of ZBrush's `#MRGB` comments, which are not on the lines of their positions.
    pub packed_colors: Growing<u32>,
    pub elements: [PartElements; 3],
    /// The values of each of [`InputLayout::extra_columns`].
    pub extra_columns: Vec<Untyped>,
    pub index_bounds: IndexBounds,
    pub labels: PartLabels,
    pub warnings: Warnings,
    /// The number of rows, for a format whose header counts them.
    pub rows: u64,
    /// Where decoding stopped, if the chunk was split for rows of one size and a row of another size came.
    pub stop: Option<usize>,
    /// Where a row starts that the chunk does not finish. The text from there on is put before the next chunk.
    pub unfinished: Option<usize>,
    pub(super) deferred_texts: Strings,
    /// The line and the tag of each of `deferred_texts`.
    pub(super) deferred_places: Vec<[u32; 2]>,
    pub(super) evidence: ColorEvidence,
    /// Whether [`Self::scale_short_colors`] divided by 255, which a later part may prove wrong.
    pub(super) is_scaled_as_bytes: bool,
}

/// What the rest of the file must hold for a part's indices to be in range, for each list.
#[derive(Clone, Copy, Default)]
pub(crate) struct IndexBounds {
    /// How many entries the whole file must have, for the positive indices.
    pub total: [u64; 3],
    /// How many entries must precede the chunk, for the negative indices.
    pub earlier: [u64; 3],
}

impl IndexBounds {
    #[inline]
    pub fn include(&mut self, other: &Self) {
        for list in 0..3 {
            self.total[list] = self.total[list].max(other.total[list]);
            self.earlier[list] = self.earlier[list].max(other.earlier[list]);
        }
    }
}

/// The bits of the value that an array gets where the file gives none.
pub(super) fn filler(id: ArrayId) -> u32 {
    match id {
        ArrayId::Colors | ArrayId::Alphas => NO_COLOR,
        ArrayId::Weights => 1f32.to_bits(),
        ArrayId::Sizes(shape) => shape.least_corners() as u32,
        ArrayId::Indices(..) => NO_INDEX,
        _ => 0,
    }
}

impl Default for ChunkMesh {
    fn default() -> Self {
        Self {
            positions_f32: Growing::default(),
            positions_f64: Growing::default(),
            rounded: Growing::default(),
            texcoords: Growing::default(),
            normals: Growing::default(),
            colors: Growing::default(),
            alphas: Growing::default(),
            weights: Growing::default(),
            depths: Growing::default(),
            packed_colors: Growing::default(),
            elements: Shape::ALL.map(PartElements::new),
            extra_columns: Vec::new(),
            index_bounds: IndexBounds::default(),
            labels: PartLabels::default(),
            warnings: Warnings::default(),
            rows: 0,
            stop: None,
            unfinished: None,
            deferred_texts: Strings::default(),
            deferred_places: Vec::new(),
            evidence: ColorEvidence::default(),
            is_scaled_as_bytes: false,
        }
    }
}

impl ChunkMesh {
    #[inline(always)]
    pub fn count(&self, list: List) -> usize {
        match list {
            List::Position => (self.positions_f32.len() + self.positions_f64.len()) / 3,
            List::Texcoord => self.texcoords.len() / 2,
            List::Normal => self.normals.len() / 3,
        }
    }

    #[inline(always)]
    pub fn faces(&mut self) -> &mut PartElements {
        &mut self.elements[Shape::Face as usize]
    }

    /// The faces, lines and points so far, which a label needs to know.
    #[inline(always)]
    pub fn element_counts(&self) -> [u32; 3] {
        self.elements.each_ref().map(|elements| elements.count() as u32)
    }

    /// One of the arrays that accompany the positions or texture coordinates, padded to `rows`.
    #[inline]
    pub fn padded(&mut self, id: ArrayId, rows: usize) -> &mut Growing<f32> {
        let array = match id {
            ArrayId::Colors => &mut self.colors,
            ArrayId::Alphas => &mut self.alphas,
            ArrayId::Weights => &mut self.weights,
            _ => &mut self.depths,
        };
        if array.len() < rows * id.width() {
            self.evidence.has_gaps |= filler(id) == NO_COLOR;
            array.pad(rows * id.width(), f32::from_bits(filler(id)));
        }
        array
    }

    /// A property's array, padded to `rows`.
    pub fn padded_extra_column(&mut self, index: usize, extra: &ExtraColumn, rows: usize) -> &mut Untyped {
        let array = &mut self.extra_columns[index];
        let missing = (rows * extra.data_type.size()).saturating_sub(array.bytes().len());
        let filler = extra.filler.to_ne_bytes().into_iter().cycle();
        array.lengthen::<u8>(missing).iter_mut().zip(filler).for_each(|(slot, byte)| *slot = byte);
        array
    }

    /// Sets the colour of the next face to be added. `color` has three or four channels, on the file's own scale.
    pub fn color_next_face(&mut self, color: &[f32], layout: &InputLayout) {
        let Some(first) = layout.face_colors else { return };
        let faces = self.faces().count();
        for (index, &value) in (first..).zip(color) {
            self.padded_extra_column(index, &layout.extra_columns[index], faces).lengthen(1)[0] = value;
        }
        self.evidence.face_colors.include(ColorStats::of(&color[..3], 3));
        self.evidence.face_alphas.include(ColorStats::of(&color[3..], 1));
    }

    /// Adds positions that were read in f64, less any origin and in the precision that is asked for.
    #[inline(always)]
    pub fn push_f64_positions(&mut self, positions: &[[f64; 3]], params: &DecodeParams) {
        #[inline(always)]
        fn push<F: Pod>(array: &mut Growing<F>, positions: &[[f64; 3]], convert: impl Fn([f64; 3]) -> [F; 3]) {
            let slots = array.lengthen(3 * positions.len()).as_chunks_mut().0;
            slots.iter_mut().zip(positions).for_each(|(slot, &position)| *slot = convert(position));
        }
        let to_f32 = |position: [f64; 3]| position.map(|coordinate| coordinate as f32);
        match (params.precision, params.shift) {
            (Precision::F32, None) => push(&mut self.positions_f32, positions, to_f32),
            (Precision::F32, Some(shift)) => {
                push(&mut self.positions_f32, positions, |own| to_f32(shifted(own, shift)))
            }
            (Precision::F64, None) => self.positions_f64.extend_from_slice(positions.as_flattened()),
            (Precision::F64, Some(shift)) => push(&mut self.positions_f64, positions, |own| shifted(own, shift)),
        }
    }

    /// Finishes the part's colours, which are whole numbers up to `greatest` in a type of 16 bits.
    ///
    /// Many files use only 8 of the bits. The part is scaled as if the whole file were like it, which saves a pass over
    /// the colours at the end unless a file of 16 bits has very dark parts.
    #[inline(always)]
    pub fn scale_short_colors(&mut self, greatest: u16, params: &DecodeParams) {
        self.evidence.colors = ColorStats::up_to(greatest);
        if params.scales_colors {
            let divisor = self.evidence.colors.whole_scale().maximum() as f32;
            self.colors.iter_mut().for_each(|value| *value /= divisor);
            self.is_scaled_as_bytes = (1..=255).contains(&greatest);
        }
    }

    /// Keeps a statement for the format to handle in file order, through
    /// [`Pass::run_deferring`](super::Pass::run_deferring). The format chooses what `tag` means.
    pub fn defer(&mut self, text: &[u8], line: u32, tag: u32) -> Result<()> {
        reserve(&mut self.deferred_places, 1)?;
        self.deferred_places.push([line, tag]);
        self.deferred_texts.push(text)
    }

    pub fn clear(&mut self, extra_columns: usize) {
        // Buffers that a huge line has enlarged are not worth keeping.
        if self.elements.iter().any(|elements| elements.indices[0].capacity() > 1 << 22) {
            *self = Self::default();
        }
        let Self { positions_f32, texcoords, normals, colors, alphas, weights, depths, .. } = self;
        for array in [positions_f32, texcoords, normals, colors, alphas, weights, depths] {
            array.clear();
        }
        self.positions_f64.clear();
        self.rounded.clear();
        self.deferred_texts.truncate(0);
        self.deferred_places.clear();
        self.index_bounds = IndexBounds::default();
        self.rows = 0;
        self.extra_columns.resize_with(extra_columns, Untyped::default);
        self.extra_columns.iter_mut().for_each(|extra| extra.truncate(0));
        self.elements.iter_mut().for_each(|elements| elements.rewind(ElementsMark::default()));
        self.packed_colors.clear();
        self.labels.clear();
        self.evidence = ColorEvidence::default();
        self.is_scaled_as_bytes = false;
        self.warnings = Warnings::default();
        self.stop = None;
        self.unfinished = None;
    }

    /// Brings the arrays to their final form. Each optional one is padded to its full length, or emptied if it holds
    /// only filler.
    pub(super) fn finalize(&mut self, text: &[u8], layout: &InputLayout, skipped: &[Attribute]) -> Result<()> {
        skipped.iter().for_each(|&attribute| self.discard(attribute));
        let owners = [ArrayId::Colors, ArrayId::Alphas, ArrayId::Weights].map(|id| (id, List::Position));
        for (id, owner) in owners.into_iter().chain([(ArrayId::TexcoordDepths, List::Texcoord)]) {
            let array = self.padded(id, 0);
            let is_filler =
                |values: &[f32]| values.iter().fold(true, |all, value| all & (value.to_bits() == filler(id)));
            if array.chunks(64).all(is_filler) {
                array.clear();
            } else {
                self.padded(id, self.count(owner));
            }
        }
        self.elements.iter_mut().for_each(PartElements::finalize);
        for (index, extra) in layout.extra_columns.iter().enumerate() {
            match extra.owner.filter(|_| !self.extra_columns[index].bytes().is_empty()) {
                Some(Owner::Position) => self.padded_extra_column(index, extra, self.count(List::Position)),
                Some(Owner::Face) => {
                    self.padded_extra_column(index, extra, self.elements[Shape::Face as usize].count())
                }
                None => continue,
            };
        }
        // 8-bit colours are always on the 0–255 scale, so they need no statistics.
        if layout.color_limit != Some(255) && !layout.scales_short_colors {
            self.evidence.colors = ColorStats::of(&self.colors, 3);
        }
        self.evidence.alphas = ColorStats::of(&self.alphas, 1);
        self.labels.finalize(text, self.element_counts())
    }

    fn discard(&mut self, attribute: Attribute) {
        let Some(list) = attribute.list() else {
            self.colors.clear();
            self.alphas.clear();
            self.packed_colors.clear();
            return self.warnings.remove(WarningKind::VertexColors);
        };
        if list == List::Texcoord {
            self.texcoords.clear();
            self.depths.clear();
        } else {
            self.normals.clear();
        }
        for elements in &mut self.elements {
            elements.indices[list as usize].clear();
            elements.relative[list as usize].clear();
        }
        self.index_bounds.total[list as usize] = 0;
        self.index_bounds.earlier[list as usize] = 0;
        self.warnings.remove(super::index_warning(list));
    }

    pub(super) fn positions(&self, precision: Precision) -> Positions<'_> {
        Positions::new(self.array(ArrayId::Positions), precision)
    }

    pub(super) fn warn_of_non_finite(&mut self, precision: Precision) {
        let positions = self.positions(precision);
        let count = (0..positions.len() as u32).filter(|&index| !is_finite(positions.at(index))).count();
        self.warnings.add_many(WarningKind::NonFinite, count as u64, None, || {
            "a position is not finite, or too large for its type".into()
        });
    }

    /// Makes the relative indices count from the start of the file. Doing it twice is harmless.
    pub(super) fn rebase(&mut self, before: [u64; 3]) {
        for elements in &mut self.elements {
            for ((indices, relative), base) in elements.indices.iter_mut().zip(&mut elements.relative).zip(before) {
                for range in relative.drain(..) {
                    let indices = &mut indices[range.start as usize..range.end as usize];
                    indices.iter_mut().for_each(|index| *index = index.wrapping_add(base as u32));
                }
            }
        }
    }

    /// The part's piece of one array of the mesh.
    pub(super) fn array(&self, id: ArrayId) -> &[u8] {
        match id {
            ArrayId::Positions if self.positions_f64.is_empty() => cast_slice(&self.positions_f32),
            ArrayId::Positions => cast_slice(&self.positions_f64),
            ArrayId::Texcoords => cast_slice(&self.texcoords),
            ArrayId::Normals => cast_slice(&self.normals),
            ArrayId::Colors => cast_slice(&self.colors),
            ArrayId::Alphas => cast_slice(&self.alphas),
            ArrayId::Weights => cast_slice(&self.weights),
            ArrayId::TexcoordDepths => cast_slice(&self.depths),
            ArrayId::Indices(shape, list) => cast_slice(&self.elements[shape as usize].indices[list as usize]),
            ArrayId::Sizes(shape) => cast_slice(self.elements[shape as usize].sizes()),
            ArrayId::Runs(shape, label) => cast_slice(self.labels.runs(shape, label)),
            _ => &[],
        }
    }
}
