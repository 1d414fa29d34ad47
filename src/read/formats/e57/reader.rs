//! Opens a file, and runs a pass over its scans.

use std::error::Error as _;
use std::io::Cursor;
use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, PoisonError};

use e57::{E57Reader, PointCloud};

use super::SIGNATURE;
use super::packets::PacketIndex;
use super::pages::{PAGE_BYTES, PageReader, damaged, logical, u64_at};
use super::plan::{FilePlan, ScanPlan};
use super::points::{PointBuffers, PointRange};
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::printable::printable;
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::exec::Stage;
use crate::exec::storage::bytes::Bytes;
use crate::exec::storage::column::Destination;
use crate::mesh::Metadata;
use crate::read::formats::guarded::guarded;
use crate::read::formats::rows::cut_message;
use crate::read::formats::{Decoded, ReadRequest};
use crate::read::ingest::{Consumer, Merged, Pass, PassSetup, ReadSettings};
use crate::read::input::Input;

const HEADER_BYTES: usize = 48;
/// The packets are found, decoded and released from memory in windows of this many chunks.
const CHUNKS_PER_WINDOW: usize = 256;
/// What the position and colour of a point take while it is decoded.
const BYTES_PER_POINT: usize = 24;

pub(super) fn read(request: &ReadRequest, mut input: Input, consumer: Option<Consumer>) -> Result<Decoded> {
    if !input.examine(SIGNATURE.len(), super::recognise)? {
        return Err(Error::new(ErrorKind::Unsupported, "this is not an E57 file: it does not start with `ASTM-E57`"));
    }
    let copy_limit = request.setup.settings.memory_limit.filter(|_| matches!(request.kept, Destination::Memory));
    let file = input.into_bytes(request.kept, copy_limit, request.setup.context)?;
    let (clouds, crs) = file.visit(0..file.len(), parse_xml)?;
    let mut plan = FilePlan::new(&clouds, request.setup.settings)?;
    let mut warnings = Warnings::default();
    plan.layout.metadata = Metadata::z_up(None);
    if !crs.trim().is_empty() {
        match crs.parse() {
            Ok(crs) => plan.layout.metadata.crs = Some(crs),
            Err(error) => warnings
                .add_note(WarningKind::LooseSyntax, format!("passed over coordinateMetadata: {}", error.message())),
        }
    }
    let settings = ReadSettings { color_scale: plan.color_scale, ..request.setup.settings.clone() };
    let reader = ScanReader { request, file, plan, settings, spare: Mutex::default() };
    // The bytes are at hand even if they came from a pipe, so a try in f32 can always be repeated.
    let needs_rereading = AtomicBool::new(false);
    let mut merged = reader.read_scans(consumer, Some(&needs_rereading));
    if needs_rereading.into_inner() {
        merged = reader.read_scans(None, None);
    }
    let mut merged = merged?;
    merged.warnings.absorb(&mut warnings, 0);
    Ok(request.conclude(merged))
}

/// The descriptions of the scans, and the text that names their coordinate system.
fn parse_xml(file: &[u8]) -> Result<(Vec<PointCloud>, String)> {
    let found = file.len() as u64;
    let declared = if file.len() < HEADER_BYTES { 0 } else { u64_at(file, 16) }.max(PAGE_BYTES as u64);
    if found < declared {
        return Err(Error::new(ErrorKind::Syntax, cut_message("bytes", declared, found)));
    }
    let mut pages = PageReader::new(file);
    pages.read(0, HEADER_BYTES)?;
    // The crate allocates as much as the header says.
    if logical(u64_at(file, 24)).saturating_add(u64_at(file, 32)) > pages.len() {
        return Err(damaged("its header places the XML past its end"));
    }
    guarded("the E57 file", || {
        let whole_pages = &file[..file.len() / PAGE_BYTES * PAGE_BYTES];
        let reader = E57Reader::new(Cursor::new(whole_pages)).map_err(xml_error)?;
        Ok((reader.pointclouds(), reader.coordinate_metadata().unwrap_or_default().to_owned()))
    })
}

