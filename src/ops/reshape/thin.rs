//! Thins a point cloud evenly in space.
//!
//! In Morton order, the points of each cube of an octree are consecutive. A point's *level* is the coarsest octree
//! level at which it is the first point of its cube. Thinning keeps all points of the coarse levels, and evenly spaced
//! points of the level at which the target is reached.

use std::ops::Range;

use super::keep::{drop_unused, keep_elements, keep_positions, lists_by_position};
use crate::diagnostics::error::Result;
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::exec::Context;
use crate::exec::storage::bytes::blocks;
use crate::mesh::origin::is_finite;
use crate::mesh::schema::{ArrayId, List, Shape};
use crate::mesh::{Mesh, Precision};
use crate::ops::spill::{
    BinnedWords, Bins, BlockId, PIECE, SelectionBuilder, SpillStore, gathered, read_positions, sampled,
};
use crate::ops::vector::Vector;
use crate::ops::{ReshapeSettings, Simplification};

/// At this level each point counts as a cube of its own. The level before it is the finest that a Morton key resolves.
const LAST_LEVEL: usize = 33;
const SAMPLES_PER_BIN: usize = 32;

/// Thins a mesh that has no faces or lines.
pub(super) fn thinned(
    mut mesh: Mesh,
    settings: &ReshapeSettings,
    context: &Context,
    warnings: &mut Warnings,
) -> Result<(Mesh, Simplification)> {
    let mut cloud = mesh.clone();
    let is_indexed = !mesh.points().is_empty();
    if is_indexed {
        let table = &mesh.arrays[ArrayId::Positions];
        let indices = &mesh.arrays[ArrayId::Indices(Shape::Point, List::Position)];
        cloud.arrays[ArrayId::Positions] = match mesh.encoding.precision {
            Precision::F32 => gathered::<[f32; 3]>(table, indices, context)?,
            Precision::F64 => gathered::<Vector>(table, indices, context)?,
        };
    }
    let before = cloud.positions().len() as u64;
    let most = settings.target.map(|target| target.of(before));
    let mut report = Simplification { before, after: before, error: 0.0, is_point_cloud: true };
    if most.is_some_and(|most| most >= before) {
        return Ok((mesh, report));
    }
    let selected = SelectionBuilder::new(before as usize)?;
    let mut finite = 0;
    if let Some([low, high]) = cloud.bounds_with(context)? {
        let side = (0..3).map(|axis| high[axis] - low[axis]).fold(0.0, f64::max);
        let order = MortonOrder::new(&cloud, low, side, context)?;
        let side_at = |level: usize| if level == LAST_LEVEL { 0.0 } else { side / 2f64.powi(level as i32) };
        let enough = (0..LAST_LEVEL).find(|&level| order.cubes(level) >= most.unwrap_or(0)).unwrap_or(LAST_LEVEL);
        // If some cubes of a level get no point, the error is that of the next coarser level.
        let error_at =
            |level: usize, wanted: u64| side_at(level.saturating_sub(usize::from(wanted < order.cubes(level))));
        let allowed = settings.max_error.unwrap_or(f64::INFINITY);
        let (level, wanted) = match most {
            Some(most) if error_at(enough, most) <= allowed => (enough, most.min(order.cubes(enough))),
            _ => {
                let level = (enough..LAST_LEVEL).find(|&level| side_at(level) <= allowed).unwrap_or(LAST_LEVEL);
                (level, order.cubes(level))
            }
        };
        order.select(level, wanted, &selected, context)?;
        report.error = error_at(level, wanted);
        finite = order.cubes(LAST_LEVEL);
    }
    warnings.add_many(WarningKind::ValueReplaced, before - finite, None, || {
        "points that are not finite were dropped".into()
    });
    let kept = selected.finish();
    report.after = kept.count() as u64;
    if is_indexed {
        let by_position = lists_by_position(&mesh);
        keep_elements(&mut mesh, Shape::Point, &kept, context)?;
        drop_unused(&mut mesh, &by_position, context)?;
    } else {
        keep_positions(&mut mesh, &kept, context)?;
    }
    Ok((mesh, report))
}

/// Puts two zero bits between each pair of bits, so that three coordinates can be interleaved.
#[inline]
pub(in crate::ops) fn spread_bits(coordinate: u32) -> u128 {
    let half = |bits: u32| {
        let masks = [
            (16, 0x0000_0000_FF00_00FF),
            (8, 0x0000_00F0_0F00_F00F),
            (4, 0x0000_0C30_C30C_30C3),
            (2, 0x0000_2492_4924_9249),
        ];
        masks.into_iter().fold(u64::from(bits), |bits, (shift, mask): (u32, u64)| (bits | bits << shift) & mask)
    };
    u128::from(half(coordinate >> 16)) << 48 | u128::from(half(coordinate & 0xFFFF))
}

