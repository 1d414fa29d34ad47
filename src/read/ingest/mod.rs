//! The chunk loop and the merge that all formats share.
//!
//! A format says where its bytes may be split, and decodes each chunk into a [`ChunkMesh`]. Everything else happens
//! here: the parts are appended in file order, relative indices are made absolute, names become runs of elements, and
//! the origin, the precision and the scale of the colours are chosen.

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
pub(crate) use part::{ChunkMesh, IndexBounds};
pub(crate) use pass::{Consumer, Pass, PassSetup};
pub use settings::Attribute;
pub(crate) use settings::ReadSettings;
