//! One pass over an input. Loading, streaming and conversion differ only in where its parts go.

use std::cell::Cell;
use std::ops::ControlFlow;
use std::sync::atomic::AtomicBool;

use super::decoder::{DecodeTask, TaskDecoder};
use super::merge::{Merge, Merged, MergedColumns};
use super::precision::{PrecisionStrategy, request_rereading};
use super::steps::{ChunkJob, ChunkSteps, FACE_POSITIONS, SerialState, lists_sharing_position_indices};
use super::{DecodeParams, Decoder, Deferred, InputLayout, ReadSettings, RunningTotals};
use crate::diagnostics::error::Result;
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::exec::storage::bytes::Bytes;
use crate::exec::storage::column::{Column, Destination};
use crate::exec::{Context, Next, Stage};
use crate::mesh::far::rounding_message;
use crate::mesh::properties::PropertyArray;
use crate::mesh::schema::{ArrayId, List, PerArray, Shape};
use crate::mesh::{Batch, Bounds, ColorScale, Encoding, Label, Mesh, Origin, Precision};
use crate::read::input::{self, Chunking, Feed, Input};
use crate::read::kernel::Kernel;
use crate::read::kernel::scan::LineCounts;

/// The caller's function that takes each batch of a stream, and may stop it.
pub(crate) type Consumer<'a> = &'a mut dyn FnMut(&Batch) -> ControlFlow<()>;

/// How a pass is to run, whatever the format.
#[derive(Clone, Copy)]
pub(crate) struct PassSetup<'a> {
    pub settings: &'a ReadSettings,
    pub input: &'a input::InputSettings,
    pub context: &'a Context,
    pub kernel: Kernel,
    pub destination: &'a Destination,

    /// Set by a pass in f32 that finds it needs f64, to have the input read again. `None` if it cannot be read again.
    pub needs_rereading: Option<&'a AtomicBool>,
}

/// Reads an input once. A format creates one, calls [`Self::run`] for each section of its file, and then
/// [`Self::finish`].
pub(crate) struct Pass<'a, 'c> {
    setup: PassSetup<'a>,
    layout: &'a InputLayout,
    feed: Feed<'a>,
    columns: MergedColumns<'a>,
    state: SerialState<'c>,
    strategy: PrecisionStrategy<'a>,
    most_open: usize,
}

impl<'a, 'c> Pass<'a, 'c> {
    pub fn new(
        setup: PassSetup<'a>,
        input: Input<'a>,
        layout: &'a InputLayout,
        consumer: Option<Consumer<'c>>,
    ) -> Result<Self> {
        let settings = setup.settings;
        let asked = settings.origin.and_then(|origin| origin.resolve(None));
        let stated = layout.origin.or(settings.offset);
        let recorded = stated.unwrap_or_default();
        let strategy = match settings.precision {
            Some(precision) => PrecisionStrategy::Fixed(precision),
            None if layout.needs_f64 => PrecisionStrategy::Fixed(Precision::F64),
            // Subtracting a point from f32 can need more digits than f32 has.
            None if layout.stores_f32 && !matches!(settings.origin, Some(Origin::At(_))) => {
                PrecisionStrategy::Fixed(Precision::F32)
            }
            None if consumer.is_some() => PrecisionStrategy::PerBatch,
            None => setup.needs_rereading.map_or(PrecisionStrategy::KeepBoth, PrecisionStrategy::TryF32),
        };
        let params = DecodeParams {
            kernel: setup.kernel,
            fast_path: (!settings.is_grammar_only).then_some(setup.kernel),
            precision: strategy.first_precision(),
            shift: asked.filter(|_| asked != stated).map(|asked| [0, 1, 2].map(|axis| asked[axis] - recorded[axis])),
            skip_invalid: settings.skip_invalid,
            scales_colors: consumer.is_none() && settings.color_scale.is_none(),
            before: RunningTotals::default(),
            is_second_try: false,
        };
        let mut merge = Merge::default();
        merge.labels.declare_materials(&layout.materials)?;
        let state = SerialState {
            merge,
            params,
            origin: asked.or(stated),
            seeks_origin: settings.origin == Some(Origin::Auto) && stated.is_none(),
            bounds: None,
            rounded_bounds: None,
            tally: LineCounts::default(),
            consumer,
            is_stopped: false,
            remainder: None,
        };
        let columns = MergedColumns::new(setup.destination, layout.extra_columns.len(), input.len().unwrap_or(0));
        Ok(Self { setup, layout, feed: input.into_feed(setup.input), columns, state, strategy, most_open: usize::MAX })
    }

