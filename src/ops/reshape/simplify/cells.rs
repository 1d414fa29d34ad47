//! One round: the triangles are sorted into cells, which are simplified in parallel to a common error limit.

use super::collapse::{Deviation, DistanceCheck, ErrorLimits};
use super::gaps::GapLimits;
use super::partition::Partition;
use super::patch::{Patch, PatchJoiner, VertexFormat};
use super::prepared::{Coverage, PreparedPatch};
use super::surface::{PatchList, WorkingSurface};
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::exec::Context;
use crate::ops::spill::Bins;

/// A cell has between half this many triangles and this many. Smaller cells fit a faster CPU cache, but lock a larger
/// share of their vertices.
const CELL_TRIANGLES: usize = 1 << 14;
/// How many positions are picked for each cell in order to choose the partition.
const POSITIONS_PER_CELL: usize = 48;
/// The most samples that a cell should have, under the smallest budget and under a large one.
const CELL_SAMPLES: [usize; 2] = [100_000, 1_000_000];

/// The surface after partitioning, with one bin of patches for each cell.
pub(super) struct Cells<'a> {
    format: &'a VertexFormat,
    bins: Bins,
    /// The mean number of triangles in a cell.
    triangles: usize,
    /// The memory that simplifying one cell may take. A cell that needs more is simplified in several parts.
    most_bytes: usize,
    gaps: GapLimits,
    distance_check: DistanceCheck,
    context: Context,
}

/// How the number of triangles in one cell falls as the error rises.
struct ErrorCurve {
    /// Pairs of an error and the triangles left at it, by rising error.
    points: Vec<(f64, f64)>,
    locked_vertices: f64,
}

impl ErrorCurve {
    /// Interpolates between the measured points.
    fn triangles_at(&self, error: f64) -> f64 {
        let next = self.points.partition_point(|point| point.0 <= error);
        let (low, more) = self.points[next - 1];
        match self.points.get(next) {
            None => more,
            Some(&(high, fewer)) if low == 0.0 || fewer == 0.0 => more + (fewer - more) * (error - low) / (high - low),
            // The count falls about as the reciprocal of the error.
            Some(&(high, fewer)) => 1.0 / (1.0 / more + (1.0 / fewer - 1.0 / more) * (error - low) / (high - low)),
        }
    }
}

impl<'a> Cells<'a> {
    pub fn new(
        surface: &WorkingSurface,
        format: &'a VertexFormat,
        round: usize,
        gaps: GapLimits,
        context: &Context,
    ) -> Result<Self> {
        let cell_samples =
            (context.budget.bytes() / 16 / format.working_bytes(0, 0, 1)).clamp(CELL_SAMPLES[0], CELL_SAMPLES[1]);
        let count = surface.triangles().div_ceil(CELL_TRIANGLES).max(surface.samples().div_ceil(cell_samples));
        let count = count.next_power_of_two().min(1 << Bins::most(context).ilog2());
        let triangles = surface.triangles().div_ceil(count);
        let most_bytes = context.budget.bytes() / 4 * 3;
        if triangles > CELL_TRIANGLES && format.working_bytes(triangles, triangles / 8 * 5, 0) > most_bytes {
            let message = format!(
                "a budget of {} bytes is too small for {} triangles",
                context.budget.bytes(),
                surface.triangles()
            );
            return Err(Error::new(ErrorKind::Memory, message).suggesting(&["memory"]));
        }
        let positions =
            surface.sample_positions(count * POSITIONS_PER_CELL, 2 * cell_samples / CELL_TRIANGLES, format, context)?;
        let partition = Partition::new(positions, count, round);
        let mut bins = Bins::new(count, context);
        surface.read(context, |patch| partition.distribute(&patch, format), |distributed| bins.add(&distributed))?;
        bins.close()?;
        let largest = (0..count).map(|cell| bins.bytes(cell)).max().unwrap_or(0);
        let context = context.for_tasks_of(most_bytes.min(12 * largest) / 3 * 4);
        // Most collapses happen in the first round, where the errors are too small to be worth measuring one by one.
        let distance_check = if matches!(surface, WorkingSurface::Mesh(_)) {
            DistanceCheck::AtTheEnd
        } else {
            DistanceCheck::EachCollapse
        };
        Ok(Self { format, bins, triangles, most_bytes, gaps, distance_check, context })
    }

