//! Cuts a mesh or a cloud into a tree of tiles. The leaves hold all of it, and each other tile stands for its children
//! with about a quarter of their detail.
//!
//! The tree is built from the leaves up, a level at a time, so only a few tiles are in memory at once. A tile keeps
//! every vertex that it shares with the rest of the surface, so no crack opens between tiles of any two levels.

mod content;
pub(crate) mod frame;
mod interpolation;
mod leaf;
mod parent;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::atlas::paints::Paints;
use super::atlas::store::StoredTexture;
use super::patches::{LeafRange, SpatialPartition, SurfacePatch};
use super::spill::{BlockId, SpillStore};
use crate::assets::images::ImageEncoding;
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::exec::{Context, Stage};
use crate::mesh::{Bounds, Mesh};

/// The most bytes of a tile's file.
const LARGEST_TILE: usize = 4_000_000;
/// What a tile aims to hold.
const TILE_TRIANGLES: usize = 30_000;
const TILE_POINTS: usize = 60_000;
const TILE_TEXELS: usize = 800_000;
/// What a thread needs to make one tile of its children.
const BYTES_PER_TASK: usize = 120_000_000;

/// Where the tiles go. Any number of threads call it at once.
pub(crate) trait TileWriter: Sync {
    /// The file of a tile whose mesh is y up.
    fn encode(&self, mesh: &Mesh) -> Result<Vec<u8>>;

    fn write(&self, name: &str, file: &[u8]) -> Result<()>;
}

pub(crate) struct TileSettings {
    pub encoding: ImageEncoding,
    /// The input's textures are shrunk to this, and no tile's are larger.
    pub longest_side: usize,
    /// If the files round positions to multiples of a step, that step.
    pub grid: Option<f64>,
}

pub(crate) struct Tile {
    /// `r` for the root. A child has its parent's name and one more digit.
    pub name: String,
    /// They hold the tile's own content and that of all below it.
    pub bounds: Bounds,
    /// The geometric error by which a viewer decides when to show its children instead.
    pub error: f64,
    pub has_content: bool,
    pub children: Vec<Tile>,
}

/// A finished tile, with what its parent is made from.
struct BuiltTile {
    tile: Tile,
    patch: StoredPatch,
    /// The textures that the patch refers to, unless those are the input's.
    textures: Option<Vec<StoredTexture>>,
    /// How far its surface is from the input's.
    distance: f64,
}

/// Where the surface of a finished tile is kept.
#[derive(Clone, Copy)]
enum StoredPatch {
    /// It is this leaf of the partition.
    Leaf(usize),
    Block(BlockId),
}

struct Tiler<'a> {
    partition: &'a SpatialPartition,
    paints: &'a Paints,
    settings: &'a TileSettings,
    writer: &'a dyn TileWriter,
    patches: SpillStore,
    /// Its work runs on the calling thread alone.
    context: Context,
    /// The leaves whose textures had to be shrunk to fit.
    shrunk: AtomicU64,
}

/// Writes the tiles of a [resolved](Mesh::with_implicit_resolved) mesh that is z up, and returns their tree.
pub(crate) fn write_tiles(
    mesh: &Mesh,
    settings: &TileSettings,
    writer: &dyn TileWriter,
    context: &Context,
    warnings: &mut Warnings,
) -> Result<Tile> {
    let paints = Paints::of(mesh, settings.longest_side, context, warnings)?;
    if paints.has_other_maps {
        warnings
            .add_note(WarningKind::NotWritten, "the tiles leave out: emission, and textures other than colour".into());
    }
    let leaf_elements = if mesh.faces().is_empty() { TILE_POINTS } else { TILE_TRIANGLES };
    let partition = SpatialPartition::new(mesh, &paints, leaf_elements, &context.for_piecewise_steps(), warnings)?;
    mesh.release_pages();
    let tiler = Tiler {
        partition: &partition,
        paints: &paints,
        settings,
        writer,
        patches: SpillStore::new(context),
        context: context.for_one_task(),
        shrunk: 0.into(),
    };
    let root = build_tree(&tiler, &context.for_tasks_of(BYTES_PER_TASK))?;
    warnings.add_many(WarningKind::ValueReplaced, tiler.shrunk.load(Relaxed), None, || {
        "a tile's texture was shrunk, since it repeats or lies on too few triangles to be shared among tiles".into()
    });
    root.ok_or_else(|| Error::invalid("there is nothing to put in tiles: the mesh has no face or point"))
}

impl Tiler<'_> {
    fn store(&self, patch: &SurfacePatch) -> Result<StoredPatch> {
        self.patches.put(&patch.to_words()).map(StoredPatch::Block)
    }

    fn restore(&self, stored: StoredPatch) -> Result<SurfacePatch> {
        match stored {
            StoredPatch::Leaf(leaf) => self.partition.patch(leaf),
            StoredPatch::Block(block) => {
                let mut patch = SurfacePatch::default();
                patch.append_words(&self.patches.get(block)?);
                Ok(patch)
            }
        }
    }
}

/// The nodes two steps down, or fewer where a leaf comes sooner.
fn children_of(node: &LeafRange) -> Vec<LeafRange> {
    let halves = node.halves().into_iter().flatten();
    halves.flat_map(|half| half.halves().map_or(vec![half], Vec::from)).collect()
}

fn build_tree(tiler: &Tiler, context: &Context) -> Result<Option<Tile>> {
    let partition = tiler.partition;
    let used_children = |node: &LeafRange| children_of(node).into_iter().filter(|own| partition.bounds(own).is_some());
    let mut levels = vec![vec![(partition.root(), "r".to_owned())]];
    levels[0].retain(|(root, _)| partition.bounds(root).is_some());
    while let Some(level) = levels.last().filter(|level| !level.is_empty()) {
        let below = level.iter().flat_map(|(node, name)| {
            used_children(node).zip(0..).map(move |(own, digit)| (own, format!("{name}{digit}")))
        });
        levels.push(below.collect());
    }
    let total = levels.iter().map(Vec::len).sum::<usize>() as u64;
    let mut done = 0;
    let mut built = Vec::new();
    for level in levels.into_iter().rev() {
        let mut below = std::mem::take(&mut built).into_iter();
        let tasks = level.into_iter().map(|(node, name)| {
            let children: Vec<BuiltTile> = below.by_ref().take(used_children(&node).count()).collect();
            (node, name, children)
        });
        let build = |(node, name, children): (LeafRange, String, Vec<BuiltTile>)| {
            let bounds = partition.bounds(&node).unwrap_or_default();
            let near = partition.leaves_near(&bounds, parent::seam_margin(&bounds));
            let others: Vec<Bounds> =
                near.into_iter().filter(|(leaf, _)| !node.0.contains(leaf)).map(|(_, own)| own).collect();
            if children.is_empty() {
                tiler.leaf(partition.patch(node.0.start)?, Some(node.0.start), name, &others)
            } else {
                tiler.parent(children, name, &others)
            }
        };
        context.map_in_order(tasks, build, |tile| {
            built.push(tile);
            done += 1;
            context.report(Stage::Writing, done, Some(total));
            Ok(())
        })?;
    }
    Ok(built.pop().map(|root| root.tile))
}
