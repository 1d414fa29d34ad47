//! TGA: a header, a free text, a palette, the pixels, and perhaps an extension area that a footer points to.

use std::io;

use super::{little_endian, no_image, part, take};

const SIGNATURE: &[u8] = b"TRUEVISION-XFILE.\0";
const EXTENSION_LENGTH: usize = 495;
/// The places in the extension area of its length, the gamma, and what alpha means. The rest names the author and job.
const KEPT: [usize; 7] = [0, 1, 478, 479, 480, 481, 494];

pub(super) fn clean(file: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
    let mut rest = file;
    let header = take(&mut rest, 18)?;
    take(&mut rest, header[0].into())?;
    out.push(0);
    out.extend(&header[1..]);
    let bytes_of = |bits: u8| u64::from(bits).div_ceil(8);
    out.extend(take(&mut rest, u64::from(header[1]) * little_endian(&header[5..7]) * bytes_of(header[7]))?);

    let [width, height] = [12, 14].map(|at| little_endian(&header[at..at + 2]));
    if width * height == 0 {
        return Err(no_image());
    }
    let is_run_length_coded = header[2] >= 9;
    if is_run_length_coded {
        let mut done = 0;
        while done < width * height {
            let packet = take(&mut rest, 1)?[0];
            let count = u64::from(packet & 0x7F) + 1;
            let stored = if packet & 0x80 == 0 { count } else { 1 };
            out.push(packet);
            out.extend(take(&mut rest, stored * bytes_of(header[16]))?);
            done += count;
        }
    } else {
        let row = if header[16] == 1 { width.div_ceil(8) } else { width * bytes_of(header[16]) };
        out.extend(take(&mut rest, row * height)?);
    }

    if let Some(footer) = rest.strip_suffix(SIGNATURE).and_then(<[u8]>::last_chunk::<8>) {
        let mut offset = 0;
        if let start @ 1.. = little_endian(&footer[..4])
            && let Ok(extension) = part(file, start, EXTENSION_LENGTH as u64)
        {
            offset = out.len() as u32;
            out.extend((0..EXTENSION_LENGTH).map(|at| if KEPT.contains(&at) { extension[at] } else { 0 }));
        }
        out.extend(offset.to_le_bytes());
        out.extend([0; 4]);
        out.extend(SIGNATURE);
    }
    Ok(())
}
