//! The choices about material libraries and textures.

use std::path::PathBuf;

use super::Options;

impl Options {
    /// Where material libraries and textures are looked for. The default is the input's folder.
    pub fn assets(mut self, folder: impl Into<PathBuf>) -> Self {
        self.assets.folder = Some(folder.into());
        self
    }

    /// Supplies the library that `mtllib name` asks for, in place of a file.
    pub fn material_library(mut self, name: impl Into<Vec<u8>>, text: impl AsRef<[u8]>) -> Self {
        self.assets.libraries.push((name.into(), text.as_ref().into()));
        self
    }

    /// With `false`, no library is read and materials have only their names.
    pub fn load_materials(mut self, load: bool) -> Self {
        self.assets.ignore_libraries = !load;
        self
    }
}
