//! What the JSON needs to know of a primitive once its data has been written.

use super::plan::NameIndex;
use crate::mesh::schema::Shape;

/// Which attributes a primitive has besides its positions.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Features {
    pub has_normals: bool,
    pub has_tangents: bool,
    pub has_texcoords: bool,
    pub has_colors: bool,
    pub has_alphas: bool,
}

const BYTE: u32 = 5120;
const UNSIGNED_BYTE: u32 = 5121;
const UNSIGNED_SHORT: u32 = 5123;
const UNSIGNED_INT: u32 = 5125;
pub(super) const FLOAT: u32 = 5126;

/// How a primitive's data is stored.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum PrimitiveEncoding {
    Plain,
    /// Compressed, with positions as integers of 16 bits.
    ShortPositions,
    /// Compressed, with positions as floats that share an exponent.
    FloatPositions,
}

/// How the entries of an array lie in memory, after any decoding.
#[derive(Clone, Copy)]
pub(super) struct EntryLayout {
    pub component_type: u32,
    pub is_normalized: bool,
    pub stride: u32,
    /// The last step of decoding it.
    pub filter: Option<&'static str>,
}

impl EntryLayout {
    const fn plain(component_type: u32, stride: u32) -> Self {
        Self { component_type, is_normalized: false, stride, filter: None }
    }

    fn of_attribute(name: &str, components: u32, storage: PrimitiveEncoding) -> Self {
        let floats = Self::plain(FLOAT, 4 * components);
        match (name, storage) {
            (_, PrimitiveEncoding::Plain) => floats,
            ("POSITION", PrimitiveEncoding::ShortPositions) => Self::plain(UNSIGNED_SHORT, 8),
            ("NORMAL" | "TANGENT", _) => {
                Self { is_normalized: true, filter: Some("OCTAHEDRAL"), ..Self::plain(BYTE, 4) }
            }
            ("COLOR_0", _) => Self { is_normalized: true, ..Self::plain(UNSIGNED_BYTE, 4) },
            _ => Self { filter: Some("EXPONENTIAL"), ..floats },
        }
    }
}

/// One attribute, or the indices.
#[derive(Clone, Copy)]
pub(super) struct PrimitiveArray {
    /// `None` for the indices.
    pub attribute: Option<&'static str>,
    pub count: u32,
    pub components: u32,
    pub layout: EntryLayout,
    /// Zero if it is not compressed.
    compressed_length: u32,
}

impl PrimitiveArray {
    /// Its bytes after any decoding.
    pub fn length(self) -> u64 {
        u64::from(self.count) * u64::from(self.layout.stride)
    }

    pub fn stored_length(self) -> u64 {
        if self.compressed_length > 0 { self.compressed_length.into() } else { self.length() }
    }
}

/// Whether the indices of this many vertices fit 16 bits, whose largest value is reserved.
pub(super) fn has_short_indices(vertices: usize) -> bool {
    vertices <= u16::MAX.into()
}

#[derive(Clone, Copy)]
pub(super) struct PrimitiveRecord {
    pub object: NameIndex,
    pub group: NameIndex,
    pub shape: Shape,
    pub features: Features,
    /// An index into the glTF's materials.
    pub material: u32,
    pub buffer: u32,
    pub offset: u32,
    pub vertices: u32,
    pub indices: u32,
    /// Of the positions as they are stored.
    pub bounds: [[f32; 3]; 2],
    pub storage: PrimitiveEncoding,
    /// The bytes of each of its [arrays](Self::arrays), if they are compressed.
    pub compressed_lengths: [u32; 6],
}

/// A record as plain words, of which millions can lie in a temporary file.
pub(super) type PackedRecord = [u32; 20];

impl PrimitiveRecord {
    pub fn packed(&self) -> PackedRecord {
        let Features { has_normals, has_tangents, has_texcoords, has_colors, has_alphas } = self.features;
        let flags = [has_normals, has_tangents, has_texcoords, has_colors, has_alphas];
        let kind = flags
            .into_iter()
            .fold((self.storage as u32) << 2 | self.shape as u32, |bits, flag| bits << 1 | u32::from(flag));
        let mut words = [0; 20];
        let Self { object, group, material, buffer, offset, vertices, indices, .. } = *self;
        words[..8].copy_from_slice(&[object.0, group.0, kind, material, buffer, offset, vertices, indices]);
        words[8..14].copy_from_slice(bytemuck::cast_slice(&self.bounds));
        words[14..].copy_from_slice(&self.compressed_lengths);
        words
    }

    pub fn unpacked(words: &PackedRecord) -> Self {
        let [object, group, kind, material, buffer, offset, vertices, indices, rest @ ..] = *words;
        let [bounds, compressed_lengths]: [[u32; 6]; 2] = bytemuck::cast(rest);
        let [has_normals, has_tangents, has_texcoords, has_colors, has_alphas] =
            [4, 3, 2, 1, 0].map(|bit| kind >> bit & 1 == 1);
        Self {
            object: NameIndex(object),
            group: NameIndex(group),
            shape: Shape::ALL[kind as usize >> 5 & 3],
            storage: [PrimitiveEncoding::Plain, PrimitiveEncoding::ShortPositions, PrimitiveEncoding::FloatPositions]
                [kind as usize >> 7],
            compressed_lengths,
            features: Features { has_normals, has_tangents, has_texcoords, has_colors, has_alphas },
            material,
            buffer,
            offset,
            vertices,
            indices,
            bounds: bytemuck::cast(bounds),
        }
    }

    /// Its arrays, in the order of their data.
    pub fn arrays(&self) -> impl Iterator<Item = PrimitiveArray> + use<> {
        let features = self.features;
        let attribute = |is_present: bool, name: &'static str, components: u32| {
            let layout = EntryLayout::of_attribute(name, components, self.storage);
            is_present.then_some(PrimitiveArray {
                attribute: Some(name),
                count: self.vertices,
                components,
                layout,
                compressed_length: 0,
            })
        };
        let is_short = has_short_indices(self.vertices as usize);
        let layout = if is_short { EntryLayout::plain(UNSIGNED_SHORT, 2) } else { EntryLayout::plain(UNSIGNED_INT, 4) };
        let arrays = [
            attribute(true, "POSITION", 3),
            attribute(features.has_normals, "NORMAL", 3),
            attribute(features.has_tangents, "TANGENT", 4),
            attribute(features.has_texcoords, "TEXCOORD_0", 2),
            attribute(features.has_colors, "COLOR_0", 3 + u32::from(features.has_alphas)),
            (self.indices > 0).then_some(PrimitiveArray {
                attribute: None,
                count: self.indices,
                components: 1,
                layout,
                compressed_length: 0,
            }),
        ];
        arrays
            .into_iter()
            .flatten()
            .zip(self.compressed_lengths)
            .map(|(array, compressed_length)| PrimitiveArray { compressed_length, ..array })
    }

    /// The bytes of its data, with their padding.
    pub fn length(&self) -> u64 {
        self.arrays().map(|array| array.stored_length().next_multiple_of(4)).sum()
    }
}
