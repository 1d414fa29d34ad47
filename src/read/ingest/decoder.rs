//! What a format supplies, and what it is told.

use super::{MeshPart, RunningTotals};
use crate::diagnostics::error::Result;
use crate::mesh::Precision;
use crate::read::input::Chunk;
use crate::read::kernel::Kernel;
use crate::read::kernel::scan::LineCounts;

/// What a chunk's decoding knows of the file.
#[derive(Clone, Copy)]
pub(crate) struct DecodeParams {
    pub kernel: Kernel,
    /// The same, unless the grammar is to read every line itself.
    pub fast_path: Option<Kernel>,
    pub precision: Precision,
    /// To subtract from the positions.
    pub shift: Option<[f64; 3]>,
    pub skip_invalid: bool,
    /// Whether colours of 8 bits are to be brought to 0–1 at once.
    pub scales_colors: bool,
    /// What precedes the chunk. At first this is only what preceded an earlier one.
    pub before: RunningTotals,
    /// Whether this is a second decoding, for which `before` is right.
    pub is_second_try: bool,
}

impl DecodeParams {
    /// Whether positions are read in f64.
    #[inline(always)]
    pub fn reads_f64(&self) -> bool {
        self.precision == Precision::F64 || self.shift.is_some()
    }
}

/// How a format's chunks become parts.
pub(crate) trait Decoder: Sync {
    /// Lines, and an error's byte, count from the chunk's start.
    fn decode(&self, chunk: &Chunk, params: &DecodeParams, part: &mut MeshPart) -> Result<LineCounts>;

    /// Whether a part that was decoded as if `guessed` preceded it stands, now that `actual` is known to.
    fn is_still_valid(&self, _part: &MeshPart, _guessed: &RunningTotals, _actual: &RunningTotals) -> bool {
        true
    }
}

/// A statement that a decoder has [deferred](MeshPart::defer).
pub(crate) struct Deferred<'a> {
    pub text: &'a [u8],
    pub line: u64,
    pub tag: u32,
    /// What precedes its chunk.
    pub before: &'a RunningTotals,
}
