//! Sorts a mesh or a cloud of any size into the leaves of a k-d tree, each of which fits in memory.

use std::ops::Range;

use super::{PatchVertex, SurfacePatch, WHITE, bounds_of, union_of};
use crate::assets::pixels::to_byte;
use crate::diagnostics::error::Result;
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::exec::Context;
use crate::exec::storage::bytes::blocks;
use crate::mesh::origin::is_finite;
use crate::mesh::schema::{ArrayId, List};
use crate::mesh::{Bounds, Mesh};
use crate::ops::appearance::SplatColors;
use crate::ops::atlas::paints::Paints;
use crate::ops::reshape::simplify::read_surface;
use crate::ops::spill::{Bins, PIECE, read, read_positions, sample_positions};
use crate::ops::vector::Vector;

/// The planes are chosen from about this many positions for each leaf.
const SAMPLES_PER_LEAF: usize = 256;

/// A node of the tree, as the leaves below it. Its children are the two halves of that range.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::ops) struct LeafRange(pub Range<usize>);

impl LeafRange {
    fn middle(&self) -> usize {
        self.0.start.midpoint(self.0.end)
    }

    /// `None` for a leaf.
    pub fn halves(&self) -> Option<[Self; 2]> {
        (self.0.len() > 1).then(|| [Self(self.0.start..self.middle()), Self(self.middle()..self.0.end)])
    }

    /// A number that no other node has, below twice the number of leaves.
    fn number(&self) -> usize {
        if self.0.len() > 1 { 2 * self.middle() - 1 } else { 2 * self.0.start }
    }
}

pub(in crate::ops) fn longest_axis([low, high]: Bounds) -> usize {
    (0..3).max_by(|&a, &b| (high[a] - low[a]).total_cmp(&(high[b] - low[b]))).unwrap_or(0)
}

/// Whether two boxes are at most `margin` apart along every axis.
#[inline]
pub(in crate::ops) fn overlaps(first: &Bounds, second: &Bounds, margin: f64) -> bool {
    (0..3).all(|axis| first[0][axis] <= second[1][axis] + margin && second[0][axis] <= first[1][axis] + margin)
}

pub(in crate::ops) struct SpatialPartition {
    bins: Bins,
    /// The bounds of each node's elements, by its number.
    bounds: Vec<Option<Bounds>>,
    /// The area of the textured triangles, and the number of texels on them.
    pub textured_area: [f64; 2],
}

/// A piece of the input for one leaf, with its bounds.
type Delivery = (usize, Option<Bounds>, Vec<u32>);

impl SpatialPartition {
    /// Each triangle goes whole to the leaf that holds its centre. A mesh without faces is taken as a cloud.
    pub fn new(
        mesh: &Mesh,
        paints: &Paints,
        leaf_elements: usize,
        context: &Context,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let faces = mesh.faces();
        let elements = mesh.triangle_or_point_count();
        let root = LeafRange(0..elements.div_ceil(leaf_elements).clamp(1, Bins::most(context)));
        let mut planes = vec![(0, 0.0); 2 * root.0.len()];
        choose_planes(&root, &mut sample_positions(mesh, SAMPLES_PER_LEAF * root.0.len(), context)?, &mut planes);

        let mut partition =
            Self { bins: Bins::new(root.0.len(), context), bounds: vec![None; planes.len()], textured_area: [0.0; 2] };
        let mut found = 0;
        let sort = |patch: SurfacePatch| {
            (patch.elements(), patch.textured_area(&paints.textures), deliveries(&patch, &root, &planes))
        };
        let mut take = |(count, [area, texels], deliveries): (usize, [f64; 2], Vec<Delivery>)| {
            found += count;
            partition.textured_area[0] += area;
            partition.textured_area[1] += texels;
            for (leaf, bounds, words) in deliveries {
                partition.bounds[2 * leaf] = union_of([partition.bounds[2 * leaf], bounds]);
                partition.bins.push(leaf, &words)?;
            }
            Ok(())
        };
        if faces.is_empty() {
            context.map_in_order_with_progress(
                blocks(elements, PIECE),
                |rows| Ok(sort(cloud_patch(mesh, rows))),
                take,
            )?;
        } else {
            read_surface(mesh, paints, context, &sort, &mut take)?;
        }
        warnings.add_many(WarningKind::ValueReplaced, (elements - found) as u64, None, || {
            "elements on positions that are not finite were dropped".into()
        });
        partition.bins.close()?;
        partition.gather_bounds(&root);
        Ok(partition)
    }

