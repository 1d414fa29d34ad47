//! Reads and writes the directory of tags that describes the first image of a TIFF or BigTIFF.

use std::collections::BTreeMap;
use std::io::{self, Read, Seek, SeekFrom};

use crate::assets::clean::{big_endian, cut_short, little_endian};
use crate::assets::store::read_whole;

pub(in crate::assets) mod tag {
    pub const WIDTH: u16 = 256;
    pub const HEIGHT: u16 = 257;
    pub const BITS_PER_SAMPLE: u16 = 258;
    pub const COMPRESSION: u16 = 259;
    pub const PHOTOMETRIC: u16 = 262;
    pub const FILL_ORDER: u16 = 266;
    pub const STRIP_OFFSETS: u16 = 273;
    pub const ORIENTATION: u16 = 274;
    pub const SAMPLES_PER_PIXEL: u16 = 277;
    pub const ROWS_PER_STRIP: u16 = 278;
    pub const STRIP_LENGTHS: u16 = 279;
    pub const PLANAR_CONFIGURATION: u16 = 284;
    pub const COLOR_MAP: u16 = 320;
    pub const TILE_WIDTH: u16 = 322;
    pub const TILE_HEIGHT: u16 = 323;
    pub const TILE_OFFSETS: u16 = 324;
    pub const TILE_LENGTHS: u16 = 325;
    pub const INK_SET: u16 = 332;
    pub const EXTRA_SAMPLES: u16 = 338;
    pub const SAMPLE_FORMAT: u16 = 339;
    pub const YCBCR_COEFFICIENTS: u16 = 529;
    pub const YCBCR_SUBSAMPLING: u16 = 530;
    pub const REFERENCE_BLACK_WHITE: u16 = 532;
}

/// The tags for size, samples, compression, orientation, layout, resolution, palette and colour space.
#[rustfmt::skip]
const IMAGE_TAGS: [u16; 41] = [
    254, 256, 257, 258, 259, 262, 266, 273, 274, 277, 278, 279, 280, 281, 282, 283, 284, 292, 293, 296, 301, 317, 318,
    319, 320, 322, 323, 324, 325, 332, 338, 339, 340, 341, 347, 529, 530, 531, 532, 34675, 50674,
];
pub(super) const STRIPS: [u16; 2] = [tag::STRIP_OFFSETS, tag::STRIP_LENGTHS];
const TILES: [u16; 2] = [tag::TILE_OFFSETS, tag::TILE_LENGTHS];
/// The codes of data types.
const LONG: u64 = 4;
const RATIONAL: u64 = 5;
const LONG8: u64 = 16;

struct Field {
    data_type: u64,
    value_length: usize,
    values: Vec<u8>,
}

/// Only the tags that decoding the image takes.
pub(in crate::assets) struct Directory {
    is_little_endian: bool,
    /// The bytes of an offset: 4, or 8 in a BigTIFF.
    word: usize,
    fields: BTreeMap<u16, Field>,
}

impl Directory {
    pub fn read(file: &mut (impl Read + Seek)) -> io::Result<Self> {
        let file_length = file.seek(SeekFrom::End(0))?;
        let mut read = |start: u64, length: u64| {
            if start.saturating_add(length) > file_length {
                return Err(cut_short());
            }
            file.seek(SeekFrom::Start(start))?;
            read_whole(file.by_ref().take(length), length)
                .and_then(|bytes| if bytes.len() as u64 == length { Ok(bytes) } else { Err(cut_short()) })
        };
        let signature = read(0, 4)?;
        let word = if signature[2..].contains(&43) { 8 } else { 4 };
        let mut directory = Self { is_little_endian: signature[0] == b'I', word, fields: BTreeMap::new() };
        let start = directory.decoded(&read(word as u64, word as u64)?);
        let count_length = directory.count_length() as u64;
        let count = directory.decoded(&read(start, count_length)?);
        let entry_length = 4 + 2 * word;
        let mut total = 0u64;
        for entry in read(start + count_length, count.saturating_mul(entry_length as u64))?.chunks(entry_length) {
            let tag = directory.decoded(&entry[..2]) as u16;
            let data_type = directory.decoded(&entry[2..4]);
            let value_length = match data_type {
                _ if !IMAGE_TAGS.contains(&tag) => continue,
                1 | 6 | 7 => 1,
                3 | 8 => 2,
                4 | 9 | 11 => 4,
                5 | 10 | 12 | 16 | 17 => 8,
                _ => continue,
            };
            let (count, place) = entry[4..].split_at(word);
            let length = directory.decoded(count).saturating_mul(value_length as u64);
            total = total.saturating_add(length);
            if total > 2 * file_length {
                return Err(io::Error::other("its tags are longer than the file"));
            }
            let values = if length <= word as u64 {
                place[..length as usize].to_vec()
            } else {
                read(directory.decoded(place), length)?
            };
            directory.fields.insert(tag, Field { data_type, value_length, values });
        }
        let unused = if directory.chunk_tags() == TILES { STRIPS } else { TILES };
        directory.fields.retain(|tag, _| !unused.contains(tag));
        Ok(directory)
    }

