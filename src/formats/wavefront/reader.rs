//! Runs a Wavefront input through the pipeline. Loading, streaming and conversion differ only in where parts go.

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use super::lookalike::{is_archive, resemblance};
use super::merge::{Columns, Merge, Placement};
use super::parser::{Context, Parser};
use super::part::Part;
use super::queued::Queues;
use crate::assets::{Resolver, libraries::furnish};
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::ingest::Settings;
use crate::input::{self, Chunk, Ending, Feed, Fetcher, Input, Ticket};
use crate::kernel::Kernel;
use crate::kernel::scan::{Tally, scan};
use crate::mesh::origin::is_finite;
use crate::mesh::positions::union;
use crate::mesh::schema::{ArrayId, List, PerArray, Shape};
use crate::mesh::{Batch, Bounds, Elements, Encoding, Label, Mesh, Origin, Positions, Precision};
use crate::pipeline::{Control, Stage};
use crate::storage::column::{Destination, Stored};

pub(crate) type Consumer<'a> = &'a mut dyn FnMut(&Batch) -> ControlFlow<()>;

/// One pass over a Wavefront input.
#[derive(Clone, Copy)]
pub(crate) struct Reader<'a> {
    pub settings: &'a Settings,
    pub input: input::Settings,
    pub control: &'a Control,
    pub kernel: Kernel,
    pub destination: &'a Destination,
    pub wants_bounds: bool,
    /// From an earlier pass, so that elements with an index out of range can be dropped.
    pub total_positions: Option<u64>,
    pub assets: &'a Resolver,
}

pub(crate) struct Outcome {
    /// The names, materials and encoding, without the large arrays.
    pub mesh: Mesh,
    pub arrays: PerArray<Stored>,
    pub lists: [u64; 3],
    pub elements: [u64; 3],
    pub corners: u64,
    pub has_colors: bool,
    pub material_faces: Vec<u64>,
    pub bounds: Option<Bounds>,
    pub warnings: Warnings,
    pub is_complete: bool,
    pub tally: Tally,
    pub serial_time: Duration,
}

/// A chunk on its way through the pipeline.
#[derive(Default)]
struct Job<'a> {
    chunk: Chunk<'a>,
    context: Context,
    part: Part,
    tally: Tally,
    bounds: Option<Bounds>,
    /// Held back, because an index on an earlier line may prove out of range once the counts before it are known.
    error: Option<Error>,
    placement: Placement<'a>,
}

/// What the pass has gathered besides the merge.
#[derive(Default)]
struct Totals {
    origin: Option<[f64; 3]>,
    bounds: Option<Bounds>,
    scalar_lines: u64,
    serial_time: Duration,
    stopped: bool,
}

thread_local! {
    static QUEUES: RefCell<Queues> = RefCell::default();
}

pub(super) fn parse(kernel: Kernel, text: &[u8], context: Context, part: &mut Part) -> Result<Tally> {
    part.clear();
    QUEUES.with_borrow_mut(|queues| {
        queues.clear();
        scan(kernel, text, &mut Parser { text, context, part, queues, line: 0 })
    })
}

