//! Chooses one type for a property that the inputs of a merge give different types.

use crate::diagnostics::error::Result;
use crate::exec::Context;
use crate::exec::storage::bytes::blocks;
use crate::mesh::DataType;
use crate::mesh::properties::{PropertyArray, with_scalar};
use crate::ops::spill::{PIECE, read};

/// The types to convert to, in order of preference. Each has eight bytes.
const WIDEST: [DataType; 3] = [DataType::F64, DataType::I64, DataType::U64];

/// Returns a type that holds every value of `properties` exactly, and 0. If there is none, it returns f64 and the
/// number of values that f64 rounds.
pub(super) fn common_type(properties: &[&PropertyArray], context: &Context) -> Result<(DataType, u64)> {
    if properties.iter().all(|own| own.data_type == properties[0].data_type) {
        return Ok((properties[0].data_type, 0));
    }
    if !properties.iter().any(|own| matches!(own.data_type, DataType::I64 | DataType::U64)) {
        return Ok((DataType::F64, 0));
    }
    let mut misfits = [0; WIDEST.len()];
    for property in properties {
        let rows = property.bytes.len() / property.data_type.size();
        let counts = context.map_with_progress(blocks(rows, PIECE), |rows| {
            let mut counts = [0u64; WIDEST.len()];
            with_scalar!(property.data_type, T => {
                for value in read::<T>(&property.bytes, rows) {
                    let is_float = matches!(property.data_type, DataType::F32 | DataType::F64);
                    let whole = value as i128;
                    let is_whole = !is_float || (value as f64).fract() == 0.0;
                    counts[0] += u64::from(!is_float && value as f64 as i128 != whole);
                    counts[1] += u64::from(!is_whole || i64::try_from(whole).is_err());
                    counts[2] += u64::from(!is_whole || u64::try_from(whole).is_err());
                }
            });
            Ok(counts)
        })?;
        for counts in counts {
            misfits = std::array::from_fn(|index| misfits[index] + counts[index]);
        }
    }
    let best = misfits.iter().position(|&count| count == 0).unwrap_or(0);
    Ok((WIDEST[best], misfits[best]))
}

/// Converts part of a property to the type that [`common_type`] chose. `bytes` is a range of the converted array.
pub(super) fn converted(property: &PropertyArray, data_type: DataType, bytes: std::ops::Range<usize>) -> Vec<u8> {
    if property.data_type == data_type {
        return read(&property.bytes, bytes);
    }
    with_scalar!(property.data_type, T => {
        let values = read::<T>(&property.bytes, bytes.start / 8..bytes.end / 8).into_iter();
        let convert = |value: T| match data_type {
            DataType::I64 => (value as i64).to_ne_bytes(),
            DataType::U64 => (value as u64).to_ne_bytes(),
            _ => (value as f64).to_ne_bytes(),
        };
        values.flat_map(convert).collect()
    })
}
