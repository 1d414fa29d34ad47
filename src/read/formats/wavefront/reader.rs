//! Runs a Wavefront input through a pass, and gives it its materials.

use super::fast::Expected;
use super::lookalike::{Likeness, refusal, resemblance};
use super::parser::{Deferral, Parser, is_geometry};
use crate::assets::libraries::{Requests, furnish};
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::printable::quoted;
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::exec::storage::column::Destination;
use crate::mesh::origin;
use crate::mesh::schema::List;
use crate::read::formats::foreign::Foreign;
use crate::read::formats::{Decoded, InputFormat, Request};
use crate::read::ingest::{ChunkSetup, Consumer, Decoder, Deferred, Extent, Layout, Part, Pass, Setup};
use crate::read::input::{Chunk, Cut, Head, Input, LineRule};
use crate::read::kernel::scan::{Tally, scan};
use crate::text::fields::{split_word, trim};
use crate::text::lines::whole_lines;

/// How far into a file its leading comments and its likeness to other formats are looked at.
const PREAMBLE_BYTES: usize = 2048;

/// This many lines that start with a number are a table.
const TABLE_ROWS: usize = 1000;

/// By a statement of geometry that comes before any binary data or long table.
pub(super) fn recognise(head: Head) -> Result<Option<bool>> {
    let mut rows = 0;
    let mut lines = whole_lines(head.bytes, head.is_whole).map(|(line, _)| line);
    let decisive = lines.find(|line| {
        rows += usize::from(matches!(trim(line), [b'0'..=b'9' | b'-', ..]));
        line.contains(&0) || is_geometry(line) || rows > TABLE_ROWS
    });
    Ok(decisive.map(is_geometry).or(head.is_final.then_some(false)))
}

/// What the start of a file tells.
struct Preamble {
    origin: Option<[f64; 3]>,
    looks_like: Option<Likeness>,
}

fn preamble(input: &mut Input) -> Result<Preamble> {
    input.examine(PREAMBLE_BYTES, |head| {
        let foreign = Foreign::of_content(head);
        // An archive can hold an OBJ uncompressed, which would read with its first line lost.
        if let Some(archive) = foreign.filter(|kind| kind.is_archive()) {
            return Err(archive.refusal());
        }
        let lines = || whole_lines(head.bytes, head.is_whole).map(|(line, _)| trim(line));
        let has_begun = lines().any(is_geometry);
        let mut comments = lines().filter(|line| !line.is_empty()).map_while(|line| line.strip_prefix(b"#"));
        let looks_like = foreign.map(|kind| Likeness::Other(kind.0)).or_else(|| resemblance(head.bytes));
        let preamble = Preamble { origin: comments.find_map(origin::recorded), looks_like };
        Ok((has_begun || head.is_final).then_some(preamble))
    })
}

struct Chunks {
    /// From a rehearsal, so that elements with an index out of range can be dropped.
    total_positions: Option<u64>,
}

impl Decoder for Chunks {
    fn decode(&self, chunk: &Chunk, chunk_setup: &ChunkSetup, part: &mut Part) -> Result<Tally> {
        // Only the grammar judges each index, and a second decoding is there to find a bad one.
        let kernel = chunk_setup.fast_path.filter(|_| !chunk_setup.is_exact);
        let total_positions = self.total_positions.filter(|_| chunk_setup.is_exact);
        let text = chunk.bytes();
        let expected = Expected::new(chunk_setup.is_wide());
        scan(kernel, text, &mut Parser { text, chunk_setup: *chunk_setup, total_positions, part, expected, line: 0 })
    }

    fn holds(&self, part: &Part, _: &Extent, actual: &Extent) -> bool {
        part.demands.earlier.iter().zip(actual.lists).all(|(&needed, available)| needed <= available)
            && self.total_positions.is_none_or(|total| part.demands.total[List::Position as usize] <= total)
    }
}

