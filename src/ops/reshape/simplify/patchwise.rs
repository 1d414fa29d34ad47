//! The simplifier's reader and its edge collapses, for steps that work on a [`SurfacePatch`] at a time.

use super::collapse::{Collapser, DistanceCheck, ErrorLimits};
use super::patch::{Patch, VertexFormat};
use super::source::SourceMesh;
use super::topology::Topology;
use crate::assets::pixels::to_byte;
use crate::diagnostics::error::Result;
use crate::exec::Context;
use crate::mesh::schema::List;
use crate::mesh::{Label, Mesh, NO_INDEX};
use crate::ops::appearance::FaceColors;
use crate::ops::atlas::paints::Paints;
use crate::ops::patches::{NO_TEXTURE, PatchTriangle, PatchVertex, SurfacePatch, WHITE};
use crate::ops::reshape::Dropped;
use crate::ops::vector::Vector;

/// Reads the faces of a mesh as triangles that look as its materials say. `work` runs on each piece in parallel, and
/// `take` gets the results in order. Triangles on positions that are not finite are left out.
pub(in crate::ops) fn read_surface<R: Send>(
    mesh: &Mesh,
    paints: &Paints,
    context: &Context,
    work: &(dyn Fn(SurfacePatch) -> R + Sync),
    take: &mut dyn FnMut(R) -> Result<()>,
) -> Result<()> {
    let labels = vec![Label::Object, Label::Group, Label::Smoothing];
    let source = SourceMesh::new(mesh, &Dropped { labels, face_categories: true, ..Dropped::default() }, false)?;
    let face_colors = FaceColors::of(mesh);
    source.read(context, |patch| work(painted(&patch, &source, paints, face_colors.as_ref())), take)
}

fn painted(patch: &Patch, source: &SourceMesh, paints: &Paints, face_colors: Option<&FaceColors>) -> SurfacePatch {
    let format = &source.format;
    let paint_of =
        |words: &[u32]| paints.of_material(source.classes[words[format.class] as usize][Label::Material as usize]);
    let texture_of = |words: &[u32]| {
        let is_mapped =
            format.indices[List::Texcoord as usize].map_or(!format.texcoord.is_empty(), |word| words[word] != NO_INDEX);
        paint_of(words).texture.filter(|_| is_mapped)
    };
    let vertex = |words: &[u32]| {
        let numbers: &[f32] = bytemuck::cast_slice(words);
        let own_color = match numbers[format.color.clone()] {
            [red, green, blue] => [red, green, blue, 1.0].map(to_byte),
            [red, green, blue, alpha] => [red, green, blue, alpha].map(to_byte),
            _ => WHITE,
        };
        let texcoord = numbers[format.texcoord.clone()].try_into().unwrap_or_default();
        let (texcoord, color) = match texture_of(words) {
            Some((_, texture)) => (texture.place(texcoord), WHITE),
            None => ([0.0; 2], paint_of(words).color_with(own_color)),
        };
        let normal = numbers[format.normal.clone()].try_into().unwrap_or_default();
        PatchVertex { position: format.position(words), normal, texcoord, color }
    };
    let mut result = SurfacePatch {
        vertices: patch.vertices.chunks_exact(format.width).map(vertex).collect(),
        triangles: Vec::new(),
    };
    for (number, &corners) in (0..).zip(patch.corners.as_chunks::<3>().0) {
        let first = patch.vertex(corners[0], format);
        let mut triangle = PatchTriangle { corners, texture: texture_of(first).map_or(NO_TEXTURE, |(index, _)| index) };
        if let Some(colors) = face_colors.filter(|_| triangle.texture == NO_TEXTURE) {
            let color = paint_of(first).color_with(colors.at(patch.face(number, format)[0] as usize));
            for corner in &mut triangle.corners {
                result.vertices.push(PatchVertex { color, ..result.vertices[*corner as usize] });
                *corner = result.vertices.len() as u32 - 1;
            }
        }
        result.triangles.push(triangle);
    }
    result
}

/// Simplifies a patch by its shape and its vertex colours, towards `goal` triangles and within an estimated error of
/// `most_error`. Border vertices that `is_shared` accepts stay where they are. Also returns how far the surface moved.
pub(in crate::ops) fn simplified_patch(
    surface: &SurfacePatch,
    goal: usize,
    most_error: f64,
    is_shared: &dyn Fn(Vector) -> bool,
) -> (SurfacePatch, f64) {
    let has_colors = surface.vertices.iter().any(|vertex| vertex.color != WHITE);
    let color = 7..if has_colors { 10 } else { 7 };
    let format = VertexFormat {
        class: 6,
        values: color.clone(),
        texcoord: 7..7,
        normal: 7..7,
        indices: [Some(color.end), None, None],
        width: color.end + 1,
        has_wedges: has_colors,
        color,
        ..VertexFormat::default()
    };
    let mut patch =
        Patch { corners: surface.triangles.iter().flat_map(|own| own.corners).collect(), ..Patch::default() };
    for (number, vertex) in (0..).zip(&surface.vertices) {
        patch.vertices.extend(bytemuck::cast::<_, [u32; 6]>(vertex.position));
        patch.vertices.push(0);
        patch
            .vertices
            .extend(vertex.color[..format.color.len()].iter().map(|&byte| (f32::from(byte) / 255.0).to_bits()));
        patch.vertices.push(number);
    }
    let collapse = |distance_check: DistanceCheck| {
        let mut topology = Topology::new(&patch, &format);
        for node in 0..topology.nodes.len() {
            topology.is_locked[node] = topology.is_border[node] && is_shared(topology.position(node as u32));
        }
        let limits = ErrorLimits { estimate: most_error, distance: f64::INFINITY, unordered: 0.0 };
        let mut collapser = Collapser::new(&patch, &format, topology, limits, distance_check);
        // Each locked vertex needs a triangle, which the rest of the surface must not pay for.
        let goal = goal + collapser.locked_nodes();
        let is_reached = collapser.collapse_to(goal) || collapser.triangles() <= goal + goal / 4;
        (collapser.finish().expect("no distance passes an infinite limit"), is_reached)
    };
    let (result, deviation) = match collapse(DistanceCheck::AtTheEnd) {
        (result, true) => result,
        // Only this slower way can remove small separate pieces.
        (_, false) => collapse(DistanceCheck::EachCollapse).0,
    };
    let vertices =
        result.vertices.chunks_exact(format.width).map(|words| surface.vertices[words[format.width - 1] as usize]);
    let triangles = result.corners.as_chunks().0.iter().map(|&corners| PatchTriangle { corners, texture: NO_TEXTURE });
    (SurfacePatch { vertices: vertices.collect(), triangles: triangles.collect() }, deviation.distance)
}
