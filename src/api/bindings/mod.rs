//! What the packages for Python, C and JavaScript share, or need from inside a mesh.
#![allow(missing_docs)]

mod argument;
mod arrays;
mod colors;
mod keywords;
mod materials;

use std::path::PathBuf;

pub use serde_json;

pub use self::argument::{Argument, Refusal};
pub use self::arrays::{DumpArray, batch_arrays, dump_arrays};
pub use self::colors::SurfaceColors;
pub use self::keywords::{related_keywords, set_keyword};
pub use self::materials::{
    MaterialParts, implied_material, material_from_json, material_parts, missing_libraries, texture_path,
    with_implied_material,
};
use crate::mesh::schema::ArrayId;
use crate::pipeline::Workspace;
use crate::storage::bytes::Bytes;
use crate::{Error, Mesh, MeshBuilder, Options, Positions, Precision, Result, Source, Summary};

/// Loads a mesh, and applies the steps that the options ask for.
pub fn load(options: &Options, source: Source) -> Result<Mesh> {
    options.check_steps()?;
    let loaded = options.load(source)?;
    if !options.reshapes(None) {
        return Ok(loaded);
    }
    let reshaped = options.reshape(&loaded)?;
    Ok(Mesh { warnings: [loaded.warnings, reshaped.warnings].concat(), ..reshaped.mesh })
}

/// For calls that would pass over the steps without a word.
pub fn refuse_reshaping(options: &Options) -> Result<()> {
    match options.reshapes(None) {
        true => Err(Error::invalid("this call reads the file as it is, and cannot reshape it")),
        false => Ok(()),
    }
}

/// Takes `folder` for the model's own, if the source has no path.
pub fn or_assets(mut options: Options, folder: Option<PathBuf>) -> Options {
    options.assets.model_folder = folder;
    options
}

pub fn is_z_up(options: &Options) -> bool {
    options.reshaping.up == Some(crate::Up::Z)
}

/// [`MeshBuilder::build`] on the caller's threads.
pub fn build(options: &Options, builder: MeshBuilder) -> Result<Mesh> {
    builder.build_with(&options.control)
}

/// What the mesh's render buffers would subtract from its positions.
pub fn automatic_origin(mesh: &Mesh) -> Option<[f64; 3]> {
    crate::geometry::automatic_origin(mesh)
}

/// A summary's names and materials.
pub fn mesh_of(summary: &Summary) -> &Mesh {
    &summary.mesh
}

/// What `work` makes of each item, in order, with the caller's threads, progress and cancelling.
pub fn map_in_parallel<T: Send, R: Send>(
    options: &Options,
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> R + Sync,
) -> Result<Vec<R>> {
    Workspace::new(&options.control, None).map(items, |item| Ok(work(item)))
}

/// The mesh with as many other positions, and another origin. All else is shared.
pub fn with_positions(options: &Options, mesh: &Mesh, positions: Positions, origin: Option<[f64; 3]>) -> Result<Mesh> {
    assert_eq!(positions.len(), mesh.positions().len());
    options.verify(mesh)?;
    let mut moved = Mesh { unverified: None, ..mesh.clone() };
    moved.encoding.origin = origin;
    (moved.encoding.precision, moved.arrays[ArrayId::Positions]) = match positions {
        Positions::F32(positions) => (Precision::F32, Bytes::new(positions.to_vec())),
        Positions::F64(positions) => (Precision::F64, Bytes::new(positions.to_vec())),
    };
    Ok(moved)
}
