//! Works on pieces in parallel and commits them in order.

mod control;
mod crew;
mod driver;
mod schedule;
pub(crate) mod timing;
mod workspace;

pub(crate) use control::Control;
pub use control::{Progress, Stage};
pub(crate) use driver::Next;
pub(crate) use workspace::Workspace;
