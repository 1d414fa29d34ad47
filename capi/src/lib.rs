//! The C interface. `include/objrush.h` is made from this crate, and states the rules that callers must keep.
//!
//! Those rules are the safety contract of every function here: a pointer is null or valid for what its type says.
#![allow(non_camel_case_types, clippy::missing_safety_doc)]

mod arrays;
mod buffers;
mod error;
mod foreign;
mod labels;
mod materials;
mod mesh;
mod options;
mod packed;
mod positions;
mod stream;
mod warnings;
mod write;
mod writer;

use std::ffi::c_char;

/// The library's version, such as "0.2.0".
#[unsafe(no_mangle)]
pub extern "C" fn objrush_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
