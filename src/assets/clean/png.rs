//! PNG: a signature, and chunks of a length, a name, data and a checksum.

use std::io;

use super::{big_endian, cut_short, take};

/// The chunks that give pixels, their colours and their shape. An animation keeps only its still image.
const KEPT: [&[u8]; 14] = [
    b"IHDR", b"PLTE", b"IDAT", b"tRNS", b"gAMA", b"cHRM", b"sRGB", b"iCCP", b"sBIT", b"cICP", b"mDCV", b"cLLI",
    b"bKGD", b"pHYs",
];
const END: &[u8] = b"\0\0\0\0IEND\xAE\x42\x60\x82";

pub(super) fn clean(mut rest: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
    out.extend(take(&mut rest, 8)?);
    let mut has_pixels = false;
    while let Some(name) = rest.get(4..8) {
        // Nothing that follows the pixels can change them.
        if has_pixels && name != b"IDAT" {
            break;
        }
        has_pixels |= name == b"IDAT";
        let length = 12 + big_endian(&rest[..4]);
        let chunk = take(&mut rest, length)?;
        if KEPT.contains(&name) {
            out.extend(chunk);
        }
    }
    if !has_pixels {
        return Err(cut_short());
    }
    out.extend(END);
    Ok(())
}
