//! Meshopt and Draco.

use optimesh::{indexcodec, vertexcodec};

use super::*;

/// Adds a view of `count` rows that have been packed as `packed`.
fn packed_view(
    model: &mut Model,
    extension: &str,
    packed: &[u8],
    [count, stride]: [usize; 2],
    how: [&str; 2],
) -> usize {
    let offset = model.append(packed);
    let json = json!({
        "buffer": 0, "byteOffset": offset, "byteLength": packed.len(),
        "count": count, "byteStride": stride, "mode": how[0], "filter": how[1],
    });
    model.json["extensionsRequired"] = json!([extension]);
    model.add("bufferViews", json!({"buffer": 1, "byteLength": count * stride, "extensions": {extension: json}}))
}

fn vertex_view<T: Pod>(model: &mut Model, extension: &str, rows: &[T], filter: &str) -> usize {
    let stride = size_of::<T>();
    let mut packed = vec![0; vertexcodec::encode_vertex_buffer_bound(rows.len(), stride)];
    let length = vertexcodec::encode_vertex_buffer(&mut packed, bytemuck::cast_slice(rows), rows.len(), stride);
    let view = packed_view(model, extension, &packed[..length], [rows.len(), stride], ["ATTRIBUTES", filter]);
    model.json["bufferViews"][view]["byteStride"] = stride.into();
    view
}

/// A square whose positions, normals and indices are all compressed.
pub fn meshopt_square(extension: &str, index_mode: &str, index_type: u32) -> Model {
    let mut model = Model::new();
    // A signed exponent in the top byte, and a mantissa: 3 × 2⁻¹.
    let side = 0xFF00_0003u32;
    let view =
        vertex_view(&mut model, extension, &[[0, 0, 0], [side, 0, 0], [side, side, 0], [0, side, 0]], "EXPONENTIAL");
    let positions = model.accessor_of(view, F32, 3, 4);
    let view = vertex_view(&mut model, extension, &[[0i8, 0, 127, 0]; 4], "OCTAHEDRAL");
    let normals = model.accessor_of(view, I8, 3, 4);
    model.json["accessors"][normals]["normalized"] = true.into();
    let encode =
        if index_mode == "TRIANGLES" { indexcodec::encode_index_buffer } else { indexcodec::encode_index_sequence };
    let mut packed = vec![0; 256];
    let length = encode(&mut packed, &[0, 1, 2, 0, 2, 3]);
    let stride = if index_type == U16 { 2 } else { 4 };
    let view = packed_view(&mut model, extension, &packed[..length], [6, stride], [index_mode, "NONE"]);
    let indices = model.accessor_of(view, index_type, 1, 6);
    let primitive = json!({"attributes": {"POSITION": positions, "NORMAL": normals}, "indices": indices});
    model.add("meshes", json!({"primitives": [primitive]}));
    model.add("nodes", json!({"mesh": 0}));
    model
}

#[test]
fn meshopt_views_are_unpacked_without_their_fallback() {
    for extension in ["EXT_meshopt_compression", "KHR_meshopt_compression"] {
        for (mode, index_type) in [("TRIANGLES", U16), ("TRIANGLES", U32), ("INDICES", U16), ("INDICES", U32)] {
            let mesh = meshopt_square(extension, mode, index_type).load();
            assert_eq!(positions(&mesh), [[0.0; 3], [1.5, 0.0, 0.0], [1.5, 1.5, 0.0], [0.0, 1.5, 0.0]]);
            assert_eq!((mesh.normals(), said(&mesh)), (&[[0.0, 0.0, 1.0]; 4][..], String::new()));
            assert_eq!(mesh.faces().position_indices(), [0, 1, 2, 0, 2, 3]);
        }
    }
}

#[test]
fn a_wrong_meshopt_view_is_named() {
    let cases = [
        ("count", json!(4_000_000_000u32), "declares 4000000000 rows"),
        ("count", json!(400), "does not hold 400 rows"),
        ("byteStride", json!(10), "cannot have `ATTRIBUTES`"),
        ("filter", json!("QUATERNION"), "cannot have `QUATERNION`"),
    ];
    for (key, value, message) in cases {
        let mut model = meshopt_square("EXT_meshopt_compression", "TRIANGLES", U16);
        model.json["bufferViews"][0]["extensions"]["EXT_meshopt_compression"][key] = value;
        assert_says(model.error(), message);
        assert_says(model.error(), "`bufferViews[0]`");
    }
}

