//! Interprets a mesh's materials, textures and colours, so that the writers and the preview agree on its appearance.
//! The mesh itself keeps what its file says.

mod bake;
mod face_colors;
mod implicit;
mod picture;
mod solid;
mod splat_colors;
mod surface;
mod texture_cache;
mod texture_info;

pub(crate) use bake::Sampler;
pub(crate) use face_colors::FaceColors;
pub(crate) use splat_colors::SplatColors;
pub(crate) use surface::{Surface, Texture, is_boilerplate};
pub(crate) use texture_cache::{Image, TextureCache, warn_unusable};
pub use texture_info::TextureInfo;
pub(crate) use texture_info::texture_infos;
