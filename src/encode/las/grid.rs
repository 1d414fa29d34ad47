//! Chooses the scale and the offset that turn coordinates into integers of 32 bits.

use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::warning::WarningKind;
use crate::encode::Encoder;
use crate::mesh::las::header::Scaling;
use crate::mesh::origin::is_finite;
use crate::mesh::positions::union;
use crate::mesh::{Bounds, Mesh, Positions};

/// Steps of a hundredth are tried first, and no coordinate is rounded to more than a thousandth.
const FEWEST_DECIMALS: i32 = 2;
const FEWEST_ROUNDED_DECIMALS: i32 = 3;
/// Powers of ten are exact in f64 up to here.
const MOST_DECIMALS: i32 = 22;
/// An axis has fewer than 10⁹ steps, which fit in 32 bits with room for a round offset.
const STEP_DIGITS: i32 = 9;

pub(super) struct PointGrid {
    pub axes: [Scaling; 3],
    /// The mesh's origin, which is added back.
    origin: [f64; 3],
    /// The bounds of the positions as they will be read.
    pub bounds: Bounds,
    /// The number of finite positions.
    pub count: u64,
}

/// To the nearest whole number, without a call into the maths library.
#[inline(always)]
pub(super) fn rounded(value: f64) -> i64 {
    (value + 0.5f64.copysign(value)) as i64
}

impl PointGrid {
    /// The `source`'s grid if the positions fit on it. Otherwise the coarsest decimal one that moves no position, or
    /// failing that the finest.
    pub fn choose(encoder: &mut Encoder, mesh: &Mesh, source: Option<[Scaling; 3]>) -> Result<Self> {
        let origin = mesh.origin().unwrap_or_default();
        let blocks = mesh.map_position_blocks(&encoder.context, |block| match block.bounds_if_finite() {
            Some(bounds) => (Some(bounds), block.len()),
            None => (block.bounds(), finite(block).count()),
        })?;
        let count = blocks.iter().map(|block| block.1 as u64).sum();
        let local = blocks.iter().map(|block| block.0).fold(None, union);
        let Some(bounds) = local.map(|local| local.map(|corner| [0, 1, 2].map(|axis| corner[axis] + origin[axis])))
        else {
            let axes = source.unwrap_or([Scaling { scale: 0.001, offset: 0.0 }; 3]);
            return Ok(Self { axes, origin, bounds: Bounds::default(), count });
        };
        let axes = match source.filter(|axes| (0..3).all(|axis| fits(axes[axis], bounds, axis))) {
            Some(axes) => axes,
            None => decimal_grid(encoder, mesh, bounds)?,
        };
        let as_read =
            |corner: [f64; 3]| [0, 1, 2].map(|axis| axes[axis].apply(rounded(axes[axis].invert(corner[axis])) as f64));
        Ok(Self { axes, origin, bounds: bounds.map(as_read), count })
    }

    #[inline(always)]
    pub fn quantize(&self, position: [f64; 3]) -> [i32; 3] {
        [0, 1, 2].map(|axis| rounded(self.axes[axis].invert(position[axis] + self.origin[axis])) as i32)
    }
}

fn finite(positions: Positions) -> impl Iterator<Item = [f64; 3]> {
    (0..positions.len() as u32).map(move |index| positions.at(index)).filter(|&position| is_finite(position))
}

fn fits(scaling: Scaling, bounds: Bounds, axis: usize) -> bool {
    scaling.is_valid() && bounds.iter().all(|corner| i32::try_from(rounded(scaling.invert(corner[axis]))).is_ok())
}

fn power_of_ten(exponent: i32) -> f64 {
    (0..exponent).fold(1.0, |power, _| power * 10.0)
}

