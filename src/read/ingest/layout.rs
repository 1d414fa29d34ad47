//! What a format knows from its header, before any chunk is read.

use super::colors::NO_COLOR;
use crate::mesh::properties::Owner;
use crate::mesh::{DataType, Metadata};

/// What an input holds and how it stores it.
#[derive(Default)]
pub(crate) struct InputLayout {
    /// What the file says was subtracted from its positions.
    pub origin: Option<[f64; 3]>,
    pub metadata: Metadata,
    pub extra_columns: Vec<ExtraColumn>,
    /// For each [`List`](crate::mesh::schema::List), whether faces index it with their position indices, as in PLY.
    pub shares_position_indices: [bool; 3],
    /// The greatest value of the colours' type, where that has 8 or 16 bits.
    pub color_limit: Option<u16>,
    /// Whether the decoder ends each part with [`ChunkMesh::scale_short_colors`](super::ChunkMesh::scale_short_colors).
    /// Colours that are all 0 then count as never set, and are dropped.
    pub scales_short_colors: bool,
    /// The greatest value of the opacities' type, where that has 8 or 16 bits.
    pub alpha_limit: Option<u16>,
    /// Where the four extra columns for the faces' red, green, blue and alpha start. Their scale is chosen at the end.
    pub face_colors: Option<usize>,
    /// Materials that the header names. The first applies until another is named.
    pub materials: Vec<Vec<u8>>,
    /// Whether the file holds its positions as binary f32, so that f64 could add nothing.
    pub stores_f32: bool,
    /// Whether the positions are f64 wherever they lie, unless the caller chooses a precision.
    pub needs_f64: bool,
    /// Whether the decoder warns of positions that are not finite, with their lines, so that the pass need not.
    pub warns_of_non_finite: bool,
}

impl InputLayout {
    pub fn add_face_colors(&mut self) {
        self.face_colors = Some(self.extra_columns.len());
        for name in ["red", "green", "blue", "alpha"] {
            self.extra_columns
                .push(ExtraColumn { filler: NO_COLOR, ..ExtraColumn::property(Owner::Face, name, DataType::F32) });
        }
    }
}

/// An array other than the standard ones of a mesh: a named property, or bytes that the format uses itself.
pub(crate) struct ExtraColumn {
    /// Whether it has a value for each position or for each face. `None` for bytes that the format uses itself.
    pub owner: Option<Owner>,
    pub name: String,
    pub data_type: DataType,
    /// The bits that stand for a missing value. They must be 0 unless the type has four bytes.
    pub filler: u32,
}

impl ExtraColumn {
    pub fn property(owner: Owner, name: impl Into<String>, data_type: DataType) -> Self {
        Self { owner: Some(owner), name: name.into(), data_type, filler: 0 }
    }

    pub fn raw_bytes() -> Self {
        Self { owner: None, name: String::new(), data_type: DataType::U8, filler: 0 }
    }
}
