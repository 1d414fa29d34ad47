//! The dump: a safetensors file that opens by mapping.

mod read;

pub(crate) use read::{is_dump, open};

pub(crate) const VERSION: u64 = 1;
/// What the safetensors format allows.
const LARGEST_HEADER: u64 = 100_000_000;
/// The metadata key of an array's checksum is this and the array's name.
pub(crate) const CHECKSUM_PREFIX: &str = "crc32.";

#[cfg(target_endian = "big")]
compile_error!("dumps are little-endian and are mapped without conversion");
