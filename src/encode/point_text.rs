//! Point text: one line for each position, with its colour, normal and properties.

use std::collections::HashSet;

use bytemuck::Pod;
use lexical_core::{BUFFER_SIZE, ToLexical};

use super::Encoder;
use super::format::{FormatSpec, Implied, TextureStorage, TwoSided};
use super::losses::beyond_points;
use super::sections::Section;
use crate::diagnostics::error::Result;
use crate::exec::storage::bytes::{BLOCK_BYTES, blocks, cast};
use crate::mesh::properties::with_scalar;
use crate::mesh::schema::{ArrayId, List};
use crate::mesh::{ColorScale, DataType, Mesh, NamedArray, Positions};
use crate::text::numbers::{push_floats, push_integer};
use crate::text::spelling;

/// About a megabyte of text.
const NUMBERS_PER_PIECE: usize = 1 << 17;

pub(super) const XYZ_FORMAT: FormatSpec = FormatSpec {
    title: "XYZ",
    extension: "xyz",
    write: |encoder, mesh| write(encoder, mesh, false),
    holds_only_f32: false,
    textures: TextureStorage::None,
    two_sided: TwoSided::Unsupported,
    implied: Implied::Ignored,
};

pub(super) const CSV_FORMAT: FormatSpec =
    FormatSpec { title: "CSV", extension: "csv", write: |encoder, mesh| write(encoder, mesh, true), ..XYZ_FORMAT };

struct PointRows<'a> {
    mesh: &'a Mesh,
    is_csv: bool,
    color_scale: ColorScale,
    normals: &'a [[f32; 3]],
    properties: Vec<NamedArray<'a>>,
}

fn write(encoder: &mut Encoder, mesh: &Mesh, is_csv: bool) -> Result<()> {
    let mut lost = beyond_points(mesh);
    if mesh.colors().is_empty() && !mesh.alphas().is_empty() {
        lost.push("vertex opacity");
    }
    if mesh.crs().is_some() {
        lost.push("the coordinate system");
    }
    encoder.warn_lost(if is_csv { CSV_FORMAT.title } else { XYZ_FORMAT.title }, &lost);
    let rows = PointRows {
        mesh,
        is_csv,
        color_scale: readable_color_scale(mesh),
        normals: mesh.by_position(List::Normal, mesh.normals()),
        properties: mesh.position_properties().collect(),
    };
    let names = rows.names(encoder);
    let title = match names.len() {
        // Spreadsheets take a file without a byte order mark to be in a local encoding.
        _ if is_csv && !names.iter().all(|name| name.is_ascii()) => format!("\u{FEFF}{}\n", names.join(",")),
        _ if is_csv => format!("{}\n", names.join(",")),
        3 => String::new(),
        _ => format!("# {}\n", names.join(" ")),
    };
    let body = Section::positions(mesh, NUMBERS_PER_PIECE.div_ceil(names.len()), |range, out| {
        range.for_each(|row| rows.push_row(row, out));
    });
    encoder.write_sections(&[Section::fixed(title), body]).map(drop)
}

/// The source's scale, unless the colours are so dark that a reader would take them to be on a smaller one.
fn readable_color_scale(mesh: &Mesh) -> ColorScale {
    let scale = mesh.color_scale();
    let smaller = match scale {
        ColorScale::Unit => return scale,
        ColorScale::Byte => 1.0,
        ColorScale::Short => 255.0,
    };
    let is_bright = |&value: &f32| value * scale.maximum() as f32 >= smaller + 0.5;
    let colors = &mesh.arrays[ArrayId::Colors];
    let has_bright = |block| colors.visit(block, |bytes| cast::<f32>(bytes).iter().any(is_bright));
    if blocks(colors.len(), BLOCK_BYTES).any(has_bright) { scale } else { ColorScale::Unit }
}

