//! Arguments and keywords, checked under the names that the user gave them.

use std::path::{Path, PathBuf};

use objrush::{Format, Options, Preview};
use objrush_bindings::serde_json::Value;
use objrush_bindings::{Argument, Call, KEYWORDS, Refusal, set_keyword};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyDict, PyMapping, PyString};

use crate::input::Input;
use crate::messages::refused;

/// No valid argument nests deeper. Without a limit, a list that holds itself would overflow the stack.
const DEEPEST: usize = 4;

/// Plain data as JSON, and anything else as its `repr`, which no option accepts.
pub fn to_json(value: &Bound<PyAny>) -> PyResult<Value> {
    nested_json(value, DEEPEST)
}

fn nested_json(value: &Bound<PyAny>, depth: usize) -> PyResult<Value> {
    let foreign = || Ok(Argument::foreign(&value.repr()?.to_string()));
    if value.is_none() {
        Ok(Value::Null)
    } else if let Ok(flag) = value.extract::<bool>() {
        Ok(flag.into())
    } else if value.is_instance_of::<PyString>() || value.hasattr("__fspath__")? {
        Ok(value.extract::<PathBuf>()?.to_string_lossy().into())
    } else if depth == 0 || value.is_instance_of::<PyBytes>() || value.is_instance_of::<PyByteArray>() {
        foreign()
    } else if let Ok(mapping) = value.cast::<PyMapping>() {
        let member = |item: Bound<PyAny>| {
            let (key, member): (Bound<PyAny>, Bound<PyAny>) = item.extract()?;
            Ok((key.str()?.to_string(), nested_json(&member, depth - 1)?))
        };
        mapping.items()?.iter().map(member).collect()
    } else if value.len().is_ok() {
        value.try_iter()?.map(|item| nested_json(&item?, depth - 1)).collect()
    } else if let Ok(whole) = value.extract::<u64>() {
        Ok(whole.into())
    } else if let Ok(whole) = value.extract::<i64>() {
        Ok(whole.into())
    } else {
        value.extract::<f64>().ok().filter(|number| number.is_finite()).map_or_else(foreign, |number| Ok(number.into()))
    }
}

/// What `check` makes of the argument with this name.
pub fn argument<T>(
    name: &str,
    value: &Bound<PyAny>,
    check: impl FnOnce(Argument) -> Result<T, Refusal>,
) -> PyResult<T> {
    check(Argument::new(name, &to_json(value)?)).map_err(refused)
}

/// Like [`argument`], for one that may be `None`.
pub fn optional_argument<T>(
    name: &str,
    value: &Bound<PyAny>,
    check: impl FnOnce(Argument) -> Result<T, Refusal>,
) -> PyResult<Option<T>> {
    if value.is_none() { Ok(None) } else { argument(name, value, check).map(Some) }
}

/// Each keyword's name, the fixed words that it takes, and whether it can change an output.
#[pyfunction]
pub fn keywords() -> Vec<(&'static str, Vec<&'static str>, bool)> {
    KEYWORDS.iter().map(|keyword| (keyword.name, keyword.words(), keyword.can_change_output)).collect()
}

fn wrong_type(name: &str, wanted: &str, value: &Bound<PyAny>) -> PyErr {
    let found = value.get_type().name().map(|name| name.to_string()).unwrap_or_default();
    PyTypeError::new_err(format!("{name} must be {wanted}, not {found}"))
}

pub fn path(name: &str, value: &Bound<PyAny>) -> PyResult<PathBuf> {
    value.extract().map_err(|_| wrong_type(name, "a path", value))
}

pub fn with_asset_files(mut options: Options, value: &Bound<PyAny>) -> PyResult<Options> {
    let items = value.cast::<PyMapping>().ok().and_then(|mapping| mapping.items().ok());
    let Some(files) = items.and_then(|items| items.extract::<Vec<(String, Vec<u8>)>>().ok()) else {
        return Err(PyTypeError::new_err("asset_files must be a dict of bytes by name"));
    };
    for (name, bytes) in files {
        options = options.asset(name, bytes);
    }
    Ok(options)
}

/// The format with this name, or else that of the path's extension.
pub fn format(name: &Bound<PyAny>, path: Option<&Path>) -> PyResult<Format> {
    if name.is_none() {
        let unknown = || PyValueError::new_err("cannot tell the format from the name; pass format=");
        return path.and_then(Format::from_path).ok_or_else(unknown);
    }
    let name = argument("format", name, |name| name.text().map(str::to_owned))?;
    name.parse().map_err(|error: objrush::Error| PyValueError::new_err(format!("format: {error}")))
}

/// The height above which a volume is measured.
pub fn base(value: &Bound<PyAny>) -> PyResult<Option<f64>> {
    optional_argument("base", value, |height| height.number())
}

pub fn with_base(options: &Options, base: Option<f64>) -> Options {
    match base {
        Some(height) => options.clone().base(height),
        None => options.clone(),
    }
}

/// The keywords of one call.
pub struct Keywords {
    pub options: Options,
    pub progress: Option<Py<PyAny>>,
    /// The `read` of the file object that is the input.
    pub file: Option<Py<PyAny>>,
}

impl Keywords {
    pub fn parse(keywords: &Bound<PyDict>, call: Call) -> PyResult<Self> {
        let mut options = Options::new();
        let mut progress = None;
        for (key, value) in keywords.iter().filter(|(_, value)| !value.is_none()) {
            let key: String = key.extract()?;
            call.check(&key, &key).map_err(refused)?;
            match key.as_str() {
                "progress" if value.is_callable() => progress = Some(value.unbind()),
                "progress" => return Err(wrong_type("progress", "callable", &value)),
                "assets" => options = options.assets(path("assets", &value)?),
                "scratch" => options = options.scratch(path("scratch", &value)?),
                "asset_files" => options = with_asset_files(options, &value)?,
                keyword => {
                    let unknown = || PyTypeError::new_err(format!("there is no option {keyword}"));
                    options = argument(keyword, &value, |value| set_keyword(&options, keyword, value))?
                        .ok_or_else(unknown)?;
                }
            }
        }
        Ok(Self { options, progress, file: None })
    }

    /// For a call that reads `input`. An open file's libraries and textures lie beside it.
    pub fn reading(mut self, py: Python, input: &Input) -> Self {
        if let Input::File { folder, read, .. } = input {
            self.file = Some(read.clone_ref(py));
            if let Some(folder) = folder {
                self.options = self.options.model_folder(folder);
            }
        }
        self
    }
}

/// A preview's `size`, `view` and `color_by`.
pub type Framing<'py> = (Bound<'py, PyAny>, Bound<'py, PyAny>, Bound<'py, PyAny>);

pub fn picture((size, view, color_by): &Framing) -> PyResult<Preview> {
    let [width, height] = argument("size", size, |size| {
        let sides = size.list()?.map(Argument::count).collect::<Result<Vec<u32>, _>>()?;
        sides.try_into().map_err(|_| size.wrong_value("a width and a height"))
    })?;
    let view = argument("view", view, |view| view.named())?;
    let picture = Preview::new().size(width, height).view(view);
    if color_by.is_none() {
        return Ok(picture);
    }
    argument("color_by", color_by, |name| Ok(picture.color_by(name.text()?)))
}
