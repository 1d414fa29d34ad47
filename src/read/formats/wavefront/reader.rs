//! Runs a Wavefront input through a pass, and gives it its materials.

use super::fast::FastPathState;
use super::lookalike::{Likeness, refusal, resemblance};
use super::parser::{Deferral, ObjParser, is_geometry};
use crate::assets::libraries::{Requests, define_materials};
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::printable::quoted;
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::exec::storage::column::Destination;
use crate::mesh::origin;
use crate::mesh::schema::List;
use crate::mesh::{Crs, Metadata};
use crate::read::formats::foreign::Foreign;
use crate::read::formats::{Decoded, InputFormat, ReadRequest};
use crate::read::ingest::{
    ChunkMesh, Consumer, DecodeParams, Decoder, Deferred, InputLayout, Pass, PassSetup, RunningTotals,
};
use crate::read::input::{Chunk, Chunking, Head, Input, LineRule};
use crate::read::kernel::scan::{LineCounts, scan};
use crate::text::fields::{split_word, trim};
use crate::text::lines::whole_lines;

/// How far into a file its leading comments and its likeness to other formats are looked at.
const PREAMBLE_BYTES: usize = 2048;

/// How far it is looked at while the comments are our own, which can hold a long coordinate system.
const LONGEST_PREAMBLE: usize = 128 << 10;

/// After this many lines that start with a number, the file is taken for a table and not for OBJ.
const TABLE_ROWS: usize = 1000;

/// An input is OBJ if a vertex or a face comes before any binary data or long table of numbers.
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
    crs: Option<Crs>,
    looks_like: Option<Likeness>,
}

fn preamble(input: &mut Input) -> Result<Preamble> {
    input.examine(LONGEST_PREAMBLE, |head| {
        let foreign = Foreign::of_content(head);
        // An archive can hold an OBJ uncompressed, which would read with its first line lost.
        if let Some(archive) = foreign.filter(|kind| kind.is_archive()) {
            return Err(archive.refusal());
        }
        let lines = || whole_lines(head.bytes, head.is_whole).map(|(line, _)| trim(line));
        let has_begun = lines().any(is_geometry);
        let comments = || lines().filter(|line| !line.is_empty()).map_while(|line| line.strip_prefix(b"#"));
        let looks_like = foreign.map(|kind| Likeness::Other(kind.0)).or_else(|| resemblance(head.bytes));
        let preamble =
            Preamble { origin: comments().find_map(origin::recorded), crs: Crs::from_comments(comments()), looks_like };
        let is_within_crs = lines().last().is_some_and(|line| line.starts_with(b"# crs "));
        let is_enough = head.bytes.len() >= PREAMBLE_BYTES && !is_within_crs;
        Ok((has_begun || head.is_final || is_enough).then_some(preamble))
    })
}

struct ObjDecoder {
    /// The number of positions from the counting pass, so that elements with an index out of range can be skipped.
    total_positions: Option<u64>,
}

impl Decoder for ObjDecoder {
    fn decode(&self, chunk: &Chunk, params: &DecodeParams, part: &mut ChunkMesh) -> Result<LineCounts> {
        // A second try is made to find a bad index, and only the grammar checks each one.
        let kernel = params.fast_path.filter(|_| !params.is_second_try);
        let total_positions = self.total_positions.filter(|_| params.is_second_try);
        let text = chunk.bytes();
        let fast_path = FastPathState::new(params.reads_f64());
        scan(kernel, text, &mut ObjParser { text, params: *params, total_positions, part, fast_path, line: 0 })
    }

    fn is_still_valid(&self, part: &ChunkMesh, _: &RunningTotals, actual: &RunningTotals) -> bool {
        part.index_bounds.earlier.iter().zip(actual.lists).all(|(&needed, available)| needed <= available)
            && self.total_positions.is_none_or(|total| part.index_bounds.total[List::Position as usize] <= total)
    }
}

pub(super) fn count_positions(request: &ReadRequest, mut input: Input) -> Result<u64> {
    let setup = PassSetup { destination: &Destination::Nowhere, ..request.setup };
    let layout = InputLayout { warns_of_non_finite: true, ..InputLayout::default() };
    let looks_like = preamble(&mut input)?.looks_like;
    let mut pass = Pass::new(setup, input, &layout, None)?;
    pass.run(Chunking::Lines(LineRule::Uncontinued), &ObjDecoder { total_positions: None })?;
    // Skipping what is invalid must not make a mesh of just any file.
    let skipped = [WarningKind::UnknownStatement, WarningKind::SkippedInvalid];
    let first_skipped = skipped.iter().filter_map(|&kind| pass.warnings().get(kind)?.line()).min();
    let unknown = pass.warnings().get(WarningKind::UnknownStatement).is_some();
    match first_skipped.filter(|_| pass.bounds().is_none() && (unknown || looks_like.is_some())) {
        Some(line) => Err(foreign(request, looks_like, line)),
        None => Ok(pass.totals().lists[List::Position as usize]),
    }
}

fn foreign(request: &ReadRequest, looks_like: Option<Likeness>, line: u64) -> Error {
    let named = request.settings.hint.or(InputFormat::from_path(request.name));
    refusal(looks_like, named == Some(InputFormat::Wavefront), line)
}

pub(super) fn read(request: &ReadRequest, mut input: Input, consumer: Option<Consumer>) -> Result<Decoded> {
    let Preamble { origin, crs, looks_like } = preamble(&mut input)?;
    let metadata = Metadata { crs, ..Metadata::default() };
    let layout = InputLayout { origin, metadata, warns_of_non_finite: true, ..InputLayout::default() };
    let mut pass = Pass::new(request.setup, input, &layout, consumer)?;
    let mut libraries = Libraries::default();
    let decoder = ObjDecoder { total_positions: request.total_positions };
    let outcome = pass.run_deferring(Chunking::Lines(LineRule::Uncontinued), &decoder, &mut |statement, warnings| {
        libraries.take(statement, warnings)
    });

    let unknown = pass.warnings().get(WarningKind::UnknownStatement).and_then(|warning| warning.line());
    let unknown = unknown.into_iter().chain(libraries.first_definition).min();
    let foreign_line = match &outcome {
        Ok(()) => unknown.filter(|_| !pass.is_stopped()),
        Err(error) => error.line().filter(|_| looks_like.is_some()).map(|line| unknown.unwrap_or(line)),
    };
    if let (Some(line), 0) = (foreign_line, pass.totals().lists[List::Position as usize]) {
        return Err(foreign(request, looks_like, line));
    }
    let mut merged = outcome.and_then(|()| pass.finish())?;
    merged.mesh.set_resolver(request.assets.clone());
    let first_uses: Vec<u64> = merged.materials.iter().map(|&(line, _)| line).collect();
    define_materials(&mut merged.mesh, &libraries.requests, &first_uses, request.setup.context, &mut merged.warnings)?;
    Ok(Decoded::Merged(merged.into()))
}

/// The material libraries that a file names, and the materials that it defines itself.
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
