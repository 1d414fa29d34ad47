//! The pictures that a material shows, each made of one or two image files.

use crate::assets::pixels::{Light, Pixels, normal_blue};
use crate::diagnostics::error::Result;

/// Which component of a pixel is read.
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

/// One component of the image with this index, such as an opacity or roughness map.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct ImageChannel {
    pub image: usize,
    pub component: Component,
    pub is_inverted: bool,
}

/// Why an image is taken to be a normal map.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum NormalSource {
    /// The material names it as one.
    Stated,
    /// The material names it as a bump map, so it may be a height map instead.
    Suspected,
    /// It is an X-Plane normal map, which has x and y in red and green. Blue must be computed.
    RedAndGreen,
}

/// The recipe for a texture. The numbers are indices of images in the texture cache.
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
    /// Returns a function that reads the channel at a pixel, with the image stretched to `size`.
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

    /// The image whose pixels the picture uses unchanged, if there is one.
    pub fn as_stored(self) -> Option<usize> {
        match self {
            Self::Color(image) | Self::Normal(image, NormalSource::Stated | NormalSource::Suspected) => Some(image),
            _ => None,
        }
    }

    pub fn light(self) -> Light {
        if matches!(self, Self::Color(_) | Self::Masked(..)) { Light::Srgb } else { Light::Data }
    }

    /// Whether the pixels suit the picture. They do not if a supposed normal map turns out to be a height map.
    pub fn accepts(self, pixels: &Pixels) -> bool {
        let Self::Normal(_, known @ (NormalSource::Stated | NormalSource::Suspected)) = self else { return true };
        // The step is prime, so that it cannot fall in with a regular pattern in the image.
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
        // A few coloured pixels are enough, since the unused part of an atlas may be black or white.
        50 * colored > count && (known == NormalSource::Stated || 2 * blue > colored)
    }

    /// Builds the pixels of a picture that is not [stored](Self::as_stored) in one image. Returns `None` if an image
    /// that it needs is broken.
    pub fn composed<'a>(self, image: impl Fn(usize) -> Option<&'a Pixels>) -> Result<Option<Pixels>> {
        let sizes = || self.images().filter_map(&image);
        let width = sizes().map(|pixels| pixels.width).max().unwrap_or(1);
        let height = sizes().map(|pixels| pixels.height).max().unwrap_or(1);
        // A wide image and a tall one must not combine into a huge one, so the larger of them then sets the size.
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
