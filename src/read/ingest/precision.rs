//! Chooses between f32 and f64 for the positions, when the caller has not.
//!
//! The choice depends on every position, and an f32 is only certain to be correctly rounded if it is parsed from the
//! text and not from an f64. So a pass has one of four strategies, depending on whether its input can be read again and
//! whether its parts are kept.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::diagnostics::error::Error;
use crate::mesh::far::{is_clearly_below_limit, is_clearly_near, is_far, is_rounded_coarsely, reaches_far};
use crate::mesh::{Bounds, Precision};
use crate::text::decimal::{DROPPED_BITS, TIE};

/// The first positions of a large scan may be one small patch, which is far from 0 for its size. This many are a fair
/// sample.
const POSITIONS_TO_JUDGE: u64 = 1 << 20;

#[derive(Clone, Copy)]
pub(super) enum PrecisionStrategy<'a> {
    /// The caller or the file's own type has decided.
    Fixed(Precision),
    /// Reads in f32. If that may lose digits, sets the flag and gives up, and the input is read again with `KeepBoth`.
    TryF32(&'a AtomicBool),
    /// Keeps every position in f64 and in f32, and drops one of the two at the end.
    KeepBoth,
    /// Gives each streamed batch the precision that the positions so far need.
    PerBatch,
}

impl PrecisionStrategy<'_> {
    pub fn first_precision(self) -> Precision {
        match self {
            Self::Fixed(precision) => precision,
            Self::TryF32(_) | Self::PerBatch => Precision::F32,
            Self::KeepBoth => Precision::F64,
        }
    }
}

/// Ends a pass of [`PrecisionStrategy::TryF32`]. No caller sees the error, because the flag causes the input to be read
/// again.
pub(super) fn request_rereading(flag: &AtomicBool) -> Error {
    flag.store(true, Relaxed);
    Error::invalid("the positions need f64")
}

/// What is known of the positions so far.
#[derive(Clone, Copy)]
pub(super) struct PrecisionEvidence {
    pub bounds: Option<Bounds>,
    /// Whether the mesh has an origin. Whoever chose it also chose how far from 0 the mesh is to lie.
    pub has_origin: bool,
}

impl PrecisionEvidence {
    /// The precision that the positions need. They must have been read in f64.
    pub fn precision(self) -> Precision {
        let needs_f64 = self.bounds.is_some_and(if self.has_origin { reaches_far } else { is_far });
        if needs_f64 { Precision::F64 } else { Precision::F32 }
    }

    /// Whether positions that were read in f32 have lost digits that matter.
    pub fn is_rounded_coarsely(self) -> bool {
        self.bounds.is_some_and(if self.has_origin { reaches_far } else { is_rounded_coarsely })
    }

    /// Whether no later position can change the choice from f64.
    pub fn is_certainly_f64(self) -> bool {
        self.bounds.is_some_and(reaches_far)
    }

    /// Whether f32 is certainly enough, judging by positions that were read in f32 and so may be slightly off.
    pub fn allows_f32(self) -> bool {
        self.bounds.is_none_or(if self.has_origin { is_clearly_below_limit } else { is_clearly_near })
    }

    /// Whether it is still worth reading on in f32, after `positions` of them.
    pub fn may_allow_f32(self, positions: u64) -> bool {
        if positions < POSITIONS_TO_JUDGE { self.bounds.is_none_or(is_clearly_below_limit) } else { self.allows_f32() }
    }
}

/// Whether rounding `value` to f32 could differ from rounding the text that it was read from. That can happen only if
/// it lies exactly between two f32.
#[inline(always)]
pub(super) fn may_round_twice(value: f64) -> bool {
    let is_tie = value.to_bits() & DROPPED_BITS == TIE;
    // Below the normal range, f32 drops more bits.
    is_tie | ((value != 0.0) & (value.abs() < f32::MIN_POSITIVE.into()))
}
