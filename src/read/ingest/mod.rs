//! The one chunk loop and the one merge.
//!
//! A format says how its bytes are cut, and turns each chunk into a [`Part`]. Everything else happens here: parts are
//! given their places in order, indices are rebased, names become runs, and the origin and the colour scale are settled.

pub(crate) mod colors;
mod decoder;
mod echo;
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

pub(crate) use decoder::{ChunkSetup, Decoder, Deferred};
pub(crate) use elements::{MOST_CORNERS, too_many_corners_message};
pub(crate) use forward::{dropped_index_message, index_warning, out_of_range_message};
pub(crate) use layout::{Layout, Side};
pub(crate) use merge::{Extent, Merged};
pub(crate) use part::{Demands, Part};
pub(crate) use pass::{Consumer, Pass, Setup};
pub use settings::Attribute;
pub(crate) use settings::Settings;
