//! The layout of a LAS file, which its reader and its writer share.

pub(crate) mod crs;
pub(crate) mod extra_bytes;
pub(crate) mod fields;
pub(crate) mod header;
#[cfg(feature = "laz")]
pub(crate) mod laz;
pub(crate) mod source;
pub(crate) mod vlr;

use bytemuck::Pod;

/// The value that starts at byte `at`. LAS is little-endian, like every CPU that this crate builds for.
#[inline(always)]
pub(crate) fn value_at<T: Pod>(bytes: &[u8], at: usize) -> T {
    bytemuck::pod_read_unaligned(&bytes[at..at + size_of::<T>()])
}

#[inline(always)]
pub(crate) fn set_value_at<T: Pod>(bytes: &mut [u8], at: usize, value: T) {
    bytes[at..at + size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&value));
}

/// The text of a field that is padded with NULs.
fn unpadded(bytes: &[u8]) -> &[u8] {
    &bytes[..memchr::memchr(0, bytes).unwrap_or(bytes.len())]
}

/// `text`, padded with NULs. It must fit.
fn padded<const N: usize>(text: &str) -> [u8; N] {
    let mut bytes = [0; N];
    bytes[..text.len()].copy_from_slice(text.as_bytes());
    bytes
}
