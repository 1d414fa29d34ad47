//! Decides which thread takes which step next. It knows tasks and parts by number only, so it is compiled once.
//!
//! Workers never wait: with nothing to do they return to the pool, and are spawned again later. Only the calling thread sleeps,
//! and only on work that is running, so no pool can deadlock and no core spins.

use std::ops::ControlFlow;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};

use rayon::ThreadPool;

use super::Next;
use super::timing::shared;
use super::workers::with_scoped_workers;
use crate::diagnostics::error::{Error, Result};

/// The steps for any thread. Tasks and parts are numbered below the most that may be open.
pub(super) struct WorkerSteps<'a> {
    pub work: &'a (dyn Fn(usize, usize) -> Result<()> + Sync),
    pub finish: &'a (dyn Fn(usize) -> Result<()> + Sync),
}

/// The steps for the calling thread.
pub(super) struct CallerSteps<'a> {
    pub next: &'a mut dyn FnMut(usize) -> Result<Next<()>>,
    pub commit: &'a mut dyn FnMut(usize) -> Result<ControlFlow<()>>,
}

/// A reusable part, and the thread in whose cache it is.
#[derive(Clone, Copy)]
struct CachedPart {
    part: usize,
    owner: ThreadId,
}

#[derive(Default)]
struct SchedulerState {
    /// How many tasks the source has given.
    issued: usize,
    /// How many tasks a thread has begun to work on.
    started: usize,
    /// The outcome of each task that waits to be committed, by the task's number modulo the most that may be open.
    worked: Vec<Option<(CachedPart, Result<()>)>>,
    /// Parts that wait to be finished.
    committed: Vec<CachedPart>,
    /// Parts that are free for another task.
    spare: Vec<CachedPart>,
    parts_in_use: usize,
    /// Tasks that are issued and not finished.
    open: usize,
    workers: usize,
    caller_sleeps: bool,
    failure: Option<Error>,
    panicked: bool,
}

impl SchedulerState {
    fn has_work(&self) -> bool {
        self.started < self.issued || !self.committed.is_empty()
    }
}

struct Scheduler<'a> {
    state: Mutex<SchedulerState>,
    changed: Condvar,
    steps: WorkerSteps<'a>,
    most_open: usize,
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn schedule(
    pool: Option<&ThreadPool>,
    threads: usize,
    most_open: usize,
    steps: WorkerSteps,
    caller: CallerSteps,
) -> Result<()> {
    if threads == 1 {
        return run_serially(steps, caller);
    }
    let state = SchedulerState { worked: (0..most_open).map(|_| None).collect(), ..SchedulerState::default() };
    let scheduler = Scheduler { state: Mutex::new(state), changed: Condvar::new(), steps, most_open };
    with_scoped_workers(pool, &|| scheduler.run_on_worker(), |spawn_worker| {
        scheduler.run_on_caller(spawn_worker, threads, caller)
    })
}

/// Takes each task through all its steps on the calling thread, with one part.
fn run_serially(WorkerSteps { work, finish }: WorkerSteps, CallerSteps { next, commit }: CallerSteps) -> Result<()> {
    loop {
        match next(0)? {
            Next::Task(()) => shared(|| work(0, 0))?,
            Next::Pause => continue,
            Next::End => return Ok(()),
        }
        if commit(0)?.is_break() {
            return Ok(());
        }
        shared(|| finish(0))?;
    }
}

/// When the caller leaves, or a worker panics, drops the remaining work so that nobody waits for it.
struct StopOnExit<'a> {
    scheduler: &'a Scheduler<'a>,
    always: bool,
}

impl Drop for StopOnExit<'_> {
    fn drop(&mut self) {
        if self.always || thread::panicking() {
            let mut state = lock(&self.scheduler.state);
            state.started = state.issued;
            state.panicked |= thread::panicking();
            self.scheduler.changed.notify_one();
        }
    }
}

impl Scheduler<'_> {
    fn run_on_caller(
        &self,
        spawn_worker: &dyn Fn(),
        threads: usize,
        CallerSteps { next, commit }: CallerSteps,
    ) -> Result<()> {
        let _stop = StopOnExit { scheduler: self, always: true };
        let mut next_to_commit = 0;
        let mut ending = None;
        let mut is_paused = false;
        let mut state = lock(&self.state);
        loop {
            if state.panicked || state.failure.is_some() {
                // `with_scoped_workers` passes a worker's panic on to the caller.
                return state.failure.take().map_or(Ok(()), Err);
            }
            // A lone first task may be the only one, which is not worth a thread.
            if state.issued > 1 && state.workers + 1 < threads && state.has_work() {
                state.workers += 1;
                spawn_worker();
            }
            if let Some((cached, worked)) = state.worked[next_to_commit].take() {
                drop(state);
                if worked.and_then(|()| commit(cached.part))?.is_break() {
                    return Ok(());
                }
                next_to_commit = (next_to_commit + 1) % self.most_open;
                state = lock(&self.state);
                state.committed.push(cached);
            } else if ending.is_none() && state.open < if is_paused { 1 } else { self.most_open } {
                let slot = state.issued % self.most_open;
                drop(state);
                let task = next(slot);
                state = lock(&self.state);
                is_paused = matches!(task, Ok(Next::Pause));
                match task {
                    Ok(Next::Pause) => {}
                    Ok(Next::Task(())) => {
                        state.issued += 1;
                        state.open += 1;
                    }
                    // A failed read counts only after the tasks before it.
                    end => ending = Some(end.map(drop)),
                }
            } else if state.has_work() {
                state = self.step(state);
            } else if state.open == 0 {
                return ending.unwrap_or(Ok(()));
            } else {
                state.caller_sleeps = true;
                state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
            }
        }
    }

    fn run_on_worker(&self) {
        let _stop = StopOnExit { scheduler: self, always: false };
        let mut state = lock(&self.state);
        while state.has_work() {
            state = self.step(state);
        }
        state.workers -= 1;
    }

    /// Does one job, preferring a part that is in this thread's cache.
    fn step<'a>(&'a self, mut state: MutexGuard<'a, SchedulerState>) -> MutexGuard<'a, SchedulerState> {
        let owner = thread::current().id();
        let own = state.committed.iter().position(|cached| cached.owner == owner);
        if own.is_none() && state.started < state.issued {
            let task = state.started % self.most_open;
            state.started += 1;
            let spare =
                state.spare.iter().rposition(|cached| cached.owner == owner).or(state.spare.len().checked_sub(1));
            let part = spare.map_or(state.parts_in_use, |index| state.spare.remove(index).part);
            state.parts_in_use += usize::from(spare.is_none());
            drop(state);
            let worked = (self.steps.work)(task, part);
            state = lock(&self.state);
            state.worked[task] = Some((CachedPart { part, owner }, worked));
        } else {
            let cached = state.committed.remove(own.unwrap_or(0));
            drop(state);
            let finished = (self.steps.finish)(cached.part);
            state = lock(&self.state);
            state.failure = state.failure.take().or(finished.err());
            state.spare.push(cached);
            state.open -= 1;
        }
        if std::mem::take(&mut state.caller_sleeps) {
            self.changed.notify_one();
        }
        state
    }
}
