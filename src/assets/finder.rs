//! The one search for the file that a path in a model means.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::Resolver;
use super::listing::{Volume, folded};
use super::paths::{is_absolute, is_tiled, spellings, tile_path, to_bytes, to_path};
use super::store::{Asset, Store};
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::mesh::Material;
use crate::text::printable::{printable_path, quoted};

/// No system has a longer path.
const LONGEST_PATH: usize = 4096;
/// The most parts of a path that are tried as its tail.
const LONGEST_TAIL: usize = 12;
/// The most folders that one path is taken to mean when letter case does not count.
const MOST_ALIKE: usize = 4;
const TEXTURE_FOLDERS: [&str; 4] = ["textures", "tex", "maps", "images"];
/// The tiles that are looked for when no faces say which are needed.
const TILES: std::ops::RangeInclusive<u32> = 1001..=1200;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sought {
    Library,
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
    /// Equal for two ways to one file.
    pub identity: (usize, usize, PathBuf),
    /// Whether it lies outside the asset folder and more than one level above the model.
    is_outside: bool,
    /// The root that it was found from, and its path from there.
    pub(super) root: usize,
    pub(super) relative: Vec<u8>,
}

impl Found {
    /// For a file whose contents go into an output.
    pub fn warn_if_outside(&self, warnings: &mut Warnings) {
        if self.is_outside {
            warnings.add(WarningKind::OutsideAsset, None, || {
                format!("took in `{}`, which lies outside the model's surroundings", printable_path(&self.identity.2))
            });
        }
    }
}

/// A folder that paths start from.
struct Root {
    volume: usize,
    folder: PathBuf,
}

/// A folder to look in, and the root that it belongs to.
type Base = (usize, PathBuf);

pub(crate) struct Finder {
    resolver: Resolver,
    volumes: Vec<Volume>,
    roots: Vec<Root>,
    surroundings: Vec<PathBuf>,
    /// For a merged mesh, by the input's number.
    inputs: HashMap<usize, Finder>,
}

impl Finder {
    pub fn new(resolver: &Resolver) -> Self {
        let Resolver { settings, home, .. } = resolver;
        let own_folder = home.folder.as_deref().filter(|_| home.archive.is_none());
        let real = |folder: Option<&Path>| here_if_empty(folder?).canonicalize().ok();
        let real_assets = real(settings.folder.as_deref());
        let real_own = real(own_folder);
        let confines: Option<Vec<_>> =
            settings.is_confined.then(|| real_assets.iter().chain(&real_own).cloned().collect());
        let above = real_own.as_deref().map(|own| own.parent().unwrap_or(own).to_owned());

        let inner = home.archive.as_ref().and_then(|(_, entry)| Path::new(entry).parent());
        let archive = home.archive.clone().map(|(archive, _)| archive).map(Store::Archive);
        let on_disk = |folder: &Path| (Store::Disk, here_if_empty(folder).to_owned());
        let places = [
            (!settings.files.is_empty()).then(|| (Store::Memory(settings.files.clone()), PathBuf::new())),
            settings.source.clone().map(|source| (Store::Caller(source), PathBuf::new())),
            settings.folder.as_deref().map(on_disk),
            archive.zip(Some(inner.unwrap_or(Path::new("")).to_owned())),
            own_folder.map(on_disk),
        ];
        let mut volumes = Vec::<Volume>::new();
        let mut roots = Vec::new();
        for (store, folder) in places.into_iter().flatten() {
            let known = volumes.iter().position(|volume| volume.is_disk() && matches!(store, Store::Disk));
            roots.push(Root { volume: known.unwrap_or(volumes.len()), folder });
            if known.is_none() {
                volumes.push(Volume::new(store, confines.clone(), &settings.listings));
            }
        }
        let surroundings = real_assets.into_iter().chain(above).collect();
        Self { resolver: resolver.clone(), volumes, roots, surroundings, inputs: HashMap::new() }
    }

