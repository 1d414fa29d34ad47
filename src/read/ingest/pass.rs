//! One pass over an input. Loading, streaming and conversion differ only in where its parts go.

use std::cell::Cell;
use std::ops::ControlFlow;
use std::sync::atomic::AtomicBool;

use super::merge::{Columns, Merge, Merged};
use super::precision::{Strategy, give_up};
use super::steps::{FACE_POSITIONS, Gathered, Job, Steps, by_position};
use super::{ChunkSetup, Decoder, Deferred, Extent, Layout, Settings};
use crate::diagnostics::error::Result;
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::exec::storage::bytes::Bytes;
use crate::exec::storage::column::{Column, Destination};
use crate::exec::{Context, Next, Stage};
use crate::mesh::far::rounding_message;
use crate::mesh::properties::PropertyArray;
use crate::mesh::schema::{ArrayId, List, PerArray, Shape};
use crate::mesh::{Batch, Bounds, ColorScale, Encoding, Label, Mesh, Origin, Precision};
use crate::read::input::{self, Cut, Feed, Input};
use crate::read::kernel::Kernel;
use crate::read::kernel::scan::Tally;

pub(crate) type Consumer<'a> = &'a mut dyn FnMut(&Batch) -> ControlFlow<()>;

/// How a pass is to run, whatever the format.
#[derive(Clone, Copy)]
pub(crate) struct Setup<'a> {
    pub settings: &'a Settings,
    pub input: &'a input::Settings,
    pub context: &'a Context,
    pub kernel: Kernel,
    pub destination: &'a Destination,
    pub wants_bounds: bool,
    /// For an input that can be read again: the flag by which a pass in f32 asks for that, to keep the digits.
    pub needs_rereading: Option<&'a AtomicBool>,
}

pub(crate) struct Pass<'a, 'c> {
    setup: Setup<'a>,
    layout: &'a Layout,
    feed: Feed<'a>,
    columns: Columns<'a>,
    gathered: Gathered<'c>,
    strategy: Strategy<'a>,
}

impl<'a, 'c> Pass<'a, 'c> {
    pub fn new(setup: Setup<'a>, input: Input<'a>, layout: &'a Layout, consumer: Option<Consumer<'c>>) -> Result<Self> {
        let settings = setup.settings;
        let asked = settings.origin.and_then(|origin| origin.resolve(None));
        let recorded = layout.origin.unwrap_or_default();
        let strategy = match settings.precision {
            Some(precision) => Strategy::Fixed(precision),
            // Subtracting a point from f32 can need more digits than f32 has.
            None if layout.stores_f32 && !matches!(settings.origin, Some(Origin::At(_))) => {
                Strategy::Fixed(Precision::F32)
            }
            None if consumer.is_some() => Strategy::PerBatch,
            None => setup.needs_rereading.map_or(Strategy::KeepBoth, Strategy::TryF32),
        };
        let chunk_setup = ChunkSetup {
            kernel: setup.kernel,
            fast_path: (!settings.is_grammar_only).then_some(setup.kernel),
            precision: strategy.first_precision(),
            shift: asked
                .filter(|_| asked != layout.origin)
                .map(|asked| [0, 1, 2].map(|axis| asked[axis] - recorded[axis])),
            skip_invalid: settings.skip_invalid,
            scales_colors: consumer.is_none() && settings.color_scale.is_none(),
            before: Extent::default(),
            is_exact: false,
        };
        let mut merge = Merge::default();
        merge.labels.declare_materials(&layout.materials)?;
        let gathered = Gathered {
            merge,
            chunk_setup,
            origin: asked.or(layout.origin),
            seeks_origin: settings.origin == Some(Origin::Auto) && layout.origin.is_none(),
            bounds: None,
            rounded_bounds: None,
            tally: Tally::default(),
            consumer,
            is_stopped: false,
            remainder: None,
        };
        let columns = Columns::new(setup.destination, layout.sides.len(), input.len().unwrap_or(0));
        Ok(Self { setup, layout, feed: input.into_feed(setup.input), columns, gathered, strategy })
    }

