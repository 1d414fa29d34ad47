//! Scales a mesh, and turns it to another up axis.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::geometry::Up;
use crate::geometry::room::Room;
use crate::geometry::vector::{Vector, narrow};
use crate::mesh::origin::is_finite;
use crate::mesh::schema::ArrayId;
use crate::mesh::{Mesh, Precision};

/// `to` is the new up axis, if it changes. Subtracting from zero negates without making -0.
fn turned([x, y, z]: Vector, to: Option<Up>) -> Vector {
    match to {
        Some(Up::Y) => [x, z, 0.0 - y],
        Some(Up::Z) => [x, 0.0 - z, y],
        None => [x, y, z],
    }
}

pub(super) fn transformed(
    mut mesh: Mesh,
    scale: f64,
    to: Option<Up>,
    room: &Room,
    warnings: &mut Warnings,
) -> Result<Mesh> {
    if scale == 1.0 && to.is_none() {
        return Ok(mesh);
    }
    let moved = |point: Vector| turned(point.map(|coordinate| coordinate * scale), to);
    mesh.encoding.origin = mesh.origin().map(moved);
    if mesh.origin().is_some_and(|origin| !is_finite(origin)) {
        return Err(Error::invalid(format!("a scale of {scale:e} makes the origin infinite")).suggesting(&["scale"]));
    }
    let spoilt = AtomicU64::new(0);
    let check = |before: Vector, after: Vector| {
        if is_finite(before) && (!is_finite(after) || (after == [0.0; 3] && before != [0.0; 3])) {
            spoilt.fetch_add(1, Relaxed);
        }
    };
    let positions = &mesh.arrays[ArrayId::Positions];
    mesh.arrays[ArrayId::Positions] = match mesh.encoding.precision {
        Precision::F32 => room.changed(positions, |position: [f32; 3]| {
            let after = narrow(moved(position.map(f64::from)));
            check(position.map(f64::from), after.map(f64::from));
            after
        })?,
        Precision::F64 => room.changed(positions, |position: Vector| {
            check(position, moved(position));
            moved(position)
        })?,
    };
    warnings.add_many(WarningKind::ValueReplaced, spoilt.into_inner(), None, || {
        format!("a scale of {scale:e} takes positions out of the range of their type")
    });
    if to.is_some() {
        let turn = |normal: [f32; 3]| narrow(turned(normal.map(f64::from), to));
        mesh.arrays[ArrayId::Normals] = room.changed(&mesh.arrays[ArrayId::Normals], turn)?;
    }
    Ok(mesh)
}
