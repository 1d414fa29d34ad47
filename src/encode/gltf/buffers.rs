//! The binary data, and the files around it: a GLB, or a `.gltf` with `.bin` files beside it.

use std::io::{self, BufWriter, Write};
use std::sync::Arc;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde::Serialize;

use super::json::BufferJson;
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::encode::Encoder;
use crate::exec::Context;
use crate::publish::OutputFile;

/// Many readers stop at 2 GiB.
const LARGEST_BIN: u64 = i32::MAX as u64;
const LARGEST_GLB: u64 = u32::MAX as u64;
/// The file's header, and that of the JSON chunk.
const GLB_HEAD: u64 = 20;
const CHUNK_HEAD: u64 = 8;
/// Less data than this is moved behind the JSON in no time.
const LEAST_WRITTEN_IN_PLACE: u64 = 4 << 20;

/// A stretch of a buffer.
#[derive(Clone, Copy)]
pub(super) struct BufferRange {
    pub buffer: u32,
    pub offset: u64,
    pub length: u64,
}

/// A stretch of a file that one thread is to fill.
pub(super) struct FileRange {
    output: Arc<OutputFile>,
    offset: u64,
}

impl FileRange {
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.output.write_at(bytes, self.offset)?;
        self.offset += bytes.len() as u64;
        Ok(())
    }
}

struct Buffer {
    output: Arc<OutputFile>,
    /// Its file's name, unless it is part of a GLB.
    uri: Option<String>,
    /// Where it starts in `output`.
    start: u64,
    length: u64,
}

pub(super) struct Buffers {
    is_embedded: bool,
    buffers: Vec<Buffer>,
    /// Those of images and animations.
    pub views: Vec<BufferRange>,
}

pub(super) fn uri(path: &[u8]) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'/');
    percent_encode(path, RESERVED).to_string()
}

pub(super) fn too_large(encoder: &Encoder) -> Error {
    let error = Error::new(ErrorKind::Limit, "the mesh does not fit a GLB, which is under 4 GiB");
    error.in_file(&encoder.sink.name()).with_help("write a .gltf, whose buffers are split into .bin files")
}

/// About how many bytes each part of a GLB will have.
pub(super) struct Forecast {
    pub json: u64,
    /// The least that the primitives will take.
    pub geometry: u64,
    pub images: u64,
}

impl Buffers {
    pub fn separate(encoder: &mut Encoder) -> Result<Self> {
        if encoder.is_stream() {
            return Err(Error::invalid("glTF is several files, so it cannot go to a stream").with_help("write a GLB"));
        }
        Ok(Self { is_embedded: false, buffers: Vec::new(), views: Vec::new() })
    }

    /// A GLB's JSON comes first but is known last. Where it is tiny beside the data, room is left for it, so that the
    /// data is written only once. Otherwise the data waits in a temporary file.
    pub fn embedded(encoder: &mut Encoder, forecast: Forecast) -> Result<Self> {
        if GLB_HEAD + CHUNK_HEAD + forecast.geometry > LARGEST_GLB {
            return Err(too_large(encoder));
        }
        let data = forecast.geometry + forecast.images;
        let (output, start) = if data >= LEAST_WRITTEN_IN_PLACE && forecast.json <= data / 50 {
            (encoder.main_file()?, GLB_HEAD + forecast.json.next_multiple_of(4) + CHUNK_HEAD)
        } else {
            (encoder.sink.scratch_file(&encoder.context)?, 0)
        };
        let buffer = Buffer { output, uri: None, start, length: 0 };
        Ok(Self { is_embedded: true, buffers: vec![buffer], views: Vec::new() })
    }

    pub fn is_embedded(&self) -> bool {
        self.is_embedded
    }

