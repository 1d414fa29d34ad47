//! Where bytes are kept: memory, mappings and temporary files.

mod arena;
pub(crate) mod block;
pub(crate) mod bytes;
pub(crate) mod column;
pub(crate) mod file;
mod folder_lock;
pub(crate) mod growing;
pub(crate) mod mapping;
pub(crate) mod output;
mod target;
pub(crate) mod temporary;
