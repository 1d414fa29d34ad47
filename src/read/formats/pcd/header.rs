//! The header: the fields of a row, their number, and how they are stored.

use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::printable::quoted;
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::mesh::DataType;
use crate::read::input::Head;
use crate::text::fields::{split_word, trim, words};
use crate::text::lines::{BYTE_ORDER_MARK, whole_lines};

pub(super) const LONGEST: usize = 256 << 10;
/// Each value of a row may become a property, and so take a temporary file.
const MOST_VALUES: u64 = 900;
/// `COLUMNS` is what the oldest versions call `FIELDS`.
const KEYWORDS: [&str; 11] =
    ["VERSION", "FIELDS", "COLUMNS", "SIZE", "TYPE", "COUNT", "WIDTH", "HEIGHT", "VIEWPOINT", "POINTS", "DATA"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum PcdEncoding {
    Text,
    Binary,
    Compressed,
}

pub(super) struct PcdField {
    pub name: String,
    pub data_type: DataType,
    pub count: usize,
}

impl PcdField {
    pub fn is_padding(&self) -> bool {
        self.name == "_"
    }

    pub fn bytes(&self) -> usize {
        self.count * self.data_type.size()
    }
}

pub(super) struct PcdHeader {
    pub encoding: PcdEncoding,
    pub fields: Vec<PcdField>,
    pub points: u64,
    pub warnings: Warnings,
    /// The length of the header.
    pub bytes: usize,
    pub lines: u64,
}

fn keyword(word: &[u8]) -> Option<&'static str> {
    KEYWORDS.into_iter().find(|keyword| word.eq_ignore_ascii_case(keyword.as_bytes()))
}

/// An input is PCD if it starts with the usual comment, or if it has only PCD's statements up to `FIELDS` and `DATA`.
pub(super) fn recognise(head: Head) -> Result<Option<bool>> {
    let start = head.bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(head.bytes).trim_ascii_start();
    if start.starts_with(b"# .PCD") {
        return Ok(Some(true));
    }
    if start.first().is_some_and(|&first| !first.is_ascii_alphabetic() && first != b'#' && first != BYTE_ORDER_MARK[0])
    {
        return Ok(Some(false));
    }
    let mut has_fields = false;
    for (line, _) in whole_lines(head.bytes, head.is_whole) {
        let (word, _) = split_word(line);
        match keyword(word) {
            Some("DATA") => return Ok(Some(has_fields)),
            Some(keyword) => has_fields |= matches!(keyword, "FIELDS" | "COLUMNS"),
            None if word.is_empty() || word[0] == b'#' => {}
            None => return Ok(Some(false)),
        }
    }
    Ok(head.is_final.then_some(has_fields))
}

/// A line of the header.
#[derive(Clone, Copy)]
struct PcdStatement<'a> {
    keyword: &'static str,
    values: &'a [u8],
    line: u64,
}

impl<'a> PcdStatement<'a> {
    fn fault(self, message: String) -> Error {
        Error::new(ErrorKind::Syntax, message).at_line(self.line)
    }

    fn whole(self, word: &[u8]) -> Result<u64> {
        let value = str::from_utf8(word).ok().and_then(|digits| digits.parse().ok());
        value.ok_or_else(|| self.fault(format!("{} needs a whole number, not {}", self.keyword, quoted(word))))
    }

    /// Its value for each of `count` fields.
    fn per_field(self, count: usize) -> Result<Vec<&'a [u8]>> {
        let values: Vec<&[u8]> = words(self.values).collect();
        if values.len() != count {
            return Err(self.fault(format!("{} has {} values for {count} fields", self.keyword, values.len())));
        }
        Ok(values)
    }
}

