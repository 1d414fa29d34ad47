//! The list of the formats that a mesh can come from. Every other list, in messages and in the bindings, is made from it.

use std::path::Path;

use crate::text::choice::choices;

/// How the name of Pix4D's offset file ends. It has the extension of point text, and is no mesh.
pub(crate) const PIX4D_SUFFIX: &str = "_offset.xyz";

macro_rules! formats {
    ($($(#[$doc:meta])* $variant:ident = $name:literal, $extensions:expr;)*) => {
        /// What an input turned out to be. It parses from its name, or from one of its extensions.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum InputFormat {
            $($(#[$doc])* #[doc = concat!("Its name is `", $name, "`.")] $variant,)*
        }

        choices!(InputFormat { $($variant = $name),* } else InputFormat::from_extension);

        impl InputFormat {
            /// The extensions that its files have, in lower case and without the dot. The usual one is first.
            pub fn extensions(self) -> &'static [&'static str] {
                match self {
                    $(Self::$variant => $extensions,)*
                }
            }
        }
    };
}

formats! {
    /// Wavefront OBJ.
    Wavefront = "wavefront", &["obj"];
    /// X-Plane OBJ8, which only its header tells from Wavefront OBJ.
    Obj8 = "obj8", &[];
    /// This crate's dump.
    Dump = "dump", &["rush", "safetensors"];
    /// PLY, as text or in either byte order.
    Ply = "ply", &["ply"];
    /// STL, text or binary.
    Stl = "stl", &["stl"];
    /// OFF.
    Off = "off", &["off"];
    /// Point text: XYZ, PTS, ASC or CSV.
    Points = "points", &["xyz", "pts", "asc", "csv", "xyzrgb", "xyzn", "xyzi"];
    /// LAS, and its compressed forms LAZ and COPC.
    Las = "las", &["las", "laz"];
    /// E57.
    E57 = "e57", &["e57"];
    /// Leica's PTX.
    Ptx = "ptx", &["ptx"];
    /// The Point Cloud Library's PCD.
    Pcd = "pcd", &["pcd"];
    /// glTF 2, as JSON or as GLB.
    Gltf = "gltf", &["glb", "gltf"];
}

impl InputFormat {
    /// The format that a file name stands for, behind any `.gz` or `.zst`. `.obj` is Wavefront.
    pub fn from_path(path: impl AsRef<Path>) -> Option<Self> {
        if plain_name(&path).ends_with(PIX4D_SUFFIX) {
            return None;
        }
        Self::from_extension(without_compression(path.as_ref()).extension()?.to_str()?)
    }

    fn from_extension(extension: &str) -> Option<Self> {
        let extension = extension.to_ascii_lowercase();
        Self::ALL.iter().copied().find(|format| format.extensions().contains(&extension.as_str()))
    }
}

/// The last part of a path, less any `.gz` or `.zst`: `tiles/a.obj.gz` gives `a.obj`.
pub(crate) fn without_compression(path: &Path) -> &Path {
    let is_compressed =
        path.extension().is_some_and(|last| last.eq_ignore_ascii_case("gz") || last.eq_ignore_ascii_case("zst"));
    let name = if is_compressed { path.file_stem() } else { path.file_name() };
    name.map_or(path, Path::new)
}

/// The same, as text in lower case.
pub(crate) fn plain_name(path: impl AsRef<Path>) -> String {
    without_compression(path.as_ref()).to_string_lossy().to_ascii_lowercase()
}
