//! What the packages for Python, C and JavaScript share, or need from inside a mesh.
#![allow(missing_docs)]

mod argument;
mod arrays;
mod calls;
mod colors;
mod keywords;
mod materials;
mod positions;

use std::path::PathBuf;

pub use serde_json;

pub use self::argument::{Argument, Refusal};
pub use self::arrays::{DumpArray, batch_arrays, dump_arrays};
pub use self::calls::Call;
pub use self::colors::{SurfaceColors, dressed_triangles, face_colors};
pub use self::keywords::{related_keywords, set_keyword};
pub use self::materials::{
    MaterialParts, implied_material, material_from_json, material_parts, missing_libraries, texture_path,
    with_implied_material,
};
pub use self::positions::with_positions;
use crate::{Error, Mesh, MeshBuilder, Options, Result, Source, Summary};

/// Loads a mesh, and applies the steps that the options ask for.
pub fn load(options: &Options, source: Source) -> Result<Mesh> {
    options.check_steps()?;
    let loaded = options.load(source)?;
    if !has_steps(options) {
        return Ok(loaded);
    }
    let reshaped = options.reshape(&loaded)?;
    Ok(Mesh { warnings: [loaded.warnings, reshaped.warnings].concat(), ..reshaped.mesh })
}

/// For calls that would pass over the steps without a word.
pub fn refuse_reshaping(options: &Options) -> Result<()> {
    if has_steps(options) {
        return Err(Error::invalid("this call reads the file as it is, and cannot reshape it"));
    }
    Ok(())
}

/// Whether `to_up` turns a mesh depends on its positions, so it always counts.
fn has_steps(options: &Options) -> bool {
    options.reshapes(None) || options.reshaping.to_up.is_some()
}

/// Whether the options leave the type of the positions to the reader.
pub fn has_auto_precision(options: &Options) -> bool {
    options.reading.precision.is_none()
}

/// Takes `folder` for the model's own, if the source has no path.
pub fn or_assets(mut options: Options, folder: Option<PathBuf>) -> Options {
    options.assets.model_folder = folder;
    options
}

/// [`MeshBuilder::build`] on the caller's threads.
pub fn build(options: &Options, builder: MeshBuilder) -> Result<Mesh> {
    builder.build_with(&options.context)
}

/// What the mesh's render buffers would subtract from its positions.
pub fn automatic_origin(mesh: &Mesh) -> Option<[f64; 3]> {
    crate::ops::automatic_origin(mesh)
}

/// The origin that f64 positions within `bounds` need in order to fit f32.
pub fn origin_near(bounds: crate::Bounds) -> Option<[f64; 3]> {
    crate::mesh::far::origin_near(bounds)
}

/// The mesh with the same positions and no origin.
pub fn without_origin(mesh: &Mesh) -> Mesh {
    let mut mesh = mesh.clone();
    mesh.encoding.origin = None;
    mesh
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
    options.context.map(items, |item| Ok(work(item)))
}

/// The folder in which textures are looked for.
pub fn asset_folder(mesh: &Mesh) -> Option<&std::path::Path> {
    mesh.assets.folder()
}
