//! Finds the texels that a triangle covers.

use std::ops::Range;

/// A place in an image, in texels from its top left corner. The centre of the first texel is at 0.5, 0.5.
pub(in crate::ops) type ImagePoint = [f64; 2];

/// The place of a texture coordinate, whose v points up, in an image of this size.
#[inline]
pub(in crate::ops) fn image_point([u, v]: [f32; 2], [width, height]: [usize; 2]) -> ImagePoint {
    [f64::from(u) * width as f64, (1.0 - f64::from(v)) * height as f64]
}

#[inline]
pub(in crate::ops) fn texcoord([x, y]: ImagePoint, [width, height]: [usize; 2]) -> [f32; 2] {
    [(x / width as f64) as f32, (1.0 - y / height as f64) as f32]
}

/// The texels within `limits` whose centres lie between `low` and `high`.
#[inline]
fn centres_between(low: f64, high: f64, limits: &Range<usize>) -> Range<usize> {
    ((low + 0.5) as usize).max(limits.start)..((high + 0.5) as usize).min(limits.end)
}

/// Calls `visit` with each row, and the columns in it whose centres lie within `margin` of the triangle along x and y.
/// `limits` has the columns and the rows that may be visited.
#[inline]
pub(super) fn for_each_row(
    corners: [ImagePoint; 3],
    margin: f64,
    limits: &[Range<usize>; 2],
    mut visit: impl FnMut(usize, Range<usize>),
) {
    let [a, b, c] = corners;
    let rows = centres_between(a[1].min(b[1]).min(c[1]) - margin, a[1].max(b[1]).max(c[1]) + margin, &limits[1]);
    if rows.is_empty() {
        return;
    }
    let edge = |a: ImagePoint, b: ImagePoint| {
        let (upper, lower) = if a[1] <= b[1] { (a, b) } else { (b, a) };
        (upper, lower, (lower[0] - upper[0]) / (lower[1] - upper[1]))
    };
    let edges = [edge(a, b), edge(b, c), edge(c, a)];
    for row in rows {
        let (top, bottom) = (row as f64 + 0.5 - margin, row as f64 + 0.5 + margin);
        let (mut left, mut right) = (f64::INFINITY, f64::NEG_INFINITY);
        for &(upper, lower, slope) in &edges {
            if lower[1] < top || upper[1] > bottom {
                continue;
            }
            let enters = if upper[1] >= top { upper[0] } else { upper[0] + (top - upper[1]) * slope };
            let leaves = if lower[1] <= bottom { lower[0] } else { upper[0] + (bottom - upper[1]) * slope };
            left = left.min(enters.min(leaves));
            right = right.max(enters.max(leaves));
        }
        let columns = centres_between(left - margin, right + margin, &limits[0]);
        if !columns.is_empty() {
            visit(row, columns);
        }
    }
}

/// Twice the area of a triangle, with the sign of its winding.
#[cfg(feature = "web")]
#[inline]
pub(in crate::ops) fn double_area([a, b, c]: [ImagePoint; 3]) -> f64 {
    (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
}

/// Gives the barycentric coordinates of points in one triangle.
#[cfg(feature = "web")]
pub(super) struct Barycentric {
    first: ImagePoint,
    /// How the second and the third coordinate change along x and y.
    slopes: [[f64; 2]; 2],
}

#[cfg(feature = "web")]
impl Barycentric {
    #[inline]
    pub fn new(corners: [ImagePoint; 3]) -> Self {
        let [a, b, c] = corners;
        let area = double_area(corners);
        // A triangle without area takes its first corner's values everywhere.
        let scale = if area.abs() > 1e-12 { 1.0 / area } else { 0.0 };
        let slopes = [[(c[1] - a[1]) * scale, (a[0] - c[0]) * scale], [(a[1] - b[1]) * scale, (b[0] - a[0]) * scale]];
        Self { first: a, slopes }
    }

    /// The coordinates at the centre of a texel.
    #[inline]
    pub fn at(&self, column: usize, row: usize) -> [f64; 3] {
        let (x, y) = (column as f64 + 0.5 - self.first[0], row as f64 + 0.5 - self.first[1]);
        let second = self.slopes[0][0] * x + self.slopes[0][1] * y;
        let third = self.slopes[1][0] * x + self.slopes[1][1] * y;
        [1.0 - second - third, second, third]
    }
}
