//! Oddities that did not stop the work, counted by kind.

use std::fmt;

use crate::diagnostics::error::{Error, ErrorKind};

macro_rules! warning_kinds {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// What a [`Warning`] is about.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum WarningKind {
            $($(#[$doc])* $variant,)*
        }

        impl WarningKind {
            const ALL: &[Self] = &[$(Self::$variant,)*];

            /// The name that JSON output uses, such as `unknown-statement`.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

warning_kinds! {
    /// A statement that is not known, or a free-form curve or surface.
    UnknownStatement = "unknown-statement",
    /// The file has no vertices.
    EmptyMesh = "empty-mesh",
    /// A number is NaN, infinite, or too large for its type.
    NonFinite = "non-finite",
    /// A number uses a comma as its decimal mark.
    DecimalComma = "decimal-comma",
    /// Positions far from 0 were rounded to f32.
    LargeCoordinate = "large-coordinate",
    /// The corners of one element have different forms.
    MixedCorners = "mixed-corners",
    /// A face or line has too few corners, or an OBJ8 batch ends inside a triangle or segment.
    ShortElement = "short-element",
    /// A texture index is zero or out of range.
    TexcoordIndex = "texcoord-index",
    /// A normal index is zero or out of range.
    NormalIndex = "normal-index",
    /// A `#MRGB` line is malformed, or its colours do not match the vertices in number.
    VertexColors = "vertex-colors",
    /// A bad statement was dropped because the caller asked for that.
    SkippedInvalid = "skipped-invalid",
    /// A material library could not be found or read.
    MissingLibrary = "missing-library",
    /// The library named after the OBJ file was read in place of a missing one.
    GuessedLibrary = "guessed-library",
    /// A material is used but not defined.
    UndefinedMaterial = "undefined-material",
    /// A line of a material library was dropped.
    MaterialSyntax = "material-syntax",
    /// A lone `Tr 1` was read as opaque.
    GuessedOpacity = "guessed-opacity",
    /// A texture could not be found, or is not an image that the output can hold.
    MissingTexture = "missing-texture",
    /// The output format cannot hold something that the mesh has.
    NotWritten = "not-written",
    /// Values that the output format forbids were replaced, or their elements dropped.
    ValueReplaced = "value-replaced",
    /// An OBJ8 file breaks a rule in a way that has one likely meaning.
    Obj8Deviation = "obj8-deviation",
    /// A pose names a dataref that the file does not use.
    UnusedDataref = "unused-dataref",
    /// An option does not apply to this input.
    UnusedOption = "unused-option",
    /// A header has a line that is no part of its format, or a closing keyword is missing.
    LooseSyntax = "loose-syntax",
    /// An element, list or column has no place in a mesh.
    SkippedData = "skipped-data",
    /// A file holds more than its header declares.
    SurplusData = "surplus-data",
    /// An archive has several entries of one name.
    DuplicateEntry = "duplicate-entry",
    /// The columns of point text have no names, and could mean several things.
    UnnamedColumns = "unnamed-columns",
    /// An index is written as a float, such as `1.0`.
    FloatIndex = "float-index",
    /// A texture was found under another name or in another place than the one written.
    GuessedTexture = "guessed-texture",
    /// Faces were given a material, or a material a meaning, that the file does not state.
    GuessedMaterial = "guessed-material",
    /// A material has two definitions that differ.
    RedefinedMaterial = "redefined-material",
    /// A name or path is not UTF-8.
    NameEncoding = "name-encoding",
    /// A library or texture lies outside the model's surroundings, and was not opened.
    OutsideAsset = "outside-asset",
    /// A material or a pose hides what it applies to.
    Invisible = "invisible",
    /// The program that the output is for may not load one of its textures.
    UnusableTexture = "unusable-texture",
    /// The caller named another coordinate system than the file has.
    ReplacedCrs = "replaced-crs",
    /// Map coordinates have no coordinate system, which the output needs.
    MissingCrs = "missing-crs",
    /// A crop left nothing.
    EmptyCrop = "empty-crop",
    /// Simplifying stopped short of its target.
    TargetMissed = "target-missed",
}

/// All occurrences of one kind of oddity, described by the first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    kind: WarningKind,
    count: u64,
    file: Option<String>,
    line: Option<u64>,
    message: String,
    options: &'static [&'static str],
}

impl Warning {
    /// What it is about.
    pub fn kind(&self) -> WarningKind {
        self.kind
    }

    /// How often it occurred.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The file of the first occurrence: the input, or one of its material libraries.
    pub fn file(&self) -> Option<&str> {
        self.file.as_deref()
    }

    /// The line of the first occurrence, from 1.
    pub fn line(&self) -> Option<u64> {
        self.line
    }

    /// What happened the first time. Control characters are escaped.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The methods of [`Options`](crate::Options) that bear on it; see [`Error::related_options`].
    pub fn related_options(&self) -> &[&'static str] {
        self.options
    }
}

impl Warning {
    /// A warning that was kept as text, with its kind's [name](WarningKind::name).
    pub(crate) fn restore(
        kind: &str,
        count: u64,
        file: Option<String>,
        line: Option<u64>,
        message: String,
    ) -> Option<Self> {
        let kind = WarningKind::ALL.iter().copied().find(|known| known.name() == kind)?;
        Some(Self { kind, count, file, line, message, options: kind.related_options() })
    }
}

impl WarningKind {
    fn related_options(self) -> &'static [&'static str] {
        match self {
            Self::LargeCoordinate => &["precision", "origin"],
            Self::UnnamedColumns => &["columns"],
            Self::NameEncoding => &["encoding"],
            Self::OutsideAsset => &["assets"],
            _ => &[],
        }
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, "{file}:{line}: ")?,
            (Some(file), None) => write!(f, "{file}: ")?,
            (None, Some(line)) => write!(f, "line {line}: ")?,
            (None, None) => {}
        }
        match self.count {
            1 => write!(f, "{} [{}]", self.message, self.kind.name()),
            count => write!(f, "{} [{}, {count} times]", self.message, self.kind.name()),
        }
    }
}

