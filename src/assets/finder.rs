//! Finds the file that a path in a model means.
//!
//! Models are often moved without their paths being mended. So after the path as written, the search tries its last
//! parts alone, any letter case, the usual texture folders, and other extensions. It does so from each *root*: the
//! images inside the model, the caller's files, the asset folder, the model's archive, and the model's folder.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::boundary::{MATERIAL_FOLDER, TEXTURE_FOLDERS, here_if_empty};
use super::listing::{IndexedStore, folded};
use super::paths::{is_absolute, is_tiled, spellings, tile_path, to_bytes, to_path};
use super::store::{Asset, Store};
use super::{Boundary, Resolver};
use crate::diagnostics::printable::{printable_path, quoted};
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::mesh::Material;

/// No system has a longer path.
const LONGEST_PATH: usize = 4096;
/// A path that is not found is tried without its leading folders. At most this many of its last parts are kept.
const LONGEST_TAIL: usize = 12;
/// The most folders that one path is taken to mean when letter case does not count.
const MOST_ALIKE: usize = 4;
/// Files that were not opened are named one by one until the warning has this length.
const LONGEST_WARNING: usize = 1000;
/// The UDIM tiles that are looked for when no faces say which are needed.
const TILES: std::ops::RangeInclusive<u32> = 1001..=1200;

/// The kind of file that is looked for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sought {
    Library,
    /// The data of a glTF.
    Buffer,
    Texture,
    /// X-Plane itself ignores letter case and the extension.
    XPlaneTexture,
}

impl Sought {
    pub fn texture_of(material: &Material) -> Self {
        if material.is_x_plane() { Self::XPlaneTexture } else { Self::Texture }
    }

    fn extensions(self) -> &'static [&'static str] {
        match self {
            Self::Library => &["mtl"],
            Self::Buffer => &["bin"],
            Self::Texture => &["png", "jpg", "jpeg", "tga", "tif", "tiff", "bmp", "webp", "dds", "gif"],
            Self::XPlaneTexture => &["png", "dds", "bmp", "jpg", "jpeg", "tga", "tif", "tiff", "webp", "gif"],
        }
    }
}

#[derive(Clone)]
pub(crate) struct Found {
    pub asset: Asset,
    /// Whether it is not where the model says.
    pub is_guess: bool,
    /// Equal for two paths that lead to one file: the input of a merge, the store, and the path with links resolved.
    pub identity: (usize, usize, PathBuf),
    /// The root that it was found from, and its path from there.
    pub(super) root: usize,
    pub(super) relative: Vec<u8>,
}

impl Found {
    /// Its path with links resolved, if it is on the disk.
    pub fn real_path(&self) -> Option<&Path> {
        self.asset.on_disk().and(Some(&self.identity.2))
    }
}

/// A folder that paths start from.
struct Root {
    /// An index into [`Finder::stores`].
    store: usize,
    folder: PathBuf,
}

/// A folder to look in, and the root that it belongs to.
type Base = (usize, PathBuf);

pub(crate) struct Finder {
    resolver: Resolver,
    stores: Vec<IndexedStore>,
    roots: Vec<Root>,
    /// Which files may be opened. Without it any file is found, but only so that it can be named.
    boundary: Option<Boundary>,
    /// The same search with no boundary, which tells what the boundary kept out.
    unbounded: Option<Box<Finder>>,
    /// The real paths of the files that the boundary has kept out since the last report.
    refused: Vec<PathBuf>,
    /// For a merged mesh, the finder of each input, by the input's number.
    inputs: HashMap<usize, Finder>,
}

impl Finder {
    pub fn new(resolver: &Resolver) -> Self {
        let folder = resolver.home.folder_on_disk();
        Self::with(resolver, folder, Some(Boundary::new(&resolver.settings, folder)))
    }

    /// Finds files wherever they lie. They are only to be named, never opened.
    pub(super) fn unbounded(resolver: &Resolver) -> Self {
        Self::with(resolver, resolver.home.folder_on_disk(), None)
    }

