//! Decides when positions lie too far from 0 for f32, and which origin brings them near.

use super::Mesh;
use super::origin::{is_finite, shifted};
use super::positions::{Bounds, Positions};
use super::schema::ArrayId;
use crate::exec::storage::bytes::{BLOCK_BYTES, blocks};

/// From this magnitude on, neighbouring f32 values are about a thousandth apart.
const FAR_COORDINATE: f64 = 1e4;

/// From this magnitude on, neighbouring f32 values are about a hundredth apart.
pub(crate) const COARSE_COORDINATE: f64 = 1e5;

/// At this many times its size from 0, a mesh keeps only five of f32's seven digits for its own shape.
const FAR_RATIO: f64 = 100.0;

/// A safety factor for tests on rounded bounds, since rounding to f32 changes a box's size and distance a little.
const MARGIN: f64 = 0.9999;

/// No ground is higher than this, even in feet.
const GREATEST_HEIGHT: f64 = 30_000.0;

/// How many positions are looked at to choose an origin.
const SAMPLE: usize = 4096;

/// Whether f32 would lose digits that matter of positions within `bounds`.
pub(crate) fn is_far(bounds: Bounds) -> bool {
    reaches_far(bounds) || is_remote(bounds)
}

pub(crate) fn reaches_far(bounds: Bounds) -> bool {
    largest_coordinate(bounds) >= FAR_COORDINATE
}

/// Like [`is_far`], for bounds that have been rounded to f32, where a lone point's digits are gone.
pub(crate) fn is_rounded_coarsely(bounds: Bounds) -> bool {
    let is_remote = |axes: usize| size(bounds, axes) > 0.0 && distance(bounds, axes) > FAR_RATIO * size(bounds, axes);
    reaches_far(bounds) || is_remote(3) || is_remote(2)
}

/// Whether bounds that were rounded to f32 are sure not to have been [far](is_far) before.
pub(crate) fn is_clearly_near(bounds: Bounds) -> bool {
    let is_near = |axes: usize| distance(bounds, axes) <= MARGIN * FAR_RATIO * size(bounds, axes);
    is_clearly_below_limit(bounds) && is_near(3) && is_near(2)
}

pub(crate) fn is_clearly_below_limit(bounds: Bounds) -> bool {
    largest_coordinate(bounds) < MARGIN * FAR_COORDINATE
}

pub(crate) fn largest_coordinate(bounds: Bounds) -> f64 {
    bounds.as_flattened().iter().fold(0.0, |largest, coordinate| coordinate.abs().max(largest))
}

/// Whether the box is small beside its distance from 0, in space or in x and y alone. The latter finds longitudes and
/// latitudes, whose heights in metres make the mesh seem large in space.
fn is_remote(bounds: Bounds) -> bool {
    [3, 2].into_iter().any(|axes| match size(bounds, axes) {
        // A lone point has no size to compare with, so its digits decide.
        0.0 => bounds[0][..axes].iter().any(|&own| (own as f32).to_string().parse() != Ok(own)),
        size => distance(bounds, axes) > FAR_RATIO * size,
    })
}

/// The diagonal of the box, over its first `axes` axes.
fn size([low, high]: Bounds, axes: usize) -> f64 {
    (0..axes).map(|axis| high[axis] - low[axis]).fold(0.0, f64::hypot)
}

/// From 0 to the nearest point of the box, over its first `axes` axes.
fn distance([low, high]: Bounds, axes: usize) -> f64 {
    (0..axes).map(|axis| 0f64.clamp(low[axis], high[axis])).fold(0.0, f64::hypot)
}

