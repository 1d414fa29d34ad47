//! Transforms a mesh by an affine matrix, which includes scaling it and changing its up axis.

mod affine;
mod harmonics;
mod splats;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use self::affine::{Affine, IDENTITY, times};
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::exec::Context;
use crate::mesh::origin::is_finite;
use crate::mesh::schema::{ArrayId, List, Shape};
use crate::mesh::{Mesh, Metadata, Precision, Span, far, positions};
use crate::ops::Up;
use crate::ops::spill::{corners_in, map_rows, read, spans};
use crate::ops::vector::{Vector, add, dot, narrow, unit};

/// Scales a mesh, and rotates it to the up axis `to` if that is given.
pub(super) fn transformed(
    mut mesh: Mesh,
    scale: f64,
    to: Option<Up>,
    context: &Context,
    warnings: &mut Warnings,
) -> Result<Mesh> {
    if scale == 1.0 && to.is_none() {
        return Ok(mesh);
    }
    let turn = match to {
        Some(Up::Y) => [[1.0, 0.0, 0.0], [0.0, 0.0, 1.0], [0.0, -1.0, 0.0]],
        Some(Up::Z) => [[1.0, 0.0, 0.0], [0.0, 0.0, -1.0], [0.0, 1.0, 0.0]],
        None => IDENTITY,
    };
    if mesh.origin().is_some_and(|origin| !is_finite(origin.map(|coordinate| coordinate * scale))) {
        return Err(Error::invalid(format!("a scale of {scale:e} makes the origin infinite")).suggesting(&["scale"]));
    }
    let affine = Affine { linear: turn.map(|row| row.map(|entry| entry * scale)), translation: [0.0; 3] };
    let out_of_range = apply(&mut mesh, &affine, context)?;
    // Turning to z up brings a mesh into the axes of its coordinate system, and not out of them.
    let crs = mesh.metadata.crs.clone().filter(|_| scale == 1.0 && to == Some(Up::Z));
    mesh.metadata = Metadata { crs, ..mesh.metadata.moved() };
    if let Some(to) = to {
        mesh.metadata.is_z_up = to == Up::Z && mesh.crs().is_some();
    }
    warnings.add_many(WarningKind::ValueReplaced, out_of_range, None, || {
        format!("a scale of {scale:e} takes positions out of the range of their type")
    });
    Ok(mesh)
}

impl Mesh {
    pub(crate) fn transformed_in(&self, matrix: [[f64; 4]; 4], context: &Context) -> Result<Mesh> {
        let affine = Affine::new(matrix)?;
        context.check_cancelled()?;
        self.verify_with(context)?;
        let mut mesh = Mesh { unverified: None, metadata: Metadata::default(), ..self.clone() };
        if apply(&mut mesh, &affine, context)? > 0 || !mesh.origin().is_none_or(is_finite) {
            return Err(Error::invalid("the matrix takes positions out of the range of their type"));
        }
        Ok(mesh)
    }
}

/// Transforms the mesh in place. Returns the number of positions that overflowed, or underflowed to zero.
fn apply(mesh: &mut Mesh, affine: &Affine, context: &Context) -> Result<u64> {
    splats::transform(mesh, affine, context)?;
    let out_of_range = move_positions(mesh, affine, context)?;
    let for_normals = affine.for_normals();
    if for_normals != IDENTITY {
        // A normal keeps the length that it was written with.
        let turned = |normal: [f32; 3]| {
            let normal = normal.map(f64::from);
            let after = times(&for_normals, normal);
            let length = dot(normal, normal).sqrt();
            narrow(unit(after).map_or(after, |direction| direction.map(|part| part * length)))
        };
        mesh.arrays[ArrayId::Normals] = map_rows(&mesh.arrays[ArrayId::Normals], context, turned)?;
    }
    if affine.mirrors() {
        reverse_faces(mesh, context)?;
    }
    Ok(out_of_range)
}

fn move_positions(mesh: &mut Mesh, affine: &Affine, context: &Context) -> Result<u64> {
    // If the mesh has an origin, the translation is applied to that, so that the positions stay small.
    let local = if mesh.origin().is_some() { Affine { translation: [0.0; 3], ..*affine } } else { *affine };
    mesh.encoding.origin = mesh.origin().map(|origin| affine.moved(origin));
    let precision = if is_moved_far(mesh, &local, context)? { Precision::F64 } else { mesh.encoding.precision };
    let out_of_range = AtomicU64::new(0);
    let moved = |before: Vector| {
        let stretched = times(&local.linear, before);
        let exact = add(stretched, local.translation);
        let after = if precision == Precision::F32 { narrow(exact).map(f64::from) } else { exact };
        let has_vanished = after == [0.0; 3] && before != [0.0; 3] && local.translation == [0.0; 3];
        if is_finite(before) && (!is_finite(after) || has_vanished) {
            out_of_range.fetch_add(1, Relaxed);
        }
        after
    };
    let positions = &mesh.arrays[ArrayId::Positions];
    mesh.arrays[ArrayId::Positions] = match (mesh.encoding.precision, precision) {
        (Precision::F32, Precision::F32) => {
            map_rows(positions, context, |own: [f32; 3]| narrow(moved(own.map(f64::from))))?
        }
        (Precision::F32, Precision::F64) => map_rows(positions, context, |own: [f32; 3]| moved(own.map(f64::from)))?,
        (Precision::F64, _) => map_rows(positions, context, moved)?,
    };
    mesh.encoding.precision = precision;
    Ok(out_of_range.into_inner())
}

/// Whether a translation takes f32 positions so far from 0 that they would lose digits.
fn is_moved_far(mesh: &Mesh, affine: &Affine, context: &Context) -> Result<bool> {
    if mesh.encoding.precision != Precision::F32 || affine.translation == [0.0; 3] {
        return Ok(false);
    }
    let Some(bounds) = mesh.bounds_with(context)? else { return Ok(false) };
    let corner = |number: usize| affine.moved([0, 1, 2].map(|axis| bounds[number >> axis & 1][axis]));
    Ok((0..8).map(|number| Some([corner(number); 2])).fold(None, positions::union).is_some_and(far::is_far))
}

/// Reverses the winding. Each face keeps its first corner, so that it is cut into the same triangles as before.
fn reverse_faces(mesh: &mut Mesh, context: &Context) -> Result<()> {
    let spans = spans(mesh, Shape::Face);
    for id in List::ALL.map(|list| ArrayId::Indices(Shape::Face, list)) {
        if mesh.arrays[id].is_empty() {
            continue;
        }
        let reversed = |span: &Span| {
            let mut indices = read::<u32>(&mesh.arrays[id], span.corners.clone());
            for corners in corners_in(mesh, Shape::Face, span) {
                indices[corners][1..].reverse();
            }
            Ok(indices)
        };
        mesh.arrays[id] = context.array(mesh.arrays[id].len(), &spans, reversed)?;
    }
    Ok(())
}
