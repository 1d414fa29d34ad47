//! Questions about all the files that a model names.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use super::images::LARGEST_FILE;
use super::{Finder, Resolver, Sought};
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::warning::Warnings;
use crate::mesh::{Material, Mesh, TextureMap};

/// A texture: its kind, its library's folder, and its path as written.
pub(crate) type Named<'a> = (Sought, &'a [u8], &'a [u8]);

/// The distinct textures of `materials`, in order.
pub(crate) fn named_textures<'a>(materials: impl IntoIterator<Item = &'a Material>) -> impl Iterator<Item = Named<'a>> {
    let mut seen = HashSet::new();
    let named = materials.into_iter().flat_map(|material| {
        material.maps().map(move |map| (Sought::texture_of(material), material.folder(), map.path()))
    });
    named.filter(move |&(_, folder, path)| seen.insert((folder, path)))
}

impl Mesh {
    /// The file of one of a material's maps, if it is on a disk. It is looked for as every writer does: beside the
    /// material's library and in the [asset folder](crate::Options::assets), by its path, then by guesses. A file that the
    /// model [may not open](crate::Options::assets) is not found.
    pub fn find_texture(&self, material: &Material, map: TextureMap) -> Option<PathBuf> {
        let found = Finder::new(self.resolver()).find(Sought::texture_of(material), material.folder(), map.path())?;
        found.asset.on_disk().map(PathBuf::from)
    }

    /// The contents of the file of one of a material's maps, be it on a disk, in an archive, inside the model or
    /// from the caller. `None` if it cannot be found.
    ///
    /// # Errors
    ///
    /// [`Io`](crate::ErrorKind::Io) if the file is found but cannot be read, or is larger than 2 GiB.
    pub fn read_texture(&self, material: &Material, map: TextureMap) -> Result<Option<Vec<u8>>> {
        let found = Finder::new(self.resolver()).find(Sought::texture_of(material), material.folder(), map.path());
        let read = |asset: super::Asset| {
            asset.read(LARGEST_FILE).map_err(|error| Error::io("read the texture", error).in_path(asset.path()))
        };
        found.map(|found| read(found.asset)).transpose()
    }
}

impl Resolver {
    /// The real path of every existing file that the model names, whether it was read or not.
    pub fn named_files(&self, materials: &[Material]) -> BTreeSet<PathBuf> {
        let record = &self.record;
        let libraries = record.lookups.iter().map(|(name, _)| (Sought::Library, &b""[..], &name[..]));
        let buffers = record.buffers.iter().map(|path| (Sought::Buffer, &b""[..], &path[..]));
        let x_plane = record.x_plane_textures.iter().map(|path| (Sought::XPlaneTexture, &b""[..], &path[..]));
        let unused = record.unused_textures.names().iter().filter_map(|text| {
            let split = memchr::memrchr(b'\n', text)?;
            Some((Sought::Texture, &text[..split], &text[split + 1..]))
        });
        // What may not be read must still not be replaced.
        let mut anywhere = Finder::unbounded(self);
        let mut finder = Finder::new(self);
        let mut files = BTreeSet::new();
        let used = named_textures(materials.iter().chain(self.implied_material()));
        for (sought, folder, path) in libraries.chain(buffers).chain(x_plane).chain(unused).chain(used) {
            let mut found = anywhere.find_exactly(folder, path);
            for finder in [&mut finder, &mut anywhere] {
                found.extend(finder.find_tiles(sought, folder, path).into_iter().map(|(_, found)| found));
            }
            if sought == Sought::XPlaneTexture {
                // X-Plane prefers the DDS beside a PNG.
                let stem = memchr::memrchr(b'.', path).map_or(path, |dot| &path[..dot]);
                found.extend(anywhere.find_exactly(folder, &[stem, b".dds"].concat()));
            }
            files.extend(found.into_iter().filter(|own| own.asset.on_disk().is_some()).map(|own| own.identity.2));
        }
        for input in &record.inputs.resolvers {
            files.extend(input.home.path.as_ref().and_then(|path| path.canonicalize().ok()));
            files.extend(input.named_files(&[]));
        }
        files
    }
}

/// The distinct texture paths, as written, that lead to no file. Each of them and each guess is a warning.
pub(crate) fn check_textures(
    mesh: &Mesh,
    x_plane_textures: Option<BTreeSet<&[u8]>>,
    warnings: &mut Warnings,
) -> Vec<Vec<u8>> {
    let named: Vec<Named> = match x_plane_textures {
        Some(paths) => paths.into_iter().map(|path| (Sought::XPlaneTexture, &b""[..], path)).collect(),
        None => named_textures(mesh.materials().iter().chain(mesh.resolver().implied_material())).collect(),
    };
    let mut finder = Finder::new(mesh.resolver());
    let mut missing = BTreeSet::new();
    for (sought, folder, path) in named {
        let tiles = finder.find_tiles(sought, folder, path);
        if !tiles.is_empty() || missing.insert(path) {
            finder.report(path, tiles.first().map(|(_, found)| found), warnings);
        }
    }
    missing.into_iter().map(<[u8]>::to_vec).collect()
}
