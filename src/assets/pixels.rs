//! A decoded image, and arithmetic on it.

use std::sync::LazyLock;

use crate::diagnostics::error::{Error, Result};

/// An alpha this near to 0 or 255 is what lossy compression leaves of it.
const ALPHA_NOISE: u8 = 4;

/// What an image's values stand for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Light {
    /// Colours, with alpha as opacity.
    Srgb,
    /// Plain numbers, such as normals or roughness.
    Data,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Opacity {
    #[default]
    Opaque,
    /// Each pixel is opaque or clear.
    CutOut,
    Blended,
}

/// The alpha of each pixel; nothing if there is no such channel.
fn alphas(pixels: &[u8], channels: usize) -> impl Iterator<Item = u8> {
    let pixels = if channels.is_multiple_of(2) { pixels } else { &[] };
    pixels.chunks_exact(channels).map(|pixel| pixel[pixel.len() - 1])
}

impl Opacity {
    pub(super) fn of(pixels: &[u8], channels: usize) -> Self {
        let of_pixel = |alpha: u8| match alpha {
            _ if alpha >= 255 - ALPHA_NOISE => Self::Opaque,
            0..=ALPHA_NOISE => Self::CutOut,
            _ => Self::Blended,
        };
        alphas(pixels, channels).map(of_pixel).max().unwrap_or_default()
    }
}

pub(crate) fn to_linear(srgb: f32) -> f32 {
    if srgb <= 0.04045 { srgb / 12.92 } else { ((srgb + 0.055) / 1.055).powf(2.4).min(1.0) }
}

/// The same as [`to_linear`] for a value from 0 to 1, and much faster for one that was a byte.
#[inline]
pub(crate) fn to_linear_by_table(srgb: f32) -> f32 {
    let byte = to_byte(srgb);
    if f32::from(byte) / 255.0 == srgb { linear_of_bytes()[usize::from(byte)] } else { to_linear(srgb) }
}

/// [`to_linear`] of each byte.
pub(crate) fn linear_of_bytes() -> &'static [f32; 256] {
    static LINEAR: LazyLock<[f32; 256]> = LazyLock::new(|| std::array::from_fn(|byte| to_linear(byte as f32 / 255.0)));
    &LINEAR
}

pub(crate) fn to_srgb(linear: f32) -> f32 {
    if linear <= 0.003_130_8 { linear * 12.92 } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}

pub(crate) fn to_byte(value: f32) -> u8 {
    (value * 255.0 + 0.5) as u8
}

/// The blue of a unit normal with this red and green.
pub(crate) fn normal_blue(red: u8, green: u8) -> u8 {
    let [x, y] = [red, green].map(|value| f32::from(value) / 127.5 - 1.0);
    to_byte(0.5 + 0.5 * (1.0 - x * x - y * y).max(0.0).sqrt())
}

/// Rows from the top, with a byte a channel. Neither side is zero.
pub(crate) struct Pixels {
    pub width: usize,
    pub height: usize,
    /// Grey, grey and alpha, RGB, or RGBA: from 1 to 4.
    pub channels: usize,
    pub data: Vec<u8>,
}

pub(crate) fn zeroed(length: usize) -> Result<Vec<u8>> {
    bytemuck::try_zeroed_vec(length).map_err(|()| Error::out_of_memory())
}

impl Pixels {
    pub fn from_fn<const N: usize>(
        width: usize,
        height: usize,
        pixel: impl Fn(usize, usize) -> [u8; N],
    ) -> Result<Self> {
        let mut data = zeroed(width * height * N)?;
        for (y, row) in data.as_chunks_mut::<N>().0.chunks_mut(width).enumerate() {
            row.iter_mut().enumerate().for_each(|(x, slot)| *slot = pixel(x, y));
        }
        Ok(Self { width, height, channels: N, data })
    }

    pub fn try_clone(&self) -> Result<Self> {
        let mut data = zeroed(self.data.len())?;
        data.copy_from_slice(&self.data);
        Ok(Self { data, ..*self })
    }

    #[inline(always)]
    pub fn rgba(&self, x: usize, y: usize) -> [u8; 4] {
        let pixel = &self.data[(y * self.width + x) * self.channels..];
        match self.channels {
            1 => [pixel[0], pixel[0], pixel[0], 255],
            2 => [pixel[0], pixel[0], pixel[0], pixel[1]],
            3 => [pixel[0], pixel[1], pixel[2], 255],
            _ => [pixel[0], pixel[1], pixel[2], pixel[3]],
        }
    }

    /// The blend of the four nearest pixels, from 0 to 1, with v upwards. The image repeats unless `clamp`, but a point
    /// on its edge never takes from the other side.
    pub fn sample(&self, [u, v]: [f32; 2], clamp: bool) -> [f32; 4] {
        let neighbours = |place: f32, side: usize| {
            let within = if clamp || (0.0..=1.0).contains(&place) { place } else { place - place.floor() };
            let at = (within * side as f32 - 0.5).max(0.0).min((side - 1) as f32);
            let first = (at as usize).min(side - 1);
            [(first, 1.0 - at.fract()), ((first + 1).min(side - 1), at.fract())]
        };
        let columns = neighbours(u, self.width);
        let mut sum = [0.0; 4];
        for (row, row_weight) in neighbours(v, self.height) {
            for (x, weight) in columns {
                let pixel = self.rgba(x, self.height - 1 - row);
                (0..4).for_each(|channel| sum[channel] += f32::from(pixel[channel]) * weight * row_weight);
            }
        }
        sum.map(|value| value / 255.0)
    }