    /// Moves past a header that the format has parsed itself.
    pub fn skip_header(&mut self, bytes: usize, lines: u64) {
        self.feed.seek(bytes as u64);
        self.state.merge.totals.lines = lines;
    }

    /// Lets at most `count` chunks be under way at once, for a format whose chunks decode to large parts.
    #[cfg(feature = "laz")]
    pub fn limit_open_chunks(&mut self, count: usize) {
        self.most_open = count;
    }

    pub fn feed(&mut self) -> &mut Feed<'a> {
        &mut self.feed
    }

    pub fn totals(&self) -> &RunningTotals {
        &self.state.merge.totals
    }

    pub fn bounds(&self) -> Option<Bounds> {
        self.state.bounds
    }

    pub fn warnings(&mut self) -> &mut Warnings {
        &mut self.state.merge.warnings
    }

    /// Whether the consumer wants no more.
    pub fn is_stopped(&self) -> bool {
        self.state.is_stopped
    }

    /// Decodes and merges chunks until `chunking` has no more, or a part sets [`ChunkMesh::stop`].
    pub fn run(&mut self, chunking: Chunking, decoder: &dyn Decoder) -> Result<()> {
        self.run_deferring(chunking, decoder, &mut |_, _| Ok(()))
    }

    /// Decodes and merges `count` tasks that the format has planned itself, such as compressed blocks. `decode` gets a
    /// task's number, and may be called for it more than once. The pass must have been given [`Input::for_tasks`].
    #[cfg_attr(not(feature = "laz"), allow(dead_code))]
    pub fn run_tasks(&mut self, count: usize, decode: DecodeTask) -> Result<()> {
        self.run(Chunking::Tasks { count, next: 0 }, &TaskDecoder(decode))
    }

    /// Like [`Self::run`], and hands `take` the deferred statements in order.
    pub fn run_deferring(
        &mut self,
        mut chunking: Chunking,
        decoder: &dyn Decoder,
        take: &mut dyn FnMut(Deferred, &mut Warnings) -> Result<()>,
    ) -> Result<()> {
        let Self { setup, layout, feed, columns, state, strategy, most_open } = self;
        let steps = ChunkSteps { setup: *setup, layout, columns, decoder, strategy: *strategy };
        let fetcher = feed.fetcher(&chunking);
        let total = feed.total();
        let streams = state.consumer.is_some();
        // Each chunk is decoded with the latest parameters. There are none until the origin is known.
        let latest = Cell::new(state.next_params());
        let stop = Cell::new(state.is_stopped.then(|| feed.position()));
        let mut has_paused = true;
        setup.context.run_with_pauses(
            feed.most_open().min(*most_open),
            || {
                if stop.get().is_some() {
                    return Ok(Next::End);
                }
                let params = latest.get();
                // Until the origin is known, each chunk must be committed before the next is handed out.
                if params.is_none() && !has_paused {
                    has_paused = true;
                    return Ok(Next::Pause);
                }
                has_paused = false;
                Ok(feed.next(&mut chunking)?.map(|task| (task, params)))
            },
            |(task, params), job: &mut ChunkJob| {
                fetcher.fetch(task, &mut job.chunk)?;
                if let Some(params) = params {
                    steps.decode(job, &params)?;
                }
                Ok(())
            },
            |job| {
                if stop.get().is_some() {
                    job.part.clear(0);
                    return Ok(ControlFlow::Continue(()));
                }
                steps.commit(job, state, take)?;
                latest.set(state.next_params());
                stop.set(job.part.stop.map(|length| job.chunk.offset() + length as u64));
                setup.context.report(Stage::Reading, job.chunk.consumed(), total);
                Ok(steps.deliver(job, state))
            },
            |job| {
                fetcher.release_before(&job.chunk);
                if !streams {
                    job.placement.make_global(&mut job.part);
                }
                job.placement.copy(&job.part)
            },
        )?;
        if let Some(position) = stop.get() {
            feed.seek(position);
        }
        // The input ended inside a row. Decoding that row as the last chunk lets the decoder report it.
        let Some(chunk) = state.remainder.take().filter(|_| !state.is_stopped) else { return Ok(()) };
        let mut job = ChunkJob { chunk, ..ChunkJob::default() };
        steps.decode(&mut job, &DecodeParams { before: state.merge.totals, ..state.params })?;
        steps.commit(&mut job, state, take)?;
        if steps.deliver(&mut job, state).is_break() {
            return Ok(());
        }
        if !streams {
            job.placement.make_global(&mut job.part);
        }
        job.placement.copy(&job.part)
    }

    /// Ends the pass for a format that has put all its data in extra columns.
    pub fn into_extra_columns(self) -> (Vec<Column<'a>>, Warnings, LineCounts) {
        (self.columns.extra_columns, self.state.merge.warnings, self.state.tally)
    }

    /// Makes the final choice of precision. Returns whether the positions need f64, whichever precision they were read
    /// in.
    fn settle_precision(&mut self) -> Result<bool> {
        let state = &mut self.state;
        let evidence = state.evidence(None);
        let is_as_stored = self.layout.stores_f32 && state.params.shift.is_none();
        let needs_f64 = evidence.precision() == Precision::F64 && !is_as_stored;
        match (self.strategy, evidence.bounds) {
            (PrecisionStrategy::TryF32(flag), _) if !evidence.allows_f32() => return Err(request_rereading(flag)),
            (PrecisionStrategy::KeepBoth, _) if evidence.precision() == Precision::F32 => {
                self.columns.keep_rounded();
                state.params.precision = Precision::F32;
                state.bounds = state.rounded_bounds;
            }
            (PrecisionStrategy::PerBatch, Some(bounds)) if state.params.precision == Precision::F32 => {
                state.bounds = Some(bounds.map(|corner| corner.map(|coordinate| f64::from(coordinate as f32))));
            }
            (PrecisionStrategy::Fixed(Precision::F32), Some(bounds))
                if !is_as_stored && evidence.is_rounded_coarsely() =>
            {
                state.merge.warnings.add(WarningKind::LargeCoordinate, None, || rounding_message(bounds));
            }
            _ => {}
        }
        Ok(needs_f64)
    }

    /// Ends the pass, with the checks and changes that depend on the whole file. Materials get only their names: the
    /// format defines them.
    pub fn finish(mut self) -> Result<Merged> {
        let needs_f64 = self.settle_precision()?;
        let Self { setup: PassSetup { settings, context, .. }, layout, mut columns, state, .. } = self;
        let SerialState { mut merge, params, origin, bounds, tally, is_stopped, .. } = state;
        if layout.scales_short_colors && !is_stopped {
            merge.settle_short_colors(&mut columns, context)?;
        }
        let has_colors = merge.has_colors(&columns);
        let evidence = merge.evidence;
        let color_scale = if has_colors {
            settings.color_scale.unwrap_or(evidence.colors.scale(layout.color_limit))
        } else {
            ColorScale::Unit
        };
        if let Some(first) = layout.face_colors.filter(|_| !is_stopped) {
            evidence.settle_faces(&mut columns.extra_columns[first..first + 4], context)?;
        }
        let mut mesh =
            Mesh { encoding: Encoding { precision: params.precision, origin, color_scale }, ..Mesh::default() };
        mesh.metadata = layout.metadata.clone();
        let mut properties = Vec::new();
        let mut extra_columns: Vec<_> =
            layout.extra_columns.iter().zip(std::mem::take(&mut columns.extra_columns)).collect();
        extra_columns.sort_by_key(|(extra, _)| extra.owner);
        for (extra, column) in extra_columns.into_iter().filter(|(_, column)| column.len() > 0) {
            let Some(owner) = extra.owner else { continue };
            mesh.properties.push(PropertyArray::new(owner, &extra.name, extra.data_type, Bytes::default()));
            properties.push(column.finish());
        }
        let mut arrays = PerArray::default();
        if !is_stopped {
            merge.check_position_indices()?;
            let alpha_scale = evidence.alphas.alpha_scale(layout.alpha_limit, color_scale);
            let scales =
                [(layout.color_limit, color_scale), (layout.alpha_limit, alpha_scale)].map(|(limit, scale)| {
                    let is_scaled = params.scales_colors && (limit == Some(255) || layout.scales_short_colors);
                    if is_scaled { ColorScale::Unit } else { scale }
                });
            arrays = merge.conclude(columns, scales, context)?;
            for list in lists_sharing_position_indices(layout, settings) {
                arrays[ArrayId::Indices(Shape::Face, list)] = arrays[FACE_POSITIONS].clone();
            }
            if merge.totals.lists[List::Position as usize] == 0 {
                merge.warnings.add(WarningKind::EmptyMesh, None, || "the file has no vertices".into());
            }
        }
        let Merge { totals, labels, warnings, .. } = merge;
        for (label, names) in Label::ALL.into_iter().zip(labels.names) {
            mesh.set_names(label, names.into_strings());
        }
        mesh.states_smoothing = labels.states_smoothing;
        let materials = labels.materials;
        Ok(Merged {
            mesh,
            arrays,
            properties,
            totals,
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
