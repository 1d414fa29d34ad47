//! What is done to each chunk: decoding on any thread, and the serial step.

use std::ops::ControlFlow;

use super::merge::{Columns, Merge, Placement};
use super::{Consumer, Context, Decoder, Deferred, Extent, Layout, Part, Settings, Setup};
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::warning::Warnings;
use crate::input::{Chunk, Ending};
use crate::kernel::scan::Tally;
use crate::mesh::origin::is_finite;
use crate::mesh::positions::union;
use crate::mesh::schema::{ArrayId, List, PerArray, Shape};
use crate::mesh::{Batch, Bounds, Elements, Encoding, NamedArray, Origin, Positions, Precision};
use crate::storage::column::Destination;

/// A chunk on its way through the pipeline.
#[derive(Default)]
pub(super) struct Job<'a> {
    pub chunk: Chunk<'a>,
    pub guessed: Extent,
    pub part: Part,
    pub tally: Tally,
    pub bounds: Option<Bounds>,
    /// Held back, as it may rest on a wrong guess.
    pub error: Option<Error>,
    pub placement: Placement<'a>,
}

/// What only the serial step touches.
pub(super) struct Gathered<'c> {
    pub merge: Merge,
    pub context: Context,
    pub origin: Option<[f64; 3]>,
    /// Until the first finite position has given the origin, each chunk is looked into before it is decoded.
    pub seeks_origin: bool,
    pub bounds: Option<Bounds>,
    pub tally: Tally,
    pub consumer: Option<Consumer<'c>>,
    pub is_stopped: bool,
}

pub(super) const FACE_POSITIONS: ArrayId = ArrayId::Indices(Shape::Face, List::Position);

/// The lists whose indices are the positions' own array.
pub(super) fn by_position(layout: &Layout, settings: &Settings) -> impl Iterator<Item = List> {
    let is_skipped = |list: List| settings.skipped.iter().any(|attribute| attribute.list() == Some(list));
    List::ALL.into_iter().filter(move |&list| layout.by_position[list as usize] && !is_skipped(list))
}

impl Gathered<'_> {
    pub fn settled_context(&self) -> Option<Context> {
        (!self.seeks_origin).then_some(Context { before: self.merge.extent, ..self.context })
    }
}

pub(super) struct Steps<'a> {
    pub setup: Setup<'a>,
    pub layout: &'a Layout,
    pub columns: &'a Columns<'a>,
    pub decoder: &'a dyn Decoder,
}

impl<'a> Steps<'a> {
    pub fn decode(&self, job: &mut Job, context: &Context) -> Result<()> {
        job.part.clear(self.layout.sides.len());
        job.guessed = context.before;
        (job.tally, job.error) = match self.decoder.decode(&job.chunk, context, &mut job.part) {
            Ok(tally) if job.chunk.ending == Ending::Overlong => {
                (tally, Some(Error::line_too_long().at_line(tally.lines)))
            }
            Ok(tally) => (tally, None),
            Err(error) => (Tally::default(), Some(error)),
        };
        job.part.seal(job.chunk.bytes(), self.layout, &self.setup.settings.skipped)?;
        if !self.layout.warns_of_extremes {
            job.part.warn_of_extremes(context.precision, context.kernel);
        }
        let positions = Positions::new(job.part.array(ArrayId::Positions), context.precision);
        job.bounds = if self.setup.wants_bounds { positions.bounds() } else { None };
        Ok(())
    }

    /// Decodes the chunk again if its first decoding lacked something that is known now.
    fn confirm(&self, job: &mut Job, gathered: &mut Gathered) -> Result<()> {
        let before = gathered.merge.extent;
        if gathered.seeks_origin {
            // An error is met again below; the positions before it still count.
            self.decode(job, &Context { precision: Precision::F64, before, ..gathered.context })?;
            if let Some(&first) = job.part.wide.as_chunks().0.iter().find(|&&position| is_finite(position)) {
                gathered.seeks_origin = false;
                gathered.origin = Origin::Auto.resolve(Some(first));
                gathered.context.shift = gathered.origin;
            }
            self.decode(job, &Context { before, ..gathered.context })?;
        }
        if job.error.is_some() || !self.decoder.holds(&job.part, &job.guessed, &before) {
            self.decode(job, &Context { before, is_exact: true, ..gathered.context })?;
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
        merge.claim(&job.part, self.columns, self.layout, gathered.context.precision, &mut job.placement)?;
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
            Some((side.owner?, NamedArray { name: &side.name, data_type: side.data_type, bytes: values.bytes() }))
        });
        let stated_scale = self.setup.settings.color_scale.or(self.layout.color_scale);
        let flow = consumer(&Batch {
            arrays,
            encoding: Encoding {
                precision: gathered.context.precision,
                origin: gathered.origin,
                ..Encoding::default()
            },
            color_scale: stated_scale.or(gathered.merge.evidence.certain_scale()),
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
