//! What the JSON needs to know of a primitive once its data has been written.

use super::plan::Name;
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

/// One attribute, or the indices.
#[derive(Clone, Copy)]
pub(super) struct Array {
    /// `None` for the indices.
    pub attribute: Option<&'static str>,
    pub count: u32,
    pub components: u32,
    pub component_bytes: u32,
}

impl Array {
    pub fn length(self) -> u64 {
        u64::from(self.count) * u64::from(self.components * self.component_bytes)
    }
}

/// Whether the indices of this many vertices fit 16 bits, whose largest value is reserved.
pub(super) fn has_short_indices(vertices: usize) -> bool {
    vertices <= u16::MAX.into()
}

#[derive(Clone, Copy)]
pub(super) struct Record {
    pub object: Name,
    pub group: Name,
    pub shape: Shape,
    pub features: Features,
    /// An index into the glTF's materials.
    pub material: u32,
    pub buffer: u32,
    pub offset: u32,
    pub vertices: u32,
    pub indices: u32,
    pub bounds: [[f32; 3]; 2],
}

/// A record as plain words, of which millions can lie in a temporary file.
pub(super) type Packed = [u32; 14];

impl Record {
    pub fn packed(&self) -> Packed {
        let Features { has_normals, has_tangents, has_texcoords, has_colors, has_alphas } = self.features;
        let flags = [has_normals, has_tangents, has_texcoords, has_colors, has_alphas];
        let kind = flags.into_iter().fold(self.shape as u32, |bits, flag| bits << 1 | u32::from(flag));
        let mut words = [0; 14];
        let Self { object, group, material, buffer, offset, vertices, indices, .. } = *self;
        words[..8].copy_from_slice(&[object.0, group.0, kind, material, buffer, offset, vertices, indices]);
        words[8..].copy_from_slice(bytemuck::cast_slice(&self.bounds));
        words
    }

    pub fn unpacked(words: &Packed) -> Self {
        let [object, group, kind, material, buffer, offset, vertices, indices, bounds @ ..] = *words;
        let [has_normals, has_tangents, has_texcoords, has_colors, has_alphas] =
            [4, 3, 2, 1, 0].map(|bit| kind >> bit & 1 == 1);
        Self {
            object: Name(object),
            group: Name(group),
            shape: Shape::ALL[kind as usize >> 5],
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
    pub fn arrays(&self) -> impl Iterator<Item = Array> + use<> {
        let features = self.features;
        let attribute = |is_present: bool, name: &'static str, components: u32| {
            is_present.then_some(Array { attribute: Some(name), count: self.vertices, components, component_bytes: 4 })
        };
        let component_bytes = if has_short_indices(self.vertices as usize) { 2 } else { 4 };
        let arrays = [
            attribute(true, "POSITION", 3),
            attribute(features.has_normals, "NORMAL", 3),
            attribute(features.has_tangents, "TANGENT", 4),
            attribute(features.has_texcoords, "TEXCOORD_0", 2),
            attribute(features.has_colors, "COLOR_0", 3 + u32::from(features.has_alphas)),
            (self.indices > 0).then_some(Array {
                attribute: None,
                count: self.indices,
                components: 1,
                component_bytes,
            }),
        ];
        arrays.into_iter().flatten()
    }

    /// The bytes of its data, with their padding.
    pub fn length(&self) -> u64 {
        self.arrays().map(Array::length).sum::<u64>().next_multiple_of(4)
    }
}
