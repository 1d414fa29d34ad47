//! Decodes rows of binary data.
//!
//! Rows whose lists have the same lengths have their members at the same offsets, so a run of them is converted one
//! member at a time. In an input with random access, all rows are assumed to be as long as the first until one is not,
//! which lets workers find their chunks without reading the rows before.

use bytemuck::Pod;

use super::row::{Number, RowFault, RowSink, RowValues};
use super::{ListRole, Member, MemberGroup, MemberTarget, RowTable};
use crate::diagnostics::error::{Error, ErrorKind, Result, reserve};
use crate::diagnostics::warning::WarningKind;
use crate::mesh::DataType;
use crate::mesh::properties::with_scalar;
use crate::read::ingest::{ChunkMesh, DecodeParams, Decoder, InputLayout, Pass, RunningTotals};
use crate::read::input::{Chunk, Chunking};
use crate::read::kernel::scan::LineCounts;

/// Rows are converted this many bytes at a time, which stay in the first-level cache from member to member.
const BLOCK_BYTES: usize = 16 << 10;

#[derive(Clone, Copy)]
pub(crate) struct BinaryRows<'a> {
    table: &'a RowTable,
    layout: &'a InputLayout,
    is_big_endian: bool,
    /// The rows of earlier tables.
    first_row: u64,
    /// The row size that was assumed in splitting the chunks, if the header does not fix it.
    guessed_size: Option<usize>,
}

/// Skips any bytes after the last row. Fails if they show that the rows were longer than `tables` say.
pub(crate) fn check_surplus(pass: &mut Pass, tables: &[RowTable]) -> Result<()> {
    if pass.is_stopped() || RowTable::at_row(tables, pass.totals().rows).is_some() {
        return Ok(());
    }
    let (surplus, is_blank) = pass.feed().drain()?;
    if is_blank {
        return Ok(());
    }
    let cause = match tables.iter().find(|table| table.rows > 1 && surplus.is_multiple_of(table.rows)) {
        Some(table) => format!("{} for each of the {} {}", surplus / table.rows, table.rows, table.noun),
        // If faces are read from the wrong offsets, most of the bytes that are taken for their counts are 0.
        None if pass.warnings().get(WarningKind::ShortElement).is_some() => "and faces lack corners".into(),
        None => {
            let message = || format!("passed over {surplus} bytes that the header does not declare");
            pass.warnings().add(WarningKind::SurplusData, None, message);
            return Ok(());
        }
    };
    let message = format!("the rows are longer than the header declares: {surplus} bytes are left over, {cause}");
    Err(Error::new(ErrorKind::Syntax, message).with_help("the header lacks a property, or gives one too small a type"))
}

/// Reads the rows of `table`, or as many as the input has.
pub(crate) fn read(pass: &mut Pass, table: &RowTable, layout: &InputLayout, is_big_endian: bool) -> Result<()> {
    let first_row = pass.totals().rows;
    let rows = BinaryRows { table, layout, is_big_endian, first_row, guessed_size: None };
    let measure = |bytes: &[u8]| rows.measure(bytes, |_| {});
    let left = |pass: &Pass| table.rows - (pass.totals().rows - first_row);
    if let Some(size) = measure(&[]) {
        return pass.run(Chunking::Records { size, left: table.rows }, &rows);
    }
    if pass.feed().is_random_access() {
        let start = pass.feed().position();
        pass.run(Chunking::VariableRecords { measure: &measure, left: table.rows.min(1) }, &rows)?;
        if let size @ 1.. = (pass.feed().position() - start) as usize {
            pass.run(Chunking::Records { size, left: left(pass) }, &BinaryRows { guessed_size: Some(size), ..rows })?;
        }
    }
    pass.run(Chunking::VariableRecords { measure: &measure, left: left(pass) }, &rows)
}

/// Where in a row a member's values are.
#[derive(Clone, Copy)]
struct MemberSpan {
    offset: usize,
    count: usize,
}

