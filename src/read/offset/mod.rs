//! The file in which a photogrammetry program says what it subtracted from a delivery's coordinates, and in which
//! coordinate system.

mod parse;
mod search;

pub(crate) use self::search::find;
use crate::mesh::Crs;

/// An offset shorter than this does not tell shifted coordinates from true ones.
const LEAST_TELLING_OFFSET: f64 = 1e4;
/// No delivery reaches this far from its own offset.
const LARGEST_SITE: f64 = 1e5;

#[derive(Clone, Debug)]
pub(crate) struct OffsetFile {
    /// What messages call the file.
    pub name: String,
    /// What must be added to the delivery's coordinates.
    pub offset: [f64; 3],
    pub crs: Option<Crs>,
}

/// How a mesh relates to an offset file that was found near it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum OffsetRelation {
    /// The offset is still to be added.
    Shifted,
    /// Its coordinates have the offset already.
    InPlace,
    /// It lies somewhere else, so the file is not its own.
    Unrelated,
}

impl OffsetFile {
    /// Judges by one position of a mesh that records no origin. Only x and y count, since many offsets have no height.
    pub fn relation_to(&self, [x, y, _]: [f64; 3]) -> OffsetRelation {
        let from_zero = x.hypot(y);
        let from_offset = (x - self.offset[0]).hypot(y - self.offset[1]);
        if self.offset == [0.0; 3] {
            OffsetRelation::InPlace
        } else if self.offset[0].hypot(self.offset[1]) < LEAST_TELLING_OFFSET || from_zero < from_offset {
            if from_zero < LARGEST_SITE { OffsetRelation::Shifted } else { OffsetRelation::Unrelated }
        } else if from_offset < LARGEST_SITE {
            OffsetRelation::InPlace
        } else {
            OffsetRelation::Unrelated
        }
    }
}
