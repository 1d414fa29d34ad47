//! Binary PLY. Faces are triangles, because common readers cannot read a binary list whose length varies.

use std::fmt::Write;

use bytemuck::bytes_of;

use super::Export;
use super::losses::{Content, present};
use super::sections::Section;
use crate::diagnostics::error::Result;
use crate::geometry::weld::Weld;
use crate::mesh::schema::{List, Shape};
use crate::mesh::{Label, Mesh, NO_INDEX, Positions};

/// Vertex data, and which of a vertex's three source indices picks from it.
fn attribute<'a, T>(mesh: &Mesh, list: List, data: &'a [T]) -> (&'a [T], usize) {
    match mesh.faces().indices[list as usize].is_empty() {
        true => (mesh.by_position(list, data), List::Position as usize),
        false => (data, list as usize),
    }
}

fn to_byte(value: f32) -> u8 {
    (value * 255.0 + 0.5) as u8
}

pub(super) fn write(export: &mut Export, mesh: &Mesh) -> Result<()> {
    let mesh = &export.control.install(|| mesh.subdivided(Shape::Face, &export.workspace))?;
    let weld = export.control.install(|| Weld::of_faces(mesh, &export.workspace))?;
    let (positions, colors, alphas) = (mesh.positions(), mesh.colors(), mesh.alphas());
    let (normals, normal_source) = attribute(mesh, List::Normal, mesh.normals());
    let (texcoords, texcoord_source) = attribute(mesh, List::Texcoord, mesh.texcoords());
    let triangles: &[[u32; 3]] = weld.indices.cast();

    let mut lost = present(
        mesh,
        &[Content::Lines, Content::Points, Content::Names(Label::Object), Content::Names(Label::Material)],
    );
    lost.extend((normals.len() < mesh.normals().len()).then_some("normals that no face uses"));
    lost.extend((texcoords.len() < mesh.texcoords().len()).then_some("texture coordinates that no face uses"));
    export.warn_lost("PLY", &lost);
    let outside = colors.as_flattened().iter().filter(|value| !(0.0..=1.0).contains(*value)).count();
    export.warn_replaced(outside as u64, "colour values clamped to the range of a byte");
    let absent = mesh.faces().indices.into_iter().skip(1).flatten().filter(|&&index| index == NO_INDEX);
    export.warn_replaced(absent.count() as u64, "corners given zeros for a missing normal or texture coordinate");

    let mut header = String::from("ply\nformat binary_little_endian 1.0\ncomment written by objrush\n");
    if let Some([x, y, z]) = mesh.origin() {
        let _ = writeln!(header, "comment origin {x},{y},{z}");
    }
    // One texture is all that per-vertex coordinates can mean.
    let mut maps = mesh.materials().iter().filter_map(|material| Some((material, material.map("map_Kd")?)));
    if let Some((material, map)) =
        maps.next().filter(|(_, first)| !texcoords.is_empty() && maps.all(|(_, map)| map.path() == first.path()))
    {
        let path = String::from_utf8_lossy(&export.texture_reference(mesh, material, map)).replace(['\r', '\n'], "_");
        let _ = writeln!(header, "comment TextureFile {path}");
    }
    let _ = writeln!(header, "element vertex {}", weld.vertex_count());
    let properties = [
        (true, if positions.as_f64().is_some() { "double" } else { "float" }, "x y z"),
        (!normals.is_empty(), "float", "nx ny nz"),
        (!texcoords.is_empty(), "float", "s t"),
        (!colors.is_empty(), "uchar", "red green blue"),
        (!alphas.is_empty(), "uchar", "alpha"),
    ];
    for (_, kind, names) in properties.into_iter().filter(|property| property.0) {
        header.extend(names.split(' ').map(|name| format!("property {kind} {name}\n")));
    }
    if !triangles.is_empty() {
        let index = if weld.vertex_count() > i32::MAX as usize { "uint" } else { "int" };
        let _ = writeln!(header, "element face {}\nproperty list uchar {index} vertex_indices", triangles.len());
    }

    let vertices = Section::rows(weld.vertex_count(), |rows, out| {
        for source in rows.map(|vertex| weld.source(vertex).map(|index| index as usize)) {
            match positions {
                Positions::F32(positions) => out.extend_from_slice(bytes_of(&positions[source[0]])),
                Positions::F64(positions) => out.extend_from_slice(bytes_of(&positions[source[0]])),
            }
            if !normals.is_empty() {
                out.extend_from_slice(bytes_of(normals.get(source[normal_source]).unwrap_or(&[0.0; 3])));
            }
            if !texcoords.is_empty() {
                out.extend_from_slice(bytes_of(texcoords.get(source[texcoord_source]).unwrap_or(&[0.0; 2])));
            }
            if let Some(color) = colors.get(source[0]) {
                out.extend_from_slice(&color.map(to_byte));
            }
            out.extend(alphas.get(source[0]).copied().map(to_byte));
        }
    });
    let faces = Section::rows(triangles.len(), |rows, out| {
        out.resize(13 * rows.len(), 3);
        out.as_chunks_mut::<13>()
            .0
            .iter_mut()
            .zip(&triangles[rows])
            .for_each(|(row, triangle)| row[1..].copy_from_slice(bytes_of(triangle)));
    });
    header += "end_header\n";
    // assimp takes a first byte that looks like a line feed for the rest of a CRLF, and misreads all that follows.
    if positions.as_bytes().first() == Some(&b'\n') {
        header = header.replace('\n', "\r\n");
    }
    export.write_sections(&[Section::fixed(header), vertices, faces]).map(drop)
}
