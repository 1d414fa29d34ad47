//! The arrays that a mesh can have: their names, types and widths.

use std::ops::{Index, IndexMut};

use crate::text::choice::choices;

/// Stands in an index array where a corner has no texture coordinate or no normal.
pub const NO_INDEX: u32 = u32::MAX;
/// The most entries that a list of vertex data can have.
pub(crate) const MOST_VERTICES: u64 = u32::MAX as u64 - 1;
/// Stands in a run where the elements have no name.
pub(crate) const NO_NAME: u64 = u64::MAX;

/// The type of the positions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Precision {
    /// Single precision.
    #[default]
    F32,
    /// Double precision.
    F64,
}

choices!(Precision { F32 = "f32", F64 = "f64" });

/// The type of an array's entries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DataType {
    /// `u8`.
    U8,
    /// `u32`.
    U32,
    /// `u64`.
    U64,
    /// `f32`.
    F32,
    /// `f64`.
    F64,
    /// `i8`.
    I8,
    /// `u16`.
    U16,
    /// `i16`.
    I16,
    /// `i32`.
    I32,
    /// `i64`.
    I64,
}

impl DataType {
    pub(crate) const ALL: [Self; 10] =
        [Self::U8, Self::I8, Self::U16, Self::I16, Self::U32, Self::I32, Self::U64, Self::I64, Self::F32, Self::F64];

    /// The bytes of one entry.
    pub fn size(self) -> usize {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }

    /// The name in a dump's header, such as `F32`.
    pub fn name(self) -> &'static str {
        match self {
            Self::U8 => "U8",
            Self::U32 => "U32",
            Self::U64 => "U64",
            Self::F32 => "F32",
            Self::F64 => "F64",
            Self::I8 => "I8",
            Self::U16 => "U16",
            Self::I16 => "I16",
            Self::I32 => "I32",
            Self::I64 => "I64",
        }
    }
}

/// A kind of name that applies to runs of faces, lines and points.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Label {
    /// From `o`.
    Object,
    /// From `g`. A statement with several names is one entry, blanks included.
    Group,
    /// From `usemtl`. Its indices are also those of the materials.
    Material,
    /// From `s`. `off`, `0` and `null` mean none.
    Smoothing,
}

impl Label {
    pub(crate) const ALL: [Self; 4] = [Self::Object, Self::Group, Self::Material, Self::Smoothing];
}

/// A kind of element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    Face,
    Line,
    Point,
}

impl Shape {
    pub const ALL: [Self; 3] = [Self::Face, Self::Line, Self::Point];

    /// The fewest corners, and the number that each element has when there is no array of sizes.
    pub fn least_corners(self) -> usize {
        3 - self as usize
    }

    pub fn noun(self) -> &'static str {
        ["face", "line", "point"][self as usize]
    }
}

/// A list that corners index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum List {
    Position,
    Texcoord,
    Normal,
}

impl List {
    pub const ALL: [Self; 3] = [Self::Position, Self::Texcoord, Self::Normal];

    pub fn array(self) -> ArrayId {
        [ArrayId::Positions, ArrayId::Texcoords, ArrayId::Normals][self as usize]
    }

    pub fn noun(self) -> &'static str {
        ["position", "texture coordinate", "normal"][self as usize]
    }
}

/// One of the fixed arrays that a mesh can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ArrayId {
    Positions,
    Texcoords,
    Normals,
    Colors,
    Alphas,
    Weights,
    TexcoordDepths,
    MaterialText,
    MaterialTextEnds,
    MaterialEnds,
    Indices(Shape, List),
    Sizes(Shape),
    Runs(Shape, Label),
    Names(Label),
    NameEnds(Label),
}

#[rustfmt::skip]
const NAMES: [&str; 42] = [
    "positions", "texcoords", "normals", "colors", "alphas", "weights", "texcoord_depths",
    "material_text", "material_text_ends", "material_ends",
    "position_indices", "texcoord_indices", "normal_indices",
    "line_position_indices", "line_texcoord_indices", "line_normal_indices",
    "point_position_indices", "point_texcoord_indices", "point_normal_indices",
    "face_sizes", "line_sizes", "point_sizes",
    "face_object_runs", "face_group_runs", "face_material_runs", "face_smoothing_runs",
    "line_object_runs", "line_group_runs", "line_material_runs", "line_smoothing_runs",
    "point_object_runs", "point_group_runs", "point_material_runs", "point_smoothing_runs",
    "object_names", "group_names", "material_names", "smoothing_names",
    "object_name_ends", "group_name_ends", "material_name_ends", "smoothing_name_ends",
];

