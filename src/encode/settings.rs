//! The caller's choices about outputs.

use std::collections::HashSet;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::Arc;

use super::Format;
use super::format::{TextureStorage, TwoSided};
use crate::assets::images::{ImageEncoding, ImageHeader, ImageKind};
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::text::choice::choices;

/// What gets a node of its own in glTF. It parses from its name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Nodes {
    /// `group`: each object, and under it each of its groups.
    #[default]
    Group,
    /// `object`: each object.
    Object,
    /// `none`: one node holds everything.
    None,
}

choices!(Nodes { Group = "group", Object = "object", None = "none" });

/// The kind of file that textures are encoded as. It parses from its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TextureFormat {
    /// `jpeg`: small, and lossy.
    Jpeg,
    /// `png`: exact.
    Png,
}

choices!(TextureFormat { Jpeg = "jpeg", Png = "png" } else TextureFormat::from_extension);

impl TextureFormat {
    fn from_extension(extension: &str) -> Option<Self> {
        extension.eq_ignore_ascii_case("jpg").then_some(Self::Jpeg)
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct WriteSettings {
    pub copy_textures: bool,
    pub keep_texture_paths: bool,
    pub bake_colors: bool,
    pub double_sided: bool,
    pub animate: bool,
    pub split_textures: bool,
    pub nodes: Nodes,
    pub max_texture: Option<NonZeroU32>,
    pub texture_format: Option<TextureFormat>,
    /// Where a writer chooses it for its own images.
    pub jpeg_quality: Option<u8>,
    pub max_size: Option<u64>,
    pub compress: bool,
    /// The step to which compressed positions are rounded, where several files must share it.
    #[cfg(feature = "web")]
    pub position_step: Option<f64>,
    pub height_offset: f64,
    pub unlit: bool,
    /// The real paths of files that no output may replace.
    pub spared: Arc<HashSet<PathBuf>>,
}

impl WriteSettings {
    pub fn check(&self) -> Result<()> {
        if !self.height_offset.is_finite() {
            let message = format!("the height offset must be a finite number, not {}", self.height_offset);
            return Err(Error::invalid(message).suggesting(&["height_offset"]));
        }
        Ok(())
    }

    /// Fails if the format could not keep a promise that the settings make.
    pub fn check_for(&self, format: Format) -> Result<()> {
        if self.max_size.is_some() && format != Format::Glb {
            let message = format!("only a GLB can be made to fit a size, and not {}", format.spec().title);
            return Err(Error::invalid(message).suggesting(&["max_size"]));
        }
        Ok(())
    }

    pub fn longest_texture_side(&self) -> usize {
        self.max_texture.map_or(usize::MAX, |most| most.get() as usize)
    }

    /// How to encode an image that would be of the kind `usual` if the caller had chosen none.
    pub fn image_encoding(&self, usual: ImageKind) -> ImageEncoding {
        let encoding = ImageEncoding::new(match self.texture_format {
            Some(TextureFormat::Jpeg) => ImageKind::Jpeg,
            Some(TextureFormat::Png) => ImageKind::Png,
            None => usual,
        });
        ImageEncoding { jpeg_quality: self.jpeg_quality.unwrap_or(encoding.jpeg_quality), ..encoding }
    }

    /// Whether an image must be decoded and encoded again.
    pub(super) fn changes_image(&self, header: &ImageHeader) -> bool {
        header.size.iter().any(|&side| side > self.longest_texture_side())
            || self.image_encoding(header.kind).kind != header.kind
    }

    /// Says which of the caller's choices mean nothing for this format.
    pub fn warn_of_unused(&self, format: Format, warnings: &mut Warnings) {
        let spec = format.spec();
        let mut warn = |note: String| warnings.add_note(WarningKind::UnusedOption, note);
        if self.nodes != Nodes::default() && !matches!(format, Format::Glb | Format::Gltf) {
            warn("only glTF has nodes".into());
        }
        if (self.compress || self.unlit) && !matches!(format, Format::Glb | Format::Gltf) && !format.is_folder() {
            warn("only glTF and 3D Tiles are compressed or marked as unlit".into());
        }
        if self.height_offset != 0.0 && !format.is_folder() {
            warn("only 3D Tiles take a height offset".into());
        }
        if self.split_textures && format != Format::Obj8 {
            warn("only OBJ8 is split by texture".into());
        }
        if self.double_sided && spec.two_sided == TwoSided::Unsupported {
            warn(format!("{} has no two-sided faces", spec.title));
        }
        if (self.copy_textures || self.max_texture.is_some() || self.texture_format.is_some())
            && spec.textures == TextureStorage::None
        {
            warn(format!("{} has no textures", spec.title));
        }
        if self.keep_texture_paths && spec.textures != TextureStorage::ByPath {
            warn(format!("{} has no texture paths", spec.title));
        }
    }

    pub(super) fn check_texture_choices(&self) -> Result<()> {
        if self.copy_textures && self.keep_texture_paths {
            let error = Error::invalid("textures cannot both be copied and keep their paths");
            return Err(error.suggesting(&["copy_textures", "keep_texture_paths"]));
        }
        Ok(())
    }
}
