//! Finds the meshes of a delivery that comes as a folder or a zip archive of tiles.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::batch::FileSelection;
use super::options::Options;
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::printable::printable_path;
use crate::mesh::format::without_compression;
use crate::read::input::{Raw, Source};

/// One mesh to merge.
pub(super) struct MergeInput<'a> {
    pub source: Source<'a>,
    /// Its name in the archive that `source` is, if that holds several.
    pub entry: Option<String>,
}

impl MergeInput<'_> {
    /// `tiles/a.obj.gz` gives `a`.
    pub fn object_name(&self) -> Vec<u8> {
        let path = without_compression(Path::new(self.entry.as_deref().unwrap_or(self.source.name())));
        path.file_stem().unwrap_or(path.as_os_str()).as_encoded_bytes().to_vec()
    }
}

impl Options {
    /// Replaces each folder, and each archive of several meshes, by those meshes. Fails if `output` is one of
    /// them.
    pub(super) fn merge_inputs<'a>(
        &self,
        sources: Vec<Source<'a>>,
        output: Option<&Path>,
    ) -> Result<Vec<MergeInput<'a>>> {
        let mut inputs = Vec::new();
        for source in sources {
            if let Some(folder) = source.as_path().filter(|path| path.is_dir()) {
                let tiles = tiles_in_folder(folder, output).map_err(|error| error.in_path(folder))?;
                inputs.extend(tiles.into_iter().map(|path| MergeInput { source: Source::path(path), entry: None }));
                continue;
            }
            let entries = self.tiles_in_archive(&source).map_err(|error| error.in_file(source.name()))?;
            if entries.len() < 2 {
                inputs.push(MergeInput { source, entry: None });
                continue;
            }
            inputs.extend(
                entries.into_iter().filter_map(|entry| Some(MergeInput { source: source.twin()?, entry: Some(entry) })),
            );
        }
        Ok(inputs)
    }

    /// Empty if the source is no archive, if it can be read only once, or if the caller has named an entry.
    fn tiles_in_archive(&self, source: &Source) -> Result<Vec<String>> {
        let Some(twin) = source.twin().filter(|_| self.input.entry.is_none()) else { return Ok(Vec::new()) };
        let scratch = || self.context.scratch_folder().unwrap_or_default();
        let Some(archive) = Raw::open(twin, self.input.io)?.archive(self.assets.encoding, scratch, &self.context)?
        else {
            return Ok(Vec::new());
        };
        let mut names: Vec<String> = archive.names().iter().filter(|name| is_tile(name.as_ref())).cloned().collect();
        names.sort_by(|a, b| Path::new(a).cmp(Path::new(b)));
        refuse_overlap(names.iter().map(Path::new))?;
        Ok(names)
    }
}

fn is_tile(path: &Path) -> bool {
    let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    !is_hidden && FileSelection::of(path, &[""; 0]) == FileSelection::Selected
}

fn tiles_in_folder(folder: &Path, output: Option<&Path>) -> Result<Vec<PathBuf>> {
    if folder.join("tileset.json").is_file() {
        let error = Error::invalid("the folder is a 3D Tiles tileset, whose levels of detail would lie on each other");
        return Err(error.with_help("name the files to merge"));
    }
    let is_output = |path: &Path| output.is_some_and(|output| same_file::is_same_file(path, output).unwrap_or(false));
    let mut tiles = Vec::new();
    for entry in WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| !entry.file_type().is_dir() || !is_output(entry.path()))
    {
        let path = entry.map_err(|error| Error::io("search the folder", error.into()))?.into_path();
        // A broken link is kept, so that reading it reports the missing tile.
        if is_tile(&path) && path.metadata().map_or(true, |own| own.is_file()) {
            tiles.push(path);
        }
    }
    if let Some(path) = tiles.iter().find(|path| is_output(path)) {
        let message = format!("the output {} is one of the meshes in this folder", printable_path(path));
        return Err(Error::invalid(message).with_help("write it outside the folder, or remove it first"));
    }
    if tiles.is_empty() {
        return Err(Error::invalid("the folder holds no mesh"));
    }
    refuse_overlap(tiles.iter().map(PathBuf::as_path))?;
    Ok(tiles)
}

/// Fails if two files are one tile in different formats or at different levels of detail, which a merge would double.
fn refuse_overlap<'a>(paths: impl Iterator<Item = &'a Path>) -> Result<()> {
    let mut seen: HashMap<(Option<&Path>, String), (&Path, String)> = HashMap::new();
    for path in paths {
        let name = without_compression(path);
        let stem = name.file_stem().unwrap_or_default().to_string_lossy();
        // ContextCapture and DJI Terra name the pieces of a level `Tile_+000_+001_L19_002`.
        let levelled = stem.rsplit_once("_L").and_then(|(tile, rest)| {
            let level = rest.split('_').next().filter(|level| level.parse::<u8>().is_ok())?;
            Some((tile, level.to_owned()))
        });
        let (tile, variant) =
            levelled.unwrap_or((&stem, path.file_name().unwrap_or_default().to_string_lossy().into()));
        let (first, first_variant) = seen.entry((path.parent(), tile.to_owned())).or_insert((path, variant.clone()));
        if *first_variant != variant {
            let [first, second] = [*first, path].map(printable_path);
            let message = format!("{first} and {second} seem to be the same tile, in two formats or levels of detail");
            return Err(Error::invalid(message).with_help("name the files to merge"));
        }
    }
    Ok(())
}
