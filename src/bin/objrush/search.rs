//! Finds the meshes in folders.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use objrush::InputFormat;
use walkdir::{DirEntry, WalkDir};

use crate::files::is_stream;
use crate::terminal::{self, Failure, counted, shown_path};

/// Extensions that a mesh can have, but that most often belong to other files.
const AMBIGUOUS: [&str; 3] = ["zip", "csv", "txt"];

/// A file to work on.
#[derive(Clone)]
pub struct Entry {
    pub path: PathBuf,
    /// Its path within the folder that it was found in, or its name.
    pub relative: PathBuf,
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

/// The path without `.gz` or `.zst`.
pub fn uncompressed(path: &Path) -> PathBuf {
    if matches!(&*extension(path), "gz" | "zst") { path.with_extension("") } else { path.to_owned() }
}

fn may_be_mesh(path: &Path) -> bool {
    InputFormat::from_path(path).is_some() || AMBIGUOUS.contains(&&*extension(path))
}

/// The files, and the meshes in the folders, in a fixed order. `include` has further extensions to look for, or `all`.
/// `skipped` is a folder not to search.
pub fn expand(paths: &[PathBuf], include: &[String], skipped: Option<&Path>) -> Result<Vec<Entry>, Failure> {
    let skipped = skipped.and_then(|folder| folder.canonicalize().ok());
    let mut entries = Vec::new();
    for root in paths {
        if root.is_dir() {
            entries.extend(search(root, include, skipped.as_deref()));
        } else {
            let name = if is_stream(root) { "stdin".as_ref() } else { root.file_name().unwrap_or_default() };
            entries.push(Entry { path: root.clone(), relative: name.into() });
        }
    }
    if entries.is_empty() { Err(Failure::Other("there are no files to work on".into())) } else { Ok(entries) }
}

fn search(root: &Path, include: &[String], skipped: Option<&Path>) -> Vec<Entry> {
    let is_included = |word: &str| include.iter().any(|own| own == word);
    let is_skipped = |entry: &DirEntry| {
        let is_inner_folder = entry.depth() > 0 && entry.file_type().is_dir();
        skipped.is_some_and(|skipped| is_inner_folder && entry.path().canonicalize().is_ok_and(|real| real == skipped))
    };
    // A pipe in a folder would never end. A broken link is kept, to be reported.
    let is_special =
        |entry: &DirEntry| !entry.file_type().is_file() && entry.path().metadata().is_ok_and(|own| !own.is_file());
    let mut paths = Vec::new();
    let mut passed_over = 0;
    let mut other_extensions = BTreeSet::new();
    for found in WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(|entry| !is_skipped(entry)) {
        match found {
            Ok(entry) if is_special(&entry) => {}
            Ok(entry) => {
                let plain = uncompressed(entry.path());
                let extension = extension(&plain);
                let is_wanted = is_included("all") || !AMBIGUOUS.contains(&&*extension);
                if is_included(&extension) || (is_wanted && may_be_mesh(&plain)) {
                    paths.push(entry.into_path());
                } else if may_be_mesh(&plain) && extension != "txt" {
                    // Text files are in most folders, and hardly ever meshes, so they earn no warning.
                    passed_over += 1;
                    other_extensions.insert(extension);
                }
            }
            // Reading it as a file then fails with the same cause, as its own result.
            Err(error) => paths.push(error.path().unwrap_or(root).to_owned()),
        }
    }
    if passed_over > 0 {
        let files = counted(passed_over, "possible mesh file");
        let extensions = Vec::from_iter(other_extensions).join(",");
        let root = shown_path(root);
        terminal::note(&format!("warning: {root}: passed over {files} (see --include {extensions} or --include all)"));
    } else if paths.is_empty() {
        terminal::note(&format!("warning: {}: no mesh file in this folder", shown_path(root)));
    }
    let entry = |path: PathBuf| Entry { relative: path.strip_prefix(root).unwrap_or(&path).to_owned(), path };
    paths.into_iter().map(entry).collect()
}
