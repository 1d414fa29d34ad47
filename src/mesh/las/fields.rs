//! The point formats, and where each keeps its fields. The names are those of laspy.

use super::header::Scaling;
use crate::mesh::DataType::{self, F32, F64, I8, I16, U8, U16, U32, U64};

/// One value of a point's record, other than its position and colour.
#[derive(Clone, Debug)]
pub(crate) struct PointField {
    pub name: String,
    /// Its first byte in the record.
    pub at: usize,
    pub data_type: DataType,
    pub packing: FieldPacking,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum FieldPacking {
    Plain,
    /// It shares its byte, and is `byte >> shift & mask`.
    Bits {
        shift: u8,
        mask: u8,
    },
    Scaled(Scaling),
}

impl PointField {
    /// The type of the property that holds its values.
    pub fn property_type(&self) -> DataType {
        if matches!(self.packing, FieldPacking::Scaled(_)) { F64 } else { self.data_type }
    }
}

/// A point format from 0 to 10.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct PointFormat(u8);

/// A name, the first byte, and the type.
type PlainField = (&'static str, usize, DataType);
/// A name, the byte, the lowest bit, and the number of bits.
type BitField = (&'static str, usize, u8, u8);

const LEGACY_BITS: [BitField; 8] = [
    ("return_number", 14, 0, 3),
    ("number_of_returns", 14, 3, 3),
    ("scan_direction_flag", 14, 6, 1),
    ("edge_of_flight_line", 14, 7, 1),
    ("classification", 15, 0, 5),
    ("synthetic", 15, 5, 1),
    ("key_point", 15, 6, 1),
    ("withheld", 15, 7, 1),
];
const LEGACY_PLAIN: [PlainField; 3] =
    [("scan_angle_rank", 16, I8), ("user_data", 17, U8), ("point_source_id", 18, U16)];
const EXTENDED_BITS: [BitField; 9] = [
    ("return_number", 14, 0, 4),
    ("number_of_returns", 14, 4, 4),
    ("synthetic", 15, 0, 1),
    ("key_point", 15, 1, 1),
    ("withheld", 15, 2, 1),
    ("overlap", 15, 3, 1),
    ("scanner_channel", 15, 4, 2),
    ("scan_direction_flag", 15, 6, 1),
    ("edge_of_flight_line", 15, 7, 1),
];
const EXTENDED_PLAIN: [PlainField; 5] = [
    ("classification", 16, U8),
    ("user_data", 17, U8),
    ("scan_angle", 18, I16),
    ("point_source_id", 20, U16),
    ("gps_time", 22, F64),
];
/// These end the record, and count from the start of their part of it.
const WAVE_PACKET: [PlainField; 7] = [
    ("wavepacket_index", 0, U8),
    ("wavepacket_offset", 1, U64),
    ("wavepacket_size", 9, U32),
    ("return_point_wave_location", 13, F32),
    ("x_t", 17, F32),
    ("y_t", 21, F32),
    ("z_t", 25, F32),
];
const WAVE_PACKET_BYTES: usize = 29;

impl PointFormat {
    pub fn new(id: u8) -> Option<Self> {
        (id <= 10).then_some(Self(id))
    }

    /// The smallest format of LAS 1.4 that has these parts. Near infrared comes only with colours.
    pub fn extended(has_colors: bool, has_infrared: bool, has_wave_packets: bool) -> Self {
        Self(match (has_colors, has_infrared, has_wave_packets) {
            (false, _, false) => 6,
            (true, false, false) => 7,
            (true, true, false) => 8,
            (false, _, true) => 9,
            (true, _, true) => 10,
        })
    }

    pub fn id(self) -> u8 {
        self.0
    }

    /// Whether it is one of the formats that LAS 1.4 added.
    pub fn is_extended(self) -> bool {
        self.0 >= 6
    }

    /// The minor version of LAS that introduced it.
    pub fn first_minor(self) -> u8 {
        [0, 0, 2, 2, 3, 3, 4, 4, 4, 4, 4][usize::from(self.0)]
    }

    /// The size of a record without extra bytes.
    pub fn bytes(self) -> usize {
        [20, 28, 26, 34, 57, 63, 30, 36, 38, 59, 67][usize::from(self.0)]
    }

    /// Where red, green and blue start, if it has them.
    pub fn color_at(self) -> Option<usize> {
        match self.0 {
            2 => Some(20),
            3 | 5 => Some(28),
            7 | 8 | 10 => Some(30),
            _ => None,
        }
    }

    /// Its fields, in the order of the record.
    pub fn fields(self) -> Vec<PointField> {
        let plain = |&(name, at, data_type): &PlainField| PointField {
            name: name.into(),
            at,
            data_type,
            packing: FieldPacking::Plain,
        };
        let bits = |&(name, at, shift, count): &BitField| PointField {
            packing: FieldPacking::Bits { shift, mask: (1 << count) - 1 },
            ..plain(&(name, at, U8))
        };
        let mut fields = vec![plain(&("intensity", 12, U16))];
        if self.is_extended() {
            fields.extend(EXTENDED_BITS.iter().map(bits).chain(EXTENDED_PLAIN.iter().map(plain)));
        } else {
            fields.extend(LEGACY_BITS.iter().map(bits).chain(LEGACY_PLAIN.iter().map(plain)));
        }
        if matches!(self.0, 1 | 3 | 4 | 5) {
            fields.push(plain(&("gps_time", 20, F64)));
        }
        if matches!(self.0, 8 | 10) {
            fields.push(plain(&("nir", 36, U16)));
        }
        if matches!(self.0, 4 | 5 | 9 | 10) {
            let start = self.bytes() - WAVE_PACKET_BYTES;
            fields.extend(WAVE_PACKET.map(|(name, at, data_type)| plain(&(name, start + at, data_type))));
        }
        fields
    }
}
