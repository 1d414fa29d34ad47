//! Makes new texture atlases, in two ways.
//!
//! - *Repacking* keeps the texels that some faces use as they are, and moves them close together. See [`repacking`].
//! - *Baking* gives a simplified surface new texture coordinates, and paints it with what the original surface shows
//!   at the same place. See `unwrap` and `bake`.
//!
//! A *chart* is a piece of surface that lies in one piece in an atlas, a *page* is one image of an atlas, and a
//! *gutter* is the margin around a chart that keeps filtering from reaching its neighbours.

#[cfg(feature = "web")]
pub(super) mod bake;
mod canvas;
mod cropped;
mod generated;
mod packing;
#[cfg(feature = "web")]
pub(super) mod paints;
mod raster;
#[cfg(feature = "web")]
mod rebake;
pub(super) mod repacking;
#[cfg(feature = "web")]
pub(super) mod store;
#[cfg(feature = "web")]
pub(super) mod unwrap;

pub(super) use self::cropped::with_repacked_textures;
#[cfg(feature = "web")]
pub(super) use self::generated::GeneratedImages;
#[cfg(feature = "web")]
pub(crate) use self::rebake::{BakedSurface, OriginalSurface, TextureUse, without_textures};
