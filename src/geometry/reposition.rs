//! Changes the precision or origin of a mesh that did not come from text.

use super::vector::{narrow, sub};
use crate::error::Result;
use crate::mesh::origin::{is_finite, shifted};
use crate::mesh::schema::ArrayId;
use crate::mesh::{Encoding, Mesh, Origin, Precision};
use crate::storage::block::Workspace;

impl Mesh {
    /// `None` keeps what the mesh has. So does [`Origin::Auto`] if the mesh has an origin already.
    pub(crate) fn repositioned(
        self,
        precision: Option<Precision>,
        origin: Option<Origin>,
        workspace: &Workspace,
    ) -> Result<Mesh> {
        let (positions, old) = (self.positions(), self.encoding);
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
        self.verify()?;
        let shift = sub(origin.unwrap_or_default(), old.origin.unwrap_or_default());
        let moved = |index: usize| shifted(positions.at(index as u32), shift);
        let moved = match encoding.precision {
            Precision::F32 => workspace.collect(positions.len(), |index| narrow(moved(index)))?,
            Precision::F64 => workspace.collect(positions.len(), moved)?,
        };
        let mut mesh = Mesh { encoding, unverified: None, ..self };
        mesh.arrays[ArrayId::Positions] = moved;
        Ok(mesh)
    }
}
