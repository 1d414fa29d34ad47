//! Errors, and the guard that keeps panics out of C.

use std::ffi::{CString, c_char};
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};

use objrush_bindings::{Refusal, related_keywords};

use crate::foreign::{c_string, pointer, store_some};

pub type Result<T> = std::result::Result<T, Box<objrush_error>>;

/// Why a call failed.
pub struct objrush_error {
    message: CString,
    kind: CString,
    file: Option<CString>,
    line: u64,
    byte_offset: Option<u64>,
}

impl objrush_error {
    pub fn new(kind: &str, message: &str) -> Box<Self> {
        Box::new(Self { message: c_string(message), kind: c_string(kind), file: None, line: 0, byte_offset: None })
    }

    pub fn invalid(message: impl AsRef<str>) -> Box<Self> {
        Self::new("invalid", message.as_ref())
    }
}

/// Names the options that bear on a message, as in ` (see the option "origin")`. It is empty if there are none.
pub fn hint(methods: &[&'static str]) -> String {
    let keywords: Vec<_> = related_keywords(methods).iter().map(|keyword| format!("{keyword:?}")).collect();
    if keywords.is_empty() { String::new() } else { format!(" (see the option {})", keywords.join(" or ")) }
}

impl From<objrush::Error> for Box<objrush_error> {
    fn from(error: objrush::Error) -> Self {
        let mut made = objrush_error::new(error.kind().name(), &format!("{error}{}", hint(error.related_options())));
        made.file = error.file().map(c_string);
        made.line = error.line().unwrap_or(0);
        made.byte_offset = error.byte_offset();
        made
    }
}

impl From<Refusal> for Box<objrush_error> {
    fn from(refusal: Refusal) -> Self {
        objrush_error::invalid(refusal.to_string())
    }
}

/// Runs `work`, and stores its error or panic.
pub fn guarded<T>(place: Option<&mut MaybeUninit<*mut objrush_error>>, work: impl FnOnce() -> Result<T>) -> Option<T> {
    let result = catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(objrush_error::new("bug", "objrush panicked; this is a bug")));
    match result {
        Ok(value) => Some(value),
        Err(error) => {
            if let Some(place) = place {
                place.write(Box::into_raw(error));
            }
            None
        }
    }
}

/// The place, the cause, the text around it and what to try, like a compiler's message.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_error_message(error: Option<&objrush_error>) -> *const c_char {
    error.map_or(c"".as_ptr(), |error| error.message.as_ptr())
}

/// "io", "syntax", "index", "unsupported", "corrupt", "limit", "memory", "strict", "invalid", "cancelled" or "bug".
#[unsafe(no_mangle)]
pub extern "C" fn objrush_error_kind(error: Option<&objrush_error>) -> *const c_char {
    error.map_or(c"".as_ptr(), |error| error.kind.as_ptr())
}

/// The file at fault, or NULL.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_error_file(error: Option<&objrush_error>) -> *const c_char {
    pointer(error.and_then(|error| error.file.as_ref()))
}

/// The line at fault, counted from 1, or 0 if there is none.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_error_line(error: Option<&objrush_error>) -> u64 {
    error.map_or(0, |error| error.line)
}

/// The byte at fault, from 0 and after any decompression. False if it is not known.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_error_byte_offset(
    error: Option<&objrush_error>,
    offset: Option<&mut MaybeUninit<u64>>,
) -> bool {
    store_some(offset, error.and_then(|error| error.byte_offset))
}

#[unsafe(no_mangle)]
pub extern "C" fn objrush_error_free(error: Option<Box<objrush_error>>) {
    drop(error);
}
