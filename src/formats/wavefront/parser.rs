//! The grammar of OBJ, one statement at a time. It alone makes errors and warnings.

use std::borrow::Cow;

use super::colors::NO_ZBRUSH_COLOR;
use super::part::Part;
use super::queued::Queues;
use crate::diagnostics::error::{Error, ErrorKind, Result, reserve};
use crate::diagnostics::warning::WarningKind;
use crate::mesh::schema::{List, Shape};
use crate::mesh::{Label, Precision};
use crate::text::fields::{offset_in, split_word, trim_end, trim_padding, trim_start};
use crate::text::lines::Cursor;
use crate::text::printable::quoted;
use crate::text::statements::{check_length, name_argument, numeric_arguments, physical_line};

/// What a chunk's parse knows of the file.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Context {
    pub precision: Precision,
    pub origin: Option<[f64; 3]>,
    pub skip_invalid: bool,
    /// The entries of each list before this chunk. Known only on a second parse, in the rare chunk that needs one.
    pub earlier: Option<[u64; 3]>,
    /// The file's number of positions, if a counting pass has found it.
    pub total_positions: Option<u64>,
}

pub(super) struct Parser<'a> {
    pub text: &'a [u8],
    pub context: Context,
    pub part: &'a mut Part,
    pub queues: &'a mut Queues,
    /// The line, within the chunk, on which the current statement starts.
    pub line: u32,
}

/// A fault in a statement: its cause, and its offset in the statement's arguments.
pub(super) struct Fault {
    pub kind: ErrorKind,
    pub message: String,
    pub offset: usize,
}

pub(super) type Reading<T> = std::result::Result<T, Box<Fault>>;

#[cold]
pub(super) fn fault(kind: ErrorKind, offset: usize, message: String) -> Box<Fault> {
    Box::new(Fault { kind, message, offset })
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

/// Whether `text` starts with a label or a plain comment. Neither touches the arrays or warns.
pub(super) fn is_label_or_comment(text: &[u8]) -> bool {
    let word = text[..text.len().min(8)].split(|byte| b" \t\r\n".contains(byte)).next().unwrap_or_default();
    matches!(keyword(word), Some(Keyword::Label(_))) || (word.starts_with(b"#") && word != b"#MRGB")
}

impl<'a> Parser<'a> {
    #[inline(never)]
    pub fn read_statement(&mut self, cursor: &mut Cursor) -> Result<()> {
        let (line, terminated) = physical_line(self.text, cursor);
        let line = trim_start(line);
        self.line = cursor.line;
        let start = offset_in(self.text, line);
        check_length(self.text, start, start + line.len())?;
        self.dispatch(line, terminated, cursor)
    }

    #[inline(always)]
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
                let counts = self.element_counts();
                match name_argument(self.text, rest, cursor)? {
                    Cow::Borrowed(name) => {
                        self.part.labels.note(label, offset_in(self.text, name), name.len(), counts, self.line)
                    }
                    Cow::Owned(name) => self.part.labels.note_joined(label, &name, counts, self.line)?,
                }
                Ok(())
            }
            Some(Keyword::Library) => {
                self.part.libraries.1.push(self.line);
                self.part.libraries.0.push(&name_argument(self.text, rest, cursor)?)
            }
            None if word == b"#MRGB" => self.read_zbrush_colors(rest),
            None if word.starts_with(b"#") || trim_padding(line).is_empty() => Ok(()),
            None => self.read_unknown(line, terminated, cursor),
        }
    }

    /// The faces, lines and points so far, queued ones included.
    #[inline(always)]
    pub fn element_counts(&self) -> [u32; 3] {
        let [faces, lines, points] = self.part.elements.each_ref().map(|elements| elements.sizes.len() as u32);
        [faces + self.queues.face_count as u32, lines, points]
    }

    pub fn warn(&mut self, kind: WarningKind, message: impl FnOnce() -> String) {
        self.part.warnings.add(kind, Some(self.line.into()), message);
    }

    #[cold]
    fn reject(&mut self, Fault { kind, message, offset }: Fault, base: usize) -> Result<()> {
        if kind == ErrorKind::Memory {
            return Err(Error::out_of_memory().at_offset(self.text, base));
        }
        if !self.context.skip_invalid {
            return Err(Error::new(kind, message).at_offset(self.text, base + offset).skippable());
        }
        self.warn(WarningKind::SkippedInvalid, || format!("skipped: {message}"));
        Ok(())
    }

    #[cold]
    fn read_unknown(&mut self, line: &'a [u8], terminated: bool, cursor: &mut Cursor) -> Result<()> {
        // Files that were joined end to end have a byte order mark at each seam.
        let mut unmarked = line;
        while let Some(rest) = unmarked.strip_prefix(b"\xEF\xBB\xBF") {
            unmarked = trim_start(rest);
        }
        if unmarked.len() < line.len() {
            return self.dispatch(unmarked, terminated, cursor);
        }
        let (word, rest) = split_word(line);
        // Skipping a statement that has NULs in front would shift every later index.
        if line.split(|&byte| byte == 0).skip(1).any(|hidden| keyword(split_word(hidden).0).is_some()) {
            let message = "NUL bytes stand before a statement: part of the file may be lost".to_owned();
            return self.reject(Fault { kind: ErrorKind::Syntax, message, offset: 0 }, offset_in(self.text, line));
        }
        self.warn(WarningKind::UnknownStatement, || {
            const FREE_FORM: [&[u8]; 8] = [b"vp", b"cstype", b"deg", b"curv", b"curv2", b"surf", b"bmat", b"parm"];
            let what = if FREE_FORM.contains(&word) { "free-form" } else { "unknown" };
            format!("skipped the {what} statement {}", quoted(word))
        });
        name_argument(self.text, rest, cursor).map(drop)
    }

    fn read_zbrush_colors(&mut self, rest: &[u8]) -> Result<()> {
        reserve(&mut self.part.zbrush_colors, rest.len() / 8)?;
        let (mut well_formed, mut start) = (true, 0);
        for end in memchr::memchr2_iter(b' ', b'\t', rest).chain([rest.len()]) {
            let (groups, surplus) = rest[start..end].as_chunks::<8>();
            start = end + 1;
            well_formed &= surplus.is_empty();
            self.part.zbrush_colors.extend(groups.iter().map(|group| {
                let color = hexadecimal(*group).map_or(NO_ZBRUSH_COLOR, |masked| masked & 0xFF_FFFF);
                well_formed &= color != NO_ZBRUSH_COLOR;
                color
            }));
        }
        if !well_formed {
            self.warn(WarningKind::VertexColors, || "a #MRGB line holds more than groups of eight hex digits".into());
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
