//! Finds and decodes the files that a model names: material libraries, buffers and images.

pub(crate) mod archive;
mod attached;
mod boundary;
pub(crate) mod clean;
#[cfg(feature = "images")]
mod codecs;
#[cfg(feature = "images")]
mod dds;
mod embedded;
pub(crate) mod files;
mod finder;
pub(crate) mod images;
pub(crate) mod libraries;
mod listing;
mod merging;
mod mtl;
pub(crate) mod paths;
pub(crate) mod pixels;
mod resolver;
mod store;
#[cfg(feature = "images")]
mod tiff;

pub(crate) use boundary::Boundary;
pub(crate) use finder::{Finder, Found, Sought};
pub(crate) use resolver::{AssetSettings, Home, Lookup, Resolver};
pub(crate) use store::Asset;
pub use store::AssetSource;
