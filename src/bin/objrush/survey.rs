//! What a batch must know of all its inputs before it converts any.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::LazyLock;

use objrush::{ErrorKind, Options, Origin, Summary};

use crate::search::Entry;
use crate::terminal::{self, Failure, shown_path};
use crate::{batch, truncation};

/// Only a regular file can be read twice.
fn regular(entries: &[Entry]) -> Vec<Entry> {
    entries.iter().filter(|entry| !crate::files::is_stream(&entry.path) && entry.path.is_file()).cloned().collect()
}

/// Gives all inputs the origin of the first that has one under `--origin auto`, be it recorded or computed.
pub fn share_origin(entries: &[Entry], options: Options) -> Result<Options, Failure> {
    let lenient = options.clone().strict(false);
    for entry in regular(entries) {
        let peek = |options: &Options| {
            let until_placed = |batch: &objrush::Batch| {
                let mut positions = (0..).map_while(|index| batch.positions().get(index));
                let is_placed = positions.any(|own| own.iter().all(|value| value.is_finite()));
                if is_placed { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            };
            Ok(options.stream(&entry.path, until_placed)?.origin())
        };
        match truncation::isolate(&entry.path, &lenient, peek) {
            Ok(Some(origin)) => return Ok(options.origin(Origin::At(origin))),
            Err(failure) if failure.is_interruption() => return Err(failure),
            // A bad input gets its verdict when its turn comes.
            _ => {}
        }
    }
    Ok(options)
}

/// Gives the outputs that need an origin to fit f32 that of the first input that needs one.
pub fn with_batch_origin(entries: &[Entry], options: Options) -> Options {
    let (entries, reader) = (entries.to_vec(), options.clone().strict(false));
    let origin = LazyLock::new(move || {
        // A bad input gets its verdict when its turn comes.
        regular(&entries).iter().find_map(|entry| reader.summarize(&entry.path).ok()?.origin_for_f32())
    });
    options.batch_origin(move || *origin)
}

/// The libraries and textures that any of the inputs names, bad inputs too as far as they can be read.
pub fn named_files(entries: &[Entry], options: &Options) -> Result<BTreeSet<PathBuf>, Failure> {
    let entries = regular(entries);
    let of_entry = |index: usize, options: &Options| {
        let path = &entries[index].path;
        let summary = match options.summarize(path) {
            Err(error) if matches!(error.kind(), ErrorKind::Syntax | ErrorKind::Index) => {
                options.clone().skip_invalid(true).summarize(path)
            }
            other => other,
        };
        Ok(summary?.named_files())
    };
    let mut named = BTreeSet::new();
    batch::for_each(&entries, &options.clone().strict(false), of_entry, |_, files| {
        named.extend(files.unwrap_or_default());
        Ok(())
    })?;
    Ok(named)
}

/// Notices outputs that do not line up.
#[derive(Default)]
pub struct Origins {
    /// The first output's, and the first that differs from it, each with its input.
    seen: Vec<(Option<[f64; 3]>, String)>,
}

impl Origins {
    /// `None` for a mesh without a place.
    pub fn of(summary: &Summary) -> Option<Option<[f64; 3]>> {
        summary.bounds().map(|_| summary.origin())
    }

    pub fn add(&mut self, origin: Option<[f64; 3]>, entry: &Entry) {
        if self.seen.len() < 2 && self.seen.iter().all(|seen| seen.0 != origin) {
            self.seen.push((origin, shown_path(&entry.path)));
        }
    }

    pub fn warn(&self) {
        let described = |(origin, input): &(Option<[f64; 3]>, String)| match origin {
            Some([x, y, z]) => format!("{x},{y},{z} for {input}"),
            None => format!("none for {input}"),
        };
        if let [first, other] = &self.seen[..] {
            terminal::note(&format!(
                "warning: the origins differ ({}, {}), so the outputs' coordinates do not line up (see --origin shared)",
                described(first),
                described(other)
            ));
        }
    }
}
