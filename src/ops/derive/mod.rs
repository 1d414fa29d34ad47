//! Makes a mesh from another by sampling it, normalising it, selecting a part of it or replacing its positions.

pub(crate) mod normalize;
pub(crate) mod positions;
pub(crate) mod sample;
pub(crate) mod select;