    pub(super) fn has_nowhere_to_look(&self) -> bool {
        self.roots.is_empty()
    }

    /// The file that `written` means to a library in `folder`, if need be by a guess.
    pub fn find(&mut self, sought: Sought, folder: &[u8], written: &[u8]) -> Option<Found> {
        let inputs = self.resolver.record.inputs.iter().enumerate();
        let owners = inputs.filter(|(_, (prefix, _))| folder.starts_with(prefix));
        if let Some((number, (prefix, resolver))) = owners.max_by_key(|(_, (prefix, _))| prefix.len()) {
            let finder = self.inputs.entry(number).or_insert_with(|| Finder::new(resolver));
            let mut found = finder.find(sought, &folder[prefix.len()..], written)?;
            found.identity.0 = if found.asset.on_disk().is_some() { 0 } else { number + 1 };
            return Some(found);
        }
        let spellings = self.spellings(written);
        let bases = self.bases(folder);
        let exact = self.as_written(&bases, &spellings).next();
        exact.or_else(|| self.guess(sought, &bases, &spellings))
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

    /// Says that a texture is missing, or that its file was guessed.
    pub fn report(&self, written: &[u8], found: Option<&Found>, warnings: &mut Warnings) {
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

    /// Beside the library first, then the roots themselves.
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
        spellings.iter().flat_map(move |spelling| {
            let takes_it = |(root, _): &&Base| {
                let store = &self.volumes[self.roots[*root].volume].store;
                !is_absolute(spelling) || matches!(store, Store::Disk | Store::Memory(_))
            };
            bases.iter().filter(takes_it).filter_map(|(root, base)| {
                let found = self.file(*root, &base.join(to_path(spelling)))?;
                Some(Found { is_guess: false, relative: spelling.clone(), ..found })
            })
        })
    }

    fn file(&self, root: usize, path: &Path) -> Option<Found> {
        let Root { volume: number, folder } = &self.roots[root];
        let volume = &self.volumes[*number];
        let (own, entry) = volume.file(path)?;
        let identity = if volume.is_disk() { (0, 0, own.canonicalize().ok()?) } else { (0, number + 1, own.clone()) };
        Some(Found {
            is_guess: true,
            is_outside: volume.is_disk() && !self.surroundings.iter().any(|folder| identity.2.starts_with(folder)),
            identity,
            root,
            relative: to_bytes(path.strip_prefix(folder).unwrap_or(path)),
            asset: Asset { store: volume.store.clone(), path: own, entry },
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
            let volume = &mut self.volumes[self.roots[*root].volume];
            for level in [base.clone(), base.join("..")] {
                let materials = volume.like(&level, b"materials");
                for parent in [&level].into_iter().chain(&materials) {
                    let folders = TEXTURE_FOLDERS.iter().flat_map(|name| volume.like(parent, name.as_bytes()));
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
            let volume = &mut self.volumes[self.roots[*root].volume];
            let mut folders = vec![base.clone()];
            for part in way {
                let part = folded(to_path(part).as_os_str());
                folders = folders.iter().flat_map(|folder| volume.like(folder, &part)).take(MOST_ALIKE).collect();
            }
            let pairs = names.iter().flat_map(|name| folders.iter().map(move |folder| (folder, name)));
            let files: Vec<PathBuf> = pairs.flat_map(|(folder, name)| volume.like(folder, name)).collect();
            files.iter().find_map(|file| self.file(*root, file))
        })
    }

    /// An archive, or what the caller supplies, holds one model's files and no others, so any folder will do.
    fn anywhere(&self, name: &[u8], extensions: &[&str]) -> Option<Found> {
        variants(name, extensions).iter().find_map(|name| {
            self.roots.iter().enumerate().find_map(|(number, root)| {
                let path = self.volumes[root.volume].anywhere(name)?;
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

fn here_if_empty(folder: &Path) -> &Path {
    if folder.as_os_str().is_empty() { Path::new(".") } else { folder }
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
