//! Render buffers in the caller's layout.

use objrush::VertexAttribute::{self, *};
use objrush::{ErrorKind, Layout, MeshBuilder, Packed};

use crate::support::{TRIANGLE, load};

/// The bytes of an attribute at each corner, from memory that is unaligned and was not zero.
fn at_corners(packed: &Packed, attribute: VertexAttribute) -> Vec<Vec<u8>> {
    let mut vertices = vec![0xAA; packed.vertex_bytes() + 2];
    let mut indices = vec![0xAA; packed.index_bytes()];
    packed.write_vertices(&mut vertices[1..]).unwrap();
    packed.write_indices(&mut indices).unwrap();
    assert_eq!([vertices[0], vertices[vertices.len() - 1]], [0xAA; 2]);
    let place = packed.placement(attribute).unwrap();
    let vertex = |bytes: &[u8]| bytes.iter().rev().fold(0, |sum, &byte| sum << 8 | usize::from(byte));
    let value = |vertex: usize| vertices[1 + place.offset + vertex * place.stride..][..attribute.size()].to_vec();
    indices.chunks(packed.index_size()).map(vertex).map(value).collect()
}

fn floats(packed: &Packed, attribute: VertexAttribute) -> Vec<Vec<f32>> {
    at_corners(packed, attribute).iter().map(|bytes| bytemuck::pod_collect_to_vec(bytes)).collect()
}

#[test]
fn every_layout_holds_the_same_values() {
    let mesh = load("v 0 0 0 1 0 0\nv 1 0 0 0 1 0\nv 0 1 0 0 0 0.5\nvt 0 0.25\nvt 1 0\nf 2/1 3/2 1/1\n");
    for (interleaved, alignment, stride) in [(true, 4, 52), (false, 4, 8), (true, 16, 80), (false, 16, 16)] {
        let layout = Layout::new([ColorBytes, Texcoord, Position, Normal, ColorAlpha]);
        let packed = mesh.pack(&layout.interleaved(interleaved).alignment(alignment).flip_v(true)).unwrap();
        assert_eq!(packed.placement(Texcoord).unwrap().stride, stride);
        assert_eq!(floats(&packed, Position), [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0; 3]]);
        assert_eq!(floats(&packed, Texcoord), [[0.0, 0.75], [1.0, 1.0], [0.0, 0.75]]);
        assert_eq!(floats(&packed, Normal), [[0.0, 0.0, 1.0]; 3]);
        assert_eq!(floats(&packed, ColorAlpha)[1], [0.0, 0.0, 0.5, 1.0]);
        assert_eq!(at_corners(&packed, ColorBytes), [[0, 255, 0, 255], [0, 0, 128, 255], [255, 0, 0, 255]]);
        #[cfg(feature = "tangents")]
        assert_eq!(packed.placement(Tangent), None);
    }
}

#[test]
fn indices_are_short_where_they_fit() {
    for (vertices, size) in [(65_535, 2), (65_536, 4)] {
        let points = (0..vertices).map(|vertex| [vertex as f32, 0.0, 0.0]).collect();
        let mesh = MeshBuilder::new(points).faces(vec![0, 1, vertices - 1], vec![]).build().unwrap();
        let packed = mesh.pack(&Layout::new([Position]).short_indices(true)).unwrap();
        assert_eq!((packed.index_size(), floats(&packed, Position)[2][0]), (size, (vertices - 1) as f32));
    }
}

#[test]
fn each_object_and_material_has_one_range() {
    let text = format!("{TRIANGLE}o x\nusemtl a\nf 1 2 3\nusemtl b\nf 2 3 1\no y\nf 1 3 2\no x\nusemtl a\nf 3 1 2\n");
    let packed = load(text).pack(&Layout::new([Position])).unwrap();
    let ranges: Vec<_> = packed.ranges().iter().map(|own| (own.object, own.material, own.indices.clone())).collect();
    assert_eq!(ranges, [(Some(0), Some(0), 0..6), (Some(0), Some(1), 6..9), (Some(1), Some(1), 9..12)]);
    assert_eq!(floats(&packed, Position)[3], [0.0, 1.0, 0.0]);
}

#[test]
#[cfg(feature = "tangents")]
fn a_mirrored_texture_splits_vertices_for_their_tangents() {
    let mesh = load(format!("{TRIANGLE}v -1 0 0\nvt 0 0\nvt 1 0\nvt 0 1\nf 1/1 2/2 3/3\nf 1/1 3/3 4/2\n"));
    for flip_v in [false, true] {
        let packed = mesh.pack(&Layout::new([Position, Tangent]).flip_v(flip_v)).unwrap();
        assert_eq!(packed.vertex_count(), 6);
        assert_eq!(floats(&packed, Tangent), [[[1.0, 0.0, 0.0, 1.0]; 3], [[-1.0, 0.0, 0.0, -1.0]; 3]].concat());
        assert_eq!(floats(&packed, Position)[4], [0.0, 1.0, 0.0]);
    }
}

#[test]
#[cfg(feature = "tangents")]
fn tangents_are_unit_vectors_whatever_the_input() {
    let mut rng = fastrand::Rng::with_seed(3);
    for _ in 0..300 {
        let mut number = || ["0", "1", "-1", "nan", "inf", "3e38", "1e-40", "0.5"][rng.usize(..8)];
        let mut text: String = (0..5)
            .map(|_| format!("v {} {} {}\nvt {} {}\n", number(), number(), number(), number(), number()))
            .collect();
        text.extend(
            (0..6).map(|_| [0; 3].map(|_| rng.u8(1..6))).map(|[a, b, c]| format!("f {a}/{b} {b}/{c} {c}/{a}\n")),
        );
        let mesh = objrush::load(objrush::Source::bytes(&text)).unwrap();
        for tangent in floats(&mesh.pack(&Layout::new([Tangent])).unwrap(), Tangent) {
            assert!((tangent.iter().map(|value| value * value).sum::<f32>() - 2.0).abs() < 1e-5, "{text}");
        }
    }
}

#[test]
fn bad_layouts_and_short_memory_are_refused() {
    let mesh = load(format!("{TRIANGLE}f 1 2 3\n"));
    for layout in [Layout::new([]), Layout::new([Normal, Normal]), Layout::new([Position]).alignment(12)] {
        assert_eq!(mesh.pack(&layout).unwrap_err().kind(), ErrorKind::Invalid);
    }
    let error = mesh.pack(&Layout::new([Position])).unwrap().write_vertices(&mut [0; 35]).unwrap_err();
    assert_eq!(error.message(), "the vertices need 36 bytes, but were given 35");
}
