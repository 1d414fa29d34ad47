//! Errors and warnings.

pub(crate) mod error;
pub(crate) mod printable;
pub(crate) mod warning;
