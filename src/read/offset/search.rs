//! Looks for an offset file beside a mesh and above it, on the disk or in the mesh's archive.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use super::{OffsetFile, parse};
use crate::assets::Home;
use crate::assets::archive::Archive;
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::printable::printable_path;
use crate::mesh::format::{PIX4D_SUFFIX, plain_name};

/// The mesh's own folder and three above it. Tiles usually lie in `Data/Tile_…`, two below their offset file.
const MOST_LEVELS: usize = 4;
/// A folder can hold millions of models, and no delivery's top folder has this many entries.
const MOST_LISTED: usize = 2000;
const MOST_REMEMBERED: usize = 4096;
/// `coords.txt` has a line for each photograph.
const LARGEST_FILE: u64 = 16 << 20;
/// A folder that changed this recently could change again without getting a new time.
const SETTLING_TIME: Duration = Duration::from_secs(3);

const METADATA: &str = "metadata.xml";
const COORDS: &str = "coords.txt";
/// Each of these folders has its program's offset file at the path that follows it.
const SUBFOLDERS: [(&str, &str); 2] = [("odm_georeferencing", ""), ("1_initial", "params")];

/// Finds the nearest offset file of the mesh at `home`. With `is_confined`, only the mesh's own folder is searched.
pub(crate) fn find(home: &Home, is_confined: bool) -> Result<Option<OffsetFile>> {
    let (place, mesh, levels) = match (&home.archive, &home.path) {
        (Some((archive, entry)), _) => (Place::Archive(archive), PathBuf::from(entry), MOST_LEVELS),
        (None, Some(path)) => (Place::Disk, path.clone(), if is_confined { 1 } else { MOST_LEVELS }),
        (None, None) => return Ok(None),
    };
    let mesh_name = plain_name(&mesh);
    // OpenDroneMap's offset is that of `odm_textured_model_geo.obj`. This one has other axes.
    if mesh_name.starts_with("odm_textured_model.") {
        return Ok(None);
    }
    let mut folder = mesh.parent().map(Path::to_owned);
    for _ in 0..levels {
        let Some(current) = folder else { break };
        if let Some(found) = place.search(&current, &mesh_name)? {
            return Ok(Some(found));
        }
        folder = match place {
            Place::Disk if current.file_name().is_none() => Some(current.join("..")),
            _ => current.parent().map(Path::to_owned),
        };
    }
    Ok(None)
}

#[derive(Clone, Copy)]
enum Place<'a> {
    Disk,
    Archive(&'a Archive),
}

