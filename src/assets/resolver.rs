//! Where a model's libraries and textures are looked for, and what reading it has shown of them.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs::Encoding;

use super::listing::Listings;
use super::merging::Inputs;
use super::store::Supplier;
use crate::assets::archive::Archive;
use crate::diagnostics::error::Result;
use crate::exec::storage::bytes::Bytes;
use crate::mesh::Material;
use crate::mesh::names::Interner;

/// The caller's choices about libraries and textures.
#[derive(Clone, Default)]
pub(crate) struct AssetSettings {
    pub folder: Option<PathBuf>,
    /// The model's own folder, for a source that has no path but is known to lie there.
    pub model_folder: Option<PathBuf>,
    pub ignore_libraries: bool,
    pub is_confined: bool,
    /// Of names and paths, unless that is UTF-8.
    pub encoding: Option<&'static Encoding>,
    /// Files in memory, by their normalised paths.
    pub files: Arc<BTreeMap<PathBuf, Arc<[u8]>>>,
    pub source: Option<Supplier>,
    pub listings: Listings,
}

impl AssetSettings {
    /// Whether any file comes from the caller.
    pub fn has_supplied(&self) -> bool {
        !self.files.is_empty() || self.source.is_some()
    }
}

impl fmt::Debug for AssetSettings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AssetSettings")
            .field("folder", &self.folder)
            .field("model_folder", &self.model_folder)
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

impl Home {
    /// The folder that the model's paths start from, unless they are those of an archive.
    pub fn folder_on_disk(&self) -> Option<&Path> {
        self.folder.as_deref().filter(|_| self.archive.is_none())
    }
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
    pub embedded: Arc<BTreeMap<PathBuf, Bytes>>,
    pub buffers: Vec<Vec<u8>>,
    pub inputs: Inputs,
}

/// All that is needed to find a model's files later. A mesh or document keeps it, and a [`Finder`](super::Finder)
/// searches with it.
#[derive(Clone, Default)]
pub(crate) struct Resolver {
    pub settings: AssetSettings,
    pub home: Home,
    pub(super) record: Arc<Record>,
}

impl Resolver {
    pub fn new(settings: &AssetSettings, home: Home) -> Self {
        let home = Home { folder: home.folder.or_else(|| settings.model_folder.clone()), ..home };
        Self { settings: settings.clone(), home, record: Arc::default() }
    }

    /// For a model in `folder` that is read with no options.
    pub fn in_folder(folder: PathBuf) -> Self {
        Self::new(&AssetSettings::default(), Home { folder: Some(folder), ..Home::default() })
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

    /// The textures that no output may replace though no material need have them: an OBJ8's, and those of unused
    /// materials.
    pub fn unshown_textures(&self) -> [Vec<&[u8]>; 2] {
        let Record { x_plane_textures, unused_textures, .. } = &*self.record;
        [x_plane_textures.iter().map(Vec::as_slice).collect(), unused_textures.names().iter().collect()]
    }

    /// Takes over what [`Self::unshown_textures`] gave after an earlier load.
    pub fn restore_unshown_textures(&mut self, [x_plane, unused]: [Vec<Vec<u8>>; 2]) -> Result<()> {
        let record = Arc::make_mut(&mut self.record);
        record.x_plane_textures = x_plane;
        unused.iter().try_for_each(|path| record.unused_textures.intern(path).map(drop))
    }

    /// A library's material that has no name, or its only one if that is textured and the model selects none.
    pub fn implied_material(&self) -> Option<&Material> {
        self.record.implied.as_ref()
    }

    pub fn set_implied_material(&mut self, material: impl Into<Option<Material>>) {
        Arc::make_mut(&mut self.record).implied = material.into();
    }
}

impl fmt::Debug for Resolver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Resolver").field(&self.folder()).finish()
    }
}
