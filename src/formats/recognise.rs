//! Chooses among the formats.

use std::path::Path;

use super::foreign::Foreign;
use super::{Reader, dump, obj8, off, ply, points, skipping, stl, wavefront};
use crate::diagnostics::error::{Error, Result};
use crate::input::{Head, Input};
use crate::text::lines::whole_lines;
use crate::text::printable::quoted;

/// How much of an input may decide its format.
const LONGEST_LOOK: usize = 256 << 10;

macro_rules! formats {
    ($($(#[$doc:meta])* $variant:ident = $folder:ident,)*) => {
        /// What an input turned out to be.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum InputFormat {
            $($(#[$doc])* $variant,)*
        }

        impl InputFormat {
            /// Every format that this release reads.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub(crate) fn reader(self) -> &'static Reader {
                match self {
                    $(Self::$variant => &Reader {
                        read: |request, input, consumer| skipping::read(&$folder::READER, request, input, consumer),
                        ..$folder::READER
                    },)*
                }
            }
        }
    };
}

formats! {
    /// Wavefront OBJ.
    Wavefront = wavefront,
    /// X-Plane OBJ8.
    Obj8 = obj8,
    /// This crate's dump.
    Dump = dump,
    /// PLY, as text or in either byte order.
    Ply = ply,
    /// STL, text or binary.
    Stl = stl,
    /// OFF.
    Off = off,
    /// Point text: XYZ, PTS, ASC or CSV.
    Points = points,
}

impl InputFormat {
    /// `wavefront`, `obj8`, `dump`, `ply`, `stl`, `off` or `points`.
    pub fn name(self) -> &'static str {
        self.reader().name
    }

    /// The extensions that its files have, in lower case and without the dot.
    pub fn extensions(self) -> &'static [&'static str] {
        self.reader().extensions
    }

    /// The format that a file name stands for, behind any `.gz` or `.zst`. `.obj` is Wavefront.
    pub fn from_path(path: impl AsRef<Path>) -> Option<Self> {
        let name = plain_name(path);
        let (_, extension) = name.rsplit_once('.')?;
        Self::ALL.iter().copied().find(|format| format.extensions().contains(&extension))
    }
}

/// The last part of a path, in lower case and without any `.gz` or `.zst`.
pub(super) fn plain_name(path: impl AsRef<Path>) -> String {
    let name = path.as_ref().file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    name.strip_suffix(".gz").or(name.strip_suffix(".zst")).unwrap_or(&name).to_owned()
}

/// A format's name, or one of its extensions.
impl std::str::FromStr for InputFormat {
    type Err = Error;

    fn from_str(word: &str) -> Result<Self> {
        let lower = word.to_ascii_lowercase();
        let is_meant = |format: &Self| format.name() == lower || format.extensions().contains(&lower.as_str());
        Self::ALL.iter().copied().find(is_meant).ok_or_else(|| {
            let names: Vec<&str> = Self::ALL.iter().map(|format| format.name()).collect();
            Error::invalid(format!("{} is not one of {}", quoted(word.as_bytes()), names.join(", ")))
        })
    }
}

/// The format of the input that is called `name`. The surest signs come first: a header or a statement, then an
/// extension, and last a guess at rows of numbers.
pub(crate) fn recognise(input: &mut Input, name: &str) -> Result<InputFormat> {
    use InputFormat::{Dump, Obj8, Off, Ply, Points, Stl, Wavefront};
    let by_name = InputFormat::from_path(name);
    input.examine(LONGEST_LOOK, |head| {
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
        for format in [Obj8, Dump, Ply, Stl, Off, Wavefront] {
            // Without its keyword, OFF is only a guess at rows of numbers too.
            if format == Off && by_name == Some(Points) && starts_with_number(head) {
                continue;
            }
            match (format.reader().recognise)(head)? {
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
        Ok((Points.reader().recognise)(head)?.map(|is_points| if is_points { Points } else { Wavefront }))
    })
}

/// Whether the first line that is no comment starts with a digit, and is not the keyword `4OFF`.
fn starts_with_number(head: Head) -> bool {
    let mut lines = whole_lines(head.bytes, head.is_whole).map(|(line, _)| line.trim_ascii());
    let first = lines.find(|line| !matches!(line, [] | [b'#', ..]));
    first.is_some_and(|line| line[0].is_ascii_digit() && !line.iter().any(u8::is_ascii_alphabetic))
}

/// Binary data has no line worth showing.
fn at_first_line(error: Error, head: Head) -> Error {
    let first = whole_lines(head.bytes, true).position(|(line, _)| !line.trim_ascii().is_empty());
    match first.filter(|_| !head.bytes.contains(&0)) {
        Some(index) => error.at_line(index as u64 + 1),
        None => error,
    }
}