impl Reader<'_> {
    pub fn count_positions(&self, input: Input) -> Result<u64> {
        let mut merge = Merge::default();
        self.run(input, &Columns::new(&Destination::Nowhere), &mut merge, None)?;
        Ok(merge.counts.lists[List::Position as usize])
    }

    pub fn read(&self, input: Input, consumer: Option<Consumer>) -> Result<Outcome> {
        let (columns, mut merge, looks_like) =
            (Columns::new(self.destination), Merge::default(), resemblance(&input.head));
        let totals = self.run(input, &columns, &mut merge, consumer);
        let positions = merge.counts.lists[List::Position as usize];
        let unknown = merge.warnings.get(WarningKind::UnknownStatement).and_then(|warning| warning.line());
        let foreign_line = match &totals {
            Ok(totals) => unknown.filter(|_| !totals.stopped),
            Err(error) => error.line().filter(|_| looks_like.is_some()).map(|line| unknown.unwrap_or(line)),
        };
        if let (Some(line), 0) = (foreign_line, positions) {
            let what = looks_like.map_or("it has no vertices, and this line is no statement".to_owned(), |what| {
                format!("it looks like {what}")
            });
            return Err(Error::new(ErrorKind::Unsupported, format!("this is not an OBJ mesh: {what}")).at_line(line));
        }
        self.conclude(columns, merge, totals?)
    }

    fn run<'a>(
        &self,
        input: Input<'a>,
        columns: &'a Columns,
        merge: &mut Merge,
        mut consumer: Option<Consumer>,
    ) -> Result<Totals> {
        if is_archive(&input.head) {
            return Err(Error::new(
                ErrorKind::Unsupported,
                "this is not an OBJ mesh: it looks like an archive; unpack it first",
            ));
        }
        let (mut feed, fetcher) = input.into_chunks(self.input, true);
        let (precision, skip_invalid) = (self.settings.precision.unwrap_or_default(), self.settings.skip_invalid);
        let origin = self.settings.origin.and_then(|origin| origin.resolve(None));
        let mut context = Context { precision, origin, skip_invalid, earlier: None, total_positions: None };
        let mut totals = Totals { origin, ..Totals::default() };
        let (mut seeks_origin, total, streams) =
            (self.settings.origin == Some(Origin::Auto), feed.total(), consumer.is_some());
        self.control.run(
            feed.most_open(),
            || Ok(next_ticket(&mut feed, &fetcher, &mut seeks_origin, &mut context)?.map(|ticket| (ticket, context))),
            |(ticket, context), job: &mut Job| {
                job.context = context;
                fetcher.fetch(ticket, &mut job.chunk)?;
                self.parse_job(job, self.kernel)
            },
            |job| {
                let started = Instant::now();
                self.commit(job, columns, merge)?;
                (totals.origin, totals.bounds) = (job.context.origin, union(totals.bounds, job.bounds));
                totals.scalar_lines += job.tally.scalar_lines;
                totals.serial_time += started.elapsed();
                self.control.report(Stage::Reading, job.chunk.consumed(), total);
                let flow =
                    consumer.as_mut().map_or(ControlFlow::Continue(()), |consumer| deliver(job, merge, consumer));
                totals.stopped = flow.is_break();
                Ok(flow)
            },
            |job| {
                fetcher.release_before(&job.chunk);
                if !streams {
                    job.placement.globalise(&mut job.part);
                }
                job.placement.copy(&job.part)
            },
        )?;
        Ok(totals)
    }

    fn parse_job(&self, job: &mut Job, kernel: Kernel) -> Result<()> {
        let text = job.chunk.text();
        let mut parsed = parse(kernel, text, job.context, &mut job.part);
        if job.context.total_positions.is_none()
            && self.total_positions.is_some_and(|total| job.part.demands.total[0] > total)
        {
            job.context.total_positions = self.total_positions;
            parsed = parse(Kernel::Scalar, text, job.context, &mut job.part);
        }
        (job.tally, job.error) = match parsed {
            Ok(tally) if job.chunk.ending == Ending::Overlong => {
                (tally, Some(Error::line_too_long().at_line(tally.lines)))
            }
            Ok(tally) => (tally, None),
            Err(error) => (Tally::default(), Some(error)),
        };
        job.part.seal(text, &self.settings.skipped)?;
        let positions = Positions::new(job.part.array(ArrayId::Positions), job.context.precision);
        job.bounds = if self.wants_bounds { positions.bounds() } else { None };
        Ok(())
    }

    fn commit<'a>(&self, job: &mut Job<'a>, columns: &'a Columns, merge: &mut Merge) -> Result<()> {
        let before = merge.counts;
        if job.part.demands.earlier.iter().zip(before.lists).any(|(&needed, available)| needed > available) {
            job.context.earlier = Some(before.lists);
            self.parse_job(job, Kernel::Scalar)?;
        }
        merge.append(&mut job.part, job.tally.lines, (columns, job.context.precision), &mut job.placement)?;
        if let Some(error) = job.error.take() {
            return Err(error.after_lines(before.lines));
        }
        let Some(limit) = self.settings.memory_limit else { return Ok(()) };
        let names: usize = merge.labels.views().iter().map(|names| names.text.len() + 24 * names.len()).sum();
        let arrays = if matches!(self.destination, Destination::Memory) { columns.bytes() } else { 0 };
        if arrays + names as u64 > limit { Err(Error::over_memory_limit(limit)) } else { Ok(()) }
    }

    fn conclude(&self, columns: Columns, mut merge: Merge, totals: Totals) -> Result<Outcome> {
        let (counts, has_colors) = (merge.counts, merge.has_colors(&columns));
        let color_scale = self.settings.color_scale.filter(|_| has_colors).unwrap_or(merge.guess_color_scale());
        let mut arrays = PerArray::default();
        if !totals.stopped {
            merge.check_position_indices()?;
            arrays = merge.conclude(columns, color_scale, self.control)?;
            if counts.lists[List::Position as usize] == 0 {
                merge.warnings.add(WarningKind::EmptyMesh, None, || "the file has no vertices".into());
            }
        }
        let Merge { labels, libraries, mut warnings, .. } = merge;
        let encoding =
            Encoding { precision: self.settings.precision.unwrap_or_default(), origin: totals.origin, color_scale };
        let mut mesh = Mesh { encoding, assets: self.assets.clone(), ..Mesh::default() };
        for (label, names) in Label::ALL.into_iter().zip(labels.names) {
            mesh.set_names(label, names.into_strings());
        }
        let first_uses: Vec<u64> = labels.materials.iter().map(|&(line, _)| line).collect();
        furnish(&mut mesh, &libraries, &first_uses, &mut warnings)?;
        Ok(Outcome {
            mesh,
            arrays,
            lists: counts.lists,
            elements: counts.elements,
            corners: counts.corners[Shape::Face as usize],
            has_colors,
            material_faces: labels.materials.iter().map(|&(_, faces)| faces).collect(),
            bounds: totals.bounds,
            warnings,
            is_complete: !totals.stopped,
            tally: Tally { lines: counts.lines, scalar_lines: totals.scalar_lines },
            serial_time: totals.serial_time,
        })
    }
}

