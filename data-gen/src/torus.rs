//! A closed mesh with a known true surface, for judging a simplifier: a torus that is rippled on one side.

use std::f64::consts::TAU;
use std::fmt::Write as _;
use std::io::{self, Write};

use rayon::prelude::*;

const RING_RADIUS: f64 = 1.0;
const TUBE_RADIUS: f64 = 0.35;
const RIPPLE_HEIGHT: f64 = 0.02;
const RIPPLES_ALONG: f64 = 60.0;
const RIPPLES_AROUND: f64 = 20.0;
const LINES_A_PAGE: u64 = 1 << 14;

/// A grid of quads, each of two triangles, around the z axis.
#[derive(Clone, Copy, Debug)]
pub struct Torus {
    along: u64,
    around: u64,
    is_shuffled: bool,
}

/// The tube's radius at an angle along the ring and one around the tube.
fn tube_radius(along: f64, around: f64) -> f64 {
    let height = RIPPLE_HEIGHT * along.cos().max(0.0).powi(2);
    TUBE_RADIUS + height * (RIPPLES_ALONG * along).sin() * (RIPPLES_AROUND * around).sin()
}

impl Torus {
    /// A torus of about this many triangles. With `is_shuffled`, its vertices and triangles are in no spatial order.
    pub fn new(triangles: u64, is_shuffled: bool) -> Self {
        let around = ((triangles as f64 / 6.0).sqrt().round() as u64).max(3);
        Self { along: 3 * around, around, is_shuffled }
    }

    pub fn vertex_count(&self) -> u64 {
        self.along * self.around
    }

    pub fn triangle_count(&self) -> u64 {
        2 * self.vertex_count()
    }

    pub fn position(&self, vertex: u64) -> [f64; 3] {
        let place = if self.is_shuffled { shuffled(vertex, self.vertex_count(), ROUNDS) } else { vertex };
        let along = (place / self.around) as f64 / self.along as f64 * TAU;
        let around = (place % self.around) as f64 / self.around as f64 * TAU;
        let tube = tube_radius(along, around);
        let ring = RING_RADIUS + tube * around.cos();
        [ring * along.cos(), ring * along.sin(), tube * around.sin()]
    }

    /// The vertex indices of a triangle. They count from 0, and run counter-clockwise as seen from outside.
    pub fn triangle(&self, triangle: u64) -> [u64; 3] {
        let place = if self.is_shuffled { shuffled(triangle, self.triangle_count(), ROUNDS) } else { triangle };
        let steps = [[[0, 0], [1, 0], [1, 1]], [[0, 0], [1, 1], [0, 1]]][place as usize % 2];
        steps.map(|[along, around]| {
            let corner =
                (place / 2 / self.around + along) % self.along * self.around + (place / 2 + around) % self.around;
            if self.is_shuffled { shuffled(corner, self.vertex_count(), UNDOING_ROUNDS) } else { corner }
        })
    }

    /// How far a nearby point is from the true surface, to first order.
    pub fn distance([x, y, z]: [f64; 3]) -> f64 {
        let ring = x.hypot(y);
        let along = y.atan2(x);
        let around = z.atan2(ring - RING_RADIUS);
        let tube = tube_radius(along, around);
        let step = 1e-6;
        let slope_along = (tube_radius(along + step, around) - tube) / (step * ring);
        let slope_around = (tube_radius(along, around + step) - tube) / (step * tube);
        (z.hypot(ring - RING_RADIUS) - tube).abs() / (1.0 + slope_along.powi(2) + slope_around.powi(2)).sqrt()
    }

    /// Writes the torus as OBJ.
    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let lines = self.vertex_count() + self.triangle_count();
        let page = |page: u64| {
            let mut text = String::new();
            for line in page * LINES_A_PAGE..lines.min((page + 1) * LINES_A_PAGE) {
                let written = match line.checked_sub(self.vertex_count()) {
                    None => {
                        let [x, y, z] = self.position(line).map(|coordinate| coordinate as f32);
                        writeln!(text, "v {x:.7} {y:.7} {z:.7}")
                    }
                    Some(triangle) => {
                        let [a, b, c] = self.triangle(triangle).map(|vertex| vertex + 1);
                        writeln!(text, "f {a} {b} {c}")
                    }
                };
                written.expect("writing to a string cannot fail");
            }
            text
        };
        let pages: Vec<u64> = (0..lines.div_ceil(LINES_A_PAGE)).collect();
        for wave in pages.chunks(16 * rayon::current_num_threads()) {
            let texts: Vec<String> = wave.par_iter().copied().map(page).collect();
            texts.iter().try_for_each(|text| out.write_all(text.as_bytes()))?;
        }
        out.flush()
    }
}

const ROUNDS: [u64; 4] = [0, 1, 2, 3];
const UNDOING_ROUNDS: [u64; 4] = [3, 2, 1, 0];

/// A permutation of `0..count` that needs no table: a Feistel network, applied until the result is in range.
fn shuffled(mut number: u64, count: u64, rounds: [u64; 4]) -> u64 {
    let half_bits = count.next_power_of_two().ilog2().div_ceil(2);
    loop {
        let mut halves = [number >> half_bits, number & ((1 << half_bits) - 1)];
        for round in rounds {
            let mixed = (halves[round as usize % 2] * 4 + round + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
            halves[1 - round as usize % 2] ^=
                (mixed ^ mixed >> 31).wrapping_mul(0xBF58_476D_1CE4_E5B9) >> (64 - half_bits);
        }
        number = halves[0] << half_bits | halves[1];
        if number < count {
            return number;
        }
    }
}
