//! The output formats.

use std::path::Path;

use super::Encoder;
use crate::diagnostics::error::Result;
use crate::mesh::Mesh;
use crate::text::choice::choices;

/// A format that a mesh can be written in. It parses from, and displays as, its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// `dump`, `rush` or `safetensors`: this crate's own, which keeps everything and opens by mapping.
    Dump,
    /// `ply`: binary PLY.
    Ply,
    /// `stl`: binary STL.
    Stl,
    /// `glb`: glTF in one file, textures included.
    Glb,
    /// `gltf`: glTF with its buffers in `.bin` files beside it.
    Gltf,
    /// `obj`: Wavefront OBJ, with its MTL beside it.
    Obj,
    /// `obj8`: X-Plane OBJ8.
    Obj8,
    /// `las`: the positions as a LAS point cloud.
    Las,
    /// `laz`: compressed LAS.
    #[cfg(feature = "laz")]
    Laz,
    /// `xyz`: the positions as point text, with blanks between the numbers.
    Xyz,
    /// `csv`: the positions as point text, with commas between the numbers.
    Csv,
    /// `3dtiles`: a folder with a 3D Tiles 1.1 tileset.
    #[cfg(feature = "web")]
    Tiles3d,
}

choices!(Format {
    Dump = "dump",
    Ply = "ply",
    Stl = "stl",
    Glb = "glb",
    Gltf = "gltf",
    Obj = "obj",
    Obj8 = "obj8",
    Las = "las",
    #[cfg(feature = "laz")]
    Laz = "laz",
    Xyz = "xyz",
    Csv = "csv",
    #[cfg(feature = "web")]
    Tiles3d = "3dtiles",
} else Format::from_extension);

impl Format {
    /// The format that a file name's extension stands for. `.obj` is Wavefront.
    pub fn from_path(path: impl AsRef<Path>) -> Option<Self> {
        Self::from_extension(path.as_ref().extension()?.to_str()?)
    }

    fn from_extension(extension: &str) -> Option<Self> {
        if extension.eq_ignore_ascii_case("safetensors") {
            return Some(Self::Dump);
        }
        Self::ALL.iter().copied().find(|format| format.extension().eq_ignore_ascii_case(extension))
    }

    /// The usual extension, without its dot.
    pub fn extension(self) -> &'static str {
        self.spec().extension
    }

    /// Whether an output of this format is a folder.
    pub fn is_folder(self) -> bool {
        #[cfg(feature = "web")]
        if self == Self::Tiles3d {
            return true;
        }
        false
    }

    pub(crate) fn spec(self) -> &'static FormatSpec {
        match self {
            Self::Dump => &super::dump::FORMAT,
            Self::Ply => &super::ply::FORMAT,
            Self::Stl => &super::stl::FORMAT,
            Self::Glb => &super::gltf::GLB_FORMAT,
            Self::Gltf => &super::gltf::GLTF_FORMAT,
            Self::Obj => &super::obj::FORMAT,
            Self::Obj8 => &super::obj8::FORMAT,
            Self::Las => &super::las::LAS_FORMAT,
            #[cfg(feature = "laz")]
            Self::Laz => &super::las::LAZ_FORMAT,
            Self::Xyz => &super::point_text::XYZ_FORMAT,
            Self::Csv => &super::point_text::CSV_FORMAT,
            #[cfg(feature = "web")]
            Self::Tiles3d => &super::tiles::FORMAT,
        }
    }
}

/// What a format can hold, and the function that writes it.
pub(crate) struct FormatSpec {
    /// Its name in messages.
    pub(super) title: &'static str,
    pub(super) extension: &'static str,
    /// It is given a verified mesh.
    pub(super) write: fn(&mut Encoder, &Mesh) -> Result<()>,
    /// If so, a mesh far from 0 is moved to an origin before it is written.
    pub holds_only_f32: bool,
    pub textures: TextureStorage,
    pub(super) two_sided: TwoSided,
    pub(super) implied: Implied,
}

/// How a format holds textures.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TextureStorage {
    None,
    Embedded,
    ByPath,
}

/// How a format says that faces are seen from both sides.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TwoSided {
    Unsupported,
    /// The mesh's materials are marked before it is written.
    InMaterials,
    /// The `write` function reads the setting itself.
    ByWriter,
}

/// What becomes of what an input leaves implied, such as the one material of a library that no face names.
#[derive(Clone, Copy)]
pub(super) enum Implied {
    /// The format holds none of it.
    Ignored,
    /// The format can leave it implied too.
    Kept,
    /// It is spelled out before the mesh is written.
    Resolved,
}