    fn decoded(&self, bytes: &[u8]) -> u64 {
        if self.is_little_endian { little_endian(bytes) } else { big_endian(bytes) }
    }

    fn encoded(&self, number: u64, length: usize) -> Vec<u8> {
        if self.is_little_endian {
            number.to_le_bytes()[..length].to_vec()
        } else {
            number.to_be_bytes()[8 - length..].to_vec()
        }
    }

    /// The bytes of the number of tags.
    fn count_length(&self) -> usize {
        if self.word == 8 { 8 } else { 2 }
    }

    /// The bytes of the signature and the directory's offset, with which a file starts.
    pub fn header_length(&self) -> usize {
        2 * self.word
    }

    /// The tags with the offsets and the lengths of its chunks of pixels, which are strips or tiles.
    pub fn chunk_tags(&self) -> [u16; 2] {
        if self.fields.contains_key(&tag::TILE_OFFSETS) { TILES } else { STRIPS }
    }

    /// The values of a tag. An absent tag has none.
    pub fn numbers(&self, tag: u16) -> impl Iterator<Item = u64> {
        let values = self.fields.get(&tag).into_iter().flat_map(|field| field.values.chunks(field.value_length));
        values.map(|value| self.decoded(value))
    }

    pub fn number(&self, tag: u16) -> Option<u64> {
        self.numbers(tag).next()
    }

    pub fn fractions<const N: usize>(&self, tag: u16) -> Option<[f32; N]> {
        let field = self.fields.get(&tag).filter(|own| own.data_type == RATIONAL && own.values.len() == 8 * N)?;
        let term = |index: usize| self.decoded(&field.values[4 * index..][..4]) as f32;
        Some(std::array::from_fn(|index| term(2 * index) / term(2 * index + 1)))
    }

    pub fn set(&mut self, tag: u16, numbers: &[u64]) {
        let values = numbers.iter().flat_map(|&number| self.encoded(number, self.word)).collect();
        let data_type = if self.word == 8 { LONG8 } else { LONG };
        self.fields.insert(tag, Field { data_type, value_length: self.word, values });
    }

    pub fn remove(&mut self, tag: u16) {
        self.fields.remove(&tag);
    }

    /// Appends it to a file, and makes it that file's only directory.
    pub fn write(&self, file: &mut Vec<u8>) -> io::Result<()> {
        let word = self.word;
        let mut entries = self.encoded(self.fields.len() as u64, self.count_length());
        for (&tag, field) in &self.fields {
            entries.extend(self.encoded(tag.into(), 2));
            entries.extend(self.encoded(field.data_type, 2));
            entries.extend(self.encoded((field.values.len() / field.value_length) as u64, word));
            if field.values.len() <= word {
                entries.extend(&field.values);
                entries.extend(&[0; 8][field.values.len()..word]);
            } else {
                entries.extend(self.encoded(append(file, &field.values)?, word));
            }
        }
        // The offset of the next directory.
        entries.extend(self.encoded(0, word));
        let start = append(file, &entries)?;
        file[word..2 * word].copy_from_slice(&self.encoded(start, word));
        Ok(())
    }
}

/// Appends `bytes` at an even offset, as the format demands, and returns that offset.
pub(in crate::assets) fn append(file: &mut Vec<u8>, bytes: &[u8]) -> io::Result<u64> {
    let start = file.len().next_multiple_of(2);
    if (start + bytes.len()) as u64 > u64::from(u32::MAX) {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    // The file may be large, so its capacity must not double.
    file.try_reserve_exact(1 + bytes.len())?;
    file.resize(start, 0);
    file.extend(bytes);
    Ok(start as u64)
}