impl PointRows<'_> {
    /// The name of each column, as the title has it.
    fn names(&self, encoder: &mut Encoder) -> Vec<String> {
        let has_colors = !self.mesh.colors().is_empty();
        let own = [
            (true, "x y z"),
            (has_colors, "r g b"),
            (has_colors && !self.mesh.alphas().is_empty(), "alpha"),
            (!self.normals.is_empty(), "nx ny nz"),
        ];
        let mut names: Vec<String> =
            own.iter().filter(|own| own.0).flat_map(|own| own.1.split(' ')).map(String::from).collect();
        let mut taken: HashSet<String> = names.iter().cloned().collect();
        let mut renamed = 0;
        for property in &self.properties {
            let follows_color = has_colors && names.len() == 6;
            let mut name = self.as_text(property.name);
            if would_be_misread(&name, follows_color) {
                name = format!("property_{name}");
            }
            while !taken.insert(name.clone()) {
                name.push('_');
            }
            renamed += u64::from(name != property.name);
            let needs_quotes = name.contains([' ', ',', '|', '"']);
            names.push(if needs_quotes { format!("\"{}\"", name.replace('"', "\"\"")) } else { name });
        }
        encoder.warn_replaced(renamed, "property names changed to be read as text, and unlike the others");
        names
    }

    /// A name that stays in its cell of the title, and that no reader takes for a number or a formula.
    fn as_text(&self, name: &str) -> String {
        // A spreadsheet that splits at semicolons would start a new cell inside the quotes.
        let name = name.trim().replace(|letter: char| letter.is_control() || letter == ';', "_");
        let is_number = spelling::number::<f32>(name.as_bytes()).is_some() || !name.contains(char::is_alphabetic);
        let is_value = !name.starts_with(|first: char| first.is_alphabetic() || first == '_')
            || ["true", "false"].iter().any(|word| name.eq_ignore_ascii_case(word));
        if is_number || (self.is_csv && is_value) { format!("'{name}") } else { name }
    }

    fn push_row(&self, row: usize, out: &mut Vec<u8>) {
        // Each number is pushed after a blank.
        let start = out.len();
        match (self.mesh.positions(), self.mesh.origin()) {
            (Positions::F32(positions), None) => push_floats(out, &positions[row]),
            (Positions::F64(positions), None) => push_floats(out, &positions[row]),
            (positions, Some(origin)) => {
                let position = positions.at(row as u32);
                push_floats(out, &[0, 1, 2].map(|axis| position[axis] + origin[axis]));
            }
        }
        if let Some(color) = self.mesh.colors().get(row) {
            self.push_color(color, out);
            push_floats(out, self.mesh.alphas().get(row..=row).unwrap_or_default());
        }
        if let Some(normal) = self.normals.get(row) {
            push_floats(out, normal);
        }
        for property in &self.properties {
            match property.data_type {
                DataType::F32 => push_floats(out, &cast::<f32>(property.bytes)[row..=row]),
                DataType::F64 => push_floats(out, &cast::<f64>(property.bytes)[row..=row]),
                whole => with_scalar!(whole, T => push_whole::<T>(property.bytes, row, out)),
            }
        }
        out.remove(start);
        if self.is_csv {
            out[start..].iter_mut().for_each(|byte| *byte = if *byte == b' ' { b',' } else { *byte });
        }
        out.push(b'\n');
    }

    fn push_color(&self, color: &[f32; 3], out: &mut Vec<u8>) {
        if self.color_scale == ColorScale::Unit {
            return push_floats(out, color);
        }
        for value in color {
            out.push(b' ');
            push_integer(out, (value * self.color_scale.maximum() as f32 + 0.5) as u32);
        }
    }
}

/// Whether our own reader would take a property of this name for the position, or for the colour's opacity.
fn would_be_misread(name: &str, follows_color: bool) -> bool {
    let bare = name.split(['(', '[']).next().unwrap_or(name);
    let key = bare.to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "");
    key == "points0" || (follows_color && ["a", "alpha", "af", "rgba3", "colors3", "color3"].contains(&key.as_str()))
}

fn push_whole<T: Pod + ToLexical>(values: &[u8], row: usize, out: &mut Vec<u8>) {
    out.push(b' ');
    out.extend_from_slice(lexical_core::write(cast::<T>(values)[row], &mut [0; BUFFER_SIZE]));
}
