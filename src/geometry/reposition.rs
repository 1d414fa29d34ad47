//! Changes the precision or origin of a mesh that did not come from text.

use super::vector::{narrow, sub};
use crate::diagnostics::error::Result;
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::mesh::origin::{is_finite, shifted};
use crate::mesh::positions::LARGE_COORDINATE;
use crate::mesh::schema::ArrayId;
use crate::mesh::{Encoding, Mesh, Origin, Positions, Precision};
use crate::pipeline::Workspace;

impl Mesh {
    /// `None` keeps what the mesh has. So does [`Origin::Auto`] if the mesh has an origin already.
    pub(crate) fn repositioned(
        self,
        precision: Option<Precision>,
        origin: Option<Origin>,
        workspace: &Workspace,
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
        let encoding = Encoding { precision: precision.unwrap_or(old.precision), origin, ..old };
        if encoding == old {
            return Ok(self);
        }
        self.verify_with(workspace.control())?;
        let shift = sub(origin.unwrap_or_default(), old.origin.unwrap_or_default());
        let moved = |index: usize| shifted(positions.at(index as u32), shift);
        let moved = match encoding.precision {
            Precision::F32 => workspace.collect(positions.len(), |index| narrow(moved(index)))?,
            Precision::F64 => workspace.collect(positions.len(), moved)?,
        };
        let mut mesh = Mesh { encoding, unverified: None, ..self };
        mesh.arrays[ArrayId::Positions] = moved;
        mesh.warn_of_extremes(workspace, warnings, "f64 or an origin keeps the detail")?;
        Ok(mesh)
    }

    /// Warns, unless that has been done, of positions that are not finite or that f32 rounds coarsely.
    pub(crate) fn warn_of_extremes(&self, workspace: &Workspace, warnings: &mut Warnings, advice: &str) -> Result<()> {
        let limit = if self.encoding.precision == Precision::F32 { LARGE_COORDINATE.into() } else { f64::INFINITY };
        let count = |block: Positions| {
            let all = (0..block.len() as u32).map(|index| block.at(index));
            let extreme = all.filter(|position| !position.iter().all(|coordinate| coordinate.abs() < limit));
            extreme.fold(
                [0, 0],
                |[large, broken], own| if is_finite(own) { [large + 1, broken] } else { [large, broken + 1] },
            )
        };
        let [large, broken] = self
            .map_position_blocks(workspace.control(), count)?
            .into_iter()
            .fold([0; 2], |a, b| [a[0] + b[0], a[1] + b[1]]);
        let findings = [
            (
                WarningKind::LargeCoordinate,
                large,
                format!("f32 rounds coordinates of {limit} or more coarsely; {advice}"),
            ),
            (WarningKind::NonFinite, broken, "a position is not finite, or too large for its type".into()),
        ];
        for (kind, count, message) in findings {
            warnings.add_many(kind, if warnings.get(kind).is_some() { 0 } else { count }, None, || message);
        }
        Ok(())
    }
}