/// While `seeks_origin`, looks into each chunk before handing it on, because its parse needs the origin.
fn next_ticket<'a>(
    feed: &mut Feed<'a>,
    fetcher: &Fetcher<'a>,
    seeks_origin: &mut bool,
    context: &mut Context,
) -> Result<Option<Ticket<'a>>> {
    let ticket = match feed.next()? {
        Some(ticket) if *seeks_origin => ticket,
        other => return Ok(other),
    };
    let (mut chunk, mut part) = (Chunk::default(), Part::default());
    fetcher.fetch(ticket, &mut chunk)?;
    // An error is met again by the real parse; the positions before it still count.
    let _ = parse(Kernel::Scalar, chunk.text(), Context { precision: Precision::F64, ..*context }, &mut part);
    if let Some(&first) = part.wide.as_chunks().0.iter().find(|&&position| is_finite(position)) {
        (*seeks_origin, context.origin) = (false, Origin::Auto.resolve(Some(first)));
    }
    Ok(Some(Ticket::Ready(chunk)))
}

fn deliver(job: &mut Job, merge: &Merge, consumer: &mut Consumer) -> ControlFlow<()> {
    job.placement.globalise(&mut job.part);
    let (part, before) = (&job.part, job.placement.before);
    let arrays = PerArray::from_fn(|id| part.array(id));
    if part.zbrush_colors.is_empty() && arrays.iter().all(|(_, bytes)| bytes.is_empty()) {
        return ControlFlow::Continue(());
    }
    let elements = Shape::ALL.map(|shape| Elements {
        initial: part.labels.initial_names(shape),
        before: [before.elements[shape as usize], before.corners[shape as usize]],
        ..Elements::new(shape, |id| arrays[id])
    });
    consumer(&Batch {
        arrays,
        encoding: Encoding { precision: job.context.precision, origin: job.context.origin, ..Encoding::default() },
        elements,
        names: merge.labels.views(),
        before: before.lists,
        zbrush_colors: (before.zbrush_colors, &part.zbrush_colors),
    })
}
