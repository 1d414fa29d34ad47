//! Measures the area, volume, edges and connected components of a mesh of any size.

mod components;
mod edges;
mod sums;

use self::edges::EdgeCounts;
use self::sums::FaceSums;
use super::settings::BaseLevel;
use super::vector::add;
use super::{Measures, Up};
use crate::diagnostics::error::Result;
use crate::exec::Context;
use crate::mesh::schema::{ArrayId, List, Shape};
use crate::mesh::{Bounds, Mesh, far};
use crate::ops::spill::spans;

const CORNERS: ArrayId = ArrayId::Indices(Shape::Face, List::Position);

pub(crate) fn measure(mesh: &Mesh, base: Option<BaseLevel>, context: &Context) -> Result<Measures> {
    context.check_cancelled()?;
    mesh.verify_with(context)?;
    let bounds = mesh.bounds_with(context)?.unwrap_or_default();
    let spans = spans(mesh, Shape::Face);
    let sums = FaceSums::of(mesh, bounds, base.map(|base| base.height), &spans, context)?;
    let joined = bare_faces(mesh).welded(context)?;
    let edges = EdgeCounts::of(&joined, &spans, context)?;
    let base =
        base.map(|BaseLevel { height, up }| (up.unwrap_or_else(|| likely_up(mesh, bounds, &sums, &edges)), height));
    let volume = match base {
        Some((up, _)) => volume_above(&sums, &edges, up),
        None if edges.enclose() && !sums.lacks_faces => Some(sums.volume),
        None => None,
    };
    Ok(Measures {
        area: sums.area,
        volume,
        base,
        components: components::count(&joined, &spans, context)?,
        boundary_edges: edges.boundary,
        non_manifold_edges: edges.non_manifold,
        watertight: edges.shared > 0 && edges.boundary == 0 && edges.non_manifold == 0,
    })
}

/// A mesh of only the positions and faces, so that no colour or normal keeps equal positions from being welded.
fn bare_faces(mesh: &Mesh) -> Mesh {
    let mut bare = Mesh { encoding: mesh.encoding, ..Mesh::default() };
    if !mesh.faces().is_empty() {
        for id in [ArrayId::Positions, CORNERS, ArrayId::Sizes(Shape::Face)] {
            bare.arrays[id] = mesh.arrays[id].clone();
        }
    }
    bare
}

/// Guesses the up axis as the one that an open surface mostly faces. If it faces neither, the guess is z for map
/// coordinates and y otherwise.
fn likely_up(mesh: &Mesh, bounds: Bounds, sums: &FaceSums, edges: &EdgeCounts) -> Up {
    let [_, along_y, along_z] = if edges.misoriented == 0 { sums.facing.map(f64::abs) } else { sums.projected };
    let is_z = if along_y.max(along_z) > sums.area / 10.0 {
        along_z > along_y
    } else if let Some(is_z) = mesh.states_z_up() {
        is_z
    } else {
        let [low, high] = bounds.map(|corner| add(corner, mesh.origin().unwrap_or_default()));
        let distance = |axis: usize| 0f64.clamp(low[axis], high[axis]).abs();
        far::is_far([low, high]) && distance(1) > distance(2)
    };
    if is_z { Up::Z } else { Up::Y }
}

/// The volume between the surface and the base level. Faces that point down subtract from those that point up, as under
/// an overhang. If the winding is inconsistent, a face may point down by mistake, so there is then a result only if
/// such faces are negligible.
fn volume_above(sums: &FaceSums, edges: &EdgeCounts, up: Up) -> Option<f64> {
    let [upward, downward] = sums.above[usize::from(up == Up::Z)];
    let is_certain = edges.misoriented == 0 || upward.min(downward) <= 1e-4 * upward.max(downward);
    if sums.area > 0.0 && is_certain { Some((upward - downward).abs()) } else { None }
}
