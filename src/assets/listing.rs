//! What folders hold, by names in which letter case and the form of accents do not count.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use super::Boundary;
use super::paths::normalised;
use super::store::{Store, to_text};

/// A folder changed more recently than this may change again without its time showing it.
const SETTLED: Duration = Duration::from_millis(50);
const MOST_REMEMBERED: usize = 256;

/// The name in lower case and with composed accents, so that names which look alike are equal.
pub(super) fn folded(name: &OsStr) -> Vec<u8> {
    match name.to_str() {
        #[cfg(feature = "encodings")]
        Some(text) if !text.is_ascii() => {
            unicode_normalization::UnicodeNormalization::nfc(text).collect::<String>().to_lowercase().into()
        }
        Some(text) => text.to_lowercase().into(),
        None => name.as_encoded_bytes().to_ascii_lowercase(),
    }
}

/// The names in one folder, each after its folded form, sorted.
#[derive(Default)]
struct Listing(Vec<(Vec<u8>, OsString)>);

impl Listing {
    fn new(names: impl IntoIterator<Item = OsString>) -> Self {
        let mut entries: Vec<_> = names.into_iter().map(|name| (folded(&name), name)).collect();
        entries.sort_unstable();
        entries.dedup();
        Self(entries)
    }

    fn like<'a>(&'a self, folded: &'a [u8]) -> impl Iterator<Item = &'a OsString> {
        let first = self.0.partition_point(|entry| &entry.0[..] < folded);
        self.0[first..].iter().take_while(move |entry| entry.0 == folded).map(|entry| &entry.1)
    }
}

/// Listings of real folders with their times of change, kept between the models of a batch.
#[derive(Clone, Default)]
pub(crate) struct Listings(Arc<Mutex<HashMap<PathBuf, Dated>>>);

type Dated = (SystemTime, Arc<Listing>);

impl Listings {
    fn of(&self, folder: &Path) -> Option<Arc<Listing>> {
        let remembered = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let changed = folder.metadata().ok()?.modified().ok();
        if let Some((_, listing)) = remembered().get(folder).filter(|known| Some(known.0) == changed) {
            return Some(listing.clone());
        }
        let settled = changed.filter(|changed| changed.elapsed().is_ok_and(|age| age > SETTLED));
        let listing = Arc::new(Listing::new(folder.read_dir().ok()?.flatten().map(|entry| entry.file_name())));
        if let Some(changed) = settled {
            let mut remembered = remembered();
            if remembered.len() == MOST_REMEMBERED {
                remembered.clear();
            }
            remembered.insert(folder.to_owned(), (changed, listing.clone()));
        }
        Some(listing)
    }
}

/// A store, and what is known of its folders.
pub(super) struct IndexedStore {
    pub store: Store,
    /// Which files may be opened. Without it any file is found.
    boundary: Option<Boundary>,
    shared: Listings,
    folders: HashMap<PathBuf, Arc<Listing>>,
    /// For a store that knows all its files: the place of each among its names.
    entries: HashMap<PathBuf, usize>,
    /// The first of those with each folded file name.
    by_name: HashMap<Vec<u8>, PathBuf>,
}

impl IndexedStore {
    pub fn new(store: Store, boundary: Option<Boundary>, shared: &Listings) -> Self {
        let mut entries = HashMap::new();
        let mut by_name = HashMap::new();
        let mut children = HashMap::<PathBuf, Vec<OsString>>::new();
        for (entry, name) in store.names().into_iter().enumerate() {
            let path = normalised(&name);
            // No real model is deeper, and each level costs a copy.
            for level in path.ancestors().take(64) {
                if let (Some(parent), Some(name)) = (level.parent(), level.file_name()) {
                    children.entry(parent.to_owned()).or_default().push(name.to_owned());
                }
            }
            by_name.entry(folded(path.file_name().unwrap_or_default())).or_insert_with(|| path.clone());
            entries.entry(path).or_insert(entry);
        }
        let folders = children.into_iter().map(|(folder, names)| (folder, Arc::new(Listing::new(names)))).collect();
        Self { store, boundary, shared: shared.clone(), folders, entries, by_name }
    }

    pub fn is_disk(&self) -> bool {
        matches!(self.store, Store::Disk)
    }

    /// If `path` is a file that may be opened: the path to open, and its place among the store's names.
    pub fn file(&self, path: &Path) -> Option<(PathBuf, usize)> {
        match &self.store {
            Store::Disk if !path.is_file() => None,
            Store::Disk => {
                let Some(boundary) = &self.boundary else { return Some((path.to_owned(), 0)) };
                let real = path.canonicalize().ok().filter(|real| boundary.allows(real))?;
                // Only the resolved path stays true if a link changes before it is opened, but users know the other.
                Some((if boundary.is_confined { real } else { path.to_owned() }, 0))
            }
            Store::Caller(source) => {
                let path = normalised(path);
                let is_confined = self.boundary.as_ref().is_some_and(|boundary| boundary.is_confined);
                let may_ask = path.file_name().is_some() && !(is_confined && path.starts_with(".."));
                (may_ask && source.contains(&to_text(&path))).then_some((path, 0))
            }
            _ => self.entries.get_key_value(&normalised(path)).map(|(path, &entry)| (path.clone(), entry)),
        }
    }

    fn listing(&mut self, folder: &Path) -> Option<Arc<Listing>> {
        if !self.is_disk() {
            return self.folders.get(&normalised(folder)).cloned();
        }
        if !self.folders.contains_key(folder) {
            let may_list = |real: &PathBuf| self.boundary.as_ref().is_none_or(|boundary| boundary.may_list(real));
            let real = folder.canonicalize().ok().filter(may_list);
            let listing = real.map(|real| {
                let list = |real: &PathBuf| self.shared.of(real).unwrap_or_default();
                self.folders.entry(real).or_insert_with_key(list).clone()
            });
            self.folders.insert(folder.to_owned(), listing.unwrap_or_default());
        }
        self.folders.get(folder).cloned()
    }

    /// The paths in `folder` whose names fold to `name`.
    pub fn like(&mut self, folder: &Path, name: &[u8]) -> Vec<PathBuf> {
        if name == b".." {
            return vec![folder.join("..")];
        }
        self.listing(folder).map_or(Vec::new(), |listing| listing.like(name).map(|own| folder.join(own)).collect())
    }

    /// A file in any folder whose name folds to `name`, if the store knows all its files.
    pub fn anywhere(&self, name: &[u8]) -> Option<PathBuf> {
        self.by_name.get(name).cloned()
    }
}
