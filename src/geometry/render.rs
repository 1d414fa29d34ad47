//! Buffers that an engine can upload: triangles, one index array, and matching vertex arrays.

use std::fmt;
use std::ops::Range;

use bytemuck::Pod;
use rayon::prelude::*;

use super::weld::Weld;
use crate::diagnostics::error::Result;
use crate::mesh::schema::{ArrayId, List, Shape};
use crate::mesh::{Label, Mesh, Precision};
use crate::pipeline::Workspace;
use crate::storage::block::split_into;
use crate::storage::bytes::Bytes;

/// The triangles of one material.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MaterialRange {
    /// An index into [`Mesh::materials`], if they have one.
    pub material: Option<usize>,
    /// Their place in [`RenderBuffers::indices`].
    pub indices: Range<usize>,
}

/// A mesh's faces as triangles with one index a corner. Every vertex array is empty or has one entry a vertex.
///
/// The first vertices are the mesh's positions, in order, used or not. A position that corners pair with several
/// texture coordinates or normals gets further vertices after those. Where a corner has none, its vertex has zeros.
///
/// ```
/// let buffers = objrush::load("samples/cube.obj")?.render_buffers()?;
/// assert_eq!((buffers.positions().len(), buffers.indices().len()), (14, 36));
/// let index_bytes: &[u8] = bytemuck::cast_slice(buffers.indices());
/// # Ok::<(), objrush::Error>(())
/// ```
#[derive(Clone)]
pub struct RenderBuffers {
    positions: Bytes,
    texcoords: Bytes,
    normals: Bytes,
    colors: Bytes,
    alphas: Bytes,
    indices: Bytes,
    /// The position of each vertex that a split added.
    splits: Bytes,
    ranges: Vec<MaterialRange>,
}

/// All vertex arrays in one: position, then texture coordinate, normal, colour and opacity where present.
#[derive(Clone)]
pub struct Interleaved {
    data: Bytes,
    /// The floats that each attribute takes.
    widths: [usize; 5],
}

impl Mesh {
    /// Triangulates and indexes the faces, in parallel. Arrays that need no change are shared, not copied.
    pub fn render_buffers(&self) -> Result<RenderBuffers> {
        RenderBuffers::new(self, &Workspace::default())
    }
}

/// One entry a vertex, from the array that `list` indexes.
fn gathered<T: Pod + Send + Sync>(array: &Bytes, list: List, weld: &Weld, workspace: &Workspace) -> Result<Bytes> {
    let (entries, count) = (array.cast::<T>(), weld.vertex_count());
    if entries.is_empty() || (weld.keeps(list) && entries.len() == count) {
        return Ok(array.clone());
    }
    workspace.collect(count, |vertex| {
        entries.get(weld.source(vertex)[list as usize] as usize).copied().unwrap_or(T::zeroed())
    })
}

impl RenderBuffers {
    pub(crate) fn new(mesh: &Mesh, workspace: &Workspace) -> Result<Self> {
        let mesh = &mesh.subdivided(Shape::Face, workspace)?;
        let (weld, positions) = (Weld::of_faces(mesh, workspace)?, mesh.positions());
        let (vertices, absent) = (weld.vertex_count(), Bytes::default());
        // Data that no face indexes goes with the positions if it matches them in number.
        let source = |list: List| match &mesh.arrays[list.array()] {
            array if !mesh.faces().indices[list as usize].is_empty() => (array, list),
            array if mesh.rows(list.array()) == positions.len() => (array, List::Position),
            _ => (&absent, list),
        };
        let (texcoords, normals) = (source(List::Texcoord), source(List::Normal));
        let (indices, ranges) = grouped_by_material(mesh, &weld.indices, workspace)?;
        Ok(Self {
            positions: match mesh.encoding.precision {
                Precision::F32 => {
                    gathered::<[f32; 3]>(&mesh.arrays[ArrayId::Positions], List::Position, &weld, workspace)?
                }
                Precision::F64 => workspace.collect(vertices, |vertex| positions.narrow_at(weld.source(vertex)[0]))?,
            },
            texcoords: gathered::<[f32; 2]>(texcoords.0, texcoords.1, &weld, workspace)?,
            normals: gathered::<[f32; 3]>(normals.0, normals.1, &weld, workspace)?,
            colors: gathered::<[f32; 3]>(&mesh.arrays[ArrayId::Colors], List::Position, &weld, workspace)?,
            alphas: gathered::<f32>(&mesh.arrays[ArrayId::Alphas], List::Position, &weld, workspace)?,
            splits: workspace.collect(vertices - positions.len(), |split| weld.source(positions.len() + split)[0])?,
            indices,
            ranges,
        })
    }

    /// The positions, narrowed if the mesh has f64.
    pub fn positions(&self) -> &[[f32; 3]] {
        self.positions.cast()
    }

