//! One round: the triangles dealt into cells, which are simplified in parallel to a common error.

use super::collapse::Collapser;
use super::cut::Cut;
use super::patch::{Form, Joiner, Patch};
use super::pile::{Pile, Surface};
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::geometry::room::{Bins, Room};

/// Cells have between half as many triangles and this many. Smaller ones stay in a faster cache, but lock more.
const CELL_TRIANGLES: usize = 1 << 14;
const SAMPLES_A_CELL: usize = 48;

pub(super) struct Cells<'a> {
    form: &'a Form,
    bins: Bins,
    /// On average.
    triangles: usize,
    /// What working on one may take. A cell that the cut left larger is taken in parts.
    most_bytes: usize,
    room: Room,
}

/// The triangles that a cell has left at rising errors.
struct Ladder {
    rungs: Vec<(f64, f64)>,
    locked_vertices: f64,
}

impl Ladder {
    fn triangles_at(&self, error: f64) -> f64 {
        let next = self.rungs.partition_point(|rung| rung.0 <= error);
        let (low, more) = self.rungs[next - 1];
        match self.rungs.get(next) {
            None => more,
            Some(&(high, fewer)) if low == 0.0 || fewer == 0.0 => more + (fewer - more) * (error - low) / (high - low),
            // The count falls about as the reciprocal of the error.
            Some(&(high, fewer)) => 1.0 / (1.0 / more + (1.0 / fewer - 1.0 / more) * (error - low) / (high - low)),
        }
    }
}

impl<'a> Cells<'a> {
    pub fn new(surface: &Surface, form: &'a Form, round: usize, room: &Room) -> Result<Self> {
        let count = surface.triangles().div_ceil(CELL_TRIANGLES).next_power_of_two().min(1 << Bins::most(room).ilog2());
        let triangles = surface.triangles().div_ceil(count);
        let most_bytes = room.memory() / 4 * 3;
        if triangles > CELL_TRIANGLES && form.working_bytes(triangles, triangles) > most_bytes {
            let message =
                format!("a budget of {} bytes is too small for {} triangles", room.memory(), surface.triangles());
            return Err(Error::new(ErrorKind::Memory, message).suggesting(&["memory"]));
        }
        let cut = Cut::new(surface.sample(count * SAMPLES_A_CELL, form, room)?, count, round);
        let mut bins = Bins::new(count, room);
        surface.read(room, |patch| cut.deal(&patch, form), |dealt| bins.add(&dealt))?;
        bins.close()?;
        let largest = (0..count).map(|cell| bins.bytes(cell)).max().unwrap_or(0);
        let room = room.for_tasks_of(most_bytes.min(8 * largest) / 3 * 4);
        Ok(Self { form, bins, triangles, most_bytes, room })
    }

    /// A cell, which nearly always is one part.
    fn parts(&self, cell: usize) -> impl Iterator<Item = Result<Collapser<'a>>> {
        let mut blocks = self.bins.blocks(cell);
        let mut is_partial = false;
        std::iter::from_fn(move || {
            (blocks.len() > 0).then(|| {
                let mut joiner = Joiner::new(self.form, self.triangles / 4 * 5);
                while joiner.working_bytes() < self.most_bytes
                    && let Some(block) = blocks.next()
                {
                    Patch::all_in(&block?).for_each(|patch| joiner.add(patch));
                }
                is_partial |= blocks.len() > 0;
                Ok(Collapser::new(joiner.finish(), self.form, is_partial))
            })
        })
    }

    fn ladder(&self, cell: usize, share: f64) -> Result<Option<Ladder>> {
        let Some(collapser) = self.parts(cell).next().transpose()? else { return Ok(None) };
        let mut corners = collapser.patch().corners.clone();
        let triangles = (corners.len() / 3) as f64;
        let mut rungs = vec![(0.0, triangles)];
        let mut error = 0.0f64;
        let shares = (-8..=3).rev().map(|power| share * 2f64.powi(power)).filter(|&own| own < 1.0);
        for goal in shares.map(|own| (own * triangles) as usize) {
            let (left, own) = collapser.collapse(&corners, goal, f32::MAX);
            corners = left;
            error = error.max(own.into());
            rungs.push((error, (corners.len() / 3) as f64));
            if corners.len() / 3 > goal {
                break;
            }
        }
        Ok(Some(Ladder { rungs, locked_vertices: collapser.locked_vertices() as f64 }))
    }

    /// The common error that leaves about this share of the triangles, as a sample of the cells shows.
    pub fn error_for(&self, share: f64) -> Result<f32> {
        let count = self.bins.count();
        let taken = (count / 40).clamp(16, 96).min(count);
        let sample = (0..taken).map(|number| (2 * number + 1) * count / (2 * taken));
        let ladders = self.room.workspace().map(sample, |cell| self.ladder(cell, share))?;
        let sum = |value: &dyn Fn(&Ladder) -> f64| ladders.iter().flatten().map(value).sum::<f64>();
        let mut wanted = share * sum(&|ladder| ladder.rungs[0].1);
        if share < 0.2 {
            // Each locked vertex holds a triangle that the next round frees.
            wanted += sum(&|ladder| ladder.locked_vertices);
        }
        if share < 0.5 {
            // Close to what seams allow, the last few triangles would cost the whole shape.
            wanted = wanted.max(1.15 * sum(&|ladder| ladder.triangles_at(f64::MAX)));
        }
        let mut low = 0.0;
        let mut high = ladders.iter().flatten().flat_map(|ladder| &ladder.rungs).map(|rung| rung.0).fold(0.0, f64::max);
        for _ in 0..60 {
            let middle = f64::midpoint(low, high);
            *if sum(&|ladder| ladder.triangles_at(middle)) > wanted { &mut low } else { &mut high } = middle;
        }
        // A little more, so that rounding cannot shut out the collapses that cost exactly this.
        Ok(1.001 * high as f32)
    }

    /// Simplifies every cell to `most_error`, but to no less than a share of its triangles. Also gives the error.
    pub fn simplify(&self, most_error: f32, least_share: f64) -> Result<(Pile, f32)> {
        self.change(|part| {
            let patch = part.patch();
            let (corners, error) =
                part.collapse(&patch.corners, (least_share * patch.triangles() as f64) as usize, most_error);
            (patch.with_corners(corners, self.form), error)
        })
    }

    pub fn mend(&self, error: f64) -> Result<Pile> {
        Ok(self.change(|part| (part.mended(part.patch().corners.clone(), error), 0.0))?.0)
    }

    fn change(&self, change: impl Fn(Collapser) -> (Patch, f32) + Sync) -> Result<(Pile, f32)> {
        let mut pile = Pile::new(&self.room);
        let mut largest = 0f32;
        let change_parts = |cell| self.parts(cell).map(|part| part.map(&change)).collect::<Result<Vec<_>>>();
        self.room.in_order(0..self.bins.count(), change_parts, |parts| {
            parts.into_iter().try_for_each(|(patch, error)| {
                largest = largest.max(error);
                pile.add(&patch, self.form)
            })
        })?;
        Ok((pile, largest))
    }
}
