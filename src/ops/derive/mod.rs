//! Makes a mesh from another by sampling it, normalising it, selecting a part of it or replacing its positions.

#[allow(clippy::duplicate_mod)]
#[path = "../reshape/keep.rs"]
mod keep;
pub(crate) mod normalize;
pub(crate) mod positions;
#[cfg(feature = "internals")]
pub(crate) mod sample;
pub(crate) mod select;
