//! Single stages of the reader, for the benchmarks.

use std::time::{Duration, Instant};

use super::merge::{Columns, Merge, Placement};
use super::parser::Context;
use super::part::Part;
use super::reader::parse;
use crate::diagnostics::error::Result;
use crate::kernel::{Backend, Kernel};
use crate::mesh::Precision;
use crate::storage::column::Destination;

/// Parses chunks into scratch that it reuses.
#[derive(Default)]
pub struct ChunkParser(Part);

impl ChunkParser {
    /// Returns the number of lines.
    pub fn parse(&mut self, backend: Backend, text: &[u8]) -> Result<u64> {
        let tally = parse(Kernel::select(backend)?, text, Context::default(), &mut self.0)?;
        self.0.seal(text, &[]).map(|()| tally.lines)
    }
}

/// The time to place, rebase and copy the part of `text` into memory, `rounds` times.
pub fn time_merge(text: &[u8], rounds: u64) -> Result<Duration> {
    let (columns, mut parser) = (Columns::new(&Destination::Memory), ChunkParser::default());
    let (mut merge, mut placement, mut elapsed) = (Merge::default(), Placement::default(), Duration::ZERO);
    for _ in 0..rounds {
        let (lines, started) = (parser.parse(Backend::Auto, text)?, Instant::now());
        merge.append(&mut parser.0, lines, (&columns, Precision::F32), &mut placement)?;
        placement.globalise(&mut parser.0);
        placement.copy(&parser.0)?;
        elapsed += started.elapsed();
    }
    Ok(elapsed)
}
