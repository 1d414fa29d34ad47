//! Puts outputs in place whole or not at all.

mod folder_lock;
pub(crate) mod output;
mod target;
pub(crate) mod temporary;
