//! Digits to numbers.
//!
//! [`window`] finds the tokens of a few kilobytes of text, a grammar sorts them into queues, and [`floats`] and
//! [`integers`] convert each queue a vector at a time. [`repeats`] takes runs of like lines without those steps. All
//! are written once over [`simd::Simd`]; a CPU's file supplies only the primitives.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod backend;
pub(crate) mod floats;
pub(crate) mod integers;
#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
mod neon;
mod powers;
pub(crate) mod repeats;
pub(crate) mod scalar;
pub(crate) mod scan;
pub(crate) mod simd;
pub(crate) mod spelling;
pub(crate) mod window;

pub use backend::Backend;
pub(crate) use backend::Kernel;
#[cfg(feature = "internals")]
pub(crate) use backend::Task;
