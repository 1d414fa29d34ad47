//! Crops a mesh to a box. An element is kept whole if the mean of its corners is inside.

use super::keep::{drop_unused, keep_elements, keep_positions, lists_by_position};
use crate::diagnostics::error::Result;
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::exec::Context;
use crate::exec::storage::bytes::blocks;
use crate::mesh::schema::Shape;
use crate::mesh::{Bounds, Mesh};
use crate::ops::spill::{CornerPositions, PIECE, Selection, SelectionBuilder, corners_in, read_positions, spans};
use crate::ops::vector::{Vector, add};

pub(super) fn cropped(mesh: Mesh, [low, high]: Bounds, context: &Context, warnings: &mut Warnings) -> Result<Mesh> {
    let origin = mesh.origin().unwrap_or_default();
    let is_inside = |position: Vector| {
        let point = add(position, origin);
        (0..3).all(|axis| point[axis].is_finite() && low[axis] <= point[axis] && point[axis] < high[axis])
    };
    let mut kept = mesh.clone();
    if mesh.is_point_cloud() {
        let selected = SelectionBuilder::new(mesh.positions().len())?;
        context.for_each_with_progress(blocks(mesh.positions().len(), PIECE), |piece| {
            let rows = read_positions(&mesh, piece.clone()).into_iter().zip(piece);
            for (position, row) in rows {
                if is_inside(position) {
                    selected.select(row);
                }
            }
            Ok(())
        })?;
        keep_positions(&mut kept, &selected.finish(), context)?;
    } else {
        for shape in Shape::ALL {
            keep_elements(&mut kept, shape, &elements_inside(&mesh, shape, is_inside, context)?, context)?;
        }
        drop_unused(&mut kept, &lists_by_position(&mesh), context)?;
    }
    if kept.positions().is_empty() {
        let extent = mesh.bounds_with(context)?.map(|bounds| bounds.map(|corner| add(corner, origin)));
        let place = extent.map(|[low, high]| format!(": the mesh reaches from {low:?} to {high:?}"));
        warnings.add(WarningKind::EmptyCrop, None, || format!("the crop leaves nothing{}", place.unwrap_or_default()));
        warnings.suggest(WarningKind::EmptyCrop, &["crop"]);
    }
    Ok(kept)
}

fn elements_inside(
    mesh: &Mesh,
    shape: Shape,
    is_inside: impl Fn(Vector) -> bool + Sync,
    context: &Context,
) -> Result<Selection> {
    let spans = spans(mesh, shape);
    let selected = SelectionBuilder::new(mesh.elements(shape).len())?;
    let corner_positions = CornerPositions::new(mesh, shape, &spans, 0, context)?;
    context.for_each_with_progress(spans.iter().enumerate(), |(number, span)| {
        corner_positions.visit(number, |_, positions| {
            for (corners, element) in corners_in(mesh, shape, span).zip(span.elements.clone()) {
                let sum = corners.clone().map(|corner| positions.at(corner as u32)).fold([0.0; 3], add);
                if is_inside(sum.map(|coordinate| coordinate / corners.len() as f64)) {
                    selected.select(element);
                }
            }
        })
    })?;
    Ok(selected.finish())
}
