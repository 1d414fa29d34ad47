//! Text STL. Chunks end only after `endfacet`, so that no facet is split.

use super::add_triangles;
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::warning::WarningKind;
use crate::formats::Request;
use crate::ingest::{Consumer, Context, Decoder, Layout, Merged, Part, Pass};
use crate::input::{Chunk, Cut, Head, Input, LineRule};
use crate::kernel::scalar::Real;
use crate::kernel::scan::{Grammar, Tally, scan};
use crate::kernel::spelling::{self, Spelling};
use crate::kernel::{Form, MOST_ROWS, NumberRows, Reader, Simd, Stretch};
use crate::mesh::Label;
use crate::text::fields::{offset_in, split_word, trim, trim_padding, words};
use crate::text::holes::{HOLE, find_hole};
use crate::text::lines::{Cursor, LONGEST_LINE, whole_lines};
use crate::text::printable::quoted;

const CUTS: LineRule = LineRule::EndingIn("endfacet");

/// The keyword and the number of numbers of each line of a facet.
const USUAL_LINES: [(&str, u8); 7] = [
    ("facet normal", 3),
    ("outer loop", 0),
    ("vertex", 3),
    ("vertex", 3),
    ("vertex", 3),
    ("endloop", 0),
    ("endfacet", 0),
];

// The tags of deferred statements.
const OPENS: u32 = 0;
const CLOSES: u32 = 1;

fn is_word(word: &[u8], keyword: &str) -> bool {
    word.eq_ignore_ascii_case(keyword.as_bytes())
}

/// Whether `solid` is followed by `facet` or `endsolid`. `None` if `head` is too short to tell.
pub(super) fn starts(head: Head) -> Option<bool> {
    let mut lines = whole_lines(head.bytes, head.is_final).map(|(line, _)| line).filter(|line| !trim(line).is_empty());
    let Some(first) = lines.next() else { return head.is_final.then_some(false) };
    if !trim(first).get(..5).is_some_and(|start| is_word(start, "solid")) {
        return Some(false);
    }
    let next = first_facet(first).map(|facet| &first[facet..]).or(lines.next()).map(|line| split_word(line).0);
    next.map(|word| is_word(word, "facet") || is_word(word, "endsolid")).or(head.is_final.then_some(false))
}

/// Where a facet starts on the line of its `solid`, in a file that is all one line.
fn first_facet(line: &[u8]) -> Option<usize> {
    let mut pairs = words(line).zip(words(line).skip(1));
    pairs.find(|(own, next)| is_word(own, "facet") && is_word(next, "normal")).map(|(own, _)| offset_in(line, own))
}

pub(super) fn read(request: &Request, input: Input, consumer: Option<Consumer>) -> Result<Merged> {
    let layout = Layout::default();
    let mut pass = Pass::new(request.setup, input, &layout, consumer)?;
    let mut open_since = None;
    let unclosed = || "a `solid` has no `endsolid`: the file may be cut".to_owned();
    pass.run_deferring(Cut::Lines(CUTS), &Facets, &mut |statement, warnings| {
        let earlier = std::mem::replace(&mut open_since, (statement.tag == OPENS).then_some(statement.line));
        if earlier.is_some() && statement.tag == OPENS {
            warnings.add(WarningKind::LooseSyntax, earlier, unclosed);
        }
        Ok(())
    })?;
    if open_since.is_some() && !pass.is_stopped() {
        pass.warnings().add(WarningKind::LooseSyntax, open_since, unclosed);
    }
    pass.finish()
}

struct Facets;

impl Decoder for Facets {
    fn decode(&self, chunk: &Chunk, context: &Context, part: &mut Part) -> Result<Tally> {
        let text = chunk.bytes();
        let line =
            |(keyword, count)| Stretch::new(Form::new(keyword, count, true), keyword == "vertex" && context.is_wide());
        let usual = NumberRows::new(USUAL_LINES.map(line).into(), false);
        let mut parser = Parser { text, context, part, usual, facet: None, numbers_due: 0 };
        let tally = scan(context.fast_path, text, &mut parser)?;
        if parser.facet.is_some() {
            parser.reject(
                "the file is cut: it ends inside a facet".into(),
                text.trim_ascii_end().len(),
                tally.lines,
            )?;
        }
        Ok(tally)
    }
}

/// A facet that is being read.
#[derive(Clone, Copy, Default)]
struct Facet {
    coordinates: [f64; 9],
    count: usize,
    is_spoilt: bool,
}

struct Parser<'a> {
    text: &'a [u8],
    context: &'a Context,
    part: &'a mut Part,
    /// Facets that have the usual seven lines, in lower case.
    usual: NumberRows,
    facet: Option<Facet>,
    /// The coordinates that the last `vertex` still needs.
    numbers_due: usize,
}