/// Whether these look like map coordinates whose third axis is the height. `bounds` include any origin.
pub(crate) fn is_z_up_map(bounds: Bounds) -> bool {
    let [low, high] = bounds;
    let northing = 0f64.clamp(low[1], high[1]).abs();
    let height = low[2].abs().max(high[2].abs());
    let is_grid = northing >= FAR_COORDINATE.max(high[1] - low[1]) && height < GREATEST_HEIGHT.min(northing / 4.0);
    let horizontal_size = size(bounds, 2);
    let is_on_globe = low[0] >= -180.0 && high[0] <= 360.0 && low[1] >= -90.0 && high[1] <= 90.0;
    let is_degrees = horizontal_size > 0.0
        && distance(bounds, 2) > FAR_RATIO * horizontal_size
        && high[2] - low[2] > FAR_RATIO * horizontal_size;
    is_grid || (is_on_globe && is_degrees && height < GREATEST_HEIGHT)
}

/// What f32 does to positions within `bounds`, on the axis where it does most.
pub(crate) fn rounding_message(bounds: Bounds) -> String {
    let largest = [0, 1, 2].map(|axis| bounds[0][axis].abs().max(bounds[1][axis].abs()) as f32);
    // In degrees x and y suffer most, though the heights are larger numbers.
    let axes = if reaches_far(bounds) || distance(bounds, 3) > FAR_RATIO * size(bounds, 3) { 3 } else { 2 };
    let axis = (0..axes).max_by(|&a, &b| largest[a].total_cmp(&largest[b])).unwrap_or(0);
    let (name, coordinate) = (["x", "y", "z"][axis], largest[axis]);
    format!("f32 rounds {name}, which reaches {coordinate}, to steps of {}", coordinate.next_up() - coordinate)
}

/// The point to subtract before the positions are rounded to f32, or `None` if that would gain little.
pub(crate) fn origin_for_f32(mesh: &Mesh) -> Option<[f64; 3]> {
    mesh.positions().as_f64()?;
    origin_near(bounds_of_bulk(mesh)?)
}

/// Whether positions within `bounds` keep enough digits in f32 once `origin`, which others share, is subtracted.
pub(crate) fn can_share_origin(bounds: Bounds, origin: [f64; 3]) -> bool {
    let moved = bounds.map(|corner| shifted(corner, origin));
    let horizontal_size = size(moved, 2);
    distance(moved, 3) < COARSE_COORDINATE
        && (horizontal_size == 0.0 || distance(moved, 2) < FAR_RATIO * FAR_RATIO * horizontal_size)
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
        let moved = bounds.map(|corner| shifted(corner, *origin));
        [3, 2].into_iter().all(|axes| distance(moved, axes) <= FAR_RATIO * size(moved, axes))
    };
    Some((-3..=12).map(rounded).find(is_near).unwrap_or(centre))
}

/// The box around nine tenths of the positions on each axis, so that a stray vertex at 0 does not decide the origin.
pub(crate) fn bounds_of_bulk(mesh: &Mesh) -> Option<Bounds> {
    let mut sample = finite_sample(mesh, mesh.positions().len() / SAMPLE + 1);
    if sample.is_empty() {
        sample = finite_sample(mesh, 1);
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

/// Up to [`SAMPLE`] finite positions, whose indices are multiples of `stride`. Reading one maps its neighbours too, so
/// each block is released before the next is read.
pub(crate) fn finite_sample(mesh: &Mesh, stride: usize) -> Vec<[f64; 3]> {
    let bytes = &mesh.arrays[ArrayId::Positions];
    let row_bytes = ArrayId::Positions.row_bytes(mesh.encoding.precision);
    let mut sample = Vec::new();
    for block in blocks(bytes.len(), BLOCK_BYTES) {
        let first = block.start / row_bytes;
        bytes.visit(block, |bytes| {
            let positions = Positions::new(bytes, mesh.encoding.precision);
            let rows = (first.next_multiple_of(stride) - first..positions.len()).step_by(stride);
            let finite = rows.map(|row| positions.at(row as u32)).filter(|&position| is_finite(position));
            sample.extend(finite.take(SAMPLE - sample.len()));
        });
    }
    sample
}
