//! Decodes and encodes images.

use std::io::{self, Cursor, Seek};
use std::panic::{AssertUnwindSafe, catch_unwind};

use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{ExtendedColorType, ImageDecoder, ImageEncoder, ImageReader, Limits};

use super::clean::{ImageFormat, clean, no_image};
use super::images::{ImageKind, LARGEST_FILE, check_size, head};
use super::pixels::{Opacity, Pixels, to_byte, zeroed};
use super::store::{AssetContents, read_whole};
use super::tiff::Tiff;
use super::{Asset, dds};

/// The most bytes that one image's values may take: 16,384² in RGBA of 16 bits.
const LARGEST_DECODED: u64 = 2 << 30;

/// Turns a decoder's panic into an error, so that a fault in another crate costs one texture and no more.
fn catching_panics<R>(decode: impl FnOnce() -> io::Result<R>) -> io::Result<R> {
    // The decoder and its buffers are dropped with the panic, so nothing half done is seen again.
    catch_unwind(AssertUnwindSafe(decode)).unwrap_or_else(|_| Err(io::Error::other("its decoder failed")))
}

fn check_decoded_length(bytes: u64) -> io::Result<()> {
    match bytes {
        0 => Err(io::Error::other("it has no pixels")),
        1..=LARGEST_DECODED => Ok(()),
        _ => Err(io::Error::other(format!("decoded it is past the limit of {} GiB", LARGEST_DECODED >> 30))),
    }
}

/// The decoder for one of the formats that the `image` crate reads.
fn decoder(mut contents: Box<dyn AssetContents>, format: ImageFormat) -> io::Result<impl ImageDecoder> {
    // Its decoder takes bytes after the end for a further chunk, and fails on that.
    if format == ImageFormat::WebP {
        contents = Box::new(Cursor::new(clean(&read_whole(contents, 0)?)?.0));
    }
    let format = image::ImageFormat::from_extension(format.extensions()[0]).ok_or_else(no_image)?;
    let mut reader = ImageReader::with_format(contents, format);
    let mut limits = Limits::default();
    limits.max_alloc = Some(2 * LARGEST_DECODED);
    reader.limits(limits);
    let decoder = reader.into_decoder().map_err(io::Error::other)?;
    check_size(size(&decoder))?;
    check_decoded_length(decoder.total_bytes())?;
    Ok(decoder)
}

fn open_tiff(contents: &mut Box<dyn AssetContents>) -> io::Result<Tiff> {
    let tiff = Tiff::open(contents)?;
    check_decoded_length(tiff.decoded_length())?;
    Ok(tiff)
}

fn size(decoder: &impl ImageDecoder) -> [u64; 2] {
    <[u32; 2]>::from(decoder.dimensions()).map(u64::from)
}

/// Its size, whether it may have alpha, and the bytes of its values.
pub(super) fn measure(mut contents: Box<dyn AssetContents>, format: ImageFormat) -> io::Result<([u64; 2], bool, u64)> {
    catching_panics(|| match format {
        ImageFormat::Dds => dds::size(contents).map(|[width, height]| ([width, height], true, 4 * width * height)),
        ImageFormat::Tiff => {
            let tiff = open_tiff(&mut contents)?;
            Ok((tiff.size().map(|side| side as u64), tiff.has_alpha(), tiff.decoded_length()))
        }
        _ => {
            let decoder = decoder(contents, format)?;
            Ok((size(&decoder), decoder.color_type().has_alpha(), decoder.total_bytes()))
        }
    })
}

pub(crate) fn decode(asset: &Asset) -> io::Result<Pixels> {
    let (mut contents, length) = asset.open(LARGEST_FILE)?;
    let format = ImageFormat::of(&head(&mut contents)?).ok_or_else(no_image)?;
    let mut pixels = catching_panics(|| match format {
        ImageFormat::Dds => dds::decode(contents),
        ImageFormat::Tiff => {
            let tiff = open_tiff(&mut contents)?;
            contents.rewind()?;
            tiff.decode(read_whole(contents, length)?)
        }
        _ => read_pixels(decoder(contents, format)?),
    })?;
    // Programs that write 32 bits a pixel often leave the fourth byte zero. In a PNG it is meant.
    if format != ImageFormat::Png && pixels.alphas().all(|alpha| alpha == 0) {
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
    catching_panics(|| {
        let mut reader = decoder.read_info()?;
        let channels = reader.output_color_type().0.samples();
        let mut opacity = Opacity::Opaque;
        while let Some(row) = reader.next_row()? {
            opacity = opacity.max(Opacity::of(row.data(), channels));
        }
        Ok(opacity)
    })
}

/// Encodes an image as a JPEG of this quality, or else as a PNG. For a JPEG it may be RGBA, but not grey and alpha.
pub(super) fn encode(pixels: &Pixels, kind: ImageKind, jpeg_quality: u8) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if kind == ImageKind::Jpeg {
        use jpeg_encoder::{ChromaSubsamplingMethod, ColorType, Encoder};
        let side = |side: usize| u16::try_from(side).map_err(|_| io::Error::other("it is too large for a JPEG"));
        let color = [ColorType::Luma, ColorType::Luma, ColorType::Rgb, ColorType::Rgba][pixels.channels - 1];
        let mut encoder = Encoder::new(&mut bytes, jpeg_quality);
        encoder.set_chroma_subsampling_method(ChromaSubsamplingMethod::Average);
        encoder.encode(&pixels.data, side(pixels.width)?, side(pixels.height)?, color).map_err(io::Error::other)?;
        return Ok(bytes);
    }
    use ExtendedColorType::{L8, La8, Rgb8, Rgba8};
    let color = [L8, La8, Rgb8, Rgba8][pixels.channels - 1];
    // Thorough compression of a large page takes many times as long as all the rest.
    let effort = if pixels.data.len() > 4 << 20 { CompressionType::Fast } else { CompressionType::Default };
    let encoder = PngEncoder::new_with_quality(&mut bytes, effort, FilterType::Adaptive);
    encoder.write_image(&pixels.data, pixels.width as u32, pixels.height as u32, color).map_err(io::Error::other)?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use std::io::{BufReader, Read, SeekFrom};

    use super::*;

    /// Panics in the middle of whichever decoder reads it.
    struct Panicking;

    impl Read for Panicking {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            panic!("a fault inside the decoder")
        }
    }

    impl Seek for Panicking {
        fn seek(&mut self, _: SeekFrom) -> io::Result<u64> {
            Ok(100)
        }
    }

    #[test]
    fn a_panic_in_a_decoder_is_an_error() {
        for format in [ImageFormat::Tiff, ImageFormat::Png, ImageFormat::Dds] {
            let error = measure(Box::new(BufReader::new(Panicking)), format).unwrap_err();
            assert_eq!(error.to_string(), "its decoder failed");
        }
    }
}
