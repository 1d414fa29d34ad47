//! What is done to each chunk: decoding on any thread, and the serial step.

use std::ops::ControlFlow;

use super::merge::{Columns, Merge, Placement};
use super::precision::{Evidence, Strategy, give_up, may_round_twice};
use super::{ChunkSetup, Consumer, Decoder, Deferred, Extent, Layout, Part, Settings, Setup};
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::warning::Warnings;
use crate::exec::storage::column::Destination;
use crate::mesh::far::reaches_far;
use crate::mesh::origin::is_finite;
use crate::mesh::positions::union;
use crate::mesh::schema::{ArrayId, List, PerArray, Shape};
use crate::mesh::{Batch, Bounds, Elements, Encoding, NamedArray, Origin, Positions, Precision};
use crate::read::input::{Chunk, Ending};
use crate::read::kernel::scan::Tally;

/// A chunk on its way through the pipeline.
#[derive(Default)]
pub(super) struct Job<'a> {
    pub chunk: Chunk<'a>,
    pub guessed: Extent,
    pub part: Part,
    pub tally: Tally,
    /// That in which the part was decoded.
    pub precision: Precision,
    pub bounds: Option<Bounds>,
    /// Those of the part's `rounded` positions.
    pub rounded_bounds: Option<Bounds>,
    /// Whether a coordinate is infinite in f32, which in f64 it might not be.
    pub may_have_overflowed: bool,
    /// Held back, as it may rest on a wrong guess.
    pub error: Option<Error>,
    pub placement: Placement<'a>,
}

/// What only the serial step touches.
pub(super) struct Gathered<'c> {
    pub merge: Merge,
    pub chunk_setup: ChunkSetup,
    pub origin: Option<[f64; 3]>,
    /// Until the first finite position has given the origin, each chunk is looked into before it is decoded.
    pub seeks_origin: bool,
    pub bounds: Option<Bounds>,
    pub rounded_bounds: Option<Bounds>,
    pub tally: Tally,
    pub consumer: Option<Consumer<'c>>,
    pub is_stopped: bool,
    /// The row that the last chunk did not finish.
    pub remainder: Option<Chunk<'static>>,
}

pub(super) const FACE_POSITIONS: ArrayId = ArrayId::Indices(Shape::Face, List::Position);

/// The lists whose indices are the positions' own array.
pub(super) fn by_position(layout: &Layout, settings: &Settings) -> impl Iterator<Item = List> {
    let is_skipped = |list: List| settings.skipped.iter().any(|attribute| attribute.list() == Some(list));
    List::ALL.into_iter().filter(move |&list| layout.by_position[list as usize] && !is_skipped(list))
}

impl Gathered<'_> {
    /// What the positions so far, and those within `next`, say of the precision.
    pub fn evidence(&self, next: Option<Bounds>) -> Evidence {
        Evidence { bounds: union(self.bounds, next), has_origin: self.origin.is_some() }
    }

    pub fn settled_context(&self) -> Option<ChunkSetup> {
        (!self.seeks_origin).then_some(ChunkSetup { before: self.merge.extent, ..self.chunk_setup })
    }
}

pub(super) struct Steps<'a> {
    pub setup: Setup<'a>,
    pub layout: &'a Layout,
    pub columns: &'a Columns<'a>,
    pub decoder: &'a dyn Decoder,
    pub strategy: Strategy<'a>,
}

impl<'a> Steps<'a> {
    pub fn decode(&self, job: &mut Job, chunk_setup: &ChunkSetup) -> Result<()> {
        self.decode_once(job, chunk_setup)?;
        job.rounded_bounds = None;
        if !matches!(self.strategy, Strategy::KeepBoth) || job.bounds.is_some_and(reaches_far) {
            return Ok(());
        }
        let mut rounded = std::mem::take(&mut job.part.rounded);
        let is_unsure = chunk_setup.kernel.enter(
            #[inline(always)]
            || {
                let wide = &job.part.wide;
                for (slot, &value) in rounded.lengthen(wide.len()).iter_mut().zip(wide.iter()) {
                    *slot = value as f32;
                }
                wide.iter().fold(false, |any, &value| any | may_round_twice(value))
            },
        );
        if is_unsure {
            self.decode_once(job, &ChunkSetup { precision: Precision::F32, ..*chunk_setup })?;
            std::mem::swap(&mut rounded, &mut job.part.narrow);
            self.decode_once(job, chunk_setup)?;
        }
        job.rounded_bounds = Positions::F32(rounded.as_chunks().0).bounds();
        job.part.rounded = rounded;
        Ok(())
    }

    fn decode_once(&self, job: &mut Job, chunk_setup: &ChunkSetup) -> Result<()> {
        job.precision = chunk_setup.precision;
        job.part.clear(self.layout.sides.len());
        job.guessed = chunk_setup.before;
        (job.tally, job.error) = match self.decoder.decode(&job.chunk, chunk_setup, &mut job.part) {
            Ok(tally) if job.chunk.ending == Ending::Overlong => {
                (tally, Some(Error::line_too_long().at_line(tally.lines)))
            }
            Ok(tally) => (tally, None),
            Err(error) => (Tally::default(), Some(error)),
        };
        job.part.seal(job.chunk.bytes(), self.layout, &self.setup.settings.skipped)?;
        let positions = job.part.positions(chunk_setup.precision);
        job.bounds = chunk_setup.kernel.enter(
            #[inline(always)]
            || positions.bounds_if_finite(),
        );
        job.may_have_overflowed = false;
        if job.bounds.is_none() && !positions.is_empty() {
            job.bounds = positions.bounds();
            job.may_have_overflowed = job.part.narrow.iter().any(|coordinate| coordinate.is_infinite());
            if !self.layout.warns_of_extremes {
                job.part.warn_of_non_finite(chunk_setup.precision);
            }
        }
        Ok(())
    }

