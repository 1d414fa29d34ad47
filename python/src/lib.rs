//! The native half of the Python package. It offers plain data; the classes that users see are in Python.

mod arrays;
mod options;
mod stream;
mod worker;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use objrush::internals::materials_json;
use objrush::{Format, Mesh, Shading, Source};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyDict;

use crate::arrays::{Lent, Run};
use crate::options::parse_options;
use crate::worker::run;

#[derive(FromPyObject)]
enum Input {
    Bytes(PyBackedBytes),
    Path(PathBuf),
}

impl Input {
    fn source(&self) -> Source<'_> {
        match self {
            Self::Bytes(bytes) => Source::bytes(&**bytes),
            Self::Path(path) => Source::path(path),
        }
    }
}

fn parse_format(name: Option<&str>, path: &Path) -> PyResult<Format> {
    match name {
        Some(name) => name.parse().map_err(|error: objrush::Error| PyValueError::new_err(error.to_string())),
        None => Format::from_path(path)
            .ok_or_else(|| PyValueError::new_err("cannot tell the format from the name; pass format=")),
    }
}

type Notice = (&'static str, u64, Option<String>, Option<u64>, String);

fn notices(warnings: &[objrush::Warning]) -> Vec<Notice> {
    let notice = |own: &objrush::Warning| {
        (own.kind().name(), own.count(), own.file().map(Into::into), own.line(), own.message().into())
    };
    warnings.iter().map(notice).collect()
}

#[pyclass(frozen, name = "Mesh", module = "objrush._native")]
struct NativeMesh(Arc<Mesh>);

#[pymethods]
impl NativeMesh {
    fn arrays(&self) -> Vec<Lent> {
        self.0.arrays().map(|array| Lent::new(array.name, array.data_type, array.width, array.bytes)).collect()
    }

    fn runs(&self, elements: &str, label: &str) -> PyResult<Vec<Run>> {
        let (mesh, label) = (&*self.0, arrays::parse_label(label)?);
        let elements = match elements {
            "faces" => mesh.faces(),
            "lines" => mesh.lines(),
            "points" => mesh.points(),
            _ => return Err(PyValueError::new_err("elements must be faces, lines or points")),
        };
        Ok(arrays::runs(elements, label, mesh.names(label)))
    }

    fn materials(&self) -> String {
        materials_json(&self.0)
    }

    fn find_texture(&self, material: usize, keyword: &str) -> Option<PathBuf> {
        let material = self.0.materials().get(material)?;
        self.0.find_texture(material, material.map(keyword)?)
    }

    fn warnings(&self) -> Vec<Notice> {
        notices(self.0.warnings())
    }

    fn origin(&self) -> Option<(f64, f64, f64)> {
        self.0.origin().map(Into::into)
    }

    fn is_f64(&self) -> bool {
        self.0.positions().as_f64().is_some()
    }

    fn assets(&self) -> Option<PathBuf> {
        self.0.asset_folder().and_then(|folder| std::path::absolute(folder).ok())
    }

    fn verify(&self, py: Python) -> PyResult<()> {
        let mesh = self.0.clone();
        run(py, objrush::Options::new(), move |_| mesh.verify())
    }

    fn triangulated(&self, py: Python) -> PyResult<Self> {
        let mesh = self.0.clone();
        run(py, objrush::Options::new(), move |_| mesh.triangulated()).map(|mesh| Self(mesh.into()))
    }

    fn with_normals(&self, py: Python, shading: &str) -> PyResult<Self> {
        let choices = [("groups", Shading::Groups), ("smooth", Shading::Smooth), ("flat", Shading::Flat)];
        let (mesh, shading) = (self.0.clone(), options::choose("shading", shading, &choices)?);
        run(py, objrush::Options::new(), move |_| mesh.with_normals(shading)).map(|mesh| Self(mesh.into()))
    }

    fn buffers(&self, py: Python) -> PyResult<arrays::Buffers> {
        let mesh = self.0.clone();
        run(py, objrush::Options::new(), move |_| mesh.render_buffers().map(arrays::Buffers::new))
    }

    fn save(&self, py: Python, path: PathBuf, format: Option<&str>) -> PyResult<Vec<Notice>> {
        let (mesh, format) = (self.0.clone(), parse_format(format, &path)?);
        run(py, objrush::Options::new(), move |options| options.save(&mesh, path, format))
            .map(|warnings| notices(&warnings))
    }
}

#[pyfunction]
fn load(py: Python, input: Input, options: &Bound<PyDict>) -> PyResult<NativeMesh> {
    run(py, parse_options(options)?, move |options| options.load(input.source())).map(|mesh| NativeMesh(mesh.into()))
}

#[pyfunction]
fn info(py: Python, input: Input, options: &Bound<PyDict>) -> PyResult<String> {
    run(py, parse_options(options)?, move |options| Ok(options.summarize(input.source())?.to_json()))
}

#[pyfunction]
fn convert(
    py: Python,
    input: Input,
    output: PathBuf,
    format: Option<&str>,
    options: &Bound<PyDict>,
) -> PyResult<String> {
    let format = parse_format(format, &output)?;
    run(py, parse_options(options)?, move |options| Ok(options.convert(input.source(), output, format)?.to_json()))
}

/// Checks a format's name and the options, and gives the format's extension.
#[pyfunction]
fn extension(format: &str, options: &Bound<PyDict>) -> PyResult<&'static str> {
    parse_options(options).and(parse_format(Some(format), Path::new(""))).map(Format::extension)
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{NativeMesh, arrays::Buffers, convert, extension, info, load, stream::NativeBatch, stream::Stream};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
