//! TIFF and BigTIFF: directories of tags, which point to their values and to the pixels anywhere in the file.
//!
//! The clean file is a new one, of the first directory's strips or tiles and the tags that decoding them takes. So
//! further pages and thumbnails go, with EXIF, GPS, XMP, IPTC and GeoTIFF tags.

use std::collections::HashMap;
use std::io::{self, Cursor};

use super::part;
use crate::assets::tiff::directory::{Directory, append, tag};

/// The old JPEG compression keeps its tables at offsets of their own, which a copy would lose.
const OLD_JPEG: u64 = 6;

pub(super) fn clean(file: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
    let mut directory = Directory::read(&mut Cursor::new(file))?;
    if directory.number(tag::COMPRESSION) == Some(OLD_JPEG) {
        return Err(io::Error::other("its TIFF compression, the old kind of JPEG, is not supported"));
    }
    out.extend(&file[..directory.header_length()]);
    let [offsets_tag, lengths_tag] = directory.chunk_tags();
    let mut offsets = Vec::new();
    // Equal tiles may share their bytes.
    let mut copied = HashMap::new();
    for (start, length) in directory.numbers(offsets_tag).zip(directory.numbers(lengths_tag)) {
        let offset = match copied.get(&(start, length)) {
            _ if length == 0 => 0,
            Some(&offset) => offset,
            None => append(out, part(file, start, length)?)?,
        };
        if out.len() / 2 > file.len() {
            return Err(io::Error::other("its strips or tiles overlap"));
        }
        copied.insert((start, length), offset);
        offsets.push(offset);
    }
    if offsets.is_empty() {
        return Err(io::Error::other("it has no pixels"));
    }
    directory.set(offsets_tag, &offsets);
    directory.write(out)
}
