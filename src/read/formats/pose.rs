//! Where a scanner stood, and the property that tells its scan from the others in a file.

use crate::mesh::DataType;
use crate::mesh::properties::Owner;
use crate::read::ingest::ExtraColumn;

/// The most scans in a file, which is as many as the property `scan` can number.
pub(super) const MOST_SCANS: usize = 1 << 16;

/// The property that gives each point the number of its scan, from 0.
pub(super) fn scan_property() -> ExtraColumn {
    ExtraColumn::property(Owner::Position, "scan", DataType::U16)
}

/// Takes a scanner's own coordinates to those of the file.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct ScanPose {
    /// What the scanner's x, y and z axes become.
    pub axes: [[f64; 3]; 3],
    pub translation: [f64; 3],
}

impl ScanPose {
    #[cfg(feature = "e57")]
    pub const IDENTITY: Self =
        Self { axes: [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]], translation: [0.0; 3] };

    #[inline(always)]
    pub fn rotate(&self, [x, y, z]: [f64; 3]) -> [f64; 3] {
        let [a, b, c] = &self.axes;
        [x * a[0] + y * b[0] + z * c[0], x * a[1] + y * b[1] + z * c[1], x * a[2] + y * b[2] + z * c[2]]
    }

    #[inline(always)]
    pub fn place(&self, position: [f64; 3]) -> [f64; 3] {
        let [x, y, z] = self.rotate(position);
        [x + self.translation[0], y + self.translation[1], z + self.translation[2]]
    }
}