fn xml_error(error: e57::Error) -> Error {
    let cause = match (&error, error.source()) {
        // The crate calls any failure to read a truncation, which has been ruled out.
        (e57::Error::Read { .. }, Some(source)) => source.to_string(),
        (_, Some(source)) => format!("{error}: {source}"),
        (_, None) => error.to_string(),
    };
    let kind =
        if matches!(error, e57::Error::NotImplemented { .. }) { ErrorKind::Unsupported } else { ErrorKind::Corrupt };
    Error::new(kind, format!("cannot read the description of the E57 file's scans: {}", printable(cause.as_bytes())))
}

struct ScanReader<'a> {
    request: &'a ReadRequest<'a>,
    file: Bytes,
    plan: FilePlan,
    settings: ReadSettings,
    spare: Mutex<Vec<PointBuffers>>,
}

impl ScanReader<'_> {
    fn read_scans(&self, consumer: Option<Consumer>, needs_rereading: Option<&AtomicBool>) -> Result<Merged> {
        // The pass would report each window as a whole file.
        let context = self.request.setup.context.without_progress();
        let setup = PassSetup { settings: &self.settings, context: &context, needs_rereading, ..self.request.setup };
        let mut pass = Pass::new(setup, Input::for_tasks(self.file.len()), &self.plan.layout, consumer)?;
        let mut reported = 0;
        let mut report = |done: usize| {
            reported = done.max(reported);
            self.request.setup.context.report(Stage::Reading, reported as u64, Some(self.file.len() as u64));
        };
        for scan in &self.plan.scans {
            if !pass.is_stopped() {
                self.read_scan(scan, &mut pass, &mut report)?;
            }
        }
        if !pass.is_stopped() {
            report(self.file.len());
        }
        pass.finish()
    }

    fn read_scan(&self, scan: &ScanPlan, pass: &mut Pass, report: &mut dyn FnMut(usize)) -> Result<()> {
        let PassSetup { input, context, .. } = self.request.setup;
        let window = input.chunk_bytes.saturating_mul(CHUNKS_PER_WINDOW).min(context.budget.bytes() / 8);
        let properties: usize = self.plan.layout.extra_columns.iter().map(|column| column.data_type.size()).sum();
        let step = input.chunk_bytes.min(window).div_ceil(BYTES_PER_POINT + properties) as u64;
        let mut index = PacketIndex::new(&self.file, scan)?;
        let mut done = 0;
        loop {
            context.check_cancelled()?;
            index.advance(window as u64)?;
            let end = index.whole_points();
            let (plan, spare) = (&self.plan, &self.spare);
            let decode_all = |_: &[u8]| {
                pass.run_tasks((end - done).div_ceil(step) as usize, &|task, params, part| {
                    let first = done + task as u64 * step;
                    let count = step.min(end - first);
                    let mut buffers = spare.lock().unwrap_or_else(PoisonError::into_inner).pop().unwrap_or_default();
                    index.gather(first..first + count, &mut buffers.streams)?;
                    PointRange { file: plan, scan, count: count as usize, buffers: &mut buffers, params }.decode(part);
                    spare.lock().unwrap_or_else(PoisonError::into_inner).push(buffers);
                    Ok(())
                })
            };
            self.file.visit(index.physical_range(), decode_all)?;
            report(index.physical_range().end);
            done = end;
            if pass.is_stopped() || done == scan.points {
                return Ok(());
            }
            if !index.has_more() {
                break;
            }
            index.forget_before(done);
        }
        let message = cut_message(&format!("points in scan {}", scan.number), scan.points, done);
        if !self.settings.skip_invalid {
            return Err(Error::new(ErrorKind::Syntax, message).skippable());
        }
        pass.warnings().add(WarningKind::SkippedInvalid, None, || message);
        Ok(())
    }
}
