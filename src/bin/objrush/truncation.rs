//! Blames a fault in a mapping on the input that was cut, and lets the other inputs finish.

use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::{Once, RwLock};

use objrush::{ErrorKind, Io, Options};

use crate::signals::{self, Alarm};
use crate::terminal::{Failure, Outcome, shown_path};

/// An input, and its length before the work.
struct Watched<'a> {
    path: &'a Path,
    length: Option<u64>,
}

fn length(path: &Path) -> Option<u64> {
    path.metadata().ok().filter(|metadata| metadata.is_file()).map(|metadata| metadata.len())
}

impl<'a> Watched<'a> {
    fn new(path: &'a Path) -> Self {
        Self { path, length: length(path) }
    }

    fn truncation(&self) -> Option<Failure> {
        (length(self.path)? < self.length?).then(|| self.failure("the file was truncated while it was being read"))
    }

    fn unreadable(&self) -> Failure {
        self.failure("a mapped file changed or became unreadable during the work")
    }

    fn failure(&self, message: &'static str) -> Failure {
        Failure::Input { file: shown_path(self.path), message }
    }
}

/// Zeros in place of arrays that had been verified can break the library's assertions, which is then no bug.
fn tolerating_faults<R>(work: impl FnOnce() -> Result<R, Failure>) -> Option<Result<R, Failure>> {
    static QUIET: Once = Once::new();
    QUIET.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !signals::has_faulted() {
                report(panic)
            }
        }));
    });
    match panic::catch_unwind(AssertUnwindSafe(work)) {
        Ok(Err(Failure::Library(error))) if error.kind() == ErrorKind::Cancelled && !signals::is_interrupted() => None,
        Ok(result) => Some(result),
        Err(_) if signals::has_faulted() => None,
        Err(panic) => panic::resume_unwind(panic),
    }
}

/// Runs a command that has one result for all its `inputs`.
pub fn watch(inputs: &[impl AsRef<Path>], work: impl FnOnce() -> Outcome) -> Outcome {
    let inputs: Vec<Watched> = inputs.iter().map(|path| Watched::new(path.as_ref())).collect();
    let outcome = tolerating_faults(work).unwrap_or_else(|| Err(inputs[0].unreadable()));
    outcome.map_err(|failure| inputs.iter().find_map(Watched::truncation).unwrap_or(failure))
}

/// Works on one input of a batch. A fault stops every input in flight; those that were not cut are done again.
pub fn isolate<R>(
    input: &Path,
    options: &Options,
    work: impl Fn(&Options) -> Result<R, Failure>,
) -> Result<R, Failure> {
    // A second attempt runs alone, so any fault during it is its own.
    static TURN: RwLock<()> = RwLock::new(());
    let input = Watched::new(input);
    let attempt = |options: Options| {
        let alarm = Alarm::new();
        let result = tolerating_faults(|| work(&options.cancel_flag(alarm.flag.clone())));
        let is_suspect = alarm.has_rung() && !signals::is_interrupted();
        match result {
            Some(Ok(done)) if !is_suspect => Some(Ok(done)),
            _ => input.truncation().map(Err).or(result.filter(|_| !is_suspect)),
        }
    };
    let first = {
        let _shared = TURN.read();
        attempt(options.clone())
    };
    let second = || {
        let _alone = TURN.write();
        // A pipe cannot be read again.
        input.length.and_then(|_| attempt(options.clone().io(Io::Read)))
    };
    first.or_else(second).unwrap_or_else(|| Err(input.unreadable()))
}