    /// The pixel at this place of the image, were it stretched to `size`.
    #[inline]
    pub fn stretched(&self, x: usize, y: usize, [width, height]: [usize; 2]) -> [u8; 4] {
        if [width, height] == [self.width, self.height] {
            return self.rgba(x, y);
        }
        self.sample([(x as f32 + 0.5) / width as f32, 1.0 - (y as f32 + 0.5) / height as f32], true).map(to_byte)
    }

    pub fn alphas(&self) -> impl Iterator<Item = u8> {
        alphas(&self.data, self.channels)
    }

    pub fn opacity(&self) -> Opacity {
        Opacity::of(&self.data, self.channels)
    }

    pub fn drop_alpha(&mut self) {
        if self.channels.is_multiple_of(2) {
            let kept = self.channels - 1;
            for pixel in 0..self.width * self.height {
                (0..kept)
                    .for_each(|channel| self.data[pixel * kept + channel] = self.data[pixel * (kept + 1) + channel]);
            }
            self.channels = kept;
            self.data.truncate(self.width * self.height * kept);
        }
    }

    /// The image with no side longer than `longest_side`. Each pixel is the mean of the area that it covers; colours
    /// are averaged in linear light, and count by their opacity.
    pub fn shrunk(self, longest_side: usize, light: Light) -> Result<Self> {
        let longest = self.width.max(self.height);
        if longest <= longest_side {
            return Ok(self);
        }
        let scaled = |side: usize| ((side as f64 * longest_side as f64 / longest as f64).round() as usize).max(1);
        let size = [scaled(self.width), scaled(self.height)];
        match self.channels {
            1 => self.averaged::<1>(size, light),
            2 => self.averaged::<2>(size, light),
            3 => self.averaged::<3>(size, light),
            _ => self.averaged::<4>(size, light),
        }
    }

    fn averaged<const N: usize>(&self, [width, height]: [usize; 2], light: Light) -> Result<Self> {
        static PLAIN: LazyLock<[f32; 256]> = LazyLock::new(|| std::array::from_fn(|byte| byte as f32 / 255.0));
        /// What a clear pixel's colour counts for, so that a clear area keeps one.
        const LEAST_WEIGHT: f32 = 1e-4;
        let table: &[f32; 256] = if light == Light::Srgb { linear_of_bytes() } else { &PLAIN };
        let has_opacity = light == Light::Srgb && N.is_multiple_of(2);
        let weighted = |pixel: &[u8; N]| {
            let mut values = pixel.map(|byte| table[byte as usize]);
            if has_opacity {
                let weight = f32::from(pixel[N - 1]) / 255.0 + LEAST_WEIGHT;
                values = values.map(|value| value * weight);
                values[N - 1] = weight;
            }
            values
        };
        let add = |sum: &mut [f32; N], values: [f32; N], weight: f32| {
            (0..N).for_each(|channel| sum[channel] += values[channel] * weight)
        };
        let source = self.data.as_chunks::<N>().0;
        let mut data = zeroed(width * height * N)?;
        let mut line = vec![[0.0; N]; self.width];
        for (y, row) in data.as_chunks_mut::<N>().0.chunks_mut(width).enumerate() {
            line.fill([0.0; N]);
            for (source_y, weight) in coverage(y, height, self.height) {
                let pixels = &source[source_y * self.width..][..self.width];
                line.iter_mut().zip(pixels).for_each(|(sum, pixel)| add(sum, weighted(pixel), weight));
            }
            for (x, slot) in row.iter_mut().enumerate() {
                let mut sum = [0.0; N];
                coverage(x, width, self.width).for_each(|(source_x, weight)| add(&mut sum, line[source_x], weight));
                let weight = if has_opacity { sum[N - 1] } else { 1.0 };
                *slot = sum.map(|value| to_byte(if light == Light::Srgb { to_srgb(value / weight) } else { value }));
                if has_opacity {
                    slot[N - 1] = to_byte(weight - LEAST_WEIGHT);
                }
            }
        }
        Ok(Self { width, height, channels: N, data })
    }
}

/// Which of `many` pixels the one at `index` of `few` covers, and the share of each.
fn coverage(index: usize, few: usize, many: usize) -> impl Iterator<Item = (usize, f32)> {
    let step = many as f64 / few as f64;
    let start = index as f64 * step;
    let end = start + step;
    let share = move |pixel: usize| (end.min(pixel as f64 + 1.0) - start.max(pixel as f64)) / step;
    (start as usize..many.min(end.ceil() as usize)).map(move |pixel| (pixel, share(pixel) as f32))
}
