//! Projects a mesh so that it fills the picture, and lights it.

use rayon::prelude::*;

use crate::geometry::vector::{Vector, add, cross, dot, sub, unit};
use crate::mesh::Positions;
use crate::mesh::origin::is_finite;

/// The side from which a preview shows the mesh.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum View {
    /// From the front, right and above.
    #[default]
    Corner,
    /// From +Z, or from −Y if Z is up.
    Front,
    /// Opposite the front.
    Back,
    /// From −X.
    Left,
    /// From +X.
    Right,
    /// From above.
    Top,
    /// From below.
    Bottom,
}

pub(super) struct Camera {
    /// Right, up, and towards the viewer.
    axes: [Vector; 3],
    centre: Vector,
    /// From the mesh's units to samples.
    scale: f64,
    half_size: [f64; 2],
    half_depth: f64,
}

impl Camera {
    pub fn framing(positions: Positions, view: View, z_up: bool, size: [usize; 2]) -> Self {
        let (towards, up) = match view {
            View::Corner => ([0.55, 0.6, 0.85], [0.0, 1.0, 0.0]),
            View::Front => ([0.0, 0.0, 1.0], [0.0, 1.0, 0.0]),
            View::Back => ([0.0, 0.0, -1.0], [0.0, 1.0, 0.0]),
            View::Left => ([-1.0, 0.0, 0.0], [0.0, 1.0, 0.0]),
            View::Right => ([1.0, 0.0, 0.0], [0.0, 1.0, 0.0]),
            View::Top => ([0.0, 1.0, 0.0], [0.0, 0.0, -1.0]),
            View::Bottom => ([0.0, -1.0, 0.0], [0.0, 0.0, 1.0]),
        };
        let right = cross(up, towards);
        let axes = [right, cross(towards, right), towards].map(|axis| unit(axis).unwrap_or_default());
        let axes = axes.map(|[x, y, z]| if z_up { [x, -z, y] } else { [x, y, z] });

        let empty = || [[f64::INFINITY; 3], [f64::NEG_INFINITY; 3]];
        let join = |a: [Vector; 2], b: [Vector; 2]| {
            [[0, 1, 2].map(|axis| a[0][axis].min(b[0][axis])), [0, 1, 2].map(|axis| a[1][axis].max(b[1][axis]))]
        };
        let seen =
            (0..positions.len() as u32).into_par_iter().map(|index| axes.map(|axis| dot(axis, positions.at(index))));
        let [low, high] = seen.filter(|&seen| is_finite(seen)).map(|seen| [seen, seen]).reduce(empty, join);
        let (extent, half_size) = (sub(high, low), size.map(|side| side as f64 / 2.0));
        let scale = 1.84 * (half_size[0] / extent[0]).min(half_size[1] / extent[1]);
        let scale = if scale.is_normal() { scale } else { 1.0 };
        Self {
            axes,
            centre: add(low, high).map(|sum| sum / 2.0),
            scale,
            half_size,
            half_depth: extent[2] * scale / 2.0,
        }
    }

    /// Across and down in samples, and the distance away from the viewer.
    #[inline]
    pub fn project(&self, position: Vector) -> [f32; 3] {
        let [right, up, towards] =
            sub(self.axes.map(|axis| dot(axis, position)), self.centre).map(|seen| seen * self.scale);
        [self.half_size[0] + right, self.half_size[1] - up, -towards].map(|coordinate| coordinate as f32)
    }

    /// The brightness of a surface. Both sides are lit, since scans are often open and wound either way.
    #[inline]
    pub fn light(&self, normal: Vector) -> f32 {
        let seen = unit(self.axes.map(|axis| dot(axis, normal))).unwrap_or([0.0, 0.0, 1.0]);
        let key = dot(seen, [-0.48, 0.64, 0.6]) * seen[2].signum();
        (0.2 + 0.62 * key.max(0.0) + 0.25 * seen[2].abs()).min(1.0) as f32
    }

    /// The brightness of a point that has no normal: nearer is brighter.
    pub fn nearness(&self, place: [f32; 3]) -> f32 {
        0.7 - 0.3 * place[2] / (self.half_depth as f32).max(1.0)
    }
}
