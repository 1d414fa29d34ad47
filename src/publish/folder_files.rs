//! The many files of a folder that is still being built.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use super::file::{sync, sync_folder};
use super::temporary::delay_abandoning;
use crate::diagnostics::error::{Error, Result};
use crate::exec::Context;
use crate::exec::storage::file::{folder_of, write_behind};

/// The folder appears whole, so its files need no temporary names of their own. Any number of threads may write.
pub(crate) struct FolderFiles {
    staging: PathBuf,
    /// The folder's path in messages.
    shown_path: PathBuf,
    written: Mutex<Vec<String>>,
}

impl FolderFiles {
    pub(super) fn new(staging: PathBuf, shown_path: PathBuf) -> Self {
        Self { staging, shown_path, written: Mutex::default() }
    }

    fn failure(&self, name: &str, error: io::Error) -> Error {
        Error::io("write", error).in_path(&self.shown_path.join(name))
    }

    /// `name` may start with one subfolder.
    #[cfg_attr(not(feature = "web"), allow(dead_code))]
    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let path = self.staging.join(name);
        let create = || {
            // Otherwise a signal could remove the folder while a file is being added, and leave that behind.
            let _delay = delay_abandoning()?;
            fs::create_dir(folder_of(&path))
                .or_else(|error| if folder_of(&path).is_dir() { Ok(()) } else { Err(error) })?;
            File::create_new(&path)
        };
        let mut file = create().map_err(|error| self.failure(name, error))?;
        file.write_all(bytes).map_err(|error| self.failure(name, error))?;
        write_behind(&file, 0, bytes.len() as u64);
        self.written.lock().unwrap_or_else(PoisonError::into_inner).push(name.to_owned());
        Ok(())
    }

    /// Waits until all files are safely on the disk.
    pub(super) fn sync(&self, context: &Context) -> Result<()> {
        let written = self.written.lock().unwrap_or_else(PoisonError::into_inner);
        context.for_each(written.iter(), |name| {
            let file = File::options().write(true).open(self.staging.join(name));
            file.and_then(|file| sync(&file)).map_err(|error| self.failure(name, error))
        })?;
        let folders: std::collections::BTreeSet<PathBuf> =
            written.iter().map(|name| folder_of(&self.staging.join(name)).to_owned()).collect();
        folders.iter().try_for_each(|folder| sync_folder(folder)).map_err(|error| self.failure("", error))
    }
}