impl Place<'_> {
    fn search(self, folder: &Path, mesh_name: &str) -> Result<Option<OffsetFile>> {
        let mut paths = Vec::new();
        for name in self.names_in(folder) {
            match SUBFOLDERS.iter().find(|(subfolder, _)| name.eq_ignore_ascii_case(subfolder)) {
                Some((_, below)) => {
                    let inner = folder.join(&name).join(below);
                    paths.extend(self.names_in(&inner).into_iter().map(|name| inner.join(name)));
                }
                None => paths.push(folder.join(name)),
            }
        }
        // Several Pix4D projects can export to one folder. Each names its files after itself.
        let project = |path: &PathBuf| plain_name(path).strip_suffix(PIX4D_SUFFIX).map(str::to_owned);
        if paths.iter().filter_map(project).count() > 1 {
            let own =
                paths.iter().filter_map(project).filter(|name| mesh_name.starts_with(name)).max_by_key(String::len);
            paths.retain(|path| project(path).is_none() || project(path) == own);
        }
        for path in paths {
            let stated = self.parse(&path).map_err(|error| {
                error
                    .in_path(&path)
                    .with_help("mend the offset file, or have it ignored")
                    .suggesting(&["ignore_offset_file"])
            })?;
            if let Some((offset, crs)) = stated {
                return Ok(Some(OffsetFile { name: printable_path(&path), offset, crs }));
            }
        }
        Ok(None)
    }

    fn parse(self, path: &Path) -> Result<Option<parse::Stated>> {
        let Some(text) = self.text_of(path)? else { return Ok(None) };
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        match name.to_ascii_lowercase().as_str() {
            METADATA => parse::model_metadata(&text),
            COORDS => parse::open_drone_map(&text),
            lower_case => {
                let Some(project) = lower_case.strip_suffix(PIX4D_SUFFIX) else { return Ok(None) };
                let wkt = path.with_file_name(format!("{}_wkt.prj", &name[..project.len()]));
                parse::pix4d(&text, self.text_of(&wkt)?.as_deref())
            }
        }
    }

    /// `None` if there is no regular file of a plausible size.
    fn text_of(self, path: &Path) -> Result<Option<String>> {
        let read = || -> io::Result<Option<Vec<u8>>> {
            match self {
                Self::Archive(archive) => {
                    let index = archive.names().iter().position(|name| Path::new(name) == path);
                    index.map(|index| archive.read(index, LARGEST_FILE)).transpose()
                }
                Self::Disk if fs::metadata(path).is_ok_and(|own| own.is_file() && own.len() <= LARGEST_FILE) => {
                    let mut bytes = Vec::new();
                    File::open(path)?.take(LARGEST_FILE).read_to_end(&mut bytes)?;
                    Ok(Some(bytes))
                }
                Self::Disk => Ok(None),
            }
        };
        let bytes = read().map_err(|error| Error::io("read the offset file", error))?;
        Ok(bytes.map(|bytes| encoding_rs::UTF_8.decode(&bytes).0.into_owned()))
    }

    /// The entries of a folder that are an offset file or lead to one, sorted.
    fn names_in(self, folder: &Path) -> Vec<String> {
        let mut names: Vec<String> = match self {
            Self::Disk => remembered_listing(folder),
            Self::Archive(archive) => {
                let below = archive.names().iter().filter_map(|name| Path::new(name).strip_prefix(folder).ok());
                below
                    .filter_map(|rest| rest.iter().next()?.to_str())
                    .filter(|name| is_wanted(name))
                    .map(Into::into)
                    .collect()
            }
        };
        names.sort();
        names.dedup();
        names
    }
}

fn fixed_names() -> impl Iterator<Item = &'static str> {
    [METADATA, COORDS].into_iter().chain(SUBFOLDERS.map(|(name, _)| name))
}

fn is_wanted(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    // macOS leaves files of this prefix beside the real ones.
    fixed_names().any(|own| own == name) || (name.ends_with(PIX4D_SUFFIX) && !name.starts_with("._"))
}

/// The listing of a folder that has not changed is reused, so that a batch of small models pays little for the search.
fn remembered_listing(folder: &Path) -> Vec<String> {
    static LISTINGS: Mutex<BTreeMap<PathBuf, (SystemTime, Vec<String>)>> = Mutex::new(BTreeMap::new());
    let listings = || LISTINGS.lock().unwrap_or_else(PoisonError::into_inner);
    let Ok(folder) = std::path::absolute(Path::new(".").join(folder)) else { return Vec::new() };
    let Ok(changed) = fs::metadata(&folder).and_then(|own| own.modified()) else { return Vec::new() };
    if let Some((_, names)) = listings().get(&folder).filter(|(known, _)| *known == changed) {
        return names.clone();
    }
    let names = listing(&folder);
    if changed.elapsed().is_ok_and(|age| age > SETTLING_TIME) {
        let mut listings = listings();
        if listings.len() >= MOST_REMEMBERED {
            listings.clear();
        }
        listings.insert(folder, (changed, names.clone()));
    }
    names
}

fn listing(folder: &Path) -> Vec<String> {
    let entries: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().take(MOST_LISTED).collect();
    let names = entries.iter().filter_map(|entry| entry.file_name().into_string().ok());
    let mut names: Vec<String> = names.filter(|name| is_wanted(name)).collect();
    if entries.len() == MOST_LISTED {
        names.extend(fixed_names().filter(|name| folder.join(name).exists()).map(Into::into));
    }
    names
}
