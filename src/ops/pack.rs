//! Render buffers in a layout that the caller chooses, written into the caller's memory.

use std::fmt;
use std::ops::Range;

use bytemuck::{Pod, bytes_of};

use super::labels::joint_runs;
use super::render::{BLOCK, RenderBuffers, grouped};
use crate::diagnostics::error::{Error, Result};
use crate::exec::Context;
use crate::exec::storage::bytes::Bytes;
use crate::mesh::schema::{ArrayId, List, Shape};
use crate::mesh::{Label, Mesh};

/// A value that each vertex of a [`Layout`] has. Numbers are in the machine's byte order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum VertexAttribute {
    /// Three f32, relative to the [origin](Packed::origin).
    Position,
    /// Two f32, which are zero where the mesh has none.
    Texcoord,
    /// Three f32, which are computed where the mesh has none.
    Normal,
    /// Four f32, by MikkTSpace. The fourth is the sign that turns normal × tangent into the direction that is up in the
    /// image, as in glTF, with or without [`Layout::flip_v`]. Needs the Cargo feature `tangents`.
    #[cfg(feature = "tangents")]
    Tangent,
    /// Three f32, which are white where the mesh has none.
    Color,
    /// Four f32: the colour and the opacity.
    ColorAlpha,
    /// Four bytes: the colour and the opacity, from 0 to 255.
    ColorBytes,
}

impl VertexAttribute {
    /// The bytes that one value takes.
    pub fn size(self) -> usize {
        match self {
            Self::ColorBytes => 4,
            Self::Texcoord => 8,
            Self::Position | Self::Normal | Self::Color => 12,
            Self::ColorAlpha => 16,
            #[cfg(feature = "tangents")]
            Self::Tangent => 16,
        }
    }
}

/// How [`Mesh::pack`] arranges vertices and indices.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Layout {
    attributes: Vec<VertexAttribute>,
    interleaved: bool,
    short_indices: bool,
    flip_v: bool,
    alignment: usize,
}

impl Layout {
    /// These attributes in this order, interleaved with no padding, and 32-bit indices.
    pub fn new(attributes: impl IntoIterator<Item = VertexAttribute>) -> Self {
        let attributes = attributes.into_iter().collect();
        Self { attributes, interleaved: true, short_indices: false, flip_v: false, alignment: 4 }
    }

    /// With `false`, each attribute has an array of its own, and the arrays follow one another.
    pub fn interleaved(self, interleaved: bool) -> Self {
        Self { interleaved, ..self }
    }

    /// Makes the indices 16-bit if there are at most 65,535 vertices. No index then has the primitive restart value.
    pub fn short_indices(self, short_indices: bool) -> Self {
        Self { short_indices, ..self }
    }

    /// Writes 1 − v, for an API whose images start at the top.
    pub fn flip_v(self, flip_v: bool) -> Self {
        Self { flip_v, ..self }
    }

    /// Pads each value with zeros to a multiple of this many bytes: a power of two up to 256.
    pub fn alignment(self, alignment: usize) -> Self {
        Self { alignment, ..self }
    }

    fn padded(&self, attribute: VertexAttribute) -> usize {
        attribute.size().next_multiple_of(self.alignment)
    }

    fn bytes_of(&self, attributes: &[VertexAttribute]) -> usize {
        attributes.iter().map(|&attribute| self.padded(attribute)).sum()
    }

    fn check(&self) -> Result<()> {
        let is_repeated = |place: &usize| self.attributes[..*place].contains(&self.attributes[*place]);
        if let Some(place) = (0..self.attributes.len()).find(is_repeated) {
            Err(Error::invalid(format!("the layout has {:?} twice", self.attributes[place])))
        } else if self.attributes.is_empty() {
            Err(Error::invalid("the layout has no attributes"))
        } else if !self.alignment.is_power_of_two() || self.alignment > 256 {
            Err(Error::invalid(format!("the alignment {} is not a power of two up to 256", self.alignment)))
        } else {
            Ok(())
        }
    }
}

