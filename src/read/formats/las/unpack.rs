//! Turns point records into arrays.
//!
//! Each field has a loop of its own, in which nothing varies but the record. The loops take turns on a block of records
//! that stays in the first-level cache.

use bytemuck::Pod;

use crate::diagnostics::error::Result;
use crate::exec::storage::growing::Untyped;
use crate::mesh::Precision;
use crate::mesh::las::fields::{FieldPacking, PointField};
use crate::mesh::las::header::{LasHeader, Scaling};
use crate::mesh::las::value_at;
use crate::mesh::properties::{Owner, with_scalar};
use crate::read::ingest::{ChunkMesh, DecodeParams, Decoder, ExtraColumn, InputLayout};
use crate::read::input::Chunk;
use crate::read::kernel::scan::LineCounts;

pub(super) const BLOCK_POINTS: usize = 512;

pub(super) struct Unpacker {
    record_bytes: usize,
    grid: [Scaling; 3],
    /// Where a record has its colour, if it has one and that is wanted.
    pub color_at: Option<usize>,
    /// One for each of the layout's extra columns.
    fields: Vec<PointField>,
}

impl Unpacker {
    pub fn new(header: &LasHeader, extra_fields: Vec<PointField>, wants_colors: bool) -> Self {
        Self {
            record_bytes: header.record_bytes.into(),
            grid: header.grid,
            color_at: header.format.color_at().filter(|_| wants_colors),
            fields: [header.format.fields(), extra_fields].concat(),
        }
    }

    pub fn layout(&self) -> InputLayout {
        let column = |field: &PointField| ExtraColumn::property(Owner::Position, &field.name, field.property_type());
        InputLayout {
            extra_columns: self.fields.iter().map(column).collect(),
            color_limit: Some(u16::MAX),
            scales_short_colors: true,
            ..InputLayout::default()
        }
    }

    /// Adds at most [`BLOCK_POINTS`] records to `part`, and returns their greatest colour value.
    pub fn add_block(&self, block: &[u8], params: &DecodeParams, part: &mut ChunkMesh) -> u16 {
        let records = Records { bytes: block, size: self.record_bytes, count: block.len() / self.record_bytes };
        part.rows += records.count as u64;
        params.kernel.enter(
            #[inline(always)]
            || {
                self.add_positions(records, params, part);
                self.add_fields(records, &mut part.extra_columns);
                let Some(at) = self.color_at else { return 0 };
                let mut colors = [[0u16; 3]; BLOCK_POINTS];
                records.gather(at, &mut colors, |color: [u16; 3]| color);
                let values = colors[..records.count].as_flattened();
                for (slot, &value) in part.colors.lengthen(values.len()).iter_mut().zip(values) {
                    *slot = value.into();
                }
                values.iter().copied().fold(0, u16::max)
            },
        )
    }

    /// Ends a part. `greatest` is the greatest colour value of its blocks.
    pub fn finish(&self, greatest: u16, params: &DecodeParams, part: &mut ChunkMesh) {
        params.kernel.enter(
            #[inline(always)]
            || part.scale_short_colors(greatest, params),
        );
    }

    #[inline(always)]
    fn add_positions(&self, records: Records, params: &DecodeParams, part: &mut ChunkMesh) {
        let [x, y, z] = self.grid;
        let position =
            |stored: [i32; 3]| [x.apply(stored[0].into()), y.apply(stored[1].into()), z.apply(stored[2].into())];
        if params.precision == Precision::F64 && params.shift.is_none() {
            records.gather(0, part.positions_f64.lengthen(3 * records.count).as_chunks_mut().0, position);
        } else {
            let mut positions = [[0.0; 3]; BLOCK_POINTS];
            records.gather(0, &mut positions, position);
            part.push_f64_positions(&positions[..records.count], params);
        }
    }

    #[inline(always)]
    fn add_fields(&self, records: Records, columns: &mut [Untyped]) {
        // A byte that several fields share is gathered once, and they are then cut out of it with vectors.
        let mut shared = [0u8; BLOCK_POINTS];
        let mut shared_at = None;
        for (field, column) in self.fields.iter().zip(columns) {
            match field.packing {
                FieldPacking::Plain => match field.data_type.size() {
                    1 => records.copy::<u8>(field.at, column),
                    2 => records.copy::<u16>(field.at, column),
                    4 => records.copy::<u32>(field.at, column),
                    _ => records.copy::<u64>(field.at, column),
                },
                FieldPacking::Bits { shift, mask } => {
                    if shared_at != Some(field.at) {
                        records.gather(field.at, &mut shared, |byte: u8| byte);
                        shared_at = Some(field.at);
                    }
                    for (slot, byte) in column.lengthen::<u8>(records.count).iter_mut().zip(&shared) {
                        *slot = byte >> shift & mask;
                    }
                }
                FieldPacking::Scaled(scaling) => add_scaled(records, field, scaling, column),
            }
        }
    }
}

fn add_scaled(records: Records, field: &PointField, scaling: Scaling, column: &mut Untyped) {
    let slots = column.lengthen::<f64>(records.count);
    with_scalar!(field.data_type, T => records.gather(field.at, slots, |stored: T| scaling.apply(stored as f64)));
}

impl Decoder for Unpacker {
    fn decode(&self, chunk: &Chunk, params: &DecodeParams, part: &mut ChunkMesh) -> Result<LineCounts> {
        let mut greatest = 0;
        for block in chunk.bytes().chunks(BLOCK_POINTS * self.record_bytes) {
            greatest = greatest.max(self.add_block(block, params, part));
        }
        self.finish(greatest, params, part);
        Ok(LineCounts::default())
    }
}

#[derive(Clone, Copy)]
struct Records<'a> {
    bytes: &'a [u8],
    size: usize,
    count: usize,
}

impl Records<'_> {
    /// Fills the first `slots` from the value that each record has at byte `at`.
    #[inline(always)]
    fn gather<T: Pod, U>(self, at: usize, slots: &mut [U], convert: impl Fn(T) -> U) {
        // This lets the compiler drop the check from the loops.
        assert!(at < self.size && size_of::<T>() <= self.size - at);
        // Four records at a time, since counting and branching would cost more than moving one value.
        let (fours, rest) = slots[..self.count].as_chunks_mut::<4>();
        let groups = self.bytes.chunks_exact(4 * self.size);
        for (slot, record) in rest.iter_mut().zip(groups.remainder().chunks_exact(self.size)) {
            *slot = convert(value_at(record, at));
        }
        for (slots, group) in fours.iter_mut().zip(groups) {
            let value = |index: usize| convert(value_at(&group[index * self.size..][..self.size], at));
            *slots = [value(0), value(1), value(2), value(3)];
        }
    }

    #[inline(always)]
    fn copy<T: Pod>(self, at: usize, column: &mut Untyped) {
        self.gather(at, column.lengthen::<T>(self.count), |value: T| value);
    }
}
