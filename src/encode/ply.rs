//! Binary PLY. Faces are triangles, because common readers cannot read a binary list whose length varies.

mod properties;

use std::collections::{HashMap, HashSet};

use bytemuck::bytes_of;

use self::properties::{ascii, type_name, with_common_types, writable};
use super::Encoder;
use super::format::{FormatSpec, Implied, TextureStorage, TwoSided};
use super::losses::{Content, present_of};
use super::references::TextureReferences;
use super::sections::Section;
use crate::assets::pixels::to_byte;
use crate::diagnostics::error::Result;
use crate::diagnostics::printable::quoted;
use crate::diagnostics::warning::WarningKind;
use crate::exec::storage::bytes::Bytes;
use crate::mesh::schema::{ArrayId, List, Shape};
use crate::mesh::{Crs, Label, Material, Mesh, NO_INDEX, NamedArray, Positions};
use crate::ops::appearance::is_boilerplate;
use crate::ops::single_index::SingleIndex;

/// The `texnumber` of a face with no texture.
const NO_TEXTURE: i32 = -1;

/// The paths of the textures, and the number of each material's.
#[derive(Default)]
struct Textures {
    paths: Vec<Vec<u8>>,
    numbers: Vec<i32>,
}

/// Vertex data, and which of a vertex's three source indices picks from it.
struct Attribute<'a, T> {
    data: &'a [T],
    source: usize,
}

impl<'a, T: Copy + Default> Attribute<'a, T> {
    fn new(mesh: &Mesh, list: List, data: &'a [T]) -> Self {
        match mesh.faces().indices[list as usize].is_empty() {
            true => Self { data: mesh.by_position(list, data), source: List::Position as usize },
            false => Self { data, source: list as usize },
        }
    }

    #[inline]
    fn at(&self, source: [usize; 3]) -> Option<T> {
        (!self.data.is_empty()).then(|| self.data.get(source[self.source]).copied().unwrap_or_default())
    }
}

struct Layout<'a> {
    mesh: &'a Mesh,
    weld: SingleIndex,
    normals: Attribute<'a, [f32; 3]>,
    texcoords: Attribute<'a, [f32; 2]>,
    textures: Textures,
    /// Whether texture coordinates are a list on the faces, in place of two values on the vertices.
    lists_texcoords: bool,
    position_properties: Vec<NamedArray<'a>>,
    face_properties: Vec<NamedArray<'a>>,
}

pub(super) const FORMAT: FormatSpec = FormatSpec {
    title: "PLY",
    extension: "ply",
    write,
    holds_only_f32: false,
    textures: TextureStorage::ByPath,
    two_sided: TwoSided::Unsupported,
    implied: Implied::Resolved,
};

fn write(encoder: &mut Encoder, mesh: &Mesh) -> Result<()> {
    let triangles = mesh.subdivided(Shape::Face, &encoder.context)?;
    let mesh = &with_common_types(encoder, triangles)?;
    let layout = Layout::new(encoder, mesh)?;
    layout.warn(encoder);
    let header = layout.header(encoder);
    let vertices = Section::rows(layout.weld.vertex_count(), |rows, out| layout.write_vertices(rows, out));
    let faces = Section::rows(mesh.faces().len(), |rows, out| layout.write_faces(rows, out));
    encoder.write_sections(&[Section::fixed(header), vertices, faces]).map(drop)
}

impl Textures {
    fn of(encoder: &mut Encoder, mesh: &Mesh) -> Result<Self> {
        let mut is_used = vec![false; mesh.materials().len()];
        mesh.faces().runs(Label::Material).filter_map(|run| run.name).for_each(|material| is_used[material] = true);
        let mut textures = Self::default();
        let mut references = TextureReferences::default();
        let mut known = HashMap::new();
        for (material, is_used) in mesh.materials().iter().zip(is_used) {
            let Some(map) = material.map("map_Kd").filter(|_| is_used || mesh.faces().is_empty()) else {
                textures.numbers.push(NO_TEXTURE);
                continue;
            };
            let path = String::from_utf8_lossy(&references.of_map(encoder, mesh, material, map)?)
                .replace(|own: char| own.is_ascii_control(), "_");
            textures.numbers.push(*known.entry(path).or_insert_with_key(|path| {
                if !path.bytes().all(|byte| byte.is_ascii_graphic()) {
                    let message = || {
                        format!(
                            "MeshLab loses a path with blanks or letters outside ASCII, such as {}",
                            quoted(path.as_bytes())
                        )
                    };
                    encoder.warnings.add(WarningKind::UnusableTexture, None, message);
                }
                textures.paths.push(ascii(path).into_bytes());
                textures.paths.len() as i32 - 1
            }));
        }
        Ok(textures)
    }

