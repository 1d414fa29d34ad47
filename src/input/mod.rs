//! Bytes from any source, cut into chunks at line ends.

pub(crate) mod archive;
mod chunks;
mod cut;
mod decode;
mod open;
mod source;

pub(crate) use chunks::{Chunk, Ending, Feed, Fetcher, Ticket};
pub(crate) use open::{Input, Raw, Settings};
pub use source::{Io, Source};
