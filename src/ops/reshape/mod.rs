//! Crops, welds, simplifies, transforms and merges meshes. Each step takes a mesh of any size, and keeps to the memory
//! budget of its [`Context`].

mod crop;
mod keep;
pub(crate) mod merge;
mod merge_metadata;
mod merge_properties;
#[cfg(feature = "simplify")]
mod simplify;
#[cfg(feature = "simplify")]
mod thin;
mod transform;
mod weld;

use super::settings::{ReshapeSettings, Simplification, Up};
use crate::diagnostics::error::Result;
use crate::diagnostics::warning::{Warning, WarningKind, Warnings};
use crate::exec::Context;
use crate::mesh::{Label, Mesh};

#[cfg(feature = "simplify")]
use self::simplify::simplified;
use self::weld::welded;

/// What [`Options::reshape`](crate::Options::reshape) gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reshaped {
    /// The mesh after the steps. Its large arrays may be mapped temporary files.
    pub mesh: Mesh,
    /// Warnings from the steps, such as that a crop left nothing.
    pub warnings: Vec<Warning>,
    /// What simplifying did, if it was asked for.
    pub simplification: Option<Simplification>,
}

/// The data that the output format cannot hold. Simplifying ignores it, and so spends no triangles on preserving it.
#[derive(Default)]
#[cfg_attr(not(feature = "simplify"), allow(dead_code))]
pub(crate) struct Dropped {
    pub texcoords: bool,
    pub normals: bool,
    pub colors: bool,
    pub face_colors: bool,
    pub face_categories: bool,
    pub labels: Vec<Label>,
}

/// Crops, welds, simplifies, and then scales and rotates, as the settings ask. `demanded` is the up axis that the
/// output format requires, if any.
pub(crate) fn reshaped(
    mesh: &Mesh,
    settings: &ReshapeSettings,
    demanded: Option<Up>,
    dropped: &Dropped,
    context: &Context,
    warnings: &mut Warnings,
) -> Result<(Mesh, Option<Simplification>)> {
    settings.check()?;
    context.check_cancelled()?;
    mesh.verify_with(context)?;
    let mut mesh = Mesh { unverified: None, ..mesh.clone() };
    let mut simplification = None;
    if let Some(bounds) = settings.crop {
        mesh = crop::cropped(mesh, bounds, context, warnings)?;
    }
    if settings.weld {
        mesh = welded(mesh, context)?;
    }
    if settings.simplifies() {
        let report;
        (mesh, report) = simplified(mesh, settings, dropped, context, warnings)?;
        simplification = Some(report);
    }
    let had_crs = mesh.crs().is_some();
    let (scale, turn) = (settings.scale.unwrap_or(1.0), settings.turn_to(demanded));
    let mesh = transform::transformed(mesh, scale, turn, context, warnings)?;
    // A format that demands its own up axis reports the loss itself, or records the turn.
    if had_crs && mesh.crs().is_none() && (scale != 1.0 || turn != demanded) {
        let note = "the coordinate system is left out, since the mesh was scaled or turned out of it";
        warnings.add_note(WarningKind::NotWritten, note.into());
    }
    Ok((mesh, simplification))
}

#[cfg(not(feature = "simplify"))]
fn simplified(
    _: Mesh,
    _: &ReshapeSettings,
    _: &Dropped,
    _: &Context,
    _: &mut Warnings,
) -> Result<(Mesh, Simplification)> {
    Err(crate::Error::new(crate::ErrorKind::Unsupported, "this build lacks the feature `simplify`"))
}
