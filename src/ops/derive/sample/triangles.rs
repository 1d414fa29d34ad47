//! Interpolates the positions and attributes of a triangulated mesh at a point on one of its triangles.

use crate::mesh::{Mesh, Positions};
use crate::ops::vector::Vector;

pub fn length([x, y, z]: Vector) -> f64 {
    (x * x + y * y + z * z).sqrt()
}

fn unit(vector: Vector) -> Option<[f32; 3]> {
    let scale = length(vector).recip();
    (scale.is_finite() && scale > 0.0).then(|| vector.map(|coordinate| (coordinate * scale) as f32))
}

#[derive(Clone, Copy)]
pub struct SurfacePoint {
    pub triangle: usize,
    /// The barycentric weights of the three corners, which add up to 1.
    pub weights: [f64; 3],
}

impl SurfacePoint {
    pub fn interpolate<const N: usize>(self, [a, b, c]: [[f64; N]; 3]) -> [f64; N] {
        // Starts from the first corner, so that a coordinate which all three share stays exact.
        std::array::from_fn(|i| a[i] + self.weights[1] * (b[i] - a[i]) + self.weights[2] * (c[i] - a[i]))
    }
}

/// Values at the corners of triangles.
#[derive(Clone, Copy)]
pub struct CornerValues<'a, const N: usize> {
    values: &'a [[f32; N]],
    indices: &'a [[u32; 3]],
}

impl<'a, const N: usize> CornerValues<'a, N> {
    /// Values that no corner indexes go with the positions, if there are as many.
    pub fn new(mesh: &'a Mesh, values: &'a [[f32; N]], indices: &'a [u32]) -> Self {
        let by_position = indices.is_empty() && values.len() == mesh.positions().len();
        Self { values, indices: if by_position { mesh.faces().position_indices() } else { indices }.as_chunks().0 }
    }

    /// `None` unless all three corners have a value.
    pub fn at(self, point: SurfacePoint) -> Option<[f64; N]> {
        let [a, b, c] = self.indices.get(point.triangle)?.map(|index| self.values.get(index as usize));
        Some(point.interpolate([a?, b?, c?].map(|value| value.map(f64::from))))
    }
}

pub struct SampledTriangles<'a> {
    positions: Positions<'a>,
    triangles: &'a [[u32; 3]],
    normals: CornerValues<'a, 3>,
}

impl<'a> SampledTriangles<'a> {
    pub fn new(mesh: &'a Mesh) -> Self {
        Self {
            positions: mesh.positions(),
            triangles: mesh.faces().position_indices().as_chunks().0,
            normals: CornerValues::new(mesh, mesh.normals(), mesh.faces().normal_indices()),
        }
    }

    pub fn len(&self) -> usize {
        self.triangles.len()
    }

    #[inline(always)]
    fn position(&self, index: u32) -> Vector {
        match self.positions {
            Positions::F32(positions) => positions[index as usize].map(f64::from),
            wide => wide.get(index as usize).expect("the mesh is verified"),
        }
    }

    #[inline(always)]
    pub fn corners(&self, triangle: usize) -> [Vector; 3] {
        let [a, b, c] = self.triangles[triangle];
        [self.position(a), self.position(b), self.position(c)]
    }

    /// The triangle's normal, with a length of twice its area.
    #[inline]
    pub fn cross([a, b, c]: [Vector; 3]) -> Vector {
        let [u, v] = [b, c].map(|corner| [corner[0] - a[0], corner[1] - a[1], corner[2] - a[2]]);
        [u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]]
    }

    /// The mesh's own normal, or else that of the triangle with these corners.
    #[inline]
    pub fn normal(&self, point: SurfacePoint, corners: [Vector; 3]) -> [f32; 3] {
        self.normals.at(point).and_then(unit).or_else(|| unit(Self::cross(corners))).unwrap_or_default()
    }

    /// The index of the position of the corner that weighs most.
    pub fn nearest(&self, SurfacePoint { triangle, weights: [a, b, c] }: SurfacePoint) -> usize {
        let corner = if a >= b.max(c) { 0 } else { 1 + usize::from(c > b) };
        self.triangles[triangle][corner] as usize
    }
}
