//! The mesh: separate contiguous arrays, runs of names, and materials.

mod batch;
mod builder;
mod crs;
mod elements;
pub(crate) mod far;
pub(crate) mod format;
pub(crate) mod las;
pub(crate) mod material;
pub(crate) mod material_text;
mod metadata;
pub(crate) mod names;
pub(crate) mod origin;
pub(crate) mod positions;
pub(crate) mod properties;
pub(crate) mod schema;
mod verify;

use std::any::Any;
use std::fmt;
use std::panic::RefUnwindSafe;
use std::sync::{Arc, OnceLock};

use self::properties::PropertyArray;
pub use self::properties::{NamedArray, Scalar};
use crate::exec::Context;
use crate::text::choice::choices;

pub use self::batch::Batch;
pub use self::builder::MeshBuilder;
pub use self::crs::Crs;
pub(crate) use self::elements::Span;
pub use self::elements::{Elements, Run};
pub use self::format::InputFormat;
pub use self::material::{Material, Property, TextureMap};
pub(crate) use self::metadata::Metadata;
pub use self::names::Names;
use self::names::Strings;
pub use self::origin::Origin;
pub use self::positions::{Bounds, Positions};
use self::schema::{ArrayId, List, PerArray, Shape};
pub use self::schema::{DataType, Label, NO_INDEX, Precision};
use crate::diagnostics::error::Result;
use crate::diagnostics::warning::Warning;
use crate::exec::storage::bytes::{BLOCK_BYTES, Bytes, blocks};

/// How vertex colours were written in the source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ColorScale {
    /// From 0 to 1.
    #[default]
    Unit,
    /// From 0 to 255.
    Byte,
    /// From 0 to 65,535.
    Short,
}

choices!(ColorScale { Unit = "1", Byte = "255", Short = "65535" });

impl ColorScale {
    /// The written value of full brightness: 1, 255 or 65,535.
    pub fn maximum(self) -> u32 {
        match self {
            Self::Unit => 1,
            Self::Byte => 255,
            Self::Short => 65_535,
        }
    }
}

/// What it takes to interpret a mesh's arrays.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Encoding {
    pub precision: Precision,
    pub origin: Option<[f64; 3]>,
    pub color_scale: ColorScale,
}

/// A mesh, in memory or in a mapped dump. Cloning shares the arrays.
///
/// Arrays are in file order. One that the file does not use is empty and costs nothing.
///
/// ```
/// let mesh = objrush::load("samples/cube.obj")?;
/// let positions: &[[f32; 3]] = mesh.positions().as_f32().unwrap();
/// let faces = mesh.faces();
/// for corners in faces.corners() {
///     let quad = &faces.position_indices()[corners];
///     assert!(quad.iter().all(|&index| positions[index as usize][0].abs() == 1.0));
/// }
/// # Ok::<(), objrush::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Mesh {
    pub(crate) arrays: Box<PerArray<Bytes>>,
    pub(crate) encoding: Encoding,
    pub(crate) materials: Arc<Vec<Material>>,
    pub(crate) warnings: Vec<Warning>,
    pub(crate) metadata: Metadata,
    /// The means to find its textures, which only `assets` can use.
    pub(crate) attachment: Option<Arc<dyn Any + Send + Sync + RefUnwindSafe>>,
    pub(crate) properties: Vec<PropertyArray>,
    pub(crate) format: Option<InputFormat>,
    /// Whether the file has a smoothing statement, even if that is only `s off`.
    pub(crate) states_smoothing: bool,
    /// The checksums of a mesh from a dump. Its arrays can be invalid until [`Mesh::verify`] has passed.
    pub(crate) unverified: Option<Arc<Unverified>>,
}

/// What verifying a dump takes.
pub(crate) struct Unverified {
    pub file: String,
    /// The name, the contents and the stored checksum of each array.
    pub arrays: Vec<(String, Bytes, Option<u32>)>,
    pub passed: OnceLock<()>,
}

