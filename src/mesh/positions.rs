//! Positions in either precision, and their bounds.

use std::ops::{Add, Mul};

use super::origin::is_finite;
use super::schema::Precision;
use crate::exec::storage::bytes::cast;

/// The least and the greatest coordinates.
pub type Bounds = [[f64; 3]; 2];

/// The positions of a mesh or batch, in f32 or f64; see [`Options::precision`](crate::Options::precision).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Positions<'a> {
    /// Those of a mesh near 0.
    F32(&'a [[f32; 3]]),
    /// Those of a mesh that f32 would round too much, such as a survey in map coordinates.
    F64(&'a [[f64; 3]]),
}

impl<'a> Positions<'a> {
    pub(crate) fn new(bytes: &'a [u8], precision: Precision) -> Self {
        match precision {
            Precision::F32 => Self::F32(cast(bytes)),
            Precision::F64 => Self::F64(cast(bytes)),
        }
    }

    /// The number of positions.
    pub fn len(self) -> usize {
        match self {
            Self::F32(positions) => positions.len(),
            Self::F64(positions) => positions.len(),
        }
    }

    /// Whether there are none.
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The positions, if they are f32.
    pub fn as_f32(self) -> Option<&'a [[f32; 3]]> {
        if let Self::F32(positions) = self { Some(positions) } else { None }
    }

    /// The positions, if they are f64.
    pub fn as_f64(self) -> Option<&'a [[f64; 3]]> {
        if let Self::F64(positions) = self { Some(positions) } else { None }
    }

    /// The positions as bytes, in either precision.
    pub fn as_bytes(self) -> &'a [u8] {
        match self {
            Self::F32(positions) => bytemuck::cast_slice(positions),
            Self::F64(positions) => bytemuck::cast_slice(positions),
        }
    }

    /// One position, as f64.
    pub fn get(self, index: usize) -> Option<[f64; 3]> {
        (index < self.len()).then(|| self.at(index as u32))
    }

    /// The position at an index that has been verified.
    #[inline]
    pub(crate) fn at(self, index: u32) -> [f64; 3] {
        match self {
            Self::F32(positions) => positions[index as usize].map(f64::from),
            Self::F64(positions) => positions[index as usize],
        }
    }

    #[inline]
    pub(crate) fn narrow_at(self, index: u32) -> [f32; 3] {
        match self {
            Self::F32(positions) => positions[index as usize],
            Self::F64(positions) => positions[index as usize].map(|coordinate| coordinate as f32),
        }
    }

    /// The bounds of those whose three coordinates are finite.
    pub(crate) fn bounds(self) -> Option<Bounds> {
        self.bounds_if_finite().or_else(|| match self {
            Self::F32(positions) => bounds_of_finite(positions),
            Self::F64(positions) => bounds_of_finite(positions),
        })
    }

    /// The bounds, if there are positions and all are finite.
    #[inline(always)]
    pub(crate) fn bounds_if_finite(self) -> Option<Bounds> {
        match self {
            Self::F32(positions) => bounds_if_finite(positions),
            Self::F64(positions) => bounds_if_finite(positions),
        }
    }
}

/// Every load runs this on every position, so it is written for the compiler to vectorise.
#[inline(always)]
fn bounds_if_finite<F>(positions: &[[F; 3]]) -> Option<Bounds>
where
    F: Copy + Default + PartialOrd + Into<f64> + Add<Output = F> + Mul<Output = F>,
{
    // A whole number of positions and of vectors, so each lane stays on one axis.
    const LANES: usize = 24;
    let first = positions.first()?;
    let start: [F; LANES] = std::array::from_fn(|lane| first[lane % 3]);
    let (blocks, rest) = positions.as_flattened().as_chunks::<LANES>();
    let mut last = start;
    last[..rest.len()].copy_from_slice(rest);
    let zero = F::default();
    let (mut low, mut high, mut zeros) = (start, start, [zero; LANES]);
    for blocks in [blocks, &[last]] {
        for block in blocks {
            for lane in 0..LANES {
                low[lane] = if low[lane] < block[lane] { low[lane] } else { block[lane] };
                high[lane] = if high[lane] > block[lane] { high[lane] } else { block[lane] };
                // Zero times infinity or NaN is NaN, which then stays.
                zeros[lane] = zeros[lane] + block[lane] * zero;
            }
        }
    }
    if !zeros.iter().all(|&own| own == zero) {
        return None;
    }
    let along = |lanes: &[F; LANES], pick: fn(f64, f64) -> f64| {
        // Adding zero turns -0 into 0, so that the order of the positions cannot show.
        [0, 1, 2]
            .map(|axis| lanes[axis..].iter().step_by(3).map(|&own| own.into()).fold(lanes[axis].into(), pick) + 0.0)
    };
    Some([along(&low, f64::min), along(&high, f64::max)])
}

fn bounds_of_finite<F: Copy + Into<f64>>(positions: &[[F; 3]]) -> Option<Bounds> {
    let finite = positions.iter().map(|position| position.map(Into::into)).filter(|&position| is_finite(position));
    finite.fold(None, |bounds, position| union(bounds, Some([position.map(|coordinate| coordinate + 0.0); 2])))
}

pub(crate) fn union(first: Option<Bounds>, second: Option<Bounds>) -> Option<Bounds> {
    let (Some(a), Some(b)) = (first, second) else { return first.or(second) };
    Some([[0, 1, 2].map(|axis| a[0][axis].min(b[0][axis])), [0, 1, 2].map(|axis| a[1][axis].max(b[1][axis]))])
}
