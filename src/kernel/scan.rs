//! Drives a grammar over a chunk: optimistically a window at a time, and statement by statement where that fails.
//!
//! The vector path only ever accepts or declines. Every error and warning comes from the grammar's scalar reading, so
//! none can depend on the back end.

use std::cell::{Cell, RefCell};

use super::backend::{Kernel, Task};
use super::simd::Simd;
use super::window::{WINDOW_BYTES, Window};
use crate::diagnostics::error::Result;
use crate::text::lines::{Cursor, line_end_length};

/// The most windows that are left to the scalar path after repeated failures.
const LONGEST_PAUSE: usize = 64;

/// A format's reading of lines.
pub(crate) trait Grammar {
    /// Enough to undo everything since a flush.
    type Mark;

    /// Reads the statement at `cursor`, exactly, and moves past it.
    fn statement(&mut self, cursor: &mut Cursor) -> Result<()>;
    /// Reads the run of like lines at `cursor`, if one starts there, and moves past what it read.
    fn run<S: Simd>(&mut self, _simd: S, _cursor: &mut Cursor) -> bool {
        false
    }
    /// Queues lines from `from` on, and returns the first that does not fit. The window starts at `origin`.
    fn queue(&mut self, window: &Window, from: u16, origin: Cursor) -> u16;
    /// Whether the statement that `text` starts with can be read while earlier lines are still queued.
    fn can_overtake(text: &[u8]) -> bool;
    /// Converts what is queued. Returns how many numbers took the scalar fallback, or `None` to decline the lines.
    fn flush<S: Simd>(&mut self, simd: S, window: &Window) -> Option<usize>;
    fn mark(&self) -> Self::Mark;
    /// Returns to `mark` and empties the queues.
    fn rewind(&mut self, mark: &Self::Mark);
}

/// How many lines a chunk had, and how many of them were read one at a time.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tally {
    pub lines: u64,
    pub scalar_lines: u64,
}

pub(crate) fn scan<G: Grammar>(kernel: Kernel, text: &[u8], grammar: &mut G) -> Result<Tally> {
    kernel.run(Scan { text, grammar, cursor: Cursor::default(), scalar_lines: 0 })
}

struct Scan<'a, G> {
    text: &'a [u8],
    grammar: &'a mut G,
    cursor: Cursor,
    scalar_lines: u64,
}

thread_local! {
    static WINDOW: RefCell<Window> = RefCell::new(Window::new());
    /// The windows to leave to the scalar path after the next failure. It outlasts a chunk, as its cause tends to.
    static PAUSE: Cell<usize> = const { Cell::new(0) };
}

impl<G: Grammar> Task for Scan<'_, G> {
    type Output = Result<Tally>;

    fn scalar(mut self) -> Result<Tally> {
        self.read_until(self.text.len())?;
        Ok(self.tally())
    }

    fn vector<S: Simd>(mut self, simd: S) -> Result<Tally> {
        WINDOW.with_borrow_mut(|window| {
            let mut pause = PAUSE.get();
            while self.cursor.offset < self.text.len() {
                if self.grammar.run(simd, &mut self.cursor) {
                    self.scalar_lines += 1;
                    continue;
                }
                let Some(end) = self.window_end() else {
                    self.read_until(self.cursor.offset + 1)?;
                    continue;
                };
                let lines = &self.text[self.cursor.offset..end];
                simd.enter(
                    #[inline(always)]
                    || window.fill(simd, lines),
                );
                if self.read_window(simd, window, end)? {
                    pause /= 2;
                } else {
                    self.read_until(end + pause * WINDOW_BYTES)?;
                    pause = (4 * pause + 1).min(LONGEST_PAUSE);
                }
            }
            PAUSE.set(pause);
            Ok(self.tally())
        })
    }
}

impl<G: Grammar> Scan<'_, G> {
    fn tally(&self) -> Tally {
        Tally { lines: self.cursor.line.into(), scalar_lines: self.scalar_lines }
    }

    #[inline(never)]
    fn read_until(&mut self, end: usize) -> Result<()> {
        let first = self.cursor.line;
        while self.cursor.offset < end.min(self.text.len()) {
            self.grammar.statement(&mut self.cursor)?;
        }
        self.scalar_lines += u64::from(self.cursor.line - first);
        Ok(())
    }

    /// The end of the last whole line that fits a window.
    fn window_end(&self) -> Option<usize> {
        let start = self.cursor.offset;
        // One byte is spared for the second half of a CRLF.
        let reach = &self.text[start..self.text.len().min(start + WINDOW_BYTES - 1)];
        let last = start + memchr::memrchr2(b'\n', b'\r', reach)?;
        Some(last + line_end_length(&self.text[last..]))
    }

    /// Reads as much of the window as the vector path accepts. False if that was not all, or was not worth it.
    fn read_window<S: Simd>(&mut self, simd: S, window: &Window, end: usize) -> Result<bool> {
        let (origin, count) = (self.cursor, window.line_count());
        let cursor_at = |line: u16| match line < count {
            true => {
                let start = window.tokens().group(window.line(line).first)[0][0];
                Cursor { offset: origin.offset + usize::from(start), line: origin.line + u32::from(line) }
            }
            false => Cursor { offset: end, line: origin.line + u32::from(count) },
        };
        let (mut mark, mut line, mut detours, mut overtakes) = (self.grammar.mark(), 0, 0, 0);
        loop {
            let grammar = &mut *self.grammar;
            let next = simd.enter(
                #[inline(always)]
                || grammar.queue(window, line, origin),
            );
            let stuck = next < count && cursor_at(next).line == self.cursor.line;
            if next < count && G::can_overtake(&self.text[cursor_at(next).offset..]) {
                let mut cursor = cursor_at(next);
                if overtake(self.grammar, &mut cursor).is_err() || cursor.line != origin.line + u32::from(next) + 1 {
                    break;
                }
                (line, overtakes) = (next + 1, overtakes + 1);
                continue;
            }
            let Some(fallbacks) = self.grammar.flush(simd, window) else { break };
            self.scalar_lines += std::mem::take(&mut overtakes);
            (self.cursor, detours) = (cursor_at(next), detours + fallbacks + 1);
            if stuck {
                self.read_until(self.cursor.offset + 1)?;
            }
            if self.cursor.offset >= end {
                return Ok(detours <= usize::from(count) / 2 + 1);
            }
            (mark, line) = (self.grammar.mark(), (self.cursor.line - origin.line) as u16);
        }
        self.grammar.rewind(&mark);
        Ok(false)
    }
}

/// Keeps the statement reader, which is large, out of the window loop.
#[inline(never)]
fn overtake<G: Grammar>(grammar: &mut G, cursor: &mut Cursor) -> Result<()> {
    grammar.statement(cursor)
}
