//! Text STL. Chunks end only after `endfacet`, so that no facet is split.

use super::add_triangles;
use super::lines::{color, facet_end, first_facet, is_comment, is_word, split_keyword, starts_solid};
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::printable::quoted;
use crate::diagnostics::warning::WarningKind;
use crate::mesh::{Label, Material};
use crate::read::formats::ReadRequest;
use crate::read::ingest::{ChunkMesh, Consumer, DecodeParams, Decoder, InputLayout, Merged, Pass};
use crate::read::input::{Chunk, Chunking, Input, LineRule};
use crate::read::kernel::scan::{Grammar, LineCounts, scan};
use crate::read::kernel::{FastReader, GroupSyntax, Isa, MOST_ROWS, NumberRows};
use crate::text::decimal::Real;
use crate::text::fields::{offset_in, trim, trim_padding};
use crate::text::lines::{BYTE_ORDER_MARK, Cursor, LONGEST_LINE};
use crate::text::nul_runs::{NUL_RUN_MESSAGE, find_nul_run};
use crate::text::spelling::{self, Spelling};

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

// The tags by which `solid` and `endsolid` are deferred, so that they can be paired across chunks.
const OPENS: u32 = 0;
const CLOSES: u32 = 1;

pub(super) fn read(request: &ReadRequest, mut input: Input, consumer: Option<Consumer>) -> Result<Merged> {
    let cuts = LineRule::EndingIn(input.examine(super::LONGEST_HEAD, |head| Ok(facet_end(head)))?);
    let layout = InputLayout::default();
    let mut pass = Pass::new(request.setup, input, &layout, consumer)?;
    let mut open_since = None;
    let unclosed = || "a `solid` has no `endsolid`: the file may be cut".to_owned();
    pass.run_deferring(Chunking::Lines(cuts), &Facets { cuts }, &mut |statement, warnings| {
        let earlier = std::mem::replace(&mut open_since, (statement.tag == OPENS).then_some(statement.line));
        if earlier.is_some() && statement.tag == OPENS {
            warnings.add(WarningKind::LooseSyntax, earlier, unclosed);
        }
        Ok(())
    })?;
    if open_since.is_some() && !pass.is_stopped() {
        pass.warnings().add(WarningKind::LooseSyntax, open_since, unclosed);
    }
    let mut merged = pass.finish()?;
    let material = |name: &[u8]| Some(Material::new(name).with_color("Kd", color(split_keyword(name).1)?));
    let materials: Vec<Material> = merged.mesh.names(Label::Material).iter().filter_map(material).collect();
    if !materials.is_empty() {
        merged.mesh.set_materials(materials)?;
    }
    Ok(merged)
}

struct Facets {
    cuts: LineRule,
}

impl Decoder for Facets {
    fn decode(&self, chunk: &Chunk, params: &DecodeParams, part: &mut ChunkMesh) -> Result<LineCounts> {
        let text = chunk.bytes();
        let mut usual = NumberRows::default();
        for (keyword, count) in USUAL_LINES {
            let mut syntax = GroupSyntax::new(keyword, true);
            syntax.has_comments = false;
            usual.add_group(syntax, count, keyword == "vertex" && params.reads_f64());
        }
        let mut parser = StlParser { text, params, part, cuts: self.cuts, usual, facet: None, numbers_due: 0 };
        let tally = scan(params.fast_path, text, &mut parser)?;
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
    is_invalid: bool,
}

struct StlParser<'a> {
    text: &'a [u8],
    params: &'a DecodeParams,
    part: &'a mut ChunkMesh,
    cuts: LineRule,
    /// The fast path's reader of facets that have the usual seven lines, in lower case.
    usual: NumberRows,
    facet: Option<Facet>,
    /// The coordinates that the last `vertex` still needs.
    numbers_due: usize,
}

