//! The output formats.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use crate::diagnostics::error::Error;
use crate::text::printable::quoted;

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

impl Format {
    /// The format that a file name's extension stands for. `.obj` is Wavefront.
    pub fn from_path(path: impl AsRef<Path>) -> Option<Self> {
        let extension = path.as_ref().extension()?.to_str()?.to_ascii_lowercase();
        extension.parse().ok().filter(|format: &Self| format.extension() == extension || extension == "safetensors")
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

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Ok(match name.to_ascii_lowercase().as_str() {
            "dump" | "rush" | "safetensors" => Self::Dump,
            "ply" => Self::Ply,
            "stl" => Self::Stl,
            "glb" => Self::Glb,
            "gltf" => Self::Gltf,
            "obj" => Self::Obj,
            "obj8" => Self::Obj8,
            _ => {
                let name = quoted(name.as_bytes());
                return Err(Error::invalid(format!("{name} is not one of dump, ply, stl, glb, gltf, obj and obj8")));
            }
        })
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Dump => "dump",
            Self::Obj8 => "obj8",
            other => other.extension(),
        })
    }
}