    /// Starts after a header that has been examined.
    pub fn skip_header(&mut self, bytes: usize, lines: u64) {
        self.feed.seek(bytes as u64);
        self.gathered.merge.extent.lines = lines;
    }

    pub fn feed(&mut self) -> &mut Feed<'a> {
        &mut self.feed
    }

    pub fn extent(&self) -> &Extent {
        &self.gathered.merge.extent
    }

    pub fn bounds(&self) -> Option<Bounds> {
        self.gathered.bounds
    }

    pub fn warnings(&mut self) -> &mut Warnings {
        &mut self.gathered.merge.warnings
    }

    /// Whether the consumer wants no more.
    pub fn is_stopped(&self) -> bool {
        self.gathered.is_stopped
    }

    /// Reads on as far as `cut` goes, or up to a part that [stops](Part::stop).
    pub fn run(&mut self, cut: Cut, decoder: &dyn Decoder) -> Result<()> {
        self.run_deferring(cut, decoder, &mut |_, _| Ok(()))
    }

    /// Like [`Self::run`], and hands `take` the deferred statements in order.
    pub fn run_deferring(
        &mut self,
        mut cut: Cut,
        decoder: &dyn Decoder,
        take: &mut dyn FnMut(Deferred, &mut Warnings) -> Result<()>,
    ) -> Result<()> {
        let Self { setup, layout, feed, columns, gathered, strategy } = self;
        let steps = Steps { setup: *setup, layout, columns, decoder, strategy: *strategy };
        let fetcher = feed.fetcher(&cut);
        let total = feed.total();
        let streams = gathered.consumer.is_some();
        // Chunks are decoded with the latest context, unless that still lacks the origin.
        let latest = Cell::new(gathered.settled_context());
        let stop = Cell::new(gathered.is_stopped.then(|| feed.position()));
        let mut has_paused = true;
        setup.context.run_with_pauses(
            feed.most_open(),
            || match latest.get() {
                _ if stop.get().is_some() => Ok(Next::End),
                None if !std::mem::replace(&mut has_paused, true) => Ok(Next::Pause),
                chunk_setup => {
                    has_paused = false;
                    Ok(feed.next(&mut cut)?.map(|ticket| (ticket, chunk_setup)))
                }
            },
            |(ticket, chunk_setup), job: &mut Job| {
                fetcher.fetch(ticket, &mut job.chunk)?;
                chunk_setup.map_or(Ok(()), |chunk_setup| steps.decode(job, &chunk_setup))
            },
            |job| {
                if stop.get().is_some() {
                    job.part.clear(0);
                    return Ok(ControlFlow::Continue(()));
                }
                steps.commit(job, gathered, take)?;
                latest.set(gathered.settled_context());
                stop.set(job.part.stop.map(|length| job.chunk.offset() + length as u64));
                setup.context.report(Stage::Reading, job.chunk.consumed(), total);
                Ok(steps.deliver(job, gathered))
            },
            |job| {
                fetcher.release_before(&job.chunk);
                if !streams {
                    job.placement.globalise(&mut job.part);
                }
                job.placement.copy(&job.part)
            },
        )?;
        stop.get().into_iter().for_each(|position| feed.seek(position));
        // The input ends inside a row, which the decoder can now judge.
        let Some(chunk) = gathered.remainder.take().filter(|_| !gathered.is_stopped) else { return Ok(()) };
        let mut job = Job { chunk, ..Job::default() };
        steps.decode(&mut job, &ChunkSetup { before: gathered.merge.extent, ..gathered.chunk_setup })?;
        steps.commit(&mut job, gathered, take)?;
        if steps.deliver(&mut job, gathered).is_break() {
            return Ok(());
        }
        if !streams {
            job.placement.globalise(&mut job.part);
        }
        job.placement.copy(&job.part)
    }

    /// For a format whose data are all tables of its own.
    pub fn into_sides(self) -> (Vec<Column<'a>>, Warnings, Tally) {
        (self.columns.sides, self.gathered.merge.warnings, self.gathered.tally)
    }

    /// Makes the final choice of precision, and says whether the positions need f64, whatever they have.
    fn settle_precision(&mut self) -> Result<bool> {
        let gathered = &mut self.gathered;
        let evidence = gathered.evidence(None);
        let is_as_stored = self.layout.stores_f32 && gathered.chunk_setup.shift.is_none();
        let needs_f64 = evidence.precision() == Precision::F64 && !is_as_stored;
        match (self.strategy, evidence.bounds) {
            (Strategy::TryF32(flag), _) if !evidence.allows_f32() => return Err(give_up(flag)),
            (Strategy::KeepBoth, _) if evidence.precision() == Precision::F32 => {
                self.columns.keep_rounded();
                gathered.chunk_setup.precision = Precision::F32;
                gathered.bounds = gathered.rounded_bounds;
            }
            (Strategy::PerBatch, Some(bounds)) if gathered.chunk_setup.precision == Precision::F32 => {
                gathered.bounds = Some(bounds.map(|corner| corner.map(|coordinate| f64::from(coordinate as f32))));
            }
            (Strategy::Fixed(Precision::F32), Some(bounds)) if !is_as_stored && evidence.is_rounded_coarsely() => {
                gathered.merge.warnings.add(WarningKind::LargeCoordinate, None, || rounding_message(bounds));
            }
            _ => {}
        }
        Ok(needs_f64)
    }

    /// Checks and patches what only the end could tell. The materials are left for the format to define.
    pub fn finish(mut self) -> Result<Merged> {
        let needs_f64 = self.settle_precision()?;
        let Self { setup: Setup { settings, context, .. }, layout, mut columns, gathered, .. } = self;
        let Gathered { mut merge, chunk_setup, origin, bounds, tally, is_stopped, .. } = gathered;
        let has_colors = merge.has_colors(&columns);
        let evidence = merge.evidence;
        let color_scale = if has_colors {
            settings.color_scale.unwrap_or(evidence.colors.scale(layout.color_limit))
        } else {
            ColorScale::Unit
        };
        if let Some(first) = layout.face_colors.filter(|_| !is_stopped) {
            evidence.settle_faces(&mut columns.sides[first..first + 4], context)?;
        }
        let mut mesh =
            Mesh { encoding: Encoding { precision: chunk_setup.precision, origin, color_scale }, ..Mesh::default() };
        let mut properties = Vec::new();
        let mut sides: Vec<_> = layout.sides.iter().zip(std::mem::take(&mut columns.sides)).collect();
        sides.sort_by_key(|(side, _)| side.owner);
        for (side, column) in sides.into_iter().filter(|(_, column)| column.len() > 0) {
            let Some(owner) = side.owner else { continue };
            mesh.properties.push(PropertyArray::new(owner, &side.name, side.data_type, Bytes::default()));
            properties.push(column.finish());
        }
        let mut arrays = PerArray::default();
        if !is_stopped {
            merge.check_position_indices()?;
            let alpha_scale = evidence.alphas.alpha_scale(layout.alpha_limit, color_scale);
            let scales =
                [(layout.color_limit, color_scale), (layout.alpha_limit, alpha_scale)].map(|(limit, scale)| {
                    if chunk_setup.scales_colors && limit == Some(255) { ColorScale::Unit } else { scale }
                });
            arrays = merge.conclude(columns, scales, context)?;
            for list in by_position(layout, settings) {
                arrays[ArrayId::Indices(Shape::Face, list)] = arrays[FACE_POSITIONS].clone();
            }
            if merge.extent.lists[List::Position as usize] == 0 {
                merge.warnings.add(WarningKind::EmptyMesh, None, || "the file has no vertices".into());
            }
        }
        let Merge { extent, labels, warnings, .. } = merge;
        for (label, names) in Label::ALL.into_iter().zip(labels.names) {
            mesh.set_names(label, names.into_strings());
        }
        mesh.states_smoothing = labels.states_smoothing;
        let materials = labels.materials;
        Ok(Merged {
            mesh,
            arrays,
            properties,
            extent,
            has_colors,
            materials,
            bounds,
            needs_f64,
            warnings,
            is_complete: !is_stopped,
            tally,
        })
    }
}
