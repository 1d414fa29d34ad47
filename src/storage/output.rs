//! An output file that appears whole or not at all.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::file::{self, folder_of};
use crate::diagnostics::error::{Error, Result};

/// Written beside its target, synced, then renamed over it. Dropping it leaves the target as it was.
pub(crate) struct Output {
    file: File,
    /// The path as the caller gave it.
    path: PathBuf,
    /// The path with links followed.
    target: PathBuf,
    staging: Staging,
}

enum Staging {
    /// The file has no name yet, so not even `kill -9` leaves it behind.
    #[cfg(target_os = "linux")]
    Unnamed,
    Named(TempPath),
    /// The target is a pipe or a device, which a rename would replace: the file is copied into it.
    Copied,
}

/// Whether `path` is a pipe or a device.
pub(crate) fn is_special(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}

fn temporary_name() -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".objrush-").suffix(".tmp");
    builder
}

/// Where temporary files for the output at `path` go.
pub(crate) fn scratch_folder(path: &Path) -> PathBuf {
    match is_special(path) {
        true => std::env::temp_dir(),
        false => folder_of(&fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())).to_owned(),
    }
}

impl Output {
    pub fn create(path: &Path) -> Result<Self> {
        Self::stage(path).map_err(|error| Error::io("create the file", error).in_path(path))
    }

    fn stage(path: &Path) -> io::Result<Self> {
        let output =
            |file: File, target: PathBuf, staging: Staging| Self { file, path: path.to_owned(), target, staging };
        if is_special(path) {
            return Ok(output(tempfile::tempfile()?, path.to_owned(), Staging::Copied));
        }
        if path.is_dir() {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        #[cfg(target_os = "linux")]
        if Path::new("/proc/self/fd").is_dir() {
            use rustix::fs::{Mode, OFlags};
            let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
            if let Ok(descriptor) = rustix::fs::open(folder_of(&target), flags, Mode::from_raw_mode(0o666)) {
                return Ok(output(descriptor.into(), target, Staging::Unnamed));
            }
        }
        let (file, name) = temporary_name().make_in(folder_of(&target), |name| File::create_new(name))?.into_parts();
        Ok(output(file, target, Staging::Named(name)))
    }

    pub fn write_at(&self, bytes: &[u8], offset: u64) -> Result<()> {
        file::write_at(&self.file, bytes, offset).map_err(|error| Error::io("write", error).in_path(&self.path))?;
        if bytes.len() >= 1 << 18 && !matches!(self.staging, Staging::Copied) {
            file::write_behind(&self.file, offset, bytes.len() as u64);
        }
        Ok(())
    }

    /// Puts outputs that belong together in place, the last one last. None moves unless all are safely on the disk.
    pub fn commit_all(outputs: Vec<Self>) -> Result<()> {
        for output in outputs.iter().filter(|output| !matches!(output.staging, Staging::Copied)) {
            output.file.sync_all().map_err(|error| Error::io("write", error).in_path(&output.path))?;
        }
        outputs.into_iter().try_for_each(|output| {
            let path = output.path.clone();
            output.publish().map_err(|error| Error::io("write", error).in_path(&path))
        })
    }

    fn publish(mut self) -> io::Result<()> {
        let name = match self.staging {
            Staging::Copied => {
                io::Seek::rewind(&mut self.file)?;
                return io::copy(&mut self.file, &mut File::options().write(true).open(&self.target)?).map(drop);
            }
            Staging::Named(name) => name,
            #[cfg(target_os = "linux")]
            Staging::Unnamed => {
                use rustix::fs::{AtFlags, CWD, linkat};
                let own = format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&self.file));
                let link = |name: &Path| Ok(linkat(CWD, &own, CWD, name, AtFlags::SYMLINK_FOLLOW)?);
                if link(&self.target).is_ok() {
                    return Ok(());
                }
                temporary_name().make_in(folder_of(&self.target), link)?.into_temp_path()
            }
        };
        if let Ok(earlier) = fs::metadata(&self.target) {
            // Some file systems have no permissions to set.
            let _ = self.file.set_permissions(earlier.permissions());
        }
        Ok(name.persist(&self.target)?)
    }
}