impl PcdHeader {
    /// `None` if `head` is too short.
    pub fn parse(head: Head) -> Result<Option<Self>> {
        let mut statements: Vec<PcdStatement> = Vec::new();
        let mut warnings = Warnings::default();
        for (line, (text, end)) in (1..).zip(whole_lines(head.bytes, head.is_whole)) {
            let (word, values) = split_word(text);
            let Some(keyword) = keyword(word) else {
                if !word.is_empty() && word[0] != b'#' {
                    warnings
                        .add(WarningKind::LooseSyntax, Some(line), || format!("passed over the line {}", quoted(text)));
                }
                continue;
            };
            let statement = PcdStatement { keyword, values: trim(values), line };
            if keyword != "DATA" {
                statements.push(statement);
                continue;
            }
            let encoding = match &statement.values.to_ascii_lowercase()[..] {
                b"ascii" => PcdEncoding::Text,
                b"binary" => PcdEncoding::Binary,
                b"binary_compressed" => PcdEncoding::Compressed,
                other => {
                    return Err(statement.fault(format!("{} is not ascii, binary or binary_compressed", quoted(other))));
                }
            };
            let find = |wanted: &str| statements.iter().rfind(|own| own.keyword == wanted).copied();
            let lacking = |wanted: &str| {
                let unknown = warnings.get(WarningKind::LooseSyntax).map(|own| format!("; {}", own.message()));
                statement.fault(format!("the header has no {wanted} before DATA{}", unknown.unwrap_or_default()))
            };
            let names = find("FIELDS").or(find("COLUMNS")).ok_or_else(|| lacking("FIELDS"))?;
            let fields = fields(names, ["SIZE", "TYPE", "COUNT"].map(find))?;
            let number = |wanted: &str| find(wanted).map(|own| own.whole(own.values)).transpose();
            let height = number("HEIGHT")?.unwrap_or(1);
            let grid = number("WIDTH")?.map(|width| width.saturating_mul(height));
            let points = number("POINTS")?.or(grid).ok_or_else(|| lacking("POINTS"))?;
            return Ok(Some(Self { encoding, fields, points, warnings, bytes: end, lines: line }));
        }
        if head.is_whole {
            return Err(Error::new(ErrorKind::Syntax, "this is not PCD, or it is cut: its header has no DATA line"));
        }
        if head.is_final {
            return Err(Error::new(ErrorKind::Limit, "the header has no DATA line within the limit of 256 KiB"));
        }
        Ok(None)
    }
}

/// The oldest versions have only the names, and then each field is one f32.
fn fields<'a>(names: PcdStatement<'a>, [sizes, kinds, counts]: [Option<PcdStatement<'a>>; 3]) -> Result<Vec<PcdField>> {
    let width = words(names.values).count();
    let values = |statement: Option<PcdStatement<'a>>, usual: &'a [u8]| match statement {
        Some(statement) => statement.per_field(width),
        None => Ok(vec![usual; width]),
    };
    let (size_words, kind_words, count_words) = (values(sizes, b"4")?, values(kinds, b"F")?, values(counts, b"1")?);
    let mut fields = Vec::new();
    let mut total = 0u64;
    for (index, name) in words(names.values).enumerate() {
        let size = sizes.unwrap_or(names).whole(size_words[index])?;
        let data_type = match (&kind_words[index].to_ascii_uppercase()[..], size) {
            (b"U", 1) => DataType::U8,
            (b"U", 2) => DataType::U16,
            (b"U", 4) => DataType::U32,
            (b"U", 8) => DataType::U64,
            (b"I", 1) => DataType::I8,
            (b"I", 2) => DataType::I16,
            (b"I", 4) => DataType::I32,
            (b"I", 8) => DataType::I64,
            (b"F", 4) => DataType::F32,
            (b"F", 8) => DataType::F64,
            (kind, _) => {
                let message =
                    format!("the field {} has TYPE {} and SIZE {size}, which is no type", quoted(name), quoted(kind));
                return Err(kinds.or(sizes).unwrap_or(names).fault(message));
            }
        };
        let count = counts.unwrap_or(names).whole(count_words[index])?;
        total = total.saturating_add(count);
        if total > MOST_VALUES {
            let message = format!("a row has more values than the limit of {MOST_VALUES}");
            return Err(Error::new(ErrorKind::Limit, message).at_line(counts.unwrap_or(names).line));
        }
        fields.push(PcdField { name: String::from_utf8_lossy(name).into(), data_type, count: count as usize });
    }
    Ok(fields)
}
