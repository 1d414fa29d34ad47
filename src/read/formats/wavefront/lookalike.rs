//! Works out what a file is that was read as OBJ but is something else, for the error message.

use crate::diagnostics::error::{Error, ErrorKind};
use crate::mesh::InputFormat;
use crate::text::lines::BYTE_ORDER_MARK;

/// What the file that starts with `head` looks like.
pub(super) fn resemblance(head: &[u8]) -> Option<Likeness> {
    let text = head.strip_prefix(BYTE_ORDER_MARK).unwrap_or(head).trim_ascii_start().to_ascii_lowercase();
    let is_binary = text.iter().rev().skip_while(|&&byte| byte == 0).any(|&byte| byte < 9);
    Some(match head {
        _ if text.starts_with(b"<") => Likeness::Other("XML or HTML"),
        _ if text.starts_with(b"{") => Likeness::Other("JSON"),
        _ if text.starts_with(b"solid") => Likeness::Readable("an STL file"),
        _ if text.starts_with(b"ply") => Likeness::Readable("a PLY file"),
        [0x7F, b'E', b'L', b'F', ..]
        | [0xCE | 0xCF, 0xFA, 0xED, 0xFE, ..]
        | [b'B', b'C', 0xC0, 0xDE, ..]
        | [0x4C, 0x01, ..]
        | [0x64, 0x86 | 0xAA, ..]
        | [0, 0, 0xFF, 0xFF, ..] => Likeness::Other("a compiler's object file"),
        [1..=127, 0, 1..=127, 0, 1..=127, 0, ..] | [0, 1..=127, 0, 1..=127, 0, 1..=127, ..] => {
            Likeness::Other("UTF-16 without a byte order mark")
        }
        _ if is_binary => Likeness::Readable("binary data"),
        _ if memchr::memmem::find(&text, b"newmtl").is_some() => Likeness::Other("a material library"),
        _ if is_table(&text) => Likeness::Readable("rows of numbers"),
        _ => return None,
    })
}

fn is_table(text: &[u8]) -> bool {
    let lines =
        || crate::text::lines::lines(text).map(<[u8]>::trim_ascii).filter(|line| !matches!(line, [] | [b'#', ..]));
    2 * lines().filter(|line| matches!(line, [b'0'..=b'9' | b'-', ..])).count() > lines().count()
}

#[derive(Clone, Copy)]
pub(super) enum Likeness {
    /// Something that may be readable if the caller names its format.
    Readable(&'static str),
    Other(&'static str),
}

/// The error for a file that has no vertices, and whose `line` is not a statement of OBJ. `is_said_to_be_obj` is false
/// if OBJ was only the last format left to try.
pub(super) fn refusal(likeness: Option<Likeness>, is_said_to_be_obj: bool, line: u64) -> Error {
    let verdict = if is_said_to_be_obj { "this is not an OBJ mesh" } else { "this is in no format that objrush knows" };
    let reason = match likeness {
        Some(Likeness::Readable(name) | Likeness::Other(name)) => format!("it looks like {name}"),
        None => "it has no vertices, and this line is not a statement of OBJ".into(),
    };
    let error = Error::new(ErrorKind::Unsupported, format!("{verdict}: {reason}")).at_line(line);
    if let Some(Likeness::Readable(_)) = likeness {
        let others = InputFormat::ALL.iter().filter(|&&format| format != InputFormat::Wavefront);
        let names: Vec<&str> = others.map(|format| format.name()).collect();
        return error
            .with_help(format!("if it is one of {}, name its format", names.join(", ")))
            .suggesting(&["input_format"]);
    }
    error
}
