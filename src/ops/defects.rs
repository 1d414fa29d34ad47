//! Counts defects that do not make a mesh invalid, but that a check should report.

use std::sync::atomic::Ordering::Relaxed;

use super::vector::triangle_normal;
use crate::diagnostics::error::Result;
use crate::exec::Context;
use crate::mesh::schema::Shape;
use crate::mesh::{Mesh, Span};

fn sum_over(spans: Vec<Span>, context: &Context, count: &(dyn Fn(Span) -> usize + Sync)) -> Result<u64> {
    Ok(context.map_with_progress(spans, |span| Ok(count(span) as u64))?.into_iter().sum())
}

/// Counts the faces that have no area, or that use one position for two neighbouring corners.
pub(crate) fn degenerate_faces(mesh: &Mesh, context: &Context) -> Result<u64> {
    let faces = mesh.faces();
    let positions = mesh.positions();
    let is_degenerate = |own: &[u32]| {
        let first = positions.at(own[0]);
        let is_flat = |pair: &[u32]| triangle_normal([first, positions.at(pair[0]), positions.at(pair[1])]) == [0.0; 3];
        own[0] == own[own.len() - 1]
            || own.windows(2).any(|pair| pair[0] == pair[1])
            || own[1..].windows(2).all(is_flat)
    };
    sum_over(faces.spans(), context, &|span| {
        faces
            .corners_of(span.elements, span.corners.start)
            .filter(|corners| is_degenerate(&faces.indices[0][corners.clone()]))
            .count()
    })
}

/// Counts the positions that no face, line or point uses.
pub(crate) fn unused_positions(mesh: &Mesh, context: &Context) -> Result<u64> {
    if mesh.is_point_cloud() {
        return Ok(0);
    }
    let mut used = context.zeroed::<u64>(mesh.positions().len().div_ceil(64))?;
    let words = used.as_atomic();
    let newly_used = |&&index: &&u32| {
        let word = &words[index as usize / 64];
        let bit = 1 << (index % 64);
        word.load(Relaxed) & bit == 0 && word.fetch_or(bit, Relaxed) & bit == 0
    };
    let count = |shape: Shape| {
        let elements = mesh.elements(shape);
        sum_over(elements.spans(), context, &|span| elements.indices[0][span.corners].iter().filter(newly_used).count())
    };
    Ok(mesh.positions().len() as u64 - Shape::ALL.into_iter().map(count).sum::<Result<u64>>()?)
}
