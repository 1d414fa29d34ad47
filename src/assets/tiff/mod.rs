//! Decodes TIFF and BigTIFF.
//!
//! The `tiff` crate only decompresses here. Version 0.11 garbles a band that it leaves out under a predictor, panics
//! on tiles in planes, fails on some LZW tiles, and refuses palettes. So it is shown each plane as an image of plain
//! bands in strips, through a directory that is written for the purpose.

mod colors;
pub(super) mod directory;

use std::io::{self, Cursor, Read, Seek};

use tiff::decoder::{Decoder, Limits};

use self::colors::Colors;
use self::directory::{Directory, STRIPS, tag};
use super::clean::cut_short;
use super::images::check_size;
use super::pixels::{Pixels, zeroed};

const JPEG_COMPRESSION: u64 = 7;
const BLACK_IS_ZERO: u64 = 1;
const MOST_BANDS: u64 = 64;
/// The bytes that tiles may reach past the image, beyond three times its own.
const MOST_PADDING: u64 = 256 << 20;

fn unsupported(what: &str) -> io::Error {
    io::Error::other(format!("a TIFF with {what} is not supported"))
}

#[derive(Clone, Copy, PartialEq)]
enum SampleType {
    /// A whole number of this many bits.
    Unsigned(usize),
    Float(usize),
}

impl SampleType {
    fn of(directory: &Directory) -> io::Result<Self> {
        let bits = directory.number(tag::BITS_PER_SAMPLE).unwrap_or(1);
        let format = directory.number(tag::SAMPLE_FORMAT).unwrap_or(1);
        if directory.numbers(tag::BITS_PER_SAMPLE).any(|own| own != bits)
            || directory.numbers(tag::SAMPLE_FORMAT).any(|own| own != format)
        {
            return Err(unsupported("samples of different types"));
        }
        match (format, bits) {
            (1, 1 | 2 | 4 | 8 | 16 | 32) => Ok(Self::Unsigned(bits as usize)),
            (3, 16 | 32 | 64) => Ok(Self::Float(bits as usize)),
            (1 | 3, _) => Err(unsupported(&format!("samples of {bits} bits"))),
            _ => Err(unsupported("signed or complex samples")),
        }
    }

    fn bits(self) -> usize {
        let (Self::Unsigned(bits) | Self::Float(bits)) = self;
        bits
    }

    /// One sample of a decompressed row. Whole numbers are scaled to run from 0 to 1.
    #[inline]
    fn read(self, row: &[u8], index: usize) -> f32 {
        match self {
            Self::Unsigned(8) => f32::from(row[index]) / 255.0,
            Self::Unsigned(16) => f32::from(u16::from_ne_bytes(row.as_chunks().0[index])) / 65535.0,
            Self::Unsigned(32) => u32::from_ne_bytes(row.as_chunks().0[index]) as f32 / u32::MAX as f32,
            Self::Unsigned(bits) => {
                let mask = (1u8 << bits) - 1;
                f32::from(row[index * bits / 8] >> (8 - bits - index * bits % 8) & mask) / f32::from(mask)
            }
            Self::Float(16) => half::f16::from_ne_bytes(row.as_chunks().0[index]).to_f32(),
            Self::Float(32) => f32::from_ne_bytes(row.as_chunks().0[index]),
            Self::Float(_) => f64::from_ne_bytes(row.as_chunks().0[index]) as f32,
        }
    }
}

pub(super) struct Tiff {
    directory: Directory,
    /// The width and height before the orientation is applied.
    stored_size: [usize; 2],
    /// From 1 to 8, as in EXIF.
    orientation: u64,
    sample_type: SampleType,
    /// Either each band has a plane of its own, or one plane has them all.
    planes: usize,
    bands_in_plane: usize,
    colors: Colors,
}

