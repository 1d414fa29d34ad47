//! Removes from an image file all that its pixels and their colours do not need, without encoding it again.
//!
//! EXIF, XMP, comments, thumbnails and trailing bytes can tell who took a picture and where, or show what was cropped
//! from it. Each format has a list of the parts that stay, so a part that is unknown here goes too.

#[cfg(feature = "images")]
mod bmp;
#[cfg(feature = "images")]
mod gif;
pub(super) mod jpeg;
mod png;
#[cfg(feature = "images")]
mod tga;
#[cfg(feature = "images")]
mod tiff;
#[cfg(feature = "images")]
mod webp;

use std::io;

/// What an image file is, by its contents.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ImageFormat {
    Png,
    Jpeg,
    WebP,
    Gif,
    Tiff,
    Bmp,
    Dds,
    Tga,
}

impl ImageFormat {
    /// The format of a file that starts with `head`, which should be 18 bytes or more.
    pub fn of(head: &[u8]) -> Option<Self> {
        Some(match *head {
            [0x89, b'P', b'N', b'G', b'\r', b'\n', 0x1A, b'\n', _, _, _, _, b'I', b'H', b'D', b'R', ..] => Self::Png,
            [0xFF, 0xD8, 0xFF, ..] => Self::Jpeg,
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Self::WebP,
            [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => Self::Gif,
            [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => Self::Tiff,
            [b'B', b'M', _, _, _, _, _, _, _, _, _, _, _, _, 12..=124, 0, 0, 0, ..] => Self::Bmp,
            [b'D', b'D', b'S', b' ', 124, 0, 0, 0, ..] => Self::Dds,
            // TGA has no signature, but few values are valid for its palette flag, image type and pixel depth.
            [_, 0 | 1, 1..=3 | 9..=11, _, _, _, _, _, _, _, _, _, _, _, _, _, 1 | 8 | 15 | 16 | 24 | 32, _, ..] => {
                Self::Tga
            }
            _ => return None,
        })
    }

    /// The extensions that such files have, in lower case. The usual one is first.
    pub fn extensions(self) -> &'static [&'static str] {
        match self {
            Self::Png => &["png"],
            Self::Jpeg => &["jpg", "jpeg"],
            Self::WebP => &["webp"],
            Self::Gif => &["gif"],
            Self::Tiff => &["tif", "tiff"],
            Self::Bmp => &["bmp"],
            Self::Dds => &["dds"],
            Self::Tga => &["tga"],
        }
    }
}

/// The file without its metadata, and its format. Fails for a file that is no image, or is cut short. It decodes no
/// pixels, so it does not find all damage.
pub(crate) fn clean(file: &[u8]) -> io::Result<(Vec<u8>, ImageFormat)> {
    let format = ImageFormat::of(file).ok_or_else(no_image)?;
    let mut out = Vec::new();
    out.try_reserve_exact(file.len())?;
    match format {
        ImageFormat::Png => png::clean(file, &mut out),
        ImageFormat::Jpeg => jpeg::clean(file, &mut out),
        #[cfg(feature = "images")]
        ImageFormat::WebP => webp::clean(file, &mut out),
        #[cfg(feature = "images")]
        ImageFormat::Gif => gif::clean(file, &mut out),
        #[cfg(feature = "images")]
        ImageFormat::Tiff => tiff::clean(file, &mut out),
        #[cfg(feature = "images")]
        ImageFormat::Bmp => bmp::clean(file, &mut out),
        #[cfg(feature = "images")]
        ImageFormat::Dds => super::dds::used_length(file).map(|length| out.extend(&file[..length])),
        #[cfg(feature = "images")]
        ImageFormat::Tga => tga::clean(file, &mut out),
        #[cfg(not(feature = "images"))]
        _ => Err(super::images::no_decoders()),
    }?;
    Ok((out, format))
}

pub(super) fn no_image() -> io::Error {
    io::Error::other("it is not a PNG, JPEG, TGA, BMP, TIFF, GIF, WebP or DDS image")
}

pub(super) fn cut_short() -> io::Error {
    io::Error::other("it is cut short")
}

/// The `length` bytes at `start`, both as the file states them.
fn part(file: &[u8], start: u64, length: u64) -> io::Result<&[u8]> {
    match start.checked_add(length) {
        Some(end) if end <= file.len() as u64 => Ok(&file[start as usize..end as usize]),
        _ => Err(cut_short()),
    }
}

/// Splits `length` bytes off the front of `rest`.
fn take<'a>(rest: &mut &'a [u8], length: u64) -> io::Result<&'a [u8]> {
    let front = part(rest, 0, length)?;
    *rest = &rest[front.len()..];
    Ok(front)
}

pub(super) fn big_endian(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

#[cfg(feature = "images")]
pub(super) fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte))
}
