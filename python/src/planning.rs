//! The library's planning of a batch of files, for `dask.py`.

use std::path::PathBuf;

use objrush::{BatchInput, OutputConflict};
use objrush_bindings::Call;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::messages::value_error;
use crate::options::{self, Keywords};
use crate::worker;

/// Checks the format and the keywords of a conversion, and says whether the format holds only f32.
#[pyfunction]
pub fn holds_only_f32(format: &Bound<PyAny>, keywords: &Bound<PyDict>) -> PyResult<bool> {
    Keywords::parse(keywords, Call::Convert)?;
    Ok(options::format(format, None)?.holds_only_f32())
}

/// The output of each input, and why it must not be written, if so. All paths are absolute.
#[pyfunction]
pub fn plan_outputs(
    py: Python,
    paths: Vec<PathBuf>,
    root: Option<PathBuf>,
    folder: PathBuf,
    format: &str,
) -> PyResult<Vec<(PathBuf, Option<String>)>> {
    let outputs = py.detach(|| objrush::plan_outputs(&BatchInput::below(&paths, root.as_deref())?, folder, format));
    let described = |conflict| match conflict {
        OutputConflict::ReplacesInput => "the output would replace one of the inputs".to_owned(),
        OutputConflict::SameAs(index) => format!("{} has the same output", paths[index].display()),
    };
    Ok(outputs.map_err(value_error)?.into_iter().map(|output| (output.path, output.conflict.map(described))).collect())
}

#[pyfunction]
pub fn shared_origin(paths: Vec<PathBuf>, keywords: &Bound<PyDict>) -> PyResult<Option<[f64; 3]>> {
    worker::run(keywords.py(), Keywords::parse(keywords, Call::Convert)?, move |options| options.shared_origin(paths))
}
