//! Crops, welds, simplifies, transforms and merges meshes. Each step takes a mesh of any size, and keeps to the memory
//! budget of its [`Context`].

mod crop;
pub(super) mod keep;
pub(crate) mod merge;
mod merge_metadata;
mod merge_properties;
#[cfg(feature = "web")]
mod rebaking;
#[cfg(feature = "simplify")]
pub(crate) mod simplify;
#[cfg(feature = "simplify")]
pub(super) mod thin;
mod transform;
mod weld;

use super::settings::{ReshapeSettings, Simplification, Up};
use crate::assets::images::ImageEncoding;
use crate::diagnostics::error::Result;
use crate::diagnostics::warning::{Warning, WarningKind, Warnings};
use crate::exec::Context;
use crate::mesh::{Label, Mesh};

use self::weld::welded;
#[cfg(feature = "images")]
use super::atlas::with_repacked_textures;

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

/// How the steps may change a mesh's atlases.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "web"), allow(dead_code))]
pub(crate) struct AtlasSettings {
    /// The longest side that the output's textures may have.
    pub longest_side: usize,
    /// Of a baked atlas.
    pub encoding: ImageEncoding,
}

/// Crops, welds, simplifies, and then scales and rotates, as the settings ask. `demanded` is the up axis that the
/// output format requires, if any. Without `atlases`, textures stay as they are.
pub(crate) fn reshaped(
    mesh: &Mesh,
    settings: &ReshapeSettings,
    demanded: Option<Up>,
    dropped: &Dropped,
    atlases: Option<AtlasSettings>,
    context: &Context,
    warnings: &mut Warnings,
) -> Result<(Mesh, Option<Simplification>)> {
    settings.check()?;
    context.check_cancelled()?;
    mesh.verify_with(context)?;
    let mut mesh = Mesh { unverified: None, ..mesh.clone() };
    let faces = mesh.faces().len();
    if let Some(bounds) = settings.crop {
        mesh = crop::cropped(mesh, bounds, context, warnings)?;
    }
    let atlases = atlases.filter(|_| !dropped.texcoords);
    let is_cut = mesh.faces().len() < faces;
    if settings.weld {
        mesh = welded(mesh, context)?;
    }
    let (mut mesh, simplification, is_baked) = simplified(mesh, settings, dropped, atlases, context, warnings)?;
    if atlases.is_some() && is_cut && !is_baked {
        mesh = with_repacked_textures(mesh, context, warnings)?;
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

/// Simplifies the mesh if the settings ask for that. Also says whether it got a new atlas.
#[cfg_attr(not(feature = "web"), allow(unused_variables))]
fn simplified(
    mesh: Mesh,
    settings: &ReshapeSettings,
    dropped: &Dropped,
    atlases: Option<AtlasSettings>,
    context: &Context,
    warnings: &mut Warnings,
) -> Result<(Mesh, Option<Simplification>, bool)> {
    #[cfg(feature = "web")]
    if let Some(atlases) = atlases.filter(|_| settings.target.is_some() && settings.max_error.is_none()) {
        let (mesh, report, is_baked) = rebaking::simplified(mesh, settings, dropped, atlases, context, warnings)?;
        return Ok((mesh, Some(report), is_baked));
    }
    #[cfg(feature = "simplify")]
    if settings.simplifies() {
        let (mesh, report) = simplify::simplified(mesh, settings, dropped, context, warnings)?;
        return Ok((mesh, Some(report), false));
    }
    Ok((mesh, None, false))
}

/// Without decoders, nothing can be cut out of a texture.
#[cfg(not(feature = "images"))]
fn with_repacked_textures(mesh: Mesh, _: &Context, warnings: &mut Warnings) -> Result<Mesh> {
    if mesh.materials().iter().any(|material| material.maps().next().is_some()) {
        let note = "the crop keeps its textures whole, since this build lacks the feature `images`";
        warnings.add_note(WarningKind::UnusedOption, note.into());
    }
    Ok(mesh)
}
