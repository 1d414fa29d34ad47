//! Finds the meshes in folders.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use objrush::{BatchInput, FileSelection};
use walkdir::{DirEntry, WalkDir};

use crate::files::is_stream;
use crate::terminal::{self, Failure, counted, shown_path};

/// Lists the files among `paths` and the meshes in the folders among them, in a fixed order. `include` has further
/// extensions to look for, or `all`. The folder `skipped` is not searched.
pub fn expand(paths: &[PathBuf], include: &[String], skipped: Option<&Path>) -> Result<Vec<BatchInput>, Failure> {
    let skipped = skipped.and_then(|folder| folder.canonicalize().ok());
    let mut inputs = Vec::new();
    for root in paths {
        if root.is_dir() {
            inputs.extend(search(root, include, skipped.as_deref()));
        } else {
            let name = if is_stream(root) { "stdin".as_ref() } else { root.file_name().unwrap_or_default() };
            inputs.push(BatchInput { path: root.clone(), relative: name.into() });
        }
    }
    if inputs.is_empty() { Err(Failure::Other("there are no files to work on".into())) } else { Ok(inputs) }
}

fn search(root: &Path, include: &[String], skipped: Option<&Path>) -> Vec<BatchInput> {
    let is_skipped = |entry: &DirEntry| {
        let is_inner_folder = entry.depth() > 0 && entry.file_type().is_dir();
        skipped.is_some_and(|skipped| is_inner_folder && entry.path().canonicalize().is_ok_and(|real| real == skipped))
    };
    // Reading a pipe could block for ever. A broken link is not left out, so that it gets reported.
    let is_special = |entry: &DirEntry| {
        !entry.file_type().is_file() && entry.path().metadata().is_ok_and(|target| !target.is_file())
    };
    let mut paths = Vec::new();
    let mut passed_over = 0;
    let mut other_extensions = BTreeSet::new();
    for found in WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(|entry| !is_skipped(entry)) {
        match found {
            Ok(entry) if is_special(&entry) => {}
            Ok(entry) => match FileSelection::of(entry.path(), include) {
                FileSelection::Selected => paths.push(entry.into_path()),
                FileSelection::PassedOver(extension) => {
                    passed_over += 1;
                    other_extensions.insert(extension);
                }
                FileSelection::Ignored => {}
            },
            // An unreadable folder is listed as an input, so that its error gets a verdict like that of any file.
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
    let entry = |path: PathBuf| BatchInput { relative: path.strip_prefix(root).unwrap_or(&path).to_owned(), path };
    paths.into_iter().map(entry).collect()
}
