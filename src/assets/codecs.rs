//! Decodes and encodes images.

use std::io;

use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{ExtendedColorType, ImageDecoder, ImageEncoder, ImageFormat, ImageReader, Limits};

use super::images::{Kind, LARGEST_FILE, check_size, head};
use super::pixels::{Opacity, Pixels, to_byte, zeroed};
use super::store::Contents;
use super::{Asset, dds, rare_tiff};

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
    if let Some(size) = rare_tiff::size(&mut contents)? {
        return Ok((size, true, 3 * size[0] * size[1]));
    }
    decoder(asset, contents).map(|decoder| (size(&decoder), decoder.color_type().has_alpha(), decoder.total_bytes()))
}

pub(crate) fn decode(asset: &Asset) -> io::Result<Pixels> {
    let mut contents = asset.open(LARGEST_FILE)?.0;
    let head = head(&mut contents)?;
    let mut pixels = match head.starts_with(dds::SIGNATURE) {
        true => dds::decode(contents)?,
        false if rare_tiff::size(&mut contents)?.is_some() => rare_tiff::decode(contents).map_err(io::Error::other)?,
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

/// Reads a PNG through a row at a time, so that a page of any size is checked in little memory.
pub(crate) fn png_opacity(asset: &Asset) -> io::Result<Opacity> {
    let mut decoder = png::Decoder::new(asset.open(LARGEST_FILE)?.0);
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader = decoder.read_info()?;
    let channels = reader.output_color_type().0.samples();
    let mut opacity = Opacity::Opaque;
    while let Some(row) = reader.next_row()? {
        opacity = opacity.max(Opacity::of(row.data(), channels));
    }
    Ok(opacity)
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
