//! Keeps an error's advice to skip invalid lines only if following it would leave a usable mesh.
//!
//! A parser sees one bad line, and cannot know whether all the others are as bad. So after a failure, the start of the
//! input is read again with skipping turned on.

use std::ops::ControlFlow;

use super::{Decoded, FormatReader, ReadRequest};
use crate::assets::Resolver;
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::exec::storage::column::Destination;
use crate::mesh::origin::is_finite;
use crate::mesh::{Batch, Precision};
use crate::read::ingest::{Consumer, PassSetup, ReadSettings};
use crate::read::input::{Input, Sample};

/// Runs `reader`. If it fails, and skipping would not help, the advice to skip is removed from the error.
pub(super) fn read(
    reader: &FormatReader,
    request: &ReadRequest,
    mut input: Input,
    consumer: Option<Consumer>,
) -> Result<Decoded> {
    let sample = input.sample()?;
    (reader.read)(request, input, consumer).map_err(|error| {
        let is_advised = error.related_options() == ["skip_invalid"];
        if is_advised && !would_leave_mesh(reader, request, &sample, &error) { error.without_help() } else { error }
    })
}

/// What a trial has read.
#[derive(Default)]
struct Kept {
    finite: usize,
    not_finite: usize,
    elements: usize,
}

fn would_leave_mesh(reader: &FormatReader, request: &ReadRequest, sample: &Sample, error: &Error) -> bool {
    let mut kept = Kept::default();
    let mut count = |batch: &Batch| {
        let positions = batch.positions();
        let finite = (0..positions.len() as u32).filter(|&index| is_finite(positions.at(index))).count();
        kept.finite += finite;
        kept.not_finite += positions.len() - finite;
        kept.elements += batch.faces().len() + batch.lines().len() + batch.points().len();
        ControlFlow::Continue(())
    };
    let outcome = trial(reader, request, sample, &mut count);
    if matches!(outcome, Ok(Decoded::Whole(_))) {
        return true;
    }
    if sample.is_whole {
        let loses_all_faces = error.kind() == ErrorKind::Index && kept.elements == 0;
        return outcome.is_ok() && kept.finite > kept.not_finite && !loses_all_faces;
    }
    // A sample that ends before the first vertex says nothing.
    let holds_fault = error.byte_offset().is_some_and(|offset| offset < sample.len());
    kept.finite > kept.not_finite || (kept.not_finite == 0 && !holds_fault)
}

fn trial(reader: &FormatReader, request: &ReadRequest, sample: &Sample, consumer: Consumer) -> Result<Decoded> {
    let settings =
        ReadSettings { skip_invalid: true, precision: Some(Precision::F64), ..request.setup.settings.clone() };
    let context = request.setup.context.without_progress();
    let setup =
        PassSetup { settings: &settings, context: &context, destination: &Destination::Nowhere, ..request.setup };
    let mut request = ReadRequest { setup, assets: &Resolver::default(), ..*request };
    if let Some(count_positions) = reader.count_positions {
        request.total_positions = Some(count_positions(&request, sample.input())?);
    }
    (reader.read)(&request, sample.input(), Some(consumer))
}
