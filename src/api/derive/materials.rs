//! Materials, and the files that they name.

use std::path::Path;

use crate::api::summary::Summary;
use crate::assets::paths::portable;
use crate::mesh::material::{Entry, Meaning, canonical};
use crate::mesh::{Material, Mesh, TextureMap};

/// The kind of [`Property`](crate::Property) that an MTL keyword has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PropertyKind {
    /// Three numbers, as for `Kd`.
    Color,
    /// One number, as for `Ns`.
    Number,
    /// A texture, as for `map_Kd`.
    Map,
    /// Any text, for a keyword that is not known.
    Text,
}

impl PropertyKind {
    /// The kind of this keyword, in any letter case.
    pub fn of(keyword: &str) -> Self {
        match canonical(keyword).1 {
            Meaning::Color => Self::Color,
            Meaning::Number => Self::Number,
            Meaning::Map => Self::Map,
            Meaning::Unknown => Self::Text,
        }
    }
}

impl Material {
    /// Sets any property to the text that follows its keyword in an MTL file.
    pub fn with_text(self, keyword: &str, text: impl Into<Vec<u8>>) -> Self {
        self.with(keyword, text.into())
    }

    /// Like [`with_map`](Self::with_map), with [options](TextureMap::options) such as `-s 2 2 -clamp on`.
    pub fn with_map_options(self, keyword: &str, path: impl AsRef<[u8]>, options: &str) -> Self {
        let keyword = canonical(keyword).0;
        let others = self.entries().filter(|entry| entry.keyword != keyword);
        Self::from_parts(self.name(), self.folder(), others.chain([Entry { keyword, value: path.as_ref(), options }]))
    }

    /// The path of one of this material's maps from the model's folder, with forward slashes.
    /// [`Options::asset`](crate::Options::asset) supplies the texture under this path.
    pub fn texture_path(&self, map: TextureMap) -> Vec<u8> {
        [self.folder(), &portable(map.path())].concat()
    }
}

impl Mesh {
    /// The JSON array that [`Summary::to_json`] has under `materials`.
    pub fn materials_json(&self) -> String {
        crate::api::json::materials_json(self.materials(), &self.material_faces())
    }

    /// The material that faces show although the file assigns it to none, such as the only one in its library.
    pub fn implied_material(&self) -> Option<&Material> {
        self.resolver().implied_material()
    }

    /// The names of the material libraries that were looked for and not found.
    pub fn missing_libraries(&self) -> Vec<&[u8]> {
        let missing = self.resolver().lookups().iter().filter(|(_, fingerprint)| fingerprint.is_none());
        missing.map(|(name, _)| name.as_slice()).collect()
    }

    /// The folder in which textures are looked for first. A copy of the mesh that is read from bytes finds the same
    /// textures if it is given this folder as its [`assets`](crate::Options::assets).
    pub fn texture_folder(&self) -> Option<&Path> {
        self.resolver().folder()
    }
}

impl Summary {
    /// The names of the material libraries that were looked for and not found.
    pub fn missing_libraries(&self) -> Vec<&[u8]> {
        self.mesh.missing_libraries()
    }
}
