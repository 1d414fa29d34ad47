//! Divides a mesh among primitives.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::mesh::schema::Shape;
use crate::mesh::{Label, Mesh};
use crate::storage::bytes::blocks;

/// The most elements in a primitive.
const LARGEST_PIECE: usize = 1 << 18;

/// Elements of one shape, object and material.
pub(super) struct Piece {
    pub object: Option<usize>,
    pub material: Option<usize>,
    pub shape: Shape,
    /// Elements; or positions, if the mesh is a point cloud.
    pub ranges: Vec<Range<usize>>,
    pub length: usize,
}

/// The pieces, with those of one object together.
pub(super) fn pieces(mesh: &Mesh) -> Vec<Piece> {
    let mut sorted = BTreeMap::<_, Vec<Range<usize>>>::new();
    if mesh.is_point_cloud() {
        let object = (mesh.names(Label::Object).len() == 1).then_some(0);
        sorted.entry((object, Shape::Point as usize, None)).or_default().push(0..mesh.positions().len());
    }
    for shape in Shape::ALL {
        let elements = mesh.elements(shape);
        for object in elements.runs(Label::Object) {
            for material in elements.runs_in(Label::Material, object.elements) {
                sorted.entry((object.name, shape as usize, material.name)).or_default().push(material.elements);
            }
        }
    }
    let mut pieces = Vec::<Piece>::new();
    for ((object, shape, material), ranges) in sorted {
        let (shape, first) = (Shape::ALL[shape], pieces.len());
        let cut = |range: Range<usize>| {
            blocks(range.len(), LARGEST_PIECE).map(move |block| range.start + block.start..range.start + block.end)
        };
        for range in ranges.into_iter().flat_map(cut) {
            match pieces[first..].last_mut().filter(|piece| piece.length + range.len() <= LARGEST_PIECE) {
                Some(piece) => {
                    piece.length += range.len();
                    piece.ranges.push(range);
                }
                None => pieces.push(Piece { object, material, shape, length: range.len(), ranges: vec![range] }),
            }
        }
    }
    pieces
}
