//! Holds the image files that a step has made, so that a mesh's materials can name them.

use std::collections::BTreeMap;
use std::io;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use crate::assets::images::ImageKind;
use crate::assets::{AssetSettings, AssetSource, Home, Resolver};
use crate::diagnostics::error::Result;
use crate::exec::Context;
use crate::ops::spill::{BlockId, SpillStore};

pub(in crate::ops) struct GeneratedImages {
    store: SpillStore,
    files: BTreeMap<String, BlockId>,
}

impl GeneratedImages {
    pub fn new(context: &Context) -> Self {
        Self { store: SpillStore::new(context), files: BTreeMap::new() }
    }

    /// Stores a file, and returns its name, which starts with `stem`.
    pub fn add(&mut self, stem: &str, kind: ImageKind, file: &[u8]) -> Result<String> {
        let stem = stem.replace(|letter: char| !letter.is_alphanumeric(), "_");
        let name = format!("{stem}_{}.{}", self.files.len(), if kind == ImageKind::Jpeg { "jpg" } else { "png" });
        self.files.insert(name.clone(), self.store.put(file)?);
        Ok(name)
    }

    /// The resolver that finds these files, and no others.
    pub fn into_resolver(self) -> Resolver {
        let source: Box<dyn AssetSource> = Box::new(self);
        let settings = AssetSettings { source: Some(Arc::new(AssertUnwindSafe(source))), ..AssetSettings::default() };
        Resolver::new(&settings, Home::default())
    }
}

impl AssetSource for GeneratedImages {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.store.get(*self.files.get(path).ok_or(io::ErrorKind::NotFound)?).map_err(io::Error::other)
    }

    fn contains(&self, path: &str) -> bool {
        self.files.contains_key(path)
    }
}
