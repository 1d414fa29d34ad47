//! Reading a file of any size in batches, and what is known at its end.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::{CString, c_char, c_void};
use std::mem::MaybeUninit;
use std::ops::ControlFlow;
use std::sync::OnceLock;

use objrush::{Batch, Source, Summary};
use objrush_bindings::batch_arrays;

use crate::arrays::{ArrayList, objrush_array};
use crate::error::{Result, guarded, objrush_error};
use crate::foreign::{c_string, lend, optional_bytes, optional_slice, pointer, required, store_some, to_path};
use crate::labels::{LabelCache, objrush_run, to_label};
use crate::materials::objrush_materials;
use crate::mesh::{objrush_point, point};
use crate::options::{for_call, objrush_options};
use crate::warnings::objrush_warnings;

/// The next part of a file, valid until its callback returns and only on that thread. Its indices count over the
/// whole file. Its colours are as written, and NaN where a position has none.
pub struct objrush_batch<'a> {
    batch: &'a Batch<'a>,
    array_list: ArrayList,
    labels: LabelCache,
    /// Names become C strings only when they are asked for, because every batch has all the names of the file so far.
    names: RefCell<HashMap<(u32, usize), CString>>,
}

/// Gets the batches in file order, on the calling thread, while later ones are parsed. False ends the reading early,
/// which is no error.
pub type objrush_batch_callback = Option<unsafe extern "C" fn(user: *mut c_void, batch: *const objrush_batch) -> bool>;

/// Everything about an input but its arrays.
pub struct objrush_summary {
    summary: Summary,
    crs: Option<CString>,
    warnings: objrush_warnings,
    materials: OnceLock<objrush_materials>,
    json: OnceLock<CString>,
}

impl objrush_summary {
    pub fn new(summary: Summary) -> Box<Self> {
        let warnings = objrush_warnings::new(summary.warnings());
        let crs = summary.crs().map(|crs| c_string(crs.as_str()));
        Box::new(Self { summary, crs, warnings, materials: OnceLock::new(), json: OnceLock::new() })
    }
}

#[repr(C)]
#[derive(Default)]
pub struct objrush_counts {
    pub positions: u64,
    pub texcoords: u64,
    pub normals: u64,
    pub faces: u64,
    pub corners: u64,
    pub lines: u64,
    pub points: u64,
}

/// `callback` must be sound to call with `user` and a batch.
unsafe fn stream(
    source: Source,
    callback: objrush_batch_callback,
    user: *mut c_void,
    options: Option<&objrush_options>,
) -> Result<Box<objrush_summary>> {
    let options = for_call(options);
    options.check_no_steps()?;
    let Some(callback) = callback else { return Ok(objrush_summary::new(options.summarize(source)?)) };
    let consume = |batch: &Batch| {
        let array_list = ArrayList::new(batch_arrays(batch));
        let batch = objrush_batch { batch, array_list, labels: LabelCache::default(), names: RefCell::default() };
        // SAFETY: this function's condition; the batch outlives the call.
        if unsafe { callback(user, &batch) } { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    Ok(objrush_summary::new(options.stream(source, consume)?))
}

/// Reads a file in bounded memory. An error can come after some batches. With no `callback`, it only summarises.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn objrush_stream(
    path: *const c_char,
    callback: objrush_batch_callback,
    user: *mut c_void,
    options: Option<&objrush_options>,
    error: Option<&mut MaybeUninit<*mut objrush_error>>,
) -> Option<Box<objrush_summary>> {
    // SAFETY: the path is null or a string, and the caller gave this function for this pointer.
    guarded(error, || unsafe { stream(to_path("path", optional_bytes(path))?.into(), callback, user, options) })
}

/// Like `objrush_stream`, for bytes in memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn objrush_stream_memory(
    data: *const c_void,
    size: usize,
    callback: objrush_batch_callback,
    user: *mut c_void,
    options: Option<&objrush_options>,
    error: Option<&mut MaybeUninit<*mut objrush_error>>,
) -> Option<Box<objrush_summary>> {
    // SAFETY: the data is null or has `size` bytes, and the caller gave this function for this pointer.
    guarded(error, || unsafe {
        stream(Source::bytes(required("data", optional_slice(data, size))?), callback, user, options)
    })
}

