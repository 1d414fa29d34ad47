//! Runs tickets through three steps: `work` on any thread, `commit` on the calling thread in ticket order, and `finish`
//! on any thread.

use std::ops::ControlFlow;
use std::sync::{LazyLock, Mutex};
use std::thread;

use super::Context;
use super::schedule::{Lead, Steps, lock, schedule};
use super::timing::shared;
use crate::diagnostics::error::Result;

/// What a source of tickets has to offer.
pub(crate) enum Next<T> {
    Task(T),
    /// Asking again may block, or needs the results so far: every open ticket is finished first.
    Pause,
    End,
}

impl<T> Next<T> {
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Next<U> {
        match self {
            Self::Task(ticket) => Next::Task(change(ticket)),
            Self::Pause => Next::Pause,
            Self::End => Next::End,
        }
    }
}

impl Context {
    /// Runs every ticket of `next` through the three steps, with at most `most_open` under way. The error is that of
    /// the earliest ticket. `commit` can end the run early.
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

    pub(crate) fn run_with_pauses<T: Send, P: Default + Send>(
        &self,
        most_open: usize,
        mut next: impl FnMut() -> Result<Next<T>>,
        work: impl Fn(T, &mut P) -> Result<()> + Sync,
        mut commit: impl FnMut(&mut P) -> Result<ControlFlow<()>>,
        finish: impl Fn(&mut P) -> Result<()> + Sync,
    ) -> Result<()> {
        let mut commit = |part: &mut P| self.check_cancelled().and_then(|()| commit(part));
        let (pool, threads) = if most_open > 1 { self.pool_and_threads()? } else { (None, 1) };
        let threads = if threads > 4 { threads.min(most_useful_threads()) } else { threads };
        if threads == 1 {
            let mut part = Box::default();
            loop {
                match next()? {
                    Next::Task(ticket) => shared(|| work(ticket, &mut part))?,
                    Next::Pause => continue,
                    Next::End => return Ok(()),
                }
                if commit(&mut part)?.is_break() {
                    return Ok(());
                }
                shared(|| finish(&mut part))?;
            }
        }
        let most_open = most_open.min(4 * threads);
        let tickets: Vec<Mutex<Option<T>>> = (0..most_open).map(|_| Mutex::new(None)).collect();
        let parts: Vec<Mutex<Option<Box<P>>>> = (0..most_open).map(|_| Mutex::new(None)).collect();
        let steps = Steps {
            work: &|ticket, part| {
                let ticket = lock(&tickets[ticket]).take().expect("a ticket is worked on once");
                work(ticket, lock(&parts[part]).get_or_insert_default())
            },
            finish: &|part| finish(lock(&parts[part]).get_or_insert_default()),
        };
        let lead = Lead {
            next: &mut |place| Ok(next()?.map(|ticket| *lock(&tickets[place]) = Some(ticket))),
            commit: &mut |part| commit(lock(&parts[part]).get_or_insert_default()),
        };
        schedule(pool.as_deref(), threads, most_open, steps, lead)
    }
}

/// A few threads a core help where reads are slow. More only evict each other's scratch.
fn most_useful_threads() -> usize {
    static MOST: LazyLock<usize> =
        LazyLock::new(|| thread::available_parallelism().map_or(usize::MAX, |cores| 4 * cores.get()));
    *MOST
}
