//! The scheduler.
//!
//! Each ticket passes three steps: `work` on any thread, `commit` on the calling thread in ticket order, and `finish`
//! on any thread. Helpers never wait: with nothing to do they return to the pool, and are spawned again. Only the
//! calling thread sleeps, and only on work that is running, so no pool can deadlock and no core spins.

use std::collections::{BTreeMap, VecDeque};
use std::ops::ControlFlow;
use std::sync::{Condvar, LazyLock, Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};

use super::Control;
use super::crew::with_crew;
use crate::diagnostics::error::{Error, Result};

/// What a source of tickets has to offer.
pub(crate) enum Next<T> {
    Ticket(T),
    /// Asking again may block, or needs the results so far: every open ticket is finished first.
    Pause,
    End,
}

impl<T> Next<T> {
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Next<U> {
        match self {
            Self::Ticket(ticket) => Next::Ticket(change(ticket)),
            Self::Pause => Next::Pause,
            Self::End => Next::End,
        }
    }
}

/// Reusable scratch, and the thread in whose cache it is.
struct Scratch<P> {
    part: Box<P>,
    owner: ThreadId,
}

struct Board<T, P> {
    tickets: VecDeque<(u64, T)>,
    worked: BTreeMap<u64, (Scratch<P>, Result<()>)>,
    committed: Vec<Scratch<P>>,
    spare: Vec<Scratch<P>>,
    /// Tickets that are issued and not finished.
    open: usize,
    helpers: usize,
    caller_sleeps: bool,
    failure: Option<Error>,
    panicked: bool,
}

struct Shared<T, P, W, F> {
    board: Mutex<Board<T, P>>,
    changed: Condvar,
    work: W,
    finish: F,
}

type Guard<'a, T, P> = MutexGuard<'a, Board<T, P>>;

impl Control {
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
        self.run_with_pauses(most_open, || Ok(next()?.map_or(Next::End, Next::Ticket)), work, commit, finish)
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
        let (pool, threads) = if most_open > 1 { self.crew()? } else { (None, 1) };
        let threads = if threads > 4 { threads.min(most_useful_threads()) } else { threads };
        if threads == 1 {
            let mut part = Box::default();
            loop {
                match next()? {
                    Next::Ticket(ticket) => work(ticket, &mut part)?,
                    Next::Pause => continue,
                    Next::End => return Ok(()),
                }
                if commit(&mut part)?.is_break() {
                    return Ok(());
                }
                finish(&mut part)?;
            }
        }
        let board = Board {
            tickets: VecDeque::new(),
            worked: BTreeMap::new(),
            committed: Vec::new(),
            spare: Vec::new(),
            open: 0,
            helpers: 0,
            caller_sleeps: false,
            failure: None,
            panicked: false,
        };
        let shared = Shared { board: Mutex::new(board), changed: Condvar::new(), work, finish };
        let most_open = most_open.min(4 * threads);
        with_crew(pool.as_deref(), &|| shared.help(), |hire| shared.lead(hire, threads, most_open, next, commit))
    }
}

/// A few threads a core help where reads are slow. More only evict each other's scratch.
fn most_useful_threads() -> usize {
    static MOST: LazyLock<usize> =
        LazyLock::new(|| thread::available_parallelism().map_or(usize::MAX, |cores| 4 * cores.get()));
    *MOST
}

impl<T, P, W, F> Shared<T, P, W, F> {
    fn lock(&self) -> Guard<'_, T, P> {
        self.board.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// When the caller leaves, or a helper panics, drops the remaining work so that nobody waits for it.
struct Abandon<'a, T, P, W, F> {
    shared: &'a Shared<T, P, W, F>,
    always: bool,
}

impl<T, P, W, F> Drop for Abandon<'_, T, P, W, F> {
    fn drop(&mut self) {
        if self.always || thread::panicking() {
            let mut board = self.shared.lock();
            board.tickets.clear();
            board.panicked |= thread::panicking();
            self.shared.changed.notify_one();
        }
    }
}

impl<T: Send, P: Default + Send, W, F> Shared<T, P, W, F>
where
    W: Fn(T, &mut P) -> Result<()> + Sync,
    F: Fn(&mut P) -> Result<()> + Sync,
{
    fn lead(
        &self,
        hire: &dyn Fn(),
        threads: usize,
        most_open: usize,
        mut next: impl FnMut() -> Result<Next<T>>,
        mut commit: impl FnMut(&mut P) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let _abandon = Abandon { shared: self, always: true };
        let mut issued = 0;
        let mut turn = 0;
        let mut ending = None;
        let mut paused = false;
        let mut board = self.lock();
        loop {
            if board.panicked || board.failure.is_some() {
                // The crew passes a helper's panic on.
                return board.failure.take().map_or(Ok(()), Err);
            }
            // A lone first ticket may be the only one, which is not worth a thread.
            if issued > 1 && board.helpers + 1 < threads && board.tickets.len() + board.committed.len() > 0 {
                board.helpers += 1;
                hire();
            }
            if let Some((mut scratch, worked)) = board.worked.remove(&turn) {
                drop(board);
                if worked.and_then(|()| commit(&mut scratch.part))?.is_break() {
                    return Ok(());
                }
                turn += 1;
                board = self.lock();
                board.committed.push(scratch);
            } else if ending.is_none() && board.open < if paused { 1 } else { most_open } {
                drop(board);
                let ticket = next();
                board = self.lock();
                paused = matches!(ticket, Ok(Next::Pause));
                match ticket {
                    Ok(Next::Pause) => {}
                    Ok(Next::Ticket(ticket)) => {
                        board.tickets.push_back((issued, ticket));
                        issued += 1;
                        board.open += 1;
                    }
                    // A failed read counts only after the tickets before it.
                    end => ending = Some(end.map(drop)),
                }
            } else if !board.tickets.is_empty() || !board.committed.is_empty() {
                board = self.step(board);
            } else if board.open == 0 {
                return ending.unwrap_or(Ok(()));
            } else {
                board.caller_sleeps = true;
                board = self.changed.wait(board).unwrap_or_else(PoisonError::into_inner);
            }
        }
    }

    fn help(&self) {
        let _abandon = Abandon { shared: self, always: false };
        let mut board = self.lock();
        while !board.tickets.is_empty() || !board.committed.is_empty() {
            board = self.step(board);
        }
        board.helpers -= 1;
    }

    /// Does one job, preferring scratch that is in this thread's cache.
    fn step<'a>(&'a self, mut board: Guard<'a, T, P>) -> Guard<'a, T, P> {
        let owner = thread::current().id();
        let own = board.committed.iter().position(|scratch| scratch.owner == owner);
        let ticket = if own.is_none() { board.tickets.pop_front() } else { None };
        if let Some((number, ticket)) = ticket {
            let spare =
                board.spare.iter().rposition(|scratch| scratch.owner == owner).or(board.spare.len().checked_sub(1));
            let spare = spare.map(|index| board.spare.remove(index).part);
            drop(board);
            let mut part = spare.unwrap_or_default();
            let worked = (self.work)(ticket, &mut part);
            board = self.lock();
            board.worked.insert(number, (Scratch { part, owner }, worked));
        } else {
            let mut scratch = board.committed.remove(own.unwrap_or(0));
            drop(board);
            let finished = (self.finish)(&mut scratch.part);
            board = self.lock();
            board.failure = board.failure.take().or(finished.err());
            board.spare.push(scratch);
            board.open -= 1;
        }
        if std::mem::take(&mut board.caller_sleeps) {
            self.changed.notify_one();
        }
        board
    }
}
