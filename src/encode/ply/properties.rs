//! Gives properties the types and names that other programs read.

use std::collections::HashSet;

use percent_encoding::{CONTROLS, utf8_percent_encode};

use crate::diagnostics::error::Result;
use crate::encode::Encoder;
use crate::exec::storage::bytes::Bytes;
use crate::mesh::properties::{Owner, PropertyArray};
use crate::mesh::schema::ArrayId;
use crate::mesh::{DataType, Mesh};
use crate::ops::appearance::FaceColors;

/// Open3D refuses a header with a word of 256 bytes.
const LONGEST_NAME: usize = 200;

/// The mesh with its faces' colours as bytes, and with no integers of 64 bits, which PLY lacks.
pub(super) fn with_common_types(encoder: &mut Encoder, mut mesh: Mesh) -> Result<Mesh> {
    make_face_colors_bytes(encoder, &mut mesh)?;
    for property in &mut mesh.properties {
        let bytes = property.bytes.clone();
        match property.data_type {
            DataType::I64 => narrow::<i64>(encoder, bytes.cast(), property)?,
            DataType::U64 => narrow::<u64>(encoder, bytes.cast(), property)?,
            _ => {}
        }
    }
    Ok(mesh)
}

fn make_face_colors_bytes(encoder: &Encoder, mesh: &mut Mesh) -> Result<()> {
    // Face colours are written even where those of the vertices would be shown instead.
    let mut source = mesh.clone();
    source.arrays[ArrayId::Colors] = Bytes::default();
    let Some(colors) = FaceColors::of(&source) else { return Ok(()) };
    for (channel, name) in FaceColors::NAMES.into_iter().enumerate() {
        let is_channel = |own: &&mut PropertyArray| own.owner == Owner::Face && own.name.eq_ignore_ascii_case(name);
        let Some(property) = mesh.properties.iter_mut().find(is_channel) else { continue };
        if property.data_type != DataType::U8 {
            property.bytes = encoder.context.collect(source.faces().len(), |face| colors.at(face)[channel])?;
            property.data_type = DataType::U8;
        }
        property.name = name.into();
    }
    Ok(())
}

/// To 32 bits if all values fit, and else to f64.
fn narrow<T: Copy + Sync + Into<i128>>(
    encoder: &mut Encoder,
    values: &[T],
    property: &mut PropertyArray,
) -> Result<()> {
    let all = || values.iter().map(|&value| value.into());
    let at = |row: usize| values[row].into();
    let context = &encoder.context;
    (property.data_type, property.bytes) = if all().all(|value| i32::try_from(value).is_ok()) {
        (DataType::I32, context.collect(values.len(), |row| at(row) as i32)?)
    } else if all().all(|value| u32::try_from(value).is_ok()) {
        (DataType::U32, context.collect(values.len(), |row| at(row) as u32)?)
    } else {
        (DataType::F64, context.collect(values.len(), |row| at(row) as f64)?)
    };
    if property.data_type == DataType::F64 {
        let rounded = all().filter(|&value| value as f64 as i128 != value).count();
        encoder.warn_replaced(rounded as u64, "whole numbers rounded to the 53 bits of a double");
    }
    Ok(())
}

/// plyfile refuses a whole file whose header is not ASCII, so other letters are written as in a URL.
pub(super) fn ascii(text: &str) -> String {
    utf8_percent_encode(text, CONTROLS).to_string()
}

/// A name as one word of a header, unlike those that are `taken`.
pub(super) fn writable(name: &str, taken: &mut HashSet<String>) -> String {
    let mut word = ascii(&name.replace(|character: char| character.is_whitespace() || character.is_control(), "_"));
    word.truncate(LONGEST_NAME);
    // Readers that search for the header's last word would end it here.
    word = word.replace("end_header", "end-header");
    while word.is_empty() || !taken.insert(word.clone()) {
        word.push('_');
    }
    word
}

pub(super) fn type_name(data_type: DataType) -> &'static str {
    match data_type {
        DataType::U8 => "uchar",
        DataType::I8 => "char",
        DataType::U16 => "ushort",
        DataType::I16 => "short",
        DataType::U32 => "uint",
        DataType::I32 => "int",
        DataType::F32 => "float",
        DataType::F64 => "double",
        DataType::U64 | DataType::I64 => unreachable!("these have been narrowed"),
    }
}
