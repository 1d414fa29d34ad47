//! What a format supplies, and what it is told.

use super::{Extent, Part};
use crate::diagnostics::error::Result;
use crate::mesh::Precision;
use crate::read::input::Chunk;
use crate::read::kernel::Kernel;
use crate::read::kernel::scan::Tally;

/// What a chunk's decoding knows of the file.
#[derive(Clone, Copy)]
pub(crate) struct ChunkSetup {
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
    pub before: Extent,
    /// Whether this is a second decoding, for which `before` is right.
    pub is_exact: bool,
}

impl ChunkSetup {
    /// Whether positions are read in f64.
    #[inline(always)]
    pub fn is_wide(&self) -> bool {
        self.precision == Precision::F64 || self.shift.is_some()
    }
}

/// How a format's chunks become parts.
pub(crate) trait Decoder: Sync {
    /// Lines, and an error's byte, count from the chunk's start.
    fn decode(&self, chunk: &Chunk, chunk_setup: &ChunkSetup, part: &mut Part) -> Result<Tally>;

    /// Whether a part that was decoded as if `guessed` preceded it stands, now that `actual` is known to.
    fn holds(&self, _part: &Part, _guessed: &Extent, _actual: &Extent) -> bool {
        true
    }
}

/// A statement that a decoder has [deferred](Part::defer).
pub(crate) struct Deferred<'a> {
    pub text: &'a [u8],
    pub line: u64,
    pub tag: u32,
    /// What precedes its chunk.
    pub before: &'a Extent,
}
