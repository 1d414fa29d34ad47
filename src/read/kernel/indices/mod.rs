//! Reads runs of lines of indices.
//!
//! A line has *corners*, and each corner has an index into each of up to three *lists*: `f 1/4 2/5 3/6` has three
//! corners and two lists. With vectors there are three ways to read a line, each slower and more general than the one
//! before: the [`stencil`] of an earlier line, the masks of [`regular`], and the plain loop of [`walk`].

mod labels;
mod regular;
mod stencil;
mod walk;

use self::labels::{LabelLine, RunLabels};
use self::regular::Separators;
use self::stencil::IndexStencil;
use super::isa::Isa;
use super::miss_statistics::MissStatistics;
use super::reader::FastReader;
use super::simd::{Simd, TextView, bytes_at, out_of_line};
use crate::text::lines::Cursor;

/// A line with more corners is left to the grammar.
const MOST_CORNERS_IN_LINE: usize = 255;
/// A run ends with the line that brings it to this many corners.
const CORNERS_IN_RUN: usize = 1024;
/// An index is loaded as the eight bytes up to its end, so a view of indices starts this far before them.
const MARGIN: usize = 8;

/// How many corners a line has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum CornerCount {
    ThreeOrMore,
    Exactly(u8),
    /// As many as a number before them says, and at least three.
    Stated,
}

/// How a corner is written, with a letter for each index.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum CornerForm {
    /// `a`
    Single,
    /// `a/b`
    Pair,
    /// `a//b`
    SpacedPair,
    /// `a/b/c`
    Triple,
}

impl CornerForm {
    pub fn lists(self) -> usize {
        match self {
            Self::Single => 1,
            Self::Pair | Self::SpacedPair => 2,
            Self::Triple => 3,
        }
    }
}

/// How a format writes a line of indices. Blanks separate the keyword and the corners.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct IndexSyntax {
    pub keyword: &'static str,
    pub count: CornerCount,
    pub form: CornerForm,
    /// Whether every index has a minus sign. Otherwise none has.
    pub is_negative: bool,
    /// Whether `#` starts a comment.
    pub has_comments: bool,
}

/// The lines that have been read.
struct IndexRun {
    /// Where the next line starts.
    at: usize,
    lines: usize,
    corners: usize,
    sizes: [u8; CORNERS_IN_RUN],
    /// Indices are written four at a time, so the last line needs spare room.
    lists: [[u32; CORNERS_IN_RUN + MOST_CORNERS_IN_LINE + 4]; 3],
    labels: RunLabels,
}

impl IndexRun {
    #[inline(always)]
    fn has_room(&self, most_lines: usize) -> bool {
        self.lines < most_lines && self.corners < CORNERS_IN_RUN
    }

    /// Counts a line whose indices have been put in the lists.
    #[inline(always)]
    fn add(&mut self, corners: usize, next: usize) {
        self.sizes[self.lines % CORNERS_IN_RUN] = corners as u8;
        (self.at, self.lines, self.corners) = (next, self.lines + 1, self.corners + corners);
    }
}

/// A reader of lines of indices. It holds the run that it read last, and what it has learnt of the lines' shapes.
pub(crate) struct IndexRows {
    syntax: IndexSyntax,
    stencil: IndexStencil,
    misses: MissStatistics<6, 2, 400>,
    separators: Separators,
    run: IndexRun,
}

impl IndexRows {
    /// A line that starts with one of `label_keywords` need not end a run. Each starts with a letter from `g` to `u`, which
    /// rules out faces and vertices quickly, and ends in a blank.
    pub fn new(syntax: IndexSyntax, label_keywords: &[&str]) -> Self {
        let labels = RunLabels::new(label_keywords);
        let run = IndexRun { at: 0, lines: 0, corners: 0, sizes: [0; _], lists: [[0; _]; 3], labels };
        Self { syntax, stencil: IndexStencil::NONE, misses: MissStatistics::NEW, separators: Separators::UNKNOWN, run }
    }

    #[inline(always)]
    pub fn syntax(&self) -> &IndexSyntax {
        &self.syntax
    }

    /// Expects another syntax from now on. It returns false if that is the one expected already.
    pub fn change_syntax(&mut self, syntax: IndexSyntax) -> bool {
        if syntax == self.syntax {
            return false;
        }
        (self.syntax, self.separators) = (syntax, Separators::UNKNOWN);
        self.stencil.clear();
        true
    }