/// Where an attribute's values are among the vertex bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Placement {
    /// The byte offset of the first vertex's value.
    pub offset: usize,
    /// The bytes from one vertex's value to the next.
    pub stride: usize,
}

/// A range of indices to draw in one call: the triangles that share an object, a group and a material.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DrawRange {
    /// An index into the [names](Mesh::names) of the objects, if the triangles belong to an object.
    pub object: Option<usize>,
    /// An index into the [names](Mesh::names) of the groups, if the triangles belong to a group.
    pub group: Option<usize>,
    /// An index into [`Mesh::materials`], if the triangles have a material.
    pub material: Option<usize>,
    /// Where the triangles are in the index buffer.
    pub indices: Range<usize>,
}

/// A mesh's faces, ready to be written in a [`Layout`]. It tells how much memory that takes.
///
/// ```
/// use objrush::{Layout, VertexAttribute::*};
///
/// let layout = Layout::new([Position, Normal, Texcoord]).short_indices(true).flip_v(true);
/// let packed = objrush::load("samples/cube.obj")?.pack(&layout)?;
/// let mut vertices = vec![0; packed.vertex_bytes()]; // or a mapped GPU buffer
/// packed.write_vertices(&mut vertices)?;
/// assert_eq!((packed.index_size(), packed.placement(Texcoord).unwrap().offset), (2, 24));
/// # Ok::<(), objrush::Error>(())
/// ```
#[derive(Clone)]
pub struct Packed {
    buffers: RenderBuffers,
    /// Each vertex's tangent. It is empty if the layout has no tangents.
    #[cfg(feature = "tangents")]
    tangents: Bytes,
    /// Tangents can split vertices. For each vertex, this is then the vertex of `buffers` that has its other values.
    sources: Bytes,
    ranges: Vec<DrawRange>,
    layout: Layout,
    context: Context,
}

impl Mesh {
    /// Triangulates and indexes the faces, for a layout of the caller's choice.
    ///
    /// # Errors
    ///
    /// Fails with [`ErrorKind::Invalid`](crate::ErrorKind::Invalid) if the layout has no attributes, repeats one, or
    /// has an alignment that is not allowed. Tangents are limited to 2²⁹ triangles. Otherwise it fails as
    /// [`Mesh::render_buffers`] does.
    pub fn pack(&self, layout: &Layout) -> Result<Packed> {
        Packed::new(self, layout, Context::default())
    }
}

impl Packed {
    pub(crate) fn new(mesh: &Mesh, layout: &Layout, context: Context) -> Result<Self> {
        layout.check()?;
        let wants = |attribute| layout.attributes.contains(&attribute);
        #[cfg(feature = "tangents")]
        let wants_tangents = wants(VertexAttribute::Tangent);
        #[cfg(not(feature = "tangents"))]
        let wants_tangents = false;
        let mut mesh = if wants_tangents || wants(VertexAttribute::Normal) {
            mesh.with_missing_normals(&context)?.subdivided(Shape::Face, &context)?
        } else {
            mesh.subdivided(Shape::Face, &context)?
        };
        // An attribute that the layout leaves out must not split vertices.
        for (attribute, list) in [(VertexAttribute::Texcoord, List::Texcoord), (VertexAttribute::Normal, List::Normal)]
        {
            if !wants_tangents && !wants(attribute) {
                mesh.arrays[ArrayId::Indices(Shape::Face, list)] = Bytes::default();
            }
        }
        let buffers = RenderBuffers::in_face_order(&mesh, &context)?;
        let mut packed = Self {
            buffers,
            #[cfg(feature = "tangents")]
            tangents: Bytes::default(),
            sources: Bytes::default(),
            ranges: Vec::new(),
            layout: layout.clone(),
            context,
        };
        #[cfg(feature = "tangents")]
        if wants_tangents {
            packed.add_tangents()?;
        }
        let faces = mesh.faces();
        let runs = joint_runs(faces, [Label::Object, Label::Group, Label::Material], 0..faces.len());
        let (indices, groups) = grouped(&packed.buffers.indices, runs, &packed.context)?;
        packed.buffers.indices = indices;
        packed.ranges = groups
            .into_iter()
            .map(|([object, group, material], indices)| DrawRange { object, group, material, indices })
            .collect();
        Ok(packed)
    }

