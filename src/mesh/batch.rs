//! A piece of a mesh, which a streaming caller borrows.

use std::fmt;

use super::properties::Owner;
use super::schema::{ArrayId, Label, PerArray, Shape};
use super::{ColorScale, Elements, Encoding, Mesh, NamedArray, Names, Positions};
use crate::exec::storage::bytes::cast;

/// The next piece of a file. Its indices are global: they count over the whole file, not within the batch.
///
/// Three things are known only at the end, and the closing [`Summary`](crate::Summary) or error gives them: the scale
/// of the colours, whether an index that points past the data so far turns out to be valid, and the materials' properties.
pub struct Batch<'a> {
    pub(crate) arrays: PerArray<&'a [u8]>,
    pub(crate) encoding: Encoding,
    pub(crate) color_scale: Option<ColorScale>,
    pub(crate) properties: Vec<(Owner, NamedArray<'a>)>,
    pub(crate) elements: [Elements<'a>; 3],
    pub(crate) names: [Names<'a>; 4],
    /// The positions, texture coordinates and normals of earlier batches.
    pub(crate) before: [u64; 3],
    pub(crate) zbrush_colors: (u64, &'a [u32]),
}

impl<'a> Batch<'a> {
    pub(crate) fn whole(mesh: &'a Mesh) -> Self {
        Self {
            arrays: PerArray::from_fn(|id| &*mesh.arrays[id]),
            encoding: mesh.encoding,
            color_scale: Some(ColorScale::Unit),
            properties: mesh.properties.iter().map(|property| (property.owner, property.view())).collect(),
            elements: Shape::ALL.map(|shape| mesh.elements(shape)),
            names: Label::ALL.map(|label| mesh.names(label)),
            before: [0; 3],
            zbrush_colors: (0, &[]),
        }
    }

    /// The global index of the first of [`positions`](Self::positions), and so of colours, alphas and weights.
    pub fn first_position(&self) -> u64 {
        self.before[0]
    }

    /// The global index of the first of [`texcoords`](Self::texcoords).
    pub fn first_texcoord(&self) -> u64 {
        self.before[1]
    }

    /// The global index of the first of [`normals`](Self::normals).
    pub fn first_normal(&self) -> u64 {
        self.before[2]
    }

    /// The positions, less the [origin](Self::origin).
    pub fn positions(&self) -> Positions<'a> {
        Positions::new(self.arrays[ArrayId::Positions], self.encoding.precision)
    }

    /// What was subtracted from every finite position, if anything.
    pub fn origin(&self) -> Option<[f64; 3]> {
        self.encoding.origin
    }

    /// The texture coordinates.
    pub fn texcoords(&self) -> &'a [[f32; 2]] {
        cast(self.arrays[ArrayId::Texcoords])
    }

    /// The normals.
    pub fn normals(&self) -> &'a [[f32; 3]] {
        cast(self.arrays[ArrayId::Normals])
    }

    /// One colour for each position, as written and NaN where none was; or empty.
    pub fn colors(&self) -> &'a [[f32; 3]] {
        cast(self.arrays[ArrayId::Colors])
    }

    /// The scale of [`colors`](Self::colors), or `None` while a later colour of the file could still change it.
    pub fn color_scale(&self) -> Option<ColorScale> {
        self.color_scale
    }

    /// The named arrays that have one value for each of the batch's positions.
    pub fn position_properties(&self) -> impl Iterator<Item = NamedArray<'a>> + use<'a, '_> {
        self.properties_of(Owner::Position)
    }

    /// The named arrays that have one value for each of the batch's faces.
    pub fn face_properties(&self) -> impl Iterator<Item = NamedArray<'a>> + use<'a, '_> {
        self.properties_of(Owner::Face)
    }

    fn properties_of(&self, owner: Owner) -> impl Iterator<Item = NamedArray<'a>> + use<'a, '_> {
        self.properties.iter().filter(move |property| property.0 == owner).map(|property| property.1)
    }

    /// One opacity for each position, as written and NaN where none was; or empty.
    pub fn alphas(&self) -> &'a [f32] {
        cast(self.arrays[ArrayId::Alphas])
    }

    /// The fourth number of each position; empty if all in this batch are 1.
    pub fn weights(&self) -> &'a [f32] {
        cast(self.arrays[ArrayId::Weights])
    }

    /// The third number of each texture coordinate; empty if all in this batch are 0.
    pub fn texcoord_depths(&self) -> &'a [f32] {
        cast(self.arrays[ArrayId::TexcoordDepths])
    }

    /// ZBrush's `#MRGB` colours, which come apart from their vertices: each `0x00RRGGBB`, or `u32::MAX` if malformed.
    pub fn zbrush_colors(&self) -> &'a [u32] {
        self.zbrush_colors.1
    }

    /// The global index of the position that the first of [`zbrush_colors`](Self::zbrush_colors) belongs to.
    pub fn first_zbrush_color(&self) -> u64 {
        self.zbrush_colors.0
    }

    /// The polygons.
    pub fn faces(&self) -> Elements<'a> {
        self.elements[Shape::Face as usize]
    }

    /// The polylines.
    pub fn lines(&self) -> Elements<'a> {
        self.elements[Shape::Line as usize]
    }

    /// The points.
    pub fn points(&self) -> Elements<'a> {
        self.elements[Shape::Point as usize]
    }

    /// The names seen so far, which [`Elements::runs`] refers to.
    pub fn names(&self, label: Label) -> Names<'a> {
        self.names[label as usize]
    }

    /// The arrays of vertex data, indices and sizes that have entries, under their names in a dump.
    pub fn arrays(&self) -> impl Iterator<Item = NamedArray<'a>> + use<'a, '_> {
        let present = self.arrays.iter().filter(|(id, bytes)| id.is_geometry() && !bytes.is_empty());
        present.map(|(id, bytes)| NamedArray::of_array(id, self.encoding.precision, bytes))
    }
}

impl fmt::Debug for Batch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = f.debug_struct("Batch");
        shown.field("positions", &self.positions().len()).field("faces", &self.faces().len()).finish_non_exhaustive()
    }
}
