//! From bytes to a mesh.
//!
//! [`input`] cuts any source into chunks, a module of [`formats`] decodes each chunk with the help of the [`kernel`],
//! and [`ingest`] merges the results in the order of the file.

pub(crate) mod formats;
pub(crate) mod ingest;
pub(crate) mod input;
pub(crate) mod kernel;
pub(crate) mod offset;