    #[cfg(feature = "tangents")]
    fn add_tangents(&mut self) -> Result<()> {
        use super::tangents::{TangentVertex, split_by_tangent};
        let buffers = &self.buffers;
        let split =
            split_by_tangent(&buffers.indices, buffers.positions().len(), &self.context, |vertex| TangentVertex {
                position: buffers.positions()[vertex as usize],
                normal: buffers.normals()[vertex as usize],
                texcoord: buffers.texcoords().get(vertex as usize).copied().unwrap_or_default(),
            })?;
        self.tangents = split.tangents;
        self.sources = split.sources;
        self.buffers.indices = split.indices;
        Ok(())
    }

    /// What to add to the written positions to get true coordinates; see [`RenderBuffers::origin`].
    pub fn origin(&self) -> Option<[f64; 3]> {
        self.buffers.origin()
    }

    /// The number of vertices.
    pub fn vertex_count(&self) -> usize {
        self.buffers.positions().len().max(self.sources.cast::<u32>().len())
    }

    /// The number of indices, which is three for each triangle.
    pub fn index_count(&self) -> usize {
        self.buffers.indices().len()
    }

    /// The bytes in an index: 2 or 4.
    pub fn index_size(&self) -> usize {
        if self.layout.short_indices && self.vertex_count() <= u16::MAX.into() { 2 } else { 4 }
    }

    /// The bytes that [`write_vertices`](Self::write_vertices) fills.
    pub fn vertex_bytes(&self) -> usize {
        self.vertex_count().saturating_mul(self.layout.bytes_of(&self.layout.attributes))
    }

    /// The bytes that [`write_indices`](Self::write_indices) fills.
    pub fn index_bytes(&self) -> usize {
        self.index_count() * self.index_size()
    }

    /// Where an attribute is, if the layout has it.
    pub fn placement(&self, attribute: VertexAttribute) -> Option<Placement> {
        let layout = &self.layout;
        let before = layout.bytes_of(&layout.attributes[..layout.attributes.iter().position(|&own| own == attribute)?]);
        if layout.interleaved {
            Some(Placement { offset: before, stride: layout.bytes_of(&layout.attributes) })
        } else {
            Some(Placement { offset: before * self.vertex_count(), stride: layout.padded(attribute) })
        }
    }

    /// One range for each combination of object, group and material that has triangles, in order of first appearance.
    pub fn ranges(&self) -> &[DrawRange] {
        &self.ranges
    }

