//! A triangle on the canvas, in f64 so that its depths are as exact as the canvas can hold.

use std::ops::Range;

use super::canvas::Canvas;
use crate::ops::vector::Vector;

/// Depth by which a back face yields, so that the front of a sheet that is modelled twice wins.
const BACK_BIAS: f64 = 2.0;

/// A rectangle of samples: across, and down.
pub(super) type Area = [Range<usize>; 2];

/// A linear function of the place on the canvas.
#[derive(Clone, Copy)]
pub(super) struct Slope([f64; 3]);

impl Slope {
    #[inline]
    pub fn at(self, x: f64, y: f64) -> f64 {
        self.0[0] * x + (self.0[1] * y + self.0[2])
    }

    #[inline]
    pub fn less(self, other: Self) -> Self {
        Self([0, 1, 2].map(|term| self.0[term] - other.0[term]))
    }

    /// Its least and greatest value within `half` of `centre`.
    #[inline]
    pub fn extremes(self, centre: [f64; 2], half: [f64; 2]) -> [f64; 2] {
        let middle = self.at(centre[0], centre[1]);
        let swing = self.0[0].abs() * half[0] + self.0[1].abs() * half[1];
        [middle - swing, middle + swing]
    }
}

pub(super) struct Triangle {
    /// For each corner, a function that is zero on the opposite side and positive inside. Two triangles that share a
    /// side get exactly opposite functions, so no sample falls between them.
    pub sides: [Slope; 3],
    pub depth: Slope,
    /// The least and greatest depth of its corners.
    pub depths: [f64; 2],
    pub bounds: Area,
    /// In samples.
    pub area: f64,
}

fn extremes(values: [f64; 3]) -> [f64; 2] {
    let [a, b, c] = values;
    let [low, high] = if a < b { [a, b] } else { [b, a] };
    [if c < low { c } else { low }, if c > high { c } else { high }]
}

impl Triangle {
    /// `None` if it can cover no sample, like most triangles of a large scan.
    #[inline]
    pub fn new(corners: [Vector; 3], canvas: &Canvas) -> Option<Self> {
        let bounds = [0, 1].map(|axis| {
            let [low, high] = extremes(corners.map(|corner| corner[axis]));
            canvas.covered(axis, low, high)
        });
        if bounds.iter().any(Range::is_empty) {
            return None;
        }
        let [a, b, c] = corners;
        let doubled = (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]);
        if !doubled.is_normal() {
            return None;
        }
        let side = |from: Vector, to: Vector| {
            Slope(
                [from[1] - to[1], to[0] - from[0], from[0] * to[1] - to[0] * from[1]]
                    .map(|term| term * doubled.signum()),
            )
        };
        let sides = [side(b, c), side(c, a), side(a, b)];
        // The canvas's second axis points down, so a front face turns the negative way.
        let bias = if doubled > 0.0 { BACK_BIAS } else { 0.0 };
        let [across, down] =
            [0, 1].map(|axis| (sides[1].0[axis] * (b[2] - a[2]) + sides[2].0[axis] * (c[2] - a[2])) / doubled.abs());
        Some(Self {
            sides,
            depth: Slope([across, down, a[2] + bias - across * a[0] - down * a[1]]),
            depths: extremes(corners.map(|corner| corner[2] + bias)),
            bounds,
            area: doubled.abs() / 2.0,
        })
    }

    /// Its least height.
    pub fn thickness(&self) -> f64 {
        2.0 * self.area / self.sides.iter().map(|side| side.0[0].hypot(side.0[1])).fold(0.0, f64::max)
    }

    /// The share of each corner in a sample.
    #[inline]
    pub fn weights(&self, [x, y]: [usize; 2]) -> [f32; 3] {
        let scale = 0.5 / self.area;
        self.sides.map(|side| (side.at(x as f64 + 0.5, y as f64 + 0.5) * scale) as f32)
    }

    /// Calls `visit` with each sample of `within` that it covers, and its depth there.
    #[inline]
    pub fn scan(&self, within: &Area, mut visit: impl FnMut([usize; 2], u32)) {
        let [across, down] = [0, 1].map(|axis| {
            self.bounds[axis].start.max(within[axis].start) as u32..self.bounds[axis].end.min(within[axis].end) as u32
        });
        // A sliver covers little of its bounds, so a wide row is narrowed to where the sides cross it.
        let reciprocals = (across.len() > 4).then(|| self.sides.map(|side| -1.0 / side.0[0]));
        for row in down {
            let y = f64::from(row) + 0.5;
            let mut columns = across.clone();
            for (side, reciprocal) in self.sides.iter().zip(reciprocals.iter().flatten()) {
                let crossing = side.at(0.0, y) * reciprocal;
                if side.0[0] > 0.0 {
                    columns.start = columns.start.max((crossing + 0.499) as u32);
                } else if side.0[0] < 0.0 {
                    columns.end = columns.end.min((crossing + 0.501) as u32);
                }
            }
            for column in columns {
                let x = f64::from(column) + 0.5;
                if self.sides.iter().all(|side| side.at(x, y) >= 0.0) {
                    let depth = self.depth.at(x, y).max(self.depths[0]).min(self.depths[1]);
                    visit([column as usize, row as usize], depth as u32);
                }
            }
        }
    }
}