    /// Decodes the chunk again if its first decoding lacked something that is known now.
    fn confirm(&self, job: &mut Job, gathered: &mut Gathered) -> Result<()> {
        let before = gathered.merge.extent;
        let starts_inside_row = gathered.remainder.is_some();
        if let Some(remainder) = gathered.remainder.take() {
            job.chunk.prepend(remainder);
        }
        if gathered.seeks_origin {
            // An error is met again below; the positions before it still count.
            self.decode_once(job, &ChunkSetup { precision: Precision::F64, before, ..gathered.chunk_setup })?;
            if let Some(&first) = job.part.wide.as_chunks().0.iter().find(|&&position| is_finite(position)) {
                gathered.seeks_origin = false;
                gathered.origin = Origin::Auto.resolve(Some(first));
                gathered.chunk_setup.shift = gathered.origin;
            }
            self.decode(job, &ChunkSetup { before, ..gathered.chunk_setup })?;
        }
        let is_exact =
            starts_inside_row || job.error.is_some() || !self.decoder.holds(&job.part, &job.guessed, &before);
        let chunk_setup = ChunkSetup { before, is_exact, ..gathered.chunk_setup };
        if is_exact {
            self.decode(job, &chunk_setup)?;
        }
        self.choose_precision(job, gathered, &chunk_setup)
    }

    fn choose_precision(&self, job: &mut Job, gathered: &mut Gathered, chunk_setup: &ChunkSetup) -> Result<()> {
        match self.strategy {
            Strategy::Fixed(_) => {}
            Strategy::TryF32(has_given_up) => {
                let positions = chunk_setup.before.lists[List::Position as usize];
                if job.may_have_overflowed || !gathered.evidence(job.bounds).may_allow_f32(positions) {
                    return Err(give_up(has_given_up));
                }
            }
            Strategy::KeepBoth => {
                if gathered.evidence(job.bounds).is_certainly_f64() {
                    job.part.rounded.clear();
                }
                gathered.rounded_bounds = union(gathered.rounded_bounds, job.rounded_bounds);
            }
            Strategy::PerBatch if job.part.count(List::Position) == 0 => {}
            Strategy::PerBatch => {
                let is_doubtful = job.may_have_overflowed || !gathered.evidence(job.bounds).allows_f32();
                if job.precision == Precision::F32 && is_doubtful {
                    self.decode(job, &ChunkSetup { precision: Precision::F64, ..*chunk_setup })?;
                }
                if job.precision == Precision::F64 && gathered.evidence(job.bounds).precision() == Precision::F32 {
                    self.decode(job, &ChunkSetup { precision: Precision::F32, ..*chunk_setup })?;
                }
                gathered.chunk_setup.precision = job.precision;
            }
        }
        Ok(())
    }

    pub fn commit(
        &self,
        job: &mut Job<'a>,
        gathered: &mut Gathered,
        take: &mut dyn FnMut(Deferred, &mut Warnings) -> Result<()>,
    ) -> Result<()> {
        self.confirm(job, gathered)?;
        gathered.remainder = job.part.unfinished.map(|start| job.chunk.remainder(start));
        let merge = &mut gathered.merge;
        let before = merge.extent;
        merge.append(&mut job.part, job.tally.lines)?;
        gathered.bounds = union(gathered.bounds, job.bounds);
        gathered.tally.include(job.tally);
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
    pub fn deliver(&self, job: &mut Job, gathered: &mut Gathered) -> ControlFlow<()> {
        let Some(consumer) = &mut gathered.consumer else { return ControlFlow::Continue(()) };
        job.placement.globalise(&mut job.part);
        let part = &job.part;
        let before = job.placement.before;
        let mut arrays = PerArray::from_fn(|id| part.array(id));
        if part.packed_colors.is_empty() && arrays.iter().all(|(_, bytes)| bytes.is_empty()) {
            return ControlFlow::Continue(());
        }
        for list in by_position(self.layout, self.setup.settings) {
            arrays[ArrayId::Indices(Shape::Face, list)] = arrays[FACE_POSITIONS];
        }
        let elements = Shape::ALL.map(|shape| Elements {
            initial: part.labels.initial_names(shape),
            before: [before.elements[shape as usize], before.corners[shape as usize]],
            ..Elements::new(shape, |id| arrays[id])
        });
        let sides = self.layout.sides.iter().zip(&part.sides).filter(|(_, values)| !values.bytes().is_empty());
        let properties = sides.filter_map(|(side, values)| {
            Some((
                side.owner?,
                NamedArray { name: &side.name, data_type: side.data_type, width: 1, bytes: values.bytes() },
            ))
        });
        let certain_scale = gathered.merge.evidence.colors.certain_scale(self.layout.color_limit);
        let flow = consumer(&Batch {
            arrays,
            encoding: Encoding {
                precision: gathered.chunk_setup.precision,
                origin: gathered.origin,
                ..Encoding::default()
            },
            color_scale: self.setup.settings.color_scale.or(certain_scale),
            elements,
            properties: properties.collect(),
            names: gathered.merge.labels.views(),
            before: before.lists,
            zbrush_colors: (before.packed_colors, &part.packed_colors),
        });
        gathered.is_stopped = flow.is_break();
        flow
    }
}
