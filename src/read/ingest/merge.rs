//! Appends the parts in file order, and makes the checks that must wait for the end of the file.
//!
//! One thread only reserves each part's space in the arrays. The copying is then done in parallel.

use std::mem::replace;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::InputLayout;
use super::aliased_indices::AliasedIndices;
use super::colors::{self, ColorEvidence, NO_COLOR};
use super::forward::{ForwardReferences, dropped_index_message, index_warning, out_of_range_message};
use super::labels::FileLabels;
use super::part::{ChunkMesh, filler};
use super::steps::FACE_POSITIONS;
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::exec::Context;
use crate::exec::storage::column::{Column, Destination, Slot, Stored};
use crate::mesh::properties::Owner;
use crate::mesh::schema::{ArrayId, List, MOST_VERTICES, PerArray, Shape};
use crate::mesh::{Bounds, ColorScale, Mesh, NO_INDEX, Precision};
use crate::read::kernel::scan::LineCounts;

/// The result of a pass over a whole input.
pub(crate) struct Merged {
    /// The names, the encoding and the properties' names and types, without the large arrays.
    pub mesh: Mesh,
    pub arrays: PerArray<Stored>,
    /// The values of each of `mesh.properties`.
    pub properties: Vec<Stored>,
    pub totals: RunningTotals,
    pub has_colors: bool,
    /// For each material, the line of its first use and its number of faces.
    pub materials: Vec<(u64, u64)>,
    pub bounds: Option<Bounds>,
    /// Whether f32 would lose digits of the positions that the file holds.
    pub needs_f64: bool,
    pub warnings: Warnings,
    /// False if the consumer stopped early.
    pub is_complete: bool,
    pub tally: LineCounts,
}

/// The arrays that the parts are merged into.
///
/// What is known of the file so far, apart from its arrays.
pub(super) struct MergedColumns<'a> {
    arrays: PerArray<Column<'a>>,
    packed_colors: Column<'a>,
    /// The positions as f32, in a pass that keeps both precisions.
    rounded: Column<'a>,
    pub extra_columns: Vec<Column<'a>>,
}

impl<'a> MergedColumns<'a> {
    pub fn new(destination: &'a Destination, extra_columns: usize, input_bytes: u64) -> Self {
        Self {
            arrays: PerArray::from_fn(|_| Column::for_input_of(input_bytes, destination)),
            packed_colors: Column::new(destination),
            rounded: Column::for_input_of(input_bytes, destination),
            extra_columns: (0..extra_columns).map(|_| Column::new(destination)).collect(),
        }
    }

    pub fn bytes(&self) -> u64 {
        self.arrays
            .iter()
            .map(|(_, column)| column)
            .chain(&self.extra_columns)
            .chain([&self.packed_colors, &self.rounded])
            .map(Column::len)
            .sum()
    }

    /// Makes the f32 positions the only ones, at the end of a pass that kept both precisions.
    pub fn keep_rounded(&mut self) {
        self.arrays[ArrayId::Positions] = replace(&mut self.rounded, Column::new(&Destination::Nowhere));
    }
}

/// How much of the file precedes some point. `lists` is indexed by [`List`], and `elements` and `corners` by [`Shape`].
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct RunningTotals {
    pub lines: u64,
    pub rows: u64,
    pub lists: [u64; 3],
    pub elements: [u64; 3],
    pub corners: [u64; 3],
    pub packed_colors: u64,
}

impl RunningTotals {
    /// The rows that an array has if it is present.
    fn rows_of(&self, id: ArrayId) -> u64 {
        match id {
            ArrayId::Texcoords | ArrayId::TexcoordDepths => self.lists[List::Texcoord as usize],
            ArrayId::Normals => self.lists[List::Normal as usize],
            ArrayId::Indices(shape, _) => self.corners[shape as usize],
            ArrayId::Sizes(shape) => self.elements[shape as usize],
            _ => self.lists[List::Position as usize],
        }
    }
}

