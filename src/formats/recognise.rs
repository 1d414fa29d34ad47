//! Chooses among the formats.

use std::path::Path;

use super::{Reader, dump, obj8, off, ply, points, stl, wavefront};
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::input::Input;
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
                    $(Self::$variant => &$folder::READER,)*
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
        let name = path.as_ref().file_name()?.to_string_lossy().to_ascii_lowercase();
        let plain = name.strip_suffix(".gz").or(name.strip_suffix(".zst")).unwrap_or(&name);
        let (_, extension) = plain.rsplit_once('.')?;
        Self::ALL.iter().copied().find(|format| format.extensions().contains(&extension))
    }

    /// Whether it is known by its lines alone, so that a format with a header is asked first.
    fn is_headless(self) -> bool {
        matches!(self, Self::Wavefront | Self::Points)
    }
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

/// The format that the content shows. Where it shows none, `hint` decides, unless there is no content to speak of.
pub(crate) fn recognise(input: &mut Input, hint: Option<InputFormat>) -> Result<InputFormat> {
    input.examine(LONGEST_LOOK, |head| {
        let among = |is_headless: bool| InputFormat::ALL.iter().filter(move |own| own.is_headless() == is_headless);
        for &format in among(false).chain(among(true)) {
            match (format.reader().recognise)(head)? {
                Some(false) => {}
                verdict => return Ok(verdict.map(|_| format)),
            }
        }
        let is_blank = head.is_whole && head.bytes.trim_ascii().is_empty();
        Ok(Some(hint.filter(|_| !is_blank).unwrap_or(InputFormat::Wavefront)))
    })
}

/// Which of an archive's files is the mesh. `wanted` is its whole name, or the end of it.
pub(crate) fn choose_entry(names: &[String], wanted: Option<&str>) -> Result<usize> {
    let matching =
        |test: &dyn Fn(&str) -> bool| (0..names.len()).filter(|&index| test(&names[index])).collect::<Vec<_>>();
    let meshes = matching(&|name| InputFormat::from_path(name).is_some());
    // Surveys come with tables of cameras and control points.
    let surfaces = matching(&|name| InputFormat::from_path(name).is_some_and(|own| own != InputFormat::Points));
    let is_table = |name: &str| Path::new(name).extension().is_some_and(|own| own.eq_ignore_ascii_case("csv"));
    let choices = match wanted {
        Some(wanted) => [
            matching(&|name| name == wanted),
            matching(&|name| name.strip_suffix(wanted).is_some_and(|folder| folder.ends_with('/'))),
        ],
        None if names.len() == 1 => return Ok(0),
        None => {
            [meshes.iter().copied().filter(|&own| surfaces.is_empty() || !is_table(&names[own])).collect(), Vec::new()]
        }
    };
    let found = choices.into_iter().find(|found| !found.is_empty()).unwrap_or_default();
    let (cause, listed) = match (&found[..], wanted) {
        (&[only], _) => return Ok(only),
        ([], Some(wanted)) => (format!("the archive has no file {}", quoted(wanted.as_bytes())), meshes),
        ([], None) => ("the archive has no file whose name is a mesh's".to_owned(), (0..names.len()).collect()),
        _ => (format!("the archive holds {} meshes", found.len()), found),
    };
    const MOST_LISTED: usize = 20;
    let mut shown: Vec<String> = listed.iter().take(MOST_LISTED).map(|&own| quoted(names[own].as_bytes())).collect();
    shown.extend((listed.len() > MOST_LISTED).then(|| format!("and {} more", listed.len() - MOST_LISTED)));
    let list = if shown.is_empty() { String::new() } else { format!("; it has {}", shown.join(", ")) };
    let error = Error::new(if wanted.is_some() { ErrorKind::Invalid } else { ErrorKind::Unsupported }, cause + &list);
    Err(error.with_help("name the entry to read").suggesting(&["entry"]))
}
