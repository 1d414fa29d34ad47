//! The steps that each chunk goes through: it is decoded on any thread, and then committed in file order on one.

use std::ops::ControlFlow;

use super::merge::{Merge, MergedColumns, PartPlacement};
use super::precision::{PrecisionEvidence, PrecisionStrategy, may_round_twice, request_rereading};
use super::{
    ChunkMesh, Consumer, DecodeParams, Decoder, Deferred, InputLayout, PassSetup, ReadSettings, RunningTotals,
};
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::warning::Warnings;
use crate::exec::storage::column::Destination;
use crate::mesh::far::reaches_far;
use crate::mesh::origin::is_finite;
use crate::mesh::positions::union;
use crate::mesh::schema::{ArrayId, List, PerArray, Shape};
use crate::mesh::{Batch, Bounds, Elements, Encoding, NamedArray, Origin, Positions, Precision};
use crate::read::input::{Chunk, Ending};
use crate::read::kernel::scan::LineCounts;

/// A chunk on its way through the pipeline.
#[derive(Default)]
pub(super) struct ChunkJob<'a> {
    pub chunk: Chunk<'a>,
    /// The totals before the chunk that its decoder was given.
    pub guessed: RunningTotals,
    pub part: ChunkMesh,
    pub tally: LineCounts,
    /// The precision in which the part was decoded.
    pub precision: Precision,
    pub bounds: Option<Bounds>,
    /// The bounds of the part's `rounded` positions.
    pub rounded_bounds: Option<Bounds>,
    /// Whether a coordinate is infinite in f32, which in f64 it might not be.
    pub may_have_overflowed: bool,
    /// The decoder's error. It is not reported until the chunk is committed, as it may come from wrongly `guessed`
    /// totals.
    pub error: Option<Error>,
    pub placement: PartPlacement<'a>,
}

/// The state that only the committing thread touches.
pub(super) struct SerialState<'c> {
    pub merge: Merge,
    pub params: DecodeParams,
    pub origin: Option<[f64; 3]>,
    /// Whether the origin is still to be chosen from the first finite position. Until then, chunks are decoded one by
    /// one.
    pub seeks_origin: bool,
    pub bounds: Option<Bounds>,
    pub rounded_bounds: Option<Bounds>,
    pub tally: LineCounts,
    pub consumer: Option<Consumer<'c>>,
    pub is_stopped: bool,
    /// The row that the last chunk did not finish.
    pub remainder: Option<Chunk<'static>>,
}

pub(super) const FACE_POSITIONS: ArrayId = ArrayId::Indices(Shape::Face, List::Position);

/// The lists whose face indices are the same array as the position indices.
pub(super) fn lists_sharing_position_indices(
    layout: &InputLayout,
    settings: &ReadSettings,
) -> impl Iterator<Item = List> {
    let is_skipped = |list: List| settings.skipped.iter().any(|attribute| attribute.list() == Some(list));
    List::ALL.into_iter().filter(move |&list| layout.shares_position_indices[list as usize] && !is_skipped(list))
}

impl SerialState<'_> {
    /// What the positions so far, together with those within the bounds `next`, say about the precision that is needed.
    pub fn evidence(&self, next: Option<Bounds>) -> PrecisionEvidence {
        PrecisionEvidence { bounds: union(self.bounds, next), has_origin: self.origin.is_some() }
    }

    /// The parameters for the next chunk, or `None` while the origin is unknown.
    pub fn next_params(&self) -> Option<DecodeParams> {
        (!self.seeks_origin).then_some(DecodeParams { before: self.merge.totals, ..self.params })
    }
}

pub(super) struct ChunkSteps<'a> {
    pub setup: PassSetup<'a>,
    pub layout: &'a InputLayout,
    pub columns: &'a MergedColumns<'a>,
    pub decoder: &'a dyn Decoder,
    pub strategy: PrecisionStrategy<'a>,
}

