//! The extra bytes that may follow a point's standard fields, and the descriptors that give them names and types.

use std::collections::HashSet;

use super::fields::{FieldPacking, PointField, PointFormat};
use super::header::Scaling;
use super::{padded, unpadded, value_at};
use crate::mesh::DataType::{self, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64};

pub(crate) const DESCRIPTOR_BYTES: usize = 192;
pub(crate) const LONGEST_NAME: usize = 32;
/// Each may become an array, and LAZ keeps kilobytes of statistics for each.
pub(crate) const MOST_EXTRA_BYTES: usize = 2048;

/// The types 1 to 10. Types 11 to 20 are pairs of these, and 21 to 30 are triples.
const TYPES: [DataType; 10] = [U8, I8, U16, I16, U32, I32, U64, I64, F32, F64];
/// The name of bytes that have none, as in laspy.
const UNNAMED: &str = "ExtraBytes";

/// The bits of a descriptor's options.
const HAS_MINIMUM_AND_MAXIMUM: u8 = 2 | 4;
const HAS_SCALE: u8 = 8;
const HAS_OFFSET: u8 = 16;

pub(crate) struct ExtraFields {
    pub fields: Vec<PointField>,
    /// How many of the descriptors were used. The next has an unknown type, or passes the end of the record.
    pub descriptors_used: usize,
}

impl ExtraFields {
    /// The fields of the `extra_bytes` after those of `format`. Each byte that `descriptors` leave out is a field.
    pub fn new(format: PointFormat, extra_bytes: usize, descriptors: &[u8]) -> Self {
        let end = format.bytes() + extra_bytes;
        let mut taken: HashSet<String> = format.fields().into_iter().map(|field| field.name).collect();
        let mut fields = Vec::new();
        let mut add =
            |name: &str, start: usize, data_type: DataType, count: usize, scaling: &dyn Fn(usize) -> Scaling| {
                for index in 0..count {
                    let wanted = if count == 1 { name.to_owned() } else { format!("{name}[{index}]") };
                    let mut name = wanted.clone();
                    let mut number = 1;
                    while !taken.insert(name.clone()) {
                        number += 1;
                        name = format!("{wanted}_{number}");
                    }
                    let scaling = scaling(index);
                    let is_scaled = scaling != Scaling::NONE && scaling.is_valid();
                    let packing = if is_scaled { FieldPacking::Scaled(scaling) } else { FieldPacking::Plain };
                    fields.push(PointField { name, at: start + index * data_type.size(), data_type, packing });
                }
            };
        let mut at = format.bytes();
        let mut descriptors_used = 0;
        for descriptor in descriptors.as_chunks::<DESCRIPTOR_BYTES>().0 {
            let (data_type, count, options) = match usize::from(descriptor[2]) {
                // Type 0 is a run of bytes, whose number stands in place of the options.
                0 => (U8, usize::from(descriptor[3]), 0),
                code @ 1..=30 => (TYPES[(code - 1) % 10], (code - 1) / 10 + 1, descriptor[3]),
                _ => break,
            };
            if at + count * data_type.size() > end {
                break;
            }
            let scaling = |index: usize| Scaling {
                scale: if options & HAS_SCALE != 0 { value_at(descriptor, 112 + 8 * index) } else { 1.0 },
                offset: if options & HAS_OFFSET != 0 { value_at(descriptor, 136 + 8 * index) } else { 0.0 },
            };
            let name = String::from_utf8_lossy(unpadded(&descriptor[4..4 + LONGEST_NAME]).trim_ascii());
            add(if name.is_empty() { UNNAMED } else { &name }, at, data_type, count, &scaling);
            at += count * data_type.size();
            descriptors_used += 1;
        }
        add(UNNAMED, at, U8, end - at, &|_| Scaling::NONE);
        Self { fields, descriptors_used }
    }
}

/// The descriptor of one plain value. The name must have at most [`LONGEST_NAME`] bytes.
pub(crate) fn descriptor(name: &str, data_type: DataType) -> [u8; DESCRIPTOR_BYTES] {
    let mut bytes = [0; DESCRIPTOR_BYTES];
    bytes[2] = 1 + TYPES.iter().position(|&own| own == data_type).expect("every type is listed") as u8;
    bytes[4..4 + LONGEST_NAME].copy_from_slice(&padded::<LONGEST_NAME>(name));
    bytes
}

/// The descriptors without their least and greatest values, which differ between the tiles of one survey.
pub(crate) fn without_ranges(descriptors: &[u8]) -> Vec<u8> {
    let mut bytes = descriptors.to_vec();
    for descriptor in bytes.as_chunks_mut::<DESCRIPTOR_BYTES>().0 {
        if descriptor[2] != 0 {
            descriptor[3] &= !HAS_MINIMUM_AND_MAXIMUM;
        }
        descriptor[64..112].fill(0);
    }
    bytes
}
