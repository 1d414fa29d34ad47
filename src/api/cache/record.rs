//! What a cache holds beside the mesh: the render buffers, the images that were inside the model, and a record of the load.
//!
//! The record is JSON in the file's last array, and its checksum is in the header. So a file that is written in place,
//! whose start is new and whose end is not, never passes.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::stamp::Stamp;
use crate::assets::{Lookup, Resolver};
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

#[derive(Serialize, Deserialize)]
struct LoadRecord {
    key: String,
    libraries: Vec<Lookup>,
    format: Option<String>,
    warnings: Vec<StoredWarning>,
    unshown_textures: [Vec<Vec<u8>>; 2],
    images: Vec<PathBuf>,
    gltf_buffers: Vec<Vec<u8>>,
    gltf_buffer_stamps: String,
    /// The render buffers that are arrays of the mesh, each with the name of that array.
    shared: BTreeMap<String, String>,
}

/// The kind, count, file, line and message.
type StoredWarning = (String, u64, Option<String>, Option<u64>, String);

pub(super) fn is_cache(extras: &Extras) -> bool {
    extras.metadata.iter().any(|(key, _)| key == MARK)
}

fn mark(record: &[u8]) -> (String, String) {
    (MARK.to_owned(), format!("{:08x}", crc32fast::hash(record)))
}

pub(super) fn extras(mesh: &Mesh, buffers: &RenderBuffers, key: &str, buffer_stamps: &[Option<Stamp>]) -> Extras {
    let mut arrays = Vec::new();
    let mut shared = BTreeMap::new();
    for (name, data_type, width, bytes) in buffers.parts().into_iter().filter(|part| !part.3.is_empty()) {
        match mesh.arrays().find(|array| std::ptr::eq(array.bytes, &*bytes)) {
            Some(array) => drop(shared.insert(name.to_owned(), array.name.to_owned())),
            None => arrays.push((format!("{BUFFER_PREFIX}{name}"), data_type, width, bytes)),
        }
    }
    let images = mesh.resolver().embedded();
    for (number, bytes) in images.values().enumerate().filter(|(_, bytes)| !bytes.is_empty()) {
        arrays.push((format!("{IMAGE_PREFIX}{number}"), DataType::U8, 1, bytes.clone()));
    }
    let stored = |warning: &Warning| {
        let file = warning.file().map(str::to_owned);
        (warning.kind().name().to_owned(), warning.count(), file, warning.line(), warning.message().to_owned())
    };
    let resolver = mesh.resolver();
    let record = LoadRecord {
        key: key.to_owned(),
        libraries: resolver.lookups().to_vec(),
        format: mesh.format().map(|format| format.name().to_owned()),
        warnings: mesh.warnings().iter().map(stored).collect(),
        unshown_textures: resolver.unshown_textures().map(|paths| paths.into_iter().map(<[u8]>::to_vec).collect()),
        images: images.keys().cloned().collect(),
        gltf_buffers: resolver.buffers().to_vec(),
        gltf_buffer_stamps: format!("{buffer_stamps:?}"),
        shared,
    };
    // A path that is not UTF-8 cannot be recorded. The empty record then matches no load.
    let record = serde_json::to_vec(&record).unwrap_or_default();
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
    let record = serde_json::from_slice::<LoadRecord>(&text).ok().filter(|record| record.key == key)?;

    let implied = mesh.resolver().implied_material().cloned();
    let mut assets = resolver()?;
    assets.set_implied_material(implied);
    assets.restore_unshown_textures(record.unshown_textures).ok()?;
    if !assets.restore_lookups(record.libraries) {
        return None;
    }
    assets.note_buffers(record.gltf_buffers);
    if record.gltf_buffer_stamps != format!("{:?}", Stamp::of_buffers(&assets)) {
        return None;
    }
    let contents = (0..).map(|number: usize| array(&format!("{IMAGE_PREFIX}{number}")).unwrap_or_default());
    assets.set_embedded(record.images.into_iter().zip(contents).collect());
    mesh.set_resolver(assets);
    mesh.format = record.format?.parse().ok();
    let restored = |(kind, count, file, line, text): StoredWarning| Warning::restore(&kind, count, file, line, text);
    mesh.warnings = record.warnings.into_iter().map(restored).collect::<Option<_>>()?;

    let part = |name: &str| match record.shared.get(name) {
        Some(own) => mesh.arrays.iter().find(|(id, _)| id.name() == own).map(|(_, bytes)| bytes.clone()),
        None => array(&format!("{BUFFER_PREFIX}{name}")),
    };
    let buffers = RenderBuffers::from_parts(|name| part(name).unwrap_or_default()).ok()?;
    Some((mesh, buffers))
}