pub(super) fn count_positions(request: &Request, input: Input) -> Result<u64> {
    let setup = Setup { destination: &Destination::Nowhere, wants_bounds: true, ..request.setup };
    let layout = Layout { warns_of_extremes: true, ..Layout::default() };
    let mut input = input;
    let looks_like = preamble(&mut input)?.looks_like;
    let mut pass = Pass::new(setup, input, &layout, None)?;
    pass.run(Cut::Lines(LineRule::Uncontinued), &Chunks { total_positions: None })?;
    // Skipping what is invalid must not make a mesh of just any file.
    let skipped = [WarningKind::UnknownStatement, WarningKind::SkippedInvalid];
    let first_skipped = skipped.iter().filter_map(|&kind| pass.warnings().get(kind)?.line()).min();
    let unknown = pass.warnings().get(WarningKind::UnknownStatement).is_some();
    match first_skipped.filter(|_| pass.bounds().is_none() && (unknown || looks_like.is_some())) {
        Some(line) => Err(foreign(request, looks_like, line)),
        None => Ok(pass.extent().lists[List::Position as usize]),
    }
}

fn foreign(request: &Request, looks_like: Option<Likeness>, line: u64) -> Error {
    let named = request.settings.hint.or(InputFormat::from_path(request.name));
    refusal(looks_like, named == Some(InputFormat::Wavefront), line)
}

pub(super) fn read(request: &Request, mut input: Input, consumer: Option<Consumer>) -> Result<Decoded> {
    let Preamble { origin, looks_like } = preamble(&mut input)?;
    let layout = Layout { origin, warns_of_extremes: true, ..Layout::default() };
    let mut pass = Pass::new(request.setup, input, &layout, consumer)?;
    let mut libraries = Libraries::default();
    let chunks = Chunks { total_positions: request.total_positions };
    let outcome = pass.run_deferring(Cut::Lines(LineRule::Uncontinued), &chunks, &mut |statement, warnings| {
        libraries.take(statement, warnings)
    });

    let unknown = pass.warnings().get(WarningKind::UnknownStatement).and_then(|warning| warning.line());
    let unknown = unknown.into_iter().chain(libraries.first_definition).min();
    let foreign_line = match &outcome {
        Ok(()) => unknown.filter(|_| !pass.is_stopped()),
        Err(error) => error.line().filter(|_| looks_like.is_some()).map(|line| unknown.unwrap_or(line)),
    };
    if let (Some(line), 0) = (foreign_line, pass.extent().lists[List::Position as usize]) {
        return Err(foreign(request, looks_like, line));
    }
    let mut merged = outcome.and_then(|()| pass.finish())?;
    merged.mesh.assets = request.assets.clone();
    let first_uses: Vec<u64> = merged.materials.iter().map(|&(line, _)| line).collect();
    furnish(&mut merged.mesh, &libraries.requests, &first_uses, &mut merged.warnings)?;
    Ok(Decoded::Merged(merged.into()))
}

/// The libraries that a file names, and the one that it holds itself.
#[derive(Default)]
struct Libraries {
    requests: Requests,
    /// The line of the first `newmtl`.
    first_definition: Option<u64>,
}

impl Libraries {
    fn take(&mut self, Deferred { text, line, tag, .. }: Deferred, warnings: &mut Warnings) -> Result<()> {
        if tag == Deferral::Library as u32 {
            return self.requests.note(text, line);
        }
        if tag == Deferral::Definition as u32 {
            self.first_definition.get_or_insert(line);
        }
        if self.first_definition.is_none() {
            let message = || format!("skipped the unknown statement {}", quoted(split_word(text).0));
            warnings.add(WarningKind::UnknownStatement, Some(line), message);
            return Ok(());
        }
        crate::diagnostics::error::reserve(&mut self.requests.inline, text.len() + 1)?;
        self.requests.inline.extend(text.iter().chain(b"\n"));
        Ok(())
    }
}
