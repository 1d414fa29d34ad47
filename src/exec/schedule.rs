//! Decides which thread takes which step next. It knows tickets and parts by number only, so it is compiled once.
//!
//! Helpers never wait: with nothing to do they return to the pool, and are hired again. Only the calling thread sleeps,
//! and only on work that is running, so no pool can deadlock and no core spins.

use std::ops::ControlFlow;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};

use rayon::ThreadPool;

use super::Next;
use super::workers::with_crew;
use crate::diagnostics::error::{Error, Result};

/// The steps for any thread. Tickets and parts are numbered below the most that may be open.
pub(super) struct Steps<'a> {
    pub work: &'a (dyn Fn(usize, usize) -> Result<()> + Sync),
    pub finish: &'a (dyn Fn(usize) -> Result<()> + Sync),
}

/// The steps for the calling thread.
pub(super) struct Lead<'a> {
    pub next: &'a mut dyn FnMut(usize) -> Result<Next<()>>,
    pub commit: &'a mut dyn FnMut(usize) -> Result<ControlFlow<()>>,
}

/// A reusable part, and the thread in whose cache it is.
#[derive(Clone, Copy)]
struct Scratch {
    part: usize,
    owner: ThreadId,
}

#[derive(Default)]
struct Board {
    issued: usize,
    /// How many tickets have been taken up.
    started: usize,
    /// By the ticket's number, wrapping.
    worked: Vec<Option<(Scratch, Result<()>)>>,
    committed: Vec<Scratch>,
    spare: Vec<Scratch>,
    parts_in_use: usize,
    /// Tickets that are issued and not finished.
    open: usize,
    helpers: usize,
    caller_sleeps: bool,
    failure: Option<Error>,
    panicked: bool,
}

impl Board {
    fn has_work(&self) -> bool {
        self.started < self.issued || !self.committed.is_empty()
    }
}

struct Shared<'a> {
    board: Mutex<Board>,
    changed: Condvar,
    steps: Steps<'a>,
    most_open: usize,
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn schedule(
    pool: Option<&ThreadPool>,
    threads: usize,
    most_open: usize,
    steps: Steps,
    lead: Lead,
) -> Result<()> {
    let board = Board { worked: (0..most_open).map(|_| None).collect(), ..Board::default() };
    let shared = Shared { board: Mutex::new(board), changed: Condvar::new(), steps, most_open };
    with_crew(pool, &|| shared.help(), |hire| shared.lead(hire, threads, lead))
}

/// When the caller leaves, or a helper panics, drops the remaining work so that nobody waits for it.
struct Abandon<'a> {
    shared: &'a Shared<'a>,
    always: bool,
}

impl Drop for Abandon<'_> {
    fn drop(&mut self) {
        if self.always || thread::panicking() {
            let mut board = lock(&self.shared.board);
            board.started = board.issued;
            board.panicked |= thread::panicking();
            self.shared.changed.notify_one();
        }
    }
}

impl Shared<'_> {
    fn lead(&self, hire: &dyn Fn(), threads: usize, Lead { next, commit }: Lead) -> Result<()> {
        let _abandon = Abandon { shared: self, always: true };
        let mut turn = 0;
        let mut ending = None;
        let mut is_paused = false;
        let mut board = lock(&self.board);
        loop {
            if board.panicked || board.failure.is_some() {
                // The crew passes a helper's panic on.
                return board.failure.take().map_or(Ok(()), Err);
            }
            // A lone first ticket may be the only one, which is not worth a thread.
            if board.issued > 1 && board.helpers + 1 < threads && board.has_work() {
                board.helpers += 1;
                hire();
            }
            if let Some((scratch, worked)) = board.worked[turn].take() {
                drop(board);
                if worked.and_then(|()| commit(scratch.part))?.is_break() {
                    return Ok(());
                }
                turn = (turn + 1) % self.most_open;
                board = lock(&self.board);
                board.committed.push(scratch);
            } else if ending.is_none() && board.open < if is_paused { 1 } else { self.most_open } {
                let place = board.issued % self.most_open;
                drop(board);
                let ticket = next(place);
                board = lock(&self.board);
                is_paused = matches!(ticket, Ok(Next::Pause));
                match ticket {
                    Ok(Next::Pause) => {}
                    Ok(Next::Task(())) => {
                        board.issued += 1;
                        board.open += 1;
                    }
                    // A failed read counts only after the tickets before it.
                    end => ending = Some(end.map(drop)),
                }
            } else if board.has_work() {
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
        let mut board = lock(&self.board);
        while board.has_work() {
            board = self.step(board);
        }
        board.helpers -= 1;
    }

    /// Does one job, preferring scratch that is in this thread's cache.
    fn step<'a>(&'a self, mut board: MutexGuard<'a, Board>) -> MutexGuard<'a, Board> {
        let owner = thread::current().id();
        let own = board.committed.iter().position(|scratch| scratch.owner == owner);
        if own.is_none() && board.started < board.issued {
            let ticket = board.started % self.most_open;
            board.started += 1;
            let spare =
                board.spare.iter().rposition(|scratch| scratch.owner == owner).or(board.spare.len().checked_sub(1));
            let part = spare.map_or(board.parts_in_use, |index| board.spare.remove(index).part);
            board.parts_in_use += usize::from(spare.is_none());
            drop(board);
            let worked = (self.steps.work)(ticket, part);
            board = lock(&self.board);
            board.worked[ticket] = Some((Scratch { part, owner }, worked));
        } else {
            let scratch = board.committed.remove(own.unwrap_or(0));
            drop(board);
            let finished = (self.steps.finish)(scratch.part);
            board = lock(&self.board);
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
