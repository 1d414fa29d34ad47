//! The readers of the formats, one module each. [`rows`] is what PLY, OFF and point text share.
//!
//! To add a format, list it in [`InputFormat`], give its module a [`FormatReader`], and name that in [`reader_of`] and
//! in [`recognise()`].

pub(crate) mod dump;
mod e57;
mod entries;
mod foreign;
mod gltf;
#[cfg(any(feature = "laz", feature = "e57", feature = "pcd", feature = "gltf"))]
mod guarded;
mod las;
mod obj8;
mod off;
mod pcd;
mod ply;
mod points;
mod pose;
mod ptx;
mod recognise;
mod rows;
mod skipping;
mod stl;
mod wavefront;

pub(crate) use entries::choose_entry;
pub(crate) use obj8::Obj8Request;
pub(crate) use recognise::recognise;

use std::path::Path;

use crate::assets::Resolver;
use crate::diagnostics::error::Result;
use crate::diagnostics::warning::Warnings;
use crate::exec::Context;
use crate::exec::storage::column::Destination;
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
        InputFormat::Las => &las::READER,
        InputFormat::E57 => &e57::READER,
        InputFormat::Ptx => &ptx::READER,
        InputFormat::Pcd => &pcd::READER,
        InputFormat::Gltf => &gltf::READER,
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

/// The functions that a format's module supplies.
pub(crate) struct FormatReader {
    /// Whether the input that starts with this head is of the format. `None` asks for a longer head, and is not allowed
    /// for a final one.
    recognise: fn(Head) -> Result<Option<bool>>,
    /// Counts the positions in a first pass. A format without a count in its header needs that to skip elements whose
    /// indices are out of range.
    pub count_positions: Option<fn(&ReadRequest, Input) -> Result<u64>>,
    read: fn(&ReadRequest, Input, Option<Consumer>) -> Result<Decoded>,
}

/// The caller's choices that only some formats use.
#[derive(Clone, Debug, Default)]
pub(crate) struct FormatSettings {
    /// The format that the caller named. The input is then not examined to find one.
    pub hint: Option<InputFormat>,
    /// The names of point text's columns.
    pub columns: Option<Vec<String>>,
}

/// What is asked of a reader.
#[derive(Clone, Copy)]
pub(crate) struct ReadRequest<'a> {
    pub setup: PassSetup<'a>,
    /// Where to put arrays that the reader itself must read back, even if the caller keeps none.
    pub kept: &'a Destination,
    /// The folder for data that passes the memory budget. It is `None` if the caller keeps the mesh in memory.
    #[cfg_attr(not(feature = "gltf"), allow(dead_code))]
    pub scratch: Option<&'a Path>,
    pub name: &'a str,
    pub assets: &'a Resolver,
    pub settings: &'a FormatSettings,
    pub obj8: Obj8Request<'a>,
    /// The result of [`FormatReader::count_positions`], if that was run.
    pub total_positions: Option<u64>,
}

/// What a reader makes of an input.
pub(crate) enum Decoded {
    /// A mesh that was read part by part, with the caller's settings applied.
    Merged(Box<Merged>),
    /// A mesh that was read all at once. The caller's precision, origin and skipped attributes are still to be applied.
    Whole(Box<WholeMesh>),
}

#[derive(Default)]
pub(crate) struct WholeMesh {
    pub mesh: Mesh,
    /// The document that the mesh was posed from, if [`Obj8Request::wants_document`].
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

    /// Gives the mesh the means to find its textures. This is the last step for a format that has no material
    /// libraries.
    fn conclude(&self, mut merged: Merged) -> Decoded {
        merged.mesh.set_resolver(self.assets.clone());
        Decoded::Merged(merged.into())
    }
}
