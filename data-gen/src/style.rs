//! The styles, and how each spells its numbers.

use clap::ValueEnum;

use crate::digits::Digits;

/// A way of writing a mesh.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Style {
    /// `v %f %f %f` and `f a b c`
    Scan,
    /// `v`, `vt`, `vn` and `f a/b/c`, with UV seams
    Textured,
    /// `vn` alternating with `v x y z r g b`, and `f a//c`
    Colored,
    /// `%.17g`, some with exponents
    Precise,
    /// Thousands of objects, quads, negative indices, CRLF and extra blanks
    Scene,
    /// Blender, Maya and OpenDroneMap: 6 decimals, 4 in `vn`, quads
    Blender,
    /// MeshLab: 16 decimals, colours, `vn` and `v` alternating, `vt` between faces
    Meshlab,
    /// Open3D: 6 significant digits, exponents, bare integers
    Open3d,
    /// ZBrush: trimmed zeros, `#MRGB`, triangles and quads, a `g` on nearly every face
    Zbrush,
    /// 3ds Max: three-number `vt`, trailing blanks, CRLF, `s` between faces, thousands of objects
    Max,
    /// RealityCapture: up to 17 digits, zeros trimmed
    RealityCapture,
    /// Map-grid coordinates, to be read in f64
    MapGrid,
    /// Like `textured`, with every index padded to nine digits
    NineDigit,
    /// Built to defeat the fast path: 28-digit numbers, and a corner form that changes with each face
    Hostile,
    /// X-Plane OBJ8
    Obj8,
}

impl Style {
    /// Every style.
    pub fn all() -> &'static [Self] {
        Self::value_variants()
    }

    /// Its name on the command line.
    pub fn name(self) -> String {
        self.to_possible_value().expect("no style is hidden").get_name().to_owned()
    }

    /// Whether its checksum of positions is that of f64 values.
    pub fn is_f64(self) -> bool {
        self == Self::MapGrid
    }

    pub(crate) fn digits(self) -> Digits {
        match self {
            Self::Precise => Digits::Significant(17),
            Self::Open3d => Digits::Significant(6),
            Self::Meshlab => Digits::Fixed(16),
            Self::Zbrush => Digits::Trimmed(8),
            Self::Max => Digits::Fixed(4),
            Self::RealityCapture => Digits::Shortest,
            Self::Hostile => Digits::Fixed(26),
            _ => Digits::Fixed(6),
        }
    }
}
