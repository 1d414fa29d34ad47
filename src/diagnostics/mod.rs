//! Errors and warnings.

pub(crate) mod error;
pub(crate) mod warning;
