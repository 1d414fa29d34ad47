//! Plans the rounds: how many triangles each should leave, and with what error limits.
//!
//! A round partitions the surface into cells and simplifies those in parallel, with the vertices that they share
//! locked. The next round uses another partition. Once the surface is small enough, a last round simplifies it as a
//! whole. The cells and the rounds depend on the mesh and the memory budget, and never on the number of threads.

use super::cells::Cells;
use super::collapse::{DISTANCE_PER_ESTIMATE, Deviation, DistanceCheck, ErrorLimits};
use super::gaps::GapLimits;
use super::patch::{PatchJoiner, VertexFormat};
use super::prepared::{Coverage, PreparedPatch};
use super::surface::{PatchList, WorkingSurface};
use crate::diagnostics::error::Result;
use crate::exec::Context;

/// A surface with no more triangles than this is simplified as a whole, since cells would save no time.
const FEW_TRIANGLES: usize = 200_000;
/// Rounds in cells, which run in parallel, go on until the triangles are within this factor of the target.
const NEAR: f64 = 1.7;
/// The last round runs on one thread, so its working memory is capped at this even under a larger budget.
const MOST_WHOLE_BYTES: usize = 400_000_000;
/// The last round checks for cancellation each time that it has removed this many triangles.
const TRIANGLES_PER_CANCEL_CHECK: usize = 20_000;
const MOST_ROUNDS: usize = 24;
/// Simplifying ends once the caller's error limit has cut short this many rounds in cells.
const MOST_LIMITED_ROUNDS: usize = 3;
/// No input vertex may end up further from the result than twice the caller's error limit. These multiples of the limit
/// divide that allowance between collapsing edges and closing gaps.
const COLLAPSE_SHARE: f64 = 1.8;
const GAP_SHARE: f64 = 0.19;
/// The first round measures distances only when a cell is finished, and repeats the cell if they are too large. To make
/// that rare, it uses only this share of the error limit, and allows distances of this many times the estimate.
const FIRST_ERROR_SHARE: f64 = 0.35;
const FIRST_DISTANCE_PER_ESTIMATE: f64 = 6.0;
/// Collapses that cost less than this share of the limit are made in any order, which hardly changes the result.
const UNORDERED_SHARE: f64 = 0.25;
/// A round that stops short of the target can use a larger share, since a later round makes the last collapses.
const EARLY_UNORDERED_SHARE: f64 = 0.7;

/// The state that lasts from one round to the next.
pub(super) struct Rounds<'a> {
    format: &'a VertexFormat,
    context: &'a Context,
    /// The number of triangles to reach. It is zero if the caller gave only an error limit.
    target: usize,
    max_error: f64,
    /// How far all rounds so far have moved the surface.
    deviation: Deviation,
}

impl<'a> Rounds<'a> {
    pub fn new(format: &'a VertexFormat, target: usize, max_error: Option<f64>, context: &'a Context) -> Self {
        Self { format, context, target, max_error: max_error.unwrap_or(f64::INFINITY), deviation: Deviation::default() }
    }

    /// The error to report to the caller.
    pub fn error(&self) -> f64 {
        let Deviation { estimate, distance, gap } = self.deviation;
        estimate.max(distance + gap).min(self.max_error)
    }

    fn record(&mut self, round: Deviation) {
        // Each round's estimate is relative to the round before. Such errors are independent, so their squares add.
        self.deviation.estimate = (self.deviation.estimate.powi(2) + round.estimate.powi(2)).sqrt();
        self.deviation.distance = self.deviation.distance.max(round.distance);
        self.deviation.gap += round.gap;
    }

    /// How wide the gaps may be that the next round closes.
    fn gaps(&self) -> GapLimits {
        // A vertex whose attributes differ from those across a gap returns to its own position at the end, so it moves
        // over the gap twice.
        let crossings = if self.format.values_by_position().is_empty() { 1.0 } else { 2.0 };
        let total = GAP_SHARE * self.max_error / crossings;
        GapLimits { known: self.deviation.gap, most: (total / 2.0).min(total - self.deviation.gap).max(0.0) }
    }

    /// The limits for a round that only `estimate`, the caller's error limit or a triangle count should stop.
    fn loosest_limits(&self, estimate: f64) -> ErrorLimits {
        let unordered = if self.target == 0 { UNORDERED_SHARE * estimate } else { 0.0 };
        ErrorLimits { estimate, distance: COLLAPSE_SHARE * self.max_error, unordered }
    }

