//! The triangles between rounds.

use super::patch::{Form, Patch};
use super::source::Survey;
use crate::diagnostics::error::Result;
use crate::geometry::room::{Room, Shelf, Ticket, sampled};
use crate::mesh::schema::List;

/// Patches, put aside.
pub(super) struct Pile {
    shelf: Shelf,
    /// Each patch, and the vertices before it.
    patches: Vec<(Ticket, usize)>,
    pub triangles: usize,
    vertices: usize,
}

impl Pile {
    pub fn new(room: &Room) -> Self {
        Self { shelf: Shelf::new(room), patches: Vec::new(), triangles: 0, vertices: 0 }
    }

    pub fn add(&mut self, patch: &Patch, form: &Form) -> Result<()> {
        let mut words = Vec::new();
        patch.write(&mut words);
        self.patches.push((self.shelf.put(&words)?, self.vertices));
        self.triangles += patch.triangles();
        self.vertices += patch.vertices.len() / form.width;
        Ok(())
    }

    fn patch(&self, ticket: Ticket) -> Result<Patch> {
        let words = self.shelf.get(ticket)?;
        let [vertices, corners, locked] = Patch::all_in(&words).next().unwrap_or_default().map(<[u32]>::to_vec);
        Ok(Patch { vertices, corners, locked })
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

    /// About `count` of the positions.
    pub fn sample(&self, count: usize, form: &Form, room: &Room) -> Result<Vec<[f32; 3]>> {
        let pile = match self {
            Self::Mesh(survey) => return survey.sample(count, room),
            Self::Pile(pile) => pile,
        };
        let sample = room.workspace().map(&pile.patches, |&(ticket, before)| {
            let positions: Vec<[f32; 3]> = pile.patch(ticket)?.positions(form).collect();
            let picked = sampled(before..before + positions.len(), (pile.vertices / count).max(1));
            Ok(picked.map(|vertex| positions[vertex - before]).collect::<Vec<_>>())
        })?;
        Ok(sample.concat())
    }

    /// Has `work` done on each patch in parallel, and hands `take` the results in order.
    pub fn read<R: Send>(
        &self,
        room: &Room,
        work: impl Fn(Patch) -> R + Sync,
        take: impl FnMut(R) -> Result<()>,
    ) -> Result<()> {
        match self {
            Self::Mesh(survey) => survey.read(room, work, take),
            Self::Pile(pile) => room.in_order(&pile.patches, |&(ticket, _)| pile.patch(ticket).map(&work), take),
        }
    }
}
