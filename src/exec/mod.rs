//! How work runs: threads, progress, cancelling, the memory budget and temporary files.
//!
//! Every step, from parsing to writing, takes one [`Context`] and obeys it. Nothing here knows what a mesh is.

mod arrays;
mod budget;
mod context;
mod driver;
mod parallel;
mod progress;
mod schedule;
pub(crate) mod storage;
pub(crate) mod timing;
mod workers;

pub(crate) use budget::Budget;
pub(crate) use context::Context;
pub(crate) use driver::Next;
pub use progress::{Progress, Stage};
