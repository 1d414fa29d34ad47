//! Gets the bytes of buffers and of their views: from the GLB, from data URIs, or from files beside the model.
//!
//! A buffer is opened only when it is needed, since the fallback of compressed data need not exist.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;

use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::{CONTROLS, percent_decode_str, utf8_percent_encode};

use super::compressed::Unpacked;
use super::schema::{Gltf, Whole};
use super::storage::CopyStorage;
use super::{Checked, cause, checked, damaged, entry};
use crate::assets::{Asset, Finder, Found, Sought};
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::printable::quoted;
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::exec::storage::bytes::Bytes;
use crate::exec::storage::file::is_remote;
use crate::exec::storage::mapping::Mapping;
use crate::read::formats::ReadRequest;
use crate::read::input::Io;

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true),
);
/// Any bytes pass for vertices. Without this rule a stranger's model could pull a private file near it into an output.
const BUFFER_EXTENSIONS: [&str; 4] = ["bin", "glbin", "glbuf", "drc"];
/// Up to this size, one read is cheaper than setting up a mapping.
const SMALL_FILE: u64 = 256 << 10;
/// A scene may have this many vertices and elements, and [`ROWS_PER_BYTE`] more for each byte of its files.
const FREE_ROWS: u64 = 1 << 22;
const ROWS_PER_BYTE: u64 = 1000;

pub(super) struct LoadedBuffers<'a> {
    pub gltf: &'a Gltf<'a>,
    pub request: &'a ReadRequest<'a>,
    pub storage: CopyStorage<'a>,
    pub unpacked: Unpacked,
    pub warnings: Warnings,
    /// How many indices of sparse accessors have been checked.
    pub sparse_rows: u64,
    file: Bytes,
    binary_chunk: Option<Bytes>,
    finder: Option<Finder>,
    opened: HashMap<usize, Checked<Bytes>>,
    /// By [`Found::identity`], since many buffers may name one file.
    files: HashMap<(usize, usize, PathBuf), Bytes>,
    /// No more than this is taken from a file.
    longest_buffer: u64,
    /// The bytes of those files and of the model's own.
    pub stored_bytes: u64,
}

/// The media type and the contents of a data URI.
fn data_of(uri: &str) -> Option<(&str, &str)> {
    let (scheme, rest) = uri.split_at_checked(5)?;
    scheme.eq_ignore_ascii_case("data:").then(|| rest.split_once(',').unwrap_or((rest, "")))
}

/// The path that a URI names, unless it holds the data itself. Its escapes stay: the search for files undoes them.
pub(super) fn path_of(uri: &str) -> Option<Vec<u8>> {
    if uri.is_empty() || data_of(uri).is_some() {
        return None;
    }
    let mut path = String::new();
    for letter in uri.chars() {
        if letter.is_control() {
            path.extend(utf8_percent_encode(letter.encode_utf8(&mut [0; 4]), CONTROLS));
        } else {
            path.push(letter);
        }
    }
    Some(path.into_bytes())
}

impl<'a> LoadedBuffers<'a> {
    pub fn new(gltf: &'a Gltf<'a>, request: &'a ReadRequest<'a>, file: &Bytes, binary_chunk: Option<Bytes>) -> Self {
        Self {
            gltf,
            request,
            storage: CopyStorage::new(request),
            unpacked: Unpacked::default(),
            warnings: Warnings::default(),
            sparse_rows: 0,
            file: file.clone(),
            binary_chunk,
            finder: None,
            opened: HashMap::new(),
            files: HashMap::new(),
            longest_buffer: gltf.buffers.iter().map(|buffer| buffer.byte_length.0 as u64).max().unwrap_or(0),
            stored_bytes: file.len() as u64,
        }
    }

    /// The most vertices and elements that the files so far may stand for.
    pub fn most_rows(&self) -> u64 {
        FREE_ROWS + ROWS_PER_BYTE * self.stored_bytes
    }

    /// Fails if instancing, compression or a mere count makes the scene absurdly larger than its files.
    pub fn check_rows(&self, rows: u64) -> Result<()> {
        if rows <= self.most_rows() {
            return Ok(());
        }
        let message = format!(
            "the scene has more vertices and elements than the limit of {} for files of {} bytes",
            self.most_rows(),
            self.stored_bytes
        );
        Err(Error::new(ErrorKind::Limit, message))
    }

    /// Everything that may be mapped.
    pub fn loaded(&self) -> Vec<Bytes> {
        [&self.file, &self.unpacked.bytes].into_iter().chain(self.opened.values().flatten()).cloned().collect()
    }

    /// The bytes of a view, unpacked if they were compressed.
    pub fn view(&mut self, index: usize) -> Result<Bytes> {
        let view = entry(&self.gltf.buffer_views, "bufferViews", index)?;
        if view.extensions.meshopt.is_some() {
            return self.unpacked.view(index);
        }
        self.range(index, view.buffer, view.byte_offset, view.byte_length)
    }

