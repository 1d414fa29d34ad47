//! Gives a mesh in map coordinates the up axis and the origin that its output needs.

use std::borrow::Cow;

use super::options::Options;
use super::summary::Summary;
use crate::diagnostics::error::Result;
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::encode::{Encoder, Format};
use crate::mesh::far::{
    COARSE_COORDINATE, bounds_of_bulk, can_share_origin, is_z_up_map, largest_coordinate, origin_for_f32, origin_near,
};
use crate::mesh::{Bounds, Mesh, Metadata, Origin, Precision};
use crate::ops::Up;

fn sum(point: [f64; 3], origin: Option<[f64; 3]>) -> [f64; 3] {
    [0, 1, 2].map(|axis| point[axis] + origin.unwrap_or_default()[axis])
}

/// Whether the mesh is z up by its format, by its coordinate system, or because it looks like map coordinates.
fn is_z_up(mesh: &Mesh) -> bool {
    let is_map = |bounds: Bounds| is_z_up_map(bounds.map(|corner| sum(corner, mesh.origin())));
    mesh.states_z_up().unwrap_or_else(|| bounds_of_bulk(mesh).is_some_and(is_map))
}

impl Options {
    /// These options, with the input's up axis if none is given and the mesh [shows it](is_z_up).
    pub(super) fn with_up_axis_of(&self, mesh: &Mesh) -> Cow<'_, Self> {
        match self.reshaping.up {
            None if is_z_up(mesh) => Cow::Owned(self.clone().up(Up::Z)),
            None if mesh.states_z_up() == Some(false) => Cow::Owned(self.clone().up(Up::Y)),
            _ => Cow::Borrowed(self),
        }
    }

    /// The metadata for a mesh that is about to be turned from z up only because `format` is y up. glTF records the
    /// turn, so that the mesh reads back in its own coordinates and keeps its coordinate system.
    pub(super) fn metadata_after_turn(&self, mesh: &Mesh, format: Format) -> Option<Metadata> {
        let is_turned = matches!(format, Format::Glb | Format::Gltf | Format::Obj8)
            && self.reshaping.turn_to(Some(Up::Y)) == Some(Up::Y)
            && is_z_up(mesh);
        let crs = mesh.crs().filter(|_| self.reshaping.scale.is_none_or(|scale| scale == 1.0)).cloned();
        is_turned.then(|| Metadata { crs, is_turned_from_z: true, ..Metadata::default() })
    }

    /// The point that the positions lose on their way to f32, unless the caller has chosen the origin.
    fn origin_needed(&self, mesh: &Mesh, format: Format) -> Option<[f64; 3]> {
        let is_chosen = matches!(self.reading.origin, Some(Origin::At(_)));
        if is_chosen || !format.spec().holds_only_f32 { None } else { origin_for_f32(mesh) }
    }

    /// Moves a mesh that needs an origin to that of its batch, and says whether it did.
    pub(super) fn take_batch_origin(&self, mesh: &mut Mesh, format: Format, encoder: &mut Encoder) -> Result<bool> {
        let Some(choose) = &self.batch_origin else { return Ok(false) };
        let Some(shared) = self.origin_needed(mesh, format).and_then(|_| choose()) else { return Ok(false) };
        let bounds = bounds_of_bulk(mesh).unwrap_or_default();
        if !can_share_origin(bounds.map(|corner| sum(corner, mesh.origin())), shared) {
            let [x, y, z] = shared;
            encoder.warnings.add(WarningKind::LargeCoordinate, None, || {
                format!("the mesh is too far from the batch's origin {x},{y},{z} for f32, so it has one of its own")
            });
            return Ok(false);
        }
        let context = encoder.context_for(mesh);
        *mesh = mesh.clone().repositioned(None, Some(Origin::At(shared)), &context, &mut Warnings::default())?;
        Ok(true)
    }

    /// The mesh in f32 if the format holds nothing else, under an origin if that keeps more digits.
    pub(super) fn narrowed_for(
        &self,
        mesh: Mesh,
        format: Format,
        has_origin: bool,
        encoder: &mut Encoder,
    ) -> Result<Mesh> {
        if !format.spec().holds_only_f32 || mesh.encoding.precision == Precision::F32 {
            return Ok(mesh);
        }
        let needed = if has_origin { None } else { self.origin_needed(&mesh, format) };
        let origin = needed.map(|point| Origin::At(sum(point, mesh.origin())));
        let context = encoder.context_for(&mesh);
        let mut warnings = Warnings::default();
        let mesh = mesh.repositioned(Some(Precision::F32), origin, &context, &mut warnings)?;
        // The writers report what is not finite.
        warnings.remove(WarningKind::NonFinite);
        // No option could do better for a mesh that is merely large, so only a coarse step is worth a word.
        if mesh.bounds_with(&self.context)?.is_some_and(|bounds| largest_coordinate(bounds) >= COARSE_COORDINATE) {
            warnings.suggest(WarningKind::LargeCoordinate, &[]);
            encoder.warnings.absorb(&mut warnings, 0);
        }
        Ok(mesh)
    }
}

impl Summary {
    /// A round point near the mesh, if it is so far from 0 that it needs an origin in a format that holds only f32.
    pub fn origin_for_f32(&self) -> Option<[f64; 3]> {
        if self.precision() == Precision::F32 {
            return None;
        }
        origin_near(self.bounds()?).map(|point| sum(point, self.origin()))
    }
}