impl Tiff {
    /// Reads the tags. Fails for a kind that would not be decoded rightly.
    pub fn open(file: &mut (impl Read + Seek)) -> io::Result<Self> {
        let directory = Directory::read(file)?;
        let size = [tag::WIDTH, tag::HEIGHT].map(|tag| directory.number(tag).unwrap_or(0));
        check_size(size)?;
        if size.contains(&0) {
            return Err(io::Error::other("it has no pixels"));
        }
        if directory.number(tag::FILL_ORDER) == Some(2) {
            return Err(unsupported("its bits in reverse order"));
        }
        if directory.numbers(directory.chunk_tags()[1]).any(|length| length == 0) {
            return Err(unsupported("strips or tiles left out"));
        }
        let bands = directory.number(tag::SAMPLES_PER_PIXEL).unwrap_or(1);
        if bands > MOST_BANDS {
            return Err(unsupported(&format!("more than {MOST_BANDS} bands")));
        }
        let bands = bands as usize;
        let is_planar = directory.number(tag::PLANAR_CONFIGURATION) == Some(2);
        let sample_type = SampleType::of(&directory)?;
        Ok(Self {
            stored_size: size.map(|side| side as usize),
            orientation: directory.number(tag::ORIENTATION).filter(|own| (1..=8).contains(own)).unwrap_or(1),
            sample_type,
            planes: if is_planar { bands } else { 1 },
            bands_in_plane: if is_planar { 1 } else { bands },
            colors: Colors::of(&directory, bands, sample_type)?,
            directory,
        })
    }

    pub fn size(&self) -> [usize; 2] {
        let [width, height] = self.stored_size;
        if self.orientation > 4 { [height, width] } else { [width, height] }
    }

    pub fn has_alpha(&self) -> bool {
        self.colors.channels().is_multiple_of(2)
    }

    /// The bytes of so many pixels of one plane.
    fn length_of(&self, pixels: usize) -> u64 {
        (pixels as u64 * self.bands_in_plane as u64 * self.sample_type.bits() as u64).div_ceil(8)
    }

    fn row_length(&self) -> u64 {
        self.length_of(self.stored_size[0])
    }

    /// The bytes of its samples, or of its pixels if those are more.
    pub fn decoded_length(&self) -> u64 {
        let [width, height] = self.stored_size.map(|side| side as u64);
        height * (self.row_length() * self.planes as u64).max(width * self.colors.channels() as u64)
    }

    pub fn decode(mut self, file: Vec<u8>) -> io::Result<Pixels> {
        let samples = self.decompress(file)?;
        let [width, height] = self.size();
        let channels = self.colors.channels();
        let is_final = self.sample_type == SampleType::Unsigned(8)
            && self.colors.is_plain()
            && (self.planes, self.bands_in_plane, self.orientation) == (1, channels, 1);
        if is_final {
            return Ok(Pixels { width, height, channels, data: samples });
        }
        let mut data = zeroed(width * height * channels).map_err(|_| io::ErrorKind::OutOfMemory)?;
        let [columns, rows] = self.stored_size;
        let row_length = self.row_length() as usize;
        for row in 0..rows {
            for column in 0..columns {
                let pixel = self.colors.pixel(|band| {
                    let (plane, band) = if self.planes > 1 { (band, 0) } else { (0, band) };
                    let samples = &samples[(plane * rows + row) * row_length..];
                    self.sample_type.read(samples, column * self.bands_in_plane + band)
                });
                let [x, y] = if self.orientation > 4 { [row, column] } else { [column, row] };
                let x = if matches!(self.orientation, 2 | 3 | 6 | 7) { width - 1 - x } else { x };
                let y = if matches!(self.orientation, 3 | 4 | 7 | 8) { height - 1 - y } else { y };
                data[(y * width + x) * channels..][..channels].copy_from_slice(&pixel[..channels]);
            }
        }
        Ok(Pixels { width, height, channels, data })
    }

    /// The size of a tile, or `None` for an image in strips.
    fn tile_size(&self) -> io::Result<Option<[usize; 2]>> {
        if self.directory.chunk_tags() == STRIPS {
            return Ok(None);
        }
        let size = [tag::TILE_WIDTH, tag::TILE_HEIGHT].map(|tag| self.directory.number(tag).unwrap_or(0));
        if size.iter().all(|side| (1..=1 << 16).contains(side)) {
            let size = size.map(|side| side as usize);
            let [width, height] = [0, 1].map(|axis| self.stored_size[axis].next_multiple_of(size[axis]));
            let padded = self.length_of(width) * height as u64 * self.planes as u64;
            let is_whole_bytes = self.length_of(8 * size[0]) == 8 * self.length_of(size[0]);
            if is_whole_bytes && padded <= 4 * self.decoded_length() + MOST_PADDING {
                return Ok(Some(size));
            }
        }
        Err(unsupported(&format!("tiles of {} × {}", size[0], size[1])))
    }

