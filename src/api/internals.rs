//! Hooks for this repository's benchmarks, tests and fuzzer. Nothing here is stable.

use super::dispatch::Goal;
#[cfg(feature = "timing")]
pub use crate::exec::timing::take_shared_seconds;
use crate::{Options, Result, Source};

/// How much of a text input misses the fast path.
pub struct Profile {
    /// The number of lines in the input.
    pub lines: u64,
    /// The number of lines that the grammar read one at a time.
    pub slow_lines: u64,
}

/// Loads the input and counts its lines.
pub fn profile<'a>(options: &Options, source: impl Into<Source<'a>>) -> Result<Profile> {
    let tally = options.read(source.into(), Goal::Mesh, None)?.summary.tally;
    Ok(Profile { lines: tally.lines, slow_lines: tally.slow_lines })
}

/// The same options, but with every line read by its format's grammar: what the fast paths must agree with.
pub fn grammar_only(mut options: Options) -> Options {
    options.reading.is_grammar_only = true;
    options
}
