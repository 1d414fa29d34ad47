//! Works on many files at once, and reports on them in order.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc;

use objrush::{BatchInput, Options};

use crate::progress::Bar;
use crate::terminal::{Failure, Outcome, counted};
use crate::truncation;

/// Runs `work` on the files in parallel, and `report` on each result in order. An interruption ends the batch.
pub fn for_each<R: Send>(
    inputs: &[BatchInput],
    options: &Options,
    work: impl Fn(usize, &Options) -> Result<R, Failure> + Sync,
    mut report: impl FnMut(usize, Result<R, Failure>) -> Outcome,
) -> Outcome {
    let work = |index: usize, options: &Options| truncation::watch([&inputs[index].path], || work(index, options));
    let mut report = |index: usize, result: Result<R, Failure>| match result {
        Err(failure) if failure.is_interruption() => Err(failure),
        result => report(index, result),
    };
    let bar = Bar::new();
    if let [_] = inputs {
        let result = work(0, &bar.follow(options.clone()));
        drop(bar);
        return report(0, result);
    }
    bar.count_files(inputs.len());
    let next = AtomicUsize::new(0);
    let claim = || Some(next.fetch_add(1, Relaxed)).filter(|&index| index < inputs.len());
    let (sender, results) = mpsc::channel();
    // These threads are not rayon's, so that its pool stays free to help with a large file.
    std::thread::scope(|scope| {
        for _ in 0..rayon::current_num_threads().min(inputs.len()) {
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
        let mut next_to_report = 0;
        for (index, result) in results {
            waiting.insert(index, result);
            bar.file_done();
            while let Some(result) = waiting.remove(&next_to_report) {
                bar.suspend(|| report(next_to_report, result))?;
                next_to_report += 1;
            }
        }
        Ok(())
    })
}

/// Fails the command if any of its files failed.
pub fn conclude(failed: usize, total: usize) -> Outcome {
    if failed > 0 {
        return Err(Failure::Other(format!("{failed} of {} failed", counted(total as u64, "file"))));
    }
    Ok(())
}
