//! How the values of one field are stored, and their unpacking.

use e57::RecordDataType;

use crate::mesh::DataType;

/// A stream's bytes are followed by this many more, so that any value can be read with one wide load.
pub(super) const PADDING: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum FieldType {
    Single,
    Double,
    /// Stored less `least`, in just enough bits for the range.
    Integer {
        least: i64,
        greatest: i64,
    },
    /// Stored like an integer, which stands for `integer × scale + offset`.
    Scaled {
        least: i64,
        greatest: i64,
        scale: f64,
        offset: f64,
    },
}

/// The part of a field's stream that holds some points.
#[derive(Default)]
pub(super) struct FieldBits {
    /// They end with [`PADDING`].
    pub bytes: Vec<u8>,
    /// The bits of the first byte that belong to earlier points.
    pub skipped: usize,
}

impl FieldType {
    pub fn of(data_type: &RecordDataType) -> Self {
        match *data_type {
            RecordDataType::Single { .. } => Self::Single,
            RecordDataType::Double { .. } => Self::Double,
            RecordDataType::Integer { min, max }
            | RecordDataType::ScaledInteger { min, max, scale: 1.0, offset: 0.0 } => {
                Self::Integer { least: min, greatest: max }
            }
            RecordDataType::ScaledInteger { min, max, scale, offset } => {
                Self::Scaled { least: min, greatest: max, scale, offset }
            }
        }
    }

    /// The bits that a value takes. A field that has only one value takes none.
    pub fn width(self) -> usize {
        match self {
            Self::Single => 32,
            Self::Double => 64,
            Self::Integer { least, greatest } | Self::Scaled { least, greatest, .. } => {
                (u64::BITS - greatest.abs_diff(least).leading_zeros()) as usize
            }
        }
    }

    /// A type that holds the values of both.
    pub fn union(self, other: Self) -> Self {
        match (self, other) {
            (Self::Single, Self::Single) => Self::Single,
            (Self::Integer { least, greatest }, Self::Integer { least: low, greatest: high }) => {
                Self::Integer { least: least.min(low), greatest: greatest.max(high) }
            }
            _ => Self::Double,
        }
    }

    /// The smallest type of a property that holds every value.
    pub fn data_type(self) -> DataType {
        match self {
            Self::Single => DataType::F32,
            Self::Double | Self::Scaled { .. } => DataType::F64,
            Self::Integer { least: 0.., greatest: ..=0xFF } => DataType::U8,
            Self::Integer { least: -0x80.., greatest: ..=0x7F } => DataType::I8,
            Self::Integer { least: 0.., greatest: ..=0xFFFF } => DataType::U16,
            Self::Integer { least: -0x8000.., greatest: ..=0x7FFF } => DataType::I16,
            Self::Integer { least: 0.., greatest: ..=0xFFFF_FFFF } => DataType::U32,
            Self::Integer { least: -0x8000_0000.., greatest: ..=0x7FFF_FFFF } => DataType::I32,
            Self::Integer { .. } => DataType::I64,
        }
    }

    /// Fills `out` with the first values of `bits`.
    pub fn unpack<T>(self, bits: &FieldBits, out: &mut [T], of_whole: impl Fn(i64) -> T, of_real: impl Fn(f64) -> T) {
        match self {
            Self::Single => unpack_bytes(bits, out, |bytes| of_real(f32::from_le_bytes(bytes).into())),
            Self::Double => unpack_bytes(bits, out, |bytes| of_real(f64::from_le_bytes(bytes))),
            Self::Integer { least, .. } => {
                unpack_integers(bits, self.width(), out, |stored| of_whole(least.wrapping_add_unsigned(stored)))
            }
            Self::Scaled { least, scale, offset, .. } => unpack_integers(bits, self.width(), out, |stored| {
                of_real(least.wrapping_add_unsigned(stored) as f64 * scale + offset)
            }),
        }
    }
}

#[inline(always)]
fn unpack_bytes<T, const N: usize>(bits: &FieldBits, out: &mut [T], convert: impl Fn([u8; N]) -> T) {
    for (slot, bytes) in out.iter_mut().zip(bits.bytes.as_chunks().0) {
        *slot = convert(*bytes);
    }
}

/// The values follow each other without gaps, lowest bit first.
#[inline(always)]
fn unpack_integers<T>(bits: &FieldBits, width: usize, out: &mut [T], convert: impl Fn(u64) -> T) {
    let mask = ((1u128 << width) - 1) as u64;
    let bytes = &bits.bytes[..];
    let mut bit = bits.skipped;
    match width {
        8 => unpack_bytes(bits, out, |[byte]| convert(byte.into())),
        16 => unpack_bytes(bits, out, |bytes| convert(u16::from_le_bytes(bytes).into())),
        32 => unpack_bytes(bits, out, |bytes| convert(u32::from_le_bytes(bytes).into())),
        // With the seven bits that may precede it in its first byte, such a value fits 64 bits.
        ..=57 => {
            for slot in out {
                let word = u64::from_le(bytemuck::pod_read_unaligned(&bytes[bit / 8..bit / 8 + 8]));
                *slot = convert((word >> (bit % 8)) & mask);
                bit += width;
            }
        }
        _ => {
            for slot in out {
                let word = u128::from_le(bytemuck::pod_read_unaligned(&bytes[bit / 8..bit / 8 + 16]));
                *slot = convert((word >> (bit % 8)) as u64 & mask);
                bit += width;
            }
        }
    }
}
