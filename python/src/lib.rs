//! The native half of the Python package. It offers plain data; the classes that users see are in Python.

mod arrays;
mod build;
mod input;
mod mesh;
mod messages;
mod options;
mod sample;
mod stream;
mod worker;

use objrush::internals::{self, Call, refuse_reshaping};
use objrush::{Format, Options, Source};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::input::Input;
use crate::mesh::NativeMesh;
use crate::messages::Info;
use crate::options::{Keywords, path, picture};
use crate::worker::read;

#[pyfunction]
fn load(py: Python, input: Input, keywords: &Bound<PyDict>) -> PyResult<NativeMesh> {
    read(py, input, Keywords::parse(keywords, Call::Load)?, internals::load).map(NativeMesh::new)
}

#[pyfunction]
fn info(py: Python, input: Input, measure: bool, base: &Bound<PyAny>, keywords: &Bound<PyDict>) -> PyResult<Info> {
    let base = options::base(base)?;
    let measure = measure || base.is_some();
    let call = if measure { Call::Load } else { Call::Read };
    read(py, input, Keywords::parse(keywords, call)?, move |options, source| {
        let summary = match measure {
            true => base.into_iter().fold(options.clone(), Options::base).summarize_measured(source),
            false => refuse_reshaping(options).and_then(|()| options.summarize(source)),
        };
        summary.map(messages::info)
    })
}

#[pyfunction]
fn check(py: Python, input: Input, keywords: &Bound<PyDict>) -> PyResult<Info> {
    read(py, input, Keywords::parse(keywords, Call::Read)?, |options, source| {
        refuse_reshaping(options).and_then(|()| options.check(source)).map(messages::info)
    })
}

#[pyfunction]
fn convert(
    py: Python,
    input: Input,
    output: &Bound<PyAny>,
    format: &Bound<PyAny>,
    keywords: &Bound<PyDict>,
) -> PyResult<Info> {
    let output = path("output", output)?;
    let format = options::format(format, Some(&output))?;
    read(py, input, Keywords::parse(keywords, Call::Convert)?, move |options, source| {
        options.convert(source, output, format).map(messages::info)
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
        refuse_reshaping(options)?;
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

/// Checks a format's name and the options, and gives the format's extension.
#[pyfunction]
fn extension(format: &Bound<PyAny>, keywords: &Bound<PyDict>) -> PyResult<&'static str> {
    Keywords::parse(keywords, Call::Convert).and(options::format(format, None)).map(Format::extension)
}

/// The origin that f64 positions within these bounds need in order to fit f32.
#[pyfunction]
fn origin_near(bounds: objrush::Bounds) -> Option<[f64; 3]> {
    internals::origin_near(bounds)
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        arrays::Buffers, check, convert, extension, info, load, merge, mesh::NativeMesh, origin_near, preview,
        stream::NativeBatch, stream::Stream,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
