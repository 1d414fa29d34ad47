//! Where bytes are kept: memory, mappings and temporary files.

mod arena;
pub(crate) mod block;
pub(crate) mod bytes;
pub(crate) mod column;
pub(crate) mod file;
pub(crate) mod growing;
pub(crate) mod mapping;
