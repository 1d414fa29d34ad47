//! Errors, warnings and summaries, in words that name Python's keywords.

use objrush::{Error, Summary, Warning};
use objrush_bindings::{Refusal, related_keywords};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

/// Kind, count, file, line and message.
pub type Notice = (&'static str, u64, Option<String>, Option<u64>, String);
/// A summary's JSON, and its warnings.
pub type Info = (String, Vec<Notice>);

/// ` (see precision= and origin=)`, or nothing.
fn hint(methods: &[&'static str]) -> String {
    let keywords: Vec<_> = related_keywords(methods).iter().map(|keyword| format!("{keyword}=")).collect();
    if keywords.is_empty() { String::new() } else { format!(" (see {})", keywords.join(" and ")) }
}

pub fn notices(warnings: &[Warning]) -> Vec<Notice> {
    let notice = |own: &Warning| {
        let message = own.message().to_owned() + &hint(own.related_options());
        (own.kind().name(), own.count(), own.file().map(Into::into), own.line(), message)
    };
    warnings.iter().map(notice).collect()
}

pub fn info(summary: Summary) -> Info {
    (summary.to_json(), notices(summary.warnings()))
}

pub fn exception(py: Python, error: &Error) -> PyErr {
    let cause = std::error::Error::source(error).and_then(|source| source.downcast_ref::<std::io::Error>());
    let hint = hint(error.related_options());
    let details = (
        format!("{error}{hint}"),
        error.kind().name(),
        error.file(),
        error.line(),
        error.column(),
        cause.and_then(|cause| cause.raw_os_error()),
        error.message(),
        error.help().map(|help| format!("{help}{hint}")),
        error.byte_offset(),
    );
    let made = py.import("objrush._errors").and_then(|module| module.call_method1("make_error", details));
    made.map_or_else(|failure| failure, PyErr::from_value)
}

/// For an error whose cause is an argument, and not a file.
pub fn value_error(error: Error) -> PyErr {
    PyValueError::new_err(format!("{error}{}", hint(error.related_options())))
}

pub fn refused(refusal: Refusal) -> PyErr {
    match refusal {
        Refusal::Type(text) => PyTypeError::new_err(text),
        Refusal::Value(text) => PyValueError::new_err(text),
    }
}
