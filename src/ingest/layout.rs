//! What a format knows from its header, before any chunk is read.

use crate::mesh::properties::Owner;
use crate::mesh::{ColorScale, DataType};

#[derive(Default)]
pub(crate) struct Layout {
    /// What the file says was subtracted from its positions.
    pub origin: Option<[f64; 3]>,
    pub sides: Vec<Side>,
    /// The lists that a face's corners index with their position's index.
    pub by_position: [bool; 3],
    /// The scale of the colours, where their type gives it.
    pub color_scale: Option<ColorScale>,
    /// Materials that the header names. The first applies until another is named.
    pub materials: Vec<Vec<u8>>,
    /// Whether the file holds its positions as binary f32, so that f64 could add nothing.
    pub stores_f32: bool,
    /// Whether the grammar warns of positions that are not finite itself, line by line.
    pub warns_of_extremes: bool,
}

/// An array beside those that every mesh can have.
pub(crate) struct Side {
    /// `None` for a table that is the format's own.
    pub owner: Option<Owner>,
    pub name: String,
    pub data_type: DataType,
    /// The bits that stand for a missing value. Only a type of four bytes can have other than 0.
    pub filler: u32,
}

impl Side {
    pub fn property(owner: Owner, name: impl Into<String>, data_type: DataType) -> Self {
        Self { owner: Some(owner), name: name.into(), data_type, filler: 0 }
    }

    pub fn table() -> Self {
        Self { owner: None, name: String::new(), data_type: DataType::U8, filler: 0 }
    }
}