    fn with(resolver: &Resolver, own_folder: Option<&Path>, boundary: Option<Boundary>) -> Self {
        let Resolver { settings, home, record } = resolver;
        let inner = home.archive.as_ref().and_then(|(_, entry)| Path::new(entry).parent());
        let archive = home.archive.clone().map(|(archive, _)| archive).map(Store::Archive);
        let on_disk = |folder: &Path| (Store::Disk, here_if_empty(folder).to_owned());
        let places = [
            (!record.embedded.is_empty()).then(|| (Store::Embedded(record.embedded.clone()), PathBuf::new())),
            (!settings.files.is_empty()).then(|| (Store::Memory(settings.files.clone()), PathBuf::new())),
            settings.source.clone().map(|source| (Store::Caller(source), PathBuf::new())),
            settings.folder.as_deref().map(on_disk),
            archive.zip(Some(inner.unwrap_or(Path::new("")).to_owned())),
            own_folder.map(on_disk),
        ];
        let mut stores = Vec::<IndexedStore>::new();
        let mut roots = Vec::new();
        for (store, folder) in places.into_iter().flatten() {
            let known = stores.iter().position(|indexed| indexed.is_disk() && matches!(store, Store::Disk));
            roots.push(Root { store: known.unwrap_or(stores.len()), folder });
            if known.is_none() {
                stores.push(IndexedStore::new(store, boundary.clone(), &settings.listings));
            }
        }
        let resolver = resolver.clone();
        Self { resolver, stores, roots, boundary, unbounded: None, refused: Vec::new(), inputs: HashMap::new() }
    }

    pub fn has_nowhere_to_look(&self) -> bool {
        self.roots.is_empty()
    }

    /// The file that `written` means to a library in `folder`, if need be by a guess.
    pub fn find(&mut self, sought: Sought, folder: &[u8], written: &[u8]) -> Option<Found> {
        let inputs = &self.resolver.record.inputs;
        if let Some((number, folder)) = inputs.folders.get(folder) {
            let new = if self.boundary.is_some() { Self::new } else { Self::unbounded };
            let finder = self.inputs.entry(*number).or_insert_with(|| new(&inputs.resolvers[*number]));
            let found = finder.find(sought, folder, written);
            self.refused.append(&mut finder.refused);
            let mut found = found?;
            found.identity.0 = if found.asset.on_disk().is_some() { 0 } else { number + 1 };
            return Some(found);
        }
        let spellings = self.spellings(written);
        let bases = self.bases(folder);
        if let Some(exact) = self.as_written(&bases, &spellings).next() {
            return Some(exact);
        }
        let guess = self.guess(sought, &bases, &spellings);
        self.note_refusal(sought, folder, written, guess.as_ref());
        guess
    }

    /// Notes the file that `written` would have led to but for the boundary.
    fn note_refusal(&mut self, sought: Sought, folder: &[u8], written: &[u8], guess: Option<&Found>) {
        // A confined search tells nothing of the files outside, not even that they exist.
        let Some(boundary) = self.boundary.as_ref().filter(|boundary| !boundary.is_confined) else { return };
        if guess.is_some_and(|guess| !guess.is_guess || guess.asset.on_disk().is_none()) {
            return;
        }
        // It also looks beside an archive.
        let new = || Box::new(Self::with(&self.resolver, self.resolver.home.folder.as_deref(), None));
        let found = self.unbounded.get_or_insert_with(new).find(sought, folder, written);
        let meant = found.filter(|found| guess.is_none() || !found.is_guess);
        let outside = meant.as_ref().and_then(Found::real_path).filter(|real| !boundary.allows(real));
        self.refused.extend(outside.map(Path::to_owned));
    }

    /// Names the files that the boundary has kept out since the last call. False if there were none.
    pub fn warn_of_refused(&mut self, line: Option<u64>, warnings: &mut Warnings) -> bool {
        let any = !self.refused.is_empty();
        for file in self.refused.drain(..) {
            let message = format!(
                "did not open `{}`, which is not in or beside the model: to allow it, pass `--assets {}`",
                printable_path(&file),
                printable_path(file.parent().unwrap_or(&file))
            );
            match warnings.get(WarningKind::OutsideAsset).map(|known| known.message()) {
                Some(known) if known.contains(&message) => {}
                Some(known) if known.len() < LONGEST_WARNING => warnings.add_note(WarningKind::OutsideAsset, message),
                _ => warnings.add(WarningKind::OutsideAsset, line, || message),
            }
        }
        any
    }

    /// Every file that `written` leads to with no guess.
    pub(super) fn find_exactly(&self, folder: &[u8], written: &[u8]) -> Vec<Found> {
        self.as_written(&self.bases(folder), &self.spellings(written)).collect()
    }

