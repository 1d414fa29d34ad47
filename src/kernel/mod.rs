//! Digits to numbers.
//!
//! The lines of a file come in few shapes: the digits change, but signs, points and blanks stand in the same places. A
//! stencil records one shape, so that a few vector steps check a stretch of text against it and pick out its digits.
//! A [`Reader`] finds or makes the stencils for [`NumberRows`] and [`IndexRows`]. All is written once over [`Simd`]; a
//! CPU's file supplies only the primitives. Where the CPU has a sieve, that reads the plainest runs of lines first.

mod backend;
mod floats;
mod guide;
mod index_rows;
mod indices;
#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
mod neon;
mod number_rows;
mod numbers;
mod plain_rows;
mod portable;
mod powers;
mod reader;
pub(crate) mod scalar;
pub(crate) mod scan;
mod shelf;
mod sieve;
mod sifted_rows;
mod simd;
#[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
mod simd128;
mod skeleton;
pub(crate) mod spelling;
mod template;
#[cfg(target_arch = "x86_64")]
mod vbmi2;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use backend::Backend;
pub(crate) use backend::{Kernel, Task};
pub(crate) use index_rows::IndexRows;
pub(crate) use indices::{IndexLine, IndexSyntax};
pub(crate) use number_rows::{MOST_ROWS, NumberRows, Stretch};
pub(crate) use numbers::Form;
pub(crate) use reader::Reader;
pub(crate) use simd::Simd;
