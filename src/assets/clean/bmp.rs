//! BMP: two headers, masks or a palette, the pixels at an offset, and perhaps a colour profile at another.

use std::io;

use super::{little_endian, part, take};

const FILE_HEADER: usize = 14;
/// The places of fields in the file. The last three are in the longest kind of header.
const FILE_LENGTH: usize = 2;
const PIXELS_OFFSET: usize = 10;
const COLOR_SPACE: usize = 70;
const PROFILE_OFFSET: usize = 126;
const PROFILE_LENGTH: usize = 130;

pub(super) fn clean(file: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
    let header_length = u64::from(file[FILE_HEADER]);
    let headers = part(file, 0, FILE_HEADER as u64 + header_length)?;
    let field = |at: usize, length: usize| headers.get(at..at + length).map_or(0, little_endian);
    let signed = |at: usize| u64::from((field(at, 4) as i32).unsigned_abs());
    let is_oldest = header_length == 12;
    let (width, height, bits) =
        if is_oldest { (field(18, 2), field(20, 2), field(24, 2)) } else { (signed(18), signed(22), field(28, 2)) };
    let compression = field(30, 4);
    let masks = match (header_length, compression) {
        (40, 3) => 12,
        (40, 6) => 16,
        _ => 0,
    };
    let colors = match field(46, 4) {
        0 if bits <= 8 => 1 << bits,
        stated => stated.min(256),
    };
    let tables_end = headers.len() as u64 + masks + colors * if is_oldest { 3 } else { 4 };
    // Some programs leave the offset zero, and some write a shorter palette than they state.
    let start = if field(PIXELS_OFFSET, 4) < headers.len() as u64 { tables_end } else { field(PIXELS_OFFSET, 4) };
    out.extend(part(file, 0, tables_end.min(start))?);
    set(out, PIXELS_OFFSET, tables_end.min(start) as usize);

    let length = match compression {
        0 | 3 | 6 => ((width * bits).div_ceil(32) * 4).saturating_mul(height),
        1 | 2 => run_length_coded_length(file.get(start as usize..).unwrap_or_default(), bits)?,
        _ => return Err(io::Error::other(format!("its BMP compression {compression} is not supported"))),
    };
    out.extend(part(file, start, length)?);

    if header_length == 124 {
        let space = &headers[COLOR_SPACE..][..4];
        let embedded = part(file, FILE_HEADER as u64 + field(PROFILE_OFFSET, 4), field(PROFILE_LENGTH, 4));
        // The names of colour spaces are stored backwards.
        if let (b"DEBM", Ok(profile)) = (space, embedded) {
            let offset = out.len() - FILE_HEADER;
            set(out, PROFILE_OFFSET, offset);
            // A profile's own header has its length.
            let own_length = profile.get(..4).map_or(0, super::big_endian).min(profile.len() as u64) as usize;
            set(out, PROFILE_LENGTH, own_length);
            out.extend(&profile[..own_length]);
        } else if matches!(space, b"DEBM" | b"KNIL") {
            // A linked profile is a path on the author's machine.
            out[COLOR_SPACE..][..4].copy_from_slice(b"BGRs");
            out[PROFILE_OFFSET..][..8].fill(0);
        }
    }
    let length = out.len();
    set(out, FILE_LENGTH, length);
    Ok(())
}

fn set(out: &mut [u8], at: usize, value: usize) {
    out[at..at + 4].copy_from_slice(&(value as u32).to_le_bytes());
}

fn run_length_coded_length(coded: &[u8], bits: u64) -> io::Result<u64> {
    let mut rest = coded;
    while !rest.is_empty() {
        let following = match *take(&mut rest, 2)? {
            // The end of the image, a jump, and pixels that are stored as they are.
            [0, 1] => break,
            [0, 2] => 2,
            [0, count @ 3..=255] => (u64::from(count) * bits).div_ceil(16) * 2,
            _ => 0,
        };
        take(&mut rest, following)?;
    }
    Ok((coded.len() - rest.len()) as u64)
}