    fn gather_bounds(&mut self, node: &LeafRange) -> Option<Bounds> {
        if let Some(halves) = node.halves() {
            self.bounds[node.number()] = union_of(halves.map(|half| self.gather_bounds(&half)));
        }
        self.bounds(node)
    }

    pub fn root(&self) -> LeafRange {
        LeafRange(0..self.bins.count())
    }

    /// `None` if the node holds nothing.
    pub fn bounds(&self, node: &LeafRange) -> Option<Bounds> {
        self.bounds[node.number()]
    }

    pub fn patch(&self, leaf: usize) -> Result<SurfacePatch> {
        let mut patch = SurfacePatch::default();
        patch.vertices.reserve(self.bins.bytes(leaf) / size_of::<PatchVertex>());
        for block in self.bins.blocks(leaf) {
            patch.append_words(&block?);
        }
        Ok(patch)
    }

    /// The leaves that lie within `margin` of a box, in order, each with its bounds.
    pub fn leaves_near(&self, bounds: &Bounds, margin: f64) -> Vec<(usize, Bounds)> {
        let mut leaves = Vec::new();
        let mut waiting = vec![self.root()];
        while let Some(node) = waiting.pop() {
            let Some(own) = self.bounds(&node).filter(|own| overlaps(own, bounds, margin)) else { continue };
            match node.halves() {
                Some([lower, upper]) => waiting.extend([upper, lower]),
                None => leaves.push((node.0.start, own)),
            }
        }
        leaves
    }
}

/// Gives each inner node the axis and the coordinate that share its samples out by the leaves on either side.
fn choose_planes(node: &LeafRange, samples: &mut [Vector], planes: &mut [(usize, f64)]) {
    let (Some([lower, upper]), Some(bounds)) = (node.halves(), bounds_of(samples.iter().copied())) else { return };
    let axis = longest_axis(bounds);
    let count = samples.len() * lower.0.len() / node.0.len();
    planes[node.number()] = (axis, samples.select_nth_unstable_by(count, |a, b| a[axis].total_cmp(&b[axis])).1[axis]);
    let (below, above) = samples.split_at_mut(count);
    choose_planes(&lower, below, planes);
    choose_planes(&upper, above, planes);
}

fn deliveries(patch: &SurfacePatch, root: &LeafRange, planes: &[(usize, f64)]) -> Vec<Delivery> {
    let leaf_of = |element: usize| {
        let centre = patch.centre(element);
        let mut node = root.clone();
        while node.0.len() > 1 {
            let (axis, at) = planes[node.number()];
            let middle = node.middle();
            node.0 = if centre[axis] < at { node.0.start..middle } else { middle..node.0.end };
        }
        node.0.start
    };
    let mut elements_of = vec![Vec::new(); root.0.len()];
    for element in 0..patch.elements() {
        elements_of[leaf_of(element)].push(element as u32);
    }
    let used = || elements_of.iter().enumerate().filter(|(_, elements)| !elements.is_empty());
    let subsets = patch.subsets(used().map(|(_, elements)| &elements[..]));
    used().zip(subsets).map(|((leaf, _), subset)| (leaf, subset.bounds(), subset.to_words())).collect()
}

/// Those of some positions that are finite, with their colours and normals.
fn cloud_patch(mesh: &Mesh, rows: Range<usize>) -> SurfacePatch {
    let colors = read::<[f32; 3]>(&mesh.arrays[ArrayId::Colors], rows.clone());
    let alphas = read::<f32>(&mesh.arrays[ArrayId::Alphas], rows.clone());
    let has_normals = !mesh.by_position(List::Normal, mesh.normals()).is_empty();
    let normals = if has_normals { read::<[f32; 3]>(&mesh.arrays[ArrayId::Normals], rows.clone()) } else { Vec::new() };
    let splats = SplatColors::of(mesh);
    let vertex = |(index, position): (usize, Vector)| {
        let color = splats.as_ref().map(|splats| splats.at(rows.start + index)).or(colors.get(index).copied());
        let alpha = alphas.get(index).map_or(255, |&alpha| to_byte(alpha));
        PatchVertex {
            position,
            normal: normals.get(index).copied().unwrap_or_default(),
            texcoord: [0.0; 2],
            color: color.map_or(WHITE, |[red, green, blue]| [to_byte(red), to_byte(green), to_byte(blue), alpha]),
        }
    };
    let finite =
        read_positions(mesh, rows.clone()).into_iter().enumerate().filter(|&(_, position)| is_finite(position));
    let mut vertices = Vec::with_capacity(rows.len());
    vertices.extend(finite.map(vertex));
    SurfacePatch { vertices, triangles: Vec::new() }
}
