//! Makes a mesh from the caller's own arrays.

use super::names::Interner;
use super::properties::{Owner, PropertyArray, Scalar};
use super::schema::{ArrayId, Label, List, NO_INDEX, NO_NAME, Precision, Shape};
use super::{Crs, Material, Mesh};
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::printable::quoted;
use crate::exec::Context;
use crate::exec::storage::bytes::{Backing, Bytes};

/// Makes a validated [`Mesh`] from arrays, without copying them. Indices count from 0.
///
/// ```
/// use objrush::{Label, Material, MeshBuilder};
///
/// let mesh = MeshBuilder::new(vec![[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [0.0, 1.0, 0.0]])
///     .faces(vec![0, 1, 2, 3], vec![4])
///     .material(Material::new("red").with_color("Kd", [1.0, 0.0, 0.0]))
///     .label_faces(Label::Material, 0, "red")
///     .build()?;
/// assert_eq!(mesh.triangulated()?.faces().len(), 2);
/// # Ok::<(), objrush::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct MeshBuilder {
    pub(crate) mesh: Mesh,
    materials: Vec<Material>,
    labels: Vec<(Shape, Label, usize, Vec<u8>)>,
}

impl MeshBuilder {
    /// Starts from f32 positions.
    pub fn new(positions: Vec<[f32; 3]>) -> Self {
        Self { mesh: Mesh::default(), materials: Vec::new(), labels: Vec::new() }.set(ArrayId::Positions, positions)
    }

    /// Starts from f64 positions.
    pub fn new_f64(positions: Vec<[f64; 3]>) -> Self {
        let mut builder = Self::new(Vec::new()).set(ArrayId::Positions, positions);
        builder.mesh.encoding.precision = Precision::F64;
        builder
    }

    pub(crate) fn set(mut self, id: ArrayId, array: impl Backing + 'static) -> Self {
        self.mesh.arrays[id] = Bytes::new(array);
        self
    }

    /// Texture coordinates, and the one that each face corner uses, or [`NO_INDEX`].
    pub fn texcoords(self, texcoords: Vec<[f32; 2]>, indices: Vec<u32>) -> Self {
        self.set(ArrayId::Texcoords, texcoords).set(ArrayId::Indices(Shape::Face, List::Texcoord), indices)
    }

    /// Normals, and the one that each face corner uses, or [`NO_INDEX`].
    pub fn normals(self, normals: Vec<[f32; 3]>, indices: Vec<u32>) -> Self {
        self.set(ArrayId::Normals, normals).set(ArrayId::Indices(Shape::Face, List::Normal), indices)
    }

    /// One colour for each position, on the 0–1 scale.
    pub fn colors(self, colors: Vec<[f32; 3]>) -> Self {
        self.set(ArrayId::Colors, colors)
    }

    /// One opacity for each position. Needs colours.
    pub fn alphas(self, alphas: Vec<f32>) -> Self {
        self.set(ArrayId::Alphas, alphas)
    }

    /// The position of each corner, and the number of corners of each face. No sizes means triangles.
    pub fn faces(self, position_indices: Vec<u32>, sizes: Vec<u32>) -> Self {
        self.set(ArrayId::Indices(Shape::Face, List::Position), position_indices)
            .set(ArrayId::Sizes(Shape::Face), sizes)
    }

    /// The position of each corner, and the number of corners of each polyline. No sizes means segments.
    pub fn lines(self, position_indices: Vec<u32>, sizes: Vec<u32>) -> Self {
        self.set(ArrayId::Indices(Shape::Line, List::Position), position_indices)
            .set(ArrayId::Sizes(Shape::Line), sizes)
    }

    /// The position of each point.
    pub fn points(self, position_indices: Vec<u32>) -> Self {
        self.set(ArrayId::Indices(Shape::Point, List::Position), position_indices)
    }

    /// Adds a named array with one value for each position, such as an intensity.
    pub fn position_property<T: Scalar>(mut self, name: &str, values: Vec<T>) -> Self {
        self.mesh.properties.push(PropertyArray::new(Owner::Position, name, T::DATA_TYPE, Bytes::new(values)));
        self
    }

    /// Adds a named array with one value for each face.
    pub fn face_property<T: Scalar>(mut self, name: &str, values: Vec<T>) -> Self {
        self.mesh.properties.push(PropertyArray::new(Owner::Face, name, T::DATA_TYPE, Bytes::new(values)));
        self
    }

