//! Binary STL.

use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::warning::WarningKind;
use crate::formats::Request;
use crate::formats::rows::cut_message;
use crate::ingest::{Consumer, Context, Decoder, Layout, Merged, Part, Pass};
use crate::input::{Chunk, Cut, Head, Input};
use crate::kernel::scan::Tally;
use crate::mesh::origin;

const TITLE_BYTES: usize = 80;
const HEADER_BYTES: usize = 84;
const TRIANGLE_BYTES: usize = 50;

fn declared_count(head: Head) -> Option<u64> {
    Some(u32::from_le_bytes(*head.bytes.get(TITLE_BYTES..)?.first_chunk()?).into())
}

/// The only sure sign, since the title may be anything, `solid` too.
pub(super) fn fits_its_length(head: Head) -> bool {
    declared_count(head).is_some_and(|count| head.length == Some(HEADER_BYTES as u64 + TRIANGLE_BYTES as u64 * count))
}

struct Triangles;

impl Decoder for Triangles {
    fn decode(&self, chunk: &Chunk, context: &Context, part: &mut Part) -> Result<Tally> {
        let triangles = chunk.bytes().as_chunks::<TRIANGLE_BYTES>().0;
        // Facet normals are often zero or wrong, and are dropped.
        let corners = |triangle: &[u8; TRIANGLE_BYTES]| bytemuck::pod_read_unaligned::<[f32; 9]>(&triangle[12..48]);
        let first = ((chunk.offset() - HEADER_BYTES as u64) / TRIANGLE_BYTES as u64 * 3) as u32;
        context.kernel.enter(
            #[inline(always)]
            || {
                if context.is_wide() {
                    for triangle in triangles {
                        part.push_wide_positions(corners(triangle).map(f64::from).as_chunks().0, context);
                    }
                } else {
                    let slots = part.narrow.lengthen(9 * triangles.len()).as_chunks_mut().0;
                    slots.iter_mut().zip(triangles).for_each(|(slot, triangle)| *slot = corners(triangle));
                }
                let indices = part.faces().indices[0].lengthen(3 * triangles.len());
                indices.iter_mut().enumerate().for_each(|(own, slot)| *slot = first.wrapping_add(own as u32));
            },
        );
        part.faces().add(3, triangles.len());
        Ok(Tally::default())
    }
}

pub(super) fn read(request: &Request, mut input: Input, consumer: Option<Consumer>) -> Result<Merged> {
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
    let layout = Layout { origin, stores_f32: true, ..Layout::default() };
    let mut pass = Pass::new(request.setup, input, &layout, consumer)?;
    pass.skip_header(HEADER_BYTES, 0);
    pass.run(Cut::Records { size: TRIANGLE_BYTES, left: if is_uncounted { u64::MAX } else { declared } }, &Triangles)?;
    let found = pass.extent().elements[0];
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