fn decimal_grid(encoder: &mut Encoder, mesh: &Mesh, bounds: Bounds) -> Result<[Scaling; 3]> {
    let [low, high] = bounds;
    // x and y get the same step. It does not depend on z, because they may be degrees beside heights in metres.
    let width = (high[0] - low[0]).max(high[1] - low[1]);
    let size = width.max(high[2] - low[2]);
    let tests =
        [0, 1, 2].map(|axis| AxisTest::new(mesh, bounds, axis, if axis < 2 && width > 0.0 { width } else { size }));
    let needed =
        mesh.map_position_blocks(&encoder.context, |block| tests.each_ref().map(|test| test.decimals_needed(block)))?;
    let [x, y, z] = [0, 1, 2].map(|axis| needed.iter().map(|block| block[axis]).max().unwrap_or(FEWEST_DECIMALS));
    let needed = [x.max(y), x.max(y), z];

    let mut axes = [Scaling::NONE; 3];
    for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
        let steps = power_of_ten(needed[axis].min(tests[axis].most_decimals));
        let unit = power_of_ten(STEP_DIGITS - 1);
        let centre = low[axis] / 2.0 + high[axis] / 2.0;
        let on_multiple_of =
            |unit: f64| Scaling { scale: 1.0 / steps, offset: (centre * steps / unit).round() * unit / steps + 0.0 };
        let Some(scaling) = [unit, 1.0].map(on_multiple_of).into_iter().find(|&own| fits(own, bounds, axis)) else {
            let message = format!(
                "LAS cannot hold {name}, which reaches from {} to {}: that is more than 2^32 steps of {}",
                low[axis],
                high[axis],
                1.0 / steps
            );
            return Err(Error::new(ErrorKind::Limit, message)
                .with_help("crop or scale the mesh")
                .suggesting(&["crop", "scale"]));
        };
        axes[axis] = scaling;
    }
    if (0..3).any(|axis| needed[axis] > tests[axis].most_decimals) {
        let [x, y, z] = axes.map(|axis| axis.scale);
        let note = format!("positions rounded to steps of {x:e}, {y:e} and {z:e}");
        encoder.warnings.add_note(WarningKind::ValueReplaced, note);
    }
    Ok(axes)
}

/// Finds out how many decimals the coordinates of one axis have.
struct AxisTest {
    axis: usize,
    origin: f64,
    most_decimals: i32,
    /// A coordinate in f64 that is this near to a decimal was computed from it.
    tolerance: f64,
}

impl AxisTest {
    fn new(mesh: &Mesh, bounds: Bounds, axis: usize, size: f64) -> Self {
        let magnitude = bounds[0][axis].abs().max(bounds[1][axis].abs());
        // The steps must also be few enough from 0 for f64 to count them.
        let has_room = |&decimals: &i32| {
            size * power_of_ten(decimals) < power_of_ten(STEP_DIGITS) && magnitude * power_of_ten(decimals) < 1e15
        };
        let most_decimals =
            (FEWEST_ROUNDED_DECIMALS..=MOST_DECIMALS).rfind(has_room).unwrap_or(FEWEST_ROUNDED_DECIMALS);
        let tolerance = (4.0 * f64::EPSILON * magnitude).max(1e-3 / power_of_ten(most_decimals));
        Self { axis, origin: mesh.origin().unwrap_or_default()[axis], most_decimals, tolerance }
    }

    /// The fewest that hold every coordinate, or one more than the most.
    fn decimals_needed(&self, positions: Positions) -> i32 {
        let is_f32 = positions.as_f32().is_some();
        let holds = |decimals: &i32| {
            let steps = power_of_ten(*decimals);
            finite(positions).all(|position| {
                let local = position[self.axis];
                let nearest = rounded((local + self.origin) * steps) as f64 / steps - self.origin;
                (nearest - local).abs() <= self.tolerance || (is_f32 && nearest as f32 == local as f32)
            })
        };
        (FEWEST_DECIMALS..=self.most_decimals).find(holds).unwrap_or(self.most_decimals + 1)
    }
}