impl ArrayId {
    pub fn all() -> impl Iterator<Item = Self> {
        use ArrayId::*;
        let vertex_data = [Positions, Texcoords, Normals, Colors, Alphas, Weights, TexcoordDepths];
        (vertex_data.into_iter().chain([MaterialText, MaterialTextEnds, MaterialEnds]))
            .chain(Shape::ALL.into_iter().flat_map(|shape| List::ALL.map(|list| Indices(shape, list))))
            .chain(Shape::ALL.map(Sizes))
            .chain(Shape::ALL.into_iter().flat_map(|shape| Label::ALL.map(|label| Runs(shape, label))))
            .chain(Label::ALL.map(Names))
            .chain(Label::ALL.map(NameEnds))
    }

    /// The place in [`Self::all`].
    fn ordinal(self) -> usize {
        match self {
            Self::Positions => 0,
            Self::Texcoords => 1,
            Self::Normals => 2,
            Self::Colors => 3,
            Self::Alphas => 4,
            Self::Weights => 5,
            Self::TexcoordDepths => 6,
            Self::MaterialText => 7,
            Self::MaterialTextEnds => 8,
            Self::MaterialEnds => 9,
            Self::Indices(shape, list) => 10 + 3 * shape as usize + list as usize,
            Self::Sizes(shape) => 19 + shape as usize,
            Self::Runs(shape, label) => 22 + 4 * shape as usize + label as usize,
            Self::Names(label) => 34 + label as usize,
            Self::NameEnds(label) => 38 + label as usize,
        }
    }

    pub fn name(self) -> &'static str {
        NAMES[self.ordinal()]
    }

    pub fn data_type(self, precision: Precision) -> DataType {
        match self {
            Self::Positions if precision == Precision::F64 => DataType::F64,
            Self::Indices(..) | Self::Sizes(_) => DataType::U32,
            Self::Runs(..) | Self::NameEnds(_) | Self::MaterialTextEnds | Self::MaterialEnds => DataType::U64,
            Self::Names(_) | Self::MaterialText => DataType::U8,
            _ => DataType::F32,
        }
    }

    /// The entries in a row. An array of width one has one dimension.
    pub fn width(self) -> usize {
        match self {
            Self::Positions | Self::Normals | Self::Colors => 3,
            Self::Texcoords | Self::Runs(..) => 2,
            _ => 1,
        }
    }

    /// Whether it holds vertex data, indices or sizes, as opposed to labels.
    pub fn is_geometry(self) -> bool {
        matches!(self, Self::Indices(..) | Self::Sizes(_)) || self.ordinal() <= Self::TexcoordDepths.ordinal()
    }

    pub fn row_bytes(self, precision: Precision) -> usize {
        self.width() * self.data_type(precision).size()
    }
}

/// One `T` for each array.
#[derive(Clone, Debug)]
pub(crate) struct PerArray<T>([T; NAMES.len()]);

impl<T> PerArray<T> {
    pub fn from_fn(mut make: impl FnMut(ArrayId) -> T) -> Self {
        let mut ids = ArrayId::all();
        Self(std::array::from_fn(|_| make(ids.next().expect("there is a name for each array"))))
    }

    pub fn iter(&self) -> impl Iterator<Item = (ArrayId, &T)> {
        ArrayId::all().zip(&self.0)
    }

    pub fn into_entries(self) -> impl Iterator<Item = (ArrayId, T)> {
        ArrayId::all().zip(self.0)
    }
}

impl<T: Default> Default for PerArray<T> {
    fn default() -> Self {
        Self(std::array::from_fn(|_| T::default()))
    }
}

impl<T> Index<ArrayId> for PerArray<T> {
    type Output = T;
    fn index(&self, id: ArrayId) -> &T {
        &self.0[id.ordinal()]
    }
}

impl<T> IndexMut<ArrayId> for PerArray<T> {
    fn index_mut(&mut self, id: ArrayId) -> &mut T {
        &mut self.0[id.ordinal()]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ordinals_follow_the_listing() {
        assert!(ArrayId::all().map(ArrayId::ordinal).eq(0..NAMES.len()));
    }
}
