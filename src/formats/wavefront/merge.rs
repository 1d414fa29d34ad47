//! The serial step, which gives each part its place in the file, and the checks that wait for the end.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::colors::{self, Evidence, NO_COLOR};
use super::corners::{dropped_index_message, index_warning, out_of_range_message};
use super::forward::Forward;
use super::labels::FileLabels;
use super::part::{Part, filler};
use crate::assets::libraries::Requests;
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::mesh::schema::{ArrayId, List, MOST_VERTICES, PerArray, Shape};
use crate::mesh::{ColorScale, NO_INDEX, Precision};
use crate::pipeline::Control;
use crate::storage::column::{Column, Destination, Slot, Stored};

/// The arrays that the parts are merged into.
pub(super) struct Columns<'a> {
    arrays: PerArray<Column<'a>>,
    zbrush_colors: Column<'a>,
}

impl<'a> Columns<'a> {
    pub fn new(destination: &'a Destination) -> Self {
        Self { arrays: PerArray::from_fn(|_| Column::new(destination)), zbrush_colors: Column::new(destination) }
    }

    pub fn bytes(&self) -> u64 {
        self.arrays.iter().map(|(_, column)| column.len()).sum::<u64>() + self.zbrush_colors.len()
    }
}

/// How much the file has before some point.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Counts {
    pub lines: u64,
    pub lists: [u64; 3],
    pub elements: [u64; 3],
    pub corners: [u64; 3],
    pub zbrush_colors: u64,
}

impl Counts {
    /// The rows that an array has if it is present.
    fn rows(&self, id: ArrayId) -> u64 {
        match id {
            ArrayId::Texcoords | ArrayId::TexcoordDepths => self.lists[List::Texcoord as usize],
            ArrayId::Normals => self.lists[List::Normal as usize],
            ArrayId::Indices(shape, _) => self.corners[shape as usize],
            ArrayId::Sizes(shape) => self.elements[shape as usize],
            _ => self.lists[List::Position as usize],
        }
    }
}

/// Where a part goes.
#[derive(Default)]
pub(super) struct Placement<'a> {
    pub before: Counts,
    /// Each slot takes this many bytes of filler, then the part's array.
    slots: Vec<(ArrayId, u64, Slot<'a>)>,
    zbrush_colors: Option<Slot<'a>>,
}

impl Placement<'_> {
    /// Gives the part's indices and runs their numbers in the whole file.
    pub fn globalise(&self, part: &mut Part) {
        part.rebase(self.before.lists);
        part.labels.globalise(self.before.elements);
    }

    pub fn copy(&mut self, part: &Part) -> Result<()> {
        for (id, filling, mut slot) in self.slots.drain(..) {
            slot.repeat(filler(id), filling)?;
            slot.write(part.array(id))?;
        }
        self.zbrush_colors.take().map_or(Ok(()), |mut slot| slot.write(bytemuck::cast_slice(&part.zbrush_colors)))
    }
}

#[derive(Default)]
pub(super) struct Merge {
    pub counts: Counts,
    pub labels: FileLabels,
    pub libraries: Requests,
    pub warnings: Warnings,
    forward: [Forward; 3],
    evidence: Evidence,
}

impl Merge {
    /// Adds a part of `lines` lines, and claims its slots.
    pub fn append<'a>(
        &mut self,
        part: &mut Part,
        lines: u64,
        (columns, precision): (&'a Columns, Precision),
        placement: &mut Placement<'a>,
    ) -> Result<()> {
        let before = self.counts;
        let elements = part.elements.each_ref().map(|elements| elements.sizes.len() as u64);
        self.counts = Counts {
            lines: before.lines + lines,
            lists: List::ALL.map(|list| before.lists[list as usize] + part.count(list) as u64),
            elements: [0, 1, 2].map(|shape| before.elements[shape] + elements[shape]),
            corners: [0, 1, 2].map(|shape| before.corners[shape] + part.elements[shape].corners() as u64),
            zbrush_colors: before.zbrush_colors + part.zbrush_colors.len() as u64,
        };
        for (list, available) in self.counts.lists.into_iter().enumerate() {
            if available > MOST_VERTICES {
                let message =
                    format!("the file has more {}s than the limit of {MOST_VERTICES}", List::ALL[list].noun());
                return Err(Error::new(ErrorKind::Limit, message));
            }
            if part.demands.total[list] > available {
                part.rebase(before.lists);
                self.forward[list].collect(part, list, available, before.lines);
            }
        }
        self.labels.append(&mut part.labels, elements, before.lines)?;
        for (text, &line) in part.libraries.0.names().iter().zip(&part.libraries.1) {
            self.libraries.note(text, before.lines + u64::from(line))?;
        }
        self.warnings.absorb(&mut part.warnings, before.lines);
        self.evidence.include(part.evidence);
        placement.before = before;
        self.claim(part, columns, precision, placement)
    }

