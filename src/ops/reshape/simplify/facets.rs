//! Handles flat-shaded meshes. Their normals would make every edge a crease, so they are removed before simplifying and
//! computed again afterwards.

use crate::diagnostics::error::Result;
use crate::exec::Context;
use crate::exec::storage::bytes::blocks;
use crate::mesh::schema::{ArrayId, List, Shape};
use crate::mesh::{Mesh, NO_INDEX};
use crate::ops::spill::{CornerPositions, PIECE, RowLookup, corners_in, spans};
use crate::ops::vector::{narrow, triangle_normal, unit};

pub(super) const NORMAL_INDICES: ArrayId = ArrayId::Indices(Shape::Face, List::Normal);

/// Whether only faces have normals, and each face has the same normal at all its corners.
pub(super) fn is_faceted(mesh: &Mesh, context: &Context) -> Result<bool> {
    if mesh.rows(NORMAL_INDICES) == 0
        || !mesh.lines().normal_indices().is_empty()
        || !mesh.points().normal_indices().is_empty()
    {
        return Ok(false);
    }
    let spans = spans(mesh, Shape::Face);
    let table = &mesh.arrays[ArrayId::Normals];
    // The first span is checked alone, since it nearly always shows that a mesh is smooth.
    for spans in [&spans[..1], &spans[1..]] {
        let pieces = spans.iter().map(|span| span.corners.clone());
        let lookup = RowLookup::<[f32; 3]>::new(table, &mesh.arrays[NORMAL_INDICES], pieces, table.len(), context)?;
        let verdicts = context.map_with_progress(spans.iter().enumerate(), |(number, span)| {
            let (indices, normals) = lookup.rows(number)?;
            let is_flat = |own: &[[f32; 3]]| own.iter().all(|normal| *normal == own[0]);
            Ok(!indices.contains(&NO_INDEX)
                && corners_in(mesh, Shape::Face, span).all(|corners| is_flat(&normals[corners])))
        })?;
        if verdicts.contains(&false) {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Gives each face of a mesh of triangles its own normal.
pub(super) fn add_facets(mesh: &mut Mesh, context: &Context) -> Result<()> {
    let count = mesh.faces().len();
    let spans = spans(mesh, Shape::Face);
    let corner_positions = CornerPositions::new(mesh, Shape::Face, &spans, 0, context)?;
    let normals = context.array(12 * count, 0..spans.len(), |span| {
        corner_positions.visit(span, |indices, positions| {
            let normal = |first: u32| triangle_normal([0, 1, 2].map(|corner| positions.at(first + corner)));
            (0..indices.len() as u32)
                .step_by(3)
                .map(|first| narrow(unit(normal(first)).unwrap_or([0.0, 0.0, 1.0])))
                .collect()
        })
    })?;
    drop(corner_positions);
    mesh.arrays[ArrayId::Normals] = normals;
    mesh.arrays[NORMAL_INDICES] =
        context.array(12 * count, blocks(count, PIECE), |faces| Ok(faces.map(|face| [face as u32; 3]).collect()))?;
    Ok(())
}
