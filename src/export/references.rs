//! How an output that only names its textures reaches them: by a path from its folder, or by a copy beside it.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use super::Export;
use super::guard::file_name;
use crate::assets::files::named_textures;
use crate::assets::images::{self, Kind, LARGEST_FILE};
use crate::assets::paths::{is_absolute, is_tiled, portable, tiled_path, to_bytes};
use crate::assets::pixels::Light;
use crate::assets::{Finder, Found, Home, Resolver, Sought};
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::warning::WarningKind;
use crate::mesh::{Material, Mesh, TextureMap};
use crate::storage::file::folder_of;
use crate::text::printable::quoted;

#[derive(Default)]
pub(super) struct References {
    finder: Option<Finder>,
    /// By library folder and path as written.
    known: HashMap<(Vec<u8>, Vec<u8>), Vec<u8>>,
    /// The checksum of each copy so far, by its name in lower case, since some file systems ignore case.
    copies: HashMap<Vec<u8>, (usize, u32)>,
}

/// The contents of a copy, and the name that it would like.
struct Copy {
    bytes: Vec<u8>,
    name: PathBuf,
}

impl Export<'_> {
    /// The path by which the output should name one of a material's maps.
    pub(super) fn texture_reference(&mut self, mesh: &Mesh, material: &Material, map: TextureMap) -> Result<Vec<u8>> {
        let shows = |keyword: &&str| material.map(keyword).is_some_and(|own| own.path() == map.path());
        let light = if ["map_Kd", "map_Ke", "map_Ka", "map_Ks"].iter().any(shows) { Light::Srgb } else { Light::Data };
        self.reference(&mesh.assets, Sought::texture_of(material), material.folder(), map.path(), light)
    }

    /// The same for the path of an OBJ8's statement.
    pub(super) fn reference_to(&mut self, resolver: &Resolver, keyword: &str, written: &[u8]) -> Result<Vec<u8>> {
        let light =
            if matches!(keyword, "TEXTURE" | "TEXTURE_LIT" | "TEXTURE_DRAPED") { Light::Srgb } else { Light::Data };
        self.reference(resolver, Sought::XPlaneTexture, b"", written, light)
    }

    /// A texture that cannot be reached keeps its path as written, with a warning.
    fn reference(
        &mut self,
        resolver: &Resolver,
        sought: Sought,
        folder: &[u8],
        written: &[u8],
        light: Light,
    ) -> Result<Vec<u8>> {
        let key = (folder.to_vec(), written.to_vec());
        if let Some(known) = self.references.known.get(&key) {
            return Ok(known.clone());
        }
        let finder = self.references.finder.get_or_insert_with(|| Finder::new(resolver));
        let (tiles, files): (Vec<u32>, Vec<Found>) = finder.find_tiles(sought, folder, written).into_iter().unzip();
        finder.report(written, files.first(), &mut self.warnings);
        let reference = match self.reach(&files, light)? {
            Some(first) if is_tiled(written) => tiled_path(&first, tiles[0]),
            Some(path) => path,
            None if folder.is_empty() || is_absolute(written) => written.to_vec(),
            None => [folder, &portable(written)].concat(),
        };
        Ok(self.references.known.entry(key).or_insert(reference).clone())
    }

    /// The path from the output to the first of `files`, which are a texture or its tiles. `None` if there is no way.
    pub(super) fn reach(&mut self, files: &[Found], light: Light) -> Result<Option<Vec<u8>>> {
        let Some(first) = files.first() else { return Ok(None) };
        let needs_copy = self.settings.copy_textures || files.iter().any(|file| self.is_too_large(file));
        if self.is_stream() {
            if needs_copy {
                self.warnings.add(WarningKind::UnusedOption, None, || "no texture can be put beside a stream".into());
            }
            return Ok(None);
        }
        if needs_copy {
            return self.copy(files, light);
        }
        let path = first.asset.on_disk().and_then(|file| path_between(folder_of(self.path), file));
        if path.is_none() {
            let shown = first.asset.shown();
            let message = || format!("the texture `{shown}` is in no folder, so the output cannot point to it");
            self.warnings.add(WarningKind::MissingTexture, None, message);
            self.warnings.suggest(WarningKind::MissingTexture, &["copy_textures"]);
        }
        Ok(path)
    }

    fn is_too_large(&self, file: &Found) -> bool {
        let passes =
            |most: u32| images::inspect(&file.asset).is_ok_and(|own| own.size.iter().any(|&side| side > most as usize));
        self.settings.max_texture.is_some_and(|most| passes(most.get()))
    }

    /// Only a real image is copied, so that a path cannot pull any other file into the output's folder.
    fn contents_of_copy(&self, file: &Found, light: Light) -> io::Result<Copy> {
        let header = images::inspect(&file.asset)?;
        let name = Path::new(file.asset.path().file_name().unwrap_or_default());
        let Some(most) = self.settings.max_texture.filter(|_| self.is_too_large(file)) else {
            return Ok(Copy { bytes: crate::assets::clean::clean(&file.asset.read(LARGEST_FILE)?)?.0, name: name.to_owned() });
        };
        let pixels = images::decode(&file.asset)?.shrunk(most.get() as usize, light).map_err(io::Error::other)?;
        let name = if header.kind == Kind::Other { name.with_extension("png") } else { name.to_owned() };
        Ok(Copy { bytes: images::encode(&pixels, header.kind)?, name })
    }

    /// Nothing is replaced: a name that another picture has gets a number, which tiles share.
    fn copy(&mut self, files: &[Found], light: Light) -> Result<Option<Vec<u8>>> {
        // Other conversions into this folder must see the names that are taken here.
        self.take_turn()?;
        let mut copies = Vec::new();
        for file in files {
            self.control.check_cancelled()?;
            match self.contents_of_copy(file, light) {
                Ok(copy) => copies.push(copy),
                Err(error) => {
                    super::looks::warn_unusable(file, &error, &mut self.warnings);
                    return Ok(None);
                }
            }
            file.warn_if_outside(&mut self.warnings);
        }
        let path_of = |copy: &Copy, number: u32| self.path.with_file_name(numbered(&copy.name, number));
        let identity = |copy: &Copy| (copy.bytes.len(), crc32fast::hash(&copy.bytes));
        let fits = |copy: &Copy, number: u32| {
            let path = path_of(copy, number);
            match self.references.copies.get(&file_name(&path).to_ascii_lowercase()) {
                Some(&known) => known == identity(copy),
                None => path != self.path && (path.symlink_metadata().is_err() || holds(&path, &copy.bytes)),
            }
        };
        let number = (0..).find(|&number| copies.iter().all(|copy| fits(copy, number)));
        let number = number.ok_or_else(|| Error::invalid("no name is free for the copy of a texture"))?;
        let paths: Vec<PathBuf> = copies.iter().map(|copy| path_of(copy, number)).collect();
        for (copy, path) in copies.iter().zip(&paths) {
            let is_new = self.references.copies.insert(file_name(path).to_ascii_lowercase(), identity(copy)).is_none();
            if is_new && path.symlink_metadata().is_err() {
                let mut output = self.create(path)?;
                output.write_at(&copy.bytes, 0)?;
                output.close()?;
                self.outputs.insert(0, output);
            }
        }
        Ok(Some(file_name(&paths[0]).to_vec()))
    }

    /// The mesh as a dump should hold it. Its bytes must not depend on where the input lay, so paths stay as written,
    /// unless copies are made.
    pub fn for_dump(&mut self, mesh: &Mesh) -> Result<Mesh> {
        let mut mesh = mesh.clone();
        if mesh.assets.implied_material().is_some() {
            self.warn_lost("dump", &["the library's material that no face names"]);
        }
        if self.is_stream() {
            return Ok(mesh);
        }
        if !self.settings.copy_textures && self.settings.max_texture.is_none() {
            self.warn_of_stranded_textures(&mesh);
            return Ok(mesh);
        }
        let materials = mesh.materials().iter().map(|material| {
            let paths = material.maps().map(|map| self.texture_reference(&mesh, material, map));
            Ok(material.with_paths(&paths.collect::<Result<Vec<_>>>()?).in_folder(b""))
        });
        let materials = materials.collect::<Result<_>>()?;
        mesh.set_materials(materials).map(|()| mesh)
    }

    fn warn_of_stranded_textures(&mut self, mesh: &Mesh) {
        let home = Home { folder: Some(folder_of(self.path).to_owned()), ..Home::default() };
        let mut finders = None;
        for (sought, folder, path) in named_textures(mesh.materials()) {
            let finders = finders.get_or_insert_with(|| {
                [Finder::new(&mesh.assets), Finder::new(&Resolver::new(&Default::default(), home.clone()))]
            });
            let [now, later] =
                finders.each_mut().map(|finder| finder.find_tiles(sought, folder, path).into_iter().next());
            let Some((_, now)) = now else { continue };
            if !later.is_some_and(|(_, later)| later.identity == now.identity || is_copy(&later, &now)) {
                let message = || {
                    format!(
                        "the dump keeps the path {}, which from its folder no longer leads to the texture",
                        quoted(path)
                    )
                };
                self.warnings.add(WarningKind::MissingTexture, None, message);
                self.warnings.suggest(WarningKind::MissingTexture, &["copy_textures"]);
            }
        }
    }
}

