//! The trait by which a format decodes chunks, and the parameters that it gets.

use super::{ChunkMesh, RunningTotals};
use crate::diagnostics::error::Result;
use crate::mesh::Precision;
use crate::read::input::Chunk;
use crate::read::kernel::Kernel;
use crate::read::kernel::scan::LineCounts;

/// What a decoder needs to know, beyond the bytes of its chunk.
#[derive(Clone, Copy)]
pub(crate) struct DecodeParams {
    pub kernel: Kernel,
    /// The kernel for the fast path, or `None` if the grammar is to read every line itself.
    pub fast_path: Option<Kernel>,
    pub precision: Precision,
    /// The point to subtract from every position.
    pub shift: Option<[f64; 3]>,
    pub skip_invalid: bool,
    /// Whether the decoder should divide 8-bit colours by 255 itself, which saves a pass over them at the end.
    pub scales_colors: bool,
    /// How much of the file precedes the chunk. Chunks are decoded in parallel, so on the first try this is a guess:
    /// the totals of the chunks that have been merged so far.
    pub before: RunningTotals,
    /// Whether the chunk is being decoded again, now that `before` is known exactly.
    pub is_second_try: bool,
}

impl DecodeParams {
    /// Whether positions are parsed as f64. Subtracting an origin needs that even if they are stored as f32.
    #[inline(always)]
    pub fn reads_f64(&self) -> bool {
        self.precision == Precision::F64 || self.shift.is_some()
    }
}

/// Turns the chunks of one format into parts of a mesh.
pub(crate) trait Decoder: Sync {
    /// Decodes `chunk` into `part`. Line numbers and the byte offset of an error count from the start of the chunk.
    fn decode(&self, chunk: &Chunk, params: &DecodeParams, part: &mut ChunkMesh) -> Result<LineCounts>;

    /// Whether a part that was decoded with `guessed` as the totals before it is also right for the `actual` ones. If
    /// not, its chunk is decoded again.
    fn is_still_valid(&self, _part: &ChunkMesh, _guessed: &RunningTotals, _actual: &RunningTotals) -> bool {
        true
    }
}

/// Decodes the task of this number into a part. An error's byte offset counts from the start of the file.
pub(crate) type DecodeTask<'a> = &'a (dyn Fn(usize, &DecodeParams, &mut ChunkMesh) -> Result<()> + Sync);

pub(super) struct TaskDecoder<'a>(pub DecodeTask<'a>);

impl Decoder for TaskDecoder<'_> {
    fn decode(&self, chunk: &Chunk, params: &DecodeParams, part: &mut ChunkMesh) -> Result<LineCounts> {
        self.0(chunk.task_number, params, part).map(|()| LineCounts::default())
    }
}

/// A statement that must be handled in file order, such as `mtllib`. See [`ChunkMesh::defer`].
pub(crate) struct Deferred<'a> {
    pub text: &'a [u8],
    pub line: u64,
    pub tag: u32,
    /// How much of the file precedes the statement's chunk.
    pub before: &'a RunningTotals,
}
