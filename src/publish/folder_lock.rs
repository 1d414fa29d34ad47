//! A lock file that lets only one writer at a time put files into a folder.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;
use std::time::Duration;

use same_file::Handle;

use super::temporary::TemporaryName;
use crate::diagnostics::error::{Error, Result};
use crate::exec::Context;

/// The right to place files in a folder, among all threads, processes and users.
pub(super) struct FolderLock {
    /// Fields drop in order, so the file is removed before its lock is released.
    _lock: Option<(TemporaryName, File)>,
}

impl FolderLock {
    /// Waits until the lock is free. On a file system without locks it returns at once.
    pub fn wait(folder: &Path, context: &Context) -> Result<Self> {
        let path = folder.join(".objrush.lock");
        let mut refusals = 0;
        let file = loop {
            context.check_cancelled()?;
            match open(&path) {
                Ok(file) => match file.try_lock() {
                    Ok(()) if is_still_at(&file, &path) => break file,
                    Err(TryLockError::Error(_)) => break file,
                    Ok(()) | Err(TryLockError::WouldBlock) => refusals = 0,
                },
                // A file that is being created or removed cannot be opened for a moment.
                Err(_) if refusals < 100 => refusals += 1,
                Err(_) => return Ok(Self { _lock: None }),
            }
            std::thread::sleep(Duration::from_millis(2));
        };
        let name = TemporaryName::adopt(path).map_err(|error| Error::io("lock", error).in_path(folder))?;
        Ok(Self { _lock: Some((name, file)) })
    }
}

fn open(path: &Path) -> io::Result<File> {
    if let Ok(file) = File::create_new(path) {
        // Whatever the umask, since NFS lets other users lock only a file that they may write. It stays empty.
        #[cfg(unix)]
        let _ = file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        return Ok(file);
    }
    if !path.symlink_metadata()?.is_file() {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    File::options().read(true).write(true).open(path).or_else(|_| File::open(path))
}

/// The lock's last holder may have removed the file since it was opened.
fn is_still_at(file: &File, path: &Path) -> bool {
    let held = file.try_clone().and_then(Handle::from_file).ok();
    held.is_none() || held == Handle::from_path(path).ok()
}
