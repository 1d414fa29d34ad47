//! Quadric error metrics, after Garland and Heckbert, and after Hoppe for attributes.
//!
//! Each quadric is about its own vertex, so its precision depends neither on the mesh's coverage nor on where it lies.

use crate::ops::vector::{Vector, add, dot};

/// A weighted sum of squared linear functions of an offset x, as x·Ax + 2b·x + c.
#[derive(Clone, Copy, Default)]
pub(super) struct Quadric {
    /// A's xx, yy, zz, xy, xz and yz.
    a: [f64; 6],
    b: Vector,
    c: f64,
    pub weight: f64,
}

/// For one attribute, the weighted sums of its triangles' gradients, and of how far they residual the vertex's own value.
#[derive(Clone, Copy, Default)]
pub(super) struct Gradient {
    pub slope: Vector,
    pub residual: f64,
}

impl Quadric {
    /// Adds `scale` times the square of `direction`·x, and leaves the weight.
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

    /// The same function, about the point at `offset`.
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

    /// Like [`Self::add`], for a quadric that is zero at the vertex, as that of a plane through it is.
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

    /// Completes [`moved`](Self::moved) for one attribute, and gives its gradient about the new vertex.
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
