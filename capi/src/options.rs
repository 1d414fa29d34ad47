//! Options by name, progress and the caller's own files.

use std::ffi::{CString, c_char, c_void};
use std::io;
use std::mem::MaybeUninit;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use objrush::{Options, Stage};
use objrush_bindings::{Argument, set_keyword};
use serde_json::Value;

use crate::error::{guarded, objrush_error};
use crate::foreign::{UserPointer, optional_bytes, optional_slice, required, text, to_path};

/// Gets "reading", "computing" or "writing", the work done, and all the work or 0 if that is not known. It runs on the
/// calling thread. False cancels the call.
pub type objrush_progress_callback =
    Option<unsafe extern "C" fn(user: *mut c_void, stage: *const c_char, done: u64, total: u64) -> bool>;

/// Supplies the library or texture with this name through `objrush_file_append`. False if there is none. It can run on
/// several threads at once, and for as long as a mesh that was loaded with it exists.
pub type objrush_file_callback =
    Option<unsafe extern "C" fn(user: *mut c_void, name: *const c_char, file: *mut objrush_file) -> bool>;

/// How to read and write. One serves any number of calls.
#[derive(Default)]
pub struct objrush_options {
    options: Options,
    progress: objrush_progress_callback,
    progress_user: Option<UserPointer>,
}

/// A file that a callback is supplying.
pub struct objrush_file(io::Result<Vec<u8>>);

/// The options for one call, which has a cancel flag of its own.
pub fn for_call(options: Option<&objrush_options>) -> Options {
    let Some(own) = options else { return Options::new() };
    let (Some(callback), Some(user)) = (own.progress, own.progress_user) else { return own.options.clone() };
    let cancel = Arc::new(AtomicBool::new(false));
    own.options.clone().cancel_flag(cancel.clone()).on_progress(move |progress| {
        let stage = match progress.stage {
            Stage::Reading => c"reading",
            Stage::Writing => c"writing",
            _ => c"computing",
        };
        // SAFETY: the caller gave this function for this pointer, and the string is static.
        if !unsafe { callback(user.get(), stage.as_ptr(), progress.done, progress.total.unwrap_or(0)) } {
            cancel.store(true, Relaxed);
        }
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn objrush_options_new() -> Box<objrush_options> {
    Box::default()
}

#[unsafe(no_mangle)]
pub extern "C" fn objrush_options_free(options: Option<Box<objrush_options>>) {
    drop(options);
}

/// Sets an option by name. `value` is a word, a path, or JSON: "f64", "4", "true", "[612000, 5432000, 0]".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn objrush_options_set(
    options: Option<&mut objrush_options>,
    name: *const c_char,
    value: *const c_char,
    error: Option<&mut MaybeUninit<*mut objrush_error>>,
) -> bool {
    // SAFETY: each is null or a string, by the header's rules.
    let [name, value] = [name, value].map(|string| unsafe { optional_bytes(string) });
    let set = || {
        let options = &mut required("options", options)?.options;
        *options = match text("name", name)? {
            "assets" => options.clone().assets(to_path("value", value)?),
            "scratch" => options.clone().scratch(to_path("value", value)?),
            name => {
                let word = text("value", value)?;
                let set_to = |value: &Value| set_keyword(options, name, Argument::new(name, value));
                let changed = match serde_json::from_str(word) {
                    // An entry of an archive can be called `1`.
                    Ok(json) => set_to(&json).or_else(|refusal| set_to(&word.into()).map_err(|_| refusal)),
                    Err(_) => set_to(&word.into()),
                };
                changed?.ok_or_else(|| objrush_error::invalid(format!("there is no option {name:?}")))?
            }
        };
        Ok(())
    };
    guarded(error, set).is_some()
}

/// Supplies a material library or texture from memory, under the name that the model uses. The bytes are copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn objrush_options_add_file(
    options: Option<&mut objrush_options>,
    name: *const c_char,
    data: *const c_void,
    size: usize,
    error: Option<&mut MaybeUninit<*mut objrush_error>>,
) -> bool {
    // SAFETY: it is null or a string, by the header's rules.
    let name = unsafe { optional_bytes(name) };
    // SAFETY: it is null or has `size` bytes.
    let data = unsafe { optional_slice(data, size) };
    let add = || {
        let options = &mut required("options", options)?.options;
        *options = options.clone().asset(required("name", name)?, required("data", data)?);
        Ok(())
    };
    guarded(error, add).is_some()
}

/// Asks `callback` for material libraries and textures, so that a model can come from a pak file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn objrush_options_set_file_callback(
    options: Option<&mut objrush_options>,
    callback: objrush_file_callback,
    user: *mut c_void,
) {
    let (Some(own), Some(callback)) = (options, callback) else { return };
    let user = UserPointer::new(user);
    own.options = own.options.clone().asset_source(move |name: &str| {
        let name = CString::new(name)?;
        let mut file = objrush_file(Ok(Vec::new()));
        // SAFETY: the caller gave this function for this pointer, and the name and the file outlive the call.
        let is_found = unsafe { callback(user.get(), name.as_ptr(), &mut file) };
        if is_found { file.0 } else { Err(io::ErrorKind::NotFound.into()) }
    });
}

/// Copies the next bytes of the file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn objrush_file_append(file: Option<&mut objrush_file>, data: *const c_void, size: usize) {
    // SAFETY: it is null or has `size` bytes.
    let (Some(file), Some(data)) = (file, unsafe { optional_slice(data, size) }) else { return };
    let Ok(bytes) = &mut file.0 else { return };
    match bytes.try_reserve(size) {
        Ok(()) => bytes.extend_from_slice(data),
        Err(_) => file.0 = Err(io::ErrorKind::OutOfMemory.into()),
    }
}

/// Reports the progress of each call to `callback`, which can cancel it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn objrush_options_set_progress(
    options: Option<&mut objrush_options>,
    callback: objrush_progress_callback,
    user: *mut c_void,
) {
    if let Some(options) = options {
        options.progress = callback;
        options.progress_user = Some(UserPointer::new(user));
    }
}
