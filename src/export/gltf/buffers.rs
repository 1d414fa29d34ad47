//! The binary data: the end of a GLB, or `.bin` files beside a `.gltf`.

use std::fmt::Write;
use std::sync::Arc;

use super::{Export, List};
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::export::guard::file_name;
use crate::storage::bytes::blocks;
use crate::storage::output::Output;

/// Many readers stop at 2 GiB.
const LARGEST_BIN: u64 = i32::MAX as u64;
const LARGEST_GLB: u64 = u32::MAX as u64;
/// The file's header, and that of the JSON chunk.
const GLB_HEAD: u64 = 20;

/// A stretch of a buffer that one thread is to fill.
pub(super) struct Place {
    output: Arc<Output>,
    offset: u64,
}

impl Place {
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.output.write_at(bytes, self.offset)?;
        self.offset += bytes.len() as u64;
        Ok(())
    }
}

struct Buffer {
    output: Arc<Output>,
    /// Its file's name, unless it is part of a GLB.
    uri: Option<String>,
    length: u64,
}

pub(super) struct Buffers {
    /// In a GLB, the room left for the JSON, which comes first but is known last.
    json_room: Option<u64>,
    buffers: Vec<Buffer>,
    views: List,
}

pub(super) fn percent_encoded(path: &[u8]) -> String {
    path.iter().fold(String::new(), |mut uri, &byte| {
        match byte.is_ascii_alphanumeric() || b"-._~/".contains(&byte) {
            true => uri.push(byte.into()),
            false => drop(write!(uri, "%{byte:02X}")),
        }
        uri
    })
}

fn too_large(export: &Export) -> Error {
    let error = Error::new(ErrorKind::Limit, "the mesh does not fit a GLB, which is under 4 GiB");
    error.in_path(export.path).with_help("write a .gltf, whose buffers are split into .bin files")
}

impl Buffers {
    pub fn separate(export: &Export) -> Result<Self> {
        if crate::storage::output::is_special(export.path) {
            return Err(Error::invalid("glTF is several files, so it cannot go to a pipe").with_help("write a GLB"));
        }
        Ok(Self { json_room: None, buffers: Vec::new(), views: List::default() })
    }

    /// `data` is the least that the buffer will hold.
    pub fn embedded(export: &Export, json_room: u64, data: u64) -> Result<Self> {
        let json_room = json_room.next_multiple_of(4);
        if GLB_HEAD + json_room + 8 + data > LARGEST_GLB {
            return Err(too_large(export));
        }
        let buffer = Buffer { output: Arc::new(export.create(export.path)?), uri: None, length: 0 };
        Ok(Self { json_room: Some(json_room), buffers: vec![buffer], views: List::default() })
    }

    pub fn is_embedded(&self) -> bool {
        self.json_room.is_some()
    }

    /// Makes consecutive views with these lengths and targets. Returns the first one's index, and their place.
    pub fn reserve(&mut self, export: &Export, views: &[(u64, Option<u32>)]) -> Result<(usize, Place)> {
        let total = views.iter().map(|view| view.0).sum::<u64>().next_multiple_of(4);
        if !self.is_embedded() && self.buffers.last().is_none_or(|last| last.length + total > LARGEST_BIN) {
            let mut paths = export.side_paths("bin", |name| format!(r#""uri":"{}""#, percent_encoded(name)).into());
            let path = paths.nth(self.buffers.len()).expect("the names are endless");
            let uri = Some(percent_encoded(file_name(&path)));
            self.buffers.push(Buffer { output: Arc::new(export.create(&path)?), uri, length: 0 });
        }
        let (index, first_view) = (self.buffers.len() - 1, self.views.length);
        let (buffer, start) = (&mut self.buffers[index], self.json_room.map_or(0, |room| GLB_HEAD + room + 8));
        let (place, mut offset) =
            (Place { output: buffer.output.clone(), offset: start + buffer.length }, buffer.length);
        buffer.length += total;
        if start + buffer.length > LARGEST_GLB {
            return Err(too_large(export));
        }
        for &(length, target) in views {
            let target = target.map_or(String::new(), |target| format!(r#","target":{target}"#));
            self.views.push(format!(r#"{{"buffer":{index},"byteOffset":{offset},"byteLength":{length}{target}}}"#));
            offset += length;
        }
        Ok((first_view, place))
    }

    /// Writes the JSON, of which `json` has the pieces up to the buffers and their views. Joining them could take
    /// gigabytes.
    pub fn finish(self, export: &mut Export, mut json: Vec<String>) -> Result<()> {
        let mut described = List::default();
        for Buffer { uri, length, .. } in self.buffers.iter().filter(|buffer| buffer.length > 0) {
            let uri = uri.as_ref().map_or(String::new(), |uri| format!(r#","uri":"{uri}""#));
            described.push(format!(r#"{{"byteLength":{length}{uri}}}"#));
        }
        json.extend(
            [self.views.member("bufferViews"), described.member("buffers"), vec!["}".into()]].into_iter().flatten(),
        );
        let data = self.buffers.first().map_or(0, |buffer| buffer.length);
        let outputs =
            self.buffers.into_iter().map(|buffer| Arc::into_inner(buffer.output).expect("every place has been filled"));
        export.outputs.extend(outputs);
        if self.json_room.is_none() {
            export.outputs.push(export.create(export.path)?);
        }
        let (output, mut end) = (&export.outputs[export.outputs.len() - 1], self.json_room.map_or(0, |_| GLB_HEAD));
        let mut append = |bytes: &[u8]| output.write_at(bytes, end).map(|()| end += bytes.len() as u64);
        json.iter().try_for_each(|piece| append(piece.as_bytes()))?;
        let Some(room) = self.json_room else { return Ok(()) };

        let written: u64 = json.iter().map(|piece| piece.len() as u64).sum();
        assert!(written <= room, "the room left for the JSON is an upper bound");
        let padded = if data > 0 { room } else { written.next_multiple_of(4) };
        blocks((padded - written) as usize, 1 << 20).try_for_each(|block| append(&vec![b' '; block.len()]))?;
        let word = |value: u64| (value as u32).to_le_bytes();
        if data > 0 {
            append(&[word(data), *b"BIN\0"].concat())?;
        }
        output.write_at(&[*b"glTF", word(2), word(end + data), word(padded), *b"JSON"].concat(), 0)
    }
}
