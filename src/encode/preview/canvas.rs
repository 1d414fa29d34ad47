//! A depth buffer that many threads draw into. Each sample keeps its nearest colour, so order cannot matter.

use std::ops::Range;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::assets::pixels::{to_byte, to_linear, to_srgb};
use crate::diagnostics::error::Result;
use crate::exec::Context;
use crate::exec::storage::block::Buffer;

/// Samples along each side of a pixel.
pub(super) const SAMPLES: usize = 2;
const BACKGROUND: [u8; 3] = [34, 38, 46];
/// The steps of linear light that can be told apart when it is encoded.
const STEPS: usize = 1 << 13;

static DECODED: LazyLock<[f32; 256]> = LazyLock::new(|| std::array::from_fn(|byte| to_linear(byte as f32 / 255.0)));
static ENCODED: LazyLock<Vec<u8>> =
    LazyLock::new(|| (0..=STEPS).map(|step| to_byte(to_srgb(step as f32 / STEPS as f32))).collect());

/// The linear light of an sRGB value from 0 to 1.
#[inline]
pub(super) fn decoded(value: f32) -> f32 {
    DECODED[usize::from(to_byte(value))]
}

#[inline]
fn encoded(light: [f32; 3]) -> [u8; 3] {
    let table = &**ENCODED;
    light.map(|value| table[((value * STEPS as f32 + 0.5) as usize).min(STEPS)])
}

/// What a sample shows: its depth, then a rank that settles ties, then its colour. The greatest wins; zero is nothing.
#[derive(Clone, Copy)]
pub(super) struct Fragment(u64);

impl Fragment {
    /// `light` is linear.
    #[inline]
    pub fn new(depth: u32, rank: u8, light: [f32; 3]) -> Self {
        let [red, green, blue] = encoded(light);
        Self(u64::from(!depth) << 32 | u64::from(u32::from_le_bytes([red, green, blue, rank])))
    }

    fn depth(self) -> u32 {
        !(self.0 >> 32) as u32
    }

    fn color(self) -> [u8; 3] {
        let [red, green, blue, ..] = self.0.to_le_bytes();
        if self.0 == 0 { BACKGROUND } else { [red, green, blue] }
    }
}

pub(super) struct Canvas<'a> {
    samples: &'a [AtomicU64],
    /// In samples.
    pub size: [usize; 2],
}

impl<'a> Canvas<'a> {
    /// The depth of a sample where nothing is drawn.
    pub const EMPTY: u32 = u32::MAX;

    pub fn allocate([width, height]: [usize; 2]) -> Result<Buffer<u64>> {
        Context::default().zeroed(width * height * SAMPLES * SAMPLES)
    }

    pub fn new(samples: &'a [AtomicU64], pixels: [usize; 2]) -> Self {
        Self { samples, size: pixels.map(|side| side * SAMPLES) }
    }

    #[inline]
    fn at(&self, [x, y]: [usize; 2]) -> Fragment {
        Fragment(self.samples[y * self.size[0] + x].load(Relaxed))
    }

    #[inline]
    pub fn depth(&self, sample: [usize; 2]) -> u32 {
        self.at(sample).depth()
    }

    #[inline]
    pub fn plot(&self, [x, y]: [usize; 2], fragment: Fragment) {
        let sample = &self.samples[y * self.size[0] + x];
        if sample.load(Relaxed) < fragment.0 {
            sample.fetch_max(fragment.0, Relaxed);
        }
    }

    /// The samples along `axis` whose centres lie from `low` to `high`.
    #[inline]
    pub fn covered(&self, axis: usize, low: f64, high: f64) -> Range<usize> {
        (low + 0.499_999) as u32 as usize..((high + 0.500_001) as u32 as usize).min(self.size[axis])
    }

    /// One row of the picture. `relief` scales the light of each sample that has a depth.
    pub fn pixels(&self, row: usize, relief: impl Fn([usize; 2]) -> f32) -> Vec<[u8; 3]> {
        let table = &*DECODED;
        let pixel = |column: usize| {
            let mut sum = [0.0; 3];
            for index in 0..SAMPLES * SAMPLES {
                let sample = [column * SAMPLES + index % SAMPLES, row * SAMPLES + index / SAMPLES];
                let fragment = self.at(sample);
                let scale = if fragment.depth() == Self::EMPTY { 1.0 } else { relief(sample) };
                sum.iter_mut().zip(fragment.color()).for_each(|(sum, byte)| *sum += scale * table[usize::from(byte)]);
            }
            encoded(sum.map(|sum| sum / (SAMPLES * SAMPLES) as f32))
        };
        (0..self.size[0] / SAMPLES).map(pixel).collect()
    }
}
