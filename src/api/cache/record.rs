//! What a cache holds beside the mesh: the render buffers, the images that were inside the model, and a record of the load.
//!
//! The record is JSON in the file's last array, and its checksum is in the header. So a file that is written in place,
//! whose start is new and whose end is not, never passes.

use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::stamp::Stamp;
use crate::assets::Resolver;
use crate::diagnostics::warning::Warning;
use crate::dump::Extras;
use crate::exec::storage::bytes::Bytes;
use crate::mesh::{DataType, Mesh};
use crate::ops::RenderBuffers;

/// The metadata key of the record's checksum.
const MARK: &str = "cache";
const RECORD: &str = "cache.record";
const BUFFER_PREFIX: &str = "cache.buffers.";
const IMAGE_PREFIX: &str = "cache.images.";

pub(super) fn is_cache(extras: &Extras) -> bool {
    extras.metadata.iter().any(|(key, _)| key == MARK)
}

fn mark(record: &[u8]) -> (String, String) {
    (MARK.to_owned(), format!("{:08x}", crc32fast::hash(record)))
}

pub(super) fn extras(mesh: &Mesh, buffers: &RenderBuffers, key: &str, buffer_stamps: &[Option<Stamp>]) -> Extras {
    let mut arrays = Vec::new();
    let mut shared = json!({});
    for (name, data_type, width, bytes) in buffers.parts().into_iter().filter(|part| !part.3.is_empty()) {
        match mesh.arrays().find(|array| std::ptr::eq(array.bytes, &*bytes)) {
            Some(array) => shared[name] = array.name.into(),
            None => arrays.push((format!("{BUFFER_PREFIX}{name}"), data_type, width, bytes)),
        }
    }
    let images = mesh.resolver().embedded();
    for (number, bytes) in images.values().enumerate().filter(|(_, bytes)| !bytes.is_empty()) {
        arrays.push((format!("{IMAGE_PREFIX}{number}"), DataType::U8, 1, bytes.clone()));
    }
    let warning = |own: &Warning| json!([own.kind().name(), own.count(), own.file(), own.line(), own.message()]);
    let record = json!({
        "key": key,
        "libraries": mesh.resolver().lookups(),
        "format": mesh.format().map(|format| format.name()),
        "warnings": mesh.warnings().iter().map(warning).collect::<Value>(),
        "unshown_textures": mesh.resolver().unshown_textures(),
        "images": images.keys().collect::<Vec<_>>(),
        "gltf_buffers": mesh.resolver().buffers(),
        "gltf_buffer_stamps": format!("{buffer_stamps:?}"),
        "shared": shared,
    });
    let record = record.to_string().into_bytes();
    let metadata = vec![mark(&record)];
    arrays.push((RECORD.to_owned(), DataType::U8, 1, Bytes::new(record)));
    Extras { arrays, metadata }
}

/// The result of the recorded load, if a load with this key, that finds its files with `resolver`, would give the same.
pub(super) fn restore(
    mut mesh: Mesh,
    extras: &Extras,
    key: &str,
    resolver: impl FnOnce() -> Option<Resolver>,
) -> Option<(Mesh, RenderBuffers)> {
    let array = |name: &str| extras.arrays.iter().find(|array| array.0 == name).map(|array| array.3.clone());
    let text = array(RECORD).filter(|text| extras.metadata.contains(&mark(text)))?;
    let record = serde_json::from_slice::<Value>(&text).ok().filter(|record| record["key"] == key)?;

    let implied = mesh.resolver().implied_material().cloned();
    let mut assets = resolver()?;
    assets.set_implied_material(implied);
    assets.restore_unshown_textures(member(&record, "unshown_textures")?).ok()?;
    if !assets.restore_lookups(member(&record, "libraries")?) {
        return None;
    }
    assets.note_buffers(member(&record, "gltf_buffers")?);
    if record["gltf_buffer_stamps"] != format!("{:?}", Stamp::of_buffers(&assets)) {
        return None;
    }
    let images: Vec<PathBuf> = member(&record, "images")?;
    let contents = (0..).map(|number: usize| array(&format!("{IMAGE_PREFIX}{number}")).unwrap_or_default());
    assets.set_embedded(images.into_iter().zip(contents).collect());
    mesh.set_resolver(assets);
    mesh.format = record["format"].as_str()?.parse().ok();
    mesh.warnings = warnings(&record)?;

    let part = |name: &str| match record["shared"][name].as_str() {
        Some(own) => mesh.arrays.iter().find(|(id, _)| id.name() == own).map(|(_, bytes)| bytes.clone()),
        None => array(&format!("{BUFFER_PREFIX}{name}")),
    };
    let buffers = RenderBuffers::from_parts(|name| part(name).unwrap_or_default()).ok()?;
    Some((mesh, buffers))
}

fn member<T: DeserializeOwned>(record: &Value, name: &str) -> Option<T> {
    T::deserialize(&record[name]).ok()
}

fn warnings(record: &Value) -> Option<Vec<Warning>> {
    let stored: Vec<(String, _, _, _, _)> = member(record, "warnings")?;
    stored.into_iter().map(|(kind, count, file, line, text)| Warning::restore(&kind, count, file, line, text)).collect()
}
