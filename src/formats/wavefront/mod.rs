//! Wavefront OBJ and MTL: the grammar, and the merging of parsed chunks.

mod colors;
mod corners;
mod forward;
mod labels;
mod lookalike;
mod merge;
mod parser;
mod part;
mod plain;
mod queued;
mod reader;
mod repeated;
#[cfg(feature = "internals")]
pub(crate) mod stages;
mod vertices;

pub(crate) use reader::{Consumer, Outcome, Reader};
