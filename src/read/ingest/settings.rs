//! The caller's choices that apply to every format.

use crate::mesh::schema::List;
use crate::mesh::{ColorScale, Crs, Origin, Precision};
use crate::text::choice::choices;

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

choices!(Attribute { Texcoords = "texcoords", Normals = "normals", Colors = "colors" });

impl Attribute {
    /// The list that corners index to get this attribute. Colours have none.
    pub(crate) fn list(self) -> Option<List> {
        match self {
            Self::Texcoords => Some(List::Texcoord),
            Self::Normals => Some(List::Normal),
            Self::Colors => None,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct ReadSettings {
    pub precision: Option<Precision>,
    pub origin: Option<Origin>,
    pub crs: Option<Crs>,
    pub ignores_offset_file: bool,
    /// What an offset file says was subtracted from the positions of the input that is being read.
    pub offset: Option<[f64; 3]>,
    pub color_scale: Option<ColorScale>,
    pub skip_invalid: bool,
    pub skipped: Vec<Attribute>,
    /// For tests: no line takes the fast path.
    pub is_grammar_only: bool,
    pub memory_limit: Option<u64>,
}
