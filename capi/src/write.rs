//! Saving and converting.

use std::ffi::{c_char, c_void};
use std::io::{self, Write};
use std::mem::MaybeUninit;
use std::path::Path;

use objrush::Format;

use crate::error::{Result, guarded, objrush_error};
use crate::foreign::{optional_bytes, required, text, to_path};
use crate::mesh::{objrush_mesh, with_mesh};
use crate::options::{for_call, objrush_options};
use crate::stream::objrush_summary;
use crate::warnings::objrush_warnings;

/// Takes the next bytes, on the calling thread. False fails the call.
pub type objrush_write_callback =
    Option<unsafe extern "C" fn(user: *mut c_void, data: *const c_void, size: usize) -> bool>;

pub struct CallbackWriter {
    callback: unsafe extern "C" fn(*mut c_void, *const c_void, usize) -> bool,
    user: *mut c_void,
}

impl CallbackWriter {
    /// `callback` must be sound to call with `user` and any bytes, for as long as the sink exists.
    pub unsafe fn new(callback: objrush_write_callback, user: *mut c_void) -> Result<Self> {
        Ok(Self { callback: required("callback", callback)?, user })
    }

    pub fn take(&mut self, bytes: &[u8]) -> bool {
        // SAFETY: the condition of `new`.
        unsafe { (self.callback)(self.user, bytes.as_ptr().cast(), bytes.len()) }
    }
}

impl Write for CallbackWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.take(bytes) { Ok(bytes.len()) } else { Err(io::Error::other("the callback refused the bytes")) }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub fn to_format(name: Option<&[u8]>, path: &Path) -> Result<Format> {
    match name {
        Some(_) => Ok(text("format", name)?.parse()?),
        None => Format::from_path(path).ok_or_else(|| objrush_error::invalid("the path's extension names no format")),
    }
}

/// Writes a mesh whole or not at all, and returns what the format could not hold, for the caller to free. `format` is
/// the name of an output format, such as "dump", "ply" or "glb", or NULL for that of the path's extension.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn objrush_save(
    mesh: Option<&objrush_mesh>,
    path: *const c_char,
    format: *const c_char,
    options: Option<&objrush_options>,
    error: Option<&mut MaybeUninit<*mut objrush_error>>,
) -> Option<Box<objrush_warnings>> {
    // SAFETY: each is null or a string, by the header's rules.
    let [path, format] = [path, format].map(|string| unsafe { optional_bytes(string) });
    with_mesh(mesh, options, error, |options, mesh| {
        let path = to_path("path", path)?;
        Ok(Box::new(objrush_warnings::new(&options.save(mesh, path, to_format(format, path)?)?)))
    })
}

/// Like `objrush_save`, for a format of one file, which goes to `callback`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn objrush_write(
    mesh: Option<&objrush_mesh>,
    format: *const c_char,
    callback: objrush_write_callback,
    user: *mut c_void,
    options: Option<&objrush_options>,
    error: Option<&mut MaybeUninit<*mut objrush_error>>,
) -> Option<Box<objrush_warnings>> {
    // SAFETY: it is null or a string, by the header's rules.
    let format = unsafe { optional_bytes(format) };
    // SAFETY: the caller gave this function for this pointer.
    let sink = unsafe { CallbackWriter::new(callback, user) };
    with_mesh(mesh, options, error, |options, mesh| {
        Ok(Box::new(objrush_warnings::new(&options.write(mesh, sink?, text("format", format)?.parse()?)?)))
    })
}

/// Converts a file that need not fit in memory. `format` is as for `objrush_save`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn objrush_convert(
    input: *const c_char,
    output: *const c_char,
    format: *const c_char,
    options: Option<&objrush_options>,
    error: Option<&mut MaybeUninit<*mut objrush_error>>,
) -> Option<Box<objrush_summary>> {
    // SAFETY: each is null or a string, by the header's rules.
    let [input, output, format] = [input, output, format].map(|string| unsafe { optional_bytes(string) });
    guarded(error, || {
        let output = to_path("output", output)?;
        let summary = for_call(options).convert(to_path("input", input)?, output, to_format(format, output)?)?;
        Ok(objrush_summary::new(summary))
    })
}
