//! The grammars, one folder each. [`rows`] is what PLY, OFF and point text share.

pub(crate) mod dump;
mod entries;
mod foreign;
mod obj8;
mod off;
mod ply;
mod points;
mod recognise;
mod rows;
mod skipping;
mod stl;
mod wavefront;

pub(crate) use entries::choose_entry;
pub(crate) use recognise::recognise;

pub(crate) use self::FormatSettings as Settings;

use crate::assets::Resolver;
use crate::diagnostics::error::Result;
use crate::diagnostics::warning::Warnings;
use crate::exec::Context;
use crate::mesh::{InputFormat, Mesh};
use crate::read::ingest::{Consumer, Merged, PassSetup};
use crate::read::input::{Head, Input};
use crate::read::kernel::scan::LineCounts;

/// The reader of each format.
pub(crate) fn reader_of(format: InputFormat) -> &'static FormatReader {
    match format {
        InputFormat::Wavefront => &wavefront::READER,
        InputFormat::Obj8 => &obj8::READER,
        InputFormat::Dump => &dump::READER,
        InputFormat::Ply => &ply::READER,
        InputFormat::Stl => &stl::READER,
        InputFormat::Off => &off::READER,
        InputFormat::Points => &points::READER,
    }
}

/// Reads an input that is known to be of this format.
pub(crate) fn read(
    format: InputFormat,
    request: &ReadRequest,
    input: Input,
    consumer: Option<Consumer>,
) -> Result<Decoded> {
    skipping::read(reader_of(format), request, input, consumer)
}

/// What a format's folder supplies.
pub(crate) struct FormatReader {
    /// Whether the input that starts with this head is of the format. `None` asks for more, which a final head has not.
    recognise: fn(Head) -> Result<Option<bool>>,
    /// Counts the positions, for a format that cannot otherwise tell which elements to skip.
    pub count_positions: Option<fn(&ReadRequest, Input) -> Result<u64>>,
    read: fn(&ReadRequest, Input, Option<Consumer>) -> Result<Decoded>,
}

/// The caller's choices that only some formats heed.
#[derive(Clone, Debug, Default)]
pub(crate) struct FormatSettings {
    /// The format that the caller named, which is final.
    pub hint: Option<InputFormat>,
    /// The names of point text's columns.
    pub columns: Option<Vec<String>>,
}

/// What is asked of a reader.
#[derive(Clone, Copy)]
pub(crate) struct ReadRequest<'a> {
    pub setup: PassSetup<'a>,
    /// Where arrays go that the reader itself needs again.
    pub kept: &'a crate::exec::storage::column::Destination,
    pub name: &'a str,
    pub assets: &'a Resolver,
    pub settings: &'a FormatSettings,
    pub pose: &'a crate::obj8::Pose,
    pub wants_mesh: bool,
    pub wants_document: bool,
    /// From a rehearsal.
    pub total_positions: Option<u64>,
}

/// What a reader makes of an input.
pub(crate) enum Decoded {
    /// Read a part at a time, with the caller's settings applied.
    Merged(Box<Merged>),
    /// A mesh that came whole, and has yet to get those settings.
    Whole(Box<WholeMesh>),
}

#[derive(Default)]
pub(crate) struct WholeMesh {
    pub mesh: Mesh,
    pub document: Option<crate::obj8::Document>,
    pub warnings: Warnings,
    pub tally: LineCounts,
}

impl ReadRequest<'_> {
    /// The context for making arrays that go where the [kept](Self::kept) ones do.
    pub fn context_for_kept(&self) -> Context {
        match self.kept.folder() {
            Some(folder) => self.setup.context.or_scratch(&folder).spilling(true),
            None => self.setup.context.clone(),
        }
    }

    /// For a format whose materials, if it has any, need no library.
    fn conclude(&self, mut merged: Merged) -> Decoded {
        merged.mesh.assets = self.assets.clone();
        Decoded::Merged(merged.into())
    }
}
