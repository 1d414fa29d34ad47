//! LAZ: each piece of the output is one chunk, which the `laz` crate compresses.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use laz::laszip::{ChunkTable, ChunkTableEntry};
use laz::record::{LayeredPointRecordCompressor, RecordCompressor, SequentialPointRecordCompressor};
use laz::{LazItemType, LazVlr, LazVlrBuilder};

use super::pack::Packer;
use super::{LAZ_FORMAT, LasOutput};
use crate::diagnostics::error::Result;
use crate::encode::Encoder;
use crate::encode::sections::Section;
use crate::mesh::Mesh;
use crate::mesh::las::laz::items_of;
use crate::mesh::las::set_value_at;
use crate::mesh::las::vlr::{LASZIP, Vlr};

/// Where the LASzip record's items start. Each has a type, a size and a version of two bytes each.
const ITEMS_AT: usize = 34;
const INFALLIBLE: &str = "the crate's own items compress into memory";

pub(super) fn write(encoder: &mut Encoder, mesh: &Mesh) -> Result<()> {
    let mut output = LasOutput::new(encoder, mesh, &LAZ_FORMAT)?;
    let builder = LazVlrBuilder::new(items_of(output.packer.plan.format, output.preamble.header.extra_bytes()));
    let vlr = if output.packer.drops_points() {
        builder.with_variable_chunk_size().build()
    } else {
        builder.with_fixed_chunk_size(output.piece_points as u32).build()
    };
    output.preamble.header.is_compressed = true;
    output.preamble.vlrs.push(laszip_record(&vlr));

    let chunks = Mutex::new(BTreeMap::new());
    let points = Section::positions(mesh, output.piece_points, |rows, out| {
        let point_count = compress(&output.packer, &vlr, rows.clone(), out);
        let entry = ChunkTableEntry { point_count, byte_count: out.len() as u64 };
        chunks.lock().unwrap_or_else(PoisonError::into_inner).insert(rows.start, entry);
    });
    // The points start with the offset of the chunk table, which follows them.
    let offset_at = output.preamble.points_start();
    let file = encoder.write_sections(&[Section::fixed(vec![0; offset_at + 8]), points])?;
    let mut table = ChunkTable::default();
    let mut table_start = offset_at as u64 + 8;
    for entry in chunks.into_inner().unwrap_or_else(PoisonError::into_inner).into_values() {
        if entry.point_count > 0 {
            table.push(entry);
            table_start += entry.byte_count;
        }
    }
    let mut bytes = Vec::new();
    table.write_to(&mut bytes, &vlr).expect(INFALLIBLE);
    file.write_at(&bytes, table_start)?;
    file.write_at(&table_start.to_le_bytes(), offset_at as u64)?;
    output.finish(&file, table_start + bytes.len() as u64)
}

fn laszip_record(vlr: &LazVlr) -> Vlr {
    let mut data = Vec::new();
    vlr.write_to(&mut data).expect(INFALLIBLE);
    // The crate calls its wave packets version 2. They are those of version 1, the only one that LASzip accepts.
    if let Some(index) = vlr.items().iter().position(|item| item.item_type() == LazItemType::WavePacket13) {
        set_value_at(&mut data, ITEMS_AT + 6 * index + 4, 1u16);
    }
    Vlr::new(LASZIP, LazVlr::DESCRIPTION, data)
}

/// Appends the chunk of `rows`, unless it would be empty, and returns its number of points.
fn compress(packer: &Packer, vlr: &LazVlr, rows: Range<usize>, out: &mut Vec<u8>) -> u64 {
    let mut compressor: Box<dyn RecordCompressor<&mut Vec<u8>>> = if packer.plan.format.is_extended() {
        Box::new(LayeredPointRecordCompressor::new(out))
    } else {
        Box::new(SequentialPointRecordCompressor::new(out))
    };
    compressor.set_fields_from(vlr.items()).expect(INFALLIBLE);
    let mut count = 0;
    packer.pack(rows, &mut |records| {
        compressor.compress_many(records).expect(INFALLIBLE);
        count += records.len() / packer.plan.record_bytes;
    });
    if count > 0 {
        compressor.done().expect(INFALLIBLE);
    }
    count as u64
}
