//! Gets bytes from files, pipes, decompressors and archives, and splits them into chunks of whole lines or records.

mod body;
mod chunking;
mod chunks;
mod copy;
mod counting;
mod decode;
mod open;
mod sample;
mod source;

pub(crate) use body::{Head, Input, RandomAccess};
pub(crate) use chunking::{Chunking, LineRule};
pub(crate) use chunks::{Chunk, Ending, Feed};
pub(crate) use decode::has_length_of_stl;
pub(crate) use open::{InputSettings, Raw};
pub(crate) use sample::Sample;
pub use source::{Io, Source};
