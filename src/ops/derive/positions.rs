//! Gives a mesh other positions, and normals to match.

use crate::diagnostics::error::{Error, Result};
use crate::exec::Context;
use crate::exec::storage::bytes::Bytes;
use crate::mesh::schema::{ArrayId, List, Shape};
use crate::mesh::{Mesh, NO_INDEX, Positions, Precision};
use crate::ops::single_index::SingleIndex;
use crate::ops::vector::{Vector, add, narrow, polygon_normal, unit};

/// The mesh with as many other positions. The normals of its faces are computed again, and any others are dropped.
pub(crate) fn with_positions(mesh: &Mesh, positions: Positions, context: &Context) -> Result<Mesh> {
    let (given, wanted) = (positions.len(), mesh.positions().len());
    if given != wanted {
        return Err(Error::invalid(format!("there are {given} new positions, but the mesh has {wanted}")));
    }
    mesh.verify_with(context)?;
    let mut moved = Mesh { unverified: None, ..mesh.clone() };
    moved.metadata.records.clear();
    (moved.encoding.precision, moved.arrays[ArrayId::Positions]) = match positions {
        Positions::F32(positions) => (Precision::F32, Bytes::new(positions.to_vec())),
        Positions::F64(positions) => (Precision::F64, Bytes::new(positions.to_vec())),
    };
    let (normals, indices) = normals_of_faces(&moved, context)?;
    for shape in Shape::ALL {
        moved.arrays[ArrayId::Indices(shape, List::Normal)] = Bytes::default();
    }
    moved.arrays[ArrayId::Normals] = normals;
    moved.arrays[ArrayId::Indices(Shape::Face, List::Normal)] = indices;
    Ok(moved)
}

/// New normals and their indices. The corners that shared a normal at a position still do, so hard edges stay hard.
fn normals_of_faces(mesh: &Mesh, context: &Context) -> Result<(Bytes, Bytes)> {
    let faces = mesh.faces();
    let positions = mesh.positions();
    let old = faces.normal_indices();
    let is_by_position = old.is_empty() && mesh.normals().len() == positions.len();
    if faces.is_empty() || (old.is_empty() && !is_by_position) {
        return Ok(Default::default());
    }
    let corners = &mesh.arrays[ArrayId::Indices(Shape::Face, List::Position)];
    let single =
        SingleIndex::new(corners, positions.len(), context, |corner| [old.get(corner).copied().unwrap_or(0), 0])?;
    let new: &[u32] = single.indices.cast();
    let mut sums = context.zeroed::<Vector>(single.vertex_count())?;
    for corners in faces.corners() {
        context.check_cancelled()?;
        let own = &faces.position_indices()[corners.clone()];
        let normal = polygon_normal(own.len(), |corner| positions.at(own[corner]));
        if normal.iter().all(|coordinate| coordinate.is_finite()) {
            for &index in &new[corners] {
                sums[index as usize] = add(sums[index as usize], normal);
            }
        }
    }
    let sums = &*sums;
    let normals = context.collect(sums.len(), |index| narrow(unit(sums[index]).unwrap_or([0.0, 0.0, 1.0])))?;
    let indices = context.collect(old.len(), |corner| if old[corner] == NO_INDEX { NO_INDEX } else { new[corner] })?;
    Ok((normals, indices))
}
