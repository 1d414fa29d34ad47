//! What an output's path leads to: a file to replace, or a stream to write into.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use crate::exec::storage::file::folder_of;

/// Linux gives up after this many symbolic links.
const MOST_LINKS: usize = 40;

/// Follows the links from `path` to their end, which need not exist. It stops at an open descriptor such as `/dev/fd/1`: the
/// file behind one belongs to whoever opened it, as a shell does for `>> log`.
pub(super) fn link_target(path: &Path) -> io::Result<PathBuf> {
    let mut target = path.to_owned();
    for _ in 0..=MOST_LINKS {
        match fs::read_link(&target) {
            Ok(next) if descriptor(&target).is_none() => target = folder_of(&target).join(next),
            _ => return Ok(target),
        }
    }
    Err(io::Error::other("its symbolic links do not end"))
}

/// The number of the descriptor that `path` itself names, and the real path of the folder that lists it.
fn descriptor(path: &Path) -> Option<(i32, PathBuf)> {
    let number = path.file_name()?.to_str()?.parse().ok()?;
    let folder = folder_of(path).canonicalize().ok()?;
    let is_listing = folder == Path::new("/dev/fd") || (folder.starts_with("/proc") && folder.ends_with("fd"));
    is_listing.then_some((number, folder))
}

/// Whether `path` is a pipe, a device or an open descriptor.
pub(crate) fn is_stream(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
        || link_target(path).is_ok_and(|target| descriptor(&target).is_some())
}

/// Where temporary files for the output at `path` go, unless the caller chose a folder.
pub(crate) fn default_scratch_folder(path: &Path) -> PathBuf {
    if is_stream(path) {
        return std::env::temp_dir();
    }
    folder_of(&link_target(path).unwrap_or_else(|_| path.to_owned())).to_owned()
}

/// Opens a [stream](is_stream), so that writing goes on after what it holds.
pub(super) fn open_stream(path: &Path) -> io::Result<File> {
    let is_file = path.metadata()?.is_file();
    // Opening a file again would give it an offset of its own, and the next command of `{ a; b; } > log` would write
    // over this output. A standard stream may also be a socket, or another user's pipe, which cannot be opened again.
    #[cfg(unix)]
    if let Some((number, folder)) = descriptor(&link_target(path)?)
        && (is_file || number <= 2)
        && (folder == Path::new("/dev/fd")
            || Path::new("/proc/self").canonicalize().is_ok_and(|own| folder.starts_with(own)))
    {
        // SAFETY: the caller named this descriptor as the output, and reading its metadata has just shown it to be open.
        // The borrow ends with its duplication.
        #[allow(unsafe_code)]
        let borrowed = unsafe { std::os::fd::BorrowedFd::borrow_raw(number) };
        return borrowed.try_clone_to_owned().map(File::from);
    }
    File::options().write(true).append(is_file).open(path)
}
