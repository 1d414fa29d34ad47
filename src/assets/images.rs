//! Tells what an image file is, and decodes and encodes it, within limits.

use std::io::{self, Read, Seek};

#[cfg(feature = "images")]
pub(crate) use self::codecs::{decode, encode};
use super::Asset;
#[cfg(not(feature = "images"))]
use super::pixels::Pixels;
use super::store::{Contents, read_whole};

pub(crate) const LARGEST_FILE: u64 = i32::MAX as u64;
/// A scan's page can be 16,384².
const MOST_PIXELS: u64 = 1 << 28;
const LONGEST_SIDE: u64 = 1 << 16;

/// The kinds that glTF holds as they are, and the rest.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Png,
    Jpeg,
    Other,
}

#[derive(Clone, Copy)]
pub(crate) struct Header {
    pub kind: Kind,
    /// Zero in a build that has no decoders.
    pub size: [usize; 2],
    /// Whether there may be an alpha channel.
    pub has_alpha: bool,
    /// The bytes of the file.
    pub length: u64,
    /// The bytes of memory that decoding takes.
    pub cost: u64,
}

/// Fails for a file that is no image, is plainly damaged, or is past the limits.
pub(crate) fn inspect(asset: &Asset) -> io::Result<Header> {
    let (mut contents, length) = asset.open(LARGEST_FILE)?;
    let head = head(&mut contents)?;
    let kind = match head[..] {
        [0x89, b'P', b'N', b'G', b'\r', b'\n', 0x1A, b'\n', _, _, _, _, b'I', b'H', b'D', b'R', ..] => Kind::Png,
        [0xFF, 0xD8, 0xFF, ..] => Kind::Jpeg,
        _ => Kind::Other,
    };
    let mut copies = if kind == Kind::Other { 2 } else { 1 };
    if kind == Kind::Jpeg {
        let is_progressive = survey_jpeg(&read_whole(&mut contents, length)?)?;
        // Its coefficients are all kept until the end.
        copies = if is_progressive { 3 } else { 1 };
        contents.rewind()?;
    }
    #[cfg(feature = "images")]
    let ([width, height], has_alpha, bytes) = codecs::measure(asset, contents)?;
    #[cfg(not(feature = "images"))]
    let ([width, height], has_alpha, bytes) = match kind {
        Kind::Other => return Err(no_decoders()),
        _ => ([0; 2], kind == Kind::Png && matches!(head.get(25), Some(4 | 6)), 0),
    };
    check_size([width, height])?;
    Ok(Header { kind, size: [width as usize, height as usize], has_alpha, length, cost: copies * bytes + length })
}

fn head(contents: &mut Box<dyn Contents>) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    contents.take(32).read_to_end(&mut head)?;
    contents.rewind()?;
    Ok(head)
}

pub(super) fn check_size([width, height]: [u64; 2]) -> io::Result<()> {
    if width * height > MOST_PIXELS || width.max(height) > LONGEST_SIDE {
        let limit = format!("the limit of {MOST_PIXELS} pixels and {LONGEST_SIDE} a side");
        return Err(io::Error::other(format!("at {width} × {height} it is past {limit}")));
    }
    Ok(())
}

/// Whether a JPEG is progressive. Fails for one that is cut, which decoders would fill up with grey.
fn survey_jpeg(mut jpeg: &[u8]) -> io::Result<bool> {
    let mut is_progressive = false;
    loop {
        match *jpeg {
            [0xFF, 0xDA, ..] if memchr::memmem::rfind(jpeg, b"\xFF\xD9").is_some() => return Ok(is_progressive),
            [0xFF, 0xDA, ..] | [] => return Err(io::Error::other("it is cut short")),
            [0xFF, marker @ (0xC0..=0xCF | 0xDB..=0xFE), high, low, ..] => {
                is_progressive |= marker == 0xC2;
                jpeg = jpeg.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default();
            }
            _ => jpeg = &jpeg[1..],
        }
    }
}

#[cfg(not(feature = "images"))]
fn no_decoders() -> io::Error {
    io::Error::other("this build lacks the feature `images`")
}

#[cfg(not(feature = "images"))]
pub(crate) fn decode(_: &Asset) -> io::Result<Pixels> {
    Err(no_decoders())
}

#[cfg(not(feature = "images"))]
pub(crate) fn encode(_: &Pixels, _: Kind) -> io::Result<Vec<u8>> {
    Err(no_decoders())
}

#[cfg(feature = "images")]
mod codecs {
    use std::io;

    use image::codecs::jpeg::JpegEncoder;
    use image::codecs::png::{CompressionType, FilterType, PngEncoder};
    use image::{ExtendedColorType, ImageDecoder, ImageEncoder, ImageFormat, ImageReader, Limits};

    use super::super::dds;
    use super::super::pixels::{Pixels, to_byte, zeroed};
    use super::{Asset, Contents, Kind, LARGEST_FILE, check_size, head};

