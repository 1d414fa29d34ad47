//! Paths as models write them.

use std::path::{Component, Path, PathBuf};

use percent_encoding::percent_decode;

const UDIM: &[u8] = b"<UDIM>";

fn unquoted(written: &[u8]) -> &[u8] {
    match written {
        [b'"', inner @ .., b'"'] | [b'\'', inner @ .., b'\''] => inner,
        _ => written,
    }
}

/// A path from a model: unquoted, with `\` as `/`.
pub(crate) fn portable(written: &[u8]) -> Vec<u8> {
    unquoted(written).iter().map(|&byte| if byte == b'\\' { b'/' } else { byte }).collect()
}

/// What a path may mean: itself, and what is left when the escapes of a shell and of a URL are undone.
pub(super) fn spellings(written: &[u8]) -> Vec<Vec<u8>> {
    let is_escape = |at: usize| written[at..].starts_with(b"\\ ");
    let unescaped: Vec<u8> = (0..written.len()).filter(|&at| !is_escape(at)).map(|at| written[at]).collect();
    let mut spellings = vec![portable(written), percent_decode(&portable(&unescaped)).collect()];
    spellings.dedup();
    spellings
}

/// Whether it starts at a root or a drive, on any system.
pub(crate) fn is_absolute(written: &[u8]) -> bool {
    matches!(unquoted(written), [b'/' | b'\\', ..] | [_, b':', ..])
}

pub(crate) fn to_path(bytes: &[u8]) -> PathBuf {
    #[cfg(unix)]
    return <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into();
    #[cfg(not(unix))]
    return String::from_utf8_lossy(bytes).into_owned().into();
}

/// The path with `/` between its parts.
pub(crate) fn to_bytes(path: &Path) -> Vec<u8> {
    let bytes = path.as_os_str().as_encoded_bytes();
    if cfg!(windows) { portable(bytes.strip_prefix(br"\\?\").unwrap_or(bytes)) } else { bytes.to_vec() }
}

/// The path without a root, without `.`, and with `..` only at its start: for stores that have no links.
pub(crate) fn normalised(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir if normal.file_name().is_some() => drop(normal.pop()),
            Component::ParentDir | Component::Normal(_) => normal.push(part),
            _ => {}
        }
    }
    normal
}

fn udim_place(path: &[u8]) -> Option<usize> {
    path.windows(UDIM.len()).position(|word| word.eq_ignore_ascii_case(UDIM))
}

/// Whether the path stands for a set of tiles.
pub(crate) fn is_tiled(path: &[u8]) -> bool {
    udim_place(path).is_some()
}

/// The path of one tile. A path that is not tiled is the same for all.
pub(crate) fn tile_path(path: &[u8], tile: u32) -> Vec<u8> {
    match udim_place(path) {
        Some(at) => [&path[..at], tile.to_string().as_bytes(), &path[at + UDIM.len()..]].concat(),
        None => path.to_vec(),
    }
}

/// The reverse of [`tile_path`].
pub(crate) fn tiled_path(path: &[u8], tile: u32) -> Vec<u8> {
    let number = tile.to_string();
    match memchr::memmem::rfind(path, number.as_bytes()) {
        Some(at) => [&path[..at], UDIM, &path[at + number.len()..]].concat(),
        None => path.to_vec(),
    }
}
