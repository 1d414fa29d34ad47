//! Binary STL.

use super::colors::{self, ColorConvention};
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::warning::WarningKind;
use crate::mesh::origin;
use crate::read::formats::ReadRequest;
use crate::read::formats::rows::cut_message;
use crate::read::ingest::{Attribute, ChunkMesh, Consumer, DecodeParams, Decoder, InputLayout, Merged, Pass};
use crate::read::input::{Chunk, Chunking, Head, Input, has_length_of_stl};
use crate::read::kernel::scan::LineCounts;

const TITLE_BYTES: usize = 80;
const HEADER_BYTES: usize = 84;
const TRIANGLE_BYTES: usize = 50;
/// The header, and the triangles that show whether the spare bits are in use.
const LONGEST_HEAD: usize = HEADER_BYTES + 1000 * TRIANGLE_BYTES;

fn declared_count(head: Head) -> Option<u64> {
    Some(u32::from_le_bytes(*head.bytes.get(TITLE_BYTES..)?.first_chunk()?).into())
}

pub(in crate::read::formats) fn fits_its_length(head: Head) -> bool {
    head.length.is_some_and(|length| has_length_of_stl(head.bytes, length))
}

/// Whether the title is followed by a plausible count and triangle. In text, the count's high byte would be at least a
/// tab, and other binary formats have no unit normal there. `None` if `head` is too short to tell.
pub(in crate::read::formats) fn has_binary_header(head: Head) -> Option<bool> {
    let Some(start) = head.bytes.get(..HEADER_BYTES + TRIANGLE_BYTES) else { return head.is_final.then_some(false) };
    let numbers = bytemuck::pod_read_unaligned::<[f32; 12]>(&start[HEADER_BYTES..][..48]);
    let square: f32 = numbers[..3].iter().map(|part| part * part).sum();
    let has_normal = numbers[..3] == [0.0; 3] || (square - 1.0).abs() < 0.01;
    let has_corners = numbers[3..].iter().all(|own| *own == 0.0 || own.is_normal()) && numbers[3..] != [0.0; 9];
    Some(start[HEADER_BYTES - 1] < b'\t' && has_normal && has_corners)
}

fn spare_bits(triangle: &[u8; TRIANGLE_BYTES]) -> u16 {
    u16::from_le_bytes([triangle[48], triangle[49]])
}

/// How the two spare bytes of each triangle encode its colour. `None` if `head` is too short to tell.
fn convention(head: Head) -> Option<ColorConvention> {
    let convention = ColorConvention::of_title(&head.bytes[..TITLE_BYTES]);
    let ColorConvention::Materialise { default } = convention else { return Some(convention) };
    if head.bytes[HEADER_BYTES..].as_chunks().0.iter().any(|triangle| spare_bits(triangle) != 0) {
        return Some(convention);
    }
    head.is_final.then_some(ColorConvention::Uniform(default))
}

struct Triangles {
    /// `None` if colours are not wanted.
    colors: Option<ColorConvention>,
}

impl Decoder for Triangles {
    fn decode(&self, chunk: &Chunk, params: &DecodeParams, part: &mut ChunkMesh) -> Result<LineCounts> {
        let triangles = chunk.bytes().as_chunks::<TRIANGLE_BYTES>().0;
        // Facet normals are often zero or wrong, and are dropped.
        let corners = |triangle: &[u8; TRIANGLE_BYTES]| bytemuck::pod_read_unaligned::<[f32; 9]>(&triangle[12..48]);
        let first = ((chunk.offset() - HEADER_BYTES as u64) / TRIANGLE_BYTES as u64 * 3) as u32;
        let mut any_bits = 0;
        params.kernel.enter(
            #[inline(always)]
            || {
                if params.reads_f64() {
                    for triangle in triangles {
                        part.push_f64_positions(corners(triangle).map(f64::from).as_chunks().0, params);
                        any_bits |= spare_bits(triangle);
                    }
                } else {
                    let slots = part.positions_f32.lengthen(9 * triangles.len()).as_chunks_mut().0;
                    any_bits = slots.iter_mut().zip(triangles).fold(0, |bits, (slot, triangle)| {
                        *slot = corners(triangle);
                        bits | spare_bits(triangle)
                    });
                }
                let indices = part.faces().indices[0].lengthen(3 * triangles.len());
                indices.iter_mut().enumerate().for_each(|(own, slot)| *slot = first.wrapping_add(own as u32));
            },
        );
        part.faces().add(3, triangles.len());
        if let Some(convention) = self.colors.filter(|convention| convention.may_color(any_bits)) {
            convention.apply(triangles.iter().map(spare_bits), part);
        }
        Ok(LineCounts::default())
    }
}

pub(super) fn read(request: &ReadRequest, mut input: Input, consumer: Option<Consumer>) -> Result<Merged> {
    let (declared, origin) = input.examine(HEADER_BYTES, |head| match declared_count(head) {
        Some(count) => {
            Ok(Some((count, head.bytes[..TITLE_BYTES].strip_prefix(b"objrush ").and_then(origin::recorded))))
        }
        None if head.is_final => Err(Error::new(ErrorKind::Syntax, "the file is cut: binary STL starts with 84 bytes")),
        None => Ok(None),
    })?;
    // Some writers never go back to fill in the count.
    let is_whole_triangles = |length: u64| (length - HEADER_BYTES as u64).is_multiple_of(TRIANGLE_BYTES as u64);
    let is_uncounted = declared == 0 && input.len().is_none_or(is_whole_triangles);
    let mut layout = InputLayout { origin, stores_f32: true, ..InputLayout::default() };
    let mut triangles = Triangles { colors: None };
    if !request.setup.settings.skipped.contains(&Attribute::Colors) {
        triangles.colors = Some(input.examine(LONGEST_HEAD, |head| Ok(convention(head)))?);
        colors::declare(&mut layout);
    }
    let mut pass = Pass::new(request.setup, input, &layout, consumer)?;
    pass.skip_header(HEADER_BYTES, 0);
    pass.run(
        Chunking::Records { size: TRIANGLE_BYTES, left: if is_uncounted { u64::MAX } else { declared } },
        &triangles,
    )?;
    let found = pass.totals().elements[0];
    if pass.is_stopped() {
        return pass.finish();
    }
    if found < declared {
        let message = cut_message("triangles", declared, found);
        if !request.setup.settings.skip_invalid {
            return Err(Error::new(ErrorKind::Syntax, message).at_byte(pass.feed().position()).skippable());
        }
        pass.warnings().add(WarningKind::SkippedInvalid, None, || message);
    } else if found > declared {
        pass.warnings()
            .add_note(WarningKind::SurplusData, format!("read {found} triangles, although the header declares none"));
    }
    if let (surplus @ 1.., _) = pass.feed().drain()?
        && found >= declared
    {
        pass.warnings().add_note(
            WarningKind::SurplusData,
            format!("passed over {surplus} bytes that the header does not declare"),
        );
    }
    pass.finish()
}
