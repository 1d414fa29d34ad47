//! Reads rows of decimal numbers, in groups of up to three.
//!
//! With vectors there are four ways to read a group, each slower and more general than the one before: the [`stencil`]
//! of the last row, another from the cache, the masks of [`short`], and the walk of [`any`]. A way that misses too often
//! is left out for a while. Each arrives at a [`plan`], from which [`floats`] makes the values.

mod any;
mod floats;
mod group;
mod plan;
mod rows;
mod short;
mod stencil;
mod syntax;
mod vector_rows;

pub(super) use self::rows::OtherLine;
pub(crate) use self::rows::{MOST_ROWS, NumberRows};
pub(crate) use self::stencil::StencilCache;
pub(crate) use self::syntax::GroupSyntax;
pub(super) use self::vector_rows::read_with_vectors;
