//! Keyword arguments to the library's options.

use std::collections::HashMap;
use std::path::PathBuf;

use objrush::obj8::Pose;
use objrush::{Attribute, Backend, ColorScale, Io, Options, Origin, Precision};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;

pub fn choose<T: Copy>(option: &str, word: &str, choices: &[(&str, T)]) -> PyResult<T> {
    let words = || choices.iter().map(|choice| choice.0).collect::<Vec<_>>().join(", ");
    let chosen = choices.iter().find(|choice| choice.0 == word);
    chosen
        .map(|choice| choice.1)
        .ok_or_else(|| PyValueError::new_err(format!("{option} must be one of {}, not {word:?}", words())))
}

pub fn parse_options(arguments: &Bound<PyDict>) -> PyResult<Options> {
    use Backend::*;
    let (mut options, mut pose) = (Options::new(), Pose::new());
    for (key, value) in arguments.iter().filter(|(_, value)| !value.is_none()) {
        let (key, word) = (key.extract::<String>()?, || value.str().map(|word| word.to_string()));
        match key.as_str() {
            "threads" => options = options.threads(value.extract()?),
            "backend" => {
                let choices = [("auto", Auto), ("scalar", Scalar), ("avx2", Avx2), ("avx512", Avx512), ("neon", Neon)];
                options = options.backend(choose(&key, &word()?, &choices)?);
            }
            "io" => {
                options =
                    options.io(choose(&key, &word()?, &[("auto", Io::Auto), ("mmap", Io::Mmap), ("read", Io::Read)])?)
            }
            "chunk_size" => options = options.chunk_size(value.extract()?),
            "precision" => {
                options =
                    options.precision(choose(&key, &word()?, &[("f32", Precision::F32), ("f64", Precision::F64)])?)
            }
            "origin" => {
                options = options.origin(if word()? == "auto" { Origin::Auto } else { Origin::At(value.extract()?) })
            }
            "color_scale" => {
                let choices = [("auto", None), ("1", Some(ColorScale::Unit)), ("255", Some(ColorScale::Byte))];
                options = choose(&key, &word()?, &choices)?.into_iter().fold(options, Options::color_scale);
            }
            "assets" => options = options.assets(value.extract::<PathBuf>()?),
            "load_materials" => options = options.load_materials(value.extract()?),
            "material_libraries" => {
                let libraries: HashMap<String, Vec<u8>> = value.extract()?;
                options =
                    libraries.into_iter().fold(options, |options, (name, text)| options.material_library(name, text));
            }
            "without" => {
                let choices = [
                    ("texcoords", Attribute::Texcoords),
                    ("normals", Attribute::Normals),
                    ("colors", Attribute::Colors),
                ];
                for name in value.extract::<Vec<String>>()? {
                    options = options.without(choose(&key, &name, &choices)?);
                }
            }
            "strict" => options = options.strict(value.extract()?),
            "skip_invalid" => options = options.skip_invalid(value.extract()?),
            "memory_limit" => options = options.memory_limit(value.extract()?),
            "lod" => pose = pose.lod(value.extract()?),
            "datarefs" => {
                pose = value
                    .extract::<HashMap<String, f64>>()?
                    .into_iter()
                    .fold(pose, |pose, (name, value)| pose.dataref(name, value))
            }
            "conditions" => {
                pose = value
                    .extract::<HashMap<String, bool>>()?
                    .into_iter()
                    .fold(pose, |pose, (name, holds)| pose.condition(name, holds))
            }
            _ => return Err(PyTypeError::new_err(format!("unknown option {key:?}"))),
        }
    }
    Ok(options.pose(pose))
}
