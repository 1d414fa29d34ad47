//! What a glTF has in place of material libraries: images inside the model, and buffers beside it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::Resolver;
use crate::diagnostics::error::Result;
use crate::exec::storage::bytes::Bytes;

impl Resolver {
    /// The images inside the model, by the paths that its materials have for them. They are found before any file.
    pub fn embedded(&self) -> &BTreeMap<PathBuf, Bytes> {
        &self.record.embedded
    }

    pub fn set_embedded(&mut self, images: BTreeMap<PathBuf, Bytes>) {
        Arc::make_mut(&mut self.record).embedded = Arc::new(images);
    }

    /// The paths of the files that hold the model's geometry, as written.
    pub fn buffers(&self) -> &[Vec<u8>] {
        &self.record.buffers
    }

    pub fn note_buffers(&mut self, mut paths: Vec<Vec<u8>>) {
        paths.sort_unstable();
        paths.dedup();
        Arc::make_mut(&mut self.record).buffers = paths;
    }

    /// Notes images that no output may replace, whether or not a material shows them. No path has a line feed.
    #[cfg_attr(not(feature = "gltf"), allow(dead_code))]
    pub fn note_textures(&mut self, paths: impl IntoIterator<Item = Vec<u8>>) -> Result<()> {
        let unused = &mut Arc::make_mut(&mut self.record).unused_textures;
        paths.into_iter().try_for_each(|path| unused.intern(&[b"\n", &path[..]].concat()).map(drop))
    }
}
