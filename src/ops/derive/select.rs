//! Keeps the faces or the positions that a mask selects.

use crate::diagnostics::error::{Error, Result};
use crate::exec::Context;
use crate::exec::storage::bytes::blocks;
use crate::mesh::Mesh;
use crate::mesh::schema::{ArrayId, List, Shape};
use crate::ops::reshape::keep::{arrays_of, drop_unused, keep_elements, keep_positions, lists_by_position};
use crate::ops::spill::{PIECE, Selection, SelectionBuilder, corners_in, map_rows, read, spans};

/// The selected faces of a verified mesh, with the vertices that they use.
pub(crate) fn select_faces(mesh: &Mesh, mask: &[bool], context: &Context) -> Result<Mesh> {
    let faces = from_mask(mask, mesh.faces().len(), "faces", context)?;
    let mut kept = Mesh { unverified: None, ..mesh.clone() };
    keep_elements(&mut kept, Shape::Face, &faces, context)?;
    for shape in [Shape::Line, Shape::Point] {
        let none = SelectionBuilder::new(mesh.elements(shape).len())?.finish();
        keep_elements(&mut kept, shape, &none, context)?;
    }
    drop_unused(&mut kept, &lists_by_position(mesh), context)?;
    Ok(kept)
}

/// The selected positions of a verified mesh, with the elements that use no others.
pub(crate) fn select_positions(mesh: &Mesh, mask: &[bool], context: &Context) -> Result<Mesh> {
    let positions = from_mask(mask, mesh.positions().len(), "positions", context)?;
    let mut kept = Mesh { unverified: None, ..mesh.clone() };
    for shape in Shape::ALL {
        keep_elements(&mut kept, shape, &elements_within(mesh, shape, &positions, context)?, context)?;
    }
    drop_unused_attributes(&mut kept, &lists_by_position(mesh), context)?;
    keep_positions(&mut kept, &positions, context)?;
    for id in Shape::ALL.map(|shape| ArrayId::Indices(shape, List::Position)) {
        kept.arrays[id] = map_rows(&kept.arrays[id], context, |index: u32| positions.rank(index as usize) as u32)?;
    }
    Ok(kept)
}

fn from_mask(mask: &[bool], rows: usize, noun: &str, context: &Context) -> Result<Selection> {
    if mask.len() != rows {
        return Err(Error::invalid(format!("the mask has {} entries, but the mesh has {rows} {noun}", mask.len())));
    }
    let selected = SelectionBuilder::new(rows)?;
    context.for_each(blocks(rows, PIECE), |piece| {
        for row in piece.filter(|&row| mask[row]) {
            selected.select(row);
        }
        Ok(())
    })?;
    Ok(selected.finish())
}

/// The elements whose corners are all among these positions.
fn elements_within(mesh: &Mesh, shape: Shape, positions: &Selection, context: &Context) -> Result<Selection> {
    let selected = SelectionBuilder::new(mesh.elements(shape).len())?;
    context.for_each_with_progress(spans(mesh, shape), |span| {
        let indices = read::<u32>(&mesh.arrays[ArrayId::Indices(shape, List::Position)], span.corners.clone());
        for (corners, element) in corners_in(mesh, shape, &span).zip(span.elements.clone()) {
            if indices[corners].iter().all(|&index| positions.has(index as usize)) {
                selected.select(element);
            }
        }
        Ok(())
    })?;
    Ok(selected.finish())
}

/// Like [`drop_unused`], but it leaves the positions and what goes with them.
fn drop_unused_attributes(mesh: &mut Mesh, by_position: &[List], context: &Context) -> Result<()> {
    let is_indexed = |list: &List| !by_position.contains(list) && mesh.rows(list.array()) > 0;
    let indexed: Vec<List> = List::ALL.into_iter().filter(is_indexed).collect();
    if indexed.is_empty() {
        return Ok(());
    }
    let mut compact = mesh.clone();
    drop_unused(&mut compact, by_position, context)?;
    for list in indexed {
        for id in arrays_of(list).iter().copied().chain(Shape::ALL.map(|shape| ArrayId::Indices(shape, list))) {
            mesh.arrays[id] = compact.arrays[id].clone();
        }
    }
    Ok(())
}
