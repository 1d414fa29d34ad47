//! Works on pieces in parallel and commits them in order.

mod control;
mod driver;

pub(crate) use control::Control;
pub use control::{Progress, Stage};
