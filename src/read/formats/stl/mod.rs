//! STL, as text or binary. Each triangle keeps its own three positions.

mod binary;
mod colors;
mod lines;
mod text;

pub(super) use self::binary::{fits_its_length, has_binary_header};
use super::{Decoded, FormatReader, ReadRequest};
use crate::diagnostics::error::Result;
use crate::mesh::schema::List;
use crate::read::ingest::{ChunkMesh, Consumer};
use crate::read::input::{Head, Input};

pub(super) const READER: FormatReader = FormatReader { recognise, count_positions: None, read };

/// How much may lie before the first facet of text.
const LONGEST_HEAD: usize = 64 << 10;

fn recognise(head: Head) -> Result<Option<bool>> {
    Ok(if fits_its_length(head) { Some(true) } else { lines::starts(head) })
}

fn read(request: &ReadRequest, mut input: Input, consumer: Option<Consumer>) -> Result<Decoded> {
    // A file that only its name or the caller calls STL is taken as binary, unless it starts with nothing but text.
    let is_text = input.examine(LONGEST_HEAD, |head| {
        let has_only_text = || head.bytes.iter().take(512).all(|&byte| byte >= b'\t');
        Ok(if fits_its_length(head) {
            Some(false)
        } else {
            let is_text = lines::starts(head).map(|is_sure| is_sure || has_only_text());
            has_binary_header(head).zip(is_text).map(|(is_binary, is_text)| is_text && !is_binary)
        })
    })?;
    let merged = if is_text { text::read(request, input, consumer) } else { binary::read(request, input, consumer) }?;
    Ok(request.conclude(merged))
}

/// Makes triangles of the last `3 * count` positions.
#[inline(always)]
fn add_triangles(part: &mut ChunkMesh, count: usize) {
    let first = (part.count(List::Position) - 3 * count) as u32;
    let faces = part.faces();
    let start = faces.corners();
    faces.indices[0].lengthen(3 * count).iter_mut().enumerate().for_each(|(own, slot)| *slot = first + own as u32);
    faces.note_relative(List::Position as usize, start..start + 3 * count);
    faces.add(3, count);
}
