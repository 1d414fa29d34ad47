//! What Python hands over to be read.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

/// What `_source.prepared` returns.
#[derive(FromPyObject)]
pub enum Input {
    Bytes(PyBackedBytes),
    Path(PathBuf),
    File { name: String, folder: Option<PathBuf>, read: Py<PyAny> },
}
