//! Lends arrays to NumPy.

use objrush::{DataType, Elements, Label, Names, RenderBuffers};
use objrush_bindings::DumpArray;
use pyo3::prelude::*;

/// An array's name, type, width, address and length in rows. The memory belongs to the object that lent it, which never
/// changes it, and which the Python side keeps alive for as long as any view exists.
#[derive(IntoPyObject)]
pub struct Lent(String, &'static str, usize, usize, usize);

pub fn lend(array: DumpArray) -> Lent {
    let rows = array.rows();
    Lent(array.name, array.data_type.name(), array.width, array.bytes.as_ptr().expose_provenance(), rows)
}

/// The first element, the one after the last, and their name.
pub type Run = (usize, usize, Option<String>);

pub const LABELS: [(&str, Label); 4] = [
    ("object", Label::Object),
    ("group", Label::Group),
    ("material", Label::Material),
    ("smoothing", Label::Smoothing),
];

pub fn runs(elements: Elements, label: Label, names: Names) -> Vec<Run> {
    let name = |index: usize| names.get(index).map(|name| String::from_utf8_lossy(name).into_owned());
    elements.runs(label).map(|run| (run.elements.start, run.elements.end, run.name.and_then(name))).collect()
}

#[pyclass(frozen, module = "objrush._native")]
pub struct Buffers {
    buffers: RenderBuffers,
    sources: Vec<u32>,
}

impl Buffers {
    pub fn new(buffers: RenderBuffers) -> Self {
        Self { sources: buffers.source_positions().collect(), buffers }
    }
}

#[pymethods]
impl Buffers {
    fn arrays(&self) -> Vec<Lent> {
        let own = &self.buffers;
        let floats = |name, width, values: &[f32]| {
            lend(DumpArray::new(name, DataType::F32, width, bytemuck::cast_slice(values)))
        };
        let indices = |name, width, values: &[u32]| {
            lend(DumpArray::new(name, DataType::U32, width, bytemuck::cast_slice(values)))
        };
        vec![
            floats("positions", 3, own.positions().as_flattened()),
            floats("texcoords", 2, own.texcoords().as_flattened()),
            floats("normals", 3, own.normals().as_flattened()),
            floats("colors", 3, own.colors().as_flattened()),
            floats("alphas", 1, own.alphas()),
            indices("triangles", 3, own.indices()),
            indices("source_positions", 1, &self.sources),
        ]
    }

    fn origin(&self) -> Option<(f64, f64, f64)> {
        self.buffers.origin().map(Into::into)
    }

    fn material_ranges(&self) -> Vec<(usize, usize, Option<usize>)> {
        self.buffers
            .material_ranges()
            .iter()
            .map(|range| (range.indices.start / 3, range.indices.end / 3, range.material))
            .collect()
    }
}
