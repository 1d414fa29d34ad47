//! The caller's choices about outputs.

use std::collections::HashSet;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::Arc;

use super::Format;
use super::format::{TextureStorage, TwoSided};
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
    /// The real paths of files that no output may replace.
    pub spared: Arc<HashSet<PathBuf>>,
}

impl WriteSettings {
    /// Says which of the caller's choices mean nothing for this format.
    pub fn warn_of_unused(&self, format: Format, warnings: &mut Warnings) {
        let spec = format.spec();
        let mut warn = |note: String| warnings.add_note(WarningKind::UnusedOption, note);
        if self.nodes != Nodes::default() && !matches!(format, Format::Glb | Format::Gltf) {
            warn("only glTF has nodes".into());
        }
        if self.split_textures && format != Format::Obj8 {
            warn("only OBJ8 is split by texture".into());
        }
        if self.double_sided && spec.two_sided == TwoSided::Unsupported {
            warn(format!("{} has no two-sided faces", spec.title));
        }
        if (self.copy_textures || self.max_texture.is_some()) && spec.textures == TextureStorage::None {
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
