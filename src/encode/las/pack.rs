//! Turns arrays into point records, with one loop for each field over a block of records.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use bytemuck::Pod;

use super::columns::{FieldSource, RecordPlan};
use super::grid::PointGrid;
use crate::exec::storage::bytes::blocks;
use crate::mesh::las::fields::FieldPacking;
use crate::mesh::las::set_value_at;
use crate::mesh::origin::is_finite;
use crate::mesh::properties::with_scalar;
use crate::mesh::{DataType, Mesh};

/// A block of this many records stays in the first-level cache.
const BLOCK_POINTS: usize = 512;
/// The byte whose low bits are the return number, in every format.
const RETURNS_AT: usize = 14;

pub(super) struct Packer<'a> {
    pub mesh: &'a Mesh,
    pub plan: RecordPlan<'a>,
    pub grid: PointGrid,
    /// The number of first returns so far, of second returns, and so on.
    pub returns: Mutex<[u64; 15]>,
}

impl Packer<'_> {
    /// Hands `take` the records of the finite positions among `rows`, a block at a time.
    pub fn pack(&self, rows: Range<usize>, take: &mut dyn FnMut(&[u8])) {
        let size = self.plan.record_bytes;
        let return_mask = if self.plan.format.is_extended() { 15 } else { 7 };
        let blank = self.plan.blank.repeat(BLOCK_POINTS.min(rows.len()));
        let mut records = Vec::new();
        let mut returns = [0; 16];
        for block in blocks(rows.len(), BLOCK_POINTS) {
            let block = rows.start + block.start..rows.start + block.end;
            records.clear();
            records.extend_from_slice(&blank[..block.len() * size]);
            self.fill(block.clone(), &mut RecordBlock { bytes: &mut records, size });
            if self.drops_points() {
                let positions = self.mesh.positions();
                let kept =
                    records.chunks_exact(size).zip(block).filter(|&(_, row)| is_finite(positions.at(row as u32)));
                records = kept.flat_map(|(record, _)| record).copied().collect();
            }
            for record in records.chunks_exact(size) {
                returns[usize::from(record[RETURNS_AT] & return_mask)] += 1;
            }
            take(&records);
        }
        let mut totals = self.returns.lock().unwrap_or_else(PoisonError::into_inner);
        totals.iter_mut().zip(&returns[1..]).for_each(|(total, count)| *total += count);
    }

    pub fn drops_points(&self) -> bool {
        self.grid.count < self.mesh.positions().len() as u64
    }

    fn fill(&self, rows: Range<usize>, records: &mut RecordBlock) {
        let Self { mesh, plan, grid, .. } = self;
        let positions = mesh.positions();
        records.scatter(0, rows.clone().map(|row| grid.quantize(positions.at(row as u32))));
        if let (Some(at), Some(colors)) = (plan.format.color_at(), mesh.colors().get(rows.clone())) {
            records.scatter(at, colors.iter().map(|color| color.map(|value| (value * plan.white + 0.5) as u16)));
        }
        if let Some(at) = plan.normal_at {
            records.scatter(at, mesh.normals()[rows.clone()].iter().copied());
        }
        for column in &plan.columns {
            records.fill_field(column, rows.clone());
        }
    }
}

struct RecordBlock<'a> {
    bytes: &'a mut [u8],
    size: usize,
}

impl RecordBlock<'_> {
    fn fill_field(&mut self, FieldSource { field, property }: &FieldSource, rows: Range<usize>) {
        match field.packing {
            FieldPacking::Plain if field.data_type == property.data_type => {
                return with_scalar!(field.data_type, T => self.scatter(field.at, property.bytes.cast::<T>()[rows].iter().copied()));
            }
            FieldPacking::Bits { shift, .. } if property.data_type == DataType::U8 => {
                return self.add_bits(field.at, shift, property.bytes[rows].iter().copied());
            }
            _ => {}
        }
        let mut values = [0.0; BLOCK_POINTS];
        let values = &mut values[..rows.len()];
        with_scalar!(property.data_type, T => {
            values.iter_mut().zip(&property.bytes.cast::<T>()[rows]).for_each(|(slot, &value)| *slot = value as f64);
        });
        match field.packing {
            FieldPacking::Plain => {}
            FieldPacking::Bits { shift, .. } => {
                return self.add_bits(field.at, shift, values.iter().map(|&value| value as u8));
            }
            FieldPacking::Scaled(scaling) => {
                let is_whole = !matches!(field.data_type, DataType::F32 | DataType::F64);
                for value in values.iter_mut() {
                    *value = if is_whole { scaling.invert(*value).round() } else { scaling.invert(*value) };
                }
            }
        }
        with_scalar!(field.data_type, T => self.scatter(field.at, values.iter().map(|&value| value as T)));
    }

    /// Puts one of `values` at byte `at` of each record.
    #[inline(always)]
    fn scatter<T: Pod>(&mut self, at: usize, values: impl Iterator<Item = T>) {
        for (record, value) in self.bytes.chunks_exact_mut(self.size).zip(values) {
            set_value_at(record, at, value);
        }
    }

    fn add_bits(&mut self, at: usize, shift: u8, values: impl Iterator<Item = u8>) {
        for (record, value) in self.bytes.chunks_exact_mut(self.size).zip(values) {
            record[at] |= value << shift;
        }
    }
}