/// An array of vertex data, indices, sizes or properties, by its name in a dump. False if this batch has no entries.
///
/// Unless the option "precision" is set, "positions" can be "F32" in one batch and "F64" in the next.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn objrush_batch_array(
    batch: Option<&objrush_batch>,
    name: *const c_char,
    array: Option<&mut MaybeUninit<objrush_array>>,
) -> bool {
    // SAFETY: it is null or a string, by the header's rules.
    let name = unsafe { optional_bytes(name) };
    store_some(array, batch.and_then(|own| own.array_list.find(name)))
}

/// Lists the arrays that have entries. False once `index` is past the last.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_batch_array_at(
    batch: Option<&objrush_batch>,
    index: usize,
    array: Option<&mut MaybeUninit<objrush_array>>,
) -> bool {
    store_some(array, batch.and_then(|own| own.array_list.get(index)))
}

/// The counts of all earlier batches together, which are the whole-file indices of this batch's first entries.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_batch_offsets(batch: Option<&objrush_batch>) -> objrush_counts {
    batch.map_or_else(objrush_counts::default, |objrush_batch { batch, .. }| objrush_counts {
        positions: batch.first_position(),
        texcoords: batch.first_texcoord(),
        normals: batch.first_normal(),
        faces: batch.faces().first_element(),
        corners: batch.faces().first_corner(),
        lines: batch.lines().first_element(),
        points: batch.points().first_element(),
    })
}

/// Like `objrush_mesh_origin`.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_batch_origin(
    batch: Option<&objrush_batch>,
    origin: Option<&mut MaybeUninit<objrush_point>>,
) -> bool {
    store_some(origin, batch.and_then(|own| own.batch.origin()).map(point))
}

/// The written value of full brightness, 1, 255 or 65535; or 0 if only the summary will know.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_batch_color_scale(batch: Option<&objrush_batch>) -> u32 {
    batch.and_then(|own| own.batch.color_scale()).map_or(0, |scale| scale.maximum())
}

/// Like `objrush_mesh_runs`. The elements are counted within the batch.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_batch_runs(
    batch: Option<&objrush_batch>,
    elements: u32,
    label: u32,
    count: Option<&mut MaybeUninit<usize>>,
) -> *const objrush_run {
    let runs = batch
        .and_then(|own| own.labels.runs([own.batch.faces(), own.batch.lines(), own.batch.points()], elements, label));
    lend(runs, count)
}

/// Like `objrush_mesh_name`, for the names seen so far.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_batch_name(batch: Option<&objrush_batch>, label: u32, index: usize) -> *const c_char {
    let name = batch.and_then(|own| {
        let name = own.batch.names(to_label(label)?).get(index)?;
        Some(own.names.borrow_mut().entry((label, index)).or_insert_with(|| c_string(name)).as_ptr())
    });
    name.unwrap_or(std::ptr::null())
}

#[unsafe(no_mangle)]
pub extern "C" fn objrush_summary_counts(summary: Option<&objrush_summary>) -> objrush_counts {
    let objrush::Counts { positions, texcoords, normals, faces, corners, lines, points, .. } =
        summary.map(|own| own.summary.counts()).unwrap_or_default();
    objrush_counts { positions, texcoords, normals, faces, corners, lines, points }
}

/// The written value of full brightness: 1, 255 or 65535.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_summary_color_scale(summary: Option<&objrush_summary>) -> u32 {
    summary.map_or(1, |own| own.summary.color_scale().maximum())
}

/// Like `objrush_mesh_crs`.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_summary_crs(summary: Option<&objrush_summary>) -> *const c_char {
    pointer(summary.and_then(|own| own.crs.as_ref()))
}

#[unsafe(no_mangle)]
pub extern "C" fn objrush_summary_materials(summary: Option<&objrush_summary>) -> Option<&objrush_materials> {
    summary.map(|own| own.materials.get_or_init(|| objrush_materials::new(own.summary.materials())))
}

/// What was odd about the input, and then about any output.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_summary_warnings(summary: Option<&objrush_summary>) -> Option<&objrush_warnings> {
    summary.map(|own| &own.warnings)
}

/// What `objrush info --json` prints.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_summary_json(summary: Option<&objrush_summary>) -> *const c_char {
    pointer(summary.map(|own| own.json.get_or_init(|| c_string(own.summary.to_json()))))
}

#[unsafe(no_mangle)]
pub extern "C" fn objrush_summary_free(summary: Option<Box<objrush_summary>>) {
    drop(summary);
}
