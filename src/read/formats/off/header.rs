//! Parses the header of an OFF: its keyword and its counts.

use super::binary;
use super::vertex::{SAMPLE_LINES, VertexColumns};
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::printable::quoted;
use crate::read::formats::rows::Dialect;
use crate::read::input::Head;
use crate::text::fields::{offset_in, split_word, trim, trim_padding, words};
use crate::text::lines::whole_lines;

/// The comments before the first vertex may be this long.
pub(super) const LONGEST: usize = 4 << 20;

/// A line that is neither blank nor only a comment.
#[derive(Clone, Copy)]
pub(super) struct FilledLine<'a> {
    pub content: &'a [u8],
    number: u64,
    /// Where the next line starts.
    next: usize,
}

pub(super) fn filled_lines(head: Head<'_>) -> impl Iterator<Item = FilledLine<'_>> {
    let dialect = Dialect { has_comments: true, ..Dialect::MESH };
    let lines = (1..).zip(whole_lines(head.bytes, head.is_whole));
    lines
        .map(move |(number, (line, next))| FilledLine { content: trim(dialect.uncommented(line)), number, next })
        .filter(|line| !trim_padding(line.content).is_empty())
}

pub(super) fn count(word: &[u8]) -> Option<u64> {
    str::from_utf8(word).ok()?.parse().ok()
}

/// What the letters before `OFF` announce.
#[derive(Clone, Copy, Default)]
pub(super) struct OffKeyword {
    pub has_colors: bool,
    pub has_normals: bool,
    pub has_texcoords: bool,
    /// Geomview writes `CN` and puts the normal first. MeshLab writes `NC` and puts the colour first.
    pub has_color_first: bool,
    /// `4`: a position has a homogeneous coordinate.
    is_homogeneous: bool,
    /// `n`: the number of dimensions precedes the counts.
    states_dimensions: bool,
}

impl OffKeyword {
    /// The keyword that `line` starts with, and what follows it. ModelNet leaves no blank before the counts.
    pub fn parse(line: &[u8]) -> Option<(Self, &[u8])> {
        let mut keyword = Self::default();
        let mut rest = line;
        loop {
            rest = match rest {
                [b'O' | b'o', b'F' | b'f', b'F' | b'f', rest @ ..] => {
                    return (!rest.first().is_some_and(u8::is_ascii_alphabetic)).then_some((keyword, rest));
                }
                [b'n', b'O', ..] => {
                    keyword.states_dimensions = true;
                    &rest[1..]
                }
                [b'S' | b's', b'T' | b't', rest @ ..] if !keyword.has_texcoords => {
                    keyword.has_texcoords = true;
                    rest
                }
                [b'C' | b'c', rest @ ..] if !keyword.has_colors => {
                    keyword.has_colors = true;
                    keyword.has_color_first = keyword.has_normals;
                    rest
                }
                [b'N' | b'n', rest @ ..] if !keyword.has_normals => {
                    keyword.has_normals = true;
                    rest
                }
                [b'4', rest @ ..] if !keyword.is_homogeneous => {
                    keyword.is_homogeneous = true;
                    rest
                }
                // Asks Geomview to compute smooth normals.
                [b'S', b'O', ..] => &rest[1..],
                _ => return None,
            };
        }
    }
}

pub(super) struct OffHeader {
    pub vertices: u64,
    pub faces: u64,
    pub columns: VertexColumns,
    /// The byte order of a binary file, or `None` for text.
    pub is_big_endian: Option<bool>,
    /// The length of the header.
    pub bytes: usize,
    pub lines: u64,
}

/// The outcome for a head that ends before the header does.
pub(super) fn unfinished<T>(head: Head) -> Result<Option<T>> {
    match head {
        Head { is_whole: true, .. } => Err(Error::new(ErrorKind::Syntax, "the file is cut: it ends before its counts")),
        Head { is_final: true, .. } => {
            Err(Error::new(ErrorKind::Limit, format!("the header is longer than the limit of {LONGEST} bytes")))
        }
        _ => Ok(None),
    }
}

impl OffHeader {
    /// `None` if `head` is too short to tell.
    pub fn parse(head: Head) -> Result<Option<Self>> {
        let fault = |kind: ErrorKind, message: String, place: &[u8]| {
            Error::new(kind, message).at_offset(head.bytes, offset_in(head.bytes, place))
        };
        let mut filled = filled_lines(head);
        let Some(first) = filled.next() else { return unfinished(head) };
        let first_word = split_word(first.content).0;
        let (keyword, rest) = match OffKeyword::parse(first.content) {
            Some(found) => found,
            None if count(first_word).is_some() => (OffKeyword::default(), first.content),
            None => {
                let message = format!("this is not OFF: {} is neither its keyword nor a count", quoted(first_word));
                return Err(fault(ErrorKind::Unsupported, message, first_word));
            }
        };
        let refuse = |cause: &str| {
            let name = quoted(&first.content[..offset_in(first.content, rest)]);
            Err(fault(ErrorKind::Unsupported, format!("{name} is not supported: {cause}"), first_word))
        };
        if keyword.is_homogeneous {
            return refuse("the positions of a 4OFF have a fourth coordinate");
        }

        let own_line = Some(FilledLine { content: trim(rest), ..first }).filter(|line| !line.content.is_empty());
        let mut lines = own_line.into_iter().chain(filled);
        let Some(mut last) = lines.next() else { return unfinished(head) };
        if last.content.eq_ignore_ascii_case(b"BINARY") {
            if keyword.states_dimensions {
                return refuse("a binary nOFF can have any number of dimensions");
            }
            return binary::header(head, keyword, last.next, last.number);
        }
        // Some writers leave out the count of edges, so two counts on one line are all.
        let mut numbers = Vec::new();
        let mut awaits_dimensions = keyword.states_dimensions;
        let (vertices, faces) = loop {
            let mut fields = words(last.content);
            if std::mem::take(&mut awaits_dimensions) && fields.next().and_then(count) != Some(3) {
                return refuse("the positions of this nOFF do not have three coordinates");
            }
            let is_first = numbers.is_empty();
            numbers.extend(fields.take(4).map(count));
            match numbers[..] {
                [Some(vertices), Some(faces), Some(_)] => break (vertices, faces),
                [Some(vertices), Some(faces)] if is_first => break (vertices, faces),
                [] | [Some(_)] | [Some(_), Some(_)] => {}
                _ => {
                    let message = format!("{} is not the counts of vertices, faces and edges", quoted(last.content));
                    return Err(fault(ErrorKind::Syntax, message, last.content));
                }
            }
            let Some(next) = lines.next() else { return unfinished(head) };
            last = next;
        };

        let sample: Vec<&[u8]> = lines.take(SAMPLE_LINES).map(|line| trim_padding(line.content)).collect();
        if sample.len() < SAMPLE_LINES && !head.is_whole && (sample.is_empty() || !head.is_final) {
            return unfinished(head);
        }
        let columns = VertexColumns::of_text(keyword, &sample, vertices, faces);
        Ok(Some(Self { vertices, faces, columns, is_big_endian: None, bytes: last.next, lines: last.number }))
    }
}