    fn number(&self, material: Option<usize>) -> i32 {
        material.and_then(|material| self.numbers.get(material)).copied().unwrap_or(NO_TEXTURE)
    }
}

impl<'a> Layout<'a> {
    fn new(encoder: &mut Encoder, mesh: &'a Mesh) -> Result<Self> {
        let mut texcoords = Attribute::new(mesh, List::Texcoord, mesh.texcoords());
        let textures = if texcoords.data.is_empty() { Textures::default() } else { Textures::of(encoder, mesh)? };
        let faces = mesh.faces();
        // Values on the vertices can mean one texture only, on all faces.
        let needs_numbers =
            !textures.paths.is_empty() && faces.runs(Label::Material).any(|run| textures.number(run.name) != 0);
        let mut weld = if needs_numbers { None } else { Some(SingleIndex::of_faces(mesh, &encoder.context)?) };
        // Who keeps a value for each position needs the vertices to stay as they are.
        let has_properties = mesh.position_properties().next().is_some();
        if has_properties && !faces.texcoord_indices().is_empty() {
            weld = weld.filter(|weld| weld.vertex_count() == mesh.positions().len());
        }
        let lists_texcoords = weld.is_none();
        let weld = weld.map(Ok).unwrap_or_else(|| {
            let mut untextured = mesh.clone();
            untextured.arrays[ArrayId::Indices(Shape::Face, List::Texcoord)] = Bytes::default();
            texcoords.data = &[];
            SingleIndex::of_faces(&untextured, &encoder.context)
        })?;
        Ok(Self {
            mesh,
            weld,
            normals: Attribute::new(mesh, List::Normal, mesh.normals()),
            texcoords,
            textures,
            lists_texcoords,
            position_properties: mesh.position_properties().collect(),
            face_properties: mesh.face_properties().collect(),
        })
    }

    fn has_numbers(&self) -> bool {
        self.lists_texcoords && !self.textures.paths.is_empty()
    }

    fn warn(&self, encoder: &mut Encoder) {
        use Content::*;
        let mesh = self.mesh;
        let labels = [Label::Object, Label::Group, Label::Smoothing].map(Names);
        let mut lost = present_of(mesh, &[&[Lines, Points, Weights, Depths][..], &labels].concat());
        let is_texture_alone = |material: &Material| {
            material.map("map_Kd").is_some_and(|map| map.options().is_empty() && !self.textures.paths.is_empty())
                && material.properties().all(|own| own.0 == "map_Kd" || is_boilerplate(own.0, own.1))
        };
        lost.extend((!mesh.materials().iter().all(is_texture_alone)).then_some(match self.textures.paths.is_empty() {
            true => "materials",
            false => "all of the materials but their colour textures",
        }));
        lost.extend((self.normals.data.len() < mesh.normals().len()).then_some("normals that no face uses"));
        let has_texcoords = self.lists_texcoords || self.texcoords.data.len() == mesh.texcoords().len();
        lost.extend((!has_texcoords).then_some("texture coordinates that no face uses"));
        encoder.warn_lost("PLY", &lost);
        let outside = |values: &[f32]| values.iter().filter(|value| !(0.0..=1.0).contains(*value)).count() as u64;
        encoder.warn_replaced(outside(mesh.colors().as_flattened()), "colour values clamped to the range of a byte");
        encoder.warn_replaced(outside(mesh.alphas()), "alpha values clamped to the range of a byte");
        let absent = mesh.faces().indices.into_iter().skip(1).flatten().filter(|&&index| index == NO_INDEX);
        encoder.warn_replaced(absent.count() as u64, "corners given zeros for a missing normal or texture coordinate");
    }

