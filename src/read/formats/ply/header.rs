//! The header: its elements and their properties, as written.

use std::borrow::Cow;

use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::printable::quoted;
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::mesh::DataType;
use crate::read::formats::rows::{ListRole, Member};
use crate::read::input::Head;
use crate::text::fields::{offset_in, split_word, trim};
use crate::text::lines::whole_lines;
use crate::text::nul_runs::NUL_RUN_MESSAGE;

pub(super) const LONGEST: usize = 4 << 20;
/// Each property takes a temporary file in a conversion, and most systems allow 1,024 open files. A Gaussian splat has
/// about sixty properties.
const MOST_PROPERTIES: usize = 900;
const MOST_ELEMENTS: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum PlyEncoding {
    Text,
    LittleEndian,
    BigEndian,
}

pub(super) struct PlyElement {
    pub name: String,
    pub rows: u64,
    pub line: u64,
    /// Each property's name and type. Every list has the role `Unused` until the tables are planned.
    pub properties: Vec<(String, Member)>,
    /// The properties whose `U16` holds a half-precision float.
    pub halves: Vec<u16>,
}

pub(super) struct PlyHeader {
    pub encoding: PlyEncoding,
    pub elements: Vec<PlyElement>,
    pub textures: Vec<Vec<u8>>,
    /// The comments that name no texture.
    pub comments: Vec<Vec<u8>>,
    pub warnings: Warnings,
    /// The length of the header.
    pub bytes: usize,
    pub lines: u64,
}

/// An input is PLY if its first word is `ply`, and no OBJ vertex comes before the header's first statement.
pub(super) fn recognise(head: Head) -> Result<Option<bool>> {
    let mut words =
        whole_lines(head.bytes, head.is_final).map(|(line, _)| split_word(line).0).filter(|word| !word.is_empty());
    Ok(match words.next() {
        Some(first) if first.eq_ignore_ascii_case(b"ply") => {
            let decisive =
                words.find(|word| [&b"format"[..], b"element", b"v"].iter().any(|own| word.eq_ignore_ascii_case(own)));
            decisive.map(|word| !word.eq_ignore_ascii_case(b"v")).or(head.is_final.then_some(true))
        }
        Some(_) => Some(false),
        None => head.is_final.then_some(false),
    })
}

fn data_type(word: &[u8]) -> Result<DataType> {
    Ok(match &word.to_ascii_lowercase()[..] {
        b"char" | b"int8" => DataType::I8,
        b"uchar" | b"uint8" | b"bool" => DataType::U8,
        b"short" | b"int16" => DataType::I16,
        b"ushort" | b"uint16" => DataType::U16,
        b"int" | b"int32" => DataType::I32,
        b"uint" | b"uint32" => DataType::U32,
        b"int64" => DataType::I64,
        b"uint64" => DataType::U64,
        b"float" | b"float32" | b"half" | b"float16" => DataType::F32,
        b"double" | b"float64" => DataType::F64,
        _ => return Err(syntax(format!("{} is not a type of PLY", quoted(word)))),
    })
}

fn syntax(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Syntax, message)
}

fn over_limit(what: &str, limit: usize) -> Error {
    Error::new(ErrorKind::Limit, format!("the header has more {what} than the limit of {limit}"))
}

impl PlyHeader {
    /// `None` if `head` ends before the header does.
    pub fn parse(head: Head) -> Result<Option<Self>> {
        let mut header = Self {
            encoding: PlyEncoding::Text,
            elements: Vec::new(),
            textures: Vec::new(),
            comments: Vec::new(),
            warnings: Warnings::default(),
            bytes: 0,
            lines: 0,
        };
        let mut has_magic = false;
        let mut has_format = false;
        let mut last_ending: &[u8] = b"";
        for (line, next) in whole_lines(head.bytes, head.is_whole) {
            header.lines += 1;
            let end = offset_in(head.bytes, line) + line.len();
            let start = offset_in(head.bytes, split_word(line).0);
            let line = &*with_plain_blanks(line);
            let (word, rest) = split_word(line);
            let keyword = word.to_ascii_lowercase();
            let outcome = match &keyword[..] {
                b"" => Ok(()),
                _ if !std::mem::replace(&mut has_magic, true) => match &keyword[..] {
                    b"ply" => Ok(()),
                    _ => Err(Error::new(ErrorKind::Unsupported, "this is not PLY: its first word is not `ply`")),
                },
                _ if trim(line).strip_suffix(&[0]).unwrap_or(line).contains(&0) => Err(syntax(NUL_RUN_MESSAGE)),
                b"end_header" if has_format => {
                    // Binary data may start with the byte of a line feed. If the header's other lines end in a lone CR,
                    // that byte is data.
                    header.bytes = if last_ending == b"\r" { next.min(end + 1) } else { next };
                    return Ok(Some(header));
                }
                b"end_header" => Err(syntax("the header has no `format` line")),
                b"format" => {
                    has_format = true;
                    header.set_encoding(rest)
                }
                _ => header.add(&keyword, trim(rest), line),
            };
            outcome.map_err(|error| error.at_offset(head.bytes, start))?;
            last_ending = &head.bytes[end..next];
        }
        match head {
            Head { is_whole: true, .. } => {
                Err(syntax("the file is cut: it ends before `end_header`").at_line(header.lines.max(1)))
            }
            Head { is_final: true, .. } => Err(over_limit("bytes", LONGEST)),
            _ => Ok(None),
        }
    }

