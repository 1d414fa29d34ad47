//! The distance from a point to the nearest of a few triangles. All distances here are squared.

use crate::ops::vector::{Vector, cross, dot, sub};

/// A tolerance on barycentric coordinates, so that rounding cannot put a point on an edge outside both its triangles.
const MARGIN: f64 = 1e-10;

/// A triangle with the terms precomputed that many distance queries share.
pub(super) struct TriangleFrame {
    origin: Vector,
    /// The gradients of the barycentric coordinates of the second and third corners. They are NaN if the triangle has
    /// no area.
    pub gradients: [Vector; 2],
    normal: Vector,
    /// The reciprocal of the normal's squared length.
    scale: f64,
    edges: [Vector; 2],
}

#[inline]
fn to_segment(offset: Vector, edge: Vector) -> f64 {
    let along = (dot(offset, edge) / dot(edge, edge)).clamp(0.0, 1.0);
    let rest = sub(offset, [edge[0] * along, edge[1] * along, edge[2] * along]);
    dot(rest, rest)
}

impl TriangleFrame {
    #[inline]
    pub fn new([a, b, c]: [Vector; 3]) -> Self {
        let edges = [sub(b, a), sub(c, a)];
        let normal = cross(edges[0], edges[1]);
        let square = dot(normal, normal);
        let has_area = square > 1e-20 * dot(edges[0], edges[0]) * dot(edges[1], edges[1]);
        let scale = if has_area { 1.0 / square } else { f64::NAN };
        let scaled = [normal[0] * scale, normal[1] * scale, normal[2] * scale];
        Self { origin: a, gradients: [cross(edges[1], scaled), cross(scaled, edges[0])], normal, scale, edges }
    }

    /// The distance, if the point lies straight above or below the triangle.
    #[inline]
    fn to_interior(&self, point: Vector) -> Option<f64> {
        let offset = sub(point, self.origin);
        let [s, t] = [dot(offset, self.gradients[0]), dot(offset, self.gradients[1])];
        let is_inside = (s >= -MARGIN) & (t >= -MARGIN) & (s + t <= 1.0 + MARGIN);
        is_inside.then(|| dot(offset, self.normal).powi(2) * self.scale)
    }

    #[inline]
    fn to_outline(&self, point: Vector) -> f64 {
        let offset = sub(point, self.origin);
        let [first, second] = self.edges;
        let third = to_segment(sub(offset, first), sub(second, first));
        // `min` ignores the NaN that an overflow leaves.
        f64::INFINITY.min(to_segment(offset, first)).min(to_segment(offset, second)).min(third)
    }

    #[inline]
    pub fn distance(&self, point: Vector) -> f64 {
        self.to_interior(point).unwrap_or_else(|| self.to_outline(point))
    }

    #[inline]
    pub fn is_below(&self, point: Vector) -> bool {
        dot(sub(point, self.origin), self.normal) > 0.0
    }
}

/// A small set of triangles to search for the one nearest to a point.
#[derive(Default)]
pub(super) struct Candidates {
    frames: Vec<TriangleFrame>,
    triangles: Vec<u32>,
    /// The last one found. It is tried first, since consecutive points tend to be close together.
    last: usize,
}

impl Candidates {
    pub fn clear(&mut self) {
        self.frames.clear();
        self.triangles.clear();
        self.last = 0;
    }

    pub fn len(&self) -> usize {
        self.frames.len()
    }

    pub fn contains(&self, triangle: u32) -> bool {
        self.triangles.contains(&triangle)
    }

    #[inline]
    pub fn push(&mut self, triangle: u32, corners: [Vector; 3]) {
        self.frames.push(TriangleFrame::new(corners));
        self.triangles.push(triangle);
    }

    /// Returns any triangle within `enough` of the point, or else the nearest, with its distance. The distance is
    /// infinite if there are no candidates.
    #[inline]
    pub fn nearest(&mut self, point: Vector, enough: f64) -> (u32, f64) {
        let Some(last) = self.frames.get(self.last) else { return (0, f64::INFINITY) };
        let mut least = last.to_interior(point).unwrap_or(f64::INFINITY);
        if least <= enough {
            return (self.triangles[self.last], least);
        }
        for (number, frame) in self.frames.iter().enumerate() {
            if let Some(distance) = frame.to_interior(point)
                && distance < least
            {
                (self.last, least) = (number, distance);
                if least <= enough {
                    return (self.triangles[number], least);
                }
            }
        }
        for (number, frame) in self.frames.iter().enumerate() {
            let distance = frame.to_outline(point);
            if distance < least {
                (self.last, least) = (number, distance);
                if least <= enough {
                    break;
                }
            }
        }
        (self.triangles[self.last], least)
    }
}
