//! Unpacks a view of `EXT_meshopt_compression` or `KHR_meshopt_compression`.

use bytemuck::cast_slice_mut;
use optimesh::{indexcodec, vertexcodec, vertexfilter};

use super::damaged;
use super::schema::MeshoptJson;
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::printable::quoted;
use crate::exec::storage::block::Buffer;
use crate::read::formats::guarded::guarded;

/// Vertices that are all alike still take two bits for every 256 bytes.
const GREATEST_RATIO: u64 = 1024;

pub(super) fn decode(source: &[u8], json: &MeshoptJson, view: usize, memory_limit: Option<u64>) -> Result<Buffer<u8>> {
    let subject = format!("the meshopt data of `bufferViews[{view}]`");
    let (count, stride) = (json.count.0, json.byte_stride.0);
    let length = (count as u64).saturating_mul(stride as u64);
    if length > GREATEST_RATIO * source.len() as u64 {
        return Err(damaged(format!("{subject} declares {count} rows, but has only {} bytes", source.len())));
    }
    if let Some(limit) = memory_limit.filter(|&limit| length > limit) {
        return Err(Error::over_memory_limit(limit));
    }
    let mut bytes = Buffer::<u8>::zeroed(usize::try_from(length).map_err(|_| Error::out_of_memory())?, None)?;
    let unfit = |name: &str| {
        damaged(format!("{subject} cannot have {} with {count} rows of {stride} bytes", quoted(name.as_bytes())))
    };
    guarded(&subject, || {
        let bytes = &mut bytes[..];
        let is_decoded = match (json.mode.as_str(), stride) {
            _ if count == 0 => return Ok(()),
            ("ATTRIBUTES", 4..=256) if stride % 4 == 0 => {
                vertexcodec::decode_vertex_buffer(bytes, count, stride, source).is_ok()
            }
            ("TRIANGLES", 2) if count % 3 == 0 => {
                indexcodec::decode_index_buffer::<u16>(cast_slice_mut(bytes), source).is_ok()
            }
            ("TRIANGLES", 4) if count % 3 == 0 => {
                indexcodec::decode_index_buffer::<u32>(cast_slice_mut(bytes), source).is_ok()
            }
            ("INDICES", 2) => indexcodec::decode_index_sequence::<u16>(cast_slice_mut(bytes), source).is_ok(),
            ("INDICES", 4) => indexcodec::decode_index_sequence::<u32>(cast_slice_mut(bytes), source).is_ok(),
            (mode, _) => return Err(unfit(mode)),
        };
        if !is_decoded {
            return Err(damaged(format!("{subject} is damaged: it does not hold {count} rows of {stride} bytes")));
        }
        match (json.filter.as_deref().unwrap_or("NONE"), stride) {
            ("NONE", _) => {}
            ("OCTAHEDRAL", 4) => vertexfilter::decode_filter_oct8(cast_slice_mut(bytes)),
            ("OCTAHEDRAL", 8) => vertexfilter::decode_filter_oct16(cast_slice_mut(bytes)),
            ("QUATERNION", 8) => vertexfilter::decode_filter_quat(cast_slice_mut(bytes)),
            ("EXPONENTIAL", _) if stride % 4 == 0 => vertexfilter::decode_filter_exp(cast_slice_mut(bytes)),
            ("COLOR", 4) => vertexfilter::decode_filter_color8(bytes),
            ("COLOR", 8) => vertexfilter::decode_filter_color16(cast_slice_mut(bytes)),
            (filter, _) => return Err(unfit(filter)),
        }
        Ok(())
    })?;
    Ok(bytes)
}
