//! Reads huge text meshes about as fast as memory delivers them: Wavefront OBJ with its materials, and X-Plane OBJ8.
//!
//! ```
//! let mesh = objrush::load("samples/cube.obj")?;
//! println!("{} positions, {} faces", mesh.positions().len(), mesh.faces().len());
//! for warning in mesh.warnings() {
//!     eprintln!("{warning}");
//! }
//! # Ok::<(), objrush::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Load a file, bytes or a reader | [`load`], [`Options::load`], [`Source`] |
//! | Read more than fits in memory | [`Options::stream`], [`Options::summarize`] |
//! | Fill vertex and index buffers | [`Mesh::render_buffers`], [`Mesh::triangulated`], [`Mesh::with_normals`] |
//! | Write a dump, PLY, STL, glTF, OBJ or OBJ8 | [`Options::convert`], [`Mesh::save`], [`MeshBuilder`] |
//! | Work with X-Plane models | [`obj8`] |
//!
//! # Mapped files
//!
//! By default a large file is mapped, and a mesh from a dump keeps its mapping. If another program truncates a mapped
//! file, the system ends this one with `SIGBUS`; if it rewrites one, the arrays change under their borrower. The
//! library installs no signal handler. Where files may change while they are in use, pass [`Io::Read`], which maps
//! none. Replacing a file by renaming, as this crate's writers do, is always safe.
//!
//! # Features
//!
//! All are on by default. `gzip` and `zstd` read compressed input, `preview` draws pictures, and `cli` builds the
//! `objrush` command.
#![deny(missing_docs)]

mod api;
mod assets;
mod diagnostics;
mod export;
mod formats;
mod geometry;
mod ingest;
mod input;
mod kernel;
mod mesh;
mod pipeline;
mod storage;
mod text;

#[allow(unused_imports)]
pub use api::cache::*;
#[cfg(feature = "internals")]
#[doc(hidden)]
pub use api::internals;
pub use api::options::Options;
pub use api::read::load;
pub use api::summary::{Counts, Defects, Summary};
#[allow(unused_imports)]
pub use assets::*;
pub use diagnostics::error::{Error, ErrorKind, Result};
pub use diagnostics::warning::{Warning, WarningKind};
#[cfg(feature = "preview")]
pub use export::preview::*;
pub use export::*;
pub use formats::{InputFormat, obj8};
pub use geometry::*;
pub use ingest::Attribute;
pub use input::{Io, Source};
pub use kernel::Backend;
pub use mesh::{
    Batch, Bounds, ColorScale, DataType, Elements, Label, Material, Mesh, MeshBuilder, NO_INDEX, NamedArray, Names,
    Origin, Positions, Precision, Property, RawArray, Run, Scalar, TextureMap,
};
pub use pipeline::{Progress, Stage};
