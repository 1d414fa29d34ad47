//! Borrows pool threads without ever waiting for one.
//!
//! A rayon scope waits until each of its tasks has run, which in a busy pool is never. This scope waits only for
//! workers that have started. One that starts later finds the scope closed, and leaves without touching the work.
#![allow(unsafe_code)]

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use rayon::ThreadPool;

type Job<'a> = &'a (dyn Fn() + Sync + 'a);

/// A pointer, since a reference would have to stay valid for as long as a late worker holds the scope.
struct JobPointer(*const (dyn Fn() + Sync));

// SAFETY: it stands for a shared reference to a closure that is `Sync`.
unsafe impl Send for JobPointer {}
// SAFETY: as for `Send`.
unsafe impl Sync for JobPointer {}

struct WorkerScope {
    /// Workers hold the read lock while they work. `None` once the scope is closed.
    job: RwLock<Option<JobPointer>>,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

impl WorkerScope {
    fn run_job(&self) {
        let open = self.job.read().unwrap_or_else(PoisonError::into_inner);
        let Some(JobPointer(job)) = &*open else { return };
        // SAFETY: the scope is open, so `with_scoped_workers` has not returned and still borrows the closure. It cannot return
        // before it has closed the scope, which waits for this read lock.
        let job: Job = unsafe { &**job };
        if let Err(payload) = catch_unwind(AssertUnwindSafe(job)) {
            *self.panic.lock().unwrap_or_else(PoisonError::into_inner) = Some(payload);
        }
    }
}

/// Closes the scope, on a panic too.
struct CloseOnDrop<'a>(&'a WorkerScope);

impl Drop for CloseOnDrop<'_> {
    fn drop(&mut self) {
        *self.0.job.write().unwrap_or_else(PoisonError::into_inner) = None;
    }
}

/// Runs `body`, whose argument asks `pool`, or else the current one, for a thread that calls `job`. A worker's panic is
/// passed on.
pub(super) fn with_scoped_workers<R>(pool: Option<&ThreadPool>, job: Job, body: impl FnOnce(&dyn Fn()) -> R) -> R {
    // SAFETY: only the lifetime changes, and the pointer is used only while the scope is open.
    let pointer = JobPointer(unsafe { std::mem::transmute::<Job<'_>, *const (dyn Fn() + Sync)>(job) });
    let scope = Arc::new(WorkerScope { job: RwLock::new(Some(pointer)), panic: Mutex::new(None) });
    let closer = CloseOnDrop(&scope);
    let result = body(&|| {
        let scope = scope.clone();
        match pool {
            Some(pool) => pool.spawn(move || scope.run_job()),
            None => rayon::spawn(move || scope.run_job()),
        }
    });
    drop(closer);
    let panic = scope.panic.lock().unwrap_or_else(PoisonError::into_inner).take();
    panic.map_or(result, |payload| resume_unwind(payload))
}
