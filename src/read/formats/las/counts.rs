//! Decides how many points a file has, when its header and its length disagree.

use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::mesh::las::header::LasHeader;
use crate::mesh::schema::MOST_VERTICES;
use crate::read::formats::ReadRequest;
use crate::read::formats::rows::cut_message;

/// The header's counts of 32 and of 64 bits. Where only one is set, both have its value.
#[derive(Clone, Copy)]
pub(super) struct DeclaredCounts {
    legacy: u64,
    wide: u64,
}

impl DeclaredCounts {
    pub fn of(header: &LasHeader) -> Self {
        match (u64::from(header.legacy_count), header.count) {
            (0, only) | (only, 0) => Self { legacy: only, wide: only },
            (legacy, wide) => Self { legacy, wide },
        }
    }

    /// The count, unless it takes the file's length to decide.
    pub fn certain(self) -> Option<u64> {
        (self.legacy == self.wide && self.wide > 0).then_some(self.wide)
    }

    /// The specification prefers the count of 32 bits, but PDAL saturates that.
    pub fn preferred(self) -> u64 {
        if self.legacy == u64::from(u32::MAX) { self.wide } else { self.legacy }
    }

    /// The count of a file that has room for this many points.
    pub fn choose(self, room: u64, warnings: &mut Warnings) -> u64 {
        if self.wide == 0 && room > 0 {
            // A writer that was interrupted never went back to the header.
            warnings
                .add_note(WarningKind::SurplusData, format!("read {room} points, although the header declares none"));
            return room;
        }
        self.choose_nearest(|count| count.abs_diff(room), warnings)
    }

    /// The count that has the least `distance` from what the file holds.
    pub fn choose_nearest(self, distance: impl Fn(u64) -> u64, warnings: &mut Warnings) -> u64 {
        let Self { legacy, wide } = self;
        if legacy == wide {
            return wide;
        }
        let count = if distance(wide) < distance(self.preferred()) { wide } else { self.preferred() };
        let note = format!("the header declares both {legacy} and {wide} points, and {count} fits the file better");
        warnings.add_note(WarningKind::LooseSyntax, note);
        count
    }
}

/// Fails if more points are `found` than a mesh can hold, or fewer than are `declared`. `end` is the byte after them.
pub(super) fn check(request: &ReadRequest, declared: u64, found: u64, end: u64, warnings: &mut Warnings) -> Result<()> {
    if found > MOST_VERTICES {
        let message = format!("the file declares {declared} points, more than the limit of {MOST_VERTICES}");
        return Err(Error::new(ErrorKind::Limit, message));
    }
    if found < declared {
        let message = cut_message("points", declared, found);
        if !request.setup.settings.skip_invalid {
            return Err(Error::new(ErrorKind::Corrupt, message).at_byte(end).skippable());
        }
        warnings.add_note(WarningKind::SkippedInvalid, message);
    }
    Ok(())
}

pub(super) fn warn_of_surplus(declared: u64, room: u64, warnings: &mut Warnings) {
    if room > declared {
        let note =
            format!("read the {declared} points that the header declares, although the file has room for {room}");
        warnings.add_note(WarningKind::SurplusData, note);
    }
}
