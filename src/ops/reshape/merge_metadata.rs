//! The coordinate system and other metadata of a merged mesh.

use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::printable::{printable, quoted};
use crate::mesh::{Crs, Mesh, Metadata};

/// What all inputs agree on. An input without a coordinate system is taken to be in that of the others.
pub(super) fn common_metadata(names: &[Vec<u8>], meshes: &[Mesh]) -> Result<Metadata> {
    let placed: Vec<(&Vec<u8>, &Crs)> =
        names.iter().zip(meshes).filter_map(|(name, mesh)| Some((name, mesh.crs()?))).collect();
    // One that names the system of its heights is the strictest to compare the others with.
    let fullest = placed.iter().find(|(_, crs)| crs.vertical_epsg().is_some()).or(placed.first());
    if let Some(first) = fullest
        && let Some(other) = placed.iter().find(|(_, crs)| !crs.agrees_with(first.1))
    {
        let [first, other] =
            [first, other].map(|(name, crs)| format!("{} is in {}", quoted(name), printable(crs.title().as_bytes())));
        let error = Error::invalid(format!("the inputs have different coordinate systems: {first}, and {other}"));
        return Err(error.with_help("reproject them to one system first"));
    }
    let mut records = meshes.first().map(|mesh| mesh.metadata.records.clone()).unwrap_or_default();
    records.retain(|name, bytes| meshes.iter().all(|mesh| mesh.metadata.records.get(name) == Some(bytes)));
    Ok(Metadata {
        crs: fullest.map(|&(_, crs)| crs.clone()),
        is_z_up: meshes.iter().any(|mesh| mesh.metadata.is_z_up),
        records,
        ..Metadata::default()
    })
}
