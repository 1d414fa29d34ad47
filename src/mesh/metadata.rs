//! What is known about a mesh besides its arrays and materials.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Crs;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Metadata {
    pub crs: Option<Crs>,
    /// Whether the source's format says that z is up, as those of laser scanners do.
    pub is_z_up: bool,
    /// Whether a mesh that was known to be z up has been turned to y up for glTF, which records that.
    pub is_turned_from_z: bool,
    /// Bytes that only a writer of the source's own format needs, by a name such as `las.header`. They describe the
    /// coordinates as they were read, so moving or scaling a mesh drops them.
    pub records: BTreeMap<String, Arc<[u8]>>,
}

impl Metadata {
    /// What still holds after the positions have been scaled, turned or otherwise moved.
    pub fn moved(&self) -> Self {
        Self { is_z_up: self.is_z_up || self.crs.is_some(), ..Self::default() }
    }

    /// That of a laser scan.
    pub fn z_up(crs: Option<Crs>) -> Self {
        Self { crs, is_z_up: true, ..Self::default() }
    }
}
