//! Changes the precision or the origin of a mesh that is already in memory, and warns of what that loses.

use super::vector::{narrow, sub};
use crate::diagnostics::error::Result;
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::exec::Context;
use crate::mesh::far::{COARSE_COORDINATE, is_rounded_coarsely, largest_coordinate, reaches_far, rounding_message};
use crate::mesh::origin::{is_finite, shifted};
use crate::mesh::schema::ArrayId;
use crate::mesh::{Encoding, Mesh, Origin, Positions, Precision};

impl Mesh {
    /// The same mesh in another precision or relative to another origin. `None` keeps what the mesh has, and so does
    /// [`Origin::Auto`] if the mesh has an origin already.
    pub(crate) fn repositioned(
        self,
        precision: Option<Precision>,
        origin: Option<Origin>,
        context: &Context,
        warnings: &mut Warnings,
    ) -> Result<Mesh> {
        let positions = self.positions();
        let old = self.encoding;
        let origin = match origin {
            Some(Origin::Auto) if old.origin.is_none() => Origin::Auto.resolve(
                (0..positions.len() as u32).map(|index| positions.at(index)).find(|&position| is_finite(position)),
            ),
            Some(Origin::At(point)) => Some(point),
            _ => old.origin,
        };
        let shift = sub(origin.unwrap_or_default(), old.origin.unwrap_or_default());
        let mut encoding = Encoding { precision: precision.unwrap_or(old.precision), origin, ..old };
        if encoding == old {
            return Ok(self);
        }
        self.verify_with(context)?;
        let bounds = self.bounds_with(context)?.map(|bounds| bounds.map(|corner| shifted(corner, shift)));
        let is_moved = shift != [0.0; 3];
        if precision.is_none() && is_moved && bounds.is_some_and(reaches_far) {
            encoding.precision = Precision::F64;
        }
        let is_coarse = if is_moved { reaches_far } else { is_rounded_coarsely };
        let is_rounded = encoding.precision == Precision::F32 && (is_moved || old.precision == Precision::F64);
        if let Some(bounds) = bounds.filter(|&bounds| is_rounded && is_coarse(bounds)) {
            warnings.add(WarningKind::LargeCoordinate, None, || rounding_message(bounds));
        }
        let moved = |index: usize| shifted(positions.at(index as u32), shift);
        let moved = match encoding.precision {
            Precision::F32 => context.collect(positions.len(), |index| narrow(moved(index)))?,
            Precision::F64 => context.collect(positions.len(), moved)?,
        };
        let mut mesh = Mesh { encoding, unverified: None, ..self };
        mesh.arrays[ArrayId::Positions] = moved;
        mesh.warn_of_non_finite(context, warnings)?;
        Ok(mesh)
    }

    /// Warns of positions that are not finite, and of positions that f32 has rounded coarsely. `reason` ends the second
    /// warning.
    pub(crate) fn warn_of_extremes(&self, context: &Context, warnings: &mut Warnings, reason: &str) -> Result<()> {
        if self.encoding.precision == Precision::F32
            && let Some(bounds) = self.bounds_with(context)?
            && largest_coordinate(bounds) >= COARSE_COORDINATE
        {
            warnings.add(WarningKind::LargeCoordinate, None, || format!("{}; {reason}", rounding_message(bounds)));
        }
        self.warn_of_non_finite(context, warnings)
    }

    /// Warns of positions that are not finite, unless `warnings` already has such a warning.
    fn warn_of_non_finite(&self, context: &Context, warnings: &mut Warnings) -> Result<()> {
        if warnings.get(WarningKind::NonFinite).is_some() {
            return Ok(());
        }
        let count = self.map_position_blocks(context, count_non_finite)?.into_iter().sum();
        add_non_finite_warning(warnings, count);
        Ok(())
    }
}

/// Counts the positions that have an infinite or NaN coordinate.
pub(crate) fn count_non_finite(positions: Positions) -> u64 {
    (0..positions.len() as u32).filter(|&index| !is_finite(positions.at(index))).count() as u64
}

/// Warns that `count` positions are not finite. A count of zero adds no warning.
pub(crate) fn add_non_finite_warning(warnings: &mut Warnings, count: u64) {
    warnings
        .add_many(WarningKind::NonFinite, count, None, || "a position is not finite, or too large for its type".into());
}
