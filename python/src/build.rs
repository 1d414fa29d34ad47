//! Makes a mesh of arrays that the Python half has checked.

use bytemuck::pod_collect_to_vec as typed;
use objrush::internals::material_from_json;
use objrush::{DataType, Label, Material, MeshBuilder};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::messages::refused;
use crate::options::{argument, path, to_json};

/// Name, type and values.
type Property = (String, String, PyBackedBytes);

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Parts<'py> {
    positions: PyBackedBytes,
    is_f64: bool,
    corners: PyBackedBytes,
    sizes: PyBackedBytes,
    texcoords: (PyBackedBytes, PyBackedBytes),
    normals: (PyBackedBytes, PyBackedBytes),
    colors: (PyBackedBytes, PyBackedBytes),
    position_properties: Vec<Property>,
    face_properties: Vec<Property>,
    materials: Vec<Bound<'py, PyAny>>,
    material_runs: Vec<(usize, usize)>,
    origin: Bound<'py, PyAny>,
    assets: Bound<'py, PyAny>,
}

#[derive(Clone, Copy)]
pub enum Owner {
    Position,
    Face,
}

pub fn with_property(builder: MeshBuilder, owner: Owner, name: &str, kind: DataType, bytes: &[u8]) -> MeshBuilder {
    macro_rules! by_type {
        ($($tag:ident $scalar:ty),*) => {
            match (kind, owner) {
                $(
                    (DataType::$tag, Owner::Position) => builder.position_property::<$scalar>(name, typed(bytes)),
                    (DataType::$tag, Owner::Face) => builder.face_property::<$scalar>(name, typed(bytes)),
                )*
                _ => unreachable!("every type is listed"),
            }
        };
    }
    by_type!(U8 u8, I8 i8, U16 u16, I16 i16, U32 u32, I32 i32, U64 u64, I64 i64, F32 f32, F64 f64)
}

fn data_type(name: &str) -> PyResult<DataType> {
    use DataType::*;
    let known = [U8, I8, U16, I16, U32, I32, U64, I64, F32, F64].into_iter().find(|known| known.name() == name);
    known.ok_or_else(|| PyValueError::new_err(format!("a property cannot be of type {name}")))
}

impl Parts<'_> {
    pub fn builder(&self) -> PyResult<MeshBuilder> {
        let start = match self.is_f64 {
            true => MeshBuilder::new_f64(typed(&self.positions)),
            false => MeshBuilder::new(typed(&self.positions)),
        };
        let mut builder = start
            .faces(typed(&self.corners), typed(&self.sizes))
            .texcoords(typed(&self.texcoords.0), typed(&self.texcoords.1))
            .normals(typed(&self.normals.0), typed(&self.normals.1))
            .colors(typed(&self.colors.0))
            .alphas(typed(&self.colors.1));
        for (owner, properties) in [(Owner::Position, &self.position_properties), (Owner::Face, &self.face_properties)]
        {
            for (name, kind, values) in properties {
                builder = with_property(builder, owner, name, data_type(kind)?, values);
            }
        }
        let materials = self.materials()?;
        for &(first, material) in &self.material_runs {
            builder =
                builder.label_faces(Label::Material, first, materials.get(material).map_or(&[][..], Material::name));
        }
        builder = materials.into_iter().fold(builder, MeshBuilder::material);
        if !self.origin.is_none() {
            builder = builder.origin(argument("origin", &self.origin, |origin| origin.numbers())?);
        }
        Ok(if self.assets.is_none() { builder } else { builder.assets(path("assets", &self.assets)?) })
    }

    fn materials(&self) -> PyResult<Vec<Material>> {
        let material =
            |(index, members)| material_from_json(&format!("materials[{index}]"), &to_json(members)?).map_err(refused);
        self.materials.iter().enumerate().map(material).collect()
    }
}
