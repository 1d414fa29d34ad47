//! JPEG: segments that each start with 0xFF and a marker.
//!
//! An EXIF orientation is removed with the other metadata. Texture coordinates refer to the pixels as they are stored, and glTF lets a
//! viewer ignore EXIF, so an image that kept it would lie differently from one viewer to the next.

use std::io;

use super::{big_endian, cut_short, part, take};

const START_OF_SCAN: u8 = 0xDA;
const END_OF_IMAGE: u8 = 0xD9;
const JFIF: u8 = 0xE0;
const ICC_PROFILE: u8 = 0xE2;
const ADOBE: u8 = 0xEE;

pub(in crate::assets) struct Segment<'a> {
    pub marker: u8,
    /// What follows its length.
    pub data: &'a [u8],
    /// The coded pixels that follow the start of a scan.
    coded: &'a [u8],
}

/// Hands each segment of the first picture to `visit`. Fails for a file that is cut, which decoders would fill up with
/// grey.
pub(in crate::assets) fn for_each_segment(mut rest: &[u8], mut visit: impl FnMut(Segment)) -> io::Result<()> {
    let mut has_scan = false;
    loop {
        // Decoders pass over stray bytes between segments.
        let stray = before_marker(rest)?;
        rest = &rest[stray..];
        let marker = take(&mut rest, 2)?[1];
        match marker {
            END_OF_IMAGE if has_scan => return Ok(()),
            END_OF_IMAGE => return Err(io::Error::other("it has no pixels")),
            // These markers have no length and no data.
            0x01 | 0xD8 => continue,
            _ => {}
        }
        let length = big_endian(part(rest, 0, 2)?).max(2);
        let data = &take(&mut rest, length)?[2..];
        let coded_length = if marker == START_OF_SCAN { before_marker(rest)? } else { 0 };
        has_scan |= marker == START_OF_SCAN;
        visit(Segment { marker, data, coded: take(&mut rest, coded_length as u64)? });
    }
}

/// The number of bytes before the next marker. An escaped 0xFF, a restart and padding are part of the coded pixels.
fn before_marker(bytes: &[u8]) -> io::Result<usize> {
    let is_marker = |&at: &usize| !matches!(bytes.get(at + 1), None | Some(0 | 0xD0..=0xD7 | 0xFF));
    memchr::memchr_iter(0xFF, bytes).find(is_marker).ok_or_else(cut_short)
}

pub(super) fn clean(file: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
    out.extend([0xFF, 0xD8]);
    for_each_segment(file, |Segment { marker, data, coded }| {
        let without_thumbnail;
        let data = match marker {
            // Frames, tables, scans, and the parameters of JPEG-LS.
            0xC0..=0xCF | 0xDA..=0xDF | 0xF7 | 0xF8 => data,
            JFIF if data.starts_with(b"JFIF\0") && data.len() >= 12 => {
                without_thumbnail = [&data[..12], &[0, 0]].concat();
                &without_thumbnail
            }
            ICC_PROFILE if data.starts_with(b"ICC_PROFILE\0") => data,
            // It tells RGB from YCbCr, and CMYK from YCCK.
            ADOBE if data.starts_with(b"Adobe") && data.len() >= 12 => &data[..12],
            _ => return,
        };
        out.extend([0xFF, marker]);
        out.extend((data.len() as u16 + 2).to_be_bytes());
        out.extend(data);
        out.extend(coded);
    })?;
    out.extend([0xFF, END_OF_IMAGE]);
    Ok(())
}