    /// The most bytes that one image's values may take: 16,384² in RGBA of 16 bits.
    const LARGEST_DECODED: u64 = 2 << 30;
    const JPEG_QUALITY: u8 = 90;

    fn decoder(asset: &Asset, contents: Box<dyn Contents>) -> io::Result<impl ImageDecoder + use<>> {
        let mut reader = ImageReader::new(contents).with_guessed_format()?;
        let is_known = reader.format().is_some();
        if !is_known {
            // TGA alone has no signature.
            reader.set_format(ImageFormat::Tga);
        }
        let mut limits = Limits::default();
        limits.max_alloc = Some(2 * LARGEST_DECODED);
        reader.limits(limits);
        let is_tga = asset.path().extension().is_some_and(|extension| extension.eq_ignore_ascii_case("tga"));
        let decoder = reader.into_decoder().map_err(|error| match is_known || is_tga {
            true => io::Error::other(error),
            false => io::Error::other("it is not a PNG, JPEG, TGA, BMP, TIFF, GIF, WebP or DDS image"),
        })?;
        check_size(size(&decoder))?;
        match decoder.total_bytes() {
            0 => Err(io::Error::other("it has no pixels")),
            1..=LARGEST_DECODED => Ok(decoder),
            _ => Err(io::Error::other(format!("decoded it is past the limit of {} GiB", LARGEST_DECODED >> 30))),
        }
    }

    fn size(decoder: &impl ImageDecoder) -> [u64; 2] {
        <[u32; 2]>::from(decoder.dimensions()).map(u64::from)
    }

    /// Its size, whether it may have alpha, and the bytes of its values.
    pub(super) fn measure(asset: &Asset, mut contents: Box<dyn Contents>) -> io::Result<([u64; 2], bool, u64)> {
        if head(&mut contents)?.starts_with(dds::SIGNATURE) {
            return dds::size(contents).map(|[width, height]| ([width, height], true, 4 * width * height));
        }
        decoder(asset, contents)
            .map(|decoder| (size(&decoder), decoder.color_type().has_alpha(), decoder.total_bytes()))
    }

    pub(crate) fn decode(asset: &Asset) -> io::Result<Pixels> {
        let mut contents = asset.open(LARGEST_FILE)?.0;
        let head = head(&mut contents)?;
        let mut pixels = match head.starts_with(dds::SIGNATURE) {
            true => dds::decode(contents)?,
            false => read_pixels(decoder(asset, contents)?)?,
        };
        // Programs that write 32 bits a pixel often leave the fourth byte zero. In a PNG it is meant.
        if !head.starts_with(b"\x89PNG") && pixels.alphas().all(|alpha| alpha == 0) {
            pixels.drop_alpha();
        }
        Ok(pixels)
    }

    fn read_pixels(decoder: impl ImageDecoder) -> io::Result<Pixels> {
        let [width, height] = size(&decoder).map(|side| side as usize);
        let channels = usize::from(decoder.color_type().channel_count());
        let value_bytes = usize::from(decoder.color_type().bytes_per_pixel()) / channels;
        let mut data = zeroed(decoder.total_bytes() as usize).map_err(|_| io::ErrorKind::OutOfMemory)?;
        decoder.read_image(&mut data).map_err(io::Error::other)?;
        if value_bytes > 1 {
            let count = data.len() / value_bytes;
            for index in 0..count {
                data[index] = match data[index * value_bytes..][..value_bytes] {
                    [a, b, c, d] => to_byte(f32::from_ne_bytes([a, b, c, d])),
                    ref value => to_byte(f32::from(u16::from_ne_bytes([value[0], value[1]])) / 65535.0),
                };
            }
            data.truncate(count);
            data.shrink_to_fit();
        }
        Ok(Pixels { width, height, channels, data })
    }

    /// As a JPEG, which takes no alpha, or else as a PNG.
    pub(crate) fn encode(pixels: &Pixels, kind: Kind) -> io::Result<Vec<u8>> {
        use ExtendedColorType::{L8, La8, Rgb8, Rgba8};
        let color = [L8, La8, Rgb8, Rgba8][pixels.channels - 1];
        let [width, height] = [pixels.width, pixels.height].map(|side| side as u32);
        // Thorough compression of a large page takes many times as long as all the rest.
        let effort = if pixels.data.len() > 4 << 20 { CompressionType::Fast } else { CompressionType::Default };
        let mut bytes = Vec::new();
        let written = match kind {
            Kind::Jpeg => {
                JpegEncoder::new_with_quality(&mut bytes, JPEG_QUALITY).write_image(&pixels.data, width, height, color)
            }
            _ => PngEncoder::new_with_quality(&mut bytes, effort, FilterType::Adaptive).write_image(
                &pixels.data,
                width,
                height,
                color,
            ),
        };
        written.map(|()| bytes).map_err(io::Error::other)
    }
}
