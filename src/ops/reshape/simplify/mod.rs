//! Simplifies a mesh of any size by edge collapse, and measures how far that moves the surface.
//!
//! # The method
//!
//! As in meshoptimizer, a collapse moves one end of an edge onto the other, so the result uses only the input's
//! vertices. Quadric error metrics rank the collapses, and cover texture coordinates, normals and colours as well as
//! the shape. Borders and attribute seams get edge quadrics that hold them in place. A collapse is refused if it would
//! flip a triangle or tear a seam.
//!
//! Two things go beyond that. A quadric is only an average, so the distance from each removed vertex to the new surface
//! is measured too. And the mesh need not fit in memory, because it is simplified in *rounds*:
//!
//! 1. [`source`] reads the faces as patches of triangles.
//! 2. [`partition`] sorts the triangles into the cells of a k-d tree, and locks the vertices that cells share.
//! 3. [`cells`] chooses one error limit for all cells, and simplifies them in parallel with [`collapse`].
//! 4. [`rounds`] repeats that with another partition, which frees the locked vertices. Once the surface is small
//!    enough, a last round simplifies it as a whole.
//! 5. [`assemble`] turns the remaining triangles back into a mesh.
//!
//! # Terms
//!
//! - A *patch* is a set of triangles with its own copy of their vertices, stored as 32-bit *words*.
//! - A *class* is one combination of object, group, material and smoothing group.
//! - A *vertex* is a position with a class and attribute values. The vertices at one position are the *wedges* of one
//!   *node*. Collapses move nodes.
//! - A *seam* is an edge whose two triangles differ in class or in texture coordinates. A *border* is an edge that has
//!   one triangle.
//! - A node's *fan* is the triangles around it, and its *valence* is their number.
//! - A *locked* node cannot move, though others can collapse onto it.
//! - A *sample* is a removed vertex that is kept in order to measure its distance from the surface.
//! - The *estimate* is the error that the quadrics predict, and the *distance* is the error that the samples show.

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
#[cfg(feature = "web")]
mod patchwise;
mod prepared;
mod quadric;
mod queue;
mod rounds;
mod samples;
mod source;
mod surface;
mod topology;

use std::sync::atomic::Ordering::Relaxed;

#[cfg(feature = "web")]
pub(in crate::ops) use self::patchwise::{read_surface, simplified_patch};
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
use crate::ops::{ReshapeSettings, Simplification};

/// Simplifies the faces, or thins the points of a cloud. It warns if the target cannot be reached.
pub(crate) fn simplified(
    mut mesh: Mesh,
    settings: &ReshapeSettings,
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
        ("removing more would exceed the largest error allowed", &["max_error"])
    } else if !mesh.faces().texcoord_indices().is_empty() && !dropped.texcoords {
        (
            "seams between texture islands, materials and groups prevent removing more; \
             baking the colours first removes the islands",
            &["bake_colors"],
        )
    } else {
        ("seams between materials and groups, the shape itself or the largest error allowed prevent removing more", &[])
    };
    let message = format!("simplifying stopped at {} {noun}, not {target}: {cause}", report.after);
    warnings.add(WarningKind::TargetMissed, None, || message);
    warnings.suggest(WarningKind::TargetMissed, options);
    Ok((mesh, report))
}

fn simplify_faces(
    mesh: &mut Mesh,
    settings: &ReshapeSettings,
    dropped: &Dropped,
    context: &Context,
    warnings: &mut Warnings,
) -> Result<Simplification> {
    let before = mesh.triangle_count() as u64;
    let target = settings.target.map_or(0, |target| target.of(before));
    if before <= target {
        if before == 0 {
            warnings.add(WarningKind::UnusedOption, None, || "lines are not simplified".into());
        }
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
    // If the input repeats a position, two cells may have kept different copies of it. Welding joins those.
    *mesh = welded(result, context)?;
    if is_faceted {
        facets::add_facets(mesh, context)?;
    }
    Ok(Simplification { before, after: mesh.faces().len() as u64, error, is_point_cloud: false })
}