impl StlParser<'_> {
    /// Fails, or when skipping, marks the open facet as invalid.
    fn reject(&mut self, message: String, offset: usize, line: u64) -> Result<()> {
        if !self.params.skip_invalid {
            return Err(Error::new(ErrorKind::Syntax, message).at_offset(self.text, offset).skippable());
        }
        if !self.facet.as_mut().is_some_and(|facet| std::mem::replace(&mut facet.is_invalid, true)) {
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

    /// Reads a word inside or between facets. Returns a message if it is not valid there.
    fn read_word(&mut self, word: &[u8], line: u64) -> Option<String> {
        if self.numbers_due > 0 {
            self.numbers_due -= 1;
            let value = if self.params.reads_f64() {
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
            if let Some(facet) = &mut self.facet {
                facet.count = 0;
            }
            return Some(format!("{} is not a coordinate", quoted(word)));
        }
        match self.facet {
            None if is_word(word, "facet") => self.facet = Some(Facet::default()),
            None => return Some(format!("{} is not `facet`, `solid` or `endsolid`", quoted(word))),
            Some(_) if is_word(word, "vertex") => self.numbers_due = 3,
            Some(Facet { count: 9, is_invalid: false, coordinates }) if is_word(word, "endfacet") => {
                self.part.push_f64_positions(coordinates.as_chunks().0, self.params);
                add_triangles(self.part, 1);
                self.facet = None;
            }
            Some(facet) if is_word(word, "endfacet") => {
                self.facet = None;
                return (!facet.is_invalid)
                    .then(|| format!("a facet needs 3 vertices, but this has {}", facet.count / 3));
            }
            Some(_) if ["normal", "outer", "loop", "outerloop", "endloop"].iter().any(|own| is_word(word, own)) => {}
            // The normal is dropped, however it is spelled.
            Some(Facet { count: 0, .. }) if !is_word(word, "facet") && !is_word(word, "endsolid") => {}
            Some(_) => return Some(format!("{} does not belong in a facet", quoted(word))),
        }
        None
    }

    /// Turns a `color` line into a material, since it likewise applies until the next one or the next solid.
    fn read_color(&mut self, numbers: &[u8], start: usize, line: u32) -> Result<()> {
        let Some([red, green, blue]) = color(numbers) else {
            return self.reject("a colour needs three numbers, from 0 to 1 or to 255".into(), start, line.into());
        };
        let name = format!("color {red} {green} {blue}");
        self.part.labels.note_copied(Label::Material, name.as_bytes(), self.part.element_counts(), line)
    }

    fn read_line(&mut self, whole: &[u8], is_terminated: bool, cursor: &Cursor) -> Result<()> {
        let line = u64::from(cursor.line);
        if whole.len() > LONGEST_LINE {
            return Err(Error::line_too_long().at_line(line));
        }
        if let Some(nul_run) = find_nul_run(whole, is_terminated, line, &mut self.part.warnings) {
            return self.reject(NUL_RUN_MESSAGE.into(), offset_in(self.text, whole) + nul_run, line);
        }
        // Files that were joined end to end have a byte order mark at each seam.
        let mut rest = trim(trim_padding(whole.strip_prefix(BYTE_ORDER_MARK).unwrap_or(whole)));
        while !rest.is_empty() && !is_comment(rest) {
            let (word, after) = split_keyword(rest);
            let start = offset_in(self.text, rest);
            if self.numbers_due == 0 && (is_word(word, "color") || is_word(word, "colour")) {
                return self.read_color(after, start, cursor.line);
            }
            if self.facet.is_none() && is_word(word, "endsolid") {
                return self.part.defer(b"", cursor.line, CLOSES);
            }
            if self.facet.is_none() && starts_solid(word) {
                let (name, facets) = rest[5..].split_at(first_facet(&rest[5..]).unwrap_or(rest.len() - 5));
                let name = trim(name);
                self.part.labels.note(
                    Label::Object,
                    offset_in(self.text, name),
                    name.len(),
                    self.part.element_counts(),
                    cursor.line,
                );
                self.part.labels.note(Label::Material, start, 0, self.part.element_counts(), cursor.line);
                self.part.defer(b"", cursor.line, OPENS)?;
                rest = facets;
                continue;
            }
            if let Some(message) = self.read_word(word, line) {
                self.reject(message, start, line)?;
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
            self.part.push_f64_positions(&vertices.map(|corners| corners[facet].map(F::into)), self.params);
        }
        add_triangles(self.part, self.usual.count());
    }
}

impl Grammar for StlParser<'_> {
    /// Reads on to the end of a facet.
    fn statement(&mut self, cursor: &mut Cursor) -> Result<()> {
        loop {
            let (whole, is_terminated) = cursor.next_line(self.text);
            self.read_line(whole, is_terminated, cursor)?;
            // A chunk may end here, so whatever went wrong before, the next line starts afresh.
            if self.cuts.allows_after(whole) {
                self.numbers_due = 0;
                if self.facet.is_some() {
                    let end = offset_in(self.text, whole) + whole.len();
                    self.reject("a facet's `endfacet` is damaged".into(), end, cursor.line.into())?;
                    self.facet = None;
                }
            }
            if self.facet.is_none() || cursor.offset == self.text.len() {
                return Ok(());
            }
        }
    }

    #[inline(always)]
    fn ordinary_lines<I: Isa>(&mut self, reader: &mut FastReader<I>, cursor: Cursor) -> Option<Cursor> {
        let next = reader.number_rows(cursor, &mut self.usual, MOST_ROWS);
        if self.params.reads_f64() {
            self.store_usual::<f64>()
        } else {
            self.store_usual::<f32>()
        }
        Some(next)
    }
}
