//! Reads huge meshes about as fast as memory delivers them: Wavefront OBJ with its materials, PLY, STL, OFF, point text,
//! LAS, LAZ, E57, PTX, PCD, glTF and X-Plane OBJ8. A *dump* is this crate's binary form of a mesh, which opens by mapping.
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
//! | Fill vertex and index buffers | [`Mesh::render_buffers`], [`Mesh::pack`], [`Mesh::triangulated`] |
//! | Parse once, and map ever after | [`Options::load_cached`] |
//! | Write any [`Format`], from a dump to 3D Tiles | [`Options::convert`], [`Mesh::save`], [`MeshBuilder`], [`MeshWriter`] |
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
//! All are on by default. `gzip`, `zstd`, `zip`, `laz`, `e57`, `pcd`, `gltf` and `draco` read such input. `images`
//! decodes textures, `preview` draws pictures, and `simplify` and `tangents` compute those. `crs` has the definitions of
//! EPSG codes, and `web` makes small models and 3D Tiles. `encodings` matches file names across Unicode normal forms,
//! and `cli` builds the `objrush` command.
#![deny(missing_docs)]

mod api;
mod assets;
mod diagnostics;
mod dump;
mod encode;
mod exec;
mod mesh;
pub mod obj8;
mod ops;
mod publish;
mod read;
mod text;

pub use api::batch::{BatchInput, BatchOutput, FileSelection, OutputConflict, plan_outputs};
pub use api::cache::Cached;
pub use api::derive::{PropertyKind, UnitShape};
#[cfg(feature = "internals")]
#[doc(hidden)]
pub use api::internals;
pub use api::options::Options;
pub use api::read::load;
pub use api::summary::{Counts, Defects, Summary};
pub use api::writer::{MeshPart, MeshWriter};
pub use assets::AssetSource;
pub use diagnostics::error::{Error, ErrorKind, Result};
pub use diagnostics::warning::{Warning, WarningKind};
#[cfg(feature = "preview")]
pub use encode::preview::{Preview, View};
pub use encode::{Format, Nodes, TextureFormat};
pub use exec::{Progress, Stage};
pub use mesh::InputFormat;
pub use mesh::{
    Batch, Bounds, ColorScale, Crs, DataType, Elements, Label, Material, Mesh, MeshBuilder, NO_INDEX, NamedArray,
    Names, Origin, Positions, Precision, Property, Run, Scalar, TextureMap,
};
pub use ops::appearance::TextureInfo;
pub use ops::{
    DrawRange, Layout, Measures, Packed, Placement, RenderBuffers, Reshaped, Shading, Simplification, Target, Up,
    VertexAttribute,
};
pub use publish::temporary::abandon_outputs;
pub use read::ingest::Attribute;
pub use read::input::{Io, Source};
pub use read::kernel::Backend;
pub use text::choice::Choice;

/// Makes the manual's Rust examples doctests.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/rust.md")]
#[doc = include_str!("../docs/guide.md")]
struct Manual;
