//! What the bands of a TIFF mean.

use std::io;

use super::directory::{Directory, tag};
use super::{JPEG_COMPRESSION, SampleType, unsupported};
use crate::assets::pixels::to_byte;

/// The kinds of extra band that are alpha. Any other, such as near infrared, is left out.
const PREMULTIPLIED_ALPHA: u64 = 1;
const STRAIGHT_ALPHA: u64 = 2;

enum Model {
    BlackIsZero,
    WhiteIsZero,
    Rgb,
    Palette(Vec<[f32; 3]>),
    Cmyk,
    YCbCr {
        /// The shares of red, green and blue in luma.
        weights: [f32; 3],
        /// For each band, the byte that stands for none of it and the one for all.
        references: [f32; 6],
    },
}

pub(super) struct Colors {
    model: Model,
    alpha_band: Option<usize>,
    is_premultiplied: bool,
}

impl Model {
    fn of(directory: &Directory, sample_type: SampleType) -> io::Result<Self> {
        Ok(match (directory.number(tag::PHOTOMETRIC), sample_type) {
            (Some(0), _) => Self::WhiteIsZero,
            (Some(1), _) => Self::BlackIsZero,
            (Some(2), _) => Self::Rgb,
            (Some(3), SampleType::Unsigned(bits @ ..=16)) => Self::palette(directory, 1 << bits)?,
            (Some(5), _) if directory.number(tag::INK_SET).unwrap_or(1) == 1 => Self::Cmyk,
            (Some(6), SampleType::Unsigned(8)) => Self::luma_and_chroma(directory)?,
            (Some(code), _) => return Err(unsupported(&format!("the photometric interpretation {code}"))),
            (None, _) => return Err(unsupported("no photometric interpretation")),
        })
    }

    fn palette(directory: &Directory, count: usize) -> io::Result<Self> {
        let values: Vec<u64> = directory.numbers(tag::COLOR_MAP).take(3 * count + 1).collect();
        if values.len() != 3 * count {
            return Err(io::Error::other("its palette has the wrong size"));
        }
        // Old programs wrote bytes where 16 bits belong.
        let full = if values.iter().all(|&value| value < 256) { 255.0 } else { 65535.0 };
        let color = |index: usize| [0, 1, 2].map(|channel| values[channel * count + index] as f32 / full);
        Ok(Self::Palette((0..count).map(color).collect()))
    }

    fn luma_and_chroma(directory: &Directory) -> io::Result<Self> {
        // The JPEG decoder brings chroma to full size by itself, and JPEG has its own scale.
        let is_jpeg = directory.number(tag::COMPRESSION) == Some(JPEG_COMPRESSION)
            && directory.number(tag::PLANAR_CONFIGURATION) != Some(2);
        if !is_jpeg && !directory.numbers(tag::YCBCR_SUBSAMPLING).eq([1, 1]) {
            return Err(unsupported("subsampled chroma outside JPEG"));
        }
        let weights = directory.fractions(tag::YCBCR_COEFFICIENTS).filter(|_| !is_jpeg);
        let references = directory.fractions(tag::REFERENCE_BLACK_WHITE).filter(|_| !is_jpeg);
        Ok(Self::YCbCr {
            weights: weights.unwrap_or([0.299, 0.587, 0.114]),
            references: references.unwrap_or([0.0, 255.0, 128.0, 255.0, 128.0, 255.0]),
        })
    }

    fn bands(&self) -> usize {
        match self {
            Self::BlackIsZero | Self::WhiteIsZero | Self::Palette(_) => 1,
            Self::Rgb | Self::YCbCr { .. } => 3,
            Self::Cmyk => 4,
        }
    }
}

impl Colors {
    pub fn of(directory: &Directory, bands: usize, sample_type: SampleType) -> io::Result<Self> {
        let model = Model::of(directory, sample_type)?;
        let Some(extra_bands) = bands.checked_sub(model.bands()) else {
            return Err(io::Error::other("it has too few bands for its colours"));
        };
        let mut extras: Vec<u64> = directory.numbers(tag::EXTRA_SAMPLES).take(extra_bands).collect();
        // Many programs do not announce their alpha.
        if extras.is_empty() && extra_bands == 1 {
            extras.push(STRAIGHT_ALPHA);
        }
        let alpha = extras.iter().position(|&kind| matches!(kind, PREMULTIPLIED_ALPHA | STRAIGHT_ALPHA));
        Ok(Self {
            alpha_band: alpha.map(|extra| bands - extras.len() + extra),
            is_premultiplied: alpha.is_some_and(|extra| extras[extra] == PREMULTIPLIED_ALPHA),
            model,
        })
    }

    fn is_grey(&self) -> bool {
        matches!(self.model, Model::BlackIsZero | Model::WhiteIsZero)
    }

    /// The number of channels of the decoded image.
    pub fn channels(&self) -> usize {
        usize::from(self.alpha_band.is_some()) + if self.is_grey() { 1 } else { 3 }
    }

    /// Whether the bands that count need no arithmetic.
    pub fn is_plain(&self) -> bool {
        matches!(self.model, Model::BlackIsZero | Model::Rgb) && !self.is_premultiplied
    }

    /// A pixel's [channels](Self::channels), from the value of each of its bands.
    #[inline]
    pub fn pixel(&self, band: impl Fn(usize) -> f32) -> [u8; 4] {
        let alpha = self.alpha_band.map_or(1.0, &band);
        let scale = if self.is_premultiplied && alpha > 0.0 { 1.0 / alpha } else { 1.0 };
        let straight = |index: usize| band(index) * scale;
        let [red, green, blue] = match &self.model {
            Model::BlackIsZero => [straight(0); 3],
            Model::WhiteIsZero => [1.0 - straight(0); 3],
            Model::Rgb => [0, 1, 2].map(straight),
            Model::Palette(colors) => colors[(band(0) * (colors.len() - 1) as f32 + 0.5) as usize],
            Model::Cmyk => [0, 1, 2].map(|ink| (1.0 - straight(ink)) * (1.0 - straight(3))),
            Model::YCbCr { weights: [of_red, of_green, of_blue], references } => {
                let [luma, to_blue, to_red] = [0, 1, 2].map(|index| {
                    let [none, all] = references.as_chunks().0[index];
                    (255.0 * band(index) - none) / (all - none) * if index == 0 { 1.0 } else { 127.0 / 255.0 }
                });
                let red = luma + to_red * (2.0 - 2.0 * of_red);
                let blue = luma + to_blue * (2.0 - 2.0 * of_blue);
                [red, (luma - of_red * red - of_blue * blue) / of_green, blue].map(|own| own * scale)
            }
        };
        let channels = if self.is_grey() { [red, alpha, 0.0, 0.0] } else { [red, green, blue, alpha] };
        channels.map(to_byte)
    }
}
