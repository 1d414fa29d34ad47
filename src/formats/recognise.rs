//! Chooses among the formats.

/// What an input turned out to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum InputFormat {
    /// Wavefront OBJ.
    Wavefront,
    /// X-Plane OBJ8.
    Obj8,
    /// This crate's dump.
    Dump,
}

impl InputFormat {
    /// `wavefront`, `obj8` or `dump`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Wavefront => "wavefront",
            Self::Obj8 => "obj8",
            Self::Dump => "dump",
        }
    }
}