    /// Loads a cell in parts that fit the budget. Nearly always there is just one.
    fn parts(&self, cell: usize) -> impl Iterator<Item = Result<PreparedPatch<'a>>> {
        let mut blocks = self.bins.blocks(cell);
        let mut is_partial = false;
        std::iter::from_fn(move || {
            if blocks.len() == 0 {
                return None;
            }
            let mut joiner = PatchJoiner::new(self.format, self.triangles / 4 * 5);
            while joiner.working_bytes() < self.most_bytes
                && let Some(block) = blocks.next()
            {
                let block = match block {
                    Ok(block) => block,
                    Err(error) => return Some(Err(error)),
                };
                for patch in Patch::all_in(&block) {
                    joiner.add(patch);
                }
            }
            is_partial |= blocks.len() > 0;
            let coverage = if is_partial { Coverage::PartOfCell } else { Coverage::Cell };
            Some(Ok(PreparedPatch::new(joiner.finish(), self.format, coverage, self.gaps)))
        })
    }

    /// Simplifies a cell as a trial, and records the error each time that its triangles halve, at shares around
    /// `share`.
    fn error_curve(&self, cell: usize, share: f64) -> Result<Option<ErrorCurve>> {
        let Some(mut part) = self.parts(cell).next().transpose()? else { return Ok(None) };
        let triangles = part.triangles() as f64;
        let limits = ErrorLimits { estimate: f64::INFINITY, distance: f64::INFINITY, unordered: 0.0 };
        let mut collapser = part.collapser(limits, self.distance_check);
        let mut points = vec![(0.0, triangles)];
        let shares = (-8..=3).rev().map(|power| share * 2f64.powi(power)).filter(|&own| own < 1.0);
        for goal in shares.map(|own| (own * triangles) as usize) {
            let is_reached = collapser.collapse_to(goal);
            points.push((collapser.cost(), collapser.triangles() as f64));
            if !is_reached {
                break;
            }
        }
        Ok(Some(ErrorCurve { points, locked_vertices: collapser.locked_nodes() as f64 }))
    }

    /// The error limit that leaves about this share of all triangles, judged from the error curves of some cells.
    pub fn error_for(&self, share: f64) -> Result<f64> {
        let count = self.bins.count();
        let taken = (count / 40).clamp(16, 96).min(count);
        let sample = (0..taken).map(|number| (2 * number + 1) * count / (2 * taken));
        let curves = self.context.map_with_progress(sample, |cell| self.error_curve(cell, share))?;
        let sum = |value: &dyn Fn(&ErrorCurve) -> f64| curves.iter().flatten().map(value).sum::<f64>();
        let mut wanted = share * sum(&|curve| curve.points[0].1);
        if share < 0.2 {
            // Each locked vertex keeps about one triangle alive that the next round will remove, so allow for those.
            wanted += sum(&|curve| curve.locked_vertices);
        }
        if share < 0.5 {
            // Stay above the fewest triangles that the seams allow, since the last collapses before that ruin the
            // shape.
            wanted = wanted.max(1.15 * sum(&|curve| curve.triangles_at(f64::MAX)));
        }
        let mut low = 0.0;
        let mut high = curves.iter().flatten().flat_map(|curve| &curve.points).map(|point| point.0).fold(0.0, f64::max);
        for _ in 0..64 {
            // Bisecting the bit patterns converges in 64 steps, whatever the magnitudes.
            let middle = f64::from_bits(f64::to_bits(low).midpoint(high.to_bits()));
            if sum(&|curve| curve.triangles_at(middle)) > wanted {
                low = middle;
            } else {
                high = middle;
            }
        }
        // The margin keeps rounding from excluding the collapses that cost exactly this much.
        Ok(1.001 * high)
    }

    /// Simplifies every cell as far as the limits allow, but leaves each at least `least_share` of its triangles.
    pub fn simplify(&self, limits: ErrorLimits, least_share: f64) -> Result<(PatchList, Deviation)> {
        let simplify = |mut part: PreparedPatch| {
            part.simplified((least_share * part.triangles() as f64).ceil() as usize, limits, self.distance_check)
        };
        let simplify_parts = |cell| self.parts(cell).map(|part| part.map(simplify)).collect::<Result<Vec<_>>>();
        let mut patch_list = PatchList::new(&self.context);
        let mut largest = Deviation::default();
        self.context.map_in_order_with_progress(0..self.bins.count(), simplify_parts, |parts| {
            for (patch, deviation) in parts {
                largest.estimate = largest.estimate.max(deviation.estimate);
                largest.distance = largest.distance.max(deviation.distance);
                largest.gap = largest.gap.max(deviation.gap);
                patch_list.add(&patch, self.format)?;
            }
            Ok(())
        })?;
        Ok((patch_list, largest))
    }
}
