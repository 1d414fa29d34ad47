//! The header and the variable-length records of an output.

use super::columns::RecordPlan;
use super::grid::PointGrid;
use crate::mesh::las::crs;
use crate::mesh::las::extra_bytes::DESCRIPTOR_BYTES;
use crate::mesh::las::header::{
    ADJUSTED_GPS_TIME, HEADER_BYTES, INTERNAL_WAVEFORMS, LasHeader, PointStatistics, WKT_CRS,
};
use crate::mesh::las::source::LasSource;
use crate::mesh::las::vlr::{EXTRA_BYTES, Vlr};
use crate::mesh::{Crs, Mesh};

pub(super) const DESCRIPTORS_PER_VLR: usize = u16::MAX as usize / DESCRIPTOR_BYTES;
/// A GPS time counts either from the start of its week, or from a fixed day.
const SECONDS_PER_WEEK: f64 = 604_800.0;
/// LAS 1.0 has these two bytes before its points.
const POINTS_SIGNATURE: [u8; 2] = [0xDD, 0xCC];

pub(super) struct Preamble {
    /// The fields that depend on `vlrs` are set only in its bytes.
    pub header: LasHeader,
    pub vlrs: Vec<Vlr>,
    pub has_lost_crs: bool,
}

impl Preamble {
    pub fn new(mesh: &Mesh, source: LasSource, plan: &RecordPlan, grid: &PointGrid) -> Self {
        let mut minor = source.layout.map_or(4, |layout| layout.minor).max(plan.format.first_minor());
        // Version 1.5 has dropped the older point formats.
        if !plan.format.is_extended() {
            minor = minor.min(4);
        }
        let mut vlrs = source.crs_vlrs;
        let mut has_lost_crs = false;
        if crs::stated(&vlrs).as_ref() != mesh.crs() {
            vlrs = mesh.crs().and_then(|crs| crs_record(crs, minor)).into_iter().collect();
            has_lost_crs = vlrs.is_empty() && mesh.crs().is_some();
            if crs::has_wkt(&vlrs) {
                minor = minor.max(4);
            }
        }
        vlrs.extend(source.other_vlrs);
        if plan.keeps_extra_bytes && !source.descriptor_vlrs.is_empty() {
            vlrs.extend(source.descriptor_vlrs);
        } else {
            let descriptors = plan.descriptors.chunks(DESCRIPTORS_PER_VLR * DESCRIPTOR_BYTES);
            vlrs.extend(descriptors.map(|descriptors| Vlr::new(EXTRA_BYTES, "Extra bytes", descriptors.to_vec())));
        }
        if vlrs.iter().any(|vlr| vlr.is_extended) {
            minor = minor.max(4);
        }

        let is_within_week = plan.gps_times.iter().all(|time| (0.0..=SECONDS_PER_WEEK).contains(time));
        let mut global_encoding = match source.layout {
            Some(layout) => layout.global_encoding & !(INTERNAL_WAVEFORMS | WKT_CRS),
            None if is_within_week => 0,
            None => ADJUSTED_GPS_TIME,
        };
        // The newer point formats are to have the flag even if they have no coordinate system.
        if minor >= 4 && (crs::has_wkt(&vlrs) || (plan.format.is_extended() && mesh.crs().is_none())) {
            global_encoding |= WKT_CRS;
        }
        let header = LasHeader {
            minor,
            global_encoding,
            identity: source.identity.unwrap_or_default(),
            header_bytes: HEADER_BYTES[usize::from(minor)] as u16,
            points_start: 0,
            vlr_count: 0,
            format: plan.format,
            is_compressed: false,
            record_bytes: plan.record_bytes as u16,
            legacy_count: if plan.format.is_extended() { 0 } else { grid.count as u32 },
            count: grid.count,
            grid: grid.axes,
            waveforms_start: 0,
            evlrs_start: 0,
            evlr_count: 0,
            gps_time_offset: source.layout.map_or(0, |layout| layout.gps_time_offset),
        };
        Self { header, vlrs, has_lost_crs }
    }

    pub fn points_start(&self) -> usize {
        self.to_bytes(&PointStatistics::default()).len()
    }

    /// All that precedes the points.
    pub fn to_bytes(&self, statistics: &PointStatistics) -> Vec<u8> {
        let mut header = self.header.clone();
        let mut bytes = Vec::new();
        for vlr in self.vlrs.iter().filter(|vlr| !vlr.is_extended) {
            vlr.write(header.minor, &mut bytes);
            header.vlr_count += 1;
        }
        if header.minor == 0 {
            bytes.extend(POINTS_SIGNATURE);
        }
        header.points_start = u32::from(header.header_bytes) + bytes.len() as u32;
        [header.to_bytes(statistics), bytes].concat()
    }
}

/// The kind of record that LAS 1.`minor` prefers, or else the other.
fn crs_record(crs: &Crs, minor: u8) -> Option<Vlr> {
    if minor >= 4 || crs.wkt().is_some() {
        crs::wkt_record(crs).or_else(|| crs::keys_record(crs))
    } else {
        crs::keys_record(crs).or_else(|| crs::wkt_record(crs))
    }
}
