//! Runs an OBJ8 input through the pipeline, then assembles its commands.

use std::ops::ControlFlow;

use bytemuck::cast_slice;

use super::assemble::Assembler;
use super::ranges::Ranges;
use super::tables::{Part, TableParser};
use super::{Document, Table};
use crate::diagnostics::error::{Error, Result, reserve};
use crate::diagnostics::warning::Warnings;
use crate::input::{self, Chunk, Ending, Input};
use crate::kernel::Kernel;
use crate::kernel::scan::{Tally, scan};
use crate::mesh::names::Strings;
use crate::pipeline::{Control, Stage};
use crate::storage::column::{Column, Destination, Slot};

pub(crate) struct Reader<'a> {
    pub input: input::Settings,
    pub control: &'a Control,
    pub kernel: Kernel,
    pub destination: &'a Destination,
    pub skip_invalid: bool,
    pub memory_limit: Option<u64>,
}

#[derive(Default)]
struct Job<'a> {
    chunk: Chunk<'a>,
    part: Part,
    tally: Tally,
    error: Option<Error>,
    slots: Vec<Slot<'a>>,
}

impl Job<'_> {
    fn tables(part: &Part) -> [&[u8]; 4] {
        let [vertices, line_vertices, light_points] = part.floats.each_ref().map(|table| cast_slice(table));
        [vertices, line_vertices, light_points, cast_slice(&part.indices)]
    }
}

/// The lines that are no table records, each with its number and whether a record precedes it. They wait until the
/// tables that they index are whole.
#[derive(Default)]
struct Script {
    texts: Strings,
    places: Vec<(u64, bool)>,
    lines: u64,
    has_records: bool,
}

impl Script {
    fn append(&mut self, job: &Job) -> Result<()> {
        reserve(&mut self.places, job.part.others.len())?;
        for other in &job.part.others {
            self.texts.push(&job.chunk.text()[other.text.clone()])?;
            self.places.push((self.lines + u64::from(other.line), self.has_records || other.follows_table));
        }
        self.lines += job.tally.lines;
        self.has_records |= job.part.has_records();
        Ok(())
    }
}

impl Reader<'_> {
    /// The input's first `header_lines` lines are its header.
    pub fn read(&self, input: Input, header_lines: u64) -> Result<(Document, Warnings)> {
        let columns = [(); 4].map(|()| Column::new(self.destination));
        let (mut script, mut warnings) = (Script::default(), Warnings::default());
        self.run(input, &columns, &mut script, &mut warnings)?;
        let [vertices, line_vertices, light_points, indices] = columns.map(|column| column.finish().into_bytes());
        let mut document = Document {
            vertices: Table::shared(vertices?),
            line_vertices: Table::shared(line_vertices?),
            light_points: Table::shared(light_points?),
            indices: Table::shared(indices?),
            ..Document::default()
        };
        let ranges = Ranges::new(&document, self.control)?;
        let mut assembler = Assembler::new(&ranges, &mut warnings, self.skip_invalid);
        for (text, &(line, follows_table)) in
            script.texts.names().iter().zip(&script.places).filter(|(_, place)| place.0 > header_lines)
        {
            assembler.add(text, line, follows_table)?;
        }
        (document.properties, document.lods) = assembler.finish();
        Ok((document, warnings))
    }

    fn run<'a>(
        &self,
        input: Input<'a>,
        columns: &'a [Column; 4],
        script: &mut Script,
        warnings: &mut Warnings,
    ) -> Result<()> {
        let (mut feed, fetcher) = input.into_chunks(self.input, false);
        let total = feed.total();
        self.control.run(
            feed.most_open(),
            || feed.next(),
            |ticket, job: &mut Job| {
                fetcher.fetch(ticket, &mut job.chunk)?;
                job.part.clear();
                let text = job.chunk.text();
                match scan(
                    self.kernel,
                    text,
                    &mut TableParser { text, part: &mut job.part, skip_invalid: self.skip_invalid },
                ) {
                    Ok(tally) if job.chunk.ending == Ending::Overlong => {
                        job.error = Some(Error::line_too_long().at_line(tally.lines))
                    }
                    Ok(tally) => job.tally = tally,
                    Err(error) => job.error = Some(error),
                }
                Ok(())
            },
            |job| {
                job.error.take().map_or(Ok(()), |error| Err(error.after_lines(script.lines)))?;
                warnings.absorb(&mut job.part.warnings, script.lines);
                script.append(job)?;
                let claims =
                    columns.iter().zip(Job::tables(&job.part)).map(|(column, table)| column.claim(table.len() as u64));
                job.slots = claims.collect::<Result<_>>()?;
                let held = columns.iter().map(Column::len).sum::<u64>() + script.texts.text.len() as u64;
                self.memory_limit
                    .filter(|&limit| held > limit)
                    .map_or(Ok(()), |limit| Err(Error::over_memory_limit(limit)))?;
                self.control.report(Stage::Reading, job.chunk.consumed(), total);
                Ok(ControlFlow::Continue(()))
            },
            |job| {
                fetcher.release_before(&job.chunk);
                job.slots.iter_mut().zip(Job::tables(&job.part)).try_for_each(|(slot, table)| slot.write(table))
            },
        )
    }
}
