//! The triangles between rounds.

use super::patch::{Form, Patch};
use super::source::Survey;
use crate::diagnostics::error::Result;
use crate::exec::Context;
use crate::mesh::schema::List;
use crate::ops::spill::{Shelf, Ticket, sampled};
use crate::ops::vector::Vector;

/// Patches, put aside.
pub(super) struct Pile {
    shelf: Shelf,
    /// Each patch, and the vertices and samples before it.
    patches: Vec<(Ticket, [usize; 2])>,
    pub triangles: usize,
    vertices: usize,
    samples: usize,
}

impl Pile {
    pub fn new(context: &Context) -> Self {
        Self { shelf: Shelf::new(context), patches: Vec::new(), triangles: 0, vertices: 0, samples: 0 }
    }

    pub fn add(&mut self, patch: &Patch, form: &Form) -> Result<()> {
        let mut words = Vec::new();
        patch.write(&mut words);
        self.patches.push((self.shelf.put(&words)?, [self.vertices, self.samples]));
        self.triangles += patch.triangles();
        self.vertices += patch.vertices.len() / form.width;
        self.samples += patch.samples.len() / form.sample_width();
        Ok(())
    }

    /// With no more threads than can each hold a few copies of a patch.
    fn room_to_read(&self, context: &Context) -> Context {
        context.for_tasks_of(16 * self.patches.iter().map(|patch| patch.0.bytes()).max().unwrap_or(0))
    }

    fn patch(&self, ticket: Ticket) -> Result<Patch> {
        let words = self.shelf.get(ticket)?;
        let [vertices, corners, locked, faces, samples] =
            Patch::all_in(&words).next().unwrap_or_default().map(<[u32]>::to_vec);
        Ok(Patch { vertices, corners, locked, faces, samples })
    }
}

/// What a round starts from.
pub(super) enum Surface<'a> {
    Mesh(&'a Survey<'a>),
    Pile(Pile),
}

impl Surface<'_> {
    pub fn triangles(&self) -> usize {
        match self {
            Self::Mesh(survey) => survey.mesh.faces().position_indices().len() - 2 * survey.mesh.faces().len(),
            Self::Pile(pile) => pile.triangles,
        }
    }

    /// Of a mesh, a guess.
    pub fn vertices(&self) -> usize {
        match self {
            Self::Mesh(survey) => {
                let longest = List::ALL.map(|list| survey.mesh.rows(list.array())).into_iter().fold(0, usize::max);
                longest.saturating_add(survey.classes.len() * 3).min(3 * self.triangles())
            }
            Self::Pile(pile) => pile.vertices,
        }
    }

    pub fn samples(&self) -> usize {
        match self {
            Self::Mesh(_) => 0,
            Self::Pile(pile) => pile.samples,
        }
    }

    /// About `count` positions that show where the work is. `samples_a_vertex` samples weigh as much as a vertex.
    pub fn spread(&self, count: usize, samples_a_vertex: usize, form: &Form, context: &Context) -> Result<Vec<Vector>> {
        let pile = match self {
            Self::Mesh(survey) => return survey.spread(count, context),
            Self::Pile(pile) => pile,
        };
        let step = ((pile.vertices + pile.samples / samples_a_vertex) / count).max(1);
        let sample =
            pile.room_to_read(context).map_with_progress(&pile.patches, |&(ticket, [vertices, samples])| {
                let patch = pile.patch(ticket)?;
                let mut positions = Vec::new();
                for vertex in sampled(vertices..vertices + patch.vertices.len() / form.width, step) {
                    positions.push(form.position(patch.vertex((vertex - vertices) as u32, form)));
                }
                let width = form.sample_width();
                for sample in sampled(samples..samples + patch.samples.len() / width, step * samples_a_vertex) {
                    positions.push(form.position(&patch.samples[(sample - samples) * width + 1..]));
                }
                Ok(positions)
            })?;
        Ok(sample.concat())
    }

    /// Has `work` done on each patch in parallel, and hands `take` the results in order.
    pub fn read<R: Send>(
        &self,
        context: &Context,
        work: impl Fn(Patch) -> R + Sync,
        take: impl FnMut(R) -> Result<()>,
    ) -> Result<()> {
        match self {
            Self::Mesh(survey) => survey.read(context, work, take),
            Self::Pile(pile) => pile.room_to_read(context).map_in_order_with_progress(
                &pile.patches,
                |&(ticket, _)| pile.patch(ticket).map(&work),
                take,
            ),
        }
    }
}
