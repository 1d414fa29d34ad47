//! The native half of the Python package. It offers plain data; the classes that users see are in Python.

mod aligned;
mod arrays;
mod batches;
mod build;
mod input;
mod mesh;
mod messages;
mod options;
mod planning;
mod stream;
mod worker;
mod writer;

use objrush::{Options, Source};
use objrush_bindings::Call;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::input::Input;
use crate::mesh::NativeMesh;
use crate::messages::Info;
use crate::options::{Keywords, path, picture};
use crate::worker::read;

#[pyfunction]
fn load(py: Python, input: Input, keywords: &Bound<PyDict>) -> PyResult<NativeMesh> {
    let load = |options: &Options, source: Source| options.load_reshaped(source);
    read(py, input, Keywords::parse(keywords, Call::Load)?, load).map(NativeMesh::new)
}

#[pyfunction]
fn info(py: Python, input: Input, measure: bool, base: &Bound<PyAny>, keywords: &Bound<PyDict>) -> PyResult<Info> {
    let base = options::base(base)?;
    let measure = measure || base.is_some();
    let call = if measure { Call::Load } else { Call::Read };
    read(py, input, Keywords::parse(keywords, call)?, move |options, source| {
        if measure {
            return options::with_base(options, base).summarize_measured(source).map(messages::info);
        }
        options.check_no_steps()?;
        options.summarize(source).map(messages::info)
    })
}

#[pyfunction]
fn check(py: Python, input: Input, keywords: &Bound<PyDict>) -> PyResult<Info> {
    read(py, input, Keywords::parse(keywords, Call::Read)?, |options, source| {
        options.check_no_steps()?;
        options.check(source).map(messages::info)
    })
}

/// Also gives the origin that the mesh needs in a format that holds only f32, which a batch passes on to its other files.
#[pyfunction]
fn convert(
    py: Python,
    input: Input,
    output: &Bound<PyAny>,
    format: &Bound<PyAny>,
    keywords: &Bound<PyDict>,
) -> PyResult<(Info, Option<[f64; 3]>)> {
    let output = path("output", output)?;
    let format = options::format(format, Some(&output))?;
    read(py, input, Keywords::parse(keywords, Call::Convert)?, move |options, source| {
        let summary = options.convert(source, output, format)?;
        let origin = summary.origin_for_f32();
        Ok((messages::info(summary), origin))
    })
}

#[pyfunction]
fn preview(
    py: Python,
    input: Input,
    output: &Bound<PyAny>,
    framing: options::Framing,
    keywords: &Bound<PyDict>,
) -> PyResult<Info> {
    let output = path("output", output)?;
    let keywords = Keywords::parse(keywords, Call::Preview)?;
    let picture = picture(&framing)?;
    read(py, input, keywords, move |options, source| {
        options.check_no_steps()?;
        options.preview(source, output, &picture).map(messages::info)
    })
}

#[pyfunction]
fn merge(
    py: Python,
    inputs: Vec<Bound<PyAny>>,
    output: &Bound<PyAny>,
    format: &Bound<PyAny>,
    keywords: &Bound<PyDict>,
) -> PyResult<Info> {
    let inputs = inputs.iter().map(|input| path("each of sources", input)).collect::<PyResult<Vec<_>>>()?;
    let output = path("output", output)?;
    let format = options::format(format, Some(&output))?;
    worker::run(py, Keywords::parse(keywords, Call::Convert)?, move |options| {
        options.merge(inputs.iter().map(Source::path), output, format).map(messages::info)
    })
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        arrays::Buffers, batches::NativeBatch, check, convert, info, load, merge, mesh::NativeMesh, options::keywords,
        planning::holds_only_f32, planning::plan_outputs, planning::shared_origin, preview, stream::Stream,
        writer::Writer,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
