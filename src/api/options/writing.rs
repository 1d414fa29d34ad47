//! The choices about outputs.

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::Arc;

use super::Options;
use crate::encode::Nodes;

impl Options {
    /// Puts copies of all textures beside an output that only names them. By default only those are copied that it
    /// [could not open](Self::assets) from its folder. No file is replaced by a copy.
    pub fn copy_textures(mut self, copy: bool) -> Self {
        self.writing.copy_textures = copy;
        self
    }

    /// Makes no copies of textures that lie far from the output. It names them where they are, and a dump keeps their
    /// paths as written, so reading it may need [`assets`](Self::assets). It cannot be combined with
    /// [`copy_textures`](Self::copy_textures).
    pub fn keep_texture_paths(mut self, keep: bool) -> Self {
        self.writing.keep_texture_paths = keep;
        self
    }

    /// Shrinks textures to at most this many pixels a side, in linear light. A JPEG stays a JPEG. An output that only
    /// names its textures gets shrunk copies beside it. Zero, the default, means no limit.
    pub fn max_texture(mut self, pixels: u32) -> Self {
        self.writing.max_texture = NonZeroU32::new(pixels);
        self
    }

    /// Samples textures, `Kd` and face colours into vertex colours, which then stand in place of the materials and
    /// texture coordinates. It comes before any reshaping.
    pub fn bake_colors(mut self, bake: bool) -> Self {
        self.writing.bake_colors = bake;
        self
    }

    /// Marks every material as seen from both sides.
    pub fn double_sided(mut self, double_sided: bool) -> Self {
        self.writing.double_sided = double_sided;
        self
    }

    /// What gets a node of its own in glTF.
    pub fn nodes(mut self, nodes: Nodes) -> Self {
        self.writing.nodes = nodes;
        self
    }

    /// From OBJ8 to glTF: keeps the animation, as one for each dataref.
    pub fn animate(mut self, animate: bool) -> Self {
        self.writing.animate = animate;
        self
    }

    /// To OBJ8, which has one texture: writes one file for each.
    pub fn split_textures(mut self, split: bool) -> Self {
        self.writing.split_textures = split;
        self
    }

    /// Refuses any output that would replace one of these files, such as those that the other inputs of a batch
    /// [name](crate::Summary::named_files). What an output's own input names is always spared.
    pub fn spare(mut self, files: impl IntoIterator<Item = PathBuf>) -> Self {
        Arc::make_mut(&mut self.writing.spared).extend(files.into_iter().filter_map(|file| file.canonicalize().ok()));
        self
    }
}
