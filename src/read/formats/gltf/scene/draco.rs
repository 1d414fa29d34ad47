//! Unpacks a primitive of `KHR_draco_mesh_compression`.

use draco_core::{DecodeLimits, DecoderBuffer, MeshDecoder, PointAttribute, PointIndex};

use super::compressed::{INDICES, UnpackedArray};
use super::schema::DracoJson;
use super::{cause, damaged};
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::printable::quoted;
use crate::exec::storage::block::Buffer;
use crate::mesh::DataType;
use crate::read::formats::guarded::guarded;

const SUBJECT: &str = "its Draco data";
/// A vertex can have many sets of texture coordinates, but no real one has more attributes than this.
const MOST_ATTRIBUTES: usize = 32;

fn data_type(attribute: &PointAttribute) -> Option<DataType> {
    use draco_core::DataType::{Float32, Int8, Int16, Int32, Uint8, Uint16, Uint32};
    Some(match attribute.data_type() {
        Int8 => DataType::I8,
        Uint8 => DataType::U8,
        Int16 => DataType::I16,
        Uint16 => DataType::U16,
        Int32 => DataType::I32,
        Uint32 => DataType::U32,
        Float32 => DataType::F32,
        _ => return None,
    })
}

fn is_read(name: &str) -> bool {
    matches!(name, "POSITION" | "NORMAL" | "COLOR_0") || name.starts_with("TEXCOORD_")
}

/// The triangles, and the attributes with one row for each vertex.
pub(super) fn decode(
    source: &[u8],
    json: &DracoJson,
    most_rows: u64,
    memory_limit: Option<u64>,
) -> Result<(Buffer<u8>, Vec<UnpackedArray>)> {
    let usual = DecodeLimits::default();
    let limits = usual
        .with_max_points(usual.max_points.min(most_rows))
        .with_max_faces(usual.max_faces.min(most_rows))
        .with_max_decoded_bytes(usual.max_decoded_bytes.min(16 * most_rows).min(memory_limit.unwrap_or(u64::MAX)));
    guarded(SUBJECT, || {
        let mut mesh = draco_core::Mesh::new();
        MeshDecoder::new().decode(&mut DecoderBuffer::new(source).with_limits(limits), &mut mesh).map_err(|error| {
            if error.kind() == draco_core::ErrorKind::LimitExceeded {
                Error::new(ErrorKind::Limit, format!("Draco data is past a limit: {}", cause(error)))
            } else {
                damaged(format!("{SUBJECT} is damaged: {}", cause(error)))
            }
        })?;
        flatten(&mesh, json)
    })
}

fn flatten(mesh: &draco_core::Mesh, json: &DracoJson) -> Result<(Buffer<u8>, Vec<UnpackedArray>)> {
    let index_bytes = 12 * mesh.num_faces();
    let mut arrays =
        vec![UnpackedArray { name: INDICES.into(), data_type: DataType::U32, width: 1, range: 0..index_bytes }];
    let mut attributes = Vec::new();
    let mut end = index_bytes;
    for (name, number) in json.attributes.iter().filter(|(name, _)| is_read(name)).take(MOST_ATTRIBUTES) {
        let missing = || damaged(format!("{SUBJECT} has no usable attribute for {}", quoted(name.as_bytes())));
        let attribute = u32::try_from(number.0).ok().and_then(|number| mesh.attribute_by_unique_id(number));
        let attribute = attribute.filter(|own| (1..=4).contains(&own.num_components())).ok_or_else(missing)?;
        let data_type = data_type(attribute).ok_or_else(missing)?;
        let width = usize::from(attribute.num_components());
        let start = end;
        let length = mesh.num_points().checked_mul(width * data_type.size());
        end = length.and_then(|length| start.checked_add(length)).ok_or_else(Error::out_of_memory)?;
        arrays.push(UnpackedArray { name: name.clone(), data_type, width, range: start..end });
        attributes.push(attribute);
    }
    let mut bytes = Buffer::<u8>::zeroed(end, None)?;
    for (slot, corner) in bytes.as_chunks_mut().0.iter_mut().zip(mesh.faces().as_flattened()) {
        *slot = corner.0.to_le_bytes();
    }
    for (array, attribute) in arrays[1..].iter().zip(attributes) {
        let row_bytes = array.width * array.data_type.size();
        let stride = attribute.byte_stride() as usize;
        for (point, slot) in (0..).zip(bytes[array.range.clone()].chunks_exact_mut(row_bytes)) {
            let start = (attribute.mapped_index(PointIndex(point)).0 as usize).saturating_mul(stride);
            let row = attribute.buffer().data().get(start..).and_then(|rest| rest.get(..row_bytes));
            slot.copy_from_slice(row.ok_or_else(|| damaged(format!("{SUBJECT} is damaged: a vertex has no value")))?);
        }
    }
    Ok((bytes, arrays))
}
