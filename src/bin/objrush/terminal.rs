//! Results to standard output, messages to standard error, and the exit status.

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use objrush::{ErrorKind, Warning};

use crate::{advice, signals};

pub enum Failure {
    Library(objrush::Error),
    /// An input that changed while the library was reading it.
    Input {
        file: String,
        message: &'static str,
    },
    Usage(String),
    Other(String),
}

pub type Outcome = Result<(), Failure>;

impl From<objrush::Error> for Failure {
    fn from(error: objrush::Error) -> Self {
        Self::Library(error)
    }
}

impl Failure {
    pub fn is_interruption(&self) -> bool {
        matches!(self, Self::Library(error) if error.kind() == ErrorKind::Cancelled)
    }

    pub fn report(self) -> ExitCode {
        let (message, status) = match self {
            _ if self.is_interruption() => (signals::INTERRUPTED.to_owned(), signals::status()),
            Self::Library(error) => (advice::error(&error), 1),
            Self::Input { file, message } => (format!("{file}: {message}"), 1),
            Self::Usage(message) => (message + "\n\nFor more information, try '--help'.", 2),
            Self::Other(message) => (message, 1),
        };
        note(&format!("error: {message}"));
        ExitCode::from(status)
    }
}

/// Unlike `print!`, fails instead of panicking when the pipe is closed.
pub fn print(text: &str) -> Outcome {
    let mut out = io::stdout().lock();
    out.write_all(text.as_bytes()).and_then(|()| out.flush()).map_err(output_failure)
}

pub fn output_failure(error: io::Error) -> Failure {
    Failure::Other(format!("cannot write to standard output: {error}"))
}

/// Prints a line to standard error. A failure is ignored, since there is nowhere left to report it.
pub fn note(line: &str) {
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

pub fn warn(warnings: &[Warning]) {
    for warning in warnings {
        note(&advice::warning(warning));
    }
}

/// A name from a file, with whatever could act on a terminal escaped.
pub fn shown(name: impl AsRef<[u8]>) -> String {
    let is_unsafe = |character: char| {
        character.is_control() || matches!(character, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
    };
    let text = String::from_utf8_lossy(name.as_ref());
    text.chars()
        .map(|character| if is_unsafe(character) { character.escape_default().to_string() } else { character.into() })
        .collect()
}

pub fn shown_path(path: &Path) -> String {
    shown(path.as_os_str().as_encoded_bytes())
}

/// A count with its noun in the right number: `1 face`, `2 faces`, `2 vertices`.
pub fn counted(count: u64, noun: &str) -> String {
    match (count, noun.strip_suffix("ex")) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{count} {stem}ices"),
        (_, None) => format!("{count} {noun}s"),
    }
}
