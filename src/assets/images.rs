//! Tells what an image file is, and decodes and encodes it, within limits.

use std::io::{self, Read, Seek};

use super::Asset;
use super::clean::{ImageFormat, jpeg, no_image};
#[cfg(feature = "images")]
use super::codecs::encode;
#[cfg(feature = "images")]
pub(crate) use super::codecs::{decode, png_opacity};
use super::pixels::{Opacity, Pixels};
use super::store::{AssetContents, read_whole};
use crate::diagnostics::error::{Error, Result};

pub(crate) const LARGEST_FILE: u64 = i32::MAX as u64;
/// A scan's page can be 16,384².
const MOST_PIXELS: u64 = 1 << 28;
const LONGEST_SIDE: u64 = 1 << 16;

/// The kinds that glTF holds as they are, and the rest.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ImageKind {
    Png,
    /// Of 8 bits, in grey or three colours, and Huffman coded as baseline or progressive.
    Jpeg,
    Other,
}

/// How new images are to be encoded.
#[derive(Clone, Copy)]
pub(crate) struct ImageEncoding {
    /// Any kind but JPEG gives a PNG.
    pub kind: ImageKind,
    pub jpeg_quality: u8,
}

impl ImageEncoding {
    pub fn new(kind: ImageKind) -> Self {
        Self { kind, jpeg_quality: 90 }
    }

    /// The file of an image, and its kind. An image that needs its alpha is always a PNG.
    pub fn encode(self, mut pixels: Pixels) -> Result<(Vec<u8>, ImageKind)> {
        let is_opaque = pixels.opacity() == Opacity::Opaque;
        let kind = if is_opaque && self.kind == ImageKind::Jpeg { ImageKind::Jpeg } else { ImageKind::Png };
        if is_opaque && (kind, pixels.channels) != (ImageKind::Jpeg, 4) {
            pixels.drop_alpha();
        }
        let file = encode(&pixels, kind, self.jpeg_quality).map_err(|error| Error::io("encode an image", error))?;
        Ok((file, kind))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct ImageHeader {
    pub kind: ImageKind,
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
pub(crate) fn inspect(asset: &Asset) -> io::Result<ImageHeader> {
    let (mut contents, length) = asset.open(LARGEST_FILE)?;
    let head = head(&mut contents)?;
    let format = ImageFormat::of(&head).ok_or_else(no_image)?;
    let (kind, copies) = match format {
        ImageFormat::Png => (ImageKind::Png, 1),
        ImageFormat::Jpeg => inspect_jpeg(&read_whole(&mut contents, length)?)?,
        _ => (ImageKind::Other, 2),
    };
    contents.rewind()?;
    #[cfg(feature = "images")]
    let ([width, height], has_alpha, bytes) = super::codecs::measure(contents, format)?;
    #[cfg(not(feature = "images"))]
    let ([width, height], has_alpha, bytes) = match kind {
        ImageKind::Other => return Err(no_decoders()),
        _ => ([0; 2], kind == ImageKind::Png && matches!(head.get(25), Some(4 | 6)), 0),
    };
    check_size([width, height])?;
    Ok(ImageHeader { kind, size: [width as usize, height as usize], has_alpha, length, cost: copies * bytes + length })
}

pub(super) fn head(contents: &mut Box<dyn AssetContents>) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    contents.take(32).read_to_end(&mut head)?;
    contents.rewind()?;
    Ok(head)
}

pub(super) fn check_size([width, height]: [u64; 2]) -> io::Result<()> {
    if width.saturating_mul(height) > MOST_PIXELS || width.max(height) > LONGEST_SIDE {
        let limit = format!("the limit of {MOST_PIXELS} pixels and {LONGEST_SIDE} a side");
        return Err(io::Error::other(format!("at {width} × {height} it is past {limit}")));
    }
    Ok(())
}

/// Whether glTF can hold a JPEG, and how many times the size of its pixels decoding takes. Fails for a kind that can
/// neither be held nor be converted.
fn inspect_jpeg(file: &[u8]) -> io::Result<(ImageKind, u64)> {
    const BASELINE: u8 = 0xC0;
    const PROGRESSIVE: u8 = 0xC2;
    const LOSSLESS: u8 = 0xC3;
    let mut frame = None;
    jpeg::for_each_segment(file, |segment| {
        // The three gaps are the markers of tables and of an extension.
        let is_frame = matches!(segment.marker, 0xC0..=0xC3 | 0xC5..=0xC7 | 0xC9..=0xCB | 0xCD..=0xCF);
        if let (true, &[bits, _, _, _, _, components, ..]) = (is_frame, segment.data) {
            frame.get_or_insert((segment.marker, bits, components));
        }
    })?;
    let unsupported = |what: String| Err(io::Error::other(format!("a JPEG with {what} is not supported")));
    match frame {
        Some((BASELINE..=LOSSLESS, bits, _)) if bits != 8 => unsupported(format!("{bits} bits a sample")),
        // A progressive image's coefficients are all kept until the end.
        Some((PROGRESSIVE, _, 1 | 3)) => Ok((ImageKind::Jpeg, 3)),
        Some((BASELINE..PROGRESSIVE, _, 1 | 3)) => Ok((ImageKind::Jpeg, 1)),
        // CMYK, and lossless.
        Some((BASELINE..=PROGRESSIVE, _, 4) | (LOSSLESS, _, 1 | 3)) => Ok((ImageKind::Other, 4)),
        Some((BASELINE..=LOSSLESS, _, components)) => unsupported(format!("{components} components")),
        _ => unsupported("arithmetic, hierarchical or JPEG-LS coding".into()),
    }
}

#[cfg(not(feature = "images"))]
pub(super) fn no_decoders() -> io::Error {
    io::Error::other("this build lacks the feature `images`")
}

#[cfg(not(feature = "images"))]
pub(crate) fn decode(_: &Asset) -> io::Result<Pixels> {
    Err(no_decoders())
}

#[cfg(not(feature = "images"))]
fn encode(_: &Pixels, _: ImageKind, _: u8) -> io::Result<Vec<u8>> {
    Err(no_decoders())
}

#[cfg(not(feature = "images"))]
pub(crate) fn png_opacity(_: &Asset) -> io::Result<Opacity> {
    Err(no_decoders())
}