impl Parser<'_> {
    /// Fails, or spoils the open facet.
    fn reject(&mut self, message: String, offset: usize, line: u64) -> Result<()> {
        if !self.context.skip_invalid {
            return Err(Error::new(ErrorKind::Syntax, message).at_offset(self.text, offset).skippable());
        }
        if !self.facet.as_mut().is_some_and(|facet| std::mem::replace(&mut facet.is_spoilt, true)) {
            self.part.warnings.add(WarningKind::SkippedInvalid, Some(line), || format!("skipped: {message}"));
        }
        Ok(())
    }

    fn coordinate<F: Real>(&mut self, word: &[u8], line: u64) -> Option<f64> {
        let (value, spelling) = spelling::number::<F>(word)?;
        if spelling == Spelling::DecimalComma {
            self.part.warnings.add(WarningKind::DecimalComma, Some(line), || "read a comma as a decimal mark".into());
        }
        Some(value.into())
    }

    /// Reads a word inside or between facets. Says what is wrong with it.
    fn read_word(&mut self, word: &[u8], line: u64) -> Option<String> {
        if self.numbers_due > 0 {
            self.numbers_due -= 1;
            let value = if self.context.is_wide() {
                self.coordinate::<f64>(word, line)
            } else {
                self.coordinate::<f32>(word, line)
            };
            if let Some((value, facet)) = value.zip(self.facet.as_mut()) {
                facet.coordinates[facet.count.min(8)] = value;
                facet.count += 1;
                return None;
            }
            self.numbers_due = 0;
            self.facet.iter_mut().for_each(|facet| facet.count = 0);
            return Some(format!("{} is not a coordinate", quoted(word)));
        }
        match self.facet {
            None if is_word(word, "facet") => self.facet = Some(Facet::default()),
            None => return Some(format!("{} is not `facet`, `solid` or `endsolid`", quoted(word))),
            Some(_) if is_word(word, "vertex") => self.numbers_due = 3,
            Some(Facet { count: 9, is_spoilt: false, coordinates }) if is_word(word, "endfacet") => {
                self.part.push_wide_positions(coordinates.as_chunks().0, self.context);
                add_triangles(self.part, 1);
                self.facet = None;
            }
            Some(facet) if is_word(word, "endfacet") => {
                self.facet = None;
                return (!facet.is_spoilt)
                    .then(|| format!("a facet needs 3 vertices, but this has {}", facet.count / 3));
            }
            Some(_) if ["normal", "outer", "loop", "endloop"].iter().any(|own| is_word(word, own)) => {}
            // The normal is dropped, however it is spelled.
            Some(Facet { count: 0, .. }) if !is_word(word, "facet") && !is_word(word, "endsolid") => {}
            Some(_) => return Some(format!("{} does not belong in a facet", quoted(word))),
        }
        None
    }

    fn read_line(&mut self, whole: &[u8], is_terminated: bool, cursor: &Cursor) -> Result<()> {
        let line = u64::from(cursor.line);
        if whole.len() > LONGEST_LINE {
            return Err(Error::line_too_long().at_line(line));
        }
        if let Some(hole) = find_hole(whole, is_terminated, line, &mut self.part.warnings) {
            return self.reject(HOLE.into(), offset_in(self.text, whole) + hole, line);
        }
        let mut rest = trim(trim_padding(whole));
        while !rest.is_empty() {
            let (word, after) = split_word(rest);
            if self.facet.is_none() && is_word(word, "endsolid") {
                return self.part.defer(b"", cursor.line, CLOSES);
            }
            if self.facet.is_none() && word.get(..5).is_some_and(|start| is_word(start, "solid")) {
                let (name, facets) = rest[5..].split_at(first_facet(&rest[5..]).unwrap_or(rest.len() - 5));
                let name = trim(name);
                self.part.labels.note(
                    Label::Object,
                    offset_in(self.text, name),
                    name.len(),
                    self.part.element_counts(),
                    cursor.line,
                );
                self.part.defer(b"", cursor.line, OPENS)?;
                rest = facets;
                continue;
            }
            if let Some(message) = self.read_word(word, line) {
                self.reject(message, offset_in(self.text, word), line)?;
            }
            if is_word(word, "endfacet") {
                self.facet = None;
            }
            rest = trim(after);
        }
        Ok(())
    }

    /// Stores the usual facets, whose vertices were read as `F`.
    #[inline(always)]
    fn store_usual<F: Real>(&mut self) {
        let vertices = [2, 3, 4].map(|line| self.usual.values::<F>(line).as_chunks::<3>().0);
        for facet in 0..self.usual.count() {
            self.part.push_wide_positions(&vertices.map(|corners| corners[facet].map(F::into)), self.context);
        }
        add_triangles(self.part, self.usual.count());
    }
}

impl Grammar for Parser<'_> {
    /// Reads on to the end of a facet.
    fn statement(&mut self, cursor: &mut Cursor) -> Result<()> {
        loop {
            let (whole, is_terminated) = cursor.next_line(self.text);
            self.read_line(whole, is_terminated, cursor)?;
            // A chunk may end here, so whatever went wrong before, the next line starts afresh.
            if CUTS.allows_after(whole) {
                self.numbers_due = 0;
                if self.facet.is_some() {
                    let end = offset_in(self.text, whole) + whole.len();
                    self.reject("a facet's `endfacet` is spoilt".into(), end, cursor.line.into())?;
                    self.facet = None;
                }
            }
            if self.facet.is_none() || cursor.offset == self.text.len() {
                return Ok(());
            }
        }
    }

    #[inline(always)]
    fn ordinary_lines<S: Simd>(&mut self, reader: &mut Reader<S>, cursor: Cursor) -> Option<Cursor> {
        let next = reader.number_rows(cursor, std::slice::from_mut(&mut self.usual), MOST_ROWS);
        if self.context.is_wide() {
            self.store_usual::<f64>()
        } else {
            self.store_usual::<f32>()
        }
        Some(next)
    }
}