    fn set_encoding(&mut self, rest: &[u8]) -> Result<()> {
        let word = split_word(rest).0;
        self.encoding = match &word.to_ascii_lowercase()[..] {
            b"ascii" => PlyEncoding::Text,
            b"binary_little_endian" => PlyEncoding::LittleEndian,
            b"binary_big_endian" => PlyEncoding::BigEndian,
            _ => return Err(Error::new(ErrorKind::Unsupported, format!("{} is not a format of PLY", quoted(word)))),
        };
        Ok(())
    }

    fn add(&mut self, keyword: &[u8], rest: &[u8], line: &[u8]) -> Result<()> {
        let (first, others) = split_word(rest);
        match keyword {
            b"comment" | b"obj_info" if first.eq_ignore_ascii_case(b"TextureFile") && !trim(others).is_empty() => {
                self.textures.push(trim(others).to_vec());
            }
            b"comment" | b"obj_info" => self.comments.push(rest.to_vec()),
            b"element" if self.elements.len() == MOST_ELEMENTS => return Err(over_limit("elements", MOST_ELEMENTS)),
            b"element" => {
                let rows = str::from_utf8(trim(others)).ok().and_then(|digits| digits.parse().ok());
                let rows = rows.ok_or_else(|| syntax(format!("{} is not a count of rows", quoted(trim(others)))))?;
                let name = String::from_utf8_lossy(first).into_owned();
                self.elements.push(PlyElement {
                    name,
                    rows,
                    line: self.lines,
                    properties: Vec::new(),
                    halves: Vec::new(),
                });
            }
            b"property" => return self.add_property(first, others),
            [b'0'..=b'9' | b'-', ..] if !self.elements.is_empty() => {
                return Err(syntax("rows start, but the header has no `end_header`"));
            }
            _ => {
                let message = || format!("passed over the header line {}", quoted(trim(line)));
                self.warnings.add(WarningKind::LooseSyntax, Some(self.lines), message);
            }
        }
        Ok(())
    }

    fn add_property(&mut self, first: &[u8], mut rest: &[u8]) -> Result<()> {
        let mut next_word = || {
            let word;
            (word, rest) = split_word(rest);
            word
        };
        let is_list = first.eq_ignore_ascii_case(b"list");
        let count = if is_list { Some(data_type(next_word())?) } else { None };
        let type_name = if is_list { next_word() } else { first };
        let is_half = self.encoding != PlyEncoding::Text
            && (type_name.eq_ignore_ascii_case(b"half") || type_name.eq_ignore_ascii_case(b"float16"));
        let item = if is_half { DataType::U16 } else { data_type(type_name)? };
        let member = count.map_or(Member::Scalar(item), |count| Member::List { count, item, role: ListRole::Unused });
        if matches!(member, Member::List { count: DataType::F32 | DataType::F64, .. }) {
            return Err(syntax("the length of a list needs a type of whole numbers"));
        }
        if trim(rest).is_empty() {
            return Err(syntax("the property has no name"));
        }
        if self.elements.iter().map(|element| element.properties.len()).sum::<usize>() == MOST_PROPERTIES {
            return Err(over_limit("properties", MOST_PROPERTIES));
        }
        let element = self.elements.last_mut().ok_or_else(|| syntax("a property comes before any element"))?;
        if is_half {
            element.halves.push(element.properties.len() as u16);
        }
        element.properties.push((String::from_utf8_lossy(trim(rest)).into_owned(), member));
        Ok(())
    }
}

/// Replaces no-break spaces, which a header that was pasted from a web page has. A comment keeps them, as they may
/// belong to a texture's name.
fn with_plain_blanks(line: &[u8]) -> Cow<'_, [u8]> {
    match str::from_utf8(line) {
        Ok(text) if text.contains('\u{A0}') && split_word(line).0 != b"comment" => {
            text.replace('\u{A0}', " ").into_bytes().into()
        }
        _ => line.into(),
    }
}
