//! C's strings, arrays and results, to and from Rust's.

use std::ffi::{CStr, CString, c_char, c_void};
use std::mem::MaybeUninit;
use std::path::Path;
use std::ptr::null;

use crate::error::{Result, objrush_error};

pub fn store<T>(place: Option<&mut MaybeUninit<T>>, value: T) {
    if let Some(place) = place {
        place.write(value);
    }
}

/// Stores the value if there is one, and says whether there was.
pub fn store_some<T>(place: Option<&mut MaybeUninit<T>>, value: Option<T>) -> bool {
    let Some(value) = value else { return false };
    store(place, value);
    true
}

/// Stores the number of rows, and gives their first entry, or null.
pub fn lend<Row, Entry>(rows: Option<&[Row]>, count: Option<&mut MaybeUninit<usize>>) -> *const Entry {
    let rows = rows.unwrap_or_default();
    store(count, rows.len());
    if rows.is_empty() { null() } else { rows.as_ptr().cast() }
}

/// Text from a file may hold a zero byte. C gets the part before it.
pub fn c_string(bytes: impl AsRef<[u8]>) -> CString {
    CString::new(bytes.as_ref().split(|&byte| byte == 0).next().unwrap_or_default()).unwrap_or_default()
}

pub fn pointer(string: Option<&CString>) -> *const c_char {
    string.map_or(null(), |string| string.as_ptr())
}

/// `string` must be null, or end in a zero and outlive `'a`.
pub unsafe fn optional_bytes<'a>(string: *const c_char) -> Option<&'a [u8]> {
    if string.is_null() {
        return None;
    }
    // SAFETY: it is not null, so the caller vouches for it.
    Some(unsafe { CStr::from_ptr(string) }.to_bytes())
}

pub fn required<T>(name: &str, value: Option<T>) -> Result<T> {
    value.ok_or_else(|| objrush_error::invalid(format!("{name} is NULL")))
}

pub fn text<'a>(name: &str, bytes: Option<&'a [u8]>) -> Result<&'a str> {
    str::from_utf8(required(name, bytes)?).map_err(|_| objrush_error::invalid(format!("{name} is not UTF-8")))
}

pub fn to_path<'a>(name: &str, bytes: Option<&'a [u8]>) -> Result<&'a Path> {
    #[cfg(unix)]
    return required(name, bytes).map(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes).map(Path::new);
    #[cfg(not(unix))]
    return text(name, bytes).map(Path::new);
}

/// `data` must be null, or point to `size` bytes that do not change during `'a`.
pub unsafe fn optional_slice<'a>(data: *const c_void, size: usize) -> Option<&'a [u8]> {
    match size {
        0 => Some(&[]),
        _ if data.is_null() => None,
        // SAFETY: it is not null, so the caller vouches for it.
        _ => Some(unsafe { std::slice::from_raw_parts(data.cast(), size) }),
    }
}

/// The pointer that a callback gets back.
#[derive(Clone, Copy)]
pub struct UserPointer(*mut c_void);

// SAFETY: Rust never reads through it, and the header says on which threads each callback gets it.
unsafe impl Send for UserPointer {}
// SAFETY: as for `Send`.
unsafe impl Sync for UserPointer {}

impl UserPointer {
    pub fn new(pointer: *mut c_void) -> Self {
        Self(pointer)
    }

    pub fn get(self) -> *mut c_void {
        self.0
    }
}
