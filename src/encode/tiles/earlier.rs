//! Tells whether a folder is a tileset and nothing else, so that a new one may replace it.

use std::collections::HashSet;
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use walkdir::WalkDir;

use super::MAIN_FILE;
use crate::assets::paths::normalised;

/// What file managers leave in any folder that they show.
const LITTER: [&str; 3] = [".DS_Store", "Thumbs.db", "desktop.ini"];

#[derive(Deserialize)]
struct EarlierTileset {
    root: EarlierTile,
}

#[derive(Deserialize)]
struct EarlierTile {
    content: Option<EarlierContent>,
    #[serde(default)]
    contents: Vec<EarlierContent>,
    #[serde(default)]
    children: Vec<EarlierTile>,
}

#[derive(Deserialize)]
struct EarlierContent {
    uri: PathBuf,
}

/// Whether the folder has a `tileset.json`, and no file that this does not lead to.
pub(crate) fn is_tileset(folder: &Path) -> bool {
    let mut unnamed = HashSet::new();
    for entry in WalkDir::new(folder).min_depth(1) {
        let Ok(entry) = entry else { return false };
        if entry.file_type().is_dir() || LITTER.iter().any(|&name| entry.file_name() == name) {
            continue;
        }
        match entry.path().strip_prefix(folder) {
            Ok(path) if entry.file_type().is_file() => unnamed.insert(path.to_owned()),
            _ => return false,
        };
    }
    let mut waiting = vec![PathBuf::from(MAIN_FILE)];
    if !unnamed.remove(&waiting[0]) {
        return false;
    }
    while let Some(path) = waiting.pop() {
        let read =
            File::open(folder.join(&path)).ok().and_then(|file| serde_json::from_reader(BufReader::new(file)).ok());
        let Some(EarlierTileset { root }) = read else { return false };
        let mut tiles = vec![root];
        while let Some(tile) = tiles.pop() {
            tiles.extend(tile.children);
            for content in tile.content.into_iter().chain(tile.contents) {
                let named = normalised(&path.with_file_name("").join(content.uri));
                if unnamed.remove(&named) && named.extension().is_some_and(|extension| extension == "json") {
                    waiting.push(named);
                }
            }
        }
    }
    unnamed.is_empty()
}
