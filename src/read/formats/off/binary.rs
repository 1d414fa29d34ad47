//! Binary OFF. Geomview writes it big-endian, with a count of colour channels after each face. OpenMesh and PMP write
//! it little-endian, without that count. The header does not say which it is, so the data decides.

use super::header::{OffHeader, OffKeyword, unfinished};
use super::vertex::VertexColumns;
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::mesh::DataType;
use crate::read::formats::rows::{ListRole, Member, RowTable, binary};
use crate::read::ingest::{InputLayout, Pass};
use crate::read::input::Head;

/// How much of the vertices, and of the faces, is looked at.
const SAMPLE_BYTES: usize = 1024;
const COUNTS_BYTES: usize = 12;

fn words(bytes: &[u8], is_big_endian: bool) -> impl Iterator<Item = u32> {
    let word = move |&word: &[u8; 4]| if is_big_endian { u32::from_be_bytes(word) } else { u32::from_le_bytes(word) };
    bytes.as_chunks().0.iter().map(word)
}

/// Whether a float has a size that meshes have. Most integers, and most floats in the wrong byte order, do not.
fn is_plausible_float(bits: u32) -> bool {
    let size = f32::from_bits(bits).abs();
    size == 0.0 || (1e-20..1e12).contains(&size)
}

/// `start` is where the counts are, after `lines` lines.
pub(super) fn header(head: Head, keyword: OffKeyword, start: usize, lines: u64) -> Result<Option<OffHeader>> {
    let data = &head.bytes[start..];
    if data.len() < COUNTS_BYTES || (data.len() < COUNTS_BYTES + SAMPLE_BYTES && !head.is_final) {
        return unfinished(head);
    }
    let counts = |is_big_endian: bool| words(&data[..8], is_big_endian).map(u64::from).collect::<Vec<_>>();
    // The byte order that gives smaller counts is usually right, but 65,536 turns into 256. So plausible coordinates
    // decide first.
    let least_vertices = counts(true)[0].min(counts(false)[0]);
    let length = (12 * least_vertices).min(SAMPLE_BYTES as u64) as usize;
    let floats = &data[COUNTS_BYTES..data.len().min(COUNTS_BYTES + length)];
    let oddness = |is_big_endian: bool| {
        let implausible = words(floats, is_big_endian).filter(|&bits| !is_plausible_float(bits)).count();
        (implausible, counts(is_big_endian).iter().sum::<u64>())
    };
    let is_big_endian = oddness(true) <= oddness(false);
    if keyword.has_colors && !is_big_endian {
        let message = "little-endian binary COFF is not supported: it does not say how its colours are stored";
        return Err(Error::new(ErrorKind::Unsupported, message).at_line(lines).with_help("save the mesh as text"));
    }
    let counts = counts(is_big_endian);
    Ok(Some(OffHeader {
        vertices: counts[0],
        faces: counts[1],
        columns: VertexColumns::announced(keyword),
        is_big_endian: Some(is_big_endian),
        bytes: start + COUNTS_BYTES,
        lines,
    }))
}

/// Whether the words are the start of `faces`, with or without a count of each colour's numbers.
fn are_faces(mut words: &[u32], faces: &RowTable, has_color_counts: bool) -> bool {
    let is_all = words.len() < SAMPLE_BYTES / 4;
    for _ in 0..faces.rows {
        let Some((&size, rest)) = words.split_first() else { return !is_all };
        let Some((indices, rest)) = rest.split_at_checked(size as usize) else { return !is_all };
        if size == 0 || indices.iter().any(|&index| u64::from(index) >= faces.vertex_count) {
            return false;
        }
        words = rest;
        if has_color_counts {
            let Some((&channels, rest)) = words.split_first() else { return !is_all };
            let Some((color, rest)) = rest.split_at_checked(channels as usize) else { return !is_all };
            if channels > 4 || !color.iter().all(|&bits| is_plausible_float(bits)) {
                return false;
            }
            words = rest;
        }
    }
    words.is_empty()
}

pub(super) fn read(
    pass: &mut Pass,
    tables: &mut [RowTable; 2],
    layout: &InputLayout,
    is_big_endian: bool,
) -> Result<()> {
    let [vertices, faces] = tables;
    binary::read(pass, vertices, layout, is_big_endian)?;
    if pass.totals().rows < vertices.rows {
        return Ok(());
    }
    let sample: Vec<u32> = words(pass.feed().peek(SAMPLE_BYTES)?, is_big_endian).collect();
    let as_usual = is_big_endian;
    let is_unusual = !are_faces(&sample, faces, as_usual) && are_faces(&sample, faces, !as_usual);
    let has_color_counts = if is_unusual { !as_usual } else { as_usual };
    if has_color_counts {
        faces.members.push(Member::List { count: DataType::U32, item: DataType::F32, role: ListRole::Color });
    }
    binary::read(pass, faces, layout, is_big_endian)?;
    binary::check_surplus(pass, tables)
}