    /// The rows of one plane after another, in the machine's byte order.
    fn decompress(&mut self, mut file: Vec<u8>) -> io::Result<Vec<u8>> {
        let file_length = file.len();
        let [offsets, lengths] = self.directory.chunk_tags().map(|tag| Vec::from_iter(self.directory.numbers(tag)));
        // A file that is cut must not find the rest of its pixels in the new directory.
        if offsets.iter().zip(&lengths).any(|(start, &length)| start.saturating_add(length) > file_length as u64) {
            return Err(cut_short());
        }
        let tile_size = self.tile_size()?;
        let chunks = offsets.len().min(lengths.len()) / self.planes;
        self.describe_as_plain_strips(tile_size);
        let mut limits = Limits::default();
        // One strip may be the whole of the largest image.
        limits.intermediate_buffer_size = file_length;

        let plane_length = self.row_length() as usize * self.stored_size[1];
        let mut samples = zeroed(plane_length * self.planes).map_err(|_| io::ErrorKind::OutOfMemory)?;
        for (plane, samples) in samples.chunks_mut(plane_length).enumerate() {
            self.directory.set(tag::STRIP_OFFSETS, &offsets[plane * chunks..][..chunks]);
            self.directory.set(tag::STRIP_LENGTHS, &lengths[plane * chunks..][..chunks]);
            file.truncate(file_length);
            self.directory.write(&mut file)?;
            let mut decoder = Decoder::new(Cursor::new(&file)).map_err(io::Error::other)?.with_limits(limits.clone());
            match tile_size {
                Some(tile_size) => self.read_tiles(&mut decoder, tile_size, samples)?,
                None => decoder.read_image_bytes(samples).map_err(io::Error::other)?,
            }
        }
        Ok(samples)
    }

    /// Makes the directory that of one plane with no colour model. Its tiles become the strips of a narrow, tall image.
    fn describe_as_plain_strips(&mut self, tile_size: Option<[usize; 2]>) {
        let directory = &mut self.directory;
        directory.set(tag::PHOTOMETRIC, &[BLACK_IS_ZERO]);
        directory.set(tag::SAMPLES_PER_PIXEL, &[self.bands_in_plane as u64]);
        directory.set(tag::BITS_PER_SAMPLE, &[self.sample_type.bits() as u64]);
        for tag in [tag::PLANAR_CONFIGURATION, tag::EXTRA_SAMPLES, tag::TILE_OFFSETS, tag::TILE_LENGTHS] {
            directory.remove(tag);
        }
        if let Some([width, height]) = tile_size {
            let tiles = self.stored_size[0].div_ceil(width) as u64 * self.stored_size[1].div_ceil(height) as u64;
            directory.set(tag::WIDTH, &[width as u64]);
            directory.set(tag::HEIGHT, &[height as u64 * tiles]);
            directory.set(tag::ROWS_PER_STRIP, &[height as u64]);
        }
    }

    fn read_tiles(
        &self,
        decoder: &mut Decoder<impl Read + Seek>,
        [width, height]: [usize; 2],
        plane: &mut [u8],
    ) -> io::Result<()> {
        let row_length = self.row_length() as usize;
        let tile_row_length = self.length_of(width) as usize;
        let mut tile = zeroed(tile_row_length * height).map_err(|_| io::ErrorKind::OutOfMemory)?;
        let mut index = 0;
        for rows in plane.chunks_mut(row_length.saturating_mul(height)) {
            for start in (0..row_length).step_by(tile_row_length) {
                decoder.read_chunk_bytes(index, &mut tile).map_err(io::Error::other)?;
                index += 1;
                let length = tile_row_length.min(row_length - start);
                for (row, part) in rows.chunks_mut(row_length).zip(tile.chunks(tile_row_length)) {
                    row[start..][..length].copy_from_slice(&part[..length]);
                }
            }
        }
        Ok(())
    }
}
