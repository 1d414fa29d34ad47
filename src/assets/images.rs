//! Tells what an image file is, and decodes and encodes it, within limits.

use std::io::{self, Read, Seek};

use super::Asset;
use super::clean::jpeg;
#[cfg(feature = "images")]
pub(crate) use super::codecs::{decode, encode, png_opacity};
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
    let ([width, height], has_alpha, bytes) = super::codecs::measure(asset, contents)?;
    #[cfg(not(feature = "images"))]
    let ([width, height], has_alpha, bytes) = match kind {
        Kind::Other => return Err(no_decoders()),
        _ => ([0; 2], kind == Kind::Png && matches!(head.get(25), Some(4 | 6)), 0),
    };
    check_size([width, height])?;
    Ok(Header { kind, size: [width as usize, height as usize], has_alpha, length, cost: copies * bytes + length })
}

pub(super) fn head(contents: &mut Box<dyn Contents>) -> io::Result<Vec<u8>> {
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

/// Whether a JPEG is progressive.
fn survey_jpeg(file: &[u8]) -> io::Result<bool> {
    let mut is_progressive = false;
    jpeg::for_each_segment(file, |segment| is_progressive |= segment.marker == 0xC2 && !segment.data.is_empty())?;
    Ok(is_progressive)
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
pub(crate) fn encode(_: &Pixels, _: Kind) -> io::Result<Vec<u8>> {
    Err(no_decoders())
}

#[cfg(not(feature = "images"))]
pub(crate) fn png_opacity(_: &Asset) -> io::Result<super::pixels::Opacity> {
    Err(no_decoders())
}
