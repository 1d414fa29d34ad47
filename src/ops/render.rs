//! Buffers that an engine can upload: triangles, one index array, and matching vertex arrays.

use std::fmt;
use std::hash::Hash;
use std::ops::Range;

use bytemuck::Pod;
use hashbrown::HashMap;

use super::DrawRange;
use super::binding::is_by_position_for_faces;
use super::single_index::SingleIndex;
use super::vector::narrow;
use crate::diagnostics::error::{Error, Result};
use crate::exec::Context;
use crate::exec::storage::block::split_into;
use crate::exec::storage::bytes::Bytes;
use crate::mesh::far::origin_for_f32;
use crate::mesh::origin::shifted;
use crate::mesh::schema::{ArrayId, List, NO_NAME, Shape};
use crate::mesh::{DataType, Label, Mesh, Precision};

/// The number of vertices in one parallel task.
pub(super) const BLOCK: usize = 1 << 16;

/// A mesh's faces as triangles with one index for each corner. Every vertex array is empty or has one entry for each
/// vertex.
///
/// The first vertices are the mesh's positions, in order, used or not. A position that corners pair with several
/// texture coordinates or normals gets further vertices after those. A corner that lacks a texture
/// coordinate has zeros. Where only some corners have normals, those of the others are computed.
///
/// Positions are f32. If the mesh has f64 positions far from 0, they are made relative to an [origin](Self::origin).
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
    pub(super) indices: Bytes,
    /// The index of the mesh's position for each vertex that was added by splitting.
    splits: Bytes,
    ranges: Vec<DrawRange>,
    origin: Option<[f64; 3]>,
}

impl Mesh {
    /// Triangulates and indexes the faces, in parallel. Arrays that need no change are shared, not copied.
    ///
    /// # Errors
    ///
    /// Fails as [`Mesh::triangulated`] does, and with [`ErrorKind::Limit`](crate::ErrorKind::Limit) if the vertices
    /// would not fit 32-bit indices.
    pub fn render_buffers(&self) -> Result<RenderBuffers> {
        RenderBuffers::new(self, &Context::default())
    }
}

/// The point to subtract from the positions before they become f32. An origin that the mesh has was chosen by its
/// caller or its file, perhaps to line up with other meshes, and so is kept.
pub(crate) fn automatic_origin(mesh: &Mesh) -> Option<[f64; 3]> {
    if mesh.origin().is_some() { None } else { origin_for_f32(mesh) }
}

/// Gathers one entry for each vertex from the array that `list` indexes.
fn gathered<T: Pod + Send + Sync>(array: &Bytes, list: List, single: &SingleIndex, context: &Context) -> Result<Bytes> {
    let entries = array.cast::<T>();
    let count = single.vertex_count();
    if entries.is_empty() || (single.keeps(list) && entries.len() == count) {
        return Ok(array.clone());
    }
    context.collect(count, |vertex| {
        entries.get(single.source(vertex)[list as usize] as usize).copied().unwrap_or(T::zeroed())
    })
}

impl RenderBuffers {
    pub(crate) fn new(mesh: &Mesh, context: &Context) -> Result<Self> {
        let mesh = match mesh.faces().normal_indices() {
            [] => mesh.subdivided(Shape::Face, context)?,
            _ => mesh.with_missing_normals(context)?.subdivided(Shape::Face, context)?,
        };
        let buffers = Self::in_face_order(&mesh, context)?;
        let runs = mesh.faces().runs(Label::Material).map(|run| (run.name, run.elements));
        let (indices, groups) = grouped(&buffers.indices, runs, context)?;
        let ranges = groups
            .into_iter()
            .map(|(material, indices)| DrawRange { object: None, group: None, material, indices })
            .collect();
        Ok(Self { indices, ranges, ..buffers })
    }

