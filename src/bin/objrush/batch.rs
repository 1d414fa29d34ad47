//! Work on many files at once.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc;

use objrush::Options;

use crate::progress::Bar;
use crate::search::Entry;
use crate::terminal::{Failure, Outcome, counted};
use crate::truncation;

/// Runs `work` on the files in parallel, and `report` on each result in order. An interruption ends the batch.
pub fn for_each<R: Send>(
    entries: &[Entry],
    options: &Options,
    work: impl Fn(usize, &Options) -> Result<R, Failure> + Sync,
    mut report: impl FnMut(usize, Result<R, Failure>) -> Outcome,
) -> Outcome {
    let work = |index: usize, options: &Options| {
        truncation::isolate(&entries[index].path, options, |options| work(index, options))
    };
    let mut report = |index: usize, result: Result<R, Failure>| match result {
        Err(failure) if failure.is_interruption() => Err(failure),
        result => report(index, result),
    };
    let bar = Bar::new();
    if let [_] = entries {
        let result = work(0, &bar.follow(options.clone()));
        drop(bar);
        return report(0, result);
    }
    bar.count_files(entries.len());
    let next = AtomicUsize::new(0);
    let claim = || Some(next.fetch_add(1, Relaxed)).filter(|&index| index < entries.len());
    let (sender, results) = mpsc::channel();
    // Plain threads take the files, so the pool stays free to help with a large one.
    std::thread::scope(|scope| {
        for _ in 0..rayon::current_num_threads().min(entries.len()) {
            let sender = sender.clone();
            let worker = move || {
                std::iter::from_fn(claim).try_for_each(|index| sender.send((index, work(index, options)))).is_ok()
            };
            std::thread::Builder::new()
                .spawn_scoped(scope, worker)
                .map_err(|error| Failure::Other(format!("cannot start threads: {error}")))?;
        }
        drop(sender);
        let mut waiting = BTreeMap::new();
        let mut turn = 0;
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
    match failed {
        0 => Ok(()),
        _ => Err(Failure::Other(format!("{failed} of {} failed", counted(total as u64, "file")))),
    }
}
