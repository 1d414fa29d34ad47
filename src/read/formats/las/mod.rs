//! LAS, and its compressed forms LAZ and COPC.

#[cfg(feature = "laz")]
mod compressed;
mod counts;
mod unpack;
mod vlrs;

use self::counts::DeclaredCounts;
use self::unpack::Unpacker;
use self::vlrs::FileVlrs;
use super::{Decoded, FormatReader, ReadRequest};
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::mesh::Metadata;
use crate::mesh::las::extra_bytes::{DESCRIPTOR_BYTES, ExtraFields, MOST_EXTRA_BYTES};
use crate::mesh::las::header::{HEADER_BYTES, LasHeader, SIGNATURE};
use crate::mesh::las::vlr::VlrRole;
use crate::mesh::las::{crs, source};
use crate::read::ingest::{Attribute, Consumer, InputLayout, Merged, Pass};
use crate::read::input::{Chunking, Head, Input};

pub(super) const READER: FormatReader = FormatReader { recognise, count_positions: None, read };

fn recognise(head: Head) -> Result<Option<bool>> {
    if head.bytes.len() < SIGNATURE.len() && SIGNATURE.starts_with(head.bytes) && !head.is_final {
        return Ok(None);
    }
    Ok(Some(head.bytes.starts_with(SIGNATURE)))
}

/// All that is known before the points are read.
struct LasFile {
    header: LasHeader,
    vlrs: FileVlrs,
    layout: InputLayout,
    unpacker: Unpacker,
}

fn read(request: &ReadRequest, mut input: Input, consumer: Option<Consumer>) -> Result<Decoded> {
    let header =
        input.examine(HEADER_BYTES[5], |head| head.is_final.then(|| LasHeader::parse(head.bytes)).transpose())?;
    check(&header)?;
    let needs_end = header.is_compressed
        || header.evlr_count > 0
        || header.waveforms_start > 0
        || DeclaredCounts::of(&header).certain().is_none();
    let merged = if needs_end && !input.is_random_access() {
        let copy = input.into_copy(request.kept, request.setup.settings.memory_limit, request.setup.context)?;
        read_after_header(request, header, copy.input(), consumer)?
    } else {
        read_after_header(request, header, input, consumer)?
    };
    Ok(request.conclude(merged))
}

fn check(header: &LasHeader) -> Result<()> {
    if header.is_compressed && !cfg!(feature = "laz") {
        return Err(Error::new(ErrorKind::Unsupported, "the file is LAZ, and this build lacks the `laz` feature"));
    }
    if header.extra_bytes() > MOST_EXTRA_BYTES {
        let message =
            format!("a point has {} extra bytes, more than the limit of {MOST_EXTRA_BYTES}", header.extra_bytes());
        return Err(Error::new(ErrorKind::Limit, message).at_byte(105));
    }
    for (axis, (name, scaling)) in (0..).zip(["x", "y", "z"].into_iter().zip(header.grid)) {
        if !scaling.is_valid() {
            let message = format!(
                "{name} has the scale {:e} and the offset {:e}, which cannot be used",
                scaling.scale, scaling.offset
            );
            return Err(Error::new(ErrorKind::Corrupt, message).at_byte(131 + 8 * axis));
        }
    }
    Ok(())
}

fn read_after_header(
    request: &ReadRequest,
    header: LasHeader,
    mut input: Input,
    consumer: Option<Consumer>,
) -> Result<Merged> {
    let mut warnings = Warnings::default();
    let vlrs = FileVlrs::read(&header, &mut input, &mut warnings)?;
    let file = LasFile::new(header, vlrs, request, &mut warnings);
    #[cfg(feature = "laz")]
    if file.header.is_compressed {
        let bytes = input.random_access().expect("a stream of LAZ has been copied");
        return compressed::read(request, &file, bytes, warnings, consumer);
    }
    read_records(request, &file, input, warnings, consumer)
}

impl LasFile {
    fn new(header: LasHeader, vlrs: FileVlrs, request: &ReadRequest, warnings: &mut Warnings) -> Self {
        let described = vlrs.all.iter().filter(|vlr| vlr.role() == VlrRole::ExtraBytes);
        let whole = described.flat_map(|vlr| vlr.data.as_chunks::<DESCRIPTOR_BYTES>().0);
        let descriptors: Vec<u8> = whole.flatten().copied().collect();
        let extra = ExtraFields::new(header.format, header.extra_bytes(), &descriptors);
        let (used, unused) = descriptors.split_at(extra.descriptors_used * DESCRIPTOR_BYTES);
        if !unused.is_empty() {
            let count = unused.len() / DESCRIPTOR_BYTES;
            let note = format!(
                "ignored {count} descriptors of extra bytes, from one that has no known type or does not fit a point"
            );
            warnings.add_note(WarningKind::LooseSyntax, note);
        }

        let mut metadata = Metadata::z_up(crs::stated(&vlrs.all));
        if metadata.crs.is_none() && crs::is_attempted(&vlrs.all) {
            let note = "the coordinate system has neither an EPSG code nor valid WKT, so only LAS and LAZ keep it";
            warnings.add_note(WarningKind::SkippedData, note.into());
        }
        source::remember(&header, &vlrs.all, used, &mut metadata);

        let wants_colors = !request.setup.settings.skipped.contains(&Attribute::Colors);
        let unpacker = Unpacker::new(&header, extra.fields, wants_colors);
        // f32 cannot hold every integer of 32 bits, however near to 0 the points lie.
        let layout = InputLayout { metadata, needs_f64: true, ..unpacker.layout() };
        Self { header, vlrs, layout, unpacker }
    }
}

/// Reads points that are not compressed.
fn read_records(
    request: &ReadRequest,
    file: &LasFile,
    input: Input,
    mut warnings: Warnings,
    consumer: Option<Consumer>,
) -> Result<Merged> {
    let start = u64::from(file.header.points_start);
    let size = u64::from(file.header.record_bytes);
    let declared = DeclaredCounts::of(&file.header);
    let room = input.len().map(|length| file.vlrs.points_end(length).saturating_sub(start) / size);
    let count = match room {
        Some(room) => declared.choose(room, &mut warnings),
        None => declared.preferred(),
    };
    // A stream shows only at its end that it is cut. A file is refused before any point is read.
    let present = room.map_or(count, |room| room.min(count));
    counts::check(request, count, present, start.saturating_add(present.saturating_mul(size)), &mut warnings)?;

    let mut pass = Pass::new(request.setup, input, &file.layout, consumer)?;
    pass.skip_header(start as usize, 0);
    pass.warnings().absorb(&mut warnings, 0);
    pass.run(Chunking::Records { size: size as usize, left: present }, &file.unpacker)?;
    if !pass.is_stopped() {
        let found = pass.totals().rows;
        counts::check(request, present, found, start + found * size, pass.warnings())?;
        let room = match room {
            Some(room) => room,
            None => found + pass.feed().drain()?.0 / size,
        };
        counts::warn_of_surplus(count, room, pass.warnings());
    }
    pass.finish()
}