    /// Builds the buffers of a mesh that has only triangles, without grouping them by material.
    pub(super) fn in_face_order(mesh: &Mesh, context: &Context) -> Result<Self> {
        let single = SingleIndex::of_faces(mesh, context)?;
        let positions = mesh.positions();
        let vertices = single.vertex_count();
        let absent = Bytes::default();
        // Gives an attribute's array, and the list whose indices select from it.
        let source = |list: List| {
            let array = &mesh.arrays[list.array()];
            if is_by_position_for_faces(mesh, list) {
                (array, List::Position)
            } else if mesh.faces().indices[list as usize].is_empty() {
                (&absent, list)
            } else {
                (array, list)
            }
        };
        let texcoords = source(List::Texcoord);
        let normals = source(List::Normal);
        let shift = automatic_origin(mesh);
        Ok(Self {
            positions: match mesh.encoding.precision {
                Precision::F32 => {
                    gathered::<[f32; 3]>(&mesh.arrays[ArrayId::Positions], List::Position, &single, context)?
                }
                Precision::F64 => context.collect(vertices, |vertex| {
                    narrow(shifted(positions.at(single.source(vertex)[0]), shift.unwrap_or_default()))
                })?,
            },
            texcoords: gathered::<[f32; 2]>(texcoords.0, texcoords.1, &single, context)?,
            normals: gathered::<[f32; 3]>(normals.0, normals.1, &single, context)?,
            colors: gathered::<[f32; 3]>(&mesh.arrays[ArrayId::Colors], List::Position, &single, context)?,
            alphas: gathered::<f32>(&mesh.arrays[ArrayId::Alphas], List::Position, &single, context)?,
            splits: context.collect(vertices - positions.len(), |split| single.source(positions.len() + split)[0])?,
            indices: single.indices,
            origin: shift.or(mesh.origin()),
            ranges: Vec::new(),
        })
    }

    /// The arrays to store in a cache, each with its name, its type and its number of columns.
    pub(crate) fn parts(&self) -> Vec<(&'static str, DataType, usize, Bytes)> {
        let row = |range: &DrawRange| {
            [
                range.material.map_or(NO_NAME, |material| material as u64),
                range.indices.start as u64,
                range.indices.end as u64,
            ]
        };
        vec![
            ("positions", DataType::F32, 3, self.positions.clone()),
            ("texcoords", DataType::F32, 2, self.texcoords.clone()),
            ("normals", DataType::F32, 3, self.normals.clone()),
            ("colors", DataType::F32, 3, self.colors.clone()),
            ("alphas", DataType::F32, 1, self.alphas.clone()),
            ("indices", DataType::U32, 1, self.indices.clone()),
            ("splits", DataType::U32, 1, self.splits.clone()),
            ("ranges", DataType::U64, 3, Bytes::new(self.ranges.iter().map(row).collect::<Vec<_>>())),
            ("origin", DataType::F64, 3, Bytes::new(Vec::from_iter(self.origin))),
        ]
    }

    /// Rebuilds the buffers from their [`parts`](Self::parts). `part` gives an empty array for one that is absent. Only
    /// lengths and alignment are checked.
    pub(crate) fn from_parts(part: impl Fn(&str) -> Bytes) -> Result<Self> {
        let fault = || Error::corrupt("its render buffers do not fit together");
        let is_whole = |(name, data_type, width, _): (&str, DataType, usize, Bytes)| {
            let bytes = part(name);
            bytes.is_empty()
                || (bytes.len().is_multiple_of(width * data_type.size())
                    && bytes.as_ptr().addr().is_multiple_of(data_type.size()))
        };
        let mut buffers = Self {
            positions: part("positions"),
            texcoords: part("texcoords"),
            normals: part("normals"),
            colors: part("colors"),
            alphas: part("alphas"),
            indices: part("indices"),
            splits: part("splits"),
            origin: None,
            ranges: Vec::new(),
        };
        if !buffers.parts().into_iter().all(is_whole) {
            return Err(fault());
        }
        buffers.origin = part("origin").cast().first().copied();
        for &[material, start, end] in part("ranges").cast::<[u64; 3]>() {
            if start > end || end > buffers.indices().len() as u64 {
                return Err(fault());
            }
            let material = (material != NO_NAME).then_some(material as usize);
            buffers.ranges.push(DrawRange {
                object: None,
                group: None,
                material,
                indices: start as usize..end as usize,
            });
        }
        let vertices = buffers.positions().len();
        let lengths =
            [buffers.texcoords().len(), buffers.normals().len(), buffers.colors().len(), buffers.alphas().len()];
        let fits =
            lengths.iter().all(|&length| length == 0 || length == vertices) && buffers.splits.len() / 4 <= vertices;
        if fits { Ok(buffers) } else { Err(fault()) }
    }

