//! Keeps an output from replacing the input, the files that the input names, and those that the caller protects.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use same_file::Handle;

use crate::diagnostics::error::{Error, Result};

type FindFiles = Box<dyn FnOnce() -> BTreeSet<PathBuf>>;

/// The files that no output may replace. All paths in it are canonical.
pub(crate) struct OverwriteGuard {
    input: Option<Handle>,
    /// The input's libraries and textures. Finding them takes time, so it waits until a file would be replaced.
    named: LazyCell<BTreeSet<PathBuf>, FindFiles>,
    spared: Arc<HashSet<PathBuf>>,
}

impl OverwriteGuard {
    pub fn new(input: Option<Handle>) -> Self {
        Self { input, named: LazyCell::new(Box::new(BTreeSet::new)), spared: Arc::default() }
    }

    /// Also protects the files that the input names, which are known only once it is read, and the `spared` ones.
    pub fn protect(&mut self, named: impl FnOnce() -> BTreeSet<PathBuf> + 'static, spared: Arc<HashSet<PathBuf>>) {
        self.named = LazyCell::new(Box::new(named));
        self.spared = spared;
    }

    /// Fails if `path` leads to a protected file.
    pub(super) fn check_file(&self, path: &Path) -> Result<()> {
        let Some(real) = path.canonicalize().ok().filter(|real| real.is_file()) else { return Ok(()) };
        let what = if self.input.is_some() && Handle::from_path(path).ok() == self.input {
            "the input"
        } else if self.named.contains(&real) {
            "a material library or texture of the input"
        } else if self.spared.contains(&real) {
            "a file that another input needs"
        } else {
            return Ok(());
        };
        Err(Error::invalid(format!("the output would replace {what}")).in_path(path).with_help("choose another name"))
    }

    /// Fails if a protected file is anywhere under `folder`. Links to folders are not followed, as removing `folder`
    /// would not follow them.
    pub(super) fn check_folder(&self, folder: &Path) -> Result<()> {
        let mut waiting = vec![folder.to_owned()];
        while let Some(folder) = waiting.pop() {
            let failure = |error| Error::io("list the folder", error).in_path(&folder);
            for entry in fs::read_dir(&folder).map_err(failure)? {
                let entry = entry.map_err(failure)?;
                if entry.file_type().map_err(failure)?.is_dir() {
                    waiting.push(entry.path());
                } else {
                    self.check_file(&entry.path())?;
                }
            }
        }
        Ok(())
    }
}