    /// Writes the vertices to the start of `target`, which need not be aligned and is never read.
    ///
    /// # Errors
    ///
    /// Fails with [`ErrorKind::Invalid`](crate::ErrorKind::Invalid) if `target` is shorter than
    /// [`vertex_bytes`](Self::vertex_bytes), and with [`ErrorKind::Cancelled`](crate::ErrorKind::Cancelled) if the
    /// caller cancels.
    pub fn write_vertices(&self, target: &mut [u8]) -> Result<()> {
        let mut target = start_of(target, self.vertex_bytes(), "vertices")?;
        let all = &self.layout.attributes;
        for attributes in all.chunks(if self.layout.interleaved { all.len() } else { 1 }) {
            let stride = self.layout.bytes_of(attributes);
            let array = target.split_off_mut(..stride * self.vertex_count()).expect("the arrays add up to the whole");
            self.context.for_each_with_progress(array.chunks_mut(BLOCK * stride).enumerate(), |(block, piece)| {
                self.write_rows(attributes, block * BLOCK, piece);
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Builds rows in a small buffer and copies them out, since a GPU's mapped memory is fast only when written in
    /// order.
    fn write_rows(&self, attributes: &[VertexAttribute], first: usize, target: &mut [u8]) {
        const ROWS: usize = 256;
        let stride = self.layout.bytes_of(attributes);
        let mut scratch = vec![0; ROWS * stride];
        for (first, target) in (first..).step_by(ROWS).zip(target.chunks_mut(ROWS * stride)) {
            let rows = &mut scratch[..target.len()];
            let mut offset = 0;
            for &attribute in attributes {
                self.write_column(attribute, (first..).zip(rows[offset..].chunks_mut(stride)));
                offset += self.layout.padded(attribute);
            }
            target.copy_from_slice(rows);
        }
    }

    /// Writes each vertex's value to the start of its slot.
    fn write_column<'a>(&self, attribute: VertexAttribute, slots: impl Iterator<Item = (usize, &'a mut [u8])>) {
        fn fill<'a, T: Pod>(slots: impl Iterator<Item = (usize, &'a mut [u8])>, value: impl Fn(usize) -> T) {
            slots.for_each(|(vertex, slot)| slot[..size_of::<T>()].copy_from_slice(bytes_of(&value(vertex))));
        }
        let sources = self.sources.cast::<u32>();
        let source = |vertex: usize| sources.get(vertex).map_or(vertex, |&source| source as usize);
        let positions = self.buffers.positions();
        let texcoords = self.buffers.texcoords();
        let normals = self.buffers.normals();
        let colors = self.buffers.colors();
        let alphas = self.buffers.alphas();
        let color = |vertex| colors.get(source(vertex)).copied().unwrap_or([1.0; 3]);
        let color_alpha = |vertex| {
            let [red, green, blue] = color(vertex);
            [red, green, blue, alphas.get(source(vertex)).copied().unwrap_or(1.0)]
        };
        match attribute {
            VertexAttribute::Position => fill(slots, |vertex| positions[source(vertex)]),
            VertexAttribute::Texcoord => fill(slots, |vertex| {
                let [u, v] = texcoords.get(source(vertex)).copied().unwrap_or_default();
                [u, if self.layout.flip_v { 1.0 - v } else { v }]
            }),
            VertexAttribute::Normal => fill(slots, |vertex| *normals.get(source(vertex)).unwrap_or(&[0.0, 0.0, 1.0])),
            #[cfg(feature = "tangents")]
            VertexAttribute::Tangent => {
                let tangents = self.tangents.cast::<[f32; 4]>();
                fill(slots, |vertex| tangents[vertex])
            }
            VertexAttribute::Color => fill(slots, color),
            VertexAttribute::ColorAlpha => fill(slots, color_alpha),
            VertexAttribute::ColorBytes => {
                fill(slots, |vertex| color_alpha(vertex).map(|value| (value * 255.0).round() as u8))
            }
        }
    }

    /// Writes the indices to the start of `target`, which need not be aligned and is never read.
    ///
    /// # Errors
    ///
    /// Fails with [`ErrorKind::Invalid`](crate::ErrorKind::Invalid) if `target` is shorter than
    /// [`index_bytes`](Self::index_bytes), and with [`ErrorKind::Cancelled`](crate::ErrorKind::Cancelled) if the caller
    /// cancels.
    pub fn write_indices(&self, target: &mut [u8]) -> Result<()> {
        let size = self.index_size();
        let pieces = start_of(target, self.index_bytes(), "indices")?.chunks_mut(BLOCK * size);
        self.context.for_each_with_progress(pieces.zip(self.buffers.indices().chunks(BLOCK)), |(piece, indices)| {
            if size == 4 {
                piece.copy_from_slice(bytemuck::cast_slice(indices));
            } else {
                for (slot, &index) in piece.as_chunks_mut().0.iter_mut().zip(indices) {
                    *slot = (index as u16).to_ne_bytes();
                }
            }
            Ok(())
        })
    }
}

fn start_of<'a>(target: &'a mut [u8], length: usize, noun: &str) -> Result<&'a mut [u8]> {
    let given = target.len();
    target
        .get_mut(..length)
        .ok_or_else(|| Error::invalid(format!("the {noun} need {length} bytes, but were given {given}")))
}

impl fmt::Debug for Packed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = f.debug_struct("Packed");
        shown.field("vertices", &self.vertex_count()).field("indices", &self.index_count()).finish_non_exhaustive()
    }
}
