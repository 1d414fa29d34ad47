//! Simplifies a mesh of any size, in rounds.
//!
//! A round cuts the surface into cells and simplifies those in parallel, with the vertices that they share locked. The
//! next round cuts elsewhere. Once little enough is left, a last round sees the whole surface. The cells and the rounds
//! depend on the mesh and the budget, and never on the number of threads.

mod assemble;
mod cells;
mod collapse;
mod cut;
mod facets;
mod mend;
mod patch;
mod pile;
mod source;

use std::sync::atomic::Ordering::Relaxed;

use self::cells::Cells;
use self::collapse::Collapser;
use self::patch::{Form, Joiner};
use self::pile::{Pile, Surface};
use self::source::Survey;
use super::keep::{drop_unused, lists_by_position};
use super::thin::thinned;
use super::weld::welded;
use crate::diagnostics::error::Result;
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::geometry::room::Room;
use crate::geometry::{Settings, Simplification};
use crate::mesh::Mesh;
use crate::mesh::schema::ArrayId;
use crate::storage::bytes::Bytes;

/// Up to this many triangles, cells would save no time.
const FEW_TRIANGLES: usize = 200_000;
/// Within this many times the target, one round is left. Cells do the rest, since they run in parallel and the
/// simplifier's f32 is more exact over a small extent.
const NEAR: f64 = 1.7;
/// The last round has one thread and cannot be cancelled, so it takes no more, whatever the budget.
const MOST_WHOLE_TRIANGLES: usize = 3_000_000;
/// The share of the remaining error that a round may spend, by how many have spent all that they might.
const ERROR_SHARES: [f64; 3] = [0.35, 0.8, 1.0];
const MOST_ROUNDS: usize = 24;

pub(super) fn simplified(
    mut mesh: Mesh,
    settings: &Settings,
    room: &Room,
    warnings: &mut Warnings,
) -> Result<(Mesh, Simplification)> {
    let is_cloud = mesh.faces().is_empty() && mesh.lines().is_empty();
    let (mesh, report) = if is_cloud {
        thinned(mesh, settings, room, warnings)?
    } else {
        let report = simplify_faces(&mut mesh, settings, room, warnings)?;
        (mesh, report)
    };
    let Some(target) = settings.target.map(|target| target.of(report.before)).filter(|&target| report.after > target)
    else {
        return Ok((mesh, report));
    };
    let noun = if is_cloud { "points" } else { "triangles" };
    let (cause, options): (_, &[_]) = if is_cloud || settings.max_error.is_some_and(|most| report.error > most / 2.0) {
        ("fewer would pass the largest error allowed", &["max_error"])
    } else if !mesh.faces().texcoord_indices().is_empty() {
        (
            "seams between texture islands, materials and groups hold the rest; baking the colours first removes the islands",
            &["bake_colors"],
        )
    } else {
        ("seams between materials and groups, the shape itself or the largest error allowed hold the rest", &[])
    };
    let message = format!("simplifying stopped at {} {noun}, not {target}: {cause}", report.after);
    warnings.add(WarningKind::TargetMissed, None, || message);
    warnings.suggest(WarningKind::TargetMissed, options);
    Ok((mesh, report))
}

fn simplify_faces(
    mesh: &mut Mesh,
    settings: &Settings,
    room: &Room,
    warnings: &mut Warnings,
) -> Result<Simplification> {
    let before = (mesh.faces().position_indices().len() - 2 * mesh.faces().len()) as u64;
    let target = settings.target.map_or(0, |target| target.of(before));
    if before <= target {
        warnings
            .add_many(WarningKind::UnusedOption, u64::from(before == 0), None, || "lines are not simplified".into());
        return Ok(Simplification { before, after: before, error: 0.0, is_point_cloud: false });
    }
    let is_faceted = facets::is_faceted(mesh, room)?;
    if is_faceted {
        mesh.arrays[facets::NORMAL_INDICES] = Bytes::default();
        mesh.arrays[ArrayId::Normals] = Bytes::default();
    }
    let survey = Survey::new(mesh, room)?;
    let mut rounds = Rounds {
        form: &survey.form,
        room,
        target: target as usize,
        most_error: settings.max_error.unwrap_or(f64::INFINITY),
        error: 0.0,
    };
    let surface = rounds.run(Surface::Mesh(&survey))?;
    let error = rounds.error.min(rounds.most_error);
    let mut result = assemble::assembled(&survey, &surface, room)?;
    drop(surface);
    warnings.add_many(WarningKind::ValueReplaced, survey.dropped.load(Relaxed), None, || {
        "triangles on positions that are not finite were dropped".into()
    });
    drop_unused(&mut result, &lists_by_position(mesh), room)?;
    // Where the input repeats a position, two cells may each have kept another copy.
    *mesh = welded(result, room)?;
    if is_faceted {
        facets::add_facets(mesh, room)?;
    }
    Ok(Simplification { before, after: mesh.faces().len() as u64, error, is_point_cloud: false })
}