    /// The corners of each line.
    #[inline(always)]
    pub fn sizes(&self) -> &[u8] {
        &self.run.sizes[..self.run.lines]
    }

    /// The labels among the lines of the run.
    #[inline(always)]
    pub fn labels(&self) -> &[LabelLine] {
        &self.run.labels.lines
    }

    /// The indices at one place in each corner, as they are written but without signs.
    #[inline(always)]
    pub fn list(&self, list: usize) -> &[u32] {
        &self.run.lists[list][..self.run.corners]
    }

    #[inline(always)]
    pub(super) fn read_without_vectors<const LISTS: usize>(&mut self, isa: impl Isa, text: &[u8], most: usize) {
        let run = &mut self.run;
        while run.has_room(most) {
            if walk::read_line::<LISTS>(&self.syntax, text, run).is_none() {
                let Some(next) = run.pass_label(isa, text, run.at, run.lines) else { break };
                run.at = next;
            }
        }
    }

    #[inline(always)]
    pub(super) fn read_with_vectors<S: Simd, const LISTS: usize>(&mut self, simd: S, text: &[u8], most: usize) {
        loop {
            self.misses.note_lines(self.stencil.read_lines::<LISTS>(simd, text, &mut self.run, most));
            if !self.run.has_room(most) {
                return;
            }
            // A line with another keyword is no sign of a changing shape.
            let keyword = self.syntax.keyword.as_bytes();
            if text.get(self.run.at).is_none_or(|first| *first > b'9' && keyword.first() != Some(first)) {
                let Some(next) = self.run.pass_label(simd, text, self.run.at, self.run.lines) else { return };
                self.run.at = next;
                continue;
            }
            let rows = &mut *self;
            if !out_of_line!(simd, rows.read_other_shapes::<S, LISTS>(simd, text, most)) {
                return;
            }
        }
    }

    /// Reads lines that the stencil does not fit. While stencils are paused it reads up to the end of the pause.
    /// Otherwise it reads one line and makes a stencil of it. Returns whether it read any.
    #[inline(always)]
    fn read_other_shapes<S: Simd, const LISTS: usize>(&mut self, simd: S, text: &[u8], most: usize) -> bool {
        let Self { syntax, stencil, misses, separators, run } = self;
        let (at, lines, corners) = (run.at, run.lines, run.corners);
        separators.read_lines::<LISTS>(simd, syntax, text, run, most.min(lines + misses.pause().max(1)));
        if run.lines == lines {
            let Some(line) = walk::read_line::<LISTS>(syntax, text, run) else { return false };
            *separators = Separators::of(syntax, text, &line);
        }
        stencil.clear();
        if misses.pause() > 0 {
            misses.note_lines(run.lines - lines);
        } else if misses.pay(1) {
            stencil.trace::<LISTS>(simd, syntax, text, run, (at, corners));
        }
        true
    }
}

/// The text from [`MARGIN`] bytes before `at` on.
#[inline(always)]
fn view_before(text: &[u8], at: usize) -> Option<&TextView> {
    text.get(at.wrapping_sub(MARGIN)..)?.first_chunk()
}

/// The last eight digits of the indices that end at `ends`, counted from the view's margin.
#[inline(always)]
fn convert(simd: impl Simd, view: &TextView, ends: [usize; 4]) -> [u32; 4] {
    simd.integers([bytes_at(view, ends[0]), bytes_at(view, ends[1]), bytes_at(view, ends[2]), bytes_at(view, ends[3])])
}

impl<I: Isa> FastReader<'_, I> {
    /// Reads up to `most` lines in place of those that `rows` holds. Its form of corner must have `LISTS` indices.
    #[inline(always)]
    pub fn index_rows<const LISTS: usize>(&self, cursor: Cursor, rows: &mut IndexRows, most: usize) -> Cursor {
        (rows.run.at, rows.run.lines, rows.run.corners) = (cursor.offset, 0, 0);
        rows.run.labels.lines.clear();
        self.isa.indices::<LISTS>(rows, self.text, most);
        Cursor { offset: rows.run.at, line: cursor.line + (rows.run.lines + rows.labels().len()) as u32 }
    }
}