    /// The part of a buffer that the view with this number names.
    pub fn range(&mut self, view: usize, Whole(buffer): Whole, start: Whole, length: Whole) -> Result<Bytes> {
        let bytes = self.buffer(buffer)?;
        let end = start.0.saturating_add(length.0);
        if end <= bytes.len() {
            return Ok(bytes.slice(start.0..end));
        }
        let declared = self.gltf.buffers[buffer].byte_length.0;
        let found = bytes.len();
        Err(damaged(if found < declared {
            format!("`buffers[{buffer}]` is cut: it declares {declared} bytes, but has {found}")
        } else {
            format!("`bufferViews[{view}]` ends at byte {end}, but `buffers[{buffer}]` has {found}")
        }))
    }

    fn buffer(&mut self, index: usize) -> Result<Bytes> {
        if !self.opened.contains_key(&index) {
            let bytes = checked(self.open(index))?;
            self.opened.insert(index, bytes);
        }
        self.opened[&index].clone().map_err(damaged)
    }

    fn open(&mut self, index: usize) -> Result<Bytes> {
        let buffer = entry(&self.gltf.buffers, "buffers", index)?;
        if buffer.uri.is_empty() {
            let chunk = self.binary_chunk.clone().filter(|_| index == 0);
            chunk.ok_or_else(|| damaged(format!("`buffers[{index}]` has no `uri`, and no chunk of the file holds it")))
        } else if let Some(path) = path_of(&buffer.uri) {
            self.external(&path, buffer.byte_length.0 as u64)
        } else {
            self.decode_data(&buffer.uri, &format!("buffers[{index}]"))
        }
    }

    /// The contents of the data URI of `owner`.
    pub fn decode_data(&mut self, uri: &str, owner: &str) -> Result<Bytes> {
        let (media_type, text) = data_of(uri).unwrap_or_default();
        let unreadable = |error| damaged(format!("the data URI of `{owner}` is damaged: {}", cause(error)));
        let plain: std::borrow::Cow<[u8]> = percent_decode_str(text).into();
        let expected = plain.len() as u64;
        if media_type.to_ascii_lowercase().ends_with(";base64") {
            let mut decoder = base64::read::DecoderReader::new(plain.trim_ascii(), &BASE64);
            self.storage.copy(&mut decoder, expected, &unreadable)
        } else {
            self.storage.copy(&mut &plain[..], expected, &unreadable)
        }
    }

    fn external(&mut self, path: &[u8], declared: u64) -> Result<Bytes> {
        let Found { asset, identity, .. } = self.find(path)?;
        if let Some(known) = self.files.get(&identity) {
            return Ok(known.clone());
        }
        let unreadable = |error| Error::io(&format!("read the buffer {}", quoted(path)), error);
        let most = self.longest_buffer;
        let bytes = match self.mapped(&asset).map_err(unreadable)? {
            Some(bytes) => bytes.slice(0..most.min(bytes.len() as u64) as usize),
            None => {
                let copy = |reader: &mut dyn Read| self.storage.copy(&mut reader.take(most), declared, &unreadable);
                asset.stream(copy).map_err(unreadable)??
            }
        };
        self.stored_bytes += bytes.len() as u64;
        self.files.insert(identity, bytes.clone());
        Ok(bytes)
    }

    /// The file's mapping, unless it is better read.
    fn mapped(&self, asset: &Asset) -> io::Result<Option<Bytes>> {
        let io = self.request.setup.input.io;
        let Some(path) = asset.on_disk().filter(|_| io != Io::Read) else { return Ok(None) };
        if path.metadata()?.len() <= SMALL_FILE {
            return Ok(None);
        }
        let file = File::open(path)?;
        if io == Io::Auto && is_remote(&file) {
            return Ok(None);
        }
        Ok(Mapping::new(&file).ok().map(Bytes::new))
    }

    fn find(&mut self, path: &[u8]) -> Result<Found> {
        let finder = self.finder.get_or_insert_with(|| Finder::new(self.request.assets));
        let found = finder.find(Sought::Buffer, b"", path);
        let mut refusals = Warnings::default();
        finder.warn_of_refused(None, &mut refusals);
        let failure = |kind: io::ErrorKind, reason: &str| {
            Error::io(&format!("read the buffer {}", quoted(path)), io::Error::new(kind, reason))
        };
        let Some(found) = found else {
            let reason = match refusals.get(WarningKind::OutsideAsset) {
                Some(refusal) => return Err(failure(io::ErrorKind::PermissionDenied, refusal.message())),
                None if path.starts_with(b"http:") || path.starts_with(b"https:") => "objrush downloads nothing",
                None if finder.has_nowhere_to_look() => "no folder to look in was given",
                None if self.request.assets.settings.is_confined => {
                    "there is no such file where assets are confined to"
                }
                None => "there is no such file",
            };
            return Err(failure(io::ErrorKind::NotFound, reason));
        };
        let is_buffer = |real: &std::path::Path| {
            real.extension().is_some_and(|own| BUFFER_EXTENSIONS.iter().any(|known| own.eq_ignore_ascii_case(known)))
        };
        if !found.real_path().is_none_or(is_buffer) {
            let reason = "a file is opened as a buffer only if its name ends in .bin, .glbin, .glbuf or .drc";
            return Err(failure(io::ErrorKind::PermissionDenied, reason));
        }
        self.warnings.absorb(&mut refusals, 0);
        if found.is_guess {
            let message = || format!("took `{}` for the buffer {}", found.asset.shown(), quoted(path));
            self.warnings.add(WarningKind::GuessedLibrary, None, message);
        }
        Ok(found)
    }
}
