//! Where a model's libraries and textures are looked for, and what reading it has shown of them.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs::Encoding;

use super::listing::Listings;
use super::paths::{is_absolute, to_bytes};
use super::store::Supplier;
use crate::input::archive::Archive;
use crate::mesh::Material;
use crate::mesh::names::Interner;

/// The caller's choices about libraries and textures.
#[derive(Clone, Default)]
pub(crate) struct Settings {
    pub folder: Option<PathBuf>,
    pub ignore_libraries: bool,
    pub is_confined: bool,
    /// Of names and paths, unless that is UTF-8.
    pub encoding: Option<&'static Encoding>,
    /// Files in memory, by their normalised paths.
    pub files: Arc<BTreeMap<PathBuf, Arc<[u8]>>>,
    pub source: Option<Supplier>,
    pub listings: Listings,
}

impl Settings {
    /// Whether any file comes from the caller.
    pub fn has_supplied(&self) -> bool {
        !self.files.is_empty() || self.source.is_some()
    }
}

impl fmt::Debug for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Settings")
            .field("folder", &self.folder)
            .field("ignore_libraries", &self.ignore_libraries)
            .field("is_confined", &self.is_confined)
            .field("encoding", &self.encoding)
            .field("has_supplied", &self.has_supplied())
            .finish()
    }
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

/// A library's name, and the length and checksum of the file that it led to.
pub(crate) type Lookup = (Vec<u8>, Option<(u64, u32)>);

/// What a model names besides the textures of its materials.
#[derive(Clone, Default)]
pub(super) struct Record {
    pub lookups: Vec<Lookup>,
    /// For each folder of a library, the root that it was found under.
    pub library_roots: HashMap<Vec<u8>, usize>,
    /// The paths of an OBJ8's textures.
    pub x_plane_textures: Vec<Vec<u8>>,
    /// The textures of unused materials: the library's folder, a line feed, and the path.
    pub unused_textures: Interner,
    /// The material that faces with none are likely meant to have.
    pub implied: Option<Material>,
    /// For a merged mesh: the inputs, each with what its materials' folders start with.
    pub inputs: Vec<(Vec<u8>, Resolver)>,
}

/// Travels with a mesh or document. A [`Finder`](super::Finder) does the looking.
#[derive(Clone, Default)]
pub(crate) struct Resolver {
    pub settings: Settings,
    pub home: Home,
    pub(super) record: Arc<Record>,
}

impl Resolver {
    pub fn new(settings: &Settings, home: Home) -> Self {
        Self { settings: settings.clone(), home, record: Arc::default() }
    }

    pub fn in_folder(folder: PathBuf) -> Self {
        Self::new(&Settings { folder: Some(folder), ..Settings::default() }, Home::default())
    }

    pub fn folder(&self) -> Option<&Path> {
        self.settings.folder.as_deref().or(self.home.folder.as_deref())
    }

    /// Notes the textures of an OBJ8, whether or not any triangle shows them.
    pub fn naming<'a>(mut self, paths: impl Iterator<Item = &'a [u8]>) -> Self {
        let distinct: std::collections::BTreeSet<&[u8]> = paths.collect();
        Arc::make_mut(&mut self.record).x_plane_textures.extend(distinct.into_iter().map(<[u8]>::to_vec));
        self
    }

    /// A name or path of the model, in UTF-8 if the caller has said what its encoding is.
    pub fn decoded<'a>(&self, text: &'a [u8]) -> Cow<'a, [u8]> {
        match self.settings.encoding.map(|encoding| encoding.decode_without_bom_handling(text).0) {
            Some(Cow::Owned(decoded)) => decoded.into_bytes().into(),
            _ => text.into(),
        }
    }

    /// Every name under which a library was looked for.
    pub fn lookups(&self) -> &[Lookup] {
        &self.record.lookups
    }

    /// A library's material that has no name, or its only one if that is textured and the model selects none.
    pub fn implied_material(&self) -> Option<&Material> {
        self.record.implied.as_ref()
    }

    pub fn set_implied_material(&mut self, material: impl Into<Option<Material>>) {
        Arc::make_mut(&mut self.record).implied = material.into();
    }

    /// Takes in one input of a merge. Returns its materials, whose textures this resolver then finds.
    pub fn adopt(&mut self, input: &Resolver, materials: &[Material]) -> Vec<Material> {
        let place = input.home.archive.as_ref().and(input.home.path.as_deref());
        let place = place.or(input.home.folder.as_deref()).or(input.folder());
        let real = place.and_then(|place| place.canonicalize().ok());
        let prefix = real.map_or(Vec::new(), |real| [to_bytes(&real), b"/".to_vec()].concat());
        let moved = |material: &Material| match material.maps().next() {
            None => material.in_folder(b""),
            Some(_) if is_absolute(material.folder()) => material.clone(),
            Some(_) => material.in_folder(&[&prefix, material.folder()].concat()),
        };
        let materials = materials.iter().map(moved).collect();
        let inputs = &mut Arc::make_mut(&mut self.record).inputs;
        inputs.extend_from_slice(&input.record.inputs);
        inputs.push((prefix, input.clone()));
        self.settings = input.settings.clone();
        materials
    }
}

impl fmt::Debug for Resolver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Resolver").field(&self.folder()).finish()
    }
}
