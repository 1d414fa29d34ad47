//! Opens a dump: checks its structure, and lends its bytes to a mesh.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use serde_json::{Map, Value};

use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::printable::quoted;
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::dump::{
    CHECKSUM_PREFIX, CRS, Extras, IMPLIED_ENDS, IMPLIED_TEXT, LARGEST_HEADER, PROPERTY_ORDER, RECORD_PREFIX, SMOOTHING,
    UP, VERSION,
};
use crate::exec::Context;
use crate::exec::storage::bytes::Bytes;
use crate::exec::storage::column::Destination;
use crate::mesh::properties::{Owner, PropertyArray};
use crate::mesh::schema::ArrayId;
use crate::mesh::{ColorScale, Encoding, Label, Mesh, Names, Precision, Unverified, material_text};
use crate::mesh::{DataType, origin};
use crate::read::formats::{Decoded, FormatReader, ReadRequest, WholeMesh};
use crate::read::ingest::Consumer;
use crate::read::input::{Head, Input};

pub(in crate::read::formats) const READER: FormatReader = FormatReader { recognise, count_positions: None, read };

/// Whether the input is a dump, even a truncated or damaged one.
fn recognise(head: Head) -> Result<Option<bool>> {
    let is_framed = matches!(head.bytes, [_, _, _, _, 0, 0, 0, 0, b'{', ..] | [1..=255, _, 0, 0, 0, 0, 0, 0]);
    let is_dump = is_framed || head.bytes.get(9..23) == Some(br#""__metadata__""#);
    let is_decided = head.is_final || head.bytes.len() >= 23 || (head.bytes.len() > 2 && !head.bytes.contains(&0));
    Ok(is_decided.then_some(is_dump))
}

fn read(request: &ReadRequest, input: Input, _: Option<Consumer>) -> Result<Decoded> {
    let settings = request.setup.settings;
    let copy_limit = settings.memory_limit.filter(|_| matches!(request.kept, Destination::Memory));
    let context = request.setup.context;
    let (mut mesh, _) = open_with_extras(input.into_bytes(request.kept, copy_limit, context)?, request.name, context)?;
    let implied = mesh.resolver().implied_material().cloned();
    mesh.set_resolver(request.assets.clone());
    mesh.set_implied_material(implied);
    let mut warnings = Warnings::default();
    if settings.color_scale.is_some() {
        warnings.add_note(WarningKind::UnusedOption, "a dump's colours are on the 0–1 scale already".into());
    }
    Ok(Decoded::Whole(WholeMesh { mesh, warnings, ..WholeMesh::default() }.into()))
}

/// `name` is the file's, for the errors of a later verification.
pub(crate) fn open_with_extras(file: Bytes, name: &str, context: &Context) -> Result<(Mesh, Extras)> {
    let (header, start) = header(&file)?;
    let metadata = |key: &str| header.get("__metadata__")?.get(key)?.as_str();
    check_version(metadata("format"), metadata("version"))?;
    let checksum = |name: &str| {
        metadata(&format!("{CHECKSUM_PREFIX}{name}")).and_then(|digits| u32::from_str_radix(digits, 16).ok())
    };
    for key in ["origin", SMOOTHING, CRS, UP] {
        if checksum(key)
            .is_some_and(|stored| metadata(key).map(|text| crc32fast::hash(text.as_bytes())) != Some(stored))
        {
            return Err(Error::corrupt(format!("the checksum of the {key} does not match")));
        }
    }
    let is_f64 =
        header.get("positions").and_then(|entry| entry.get("dtype")).is_some_and(|data_type| data_type == "F64");
    let encoding = Encoding {
        precision: if is_f64 { Precision::F64 } else { Precision::F32 },
        origin: metadata("origin")
            .map(|text| origin::parse(text).ok_or_else(|| Error::corrupt("its origin is not three numbers")))
            .transpose()?,
        color_scale: match metadata("color_scale") {
            Some("255") => ColorScale::Byte,
            Some("65535") => ColorScale::Short,
            _ => ColorScale::Unit,
        },
    };
    let data = file.slice(start..file.len());
    check_coverage(&header, data.len())?;

    let mut mesh = Mesh { encoding, ..Mesh::default() };
    mesh.states_smoothing = metadata(SMOOTHING) == Some("off");
    mesh.metadata.is_z_up = metadata(UP) == Some("z");
    let crs = metadata(CRS).map(str::parse).transpose();
    mesh.metadata.crs = crs.map_err(|error: Error| Error::corrupt(error.message()))?;
    let named_array = |name: &str, data_type: DataType, width: usize| match header.get(name) {
        Some(entry) => array(&data, name, entry, data_type, width),
        None if checksum(name).is_some() => Err(Error::corrupt(format!("`{name}` is missing"))),
        None => Ok(Bytes::default()),
    };
    for id in ArrayId::all() {
        mesh.arrays[id] = named_array(id.name(), id.data_type(encoding.precision), id.width())?;
    }
    let implied_text = named_array(IMPLIED_TEXT, DataType::U8, 1)?;
    let implied_ends = named_array(IMPLIED_ENDS, DataType::U64, 1)?;
    if !implied_ends.is_empty() {
        let strings = Names { text: &implied_text, ends: implied_ends.cast() };
        mesh.set_implied_material(material_text::decode_one(strings)?);
    }
    let order: Vec<String> =
        metadata(PROPERTY_ORDER).and_then(|names| serde_json::from_str(names).ok()).unwrap_or_default();
    if let Some(missing) = order.iter().find(|name| !header.contains_key(*name)) {
        return Err(Error::corrupt(format!("{} is missing", quoted(missing.as_bytes()))));
    }
    let mut extras;
    (mesh.properties, extras) = further_arrays(&header, &data, &order)?;
    for (name, _, _, bytes) in extras.arrays.extract_if(.., |extra| extra.0.starts_with(RECORD_PREFIX)) {
        if checksum(&name) != Some(crc32fast::hash(&bytes)) {
            return Err(Error::corrupt(format!("the checksum of {} does not match", quoted(name.as_bytes()))));
        }
        mesh.metadata.records.insert(name[RECORD_PREFIX.len()..].to_owned(), bytes[..].into());
    }
    let all_metadata = header.get("__metadata__").and_then(Value::as_object).into_iter().flatten();
    extras.metadata = all_metadata.filter_map(|(key, value)| Some((key.clone(), value.as_str()?.to_owned()))).collect();
    mesh.check_lengths().map_err(|fault| Error::corrupt(fault.message()))?;
    let strings =
        Names { text: &mesh.arrays[ArrayId::MaterialText], ends: mesh.arrays[ArrayId::MaterialTextEnds].cast() };
    mesh.materials = Arc::new(material_text::decode(
        mesh.names(Label::Material),
        strings,
        mesh.arrays[ArrayId::MaterialEnds].cast(),
        context,
    )?);
    let usual = mesh.arrays.iter().map(|(id, bytes)| (id.name().to_owned(), bytes));
    let named = mesh.properties.iter().map(|property| (property.name_in_dump(), &property.bytes));
    // An array that another program added need not have a checksum.
    let added =
        extras.arrays.iter().filter(|extra| checksum(&extra.0).is_some()).map(|extra| (extra.0.clone(), &extra.3));
    let present = usual.chain(named).chain(added).filter(|(_, bytes)| !bytes.is_empty());
    let arrays = present
        .map(|(name, bytes)| (checksum(&name), name, bytes.clone()))
        .map(|(stored, name, bytes)| (name, bytes, stored))
        .collect();
    mesh.unverified = Some(Arc::new(Unverified { file: name.to_owned(), arrays, passed: OnceLock::new() }));
    Ok((mesh, extras))
}

/// The properties, in `order`, and whatever else is an array of a known type.
fn further_arrays(header: &Map<String, Value>, data: &Bytes, order: &[String]) -> Result<(Vec<PropertyArray>, Extras)> {
    let places: HashMap<&String, usize> = order.iter().zip(0..).collect();
    let is_further = |name: &str| name != "__metadata__" && ArrayId::all().all(|id| id.name() != name);
    let mut entries: Vec<_> = header.iter().filter(|(name, _)| is_further(name)).collect();
    entries.sort_by_key(|(name, _)| places.get(name).copied().unwrap_or(usize::MAX));
    let mut properties = Vec::new();
    let mut extras = Extras::default();
    for (name, entry) in entries {
        let Some(data_type) =
            DataType::ALL.into_iter().find(|own| entry.get("dtype").is_some_and(|stated| stated == own.name()))
        else {
            continue;
        };
        if let Some((owner, own_name)) =
            Owner::ALL.into_iter().find_map(|owner| Some((owner, name.strip_prefix(owner.prefix())?)))
        {
            properties.push(PropertyArray::new(owner, own_name, data_type, array(data, name, entry, data_type, 1)?));
            continue;
        }
        let width = integers(entry.get("shape")).and_then(|shape| shape.get(1).copied()).unwrap_or(1).clamp(1, 1 << 16);
        extras
            .arrays
            .extend(array(data, name, entry, data_type, width).map(|bytes| (name.clone(), data_type, width, bytes)));
    }
    properties.retain(|property| !property.bytes.is_empty());
    properties.sort_by_key(|property| property.owner);
    Ok((properties, extras))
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

fn integers(value: Option<&Value>) -> Option<Vec<usize>> {
    value?.as_array()?.iter().map(|number| usize::try_from(number.as_u64()?).ok()).collect()
}

fn byte_range(name: &str, entry: &Value) -> Result<Range<usize>> {
    match integers(entry.get("data_offsets")).as_deref() {
        Some(&[start, end]) if start <= end => Ok(start..end),
        _ => Err(Error::corrupt(format!("{} has no valid offsets", quoted(name.as_bytes())))),
    }
}

/// Checks that the arrays, known or not, cover the data without gaps or overlaps.
fn check_coverage(header: &Map<String, Value>, length: usize) -> Result<()> {
    let arrays = header.iter().filter(|(name, _)| *name != "__metadata__");
    let mut ranges = arrays.map(|(name, entry)| byte_range(name, entry)).collect::<Result<Vec<_>>>()?;
    ranges.sort_unstable_by_key(|byte_range| (byte_range.start, byte_range.end));
    match ranges.iter().try_fold(0, |end, byte_range| (byte_range.start == end).then_some(byte_range.end)) {
        None => Err(Error::corrupt("its arrays overlap or leave a gap")),
        Some(end) if end > length => Err(Error::corrupt(format!("it is cut: {} bytes are missing", end - length))),
        Some(end) if end < length => Err(Error::corrupt(format!("{} bytes follow its last array", length - end))),
        Some(_) => Ok(()),
    }
}

fn array(data: &Bytes, name: &str, entry: &Value, data_type: DataType, width: usize) -> Result<Bytes> {
    let bytes = data.slice(byte_range(name, entry)?);
    let row_bytes = width * data_type.size();
    let rows = bytes.len() / row_bytes;
    let shape = if width == 1 { vec![rows] } else { vec![rows, width] };
    let fault = if entry.get("dtype").is_none_or(|name| name != data_type.name()) {
        "has the wrong type"
    } else if integers(entry.get("shape")) != Some(shape) || rows * row_bytes != bytes.len() {
        "has a shape that does not fit its size"
    } else if !bytes.is_empty() && !bytes.as_ptr().addr().is_multiple_of(data_type.size()) {
        "is not aligned"
    } else {
        return Ok(bytes);
    };
    Err(Error::corrupt(format!("{} {fault}", quoted(name.as_bytes()))))
}
