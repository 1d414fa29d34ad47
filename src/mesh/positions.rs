//! Positions in either precision, and their bounds.

use super::schema::Precision;
use crate::storage::bytes::cast;

/// From here on, neighbouring f32 are about a hundredth apart.
pub(crate) const LARGE_COORDINATE: f32 = 1e5;

/// The least and the greatest coordinates.
pub type Bounds = [[f64; 3]; 2];

/// The positions of a mesh or batch, in the precision that was asked for.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Positions<'a> {
    /// The default.
    F32(&'a [[f32; 3]]),
    /// With [`Precision::F64`].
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

    /// One position, widened if need be.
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
        match self {
            Self::F32(positions) => bounds_of(positions),
            Self::F64(positions) => bounds_of(positions),
        }
    }
}

fn bounds_of<F: Copy + PartialOrd + Into<f64>>(positions: &[[F; 3]]) -> Option<Bounds> {
    let is_finite = |position: &&[F; 3]| position.iter().all(|&coordinate| coordinate.into().is_finite());
    let first = *positions.iter().find(is_finite)?;
    let mut low = first;
    let mut high = first;
    for position in positions {
        // Most positions move no bound, and a NaN fails this test too.
        let inside =
            (0..3).fold(true, |inside, axis| inside & (low[axis] <= position[axis]) & (position[axis] <= high[axis]));
        if !inside && is_finite(&position) {
            for axis in 0..3 {
                low[axis] = if position[axis] < low[axis] { position[axis] } else { low[axis] };
                high[axis] = if position[axis] > high[axis] { position[axis] } else { high[axis] };
            }
        }
    }
    // Adding zero turns -0 into 0, so that the order of the positions cannot show.
    Some([low, high].map(|corner| corner.map(|coordinate| coordinate.into() + 0.0)))
}

pub(crate) fn union(first: Option<Bounds>, second: Option<Bounds>) -> Option<Bounds> {
    let (Some(a), Some(b)) = (first, second) else { return first.or(second) };
    Some([[0, 1, 2].map(|axis| a[0][axis].min(b[0][axis])), [0, 1, 2].map(|axis| a[1][axis].max(b[1][axis]))])
}
