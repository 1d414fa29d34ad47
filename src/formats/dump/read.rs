//! Opens a dump: checks its structure, and lends its bytes to a mesh.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use serde_json::{Map, Value};

use super::{CHECKSUM_PREFIX, LARGEST_HEADER, VERSION};
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::mesh::schema::ArrayId;
use crate::mesh::{ColorScale, Encoding, Label, Mesh, Names, Precision, Unverified, material_text};
use crate::storage::bytes::Bytes;
use crate::text::printable::quoted;

/// Whether a file that starts with `head` is a dump, be it whole, cut or damaged.
pub(crate) fn is_dump(head: &[u8]) -> bool {
    let is_framed = matches!(head, [_, _, _, _, 0, 0, 0, 0, b'{', ..] | [1..=255, _, 0, 0, 0, 0, 0, 0]);
    is_framed || head.get(9..23) == Some(br#""__metadata__""#)
}

pub(crate) fn open(file: Bytes, name: &str) -> Result<Mesh> {
    let (header, start) = header(&file)?;
    let metadata = |key: &str| header.get("__metadata__")?.get(key)?.as_str();
    check_version(metadata("format"), metadata("version"))?;
    let checksum = |name: &str| {
        metadata(&format!("{CHECKSUM_PREFIX}{name}")).and_then(|digits| u32::from_str_radix(digits, 16).ok())
    };
    if checksum("origin")
        .is_some_and(|stored| metadata("origin").map(|origin| crc32fast::hash(origin.as_bytes())) != Some(stored))
    {
        return Err(Error::corrupt("the checksum of the origin does not match"));
    }
    let is_wide =
        header.get("positions").and_then(|entry| entry.get("dtype")).is_some_and(|data_type| data_type == "F64");
    let encoding = Encoding {
        precision: if is_wide { Precision::F64 } else { Precision::F32 },
        origin: metadata("origin").map(origin).transpose()?,
        color_scale: if metadata("color_scale") == Some("255") { ColorScale::Byte } else { ColorScale::Unit },
    };
    let data = file.slice(start..file.len());
    check_coverage(&header, data.len())?;

    let mut mesh = Mesh { encoding, ..Mesh::default() };
    for id in ArrayId::all() {
        match header.get(id.name()) {
            Some(entry) => mesh.arrays[id] = array(&data, id, entry, encoding.precision)?,
            None if checksum(id.name()).is_some() => return Err(Error::corrupt(format!("`{}` is missing", id.name()))),
            None => {}
        }
    }
    mesh.check_lengths().map_err(|fault| Error::corrupt(fault.message()))?;
    let strings =
        Names { text: &mesh.arrays[ArrayId::MaterialText], ends: mesh.arrays[ArrayId::MaterialTextEnds].cast() };
    mesh.materials = Arc::new(material_text::decode(
        mesh.names(Label::Material),
        strings,
        mesh.arrays[ArrayId::MaterialEnds].cast(),
    )?);
    let present = mesh.arrays.iter().filter(|(_, bytes)| !bytes.is_empty());
    let arrays = present.map(|(id, bytes)| (id.name().to_owned(), bytes.clone(), checksum(id.name()))).collect();
    mesh.unverified = Some(Arc::new(Unverified { file: name.to_owned(), arrays, passed: OnceLock::new() }));
    Ok(mesh)
}

/// The header, and where the data starts.
fn header(file: &[u8]) -> Result<(Map<String, Value>, usize)> {
    let cut = || Error::corrupt("the file ends inside its header");
    let (length, rest) = file.split_first_chunk().ok_or_else(cut)?;
    let length = u64::from_le_bytes(*length);
    if length > LARGEST_HEADER {
        return Err(Error::corrupt(format!("its header claims {length} bytes")));
    }
    let json = rest.get(..length as usize).ok_or_else(cut)?;
    // Parsed JSON can take thirty times its text. No real header has anywhere near this many values.
    if memchr::memchr3_iter(b',', b'[', b'{', json).count() > 1 << 20 {
        return Err(Error::new(ErrorKind::Limit, "the dump's header has more than a million values"));
    }
    let header = serde_json::from_slice(json)
        .map_err(|error| Error::corrupt(format!("its header is not a JSON object: {error}")))?;
    Ok((header, 8 + json.len()))
}

fn check_version(format: Option<&str>, version: Option<&str>) -> Result<()> {
    if format != Some("objrush") {
        return Err(Error::new(ErrorKind::Unsupported, "this is a safetensors file, but not an objrush dump"));
    }
    match version.and_then(|version| version.parse::<u64>().ok()) {
        Some(VERSION) => Ok(()),
        Some(newer) if newer > VERSION => {
            let message =
                format!("the dump has format version {newer}, and this objrush reads up to version {VERSION}");
            Err(Error::new(ErrorKind::Unsupported, message).with_help("upgrade objrush"))
        }
        _ => Err(Error::corrupt("it has no valid version")),
    }
}

fn origin(text: &str) -> Result<[f64; 3]> {
    let numbers: Option<Vec<f64>> =
        text.split(',').map(|number| number.parse().ok().filter(|value: &f64| value.is_finite())).collect();
    numbers.and_then(|numbers| numbers.try_into().ok()).ok_or_else(|| Error::corrupt("its origin is not three numbers"))
}

fn integers(value: Option<&Value>) -> Option<Vec<usize>> {
    value?.as_array()?.iter().map(|number| usize::try_from(number.as_u64()?).ok()).collect()
}

fn extent(name: &str, entry: &Value) -> Result<Range<usize>> {
    match integers(entry.get("data_offsets")).as_deref() {
        Some(&[start, end]) if start <= end => Ok(start..end),
        _ => Err(Error::corrupt(format!("{} has no valid offsets", quoted(name.as_bytes())))),
    }
}

/// The arrays, known or not, must tile the data.
fn check_coverage(header: &Map<String, Value>, length: usize) -> Result<()> {
    let arrays = header.iter().filter(|(name, _)| *name != "__metadata__");
    let mut extents = arrays.map(|(name, entry)| extent(name, entry)).collect::<Result<Vec<_>>>()?;
    extents.sort_by_key(|extent| (extent.start, extent.end));
    match extents.iter().try_fold(0, |end, extent| (extent.start == end).then_some(extent.end)) {
        None => Err(Error::corrupt("its arrays overlap or leave a gap")),
        Some(end) if end > length => Err(Error::corrupt(format!("it is cut: {} bytes are missing", end - length))),
        Some(end) if end < length => Err(Error::corrupt(format!("{} bytes follow its last array", length - end))),
        Some(_) => Ok(()),
    }
}

fn array(data: &Bytes, id: ArrayId, entry: &Value, precision: Precision) -> Result<Bytes> {
    let (bytes, data_type) = (data.slice(extent(id.name(), entry)?), id.data_type(precision));
    let rows = bytes.len() / id.row_bytes(precision);
    let shape = if id.width() == 1 { vec![rows] } else { vec![rows, id.width()] };
    let fault = if entry.get("dtype").is_none_or(|name| name != data_type.name()) {
        "has the wrong type"
    } else if integers(entry.get("shape")) != Some(shape) || rows * id.row_bytes(precision) != bytes.len() {
        "has a shape that does not fit its size"
    } else if !bytes.is_empty() && !bytes.as_ptr().addr().is_multiple_of(data_type.size()) {
        "is not aligned"
    } else {
        return Ok(bytes);
    };
    Err(Error::corrupt(format!("`{}` {fault}", id.name())))
}
