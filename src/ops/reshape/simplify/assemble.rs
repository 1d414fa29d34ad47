//! Turns the triangles that remain after the last round back into the faces of a mesh.

use super::patch::Patch;
use super::source::SourceMesh;
use super::surface::WorkingSurface;
use crate::diagnostics::error::Result;
use crate::exec::Context;
use crate::exec::storage::bytes::Bytes;
use crate::mesh::properties::Owner;
use crate::mesh::schema::{ArrayId, List, Shape};
use crate::mesh::{Label, Mesh};
use crate::ops::labels::LabelChanges;
use crate::ops::spill::{BinnedWords, Bins, BlockId, gathered};

/// The input mesh with the triangles of `surface` as its faces, grouped by class. It still has all its vertices.
pub(super) fn assembled(source: &SourceMesh, surface: &WorkingSurface, context: &Context) -> Result<Mesh> {
    let format = &source.format;
    // A record is a triangle's class, its three indices in each list, and the face whose properties it takes.
    let lists: Vec<(List, usize)> =
        List::ALL.into_iter().filter_map(|list| Some((list, format.indices[list as usize]?))).collect();
    let width = 1 + 3 * lists.len() + usize::from(format.face_width > 0);
    let bin_count = source.classes.len().min(Bins::most(context));
    let distribute = |patch: Patch| {
        let mut triangles: Vec<(u32, [u32; 3])> = (0..).zip(patch.corners.as_chunks().0.iter().copied()).collect();
        triangles.sort_by_key(|(_, vertices)| patch.vertex(vertices[0], format)[format.class]);
        let mut records = Vec::with_capacity(width * triangles.len());
        for (triangle, vertices) in triangles {
            let corners = vertices.map(|vertex| patch.vertex(vertex, format));
            records.push(corners[0][format.class]);
            records.extend(lists.iter().flat_map(|&(_, word)| corners.map(|corner| corner[word])));
            records.extend(patch.face(triangle, format).first());
        }
        let bin_of = |record: &[u32]| (u64::from(record[0]) * bin_count as u64 / source.classes.len() as u64) as usize;
        BinnedWords::new(&records, width, bin_count, bin_of)
    };
    let mut bins = Bins::new(bin_count, context);
    surface.read(context, distribute, |sorted| bins.add(&sorted))?;
    bins.close()?;

    let block_ids: Vec<BlockId> = (0..bin_count).flat_map(|bin| bins.block_ids(bin)).copied().collect();
    let words_at = |start: usize, count: usize, block_id: BlockId| -> Result<Vec<u32>> {
        Ok(bins
            .block(block_id)?
            .chunks_exact(width)
            .flat_map(|record| &record[start..start + count])
            .copied()
            .collect())
    };
    let column = |start, count| {
        context.array(4 * count * surface.triangles(), &block_ids, |&block_id| words_at(start, count, block_id))
    };
    let mut mesh = source.mesh.clone();
    mesh.arrays[ArrayId::Sizes(Shape::Face)] = Bytes::default();
    for (number, &(list, _)) in lists.iter().enumerate() {
        mesh.arrays[ArrayId::Indices(Shape::Face, list)] = column(1 + 3 * number, 3)?;
    }
    if format.face_width > 0 {
        let faces = column(width - 1, 1)?;
        for property in mesh.properties.iter_mut().filter(|property| property.owner == Owner::Face) {
            // Values are only copied, so one type of each size serves for all.
            let gather = match property.data_type.size() {
                1 => gathered::<u8>,
                2 => gathered::<u16>,
                4 => gathered::<u32>,
                _ => gathered::<u64>,
            };
            property.bytes = gather(&property.bytes, &faces, context)?;
        }
        mesh.properties.retain(|property| !property.bytes.is_empty());
    }
    let mut changes = Label::ALL.map(|_| LabelChanges::default());
    let mut first = 0;
    context.map_in_order_with_progress(
        &block_ids,
        |&block_id| words_at(0, 1, block_id),
        |classes| {
            for run in classes.chunk_by(|a, b| a == b) {
                for (changes, name) in changes.iter_mut().zip(source.classes[run[0] as usize]) {
                    changes.name_from(first, name);
                }
                first += run.len();
            }
            Ok(())
        },
    )?;
    for (label, changes) in Label::ALL.into_iter().zip(changes) {
        mesh.arrays[ArrayId::Runs(Shape::Face, label)] = changes.into_bytes();
    }
    Ok(mesh)
}
