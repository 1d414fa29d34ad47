//! The grammar of OBJ, one statement at a time. It alone makes errors and warnings.

use std::borrow::Cow;

use super::fast::FastPathState;
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::printable::quoted;
use crate::diagnostics::warning::WarningKind;
use crate::mesh::Label;
use crate::mesh::material::{Meaning, canonical};
use crate::mesh::schema::{List, Shape};
use crate::read::ingest::colors::NO_PACKED_COLOR;
use crate::read::ingest::{ChunkMesh, DecodeParams};
use crate::text::fields::{offset_in, split_word, trim_end, trim_padding, trim_start};
use crate::text::lines::{BYTE_ORDER_MARK, Cursor};
use crate::text::nul_runs::{NUL_RUN_MESSAGE, find_nul_run};
use crate::text::statements::{check_length, name_argument, numeric_arguments, physical_line};

/// The tags of the statements that are deferred, to be handled in file order.
pub(super) enum Deferral {
    /// `mtllib`.
    Library,
    /// `newmtl`.
    Definition,
    /// A statement of MTL, such as `Kd`. It is valid only after a `newmtl`.
    Property,
}

pub(super) struct ObjParser<'a> {
    pub text: &'a [u8],
    pub params: DecodeParams,
    /// The file's number of positions, if it is known and indices are to be checked against it.
    pub total_positions: Option<u64>,
    pub part: &'a mut ChunkMesh,
    pub fast_path: FastPathState,
    /// The line, within the chunk, on which the current statement starts.
    pub line: u32,
}

/// A fault in a statement: its cause, and its offset in the statement's arguments.
pub(super) struct StatementFault {
    pub kind: ErrorKind,
    pub message: String,
    pub offset: usize,
    /// Whether to advise skipping it.
    pub is_worth_skipping: bool,
}

pub(super) type Parsed<T> = std::result::Result<T, Box<StatementFault>>;

#[cold]
pub(super) fn fault(kind: ErrorKind, offset: usize, message: String) -> Box<StatementFault> {
    Box::new(StatementFault { kind, message, offset, is_worth_skipping: true })
}

#[derive(Clone, Copy)]
enum Keyword {
    Vertex(List),
    Element(Shape),
    Label(Label),
    Library,
}

#[inline(always)]
fn keyword(word: &[u8]) -> Option<Keyword> {
    Some(match word {
        [b'v' | b'V'] => Keyword::Vertex(List::Position),
        [b'v' | b'V', b't' | b'T'] => Keyword::Vertex(List::Texcoord),
        [b'v' | b'V', b'n' | b'N'] => Keyword::Vertex(List::Normal),
        [b'f' | b'F'] => Keyword::Element(Shape::Face),
        [b'l' | b'L'] => Keyword::Element(Shape::Line),
        [b'p' | b'P'] => Keyword::Element(Shape::Point),
        [b'o' | b'O'] => Keyword::Label(Label::Object),
        [b'g' | b'G'] => Keyword::Label(Label::Group),
        [b's' | b'S'] => Keyword::Label(Label::Smoothing),
        _ if word.eq_ignore_ascii_case(b"usemtl") => Keyword::Label(Label::Material),
        _ if word.eq_ignore_ascii_case(b"mtllib") => Keyword::Library,
        _ => return None,
    })
}

/// Whether `line` is a vertex or an element, by its keyword and the start of a number.
pub(super) fn is_geometry(line: &[u8]) -> bool {
    let (word, rest) = split_word(line);
    matches!(keyword(word), Some(Keyword::Vertex(_) | Keyword::Element(Shape::Face)))
        && matches!(trim_start(rest), [b'0'..=b'9' | b'-' | b'+' | b'.' | b'\\', ..])
}

impl<'a> ObjParser<'a> {
    #[inline(never)]
    pub fn read_statement(&mut self, cursor: &mut Cursor) -> Result<()> {
        let (line, terminated) = physical_line(self.text, cursor);
        let line = trim_start(line);
        self.line = cursor.line;
        let start = offset_in(self.text, line);
        check_length(self.text, start, start + line.len())?;
        let skipped = |part: &ChunkMesh| part.warnings.get(WarningKind::SkippedInvalid).map(|warning| warning.count());
        let skipped_before = skipped(self.part);
        self.dispatch(line, terminated, cursor)?;
        let whole = &self.text[start..cursor.offset];
        let content = whole.strip_suffix(b"\n").unwrap_or(whole);
        let content = content.strip_suffix(b"\r").unwrap_or(content);
        match find_nul_run(content, content.len() < whole.len(), self.line.into(), &mut self.part.warnings) {
            Some(nul_run) if skipped(self.part) == skipped_before => {
                self.reject(*fault(ErrorKind::Syntax, nul_run, NUL_RUN_MESSAGE.into()), start)
            }
            _ => Ok(()),
        }
    }