/// Which of a part's arrays a slot is for.
#[derive(Clone, Copy)]
enum PartArray {
    Array(ArrayId),
    PackedColors,
    Rounded,
    Extra(usize),
}

impl PartArray {
    fn of(self, part: &ChunkMesh) -> &[u8] {
        match self {
            Self::Array(id) => part.array(id),
            Self::PackedColors => bytemuck::cast_slice(&part.packed_colors),
            Self::Rounded => bytemuck::cast_slice(&part.rounded),
            Self::Extra(index) => part.extra_columns[index].bytes(),
        }
    }
}

/// A copy that is still to be made: `slot` gets `gap` bytes of `filler`, and then one array of the part.
struct PendingCopy<'a> {
    array: PartArray,
    gap: u64,
    filler: u32,
    slot: Slot<'a>,
}

/// The space that has been reserved for one part in the merged arrays.
#[derive(Default)]
pub(super) struct PartPlacement<'a> {
    pub before: RunningTotals,
    copies: Vec<PendingCopy<'a>>,
}

impl<'a> PartPlacement<'a> {
    /// Renumbers the part's indices and runs to count from the start of the file.
    pub fn make_global(&self, part: &mut ChunkMesh) {
        part.rebase(self.before.lists);
        part.labels.make_global(self.before.elements);
    }

    pub fn copy(&mut self, part: &ChunkMesh) -> Result<()> {
        self.copies.drain(..).try_for_each(|PendingCopy { array, gap, filler, mut slot }| {
            slot.repeat(filler, gap)?;
            slot.write(array.of(part))
        })
    }

    fn claim(&mut self, column: &'a Column, array: PartArray, length: u64) -> Result<()> {
        if length > 0 {
            self.copies.push(PendingCopy { array, gap: 0, filler: 0, slot: column.claim(length)? });
        }
        Ok(())
    }

    /// Reserves space up to `total` bytes of `column`, and returns how many of them are filler.
    ///
    /// An optional array, such as the colours, starts with the first part that has values for it. That part adds filler
    /// for all before it, and any later part without values adds filler for itself.
    fn claim_up_to(
        &mut self,
        column: &'a Column,
        (array, own): (PartArray, u64),
        total: u64,
        filler: u32,
    ) -> Result<u64> {
        let length = total - column.len();
        if length == 0 || (own == 0 && column.len() == 0) {
            return Ok(0);
        }
        self.copies.push(PendingCopy { array, gap: length - own, filler, slot: column.claim(length)? });
        Ok(length - own)
    }
}

#[derive(Default)]
pub(super) struct Merge {
    pub totals: RunningTotals,
    pub labels: FileLabels,
    pub warnings: Warnings,
    pub evidence: ColorEvidence,
    /// The positions of the parts that [took 16-bit colours for bytes](ChunkMesh::scale_short_colors).
    scaled_as_bytes: Vec<Range<u64>>,
    forward: [ForwardReferences; 3],
    aliased: [AliasedIndices; 3],
}

impl Merge {
    /// Adds a part of `lines` lines.
    pub fn append(&mut self, part: &mut ChunkMesh, lines: u64) -> Result<()> {
        let before = self.totals;
        let elements = part.element_counts().map(u64::from);
        self.totals = RunningTotals {
            lines: before.lines + lines,
            rows: before.rows + part.rows,
            lists: List::ALL.map(|list| before.lists[list as usize] + part.count(list) as u64),
            elements: [0, 1, 2].map(|shape| before.elements[shape] + elements[shape]),
            corners: [0, 1, 2].map(|shape| before.corners[shape] + part.elements[shape].corners() as u64),
            packed_colors: before.packed_colors + part.packed_colors.len() as u64,
        };
        for (list, available) in self.totals.lists.into_iter().enumerate() {
            if available > MOST_VERTICES {
                let message =
                    format!("the file has more {}s than the limit of {MOST_VERTICES}", List::ALL[list].noun());
                return Err(Error::new(ErrorKind::Limit, message));
            }
            if part.index_bounds.total[list] > available {
                part.rebase(before.lists);
                self.forward[list].collect(part, list, available, before.lines);
            }
        }
        self.labels.append(&mut part.labels, elements, before.lines)?;
        self.warnings.absorb(&mut part.warnings, before.lines);
        self.evidence.include(part.evidence);
        if part.is_scaled_as_bytes {
            let [start, end] = [before, self.totals].map(|totals| totals.lists[List::Position as usize]);
            match self.scaled_as_bytes.last_mut() {
                Some(last) if last.end == start => last.end = end,
                _ => self.scaled_as_bytes.push(start..end),
            }
        }
        Ok(())
    }

