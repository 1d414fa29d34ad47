//! What was odd about an input or an output.

use std::ffi::{CString, c_char};
use std::mem::MaybeUninit;

use objrush::Warning;

use crate::error::hint;
use crate::foreign::{c_string, pointer, store_some};

/// A list with at most one warning of each kind.
pub struct objrush_warnings(Vec<OwnedWarning>);

struct OwnedWarning {
    kind: CString,
    message: CString,
    file: Option<CString>,
    line: u64,
    count: u64,
}

/// All occurrences of one kind of oddity, described by the first.
#[repr(C)]
pub struct objrush_warning {
    /// Such as "missing-library".
    pub kind: *const c_char,
    pub message: *const c_char,
    /// The file that it is about, or NULL.
    pub file: *const c_char,
    /// The line, counted from 1, or 0 if there is none.
    pub line: u64,
    pub count: u64,
}

impl objrush_warnings {
    pub fn new(warnings: &[Warning]) -> Self {
        let entry = |own: &Warning| OwnedWarning {
            kind: c_string(own.kind().name()),
            message: c_string(own.message().to_owned() + &hint(own.related_options())),
            file: own.file().map(c_string),
            line: own.line().unwrap_or(0),
            count: own.count(),
        };
        Self(warnings.iter().map(entry).collect())
    }
}

/// False once `index` is past the last warning.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_warnings_get(
    warnings: Option<&objrush_warnings>,
    index: usize,
    warning: Option<&mut MaybeUninit<objrush_warning>>,
) -> bool {
    let view = |own: &OwnedWarning| objrush_warning {
        kind: own.kind.as_ptr(),
        message: own.message.as_ptr(),
        file: pointer(own.file.as_ref()),
        line: own.line,
        count: own.count,
    };
    store_some(warning, warnings.and_then(|warnings| warnings.0.get(index)).map(view))
}

/// Frees a list that a call which writes has returned. The list of a mesh or summary is freed with its owner.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_warnings_free(warnings: Option<Box<objrush_warnings>>) {
    drop(warnings);
}
