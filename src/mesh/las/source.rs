//! What a mesh remembers of the LAS file that it was read from, in [`Metadata::records`].
//!
//! A merge keeps only the records that all its inputs share, so what may differ between tiles has a record of its own.
//! Any record may therefore be absent, and one from a dump may be damaged.

use super::extra_bytes::{MOST_EXTRA_BYTES, without_ranges};
use super::fields::PointFormat;
use super::header::{HEADER_BYTES, Identity, LasHeader, Scaling};
use super::value_at;
use super::vlr::{Vlr, VlrRole};
use crate::mesh::Metadata;

const LAYOUT: &str = "las.layout";
const GRID: &str = "las.grid";
const IDENTITY: &str = "las.identity";
const CRS_VLRS: &str = "las.crs_vlrs";
const OTHER_VLRS: &str = "las.vlrs";
const DESCRIPTORS: &str = "las.descriptors";
const DESCRIPTOR_VLRS: &str = "las.descriptor_vlrs";

/// What it takes to write records of the same shape and meaning.
#[derive(Clone, Copy)]
pub(crate) struct SourceLayout {
    pub minor: u8,
    pub format: PointFormat,
    pub extra_bytes: usize,
    pub global_encoding: u16,
    pub gps_time_offset: u16,
}

pub(crate) struct LasSource<'a> {
    pub layout: Option<SourceLayout>,
    pub grid: Option<[Scaling; 3]>,
    pub identity: Option<Identity>,
    pub crs_vlrs: Vec<Vlr>,
    pub other_vlrs: Vec<Vlr>,
    /// The valid descriptors of the extra bytes, without the ranges of their values.
    pub descriptors: &'a [u8],
    /// The same as the file had them, if all were valid.
    pub descriptor_vlrs: Vec<Vlr>,
}

pub(crate) fn remember(header: &LasHeader, vlrs: &[Vlr], descriptors: &[u8], metadata: &mut Metadata) {
    let mut keep = |name: &str, bytes: &[u8]| {
        if !bytes.is_empty() {
            metadata.records.insert(name.into(), bytes.into());
        }
    };
    let layout: [u16; 5] = [
        header.minor.into(),
        header.format.id().into(),
        header.extra_bytes() as u16,
        header.global_encoding,
        header.gps_time_offset,
    ];
    keep(LAYOUT, bytemuck::bytes_of(&layout));
    keep(GRID, bytemuck::bytes_of(&header.grid.map(|axis| [axis.scale, axis.offset])));
    let Identity { source_id, project_id, system, date } = header.identity;
    keep(IDENTITY, &[&source_id.to_le_bytes()[..], &project_id, &system, bytemuck::bytes_of(&date)].concat());
    let described: usize = vlrs.iter().filter(|vlr| vlr.role() == VlrRole::ExtraBytes).map(|vlr| vlr.data.len()).sum();
    let mut groups = vec![(CRS_VLRS, VlrRole::Crs), (OTHER_VLRS, VlrRole::Other)];
    if described == descriptors.len() {
        groups.push((DESCRIPTOR_VLRS, VlrRole::ExtraBytes));
    }
    for (name, role) in groups {
        let mut bytes = Vec::new();
        for vlr in vlrs.iter().filter(|vlr| vlr.role() == role) {
            bytes.push(vlr.is_extended.into());
            vlr.write(4, &mut bytes);
        }
        keep(name, &bytes);
    }
    keep(DESCRIPTORS, &without_ranges(descriptors));
}

impl<'a> LasSource<'a> {
    pub fn of(metadata: &'a Metadata) -> Self {
        let record = |name: &str| metadata.records.get(name).map(|bytes| &bytes[..]);
        let vlrs = |name: &str| {
            let mut rest = record(name).unwrap_or_default();
            let next = move || {
                let is_extended = *rest.split_off_first()? != 0;
                Vlr::take(&mut rest, is_extended)
            };
            std::iter::from_fn(next).collect()
        };
        let grid = record(GRID).and_then(|bytes| bytemuck::try_pod_read_unaligned::<[[f64; 2]; 3]>(bytes).ok());
        let grid = grid.map(|axes| axes.map(|[scale, offset]| Scaling { scale, offset }));
        Self {
            layout: record(LAYOUT).and_then(parse_layout),
            grid: grid.filter(|axes| axes.iter().all(|axis| axis.is_valid())),
            identity: record(IDENTITY).filter(|bytes| bytes.len() == 54).map(|bytes| Identity {
                source_id: value_at(bytes, 0),
                project_id: value_at(bytes, 2),
                system: value_at(bytes, 18),
                date: value_at(bytes, 50),
            }),
            crs_vlrs: vlrs(CRS_VLRS),
            other_vlrs: vlrs(OTHER_VLRS),
            descriptors: record(DESCRIPTORS).unwrap_or_default(),
            descriptor_vlrs: vlrs(DESCRIPTOR_VLRS),
        }
    }
}

fn parse_layout(bytes: &[u8]) -> Option<SourceLayout> {
    let [minor, format, extra_bytes, global_encoding, gps_time_offset]: [u16; 5] =
        bytemuck::try_pod_read_unaligned(bytes).ok()?;
    if usize::from(minor) >= HEADER_BYTES.len() || usize::from(extra_bytes) > MOST_EXTRA_BYTES {
        return None;
    }
    let format = PointFormat::new(format.try_into().ok()?)?;
    Some(SourceLayout { minor: minor as u8, format, extra_bytes: extra_bytes.into(), global_encoding, gps_time_offset })
}
