//! The one error type.

use std::path::Path;
use std::{fmt, io};

use crate::diagnostics::printable::{printable, printable_path};

/// The result of anything in this crate that can fail.
pub type Result<T> = std::result::Result<T, Error>;

/// What sort of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Reading or writing failed. [`std::error::Error::source`] gives the [`io::Error`].
    Io,
    /// A line is malformed.
    Syntax,
    /// An index or a range lies outside its list.
    Index,
    /// The input is in another format or version, or this CPU or build lacks what was asked for.
    Unsupported,
    /// A dump or another binary file is cut or damaged.
    Corrupt,
    /// A stated limit of this crate or of the output format was passed.
    Limit,
    /// An allocation failed, or the load passed its memory limit.
    Memory,
    /// Strict mode met a warning.
    Strict,
    /// The caller's arrays, document or options cannot be used.
    Invalid,
    /// The caller cancelled the work.
    Cancelled,
}

impl ErrorKind {
    /// The name that JSON output uses, such as `syntax`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Io => "io",
            Self::Syntax => "syntax",
            Self::Index => "index",
            Self::Unsupported => "unsupported",
            Self::Corrupt => "corrupt",
            Self::Limit => "limit",
            Self::Memory => "memory",
            Self::Strict => "strict",
            Self::Invalid => "invalid",
            Self::Cancelled => "cancelled",
        }
    }
}

/// A failure, with its cause and place.
///
/// It displays like a compiler's message: `FILE:LINE:COLUMN: cause`, an excerpt, and what to try. Control characters
/// from the input are escaped in all its text.
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    file: Option<String>,
    line: Option<u64>,
    column: Option<u64>,
    excerpt: Option<String>,
    /// How many characters of the excerpt precede the fault.
    caret: usize,
    /// The field to point at, once the line's text is known.
    sought: Option<String>,
    help: Option<String>,
    options: &'static [&'static str],
    offset: Option<u64>,
    source: Option<io::Error>,
}

impl Error {
    /// What sort of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause, without the place.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The name of the file at fault.
    pub fn file(&self) -> Option<&str> {
        self.0.file.as_deref()
    }

    /// The physical line, from 1.
    pub fn line(&self) -> Option<u64> {
        self.0.line
    }

    /// The byte within the line, from 1.
    pub fn column(&self) -> Option<u64> {
        self.0.column
    }

    /// The text around the fault. An error found only at the end of a pipe has none.
    pub fn excerpt(&self) -> Option<&str> {
        self.0.excerpt.as_deref()
    }

    /// What to try.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// The methods of [`Options`](crate::Options) that the help is about, such as `skip_invalid`. A front end can name
    /// its own flags or keywords for them.
    pub fn related_options(&self) -> &[&'static str] {
        self.0.options
    }

