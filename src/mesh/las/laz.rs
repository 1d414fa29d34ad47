//! The items that LAZ splits a point's record into.

use laz::{LazItem, LazItemRecordBuilder};

use super::fields::PointFormat;

/// The items of a record, in the versions that the `laz` crate writes.
pub(crate) fn items_of(format: PointFormat, extra_bytes: usize) -> Vec<LazItem> {
    LazItemRecordBuilder::default_for_point_format_id(format.id(), extra_bytes as u16)
        .expect("the crate knows every point format")
}
