//! A folder that appears whole or not at all.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use super::file::sync_folder;
use super::folder_lock::FolderLock;
use super::target::link_target;
use super::temporary::{TemporaryName, delay_abandoning};
use super::{FileSet, FolderFiles, OverwriteGuard};
use crate::diagnostics::error::{Error, Result};
use crate::exec::Context;
use crate::exec::storage::file::folder_of;

/// It is built beside its target under a temporary name, and is then renamed. Dropping it removes all that was built.
pub(crate) struct OutputFolder<'a> {
    /// The path as the caller gave it.
    path: PathBuf,
    /// The path with links followed.
    target: PathBuf,
    staging: TemporaryName,
    files: Arc<FolderFiles>,
    guard: OverwriteGuard,
    may_replace: &'a dyn Fn(&Path) -> bool,
}

impl<'a> OutputFolder<'a> {
    /// An existing folder that is not empty is replaced only if `may_replace` accepts it and it holds no protected
    /// file. That is checked now, before any work is done, and again at the commit.
    pub fn new(path: &Path, guard: OverwriteGuard, may_replace: &'a dyn Fn(&Path) -> bool) -> Result<Self> {
        let failure = |error| Error::io("create the folder", error).in_path(path);
        // Without its trailing slash, a link is seen as a link.
        let target = link_target(path.components().as_path()).map_err(failure)?;
        if target.file_name().is_none() {
            return Err(Error::invalid("the path of an output folder must end in its name").in_path(path));
        }
        let staging = TemporaryName::folder_in(folder_of(&target)).map_err(failure)?;
        let files = Arc::new(FolderFiles::new(staging.path().to_owned(), path.to_owned()));
        let folder = Self { path: path.to_owned(), target, staging, files, guard, may_replace };
        folder.check_target()?;
        Ok(folder)
    }

    /// The folder that will hold this one.
    pub fn parent(&self) -> &Path {
        folder_of(&self.target)
    }

    /// Lets `extend` protect more files, and fails if the folder to be replaced holds one of them.
    pub fn extend_guard(&mut self, extend: impl FnOnce(&mut OverwriteGuard)) -> Result<()> {
        extend(&mut self.guard);
        self.check_target().map(drop)
    }

    /// Starts a file in this folder, with the files that go beside it. Commit them before the folder.
    pub fn file_set(&self, name: &Path, context: &Context) -> Result<FileSet> {
        let mut set = FileSet::shown_as(
            &self.staging.path().join(name),
            &self.path.join(name),
            OverwriteGuard::new(None),
            context,
        )?;
        set.folder_files = Some(self.files.clone());
        Ok(set)
    }

    /// Fails if the target may not be replaced. Otherwise says whether it exists.
    fn check_target(&self) -> Result<bool> {
        let is_empty = match fs::read_dir(&self.target) {
            Ok(mut entries) => entries.next().is_none(),
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(false),
            Err(error) => return Err(Error::io("replace the folder", error).in_path(&self.path)),
        };
        if !is_empty && !(self.may_replace)(&self.path) {
            let error = Error::invalid("the folder holds files that are not an earlier output, so it is not replaced");
            return Err(error.in_path(&self.path).with_help("choose another name"));
        }
        self.guard.check_folder(&self.target)?;
        Ok(true)
    }

    /// Puts the folder in place, and removes the one that it replaces.
    pub fn commit(self, context: &Context) -> Result<()> {
        self.files.sync(context)?;
        let parent = self.parent().to_owned();
        let _lock = FolderLock::wait(&parent, context)?;
        let exists = self.check_target()?;
        context.check_cancelled()?;
        let Self { path, target, staging, .. } = self;
        let place = || {
            let _delay = delay_abandoning()?;
            if exists {
                // Some file systems have no permissions to set.
                let _ = fs::set_permissions(staging.path(), fs::metadata(&target)?.permissions());
                replace(staging, &target)?;
            } else {
                staging.rename(&target)?;
            }
            sync_folder(&parent)
        };
        place().map_err(|error| Error::io("put the folder in place", error).in_path(&path))
    }
}

fn replace(staging: TemporaryName, target: &Path) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        if renameat_with(CWD, staging.path(), CWD, target, RenameFlags::EXCHANGE).is_ok() {
            // The earlier folder now has the temporary name, and is removed with it.
            return Ok(());
        }
    }
    replace_in_two_steps(staging, target)
}

/// Where two folders cannot be swapped at once, the earlier one moves aside first, and moves back on failure.
fn replace_in_two_steps(staging: TemporaryName, target: &Path) -> io::Result<()> {
    let holder = TemporaryName::folder_in(folder_of(target))?;
    let aside = holder.path().join("earlier");
    fs::rename(target, &aside)?;
    let Err(error) = staging.rename(target) else { return Ok(()) };
    if fs::rename(&aside, target).is_err() {
        holder.keep();
        return Err(io::Error::other(format!("{error}; the earlier folder is now {}", aside.display())));
    }
    Err(error)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn replacing_in_two_steps_leaves_the_new_folder_or_the_earlier_one() {
        let parent = tempfile::tempdir().unwrap();
        let target = parent.path().join("out");
        let names =
            |folder: &Path| -> Vec<_> { folder.read_dir().unwrap().map(|it| it.unwrap().file_name()).collect() };
        fs::create_dir(&target).unwrap();
        fs::write(target.join("earlier"), "").unwrap();

        let lost = TemporaryName::folder_in(parent.path()).unwrap();
        fs::remove_dir(lost.path()).unwrap();
        replace_in_two_steps(lost, &target).unwrap_err();
        assert_eq!(names(&target), ["earlier"]);

        let staging = TemporaryName::folder_in(parent.path()).unwrap();
        fs::write(staging.path().join("new"), "").unwrap();
        replace_in_two_steps(staging, &target).unwrap();
        assert_eq!(names(&target), ["new"]);
        assert_eq!(names(parent.path()), ["out"]);
    }
}
