//! A depth buffer that many threads draw into. Each sample keeps its least depth and colour, so order cannot matter.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::diagnostics::error::Result;
use crate::pipeline::Workspace;
use crate::storage::block::Buffer;

/// Samples along each side of a pixel.
const SAMPLES: usize = 2;
const BACKGROUND: [u8; 3] = [34, 38, 46];

#[derive(Clone, Copy)]
pub(super) struct Spot {
    /// Across, down and away.
    pub place: [f32; 3],
    pub color: [f32; 3],
}

pub(super) struct Canvas<'a> {
    /// Nearness above colour; zero where nothing is drawn.
    samples: &'a [AtomicU64],
    size: [usize; 2],
}

fn mix<const N: usize>(spots: [Spot; N], weights: [f32; N]) -> Spot {
    let blend = |of: fn(&Spot) -> [f32; 3]| {
        [0, 1, 2].map(|axis| spots.iter().zip(weights).map(|(spot, weight)| of(spot)[axis] * weight).sum())
    };
    Spot { place: blend(|spot| spot.place), color: blend(|spot| spot.color) }
}

impl<'a> Canvas<'a> {
    pub fn allocate(pixels: [usize; 2]) -> Result<Buffer<u64>> {
        Workspace::default().zeroed(pixels[0] * pixels[1] * SAMPLES * SAMPLES)
    }

    pub fn new(samples: &'a [AtomicU64], pixels: [usize; 2]) -> Self {
        Self { samples, size: pixels.map(|side| side * SAMPLES) }
    }

    pub fn size(&self) -> [usize; 2] {
        self.size
    }

    #[inline]
    fn plot(&self, [x, y]: [usize; 2], spot: Spot, light: f32) {
        // Flipping these bits makes floats order as integers do.
        let bits = (-spot.place[2]).to_bits();
        let nearness = if bits >> 31 == 0 { bits | 1 << 31 } else { !bits };
        let [red, green, blue] = spot.color.map(|value| (value.min(1.0) * light * 255.0 + 0.5) as u8);
        let value = u64::from(nearness) << 32 | u64::from(u32::from_le_bytes([red, green, blue, 1]));
        let sample = &self.samples[y * self.size[0] + x];
        if sample.load(Relaxed) < value {
            sample.fetch_max(value, Relaxed);
        }
    }

    /// The samples along `axis` whose centres lie from `low` to `high`.
    #[inline]
    fn covered(&self, axis: usize, low: f32, high: f32) -> std::ops::Range<usize> {
        (low + 0.499) as usize..((high + 0.501) as usize).min(self.size[axis])
    }

    /// Most triangles of a large scan cover no sample, so their light is found only when needed.
    #[inline]
    pub fn triangle(&self, spots: [Spot; 3], light: impl Fn() -> f32) {
        let [a, b, c] = spots.map(|spot| spot.place);
        let [across, down] =
            [0, 1].map(|axis| self.covered(axis, a[axis].min(b[axis]).min(c[axis]), a[axis].max(b[axis]).max(c[axis])));
        let side =
            |from: [f32; 3], to: [f32; 3], x: f32, y: f32| (from[0] - x) * (to[1] - y) - (from[1] - y) * (to[0] - x);
        let mut known_light = None;
        // A sliver covers little of its box, so a wide row is narrowed to where the edges cross it.
        let row = |y: f32| {
            let crossing = [(a, b), (b, c), (c, a)].into_iter().filter(|(from, to)| (from[1] - y) * (to[1] - y) <= 0.0);
            let places = crossing.map(|(from, to)| from[0] + (to[0] - from[0]) * (y - from[1]) / (to[1] - from[1]));
            let (low, high) = places.fold((f32::MAX, 0.0f32), |(low, high), x| (low.min(x), high.max(x)));
            self.covered(0, low - 0.01, high + 0.01)
        };
        let row = |y: usize| if across.len() > 8 { row(y as f32 + 0.5) } else { across.clone() };
        for (x, y) in down.flat_map(|y| row(y).map(move |x| (x, y))) {
            let sides = [(b, c), (c, a), (a, b)].map(|(from, to)| side(from, to, x as f32 + 0.5, y as f32 + 0.5));
            let weights = sides.map(|side| side / (sides[0] + sides[1] + sides[2]));
            if weights.iter().all(|weight| (0.0..=1.0).contains(weight)) {
                self.plot([x, y], mix(spots, weights), *known_light.get_or_insert_with(&light));
            }
        }
    }

    fn square(&self, spot: Spot, radius: f32, light: f32) {
        if spot.place.iter().all(|coordinate| coordinate.is_finite()) {
            let [across, down] =
                [0, 1].map(|axis| self.covered(axis, spot.place[axis] - radius, spot.place[axis] + radius));
            down.for_each(|y| across.clone().for_each(|x| self.plot([x, y], spot, light)));
        }
    }

    pub fn line(&self, ends: [Spot; 2]) {
        let length = (ends[0].place[0] - ends[1].place[0]).abs().max((ends[0].place[1] - ends[1].place[1]).abs());
        let steps = (length as usize).clamp(1, self.size[0] + self.size[1]);
        (0..=steps)
            .map(|step| step as f32 / steps as f32)
            .for_each(|part| self.square(mix(ends, [1.0 - part, part]), 1.5, 1.0));
    }

    /// The fewer points there are in all, the larger each is drawn.
    pub fn point(&self, spot: Spot, light: f32, total: usize) {
        let spacing = ((self.size[0] * self.size[1]) as f32 / total as f32).sqrt();
        self.square(spot, (0.4 * spacing).clamp(0.5, 5.0), light);
    }

    pub fn pixels(&self) -> Vec<[u8; 3]> {
        let sample = |x: usize, y: usize| match (self.samples[y * self.size[0] + x].load(Relaxed) as u32).to_le_bytes()
        {
            [.., 0] => BACKGROUND,
            [red, green, blue, _] => [red, green, blue],
        };
        let pixel = |x: usize, y: usize| {
            let own: [[u8; 3]; SAMPLES * SAMPLES] =
                std::array::from_fn(|index| sample(x + index % SAMPLES, y + index / SAMPLES));
            [0, 1, 2]
                .map(|channel| (own.iter().map(|color| usize::from(color[channel])).sum::<usize>() / own.len()) as u8)
        };
        (0..self.size[1])
            .step_by(SAMPLES)
            .flat_map(|y| (0..self.size[0]).step_by(SAMPLES).map(move |x| pixel(x, y)))
            .collect()
    }
}