/// The level of the point with this key, from the bits that it shares with the point before it.
fn level_after(previous: Option<u128>, key: u128) -> usize {
    previous.map_or(0, |previous| (1 + (previous ^ key).leading_zeros() as usize / 3).min(LAST_LEVEL))
}

/// The finite points in Morton order, each as its index and its level.
struct MortonOrder {
    store: SpillStore,
    blocks: Vec<BlockId>,
    points_at: [u64; LAST_LEVEL + 1],
}

impl MortonOrder {
    fn new(cloud: &Mesh, low: Vector, side: f64, context: &Context) -> Result<Self> {
        let count = cloud.positions().len();
        // A key is a 96-bit Morton code followed by the point's index.
        let key = |(row, position): (usize, Vector)| {
            let [x, y, z] =
                [0, 1, 2].map(|axis| spread_bits(((position[axis] - low[axis]) / side * 2f64.powi(32)) as u32));
            is_finite(position).then_some((x << 2 | y << 1 | z) << 32 | row as u128)
        };
        // This is a sample sort: a sample of the keys gives the borders of the bins, and each bin is sorted in memory.
        let bin_count = Bins::count_for(16 * count, context);
        let step = (count / (bin_count * SAMPLES_PER_BIN)).max(1);
        let sample = context.map_with_progress(blocks(count, PIECE), |piece| {
            let positions = read_positions(cloud, piece.clone());
            Ok(sampled(piece.clone(), step)
                .filter_map(|row| key((row, positions[row - piece.start])))
                .collect::<Vec<_>>())
        })?;
        let mut sample = sample.concat();
        sample.sort_unstable();
        let borders: Vec<u128> =
            (1..bin_count).filter_map(|bin| sample.get(bin * sample.len() / bin_count).copied()).collect();
        let from_words = |words: &[u32]| bytemuck::pod_read_unaligned::<u128>(bytemuck::cast_slice(words));
        let distribute = |piece: Range<usize>| {
            let keys: Vec<u128> = piece.clone().zip(read_positions(cloud, piece)).filter_map(key).collect();
            let bin_of = |words: &[u32]| borders.partition_point(|&border| border <= from_words(words));
            Ok(BinnedWords::new(bytemuck::cast_slice(&keys), 4, bin_count, bin_of))
        };
        let mut bins = Bins::new(bin_count, context);
        context.map_in_order_with_progress(blocks(count, PIECE), distribute, |sorted| bins.add(&sorted))?;
        bins.close()?;

        let sort = |bin| {
            let mut keys = Vec::with_capacity(bins.bytes(bin) / 16);
            for block in bins.blocks(bin) {
                keys.extend(block?.chunks_exact(4).map(from_words));
            }
            keys.sort_unstable();
            Ok(keys)
        };
        let mut order = Self { store: SpillStore::new(context), blocks: Vec::new(), points_at: [0; LAST_LEVEL + 1] };
        let mut previous = None;
        context.for_tasks_of(8 * 16 * count / bin_count).map_in_order_with_progress(0..bin_count, sort, |keys| {
            let point = |key: u128| [key as u32, level_after(previous.replace(key), key) as u32];
            let points: Vec<[u32; 2]> = keys.into_iter().map(point).collect();
            for &[_, level] in &points {
                order.points_at[level as usize] += 1;
            }
            order.blocks.push(order.store.put(&points)?);
            Ok(())
        })?;
        Ok(order)
    }

    /// The number of cubes at a level that have points.
    fn cubes(&self, level: usize) -> u64 {
        self.points_at[..=level].iter().sum()
    }

    /// Selects the first point of `wanted` of a level's cubes. Points that also start a coarser cube are always
    /// selected, so that no coarser cube is left empty. The others are spaced evenly, as in Bresenham's algorithm.
    fn select(&self, level: usize, wanted: u64, selected: &SelectionBuilder, context: &Context) -> Result<()> {
        let candidates = self.points_at[level];
        let places = wanted - (self.cubes(level) - candidates);
        let mut credit = candidates / 2;
        context.map_in_order_with_progress(
            &self.blocks,
            |&block_id| self.store.get::<[u32; 2]>(block_id),
            |points| {
                for [index, own] in points.into_iter().filter(|point| point[1] as usize <= level) {
                    if own as usize == level {
                        credit += places;
                        let Some(rest) = credit.checked_sub(candidates) else { continue };
                        credit = rest;
                    }
                    selected.select(index as usize);
                }
                Ok(())
            },
        )
    }
}
