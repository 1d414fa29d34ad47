//! The choices about material libraries and textures.

use std::panic::AssertUnwindSafe;
use std::path::PathBuf;
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8};

use super::Options;
use crate::assets::AssetSource;
use crate::assets::paths::{normalised, portable, to_path};
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::printable::quoted;

impl Options {
    /// A folder in which material libraries and textures are looked for, besides the input's own.
    ///
    /// A model can name any file on the machine, so only these are opened, once links are resolved: files in or below
    /// this folder or the model's, directly in the model's parent folder, or in a texture folder there, such as
    /// `../textures`. A model in an archive opens only the archive's files and this folder's. Any other file earns a
    /// warning that names it.
    ///
    /// Reading obeys it, and the mesh keeps it for when its textures are needed.
    pub fn assets(mut self, folder: impl Into<PathBuf>) -> Self {
        self.assets.folder = Some(folder.into());
        self
    }

    /// Narrows what a model may open to its own folder and [`assets`](Self::assets), without the parent folder and its
    /// texture folders. Warnings then do not tell whether a file outside exists, and an [`AssetSource`] is asked for no
    /// path that starts with `../`. It suits a service that keeps the uploads of several people side by side.
    ///
    /// Reading obeys it, and the mesh keeps it for when its textures are needed.
    pub fn confine_assets(mut self, confine: bool) -> Self {
        self.assets.is_confined = confine;
        self
    }

    /// The encoding of names and paths, by its WHATWG label, such as `gbk`, `shift_jis` or `windows-1252`. They become
    /// UTF-8 as the mesh is read. The default is to keep their bytes.
    ///
    /// Reading obeys it.
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::ErrorKind::Invalid) if the label is unknown, or names an encoding that does not include ASCII.
    pub fn encoding(mut self, label: &str) -> Result<Self> {
        let known = Encoding::for_label(label.as_bytes()).filter(|encoding| encoding.is_ascii_compatible());
        let encoding = known.ok_or_else(|| {
            Error::invalid(format!("{} is no encoding that names can have", quoted(label.as_bytes())))
                .with_help("give a WHATWG label, such as gbk, shift_jis or windows-1252")
        })?;
        self.assets.encoding = (encoding != UTF_8).then_some(encoding);
        Ok(self)
    }

    /// Supplies a library or texture from memory, under its path from the model. It is found as a file there would be,
    /// and before any file.
    ///
    /// Reading obeys it, and the mesh keeps it for when its textures are needed.
    pub fn asset(mut self, path: impl Into<Vec<u8>>, contents: impl AsRef<[u8]>) -> Self {
        let path = normalised(&to_path(&portable(&path.into())));
        Arc::make_mut(&mut self.assets.files).entry(path).or_insert_with(|| contents.as_ref().into());
        self
    }

    /// Asks `source` for libraries and textures before looking in any folder.
    ///
    /// Reading obeys it, and the mesh keeps it for when its textures are needed.
    pub fn asset_source(mut self, source: impl AssetSource + 'static) -> Self {
        self.assets.source = Some(Arc::new(AssertUnwindSafe(Box::new(source))));
        self
    }

    /// With `false`, no library is read and materials have only their names.
    ///
    /// Reading obeys it.
    pub fn load_materials(mut self, load: bool) -> Self {
        self.assets.ignore_libraries = !load;
        self
    }
}
