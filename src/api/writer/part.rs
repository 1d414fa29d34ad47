//! One batch of a mesh that is being written, and the checks that it must pass.

use std::fmt;

use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::printable::quoted;
use crate::mesh::properties::Owner;
use crate::mesh::schema::{List, MOST_VERTICES};
use crate::mesh::{Label, NO_INDEX, NamedArray, Positions, Scalar};

/// The positions, texture coordinates or normals of a part, and the one that each face corner uses.
#[derive(Clone, Copy, Default)]
pub(super) struct VertexList<'a> {
    pub bytes: &'a [u8],
    pub count: usize,
    pub indices: &'a [u32],
    /// Whether there is one entry for each position, so that the corners' position indices apply.
    pub is_per_position: bool,
}

impl<'a> VertexList<'a> {
    fn new<T: bytemuck::Pod>(values: &'a [T], indices: &'a [u32]) -> Self {
        Self { bytes: bytemuck::cast_slice(values), count: values.len(), indices, is_per_position: false }
    }

    fn per_position<T: bytemuck::Pod>(values: &'a [T]) -> Self {
        Self { is_per_position: !values.is_empty(), ..Self::new(values, &[]) }
    }
}

/// One batch for a [`MeshWriter`](super::MeshWriter). It borrows its arrays, so the same buffers can serve every batch.
///
/// Indices count from the part's own first entry, unless it has [`global_indices`](Self::global_indices). A part may
/// have only positions, or only faces. An empty array is the same as none.
#[derive(Clone)]
#[must_use]
pub struct MeshPart<'a> {
    /// In the order of [`List::ALL`].
    pub(super) lists: [VertexList<'a>; 3],
    pub(super) is_f64: bool,
    pub(super) sizes: &'a [u32],
    pub(super) colors: &'a [[f32; 3]],
    pub(super) alphas: &'a [f32],
    pub(super) properties: Vec<(Owner, NamedArray<'a>)>,
    pub(super) labels: Vec<(Label, usize, &'a [u8])>,
    pub(super) has_global_indices: bool,
}

impl<'a> MeshPart<'a> {
    /// Starts from f32 positions.
    pub fn new(positions: &'a [[f32; 3]]) -> Self {
        Self {
            lists: [VertexList::new(positions, &[]), VertexList::default(), VertexList::default()],
            is_f64: false,
            sizes: &[],
            colors: &[],
            alphas: &[],
            properties: Vec::new(),
            labels: Vec::new(),
            has_global_indices: false,
        }
    }

    /// Starts from f64 positions.
    pub fn new_f64(positions: &'a [[f64; 3]]) -> Self {
        let mut part = Self { is_f64: true, ..Self::new(&[]) };
        part.lists[List::Position as usize] = VertexList::new(positions, &[]);
        part
    }

    /// Starts from the positions of a mesh or of a streamed batch.
    pub fn from_positions(positions: Positions<'a>) -> Self {
        match positions {
            Positions::F32(positions) => Self::new(positions),
            Positions::F64(positions) => Self::new_f64(positions),
        }
    }

    /// Makes the indices count from the start of the whole mesh, as those of [`stream`](crate::Options::stream) do.
    /// Faces can then use the vertices of earlier parts as well as this part's own, but not those of later parts.
    pub fn global_indices(mut self) -> Self {
        self.has_global_indices = true;
        self
    }

    /// The position of each corner, and the number of corners of each face. No sizes means triangles.
    pub fn faces(mut self, position_indices: &'a [u32], sizes: &'a [u32]) -> Self {
        self.lists[List::Position as usize].indices = position_indices;
        self.sizes = sizes;
        self
    }

    /// Texture coordinates, and the one that each face corner uses, or [`NO_INDEX`].
    pub fn texcoords(mut self, texcoords: &'a [[f32; 2]], indices: &'a [u32]) -> Self {
        self.lists[List::Texcoord as usize] = VertexList::new(texcoords, indices);
        self
    }

    /// Normals, and the one that each face corner uses, or [`NO_INDEX`].
    pub fn normals(mut self, normals: &'a [[f32; 3]], indices: &'a [u32]) -> Self {
        self.lists[List::Normal as usize] = VertexList::new(normals, indices);
        self
    }

    /// One texture coordinate for each position, in place of [`texcoords`](Self::texcoords).
    pub fn vertex_texcoords(mut self, texcoords: &'a [[f32; 2]]) -> Self {
        self.lists[List::Texcoord as usize] = VertexList::per_position(texcoords);
        self
    }

    /// One normal for each position, in place of [`normals`](Self::normals).
    pub fn vertex_normals(mut self, normals: &'a [[f32; 3]]) -> Self {
        self.lists[List::Normal as usize] = VertexList::per_position(normals);
        self
    }

    /// One colour for each position, on the 0–1 scale.
    pub fn colors(mut self, colors: &'a [[f32; 3]]) -> Self {
        self.colors = colors;
        self
    }

    /// One opacity for each position. It needs colours.
    pub fn alphas(mut self, alphas: &'a [f32]) -> Self {
        self.alphas = alphas;
        self
    }

    /// Adds a named array with one value for each position, such as an intensity.
    pub fn position_property<T: Scalar>(self, name: &'a str, values: &'a [T]) -> Self {
        self.property(Owner::Position, name, values)
    }

    /// Adds a named array with one value for each face.
    pub fn face_property<T: Scalar>(self, name: &'a str, values: &'a [T]) -> Self {
        self.property(Owner::Face, name, values)
    }

    fn property<T: Scalar>(mut self, owner: Owner, name: &'a str, values: &'a [T]) -> Self {
        let array = NamedArray { name, data_type: T::DATA_TYPE, width: 1, bytes: bytemuck::cast_slice(values) };
        self.properties.push((owner, array));
        self
    }

    /// Names the part's faces from `first` on, up to the next call with this label or the end of the part. An empty name
    /// means none. [`MeshWriter::material`](super::MeshWriter::material) defines the material of a name.
    pub fn label_faces(mut self, label: Label, first: usize, name: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        self.labels.push((label, first, name.as_ref()));
        self
    }

    pub(super) fn list(&self, list: List) -> VertexList<'a> {
        self.lists[list as usize]
    }

    pub(super) fn corner_count(&self) -> usize {
        self.list(List::Position).indices.len()
    }

    /// The number of positions or of faces.
    pub(super) fn count(&self, owner: Owner) -> usize {
        match owner {
            Owner::Position => self.list(List::Position).count,
            Owner::Face if self.sizes.is_empty() => self.corner_count() / 3,
            Owner::Face => self.sizes.len(),
        }
    }

    /// Describes each array that has one entry for each position or face. All parts must agree on these.
    pub(super) fn array_descriptions(&self, owner: Owner) -> Vec<String> {
        let mut descriptions = Vec::new();
        if owner == Owner::Position {
            descriptions.push(if self.is_f64 { "f64 positions" } else { "f32 positions" }.to_owned());
            let present = self.per_position_counts().into_iter().filter(|&(_, count)| count > 0);
            descriptions.extend(present.map(|(name, _)| name.to_owned()));
        }
        for (_, array) in self.properties.iter().filter(|property| property.0 == owner) {
            let data_type = array.data_type.name().to_ascii_lowercase();
            descriptions.push(format!(
                "the {} property {} of type {data_type}",
                noun(owner),
                quoted(array.name.as_bytes())
            ));
        }
        descriptions
    }

    fn per_position_counts(&self) -> [(&'static str, usize); 4] {
        let count = |list: VertexList| if list.is_per_position { list.count } else { 0 };
        [
            ("colours", self.colors.len()),
            ("alphas", self.alphas.len()),
            ("vertex texture coordinates", count(self.list(List::Texcoord))),
            ("vertex normals", count(self.list(List::Normal))),
        ]
    }

    /// Checks that the arrays agree with each other. `earlier` has the length of each list before this part.
    pub(super) fn check(&self, earlier: [u64; 3]) -> Result<()> {
        self.check_sizes()?;
        self.check_lengths()?;
        for list in List::ALL {
            self.check_indices(list, earlier[list as usize])?;
        }
        self.check_labels()
    }

    fn check_sizes(&self) -> Result<()> {
        let corners = self.corner_count();
        if self.sizes.is_empty() && !corners.is_multiple_of(3) {
            return Err(Error::invalid(format!("{corners} corners are not a whole number of triangles")));
        }
        if let Some(face) = self.sizes.iter().position(|&size| size < 3) {
            return Err(Error::invalid(format!("face {face} has fewer than three corners")));
        }
        let total: u64 = self.sizes.iter().map(|&size| u64::from(size)).sum();
        if !self.sizes.is_empty() && total != corners as u64 {
            return Err(Error::invalid(format!("the face sizes add up to {total}, but there are {corners} corners")));
        }
        Ok(())
    }

    fn check_lengths(&self) -> Result<()> {
        let positions = self.count(Owner::Position);
        for (name, count) in self.per_position_counts() {
            if count != 0 && count != positions {
                return Err(Error::invalid(format!("there are {count} {name} for {positions} positions")));
            }
        }
        if self.colors.is_empty() && !self.alphas.is_empty() {
            return Err(Error::invalid("there are alphas but no colours"));
        }
        for (index, &(owner, array)) in self.properties.iter().enumerate() {
            let (values, wanted) = (array.bytes.len() / array.data_type.size(), self.count(owner));
            let property = || format!("the {} property {}", noun(owner), quoted(array.name.as_bytes()));
            if values != wanted {
                return Err(Error::invalid(format!("{} has {values} values, but needs {wanted}", property())));
            }
            if self.properties[..index].iter().any(|other| other.0 == owner && other.1.name == array.name) {
                return Err(Error::invalid(format!("{} is given twice", property())));
            }
        }
        Ok(())
    }

    fn check_indices(&self, list: List, earlier: u64) -> Result<()> {
        let VertexList { count, indices, .. } = self.list(list);
        let (noun, corners) = (list.noun(), self.corner_count());
        if earlier + count as u64 > MOST_VERTICES {
            return Err(Error::invalid(format!("the mesh would have more than {MOST_VERTICES} {noun}s")));
        }
        if !indices.is_empty() && indices.len() != corners {
            return Err(Error::invalid(format!("there are {} {noun} indices for {corners} corners", indices.len())));
        }
        let (available, holder) = if self.has_global_indices {
            (earlier + count as u64, "the mesh so far")
        } else {
            (count as u64, "the batch")
        };
        let is_allowed = |index: u32| u64::from(index) < available || (index == NO_INDEX && list != List::Position);
        if let Some(corner) = indices.iter().position(|&index| !is_allowed(index)) {
            let index = indices[corner];
            return Err(Error::invalid(format!("corner {corner} uses {noun} {index}, but {holder} has {available}")));
        }
        Ok(())
    }

    fn check_labels(&self) -> Result<()> {
        let mut earliest = [0; Label::ALL.len()];
        for &(label, first, name) in &self.labels {
            if !(earliest[label as usize]..self.count(Owner::Face)).contains(&first) {
                let name = quoted(name);
                return Err(Error::invalid(format!(
                    "the label {name} at face {first} is out of order or out of range"
                )));
            }
            earliest[label as usize] = first + 1;
        }
        Ok(())
    }
}

fn noun(owner: Owner) -> &'static str {
    match owner {
        Owner::Position => "position",
        Owner::Face => "face",
    }
}

impl fmt::Debug for MeshPart<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = f.debug_struct("MeshPart");
        shown.field("positions", &self.count(Owner::Position)).field("faces", &self.count(Owner::Face));
        shown.finish_non_exhaustive()
    }
}
