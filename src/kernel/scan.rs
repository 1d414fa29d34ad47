//! Drives a grammar over a chunk: optimistically a window at a time, and statement by statement where that fails.
//!
//! The fast path only ever accepts or declines. Every error and warning comes from the grammar's reading of single
//! statements, so none can depend on the back end.

use std::cell::{Cell, RefCell};

use super::window::{Place, WINDOW_BYTES, Window};
use super::{Engine, Kernel, Task};
use crate::diagnostics::error::Result;
use crate::text::lines::{Cursor, line_end_length};

/// The most windows that are left to the grammar after repeated failures.
const LONGEST_PAUSE: usize = 64;

/// A format's reading of lines.
pub(crate) trait Grammar {
    /// Enough to undo everything since a flush.
    type Mark;

    /// What ends a number, besides blanks and line ends.
    fn separator(&self) -> u8 {
        b' '
    }
    /// Reads the statement at `cursor`, exactly, and moves past it.
    fn statement(&mut self, cursor: &mut Cursor) -> Result<()>;
    /// Queues lines from `place` on, and returns the first that does not fit. The window starts `origin` bytes into the
    /// chunk.
    fn queue(&mut self, window: &mut Window, place: Place, origin: usize) -> Place;
    /// Converts what is queued. Returns how many numbers took the scalar fallback, or `None` to decline the lines.
    fn flush<E: Engine>(&mut self, engine: E, window: &mut Window) -> Option<usize>;
    fn mark(&self) -> Self::Mark;
    /// Returns to `mark` and empties the queues.
    fn rewind(&mut self, mark: &Self::Mark);
}

/// How many lines a chunk had, and how much of it missed the fast path.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tally {
    pub lines: u64,
    pub slow_lines: u64,
    pub slow_numbers: u64,
}

impl Tally {
    pub fn include(&mut self, other: Self) {
        self.lines += other.lines;
        self.slow_lines += other.slow_lines;
        self.slow_numbers += other.slow_numbers;
    }
}

/// With no kernel, the grammar reads every statement itself.
pub(crate) fn scan<G: Grammar>(kernel: Option<Kernel>, text: &[u8], grammar: &mut G) -> Result<Tally> {
    let mut scan = Scan { text, grammar, cursor: Cursor::default(), tally: Tally::default() };
    match kernel {
        Some(kernel) => kernel.run(&mut scan)?,
        None => scan.read_until(text.len())?,
    }
    Ok(Tally { lines: scan.cursor.line.into(), ..scan.tally })
}

struct Scan<'a, G> {
    text: &'a [u8],
    grammar: &'a mut G,
    cursor: Cursor,
    tally: Tally,
}

thread_local! {
    static WINDOW: RefCell<Window> = RefCell::new(Window::new());
    /// The windows to leave to the grammar after the next failure. It outlasts a chunk, as its cause tends to.
    static PAUSE: Cell<usize> = const { Cell::new(0) };
}

impl<G: Grammar> Task for &mut Scan<'_, G> {
    type Output = Result<()>;

    fn run<E: Engine>(self, engine: E) -> Result<()> {
        WINDOW.with_borrow_mut(|window| {
            let mut pause = PAUSE.get();
            while self.cursor.offset < self.text.len() {
                match self.window_end() {
                    None => self.read_until(self.cursor.offset + 1)?,
                    Some(end) if self.read_window(engine, window, end)? => pause /= 2,
                    Some(end) => {
                        self.read_until(end + pause * WINDOW_BYTES)?;
                        pause = (2 * pause + 1).min(LONGEST_PAUSE);
                    }
                }
            }
            PAUSE.set(pause);
            Ok(())
        })
    }
}

impl<G: Grammar> Scan<'_, G> {
    #[inline(never)]
    fn read_until(&mut self, end: usize) -> Result<()> {
        let first = self.cursor.line;
        while self.cursor.offset < end.min(self.text.len()) {
            self.grammar.statement(&mut self.cursor)?;
        }
        self.tally.slow_lines += u64::from(self.cursor.line - first);
        Ok(())
    }

    /// The end of the last whole line that fits a window.
    fn window_end(&self) -> Option<usize> {
        let start = self.cursor.offset;
        // One byte is spared for the second half of a CRLF.
        let reach = &self.text[start..self.text.len().min(start + WINDOW_BYTES - 2)];
        let last = start + memchr::memrchr2(b'\n', b'\r', reach)?;
        Some(last + line_end_length(&self.text[last..]))
    }

    /// Reads as much of the window as the fast path accepts. False if that was not all, or was not worth it.
    fn read_window<E: Engine>(&mut self, engine: E, window: &mut Window, end: usize) -> Result<bool> {
        let origin = self.cursor;
        let lines = &self.text[origin.offset..end];
        let separator = self.grammar.separator();
        let mut place = engine.enter(
            #[inline(always)]
            || window.fill(engine, lines, separator, origin.line),
        );
        let mut detours = 0;
        loop {
            let mark = self.grammar.mark();
            let next = self.grammar.queue(window, place, origin.offset);
            if next.at == place.at {
                self.read_until(self.cursor.offset + 1)?;
                detours += 1;
            } else if let Some(fallbacks) = self.grammar.flush(engine, window) {
                self.cursor = Cursor { offset: origin.offset + window.offset(next.at), line: next.line };
                self.tally.slow_numbers += fallbacks as u64;
                detours += fallbacks + 1;
            } else {
                self.grammar.rewind(&mark);
                return Ok(false);
            }
            if self.cursor.offset >= end {
                return Ok(detours <= (self.cursor.line - origin.line) as usize / 2 + 1);
            }
            place = window.place_at(next, self.cursor.offset - origin.offset, self.cursor.line);
        }
    }
}
