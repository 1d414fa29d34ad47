//! Names the input that another program truncated while the command was reading it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::terminal::{Failure, shown_path};

/// An input, and its length before the work if it is a regular file.
struct WatchedInput {
    path: PathBuf,
    length: Option<u64>,
}

/// The inputs of each call of [`watch`] that has not yet returned.
static WATCHED: Mutex<Vec<Arc<[WatchedInput]>>> = Mutex::new(Vec::new());

fn watched() -> MutexGuard<'static, Vec<Arc<[WatchedInput]>>> {
    WATCHED.lock().unwrap_or_else(PoisonError::into_inner)
}

fn length(path: &Path) -> Option<u64> {
    path.metadata().ok().filter(|metadata| metadata.is_file()).map(|metadata| metadata.len())
}

impl WatchedInput {
    fn truncation(&self) -> Option<Failure> {
        if length(&self.path)? >= self.length? {
            return None;
        }
        Some(self.failure("the file was truncated while it was being read"))
    }

    fn failure(&self, message: &'static str) -> Failure {
        Failure::Input { file: shown_path(&self.path), message }
    }
}

/// Runs `work`. If it fails and one of `inputs` has become shorter, that is the failure: any other is only its effect.
pub fn watch<R>(
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
    work: impl FnOnce() -> Result<R, Failure>,
) -> Result<R, Failure> {
    let measure = |path: &Path| WatchedInput { path: path.to_owned(), length: length(path) };
    let inputs: Arc<[WatchedInput]> = inputs.into_iter().map(|path| measure(path.as_ref())).collect();
    watched().push(inputs.clone());
    let result = work();
    watched().retain(|other| !Arc::ptr_eq(other, &inputs));
    result.map_err(|failure| inputs.iter().find_map(WatchedInput::truncation).unwrap_or(failure))
}

/// Explains why a page of a mapped file could not be read.
#[cfg(unix)]
pub fn explain_lost_page() -> Failure {
    const UNREADABLE: &str = "a mapped file changed or became unreadable during the work";
    let watched = watched();
    let inputs: Vec<&WatchedInput> = watched.iter().flat_map(|inputs| inputs.iter()).collect();
    inputs.iter().find_map(|input| input.truncation()).unwrap_or_else(|| match inputs[..] {
        [only] => only.failure(UNREADABLE),
        _ => Failure::Other(UNREADABLE.into()),
    })
}
