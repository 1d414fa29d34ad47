//! The coordinate system and other metadata of a merged mesh.

use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::printable::{printable, quoted};
use crate::mesh::{Crs, Mesh, Metadata};

/// What all inputs agree on. An input without a coordinate system is taken to be in that of the others.
pub(super) fn common_metadata(names: &[Vec<u8>], meshes: &[Mesh]) -> Result<Metadata> {
    let placed: Vec<(usize, &Crs)> =
        meshes.iter().enumerate().filter_map(|(index, mesh)| Some((index, mesh.crs()?))).collect();
    // One that names the system of its heights is the strictest to compare the others with.
    let fullest = placed.iter().find(|(_, crs)| crs.vertical_epsg().is_some()).or(placed.first());
    if let Some(first) = fullest
        && let Some(other) = placed.iter().find(|(_, crs)| !crs.agrees_with(first.1))
    {
        // The tiles of a delivery often share one name.
        let [first, other] = [first, other].map(|&(index, crs)| {
            format!("input {}, {}, is in {}", index + 1, quoted(&names[index]), printable(crs.title().as_bytes()))
        });
        let error = Error::invalid(format!("the inputs have different coordinate systems: {first}; {other}"));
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
