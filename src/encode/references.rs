//! How an output that only names its textures reaches them: by a path from its folder, or by a copy beside it.

use std::collections::HashMap;

use super::Encoder;
use super::copies::{copy_texture, must_change};
use crate::assets::images::LARGEST_FILE;
use crate::assets::paths::{is_absolute, is_tiled, portable, tiled_path};
use crate::assets::pixels::Light;
use crate::assets::{Finder, Found, Resolver, Sought};
use crate::diagnostics::error::Result;
use crate::diagnostics::warning::WarningKind;
use crate::mesh::{Material, Mesh, TextureMap};

/// The paths by which one output names its textures. Each texture is looked for and copied only once.
#[derive(Default)]
pub(super) struct TextureReferences {
    finder: Option<Finder>,
    /// By library folder and path as written.
    known: HashMap<(Vec<u8>, Vec<u8>), Vec<u8>>,
}

impl TextureReferences {
    /// The path by which the output should name one of a material's maps.
    pub fn of_map(
        &mut self,
        encoder: &mut Encoder,
        mesh: &Mesh,
        material: &Material,
        map: TextureMap,
    ) -> Result<Vec<u8>> {
        let shows = |keyword: &&str| material.map(keyword).is_some_and(|own| own.path() == map.path());
        let light = if ["map_Kd", "map_Ke", "map_Ka", "map_Ks"].iter().any(shows) { Light::Srgb } else { Light::Data };
        self.reference(encoder, mesh.resolver(), Sought::texture_of(material), material.folder(), map.path(), light)
    }

    /// The path by which the output should name the texture of an OBJ8 statement.
    pub fn of_obj8_statement(
        &mut self,
        encoder: &mut Encoder,
        resolver: &Resolver,
        keyword: &str,
        written: &[u8],
    ) -> Result<Vec<u8>> {
        let light =
            if matches!(keyword, "TEXTURE" | "TEXTURE_LIT" | "TEXTURE_DRAPED") { Light::Srgb } else { Light::Data };
        self.reference(encoder, resolver, Sought::XPlaneTexture, b"", written, light)
    }

    /// A texture that cannot be reached keeps its path as written, with a warning.
    fn reference(
        &mut self,
        encoder: &mut Encoder,
        resolver: &Resolver,
        sought: Sought,
        folder: &[u8],
        written: &[u8],
        light: Light,
    ) -> Result<Vec<u8>> {
        let key = (folder.to_vec(), written.to_vec());
        if let Some(known) = self.known.get(&key) {
            return Ok(known.clone());
        }
        let finder = self.finder.get_or_insert_with(|| Finder::new(resolver));
        let (tiles, files): (Vec<u32>, Vec<Found>) = finder.find_tiles(sought, folder, written).into_iter().unzip();
        finder.report(written, files.first(), encoder.warnings);
        let reference = match path_or_copy(encoder, &files, light)? {
            Some(first) if is_tiled(written) => tiled_path(&first, tiles[0]),
            Some(path) => path,
            None => match resolver.folder_in_input(folder) {
                folder if folder.is_empty() || is_absolute(written) => written.to_vec(),
                folder => [folder, &portable(written)].concat(),
            },
        };
        Ok(self.known.entry(key).or_insert(reference).clone())
    }
}

/// The path from the output to the first of `files`, which are a texture or its tiles. They are copied if need be.
/// `None` if no path can lead to them.
pub(super) fn path_or_copy(encoder: &mut Encoder, files: &[Found], light: Light) -> Result<Option<Vec<u8>>> {
    let Some(first) = files.first() else { return Ok(None) };
    let settings = encoder.settings;
    settings.check_texture_choices()?;
    let is_copy_asked = settings.copy_textures || files.iter().any(|file| must_change(file, settings));
    let Some(sides) = encoder.sink.side_files() else {
        if is_copy_asked {
            encoder.warnings.add(WarningKind::UnusedOption, None, || "no texture can be put beside a stream".into());
        }
        return Ok(None);
    };
    let path = sides.path_to(first);
    let is_readable = path.as_deref().is_some_and(is_portable) && sides.may_read(files);
    if is_copy_asked || !(is_readable || settings.keep_texture_paths) {
        // What cannot be copied, such as an EXR, may still serve another program where it lies.
        return Ok(copy_texture(encoder, files, light)?.or(path));
    }
    if path.is_none() {
        let shown = first.asset.shown();
        let message =
            || format!("the texture `{shown}` is inside a zip archive, a model or memory, so the output needs a copy");
        encoder.warnings.add(WarningKind::MissingTexture, None, message);
        encoder.warnings.suggest(WarningKind::MissingTexture, &["keep_texture_paths"]);
    }
    Ok(path)
}

/// The mesh with texture paths that lead from a dump. A material stays as it is if its paths still lead to its textures.
pub(crate) fn with_paths_for_dump(encoder: &mut Encoder, mesh: &Mesh) -> Result<Mesh> {
    encoder.settings.check_texture_choices()?;
    let mut mesh = mesh.clone();
    let implied = mesh.resolver().implied_material();
    let has_textures = mesh.materials().iter().chain(implied).any(|material| material.maps().next().is_some());
    let Some(sides) = encoder.sink.side_files().filter(|_| has_textures) else { return Ok(mesh) };
    let mut references = TextureReferences::default();
    let mut check = PathCheck {
        from_input: Finder::new(mesh.resolver()),
        from_dump: Finder::new(&sides.resolver()),
        known: HashMap::new(),
    };
    let mut materials = Vec::new();
    for material in mesh.materials().iter().chain(implied) {
        encoder.context.check_cancelled()?;
        if material.maps().all(|map| may_stay(encoder, &mut check, material, map)) {
            materials.push(material.clone());
            continue;
        }
        let paths = material.maps().map(|map| references.of_map(encoder, &mesh, material, map));
        materials.push(material.with_paths(&paths.collect::<Result<Vec<_>>>()?).in_folder(b""));
    }
    if implied.is_some() {
        mesh.set_implied_material(materials.pop());
    }
    if materials != mesh.materials() {
        mesh.set_materials(materials)?;
    }
    Ok(mesh)
}

/// Whether a dump can keep this path as it is written.
fn may_stay<'m>(encoder: &mut Encoder, check: &mut PathCheck<'m>, material: &'m Material, map: TextureMap<'m>) -> bool {
    let (sought, folder, path) = (Sought::texture_of(material), material.folder(), map.path());
    *check.known.entry((folder, path)).or_insert_with(|| {
        let now = check.from_input.find_tiles(sought, folder, path);
        check.from_input.warn_of_refused(None, encoder.warnings);
        if encoder.settings.copy_textures || now.iter().any(|(_, file)| must_change(file, encoder.settings)) {
            return false;
        }
        if encoder.settings.keep_texture_paths {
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