    /// The texture coordinates.
    pub fn texcoords(&self) -> &[[f32; 2]] {
        self.texcoords.cast()
    }

    /// The normals.
    pub fn normals(&self) -> &[[f32; 3]] {
        self.normals.cast()
    }

    /// The colours.
    pub fn colors(&self) -> &[[f32; 3]] {
        self.colors.cast()
    }

    /// The opacities.
    pub fn alphas(&self) -> &[f32] {
        self.alphas.cast()
    }

    /// Three vertices a triangle: grouped by material, and otherwise in face order.
    pub fn indices(&self) -> &[u32] {
        self.indices.cast()
    }

    /// One range for each material that has triangles, in order of first appearance.
    pub fn material_ranges(&self) -> &[MaterialRange] {
        &self.ranges
    }

    /// For each vertex, the index of the mesh's position that it came from.
    pub fn source_positions(&self) -> impl Iterator<Item = u32> + use<'_> {
        let splits: &[u32] = self.splits.cast();
        (0..(self.positions().len() - splits.len()) as u32).chain(splits.iter().copied())
    }

    /// Copies the vertex arrays into one.
    pub fn interleaved(&self) -> Result<Interleaved> {
        let arrays =
            [&self.positions, &self.texcoords, &self.normals, &self.colors, &self.alphas].map(Bytes::cast::<f32>);
        let vertices = self.positions().len();
        let widths = [0, 1, 2, 3, 4].map(|attribute| {
            arrays[attribute].len().checked_div(vertices).unwrap_or(if attribute == 0 { 3 } else { 0 })
        });
        let stride = widths.iter().sum();
        let mut data = Workspace::default().zeroed::<f32>(vertices * stride)?;
        data.par_chunks_exact_mut(stride).enumerate().with_min_len(1 << 16).for_each(|(vertex, row)| {
            let values = arrays.iter().zip(widths).flat_map(|(array, width)| &array[vertex * width..][..width]);
            row.iter_mut().zip(values).for_each(|(slot, value)| *slot = *value);
        });
        Ok(Interleaved { data: data.into_bytes(), widths })
    }
}

fn grouped_by_material(mesh: &Mesh, indices: &Bytes, workspace: &Workspace) -> Result<(Bytes, Vec<MaterialRange>)> {
    let (mut ranges, mut places) = (Vec::<MaterialRange>::new(), vec![None; mesh.materials().len() + 1]);
    let mut runs = Vec::new();
    for run in mesh.faces().runs(Label::Material) {
        let place = *places[run.name.map_or(0, |name| name + 1)].get_or_insert(ranges.len());
        if place == ranges.len() {
            ranges.push(MaterialRange { material: run.name, indices: 0..0 });
        }
        ranges[place].indices.end += 3 * run.elements.len();
        runs.push((place, 3 * run.elements.start..3 * run.elements.end));
    }
    let mut total = 0;
    for range in &mut ranges {
        range.indices = total..total + range.indices.end;
        total = range.indices.end;
    }
    if runs.len() == ranges.len() {
        return Ok((indices.clone(), ranges));
    }
    runs.sort_by_key(|run| run.0);
    let (source, mut grouped) = (indices.cast::<u32>(), workspace.zeroed::<u32>(total)?);
    let pieces = split_into(&mut grouped, runs.iter().map(|run| run.1.len()));
    pieces.into_par_iter().zip(runs).for_each(|(piece, (_, run))| piece.copy_from_slice(&source[run]));
    Ok((grouped.into_bytes(), ranges))
}

impl Interleaved {
    /// The vertices, [`stride`](Self::stride) floats each.
    pub fn data(&self) -> &[f32] {
        self.data.cast()
    }

    /// The floats in a vertex. The position is the first three.
    pub fn stride(&self) -> usize {
        self.widths.iter().sum()
    }

    /// How many floats into a vertex its texture coordinate is.
    pub fn texcoord_offset(&self) -> Option<usize> {
        self.offset(1)
    }

    /// How many floats into a vertex its normal is.
    pub fn normal_offset(&self) -> Option<usize> {
        self.offset(2)
    }

    /// How many floats into a vertex its colour is.
    pub fn color_offset(&self) -> Option<usize> {
        self.offset(3)
    }

    /// How many floats into a vertex its opacity is.
    pub fn alpha_offset(&self) -> Option<usize> {
        self.offset(4)
    }

    fn offset(&self, attribute: usize) -> Option<usize> {
        (self.widths[attribute] > 0).then(|| self.widths[..attribute].iter().sum())
    }
}

impl fmt::Debug for RenderBuffers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = f.debug_struct("RenderBuffers");
        shown.field("vertices", &self.positions().len()).field("indices", &self.indices().len()).finish_non_exhaustive()
    }
}

impl fmt::Debug for Interleaved {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Interleaved").field("stride", &self.stride()).finish_non_exhaustive()
    }
}
