//! Carries face properties through simplifying. A triangle keeps the properties of the face that it came from, and
//! edges between different colours or categories resist moving.

use std::ops::Range;

use hashbrown::HashSet;

use crate::exec::storage::bytes::blocks;
use crate::mesh::properties::{Owner, PropertyArray};
use crate::mesh::{DataType, Mesh};
use crate::ops::appearance::FaceColors;
use crate::ops::spill::{PIECE, read};

/// A triangle has three words: the index of its face, its colour, and a hash of its categories.
pub(super) const FACE_WIDTH: usize = 3;
/// An integer property with at most this many distinct values is taken to be a category, such as a class of terrain.
const MOST_CATEGORIES: usize = 32;

pub(super) struct FaceValues<'a> {
    mesh: &'a Mesh,
    colors: Option<FaceColors<'a>>,
    categories: Vec<&'a PropertyArray>,
}

fn is_color(property: &PropertyArray) -> bool {
    FaceColors::NAMES.iter().any(|name| name.eq_ignore_ascii_case(&property.name))
}

fn is_category(property: &PropertyArray) -> bool {
    if is_color(property) || matches!(property.data_type, DataType::F32 | DataType::F64) {
        return false;
    }
    let size = property.data_type.size();
    let mut values = HashSet::<Vec<u8>>::new();
    for piece in blocks(property.bytes.len(), size * PIECE) {
        for value in read::<u8>(&property.bytes, piece).chunks_exact(size) {
            if !values.contains(value) && values.insert(value.to_vec()) && values.len() > MOST_CATEGORIES {
                return false;
            }
        }
    }
    values.len() > 1
}

impl<'a> FaceValues<'a> {
    pub fn new(mesh: &'a Mesh, keeps_colors: bool, keeps_categories: bool) -> Self {
        let categories = mesh.properties_of(Owner::Face).filter(|own| keeps_categories && is_category(own)).collect();
        Self { mesh, colors: if keeps_colors { FaceColors::of(mesh) } else { None }, categories }
    }

    pub fn has_borders(&self) -> bool {
        self.colors.is_some() || !self.categories.is_empty()
    }

    /// The words of each of `faces`, or none if faces have no properties.
    pub fn words(&self, faces: Range<usize>) -> Vec<[u32; FACE_WIDTH]> {
        if self.mesh.properties_of(Owner::Face).next().is_none() {
            return Vec::new();
        }
        let color = |face| self.colors.as_ref().map_or(0, |colors| u32::from_le_bytes(colors.at(face)));
        let mut words: Vec<_> = faces.clone().map(|face| [face as u32, color(face), 0]).collect();
        let bytes_of = |property: &PropertyArray| {
            let size = property.data_type.size();
            read::<u8>(&property.bytes, faces.start * size..faces.end * size)
        };
        for property in &self.categories {
            for (own, value) in words.iter_mut().zip(bytes_of(property).chunks_exact(property.data_type.size())) {
                own[2] = value.iter().fold(own[2], |hash, &byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
            }
        }
        // `FaceColors` leaves the mapped pages of the colours in memory. Reading them again here releases them.
        for property in self.mesh.properties_of(Owner::Face).filter(|own| is_color(own)) {
            bytes_of(property);
        }
        words
    }
}

/// How much the words of two triangles differ, from 0 to 1: the squared difference in colour, or 1 between categories.
pub(super) fn contrast(one: &[u32], other: &[u32]) -> f64 {
    if one[2] != other[2] {
        return 1.0;
    }
    let channels = one[1].to_le_bytes().into_iter().zip(other[1].to_le_bytes());
    (f64::from(channels.map(|(a, b)| a.abs_diff(b)).fold(0, u8::max)) / 255.0).powi(2)
}
