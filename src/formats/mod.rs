//! The grammars, one folder each.

pub(crate) mod dump;
pub mod obj8;
mod recognise;
pub(crate) mod wavefront;

pub use recognise::InputFormat;