impl Mesh {
    /// The positions, less the [origin](Self::origin).
    pub fn positions(&self) -> Positions<'_> {
        Positions::new(&self.arrays[ArrayId::Positions], self.encoding.precision)
    }

    /// The texture coordinates. The origin of an image is its bottom left.
    pub fn texcoords(&self) -> &[[f32; 2]] {
        self.arrays[ArrayId::Texcoords].cast()
    }

    /// The normals, as written.
    pub fn normals(&self) -> &[[f32; 3]] {
        self.arrays[ArrayId::Normals].cast()
    }

    /// One colour for each position, on the 0–1 scale and white where none was given; or empty.
    pub fn colors(&self) -> &[[f32; 3]] {
        self.arrays[ArrayId::Colors].cast()
    }

    /// One opacity for each position, 1 where none was given; or empty.
    pub fn alphas(&self) -> &[f32] {
        self.arrays[ArrayId::Alphas].cast()
    }

    /// The fourth number of each position; empty if all are 1.
    pub fn weights(&self) -> &[f32] {
        self.arrays[ArrayId::Weights].cast()
    }

    /// The third number of each texture coordinate; empty if all are 0.
    pub fn texcoord_depths(&self) -> &[f32] {
        self.arrays[ArrayId::TexcoordDepths].cast()
    }

    /// The polygons, as written.
    pub fn faces(&self) -> Elements<'_> {
        self.elements(Shape::Face)
    }

    /// The polylines.
    pub fn lines(&self) -> Elements<'_> {
        self.elements(Shape::Line)
    }

    /// The points that `p` statements name, one element each.
    pub fn points(&self) -> Elements<'_> {
        self.elements(Shape::Point)
    }

    /// The names that [`Elements::runs`] refers to.
    pub fn names(&self, label: Label) -> Names<'_> {
        Names { text: &self.arrays[ArrayId::Names(label)], ends: self.arrays[ArrayId::NameEnds(label)].cast() }
    }

    /// The materials, in order of first use.
    pub fn materials(&self) -> &[Material] {
        &self.materials
    }

    /// What was subtracted from every finite position, if anything.
    pub fn origin(&self) -> Option<[f64; 3]> {
        self.encoding.origin
    }

    /// The coordinate system of the positions with the [origin](Self::origin) added, if it is known.
    pub fn crs(&self) -> Option<&Crs> {
        self.metadata.crs.as_ref()
    }

    /// The scale on which the source wrote its colours.
    pub fn color_scale(&self) -> ColorScale {
        self.encoding.color_scale
    }

    /// The format that it was read from, unless it was built.
    pub fn format(&self) -> Option<InputFormat> {
        self.format
    }

    /// The number of triangles that its faces make, or else of its positions.
    #[cfg(feature = "web")]
    pub(crate) fn triangle_or_point_count(&self) -> usize {
        if self.faces().is_empty() { self.positions().len() } else { self.triangle_count() }
    }

    /// The number of triangles that its faces make.
    #[cfg(feature = "simplify")]
    pub(crate) fn triangle_count(&self) -> usize {
        self.faces().position_indices().len() - 2 * self.faces().len()
    }

    /// Whether z is up, if its format or its coordinate system says which axis is.
    pub(crate) fn states_z_up(&self) -> Option<bool> {
        match self.format {
            _ if self.metadata.is_z_up => Some(true),
            Some(InputFormat::Obj8 | InputFormat::Gltf) => Some(false),
            _ => self.crs().map(|_| true),
        }
    }

    /// Whether its faces are meant to be flat where they have no smoothing group.
    pub(crate) fn states_smoothing(&self) -> bool {
        self.states_smoothing || !self.names(Label::Smoothing).is_empty()
    }

    /// What was odd about the input. A dump does not keep these.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// The bounds of the positions whose three coordinates are finite. Each call scans them.
    pub fn bounds(&self) -> Option<Bounds> {
        self.bounds_with(&Context::default()).expect("nothing can cancel the scan")
    }

    pub(crate) fn bounds_with(&self, context: &Context) -> Result<Option<Bounds>> {
        Ok(self.map_position_blocks(context, |block| block.bounds())?.into_iter().fold(None, positions::union))
    }

    /// What `find` makes of each block of the positions, in parallel. A mapped block is released afterwards.
    pub(crate) fn map_position_blocks<R: Send>(
        &self,
        context: &Context,
        find: impl Fn(Positions) -> R + Sync,
    ) -> Result<Vec<R>> {
        let bytes = &self.arrays[ArrayId::Positions];
        let of_block = |block| Ok(bytes.visit(block, |bytes| find(Positions::new(bytes, self.encoding.precision))));
        context.map(blocks(bytes.len(), BLOCK_BYTES), of_block)
    }

    /// The number of faces of each material. An unverified dump may name one that it lacks.
    pub(crate) fn material_faces(&self) -> Vec<u64> {
        let mut counts = vec![0; self.materials.len()];
        for run in self.faces().runs(Label::Material) {
            if let Some(count) = run.name.and_then(|name| counts.get_mut(name)) {
                *count += run.elements.len() as u64;
            }
        }
        counts
    }

    /// Every array that has entries, under its name in a dump.
    pub fn arrays(&self) -> impl Iterator<Item = NamedArray<'_>> {
        let present = self.arrays.iter().filter(|(_, bytes)| !bytes.is_empty());
        present.map(|(id, bytes)| NamedArray::of_array(id, self.encoding.precision, bytes))
    }

    pub(crate) fn elements(&self, shape: Shape) -> Elements<'_> {
        Elements::new(shape, |id| &self.arrays[id])
    }

    /// Whether it has positions and nothing that joins them.
    pub(crate) fn is_point_cloud(&self) -> bool {
        Shape::ALL.into_iter().all(|shape| self.elements(shape).is_empty())
    }

    /// `data` if no face indexes it and it has one entry for each position, as in a point cloud; else nothing.
    pub(crate) fn by_position<'a, T>(&self, list: List, data: &'a [T]) -> &'a [T] {
        let is_parallel = self.faces().indices[list as usize].is_empty() && data.len() == self.positions().len();
        if is_parallel { data } else { &[] }
    }

    /// Lets the system drop the pages of mapped arrays, which come back when they are needed.
    pub(crate) fn release_pages(&self) {
        self.arrays.iter().for_each(|(_, bytes)| bytes.visit(0..bytes.len(), |_| ()));
    }

    /// The size of all its arrays and properties.
    pub(crate) fn array_bytes(&self) -> usize {
        let properties = self.properties.iter().map(|property| property.bytes.len());
        self.arrays.iter().map(|(_, bytes)| bytes.len()).chain(properties).sum()
    }

    pub(crate) fn rows(&self, id: ArrayId) -> usize {
        self.arrays[id].len() / id.row_bytes(self.encoding.precision)
    }

    pub(crate) fn set_names(&mut self, label: Label, names: Strings) {
        self.arrays[ArrayId::Names(label)] = Bytes::new(names.text);
        self.arrays[ArrayId::NameEnds(label)] = Bytes::new(names.ends);
    }

    pub(crate) fn set_materials(&mut self, materials: Vec<Material>) -> Result<()> {
        let mut names = Strings::default();
        materials.iter().try_for_each(|material| names.push(material.name()))?;
        self.set_names(Label::Material, names);
        let (strings, ends) = material_text::encode(&materials)?;
        self.arrays[ArrayId::MaterialText] = Bytes::new(strings.text);
        self.arrays[ArrayId::MaterialTextEnds] = Bytes::new(strings.ends);
        self.arrays[ArrayId::MaterialEnds] = Bytes::new(ends);
        self.materials = Arc::new(materials);
        Ok(())
    }
}

/// Meshes are equal when their dumps would be: arrays are compared bit for bit, and warnings are not compared.
impl PartialEq for Mesh {
    fn eq(&self, other: &Self) -> bool {
        self.encoding == other.encoding
            && self.metadata == other.metadata
            && self.properties == other.properties
            && self.arrays.iter().all(|(id, bytes)| **bytes == *other.arrays[id])
    }
}

impl fmt::Debug for Mesh {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = f.debug_struct("Mesh");
        for id in ArrayId::all().filter(|&id| self.rows(id) > 0) {
            shown.field(id.name(), &self.rows(id));
        }
        shown.finish_non_exhaustive()
    }
}