    /// The one file of a texture, or the files of its tiles with their numbers.
    pub fn find_tiles(&mut self, sought: Sought, folder: &[u8], written: &[u8]) -> Vec<(u32, Found)> {
        let count = if is_tiled(written) { usize::MAX } else { 1 };
        TILES
            .take(count)
            .filter_map(|tile| Some((tile, self.find(sought, folder, &tile_path(written, tile))?)))
            .collect()
    }

    /// Says that the texture just sought is missing or may not be opened, or that its file was guessed.
    pub fn report(&mut self, written: &[u8], found: Option<&Found>, warnings: &mut Warnings) {
        if self.warn_of_refused(None, warnings) && found.is_none() {
            return;
        }
        let Some(found) = found else {
            let within = if self.resolver.settings.is_confined { " where assets are confined to" } else { "" };
            let message = || format!("cannot find the texture {}{within}", quoted(written));
            warnings.add(WarningKind::MissingTexture, None, message);
            return self.resolver.warn_unless_utf8(written, warnings);
        };
        if found.is_guess {
            let message = || format!("took `{}` for the texture {}", found.asset.shown(), quoted(written));
            warnings.add(WarningKind::GuessedTexture, None, message);
        }
    }

    fn spellings(&self, written: &[u8]) -> Vec<Vec<u8>> {
        match str::from_utf8(written) {
            _ if written.len() > LONGEST_PATH => Vec::new(),
            Ok(_) => spellings(written),
            // An OBJ8 and a dump keep paths as they were written.
            Err(_) => spellings(&self.resolver.decoded(written)),
        }
    }

    /// The folders to look in: the library's under each root, and then the roots themselves.
    fn bases(&self, folder: &[u8]) -> Vec<Base> {
        let library_root = self.resolver.record.library_roots.get(folder).copied();
        let order = library_root.into_iter().chain((0..self.roots.len()).filter(|&root| Some(root) != library_root));
        let mut bases: Vec<Base> = order.map(|root| (root, self.roots[root].folder.clone())).collect();
        if !folder.is_empty() {
            bases.iter_mut().for_each(|(_, base)| base.push(to_path(folder)));
            bases.extend(self.roots.iter().map(|root| root.folder.clone()).enumerate());
        }
        bases
    }

