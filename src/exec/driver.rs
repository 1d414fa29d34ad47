//! Runs tasks through three steps: `work` on any thread, `commit` on the calling thread in the tasks' order, and
//! `finish` on any thread. A load parses a chunk, reserves its place in the arrays, and copies it there.
//!
//! Each task has a *part* to work in. Parts are reused, so that their buffers stay allocated and in the cache.

use std::ops::ControlFlow;
use std::sync::{LazyLock, Mutex};
use std::thread;

use super::Context;
use super::schedule::{CallerSteps, WorkerSteps, lock, schedule};
use crate::diagnostics::error::Result;

/// What a source of tasks has to offer.
pub(crate) enum Next<T> {
    Task(T),
    /// Asking again may block, or needs the results so far, so every open task is finished first.
    Pause,
    End,
}

impl<T> Next<T> {
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Next<U> {
        match self {
            Self::Task(task) => Next::Task(change(task)),
            Self::Pause => Next::Pause,
            Self::End => Next::End,
        }
    }
}

impl Context {
    /// Runs every task of `next` through the three steps, with at most `most_open` under way. The error is that of
    /// the earliest task. `commit` can end the run early.
    pub(crate) fn run<T: Send, P: Default + Send>(
        &self,
        most_open: usize,
        mut next: impl FnMut() -> Result<Option<T>>,
        work: impl Fn(T, &mut P) -> Result<()> + Sync,
        commit: impl FnMut(&mut P) -> Result<ControlFlow<()>>,
        finish: impl Fn(&mut P) -> Result<()> + Sync,
    ) -> Result<()> {
        self.run_with_pauses(most_open, || Ok(next()?.map_or(Next::End, Next::Task)), work, commit, finish)
    }

    /// Like [`Self::run`], for a source of tasks that can [pause](Next::Pause).
    pub(crate) fn run_with_pauses<T: Send, P: Default + Send>(
        &self,
        most_open: usize,
        mut next: impl FnMut() -> Result<Next<T>>,
        work: impl Fn(T, &mut P) -> Result<()> + Sync,
        mut commit: impl FnMut(&mut P) -> Result<ControlFlow<()>>,
        finish: impl Fn(&mut P) -> Result<()> + Sync,
    ) -> Result<()> {
        self.run_erased(most_open, &mut next, &work, &mut commit, &finish)
    }

    /// Takes its steps as trait objects, so that it is compiled once for each pair of types and not for each caller.
    #[inline(never)]
    fn run_erased<T: Send, P: Default + Send>(
        &self,
        most_open: usize,
        next: &mut dyn FnMut() -> Result<Next<T>>,
        work: &(dyn Fn(T, &mut P) -> Result<()> + Sync),
        commit: &mut dyn FnMut(&mut P) -> Result<ControlFlow<()>>,
        finish: &(dyn Fn(&mut P) -> Result<()> + Sync),
    ) -> Result<()> {
        let (pool, threads) = if most_open > 1 { self.pool_and_threads()? } else { (None, 1) };
        let threads = if threads > 4 { threads.min(most_useful_threads()) } else { threads };
        let most_open = if threads == 1 { 1 } else { most_open.min(4 * threads) };
        let tasks = empty_slots::<T>(most_open);
        let parts = empty_slots::<Box<P>>(most_open);
        let workers = WorkerSteps {
            work: &|task, part| {
                let task = lock(&tasks[task]).take().expect("a task is worked on once");
                work(task, lock(&parts[part]).get_or_insert_default())
            },
            finish: &|part| finish(lock(&parts[part]).get_or_insert_default()),
        };
        let caller = CallerSteps {
            next: &mut |slot| Ok(next()?.map(|task| *lock(&tasks[slot]) = Some(task))),
            commit: &mut |part| {
                self.check_cancelled()?;
                commit(lock(&parts[part]).get_or_insert_default())
            },
        };
        schedule(pool.as_deref(), threads, most_open, workers, caller)
    }
}

fn empty_slots<T>(count: usize) -> Vec<Mutex<Option<T>>> {
    (0..count).map(|_| Mutex::new(None)).collect()
}

/// A few threads a core help where reads are slow. More only push each other's buffers out of the cache.
fn most_useful_threads() -> usize {
    static MOST: LazyLock<usize> =
        LazyLock::new(|| thread::available_parallelism().map_or(usize::MAX, |cores| 4 * cores.get()));
    *MOST
}
