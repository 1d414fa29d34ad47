//! MikkTSpace tangents, which normal maps are baked against.

use bevy_mikktspace::{Geometry, TangentSpace, generate_tangents};

use super::single_index::SingleIndex;
use super::vector::{cross, narrow, unit};
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::exec::Context;
use crate::exec::storage::block::Buffer;
use crate::exec::storage::bytes::Bytes;

/// The generator packs a triangle's number and a corner's into 31 bits.
const MOST_TRIANGLES: usize = 1 << 29;
/// A coordinate is kept in 21 bits, as a multiple of the reciprocal of this.
const STEPS: f32 = ((1 << 20) - 1) as f32;

/// What a tangent is computed from.
pub(crate) struct Vertex {
    pub position: [f32; 3],
    pub normal: [f32; 3],
    pub texcoord: [f32; 2],
}

/// A tangent for each vertex. One whose corners need different tangents, as where a texture is mirrored, is split.
pub(crate) struct Tangents {
    /// The vertex of each corner. Those that splits added follow the given ones.
    pub indices: Bytes,
    single: SingleIndex,
}

impl Tangents {
    /// `indices` holds three of the `vertices` for each triangle.
    pub fn new(indices: &Bytes, vertices: usize, context: &Context, vertex: impl Fn(u32) -> Vertex) -> Result<Self> {
        context.check_cancelled()?;
        let tangents = corner_tangents(indices.cast(), vertex)?;
        let single = SingleIndex::new(indices, vertices, context, |corner| key(tangents[corner]))?;
        Ok(Self { indices: single.indices.clone(), single })
    }

    pub fn vertex_count(&self) -> usize {
        self.single.vertex_count()
    }

    /// The given vertex that this one is, or copies.
    pub fn source(&self, vertex: usize) -> u32 {
        self.single.source(vertex)[0]
    }

    /// A unit vector, and the sign that turns normal × tangent into the direction of rising v.
    pub fn tangent(&self, vertex: usize) -> [f32; 4] {
        let [_, high, low] = self.single.source(vertex);
        let key = u64::from(high) << 32 | u64::from(low);
        let direction = [0, 1, 2].map(|axis| (key >> (21 * axis) & 0x1F_FFFF) as f64 - f64::from(STEPS));
        let [x, y, z] = narrow(unit(direction).unwrap_or([1.0, 0.0, 0.0]));
        [x, y, z, if key >> 63 == 0 { 1.0 } else { -1.0 }]
    }
}

/// A tangent in the 64 bits that vertices are told apart by.
fn key([x, y, z, sign]: [f32; 4]) -> [u32; 2] {
    let [x, y, z] = [x, y, z].map(|coordinate| ((coordinate * STEPS).round() + STEPS) as u64);
    let key = u64::from(sign < 0.0) << 63 | z << 42 | y << 21 | x;
    [(key >> 32) as u32, key as u32]
}

/// The tangent of each corner, where `corners` holds three vertices for each triangle. All are unit vectors with a sign.
pub(crate) fn corner_tangents(corners: &[u32], vertex: impl Fn(u32) -> Vertex) -> Result<Buffer<[f32; 4]>> {
    if corners.len() / 3 > MOST_TRIANGLES {
        return Err(Error::new(ErrorKind::Limit, format!("tangents are limited to {MOST_TRIANGLES} triangles")));
    }
    let mut tangents = Buffer::zeroed(corners.len(), None)?;
    if !corners.is_empty() {
        generate_tangents(&mut Triangles { corners, vertex, tangents: &mut tangents })
            .map_err(|error| Error::invalid(format!("cannot compute tangents: {error}")))?;
    }
    Ok(tangents)
}

struct Triangles<'a, F> {
    corners: &'a [u32],
    vertex: F,
    tangents: &'a mut [[f32; 4]],
}

impl<F: Fn(u32) -> Vertex> Triangles<'_, F> {
    fn at(&self, triangle: usize, corner: usize) -> Vertex {
        (self.vertex)(self.corners[3 * triangle + corner])
    }
}

/// The generator sorts by these values, which NaN would upset.
fn finite<const N: usize>(values: [f32; N]) -> [f32; N] {
    values.map(|value| if value.is_finite() { value } else { 0.0 })
}

impl<F: Fn(u32) -> Vertex> Geometry for Triangles<'_, F> {
    fn num_faces(&self) -> usize {
        self.corners.len() / 3
    }

    fn num_vertices_of_face(&self, _: usize) -> usize {
        3
    }

    fn position(&self, triangle: usize, corner: usize) -> [f32; 3] {
        finite(self.at(triangle, corner).position)
    }

    fn normal(&self, triangle: usize, corner: usize) -> [f32; 3] {
        narrow(unit(self.at(triangle, corner).normal.map(f64::from)).unwrap_or([0.0, 0.0, 1.0]))
    }

    fn tex_coord(&self, triangle: usize, corner: usize) -> [f32; 2] {
        finite(self.at(triangle, corner).texcoord)
    }

    fn set_tangent(&mut self, space: Option<TangentSpace>, triangle: usize, corner: usize) {
        let [x, y, z, sign] = space.map_or([0.0, 0.0, 0.0, 1.0], |space| space.tangent_encoded());
        let normal = self.normal(triangle, corner).map(f64::from);
        let found = unit([x, y, z].map(f64::from)).filter(|&own| unit(cross(own, normal)).is_some());
        // Where the texture gives no direction, any across the normal will do.
        let direction = found.or_else(|| unit(cross([0.0, 1.0, 0.0], normal))).unwrap_or([1.0, 0.0, 0.0]);
        let [x, y, z] = narrow(direction);
        self.tangents[3 * triangle + corner] = [x, y, z, sign];
    }
}
