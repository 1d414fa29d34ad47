//! Drops elements and vertices, and everything that goes with them.

use crate::diagnostics::error::Result;
use crate::exec::Context;
use crate::exec::storage::bytes::{Bytes, blocks};
use crate::mesh::properties::Owner;
use crate::mesh::schema::{ArrayId, List, Shape};
use crate::mesh::{Label, Mesh, NO_INDEX, Span};
use crate::ops::binding::is_by_position;
use crate::ops::labels::LabelChanges;
use crate::ops::spill::{PIECE, Selection, SelectionBuilder, corners_in, map_rows, read, spans};

/// The arrays that a list's indices refer to.
pub(in crate::ops) fn arrays_of(list: List) -> &'static [ArrayId] {
    match list {
        List::Position => &[ArrayId::Positions, ArrayId::Colors, ArrayId::Alphas, ArrayId::Weights],
        List::Texcoord => &[ArrayId::Texcoords, ArrayId::TexcoordDepths],
        List::Normal => &[ArrayId::Normals],
    }
}

/// The lists that have one entry for each position, starting with the positions themselves.
pub(in crate::ops) fn lists_by_position(mesh: &Mesh) -> Vec<List> {
    List::ALL.into_iter().filter(|&list| list == List::Position || is_by_position(mesh, list)).collect()
}

fn keep_properties(mesh: &mut Mesh, owner: Owner, kept: &Selection, context: &Context) -> Result<()> {
    for property in mesh.properties.iter_mut().filter(|property| property.owner == owner) {
        property.bytes = kept.filter(&property.bytes, context)?;
    }
    mesh.properties.retain(|property| !property.bytes.is_empty());
    Ok(())
}

fn keep_entries(mesh: &mut Mesh, list: List, kept: &Selection, context: &Context) -> Result<()> {
    for &id in arrays_of(list) {
        mesh.arrays[id] = kept.filter(&mesh.arrays[id], context)?;
    }
    Ok(())
}

/// Keeps the selected positions with all their attributes. The caller must renumber the indices.
pub(in crate::ops) fn keep_positions(mesh: &mut Mesh, kept: &Selection, context: &Context) -> Result<()> {
    for list in lists_by_position(mesh) {
        keep_entries(mesh, list, kept, context)?;
    }
    keep_properties(mesh, Owner::Position, kept, context)
}

/// Keeps the selected elements with their labels and properties.
pub(in crate::ops) fn keep_elements(mesh: &mut Mesh, shape: Shape, kept: &Selection, context: &Context) -> Result<()> {
    if kept.is_all() {
        return Ok(());
    }
    let old = mesh.clone();
    let mut spans = spans(&old, shape);
    spans.retain(|span| kept.rank(span.elements.start) < kept.rank(span.elements.end));
    for id in List::ALL.map(|list| ArrayId::Indices(shape, list)).into_iter().filter(|&id| old.rows(id) > 0) {
        let kept_corners = |span: &Span| {
            let indices = read::<u32>(&old.arrays[id], span.corners.clone());
            let elements = corners_in(&old, shape, span).zip(span.elements.clone());
            Ok(elements.filter(|&(_, element)| kept.has(element)).flat_map(|(own, _)| &indices[own]).copied().collect())
        };
        mesh.arrays[id] =
            context.array(4 * spans.iter().map(|span| span.corners.len()).sum::<usize>(), &spans, kept_corners)?;
    }
    let has_least_sizes = mesh.rows(ArrayId::Indices(shape, List::Position)) == kept.count() * shape.least_corners();
    let sizes = ArrayId::Sizes(shape);
    mesh.arrays[sizes] = if has_least_sizes { Bytes::default() } else { kept.filter(&old.arrays[sizes], context)? };
    for label in Label::ALL {
        let mut changes = LabelChanges::default();
        for run in old.elements(shape).runs(label) {
            let first = kept.rank(run.elements.start);
            if first < kept.rank(run.elements.end) {
                changes.name_from(first, run.name);
            }
        }
        mesh.arrays[ArrayId::Runs(shape, label)] = changes.into_bytes();
    }
    if shape == Shape::Face { keep_properties(mesh, Owner::Face, kept, context) } else { Ok(()) }
}

/// Drops the positions, texture coordinates and normals that no element uses. `by_position` is what
/// [`lists_by_position`] gave before any element was dropped.
pub(in crate::ops) fn drop_unused(mesh: &mut Mesh, by_position: &[List], context: &Context) -> Result<()> {
    // Positions come last. By then an unused list is empty, and cannot be mistaken for one that goes by position.
    for list in
        [List::Texcoord, List::Normal].into_iter().filter(|list| !by_position.contains(list)).chain([List::Position])
    {
        let selected = SelectionBuilder::new(mesh.rows(list.array()))?;
        let ids = Shape::ALL.map(|shape| ArrayId::Indices(shape, list));
        for id in ids {
            let has_indices = context.map_with_progress(blocks(mesh.rows(id), PIECE), |piece| {
                let indices = read::<u32>(&mesh.arrays[id], piece).into_iter().filter(|&index| index != NO_INDEX);
                Ok(indices.inspect(|&index| selected.select(index as usize)).count() > 0)
            })?;
            if !has_indices.contains(&true) {
                mesh.arrays[id] = Bytes::default();
            }
        }
        let used = selected.finish();
        match list {
            _ if used.is_all() => continue,
            List::Position => keep_positions(mesh, &used, context)?,
            _ => keep_entries(mesh, list, &used, context)?,
        }
        for id in ids {
            let renumbered = |index: u32| if index == NO_INDEX { index } else { used.rank(index as usize) as u32 };
            mesh.arrays[id] = map_rows(&mesh.arrays[id], context, renumbered)?;
        }
    }
    Ok(())
}