    fn as_written<'a>(&'a self, bases: &'a [Base], spellings: &'a [Vec<u8>]) -> impl Iterator<Item = Found> {
        // Windows signs in to the server of a path such as `//host/share` merely to tell whether the file exists.
        let local = spellings.iter().filter(|spelling| !(cfg!(windows) && spelling.starts_with(b"//")));
        local.flat_map(move |spelling| {
            let takes_it = |(root, _): &&Base| {
                let store = &self.stores[self.roots[*root].store].store;
                !is_absolute(spelling) || matches!(store, Store::Disk | Store::Memory(_))
            };
            bases.iter().filter(takes_it).filter_map(|(root, base)| {
                let found = self.file(*root, &base.join(to_path(spelling)))?;
                Some(Found { is_guess: false, relative: spelling.clone(), ..found })
            })
        })
    }

    fn file(&self, root: usize, path: &Path) -> Option<Found> {
        let Root { store: number, folder } = &self.roots[root];
        let indexed = &self.stores[*number];
        let (own, entry) = indexed.file(path)?;
        let identity = if indexed.is_disk() { (0, 0, own.canonicalize().ok()?) } else { (0, number + 1, own.clone()) };
        Some(Found {
            is_guess: true,
            identity,
            root,
            relative: to_bytes(path.strip_prefix(folder).unwrap_or(path)),
            asset: Asset { store: indexed.store.clone(), path: own, entry },
        })
    }

    fn guess(&mut self, sought: Sought, bases: &[Base], spellings: &[Vec<u8>]) -> Option<Found> {
        let paths: Vec<Vec<&[u8]>> = spellings.iter().map(|spelling| parts(spelling)).collect();
        let extensions = sought.extensions();
        if sought == Sought::XPlaneTexture {
            let mut tries = paths.iter().flat_map(|path| [(path, &[][..]), (path, extensions)]);
            if let Some(found) = tries.find_map(|(path, extensions)| self.loosely(bases, path, extensions)) {
                return Some(Found { is_guess: false, ..found });
            }
        }
        let starts = |path: &Vec<&[u8]>| path.len().saturating_sub(LONGEST_TAIL)..path.len();
        let tails: Vec<&[&[u8]]> = paths.iter().flat_map(|path| starts(path).map(|start| &path[start..])).collect();
        for tail in &tails {
            let tail = to_path(&tail.join(&b'/'));
            if let Some(found) = bases.iter().find_map(|(root, base)| self.file(*root, &base.join(&tail))) {
                return Some(found);
            }
        }
        let nearby = self.nearby(bases);
        [&[][..], extensions].into_iter().find_map(|extensions| {
            let mut tries = [bases, &nearby].into_iter().flat_map(|bases| tails.iter().map(move |tail| (bases, tail)));
            let found = tries.find_map(|(bases, tail)| self.loosely(bases, tail, extensions));
            found.or_else(|| paths.iter().find_map(|path| self.anywhere(path.last()?, extensions)))
        })
    }

    /// The folders that textures are commonly kept in.
    fn nearby(&mut self, bases: &[Base]) -> Vec<Base> {
        let mut nearby = Vec::new();
        for (root, base) in bases {
            let indexed = &mut self.stores[self.roots[*root].store];
            for level in [base.clone(), base.join("..")] {
                let materials = indexed.like(&level, MATERIAL_FOLDER.as_bytes());
                for parent in [&level].into_iter().chain(&materials) {
                    let folders = TEXTURE_FOLDERS.iter().flat_map(|name| indexed.like(parent, name.as_bytes()));
                    nearby.extend(folders.map(|folder| (*root, folder)));
                }
                nearby.extend(materials.into_iter().map(|folder| (*root, folder)));
            }
        }
        nearby
    }

    /// Follows `path` in any letter case. With `extensions`, its file has one of those instead of its own, or after it.
    fn loosely(&mut self, bases: &[Base], path: &[&[u8]], extensions: &[&str]) -> Option<Found> {
        let (name, way) = path.split_last()?;
        let names = variants(name, extensions);
        bases.iter().find_map(|(root, base)| {
            let indexed = &mut self.stores[self.roots[*root].store];
            let mut folders = vec![base.clone()];
            for part in way {
                let part = folded(to_path(part).as_os_str());
                folders = folders.iter().flat_map(|folder| indexed.like(folder, &part)).take(MOST_ALIKE).collect();
            }
            let pairs = names.iter().flat_map(|name| folders.iter().map(move |folder| (folder, name)));
            let files: Vec<PathBuf> = pairs.flat_map(|(folder, name)| indexed.like(folder, name)).collect();
            files.iter().find_map(|file| self.file(*root, file))
        })
    }

    /// An archive, or what the caller supplies, holds one model's files and no others, so any folder will do.
    fn anywhere(&self, name: &[u8], extensions: &[&str]) -> Option<Found> {
        variants(name, extensions).iter().find_map(|name| {
            self.roots.iter().enumerate().find_map(|(number, root)| {
                let path = self.stores[root.store].anywhere(name)?;
                self.file(number, &root.folder.join(pathdiff::diff_paths(path, &root.folder)?))
            })
        })
    }
}

impl Resolver {
    pub fn warn_unless_utf8(&self, name: &[u8], warnings: &mut Warnings) {
        if self.settings.encoding.is_none() && str::from_utf8(name).is_err() {
            let message = || format!("{} is not UTF-8, and no other encoding was given", quoted(name));
            warnings.add(WarningKind::NameEncoding, None, message);
        }
    }
}

fn parts(path: &[u8]) -> Vec<&[u8]> {
    path.split(|&byte| byte == b'/').filter(|part| !matches!(*part, b"" | b".")).collect()
}

/// The folded name; or with `extensions`, the name with each of them instead of its own, and after its own.
fn variants(name: &[u8], extensions: &[&str]) -> Vec<Vec<u8>> {
    let name = folded(to_path(name).as_os_str());
    if extensions.is_empty() {
        return vec![name];
    }
    // What follows the dot in `tile.1001` or `wall.north` is part of the stem.
    let is_extension = |end: &[u8]| end.len() <= 4 && end.first().is_some_and(u8::is_ascii_alphabetic);
    let dot = name.iter().rposition(|&byte| byte == b'.').filter(|&dot| is_extension(&name[dot + 1..]));
    let stems = [&name[..]].into_iter().chain(dot.map(|dot| &name[..dot]));
    stems.flat_map(|stem| extensions.iter().map(move |extension| [stem, b".", extension.as_bytes()].concat())).collect()
}
