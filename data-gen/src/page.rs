//! A page is a piece of the generated text, with the counts and values that a reader must find in it.

use std::collections::BTreeMap;

use crc32fast::Hasher;
use serde_json::{Value, json};

use crate::digits::{Digits, push_integer};

/// The arrays that have checksums, under their names in a dump.
const ARRAYS: [&str; 8] = [
    "positions",
    "texcoords",
    "normals",
    "colors",
    "position_indices",
    "texcoord_indices",
    "normal_indices",
    "face_sizes",
];
pub(crate) const POSITIONS: usize = 0;
pub(crate) const TEXCOORDS: usize = 1;
pub(crate) const NORMALS: usize = 2;
pub(crate) const COLORS: usize = 3;
const INDICES: usize = 4;
const FACE_SIZES: usize = 7;

/// What a reader must find.
#[derive(Clone, Debug, Default)]
pub struct Expected {
    /// The size of the text.
    pub bytes: u64,
    /// `v` statements, or `VT` records.
    pub positions: u64,
    /// The number of polygons.
    pub faces: u64,
    /// The number of corners of all polygons.
    pub corners: u64,
    arrays: [(Hasher, u64); 8],
    has_list: [bool; 3],
}

impl Expected {
    pub(crate) fn append(&mut self, page: &Page) {
        self.bytes += page.text.len() as u64;
        (self.positions, self.faces, self.corners) =
            (self.positions + page.positions, self.faces + page.faces, self.corners + page.corners);
        for ((hasher, length), (own, own_length)) in self.arrays.iter_mut().zip(&page.checksums) {
            hasher.combine(own);
            *length += own_length;
        }
        self.has_list = [0, 1, 2].map(|list| self.has_list[list] || page.has_list[list]);
    }

    /// The CRC-32 of each geometry array that a dump of the file has. Empty for OBJ8.
    pub fn checksums(&self) -> BTreeMap<&'static str, u32> {
        let is_present = |array: usize| match array {
            FACE_SIZES => self.corners != 3 * self.faces,
            INDICES.. => self.has_list[array - INDICES],
            _ => self.arrays[array].1 > 0,
        };
        (0..ARRAYS.len())
            .filter(|&array| is_present(array))
            .map(|array| (ARRAYS[array], self.arrays[array].0.clone().finalize()))
            .collect()
    }

    /// The counts and checksums as JSON. Checksums are in hexadecimal, as in a dump.
    pub fn to_json(&self) -> Value {
        let checksums: BTreeMap<_, _> =
            self.checksums().into_iter().map(|(name, crc)| (name, format!("{crc:08x}"))).collect();
        json!({"bytes": self.bytes, "positions": self.positions, "faces": self.faces, "corners": self.corners, "crc32": checksums})
    }
}

#[derive(Default)]
pub(crate) struct Page {
    pub text: Vec<u8>,
    pub positions: u64,
    pub faces: u64,
    pub corners: u64,
    values: [Vec<u8>; 8],
    checksums: [(Hasher, u64); 8],
    has_list: [bool; 3],
}

impl Page {
    pub fn put(&mut self, text: impl AsRef<[u8]>) -> &mut Self {
        self.text.extend_from_slice(text.as_ref());
        self
    }

    /// Writes each value after a blank, and records what its digits parse to.
    pub fn numbers(&mut self, array: Option<usize>, values: &[f64], digits: Digits, wide: bool) -> &mut Self {
        for &value in values {
            let start = self.put(" ").text.len();
            digits.push(&mut self.text, value);
            let written = str::from_utf8(&self.text[start..]).expect("digits are ASCII");
            match array {
                Some(array) if wide => {
                    self.values[array].extend(written.parse::<f64>().expect("a number").to_le_bytes())
                }
                Some(array) => self.values[array].extend(written.parse::<f32>().expect("a number").to_le_bytes()),
                None => {}
            }
        }
        self
    }

    /// Writes a colour as `#MRGB` has it.
    pub fn zbrush_color(&mut self, color: [f64; 3]) {
        let bytes = color.map(|value| (value * 255.0) as u8);
        self.put(format!("{:08x}", u32::from_be_bytes([0xFF, bytes[0], bytes[1], bytes[2]])));
        self.values[COLORS].extend(bytes.into_iter().flat_map(|byte| (f32::from(byte) / 255.0).to_le_bytes()));
    }

    /// Writes the corners of a face, whose indices count from 0. With `counts`, they are written as negative ones.
    pub fn face(&mut self, corners: &[[Option<usize>; 3]], counts: Option<[usize; 3]>, width: usize) -> &mut Self {
        for corner in corners {
            let last = corner.iter().rposition(Option::is_some).unwrap_or(0);
            for (list, index) in corner.iter().enumerate() {
                self.put([" ", "/", "/", ""][if list <= last { list } else { 3 }]);
                self.values[INDICES + list].extend(index.map_or(u32::MAX, |index| index as u32).to_le_bytes());
                let Some(index) = index else { continue };
                self.has_list[list] = true;
                self.text.extend(counts.map(|_| b'-'));
                push_integer(&mut self.text, counts.map_or(index + 1, |counts| counts[list] - index) as u64, width);
            }
        }
        self.values[FACE_SIZES].extend((corners.len() as u32).to_le_bytes());
        (self.faces, self.corners) = (self.faces + 1, self.corners + corners.len() as u64);
        self
    }

    /// Reduces the values to their checksums.
    pub fn sealed(mut self) -> Self {
        for ((hasher, length), values) in self.checksums.iter_mut().zip(std::mem::take(&mut self.values)) {
            hasher.update(&values);
            *length = values.len() as u64;
        }
        self
    }
}