/// Consecutive rows of `size` bytes that have their members at the same offsets.
#[derive(Clone, Copy)]
struct RowBlock<'a> {
    bytes: &'a [u8],
    size: usize,
    spans: &'a [MemberSpan],
}

#[inline(always)]
fn load<T: Pod, const BIG: bool>(bytes: &[u8]) -> T {
    let mut value: T = bytemuck::pod_read_unaligned(&bytes[..size_of::<T>()]);
    if BIG {
        bytemuck::bytes_of_mut(&mut value).reverse();
    }
    value
}

impl RowBlock<'_> {
    fn rows(&self) -> usize {
        self.bytes.len() / self.size
    }

    /// Converts `N` neighbouring values from `offset` on in each row, into the start of each `width` slots.
    #[inline(always)]
    fn copy<S: Pod, T, const N: usize, const BIG: bool>(
        &self,
        offset: usize,
        out: &mut [T],
        width: usize,
        convert: impl Fn(S) -> T,
    ) {
        assert!(offset + N * size_of::<S>() <= self.size && N <= width);
        let one = |row: &[u8], slots: &mut [T]| {
            let values = &row[offset..offset + N * size_of::<S>()];
            (0..N).for_each(|place| slots[place] = convert(load::<S, BIG>(&values[place * size_of::<S>()..])));
        };
        let rows = self.bytes.chunks_exact(self.size);
        if width == N {
            rows.zip(out.as_chunks_mut::<N>().0).for_each(|(row, slots)| one(row, slots))
        } else {
            rows.zip(out.chunks_mut(width)).for_each(|(row, slots)| one(row, slots))
        }
    }
}

/// Converts the values at `$places`, each with its type, of every row into `$out`.
macro_rules! gather {
    ($rows:expr, $block:expr, $places:expr, $out:expr, $target:ty) => {{
        let places: &[(usize, DataType)] = $places;
        let (first, data_type) = places[0];
        let is_triple = !$rows.is_big_endian && *places == [0, 1, 2].map(|own| (first + own * data_type.size(), data_type));
        match data_type {
            DataType::F32 if is_triple => $block.copy::<f32, _, 3, false>(first, $out, 3, |own| own as $target),
            DataType::F64 if is_triple => $block.copy::<f64, _, 3, false>(first, $out, 3, |own| own as $target),
            DataType::U8 if is_triple => $block.copy::<u8, _, 3, false>(first, $out, 3, |own| own as $target),
            DataType::U32 if is_triple => $block.copy::<u32, _, 3, false>(first, $out, 3, |own| own as $target),
            DataType::I32 if is_triple => $block.copy::<i32, _, 3, false>(first, $out, 3, |own| own as $target),
            _ => {
                for (place, &(offset, data_type)) in places.iter().enumerate() {
                    with_scalar!(data_type, S => if $rows.is_big_endian {
                        $block.copy::<S, _, 1, true>(offset, &mut $out[place..], places.len(), |own| own as $target)
                    } else {
                        $block.copy::<S, _, 1, false>(offset, &mut $out[place..], places.len(), |own| own as $target)
                    })
                }
            }
        }
    }};
}