    fn header(&self, encoder: &mut Encoder) -> Vec<u8> {
        let mesh = self.mesh;
        let mut lines: Vec<Vec<u8>> =
            ["ply", "format binary_little_endian 1.0", "comment written by objrush"].map(Into::into).into();
        lines.extend(mesh.origin().map(|[x, y, z]| format!("comment origin {x},{y},{z}").into()));
        lines.extend(mesh.crs().into_iter().flat_map(Crs::to_comments).map(|own| format!("comment {own}").into()));
        lines.extend(self.textures.paths.iter().map(|path| [b"comment TextureFile ", &path[..]].concat()));
        let mut renamed = 0;
        let mut element = |name: &str, count: usize, own: &[(bool, &str, &str)], properties: &[NamedArray]| {
            lines.push(format!("element {name} {count}").into());
            let mut taken = HashSet::new();
            for (_, kind, names) in own.iter().filter(|property| property.0) {
                taken.extend(names.split(' ').map(String::from));
                lines.extend(names.split(' ').map(|name| format!("property {kind} {name}").into()));
            }
            for property in properties {
                let name = writable(property.name, &mut taken);
                renamed += u64::from(name != property.name);
                lines.push(format!("property {} {name}", type_name(property.data_type)).into());
            }
        };
        let of_vertices = [
            (true, if mesh.positions().as_f64().is_some() { "double" } else { "float" }, "x y z"),
            (!self.normals.data.is_empty(), "float", "nx ny nz"),
            (!self.texcoords.data.is_empty(), "float", "s t"),
            (!mesh.colors().is_empty(), "uchar", "red green blue"),
            (!mesh.alphas().is_empty(), "uchar", "alpha"),
        ];
        element("vertex", self.weld.vertex_count(), &of_vertices, &self.position_properties);
        if !mesh.faces().is_empty() {
            let indices =
                if self.weld.vertex_count() > i32::MAX as usize { "list uchar uint" } else { "list uchar int" };
            let of_faces = [
                (true, indices, "vertex_indices"),
                (self.lists_texcoords, "list uchar float", "texcoord"),
                (self.has_numbers(), "int", "texnumber"),
            ];
            element("face", mesh.faces().len(), &of_faces, &self.face_properties);
        }
        encoder.warn_replaced(renamed, "property names changed to be one word of ASCII, and unlike the others");
        lines.extend([b"end_header".to_vec(), Vec::new()]);
        // assimp takes a first byte that looks like a line feed for the rest of a CRLF, and misreads all that follows.
        lines.join(if mesh.positions().as_bytes().first() == Some(&b'\n') { &b"\r\n"[..] } else { b"\n" })
    }

    fn write_vertices(&self, rows: std::ops::Range<usize>, out: &mut Vec<u8>) {
        let positions = self.mesh.positions();
        let colors = self.mesh.colors();
        let alphas = self.mesh.alphas();
        for source in rows.map(|vertex| self.weld.source(vertex).map(|index| index as usize)) {
            match positions {
                Positions::F32(positions) => out.extend_from_slice(bytes_of(&positions[source[0]])),
                Positions::F64(positions) => out.extend_from_slice(bytes_of(&positions[source[0]])),
            }
            if let Some(normal) = self.normals.at(source) {
                out.extend_from_slice(bytes_of(&normal));
            }
            if let Some(texcoord) = self.texcoords.at(source) {
                out.extend_from_slice(bytes_of(&texcoord));
            }
            if let Some(color) = colors.get(source[0]) {
                out.extend_from_slice(&color.map(to_byte));
            }
            out.extend(alphas.get(source[0]).copied().map(to_byte));
            write_properties(&self.position_properties, source[0], out);
        }
    }

    fn write_faces(&self, rows: std::ops::Range<usize>, out: &mut Vec<u8>) {
        let triangles: &[[u32; 3]] = self.weld.indices.cast();
        if !self.lists_texcoords && self.face_properties.is_empty() {
            out.resize(13 * rows.len(), 3);
            let slots = out.as_chunks_mut::<13>().0.iter_mut();
            return slots
                .zip(&triangles[rows])
                .for_each(|(row, triangle)| row[1..].copy_from_slice(bytes_of(triangle)));
        }
        let faces = self.mesh.faces();
        let texcoords = self.mesh.texcoords();
        for run in faces.runs_in(Label::Material, rows) {
            for face in run.elements {
                out.push(3);
                out.extend_from_slice(bytes_of(&triangles[face]));
                if self.lists_texcoords {
                    let texcoord = |corner| texcoords.get(faces.corner(3 * face + corner)[1] as usize).copied();
                    out.push(6);
                    out.extend_from_slice(bytes_of(&[0, 1, 2].map(|corner| texcoord(corner).unwrap_or_default())));
                }
                if self.has_numbers() {
                    out.extend_from_slice(&self.textures.number(run.name).to_le_bytes());
                }
                write_properties(&self.face_properties, face, out);
            }
        }
    }
}

#[inline]
fn write_properties(properties: &[NamedArray], row: usize, out: &mut Vec<u8>) {
    for property in properties {
        let size = property.data_type.size();
        out.extend_from_slice(&property.bytes[row * size..][..size]);
    }
}
