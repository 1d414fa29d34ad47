//! Paths on the command line that may be standard streams.

use std::fs::File;
use std::io;
use std::path::Path;

use objrush::{ErrorKind, Options, Source, Summary};

use crate::advice;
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
        let written = write(bar.follow(options), path);
        drop(bar);
        if let Some(done) = written.as_ref().ok().and_then(Summary::simplification) {
            terminal::note(&crate::info::describe_simplification(done));
        }
        written
    };
    if !is_stream(output) {
        terminal::warn(write(output)?.warnings());
        return Ok(());
    }
    let write_renamed = |path: &Path| -> Outcome {
        let renamed = |message: String| message.replace(&terminal::shown_path(path), "<stdout>");
        let summary = write(path).map_err(|error| match error.kind() {
            ErrorKind::Cancelled => error.into(),
            _ => Failure::Other(renamed(advice::error(&error))),
        })?;
        summary.warnings().iter().for_each(|warning| terminal::note(&renamed(advice::warning(warning))));
        Ok(())
    };
    let descriptor = Path::new("/dev/fd/1");
    if cfg!(unix) && descriptor.exists() {
        return write_renamed(descriptor);
    }
    // Formats are not written front to back, so they pass through a file.
    let folder =
        tempfile::tempdir().map_err(|error| Failure::Other(format!("cannot make a temporary folder: {error}")))?;
    let path = folder.path().join("stdout");
    write_renamed(&path)?;
    let mut file = File::open(&path).map_err(output_failure)?;
    // The open file outlives its name, so an interruption of the copy leaves nothing behind.
    drop(folder);
    io::copy(&mut file, &mut io::stdout().lock())
        .and_then(|_| io::Write::flush(&mut io::stdout()))
        .map_err(output_failure)
}
