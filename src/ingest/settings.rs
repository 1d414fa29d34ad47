//! The caller's choices about reading Wavefront OBJ.

use crate::mesh::{ColorScale, Origin, Precision};

/// Data that a caller can do without.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Attribute {
    /// Texture coordinates and their indices.
    Texcoords,
    /// Normals and their indices.
    Normals,
    /// Vertex colours and their opacity.
    Colors,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Settings {
    pub precision: Option<Precision>,
    pub origin: Option<Origin>,
    pub color_scale: Option<ColorScale>,
    pub skip_invalid: bool,
    pub skipped: Vec<Attribute>,
    pub memory_limit: Option<u64>,
}
