//! The grammars, one folder each. [`rows`] is what PLY, OFF and point text share.

pub(crate) mod dump;
mod entries;
mod foreign;
pub mod obj8;
mod off;
mod ply;
mod points;
mod recognise;
mod rows;
mod skipping;
mod stl;
mod wavefront;

pub(crate) use entries::choose_entry;
pub use recognise::InputFormat;
pub(crate) use recognise::recognise;

use crate::assets::Resolver;
use crate::diagnostics::error::Result;
use crate::diagnostics::warning::Warnings;
use crate::ingest::{Consumer, Merged, Setup};
use crate::input::{Head, Input};
use crate::kernel::scan::Tally;
use crate::mesh::Mesh;

/// What a format's folder supplies.
pub(crate) struct Reader {
    /// Its name in messages and JSON.
    name: &'static str,
    /// In lower case, the usual one first.
    extensions: &'static [&'static str],
    /// Whether the input that starts with this head is of the format. `None` asks for more, which a final head has not.
    recognise: fn(Head) -> Result<Option<bool>>,
    /// Counts the positions, for a format that cannot otherwise tell which elements to skip.
    pub rehearse: Option<fn(&Request, Input) -> Result<u64>>,
    pub read: fn(&Request, Input, Option<Consumer>) -> Result<Decoded>,
}

/// The caller's choices that only some formats heed.
#[derive(Clone, Debug, Default)]
pub(crate) struct Settings {
    /// The format that the caller named, which is final.
    pub hint: Option<InputFormat>,
    /// The names of point text's columns.
    pub columns: Option<Vec<String>>,
}

/// What is asked of a reader.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub setup: Setup<'a>,
    /// Where arrays go that the reader itself needs again.
    pub kept: &'a crate::storage::column::Destination,
    pub name: &'a str,
    pub assets: &'a Resolver,
    pub settings: &'a Settings,
    pub pose: &'a obj8::Pose,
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
    Whole(Box<Whole>),
}

#[derive(Default)]
pub(crate) struct Whole {
    pub mesh: Mesh,
    pub document: Option<obj8::Document>,
    pub warnings: Warnings,
    pub tally: Tally,
}

impl Request<'_> {
    /// For a format whose materials, if it has any, need no library.
    fn conclude(&self, mut merged: Merged) -> Decoded {
        merged.mesh.assets = self.assets.clone();
        Decoded::Merged(merged.into())
    }
}
