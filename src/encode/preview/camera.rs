//! Projects a mesh so that it fills the picture, and lights it.

use super::canvas::SAMPLES;
use super::framing::Framed;
use crate::diagnostics::error::Result;
use crate::ops::vector::{Vector, cross, dot, narrow, sub, unit};
use crate::text::choice::choices;

/// The share of the picture that the mesh takes along one axis.
const FILL: f64 = 0.92;
/// Depths are whole numbers: the mesh's span of them, and the room that is left in front for lines and points.
const DEPTHS: f64 = 3.0 * (1 << 30) as f64;
const NEAREST: f64 = (1 << 29) as f64;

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

choices!(View { Corner = "corner", Front = "front", Back = "back", Left = "left", Right = "right", Top = "top", Bottom = "bottom" });

pub(super) struct Camera {
    /// Right, up, and towards the viewer.
    axes: [Vector; 3],
    /// The mesh's centre along those axes.
    centre: Vector,
    /// From the mesh's units to samples, and to depths.
    scale: f64,
    depth_scale: f64,
    half_size: [f64; 2],
}

/// The brightness of a surface whose normal the camera sees thus: a light from the upper left, one at the eye, and the sky.
#[inline]
pub(super) fn brightness([right, up, towards]: [f32; 3]) -> f32 {
    let length = (right * right + up * up + towards * towards).sqrt().max(f32::MIN_POSITIVE);
    let key = -0.48 * right + 0.64 * up + 0.6 * towards;
    (0.14 + (0.6 * key.max(0.0) + 0.38 * towards.max(0.0)) / length).min(1.0)
}

/// The pixel in which a projected point lies.
pub(super) fn pixel_of(place: Vector) -> [u16; 2] {
    [0, 1].map(|axis| (place[axis] / SAMPLES as f64) as u16)
}

impl Camera {
    /// `size` is in samples.
    pub fn framing(framed: &Framed, view: View, z_up: bool, size: [usize; 2]) -> Result<Self> {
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

        let [low, high] = framed.bounds_along(axes)?.unwrap_or_default();
        let extent = sub(high, low);
        let normal_or_one = |scale: f64| if scale.is_normal() { scale } else { 1.0 };
        Ok(Self {
            axes,
            centre: [0, 1, 2].map(|axis| low[axis] / 2.0 + high[axis] / 2.0),
            scale: normal_or_one(FILL * (size[0] as f64 / extent[0]).min(size[1] as f64 / extent[1])),
            // Not the depth alone: for a flat mesh that would magnify the rounding.
            depth_scale: normal_or_one(DEPTHS / extent.into_iter().fold(0.0, f64::max)),
            half_size: size.map(|side| side as f64 / 2.0),
        })
    }

    /// Across and down in samples, and the depth.
    #[inline]
    pub fn project(&self, position: Vector) -> Vector {
        let [right, up, towards] = sub(self.axes.map(|axis| dot(axis, position)), self.centre);
        // The odd fraction keeps the middle plane, where a flat mesh lies, from the border between two depths.
        let depth = NEAREST + DEPTHS / 2.0 + 0.37 - towards * self.depth_scale;
        [self.half_size[0] + right * self.scale, self.half_size[1] - up * self.scale, depth]
    }

    /// A direction as the camera sees it, of unit length.
    #[inline]
    pub fn turn(&self, direction: Vector) -> Option<[f32; 3]> {
        unit(self.axes.map(|axis| dot(axis, direction))).map(narrow)
    }

    /// The depth that is as long as this many samples.
    pub fn depth_of(&self, samples: f64) -> f64 {
        samples / self.scale * self.depth_scale
    }
}
