//! How an output that only names its textures reaches them: by a path from its folder, or by a copy beside it.

use std::collections::HashMap;
use std::path::Path;

use super::Export;
use crate::assets::images::LARGEST_FILE;
use crate::assets::paths::{is_absolute, is_tiled, portable, tiled_path, to_bytes};
use crate::assets::pixels::Light;
use crate::assets::{Boundary, Finder, Found, Resolver, Sought};
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::warning::WarningKind;
use crate::exec::storage::file::folder_of;
use crate::mesh::{Material, Mesh, TextureMap};

#[derive(Default)]
pub(super) struct References {
    finder: Option<Finder>,
    /// By library folder and path as written.
    known: HashMap<(Vec<u8>, Vec<u8>), Vec<u8>>,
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
            None => match resolver.folder_in_input(folder) {
                folder if folder.is_empty() || is_absolute(written) => written.to_vec(),
                folder => [folder, &portable(written)].concat(),
            },
        };
        Ok(self.references.known.entry(key).or_insert(reference).clone())
    }

    /// The path from the output to the first of `files`, which are a texture or its tiles. `None` if there is no way.
    pub(super) fn reach(&mut self, files: &[Found], light: Light) -> Result<Option<Vec<u8>>> {
        let Some(first) = files.first() else { return Ok(None) };
        self.check_texture_settings()?;
        let is_copy_asked = self.settings.copy_textures || files.iter().any(|file| self.is_too_large(file));
        if self.is_stream() {
            if is_copy_asked {
                self.warnings.add(WarningKind::UnusedOption, None, || "no texture can be put beside a stream".into());
            }
            return Ok(None);
        }
        let folder = folder_of(self.path);
        let path = first.asset.on_disk().and_then(|file| path_between(folder, file));
        let boundary = Boundary::new(&Default::default(), Some(folder));
        let is_readable = path.as_deref().is_some_and(is_portable)
            && files.iter().all(|file| file.real_path().is_some_and(|real| boundary.allows(real)));
        if is_copy_asked || !(is_readable || self.settings.keep_texture_paths) {
            // What cannot be copied, such as an EXR, may still serve another program where it lies.
            return Ok(self.copy(files, light)?.or(path));
        }
        if path.is_none() {
            let shown = first.asset.shown();
            let message = || format!("the texture `{shown}` is in no folder, so only a copy could reach it");
            self.warnings.add(WarningKind::MissingTexture, None, message);
            self.warnings.suggest(WarningKind::MissingTexture, &["keep_texture_paths"]);
        }
        Ok(path)
    }

    fn check_texture_settings(&self) -> Result<()> {
        if self.settings.copy_textures && self.settings.keep_texture_paths {
            let error = Error::invalid("textures cannot both be copied and keep their paths");
            return Err(error.suggesting(&["copy_textures", "keep_texture_paths"]));
        }
        Ok(())
    }

    /// The mesh as a dump should hold it. A material stays as it is if its paths still lead to its textures.
    pub fn for_dump(&mut self, mesh: &Mesh) -> Result<Mesh> {
        self.check_texture_settings()?;
        let mut mesh = mesh.clone();
        let implied = mesh.assets.implied_material();
        let has_textures = mesh.materials().iter().chain(implied).any(|material| material.maps().next().is_some());
        if !has_textures || self.is_stream() {
            return Ok(mesh);
        }
        let mut check = PathCheck {
            from_input: Finder::new(&mesh.assets),
            from_dump: Finder::new(&Resolver::in_folder(folder_of(self.path).to_owned())),
            known: HashMap::new(),
        };
        let mut materials = Vec::new();
        for material in mesh.materials().iter().chain(implied) {
            self.context.check_cancelled()?;
            if material.maps().all(|map| self.may_stay(&mut check, material, map)) {
                materials.push(material.clone());
                continue;
            }
            let paths = material.maps().map(|map| self.texture_reference(&mesh, material, map));
            materials.push(material.with_paths(&paths.collect::<Result<Vec<_>>>()?).in_folder(b""));
        }
        if implied.is_some() {
            mesh.assets.set_implied_material(materials.pop());
        }
        if materials != mesh.materials() {
            mesh.set_materials(materials)?;
        }
        Ok(mesh)
    }

    /// Whether a dump can keep this path as it is written.
    fn may_stay<'m>(&mut self, check: &mut PathCheck<'m>, material: &'m Material, map: TextureMap<'m>) -> bool {
        let (sought, folder, path) = (Sought::texture_of(material), material.folder(), map.path());
        *check.known.entry((folder, path)).or_insert_with(|| {
            let now = check.from_input.find_tiles(sought, folder, path);
            check.from_input.warn_of_refused(None, &mut self.warnings);
            if self.settings.copy_textures || now.iter().any(|(_, file)| self.is_too_large(file)) {
                return false;
            }
            if self.settings.keep_texture_paths {
                return true;
            }
            // The materials of a merge have absolute folders, which would tie the dump to this machine.
            if is_absolute(folder) {
                return false;
            }
            let later = check.from_dump.find_tiles(sought, folder, path);
            now.iter().all(|(tile, now)| later.iter().any(|(own, later)| own == tile && serves_for(later, now)))
        })
    }
}

/// Compares where paths lead from the input with where they will lead from its dump.
struct PathCheck<'m> {
    from_input: Finder,
    from_dump: Finder,
    /// By library folder and path as written.
    known: HashMap<(&'m [u8], &'m [u8]), bool>,
}

/// Whether `later` is the same picture as `now`, and takes no new guess to find.
fn serves_for(later: &Found, now: &Found) -> bool {
    let contents = |file: &Found| file.asset.read(LARGEST_FILE).ok();
    let is_same = || later.identity == now.identity || contents(later).is_some_and(|own| Some(own) == contents(now));
    (now.is_guess || !later.is_guess) && is_same()
}

/// Whether every format can hold the path, and reads it back as the same.
fn is_portable(path: &[u8]) -> bool {
    str::from_utf8(path)
        .is_ok_and(|text| text.trim() == text && !text.contains(|own: char| own.is_control() || own == '\\'))
}

/// The way from `folder` to `file`, with `/` between its parts. Between two drives it is absolute.
fn path_between(folder: &Path, file: &Path) -> Option<Vec<u8>> {
    let from = folder.canonicalize().ok()?;
    let to = folder_of(file).canonicalize().ok()?.join(file.file_name()?);
    let shares_root = from.components().next() == to.components().next();
    Some(to_bytes(&pathdiff::diff_paths(&to, from).filter(|_| shares_root).unwrap_or(to)))
}
