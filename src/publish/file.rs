//! An output file that appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::spool::SpooledBytes;
use super::target::{is_stream, link_target, open_stream};
use super::temporary::{TemporaryName, delay_abandoning};
use crate::diagnostics::error::{Error, Result};
use crate::exec::Context;
use crate::exec::storage::bytes::blocks;
use crate::exec::storage::file::{self, folder_of};

/// It is written beside its target, synced, and then renamed over it. Dropping it leaves the target as it was.
pub(crate) struct OutputFile {
    /// The path that errors show.
    path: PathBuf,
    /// The path with links followed.
    target: PathBuf,
    staging: Staging,
}

enum Staging {
    /// The file has no name yet, so not even `kill -9` leaves it behind.
    #[cfg(target_os = "linux")]
    Unnamed(File),
    Named(File, TemporaryName),
    /// The bytes are to be copied: into a stream, which a rename would replace, or to wherever the caller says.
    Spooled(SpooledBytes),
    /// Whole and synced, and no longer open.
    Closed(TemporaryName),
    /// Closing it failed, so its contents are gone.
    Failed,
}

/// Syncs as well as the file system can. Some network shares refuse macOS's full sync, and some refuse any.
pub(super) fn sync(file: &File) -> io::Result<()> {
    #[cfg(unix)]
    {
        use rustix::io::Errno;
        let refusals = [Errno::NOTSUP, Errno::OPNOTSUPP, Errno::INVAL, Errno::NOTTY, Errno::NOSYS];
        let is_refusal = |error: &io::Error| Errno::from_io_error(error).is_some_and(|code| refusals.contains(&code));
        let plainly = |error| if is_refusal(&error) { Ok(rustix::fs::fsync(file)?) } else { Err(error) };
        file.sync_all().or_else(plainly).or_else(|error| if is_refusal(&error) { Ok(()) } else { Err(error) })
    }
    #[cfg(not(unix))]
    file.sync_all()
}

/// Makes the renames in a folder last. Windows, and a folder that may not be read, offer no way to.
pub(super) fn sync_folder(folder: &Path) -> io::Result<()> {
    File::open(folder).ok().filter(|_| cfg!(unix)).map_or(Ok(()), |folder| sync(&folder))
}

impl OutputFile {
    /// A file that is to become `path`. Errors call it `shown_path`.
    pub(super) fn create(path: &Path, shown_path: &Path, context: &Context) -> Result<Self> {
        let failure = |error| Error::io("create the file", error).in_path(shown_path);
        if is_stream(path) {
            // The number of a descriptor that is closed now could belong to one of this crate's own files by the end.
            path.metadata().map_err(failure)?;
            return Self::spooled(path, 0, context);
        }
        let (target, staging) = Self::stage(path).map_err(failure)?;
        Ok(Self { path: shown_path.to_owned(), target, staging })
    }

    /// Bytes to be read back. They move to the scratch folder when they pass `most_in_memory`. Errors call them `name`.
    pub fn spooled(name: &Path, most_in_memory: usize, context: &Context) -> Result<Self> {
        let staging = Staging::Spooled(SpooledBytes::new(context.scratch_folder(), most_in_memory as u64)?);
        Ok(Self { path: name.to_owned(), target: name.to_owned(), staging })
    }

