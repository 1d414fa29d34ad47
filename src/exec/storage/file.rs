//! File operations that differ by platform.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::printable::printable_path;

/// A file with no name, which vanishes however the process ends.
pub(crate) fn temporary(folder: &Path) -> Result<File> {
    tempfile::tempfile_in(folder).map_err(|error| temporary_error(folder, error))
}

pub(crate) fn temporary_error(folder: &Path, error: io::Error) -> Error {
    Error::io(&format!("write a temporary file in {}", printable_path(folder)), error)
}

/// The folder that holds `path`.
pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

#[cfg(unix)]
pub(crate) fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, buffer, offset)
}

#[cfg(unix)]
pub(crate) fn write_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::write_all_at(file, bytes, offset)
}

#[cfg(windows)]
pub(crate) fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    let mut done = 0;
    while done < buffer.len() {
        match std::os::windows::fs::FileExt::seek_read(file, &mut buffer[done..], offset + done as u64)? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            count => done += count,
        }
    }
    Ok(())
}

#[cfg(windows)]
pub(crate) fn write_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    let mut done = 0;
    while done < bytes.len() {
        match std::os::windows::fs::FileExt::seek_write(file, &bytes[done..], offset + done as u64)? {
            0 => return Err(io::ErrorKind::WriteZero.into()),
            count => done += count,
        }
    }
    Ok(())
}

#[cfg(not(any(unix, windows)))]
pub(crate) fn read_at(_: &File, _: &mut [u8], _: u64) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

#[cfg(not(any(unix, windows)))]
pub(crate) fn write_at(_: &File, _: &[u8], _: u64) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Reserves disk space, so that a full disk is an error now instead of a fault in a mapping later.
pub(super) fn allocate(file: &File, length: u64) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    match rustix::fs::fallocate(file, rustix::fs::FallocateFlags::empty(), 0, length) {
        Err(rustix::io::Errno::OPNOTSUPP) => {}
        result => return Ok(result?),
    }
    write_zeros(file, length)
}

fn write_zeros(mut file: &File, length: u64) -> io::Result<()> {
    static ZEROS: [u8; 1 << 16] = [0; 1 << 16];
    for start in (0..length).step_by(ZEROS.len()) {
        file.write_all(&ZEROS[..(length - start).min(ZEROS.len() as u64) as usize])?;
    }
    Ok(())
}

/// Widens the system's read-ahead. Asking for ranges outright is slower: they arrive in single small pages.
pub(crate) fn expect_sequential(_file: &File) {
    #[cfg(target_os = "linux")]
    let _ = rustix::fs::fadvise(_file, 0, None, rustix::fs::Advice::Sequential);
}

/// Starts to write a range to the disk, so that the closing sync has less to wait for.
pub(crate) fn write_behind(_file: &File, _offset: u64, _length: u64) {
    // On dirty pages this advice begins the write-back and leaves them cached.
    #[cfg(target_os = "linux")]
    let _ = rustix::fs::fadvise(_file, _offset, std::num::NonZero::new(_length), rustix::fs::Advice::DontNeed);
}

/// Whether the file is on a network or user-space file system, where page faults are far slower than reads.
pub(crate) fn is_remote(_file: &File) -> bool {
    #[cfg(target_os = "linux")]
    if let Ok(system) = rustix::fs::fstatfs(_file) {
        // NFS, SMB, CIFS, SMB2, FUSE, 9P, Ceph, Lustre, GPFS and AFS.
        const REMOTE: [u32; 10] = [
            0x6969,
            0x517B,
            0xFF53_4D42,
            0xFE53_4D42,
            0x6573_5546,
            0x0102_1997,
            0x00C3_6400,
            0x0BD0_0BD0,
            0x4750_4653,
            0x5346_414F,
        ];
        return REMOTE.contains(&(system.f_type as u32));
    }
    false
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn reserving_by_writing_fills_the_file_or_reports_a_full_disk() {
        let file = tempfile::tempfile().unwrap();
        write_zeros(&file, 70_000).unwrap();
        assert_eq!(file.metadata().unwrap().len(), 70_000);
        let full = File::options().write(true).open("/dev/full").unwrap();
        assert_eq!(write_zeros(&full, 100).unwrap_err().kind(), io::ErrorKind::StorageFull);
    }
}
