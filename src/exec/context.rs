//! The one value that tells work how it may run.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::schedule::lock;
use super::storage::block::CAN_MAP;
use super::{Budget, Progress, Stage};
use crate::diagnostics::error::{Error, ErrorKind, Result};

/// What a thread holds in a step that works piece by piece: its piece, the pages mapped for it, and its results.
const BYTES_PER_THREAD: usize = 24_000_000;

/// The caller's threads, progress callback, cancel flag, memory budget and scratch folder. It is cheap to clone.
#[derive(Clone, Default)]
pub(crate) struct Context {
    /// Zero means as many as the pool has.
    pub threads: usize,
    pub pool: Option<Arc<ThreadPool>>,
    pub progress: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
    pub cancel: Option<Arc<AtomicBool>>,
    pub budget: Budget,
    /// Where temporary files go, unless that is the system's temporary folder.
    pub scratch: Option<PathBuf>,
    /// Whether large working arrays go to temporary files.
    is_spilling: bool,
    /// Made when more threads are wanted than the current pool has, and shared by all clones.
    own_pool: Arc<Mutex<Option<Arc<ThreadPool>>>>,
}

impl Context {
    pub fn check_cancelled(&self) -> Result<()> {
        if self.cancel.as_ref().is_some_and(|cancel| cancel.load(Relaxed)) {
            return Err(Error::new(ErrorKind::Cancelled, "cancelled"));
        }
        Ok(())
    }

    pub fn report(&self, stage: Stage, done: u64, total: Option<u64>) {
        if let Some(progress) = &self.progress {
            progress(Progress { stage, done, total });
        }
    }

    /// The same context, for work whose progress the caller should not see.
    pub fn without_progress(&self) -> Self {
        Self { progress: None, ..self.clone() }
    }

    /// The context for the inside of one small task: on the calling thread alone, in memory, and without progress.
    #[cfg(feature = "web")]
    pub fn for_one_task(&self) -> Self {
        Self { threads: 1, is_spilling: false, ..self.without_progress() }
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

    /// The pool to use, where `None` is the current one, and the number of threads to use in it.
    pub(super) fn pool_and_threads(&self) -> Result<(Option<Arc<ThreadPool>>, usize)> {
        let threads = self.thread_count();
        if self.pool.is_some() || threads == 1 || threads <= rayon::current_num_threads() {
            return Ok((self.pool.clone(), threads));
        }
        let mut own_pool = lock(&self.own_pool);
        if own_pool.as_ref().is_none_or(|pool| pool.current_num_threads() < threads) {
            let pool = ThreadPoolBuilder::new().num_threads(threads).build();
            let pool = pool.map_err(|error| Error::io("start threads", std::io::Error::other(error)))?;
            *own_pool = Some(Arc::new(pool));
        }
        Ok((own_pool.clone(), threads))
    }

    /// The same context, with no more threads than the budget can give `bytes` each.
    pub fn for_tasks_of(&self, bytes: usize) -> Self {
        let mut context = self.clone();
        let most = (self.budget.bytes() / bytes.max(1)).max(1);
        if most < self.thread_count() {
            context.threads = most;
        }
        context
    }

    /// The context for steps that work piece by piece, such as cropping, welding and simplifying.
    pub fn for_piecewise_steps(&self) -> Self {
        Self { is_spilling: false, ..self.for_tasks_of(BYTES_PER_THREAD) }
    }

    /// The same context, with its temporary files in `folder` unless the caller chose a folder.
    pub fn or_scratch(&self, folder: &Path) -> Self {
        Self { scratch: Some(self.scratch.as_deref().unwrap_or(folder).to_owned()), ..self.clone() }
    }

    /// Where temporary files go. There is no such folder on a platform without files.
    pub fn scratch_folder(&self) -> Option<PathBuf> {
        CAN_MAP.then(|| self.scratch.clone().unwrap_or_else(std::env::temp_dir))
    }

    /// The same context, with its large working arrays in temporary files or in memory.
    pub fn spilling(&self, is_spilling: bool) -> Self {
        Self { is_spilling, ..self.clone() }
    }

    /// The context for work on `bytes` of arrays. It spills if copies of them could pass the budget.
    pub fn for_arrays_of(&self, bytes: usize) -> Self {
        self.spilling(self.is_spilling || bytes > self.budget.largest_mesh())
    }

    /// The scratch folder, if large working arrays go there.
    pub fn spill_folder(&self) -> Option<PathBuf> {
        if self.is_spilling { self.scratch_folder() } else { None }
    }
}