    /// What to add to the [positions](Self::positions) to get true coordinates: the mesh's [origin](Mesh::origin), or
    /// else one that was taken because its f64 positions lie far from 0.
    pub fn origin(&self) -> Option<[f64; 3]> {
        self.origin
    }

    /// The positions, relative to the [origin](Self::origin).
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

    /// Three vertex indices for each triangle. The triangles are grouped by material, and otherwise in face order.
    pub fn indices(&self) -> &[u32] {
        self.indices.cast()
    }

    /// One range for each material that has triangles, in order of first appearance. None names an object or a group.
    pub fn material_ranges(&self) -> &[DrawRange] {
        &self.ranges
    }

    /// For each vertex, the index of the mesh's position that it came from.
    pub fn source_positions(&self) -> impl Iterator<Item = u32> + use<'_> {
        let splits: &[u32] = self.splits.cast();
        (0..(self.positions().len() - splits.len()) as u32).chain(splits.iter().copied())
    }
}

/// A key, and the triangles or indices that have it.
pub(super) type KeyedRange<K> = (K, Range<usize>);

/// Reorders the triangles so that those with the same key are together. Returns the new indices, and the range of each
/// key in order of first appearance.
pub(super) fn grouped<K: Copy + Eq + Hash>(
    indices: &Bytes,
    runs: impl Iterator<Item = KeyedRange<K>>,
    context: &Context,
) -> Result<(Bytes, Vec<KeyedRange<K>>)> {
    let mut groups = Vec::<KeyedRange<K>>::new();
    let mut places = HashMap::new();
    let mut placed_runs = Vec::new();
    for (key, triangles) in runs {
        let place = *places.entry(key).or_insert(groups.len());
        if place == groups.len() {
            groups.push((key, 0..0));
        }
        groups[place].1.end += 3 * triangles.len();
        placed_runs.push((place, 3 * triangles.start..3 * triangles.end));
    }
    let mut total = 0;
    for (_, range) in &mut groups {
        *range = total..total + range.end;
        total = range.end;
    }
    if placed_runs.is_sorted_by_key(|run| run.0) {
        return Ok((indices.clone(), groups));
    }
    placed_runs.sort_by_key(|run| run.0);
    let source = indices.cast::<u32>();
    let mut target = context.zeroed::<u32>(total)?;
    let batches = placed_runs.chunks(placed_runs.len().div_ceil(64));
    let pieces = split_into(&mut target, batches.clone().map(|batch| batch.iter().map(|run| run.1.len()).sum()));
    context.for_each_with_progress(pieces.into_iter().zip(batches), |(piece, batch)| {
        let slots = split_into(piece, batch.iter().map(|run| run.1.len()));
        for (slot, run) in slots.into_iter().zip(batch) {
            slot.copy_from_slice(&source[run.1.clone()]);
        }
        Ok(())
    })?;
    Ok((target.into_bytes(), groups))
}

impl fmt::Debug for RenderBuffers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = f.debug_struct("RenderBuffers");
        shown.field("vertices", &self.positions().len()).field("indices", &self.indices().len()).finish_non_exhaustive()
    }
}
