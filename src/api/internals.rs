//! Hooks for this repository's benchmarks and Python package. Nothing here is stable.

pub use super::bindings::*;
use super::dispatch::Goal;
#[cfg(feature = "timing")]
pub use crate::exec::timing::take_shared_seconds;
use crate::{Mesh, Options, Result, Source};

/// The JSON array that a summary has for the mesh's materials.
pub fn materials_json(mesh: &Mesh) -> String {
    crate::api::json::materials_json(mesh.materials(), &mesh.material_faces())
}

/// How much of a text input misses the fast path.
pub struct Profile {
    pub lines: u64,
    /// Those that the grammar read one at a time.
    pub slow_lines: u64,
}

pub fn profile<'a>(options: &Options, source: impl Into<Source<'a>>) -> Result<Profile> {
    let tally = options.read(source.into(), Goal::Mesh, None)?.summary.tally;
    Ok(Profile { lines: tally.lines, slow_lines: tally.slow_lines })
}

/// The same options, but with every line read by its format's grammar: what the fast paths must agree with.
pub fn grammar_only(mut options: Options) -> Options {
    options.reading.is_grammar_only = true;
    options
}
