//! WebP: RIFF chunks of a name, a length, and data that is padded to an even length.

use std::io;

use super::{cut_short, little_endian, part, take};

/// The flags of the `VP8X` chunk that announce EXIF and XMP.
const METADATA_FLAGS: u8 = 0b1100;

pub(super) fn clean(file: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
    let end = file.len().min((8 + little_endian(&file[4..8])).try_into().unwrap_or(usize::MAX));
    out.extend(&file[..12]);
    copy_chunks(file.get(12..end).unwrap_or_default(), out, false)?;
    set_length(out, 0);
    Ok(())
}

fn copy_chunks(mut rest: &[u8], out: &mut Vec<u8>, is_frame: bool) -> io::Result<()> {
    let mut has_pixels = false;
    while rest.len() >= 8 {
        let header = take(&mut rest, 8)?;
        let data = take(&mut rest, little_endian(&header[4..]))?;
        rest = rest.get(data.len() % 2..).unwrap_or_default();
        let start = out.len();
        out.extend(header);
        match &header[..4] {
            b"VP8X" => {
                out.extend(part(data, 0, 10)?);
                out[start + 8] &= !METADATA_FLAGS;
            }
            b"ICCP" | b"ALPH" | b"ANIM" => out.extend(data),
            b"VP8 " | b"VP8L" => {
                out.extend(data);
                has_pixels = true;
            }
            b"ANMF" if !is_frame => {
                out.extend(part(data, 0, 16)?);
                copy_chunks(&data[16..], out, true)?;
                has_pixels = true;
            }
            _ => {
                out.truncate(start);
                continue;
            }
        }
        set_length(out, start);
        out.resize(out.len().next_multiple_of(2), 0);
    }
    if has_pixels { Ok(()) } else { Err(cut_short()) }
}

/// Makes the chunk at `start` reach to the end.
fn set_length(out: &mut [u8], start: usize) {
    let length = (out.len() - start - 8) as u32;
    out[start + 4..start + 8].copy_from_slice(&length.to_le_bytes());
}