    /// The byte of the input, from 0 and after any decompression, at which the fault lies.
    pub fn byte_offset(&self) -> Option<u64> {
        self.0.offset
    }

    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.into(),
            file: None,
            line: None,
            column: None,
            excerpt: None,
            caret: 0,
            sought: None,
            help: None,
            options: &[],
            offset: None,
            source: None,
        }))
    }

    /// `action` completes "cannot …".
    pub(crate) fn io(action: &str, source: io::Error) -> Self {
        let kind = if source.kind() == io::ErrorKind::OutOfMemory { ErrorKind::Memory } else { ErrorKind::Io };
        let mut error = Self::new(kind, format!("cannot {action}: {source}"));
        error.0.source = Some(source);
        error
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    pub(crate) fn corrupt(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Corrupt, format!("the dump is damaged: {message}"))
    }

    pub(crate) fn out_of_memory() -> Self {
        Self::new(ErrorKind::Memory, "out of memory")
    }

    pub(crate) fn over_memory_limit(limit: u64) -> Self {
        Self::new(ErrorKind::Memory, format!("the mesh needs more than the memory limit of {limit} bytes"))
    }

    pub(crate) fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    pub(crate) fn skippable(self) -> Self {
        self.with_help("skipping what is invalid gets past this, with a warning").suggesting(&["skip_invalid"])
    }

    pub(crate) fn without_help(mut self) -> Self {
        self.0.help = None;
        self.suggesting(&[])
    }

    pub(crate) fn suggesting(mut self, options: &'static [&'static str]) -> Self {
        self.0.options = options;
        self
    }

    pub(crate) fn at_byte(mut self, offset: u64) -> Self {
        self.0.offset = Some(offset);
        self
    }

    /// Names the file, unless one is named already.
    pub(crate) fn in_file(mut self, name: &str) -> Self {
        self.0.file.get_or_insert_with(|| name.to_owned());
        self
    }

    pub(crate) fn in_path(self, path: &Path) -> Self {
        self.in_file(&printable_path(path))
    }

    pub(crate) fn at_line(mut self, line: u64) -> Self {
        self.0.line = Some(line);
        self
    }

    /// Turns a place within a chunk, which `lines` and `bytes` precede, into one within the file.
    pub(crate) fn after(mut self, lines: u64, bytes: u64) -> Self {
        self.0.line = self.0.line.map(|line| line + lines);
        self.0.offset = self.0.offset.map(|offset| offset + bytes);
        self
    }

    pub(crate) fn about_field(mut self, field: impl ToString) -> Self {
        self.0.sought = Some(field.to_string());
        self
    }

    /// The field that [`Self::about_field`] named.
    pub(crate) fn field(&self) -> Option<&str> {
        self.0.sought.as_deref()
    }

    /// Shows the part of `line` around its byte `fault`.
    pub(crate) fn with_excerpt(mut self, line: &[u8], fault: usize) -> Self {
        let start = if fault > 60 { fault - 40 } else { 0 };
        let end = line.len().min(start + 100);
        let before = if start > 0 { "…" } else { "" }.to_owned() + &printable(&line[start..fault.min(end)]);
        let after = printable(&line[fault.min(end)..end]) + if end < line.len() { "…" } else { "" };
        self.0.caret = before.chars().count();
        self.0.excerpt = Some(before + &after);
        self.0.column = Some(fault as u64 + 1);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { message, file, line, column, excerpt, caret, help, .. } = &*self.0;
        let numbers = [line, column].into_iter().flatten().map(u64::to_string);
        let place: Vec<String> = file.iter().cloned().chain(numbers).collect();
        if !place.is_empty() {
            write!(f, "{}: ", place.join(":"))?;
        }
        f.write_str(message)?;
        if let (Some(excerpt), Some(line)) = (excerpt, line) {
            let width = line.to_string().len();
            write!(f, "\n  {line} | {excerpt}\n  {:width$} | {:caret$}^", "", "")?;
        }
        help.iter().try_for_each(|help| write!(f, "\n  help: {help}"))
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.source.as_ref().map(|source| source as _)
    }
}

/// Turns a failed reservation into an error instead of an abort.
pub(crate) fn reserve<T>(items: &mut Vec<T>, additional: usize) -> Result<()> {
    items.try_reserve(additional).map_err(|_| Error::out_of_memory())
}

/// For input that needs a Cargo feature which is off.
#[cfg(not(all(feature = "gzip", feature = "zstd", feature = "zip")))]
pub(crate) fn lacking(feature: &str) -> Error {
    Error::new(ErrorKind::Unsupported, format!("this build lacks the `{feature}` feature"))
}

/// Says which decoder an error is from.
#[cfg(any(feature = "gzip", feature = "zstd", feature = "zip"))]
pub(crate) fn damaged(decoder: &str, error: io::Error) -> io::Error {
    match error.raw_os_error() {
        Some(_) => error,
        None => io::Error::new(error.kind(), format!("the {decoder} stream is cut or damaged ({error})")),
    }
}
