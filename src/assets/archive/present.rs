//! Reads an archive through the zip crate.

use std::collections::HashMap;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use encoding_rs::Encoding;
use zip::read::ZipFileEntry;
use zip::result::ZipResult;
use zip::{CompressionMethod, ZipArchive};

use super::Volume;
use crate::diagnostics::error::damaged;
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::exec::storage::file;

/// A survey with thousands of tiles and their pages stays far below this.
const MOST_ENTRIES: usize = 1 << 18;

/// A position in an archive's bytes, so that each thread can read on its own.
struct VolumeReader {
    volume: Arc<Volume>,
    offset: u64,
}

impl VolumeReader {
    fn len(&self) -> u64 {
        match &*self.volume {
            Volume::Memory(bytes) => bytes.len() as u64,
            Volume::File(_, length) => *length,
        }
    }
}

impl Read for VolumeReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.len().saturating_sub(self.offset).min(buffer.len() as u64) as usize;
        match &*self.volume {
            _ if count == 0 => {}
            Volume::Memory(bytes) => buffer[..count].copy_from_slice(&bytes[self.offset as usize..][..count]),
            Volume::File(file, _) => file::read_at(file, &mut buffer[..count], self.offset)?,
        }
        self.offset += count as u64;
        Ok(count)
    }
}

impl Seek for VolumeReader {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let offset = match target {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::Current(step) => self.offset.checked_add_signed(step),
            SeekFrom::End(step) => self.len().checked_add_signed(step),
        };
        self.offset = offset.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.offset)
    }
}

/// A buffered [`VolumeReader`] that can be cloned, as sharing an archive needs.
struct Cursor(BufReader<VolumeReader>);

impl Cursor {
    fn new(volume: Arc<Volume>) -> Self {
        Self(BufReader::with_capacity(64 << 10, VolumeReader { volume, offset: 0 }))
    }
}

impl Clone for Cursor {
    fn clone(&self) -> Self {
        Self::new(self.0.get_ref().volume.clone())
    }
}

impl Read for Cursor {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}

impl Seek for Cursor {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        self.0.seek(target)
    }

    fn stream_position(&mut self) -> io::Result<u64> {
        self.0.stream_position()
    }
}

struct Directory {
    /// Only ever cloned, so no panic can leave it half changed.
    zip: AssertUnwindSafe<ZipArchive<Cursor>>,
    names: Vec<String>,
    /// The archive's own number for each name.
    numbers: Vec<usize>,
    has_duplicates: bool,
}

/// An open archive. Clones share it, and can read on any thread.
#[derive(Clone)]
pub(crate) struct Archive(Arc<Directory>);

/// One file of an archive.
pub(crate) struct ArchiveEntry {
    zip: ZipArchive<Cursor>,
    number: usize,
}

struct Unpacked<R>(R);

impl<R: Read> Read for Unpacked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| damaged("zip", error))
    }
}

impl ArchiveEntry {
    /// Its contents from the start, and the length that the archive claims for them.
    pub fn reader(&mut self) -> io::Result<(Box<dyn io::Read + '_>, u64)> {
        check_readable(&self.zip.by_index_data(self.number)?).map_err(io::Error::other)?;
        let file = self.zip.by_index(self.number)?;
        let length = file.size();
        Ok((Box::new(Unpacked(file)), length))
    }
}

fn check_readable(entry: &ZipFileEntry) -> Result<()> {
    let methods = [
        (CompressionMethod::BZIP2, "bzip2"),
        (CompressionMethod::LZMA, "LZMA"),
        (CompressionMethod::XZ, "xz"),
        (CompressionMethod::ZSTD, "zstd"),
        (CompressionMethod::PPMD, "PPMd"),
    ];
    let state = match entry.compression() {
        _ if entry.encrypted() => "encrypted".to_owned(),
        CompressionMethod::STORE | CompressionMethod::DEFLATE | CompressionMethod::DEFLATE64 => return Ok(()),
        other => {
            let name = methods.iter().find(|(method, _)| *method == other).map_or("a rare method", |(_, name)| name);
            format!("compressed with {name}")
        }
    };
    let message = format!("the archive's entry is {state}, which objrush does not read; unpack it first");
    Err(Error::new(ErrorKind::Unsupported, message))
}

/// An entry's name, with `/` between its parts.
fn name_of(entry: &ZipFileEntry, encoding: Option<&'static Encoding>) -> ZipResult<String> {
    const MARKED_AS_UTF8: u16 = 1 << 11;
    let raw = entry.name_raw();
    // macOS writes UTF-8 without the mark. Pairs of GBK can pass for UTF-8 too, but hardly ever for its longer sequences.
    let is_utf8 = |encoding: &&'static Encoding| {
        entry.flags().as_u16() & MARKED_AS_UTF8 != 0
            || str::from_utf8(raw)
                .is_ok_and(|name| encoding.is_single_byte() || name.chars().any(|own| own.len_utf8() > 2))
    };
    let decoded = encoding
        .filter(|encoding| !is_utf8(encoding))
        .and_then(|encoding| encoding.decode_without_bom_handling_and_without_replacement(raw));
    Ok(decoded.map_or_else(|| entry.name(), Ok)?.replace('\\', "/"))
}

impl Archive {
    pub(crate) fn open(volume: Volume, encoding: Option<&'static Encoding>) -> Result<Self> {
        let unreadable = |error: zip::result::ZipError| Error::io("read the zip archive", error.into());
        let zip = ZipArchive::new(Cursor::new(Arc::new(volume))).map_err(unreadable)?;
        if zip.len() > MOST_ENTRIES {
            let message = format!("the archive has {} entries, more than the limit of {MOST_ENTRIES}", zip.len());
            return Err(Error::new(ErrorKind::Limit, message));
        }
        let mut names = Vec::new();
        let mut numbers = Vec::new();
        let mut places = HashMap::new();
        let mut has_duplicates = zip.has_duplicate_names();
        for number in 0..zip.len() {
            let name = zip.by_index_data(number).and_then(|entry| name_of(&entry, encoding)).map_err(unreadable)?;
            let is_finder_note = name.split('/').any(|part| part == "__MACOSX" || part.starts_with("._"));
            if name.ends_with('/') || is_finder_note {
                continue;
            }
            // Names that differ in the archive can be alike here. The last counts, as it would after unpacking.
            let place = *places.entry(name.clone()).or_insert(names.len());
            if place < names.len() {
                has_duplicates = true;
                numbers[place] = number;
            } else {
                names.push(name);
                numbers.push(number);
            }
        }
        Ok(Self(Arc::new(Directory { zip: AssertUnwindSafe(zip), names, numbers, has_duplicates })))
    }

    /// Whether a file is hidden by a later one of the same name.
    pub fn has_duplicates(&self) -> bool {
        self.0.has_duplicates
    }

    /// The names of its files, with `/` between their parts.
    pub fn names(&self) -> &[String] {
        &self.0.names
    }

    pub(crate) fn entry(&self, index: usize) -> ArchiveEntry {
        ArchiveEntry { zip: self.0.zip.0.clone(), number: self.0.numbers[index] }
    }

    /// The contents of the file with this index into [`Self::names`], which may have at most `limit` bytes.
    pub fn read(&self, index: usize, limit: u64) -> io::Result<Vec<u8>> {
        let mut entry = self.entry(index);
        let (reader, claimed) = entry.reader()?;
        let mut bytes = Vec::new();
        if claimed > limit || reader.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
            return Err(io::Error::other(format!("it is larger than the limit of {} MiB", limit >> 20)));
        }
        Ok(bytes)
    }
}
