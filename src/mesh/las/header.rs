//! The public header block.

use super::fields::PointFormat;
use super::{padded, set_value_at, value_at};
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::mesh::Bounds;

pub(crate) const SIGNATURE: &[u8] = b"LASF";
/// The size of the header, by the minor version.
pub(crate) const HEADER_BYTES: [usize; 6] = [227, 227, 227, 235, 375, 393];

/// The bits of the global encoding.
pub(crate) const ADJUSTED_GPS_TIME: u16 = 1;
pub(crate) const INTERNAL_WAVEFORMS: u16 = 2;
pub(crate) const WKT_CRS: u16 = 16;

/// LASzip sets the top bit of the point format, and its first versions set the next one.
const COMPRESSION_BITS: u8 = 0xC0;

/// How a stored number becomes a value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Scaling {
    pub scale: f64,
    pub offset: f64,
}

impl Scaling {
    pub const NONE: Self = Self { scale: 1.0, offset: 0.0 };

    /// The product and the sum are rounded separately, as in laspy and PDAL, so that all give the same bits.
    #[inline(always)]
    pub fn apply(self, stored: f64) -> f64 {
        stored * self.scale + self.offset
    }

    #[inline(always)]
    pub fn invert(self, value: f64) -> f64 {
        (value - self.offset) / self.scale
    }

    pub fn is_valid(self) -> bool {
        self.scale.is_finite() && self.scale != 0.0 && self.offset.is_finite()
    }
}

/// Says where a file comes from. Nothing depends on it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Identity {
    pub source_id: u16,
    pub project_id: [u8; 16],
    pub system: [u8; 32],
    /// The day of the year, and the year.
    pub date: [u16; 2],
}

