//! Quadric error metrics, after Garland and Heckbert, and after Hoppe for attributes.
//!
//! Each quadric has its own vertex as its origin, so its precision depends on neither the size nor the place of the
//! mesh.

use crate::ops::vector::{Vector, add, dot};

/// A weighted sum of squared linear functions of an offset x, as x·Ax + 2b·x + c.
#[derive(Clone, Copy, Default)]
pub(super) struct Quadric {
    /// The symmetric matrix A, as xx, yy, zz, xy, xz and yz.
    a: [f64; 6],
    b: Vector,
    c: f64,
    pub weight: f64,
}

/// For one attribute at one vertex, weighted sums over its triangles: of the attribute's gradient, and of the
/// difference between the value that the gradient predicts at the vertex and the vertex's own.
#[derive(Clone, Copy, Default)]
pub(super) struct Gradient {
    pub slope: Vector,
    pub residual: f64,
}

impl Quadric {
    /// Adds `scale` times the square of the dot product of a direction and the offset. The weight does not change.
    #[inline]
    pub fn add_square(&mut self, [x, y, z]: Vector, scale: f64) {
        let [sx, sy, sz] = [x * scale, y * scale, z * scale];
        let terms = [sx * x, sy * y, sz * z, sx * y, sx * z, sy * z];
        for (own, term) in self.a.iter_mut().zip(terms) {
            *own += term;
        }
    }

    #[inline]
    fn times(&self, [x, y, z]: Vector) -> Vector {
        let [xx, yy, zz, xy, xz, yz] = self.a;
        [xx * x + xy * y + xz * z, xy * x + yy * y + yz * z, xz * x + yz * y + zz * z]
    }

    #[inline]
    pub fn at(&self, offset: Vector) -> f64 {
        dot(add(self.times(offset), add(self.b, self.b)), offset) + self.c
    }

    /// The same function, with its origin moved by `offset`.
    #[inline]
    pub fn moved(&self, offset: Vector) -> Self {
        Self { b: add(self.times(offset), self.b), c: self.at(offset), ..*self }
    }

    #[inline]
    pub fn add(&mut self, other: &Self) {
        for (own, term) in self.a.iter_mut().zip(other.a) {
            *own += term;
        }
        self.b = add(self.b, other.b);
        self.c += other.c;
        self.weight += other.weight;
    }

    /// A faster [`Self::add`] for a quadric that is zero at its origin, such as that of a plane through the vertex.
    #[inline]
    pub fn add_centred(&mut self, other: &Self) {
        for (own, term) in self.a.iter_mut().zip(other.a) {
            *own += term;
        }
        self.weight += other.weight;
    }

    /// What an attribute adds to the error at `offset`, if its value changes by `change`.
    #[inline]
    pub fn change_error(&self, gradient: &Gradient, offset: Vector, change: f64) -> f64 {
        change * (change * self.weight - 2.0 * (dot(gradient.slope, offset) + gradient.residual))
    }

    /// Adds one attribute's terms to a quadric that was [`moved`](Self::moved). Returns its gradient at the new vertex.
    #[inline]
    pub fn move_attribute(&mut self, gradient: &Gradient, offset: Vector, change: f64) -> Gradient {
        self.c += self.change_error(gradient, offset, change);
        self.b = add(self.b, gradient.slope.map(|slope| -slope * change));
        Gradient {
            slope: gradient.slope,
            residual: gradient.residual + dot(gradient.slope, offset) - self.weight * change,
        }
    }
}
