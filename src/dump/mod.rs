//! The dump: a safetensors file that opens by mapping.

mod contents;

pub(crate) use contents::{Array, Contents, Extras};

pub(crate) const VERSION: u64 = 1;
/// What the safetensors format allows.
pub(crate) const LARGEST_HEADER: u64 = 100_000_000;
/// The metadata key of an array's checksum is this and the array's name.
pub(crate) const CHECKSUM_PREFIX: &str = "crc32.";

/// The metadata key of a JSON array with the properties' names, in their order.
pub(crate) const PROPERTY_ORDER: &str = "property_order";

/// The metadata key that has the value `off` if faces are flat though the mesh has no smoothing groups.
pub(crate) const SMOOTHING: &str = "smoothing";

/// The metadata key of the coordinate system's definition.
pub(crate) const CRS: &str = "crs";

/// The metadata key that has the value `z` if the source's format says that z is up.
pub(crate) const UP: &str = "up";

/// The array of one of the source's records is named by this and the record's name.
pub(crate) const RECORD_PREFIX: &str = "source_record.";

/// The arrays of the material that faces show without naming it: its strings end to end, and where each ends.
pub(crate) const IMPLIED_TEXT: &str = "implied_material_text";
pub(crate) const IMPLIED_ENDS: &str = "implied_material_text_ends";

#[cfg(target_endian = "big")]
compile_error!("dumps are little-endian and are mapped without conversion");
