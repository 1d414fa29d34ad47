//! Marks faces as seen from both sides, for the formats that say so in their materials.

use crate::diagnostics::error::Result;
use crate::exec::storage::bytes::Bytes;
use crate::mesh::material::DOUBLE_SIDED;
use crate::mesh::schema::{ArrayId, NO_NAME, Shape};
use crate::mesh::{Label, Material, Mesh};

/// Faces that have no material get a new one, which holds only the mark.
pub(super) fn with_double_sided_materials(mut mesh: Mesh) -> Result<Mesh> {
    let mut materials = mesh.materials().to_vec();
    let plain = materials.len();
    let runs = mesh.faces().runs(Label::Material);
    let runs: Vec<[u64; 2]> =
        runs.map(|run| [run.elements.start as u64, run.name.map_or(NO_NAME, |own| own as u64)]).collect();
    if runs.iter().any(|run| run[1] == NO_NAME) {
        let names = (0..).map(|number| format!("double_sided_{number}"));
        let is_free = |name: &String| materials.iter().all(|material| material.name() != name.as_bytes());
        let name = names.into_iter().find(is_free).expect("the names are endless");
        materials.push(Material::new(name));
        let named = |[first, name]: [u64; 2]| [first, if name == NO_NAME { plain as u64 } else { name }];
        mesh.arrays[ArrayId::Runs(Shape::Face, Label::Material)] =
            Bytes::new(runs.into_iter().map(named).collect::<Vec<_>>());
    }
    mesh.set_materials(materials.into_iter().map(|material| material.with(DOUBLE_SIDED, b"1".to_vec())).collect())?;
    Ok(Mesh { unverified: None, ..mesh })
}
