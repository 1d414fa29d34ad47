//! Decides when positions lie too far from 0 for f32, and which origin brings them near.

use super::origin::is_finite;
use super::positions::{Bounds, Positions};

/// From here on, neighbouring f32 are about a thousandth apart.
const FAR_COORDINATE: f64 = 1e4;

/// At this many times its size from 0, a mesh keeps only five of f32's seven digits for its own shape.
const FAR_RATIO: f64 = 100.0;

/// How many positions are looked at to choose an origin.
const SAMPLE: usize = 4096;

/// Whether f32 would lose digits that matter of positions within `bounds`.
pub(crate) fn is_far(bounds: Bounds) -> bool {
    // The test in plan finds longitudes and latitudes, whose heights in metres make the mesh seem large in space.
    reaches_far(bounds) || is_remote(bounds, 3) || is_remote(bounds, 2)
}

pub(crate) fn reaches_far(bounds: Bounds) -> bool {
    bounds.as_flattened().iter().any(|coordinate| coordinate.abs() >= FAR_COORDINATE)
}

/// Whether the box, seen along its first `axes` axes, is small beside its distance from 0. A point has no size to
/// compare with.
fn is_remote([low, high]: Bounds, axes: usize) -> bool {
    let length = |along: &dyn Fn(usize) -> f64| (0..axes).map(along).fold(0.0, f64::hypot);
    let size = length(&|axis| high[axis] - low[axis]);
    let distance = length(&|axis| 0f64.clamp(low[axis], high[axis]));
    size > 0.0 && distance > FAR_RATIO * size
}

/// The point to subtract before `positions` are rounded to f32, or `None` if that would gain little.
pub(crate) fn origin_for_f32(positions: Positions) -> Option<[f64; 3]> {
    origin_near(bounds_of_bulk(positions.as_f64()?)?)
}

/// The roundest point that lies near `bounds`, if they are far from 0.
pub(crate) fn origin_near(bounds: Bounds) -> Option<[f64; 3]> {
    let [low, high] = bounds;
    // A model that is merely large, such as a building in millimetres, stays where it is.
    let is_beside_zero = (0..3).all(|axis| 0f64.clamp(low[axis], high[axis]).abs() <= high[axis] - low[axis]);
    if !is_far(bounds) || is_beside_zero {
        return None;
    }
    let centre = [0, 1, 2].map(|axis| low[axis] / 2.0 + high[axis] / 2.0);
    let rounded = |decimals: i32| {
        let power = 10f64.powi(decimals.abs());
        // Adding zero turns -0 into 0.
        centre.map(|own| if decimals < 0 { (own / power).round() * power } else { (own * power).round() / power } + 0.0)
    };
    let is_near = |origin: &[f64; 3]| {
        let moved = bounds.map(|corner| [0, 1, 2].map(|axis| corner[axis] - origin[axis]));
        !is_remote(moved, 3) && !is_remote(moved, 2)
    };
    Some((-3..=12).map(rounded).find(is_near).unwrap_or(centre))
}

/// The box around nine tenths of the positions on each axis, so that a stray vertex at 0 does not decide the origin.
fn bounds_of_bulk(positions: &[[f64; 3]]) -> Option<Bounds> {
    let finite = |stride: usize| positions.iter().step_by(stride).copied().filter(|&position| is_finite(position));
    let mut sample: Vec<[f64; 3]> = finite(positions.len() / SAMPLE + 1).collect();
    if sample.is_empty() {
        sample.extend(finite(1).take(SAMPLE));
    }
    let last = sample.len().checked_sub(1)?;
    let mut bounds = Bounds::default();
    for axis in 0..3 {
        sample.sort_by(|a, b| a[axis].total_cmp(&b[axis]));
        bounds[0][axis] = sample[last / 20][axis];
        bounds[1][axis] = sample[last - last / 20][axis];
    }
    Some(bounds)
}
