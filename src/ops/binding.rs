//! Decides whether texture coordinates or normals that no corner indexes belong to the positions.
//!
//! Many files, such as PLY and scans in OBJ, store one value for each position and no separate indices. An array is
//! taken to be of that kind, or *by position*, if it is as long as the positions.

use crate::mesh::Mesh;
use crate::mesh::schema::{ArrayId, List, Shape};

fn is_indexed(mesh: &Mesh, shape: Shape, list: List) -> bool {
    !mesh.arrays[ArrayId::Indices(shape, list)].is_empty()
}

/// Whether faces take their values in `list` by position. Lines and points may still index the list.
pub(crate) fn is_by_position_for_faces(mesh: &Mesh, list: List) -> bool {
    !is_indexed(mesh, Shape::Face, list) && mesh.rows(list.array()) == mesh.positions().len()
}

/// Whether all elements take their values in `list` by position, so that its rows can be dropped or reordered together
/// with the positions.
pub(crate) fn is_by_position(mesh: &Mesh, list: List) -> bool {
    is_by_position_for_faces(mesh, list)
        && !is_indexed(mesh, Shape::Line, list)
        && !is_indexed(mesh, Shape::Point, list)
}
