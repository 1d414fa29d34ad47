//! The kinds of call. Each refuses the keywords that it does not obey, so that none is silently ignored.

use crate::argument::Refusal;
use crate::keywords::Keyword;

/// What a call does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Call {
    /// Reads a file as it is: streaming, summarising and checking.
    Read,
    /// Reads a file and applies the steps.
    Load,
    /// Reads a file and draws it.
    Preview,
    /// Reads files, applies the steps and writes.
    Convert,
    /// Applies the steps to a mesh.
    Reshape,
    /// Applies the steps to a mesh and writes it.
    Save,
    /// Draws a mesh.
    Draw,
    /// Makes a mesh from others within the memory budget: transforming, normalising, selecting, sampling and merging.
    Derive,
    /// Any other work on a mesh. Its result is always in memory.
    Compute,
}

impl Call {
    /// Fails unless the call obeys `keyword`, which its user spells `name`.
    pub fn check(self, keyword: &str, name: &str) -> Result<(), Refusal> {
        let Some(Keyword { scope, .. }) = Keyword::find(keyword) else {
            return Err(Refusal::Type(format!("there is no option {name}")));
        };
        if scope.calls.contains(&self) {
            return Ok(());
        }
        Err(Refusal::Type(match self {
            Self::Compute => format!("this call takes threads and progress, but not {name}"),
            Self::Derive => format!("this call takes threads, progress, memory and scratch, but not {name}"),
            _ => format!("this call does not take {name}, which is for {}", scope.purpose),
        }))
    }
}
