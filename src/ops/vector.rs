//! Arithmetic on three coordinates.

pub(crate) type Vector = [f64; 3];

#[inline]
pub(crate) fn add(a: Vector, b: Vector) -> Vector {
    [a[0] + b[0], a[1] + b[1], a[2] + b[2]]
}

#[inline]
pub(crate) fn sub(a: Vector, b: Vector) -> Vector {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

#[inline]
pub(crate) fn dot(a: Vector, b: Vector) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

#[inline]
pub(crate) fn cross(a: Vector, b: Vector) -> Vector {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

/// `None` if the vector is zero or not finite.
#[inline]
pub(crate) fn unit(vector: Vector) -> Option<Vector> {
    let length = dot(vector, vector).sqrt();
    length.is_normal().then(|| vector.map(|coordinate| coordinate / length))
}

/// Rounds each coordinate to f32.
#[inline]
pub(crate) fn narrow(vector: Vector) -> [f32; 3] {
    vector.map(|coordinate| coordinate as f32)
}

/// The normal of a counter-clockwise triangle. Its length is twice the triangle's area.
#[inline]
pub(crate) fn triangle_normal([a, b, c]: [Vector; 3]) -> Vector {
    cross(sub(b, a), sub(c, a))
}

/// The sum of [`triangle_normal`] over a fan of the polygon, which need not be planar or convex.
#[inline]
pub(crate) fn polygon_normal(corners: usize, point: impl Fn(usize) -> Vector) -> Vector {
    (2..corners).map(|last| triangle_normal([point(0), point(last - 1), point(last)])).fold([0.0; 3], add)
}
