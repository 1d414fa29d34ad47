//! What can be derived from a mesh, a material or the options: other meshes, samples, and answers about them.

mod appearance;
mod materials;
mod positions;
mod sample;
mod select;
mod settings;

pub use self::materials::PropertyKind;
pub use crate::ops::derive::normalize::UnitShape;