    /// Records what was subtracted from the positions.
    pub fn origin(mut self, origin: [f64; 3]) -> Self {
        self.mesh.encoding.origin = Some(origin);
        self
    }

    /// Records the coordinate system of the positions. It applies to them with the origin added.
    pub fn crs(mut self, crs: Crs) -> Self {
        self.mesh.metadata.crs = Some(crs);
        self
    }

    /// Defines a material. Labels refer to it by name.
    pub fn material(mut self, material: Material) -> Self {
        self.materials.push(material);
        self
    }

    /// Names the faces from `first` on, up to the next call with this label. An empty name means none.
    pub fn label_faces(self, label: Label, first: usize, name: impl Into<Vec<u8>>) -> Self {
        self.label(Shape::Face, label, first, name.into())
    }

    /// Like [`label_faces`](Self::label_faces), for lines.
    pub fn label_lines(self, label: Label, first: usize, name: impl Into<Vec<u8>>) -> Self {
        self.label(Shape::Line, label, first, name.into())
    }

    /// Like [`label_faces`](Self::label_faces), for points.
    pub fn label_points(self, label: Label, first: usize, name: impl Into<Vec<u8>>) -> Self {
        self.label(Shape::Point, label, first, name.into())
    }

    fn label(mut self, shape: Shape, label: Label, first: usize, name: Vec<u8>) -> Self {
        self.labels.push((shape, label, first, name));
        self
    }

    /// Checks lengths, index ranges and labels, and gives the mesh.
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::ErrorKind::Invalid), with the name of the array or label at fault.
    pub fn build(self) -> Result<Mesh> {
        self.build_with(&Context::default())
    }

    pub(crate) fn build_with(mut self, context: &Context) -> Result<Mesh> {
        Label::ALL.into_iter().try_for_each(|label| self.build_runs(label))?;
        let mut mesh = self.mesh;
        if mesh.origin().is_some_and(|origin| !origin.iter().all(|coordinate| coordinate.is_finite())) {
            return Err(Error::invalid("the origin is not finite"));
        }
        if mesh.colors().is_empty() && !mesh.alphas().is_empty() {
            return Err(Error::invalid("there are `alphas` but no `colors`"));
        }
        mesh.check_lengths().and_then(|()| mesh.check_values(context))?;
        mesh.properties.retain(|property| !property.bytes.is_empty());
        mesh.properties.sort_by_key(|property| property.owner);
        // An array that holds only its default is left out, as after a load.
        for shape in Shape::ALL {
            let indices = [List::Texcoord, List::Normal].map(|list| (ArrayId::Indices(shape, list), NO_INDEX));
            for (id, default) in indices.into_iter().chain([(ArrayId::Sizes(shape), shape.least_corners() as u32)]) {
                if mesh.arrays[id].cast::<u32>().iter().all(|&entry| entry == default) {
                    mesh.arrays[id] = Bytes::default();
                }
            }
        }
        Ok(mesh)
    }

    fn build_runs(&mut self, label: Label) -> Result<()> {
        let mut names = Interner::default();
        let mut materials = if label == Label::Material { std::mem::take(&mut self.materials) } else { Vec::new() };
        for (index, material) in materials.iter().enumerate() {
            if material.name().is_empty() || names.intern(material.name())? != index {
                return Err(Error::invalid(format!(
                    "the material name {} is empty or used twice",
                    quoted(material.name())
                )));
            }
        }
        for shape in Shape::ALL {
            let mut runs = Vec::<[u64; 2]>::new();
            let mut earliest = 0;
            for (_, _, first, name) in self.labels.iter().filter(|entry| (entry.0, entry.1) == (shape, label)) {
                if !(earliest..self.mesh.elements(shape).len()).contains(first) {
                    let name = quoted(name);
                    let noun = shape.noun();
                    return Err(Error::invalid(format!(
                        "the label {name} at {noun} {first} is out of order or out of range"
                    )));
                }
                let name = if name.is_empty() { NO_NAME } else { names.intern(name)? as u64 };
                if runs.last().map_or(NO_NAME, |last| last[1]) != name {
                    runs.push([*first as u64, name]);
                }
                earliest = first + 1;
            }
            self.mesh.arrays[ArrayId::Runs(shape, label)] = Bytes::new(runs);
        }
        if label == Label::Material {
            materials.extend(names.names().iter().skip(materials.len()).map(Material::new));
            return self.mesh.set_materials(materials);
        }
        self.mesh.set_names(label, names.into_strings());
        Ok(())
    }
}
