//! Drives a grammar over a chunk: ordinary lines by its fast path, and the others statement by statement.
//!
//! The fast path only ever accepts or declines. Every error and warning comes from the grammar's reading of single
//! statements, so none can depend on the back end.

use std::cell::RefCell;

use super::simd::TextView;
use super::{FastReader, Isa, IsaTask, Kernel, StencilCache};
use crate::diagnostics::error::Result;
use crate::text::lines::Cursor;

/// After repeated failures of the fast path, the grammar reads up to this many statements before it is tried again.
const LONGEST_PAUSE: usize = 128;
/// This many bytes at the end of a chunk are read from a padded copy, because vector loads reach past the current line.
const TAIL: usize = 3 * size_of::<TextView>();
/// The byte that pads that copy. It is not a separator, and starts no line that any format knows.
const PADDING: u8 = b'~';

/// How a format reads lines: exactly but slowly, and by its fast path.
pub(crate) trait Grammar {
    /// Reads the statement at `cursor`, exactly, and moves past it.
    fn statement(&mut self, cursor: &mut Cursor) -> Result<()>;
    /// The fast path. Reads some lines from `cursor` on, and returns the cursor after them. Both count within the
    /// reader's text. If it returns `None` or no later line, it must have stored nothing. It must be
    /// `#[inline(always)]` to use the CPU's vectors.
    fn ordinary_lines<I: Isa>(&mut self, reader: &mut FastReader<I>, cursor: Cursor) -> Option<Cursor>;
}

/// How many lines a chunk had, and how many of them the fast path left to the grammar.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LineCounts {
    pub lines: u64,
    pub slow_lines: u64,
}

impl LineCounts {
    pub fn include(&mut self, other: Self) {
        self.lines += other.lines;
        self.slow_lines += other.slow_lines;
    }
}

/// Reads all of `text`. With no kernel, the grammar reads every statement itself. `grammar` must be new, since it
/// remembers stencils that a later scan may evict.
pub(crate) fn scan<G: Grammar>(kernel: Option<Kernel>, text: &[u8], grammar: &mut G) -> Result<LineCounts> {
    let mut scan = Scan { text, grammar, cursor: Cursor::default(), tally: LineCounts::default() };
    match kernel {
        Some(kernel) => kernel.run(&mut scan)?,
        None => scan.read_statements(usize::MAX)?,
    }
    Ok(LineCounts { lines: scan.cursor.line.into(), ..scan.tally })
}

struct Scan<'a, G> {
    text: &'a [u8],
    grammar: &'a mut G,
    cursor: Cursor,
    tally: LineCounts,
}

thread_local! {
    static STENCILS: RefCell<StencilCache> = RefCell::new(StencilCache::new());
}

impl<G: Grammar> IsaTask for &mut Scan<'_, G> {
    type Output = Result<()>;

    fn run<I: Isa>(self, isa: I) -> Result<()> {
        STENCILS.with_borrow_mut(|cache| self.read_lines(isa, cache))
    }
}

impl<G: Grammar> Scan<'_, G> {
    fn read_lines<I: Isa>(&mut self, isa: I, cache: &mut StencilCache) -> Result<()> {
        cache.evict_if_crowded();
        let tail_start = self.text.len().saturating_sub(TAIL);
        let mut tail = [PADDING; TAIL + size_of::<TextView>()];
        tail[..self.text.len() - tail_start].copy_from_slice(&self.text[tail_start..]);
        let mut pause = 1;
        while self.cursor.offset < self.text.len() {
            let before = self.cursor;
            let (text, origin) = if before.offset < tail_start { (self.text, 0) } else { (&tail[..], tail_start) };
            let reached = read_ordinary_lines(self.grammar, FastReader { isa, text, origin, cache }, before);
            self.cursor = reached;
            if origin == tail_start || reached.offset < tail_start {
                pause = if reached.line > before.line { 1 } else { (pause + pause / 4 + 1).min(LONGEST_PAUSE) };
                self.read_statements(pause)?;
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn read_statements(&mut self, mut most: usize) -> Result<()> {
        let first = self.cursor.line;
        while most > 0 && self.cursor.offset < self.text.len() {
            self.grammar.statement(&mut self.cursor)?;
            most -= 1;
        }
        self.tally.slow_lines += u64::from(self.cursor.line - first);
        Ok(())
    }
}

/// Reads on until the fast path declines a line. Both cursors are places in the chunk.
fn read_ordinary_lines<I: Isa>(grammar: &mut impl Grammar, mut reader: FastReader<I>, start: Cursor) -> Cursor {
    reader.isa.enter(
        #[inline(always)]
        move || {
            let mut reached = Cursor { offset: start.offset - reader.origin, ..start };
            while let Some(next) = grammar.ordinary_lines(&mut reader, reached)
                && next.line != reached.line
            {
                reached = next;
            }
            Cursor { offset: reached.offset + reader.origin, ..reached }
        },
    )
}
