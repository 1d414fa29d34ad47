//! A mesh as arrays that a GPU draws.

use objrush::{DataType, Elements, Label, Layout, Mesh, Options, Result, VertexAttribute};
use serde_json::{Value, json};

use crate::reply::{Reply, place, text};

pub fn describe(options: &Options, mesh: &Mesh, reply: &mut Reply) -> Result<Value> {
    let has_alphas = !mesh.alphas().is_empty();
    let color = if has_alphas { VertexAttribute::ColorAlpha } else { VertexAttribute::Color };
    let wanted = [
        ("positions", VertexAttribute::Position, true),
        ("texcoords", VertexAttribute::Texcoord, !mesh.texcoords().is_empty()),
        ("normals", VertexAttribute::Normal, !mesh.normals().is_empty() || !mesh.faces().is_empty()),
        ("colors", color, !mesh.colors().is_empty()),
    ];
    let wanted = wanted.into_iter().filter_map(|(name, attribute, is_wanted)| is_wanted.then_some((name, attribute)));
    let layout = Layout::new(wanted.clone().map(|(_, attribute)| attribute)).interleaved(false).short_indices(true);
    let packed = options.pack(mesh, &layout)?;

    let mut vertex_words = vec![0u32; packed.vertex_bytes() / 4];
    let vertices = bytemuck::cast_slice_mut(&mut vertex_words);
    packed.write_vertices(vertices)?;
    let mut index_words = vec![0u32; packed.index_bytes().div_ceil(4)];
    let indices = &mut bytemuck::cast_slice_mut(&mut index_words)[..packed.index_bytes()];
    packed.write_indices(indices)?;

    let array = |attribute: VertexAttribute| {
        let start = packed.placement(attribute).expect("the layout has it").offset;
        &vertices[start..start + packed.vertex_count() * attribute.size()]
    };
    // The first vertices are the mesh's positions, so lines and points keep their indices.
    let segments = segments(mesh.lines());
    let mut arrays = vec![
        json!(["indices", place(if packed.index_size() == 2 { DataType::U16 } else { DataType::U32 }, indices)]),
        json!(["segments", place(DataType::U32, bytemuck::cast_slice(&segments))]),
        json!(["points", place(DataType::U32, bytemuck::cast_slice(mesh.points().position_indices()))]),
    ];
    arrays.extend(wanted.map(|(name, attribute)| json!([name, place(DataType::F32, array(attribute))])));

    let positions = bytemuck::cast_slice(array(VertexAttribute::Position));
    let ranges = packed.ranges().iter().map(|range| {
        let own = range.indices.clone();
        let bounds = match packed.index_size() {
            2 => bounds(positions, &bytemuck::cast_slice::<_, u16>(indices)[own]),
            _ => bounds(positions, &bytemuck::cast_slice::<_, u32>(indices)[own]),
        };
        json!({
            "start": range.indices.start,
            "count": range.indices.len(),
            "object": range.object.and_then(|index| mesh.names(Label::Object).get(index)).map(text),
            "group": range.group.and_then(|index| mesh.names(Label::Group).get(index)).map(text),
            "material": range.material,
            "bounds": bounds,
        })
    });
    let mut json = reply.description(mesh)?;
    json["origin"] = json!(packed.origin());
    json["tookOrigin"] = (packed.origin() != mesh.origin()).into();
    json["ranges"] = ranges.collect();
    json["arrays"] = arrays.into();
    json["colorSize"] = (color.size() / 4).into();
    reply.keep((vertex_words, index_words, segments, mesh.clone()));
    Ok(json)
}

fn segments(lines: Elements) -> Vec<u32> {
    lines.corners().flat_map(|corners| lines.position_indices()[corners].windows(2)).flatten().copied().collect()
}

fn bounds<Index: Copy + Into<u32>>(positions: &[[f32; 3]], indices: &[Index]) -> Option<[[f32; 3]; 2]> {
    let mut least = [f32::INFINITY; 3];
    let mut greatest = [f32::NEG_INFINITY; 3];
    for position in indices.iter().map(|&index| positions[index.into() as usize]) {
        for (axis, coordinate) in position.into_iter().enumerate().filter(|(_, coordinate)| coordinate.is_finite()) {
            least[axis] = if coordinate < least[axis] { coordinate } else { least[axis] };
            greatest[axis] = if coordinate > greatest[axis] { coordinate } else { greatest[axis] };
        }
    }
    least.iter().all(|coordinate| coordinate.is_finite()).then_some([least, greatest])
}
