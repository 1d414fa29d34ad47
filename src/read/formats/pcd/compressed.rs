//! `binary_compressed`: one LZF block, which holds all values of the first field, then all of the second, and so on.

use super::header::PcdHeader;
use super::plan::PcdPlan;
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::exec::Context;
use crate::exec::storage::bytes::Bytes;
use crate::exec::storage::column::{Column, Destination, Stored};
use crate::read::formats::ReadRequest;
use crate::read::formats::guarded::guarded;
use crate::read::formats::rows::binary::BinaryRows;
use crate::read::formats::rows::cut_message;
use crate::read::ingest::{Consumer, Pass};
use crate::read::input::Input;

/// How far back LZF can refer.
const HISTORY_BYTES: usize = 8192;
/// The most bytes that one LZF token holds as they are.
const LONGEST_LITERAL: usize = 32;
/// How much is unpacked at a time.
const PIECE_BYTES: usize = 1 << 20;

fn damaged(cause: &str) -> Error {
    Error::new(ErrorKind::Corrupt, format!("the compressed points are damaged: {cause}"))
}

pub(super) fn read<'a, 'c>(
    request: &ReadRequest<'a>,
    input: Input,
    header: &PcdHeader,
    plan: &'a PcdPlan,
    consumer: Option<Consumer<'c>>,
) -> Result<Pass<'a, 'c>> {
    let setup = request.setup;
    let limit = setup.settings.memory_limit.filter(|_| matches!(request.kept, Destination::Memory));
    let file = input.into_bytes(request.kept, limit, setup.context)?;
    let sizes: Vec<usize> = header.fields.iter().filter(|own| !own.is_padding()).map(|own| own.bytes()).collect();
    let row_bytes: usize = sizes.iter().sum();
    let length = header.points.saturating_mul(row_bytes as u64);
    if let Some(limit) = limit.filter(|&limit| length > limit) {
        return Err(Error::over_memory_limit(limit));
    }
    // A small file can unpack to 88 times its size, which a caller that keeps no arrays does not expect.
    let is_large = length > setup.context.budget.largest_passing_input();
    let destination = match (request.kept, setup.destination, setup.context.scratch_folder()) {
        (Destination::Memory, Destination::Nowhere, Some(folder)) if is_large => Destination::Spool(folder),
        _ => request.kept.clone(),
    };
    let fields = match length {
        0 => Stored::default(),
        _ => unpack(&block(&file.slice(header.bytes..file.len()), length)?, length, &destination, setup.context)?,
    };

    let points = header.points as usize;
    let step = setup.input.chunk_bytes.div_ceil(row_bytes);
    let decoder = BinaryRows::little_endian(&plan.table, &plan.layout);
    let mut pass = Pass::new(setup, Input::for_tasks(file.len()), &plan.layout, consumer)?;
    pass.run_tasks(points.div_ceil(step), &|task, params, part| {
        let first = task * step;
        let count = step.min(points - first);
        let mut rows = vec![0; count * row_bytes];
        let mut buffer = Vec::new();
        let mut offset = 0;
        for &size in sizes.iter().filter(|&&size| size > 0) {
            let start = offset * points + first * size;
            fields.visit(start..start + count * size, &mut buffer, |values| match size {
                // A constant size makes the copy one instruction.
                4 => scatter(values, 4, &mut rows[offset..], row_bytes),
                _ => scatter(values, size, &mut rows[offset..], row_bytes),
            })?;
            offset += size;
        }
        decoder.decode_rows(&rows, 0, params, part)?;
        plan.finish(params, part);
        Ok(())
    })?;
    Ok(pass)
}

/// Copies each value of `size` bytes to the start of a row.
#[inline(always)]
fn scatter(values: &[u8], size: usize, rows: &mut [u8], row_bytes: usize) {
    for (row, value) in rows.chunks_mut(row_bytes).zip(values.chunks_exact(size)) {
        row[..size].copy_from_slice(value);
    }
}

/// The LZF block, which follows its packed and its unpacked size. The latter must be `length`.
fn block(data: &Bytes, length: u64) -> Result<Bytes> {
    let cut = |declared: u64| {
        Error::new(ErrorKind::Syntax, cut_message("bytes after its header", declared, data.len() as u64))
    };
    let sizes = data.get(..8).ok_or_else(|| cut(8))?;
    let [packed, unpacked] = bytemuck::pod_read_unaligned::<[u32; 2]>(sizes).map(|size| u64::from(u32::from_le(size)));
    if unpacked != length {
        return Err(damaged(&format!("they declare {unpacked} bytes, but the header's points take {length}")));
    }
    if 8 + packed > data.len() as u64 {
        return Err(cut(8 + packed));
    }
    Ok(data.slice(8..8 + packed as usize))
}

/// The crate unpacks only whole blocks, allocates whatever size it is told, and fails beyond 2 GiB. So it gets pieces
/// whose size has been measured. Each starts with the end of the output so far as literals, for its tokens to refer to.
fn unpack(block: &Bytes, length: u64, destination: &Destination, context: &Context) -> Result<Stored> {
    let column = Column::new(destination);
    let mut history = Vec::new();
    let mut start = 0;
    while start < block.len() {
        context.check_cancelled()?;
        let (packed, unpacked) = measure_piece(&block[start..])?;
        if column.len() + unpacked as u64 > length {
            return Err(damaged(&format!("they unpack to more than the {length} bytes that they declare")));
        }
        let mut piece = Vec::new();
        for literal in history.chunks(LONGEST_LITERAL) {
            piece.push(literal.len() as u8 - 1);
            piece.extend_from_slice(literal);
        }
        block.visit(start..start + packed, |tokens| piece.extend_from_slice(tokens));
        let output = guarded("the LZF block", || {
            lzf::decompress(&piece, history.len() + unpacked)
                .map_err(|_| damaged("they refer to bytes before their start"))
        })?;
        column.claim(unpacked as u64)?.write(&output[history.len()..])?;
        history = output[output.len().saturating_sub(HISTORY_BYTES)..].to_vec();
        start += packed;
    }
    if column.len() < length {
        return Err(damaged(&format!("they declare {length} bytes, but unpack to {}", column.len())));
    }
    Ok(column.finish())
}

/// The packed and the unpacked size of the first tokens.
fn measure_piece(tokens: &[u8]) -> Result<(usize, usize)> {
    let (mut packed, mut unpacked) = (0, 0);
    while packed < tokens.len() && unpacked < PIECE_BYTES {
        let control = usize::from(tokens[packed]);
        let (token, output) = match control >> 5 {
            0 => (control + 2, control + 1),
            7 => (3, 9 + usize::from(tokens.get(packed + 1).copied().unwrap_or(0))),
            short => (2, short + 2),
        };
        packed += token;
        unpacked += output;
    }
    if packed > tokens.len() {
        return Err(damaged("their last token is cut"));
    }
    Ok((packed, unpacked))
}
