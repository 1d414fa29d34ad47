//! What long work tells its caller.

/// A phase of long work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stage {
    /// Reading the input. Progress counts its bytes, before any decompression.
    Reading,
    /// Writing the output. Progress counts pieces of it.
    Writing,
    /// Work on a whole mesh, such as triangulating or simplifying. Progress counts pieces, and starts afresh with each step.
    Computing,
}

/// How far a phase has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The phase.
    pub stage: Stage,
    /// The work done.
    pub done: u64,
    /// All the work, unless the input is a pipe.
    pub total: Option<u64>,
}