    /// Lengthens a buffer by a multiple of four bytes.
    pub fn reserve(&mut self, encoder: &mut Encoder, length: u64) -> Result<(BufferRange, FileRange)> {
        if !self.is_embedded && self.buffers.last().is_none_or(|last| last.length + length > LARGEST_BIN) {
            let (name, output) = encoder.side_file("bin", &|name| format!(r#""uri":"{}""#, uri(name)).into())?;
            self.buffers.push(Buffer { output, uri: Some(uri(&name)), start: 0, length: 0 });
        }
        let index = self.buffers.len() - 1;
        let buffer = &mut self.buffers[index];
        let view = BufferRange { buffer: index as u32, offset: buffer.length, length };
        buffer.length += length;
        if GLB_HEAD + CHUNK_HEAD + buffer.length > LARGEST_GLB {
            return Err(too_large(encoder));
        }
        Ok((view, FileRange { output: buffer.output.clone(), offset: buffer.start + view.offset }))
    }

    /// Stores `bytes`, and returns their index in [`Self::views`].
    pub fn add(&mut self, encoder: &mut Encoder, bytes: &[u8]) -> Result<usize> {
        let padded = bytes.len().next_multiple_of(4);
        let (view, mut place) = self.reserve(encoder, padded as u64)?;
        place.write(bytes)?;
        place.write(&[0; 3][..padded - bytes.len()])?;
        self.views.push(BufferRange { length: bytes.len() as u64, ..view });
        Ok(self.views.len() - 1)
    }

    pub fn describe(&self) -> impl Iterator<Item = BufferJson<'_>> {
        let used = self.buffers.iter().filter(|buffer| buffer.length > 0);
        used.map(|buffer| BufferJson { byte_length: buffer.length, uri: buffer.uri.as_deref(), extensions: None })
    }

    /// Writes the JSON. In a GLB it goes into the space that was left for it if it fits well, and otherwise the main
    /// file is started anew and the data is copied behind it.
    pub fn write_main(&self, encoder: &mut Encoder, json: &impl Serialize) -> Result<()> {
        let context = &encoder.context.clone();
        if !self.is_embedded {
            let output = encoder.main_file()?;
            return write_json(json, context, Some(&output), 0).map(drop);
        }
        let Buffer { output: staged, start, length: data, .. } = &self.buffers[0];
        let room = start.saturating_sub(GLB_HEAD + CHUNK_HEAD);
        let spare = if room > 0 { room.checked_sub(write_json(json, context, None, 0)?) } else { None };
        let is_in_place = spare.is_some_and(|spare| spare <= data / 200 && *data > 0);
        let fresh = if is_in_place { None } else { Some(encoder.main_file()?) };
        let output = fresh.as_ref().unwrap_or(staged);

        let written = write_json(json, context, Some(output), GLB_HEAD)?;
        let padded = if is_in_place { room } else { written.next_multiple_of(4) };
        let mut end = GLB_HEAD + padded;
        let total = end + if *data > 0 { CHUNK_HEAD + data } else { 0 };
        if total > LARGEST_GLB {
            return Err(too_large(encoder));
        }
        let word = |value: u64| (value as u32).to_le_bytes();
        output.write_at(&[*b"glTF", word(2), word(total), word(padded), *b"JSON"].concat(), 0)?;
        output.write_at(&vec![b' '; (padded - written) as usize], GLB_HEAD + written)?;
        let mut append = |bytes: &[u8]| {
            context.check_cancelled()?;
            output.write_at(bytes, end).map(|()| end += bytes.len() as u64)
        };
        if *data > 0 {
            append(&[word(*data), *b"BIN\0"].concat())?;
        }
        if !is_in_place {
            staged.read_back(*start, &mut append)?;
        }
        Ok(())
    }
}

/// Returns the JSON's length. With no output it is only measured.
fn write_json(json: &impl Serialize, context: &Context, output: Option<&OutputFile>, start: u64) -> Result<u64> {
    struct Appender<F>(F);
    impl<F: FnMut(&[u8]) -> Result<()>> Write for Appender<F> {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0(bytes).map(|()| bytes.len()).map_err(io::Error::other)
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let mut length = 0;
    let append = |bytes: &[u8]| {
        context.check_cancelled()?;
        output.map_or(Ok(()), |output| output.write_at(bytes, start + length))?;
        length += bytes.len() as u64;
        Ok(())
    };
    let mut writer = BufWriter::with_capacity(1 << 20, Appender(append));
    let written = serde_json::to_writer(&mut writer, json).map_err(io::Error::from).and_then(|()| writer.flush());
    drop(writer);
    written.map_err(|error| error.downcast().unwrap_or_else(|error| Error::io("write", error)))?;
    Ok(length)
}
