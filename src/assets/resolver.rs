//! Where a model's libraries and textures are looked for.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::input::archive::Archive;

/// The caller's choices about libraries and textures.
#[derive(Clone, Debug, Default)]
pub(crate) struct Settings {
    pub folder: Option<PathBuf>,
    pub ignore_libraries: bool,
    /// Material libraries in memory, by name.
    pub libraries: Vec<(Vec<u8>, Arc<[u8]>)>,
}

/// Where an input came from.
#[derive(Clone, Default)]
pub(crate) struct Home {
    pub path: Option<PathBuf>,
    /// The input's folder; for standard input, the current one.
    pub folder: Option<PathBuf>,
    /// The archive that holds it, and its entry's name.
    pub archive: Option<(Archive, String)>,
}

/// Travels with a mesh or document, and finds the files that it names.
#[derive(Clone, Default)]
pub(crate) struct Resolver {
    pub settings: Settings,
    pub home: Home,
    /// The material libraries that were read, which no output may replace.
    pub libraries: Vec<PathBuf>,
}

impl Resolver {
    pub fn new(settings: &Settings, home: Home) -> Self {
        Self { settings: settings.clone(), home, libraries: Vec::new() }
    }

    pub fn in_folder(folder: PathBuf) -> Self {
        Self::new(&Settings { folder: Some(folder), ..Settings::default() }, Home::default())
    }

    pub fn folder(&self) -> Option<&Path> {
        self.settings.folder.as_deref().or(self.home.folder.as_deref())
    }
}

impl std::fmt::Debug for Resolver {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Resolver").field(&self.folder()).finish()
    }
}
