//! Zip archives.

#[cfg(not(feature = "zip"))]
pub(crate) use self::absent::Archive;
#[cfg(feature = "zip")]
pub(crate) use self::present::Archive;

/// Whether a file that starts with `head` is a zip archive, be it an empty one.
pub(crate) fn is_zip(head: &[u8]) -> bool {
    head.starts_with(b"PK\x03\x04") || head.starts_with(b"PK\x05\x06")
}

/// The bytes of an archive.
#[cfg_attr(not(feature = "zip"), allow(dead_code))]
pub(crate) enum Volume {
    Memory(Vec<u8>),
    File(std::fs::File, u64),
}

#[cfg(feature = "zip")]
mod present;

#[cfg(not(feature = "zip"))]
pub(crate) use self::absent::Archive as ArchiveEntry;
#[cfg(feature = "zip")]
pub(crate) use self::present::ArchiveEntry;

#[cfg(not(feature = "zip"))]
mod absent;
