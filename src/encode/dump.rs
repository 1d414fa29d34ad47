//! Writes a dump. Its bytes depend on the mesh alone.

use std::cmp::Reverse;
use std::ops::{ControlFlow, Range};

use crc32fast::Hasher;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::Encoder;
use super::format::{FormatSpec, Implied, TextureStorage, TwoSided};
pub(crate) use super::references::with_paths_for_dump;
use crate::diagnostics::error::Result;
use crate::dump::{Array, CHECKSUM_PREFIX, CRS, Contents, PROPERTY_ORDER, SMOOTHING, UP, VERSION};
use crate::exec::Stage;
use crate::exec::storage::bytes::blocks;
use crate::exec::storage::column::Stored;
use crate::mesh::Mesh;

/// The arrays start at a multiple of this.
const ALIGNMENT: usize = 64;
/// Small enough to stay in cache from its reading to its writing.
const BLOCK_BYTES: usize = 1 << 20;
/// The most blocks in memory at once.
const MOST_OPEN: usize = 16;

struct Entry {
    array: Array,
    offset: usize,
    checksum: Hasher,
}

/// A block on its way to the file.
#[derive(Default)]
struct Block {
    entry: usize,
    length: u64,
    checksum: Hasher,
    buffer: Vec<u8>,
}

pub(super) const FORMAT: FormatSpec = FormatSpec {
    title: "dump",
    extension: "rush",
    write,
    holds_only_f32: false,
    textures: TextureStorage::ByPath,
    two_sided: TwoSided::InMaterials,
    implied: Implied::Kept,
};

fn write(encoder: &mut Encoder, mesh: &Mesh) -> Result<()> {
    let mesh = with_paths_for_dump(encoder, mesh)?;
    write_contents(encoder, &Contents::of(&mesh))
}

/// Writes arrays that need not belong to a mesh in memory.
pub(crate) fn write_contents(encoder: &mut Encoder, contents: &Contents) -> Result<()> {
    let output = encoder.main_file()?;
    let context = &encoder.context;
    let most_open = (context.budget.bytes() / (4 * BLOCK_BYTES)).min(MOST_OPEN);
    let mut entries = arrange(contents);
    let total: usize = entries.iter().map(|entry| entry.array.stored.len()).sum();
    // Checksums have a fixed width, so the header's length is known before they are.
    let start = header(contents, &entries).len();
    let mut checksums = vec![Hasher::new(); entries.len()];
    let mut done = 0;
    let numbered = entries.iter().enumerate();
    let mut pieces = numbered
        .flat_map(|(index, entry)| blocks(entry.array.stored.len(), BLOCK_BYTES).map(move |range| (index, range)));
    context.run(
        if total > BLOCK_BYTES { most_open } else { 1 },
        || Ok(pieces.next()),
        |(index, range): (usize, Range<usize>), block: &mut Block| {
            block.entry = index;
            block.length = range.len() as u64;
            block.checksum = Hasher::new();
            let offset = (start + entries[index].offset + range.start) as u64;
            entries[index].array.stored.visit(range, &mut block.buffer, |bytes| {
                block.checksum.update(bytes);
                output.write_at(bytes, offset)
            })?
        },
        |block| {
            checksums[block.entry].combine(&block.checksum);
            done += block.length;
            context.report(Stage::Writing, done, Some(total as u64));
            Ok(ControlFlow::Continue(()))
        },
        |_| Ok(()),
    )?;
    for (entry, checksum) in entries.iter_mut().zip(checksums) {
        entry.checksum = checksum;
    }
    output.write_at(&header(contents, &entries), 0)
}

/// The format allows no gaps, so the widest types go first to keep every array aligned.
fn arrange(contents: &Contents) -> Vec<Entry> {
    let extras = contents.extras.arrays.iter().map(|(name, data_type, width, bytes)| Array {
        name: name.clone().into(),
        data_type: *data_type,
        width: *width,
        stored: Stored::Bytes(bytes.clone()),
    });
    let mut arrays: Vec<Array> =
        contents.arrays.iter().cloned().chain(extras).filter(|own| own.stored.len() > 0).collect();
    arrays.sort_by_key(|array| Reverse(array.data_type.size()));
    let mut end = 0;
    let place = |array: Array| {
        let offset = end;
        end += array.stored.len();
        Entry { array, offset, checksum: Hasher::new() }
    };
    arrays.into_iter().map(place).collect()
}

/// An object whose keys keep their order.
struct Ordered<V>(Vec<(String, V)>);

impl<V: Serialize> Serialize for Ordered<V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

/// The length, the JSON with its keys in a fixed order, and the padding.
fn header(contents: &Contents, entries: &[Entry]) -> Vec<u8> {
    let member = |key: &str, value: Value| (key.to_owned(), value);
    let checksum = |name: &str, value: u32| member(&format!("{CHECKSUM_PREFIX}{name}"), format!("{value:08x}").into());
    let mut metadata = vec![
        member("format", "objrush".into()),
        member("version", VERSION.to_string().into()),
        member("color_scale", contents.encoding.color_scale.maximum().to_string().into()),
    ];
    let origin = contents.encoding.origin.map(|[x, y, z]| ("origin", format!("{x},{y},{z}")));
    let smoothing = contents.is_flat.then(|| (SMOOTHING, "off".to_owned()));
    let crs = contents.metadata.crs.as_ref().map(|crs| (CRS, crs.to_string()));
    let up = contents.metadata.is_z_up.then(|| (UP, "z".to_owned()));
    for (key, text) in [origin, smoothing, crs, up].into_iter().flatten() {
        metadata.extend([member(key, text.as_str().into()), checksum(key, crc32fast::hash(text.as_bytes()))]);
    }
    if !contents.property_order.is_empty() {
        metadata.push(member(PROPERTY_ORDER, json!(contents.property_order).to_string().into()));
    }
    metadata.extend(contents.extras.metadata.iter().map(|(key, value)| member(key, value.as_str().into())));
    metadata.extend(entries.iter().map(|entry| checksum(&entry.array.name, entry.checksum.clone().finalize())));
    let described = entries.iter().map(|Entry { array: Array { name, data_type, width, stored }, offset, .. }| {
        let rows = stored.len() / (width * data_type.size());
        let members = vec![
            member("dtype", data_type.name().into()),
            member("shape", if *width == 1 { json!([rows]) } else { json!([rows, width]) }),
            member("data_offsets", json!([offset, offset + stored.len()])),
        ];
        (name.to_string(), Ordered(members))
    });
    let whole = Ordered([("__metadata__".to_owned(), Ordered(metadata))].into_iter().chain(described).collect());
    let mut json = serde_json::to_vec(&whole).expect("its keys are strings");
    json.resize((8 + json.len()).next_multiple_of(ALIGNMENT) - 8, b' ');
    [&(json.len() as u64).to_le_bytes(), &json[..]].concat()
}
