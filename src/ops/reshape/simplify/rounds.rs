//! Simplifies in rounds.
//!
//! A round cuts the surface into cells and simplifies those in parallel, with the vertices that they share locked. The
//! next round cuts elsewhere. Once little enough is left, a last round sees the whole surface. The cells and the rounds
//! depend on the mesh and the budget, and never on the number of threads.

use super::cells::Cells;
use super::collapse::{DISTANCE_PER_ESTIMATE, Deviation, Limits, Measuring};
use super::gaps::Gaps;
use super::part::{Extent, Part};
use super::patch::{Form, Joiner};
use super::pile::{Pile, Surface};
use crate::diagnostics::error::Result;

use crate::exec::Context;

/// Up to this many triangles, cells would save no time.
const FEW_TRIANGLES: usize = 200_000;
/// Within this many times the target, one round is left. Cells do the rest, since they run in parallel.
const NEAR: f64 = 1.7;
/// The last round has one thread, so it takes no more, whatever the budget.
const MOST_WHOLE_BYTES: usize = 400_000_000;
/// It looks for cancelling after removing this many triangles.
const TRIANGLES_A_STEP: usize = 20_000;
const MOST_ROUNDS: usize = 24;
/// The most rounds in cells that the largest error stops.
const MOST_LIMITED_ROUNDS: usize = 3;
/// No vertex may end further than twice the largest error from the result. These are the shares of collapses and of
/// closing gaps in that.
const COLLAPSE_SHARE: f64 = 1.8;
const GAP_SHARE: f64 = 0.19;
/// The first round measures only at the end. It keeps to this share of the largest error, and lets distances be this many
/// times the estimate, so that few cells must be done again.
const FIRST_ERROR_SHARE: f64 = 0.35;
const FIRST_DISTANCE_PER_ESTIMATE: f64 = 6.0;
/// The order of collapses that cost less than this share of the limit hardly shows in the result.
const UNORDERED_SHARE: f64 = 0.25;
/// The same, in a round that leaves the last collapses to a later one.
const EARLY_UNORDERED_SHARE: f64 = 0.7;

pub(super) struct Rounds<'a> {
    form: &'a Form,
    context: &'a Context,
    /// Zero if only the error sets a limit.
    target: usize,
    most_error: f64,
    /// Of all rounds so far.
    deviation: Deviation,
}

impl<'a> Rounds<'a> {
    pub fn new(form: &'a Form, target: usize, most_error: Option<f64>, context: &'a Context) -> Self {
        Self { form, context, target, most_error: most_error.unwrap_or(f64::INFINITY), deviation: Deviation::default() }
    }

    /// The error to report.
    pub fn error(&self) -> f64 {
        let Deviation { estimate, distance, gap } = self.deviation;
        estimate.max(distance + gap).min(self.most_error)
    }

    fn record(&mut self, round: Deviation) {
        // Each round estimates from the last one's result, and such errors add as independent ones do.
        self.deviation.estimate = (self.deviation.estimate.powi(2) + round.estimate.powi(2)).sqrt();
        self.deviation.distance = self.deviation.distance.max(round.distance);
        self.deviation.gap += round.gap;
    }

    fn gaps(&self) -> Gaps {
        // A vertex with values of its own can go back over its gap at the end, which counts again.
        let crossings = if self.form.values_by_position().is_empty() { 1.0 } else { 2.0 };
        let total = GAP_SHARE * self.most_error / crossings;
        Gaps { known: self.deviation.gap, most: (total / 2.0).min(total - self.deviation.gap).max(0.0) }
    }

    /// For collapsing until the largest error stops it, or a count does.
    fn widest_limits(&self, estimate: f64) -> Limits {
        let unordered = if self.target == 0 { UNORDERED_SHARE * estimate } else { 0.0 };
        Limits { estimate, distance: COLLAPSE_SHARE * self.most_error, unordered }
    }

