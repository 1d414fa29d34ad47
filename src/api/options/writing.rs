//! The choices about outputs.

use std::path::PathBuf;
use std::sync::Arc;

use super::Options;
use crate::encode::Nodes;

/// Writing obeys all of these.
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
    #[cfg(feature = "images")]
    pub fn max_texture(mut self, pixels: u32) -> Self {
        self.writing.max_texture = std::num::NonZeroU32::new(pixels);
        self
    }

    /// Encodes the output's textures in this format. One that needs its alpha stays a PNG. An output that only names its
    /// textures gets copies beside it. By default a texture keeps its format, and a new atlas is a JPEG.
    #[cfg(feature = "images")]
    pub fn texture_format(mut self, format: crate::encode::TextureFormat) -> Self {
        self.writing.texture_format = Some(format);
        self
    }

    /// Makes a GLB of at most this many bytes, with the triangles, texels and JPEG quality that look best in them. A mesh
    /// that fits already is written as it is. Any other format is refused.
    ///
    /// ```
    /// use objrush::{Format, MeshBuilder, Options};
    ///
    /// let cloud = MeshBuilder::new((0..50_000).map(|index| [(index % 250) as f32, (index / 250) as f32, 0.0]).collect());
    /// let mut glb = Vec::new();
    /// Options::new().max_size(100_000).write(&cloud.build()?, &mut glb, Format::Glb)?;
    /// assert!((80_000..=100_000).contains(&glb.len()));
    /// # Ok::<(), objrush::Error>(())
    /// ```
    #[cfg(feature = "web")]
    pub fn max_size(mut self, bytes: u64) -> Self {
        self.writing.max_size = Some(bytes);
        self
    }

    /// Quantizes the geometry of glTF and 3D Tiles, and compresses it with `EXT_meshopt_compression`. It takes about a
    /// quarter of the bytes, but not every viewer opens it.
    #[cfg(feature = "web")]
    pub fn compress(mut self, compress: bool) -> Self {
        self.writing.compress = compress;
        self
    }

    /// Adds metres to the heights of 3D Tiles that have a coordinate system. Viewers take heights to be above the
    /// ellipsoid, so heights above sea level need the geoid's height at the site.
    #[cfg(feature = "web")]
    pub fn height_offset(mut self, metres: f64) -> Self {
        self.writing.height_offset = metres;
        self
    }

    /// Marks every material of glTF and 3D Tiles as unlit. A scan's colours have their light in them already.
    pub fn unlit(mut self, unlit: bool) -> Self {
        self.writing.unlit = unlit;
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