    /// Runs rounds until the target is reached, the error limit stops them, or they stop making progress.
    pub fn run<'b>(&mut self, mut surface: WorkingSurface<'b>) -> Result<WorkingSurface<'b>> {
        let mut limited_rounds = 0;
        let mut stalled_rounds = 0;
        for round in 0..MOST_ROUNDS {
            let triangles = surface.triangles();
            let bytes = self.format.working_bytes(triangles, surface.vertices(), surface.samples());
            let fits = bytes <= MOST_WHOLE_BYTES.min(self.context.budget.bytes() / 8 * 7);
            let is_near = triangles <= FEW_TRIANGLES || triangles as f64 <= NEAR * self.target as f64;
            if triangles <= self.target {
                break;
            } else if fits && (is_near || limited_rounds > 1 || stalled_rounds > 0) {
                return self.simplify_whole(surface).map(WorkingSurface::Patches);
            } else if limited_rounds == MOST_LIMITED_ROUNDS || stalled_rounds == 2 {
                break;
            }
            let cells = Cells::new(&surface, self.format, round, self.gaps(), self.context)?;
            drop(surface);

            let share = self.goal(triangles) / triangles as f64;
            let allowed = if round == 0 { FIRST_ERROR_SHARE * self.max_error } else { self.max_error };
            let (patch_list, deviation);
            if self.target == 0 {
                (patch_list, deviation) = cells.simplify(self.loosest_limits(allowed), share)?;
                limited_rounds += usize::from(patch_list.triangles > triangles / 5);
            } else {
                let wanted = cells.error_for(share)?;
                (patch_list, deviation) = self.towards_target(&cells, round, triangles, [wanted, allowed])?;
                limited_rounds += usize::from(wanted > allowed);
                stalled_rounds += usize::from(wanted <= allowed && self.is_stalled(triangles, &patch_list));
            }
            self.record(deviation);
            surface = WorkingSurface::Patches(patch_list);
        }
        Ok(surface)
    }

    /// Simplifies the cells. `wanted` is the error that should reach the round's goal, and `allowed` caps it.
    fn towards_target(
        &self,
        cells: &Cells,
        round: usize,
        triangles: usize,
        [wanted, allowed]: [f64; 2],
    ) -> Result<(PatchList, Deviation)> {
        let share = self.goal(triangles) / triangles as f64;
        let limits_at = |estimate: f64| {
            let mut limits = self.loosest_limits(estimate.min(allowed));
            if estimate < allowed {
                let ratio = if round == 0 { FIRST_DISTANCE_PER_ESTIMATE } else { DISTANCE_PER_ESTIMATE };
                limits.distance = limits.distance.min(ratio * estimate);
            }
            limits
        };
        let limits = limits_at(wanted);
        let unordered = if self.goal(triangles) > self.target as f64 { EARLY_UNORDERED_SHARE } else { UNORDERED_SHARE };
        let mut result = cells.simplify(ErrorLimits { unordered: unordered * limits.estimate, ..limits }, 0.0)?;
        // The round can overshoot: the cells that chose the error may be untypical, and on a flat or regular surface
        // all collapses cost the same. It is then repeated with a lower bound on each cell's triangles.
        if (result.0.triangles as f64) < 0.92 * self.target as f64 {
            result = cells.simplify(limits, share)?;
        }
        if self.is_stalled(triangles, &result.0) && wanted < allowed {
            result = cells.simplify(limits_at(if share > 0.5 { allowed } else { 4.0 * wanted }), share)?;
        }
        Ok(result)
    }

    /// Whether a round that started with this many triangles came hardly any closer to its goal.
    fn is_stalled(&self, triangles: usize, result: &PatchList) -> bool {
        (triangles - result.triangles) as f64 <= (triangles as f64 - self.goal(triangles)) / 8.0
    }

    /// The number of triangles that a round should leave. The locked edges of its cells keep their full density, so
    /// early rounds stop well above the target, and later ones take smaller steps.
    fn goal(&self, triangles: usize) -> f64 {
        let target = self.target as f64;
        match triangles as f64 {
            many if many > 5.0 * target => (3.0 * target).max(many / 25.0),
            some if some > NEAR * target => 1.35 * target,
            _ => 0.97 * target,
        }
    }

    /// The last round, which joins all patches into one so that nothing is locked.
    fn simplify_whole(&mut self, surface: WorkingSurface) -> Result<PatchList> {
        let mut joiner = PatchJoiner::new(self.format, surface.triangles());
        surface.read(
            self.context,
            |patch| patch,
            |patch| {
                joiner.add(patch.fields());
                Ok(())
            },
        )?;
        drop(surface);
        let mut part = PreparedPatch::new(joiner.finish(), self.format, Coverage::Whole, self.gaps());
        let gap = part.gap();
        let limits = self.loosest_limits(self.max_error);
        let mut collapse_to = |goal: usize| -> Result<_> {
            let mut collapser = part.collapser(limits, DistanceCheck::EachCollapse);
            while collapser.triangles() > goal
                && collapser.collapse_to(goal.max(collapser.triangles().saturating_sub(TRIANGLES_PER_CANCEL_CHECK)))
            {
                self.context.check_cancelled()?;
            }
            Ok(collapser.finish().expect("each collapse was within the limits"))
        };
        let (mut patch, mut deviation) = collapse_to(self.target)?;
        if patch.triangles() > self.target && self.max_error.is_infinite() {
            // Seams make the target unreachable, and the last collapses before that dead end ruin the shape. So start
            // again, and stop a tenth above the count that was reached.
            (patch, deviation) = collapse_to(patch.triangles() + patch.triangles() / 10)?;
        }
        drop(part);
        self.record(Deviation { gap, ..deviation });
        patch.samples = Vec::new();
        let mut patch_list = PatchList::new(self.context);
        patch_list.add(&patch, self.format)?;
        Ok(patch_list)
    }
}