impl<'a> ChunkSteps<'a> {
    /// Decodes the chunk. A pass that keeps both precisions also gets the positions rounded to f32.
    pub fn decode(&self, job: &mut ChunkJob, params: &DecodeParams) -> Result<()> {
        self.decode_once(job, params)?;
        job.rounded_bounds = None;
        if !matches!(self.strategy, PrecisionStrategy::KeepBoth) || job.bounds.is_some_and(reaches_far) {
            return Ok(());
        }
        let mut rounded = std::mem::take(&mut job.part.rounded);
        let is_unsure = params.kernel.enter(
            #[inline(always)]
            || {
                let values = &job.part.positions_f64;
                for (slot, &value) in rounded.lengthen(values.len()).iter_mut().zip(values.iter()) {
                    *slot = value as f32;
                }
                values.iter().fold(false, |any, &value| any | may_round_twice(value))
            },
        );
        if is_unsure {
            self.decode_once(job, &DecodeParams { precision: Precision::F32, ..*params })?;
            std::mem::swap(&mut rounded, &mut job.part.positions_f32);
            self.decode_once(job, params)?;
        }
        job.rounded_bounds = Positions::F32(rounded.as_chunks().0).bounds();
        job.part.rounded = rounded;
        Ok(())
    }

    fn decode_once(&self, job: &mut ChunkJob, params: &DecodeParams) -> Result<()> {
        job.precision = params.precision;
        job.part.clear(self.layout.extra_columns.len());
        job.guessed = params.before;
        (job.tally, job.error) = match self.decoder.decode(&job.chunk, params, &mut job.part) {
            Ok(tally) if job.chunk.ending == Ending::Overlong => {
                (tally, Some(Error::line_too_long().at_line(tally.lines)))
            }
            Ok(tally) => (tally, None),
            Err(error) => (LineCounts::default(), Some(error)),
        };
        job.part.finalize(job.chunk.bytes(), self.layout, &self.setup.settings.skipped)?;
        let positions = job.part.positions(params.precision);
        job.bounds = params.kernel.enter(
            #[inline(always)]
            || positions.bounds_if_finite(),
        );
        job.may_have_overflowed = false;
        if job.bounds.is_none() && !positions.is_empty() {
            job.bounds = positions.bounds();
            job.may_have_overflowed = job.part.positions_f32.iter().any(|coordinate| coordinate.is_infinite());
            if !self.layout.warns_of_non_finite {
                job.part.warn_of_non_finite(params.precision);
            }
        }
        Ok(())
    }

    /// Decodes the chunk again if its first decoding lacked something that is known now.
    fn confirm(&self, job: &mut ChunkJob, state: &mut SerialState) -> Result<()> {
        let before = state.merge.totals;
        let starts_inside_row = state.remainder.is_some();
        if let Some(remainder) = state.remainder.take() {
            job.chunk.prepend(remainder);
        }
        if state.seeks_origin {
            // Any error is found again by the next decoding. The positions before it can still give the origin.
            self.decode_once(job, &DecodeParams { precision: Precision::F64, before, ..state.params })?;
            if let Some(&first) = job.part.positions_f64.as_chunks().0.iter().find(|&&position| is_finite(position)) {
                state.seeks_origin = false;
                state.origin = Origin::Auto.resolve(Some(first));
                state.params.shift = state.origin;
            }
            self.decode(job, &DecodeParams { before, ..state.params })?;
        }
        let is_second_try =
            starts_inside_row || job.error.is_some() || !self.decoder.is_still_valid(&job.part, &job.guessed, &before);
        let params = DecodeParams { before, is_second_try, ..state.params };
        if is_second_try {
            self.decode(job, &params)?;
        }
        self.choose_precision(job, state, &params)
    }

    fn choose_precision(&self, job: &mut ChunkJob, state: &mut SerialState, params: &DecodeParams) -> Result<()> {
        match self.strategy {
            PrecisionStrategy::Fixed(_) => {}
            PrecisionStrategy::TryF32(has_given_up) => {
                let positions = params.before.lists[List::Position as usize];
                if job.may_have_overflowed || !state.evidence(job.bounds).may_allow_f32(positions) {
                    return Err(request_rereading(has_given_up));
                }
            }
            PrecisionStrategy::KeepBoth => {
                if state.evidence(job.bounds).is_certainly_f64() {
                    job.part.rounded.clear();
                }
                state.rounded_bounds = union(state.rounded_bounds, job.rounded_bounds);
            }
            PrecisionStrategy::PerBatch if job.part.count(List::Position) == 0 => {}
            PrecisionStrategy::PerBatch => {
                let is_doubtful = job.may_have_overflowed || !state.evidence(job.bounds).allows_f32();
                if job.precision == Precision::F32 && is_doubtful {
                    self.decode(job, &DecodeParams { precision: Precision::F64, ..*params })?;
                }
                if job.precision == Precision::F64 && state.evidence(job.bounds).precision() == Precision::F32 {
                    self.decode(job, &DecodeParams { precision: Precision::F32, ..*params })?;
                }
                state.params.precision = job.precision;
            }
        }
        Ok(())
    }