    fn claim<'a>(
        &mut self,
        part: &Part,
        columns: &'a Columns,
        precision: Precision,
        placement: &mut Placement<'a>,
    ) -> Result<()> {
        for (id, column) in columns.arrays.iter() {
            let own = part.array(id).len() as u64;
            let (filling, length) = match id {
                ArrayId::Runs(shape, label) => (0, 16 * part.labels.joined_run_count(shape, label) as u64),
                _ if own == 0 && column.len() == 0 => continue,
                // An array starts with the first part that needs it, which fills in for those before it. Later parts
                // that lack it fill in for themselves.
                _ => {
                    let length = self.counts.rows(id) * id.row_bytes(precision) as u64 - column.len();
                    (length - own, length)
                }
            };
            if length > 0 {
                self.evidence.has_gaps |= filling > 0 && filler(id) == NO_COLOR;
                placement.slots.push((id, filling, column.claim(length)?));
            }
        }
        if !part.zbrush_colors.is_empty() {
            placement.zbrush_colors = Some(columns.zbrush_colors.claim(4 * part.zbrush_colors.len() as u64)?);
        }
        Ok(())
    }

    pub fn has_colors(&self, columns: &Columns) -> bool {
        columns.arrays[ArrayId::Colors].len() > 0 || self.counts.zbrush_colors > 0
    }

    pub fn guess_color_scale(&self) -> ColorScale {
        self.evidence.scale()
    }

    pub fn check_position_indices(&self) -> Result<()> {
        let total = self.counts.lists[List::Position as usize];
        let Some((first, _)) = self.forward[List::Position as usize].misses(total) else { return Ok(()) };
        let written = u64::from(first.index) + 1;
        let error = Error::new(ErrorKind::Index, out_of_range_message(written, total));
        Err(error.at_line(first.line).about_field(written).skippable())
    }

    /// Patches the arrays with what only the end could tell. Most files need nothing.
    pub fn conclude(&mut self, columns: Columns, scale: ColorScale, control: &Control) -> Result<PerArray<Stored>> {
        let Columns { arrays: mut columns, zbrush_colors } = columns;
        self.settle_colors(&mut columns, zbrush_colors.finish(), scale, control)?;
        let mut emptied = Vec::new();
        for list in [List::Texcoord, List::Normal] {
            let total = self.counts.lists[list as usize];
            let Some((first, count)) = self.forward[list as usize].misses(total) else { continue };
            self.warnings.add_many(index_warning(list), count, Some(first.line), || dropped_index_message(list));
            for id in Shape::ALL.map(|shape| ArrayId::Indices(shape, list)) {
                if total == 0 || !drop_indices_from(total as u32, &mut columns[id], control)? {
                    emptied.push(id);
                }
            }
        }
        let mut arrays = PerArray::default();
        for (id, column) in columns.into_entries().filter(|(id, _)| !emptied.contains(id)) {
            arrays[id] = column.finish();
        }
        Ok(arrays)
    }

    fn settle_colors(
        &mut self,
        columns: &mut PerArray<Column>,
        zbrush: Stored,
        scale: ColorScale,
        control: &Control,
    ) -> Result<()> {
        let (positions, painted) = (self.counts.lists[List::Position as usize], self.counts.zbrush_colors);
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
        let alpha_scale = self.evidence.alpha_scale(scale);
        for (id, scale, zbrush) in [(ArrayId::Colors, scale, zbrush), (ArrayId::Alphas, alpha_scale, Stored::default())]
        {
            if self.evidence.has_gaps || scale != ColorScale::Unit {
                colors::settle(&mut columns[id], scale, &zbrush, control)?;
            }
        }
        Ok(())
    }
}

/// Replaces the indices from `limit` on with none, and says whether any others remain.
fn drop_indices_from(limit: u32, column: &mut Column, control: &Control) -> Result<bool> {
    let any_remain = AtomicBool::new(false);
    column.rewrite(control, |_, bytes| {
        let indices: &mut [u32] = bytemuck::cast_slice_mut(bytes);
        indices.iter_mut().for_each(|index| *index = if *index < limit { *index } else { NO_INDEX });
        any_remain.fetch_or(indices.iter().any(|&index| index != NO_INDEX), Relaxed);
        Ok(())
    })?;
    Ok(any_remain.into_inner())
}
