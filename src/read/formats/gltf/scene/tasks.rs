//! Decodes a range of the scene's rows into a part of the mesh.

use std::ops::Range;

use super::plan::{PlacedMesh, ScenePlan};
use super::primitive::{PrimitivePlan, place_of};
use super::transform::NodeTransform;
use super::vertices::VertexScratch;
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::warning::WarningKind;
use crate::mesh::schema::{List, Shape};
use crate::mesh::{Label, NO_INDEX};
use crate::read::ingest::{ChunkMesh, DecodeParams};

struct SceneTask<'a> {
    params: &'a DecodeParams,
    part: &'a mut ChunkMesh,
    corners: Vec<u32>,
    /// The object, group and material that were named last.
    names: [Option<&'a [u8]>; 3],
}

pub(super) fn decode(plan: &ScenePlan, rows: Range<u64>, params: &DecodeParams, part: &mut ChunkMesh) -> Result<()> {
    let mut task = SceneTask { params, part, corners: Vec::new(), names: [None; 3] };
    let mut scratch = VertexScratch::default();
    let mut row = rows.start;
    while row < rows.end {
        let placed = &plan.placed[plan.placed.partition_point(|own| own.first_row <= row) - 1];
        let mesh = &plan.meshes[&placed.mesh];
        let instance = (row - placed.first_row) / mesh.rows;
        let in_mesh = (row - placed.first_row) % mesh.rows;
        let primitive = &mesh.primitives[mesh.primitives.partition_point(|own| own.first_row <= in_mesh) - 1];
        let start = in_mesh - primitive.first_row;
        let end = primitive.rows().min(start + (rows.end - row));
        row += end - start;

        let transform = placed.transform_of(instance as usize);
        let boundary = primitive.vertex_rows();
        if let Some(vertices) = primitive.vertices.as_ref().filter(|_| start < boundary) {
            let range = start as usize..end.min(boundary) as usize;
            vertices.decode(range, (&transform, plan.frame), params, &mut scratch, task.part);
            task.pad_to_positions(plan.is_by_position);
        }
        if end > boundary {
            let first = |list: usize| {
                Some((placed.before[list] + instance * mesh.counts[list] + primitive.first_vertex[list]?) as u32)
            };
            let range = start.saturating_sub(boundary) as usize..(end - boundary) as usize;
            task.name(placed, primitive)?;
            task.add_elements(primitive, range, &transform, [0, 1, 2].map(first))?;
        }
    }
    Ok(())
}

impl<'a> SceneTask<'a> {
    /// Gives zeros to the points of a cloud that lack an attribute which others have.
    fn pad_to_positions(&mut self, is_by_position: [bool; 3]) {
        let positions = self.part.count(List::Position);
        if is_by_position[List::Texcoord as usize] {
            self.part.texcoords.pad(2 * positions, 0.0);
        }
        if is_by_position[List::Normal as usize] {
            self.part.normals.pad(3 * positions, 0.0);
        }
    }

    fn name(&mut self, placed: &'a PlacedMesh, primitive: &'a PrimitivePlan) -> Result<()> {
        let names = [
            (Label::Object, placed.names.object.as_bytes()),
            (Label::Group, placed.names.group.as_bytes()),
            (Label::Material, primitive.material),
        ];
        for ((label, name), last) in names.into_iter().zip(&mut self.names) {
            if last.replace(name) != Some(name) {
                let counts = self.part.element_counts();
                self.part.labels.note_copied(label, name, counts, 0)?;
            }
        }
        Ok(())
    }

    /// `first` has the index of the primitive's first vertex in each list that it uses.
    fn add_elements(
        &mut self,
        primitive: &PrimitivePlan,
        range: Range<usize>,
        transform: &NodeTransform,
        first: [Option<u32>; 3],
    ) -> Result<()> {
        let shape = primitive.topology.mode.shape();
        let width = shape.least_corners();
        primitive.topology.read(range, &mut self.corners);
        if self.corners.iter().copied().max().is_some_and(|highest| highest as usize >= primitive.vertex_count) {
            self.drop_out_of_range(primitive, width)?;
        }
        if self.corners.is_empty() {
            return Ok(());
        }
        if shape == Shape::Face && transform.mirrors() {
            self.corners.as_chunks_mut::<3>().0.iter_mut().for_each(|triangle| triangle.swap(1, 2));
        }
        let elements = &mut self.part.elements[shape as usize];
        let before = elements.corners();
        for (indices, first) in elements.indices.iter_mut().zip(first) {
            let Some(first) = first else { continue };
            indices.pad(before, NO_INDEX);
            for (slot, &corner) in indices.lengthen(self.corners.len()).iter_mut().zip(&self.corners) {
                *slot = first.wrapping_add(corner);
            }
        }
        elements.add(width as u32, self.corners.len() / width);
        Ok(())
    }

    fn drop_out_of_range(&mut self, primitive: &PrimitivePlan, width: usize) -> Result<()> {
        let count = primitive.vertex_count;
        let mut kept = Vec::new();
        for element in self.corners.chunks_exact(width) {
            let Some(index) = element.iter().find(|&&index| index as usize >= count) else {
                kept.extend_from_slice(element);
                continue;
            };
            let message =
                || format!("{}: the index {index} is out of range for {count} vertices", place_of(primitive.id));
            if !self.params.skip_invalid {
                return Err(Error::new(ErrorKind::Index, message()).skippable());
            }
            self.part.warnings.add(WarningKind::SkippedInvalid, None, message);
        }
        self.corners = kept;
        Ok(())
    }
}
