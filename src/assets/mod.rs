//! Finds and decodes the files that a model names: material libraries and images.

pub(crate) mod files;
pub(crate) mod libraries;
mod mtl;
mod resolver;

pub(crate) use resolver::{Home, Resolver, Settings};
