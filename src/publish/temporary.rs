//! Temporary files and folders, which are listed so that a process can remove them all before a signal ends it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard};
use std::time::{Duration, Instant};
use std::{fs, io};

/// `None` once the outputs have been abandoned.
static NAMES: Mutex<Option<BTreeSet<PathBuf>>> = Mutex::new(Some(BTreeSet::new()));
static PLACING: RwLock<()> = RwLock::new(());

fn names() -> MutexGuard<'static, Option<BTreeSet<PathBuf>>> {
    NAMES.lock().unwrap_or_else(PoisonError::into_inner)
}

fn abandoned() -> io::Error {
    io::Error::other("the process is ending")
}

/// Removes the temporary files and folders of every unfinished output in this process. Writes that need another one then fail.
///
/// Call it just before ending a process whose other threads may still be writing, as after a signal. It waits for an
/// output whose files are being put in place, so that none is left half replaced. It takes locks, so it must not run
/// inside a signal handler.
pub fn abandon_outputs() {
    let _alone = PLACING.write().unwrap_or_else(PoisonError::into_inner);
    for path in names().take().unwrap_or_default() {
        remove(&path);
    }
}

/// Removes a file, or a folder with all that it holds. There is nobody to tell of a failure.
fn remove(path: &Path) {
    if !path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
        let _ = fs::remove_file(path);
        return;
    }
    // While outputs are being abandoned, another thread may still add a file to the folder.
    for _ in 0..100 {
        if !fs::remove_dir_all(path).is_err_and(|error| error.kind() == io::ErrorKind::DirectoryNotEmpty) {
            return;
        }
    }
}

/// Makes [`abandon_outputs`] wait until the result is dropped.
pub(super) fn delay_abandoning() -> io::Result<RwLockReadGuard<'static, ()>> {
    let guard = PLACING.read().unwrap_or_else(PoisonError::into_inner);
    if names().is_some() { Ok(guard) } else { Err(abandoned()) }
}

/// The name of a file or folder that is removed when this is dropped, unless it has been renamed.
pub(super) struct TemporaryName(PathBuf);

impl TemporaryName {
    /// Has `make` create a file under a new name in `folder`.
    pub fn make_in<R>(folder: &Path, make: impl FnMut(&Path) -> io::Result<R>) -> io::Result<(R, Self)> {
        let mut names = names();
        let names = names.as_mut().ok_or_else(abandoned)?;
        let made =
            tempfile::Builder::new().prefix(".objrush-").suffix(".tmp").disable_cleanup(true).make_in(folder, make);
        let (result, path) = made?.into_parts();
        names.insert(path.to_path_buf());
        Ok((result, Self(path.to_path_buf())))
    }

    /// Creates an empty folder under a new name in `parent`.
    pub fn folder_in(parent: &Path) -> io::Result<Self> {
        Self::make_in(parent, |name| fs::create_dir(name)).map(|((), name)| name)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Leaves the file or folder where it is.
    pub fn keep(self) {
        if let Some(names) = names().as_mut() {
            names.remove(&self.0);
        }
    }

    /// Takes on the removal of a file that exists.
    pub fn adopt(path: PathBuf) -> io::Result<Self> {
        let mut names = names();
        let Some(names) = names.as_mut() else {
            let _ = fs::remove_file(path);
            return Err(abandoned());
        };
        names.insert(path.clone());
        Ok(Self(path))
    }

    /// Uses the standard library, which unlike `tempfile` handles paths past Windows's 260 characters.
    pub fn rename(self, target: &Path) -> io::Result<()> {
        let deadline = Instant::now() + Duration::from_secs(2);
        loop {
            match fs::rename(&self.0, target) {
                Err(error) if is_in_use(&error) && Instant::now() < deadline => {
                    std::thread::sleep(Duration::from_millis(10));
                }
                // Dropping `self` then finds no file to remove.
                result => return result,
            }
        }
    }
}

impl Drop for TemporaryName {
    fn drop(&mut self) {
        // Once abandoned, the name of a lock file may already be another process's.
        let mut names = names();
        if names.as_mut().is_some_and(|names| names.remove(&self.0)) {
            remove(&self.0);
        }
    }
}

/// Windows refuses to rename or replace a file that another program has open, as virus scanners do for a moment.
fn is_in_use(error: &io::Error) -> bool {
    const ACCESS_DENIED: i32 = 5;
    const SHARING_VIOLATION: i32 = 32;
    const LOCK_VIOLATION: i32 = 33;
    cfg!(windows) && matches!(error.raw_os_error(), Some(ACCESS_DENIED | SHARING_VIOLATION | LOCK_VIOLATION))
}
