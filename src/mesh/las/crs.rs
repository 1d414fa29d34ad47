//! The coordinate system in a file's VLRs: WKT, or GeoTIFF keys.

use super::vlr::{PROJECTION, Vlr, VlrRole};
use super::{unpadded, value_at};
use crate::mesh::Crs;
use crate::mesh::crs::LengthUnit;

const WKT_RECORD: u16 = 2112;
const KEYS_RECORD: u16 = 34735;

const MODEL_KEY: u16 = 1024;
const GEODETIC_KEY: u16 = 2048;
const PROJECTED_KEY: u16 = 3072;
const UNIT_KEY: u16 = 3076;
const VERTICAL_KEY: u16 = 4096;
const VERTICAL_UNIT_KEY: u16 = 4099;

/// The values of [`MODEL_KEY`].
const PROJECTED: u16 = 1;
const GEOGRAPHIC: u16 = 2;
const GEOCENTRIC: u16 = 3;

/// The values of a key that are EPSG codes. 32767 says that other keys spell the system out.
const EPSG_CODES: std::ops::RangeInclusive<u16> = 1024..=32766;

fn records(vlrs: &[Vlr], id: u16) -> impl Iterator<Item = &Vlr> {
    vlrs.iter().filter(move |vlr| vlr.role() == VlrRole::Crs && vlr.id == id)
}

/// The value of a GeoTIFF key, if it stands in the directory itself and is not 0, which means unknown.
fn key(vlrs: &[Vlr], wanted: u16) -> Option<u16> {
    let entries = records(vlrs, KEYS_RECORD).flat_map(|vlr| vlr.data.chunks_exact(8).skip(1));
    let mut keys = entries.map(|entry| value_at::<[u16; 4]>(entry, 0));
    keys.find(|&[id, location, _, value]| id == wanted && location == 0 && value != 0).map(|key| key[3])
}

/// WKT wins over keys, whatever the header's flag says. Of several, the last wins: appending is how a file is mended.
pub(crate) fn stated(vlrs: &[Vlr]) -> Option<Crs> {
    let parse = |vlr: &Vlr| {
        Some((vlr.user() == PROJECTION.as_bytes(), String::from_utf8_lossy(unpadded(&vlr.data)).parse().ok()?))
    };
    if let Some((_, crs)) = records(vlrs, WKT_RECORD).filter_map(parse).max_by_key(|&(is_standard, _)| is_standard) {
        return Some(crs);
    }
    let code = |id: u16| key(vlrs, id).filter(|code| EPSG_CODES.contains(code)).map(u32::from);
    // A projection that has no code often names the system of degrees that it is based on.
    let is_projected = match key(vlrs, MODEL_KEY) {
        Some(PROJECTED) => true,
        Some(GEOGRAPHIC | GEOCENTRIC) => code(PROJECTED_KEY).is_some(),
        _ => key(vlrs, PROJECTED_KEY).is_some(),
    };
    let horizontal = code(if is_projected { PROJECTED_KEY } else { GEODETIC_KEY })?;
    let unit = |id: u16| key(vlrs, id).and_then(LengthUnit::from_epsg);
    Some(Crs::in_units(
        horizontal,
        unit(UNIT_KEY).filter(|_| is_projected),
        code(VERTICAL_KEY),
        unit(VERTICAL_UNIT_KEY),
    ))
}

/// Whether the records try to define a system. Many files have an empty WKT, or keys for the units alone.
pub(crate) fn is_attempted(vlrs: &[Vlr]) -> bool {
    let has_text = records(vlrs, WKT_RECORD).any(|vlr| unpadded(&vlr.data).iter().any(u8::is_ascii_alphabetic));
    has_text || key(vlrs, PROJECTED_KEY).or(key(vlrs, GEODETIC_KEY)).is_some()
}

pub(crate) fn wkt_record(crs: &Crs) -> Option<Vlr> {
    let mut wkt = crs.to_wkt()?.into_owned();
    wkt.push('\0');
    Some(Vlr::new((PROJECTION, WKT_RECORD), "OGC WKT", wkt.into()))
}

pub(crate) fn keys_record(crs: &Crs) -> Option<Vlr> {
    let as_key = |code: u32| u16::try_from(code).ok().filter(|code| EPSG_CODES.contains(code));
    let code = as_key(crs.epsg()?)?;
    let model = match Crs::from_epsg(code.into()).to_wkt() {
        Some(wkt) if wkt.starts_with("GEOGCS") => GEOGRAPHIC,
        Some(wkt) if wkt.starts_with("GEOCCS") => GEOCENTRIC,
        // The registry gives most systems of degrees a code in this range.
        None if (4000..5000).contains(&code) => GEOGRAPHIC,
        _ => PROJECTED,
    };
    let mut keys =
        vec![[MODEL_KEY, 0, 1, model], [if model == PROJECTED { PROJECTED_KEY } else { GEODETIC_KEY }, 0, 1, code]];
    keys.extend(crs.vertical_epsg().and_then(as_key).map(|code| [VERTICAL_KEY, 0, 1, code]));
    keys.insert(0, [1, 1, 0, keys.len() as u16]);
    Some(Vlr::new((PROJECTION, KEYS_RECORD), "GeoTIFF keys", bytemuck::cast_slice(&keys).to_vec()))
}

pub(crate) fn has_wkt(vlrs: &[Vlr]) -> bool {
    records(vlrs, WKT_RECORD).any(|vlr| !unpadded(&vlr.data).is_empty())
}