struct Rounds<'a> {
    form: &'a Form,
    room: &'a Room,
    /// Zero if only the error sets a limit.
    target: usize,
    most_error: f64,
    /// Each round measures from the last one's result, and such errors add as independent ones do.
    error: f64,
}

impl Rounds<'_> {
    fn error_left(&self) -> f64 {
        (self.most_error.powi(2) - self.error.powi(2)).max(0.0).sqrt()
    }

    fn spend(&mut self, error: f32) {
        self.error = (self.error.powi(2) + f64::from(error).powi(2)).sqrt();
    }

    fn run<'a>(&mut self, mut surface: Surface<'a>) -> Result<Surface<'a>> {
        let mut limited_rounds = 0;
        let mut idle_rounds = 0;
        for round in 0..MOST_ROUNDS {
            let triangles = surface.triangles();
            let fits = triangles <= MOST_WHOLE_TRIANGLES
                && self.form.working_bytes(triangles, surface.vertices()) <= self.room.memory() / 8 * 7;
            let is_near = triangles <= FEW_TRIANGLES || triangles as f64 <= NEAR * self.target as f64;
            if triangles <= self.target {
                break;
            } else if fits && (is_near || limited_rounds + idle_rounds > 0) {
                return self.whole(surface).map(Surface::Pile);
            } else if limited_rounds == ERROR_SHARES.len() || idle_rounds == 2 {
                break;
            }
            let cells = Cells::new(&surface, self.form, round, self.room)?;
            drop(surface);
            let share = self.goal(triangles) / triangles as f64;
            let wanted = cells.error_for(share)?;
            let allowed = ((self.error_left() * ERROR_SHARES[limited_rounds]) as f32).min(f32::MAX);
            let (mut pile, mut error) = cells.simplify(wanted.min(allowed), 0.0)?;
            let is_idle = |pile: &Pile| (triangles - pile.triangles) as f64 <= (1.0 - share) * triangles as f64 / 8.0;
            // The sample can mislead, and on a regular or flat surface all collapses cost the same. With a floor in
            // every cell, a round cannot go too far.
            if (pile.triangles as f64) < 0.92 * self.target as f64 || pile.triangles == 0 {
                (pile, error) = cells.simplify(wanted.min(allowed), share)?;
            }
            if is_idle(&pile) && wanted < allowed {
                (pile, error) = cells.simplify(if share > 0.5 { allowed } else { allowed.min(4.0 * wanted) }, share)?;
            }
            self.spend(error);
            limited_rounds += usize::from(wanted > allowed);
            idle_rounds += usize::from(wanted <= allowed && is_idle(&pile));
            surface = Surface::Pile(pile);
        }
        // A pinch on one cut is whole in a cell of the other.
        for round in MOST_ROUNDS..MOST_ROUNDS + 2 {
            let cells = Cells::new(&surface, self.form, round, self.room)?;
            drop(surface);
            surface = Surface::Pile(cells.mend(self.error)?);
        }
        Ok(surface)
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
            self.room,
            |patch| patch,
            |patch| {
                joiner.add([&patch.vertices, &patch.corners, &[]]);
                Ok(())
            },
        )?;
        drop(surface);
        let collapser = Collapser::new(joiner.finish(), self.form, false);
        let all = &collapser.patch().corners;
        let allowed = (self.error_left() as f32).min(f32::MAX);
        let collapse = |goal| self.room.control().check_cancelled().map(|()| collapser.collapse(all, goal, allowed));
        let mut goal = self.target;
        let (mut corners, mut error) = collapse(goal)?;
        // Any shape can collapse to nothing, which is never what was wanted.
        while corners.is_empty() && 3 * goal < all.len() {
            goal = 2 * goal + 2;
            (corners, error) = collapse(goal)?;
        }
        if corners.len() > 3 * goal && self.most_error.is_infinite() {
            // Seams hold it up, and the last few triangles on the way there cost the whole shape.
            goal = corners.len() / 3 + corners.len() / 30;
            (corners, error) = collapse(goal)?;
        }
        self.spend(error);
        let patch = collapser.mended(corners, self.error);
        drop(collapser);
        let mut pile = Pile::new(self.room);
        pile.add(&patch, self.form).map(|()| pile)
    }
}