#[allow(clippy::unnecessary_cast)]
impl BinaryRows<'_> {
    #[inline]
    fn number(&self, bytes: &[u8], data_type: DataType) -> Number {
        let load_in_order = |big: Number, little: Number| if self.is_big_endian { big } else { little };
        match data_type {
            DataType::F32 => load_in_order(Number::F32(load::<_, true>(bytes)), Number::F32(load::<_, false>(bytes))),
            DataType::F64 => load_in_order(Number::F64(load::<_, true>(bytes)), Number::F64(load::<_, false>(bytes))),
            _ => with_scalar!(data_type, T => {
                Number::Whole(if self.is_big_endian { load::<T, true>(bytes) } else { load::<T, false>(bytes) } as i128)
            }),
        }
    }

    /// The size of the row that `bytes` start with, or `None` if they end before its last count. `note` is called for
    /// each member.
    ///
    /// A count that is negative or over the limit is taken as 0 here, so that the row is refused before it is read into
    /// memory.
    #[inline]
    fn measure(&self, bytes: &[u8], mut note: impl FnMut(MemberSpan)) -> Option<usize> {
        self.table.members.iter().try_fold(0usize, |offset, member| {
            let (span, item) = match *member {
                Member::Scalar(item) => (MemberSpan { offset, count: 1 }, item),
                Member::List { count, item, role } => {
                    let stated = self.number(bytes.get(offset..offset.checked_add(count.size())?)?, count).whole()?;
                    let length = if (0..=role.longest()).contains(&stated) { stated as usize } else { 0 };
                    (MemberSpan { offset: offset + count.size(), count: length }, item)
                }
            };
            note(span);
            Some(span.offset.saturating_add(span.count.saturating_mul(item.size())))
        })
    }

    /// How many rows from the start of `bytes` on have the first one's counts.
    #[inline(always)]
    fn run_length(&self, bytes: &[u8], size: usize, spans: &[MemberSpan]) -> usize {
        let mut length = bytes.len() / size;
        for (member, span) in self.table.members.iter().zip(spans) {
            let Member::List { count, .. } = member else { continue };
            let place = span.offset - count.size()..span.offset;
            let mut rows = bytes[..length * size].chunks_exact(size);
            let other = match bytes[place.clone()] {
                [stated] => rows.position(|row| row[place.start] != stated),
                ref stated => rows.position(|row| row[place.clone()].iter().ne(stated)),
            };
            length = other.unwrap_or(length);
        }
        length
    }

    fn gather_f32(&self, block: RowBlock, places: &[(usize, DataType)], out: &mut [f32]) {
        gather!(self, block, places, out, f32)
    }

    fn gather_f64(&self, block: RowBlock, places: &[(usize, DataType)], out: &mut [f64]) {
        gather!(self, block, places, out, f64)
    }

    /// The type must have at most 32 bits. Negative values become larger than any valid index.
    fn gather_u32(&self, block: RowBlock, places: &[(usize, DataType)], out: &mut [u32]) {
        gather!(self, block, places, out, u32)
    }

    /// The places of the items of the list that has `wanted` as its role.
    fn items(&self, spans: &[MemberSpan], wanted: ListRole) -> Vec<(usize, DataType)> {
        let list = self.table.members.iter().zip(spans).find_map(|(member, span)| match *member {
            Member::List { item, role, .. } if role == wanted => Some((item, span)),
            _ => None,
        });
        list.map_or(Vec::new(), |(item, span)| {
            (0..span.count).map(|own| (span.offset + own * item.size(), item)).collect()
        })
    }

    /// Converts the block one member at a time. Returns false, and changes nothing, if it must be read row by row
    /// instead.
    fn convert(&self, block: RowBlock, sink: &mut RowSink) -> Result<bool> {
        let table = self.table;
        let is_usual = |(member, span): (&Member, &MemberSpan)| match *member {
            Member::List { role: ListRole::Corners, item, .. } => {
                (3..=64).contains(&span.count) && item.size() <= 4 && item != DataType::F32
            }
            Member::List { role: ListRole::Texcoords, .. } => span.count <= 128,
            Member::List { role: ListRole::Color, .. } => span.count == 0,
            Member::List { role, .. } => role == ListRole::Unused && span.count > 0,
            Member::Scalar(_) => true,
        };
        let is_rare = table.has_target(MemberTarget::Ends) || !table.halves.is_empty();
        if block.rows() < 4 || is_rare || !table.members.iter().zip(block.spans).all(is_usual) {
            return Ok(false);
        }
        let corners = self.items(block.spans, ListRole::Corners);
        let texcoords = self.items(block.spans, ListRole::Texcoords);
        if table.has_role(ListRole::Texcoords) && texcoords.len() != 2 * corners.len() {
            return Ok(false);
        }
        if !corners.is_empty() && !self.convert_corners(block, &corners, &texcoords, sink) {
            return Ok(false);
        }
        table.groups.iter().try_for_each(|group| self.convert_group(block, group, sink))?;
        if !corners.is_empty() {
            sink.part.faces().add(corners.len() as u32, block.rows());
        }
        Ok(true)
    }

    fn convert_corners(
        &self,
        block: RowBlock,
        corners: &[(usize, DataType)],
        texcoords: &[(usize, DataType)],
        sink: &mut RowSink,
    ) -> bool {
        let count = block.rows() * corners.len();
        let indices = &mut sink.part.faces().indices[0];
        let start = indices.len();
        let slots = indices.lengthen(count);
        self.gather_u32(block, corners, slots);
        let greatest = sink.params.kernel.enter(
            #[inline(always)]
            || slots.iter().copied().fold(0, u32::max),
        );
        indices.truncate(start);
        if u64::from(greatest) >= self.table.vertex_count.min(1 << 31) {
            return false;
        }
        if !texcoords.is_empty() {
            self.gather_f32(block, texcoords, sink.part.texcoords.lengthen(2 * count));
            sink.index_last_texcoords(count);
        }
        sink.part.faces().indices[0].lengthen(count);
        true
    }

    fn convert_group(
        &self,
        block: RowBlock,
        MemberGroup { target, members }: &MemberGroup,
        sink: &mut RowSink,
    ) -> Result<()> {
        let place = |&member: &u16| (block.spans[usize::from(member)].offset, self.table.type_of(member));
        let places: Vec<_> = members.iter().map(place).collect();
        let (offset, data_type) = places[0];
        let params = sink.params;
        if let Some(array) = target.floats(sink.part, params) {
            let slots = array.lengthen(block.rows() * places.len());
            self.gather_f32(block, &places, slots);
            params.kernel.enter(
                #[inline(always)]
                || target.scale(slots, params),
            );
            return Ok(());
        }
        match *target {
            MemberTarget::Extra(index) => {
                let extra = &self.layout.extra_columns[index];
                let array = sink.part.padded_extra_column(index, extra, RowTable::owned_rows(extra, sink.part));
                with_scalar!(data_type, T => if self.is_big_endian {
                    block.copy::<T, T, 1, true>(offset, array.lengthen(block.rows()), 1, |own| own)
                } else {
                    block.copy::<T, T, 1, false>(offset, array.lengthen(block.rows()), 1, |own| own)
                });
            }
            MemberTarget::Texture => {
                for (skipped, row) in (0..).zip(block.bytes.chunks_exact(block.size)) {
                    sink.set_texture(
                        self.table,
                        self.number(&row[offset..], data_type).whole().unwrap_or(-1),
                        skipped,
                    )?;
                }
            }
            _ => {
                let mut positions = vec![[0.0; 3]; block.rows()];
                self.gather_f64(block, &places, positions.as_flattened_mut());
                sink.part.push_f64_positions(&positions, params);
            }
        }
        Ok(())
    }

    /// Fills the sink's row, and returns what is wrong with it, if anything.
    fn parse(&self, bytes: &[u8], spans: &[MemberSpan], sink: &mut RowSink) -> Result<Option<RowFault>> {
        let row = &mut sink.row;
        row.start(self.table);
        for (place, (member, span)) in self.table.members.iter().zip(spans).enumerate() {
            let is_half = self.table.halves.contains(&(place as u16));
            let value = |offset: usize, own: DataType| match self.number(&bytes[offset..], own) {
                Number::Whole(bits) if is_half => Number::F32(half::f16::from_bits(bits as u16).to_f32()),
                number => number,
            };
            let (count, item, role) = match *member {
                Member::List { count, item, role } => (count, item, role),
                Member::Scalar(own) => {
                    row.scalars[place] = value(span.offset, own);
                    continue;
                }
            };
            let stated = self.number(&bytes[span.offset - count.size()..], count).whole().unwrap_or(0);
            if stated < 0 {
                return Ok(Some(RowFault {
                    kind: ErrorKind::Syntax,
                    message: format!("a list has the length {stated}"),
                }));
            }
            if stated > role.longest() {
                return Ok(Some(RowFault::overlong_list(role, stated)));
            }
            let values = (0..span.count).map(|own| value(span.offset + own * item.size(), item));
            match role {
                ListRole::Corners | ListRole::Line | ListRole::Strips => {
                    let index =
                        |value: Number| value.whole().and_then(|whole| whole.try_into().ok()).unwrap_or(i64::MAX);
                    reserve(&mut row.indices, span.count)?;
                    row.indices.extend(values.map(index));
                }
                ListRole::Texcoords => {
                    reserve(&mut row.texcoords, span.count)?;
                    row.texcoords.extend(values.map(Number::to_f32));
                }
                ListRole::Color => row.color.extend(values.take(5).map(Number::to_f32)),
                ListRole::Unused => {}
            }
        }
        Ok(sink.validate(self.table))
    }

    /// Reads the block a row at a time. `start` is its offset in the chunk.
    fn read_singly(&self, block: RowBlock, chunk_offset: u64, start: usize, sink: &mut RowSink) -> Result<()> {
        for (own, bytes) in block.bytes.chunks_exact(block.size).enumerate() {
            let Some(RowFault { kind, message }) = self.parse(bytes, block.spans, sink)? else {
                sink.keep(self.table, None)?;
                continue;
            };
            let offset = (start + own * block.size) as u64;
            let number = sink.params.before.rows + sink.part.rows + own as u64 + 1 - self.first_row;
            let message =
                format!("row {number} of the {}, at byte {}: {message}", self.table.noun, chunk_offset + offset);
            // The end of a row that is over the limit has not been looked for, so the next cannot be found.
            if kind == ErrorKind::Limit {
                return Err(Error::new(kind, message).at_byte(offset));
            }
            if !sink.params.skip_invalid {
                return Err(Error::new(kind, message).at_byte(offset).skippable());
            }
            sink.part.warnings.add(WarningKind::SkippedInvalid, None, || format!("skipped {message}"));
            sink.keep_placeholder(self.table)?;
        }
        Ok(())
    }
}

