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
/// A coordinate is quantised to 21 bits, with this many steps from 0 to 1.
const STEPS: f32 = ((1 << 20) - 1) as f32;

/// What a tangent is computed from.
pub(crate) struct TangentVertex {
    pub position: [f32; 3],
    pub normal: [f32; 3],
    pub texcoord: [f32; 2],
}

/// The result of [`split_by_tangent`]. The given vertices keep their numbers, and the added ones follow.
pub(crate) struct TangentVertices {
    /// The new vertex of each corner, as `u32`.
    pub indices: Bytes,
    /// For each vertex, the given vertex that has its other attributes, as `u32`.
    pub sources: Bytes,
    /// For each vertex, as `[f32; 4]`: a unit vector, and the sign that turns normal × tangent into the direction of rising
    /// v.
    pub tangents: Bytes,
}

/// Gives each vertex one tangent. A vertex whose corners need different tangents, as where a texture is mirrored, is
/// split. `indices` holds three vertex numbers for each triangle.
pub(crate) fn split_by_tangent(
    indices: &Bytes,
    vertex_count: usize,
    context: &Context,
    vertex: impl Fn(u32) -> TangentVertex,
) -> Result<TangentVertices> {
    context.check_cancelled()?;
    let of_corners = corner_tangents(indices.cast(), vertex)?;
    let single = SingleIndex::new(indices, vertex_count, context, |corner| to_key(of_corners[corner]))?;
    drop(of_corners);
    let tangents = context.collect(single.vertex_count(), |vertex| {
        let [_, high, low] = single.source(vertex);
        from_key([high, low])
    })?;
    let sources = context.collect(single.vertex_count(), |vertex| single.source(vertex)[0])?;
    Ok(TangentVertices { indices: single.indices, sources, tangents })
}

/// Undoes [`to_key`], up to its rounding.
fn from_key([high, low]: [u32; 2]) -> [f32; 4] {
    let key = u64::from(high) << 32 | u64::from(low);
    let direction = [0, 1, 2].map(|axis| (key >> (21 * axis) & 0x1F_FFFF) as f64 - f64::from(STEPS));
    let [x, y, z] = narrow(unit(direction).unwrap_or([1.0, 0.0, 0.0]));
    [x, y, z, if key >> 63 == 0 { 1.0 } else { -1.0 }]
}

/// Packs a tangent into the 64-bit key by which [`SingleIndex`] tells vertices apart.
fn to_key([x, y, z, sign]: [f32; 4]) -> [u32; 2] {
    let [x, y, z] = [x, y, z].map(|coordinate| ((coordinate * STEPS).round() + STEPS) as u64);
    let key = u64::from(sign < 0.0) << 63 | z << 42 | y << 21 | x;
    [(key >> 32) as u32, key as u32]
}

/// The tangent of each corner, where `corners` holds three vertices for each triangle. All are unit vectors with a sign.
pub(crate) fn corner_tangents(corners: &[u32], vertex: impl Fn(u32) -> TangentVertex) -> Result<Buffer<[f32; 4]>> {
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

impl<F: Fn(u32) -> TangentVertex> Triangles<'_, F> {
    fn at(&self, triangle: usize, corner: usize) -> TangentVertex {
        (self.vertex)(self.corners[3 * triangle + corner])
    }
}

/// Replaces values that are not finite with zero. The generator sorts by them, and NaN has no order.
fn finite<const N: usize>(values: [f32; N]) -> [f32; N] {
    values.map(|value| if value.is_finite() { value } else { 0.0 })
}

impl<F: Fn(u32) -> TangentVertex> Geometry for Triangles<'_, F> {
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
        // Where the texture coordinates give no direction, any direction perpendicular to the normal will do.
        let direction = found.or_else(|| unit(cross([0.0, 1.0, 0.0], normal))).unwrap_or([1.0, 0.0, 0.0]);
        let [x, y, z] = narrow(direction);
        self.tangents[3 * triangle + corner] = [x, y, z, sign];
    }
}
