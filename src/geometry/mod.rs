//! Triangles, normals and single-index buffers. The work runs on the current rayon pool, and its results do not depend
//! on the number of threads.

pub(crate) mod defects;
mod normals;
mod polygon;
mod render;
mod reposition;
mod triangulate;
pub(crate) mod vector;
pub(crate) mod weld;

pub use normals::Shading;
pub use render::{Interleaved, MaterialRange, RenderBuffers};

/// The steps that change a mesh between reading and writing.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Settings {}