/// At most one entry a kind, so memory is bounded however many warnings there are.
#[derive(Clone, Debug, Default)]
pub(crate) struct Warnings(Vec<Warning>);

impl Warnings {
    pub fn add(&mut self, kind: WarningKind, line: Option<u64>, message: impl FnOnce() -> String) {
        self.add_many(kind, 1, line, message);
    }

    /// Describes the warning only if it is the earliest of its kind.
    pub fn add_many(&mut self, kind: WarningKind, count: u64, line: Option<u64>, message: impl FnOnce() -> String) {
        match self.0.iter_mut().find(|known| known.kind == kind) {
            _ if count == 0 => {}
            None => self.0.push(Warning {
                kind,
                count,
                file: None,
                line,
                message: message(),
                options: kind.related_options(),
            }),
            Some(known) => {
                known.count += count;
                if known.file.is_none() && line.is_some() && line < known.line {
                    (known.line, known.message) = (line, message());
                }
            }
        }
    }

    /// Appends to the message of this kind, for occurrences that each say something different.
    pub fn add_note(&mut self, kind: WarningKind, note: String) {
        match self.0.iter_mut().find(|known| known.kind == kind) {
            Some(known) => known.message += &format!("; {note}"),
            None => self.add(kind, None, || note),
        }
    }

    /// Names the options that bear on the warning of this kind.
    pub fn suggest(&mut self, kind: WarningKind, options: &'static [&'static str]) {
        if let Some(known) = self.0.iter_mut().find(|known| known.kind == kind) {
            known.options = options;
        }
    }

    pub fn get(&self, kind: WarningKind) -> Option<&Warning> {
        self.0.iter().find(|known| known.kind == kind)
    }

    pub fn remove(&mut self, kind: WarningKind) {
        self.0.retain(|known| known.kind != kind);
    }

    /// Takes over the warnings of a later chunk, which `lines` lines precede, or of another file.
    pub fn absorb(&mut self, later: &mut Warnings, lines: u64) {
        for warning in later.0.drain(..) {
            match self.0.iter_mut().find(|known| known.kind == warning.kind) {
                Some(known) => known.count += warning.count,
                None => self.0.push(Warning { line: warning.line.map(|line| line + lines), ..warning }),
            }
        }
    }

    /// Names the file of those that have none, and sorts: that file's first, by line.
    pub fn in_file(&mut self, name: &str) {
        self.0.sort_by_key(|warning| (warning.file.is_some(), warning.line.unwrap_or(u64::MAX), warning.kind as u8));
        for warning in &mut self.0 {
            warning.file.get_or_insert_with(|| name.to_owned());
        }
    }

    /// The first warning as an error, for strict mode.
    pub fn deny(&self) -> Result<(), Error> {
        let Some(first) = self.0.first() else { return Ok(()) };
        let mut error = Error::new(ErrorKind::Strict, format!("{} [{}]", first.message, first.kind.name()));
        if let Some(file) = &first.file {
            error = error.in_file(file);
        }
        if let Some(line) = first.line {
            error = error.at_line(line);
        }
        Err(error.with_help("this is only a warning unless reading is strict").suggesting(&["strict"]))
    }

    pub fn as_slice(&self) -> &[Warning] {
        &self.0
    }

    pub fn into_vec(self) -> Vec<Warning> {
        self.0
    }
}
