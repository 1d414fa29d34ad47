//! The one chunk loop and the one merge.
//!
//! A format says how its bytes are cut, and turns each chunk into a [`MeshPart`]. Everything else happens here: parts are
//! given their places in order, indices are rebased, names become runs, and the origin and the colour scale are settled.

mod aliased_indices;
pub(crate) mod colors;
mod decoder;
mod elements;
mod forward;
mod labels;
mod layout;
mod merge;
mod part;
mod pass;
mod precision;
mod settings;
mod steps;

pub(crate) use decoder::{DecodeParams, Decoder, Deferred};
pub(crate) use elements::{MOST_CORNERS, too_many_corners_message};
pub(crate) use forward::{dropped_index_message, index_warning, out_of_range_message};
pub(crate) use layout::{ExtraColumn, InputLayout};
pub(crate) use merge::{Merged, RunningTotals};
pub(crate) use part::{IndexBounds, MeshPart};
pub(crate) use pass::{Consumer, Pass, PassSetup};
pub use settings::Attribute;
pub(crate) use settings::{ReadSettings, ReadSettings as Settings};
