//! An output file that appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

pub(crate) use super::folder_lock::Turn;
pub(crate) use super::target::{is_special, scratch_folder};
use super::target::{link_target, open_special};
use super::temporary::{TemporaryName, delay_abandoning};
use crate::diagnostics::error::{Error, Result, reserve};
use crate::exec::storage::bytes::blocks;
use crate::exec::storage::file::{self, folder_of};

/// Written beside its target, synced, then renamed over it. Dropping it leaves the target as it was.
pub(crate) struct Output {
    /// The path as the caller gave it.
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
    /// To be copied: into a stream, which a rename would replace, or to wherever the caller says.
    Copied(File),
    Memory(Mutex<Vec<u8>>),
    /// Whole and synced, and no longer open.
    Closed(TemporaryName),
}

/// Some shares refuse the full sync that macOS is asked for, and some file systems any.
fn sync(file: &File) -> io::Result<()> {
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
fn sync_folder(folder: &Path) -> io::Result<()> {
    File::open(folder).ok().filter(|_| cfg!(unix)).map_or(Ok(()), |folder| sync(&folder))
}

impl Output {
    pub fn create(path: &Path) -> Result<Self> {
        Self::stage(path).map_err(|error| Error::io("create the file", error).in_path(path))
    }

    /// Bytes that go nowhere by themselves: a temporary file in `folder`, or memory. `path` names them in errors.
    pub fn detached(path: &Path, folder: Option<&Path>) -> Result<Self> {
        let staging = match folder {
            Some(folder) => Staging::Copied(file::temporary(folder)?),
            None => Staging::Memory(Mutex::default()),
        };
        Ok(Self { path: path.to_owned(), target: path.to_owned(), staging })
    }

    fn stage(path: &Path) -> io::Result<Self> {
        let output = |target: PathBuf, staging: Staging| Self { path: path.to_owned(), target, staging };
        if is_special(path) {
            // A descriptor that is closed now could be one of this crate's own files by the end.
            path.metadata()?;
            return Ok(output(path.to_owned(), Staging::Copied(tempfile::tempfile()?)));
        }
        if path.is_dir() {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        let target = link_target(path)?;
        #[cfg(target_os = "linux")]
        if Path::new("/proc/self/fd").is_dir() {
            use rustix::fs::{Mode, OFlags};
            let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
            if let Ok(descriptor) = rustix::fs::open(folder_of(&target), flags, Mode::from_raw_mode(0o666)) {
                return Ok(output(target, Staging::Unnamed(descriptor.into())));
            }
        }
        let (file, name) = TemporaryName::make_in(folder_of(&target), |name| File::create_new(name))?;
        Ok(output(target, Staging::Named(file, name)))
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
            Staging::Copied(_) | Staging::Memory(_) | Staging::Closed(_) => None,
        }
    }

    pub fn write_at(&self, bytes: &[u8], offset: u64) -> Result<()> {
        let file = match &self.staging {
            #[cfg(target_os = "linux")]
            Staging::Unnamed(file) => file,
            Staging::Named(file, _) | Staging::Copied(file) => file,
            Staging::Closed(_) => return Err(self.failure(io::Error::other("it is closed"))),
            Staging::Memory(contents) => {
                let mut contents = contents.lock().unwrap_or_else(PoisonError::into_inner);
                let end = usize::try_from(offset + bytes.len() as u64).map_err(|_| Error::out_of_memory())?;
                if let Some(more) = end.checked_sub(contents.len()) {
                    reserve(&mut contents, more)?;
                    contents.resize(end, 0);
                }
                contents[end - bytes.len()..end].copy_from_slice(bytes);
                return Ok(());
            }
        };
        file::write_at(file, bytes, offset).map_err(|error| self.failure(error))?;
        if bytes.len() >= 1 << 18 && self.staged().is_some() {
            file::write_behind(file, offset, bytes.len() as u64);
        }
        Ok(())
    }

    /// Shows `visit` what was written from `start` on, a block at a time.
    pub fn read_back(&self, start: u64, mut visit: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let file = match &self.staging {
            #[cfg(target_os = "linux")]
            Staging::Unnamed(file) => file,
            Staging::Named(file, _) | Staging::Copied(file) => file,
            Staging::Closed(_) => return Err(self.failure(io::Error::other("it is closed"))),
            Staging::Memory(contents) => {
                let contents = contents.lock().unwrap_or_else(PoisonError::into_inner);
                return contents.get(start as usize..).unwrap_or_default().chunks(1 << 20).try_for_each(visit);
            }
        };
        let length = file.metadata().map_err(|error| self.failure(error))?.len().saturating_sub(start);
        let mut buffer = Vec::new();
        blocks(length as usize, 1 << 20).try_for_each(|block| {
            buffer.resize(block.len(), 0);
            file::read_at(file, &mut buffer, start + block.start as u64).map_err(|error| self.failure(error))?;
            visit(&buffer)
        })
    }

    pub fn copy_to(&self, writer: &mut dyn Write) -> Result<()> {
        self.read_back(0, |block| writer.write_all(block).map_err(|error| self.failure(error)))?;
        writer.flush().map_err(|error| self.failure(error))
    }

    /// Waits until its contents are safely on the disk.
    pub fn sync(&self) -> Result<()> {
        self.staged().map_or(Ok(()), sync).map_err(|error| self.failure(error))
    }

    /// Puts synced outputs that belong together in place. The last one, which names the others, goes last. If any
    /// cannot be placed, those before it are taken back.
    pub fn commit_all(mut outputs: Vec<Self>) -> Result<()> {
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
                placed.into_iter().for_each(Undo::apply);
                Err(error)
            }
        }
    }

    /// Says that the file is finished. A process has too few descriptors for thousands of textures, so it may get a
    /// temporary name and be closed.
    pub fn close(&mut self) -> Result<()> {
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
        self.staging = match std::mem::replace(&mut self.staging, Staging::Memory(Mutex::default())) {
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

    /// Returns the folder that has changed, if any.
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
        let mut target = open_special(&self.target).map_err(|error| self.failure(error))?;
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

    /// A failure here would only hide the one that made it needed.
    fn apply(self) {
        match self {
            Self::Remove(target) => drop(fs::remove_file(target)),
            Self::Restore(kept, target) => drop(kept.rename(&target)),
            Self::Impossible => {}
        }
    }
}
