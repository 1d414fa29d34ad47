//! The caller's say over running work: threads, progress and cancellation.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::diagnostics::error::{Error, ErrorKind, Result};

/// A phase of long work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stage {
    /// Reading the input. Progress counts its bytes, before any decompression.
    Reading,
    /// Writing the output. Progress counts pieces of it.
    Writing,
    /// Work on a whole mesh, such as triangulating or simplifying. Progress counts pieces, and starts afresh with each step.
    Computing,
}

/// How far a phase has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The phase.
    pub stage: Stage,
    /// The work done.
    pub done: u64,
    /// All the work, unless the input is a pipe.
    pub total: Option<u64>,
}

#[derive(Clone, Default)]
pub(crate) struct Control {
    /// Zero means as many as the pool has.
    pub threads: usize,
    pub pool: Option<Arc<ThreadPool>>,
    pub progress: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
    pub cancel: Option<Arc<AtomicBool>>,
}

impl Control {
    pub fn check_cancelled(&self) -> Result<()> {
        match self.cancel.as_ref().is_some_and(|cancel| cancel.load(Relaxed)) {
            true => Err(Error::new(ErrorKind::Cancelled, "cancelled")),
            false => Ok(()),
        }
    }

    pub fn report(&self, stage: Stage, done: u64, total: Option<u64>) {
        if let Some(progress) = &self.progress {
            progress(Progress { stage, done, total });
        }
    }

    /// The pool to use, where `None` is the current one, and the number of threads to use in it.
    pub(super) fn crew(&self) -> Result<(Option<Arc<ThreadPool>>, usize)> {
        let threads = self.thread_count();
        match self.pool.is_none() && threads > 1 && threads > rayon::current_num_threads() {
            true => Ok((Some(Arc::new(new_pool(threads)?)), threads)),
            false => Ok((self.pool.clone(), threads)),
        }
    }

    /// How many threads may work at once.
    pub fn thread_count(&self) -> usize {
        match (&self.pool, self.threads) {
            (Some(pool), 0) => pool.current_num_threads(),
            (None, 0) => rayon::current_num_threads(),
            (Some(pool), threads) => threads.min(pool.current_num_threads()),
            (None, threads) => threads,
        }
    }

    /// Does `work` on each item in parallel, and hands `take` the results in order, on the calling thread.
    pub fn map_in_order<T: Send, R: Send>(
        &self,
        items: impl IntoIterator<Item = T>,
        work: impl Fn(T) -> Result<R> + Sync,
        mut take: impl FnMut(R) -> Result<()>,
    ) -> Result<()> {
        let mut items = items.into_iter();
        let is_single = items.size_hint().1.is_some_and(|most| most <= 1);
        self.run(
            if is_single { 1 } else { usize::MAX },
            || Ok(items.next()),
            |item, result: &mut Option<R>| work(item).map(|made| *result = Some(made)),
            |result| result.take().map_or(Ok(()), &mut take).map(ControlFlow::Continue),
            |_| Ok(()),
        )
    }

    /// What `work` makes of each item, in order. The error is that of the earliest.
    pub fn map<T: Send, R: Send>(
        &self,
        items: impl IntoIterator<Item = T>,
        work: impl Fn(T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let mut results = Vec::new();
        self.map_in_order(items, work, |result| {
            results.push(result);
            Ok(())
        })?;
        Ok(results)
    }

    pub fn for_each<T: Send>(
        &self,
        items: impl IntoIterator<Item = T>,
        work: impl Fn(T) -> Result<()> + Sync,
    ) -> Result<()> {
        self.map_in_order(items, work, Ok)
    }
}

fn new_pool(threads: usize) -> Result<ThreadPool> {
    let pool = ThreadPoolBuilder::new().num_threads(threads).build();
    pool.map_err(|error| Error::io("start threads", std::io::Error::other(error)))
}
