//! Makes a mesh from another by sampling it, normalising it, selecting a part of it or replacing its positions.

pub(crate) mod normalize;
pub(crate) mod positions;
#[cfg(feature = "internals")]
pub(crate) mod sample;
