//! Triangles, normals, single-index buffers, reshaping and measures. No result depends on the number of threads.

pub(crate) mod appearance;
#[cfg(feature = "images")]
pub(crate) mod atlas;
mod binding;
pub(crate) mod defects;
pub(crate) mod derive;
#[cfg(feature = "images")]
mod disjoint_sets;
mod labels;
pub(crate) mod measure;
mod normals;
mod pack;
#[cfg(feature = "web")]
mod patches;
mod polygon;
mod render;
pub(crate) mod reposition;
pub(crate) mod reshape;
mod settings;
pub(crate) mod single_index;
// Parts of this module serve only the simplifier.
#[cfg_attr(not(feature = "simplify"), allow(dead_code, unused_imports))]
pub(crate) mod spill;
mod splits;
#[cfg(feature = "tangents")]
pub(crate) mod tangents;
#[cfg(feature = "web")]
pub(crate) mod tiles;
mod triangulate;
pub(crate) mod vector;

pub use normals::Shading;
pub use pack::{DrawRange, Layout, Packed, Placement, VertexAttribute};
pub use render::RenderBuffers;
pub use reshape::Reshaped;
pub(crate) use settings::{Findings, ReshapeSettings};
pub use settings::{Measures, Simplification, Target, Up};
