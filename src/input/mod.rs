//! Bytes from files, pipes, decompressors and archives, cut into chunks at lines or records.

pub(crate) mod archive;
mod body;
mod chunks;
mod cut;
mod decode;
mod open;
mod source;
mod tap;

pub(crate) use body::{Head, Input};
pub(crate) use chunks::{Chunk, Ending, Feed};
pub(crate) use cut::{Cut, LineRule};
pub(crate) use open::{Raw, Settings};
pub use source::{Io, Source};
