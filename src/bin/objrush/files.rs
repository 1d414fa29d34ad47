//! Paths on the command line: standard streams, folders, and work on many files at once.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc;

use objrush::{ErrorKind, Options, Source, Summary};
use walkdir::WalkDir;

use crate::progress::Bar;
use crate::terminal::{self, Failure, Outcome, output_failure};

pub fn is_stream(path: &Path) -> bool {
    path == Path::new("-")
}

pub fn source(path: &Path) -> Source<'static> {
    if is_stream(path) { Source::stdin() } else { Source::path(path) }
}

/// Lets `write` fill `output`, which may be standard output, and shows its progress and warnings.
pub fn write_to(
    output: &Path,
    options: Options,
    write: impl FnOnce(Options, &Path) -> objrush::Result<Summary>,
) -> Outcome {
    let write = |path: &Path| {
        let bar = Bar::new();
        write(bar.follow(options), path)
    };
    if !is_stream(output) {
        terminal::warn(write(output)?.warnings());
        return Ok(());
    }
    // Formats are not written front to back, so they pass through a file.
    let folder =
        tempfile::tempdir().map_err(|error| Failure::Other(format!("cannot make a temporary folder: {error}")))?;
    let path = folder.path().join("stdout");
    let renamed = |message: String| message.replace(&terminal::shown_path(&path), "<stdout>");
    let summary = write(&path).map_err(|error| match error.kind() {
        ErrorKind::Cancelled => error.into(),
        _ => Failure::Other(renamed(error.to_string())),
    })?;
    summary.warnings().iter().for_each(|warning| terminal::note(&renamed(format!("warning: {warning}"))));
    let mut file = File::open(&path).map_err(output_failure)?;
    // The open file outlives its name, so an interruption of the copy leaves nothing behind.
    drop(folder);
    io::copy(&mut file, &mut io::stdout().lock())
        .and_then(|_| io::Write::flush(&mut io::stdout()))
        .map_err(output_failure)
}

/// A file to work on.
pub struct Entry {
    pub path: PathBuf,
    /// Its path within the folder that it was found in, or its name.
    pub relative: PathBuf,
}

/// The path without `.gz` or `.zst`.
pub fn uncompressed(path: &Path) -> PathBuf {
    if has_extension(path, &["gz", "zst"]) { path.with_extension("") } else { path.to_owned() }
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}

/// The files, and the meshes in the folders, in a fixed order. `skipped` is a folder not to search.
pub fn expand(paths: &[PathBuf], skipped: Option<&Path>) -> Result<Vec<Entry>, Failure> {
    let (mut entries, skipped) = (Vec::new(), skipped.and_then(|folder| folder.canonicalize().ok()));
    for root in paths {
        if !root.is_dir() {
            let name = if is_stream(root) { "stdin".as_ref() } else { root.file_name().unwrap_or_default() };
            entries.push(Entry { path: root.clone(), relative: name.into() });
            continue;
        }
        let is_skipped = |entry: &walkdir::DirEntry| {
            skipped.is_some()
                && entry.depth() > 0
                && entry.file_type().is_dir()
                && entry.path().canonicalize().ok() == skipped
        };
        let before = entries.len();
        for found in WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(|entry| !is_skipped(entry)) {
            let path = match found {
                // A pipe in a folder would never end. A broken link is kept, to be reported.
                Ok(entry)
                    if !entry.file_type().is_file()
                        && entry.path().metadata().is_ok_and(|target| !target.is_file()) =>
                {
                    continue;
                }
                Ok(entry) if !has_extension(&uncompressed(entry.path()), &["obj", "rush", "safetensors"]) => continue,
                Ok(entry) => entry.into_path(),
                // Reading it as a file then fails with the same cause, as its own result.
                Err(error) => error.path().unwrap_or(root).to_owned(),
            };
            entries.push(Entry { relative: path.strip_prefix(root).unwrap_or(&path).to_owned(), path });
        }
        if entries.len() == before {
            terminal::note(&format!(
                "warning: {}: no .obj, .rush or .safetensors file in this folder",
                terminal::shown_path(root)
            ));
        }
    }
    if entries.is_empty() { Err(Failure::Other("there are no files to work on".into())) } else { Ok(entries) }
}

/// Runs `work` on the files in parallel, and `report` on each result in order.
pub fn for_each<R: Send>(
    entries: &[Entry],
    options: Options,
    work: impl Fn(usize, &Options) -> R + Sync,
    mut report: impl FnMut(usize, R) -> Outcome,
) -> Outcome {
    let bar = Bar::new();
    if let [_] = entries {
        let result = work(0, &bar.follow(options));
        drop(bar);
        return report(0, result);
    }
    bar.count_files(entries.len());
    let (next, (sender, results)) = (AtomicUsize::new(0), mpsc::channel());
    // Plain threads take the files, so the pool stays free to help with a large one.
    std::thread::scope(|scope| {
        for _ in 0..rayon::current_num_threads().min(entries.len()) {
            let (sender, next, work, options) = (sender.clone(), &next, &work, &options);
            let claim = move || Some(next.fetch_add(1, Relaxed)).filter(|&index| index < entries.len());
            let worker = move || {
                std::iter::from_fn(claim).try_for_each(|index| sender.send((index, work(index, options)))).is_ok()
            };
            std::thread::Builder::new()
                .spawn_scoped(scope, worker)
                .map_err(|error| Failure::Other(format!("cannot start threads: {error}")))?;
        }
        drop(sender);
        let (mut waiting, mut turn) = (BTreeMap::new(), 0);
        for (index, result) in results {
            waiting.insert(index, result);
            bar.file_done();
            while let Some(result) = waiting.remove(&turn) {
                bar.suspend(|| report(turn, result))?;
                turn += 1;
            }
        }
        Ok(())
    })
}

/// The closing verdict of work on many files.
pub fn conclude(failed: usize, total: usize) -> Outcome {
    if failed == 0 {
        Ok(())
    } else {
        Err(Failure::Other(format!("{failed} of {} failed", terminal::counted(total as u64, "file"))))
    }
}
