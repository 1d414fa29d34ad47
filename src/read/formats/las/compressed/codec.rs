//! How a file is compressed, by its LASzip record.

use laz::{DecompressionSelection, LazItem, LazItemType, LazVlr};

use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::mesh::las::laz::items_of;
use crate::mesh::las::value_at;
use crate::mesh::las::vlr::VlrRole;
use crate::read::formats::las::LasFile;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ChunkStyle {
    /// The oldest compressor makes one run of all points, and no table.
    Unchunked,
    /// Each chunk but the last has this many points.
    Fixed(u64),
    /// Only the chunk table knows how many points a chunk has.
    Variable,
    /// Each chunk states its number of points, and the sizes of its layers, which hold a field each.
    Layered,
}

pub(super) struct LazCodec {
    pub items: Vec<LazItem>,
    pub style: ChunkStyle,
    pub record_bytes: usize,
    pub selection: DecompressionSelection,
}

/// What the start of a layered chunk says.
pub(super) struct LayeredChunk {
    pub points: u64,
    /// The size of the whole chunk.
    pub bytes: u64,
}

impl LazCodec {
    pub fn of(file: &LasFile) -> Result<Self> {
        let header = &file.header;
        let corrupt = |message: String| Error::new(ErrorKind::Corrupt, message);
        let record = file.vlrs.all.iter().find(|vlr| vlr.role() == VlrRole::Compression);
        let record =
            record.ok_or_else(|| corrupt("the points are compressed, but no LASzip record says how".into()))?;
        let vlr = LazVlr::from_buffer(&record.data)
            .map_err(|error| corrupt(format!("the LASzip record is damaged: {error}")))?;

        let shapes = |items: &[LazItem]| items.iter().map(|item| (item.item_type(), item.size())).collect::<Vec<_>>();
        if shapes(vlr.items()) != shapes(&items_of(header.format, header.extra_bytes())) {
            let (format, bytes) = (header.format.id(), header.record_bytes);
            return Err(corrupt(format!(
                "the LASzip record does not describe point format {format} with {bytes} bytes"
            )));
        }
        let [compressor, coder] = value_at::<[u16; 2]>(&record.data, 0);
        let versions = if header.format.is_extended() { 3..=4 } else { 1..=2 };
        let is_known = coder == 0 && vlr.items().iter().all(|item| versions.contains(&item.version()));
        let style = match (compressor, header.format.is_extended()) {
            (1, false) if is_known => ChunkStyle::Unchunked,
            (2, false) if is_known && vlr.uses_variable_size_chunks() => ChunkStyle::Variable,
            (2, false) if is_known => ChunkStyle::Fixed(vlr.chunk_size().into()),
            (3, true) if is_known => ChunkStyle::Layered,
            _ => {
                let versions: Vec<u16> = vlr.items().iter().map(LazItem::version).collect();
                let message = format!(
                    "objrush does not read LAZ of compressor {compressor}, coder {coder} and item versions {versions:?}"
                );
                return Err(Error::new(ErrorKind::Unsupported, message));
            }
        };
        let all = DecompressionSelection::all();
        Ok(Self {
            items: vlr.items().clone(),
            style,
            record_bytes: header.record_bytes.into(),
            selection: if file.unpacker.color_at.is_some() { all } else { all.skip_rgb() },
        })
    }

    /// The size of the start of a layered chunk: its first point as it is, its number of points, and each layer's size.
    pub fn layered_header_bytes(&self) -> usize {
        let layers = |item: &LazItem| match item.item_type() {
            LazItemType::Point14 => 9,
            LazItemType::RGBNIR14 => 2,
            LazItemType::Byte14(count) => usize::from(count),
            _ => 1,
        };
        self.record_bytes + 4 + 4 * self.items.iter().map(layers).sum::<usize>()
    }

    /// Reads the [start](Self::layered_header_bytes) of a layered chunk.
    pub fn layered_chunk(&self, start: &[u8]) -> LayeredChunk {
        let mut numbers = start[self.record_bytes..].chunks_exact(4).map(|bytes| u64::from(value_at::<u32>(bytes, 0)));
        LayeredChunk { points: numbers.next().unwrap_or(0), bytes: start.len() as u64 + numbers.sum::<u64>() }
    }
}
