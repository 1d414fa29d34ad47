//! Which files on the disk a model may open. A model from a stranger can name any file on the machine.

use std::path::{Path, PathBuf};

use super::AssetSettings;
use super::listing::folded;

pub(super) const TEXTURE_FOLDERS: [&str; 4] = ["textures", "tex", "maps", "images"];
/// It holds textures itself, or one of [`TEXTURE_FOLDERS`].
pub(super) const MATERIAL_FOLDER: &str = "materials";

/// All its paths, and those that it is asked about, have their links resolved.
#[derive(Clone)]
pub(crate) struct Boundary {
    /// Everything in and below these is allowed.
    trees: Vec<PathBuf>,
    /// The files directly in it are allowed, and its texture folders.
    parent: Option<PathBuf>,
    pub(super) is_confined: bool,
}

impl Boundary {
    /// For a model in `folder`. A model in an archive or in memory has none.
    pub fn new(settings: &AssetSettings, folder: Option<&Path>) -> Self {
        let real = |folder: Option<&Path>| here_if_empty(folder?).canonicalize().ok();
        let own = real(folder);
        let parent = own.as_deref().and_then(Path::parent).filter(|_| !settings.is_confined).map(Path::to_owned);
        let trees = own.into_iter().chain(real(settings.folder.as_deref())).collect();
        Self { trees, parent, is_confined: settings.is_confined }
    }

    pub fn allows(&self, file: &Path) -> bool {
        if self.is_in_trees(file) {
            return true;
        }
        let Some(below) = self.parent.as_ref().and_then(|parent| file.strip_prefix(parent).ok()) else { return false };
        let mut parts = below.iter();
        let first = folded(parts.next().unwrap_or_default());
        parts.next().is_none() || TEXTURE_FOLDERS.iter().chain([&MATERIAL_FOLDER]).any(|name| name.as_bytes() == first)
    }

    pub(super) fn may_list(&self, folder: &Path) -> bool {
        !self.is_confined || self.is_in_trees(folder)
    }

    fn is_in_trees(&self, path: &Path) -> bool {
        self.trees.iter().any(|tree| path.starts_with(tree))
    }
}

pub(super) fn here_if_empty(folder: &Path) -> &Path {
    if folder.as_os_str().is_empty() { Path::new(".") } else { folder }
}
