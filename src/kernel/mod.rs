//! Digits to numbers.
//!
//! [`window`] finds where the numbers of a few kilobytes of text end, a grammar sorts them into queues, and [`floats`]
//! and [`integers`] convert each queue a vector at a time. All are written once over [`simd::Simd`]; a CPU's file
//! supplies only the primitives.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod backend;
mod engine;
mod floats;
mod integers;
#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
mod neon;
mod powers;
pub(crate) mod queue;
pub(crate) mod scalar;
pub(crate) mod scan;
mod simd;
#[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
mod simd128;
pub(crate) mod spelling;
pub(crate) mod window;

pub use backend::Backend;
pub(crate) use backend::{Kernel, Task};
pub(crate) use engine::{Engine, SLACK};
pub(crate) use floats::Marks;
pub(crate) use integers::{Prefix, Selection};
