//! Bytes from files, pipes, decompressors and archives, cut into chunks at lines or records.

mod body;
mod chunks;
mod cut;
mod decode;
mod open;
mod sample;
mod source;
mod tap;

pub(crate) use body::{Head, Input};
pub(crate) use chunks::{Chunk, Ending, Feed};
pub(crate) use cut::{Cut, LineRule};
pub(crate) use decode::has_length_of_stl;
pub(crate) use open::{Raw, Settings};
pub(crate) use sample::Sample;
pub use source::{Io, Source};
