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

mod dispatch;
mod dump;
mod error;
mod export;
mod geometry;
mod input;
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals;
mod json;
mod kernel;
mod mesh;
pub mod obj8;
mod options;
mod pipeline;
mod read;
mod storage;
mod summary;
mod text;
mod warning;
mod wavefront;
mod write;

pub use error::{Error, ErrorKind, Result};
pub use export::Format;
#[cfg(feature = "preview")]
pub use export::preview::{Preview, View};
pub use geometry::{Interleaved, MaterialRange, RenderBuffers, Shading};
pub use input::{Io, Source};
pub use kernel::Backend;
pub use mesh::{
    Batch, Bounds, ColorScale, DataType, Elements, Label, Material, Mesh, MeshBuilder, NO_INDEX, Names, Origin,
    Positions, Precision, Property, RawArray, Run, TextureMap,
};
pub use options::Options;
pub use pipeline::{Progress, Stage};
pub use read::load;
pub use summary::{Counts, Defects, InputFormat, Summary};
pub use warning::{Warning, WarningKind};
pub use wavefront::Attribute;