impl<'a> BinaryRows<'a> {
    /// For a file that has only this table.
    pub fn little_endian(table: &'a RowTable, layout: &'a InputLayout) -> Self {
        Self { table, layout, is_big_endian: false, first_row: 0, guessed_size: None }
    }

    /// Decodes the rows that `bytes` holds. `offset` is their place in the input, for messages.
    pub fn decode_rows(&self, bytes: &[u8], offset: u64, params: &DecodeParams, part: &mut ChunkMesh) -> Result<()> {
        let mut sink = RowSink { layout: self.layout, params, part, row: RowValues::default() };
        let mut spans = Vec::new();
        let mut start = 0;
        while start < bytes.len() {
            spans.clear();
            let size = self.measure(&bytes[start..], |span| spans.push(span));
            let is_expected = |&size: &usize| self.guessed_size.unwrap_or(size) == size && size <= bytes.len() - start;
            let Some(size) = size.filter(is_expected) else {
                sink.part.stop = Some(start);
                break;
            };
            let ahead = &bytes[start..bytes.len().min(start + BLOCK_BYTES.max(64 * size.min(BLOCK_BYTES)).max(size))];
            let block = RowBlock { bytes: &ahead[..size * self.run_length(ahead, size, &spans)], size, spans: &spans };
            if !self.convert(block, &mut sink)? {
                self.read_singly(block, offset, start, &mut sink)?;
            }
            sink.part.rows += block.rows() as u64;
            start += block.bytes.len();
        }
        Ok(())
    }
}

impl Decoder for BinaryRows<'_> {
    fn decode(&self, chunk: &Chunk, params: &DecodeParams, part: &mut ChunkMesh) -> Result<LineCounts> {
        self.decode_rows(chunk.bytes(), chunk.offset(), params, part).map(|()| LineCounts::default())
    }

    /// The number of a row is used only in the warning that it was skipped.
    fn is_still_valid(&self, part: &ChunkMesh, guessed: &RunningTotals, actual: &RunningTotals) -> bool {
        guessed.rows == actual.rows || part.warnings.get(WarningKind::SkippedInvalid).is_none()
    }
}
