//! Runs another crate's decoder on bytes that may be damaged.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::printable::printable;

/// Runs `decode`, and turns a panic into an error that calls `subject` damaged. Whatever `decode` wrote must be thrown
/// away after an error.
pub(super) fn guarded<T>(subject: &str, decode: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(decode)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        let cause = printable(text.unwrap_or("its decoder gave up").as_bytes());
        Err(Error::new(ErrorKind::Corrupt, format!("{subject} is damaged: {cause}")))
    })
}
