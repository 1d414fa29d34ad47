//! Sums areas and volumes over the faces.

use crate::diagnostics::error::Result;
use crate::exec::Context;
use crate::mesh::origin::is_finite;
use crate::mesh::schema::Shape;
use crate::mesh::{Bounds, Mesh, Span};
use crate::ops::polygon::Triangulator;
use crate::ops::spill::{CornerPositions, corners_in};
use crate::ops::vector::{Vector, add, dot, polygon_normal, sub, triangle_normal};

#[derive(Default)]
pub(super) struct FaceSums {
    pub area: f64,
    /// The sum of the faces' normals, each as long as its area. It is zero for a closed surface.
    pub facing: Vector,
    /// The sum of the normals' absolute values, which does not depend on the winding.
    pub projected: Vector,
    /// The signed volume, which has meaning only if the surface is closed.
    pub volume: f64,
    /// For y up and for z up, two volumes above the base: that under the faces that point up, and that under those that
    /// point down.
    pub above: [[f64; 2]; 2],
    /// Whether a face was left out for a position that is not finite.
    pub lacks_faces: bool,
}

impl FaceSums {
    pub fn of(mesh: &Mesh, [low, high]: Bounds, base: Option<f64>, spans: &[Span], context: &Context) -> Result<Self> {
        // Positions are taken relative to the centre. At map coordinates, huge terms would cancel and lose the digits.
        let centre = [0, 1, 2].map(|axis| low[axis].midpoint(high[axis]));
        let base = base.map(|height| sub(sub([height; 3], mesh.origin().unwrap_or_default()), centre));
        let corner_positions = CornerPositions::new(mesh, Shape::Face, spans, 0, context)?;
        let of_spans = context.map_with_progress(spans.iter().enumerate(), |(number, span)| {
            corner_positions.visit(number, |_, positions| {
                let mut triangulator = Triangulator::default();
                let mut sums = Self::default();
                for corners in corners_in(mesh, Shape::Face, span) {
                    let point = |corner: usize| sub(positions.at((corners.start + corner) as u32), centre);
                    sums.add_face(corners.len(), point, base, &mut triangulator);
                }
                sums
            })
        })?;
        let mut total = Self::default();
        for own in of_spans {
            total.area += own.area;
            total.facing = add(total.facing, own.facing);
            total.projected = add(total.projected, own.projected);
            total.volume += own.volume;
            total.lacks_faces |= own.lacks_faces;
            for (sum, term) in total.above.as_flattened_mut().iter_mut().zip(own.above.as_flattened()) {
                *sum += term;
            }
        }
        Ok(total)
    }

    fn add_face(
        &mut self,
        corners: usize,
        point: impl Fn(usize) -> Vector,
        base: Option<Vector>,
        triangulator: &mut Triangulator,
    ) {
        if !(0..corners).map(&point).all(is_finite) {
            self.lacks_faces = true;
            return;
        }
        let add_triangle = |triangle: [usize; 3]| {
            let triangle = triangle.map(&point);
            self.add_plane(triangle_normal(triangle), triangle[0]);
            self.add_prism(triangle, base);
        };
        if triangulator.cut(corners, &point, add_triangle).is_none() {
            // The face is too large to triangulate, so it is taken to be planar. The parts of a fan that lie outside it
            // cancel.
            self.add_plane(polygon_normal(corners, &point), point(0));
            for last in 2..corners {
                self.add_prism([0, last - 1, last].map(&point), base);
            }
        }
    }

    /// Adds a planar face through `point`. The length of `normal` is twice its area.
    #[inline]
    fn add_plane(&mut self, normal: Vector, point: Vector) {
        self.area += dot(normal, normal).sqrt() / 2.0;
        self.facing = add(self.facing, normal.map(|part| part / 2.0));
        self.projected = add(self.projected, normal.map(|part| part.abs() / 2.0));
        self.volume += dot(normal, point) / 6.0;
    }

    #[inline]
    fn add_prism(&mut self, triangle: [Vector; 3], base: Option<Vector>) {
        let Some(base) = base else { return };
        let normal = triangle_normal(triangle);
        for (axis, sums) in (1..).zip(&mut self.above) {
            let height = mean_height(triangle.map(|corner| corner[axis] - base[axis]));
            sums[usize::from(normal[axis] < 0.0)] += normal[axis].abs() / 2.0 * height;
        }
    }
}

/// The mean height over a triangle whose corners have these heights, with whatever is below zero counted as zero.
fn mean_height(mut heights: [f64; 3]) -> f64 {
    heights.sort_by(f64::total_cmp);
    let [low, middle, high] = heights;
    // If one corner is alone on its side of zero, the part on that side is a pyramid over a smaller triangle.
    let pyramid = |tip: f64, one: f64, other: f64| tip / 3.0 * (tip / (tip - one)) * (tip / (tip - other));
    let mean = (low + middle + high) / 3.0;
    if low >= 0.0 {
        mean
    } else if high <= 0.0 {
        0.0
    } else if middle <= 0.0 {
        pyramid(high, low, middle)
    } else {
        mean - pyramid(low, middle, high)
    }
}
