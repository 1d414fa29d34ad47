//! Converts the digits of text formats to numbers.
//!
//! The *shape* of a line is where its signs, points, digits and separators stand. While consecutive lines share one,
//! a *stencil* made from the first checks each of the others in a few vector steps, and already knows where its digits
//! are. Where the shape keeps changing, bit masks locate the numbers in each line anew.
//!
//! For example, `v -1.25 30.5 7` and `v -9.07 12.0 3` have the same shape, and `v 1.25 30.5 7` has another.
//! [`template`] shows how a stencil checks a line, [`decimals`] how its digits become floats, and [`indices`] does the
//! same for faces.
//!
//! Both ways are written once over the primitives of [`simd::Simd`], which each CPU's file supplies. Without vectors, a
//! plain loop reads the same lines. [`scan`] runs any of them over a chunk.

mod backend;
mod decimals;
mod indices;
mod isa;
mod literal;
mod miss_statistics;
#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
mod neon;
mod reader;
pub(crate) mod scan;
mod simd;
#[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
mod simd128;
mod template;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use backend::Backend;
pub(crate) use backend::{IsaTask, Kernel};
pub(crate) use decimals::{GroupSyntax, MOST_ROWS, NumberRows, StencilCache};
pub(crate) use indices::{CornerCount, CornerForm, IndexRows, IndexSyntax};
pub(crate) use isa::Isa;
pub(crate) use reader::FastReader;