    pub fn run<'b>(&mut self, mut surface: Surface<'b>) -> Result<Surface<'b>> {
        let mut limited_rounds = 0;
        let mut idle_rounds = 0;
        for round in 0..MOST_ROUNDS {
            let triangles = surface.triangles();
            let bytes = self.form.working_bytes(triangles, surface.vertices(), surface.samples());
            let fits = bytes <= MOST_WHOLE_BYTES.min(self.context.budget.bytes() / 8 * 7);
            let is_near = triangles <= FEW_TRIANGLES || triangles as f64 <= NEAR * self.target as f64;
            if triangles <= self.target {
                break;
            } else if fits && (is_near || limited_rounds > 1 || idle_rounds > 0) {
                return self.whole(surface).map(Surface::Pile);
            } else if limited_rounds == MOST_LIMITED_ROUNDS || idle_rounds == 2 {
                break;
            }
            let cells = Cells::new(&surface, self.form, round, self.gaps(), self.context)?;
            drop(surface);

            let share = self.goal(triangles) / triangles as f64;
            let allowed = if round == 0 { FIRST_ERROR_SHARE * self.most_error } else { self.most_error };
            let (pile, deviation);
            if self.target == 0 {
                (pile, deviation) = cells.simplify(self.widest_limits(allowed), share)?;
                limited_rounds += usize::from(pile.triangles > triangles / 5);
            } else {
                let wanted = cells.error_for(share)?;
                (pile, deviation) = self.towards_target(&cells, round, triangles, [wanted, allowed])?;
                limited_rounds += usize::from(wanted > allowed);
                idle_rounds += usize::from(wanted <= allowed && self.is_idle(triangles, &pile));
            }
            self.record(deviation);
            surface = Surface::Pile(pile);
        }
        Ok(surface)
    }

    /// Simplifies the cells to the error that is `wanted` for the round's goal, as far as that is `allowed`.
    fn towards_target(
        &self,
        cells: &Cells,
        round: usize,
        triangles: usize,
        [wanted, allowed]: [f64; 2],
    ) -> Result<(Pile, Deviation)> {
        let share = self.goal(triangles) / triangles as f64;
        let limits_at = |estimate: f64| {
            let mut limits = self.widest_limits(estimate.min(allowed));
            if estimate < allowed {
                let ratio = if round == 0 { FIRST_DISTANCE_PER_ESTIMATE } else { DISTANCE_PER_ESTIMATE };
                limits.distance = limits.distance.min(ratio * estimate);
            }
            limits
        };
        let limits = limits_at(wanted);
        let unordered = if self.goal(triangles) > self.target as f64 { EARLY_UNORDERED_SHARE } else { UNORDERED_SHARE };
        let mut result = cells.simplify(Limits { unordered: unordered * limits.estimate, ..limits }, 0.0)?;
        // The sample can mislead, and on a regular or flat surface all collapses cost the same. With a floor in every
        // cell, a round cannot go too far.
        if (result.0.triangles as f64) < 0.92 * self.target as f64 {
            result = cells.simplify(limits, share)?;
        }
        if self.is_idle(triangles, &result.0) && wanted < allowed {
            result = cells.simplify(limits_at(if share > 0.5 { allowed } else { 4.0 * wanted }), share)?;
        }
        Ok(result)
    }

    /// Whether a round that started from this many triangles got hardly any closer to its goal.
    fn is_idle(&self, triangles: usize, result: &Pile) -> bool {
        (triangles - result.triangles) as f64 <= (triangles as f64 - self.goal(triangles)) / 8.0
    }

    /// The triangles that a round should leave. Its seams stay as dense as they were, so the steps get smaller.
    fn goal(&self, triangles: usize) -> f64 {
        let target = self.target as f64;
        match triangles as f64 {
            many if many > 5.0 * target => (3.0 * target).max(many / 25.0),
            some if some > NEAR * target => 1.35 * target,
            _ => 0.97 * target,
        }
    }

    fn whole(&mut self, surface: Surface) -> Result<Pile> {
        let mut joiner = Joiner::new(self.form, surface.triangles());
        surface.read(
            self.context,
            |patch| patch,
            |patch| {
                joiner.add(patch.fields());
                Ok(())
            },
        )?;
        drop(surface);
        let mut part = Part::new(joiner.finish(), self.form, Extent::Whole, self.gaps());
        let gap = part.gap();
        let limits = self.widest_limits(self.most_error);
        let mut collapse_to = |goal: usize| -> Result<_> {
            let mut collapser = part.collapser(limits, Measuring::EachCollapse);
            while collapser.triangles() > goal
                && collapser.collapse_to(goal.max(collapser.triangles().saturating_sub(TRIANGLES_A_STEP)))
            {
                self.context.check_cancelled()?;
            }
            Ok(collapser.finish().expect("each collapse was within the limits"))
        };
        let (mut patch, mut deviation) = collapse_to(self.target)?;
        if patch.triangles() > self.target && self.most_error.is_infinite() {
            // Seams hold it up, and the last few triangles on the way there cost the whole shape.
            (patch, deviation) = collapse_to(patch.triangles() + patch.triangles() / 10)?;
        }
        drop(part);
        self.record(Deviation { gap, ..deviation });
        patch.samples = Vec::new();
        let mut pile = Pile::new(self.context);
        pile.add(&patch, self.form).map(|()| pile)
    }
}
