//! Wavefront OBJ and MTL: the grammar, and the merging of parsed chunks.

mod colors;
mod corners;
mod forward;
mod labels;
mod libraries;
mod lookalike;
mod merge;
mod mtl;
mod parser;
mod part;
mod plain;
mod queued;
mod reader;
mod repeated;
mod settings;
#[cfg(feature = "internals")]
pub(crate) mod stages;
mod syntax;
mod vertices;

pub(crate) use reader::{Consumer, Outcome, Reader};
pub use settings::Attribute;
pub(crate) use settings::Settings;
