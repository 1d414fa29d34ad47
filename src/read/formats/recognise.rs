//! Finds out the format of an input.

use super::foreign::Foreign;
use super::{reader_of, stl};
use crate::diagnostics::error::{Error, Result};
use crate::mesh::InputFormat;
use crate::mesh::format::plain_name;
use crate::read::input::{Head, Input};
use crate::text::lines::whole_lines;

/// How much of an input may decide its format.
const LONGEST_HEAD: usize = 256 << 10;

/// The format of the input that is called `name`. The surest signs come first: a header or a statement, then an
/// extension, and last a guess at rows of numbers.
pub(crate) fn recognise(input: &mut Input, name: &str) -> Result<InputFormat> {
    use InputFormat::{Dump, E57, Gltf, Las, Obj8, Off, Pcd, Ply, Points, Ptx, Stl, Wavefront};
    let by_name = InputFormat::from_path(name);
    input.examine(LONGEST_HEAD, |head| {
        // The title of binary STL may be anything, the start of another format too.
        if stl::fits_its_length(head) {
            return Ok(Some(Stl));
        }
        if by_name == Some(Stl) {
            match stl::has_binary_header(head) {
                Some(false) => {}
                verdict => return Ok(verdict.map(|_| Stl)),
            }
        }
        for format in [Las, E57, Gltf, Obj8, Dump, Ply, Pcd, Ptx, Stl, Off, Wavefront] {
            // An OFF without its keyword is only a guess from rows of numbers, so an extension of point text wins over
            // it.
            if format == Off && by_name == Some(Points) && starts_with_number(head) {
                continue;
            }
            match (reader_of(format).recognise)(head)? {
                Some(false) => {}
                verdict => return Ok(verdict.map(|_| format)),
            }
        }
        if let Some(foreign) = Foreign::of_content(head) {
            return Err(at_first_line(foreign.refusal(), head));
        }
        if head.is_whole && head.bytes.trim_ascii().is_empty() {
            return Ok(Some(Wavefront));
        }
        if by_name.is_some() {
            return Ok(by_name);
        }
        if let Some(foreign) = Foreign::of_name(&plain_name(name)) {
            return Err(foreign.refusal());
        }
        // What is left may still be OBJ, whose first vertex can come late.
        Ok((reader_of(Points).recognise)(head)?.map(|is_points| if is_points { Points } else { Wavefront }))
    })
}

/// Whether the first line that is no comment starts with a digit, and is not the keyword `4OFF`.
fn starts_with_number(head: Head) -> bool {
    let mut lines = whole_lines(head.bytes, head.is_whole).map(|(line, _)| line.trim_ascii());
    let first = lines.find(|line| !matches!(line, [] | [b'#', ..]));
    first.is_some_and(|line| line[0].is_ascii_digit() && !line.iter().any(u8::is_ascii_alphabetic))
}

/// Places the error at the first line that is not blank, unless the input is binary.
fn at_first_line(error: Error, head: Head) -> Error {
    let first = whole_lines(head.bytes, true).position(|(line, _)| !line.trim_ascii().is_empty());
    match first.filter(|_| !head.bytes.contains(&0)) {
        Some(index) => error.at_line(index as u64 + 1),
        None => error,
    }
}
