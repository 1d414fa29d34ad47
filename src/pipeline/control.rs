//! The caller's say over running work: threads, progress and cancellation.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::{Error, ErrorKind, Result};

/// A phase of long work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stage {
    /// Reading the input. Progress counts its bytes, before any decompression.
    Reading,
    /// Writing the output. Progress counts pieces of it.
    Writing,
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
        match (&self.pool, self.threads) {
            (Some(pool), 0) => Ok((self.pool.clone(), pool.current_num_threads())),
            (Some(pool), threads) => Ok((self.pool.clone(), threads.min(pool.current_num_threads()))),
            (None, 0) => Ok((None, rayon::current_num_threads())),
            (None, threads) if threads == 1 || threads <= rayon::current_num_threads() => Ok((None, threads)),
            (None, threads) => Ok((Some(Arc::new(new_pool(threads)?)), threads)),
        }
    }

    /// Runs `work`, whose parallel iterators then use the caller's choice of threads.
    pub fn install<R: Send>(&self, work: impl FnOnce() -> Result<R> + Send) -> Result<R> {
        match (&self.pool, self.threads) {
            (Some(pool), _) => pool.install(work),
            (None, threads) if threads == 0 || threads == rayon::current_num_threads() => work(),
            (None, threads) => new_pool(threads)?.install(work),
        }
    }

    /// Like [`Self::install`], for work that stays on the calling thread when `size` is small.
    pub fn install_for<R: Send>(&self, size: usize, work: impl FnOnce() -> Result<R> + Send) -> Result<R> {
        if size < 1 << 16 { work() } else { self.install(work) }
    }

    /// Does `work` on each item, in parallel.
    pub fn for_each<T: Send>(
        &self,
        mut items: impl Iterator<Item = T>,
        work: impl Fn(T) -> Result<()> + Sync,
    ) -> Result<()> {
        let commit = |(): &mut ()| Ok(ControlFlow::Continue(()));
        self.run(usize::MAX, || Ok(items.next()), |item, ()| work(item), commit, |()| Ok(()))
    }
}

fn new_pool(threads: usize) -> Result<ThreadPool> {
    let pool = ThreadPoolBuilder::new().num_threads(threads).build();
    pool.map_err(|error| Error::io("start threads", std::io::Error::other(error)))
}