    /// Reserves space in `columns` for the part that was appended last.
    pub fn claim<'a>(
        &mut self,
        part: &ChunkMesh,
        columns: &'a MergedColumns,
        layout: &InputLayout,
        placement: &mut PartPlacement<'a>,
    ) -> Result<()> {
        let measured = |array: PartArray| (array, array.of(part).len() as u64);
        for (id, column) in columns.arrays.iter() {
            if let ArrayId::Runs(shape, label) = id {
                placement.claim(
                    column,
                    PartArray::Array(id),
                    16 * part.labels.joined_run_count(shape, label) as u64,
                )?;
                continue;
            }
            if id == ArrayId::Positions {
                placement.claim(column, PartArray::Array(id), measured(PartArray::Array(id)).1)?;
                continue;
            }
            let total = self.totals.rows_of(id) * id.row_bytes(Precision::F32) as u64;
            if let ArrayId::Indices(Shape::Face, list @ (List::Texcoord | List::Normal)) = id {
                let repeats = part.elements[Shape::Face as usize].repeats[list as usize];
                let repeated = if repeats { part.array(id).len() as u64 } else { 0 };
                if self.aliased[list as usize].extend(column, repeated, total)? {
                    continue;
                }
            }
            let gap = placement.claim_up_to(column, measured(PartArray::Array(id)), total, filler(id))?;
            self.evidence.has_gaps |= gap > 0 && filler(id) == NO_COLOR;
        }
        for (index, (extra, column)) in layout.extra_columns.iter().zip(&columns.extra_columns).enumerate() {
            let array = measured(PartArray::Extra(index));
            let total = match extra.owner {
                Some(Owner::Position) => self.totals.lists[List::Position as usize] * extra.data_type.size() as u64,
                Some(Owner::Face) => self.totals.elements[Shape::Face as usize] * extra.data_type.size() as u64,
                None => column.len() + array.1,
            };
            placement.claim_up_to(column, array, total, extra.filler)?;
        }
        placement.claim(&columns.rounded, PartArray::Rounded, measured(PartArray::Rounded).1)?;
        placement.claim(&columns.packed_colors, PartArray::PackedColors, measured(PartArray::PackedColors).1)
    }

    /// Finishes the colours of a format that [scales them itself](InputLayout::scales_short_colors).
    pub fn settle_short_colors(&self, columns: &mut MergedColumns, context: &Context) -> Result<()> {
        let column = &mut columns.arrays[ArrayId::Colors];
        if self.evidence.colors.are_zero() {
            *column = Column::new(&Destination::Nowhere);
        } else if self.evidence.colors.whole_scale() == ColorScale::Short {
            colors::rescale_to_16_bits(column, &self.scaled_as_bytes, context)?;
        }
        Ok(())
    }

    pub fn has_colors(&self, columns: &MergedColumns) -> bool {
        columns.arrays[ArrayId::Colors].len() > 0 || self.totals.packed_colors > 0
    }

    pub fn check_position_indices(&self) -> Result<()> {
        let total = self.totals.lists[List::Position as usize];
        let Some((first, _)) = self.forward[List::Position as usize].misses(total) else { return Ok(()) };
        let written = u64::from(first.index) + 1;
        let error = Error::new(ErrorKind::Index, out_of_range_message(written, total));
        Err(error.at_line(first.line).about_field(written).skippable())
    }

    /// Makes the changes that depend on the whole file: scales colours, fills gaps and drops indices that are out of
    /// range. Most files need none.
    ///
    /// `scales` holds the scale that the colours still have, and then that of the opacities.
    pub fn conclude(
        &mut self,
        columns: MergedColumns,
        scales: [ColorScale; 2],
        context: &Context,
    ) -> Result<PerArray<Stored>> {
        let MergedColumns { arrays: mut columns, packed_colors, .. } = columns;
        self.settle_colors(&mut columns, packed_colors.finish(), scales, context)?;
        let mut arrays = PerArray::<Stored>::default();
        arrays[FACE_POSITIONS] = replace(&mut columns[FACE_POSITIONS], Column::new(&Destination::Nowhere)).finish();
        let mut emptied = Vec::new();
        for list in [List::Texcoord, List::Normal] {
            let total = self.totals.lists[list as usize];
            let misses = self.forward[list as usize].misses(total);
            let aliased = self.aliased[list as usize];
            let of_faces = ArrayId::Indices(Shape::Face, list);
            if misses.is_none() && aliased.is_whole(&columns[of_faces]) {
                arrays[of_faces] = arrays[FACE_POSITIONS].clone()
            } else {
                aliased.write_out(&mut columns[of_faces], &arrays[FACE_POSITIONS], context)?
            }
            let Some((first, count)) = misses else { continue };
            self.warnings.add_many(index_warning(list), count, Some(first.line), || dropped_index_message(list));
            for id in Shape::ALL.map(|shape| ArrayId::Indices(shape, list)) {
                if total == 0 || !drop_indices_from(total as u32, &mut columns[id], context)? {
                    emptied.push(id);
                }
            }
        }
        for (id, column) in columns.into_entries().filter(|(id, column)| column.len() > 0 && !emptied.contains(id)) {
            arrays[id] = column.finish();
        }
        Ok(arrays)
    }

    fn settle_colors(
        &mut self,
        columns: &mut PerArray<Column>,
        zbrush: Stored,
        [scale, alpha_scale]: [ColorScale; 2],
        context: &Context,
    ) -> Result<()> {
        let positions = self.totals.lists[List::Position as usize];
        let painted = self.totals.packed_colors;
        let column = &mut columns[ArrayId::Colors];
        if painted > 0 && painted != positions {
            self.warnings.add(WarningKind::VertexColors, None, || {
                format!("#MRGB gives {painted} colours for {positions} positions")
            });
        }
        if painted > 0 && positions > 0 && column.len() == 0 {
            column.claim(12 * positions)?.repeat(NO_COLOR, 12 * positions)?;
            self.evidence.has_gaps = true;
        }
        if self.evidence.alphas.are_zero() && !self.evidence.has_gaps {
            columns[ArrayId::Alphas] = Column::new(&Destination::Nowhere);
        }
        for (id, scale, zbrush) in [(ArrayId::Colors, scale, zbrush), (ArrayId::Alphas, alpha_scale, Stored::default())]
        {
            if self.evidence.has_gaps || scale != ColorScale::Unit {
                colors::settle(&mut columns[id], scale, &zbrush, context)?;
            }
        }
        Ok(())
    }
}

/// Replaces each index of `limit` or more with `NO_INDEX`, and returns whether any valid index remains.
fn drop_indices_from(limit: u32, column: &mut Column, context: &Context) -> Result<bool> {
    let any_remain = AtomicBool::new(false);
    column.rewrite(context, |_, bytes| {
        let indices: &mut [u32] = bytemuck::cast_slice_mut(bytes);
        indices.iter_mut().for_each(|index| *index = if *index < limit { *index } else { NO_INDEX });
        any_remain.fetch_or(indices.iter().any(|&index| index != NO_INDEX), Relaxed);
        Ok(())
    })?;
    Ok(any_remain.into_inner())
}
