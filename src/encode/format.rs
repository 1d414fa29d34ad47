//! The output formats.

use std::path::Path;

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
}

choices!(Format { Dump = "dump", Ply = "ply", Stl = "stl", Glb = "glb", Gltf = "gltf", Obj = "obj", Obj8 = "obj8" } else Format::from_extension);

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
        match self {
            Self::Dump => "rush",
            Self::Ply => "ply",
            Self::Stl => "stl",
            Self::Glb => "glb",
            Self::Gltf => "gltf",
            Self::Obj | Self::Obj8 => "obj",
        }
    }
}
