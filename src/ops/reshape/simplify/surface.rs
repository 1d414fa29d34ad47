//! The triangles that a round starts from: the input mesh, or the patches that the round before left.

use super::patch::{Patch, VertexFormat};
use super::source::SourceMesh;
use crate::diagnostics::error::Result;
use crate::exec::Context;
use crate::mesh::schema::List;
use crate::ops::spill::{BlockId, SpillStore, sample_positions, sampled};
use crate::ops::vector::Vector;

/// The patches that a round produced. They are kept in memory or in a temporary file, as the budget allows.
pub(super) struct PatchList {
    store: SpillStore,
    /// Where each patch is stored, and the numbers of vertices and of samples in the patches before it.
    patches: Vec<(BlockId, [usize; 2])>,
    pub triangles: usize,
    vertices: usize,
    samples: usize,
}

impl PatchList {
    pub fn new(context: &Context) -> Self {
        Self { store: SpillStore::new(context), patches: Vec::new(), triangles: 0, vertices: 0, samples: 0 }
    }

    pub fn add(&mut self, patch: &Patch, format: &VertexFormat) -> Result<()> {
        let mut words = Vec::new();
        patch.write(&mut words);
        self.patches.push((self.store.put(&words)?, [self.vertices, self.samples]));
        self.triangles += patch.triangles();
        self.vertices += patch.vertices.len() / format.width;
        self.samples += patch.samples.len() / format.sample_width();
        Ok(())
    }

    /// Limits the threads, so that each can hold a few copies of the largest patch within the budget.
    fn context_for_reading(&self, context: &Context) -> Context {
        context.for_tasks_of(16 * self.patches.iter().map(|patch| patch.0.bytes()).max().unwrap_or(0))
    }

    fn patch(&self, block_id: BlockId) -> Result<Patch> {
        let words = self.store.get(block_id)?;
        let [vertices, corners, locked, faces, samples] =
            Patch::all_in(&words).next().unwrap_or_default().map(<[u32]>::to_vec);
        Ok(Patch { vertices, corners, locked, faces, samples })
    }
}

/// The input of a round.
pub(super) enum WorkingSurface<'a> {
    Mesh(&'a SourceMesh<'a>),
    Patches(PatchList),
}

impl WorkingSurface<'_> {
    pub fn triangles(&self) -> usize {
        match self {
            Self::Mesh(source) => source.mesh.triangle_count(),
            Self::Patches(patch_list) => patch_list.triangles,
        }
    }

    /// The number of vertices. For the input mesh it is an estimate, since its corners have not been read yet.
    pub fn vertices(&self) -> usize {
        match self {
            Self::Mesh(source) => {
                let longest = List::ALL.map(|list| source.mesh.rows(list.array())).into_iter().fold(0, usize::max);
                longest.saturating_add(source.classes.len() * 3).min(3 * self.triangles())
            }
            Self::Patches(patch_list) => patch_list.vertices,
        }
    }

    pub fn samples(&self) -> usize {
        match self {
            Self::Mesh(_) => 0,
            Self::Patches(patch_list) => patch_list.samples,
        }
    }

    /// Picks about `count` positions whose density follows the work to be done, for choosing a partition.
    /// `samples_per_vertex` samples count as much as one vertex.
    pub fn sample_positions(
        &self,
        count: usize,
        samples_per_vertex: usize,
        format: &VertexFormat,
        context: &Context,
    ) -> Result<Vec<Vector>> {
        let patch_list = match self {
            Self::Mesh(source) => return sample_positions(source.mesh, count, context),
            Self::Patches(patch_list) => patch_list,
        };
        let step = ((patch_list.vertices + patch_list.samples / samples_per_vertex) / count).max(1);
        let sample = patch_list.context_for_reading(context).map_with_progress(
            &patch_list.patches,
            |&(block_id, [vertices, samples])| {
                let patch = patch_list.patch(block_id)?;
                let mut positions = Vec::new();
                for vertex in sampled(vertices..vertices + patch.vertices.len() / format.width, step) {
                    positions.push(format.position(patch.vertex((vertex - vertices) as u32, format)));
                }
                let width = format.sample_width();
                for sample in sampled(samples..samples + patch.samples.len() / width, step * samples_per_vertex) {
                    positions.push(format.position(&patch.samples[(sample - samples) * width + 1..]));
                }
                Ok(positions)
            },
        )?;
        Ok(sample.concat())
    }

    /// Runs `work` on each patch in parallel, and hands `take` the results in order.
    pub fn read<R: Send>(
        &self,
        context: &Context,
        work: impl Fn(Patch) -> R + Sync,
        take: impl FnMut(R) -> Result<()>,
    ) -> Result<()> {
        match self {
            Self::Mesh(source) => source.read(context, work, take),
            Self::Patches(patch_list) => patch_list.context_for_reading(context).map_in_order_with_progress(
                &patch_list.patches,
                |&(block_id, _)| patch_list.patch(block_id).map(&work),
                take,
            ),
        }
    }
}