/// The five coloured corners of a pyramid, with its four sides or as a cloud. Google's encoder packed them.
pub fn draco_pyramid(has_faces: bool) -> Model {
    const SIDES: &str = "RFJBQ08CAgEBAAAABQQBBAAAAm8B/wER/wJEQAIAAAD/AAABAgIDAQABAQAJAwABAgEBAQADA2kmmRkDXEmHOCoMAAAAAP8AAAAB\
        AQEADzcBQAEA/z8AGAD+/wCgAAgA/P8AgP8PAAiAAAAAKAACAAAAAP8/AAAAAAAAAAAAAAAAAAAAAIBADg==";
    const CLOUD: &str = "\
        RFJBQ08CAwABAAAFAAAAAQIACQMAAAICAwABBg4AAAAFAAAA/wEi/wERAQEAAQEAAQEAAQEAAQEAAQEAAQEAAQEAAQEAAQEAAQEA\
        AQEAAQEAAQEAAQEAAQEAAQEAAQEAAQEAAQEAAQEAAQEAAQEAAQEAAQEAAQEAAQEAAQEAAQEAAQEAAQEANAAAAAAAAAD//wAA/y8A\
        +AAAAAAAAQAAAAAAAA8A/AMAAID//wAAAAAAAAAAAEAAf+AfAAAA/oEEAAAAAAAAAAQAAAAAAACAAAAAAAAAAAAAAAAAAACAQA4=";
    let mut model = Model::new();
    let view = model.view(&BASE64_STANDARD.decode(if has_faces { SIDES } else { CLOUD }).unwrap());
    // The counts are wrong, as they are in real files where Draco has split vertices.
    model.json["accessors"] = json!([
        {"componentType": F32, "type": "VEC3", "count": 4},
        {"componentType": U8, "type": "VEC3", "count": 4, "normalized": true},
    ]);
    let numbers = json!({"POSITION": u8::from(has_faces), "COLOR_0": u8::from(!has_faces)});
    let primitive = json!({
        "attributes": {"POSITION": 0, "COLOR_0": 1},
        "mode": if has_faces { 4 } else { 0 },
        "extensions": {"KHR_draco_mesh_compression": {"bufferView": view, "attributes": numbers}},
    });
    model.json["extensionsRequired"] = json!(["KHR_draco_mesh_compression"]);
    model.add("meshes", json!({"primitives": [primitive]}));
    model.add("nodes", json!({"mesh": 0}));
    model
}

#[cfg(feature = "draco")]
#[test]
fn draco_gives_meshes_and_clouds() {
    for has_faces in [true, false] {
        let mesh = draco_pyramid(has_faces).load();
        let mut vertices: Vec<_> = positions(&mesh).into_iter().zip(mesh.colors().iter().copied()).collect();
        vertices.sort_by(|a, b| a.1.partial_cmp(&b.1).unwrap());
        let (points, colors): (Vec<_>, Vec<_>) = vertices.into_iter().unzip();
        assert_eq!(colors, [[0.0; 3], [0.0, 0.0, 1.0], [0.0, 1.0, 0.0], [1.0, 0.0, 0.0], [1.0; 3]]);
        assert_near(&points, &[[2.0, 1.0, 3.0], [4.0, 2.0, 0.0], [4.0, 0.0, 0.0], [0.0; 3], [0.0, 2.0, 0.0]], 1e-3);
        // Seen from above, the sides run anticlockwise and cover the base.
        let area = |[a, b, c]: &[[f64; 3]; 3]| ((b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])) / 2.0;
        let areas: Vec<[f64; 1]> = corners(&mesh).as_chunks().0.iter().map(|side| [area(side)]).collect();
        assert_near(&areas, if has_faces { &[[2.0]; 4] } else { &[] }, 1e-2);
    }
    let mut model = draco_pyramid(true);
    model.json["bufferViews"][0]["byteLength"] = 40.into();
    assert_says(model.error(), "`meshes[0].primitives[0]`: its Draco data is damaged");
}

#[cfg(not(feature = "draco"))]
#[test]
fn draco_names_its_feature() {
    assert_says(draco_pyramid(true).error(), "`draco` feature");
}
