//! glTF 2, as JSON or as GLB: the default scene, with every mesh where its nodes put it.

#[cfg(feature = "gltf")]
mod scene;

use super::{Decoded, FormatReader, ReadRequest};
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::read::ingest::Consumer;
use crate::read::input::{Head, Input};
use crate::text::lines::BYTE_ORDER_MARK;

pub(super) const READER: FormatReader = FormatReader { recognise, count_positions: None, read };

const GLB_MAGIC: &[u8] = b"glTF";
/// The members of a glTF come in any order, and one of these is near the start of each large one.
const KEYS: [&str; 7] = ["asset", "accessors", "bufferViews", "buffers", "extensionsUsed", "primitives", "scenes"];

fn recognise(head: Head) -> Result<Option<bool>> {
    if head.bytes.starts_with(GLB_MAGIC) {
        return Ok(Some(true));
    }
    let text = head.bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(head.bytes).trim_ascii_start();
    // The length that starts a dump can look like a brace.
    if !text.starts_with(b"{") || text.iter().take(8).any(|&byte| byte == 0) {
        return Ok(Some(false));
    }
    let has_key = |key: &&str| memchr::memmem::find(text, format!("\"{key}\"").as_bytes()).is_some();
    // A tileset of 3D Tiles has an `asset` too.
    if has_key(&"geometricError") && !KEYS[1..4].iter().any(has_key) {
        return Ok(head.is_final.then_some(false));
    }
    if KEYS.iter().any(has_key) {
        return Ok(Some(true));
    }
    Ok(head.is_final.then_some(false))
}

#[cfg(feature = "gltf")]
fn read(request: &ReadRequest, input: Input, consumer: Option<Consumer>) -> Result<Decoded> {
    Ok(Decoded::Merged(scene::read(request, input, consumer)?.into()))
}

#[cfg(not(feature = "gltf"))]
fn read(_: &ReadRequest, _: Input, _: Option<Consumer>) -> Result<Decoded> {
    Err(lacking("gltf"))
}

#[cfg_attr(feature = "draco", allow(dead_code))]
fn lacking(feature: &str) -> Error {
    Error::new(ErrorKind::Unsupported, format!("this build lacks the `{feature}` feature"))
}
