//! Lists the arrays and the named properties of a mesh or batch together, under their names in a dump.

use objrush::{Batch, DataType, Mesh, NamedArray};

/// An array under its name in a dump.
pub struct DumpArray<'a> {
    pub name: String,
    pub data_type: DataType,
    pub width: usize,
    pub bytes: &'a [u8],
}

impl<'a> DumpArray<'a> {
    pub fn new(name: &str, data_type: DataType, width: usize, bytes: &'a [u8]) -> Self {
        Self { name: name.to_owned(), data_type, width, bytes }
    }

    pub fn rows(&self) -> usize {
        self.bytes.len() / (self.width * self.data_type.size())
    }
}

fn all<'a>(
    arrays: impl Iterator<Item = NamedArray<'a>>,
    position_properties: impl Iterator<Item = NamedArray<'a>>,
    face_properties: impl Iterator<Item = NamedArray<'a>>,
) -> impl Iterator<Item = DumpArray<'a>> {
    let property = |prefix: &str, own: NamedArray<'a>| {
        DumpArray::new(&format!("{prefix}{}", own.name), own.data_type, 1, own.bytes)
    };
    arrays
        .map(|own| DumpArray::new(own.name, own.data_type, own.width, own.bytes))
        .chain(position_properties.map(move |own| property("position_property.", own)))
        .chain(face_properties.map(move |own| property("face_property.", own)))
}

/// Every array that has entries.
pub fn dump_arrays(mesh: &Mesh) -> impl Iterator<Item = DumpArray<'_>> {
    all(mesh.arrays(), mesh.position_properties(), mesh.face_properties())
}

/// Every array that has entries, ZBrush's colours included.
pub fn batch_arrays<'a>(batch: &'a Batch) -> impl Iterator<Item = DumpArray<'a>> {
    let painted = DumpArray::new("zbrush_colors", DataType::U32, 1, bytemuck::cast_slice(batch.zbrush_colors()));
    let arrays = all(batch.arrays(), batch.position_properties(), batch.face_properties()).chain([painted]);
    arrays.filter(|array| !array.bytes.is_empty())
}
