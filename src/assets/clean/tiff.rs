//! TIFF and BigTIFF: directories of tags, which point to their values and to the pixels anywhere in the file.
//!
//! The clean file is a new one, of the first directory's strips or tiles and the tags that decoding them takes. So
//! further pages and thumbnails go, with EXIF, GPS, XMP, IPTC and GeoTIFF tags.

use std::collections::{BTreeMap, HashMap};
use std::io;

use super::{big_endian, little_endian, part};

/// The tags for size, samples, compression, orientation, layout, resolution, palette and colour space.
#[rustfmt::skip]
const KEPT: [u64; 41] = [
    254, 256, 257, 258, 259, 262, 266, 273, 274, 277, 278, 279, 280, 281, 282, 283, 284, 292, 293, 296, 301, 317, 318, 319,
    320, 322, 323, 324, 325, 332, 338, 339, 340, 341, 347, 529, 530, 531, 532, 34675, 50674,
];
/// The tags with the offsets and the lengths of strips, and those of tiles.
const CHUNK_TAGS: [[u64; 2]; 2] = [[273, 279], [324, 325]];
const COMPRESSION: u64 = 259;
/// Its tables are at offsets of their own.
const OLD_JPEG: u64 = 6;

#[derive(Clone, Copy)]
struct Encoding {
    is_little_endian: bool,
    /// The bytes of an offset: 4, or 8 in a BigTIFF.
    word: usize,
}

impl Encoding {
    fn read(self, bytes: &[u8]) -> u64 {
        if self.is_little_endian { little_endian(bytes) } else { big_endian(bytes) }
    }

    fn write(self, number: u64, length: usize) -> Vec<u8> {
        match self.is_little_endian {
            true => number.to_le_bytes()[..length].to_vec(),
            false => number.to_be_bytes()[8 - length..].to_vec(),
        }
    }

    /// The bytes of a directory's number of tags.
    fn count_length(self) -> usize {
        if self.word == 8 { 8 } else { 2 }
    }
}

struct Field<'a> {
    data_type: u64,
    value_length: usize,
    values: &'a [u8],
}

impl Field<'_> {
    fn numbers(&self, encoding: Encoding) -> impl Iterator<Item = u64> {
        self.values.chunks(self.value_length).map(move |value| encoding.read(value))
    }
}

fn read_fields(file: &[u8], encoding: Encoding) -> io::Result<BTreeMap<u64, Field<'_>>> {
    let word = encoding.word;
    let start = encoding.read(part(file, word as u64, word as u64)?);
    let count = encoding.read(part(file, start, encoding.count_length() as u64)?);
    let entry_length = 4 + 2 * word;
    let entries = part(file, start + encoding.count_length() as u64, count.saturating_mul(entry_length as u64))?;
    let mut fields = BTreeMap::new();
    for entry in entries.chunks(entry_length) {
        let tag = encoding.read(&entry[..2]);
        let data_type = encoding.read(&entry[2..4]);
        let value_length = match data_type {
            _ if !KEPT.contains(&tag) => continue,
            1 | 6 | 7 => 1,
            3 | 8 => 2,
            4 | 9 | 11 => 4,
            5 | 10 | 12 | 16 | 17 => 8,
            _ => continue,
        };
        let (count, place) = entry[4..].split_at(word);
        let length = encoding.read(count).saturating_mul(value_length as u64);
        let values =
            if length <= word as u64 { &place[..length as usize] } else { part(file, encoding.read(place), length)? };
        fields.insert(tag, Field { data_type, value_length, values });
    }
    Ok(fields)
}

/// Appends `bytes` at an even offset, and returns it. Fails where parts overlap so much that the copy would outgrow
/// `limit`.
fn append(out: &mut Vec<u8>, bytes: &[u8], limit: usize) -> io::Result<u64> {
    let start = out.len().next_multiple_of(2);
    if start + bytes.len() > limit {
        return Err(io::Error::other("its parts overlap"));
    }
    out.resize(start, 0);
    out.extend(bytes);
    Ok(start as u64)
}

pub(super) fn clean(file: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
    let encoding = Encoding { is_little_endian: file[0] == b'I', word: if file[2..4].contains(&43) { 8 } else { 4 } };
    let word = encoding.word;
    let limit = file.len().saturating_mul(4).min(u32::MAX as usize);
    let mut offsets = Vec::new();
    let mut fields = read_fields(file, encoding)?;
    if fields.get(&COMPRESSION).and_then(|field| field.numbers(encoding).next()) == Some(OLD_JPEG) {
        return Err(io::Error::other("its TIFF compression, the old kind of JPEG, is not supported"));
    }
    let Some(tags) = CHUNK_TAGS.into_iter().find(|tags| tags.iter().all(|tag| fields.contains_key(tag))) else {
        return Err(io::Error::other("it has no pixels"));
    };
    fields.retain(|tag, _| tags.contains(tag) || !CHUNK_TAGS.as_flattened().contains(tag));

    out.extend(&file[..2 * word]);
    // Empty tiles may share their bytes.
    let mut copied = HashMap::new();
    for (start, length) in fields[&tags[0]].numbers(encoding).zip(fields[&tags[1]].numbers(encoding)) {
        let offset = match copied.get(&(start, length)) {
            _ if length == 0 => 0,
            Some(&offset) => offset,
            None => append(out, part(file, start, length)?, limit)?,
        };
        copied.insert((start, length), offset);
        offsets.extend(encoding.write(offset, word));
    }
    fields.insert(tags[0], Field { data_type: if word == 8 { 16 } else { 4 }, value_length: word, values: &offsets });

    let mut directory = encoding.write(fields.len() as u64, encoding.count_length());
    for (&tag, field) in &fields {
        directory.extend(encoding.write(tag, 2));
        directory.extend(encoding.write(field.data_type, 2));
        directory.extend(encoding.write((field.values.len() / field.value_length) as u64, word));
        if field.values.len() <= word {
            directory.extend(field.values);
            directory.extend(&[0; 8][field.values.len()..word]);
        } else {
            directory.extend(encoding.write(append(out, field.values, limit)?, word));
        }
    }
    // No further directory follows.
    directory.extend(encoding.write(0, word));
    let start = append(out, &directory, limit)?;
    out[word..2 * word].copy_from_slice(&encoding.write(start, word));
    Ok(())
}
