//! Simplifies a mesh of any size by collapsing edges, and measures how far that moves it.

mod assemble;
mod cells;
mod collapse;
mod distance;
mod estimate;
mod face_values;
mod facets;
mod gaps;
mod nearby;
mod partition;
mod patch;
mod prepared;
mod quadric;
mod queue;
mod rounds;
mod samples;
mod source;
mod surface;
mod topology;

use std::sync::atomic::Ordering::Relaxed;

use self::rounds::Rounds;
use self::source::SourceMesh;
use self::surface::WorkingSurface;
use super::Dropped;
use super::keep::{drop_unused, lists_by_position};
use super::thin::thinned;
use super::weld::welded;
use crate::diagnostics::error::Result;
use crate::diagnostics::warning::{WarningKind, Warnings};

use crate::exec::Context;
use crate::exec::storage::bytes::Bytes;
use crate::mesh::Mesh;
use crate::mesh::schema::ArrayId;
use crate::ops::{Settings, Simplification};

pub(super) fn simplified(
    mut mesh: Mesh,
    settings: &Settings,
    dropped: &Dropped,
    context: &Context,
    warnings: &mut Warnings,
) -> Result<(Mesh, Simplification)> {
    let is_cloud = mesh.faces().is_empty() && mesh.lines().is_empty();
    let (mesh, report) = if is_cloud {
        thinned(mesh, settings, context, warnings)?
    } else {
        let report = simplify_faces(&mut mesh, settings, dropped, context, warnings)?;
        (mesh, report)
    };
    let Some(target) = settings.target.map(|target| target.of(report.before)).filter(|&target| report.after > target)
    else {
        return Ok((mesh, report));
    };
    let noun = if is_cloud { "points" } else { "triangles" };
    let (cause, options): (_, &[_]) = if is_cloud || settings.max_error.is_some_and(|most| report.error > most / 2.0) {
        ("fewer would pass the largest error allowed", &["max_error"])
    } else if !mesh.faces().texcoord_indices().is_empty() && !dropped.texcoords {
        (
            "seams between texture islands, materials and groups hold the rest; baking the colours first removes the islands",
            &["bake_colors"],
        )
    } else {
        ("seams between materials and groups, the shape itself or the largest error allowed hold the rest", &[])
    };
    let message = format!("simplifying stopped at {} {noun}, not {target}: {cause}", report.after);
    warnings.add(WarningKind::TargetMissed, None, || message);
    warnings.suggest(WarningKind::TargetMissed, options);
    Ok((mesh, report))
}

fn simplify_faces(
    mesh: &mut Mesh,
    settings: &Settings,
    dropped: &Dropped,
    context: &Context,
    warnings: &mut Warnings,
) -> Result<Simplification> {
    let before = (mesh.faces().position_indices().len() - 2 * mesh.faces().len()) as u64;
    let target = settings.target.map_or(0, |target| target.of(before));
    if before <= target {
        warnings
            .add_many(WarningKind::UnusedOption, u64::from(before == 0), None, || "lines are not simplified".into());
        return Ok(Simplification { before, after: before, error: 0.0, is_point_cloud: false });
    }
    let is_faceted = facets::is_faceted(mesh, context)?;
    if is_faceted {
        mesh.arrays[facets::NORMAL_INDICES] = Bytes::default();
        mesh.arrays[ArrayId::Normals] = Bytes::default();
    }
    let source = SourceMesh::new(mesh, dropped, settings.max_error.is_some())?;
    let mut rounds = Rounds::new(&source.format, target as usize, settings.max_error, context);
    let surface = rounds.run(WorkingSurface::Mesh(&source))?;
    let error = rounds.error();
    let mut result = assemble::assembled(&source, &surface, context)?;
    drop(surface);
    warnings.add_many(WarningKind::ValueReplaced, source.dropped.load(Relaxed), None, || {
        "triangles on positions that are not finite were dropped".into()
    });
    drop_unused(&mut result, &lists_by_position(mesh), context)?;
    // Where the input repeats a position, two cells may each have kept another copy.
    *mesh = welded(result, context)?;
    if is_faceted {
        facets::add_facets(mesh, context)?;
    }
    Ok(Simplification { before, after: mesh.faces().len() as u64, error, is_point_cloud: false })
}
