//! Writes a dump. Its bytes depend on the mesh alone.

use std::cmp::Reverse;
use std::ops::{ControlFlow, Range};

use crc32fast::Hasher;

use crate::diagnostics::error::Result;
use crate::formats::dump::{CHECKSUM_PREFIX, VERSION};
use crate::mesh::Encoding;
use crate::mesh::schema::{ArrayId, PerArray};
use crate::pipeline::{Control, Stage};
use crate::storage::bytes::{BLOCK_BYTES, blocks};
use crate::storage::column::Stored;
use crate::storage::output::Output;

/// The arrays start at a multiple of this.
const ALIGNMENT: usize = 64;

struct Entry<'a> {
    id: ArrayId,
    stored: &'a Stored,
    offset: usize,
}

/// A block on its way to the file.
#[derive(Default)]
struct Block {
    entry: usize,
    length: u64,
    checksum: Hasher,
    buffer: Vec<u8>,
}

pub(crate) fn write(arrays: &PerArray<Stored>, encoding: Encoding, output: &Output, control: &Control) -> Result<()> {
    // The format allows no gaps, so the widest types go first to keep every array aligned.
    let mut present: Vec<_> = arrays.iter().filter(|(_, stored)| stored.len() > 0).collect();
    present.sort_by_key(|(id, _)| Reverse(id.data_type(encoding.precision).size()));
    let (mut entries, mut total) = (Vec::new(), 0);
    for (id, stored) in present {
        entries.push(Entry { id, stored, offset: total });
        total += stored.len();
    }
    // Checksums have a fixed width, so the header's length is known before they are.
    let mut checksums = vec![Hasher::new(); entries.len()];
    let (start, mut done) = (header(&entries, &checksums, encoding).len(), 0);
    let numbered = entries.iter().enumerate();
    let mut pieces =
        numbered.flat_map(|(index, entry)| blocks(entry.stored.len(), BLOCK_BYTES).map(move |range| (index, range)));
    control.run(
        if total > BLOCK_BYTES { 16 } else { 1 },
        || Ok(pieces.next()),
        |(index, range): (usize, Range<usize>), block: &mut Block| {
            (block.entry, block.length, block.checksum) = (index, range.len() as u64, Hasher::new());
            let offset = (start + entries[index].offset + range.start) as u64;
            entries[index].stored.visit(range, &mut block.buffer, |bytes| {
                block.checksum.update(bytes);
                output.write_at(bytes, offset)
            })?
        },
        |block| {
            checksums[block.entry].combine(&block.checksum);
            done += block.length;
            control.report(Stage::Writing, done, Some(total as u64));
            Ok(ControlFlow::Continue(()))
        },
        |_| Ok(()),
    )?;
    output.write_at(&header(&entries, &checksums, encoding), 0)
}

/// The length, the JSON with its keys in a fixed order, and the padding.
fn header(entries: &[Entry], checksums: &[Hasher], encoding: Encoding) -> Vec<u8> {
    let mut metadata = vec![r#""format":"objrush""#.to_owned(), format!(r#""version":"{VERSION}""#)];
    metadata.push(format!(r#""color_scale":"{}""#, encoding.color_scale.maximum()));
    if let Some([x, y, z]) = encoding.origin {
        let origin = format!("{x},{y},{z}");
        metadata.push(format!(
            r#""origin":"{origin}","{CHECKSUM_PREFIX}origin":"{:08x}""#,
            crc32fast::hash(origin.as_bytes())
        ));
    }
    let mut arrays = String::new();
    for (Entry { id, stored, offset }, checksum) in entries.iter().zip(checksums) {
        let (name, data_type, end) = (id.name(), id.data_type(encoding.precision).name(), offset + stored.len());
        let rows = stored.len() / id.row_bytes(encoding.precision);
        let shape = if id.width() == 1 { format!("[{rows}]") } else { format!("[{rows},{}]", id.width()) };
        arrays += &format!(r#","{name}":{{"dtype":"{data_type}","shape":{shape},"data_offsets":[{offset},{end}]}}"#);
        metadata.push(format!(r#""{CHECKSUM_PREFIX}{name}":"{:08x}""#, checksum.clone().finalize()));
    }
    let json = format!(r#"{{"__metadata__":{{{}}}{arrays}}}"#, metadata.join(","));
    let length = (8 + json.len()).next_multiple_of(ALIGNMENT) - 8;
    [&(length as u64).to_le_bytes(), format!("{json:length$}").as_bytes()].concat()
}
