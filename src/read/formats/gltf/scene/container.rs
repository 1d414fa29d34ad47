//! Finds the JSON and the binary chunk of a file, and parses the JSON.

use std::borrow::Cow;

use serde::Deserialize;

use super::schema::{About, Gltf};
use super::{cause, damaged};
use crate::assets::Resolver;
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::printable::quoted;
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::exec::storage::bytes::Bytes;
use crate::read::formats::gltf::GLB_MAGIC;
use crate::text::lines::BYTE_ORDER_MARK;

const HEADER_BYTES: usize = 12;
const CHUNK_HEADER_BYTES: usize = 8;
/// An empty object of two bytes takes about [`OBJECT_BYTES`] once it is parsed, so their number is limited.
const MOST_OBJECTS: u64 = 1 << 25;
const OBJECT_BYTES: u64 = 128;

pub(super) struct Container {
    json: Bytes,
    pub binary: Option<Bytes>,
}

fn word(file: &[u8], offset: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*file.get(offset..)?.first_chunk()?) as usize)
}

fn other_version(version: &str) -> Error {
    Error::new(ErrorKind::Unsupported, format!("this is glTF version {version}, and objrush reads version 2"))
}

impl Container {
    pub fn open(file: &Bytes, skip_invalid: bool, warnings: &mut Warnings) -> Result<Self> {
        if !file.starts_with(GLB_MAGIC) {
            return Ok(Self { json: file.clone(), binary: None });
        }
        let (Some(version), Some(declared)) = (word(file, 4), word(file, 8)) else {
            return Err(damaged(format!("the file is cut: a GLB starts with 12 bytes, and it has {}", file.len())));
        };
        if version != 2 {
            return Err(other_version(&version.to_string()));
        }
        let cut_message = || format!("the file is cut: the GLB declares {declared} bytes, but has {}", file.len());
        let cut = || damaged(cut_message()).at_byte(file.len() as u64);
        let is_cut = declared > file.len();

        // A chunk's type, and as much of its contents as the file has.
        let chunk = |offset: usize| {
            let length = word(file, offset)?;
            let kind = file.get(offset + 4..offset + CHUNK_HEADER_BYTES)?;
            let start = offset + CHUNK_HEADER_BYTES;
            Some((kind, length, file.slice(start..file.len().min(start.saturating_add(length)))))
        };
        let json = match chunk(HEADER_BYTES) {
            Some((b"JSON", length, json)) if json.len() == length => json,
            _ if is_cut => return Err(cut()),
            _ => return Err(damaged("the GLB does not start with a whole JSON chunk").at_byte(HEADER_BYTES as u64)),
        };
        let mut end = HEADER_BYTES + CHUNK_HEADER_BYTES + json.len();
        let mut binary = None;
        if let Some((b"BIN\0", _, contents)) = chunk(end) {
            end += CHUNK_HEADER_BYTES + contents.len();
            binary = Some(contents);
        }
        if is_cut && !skip_invalid {
            return Err(cut().skippable());
        }
        if is_cut {
            warnings.add(WarningKind::SkippedInvalid, None, cut_message);
        } else if let surplus @ 1.. = file.len() - end.max(declared) {
            let note = format!("passed over {surplus} bytes that the header does not declare");
            warnings.add_note(WarningKind::SurplusData, note);
        }
        Ok(Self { json, binary })
    }

    /// The JSON as UTF-8. Some exporters write names in another encoding, or pad with zeros.
    pub fn text(&self, resolver: &Resolver, warnings: &mut Warnings) -> Cow<'_, str> {
        let text = self.json.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&self.json);
        let text = &text[..text.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)];
        if let Ok(text) = str::from_utf8(text) {
            return text.into();
        }
        if resolver.settings.encoding.is_none() {
            let message = || "the JSON is not UTF-8, and no other encoding was given".into();
            warnings.add(WarningKind::NameEncoding, None, message);
        }
        String::from_utf8_lossy(&resolver.decoded(text)).into_owned().into()
    }
}

pub(super) fn parse(text: &str, memory_limit: Option<u64>) -> Result<Gltf<'_>> {
    let objects = memchr::memchr2_iter(b'{', b'[', text.as_bytes()).count() as u64;
    if objects > MOST_OBJECTS {
        let message = format!("the JSON has {objects} objects and arrays, more than the limit of {MOST_OBJECTS}");
        return Err(Error::new(ErrorKind::Limit, message));
    }
    if let Some(limit) = memory_limit.filter(|&limit| objects * OBJECT_BYTES > limit) {
        return Err(Error::over_memory_limit(limit));
    }
    let error = match serde_json::from_str::<Gltf>(text) {
        Ok(gltf) => return check_version(&gltf.asset).map(|()| gltf),
        Err(error) => error,
    };
    if error.is_eof() {
        return Err(damaged(format!("the file is cut: its JSON ends early, after {} bytes", text.len())));
    }
    // Version 1 has objects where version 2 has arrays.
    #[derive(Deserialize)]
    struct AnyVersion {
        asset: About,
    }
    if let Ok(any) = serde_json::from_str::<AnyVersion>(text) {
        check_version(&any.asset)?;
    }
    Err(Error::new(ErrorKind::Syntax, format!("the JSON is not valid glTF: {}", cause(error))))
}

fn check_version(about: &About) -> Result<()> {
    if about.version.is_null() {
        return Err(Error::new(ErrorKind::Syntax, "the JSON is not valid glTF: it has no `asset.version`"));
    }
    let version = about.version.as_str().map_or_else(|| about.version.to_string(), str::to_owned);
    if version.split('.').next() != Some("2") {
        return Err(other_version(&quoted(version.as_bytes())));
    }
    Ok(())
}