impl Default for Identity {
    fn default() -> Self {
        Self { source_id: 0, project_id: [0; 16], system: padded("OTHER"), date: [0; 2] }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct LasHeader {
    /// The version is 1.`minor`.
    pub minor: u8,
    pub global_encoding: u16,
    pub identity: Identity,
    pub header_bytes: u16,
    pub points_start: u32,
    pub vlr_count: u32,
    pub format: PointFormat,
    pub is_compressed: bool,
    pub record_bytes: u16,
    pub legacy_count: u32,
    /// The count of 64 bits, which is 0 before version 1.4.
    pub count: u64,
    pub grid: [Scaling; 3],
    pub waveforms_start: u64,
    pub evlrs_start: u64,
    pub evlr_count: u32,
    pub gps_time_offset: u16,
}

/// What a header says about the points. A reader does not trust it.
#[derive(Default)]
pub(crate) struct PointStatistics {
    pub bounds: Bounds,
    /// The number of first returns, of second returns, and so on.
    pub returns: [u64; 15],
    /// The least and the greatest.
    pub gps_times: [f64; 2],
}

impl LasHeader {
    /// `bytes` is the start of the file: as much as the largest header takes, or all of it.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let corrupt = |message: String, at: usize| Error::new(ErrorKind::Corrupt, message).at_byte(at as u64);
        let cut = || corrupt("the file is cut: it ends inside its LAS header".into(), bytes.len());
        if !bytes.starts_with(SIGNATURE) {
            return Err(Error::new(ErrorKind::Unsupported, "this is not LAS or LAZ: it does not start with `LASF`"));
        }
        if bytes.len() < HEADER_BYTES[0] {
            return Err(cut());
        }
        let [major, minor] = value_at::<[u8; 2]>(bytes, 24);
        if major != 1 || usize::from(minor) >= HEADER_BYTES.len() {
            let message = format!("the file has LAS version {major}.{minor}, and objrush reads 1.0 to 1.5");
            return Err(Error::new(ErrorKind::Unsupported, message).at_byte(24));
        }
        let header_bytes: u16 = value_at(bytes, 94);
        let points_start: u32 = value_at(bytes, 96);
        if usize::from(header_bytes) < HEADER_BYTES[0] {
            return Err(corrupt(format!("the header claims to have only {header_bytes} bytes"), 94));
        }
        if points_start < header_bytes.into() {
            return Err(corrupt(format!("the points start at byte {points_start}, inside the header"), 96));
        }
        // Some writers state a version, but write the shorter header of an earlier one. What it lacks is 0.
        let known = HEADER_BYTES[usize::from(minor)].min(header_bytes.into());
        let mut whole = [0; HEADER_BYTES[5]];
        whole[..known].copy_from_slice(bytes.get(..known).ok_or_else(cut)?);
        let bytes = &whole[..];

        let id = bytes[104] & !COMPRESSION_BITS;
        let Some(format) = PointFormat::new(id) else {
            let message = format!("the file has point format {id}, and objrush reads 0 to 10");
            return Err(Error::new(ErrorKind::Unsupported, message).at_byte(104));
        };
        let record_bytes: u16 = value_at(bytes, 105);
        if usize::from(record_bytes) < format.bytes() {
            let message = format!("a point has {record_bytes} bytes, but point format {id} needs {}", format.bytes());
            return Err(corrupt(message, 105));
        }
        Ok(Self {
            minor,
            global_encoding: value_at(bytes, 6),
            identity: Identity {
                source_id: value_at(bytes, 4),
                project_id: value_at(bytes, 8),
                system: value_at(bytes, 26),
                date: value_at(bytes, 90),
            },
            header_bytes,
            points_start,
            vlr_count: value_at(bytes, 100),
            format,
            is_compressed: bytes[104] & COMPRESSION_BITS != 0,
            record_bytes,
            legacy_count: value_at(bytes, 107),
            count: value_at(bytes, 247),
            grid: [0, 8, 16].map(|at| Scaling { scale: value_at(bytes, 131 + at), offset: value_at(bytes, 155 + at) }),
            waveforms_start: value_at(bytes, 227),
            evlrs_start: value_at(bytes, 235),
            evlr_count: value_at(bytes, 243),
            gps_time_offset: value_at(bytes, 391),
        })
    }

    /// The bytes of a point that its format does not define.
    pub fn extra_bytes(&self) -> usize {
        usize::from(self.record_bytes) - self.format.bytes()
    }

    pub fn to_bytes(&self, statistics: &PointStatistics) -> Vec<u8> {
        let mut bytes = vec![0; HEADER_BYTES[5]];
        let out = &mut bytes[..];
        out[..4].copy_from_slice(SIGNATURE);
        set_value_at(out, 4, self.identity.source_id);
        set_value_at(out, 6, self.global_encoding);
        set_value_at(out, 8, self.identity.project_id);
        set_value_at(out, 24, [1, self.minor]);
        set_value_at(out, 26, self.identity.system);
        set_value_at(out, 58, padded::<32>("objrush"));
        set_value_at(out, 90, self.identity.date);
        set_value_at(out, 94, self.header_bytes);
        set_value_at(out, 96, self.points_start);
        set_value_at(out, 100, self.vlr_count);
        out[104] = self.format.id() | u8::from(self.is_compressed) << 7;
        set_value_at(out, 105, self.record_bytes);
        set_value_at(out, 107, self.legacy_count);
        if self.legacy_count > 0 {
            set_value_at(out, 111, [0, 1, 2, 3, 4].map(|index| statistics.returns[index] as u32));
        }
        set_value_at(out, 131, self.grid.map(|axis| axis.scale));
        set_value_at(out, 155, self.grid.map(|axis| axis.offset));
        set_value_at(out, 179, [0, 1, 2].map(|axis| [statistics.bounds[1][axis], statistics.bounds[0][axis]]));
        set_value_at(out, 227, self.waveforms_start);
        set_value_at(out, 235, self.evlrs_start);
        set_value_at(out, 243, self.evlr_count);
        set_value_at(out, 247, self.count);
        set_value_at(out, 255, statistics.returns);
        set_value_at(out, 375, [statistics.gps_times[1], statistics.gps_times[0]]);
        set_value_at(out, 391, self.gps_time_offset);
        bytes.truncate(HEADER_BYTES[usize::from(self.minor)]);
        bytes
    }
}
