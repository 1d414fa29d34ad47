//! How finely compressed geometry is rounded. One choice serves a whole file, so that no crack opens between
//! its primitives.

use crate::ops::vector::Vector;

#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "web"), allow(dead_code))]
pub(super) struct Quantization {
    /// Positions are multiples of this power of two.
    pub step: f64,
    /// If positions are stored as steps from a corner, which the root nodes undo, that corner.
    pub short_grid_corner: Option<Vector>,
    /// Texture coordinates are multiples of 2 to this power.
    pub texcoord_exponent: i32,
}
