//! Reads the variable-length records before the points, and the extended ones after them.

use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::printable::quoted;
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::mesh::las::header::LasHeader;
use crate::mesh::las::vlr::{Vlr, VlrRole};
use crate::read::input::{Input, RandomAccess};

/// The most bytes before the points, and the most that are kept of those after them. Real files have kilobytes.
const MOST_BYTES: u64 = 16 << 20;
const EVLR_HEADER_BYTES: u64 = Vlr::header_bytes(true) as u64;

pub(super) struct FileVlrs {
    pub all: Vec<Vlr>,
    /// Where the first record after the points was found. The header's word alone must not cost any points.
    first_after_points: Option<u64>,
}

impl FileVlrs {
    /// A stream must have nothing after its points.
    pub fn read(header: &LasHeader, input: &mut Input, warnings: &mut Warnings) -> Result<Self> {
        let mut vlrs = Self { all: read_before_points(header, input)?, first_after_points: None };
        warn_of_missing("variable-length records", header.vlr_count, vlrs.all.len() as u32, warnings);
        let Some(bytes) = input.random_access() else { return Ok(vlrs) };
        vlrs.read_extended(header, bytes, warnings)?;
        // LAS 1.3 has this one record after the points, and does not count it.
        if evlr_at(header, bytes, header.waveforms_start)?.is_some_and(|(vlr, _)| vlr.role() == VlrRole::Waveforms) {
            vlrs.found_at(header.waveforms_start);
            warnings.add_note(WarningKind::SkippedData, "skipped the samples of the waveforms".into());
        }
        Ok(vlrs)
    }

    /// Where the points of a file of `length` bytes must end.
    pub fn points_end(&self, length: u64) -> u64 {
        self.first_after_points.unwrap_or(length)
    }

    fn found_at(&mut self, start: u64) {
        self.first_after_points = Some(self.points_end(u64::MAX).min(start));
    }

    fn read_extended(&mut self, header: &LasHeader, bytes: RandomAccess, warnings: &mut Warnings) -> Result<()> {
        let mut found = 0;
        let mut at = header.evlrs_start;
        let mut room = MOST_BYTES;
        while found < header.evlr_count && room >= EVLR_HEADER_BYTES {
            let Some((mut vlr, length)) = evlr_at(header, bytes, at)? else { break };
            let start = at + EVLR_HEADER_BYTES;
            if length > bytes.len() - start {
                break;
            }
            self.found_at(at);
            found += 1;
            room -= EVLR_HEADER_BYTES;
            at = start + length;
            if matches!(vlr.role(), VlrRole::SpatialIndex | VlrRole::Waveforms) {
                continue;
            }
            if length > room {
                let message =
                    || format!("skipped the record {} of {}, which has {length} bytes", vlr.id, quoted(vlr.user()));
                warnings.add(WarningKind::SkippedData, None, message);
                continue;
            }
            room -= length;
            vlr.data = bytes.view(start..at, &mut Vec::new())?.to_vec();
            self.all.push(vlr);
        }
        warn_of_missing("extended variable-length records", header.evlr_count, found, warnings);
        Ok(())
    }
}

fn read_before_points(header: &LasHeader, input: &mut Input) -> Result<Vec<Vlr>> {
    let start = u64::from(header.points_start);
    let cut = |length: u64| {
        let message = format!("the file is cut: it has {length} bytes, but its points start at byte {start}");
        Error::new(ErrorKind::Corrupt, message).at_byte(length)
    };
    if let Some(length) = input.len().filter(|&length| length < start) {
        return Err(cut(length));
    }
    if start > MOST_BYTES {
        let message = format!("the points start at byte {start}, beyond the limit of {} MiB", MOST_BYTES >> 20);
        return Err(Error::new(ErrorKind::Limit, message).at_byte(96));
    }
    input.examine(start as usize, |head| {
        if !head.is_final {
            return Ok(None);
        }
        if (head.bytes.len() as u64) < start {
            return Err(cut(head.bytes.len() as u64));
        }
        let mut rest = &head.bytes[header.header_bytes.into()..];
        Ok(Some((0..header.vlr_count).map_while(|_| Vlr::take(&mut rest, false)).collect()))
    })
}

/// The extended record at byte `at` and the length of its data, if one can start there.
fn evlr_at(header: &LasHeader, bytes: RandomAccess, at: u64) -> Result<Option<(Vlr, u64)>> {
    let end = at.saturating_add(EVLR_HEADER_BYTES);
    if at < header.points_start.into() || end > bytes.len() {
        return Ok(None);
    }
    Ok(Vlr::parse_header(bytes.view(at..end, &mut Vec::new())?, true))
}

fn warn_of_missing(noun: &str, declared: u32, found: u32, warnings: &mut Warnings) {
    if found < declared {
        warnings.add_note(
            WarningKind::LooseSyntax,
            format!("the header declares {declared} {noun}, but the file has {found}"),
        );
    }
}
