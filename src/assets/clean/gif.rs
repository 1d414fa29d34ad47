//! GIF: a header, and then frames and extensions, whose data is in blocks of up to 255 bytes.

use std::io;

use super::{cut_short, take};

const FRAME: u8 = 0x2C;
const EXTENSION: u8 = 0x21;
const TRAILER: u8 = 0x3B;
/// How the extensions start that give transparency, looping and a colour profile.
const KEPT: [&[u8]; 3] = [b"\x21\xF9", b"\x21\xFF\x0BNETSCAPE2.0", b"\x21\xFF\x0BICCRGBG1012"];

pub(super) fn clean(mut rest: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
    let header = take(&mut rest, 13)?;
    out.extend(header);
    out.extend(take(&mut rest, palette_length(header[10]))?);
    let mut has_pixels = false;
    while let Some(&kind @ (FRAME | EXTENSION)) = rest.first() {
        let start = rest;
        if kind == FRAME {
            let flags = take(&mut rest, 10)?[9];
            // The palette is followed by the size of the LZW codes.
            take(&mut rest, palette_length(flags) + 1)?;
            has_pixels = true;
        } else {
            take(&mut rest, 2)?;
        }
        while let length @ 1.. = take(&mut rest, 1)?[0] {
            take(&mut rest, length.into())?;
        }
        if kind == FRAME || KEPT.iter().any(|kept| start.starts_with(kept)) {
            out.extend(&start[..start.len() - rest.len()]);
        }
    }
    out.push(TRAILER);
    if has_pixels { Ok(()) } else { Err(cut_short()) }
}

fn palette_length(flags: u8) -> u64 {
    if flags & 0x80 == 0 { 0 } else { 6 << (flags & 7) }
}
