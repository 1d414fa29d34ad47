//! The public entry points, which connect the stages.

pub(crate) mod batch;
pub(crate) mod cache;
mod check;
pub(crate) mod derive;
mod dispatch;
mod geometry;
mod georeference;
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals;
mod json;
mod merge;
mod opening;
pub(crate) mod options;
mod placement;
#[cfg(feature = "preview")]
mod preview;
pub(crate) mod read;
pub(crate) mod summary;
mod tile_sets;
mod transform;
mod write;
pub(crate) mod writer;