    /// Appends the part to the file so far, and reserves its space in the merged arrays. Parts must come in file order.
    pub fn commit(
        &self,
        job: &mut ChunkJob<'a>,
        state: &mut SerialState,
        take: &mut dyn FnMut(Deferred, &mut Warnings) -> Result<()>,
    ) -> Result<()> {
        self.confirm(job, state)?;
        state.remainder = job.part.unfinished.map(|start| job.chunk.remainder(start));
        let merge = &mut state.merge;
        let before = merge.totals;
        merge.append(&mut job.part, job.tally.lines)?;
        state.bounds = union(state.bounds, job.bounds);
        state.tally.include(job.tally);
        for (text, &[line, tag]) in job.part.deferred_texts.names().iter().zip(&job.part.deferred_places) {
            take(Deferred { text, line: before.lines + u64::from(line), tag, before: &before }, &mut merge.warnings)?;
        }
        if let Some(error) = job.error.take() {
            return Err(error.after(before.lines, job.chunk.offset()));
        }
        job.placement.before = before;
        merge.claim(&job.part, self.columns, self.layout, &mut job.placement)?;
        let Some(limit) = self.setup.settings.memory_limit else { return Ok(()) };
        let names: usize = merge.labels.views().iter().map(|names| names.text.len() + 24 * names.len()).sum();
        let arrays = if matches!(self.setup.destination, Destination::Memory) { self.columns.bytes() } else { 0 };
        if arrays + names as u64 > limit { Err(Error::over_memory_limit(limit)) } else { Ok(()) }
    }

    /// Lends the part to the consumer, if there is one.
    pub fn deliver(&self, job: &mut ChunkJob, state: &mut SerialState) -> ControlFlow<()> {
        let Some(consumer) = &mut state.consumer else { return ControlFlow::Continue(()) };
        job.placement.make_global(&mut job.part);
        let part = &job.part;
        let before = job.placement.before;
        let mut arrays = PerArray::from_fn(|id| part.array(id));
        if part.packed_colors.is_empty() && arrays.iter().all(|(_, bytes)| bytes.is_empty()) {
            return ControlFlow::Continue(());
        }
        for list in lists_sharing_position_indices(self.layout, self.setup.settings) {
            arrays[ArrayId::Indices(Shape::Face, list)] = arrays[FACE_POSITIONS];
        }
        let elements = Shape::ALL.map(|shape| Elements {
            initial: part.labels.initial_names(shape),
            before: [before.elements[shape as usize], before.corners[shape as usize]],
            ..Elements::new(shape, |id| arrays[id])
        });
        let extra_columns =
            self.layout.extra_columns.iter().zip(&part.extra_columns).filter(|(_, values)| !values.bytes().is_empty());
        let properties = extra_columns.filter_map(|(extra, values)| {
            Some((
                extra.owner?,
                NamedArray { name: &extra.name, data_type: extra.data_type, width: 1, bytes: values.bytes() },
            ))
        });
        let certain_scale = state.merge.evidence.colors.certain_scale(self.layout.color_limit);
        let flow = consumer(&Batch {
            arrays,
            encoding: Encoding { precision: state.params.precision, origin: state.origin, ..Encoding::default() },
            color_scale: self.setup.settings.color_scale.or(certain_scale),
            elements,
            properties: properties.collect(),
            names: state.merge.labels.views(),
            before: before.lists,
            zbrush_colors: (before.packed_colors, &part.packed_colors),
        });
        state.is_stopped = flow.is_break();
        flow
    }
}
