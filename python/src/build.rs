//! Receives the arrays that `_build.py` has checked, for a new mesh or for one batch of a writer.

use std::path::PathBuf;

use bytemuck::pod_collect_to_vec as typed;
use objrush::{Crs, Label, Material, MeshBuilder};
use objrush_bindings::material_from_json;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::messages::refused;
use crate::options::{optional_argument, path, to_json};

/// Evaluates `$body` with `$scalar` standing for the type that a dump calls `$name`.
macro_rules! with_scalar {
    ($name:expr, $scalar:ident => $body:expr) => {
        with_scalar!(@each $name, $scalar, $body, u8, i8, u16, i16, u32, i32, u64, i64, f32, f64)
    };
    (@each $name:expr, $scalar:ident, $body:expr, $($primitive:ty),*) => {
        $(if $name == <$primitive as objrush::Scalar>::DATA_TYPE.name() {
            type $scalar = $primitive;
            $body
        } else)* {
            unreachable!("`_build.properties` gives only these types")
        }
    };
}

pub(crate) use with_scalar;

/// A property's name, its type as a dump names it, and its values.
pub type Property = (String, String, PyBackedBytes);

/// What `_build.arrays` returns.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Arrays {
    pub positions: PyBackedBytes,
    pub is_f64: bool,
    pub corners: PyBackedBytes,
    pub sizes: PyBackedBytes,
    /// The values, and the index of each corner. With no indices there is one value for each position.
    pub texcoords: (PyBackedBytes, Option<PyBackedBytes>),
    pub normals: (PyBackedBytes, Option<PyBackedBytes>),
    pub colors: PyBackedBytes,
    pub alphas: PyBackedBytes,
    pub position_properties: Vec<Property>,
    pub face_properties: Vec<Property>,
    /// The first face and the index of its material, wherever that changes.
    pub material_runs: Vec<(usize, usize)>,
}

/// The arguments that describe a whole mesh.
pub struct Description {
    pub materials: Vec<Material>,
    pub origin: Option<[f64; 3]>,
    pub crs: Option<Crs>,
    pub assets: Option<PathBuf>,
}

/// The arguments `materials`, `origin`, `crs` and `assets`, as the user gave them.
pub type DescriptionArguments<'py> = (Vec<Bound<'py, PyAny>>, Bound<'py, PyAny>, Bound<'py, PyAny>, Bound<'py, PyAny>);

impl Description {
    pub fn parse((materials, origin, crs, assets): &DescriptionArguments) -> PyResult<Self> {
        let material =
            |(index, members)| material_from_json(&format!("materials[{index}]"), &to_json(members)?).map_err(refused);
        Ok(Self {
            materials: materials.iter().enumerate().map(material).collect::<PyResult<_>>()?,
            origin: optional_argument("origin", origin, |origin| origin.numbers())?,
            crs: optional_argument("crs", crs, |crs| crs.crs())?,
            assets: if assets.is_none() { None } else { Some(path("assets", assets)?) },
        })
    }

    /// The name of a material. An index past the last means none, for which the name is empty.
    pub fn material_name(&self, index: usize) -> &[u8] {
        self.materials.get(index).map_or(&[], Material::name)
    }
}

pub fn builder(arrays: &Arrays, description: Description) -> MeshBuilder {
    let start = if arrays.is_f64 {
        MeshBuilder::new_f64(typed(&arrays.positions))
    } else {
        MeshBuilder::new(typed(&arrays.positions))
    };
    let indices = |(values, indices): &(PyBackedBytes, Option<PyBackedBytes>)| {
        if values.is_empty() { Vec::new() } else { typed(indices.as_ref().unwrap_or(&arrays.corners)) }
    };
    let mut builder = start
        .faces(typed(&arrays.corners), typed(&arrays.sizes))
        .texcoords(typed(&arrays.texcoords.0), indices(&arrays.texcoords))
        .normals(typed(&arrays.normals.0), indices(&arrays.normals))
        .colors(typed(&arrays.colors))
        .alphas(typed(&arrays.alphas));
    for (name, kind, values) in &arrays.position_properties {
        builder = with_scalar!(kind, T => builder.position_property::<T>(name, typed(values)));
    }
    for (name, kind, values) in &arrays.face_properties {
        builder = with_scalar!(kind, T => builder.face_property::<T>(name, typed(values)));
    }
    for &(first, material) in &arrays.material_runs {
        builder = builder.label_faces(Label::Material, first, description.material_name(material));
    }
    for material in description.materials {
        builder = builder.material(material);
    }
    if let Some(origin) = description.origin {
        builder = builder.origin(origin);
    }
    if let Some(crs) = description.crs {
        builder = builder.crs(crs);
    }
    if let Some(folder) = description.assets {
        builder = builder.assets(folder);
    }
    builder
}
