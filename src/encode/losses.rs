//! Names the parts of a mesh that an output leaves out, for the warning about them.

use crate::diagnostics::error::Result;
use crate::exec::Context;
use crate::mesh::schema::List;
use crate::mesh::{Label, Mesh};
use crate::ops::defects::unused_positions;

/// Something that a mesh may have.
#[derive(Clone, Copy)]
pub(super) enum Content {
    Texcoords,
    Normals,
    Colors,
    Alphas,
    Weights,
    Depths,
    Lines,
    Points,
    Names(Label),
    PositionProperties,
    FaceProperties,
}

/// What few formats hold.
const RARELY_HELD: [Content; 6] = [
    Content::Weights,
    Content::Depths,
    Content::Names(Label::Group),
    Content::Names(Label::Smoothing),
    Content::PositionProperties,
    Content::FaceProperties,
];

/// The names of those of `contents`, and of what few formats hold, that the mesh has.
pub(super) fn present(mesh: &Mesh, contents: &[Content]) -> Vec<&'static str> {
    present_of(mesh, &[contents, &RARELY_HELD].concat())
}

/// The names of those of `contents` that the mesh has.
pub(super) fn present_of(mesh: &Mesh, contents: &[Content]) -> Vec<&'static str> {
    let describe = |content: Content| match content {
        Content::Texcoords => ("texture coordinates", mesh.texcoords().len()),
        Content::Normals => ("normals", mesh.normals().len()),
        Content::Colors => ("vertex colours", mesh.colors().len()),
        Content::Alphas => ("vertex opacity", mesh.alphas().len()),
        Content::Weights => ("vertex weights", mesh.weights().len()),
        Content::Depths => ("third texture coordinates", mesh.texcoord_depths().len()),
        Content::Lines => ("lines", mesh.lines().len()),
        Content::Points => ("point elements", mesh.points().len()),
        Content::PositionProperties => ("position properties", mesh.position_properties().count()),
        Content::FaceProperties => ("face properties", mesh.face_properties().count()),
        Content::Names(label) => {
            (["objects", "groups", "materials", "smoothing groups"][label as usize], mesh.names(label).len())
        }
    };
    contents.iter().map(|&content| describe(content)).filter(|&(_, count)| count > 0).map(|(name, _)| name).collect()
}

/// The loss of a format that holds positions only as the corners of elements, if the mesh has other positions.
pub(super) fn unused(mesh: &Mesh, context: &Context) -> Result<Option<&'static str>> {
    let is_lost = !mesh.is_point_cloud() && unused_positions(mesh, context)? > 0;
    Ok(is_lost.then_some("positions that nothing uses"))
}

/// What any format of points alone leaves out.
pub(super) fn beyond_points(mesh: &Mesh) -> Vec<&'static str> {
    use Content::*;
    let mut lost = Vec::new();
    if !mesh.faces().is_empty() {
        lost.push("faces");
    }
    if mesh.by_position(List::Normal, mesh.normals()).len() < mesh.normals().len() {
        lost.push("normals that belong to faces");
    }
    lost.extend(present_of(mesh, &[Lines, Texcoords, Depths, Weights, FaceProperties]));
    lost.extend(present_of(mesh, &Label::ALL.map(Names)));
    lost
}
