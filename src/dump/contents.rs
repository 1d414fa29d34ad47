//! What a dump holds.

use std::borrow::Cow;

use super::{IMPLIED_ENDS, IMPLIED_TEXT, RECORD_PREFIX};
use crate::exec::storage::bytes::Bytes;
use crate::exec::storage::column::Stored;
use crate::mesh::properties::PropertyArray;
use crate::mesh::schema::PerArray;
use crate::mesh::{DataType, Encoding, Label, Mesh, Metadata, material_text};

pub(crate) struct Contents {
    /// Those of the mesh that have entries, then its properties.
    pub(crate) arrays: Vec<Array>,
    pub(crate) encoding: Encoding,
    /// Its records are among the arrays too.
    pub(crate) metadata: Metadata,
    /// The properties' names in the dump, in their order.
    pub(crate) property_order: Vec<String>,
    /// Whether the source turned smoothing off and has no smoothing group to show it.
    pub(crate) is_flat: bool,
    pub extras: Extras,
}

#[derive(Clone)]
pub(crate) struct Array {
    pub name: Cow<'static, str>,
    pub data_type: DataType,
    /// Entries a row. A width of one means a flat array.
    pub width: usize,
    pub stored: Stored,
}

/// Arrays and metadata that are no part of the mesh, and that a reader ignores.
#[derive(Clone, Default)]
pub(crate) struct Extras {
    /// The name, type, width and contents of each.
    pub arrays: Vec<(String, DataType, usize, Bytes)>,
    pub metadata: Vec<(String, String)>,
}

impl Contents {
    pub fn of(mesh: &Mesh) -> Self {
        let properties = mesh.properties.iter().map(|property| Stored::Bytes(property.bytes.clone()));
        Self::of_stored(mesh, PerArray::default(), properties.collect())
    }

    /// `arrays` and `properties` stand for those that `mesh` lacks.
    pub fn of_stored(mesh: &Mesh, arrays: PerArray<Stored>, properties: Vec<Stored>) -> Self {
        let usual = arrays.into_entries().map(|(id, stored)| Array {
            name: id.name().into(),
            data_type: id.data_type(mesh.encoding.precision),
            width: id.width(),
            stored: if stored.len() > 0 { stored } else { Stored::Bytes(mesh.arrays[id].clone()) },
        });
        let named = mesh.properties.iter().zip(properties).map(|(property, stored)| Array {
            name: property.name_in_dump().into(),
            data_type: property.data_type,
            width: 1,
            stored,
        });
        let implied = mesh.resolver().implied_material().map(material_text::encode_one).unwrap_or_default();
        let implied = [
            (IMPLIED_TEXT, DataType::U8, Bytes::new(implied.text)),
            (IMPLIED_ENDS, DataType::U64, Bytes::new(implied.ends)),
        ]
        .map(|(name, data_type, bytes)| Array {
            name: name.into(),
            data_type,
            width: 1,
            stored: Stored::Bytes(bytes),
        });
        let records = mesh.metadata.records.iter().map(|(name, bytes)| Array {
            name: format!("{RECORD_PREFIX}{name}").into(),
            data_type: DataType::U8,
            width: 1,
            stored: Stored::Bytes(Bytes::new(bytes.to_vec())),
        });
        Self {
            metadata: mesh.metadata.clone(),
            is_flat: mesh.states_smoothing && mesh.names(Label::Smoothing).is_empty(),
            arrays: usual.chain(named).chain(implied).chain(records).filter(|array| array.stored.len() > 0).collect(),
            encoding: mesh.encoding,
            property_order: mesh.properties.iter().map(PropertyArray::name_in_dump).collect(),
            extras: Extras::default(),
        }
    }
}