    fn stage(path: &Path) -> io::Result<(PathBuf, Staging)> {
        if path.is_dir() {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        let target = link_target(path)?;
        #[cfg(target_os = "linux")]
        if Path::new("/proc/self/fd").is_dir() {
            use rustix::fs::{Mode, OFlags};
            let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
            if let Ok(descriptor) = rustix::fs::open(folder_of(&target), flags, Mode::from_raw_mode(0o666)) {
                return Ok((target, Staging::Unnamed(descriptor.into())));
            }
        }
        let (file, name) = TemporaryName::make_in(folder_of(&target), |name| File::create_new(name))?;
        Ok((target, Staging::Named(file, name)))
    }

    fn failure(&self, error: io::Error) -> Error {
        Error::io("write", error).in_path(&self.path)
    }

    /// The file, if it is to be renamed into place.
    fn staged(&self) -> Option<&File> {
        match &self.staging {
            #[cfg(target_os = "linux")]
            Staging::Unnamed(file) => Some(file),
            Staging::Named(file, _) => Some(file),
            Staging::Spooled(_) | Staging::Closed(_) | Staging::Failed => None,
        }
    }

    fn open_file(&self) -> Result<&File> {
        let file = if let Staging::Spooled(spool) = &self.staging { spool.file() } else { self.staged() };
        file.ok_or_else(|| self.failure(io::Error::other("it is closed")))
    }

    /// Any number of threads may write at once, each at its own offset.
    pub fn write_at(&self, bytes: &[u8], offset: u64) -> Result<()> {
        let file = match &self.staging {
            Staging::Spooled(spool) => match spool.write_in_memory(bytes, offset)? {
                Some(file) => file,
                None => return Ok(()),
            },
            _ => self.open_file()?,
        };
        file::write_at(file, bytes, offset).map_err(|error| self.failure(error))?;
        if bytes.len() >= 1 << 18 && self.staged().is_some() {
            file::write_behind(file, offset, bytes.len() as u64);
        }
        Ok(())
    }

    /// Shows `visit` what was written from `start` on, a block at a time.
    pub fn read_back(&self, start: u64, visit: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()> {
        if let Staging::Spooled(spool) = &self.staging
            && spool.file().is_none()
        {
            let rest =
                |bytes: &[u8]| bytes.get(start as usize..).unwrap_or_default().chunks(1 << 20).try_for_each(visit);
            return spool.read_memory(rest);
        }
        let file = self.open_file()?;
        let length = file.metadata().map_err(|error| self.failure(error))?.len().saturating_sub(start);
        let mut buffer = Vec::new();
        blocks(length as usize, 1 << 20).try_for_each(|block| {
            buffer.resize(block.len(), 0);
            file::read_at(file, &mut buffer, start + block.start as u64).map_err(|error| self.failure(error))?;
            visit(&buffer)
        })
    }

    pub fn copy_to(&self, writer: &mut dyn Write) -> Result<()> {
        self.read_back(0, &mut |block| writer.write_all(block).map_err(|error| self.failure(error)))?;
        writer.flush().map_err(|error| self.failure(error))
    }

    /// Waits until its contents are safely on the disk.
    pub(super) fn sync(&self) -> Result<()> {
        self.staged().map_or(Ok(()), sync).map_err(|error| self.failure(error))
    }

    /// Puts synced outputs that belong together in place. The last one, which names the others, goes last. If any
    /// cannot be placed, those before it are taken back.
    pub(super) fn commit_all(mut outputs: Vec<Self>) -> Result<()> {
        let Some(main) = outputs.pop() else { return Ok(()) };
        // A lone output needs one rename, or goes to a stream, which can block for ever.
        let has_sides = !outputs.is_empty();
        let _whole = has_sides.then(delay_abandoning).transpose().map_err(|error| main.failure(error))?;
        let mut placed = Vec::new();
        let place_all = || {
            let mut folders = Vec::new();
            for side in outputs {
                let undo = Undo::of(&side.target);
                folders.extend(side.publish()?);
                placed.push(undo);
            }
            folders.dedup();
            let synced = folders.iter().try_for_each(|folder| sync_folder(folder));
            synced.map_err(|error| main.failure(error))?;
            main.publish()
        };
        match place_all() {
            Ok(None) => Ok(()),
            Ok(Some(folder)) => sync_folder(&folder).map_err(|error| Error::io("sync", error).in_path(&folder)),
            Err(error) => {
                for undo in placed {
                    undo.apply();
                }
                Err(error)
            }
        }
    }

    /// Says that the file is finished. A process has too few descriptors for thousands of textures, so it may get a
    /// temporary name and be closed.
    pub(super) fn close(&mut self) -> Result<()> {
        #[cfg(target_os = "linux")]
        if matches!(&self.staging, Staging::Unnamed(file) if can_stay_open(file)) {
            return Ok(());
        }
        self.sync().and_then(|()| self.give_name().map_err(|error| self.failure(error)))
    }

    fn give_name(&mut self) -> io::Result<()> {
        if let (Some(file), Ok(earlier)) = (self.staged(), fs::metadata(&self.target)) {
            // Some file systems have no permissions to set.
            let _ = file.set_permissions(earlier.permissions());
        }
        self.staging = match std::mem::replace(&mut self.staging, Staging::Failed) {
            #[cfg(target_os = "linux")]
            Staging::Unnamed(file) => {
                let ((), name) = TemporaryName::make_in(folder_of(&self.target), |name| link(&file, name))?;
                Staging::Closed(name)
            }
            Staging::Named(_, name) => Staging::Closed(name),
            other => other,
        };
        Ok(())
    }

    /// Puts the file in place. Returns the folder that has changed, if any.
    fn publish(mut self) -> Result<Option<PathBuf>> {
        let folder = folder_of(&self.target).to_owned();
        #[cfg(target_os = "linux")]
        if matches!(&self.staging, Staging::Unnamed(file) if link(file, &self.target).is_ok()) {
            return Ok(Some(folder));
        }
        self.give_name().map_err(|error| self.failure(error))?;
        if let Staging::Closed(name) = self.staging {
            name.rename(&self.target).map_err(|error| Error::io("write", error).in_path(&self.path))?;
            return Ok(Some(folder));
        }
        let mut target = open_stream(&self.target).map_err(|error| self.failure(error))?;
        self.copy_to(&mut target).map(|()| None)
    }
}

/// Whether the process can spare this descriptor until the output is placed. New ones get the least free number, so
/// the number tells how many are open.
#[cfg(target_os = "linux")]
fn can_stay_open(file: &File) -> bool {
    let limit = rustix::process::getrlimit(rustix::process::Resource::Nofile).current.unwrap_or(u64::MAX);
    (std::os::fd::AsRawFd::as_raw_fd(file) as u64) < limit / 4
}

/// Names a file that has no name. Fails if `name` is taken.
#[cfg(target_os = "linux")]
fn link(file: &File, name: &Path) -> io::Result<()> {
    use rustix::fs::{AtFlags, CWD, linkat};
    let own = format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(file));
    Ok(linkat(CWD, &own, CWD, name, AtFlags::SYMLINK_FOLLOW)?)
}

/// How to take back the placing of one file.
enum Undo {
    Remove(PathBuf),
    Restore(TemporaryName, PathBuf),
    /// The file system cannot keep the earlier file under a second name.
    Impossible,
}

impl Undo {
    fn of(target: &Path) -> Self {
        if target.symlink_metadata().is_err() {
            return Self::Remove(target.to_owned());
        }
        let kept = TemporaryName::make_in(folder_of(target), |name| fs::hard_link(target, name));
        kept.map_or(Self::Impossible, |((), kept)| Self::Restore(kept, target.to_owned()))
    }

    /// Errors are ignored, because the caller must hear of the first failure, not of this one.
    fn apply(self) {
        match self {
            Self::Remove(target) => drop(fs::remove_file(target)),
            Self::Restore(kept, target) => drop(kept.rename(&target)),
            Self::Impossible => {}
        }
    }
}
