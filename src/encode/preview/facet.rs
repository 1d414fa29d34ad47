//! The colour of each sample of a triangle.

use super::camera::brightness;
use super::canvas::{Fragment, SAMPLES};
use super::swatch::{Swatch, SwatchSampler};
use super::triangle::Triangle;

/// Partial opacity covers that share of each pixel's samples, which needs no sorting.
const THRESHOLDS: [[f32; SAMPLES]; SAMPLES] = [[0.1, 0.625], [0.875, 0.375]];

pub(super) struct Facet<'a> {
    pub swatch: &'a Swatch,
    pub rank: u8,
    /// Of each corner, linear and with its opacity.
    pub colors: [[f32; 4]; 3],
    /// Of each corner, as the camera sees it, on the side that faces the camera.
    pub normals: [[f32; 3]; 3],
    pub base: Option<SwatchSampler<'a>>,
    pub glow: Option<SwatchSampler<'a>>,
}

#[inline]
pub(super) fn mix<const N: usize>(corners: &[[f32; N]; 3], weights: [f32; 3]) -> [f32; N] {
    std::array::from_fn(|index| (0..3).map(|corner| corners[corner][index] * weights[corner]).sum())
}

impl Facet<'_> {
    /// `None` where it is see-through.
    pub fn fragment(&self, triangle: &Triangle, sample @ [x, y]: [usize; 2], depth: u32) -> Option<Fragment> {
        let least_opacity = self.swatch.cutoff.unwrap_or(THRESHOLDS[y % SAMPLES][x % SAMPLES]);
        if self.colors.iter().all(|color| color[3] < least_opacity) {
            return None;
        }
        let weights = triangle.weights(sample);
        let mut color = mix(&self.colors, weights);
        if let Some(base) = &self.base {
            color.iter_mut().zip(base.at(weights)).for_each(|(own, texel)| *own *= texel);
        }
        if color[3] < least_opacity {
            return None;
        }
        let light = if self.swatch.unlit { 1.0 } else { brightness(mix(&self.normals, weights)) };
        let glow = self.glow.as_ref().map_or([1.0; 4], |glow| glow.at(weights));
        let shown = [0, 1, 2].map(|channel| color[channel] * light + self.swatch.emission[channel] * glow[channel]);
        Some(Fragment::new(depth, self.rank, shown))
    }
}
