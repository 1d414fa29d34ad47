//! Welds vertices whose positions and attributes are exactly equal.
//!
//! Vertices are distributed into bins by a hash of their values, so that equal ones meet. Those that repeat an earlier
//! one are then distributed by their own index, to build a table from old indices to new.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use hashbrown::{DefaultHashBuilder, HashTable};

use super::keep::{arrays_of, keep_positions, lists_by_position};
use crate::diagnostics::error::Result;
use crate::exec::Context;
use crate::exec::storage::bytes::{Bytes, blocks};
use crate::mesh::origin::is_finite;
use crate::mesh::properties::Owner;
use crate::mesh::schema::{ArrayId, List, Shape};
use crate::mesh::{Mesh, Precision};
use crate::ops::spill::{BinnedWords, Bins, PIECE, SelectionBuilder, gathered, read, read_positions};

impl Mesh {
    /// Welds a mesh that has been verified.
    pub(in crate::ops) fn welded(self, context: &Context) -> Result<Mesh> {
        welded(self, context)
    }
}

pub(super) fn welded(mut mesh: Mesh, context: &Context) -> Result<Mesh> {
    let count = mesh.positions().len();
    if count == 0 {
        return Ok(mesh);
    }
    let firsts = SelectionBuilder::new(count)?;
    let range_length = count.div_ceil(Bins::most(context)).max(PIECE);
    let repeats = Records::new(&mesh).repeats(&firsts, range_length, context)?;
    let firsts = firsts.finish();
    if firsts.is_all() {
        return Ok(mesh);
    }
    let new_indices = context.array(4 * count, blocks(count, range_length), |rows| {
        let mut indices: Vec<u32> = rows.clone().map(|row| firsts.rank(row) as u32).collect();
        for block in repeats.blocks(rows.start / range_length) {
            for &[repeat, first] in block?.as_chunks().0 {
                indices[repeat as usize - rows.start] = firsts.rank(first as usize) as u32;
            }
        }
        Ok(indices)
    })?;
    drop(repeats);
    keep_positions(&mut mesh, &firsts, context)?;
    for id in Shape::ALL.map(|shape| ArrayId::Indices(shape, List::Position)) {
        mesh.arrays[id] = gathered::<u32>(&new_indices, &mesh.arrays[id], context)?;
    }
    Ok(mesh)
}

/// Encodes vertices as records of `width` words: the position's index, and then its coordinates and attributes.
struct Records<'a> {
    mesh: &'a Mesh,
    /// The arrays besides the positions.
    others: Vec<&'a Bytes>,
    width: usize,
}

impl<'a> Records<'a> {
    fn new(mesh: &'a Mesh) -> Self {
        let arrays = lists_by_position(mesh).into_iter().flat_map(arrays_of).map(|&id| &mesh.arrays[id]);
        let properties = mesh.properties_of(Owner::Position).map(|property| &property.bytes);
        let all: Vec<&Bytes> = arrays.chain(properties).filter(|array| !array.is_empty()).collect();
        let bytes = all.iter().map(|array| array.len()).sum::<usize>() / mesh.positions().len();
        Self { mesh, others: all[1..].to_vec(), width: 1 + bytes.div_ceil(4) }
    }

    /// The records of some positions. A position that is not finite equals no other, so it gets no record and goes
    /// straight into `firsts`.
    fn of(&self, rows: Range<usize>, firsts: &SelectionBuilder) -> Vec<u32> {
        let precision = self.mesh.encoding.precision;
        let others: Vec<(usize, Vec<u8>)> = (self.others.iter())
            .map(|array| (array.len() / self.mesh.positions().len(), array))
            .map(|(size, array)| (size, read(array, rows.start * size..rows.end * size)))
            .collect();
        let mut records = Vec::with_capacity(rows.len() * self.width);
        for (offset, position) in read_positions(self.mesh, rows.clone()).into_iter().enumerate() {
            if !is_finite(position) {
                firsts.select(rows.start + offset);
                continue;
            }
            let end = records.len() + self.width;
            // Adding zero turns -0 into 0.
            let position = position.map(|coordinate| coordinate + 0.0);
            records.push((rows.start + offset) as u32);
            match precision {
                Precision::F32 => records.extend(position.map(|coordinate| (coordinate as f32).to_bits())),
                Precision::F64 => records.extend(bytemuck::cast::<_, [u32; 6]>(position)),
            }
            let start = records.len();
            records.resize(end, 0);
            let mut rest: &mut [u8] = bytemuck::cast_slice_mut(&mut records[start..]);
            for (size, values) in &others {
                let slot = rest.split_off_mut(..*size).expect("the width covers every array");
                slot.copy_from_slice(&values[offset * size..][..*size]);
            }
        }
        records
    }

    /// Selects in `firsts` the positions that repeat no earlier one. Returns the others, each paired with the one that
    /// it repeats, in one bin for each `range_length` indices.
    fn repeats(&self, firsts: &SelectionBuilder, range_length: usize, context: &Context) -> Result<Bins> {
        let count = self.mesh.positions().len();
        let width = self.width;
        let bin_count = Bins::count_for(4 * width * count, context);
        let mut bins = Bins::new(bin_count, context);
        let bin_hasher = DefaultHashBuilder::default();
        let bin_of = |record: &[u32]| (bin_hasher.hash_one(&record[1..]) >> 32) as usize % bin_count;
        let distribute = |rows| Ok(BinnedWords::new(&self.of(rows, firsts), width, bin_count, bin_of));
        context.map_in_order_with_progress(blocks(count, (4 * PIECE).div_ceil(width)), distribute, |sorted| {
            bins.add(&sorted)
        })?;
        bins.close()?;

        let range_count = count.div_ceil(range_length);
        let repeats = Mutex::new(Bins::new(range_count, context));
        let hand_over = |pairs: &mut Vec<u32>| {
            let sorted = BinnedWords::new(pairs, 2, range_count, |pair| pair[0] as usize / range_length);
            pairs.clear();
            repeats.lock().unwrap_or_else(PoisonError::into_inner).add(&sorted)
        };
        let hasher = DefaultHashBuilder::default();
        context.for_tasks_of(16 * width * count / bin_count).for_each_with_progress(0..bin_count, |bin| {
            let mut distinct = Vec::<u32>::new();
            let mut starts = HashTable::<usize>::new();
            let mut pairs = Vec::new();
            for block in bins.blocks(bin) {
                for record in block?.chunks_exact(width) {
                    let hash = hasher.hash_one(&record[1..]);
                    let values = |start: usize| &distinct[start + 1..start + width];
                    if let Some(&start) = starts.find(hash, |&start| values(start) == &record[1..]) {
                        pairs.extend([record[0], distinct[start]]);
                    } else {
                        starts.insert_unique(hash, distinct.len(), |&start| hasher.hash_one(values(start)));
                        distinct.extend_from_slice(record);
                        firsts.select(record[0] as usize);
                    }
                }
                if pairs.len() > 2 * PIECE {
                    hand_over(&mut pairs)?;
                }
            }
            hand_over(&mut pairs)
        })?;
        let mut repeats = repeats.into_inner().unwrap_or_else(PoisonError::into_inner);
        repeats.close()?;
        Ok(repeats)
    }
}