    fn dispatch(&mut self, line: &'a [u8], terminated: bool, cursor: &mut Cursor) -> Result<()> {
        let (mut word, mut rest) = split_word(line);
        if let [numeric @ .., b'\\'] = word
            && matches!(keyword(numeric), Some(Keyword::Vertex(_) | Keyword::Element(_)))
            && trim_end(rest).is_empty()
        {
            (word, rest) = (numeric, &line[offset_in(line, word) + numeric.len()..]);
        }
        match keyword(word) {
            Some(numeric @ (Keyword::Vertex(_) | Keyword::Element(_))) => {
                let arguments = numeric_arguments(self.text, rest, terminated, cursor)?;
                let reading = match numeric {
                    Keyword::Vertex(list) => self.read_vertex(list, &arguments.text),
                    Keyword::Element(shape) => self.read_element(shape, &arguments.text, arguments.terminated),
                    _ => unreachable!("only numeric statements come here"),
                };
                reading.or_else(|fault| self.reject(*fault, arguments.offset))
            }
            Some(Keyword::Label(label)) => {
                let counts = self.part.element_counts();
                match name_argument(self.text, rest, cursor)? {
                    Cow::Borrowed(name) => {
                        self.part.labels.note(label, offset_in(self.text, name), name.len(), counts, self.line)
                    }
                    Cow::Owned(name) => self.part.labels.note_copied(label, &name, counts, self.line)?,
                }
                Ok(())
            }
            Some(Keyword::Library) => {
                self.part.defer(&name_argument(self.text, rest, cursor)?, self.line, Deferral::Library as u32)
            }
            None if word == b"#MRGB" => self.read_zbrush_colors(rest),
            None if word.starts_with(b"#") || trim_padding(line).is_empty() => Ok(()),
            None => self.read_unknown(line, terminated, cursor),
        }
    }

    pub fn warn(&mut self, kind: WarningKind, message: impl FnOnce() -> String) {
        self.part.warnings.add(kind, Some(self.line.into()), message);
    }

    #[cold]
    fn reject(
        &mut self,
        StatementFault { kind, message, offset, is_worth_skipping }: StatementFault,
        base: usize,
    ) -> Result<()> {
        if kind == ErrorKind::Memory {
            return Err(Error::out_of_memory().at_offset(self.text, base));
        }
        if !self.params.skip_invalid {
            let error = Error::new(kind, message).at_offset(self.text, base + offset);
            return Err(if is_worth_skipping { error.skippable() } else { error });
        }
        self.warn(WarningKind::SkippedInvalid, || format!("skipped: {message}"));
        Ok(())
    }

    #[cold]
    fn read_unknown(&mut self, line: &'a [u8], terminated: bool, cursor: &mut Cursor) -> Result<()> {
        // Files that were joined end to end have a byte order mark at each seam.
        let mut unmarked = line;
        while let Some(rest) = unmarked.strip_prefix(BYTE_ORDER_MARK) {
            unmarked = trim_start(rest);
        }
        if unmarked.len() < line.len() {
            return self.dispatch(unmarked, terminated, cursor);
        }
        let (word, rest) = split_word(line);
        if word.eq_ignore_ascii_case(b"call") {
            let message = "`call` includes another file, without which every later index is wrong".to_owned();
            return self.reject(*fault(ErrorKind::Unsupported, 0, message), offset_in(self.text, line));
        }
        if word.eq_ignore_ascii_case(b"newmtl") {
            return self.part.defer(line, self.line, Deferral::Definition as u32);
        }
        if canonical(&String::from_utf8_lossy(word)).1 != Meaning::Unknown {
            return self.part.defer(line, self.line, Deferral::Property as u32);
        }
        self.warn(WarningKind::UnknownStatement, || {
            const FREE_FORM: [&[u8]; 8] = [b"vp", b"cstype", b"deg", b"curv", b"curv2", b"surf", b"bmat", b"parm"];
            let what = if FREE_FORM.contains(&word) { "free-form" } else { "unknown" };
            format!("skipped the {what} statement {}", quoted(word))
        });
        name_argument(self.text, rest, cursor).map(drop)
    }

    fn read_zbrush_colors(&mut self, rest: &[u8]) -> Result<()> {
        self.part.packed_colors.reserve(rest.len() / 8)?;
        let mut well_formed = true;
        let mut start = 0;
        for end in memchr::memchr2_iter(b' ', b'\t', rest).chain([rest.len()]) {
            let (groups, surplus) = rest[start..end].as_chunks::<8>();
            start = end + 1;
            well_formed &= surplus.is_empty();
            for (color, group) in self.part.packed_colors.lengthen(groups.len()).iter_mut().zip(groups) {
                *color = hexadecimal(*group).map_or(NO_PACKED_COLOR, |masked| masked & 0xFF_FFFF);
                well_formed &= *color != NO_PACKED_COLOR;
            }
        }
        if !well_formed {
            self.warn(WarningKind::VertexColors, || {
                "a #MRGB line holds something other than groups of eight hex digits".into()
            });
        }
        Ok(())
    }
}

#[inline]
fn hexadecimal(digits: [u8; 8]) -> Option<u32> {
    const ONES: u64 = u64::from_ne_bytes([1; 8]);
    // Sets the top bit of each ASCII byte that is in the range.
    let within = |word: u64, low: u8, high: u8| {
        word.wrapping_add(ONES * u64::from(0x80 - low)) & !word.wrapping_add(ONES * u64::from(0x7F - high))
    };
    let word = u64::from_be_bytes(digits);
    let valid = (within(word, b'0', b'9') | within(word | (ONES * 0x20), b'a', b'f')) & !word;
    let nibbles = (word & (ONES * 0x0F)) + 9 * (word >> 6 & ONES);
    let bytes = (nibbles | nibbles >> 4) & 0x00FF_00FF_00FF_00FF;
    let halves = (bytes | bytes >> 8) & 0x0000_FFFF_0000_FFFF;
    (valid >> 7 & ONES == ONES).then_some((halves | halves >> 16) as u32)
}