fn is_copy(copy: &Found, original: &Found) -> bool {
    copy.asset.on_disk().is_some_and(|path| original.asset.read(LARGEST_FILE).is_ok_and(|bytes| holds(path, &bytes)))
}

fn holds(path: &Path, bytes: &[u8]) -> bool {
    path.metadata().is_ok_and(|own| own.is_file() && own.len() == bytes.len() as u64)
        && std::fs::read(path).is_ok_and(|own| own == bytes)
}

/// `wood.png`, then `wood_1.png`.
fn numbered(name: &Path, number: u32) -> OsString {
    if number == 0 {
        return name.into();
    }
    let mut numbered = name.file_stem().unwrap_or_default().to_owned();
    numbered.push(format!("_{number}."));
    numbered.push(name.extension().unwrap_or("image".as_ref()));
    numbered
}

/// The way from `folder` to `file`, with `/` between its parts. Between two drives it is absolute.
fn path_between(folder: &Path, file: &Path) -> Option<Vec<u8>> {
    let from = folder.canonicalize().ok()?;
    let to = folder_of(file).canonicalize().ok()?.join(file.file_name()?);
    let shares_root = from.components().next() == to.components().next();
    Some(to_bytes(&pathdiff::diff_paths(&to, from).filter(|_| shares_root).unwrap_or(to)))
}
