//! The pictures that a material shows, each made of one or two image files.

use crate::assets::pixels::{Light, Pixels, normal_blue};
use crate::diagnostics::error::Result;

/// Which of a pixel's values counts.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Component {
    Red,
    Green,
    Blue,
    Alpha,
    Luminance,
    /// Alpha if that varies, else luminance.
    Opacity,
}

/// One number a pixel, from the image with this index.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct ImageChannel {
    pub image: usize,
    pub component: Component,
    pub is_inverted: bool,
}

/// What is known of an image that should hold normals.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum NormalSource {
    /// The file says so.
    Stated,
    /// It stands where a height map belongs.
    Suspected,
    /// Only its red and green do.
    RedAndGreen,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Picture {
    Color(usize),
    /// The colours of an image, or white, with an alpha from elsewhere.
    Masked(Option<usize>, ImageChannel),
    Normal(usize, NormalSource),
    /// Roughness in green and metalness in blue.
    Packed([Option<ImageChannel>; 2]),
}

impl ImageChannel {
    fn reader(self, pixels: &Pixels, size: [usize; 2]) -> impl Fn(usize, usize) -> u8 {
        let varies = || pixels.alphas().next().is_some_and(|first| pixels.alphas().any(|alpha| alpha != first));
        let component =
            if self.component == Component::Opacity && varies() { Component::Alpha } else { self.component };
        move |x, y| {
            let [red, green, blue, alpha] = pixels.stretched(x, y, size);
            let value = match component {
                Component::Red => red,
                Component::Green => green,
                Component::Blue => blue,
                Component::Alpha => alpha,
                Component::Luminance | Component::Opacity => {
                    ((54 * u32::from(red) + 183 * u32::from(green) + 19 * u32::from(blue) + 128) >> 8) as u8
                }
            };
            if self.is_inverted { 255 - value } else { value }
        }
    }
}

impl Picture {
    pub fn images(self) -> impl Iterator<Item = usize> {
        let images = match self {
            Self::Color(image) | Self::Normal(image, _) => [Some(image), None],
            Self::Masked(color, mask) => [color, Some(mask.image)],
            Self::Packed(channels) => channels.map(|channel| channel.map(|channel| channel.image)),
        };
        images.into_iter().flatten()
    }

    /// The image whose pixels it has, unchanged.
    pub fn as_stored(self) -> Option<usize> {
        match self {
            Self::Color(image) | Self::Normal(image, NormalSource::Stated | NormalSource::Suspected) => Some(image),
            _ => None,
        }
    }

    pub fn light(self) -> Light {
        if matches!(self, Self::Color(_) | Self::Masked(..)) { Light::Srgb } else { Light::Data }
    }

    /// False for a height map that was taken for normals.
    pub fn accepts(self, pixels: &Pixels) -> bool {
        let Self::Normal(_, known @ (NormalSource::Stated | NormalSource::Suspected)) = self else { return true };
        // A prime step, so that no regular pattern hides from it.
        let step = if pixels.width * pixels.height > 1 << 18 { 61 } else { 1 };
        let places = (0..pixels.width * pixels.height).step_by(step);
        let samples = places.map(|place| pixels.rgba(place % pixels.width, place / pixels.width).map(i32::from));
        let mut colored = 0;
        let mut blue = 0;
        for [r, g, b, _] in samples {
            if r.max(g).max(b) - r.min(g).min(b) > 12 {
                colored += 1;
                blue += usize::from(b >= 160 && b >= r.min(g) + 32);
            }
        }
        let count = (pixels.width * pixels.height).div_ceil(step);
        // The unused part of an atlas may be black or white.
        50 * colored > count && (known == NormalSource::Stated || 2 * blue > colored)
    }

    /// The pixels of one that is not [stored](Self::as_stored). `None` if an image that it needs is broken.
    pub fn composed<'a>(self, image: impl Fn(usize) -> Option<&'a Pixels>) -> Result<Option<Pixels>> {
        let sizes = || self.images().filter_map(&image);
        let width = sizes().map(|pixels| pixels.width).max().unwrap_or(1);
        let height = sizes().map(|pixels| pixels.height).max().unwrap_or(1);
        // A wide and a tall image must not make one that is both.
        let largest = sizes().max_by_key(|pixels| pixels.width * pixels.height).map(|own| [own.width, own.height]);
        let size = largest.filter(|own| width * height > 2 * own[0] * own[1]).unwrap_or([width, height]);
        let read = |channel: ImageChannel| image(channel.image).map(|pixels| channel.reader(pixels, size));
        let [width, height] = size;
        match self {
            Self::Masked(Some(color), mask) if image(mask.image).is_none() => image(color).map(Pixels::try_clone),
            _ if self.images().any(|index| image(index).is_none()) => None,
            Self::Masked(color, mask) => read(mask).map(|alpha| {
                let color = color.and_then(&image);
                Pixels::from_fn(width, height, |x, y| {
                    let [red, green, blue, _] = color.map_or([255; 4], |color| color.stretched(x, y, size));
                    [red, green, blue, alpha(x, y)]
                })
            }),
            Self::Packed(channels) => {
                let readers = channels.map(|channel| channel.and_then(read));
                Some(Pixels::from_fn(width, height, |x, y| {
                    let [roughness, metalness] =
                        readers.each_ref().map(|own| own.as_ref().map_or(255, |own| own(x, y)));
                    [255, roughness, metalness]
                }))
            }
            Self::Normal(index, _) => image(index).map(|pixels| {
                Pixels::from_fn(width, height, |x, y| {
                    let [red, green, ..] = pixels.rgba(x, y);
                    [red, green, normal_blue(red, green)]
                })
            }),
            Self::Color(index) => image(index).map(Pixels::try_clone),
        }
        .transpose()
    }
}
